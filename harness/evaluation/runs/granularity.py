"""Whether boxes are of words or of lines, which no single page can show."""

from collections.abc import Sequence
from dataclasses import replace

from curate.core.records import Region, RegionKind

GRANULARITIES: tuple[RegionKind, ...] = ("word", "line", "object", "block", "glyph")
"""In the order in which they are preferred for scoring."""
Kinds = dict[str, str]
"""For each granularity that some pages have boxes at, the kind of region that holds them."""
# One box with a space in it is a merge. So many of them, holding most of the words, are a format's lines.
MIN_LINES = 5


def census(page: Sequence[Region]) -> list[int]:
    """The boxes at each granularity; then the words in word boxes, the boxes with a space, and their words."""
    sizes = [len(region.text.split()) for region in page if region.kind == "word" and region.text]
    long = [size for size in sizes if size > 1]
    kinds = [region.kind for region in page if region.polygon and not region.attributes.get("ignore")]
    return [*map(kinds.count, GRANULARITIES), sum(sizes), len(long), sum(long)]


def granularities(censuses: Sequence[Sequence[int]]) -> Kinds:
    """What many ICDAR and ALTO files call words are whole lines."""
    *boxes, words, spaced, words_in_spaced = map(sum, zip(census([]), *censuses, strict=True))
    found: Kinds = {granularity: granularity for granularity, count in zip(GRANULARITIES, boxes, strict=True) if count}
    if "word" in found and spaced >= MIN_LINES and 2 * words_in_spaced > words:
        found = {"line": "word"} | {granularity: kind for granularity, kind in found.items() if granularity != "word"}
    return found


def common_granularity(truth: Kinds, *predictions: Kinds) -> str:
    """The finest granularity that the truth shares with every run that has boxes, else the truth's finest."""
    return next(
        (granularity for granularity in truth if all(granularity in run for run in predictions if run)),
        next(iter(truth), "word"),
    )


def kinds_at(granularity: str, truth: Kinds, run: Kinds) -> list[str]:
    """The kinds of region to match, in the truth and in a run."""
    return [truth.get(granularity, granularity), run.get(granularity) or next(iter(run.values()), "")]


def flat_counts(regions: Sequence[Region]) -> tuple[int, int]:
    """How many words and lines a page has, if it is a list of boxes with no hierarchy. Otherwise none."""
    kinds = [] if any(region.parent for region in regions) else [region.kind for region in regions]
    return kinds.count("word"), kinds.count("line")


class FlatBoxes:
    """Lists of boxes with no hierarchy are taken for words or lines file by file. The commoner kind wins."""

    def __init__(self) -> None:
        self._holders: dict[str, list[str]] = {"word": [], "line": []}
        self._counts = {"word": 0, "line": 0}

    def add(self, item: str, words: int, lines: int) -> None:
        for kind, count in (("word", words), ("line", lines)):
            if count:
                self._counts[kind] += count
                self._holders[kind].append(item)

    def odd(self) -> list[str]:
        return self._holders["line" if self.usual == "word" else "word"]

    def as_usual(self, regions: Sequence[Region]) -> list[Region]:
        return [replace(region, kind=self.usual) if region.kind in self._holders else region for region in regions]

    @property
    def usual(self) -> RegionKind:
        return "word" if self._counts["word"] > self._counts["line"] else "line"
