"""Telling which of two people's regions on one image are the same."""

from collections.abc import Sequence

from curate.core.geometry import bounds, box_iou
from curate.core.records import Region

MIN_OVERLAP = 0.5


def matched_ids(theirs: Sequence[Region], ours: Sequence[Region]) -> dict[str, str]:
    """Our id for each of their regions that has one: that with the same id, else that in the same place."""
    boxes = {region.id: bounds(region.polygon) for region in ours if region.polygon}
    known = {region.id for region in ours}
    found = {}
    for region in theirs:
        # Formats with no ids number their regions, so an equal id counts only in the same place.
        placed = region.polygon and region.id in boxes
        if region.id in known and (not placed or box_iou(bounds(region.polygon), boxes[region.id]) >= MIN_OVERLAP):
            found[region.id] = region.id
    free = {name: box for name, box in boxes.items() if name not in found}
    for region in theirs:
        if region.id not in found and region.polygon and free:
            box = bounds(region.polygon)
            overlap, name = max((box_iou(box, other), name) for name, other in free.items())
            if overlap >= MIN_OVERLAP:
                found[region.id] = name
                del free[name]
    return found
