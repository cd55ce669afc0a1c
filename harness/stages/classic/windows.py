"""The geometry of a sliding-window search: where windows lie, which survive, and how they grow into regions.

Boxes are rows of left, top, right and bottom, half-open. Shapes are height, then width.
"""

import cv2
import numpy as np

Shape = tuple[int, int]


def window_origins(image: Shape, window: Shape, stride: int) -> np.ndarray:
    """The (row, column) of every window that fits in the image, row by row."""
    rows, columns = (np.arange(0, side - size + 1, stride) for side, size in zip(image, window, strict=True))
    return np.column_stack([rows.repeat(len(columns)), np.tile(columns, len(rows))])


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, of boxes that broadcast against each other."""
    sides = (np.minimum(boxes[..., 2:], others[..., 2:]) - np.maximum(boxes[..., :2], others[..., :2])).clip(0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / np.maximum(_area(boxes) + _area(others) - shared, 1e-9)


def suppress(boxes: np.ndarray, scores: np.ndarray, cutoff: float) -> list[np.ndarray]:
    """Non-maximum suppression. For each box that is kept, best first: its index, then those that it suppressed."""
    waiting, groups = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        beaten = overlaps(boxes[waiting[0]], boxes[waiting]) > cutoff
        beaten[0] = True
        groups.append(waiting[beaten])
        waiting = waiting[~beaten]
    return groups


def expand(mask: np.ndarray, width: int) -> np.ndarray:
    """Dilate sideways by an element of this width, and number the regions that result from 1."""
    return cv2.connectedComponents(cv2.dilate(mask.astype(np.uint8), np.ones((1, width), np.uint8)), connectivity=4)[1]


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
