"""Holding a piece's detected lines against its true regions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from curate.core.records import DESTINATION, Polygon, Region
from harness.mail.layout.writing import Writing

MOST_LINES = 7


def destination_of(regions: Sequence[Region] | None) -> Polygon | None:
    """The block whose `type` is `destination`, or else the one with no type that was drawn around an address.

    That is the only one with no lines in it, or the only one at all, unless it has more lines than an address has.
    """
    blocks = [region for region in regions or () if region.kind == "block" and len(region.polygon) > 2]
    if named := [block for block in blocks if str(block.attributes.get("type", "")).lower() == DESTINATION]:
        return named[0].polygon
    lines = Counter(region.parent for region in regions or () if region.kind == "line")
    meant = [block for block in blocks if not lines[block.id] and not block.attributes.get("type")] or blocks
    if len(meant) == 1 and lines[meant[0].id] <= MOST_LINES and not meant[0].attributes.get("type"):
        return meant[0].polygon
    return None


def agreement(writing: Writing, blocks: Sequence[frozenset[int]], true: np.ndarray) -> np.ndarray:
    """Each block's intersection over union with the lines that `true` marks, by their lengths' square roots."""
    weights = np.sqrt(writing.lines.lengths)
    members = np.zeros((len(blocks), len(writing)), bool)
    for row, lines in zip(members, blocks, strict=True):
        row[list(lines)] = True
    return (members & true) @ weights / ((members | true) @ weights)


def right_blocks(agreements: np.ndarray) -> np.ndarray:
    """Those that are as good as any, unless none is good."""
    return agreements >= max(0.5, agreements.max(initial=0) - 0.02)
