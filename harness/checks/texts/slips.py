"""The ways in which a transcription goes wrong: naming the slip that parts two texts, and making slips on purpose."""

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


class Slip(IntEnum):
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


def slip_between(true: str, typed: str) -> tuple[Slip, float]:
    """The slip that makes one text into the other, and the log of the chance that such a slip gives just this."""
    start = Prefix.similarity(true, typed)
    end = Postfix.similarity(true[start:], typed[start:])
    lost, gained = true[start : len(true) - end], typed[start : len(typed) - end]
    place = -log(len(true) + 1)
    if len(lost) <= 1 and len(gained) <= 1:
        if not any(map(str.isalnum, lost + gained)):
            return Slip.SPACING, place - len(gained)
        if not gained:
            return Slip.DROPPED, place
        if not lost:
            return Slip.ADDED, place - (1.0 if gained == true[start - 1 : start] else ANY_CHARACTER)
        if _bare(lost).lower() != _bare(gained).lower():
            return Slip.REPLACED, place - ANY_CHARACTER
    if _bare(lost).lower() == _bare(gained).lower():
        # Typing a whole text in one case, or with no accents, is one slip.
        places = place * (1 if typed in (true.lower(), true.upper(), _bare(true)) else OSA.distance(lost, gained))
        if _bare(lost) != _bare(gained):
            return Slip.CASE, places
        return Slip.ACCENT if _accents(gained) < _accents(lost) else Slip.ACCENTED, places
    if len(lost) == 2 and lost == gained[::-1]:
        return Slip.TRANSPOSED, place
    if not gained:
        return (Slip.CUT, place) if true.startswith(typed) or true.endswith(typed) else (Slip.OMITTED, 2 * place)
    if not lost:
        return Slip.EXTENDED, place - NEXT_CHARACTER * len(gained)
    edits = OSA.distance(lost, gained)
    if edits > max(2, UNRELATED_SHARE * max(len(true), len(typed))):
        return Slip.UNRELATED, -NEXT_CHARACTER * len(typed)
    return Slip.SEVERAL, max(edits * (place - NEXT_CHARACTER), 2 * place - NEXT_CHARACTER * len(gained))


def slipped(text: str, other: str, draw: random.Random) -> str:
    """`text` with a slip of any kind. `other` is another line's text. Now and then the slip changes nothing."""
    at = draw.randrange(len(text))
    before, here, after = text[:at], text[at], text[at + 1 :]
    letter = draw.choice(draw.choice([other + text, string.ascii_lowercase]))
    words = text.split()
    word = draw.randrange(len(words))
    vowels = [place for place, own in enumerate(text) if own in "aeiouAEIOU"]
    makers = {
        Slip.REPLACED: lambda: before + letter + after,
        Slip.CASE: lambda: " ".join([*words[:word], words[word][0].swapcase() + words[word][1:], *words[word + 1 :]]),
        Slip.ACCENT: lambda: _with_one(text, [at for at, own in enumerate(text) if _bare(own) != own], _bare, draw),
        Slip.ACCENTED: lambda: _with_one(text, vowels, lambda own: _accented(own, draw), draw),
        Slip.DROPPED: lambda: before + after,
        Slip.ADDED: lambda: before + here + draw.choice([here, letter]) + after,
        Slip.TRANSPOSED: lambda: before + after[:1] + here + after[1:],
        Slip.SPACING: lambda: _respaced(text, at, draw),
        Slip.CUT: lambda: draw.choice([before, before, after]),
        Slip.OMITTED: lambda: " ".join(words[:word] + words[word + 1 :]) or before + after[draw.randint(1, 3) :],
        Slip.EXTENDED: lambda: " ".join([*words[: word + 1], draw.choice(other.split()), *words[word + 1 :]]),
        Slip.SEVERAL: lambda: slipped(before + letter + after if letter != " " else text, other, draw),
        Slip.UNRELATED: lambda: other,
    }
    # The slips that are hardest to tell from a misreading need the most examples.
    kind = draw.choice([*Slip, Slip.REPLACED, Slip.REPLACED, Slip.DROPPED, Slip.DROPPED, Slip.UNRELATED])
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
