"""Overlaps between polygons, and the boxed stretches of text that truth and predictions are matched by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np
import shapely

from curate.core.bidi import even_spans, has_right_to_left
from curate.core.geometry import bounds
from curate.core.records import Box, Polygon, Region, lines_of
from curate.core.text import Normalization

# Up to this many pairs of upright boxes, trying every pair is quicker than a tree.
MAX_PAIRS = 250_000


class Overlaps:
    """The areas of two lists of polygons, and of each pair that overlaps. Crossed outlines are mended, not skipped."""

    def __init__(self, first: Sequence[Polygon], second: Sequence[Polygon]) -> None:
        both, cut = [*first, *second], len(first)
        if len(first) * len(second) <= MAX_PAIRS and all(map(_is_upright, both)):
            corners = np.fromiter(chain.from_iterable((*box[0], *box[2]) for box in both), float).reshape(-1, 2, 2)
            low, high = corners.min(axis=1), corners.max(axis=1)
            sizes = (high - low).prod(axis=1)
            sides = np.minimum(high[:cut, None], high[cut:]) - np.maximum(low[:cut, None], low[cut:])
            wide, tall = sides[..., 0], sides[..., 1]
            rows, columns = np.nonzero((wide > 0) & (tall > 0))
            areas = wide[rows, columns] * tall[rows, columns]
        else:
            shapes = as_shapes(both)
            left, right, sizes = shapes[:cut], shapes[cut:], shapely.area(shapes)
            rows, columns = shapely.STRtree(right).query(left)
            areas = shapely.area(shapely.intersection(left[rows], right[columns]))
        self.first_areas: list[float] = sizes[:cut].tolist()
        self.second_areas: list[float] = sizes[cut:].tolist()
        pairs = zip(rows.tolist(), columns.tolist(), areas.tolist(), strict=True)
        self.shared = {(row, column): area for row, column, area in sorted(pairs) if area > 0}

    def iou(self, row: int, column: int) -> float:
        shared = self.shared[row, column]
        return shared / (self.first_areas[row] + self.second_areas[column] - shared)

    def share_of_smaller(self, row: int, column: int) -> float:
        return self.shared[row, column] / min(self.first_areas[row], self.second_areas[column])


def covered(polygons: Sequence[Polygon], by: Sequence[Polygon]) -> np.ndarray:
    """The share of each polygon's area that lies inside any of the others."""
    shapes = as_shapes(polygons)
    return shapely.area(shapely.intersection(shapes, shapely.union_all(as_shapes(by)))) / np.maximum(
        shapely.area(shapes), 1e-9
    )


@dataclass
class Patch:
    """The finest box that some words have: their own, or their line's."""

    region: Region
    words: list[str]
    coarse: bool
    """Whether it may rightly hold several words."""
    start: int = 0
    """How many words come before it in the file."""

    @cached_property
    def box(self) -> Box:
        return bounds(self.region.polygon)

    @cached_property
    def axis(self) -> int:
        """Which coordinate the text runs along."""
        left, top, right, bottom = self.box
        return int(bottom - top > 2 * (right - left) and len("".join(self.words)) > 3)

    @cached_property
    def has_right_to_left(self) -> bool:
        return has_right_to_left("".join(self.words))

    @cached_property
    def word_spans(self) -> list[tuple[float, float]]:
        """Where each word lies along the axis, if all letters are as wide."""
        (start, end), letters = self.span(self.axis), even_spans(" ".join(self.words))
        stops = [0, *accumulate(len(word) + 1 for word in self.words)]
        words = (letters[first : last - 1] for first, last in pairwise(stops))
        return [(start + min(word)[0] * (end - start), start + max(word)[1] * (end - start)) for word in words]

    def position(self, span: tuple[float, float]) -> tuple[int, float]:
        """A key that sorts stretches along the axis in the order in which this patch's text is read."""
        middle = sum(span) / 2
        if not self.has_right_to_left:
            return 0, middle
        word = int(np.argmin([max(start - middle, middle - end) for start, end in self.word_spans]))
        return word, -middle if has_right_to_left(self.words[word]) else middle

    def span(self, axis: int) -> tuple[float, float]:
        return self.box[axis], self.box[axis + 2]


def patches(regions: Sequence[Region], normalize: Normalization, *, is_truth: bool) -> list[Patch] | None:
    """The regions' words in the file's order, or None unless all of them have a box.

    A true line's own text has the last word: its word boxes are used only while they spell the same.
    """
    children: dict[str | None, list[Region]] = {}
    for region in regions:
        if region.kind == "word" and not region.attributes.get("ignore"):
            children.setdefault(region.parent, []).append(region)
    found: list[Patch] = []
    for line, text in lines_of(regions):
        whole = Patch(line, normalize(text).split(), line.kind != "word")
        parts = [Patch(word, normalize(word.text or "").split(), False) for word in children.get(line.id, ())]
        spelt = [word for part in parts for word in part.words]
        if parts and all(part.region.polygon for part in parts) and (spelt == whole.words or (spelt and not is_truth)):
            found += parts
        elif line.polygon:
            found.append(whole)
        elif whole.words:
            return None
    start = 0
    for patch in found:
        patch.start, start = start, start + len(patch.words)
        patch.coarse |= is_truth and len(patch.words) > 1
    return found


def as_shapes(polygons: Sequence[Polygon]) -> np.ndarray:
    """Shapely geometries. One with no inside is empty."""
    if not polygons:
        return np.empty(0, dtype=object)
    rings = [[*polygon, *[polygon[0]] * (4 - len(polygon))] for polygon in polygons]
    owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    points = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    shapes = shapely.polygons(shapely.linearrings(points, indices=owners))
    if (crossed := ~shapely.is_valid(shapes)).any():
        shapes[crossed] = shapely.make_valid(shapes[crossed], method="structure", keep_collapsed=False)
    return shapes


def _is_upright(polygon: Polygon) -> bool:
    if len(polygon) != 4:
        return False
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = polygon
    return (ay == by and bx == cx and cy == dy and dx == ax) or (ax == bx and by == cy and cx == dx and dy == ay)
