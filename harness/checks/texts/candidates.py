"""What a span of a text may be in truth: the readings there, and small edits that the image or language suggests."""

from collections.abc import Iterator
from itertools import chain, pairwise

from rapidfuzz.distance import Levenshtein

from harness.checks.texts.spans import Stretch
from harness.checks.texts.words import WORD, Words

HINTING_READINGS = 4
MOST = 200
# A longer span is so unlike its reading that small edits cannot be told apart.
LONGEST = 80


def candidates_for(piece: str, stretch: Stretch, words: Words) -> list[str]:
    """Without the piece itself."""
    found = list(stretch.readings)
    if len(piece) <= LONGEST:
        hinted = (edit for reading in [stretch.path, *found[:HINTING_READINGS]] for edit in _hints(piece, reading))
        edits = chain(hinted, _removals(piece), _other_words(piece, stretch, words), _other_digits(piece))
        found += (" ".join((piece[:start] + new + piece[end:]).split()) for start, end, new in edits)
    return [text for text in dict.fromkeys(found) if text != piece][:MOST]


Edits = Iterator[tuple[int, int, str]]


def _hints(piece: str, reading: str) -> Edits:
    """Just one of the reading's differences, or one character of that."""
    blocks = [(own.a, own.b, own.size) for own in Levenshtein.opcodes(piece, reading).as_matching_blocks()]
    for (at, seen, size), (end, seen_end, _) in pairwise([(0, 0, 0), *blocks]):
        start, new = at + size, reading[seen + size : seen_end]
        yield start, end, new
        if 1 < max(end - start, len(new)) <= 3:
            yield from ((place, place + 1, one) for place in range(start, end) for one in ("", *new))
            yield from ((place, place, one) for place in (start, end) for one in new)
    if (extra := len(reading) - len(piece)) > 1:
        for more in (-1, 0, 1):
            yield len(piece), len(piece), reading[-extra + more :]
            yield 0, 0, reading[: extra + more]


def _removals(piece: str) -> Edits:
    """A word too many, or an expansion that follows its abbreviation with no space between them."""
    start = 0
    for word in piece.split(" "):
        end = start + len(word)
        yield start, end, ""
        yield from ((at, end, "") for at in range(start + 1, end - 3))
        start = end + 1


def _other_words(piece: str, stretch: Stretch, words: Words) -> Edits:
    for word in WORD.finditer(piece):
        yield from ((*word.span(), other) for other in words.neighbours(word[0], stretch.letters))


def _other_digits(piece: str) -> Edits:
    for at, one in enumerate(piece):
        if one.isdecimal():
            yield from ((at, at + 1, chr(ord(one) - int(one) + digit)) for digit in range(10))
