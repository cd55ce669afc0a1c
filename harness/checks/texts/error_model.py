"""The ways in which a transcription goes wrong, and which of them parts two texts."""

import unicodedata
from enum import IntEnum
from math import log

from rapidfuzz.distance import OSA, Postfix, Prefix

# What it takes to name one character: out of any, in running text, and out of the digits.
ANY_CHARACTER, NEXT_CHARACTER, ANY_DIGIT = log(40), 2.5, log(9)
# More edits than this share of a text make it another text.
UNRELATED_SHARE = 0.45


class ErrorKind(IntEnum):
    REPLACED = 0
    CASE = 1
    ACCENT = 2
    DROPPED = 3
    ADDED = 4
    TRANSPOSED = 5
    SPACING = 6
    """A space or punctuation mark is dropped, added or replaced by another."""
    CUT = 7
    """The start or the end is lost."""
    OMITTED = 8
    """A stretch in the middle is lost."""
    EXTENDED = 9
    """A stretch is added, such as an expansion beside its abbreviation."""
    SEVERAL = 10
    UNRELATED = 11
    ACCENTED = 12
    """The text has an accent that the writing lacks, or another one. ACCENT is the reverse."""
    DIGIT = 13
    DOUBLED = 14
    """A word is typed twice."""


MINOR = frozenset({ErrorKind.ACCENT, ErrorKind.ACCENTED, ErrorKind.CASE, ErrorKind.SPACING})
"""These leave the letters as they are. Editions, writers and readers all differ in them."""


def changed(first: str, second: str) -> tuple[int, str, str]:
    """Where two texts first differ, and what each has from there to where they agree again for good."""
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    return start, first[start : len(first) - end], second[start : len(second) - end]


def error_between(true: str, typed: str) -> tuple[ErrorKind, float]:
    """The error that makes one text into the other, and the log probability that such an error gives just this."""
    start, lost, gained = changed(true, typed)
    place = -log(len(true) + 1)
    if len(lost) <= 1 and len(gained) <= 1:
        if not any(map(str.isalnum, lost + gained)):
            return ErrorKind.SPACING, place - len(gained)
        if not gained:
            return ErrorKind.DROPPED, place
        if not lost:
            return ErrorKind.ADDED, place - (1.0 if gained == true[start - 1 : start] else ANY_CHARACTER)
        if (lost + gained).isdecimal():
            return ErrorKind.DIGIT, -log(sum(map(str.isdecimal, true))) - ANY_DIGIT
        if bare(lost).lower() != bare(gained).lower():
            return ErrorKind.REPLACED, place - ANY_CHARACTER
    if not any(map(str.isalnum, lost + gained)) or _letters(lost) == _letters(gained):
        return ErrorKind.SPACING, (place - 1) * OSA.distance(lost, gained)
    if _letters(bare(lost).lower()) == _letters(bare(gained).lower()):
        # Typing a whole text in one case, or with no accents, is one error.
        places = place * (1 if typed in (true.lower(), true.upper(), bare(true)) else OSA.distance(lost, gained))
        if _letters(bare(lost)) != _letters(bare(gained)):
            return ErrorKind.CASE, places
        return ErrorKind.ACCENT if _accents(gained) < _accents(lost) else ErrorKind.ACCENTED, places
    if len(lost) == 2 and lost == gained[::-1]:
        return ErrorKind.TRANSPOSED, place
    if not gained:
        return (
            (ErrorKind.CUT, place) if true.startswith(typed) or true.endswith(typed) else (ErrorKind.OMITTED, 2 * place)
        )
    if not lost:
        if " " in gained and f" {true[:start]}".endswith(gained):
            return ErrorKind.DOUBLED, place
        return ErrorKind.EXTENDED, place - NEXT_CHARACTER * len(gained)
    edits = OSA.distance(lost, gained)
    if edits > max(2, UNRELATED_SHARE * max(len(true), len(typed))):
        return ErrorKind.UNRELATED, -NEXT_CHARACTER * len(typed)
    return ErrorKind.SEVERAL, max(edits * (place - NEXT_CHARACTER), 2 * place - NEXT_CHARACTER * len(gained))


def bare(text: str) -> str:
    """Without its accents."""
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFD", text.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _letters(text: str) -> str:
    return "".join(one for one in text if one.isalnum() or unicodedata.combining(one))


def _accents(text: str) -> int:
    return sum(not letter.isascii() for letter in text)
