"""Moving regions between the frame that a truth file uses and the upright image's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from curate.core.records import Polygon, Region

if TYPE_CHECKING:
    import numpy as np

Size = tuple[int, int]
SAME_SHAPE = 0.03
"""How far two aspect ratios may differ for one size to be the other at another resolution."""
CLEARLY = 1.1
"""How much better one frame must hold the ink than the other."""


@dataclass(frozen=True)
class Frame:
    """`size` is that of the file's frame, and `orientation` the EXIF turn from it to the upright image."""

    size: Size
    upright: Size
    orientation: int = 1

    def to_image(self, polygon: Polygon) -> Polygon:
        return _moved(polygon, self.size, self.upright, self.orientation)

    def to_file(self, polygon: Polygon) -> Polygon:
        return _moved(polygon, self.upright, self.size, {6: 8, 8: 6}.get(self.orientation, self.orientation))

    def fitted(self, regions: Sequence[Region]) -> list[Region]:
        return [replace(r, polygon=self.to_image(r.polygon), baseline=self.to_image(r.baseline)) for r in regions]


def frames_for(stated: Size | None, regions: Sequence[Region], upright: Size, orientation: int = 1) -> list[Frame]:
    """The frames that the stated size, or with none the regions' extent, allows; the upright one first.

    A file may use the same picture at another scale (ALTO's mm10, a reduced scan), or as stored before its EXIF turn.
    """
    sizes = {1: upright, orientation: upright[::-1] if orientation >= 5 else upright}
    if stated is None:
        fitting = [Frame(size, upright, turn) for turn, size in sizes.items() if inside(regions, size)]
    else:
        alike = (
            turn for turn, size in sizes.items() if abs(stated[0] * size[1] / (stated[1] * size[0]) - 1) <= SAME_SHAPE
        )
        fitting = [Frame(stated, upright, turn) for turn in alike]
        fitting = [frame for frame in fitting if sizes[frame.orientation] == stated] or fitting
    return fitting or [Frame(upright, upright)]


def frame_of(
    stated: Size | None, regions: Sequence[Region], upright: Size, orientation: int = 1, *, stored: bool = False
) -> Frame:
    """The one frame that fits. Where both do, the upright one, unless the regions are known to be on the `stored`."""
    return frames_for(stated, regions, upright, orientation)[-1 if stored else 0]


def frame_by_ink(frames: Sequence[Frame], regions: Sequence[Region], pixels: np.ndarray) -> Frame | None:
    """The frame in which the regions hold writing and their outlines cut little of it. None if nothing tells."""
    import cv2
    import numpy as np

    from curate.imaging.ink import analyse

    ink = analyse(pixels)
    parents = {region.parent for region in regions}
    polygons = [region.polygon for region in regions if region.id not in parents and len(region.polygon) > 2]
    scores = []
    for frame in frames:
        outlines = [np.rint(np.array(frame.to_image(polygon)) * ink.scale).astype(np.int32) for polygon in polygons]
        area, edge = np.zeros_like(ink.writing), np.zeros_like(ink.writing)
        for outline in outlines:
            cv2.fillPoly(area, [outline], 1)
        cv2.polylines(edge, outlines, True, 1)
        held, cut = (cv2.mean(ink.writing, mask)[0] for mask in (area, edge))
        scores.append(max(0, held - cut / 2))
    return frames[scores.index(max(scores))] if max(scores) > CLEARLY * min(scores) else None


def inside(regions: Sequence[Region], size: Size) -> bool:
    return all(x <= size[0] + 1 and y <= size[1] + 1 for region in regions for x, y in region.polygon)


def _moved(polygon: Polygon, old: Size, new: Size, orientation: int) -> Polygon:
    if old == new and orientation == 1:
        return polygon
    moved = []
    for x, y in polygon:
        u, v = (y / old[1], x / old[0]) if orientation >= 5 else (x / old[0], y / old[1])
        u, v = 1 - u if orientation in (2, 3, 6, 7) else u, 1 - v if orientation in (3, 4, 7, 8) else v
        moved.append((round(u * new[0], 3), round(v * new[1], 3)))
    return tuple(moved)
