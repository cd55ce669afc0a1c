"""From a region to its crop, and from a place in the crop back to the image."""

from collections.abc import Iterable

import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon, Region
from curate.imaging.crops import cut_out, frame_of
from harness.stages.protocols import Crop

__all__ = ["cut", "frame_of", "frames_of", "slice_of", "whole"]


def whole(image: np.ndarray) -> Region:
    return Region("l1", "line", box_polygon(0, 0, image.shape[1], image.shape[0]))


def cut(image: np.ndarray, region: Region) -> Crop:
    return Crop(region, cut_out(image, *region.outline))


def frames_of(polygons: Iterable[Polygon]) -> np.ndarray:
    return np.array([frame_of(polygon) for polygon in polygons]).reshape(-1, 4, 2)


def slice_of(frame: np.ndarray, start: float, end: float) -> Polygon:
    """The part of a frame between two shares of its width."""
    origin, right, _, below = frame
    first, last = origin + start * (right - origin), origin + end * (right - origin)
    return as_polygon(np.round([first, last, last + below - origin, first + below - origin], 1))
