"""The neural segmenter: whole lines, from detections that are sometimes part of one and sometimes two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curate.geometry import as_polygon
from curate.records import Region
from harness.stages.crops import cut, frame_of
from harness.stages.order import LineOrder
from harness.stages.protocols import Crop


@dataclass(frozen=True)
class LineSegmenter:
    max_gap: float = 1.0
    """Neighbours on a line are joined if the gap between them is under so many line heights."""

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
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
        return second[0, 0] - first[1, 0] < self.max_gap * max(heights) and together < 1.35 * max(heights)


def _height(frame: np.ndarray) -> float:
    return float(np.hypot(*(frame[3] - frame[0])))


def _joined(group: list[Region]) -> Region:
    first = group[0]
    points = as_polygon(point for region in group for point in region.polygon)
    polygon = first.polygon if len(group) == 1 else as_polygon(frame_of(points).round(1))
    return Region(first.id, "line", polygon, confidence=first.confidence)
