"""Dates in the usual spellings. A column is read as a whole, since only its other values say what 01/02/26 means."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from statistics import median_low
from typing import NamedTuple

from curate.core.errors import CurateError

# English, French, German, Spanish, Italian, Dutch, Portuguese, Swedish and Polish.
# Any start that fits one month alone names it.
_MONTHS = (
    "january janvier januar janner enero gennaio januari janeiro stycznia",
    "february fevrier februar febrero febbraio februari fevereiro lutego",
    "march mars marz maerz mrz marzo maart mrt marco marca",
    "april avril abril aprile kwietnia",
    "may mai mayo maggio mei maio maj maja",
    "june juin juni junio giugno junho czerwca",
    "july juillet juli julio luglio julho lipca",
    "august aout agosto augustus augusti sierpnia",
    "september septembre septiembre settembre setembro wrzesnia",
    "october octobre oktober octubre ottobre outubro pazdziernika",
    "november novembre noviembre novembro listopada",
    "december decembre dezember diciembre dicembre dezembro grudnia",
)
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er|o)\b|\b(?:of|the|de|le|den)\b|[年月日]"
    r"|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
)
_TIME = re.compile(
    r"(?:t|[ ,_]+(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:[+-]\d\d:?(?:\d\d)?)?$"
)
_SHAPE = re.compile(r"[ ,./:_-]*(?:(?:[0-9]{1,4}(?![0-9])|[a-z]{3,12}(?![a-z]))[ ,./:_-]*){1,3}")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)?")
LONGEST = 60
# With no full year to go by, two digits stand for 1969 to 2068, as in POSIX.
USUAL_YEAR = 2019


class Period(NamedTuple):
    """From `start` up to `end`, in seconds. `1916` is a whole year. A plain number starts and ends at itself."""

    start: float
    end: float


class Timeline:
    """The values of one field as dates, or as numbers if that is what they are, such as a batch's."""

    def __init__(self, field: str, values: Iterable[str | None]) -> None:
        self.field = field
        self._written = cache(_written)
        own = sorted({value for value in values if value})
        written = {value: found for value in own if (found := self._written(value))}
        years = [int(word) for words, _ in written.values() for word in words if len(word) == 4 and word.isdigit()]
        self._year = median_low(years) if years else USUAL_YEAR
        self._orders: dict[bool, str] = {}
        """A value that shows the day to come first, and one that shows it to come second."""
        for value, (words, _) in written.items():
            if _is_unordered(words) and (int(words[0]) > 12) != (int(words[1]) > 12) and self._read(value, None):
                self._orders.setdefault(int(words[0]) > 12, value)
        numbers = {value for value in own if _NUMBER.fullmatch(value.strip())}
        self.numeric = written.keys() <= numbers and any(not self._read(value, None) for value in numbers)
        self.periods = {value: period for value in own if (period := self.period(value))}
        """Values that are no date are not here."""

    def period(self, value: str) -> Period | None:
        """Raises CurateError where the day cannot be told from the month."""
        if self.numeric:
            number = float(value.replace(",", ".")) if _NUMBER.fullmatch(value.strip()) else None
            return None if number is None else Period(number, number)
        if not (found := self._written(value)) or not _is_unordered(found[0]):
            return self._read(value, True)
        readings = {self._read(value, day_first) for day_first in (True, False)} - {None}
        if len(readings) < 2:
            return next(iter(readings), None)
        if len(self._orders) == 1 or (not self._orders and re.match(r"\s*\d+\.", value)):
            return self._read(value, next(iter(self._orders), True))
        cause = (
            f"{self._orders[True]!r} has the day first and {self._orders[False]!r} the month"
            if self._orders
            else "no other value shows which comes first"
        )
        raise CurateError(
            f"The {self.field} {value!r} could have the day or the month first: {cause}. Write dates as 2026-12-31."
        )

    def _read(self, value: str, day_first: bool | None) -> Period | None:
        """With `day_first` None, in whichever order gives a date."""
        if day_first is None:
            return self._read(value, True) or self._read(value, False)
        if not (found := self._written(value)):
            return None
        words, time = found
        named = [word for word in words if word.isalpha()]
        numbers = [word for word in words if word.isdigit()]
        if len(named) > 1 or not numbers or (len(words) < 3 and (time or max(map(len, numbers)) < 4)):
            return None
        year = numbers.pop(0 if len(numbers[0]) > 2 else -1)
        if len(year) not in (2, 4):
            return None
        if named:
            numbers.insert(0, str(month_number(named[0])))
        elif day_first and _is_unordered(words):
            numbers.reverse()
        full = int(year) if len(year) == 4 else self._year - 50 + (int(year) - self._year + 50) % 100
        month, day = [*map(int, numbers), 1, 1][:2]
        try:
            start = datetime(full, month, day, *time[:3])  # type: ignore[arg-type]
            if len(numbers) == 2:
                end = start + timedelta(seconds=(86400, 0, 60, 1)[len(time)])
            else:
                end = datetime(full + 1, 1, 1) if month == 12 or not numbers else datetime(full, month + 1, 1)
        except (ValueError, OverflowError):
            return None
        return Period((start - datetime.min).total_seconds(), (end - datetime.min).total_seconds())


def _written(value: str) -> tuple[list[str], list[int]] | None:
    """A date's one to three words in their written order, and the time of day as written: time zones are ignored."""
    if len(value) > LONGEST:
        return None
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value).lower().strip())
    time: list[int] = []
    if clock := _TIME.search(text):
        text, time = text[: clock.start()], [int(part) for part in clock.groups()[:3] if part]
        if clock[4]:
            time[0] = time[0] % 12 + 12 * (clock[4] == "p")
    text = re.sub(r"^([0-9]{4})([0-9]{2})([0-9]{2})$|^([0-9]{4})\.0$", r"\1 \2 \3 \4", _FILLER.sub(" ", text))
    if not _SHAPE.fullmatch(text):
        return None
    words = re.findall(r"[0-9]+|[a-z]+", text)
    return (words, time) if all(word.isdigit() or month_number(word) for word in words) else None


def month_number(word: str) -> int:
    """From 1, or 0 if the word, in lower case and without accents, names no one month."""
    fitting = [number for number, names in enumerate(_MONTHS, 1) if f" {word}" in f" {names}"]
    return fitting[0] if len(fitting) == 1 else 0


def _is_unordered(words: list[str]) -> bool:
    return len(words) == 3 and all(map(str.isdigit, words)) and len(words[0]) <= 2
