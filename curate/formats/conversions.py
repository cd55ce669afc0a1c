"""What a spreadsheet does to a cell of CSV by opening and saving it, told apart from a person's edit."""

import datetime
import re
from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from functools import lru_cache

from curate.core.dates import month_number
from curate.countries.spelling import fold
from curate.formats.cells import guarded

_CODE_PAGES = ("cp1252", "latin-1", "mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "cp850")
_GARBLED = re.compile(r"[^\0-\x7f]([^\0-\x7f]|[ ?]|$)")
_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|NUM!|N/A|NV|WERT!|NOM\?|VALEUR!)|#{5,}|Err:\d{3}")
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?E[+-]\d{2,3}", re.IGNORECASE)
_GENERAL = re.compile(r"-?(0|[1-9]\d*)([.,]\d*[1-9])?")
_NUMBER = re.compile(r"([(+-]?)([$€£¥]?) ?([\d.,]*\d[.,]?(?:e[+-]?\d{1,3})?) ?([%$€£]?)(\)?)", re.IGNORECASE)
_TIME = re.compile(r"(?:^|[ T])(\d\d?):(\d\d?)(?::(\d\d?))?(?: ?([ap])m)?$", re.IGNORECASE)
_PART = r"(?:\d{1,4}|[^\W\d]{3,10})"
_DATE = re.compile(rf"{_PART}(?:(?:[-/., ]+|(?<=\d)(?=\D)|(?<=[^\W\d])(?=\d)){_PART}){{1,2}}\.?")
# A spreadsheet takes even the house number `12 a` for a time.
_HOUR = re.compile(r"(1[0-2]|0?\d) ([ap])m?", re.IGNORECASE)
_SAVED_DATE = re.compile(r"\d+([-/.])\d+\1\d+|(\d+(-|\. ))?[^\W\d]{3,4}\.?([- ]\d\d)?|\d+-[^\W\d]{3,4}\.?-\d{4}")
_BOOLEANS = {"true": "TRUE WAHR VRAI VERDADERO VERO WAAR True", "false": "FALSE FALSCH FAUX FALSO ONWAAR False"}
LONGEST = 60
"""No longer text is taken for a number or a date."""
DIGITS_KEPT = 15


def may_be_damaged(cell: str) -> bool:
    """Quick, and true of every cell that `undamaged` would change."""
    return (
        bool(not cell.isascii() and _GARBLED.search(cell)) or cell[:1] == "'" or _SCIENTIFIC.fullmatch(cell) is not None
    )


def undamaged(original: str, cell: str) -> str:
    """The cell less what nobody would type in place of the original: garbled accents, `4.00638E+12`, our apostrophe."""
    if cell == guarded(original) or (_SCIENTIFIC.fullmatch(cell) and re.fullmatch(r"[+-]?\d{12,}", original)):
        return original
    if cell.isascii() or original.isascii():
        return cell
    # An edit in a garbled cell is still an edit, so letters are put back one by one.
    best, most = cell, 1
    for code_page in _CODE_PAGES:
        garbled = {form: c for c in set(original) for form in _garbled(c, code_page) if form not in original}
        if garbled:
            forms = "|".join(map(re.escape, sorted(garbled, key=len, reverse=True)))
            # The last byte of `à` is a no-break space, which is trimmed from the end of a cell.
            pieces = re.split(f"({forms})", cell + "\xa0" * (cell[-1] + "\xa0" in garbled))
            if len(pieces) > most:
                best, most = "".join(garbled[piece] if n % 2 else piece for n, piece in enumerate(pieces)), len(pieces)
    return best


def may_be_converted(cell: str) -> bool:
    """Whether a spreadsheet would save it otherwise than it is written."""
    cell = _with_minutes(cell.strip())
    if len(cell) > LONGEST:
        return False
    if _numbers(cell):
        return len(cell) > 11 or not _GENERAL.fullmatch(cell) or bool(_date_parts(cell))
    return cell.lower() in _BOOLEANS or bool(
        _date_parts((when := _date_and_time(cell))[0]) or (when[1] and not when[0])
    )


def is_converted(original: str, cell: str, encoding: str | None = None) -> bool:
    """Whether a spreadsheet could have made the cell from the original, with nobody touching it."""
    if original == cell:
        return False
    if _ERROR.fullmatch(cell) or cell.replace("\r\n", "\n") == original.replace("\r\n", "\n"):
        return True
    if len(original) == len(cell) and all(
        a == b or _is_lost(a, b, encoding) for a, b in zip(original, cell, strict=True)
    ):
        return True
    original, cell = original.strip(), cell.strip()
    if len(original) > LONGEST or not cell:
        return False
    return (
        cell in _BOOLEANS.get(original.lower(), "").split()
        or _same_number(original, cell)
        or _same_date(_with_minutes(original), cell)
    )


def conversion_keys(value: str) -> set[object]:
    """Keys of which a value shares at least one with whatever a spreadsheet makes of it."""
    keys: set[object] = {re.sub(r"[^A-Za-z0-9]", "", value).lower()}
    if len(value) <= LONGEST:
        keys |= {float(f"{number:.5e}") for number in _numbers(value)} | {
            float(f"{n:.2e}") for n in _numbers(value) if n > 1e11
        }
        keys |= {"date"} if _date_parts(value) or _TIME.search(_with_minutes(value)) else set()
        keys |= {name for name, spellings in _BOOLEANS.items() if value in spellings.split()}
    return keys


@lru_cache(maxsize=4096)
def _garbled(letter: str, code_page: str) -> set[str]:
    """The letter's UTF-8 read in a code page, whichever way the bytes that it lacks are shown."""
    if letter.isascii():
        return set()
    data = letter.encode()
    shown = "".join(bytes([byte]).decode(code_page, "ignore") or chr(byte) for byte in data)
    replaced = data.decode(code_page, "replace")
    return {shown, shown.replace("\xa0", " "), replaced, replaced.replace("\ufffd", "?")}


def _is_lost(letter: str, saved: str, encoding: str | None) -> bool:
    return not letter.isascii() and (saved in "?\ufffd" or not letter.encode(encoding or "utf-8", "ignore"))


@lru_cache(maxsize=65536)
def _numbers(text: str) -> set[Decimal]:
    """What the text is worth with a decimal point, and with a decimal comma."""
    if not (found := _NUMBER.fullmatch(text)) or (found[1] == "(") != bool(found[5]):
        return set()
    scale = (-1 if found[1] in ("(", "-") else 1) * Decimal("0.01" if found[4] == "%" else 1)
    return {
        Decimal(found[3].replace(group, "").replace(point, ".")) * scale
        for point, group in (".,", ",.")
        if re.fullmatch(rf"(\d*|\d{{1,3}}(\{group}\d{{3}})+)(\{point}\d*)?(e.+)?", found[3], re.IGNORECASE)
    }


def _same_number(original: str, cell: str) -> bool:
    units = [re.findall(r"[%$€£¥]", text) for text in (original, cell)]
    if not (
        units[0] == units[1]
        if units[1]
        else units[0] in ([], ["%"]) and (_GENERAL.fullmatch(cell) or _SCIENTIFIC.fullmatch(cell))
    ):
        return False
    for was in _numbers(original):
        for now in _numbers(cell):
            places = now.as_tuple().exponent
            shortened = _SCIENTIFIC.fullmatch(cell) or (len(now.as_tuple().digits) > 8 and int(places) < 0)
            last = Decimal(1).scaleb(int(places) if shortened else was.adjusted() - DIGITS_KEPT + 1)
            if now in (was, *((was / last).to_integral_value(way) * last for way in (ROUND_HALF_UP, ROUND_DOWN))):
                return True
    return False


def _same_date(original: str, cell: str) -> bool:
    (date, time), (saved, saved_time) = _date_and_time(original), _date_and_time(cell)
    if time != saved_time and not (date and saved_time == (*(time or (0, 0))[:2], 0)):
        return False
    if date == saved:
        return bool(time or saved_time) and (not date or bool(_date_parts(date)))
    was, now = _date_parts(date), _date_parts(saved)
    if not (was and now and _SAVED_DATE.fullmatch(saved)) or _shape(date) == _shape(saved):
        return False
    # A year may be cut to two digits, or be given its century. What is left out is this year, or the month's first day.
    readings = [now, [part % 100 if 1930 <= part < 2030 else part for part in now]]
    this_year = datetime.date.today().year
    defaults = {1, *(year % cut for year in (this_year - 1, this_year) for cut in (100, 10000))}
    return any(
        not wanted - have and set(have - wanted) <= defaults
        for have, wanted in (
            *((Counter(reading), Counter(was)) for reading in readings),
            (Counter(now), Counter(part % 100 for part in was)),
        )
    )


def _with_minutes(text: str) -> str:
    return f"{found[1]}:00 {found[2]}m" if (found := _HOUR.fullmatch(text)) else text


def _date_and_time(text: str) -> tuple[str, tuple[int, ...]]:
    if not (found := _TIME.search(text)):
        return text, ()
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "p") if found[4] else int(found[1])
    return text[: found.start()], (hour, int(found[2]), int(found[3] or 0))


@lru_cache(maxsize=65536)
def _date_parts(text: str) -> list[int]:
    """The day, month and year in their written order, as far as they are given. Empty for what is no date."""
    words = re.findall(_PART, text) if _DATE.fullmatch(text) and re.search(r"\d", text) else []
    parts = [int(word) if word.isdecimal() else month_number(fold(word)) or -1 for word in words]
    return parts if -1 not in parts and any(0 < part <= 12 for part in parts) else []


def _shape(date: str) -> list[str]:
    """Two dates of one shape were both typed: a spreadsheet does not swap a day and a month."""
    return sorted(re.sub(r"\d", "9", date))
