"""Cutting a polygon out of an image, level."""

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon

# An outline that is no longer than this, for its height, has no direction of its own.
MIN_ASPECT_TO_LEVEL = 1.5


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


def cut_out(image: np.ndarray, polygon: Polygon) -> np.ndarray:
    """A polygon's pixels, grey or coloured, level, with paper in place of whatever lies outside it."""
    if not polygon:
        return image
    reach = 2 * max(image.shape)
    points = np.clip(polygon, -reach, reach)
    origin, right, _, below = frame_of(as_polygon(points))
    width, height = (max(1, round(float(np.hypot(*side)))) for side in (right - origin, below - origin))
    if not np.linalg.det(axes := np.column_stack([(right - origin) / width, (below - origin) / height])):
        return np.full((1, 1, *image.shape[2:]), 255, np.uint8)
    # OpenCV counts from pixel centres.
    to_image = np.column_stack([axes, origin + axes.sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if len(points) > 4:
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [np.rint((points - origin) @ np.linalg.inv(axes).T - 0.5).astype(np.int32)], 1)
        if inside.any():
            pixels[inside == 0] = np.median(pixels[::2, ::2], axis=(0, 1))
    return pixels
