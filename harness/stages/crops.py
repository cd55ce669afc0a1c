"""Cutting a region out of an image, level, and finding the way back."""

import cv2
import numpy as np

from curate.geometry import as_polygon, box_polygon
from curate.records import Polygon, Region
from harness.stages.protocols import Crop

# A region that is no longer than this, for its height, has no direction of its own.
MIN_ASPECT_TO_LEVEL = 1.5


def whole(image: np.ndarray) -> Region:
    return Region("l1", "line", box_polygon(0, 0, image.shape[1], image.shape[0]))


def frame_of(polygon: Polygon) -> np.ndarray:
    """The corners of the rectangle that is cut out for a polygon, clockwise from the top left.

    It leans by at most 45 degrees, so that a narrow upright letter is never laid on its side.
    """
    points = np.array(polygon, np.float32)
    corners = cv2.boxPoints(cv2.minAreaRect(points))
    along = max(corners[1] - corners[0], corners[2] - corners[1], key=lambda side: abs(side[0]) - abs(side[1]))
    length = float(np.hypot(*along))
    x, y = along * np.sign(along[0]) / length if length else (1.0, 0.0)
    axes = np.array([[x, y], [-y, x]], float)
    width, height = np.ptp(points @ axes.T, axis=0)
    if len(points) > 4 and width < MIN_ASPECT_TO_LEVEL * height:
        axes = np.eye(2)
    turned = points @ axes.T
    return np.array(box_polygon(*turned.min(0), *turned.max(0))) @ axes


def cut(image: np.ndarray, region: Region) -> Crop:
    """The region's pixels, level, with paper in place of whatever lies outside its polygon."""
    if not region.polygon:
        return Crop(region, image)
    reach = 2 * max(image.shape)
    points = np.clip(region.polygon, -reach, reach)
    origin, right, _, below = frame_of(as_polygon(points))
    width, height = (max(1, round(float(np.hypot(*side)))) for side in (right - origin, below - origin))
    if not np.linalg.det(axes := np.column_stack([(right - origin) / width, (below - origin) / height])):
        return Crop(region, np.full((1, 1), 255, np.uint8))
    # OpenCV counts from pixel centres.
    to_image = np.column_stack([axes, origin + axes.sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if len(points) > 4:
        inside = np.zeros_like(pixels)
        cv2.fillPoly(inside, [np.rint((points - origin) @ np.linalg.inv(axes).T - 0.5).astype(np.int32)], 1)
        if inside.any():
            pixels[inside == 0] = np.median(pixels[::2, ::2])
    return Crop(region, pixels)


def slice_of(frame: np.ndarray, start: float, end: float) -> Polygon:
    """The part of a frame between two shares of its width."""
    origin, right, _, below = frame
    first, last = origin + start * (right - origin), origin + end * (right - origin)
    return as_polygon(np.round([first, last, last + below - origin, first + below - origin], 1))
