"""The neural segmenter: whole lines, from detections that are sometimes part of one and sometimes two."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from curate.core.geometry import as_polygon
from curate.core.records import Region
from curate.imaging.clean_line import INK, whitened
from curate.imaging.components import runs_in
from harness.stages.crops import cut, frame_of, whole
from harness.stages.order import LineOrder
from harness.stages.protocols import Crop


@dataclass(frozen=True)
class LineSegmenter:
    max_gap: float = 1.0
    """Neighbours on a line are joined if the gap between them is under so many line heights."""

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        regions = [region if region.polygon else whole(image) for region in regions]
        heights = [_height(frame_of(region.polygon)) for region in regions]
        tall = 1.6 * np.median(heights) if len(regions) > 2 else 0
        regions = [
            line
            for region, height in zip(regions, heights, strict=True)
            for line in (_split(image, region) if height > tall or region.kind == "block" else [region])
        ]
        groups: list[list[Region]] = []
        for line in LineOrder().order(regions):
            groups.append([regions[line[0]]])
            for region in (regions[index] for index in line[1:]):
                if self._belongs(groups[-1], region):
                    groups[-1].append(region)
                else:
                    groups.append([region])
        return [cut(image, _joined(group)) for group in groups]

    def _belongs(self, group: list[Region], region: Region) -> bool:
        first, second = frame_of(_joined(group).polygon), frame_of(region.polygon)
        heights = _height(first), _height(second)
        together = _height(frame_of(_joined([*group, region]).polygon))
        near = second[0, 0] - first[1, 0] < self.max_gap * max(heights)
        return near and together < min(1.35 * max(heights), 1.8 * min(heights))


def _split(image: np.ndarray, region: Region) -> list[Region]:
    """A region's lines, where it holds several bands of ink of like height with next to none between them."""
    pixels = whitened(cut(image, region).pixels, 400) < INK
    strokes = np.count_nonzero(pixels[:, 1:] > pixels[:, :-1], axis=1)
    bands = runs_in(strokes > 0.15 * strokes.max())
    sizes = bands[:, 1] - bands[:, 0]
    bands = bands[(sizes >= max(6, 0.5 * sizes.max(initial=0))) & (bands[:, 0] > 0) & (bands[:, 1] < len(pixels))]
    if len(bands) < 2 or strokes.max() < 4:
        return [region]
    borders = np.array([0, *(bands[:-1, 1] + bands[1:, 0]) / 2, len(pixels)]) / len(pixels)
    frame = frame_of(region.polygon)
    edges = [frame[:2] + share * (frame[3] - frame[0]) for share in borders]
    return [
        Region(f"{region.id}.{number}", "line", as_polygon([*top, *bottom[::-1]]), confidence=region.confidence)
        for number, (top, bottom) in enumerate(pairwise(edges), 1)
    ]


def _height(frame: np.ndarray) -> float:
    return float(np.hypot(*(frame[3] - frame[0])))


def _joined(group: list[Region]) -> Region:
    first = group[0]
    points = as_polygon(point for region in group for point in region.polygon)
    polygon = first.polygon if len(group) == 1 else as_polygon(frame_of(points).round(1))
    return Region(first.id, "line", polygon, confidence=first.confidence)
