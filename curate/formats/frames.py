"""Moving regions between the frame that a truth file uses and the upright image's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from curate.core.records import Polygon, Region

Size = tuple[int, int]
SAME_SHAPE = 0.03
"""How far two aspect ratios may differ for one size to be the other at another resolution."""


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


def frame_of(stated: Size | None, regions: Sequence[Region], upright: Size, orientation: int = 1) -> Frame:
    """The upright image's own frame, unless the stated size, or with none the regions' extent, shows another.

    That is the same picture at another scale (ALTO's mm10, a reduced scan), or as stored before its EXIF turn.
    """
    stored = upright[::-1] if orientation >= 5 else upright
    if stated is None:
        if stored != upright and not inside(regions, upright) and inside(regions, stored):
            return Frame(stored, upright, orientation)
    elif stated != upright:
        for size, turn in ((upright, 1), (stored, orientation)):
            if abs(stated[0] * size[1] / (stated[1] * size[0]) - 1) <= SAME_SHAPE:
                return Frame(stated, upright, turn)
    return Frame(upright, upright)


def inside(regions: Sequence[Region], size: Size) -> bool:
    return all(x <= size[0] + 1 and y <= size[1] + 1 for region in regions for x, y in region.polygon)


def _moved(polygon: Polygon, old: Size, new: Size, orientation: int) -> Polygon:
    if old == new and orientation == 1:
        return polygon
    moved = []
    for x, y in polygon:
        u, v = (y / old[1], x / old[0]) if orientation >= 5 else (x / old[0], y / old[1])
        u, v = 1 - u if orientation in (6, 7) else u, 1 - v if orientation in (7, 8) else v
        moved.append((round(u * new[0], 3), round(v * new[1], 3)))
    return tuple(moved)
