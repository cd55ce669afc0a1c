"""A workbook's number or date as its format shows it (ECMA-376, 18.8.31), with English separators and names."""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACES = ("0", "#", "?")
_EMPTY_PLACE = {"0": "0", "#": "", "?": " "}
# These stand for whatever the viewer's own system shows.
_SYSTEM_DATES = re.compile(r"mm-dd-yy$|m/d/yy( h:mm)?$|\[\$-(F800|F400|x-sys)", re.IGNORECASE)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def general(value: Any) -> str:
    """With no format, every digit is given, however narrow the column, and dates are in ISO 8601."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime.datetime) else str(value)


def shown(value: Any, format: str) -> str:
    """A format that shows nothing of a value only hides it, and the value is given."""
    if isinstance(value, str | bool) or format.lower() in ("general", "@", "") or _SYSTEM_DATES.match(format):
        return general(value)
    if not isinstance(value, int | float):
        return _date(value, _sections(format)[0]).strip() or general(value)
    tokens, sign = _section_for(value, _sections(format))
    text = _number(Decimal(f"{abs(value):.15g}"), tokens).strip()
    return "-" * bool(sign and re.search("[1-9]", text)) + text if text else general(value)


@lru_cache(maxsize=1024)
def _sections(format: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tokens for tokens in sections[:3] if "@" not in tokens] or [["general"]]


def _section_for(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section, and whether a minus goes before it."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        met = (n for n, test in enumerate(conditions) if not test or _COMPARE[test[1]](value, float(test[2])))
        return sections[next(met, -1)], value < 0
    if value < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2 if value == 0 and len(sections) > 2 else 0], value < 0


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}.get(token[0], token)


def _number(value: Decimal, tokens: list[str]) -> str:
    lower = [token.lower() for token in tokens]
    value *= 100 ** tokens.count("%")
    if not any(token in _PLACES for token in tokens):
        return "".join(
            general(float(value)) if token == "general" else _literal(own)
            for token, own in zip(lower, tokens, strict=True)
        )
    if fraction := re.fullmatch(r"(?:([#0])\\? )?[?#]+/([?#]+|[1-9]\d*)", "".join(tokens)):
        return _fraction(value, *fraction.groups())
    if (at := next((n for n, token in enumerate(lower) if token in ("e+", "e-")), None)) is not None:
        decimals = sum(token in _PLACES for token in tokens[tokens.index(".") : at]) if "." in tokens else 0
        power = Decimal(f"{value:.{decimals}e}").adjusted() if value else 0
        sign = "-" if power < 0 else tokens[at][1].strip("-")
        return (
            _number(value.scaleb(-power), tokens[:at])
            + tokens[at][0]
            + sign
            + _filled(str(abs(power)), tokens[at + 1 :])
        )
    places = [n for n, token in enumerate(tokens) if token in _PLACES]
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    # A comma between digits groups them; one after them all divides by a thousand.
    commas = {
        n for n, token in enumerate(tokens) if token == "," and n > places[0] and tokens[n - 1] in (*_PLACES, ",")
    }
    grouping = {n for n in commas if any(n < place < point for place in places)}
    value /= 1000 ** len(commas - grouping)
    whole, rest = (
        [token for n, token in enumerate(tokens) if n not in commas and (n < point) == side] for side in (True, False)
    )
    slots = [token for token in rest if token in _PLACES]
    digits, _, decimals_shown = f"{value.quantize(Decimal(1).scaleb(-len(slots)), context=_ROUNDING):f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    after = iter([*(kept := decimals_shown.rstrip("0")), *map(_EMPTY_PLACE.get, slots[len(kept) :])])
    if grouping:
        first = next(n for n, token in enumerate(whole) if token in _PLACES)
        whole = [*whole[:first], "#", *(token for token in whole[first:] if token not in _PLACES)]
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits)
    return _filled(digits, whole) + "".join(str(next(after)) if token in _PLACES else _literal(token) for token in rest)


def _filled(digits: str, tokens: list[str]) -> str:
    """Digits go into their places from the right, and the first place takes all that are left."""
    first = next((n for n, token in enumerate(tokens) if token in _PLACES), None)
    pieces = [digits] if first is None else []
    for n, token in reversed(list(enumerate(tokens))):
        if token in _PLACES:
            digits, taken = ("", digits) if n == first else (digits[:-1], digits[-1:])
            pieces.append(taken or _EMPTY_PLACE[token])
        else:
            pieces.append(_literal(token))
    return "".join(reversed(pieces))


def _fraction(value: Decimal, mixed: str | None, below: str) -> str:
    if below.isdecimal():
        parts, size = round(value * int(below)), int(below)
    else:
        parts, size = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, parts = divmod(parts, size) if mixed else (0, parts)
    return f"{whole or ''} {parts}/{size}" if parts else str(whole)


def _date(value: Any, tokens: list[str]) -> str:
    start = datetime.datetime(1899, 12, 30)
    if isinstance(value, datetime.timedelta):
        value = start + value
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(
            *((start, value) if isinstance(value, datetime.time) else (value, datetime.time()))
        )
    lower = [token.lower() for token in tokens]
    if "0" not in tokens:
        value += datetime.timedelta(seconds=0.5)
    units = [(n, token.strip("[")[0]) for n, token in enumerate(lower) if re.fullmatch(r"\[?([ymdhs])\1*\]?", token)]
    near = zip([(0, ""), *units], units, [*units[1:], (0, "")], strict=False)
    minutes = {n for (_, before), (n, unit), (_, after) in near if unit == "m" and (before == "h" or after == "s")}
    hour = value.hour if not {"am/pm", "a/p"} & set(lower) else value.hour % 12 or 12
    numbers = {"m": value.month, "d": value.day, "h": hour, "s": value.second}
    names = {"m": _MONTHS[value.month - 1], "d": _DAYS[value.weekday()]}
    fraction, pieces = iter(f"{value.microsecond:06}"), []
    for n, token in enumerate(lower):
        if (n, unit := token.strip("[")[:1]) not in units:
            noon = token.upper().split("/")[value.hour >= 12] if token in ("am/pm", "a/p") else ""
            pieces.append(noon or (next(fraction, "0") if token == "0" else _literal(tokens[n])))
        elif token[0] == "[":
            elapsed = (value - start).total_seconds() // {"h": 3600, "m": 60}.get(unit, 1)
            pieces.append(f"{elapsed:0{len(token) - 2}.0f}")
        elif unit == "y":
            pieces.append(f"{value.year:04}"[-4 if len(token) > 2 else -2 :])
        elif len(token) > 2 and unit in names:
            pieces.append(names[unit][: {3: 3, 5: 1}.get(len(token))])
        else:
            pieces.append(f"{value.minute if n in minutes else numbers[unit]:0{min(2, len(token))}}")
    return "".join(pieces)
