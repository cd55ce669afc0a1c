"""Detection by the ICDAR 2015 rule, and what else the truth says about regions that are not to be scored."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rapidfuzz import fuzz

from curate.core.records import Region, lines_of
from harness.evaluation.metrics.shapes import Overlaps


def count_matches(true: Sequence[Region], predicted: Sequence[Region]) -> tuple[int, int, int]:
    """Matches, true regions and detections. Don't-care regions, and detections mostly inside one, count nowhere."""
    wanted = [region.polygon for region in true if not _ignored(region)]
    dropped = _in_dont_care(true, predicted)
    found = [region.polygon for index, region in enumerate(predicted) if index not in dropped]
    overlaps = Overlaps(wanted, found)
    matched: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in overlaps.shared:
        if row not in matched and column not in taken and overlaps.iou(row, column) > 0.5:
            matched[row] = column
            taken.add(column)
    return len(matched), len(wanted), len(found)


def boxes(regions: Sequence[Region], kind: str) -> list[Region]:
    """The regions of one kind, and the don't-care regions of any."""
    return [region for region in regions if region.polygon and (region.kind == kind or _ignored(region))]


def cared_for(true: Sequence[Region], predicted: list[Region]) -> list[Region] | None:
    """The prediction without the text that it read in don't-care regions, or None if it read none."""
    if not any(map(_ignored, true)):
        return None
    parents = {region.parent for region in predicted if region.kind != "glyph"}
    leaves = [region for region in predicted if region.polygon and region.id not in parents and region.kind != "glyph"]
    dropped = [leaves[index] for index in _in_dont_care(true, leaves)]
    if not dropped:
        return None
    gone, stale = {region.id for region in dropped}, {region.parent for region in dropped}
    stale |= {region.parent for region in predicted if region.id in stale}
    return [
        replace(region, text=None) if region.id in stale else region
        for region in predicted
        if region.id not in gone and region.parent not in gone
    ]


def in_predicted_order(true: list[Region], predicted_text: str) -> list[Region]:
    """The truth, with each run of unordered regions in the order in which the prediction has them."""
    if not any(region.attributes.get("unordered") for region in true):
        return true
    trees: dict[str, list[Region]] = {}
    roots: dict[str | None, str] = {}
    for region in true:
        roots[region.id] = roots.get(region.parent, region.id)
        trees.setdefault(roots[region.id], []).append(region)

    def position(tree: list[Region]) -> int:
        text = "\n".join(text for _, text in lines_of(tree))
        found = fuzz.partial_ratio_alignment(text, predicted_text)
        return found.dest_start if found else 0

    arranged = []
    for unordered, run in groupby(trees.values(), key=lambda tree: tree[0].attributes.get("unordered")):
        arranged += [region for tree in (sorted(run, key=position) if unordered else run) for region in tree]
    return arranged


def _ignored(region: Region) -> bool:
    return bool(region.attributes.get("ignore"))


def _in_dont_care(true: Sequence[Region], predicted: Sequence[Region]) -> set[int]:
    ignored = [region.polygon for region in true if region.polygon and _ignored(region)]
    if not ignored:
        return set()
    overlaps = Overlaps(ignored, [region.polygon for region in predicted])
    return {column for (_, column), area in overlaps.shared.items() if area > 0.5 * overlaps.second_areas[column]}
