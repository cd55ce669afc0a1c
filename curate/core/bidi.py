"""Right-to-left and mixed-direction lines: between logical order, as stored, and visual order, as on the paper.

Visual order runs from left to right. A letter keeps its marks after it, and a bracket is named by the way it faces.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from unicodedata import bidirectional, category

from curate.core.text import graphemes

_RIGHT_TO_LEFT = frozenset({"R", "AL"})
_STRONG = _RIGHT_TO_LEFT | {"L"}
_SIMPLE = _RIGHT_TO_LEFT | {"NSM", "WS", "ON", "CS", "ES", "ET"}
# The library gives no indexes, so each grapheme carries its own, in tag characters, which the algorithm passes over.
_TAGS = {ord(character): 0xE0000 + ord(character) for character in "<>0123456789"}
_UNTAGS = {tag: code for code, tag in _TAGS.items()}
_INDEX = re.compile("\U000e003c([\U000e0030-\U000e0039]+)\U000e003e|\U000e003e([\U000e0030-\U000e0039]+)\U000e003c")


class Reordered(NamedTuple):
    text: str
    sources: Sequence[int]
    """For each of its characters, the index of that character in the text that was given."""

    def restored(self) -> list[int]:
        """For each character of the text that was given, its index in this one."""
        return sorted(range(len(self.sources)), key=self.sources.__getitem__)


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _has_right_to_left(text)


@lru_cache(8)
def _has_right_to_left(text: str) -> bool:
    """A reader asks about its whole alphabet for every line."""
    return any(bidirectional(character) in ("R", "AL", "AN") for character in set(text))


def mostly_right_to_left(text: str) -> bool:
    """Whether at least half of its words are. The answer is the same in either order."""
    if not has_right_to_left(text):
        return False
    words = [first for word in text.split() if (first := _first_strong(word))]
    return 2 * words.count("L") <= len(words)


def is_right_to_left(line: str) -> bool:
    """The direction of a line in logical order: that of its first letter, as in Unicode, or else of most words."""
    return has_right_to_left(line) and (_first_strong(line) in _RIGHT_TO_LEFT or mostly_right_to_left(line))


def to_visual(line: str, right_to_left: bool | None = None) -> Reordered:
    """By the Unicode bidirectional algorithm. A line with no right-to-left character stays as it is."""
    if not has_right_to_left(line):
        return Reordered(line, range(len(line)))
    return _displayed(line, is_right_to_left(line) if right_to_left is None else right_to_left)


def to_logical(line: str, right_to_left: bool | None = None) -> Reordered:
    """A text that is displayed as `line`. Several may be, as where a number stands between words of both directions."""
    if not has_right_to_left(line):
        return Reordered(line, range(len(line)))
    right_to_left = mostly_right_to_left(line) if right_to_left is None else right_to_left
    found = _displayed(line, right_to_left)
    if _displayed(found.text, right_to_left).text == line:
        return found
    # How a number is laid out depends on the letter before it, which in Arabic stands to its right.
    first = _flipped(line)
    second = _displayed(first.text, right_to_left)
    third = _flipped(second.text)
    if _displayed(third.text, right_to_left).text != line:
        return found
    return Reordered(third.text, [first.sources[second.sources[at]] for at in third.sources])


def word_order(words: Sequence[str], right_to_left: bool | None = None) -> list[int]:
    """The indexes of a line's words, which are given from left to right, in the order in which they are read."""
    if right_to_left is None:
        right_to_left = mostly_right_to_left(" ".join(words))
    stand_ins = (
        "\N{HEBREW LETTER ALEF}" if mostly_right_to_left(word) else "a" if _first_strong(word) else "1"
        for word in words
    )
    return [at // 2 for at in _displayed(" ".join(stand_ins), right_to_left).sources if at % 2 == 0]


def even_spans(line: str) -> list[tuple[float, float]]:
    """Where each character of a line lies, as shares of its width from the left, if all graphemes are as wide."""
    if line.isascii():
        return [(at / len(line), (at + 1) / len(line)) for at in range(len(line))]
    visual = to_visual(line)
    clusters = graphemes(visual.text)
    spans = [(at / len(clusters), (at + 1) / len(clusters)) for at, cluster in enumerate(clusters) for _ in cluster]
    return [spans[at] for at in visual.restored()]


def isolated(text: str) -> str:
    """For quoting in an English sentence: a right-to-left text then keeps its own numbers and punctuation."""
    return f"\N{RIGHT-TO-LEFT ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if is_right_to_left(text) else text


def _first_strong(text: str) -> str:
    return next((kind for kind in map(bidirectional, text) if kind in _STRONG), "")


def _displayed(line: str, right_to_left: bool) -> Reordered:
    if right_to_left and _SIMPLE.issuperset(map(bidirectional, line)):
        return _flipped(line)
    from bidi import get_display

    clusters = graphemes(line)
    tagged = (_stand_in(cluster[0]) + f"<{at}>".translate(_TAGS) for at, cluster in enumerate(clusters))
    # Tags at the very end would be moved like trailing white space.
    direction, end = ("R", "\N{RIGHT-TO-LEFT MARK}") if right_to_left else ("L", "\N{LEFT-TO-RIGHT MARK}")
    shown = _INDEX.findall(str(get_display("".join(tagged) + end, base_dir=direction)))
    return _arranged(clusters, [(int((kept or back[::-1]).translate(_UNTAGS)), bool(back)) for kept, back in shown])


def _stand_in(first: str) -> str:
    """The library would break the line at a separator, move a loose mark, and mistake a tag for one of ours."""
    return " " if first.isspace() or category(first) in ("Mn", "Mc", "Me", "Cs") or ord(first) in _UNTAGS else first


def _flipped(line: str) -> Reordered:
    clusters = graphemes(line)
    return _arranged(clusters, [(at, True) for at in reversed(range(len(clusters)))])


def _arranged(clusters: list[str], order: list[tuple[int, bool]]) -> Reordered:
    """`order` has each cluster's index, and whether it is in a right-to-left run, where brackets face the other way."""
    from bidi.mirror import MIRRORED

    starts = [0, *accumulate(map(len, clusters))]
    text = "".join(MIRRORED.get(clusters[at], clusters[at]) if mirrored else clusters[at] for at, mirrored in order)
    return Reordered(text, [index for at, _ in order for index in range(starts[at], starts[at + 1])])
