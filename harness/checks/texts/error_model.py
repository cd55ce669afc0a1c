"""The ways in which a transcription goes wrong: naming the error that parts two texts, and making errors on purpose."""

import random
import string
import unicodedata
from collections.abc import Callable
from enum import IntEnum
from math import log

from rapidfuzz.distance import OSA, Postfix, Prefix

# What it takes to name one character: out of any, and in running text.
ANY_CHARACTER, NEXT_CHARACTER = log(40), 2.5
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
    SEVERAL = 10
    UNRELATED = 11
    ACCENTED = 12
    """The text has an accent that the writing lacks, or another one. ACCENT is the reverse."""


def error_between(true: str, typed: str) -> tuple[ErrorKind, float]:
    """The error that makes one text into the other, and the log probability that such an error gives just this."""
    start = Prefix.similarity(true, typed)
    end = Postfix.similarity(true[start:], typed[start:])
    lost, gained = true[start : len(true) - end], typed[start : len(typed) - end]
    place = -log(len(true) + 1)
    if len(lost) <= 1 and len(gained) <= 1:
        if not any(map(str.isalnum, lost + gained)):
            return ErrorKind.SPACING, place - len(gained)
        if not gained:
            return ErrorKind.DROPPED, place
        if not lost:
            return ErrorKind.ADDED, place - (1.0 if gained == true[start - 1 : start] else ANY_CHARACTER)
        if _bare(lost).lower() != _bare(gained).lower():
            return ErrorKind.REPLACED, place - ANY_CHARACTER
    if _bare(lost).lower() == _bare(gained).lower():
        # Typing a whole text in one case, or with no accents, is one error.
        places = place * (1 if typed in (true.lower(), true.upper(), _bare(true)) else OSA.distance(lost, gained))
        if _bare(lost) != _bare(gained):
            return ErrorKind.CASE, places
        return ErrorKind.ACCENT if _accents(gained) < _accents(lost) else ErrorKind.ACCENTED, places
    if len(lost) == 2 and lost == gained[::-1]:
        return ErrorKind.TRANSPOSED, place
    if not gained:
        return (
            (ErrorKind.CUT, place) if true.startswith(typed) or true.endswith(typed) else (ErrorKind.OMITTED, 2 * place)
        )
    if not lost:
        return ErrorKind.EXTENDED, place - NEXT_CHARACTER * len(gained)
    edits = OSA.distance(lost, gained)
    if edits > max(2, UNRELATED_SHARE * max(len(true), len(typed))):
        return ErrorKind.UNRELATED, -NEXT_CHARACTER * len(typed)
    return ErrorKind.SEVERAL, max(edits * (place - NEXT_CHARACTER), 2 * place - NEXT_CHARACTER * len(gained))


def with_error(text: str, other: str, draw: random.Random) -> str:
    """`text` with an error of any kind. `other` is another line's text. Now and then the error changes nothing."""
    at = draw.randrange(len(text))
    before, here, after = text[:at], text[at], text[at + 1 :]
    letter = draw.choice(draw.choice([other + text, string.ascii_lowercase]))
    words = text.split()
    word = draw.randrange(len(words))
    vowels = [place for place, own in enumerate(text) if own in "aeiouAEIOU"]
    makers = {
        ErrorKind.REPLACED: lambda: before + letter + after,
        ErrorKind.CASE: lambda: " ".join(
            [*words[:word], words[word][0].swapcase() + words[word][1:], *words[word + 1 :]]
        ),
        ErrorKind.ACCENT: lambda: _with_one(
            text, [at for at, own in enumerate(text) if _bare(own) != own], _bare, draw
        ),
        ErrorKind.ACCENTED: lambda: _with_one(text, vowels, lambda own: _accented(own, draw), draw),
        ErrorKind.DROPPED: lambda: before + after,
        ErrorKind.ADDED: lambda: before + here + draw.choice([here, letter]) + after,
        ErrorKind.TRANSPOSED: lambda: before + after[:1] + here + after[1:],
        ErrorKind.SPACING: lambda: _respaced(text, at, draw),
        ErrorKind.CUT: lambda: draw.choice([before, before, after]),
        ErrorKind.OMITTED: lambda: " ".join(words[:word] + words[word + 1 :]) or before + after[draw.randint(1, 3) :],
        ErrorKind.EXTENDED: lambda: " ".join([*words[: word + 1], draw.choice(other.split()), *words[word + 1 :]]),
        ErrorKind.SEVERAL: lambda: with_error(before + letter + after if letter != " " else text, other, draw),
        ErrorKind.UNRELATED: lambda: other,
    }
    # The errors that are hardest to tell from a misreading need the most examples.
    kind = draw.choice(
        [*ErrorKind, ErrorKind.REPLACED, ErrorKind.REPLACED, ErrorKind.DROPPED, ErrorKind.DROPPED, ErrorKind.UNRELATED]
    )
    return " ".join(makers[kind]().split()) or text


def _bare(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _accents(text: str) -> int:
    return sum(not letter.isascii() for letter in text)


def _accented(letter: str, draw: random.Random) -> str:
    return unicodedata.normalize("NFC", letter + draw.choice("\u0300\u0301\u0302\u0308"))


def _with_one(text: str, places: list[int], change: Callable[[str], str], draw: random.Random) -> str:
    if not places:
        return text
    at = draw.choice(places)
    return text[:at] + change(text[at]) + text[at + 1 :]


def _respaced(text: str, at: int, draw: random.Random) -> str:
    marks = [place for place, character in enumerate(text) if not character.isalnum()]
    if marks and draw.random() < 0.6:
        return _with_one(text, marks, lambda _: draw.choice(["", "", " ", "-"]), draw)
    return text[: at + 1] + draw.choice("  .,-") + text[at + 1 :]
