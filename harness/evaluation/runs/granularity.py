"""Whether boxes are of words or of lines, which no single page can show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from curate.core.records import Region, RegionKind

GRANULARITIES = ("word", "line", "object", "block", "glyph")
"""In the order in which they are preferred for scoring."""
Kinds = dict[str, str]
"""For each granularity that some pages have boxes at, the kind of region that holds them."""
# One box with a space in it is a merge. So many of them, holding most of the words, are a format's lines.
MIN_LINES = 5


def census(page: Sequence[Region]) -> Counter[str]:
    """What `granularities` needs to know of a page. Those of several pages add up."""
    sizes = [len(region.text.split()) for region in page if region.kind == "word" and region.text]
    long = [size for size in sizes if size > 1]
    found = Counter[str]([region.kind for region in page if region.polygon and not region.attributes.get("ignore")])
    found["words"], found["spaced"], found["words in spaced"] = sum(sizes), len(long), sum(long)
    return found


def granularities(counts: Counter[str]) -> Kinds:
    """What many ICDAR and ALTO files call words are whole lines."""
    found: Kinds = {granularity: granularity for granularity in GRANULARITIES if counts[granularity]}
    if "word" in found and counts["spaced"] >= MIN_LINES and 2 * counts["words in spaced"] > counts["words"]:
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


class FlatBoxes:
    """Lists of boxes with no hierarchy are taken for words or lines file by file. The commoner kind wins."""

    def __init__(self) -> None:
        self._holders: dict[str, list[str]] = {"word": [], "line": []}
        self._counts = Counter[str]()

    def add(self, item: str, regions: Sequence[Region]) -> bool:
        """Whether the page is such a list."""
        if any(region.parent for region in regions):
            return False
        kinds = [region.kind for region in regions if region.kind in self._holders]
        self._counts.update(kinds)
        for kind in set(kinds):
            self._holders[kind].append(item)
        return bool(kinds)

    def odd(self) -> list[str]:
        return self._holders["line" if self._usual == "word" else "word"]

    def as_usual(self, regions: Sequence[Region]) -> list[Region]:
        return [replace(region, kind=self._usual) if region.kind in self._holders else region for region in regions]

    @property
    def _usual(self) -> RegionKind:
        return "word" if self._counts["word"] > self._counts["line"] else "line"
