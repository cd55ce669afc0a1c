"""Where an address is on an image, and which way up."""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon

# In line heights: how much paper belongs to a block around its lines.
MARGIN = 0.25


@dataclass(frozen=True)
class Placement:
    turns: int = 0
    """How many quarter turns clockwise the image is from upright."""
    lines: tuple[Polygon, ...] = ()
    """The destination's, in the view. Empty if the image is the address and nothing else."""

    def view(self, image: np.ndarray) -> np.ndarray:
        """The image upright. Unturned, it keeps its coordinates."""
        return cv2.rotate(image, 3 - self.turns) if self.turns else np.ascontiguousarray(image)

    def window(self, view: np.ndarray) -> tuple[int, int, int, int]:
        """The destination's box in the view, with a margin."""
        height, width = view.shape
        if not self.lines:
            return 0, 0, width, height
        points, margin = np.concatenate(self.lines), 2 * MARGIN * self.line_height
        left, top = np.clip(points.min(0) - margin, 0, (width - 1, height - 1)).astype(int).tolist()
        right, bottom = np.clip(points.max(0) + margin, (left + 1, top + 1), (width, height)).astype(int).tolist()
        return left, top, right, bottom

    def isolated(self, view: np.ndarray) -> np.ndarray:
        """The view with bare paper in place of all but the destination's lines."""
        if not self.lines:
            return view
        mask = np.zeros_like(view)
        for line in np.rint(self.lines).astype(np.int32):
            cv2.fillPoly(mask, [line], (1,))
            cv2.polylines(mask, [line], True, (1,), max(1, round(2 * MARGIN * self.line_height)))
        left, top, right, bottom = self.window(view)
        return cv2.copyTo(view, mask, np.full_like(view, np.median(view[top:bottom:2, left:right:2])))

    def to_view(self, polygon: np.ndarray, shape: tuple[int, ...]) -> Polygon:
        """From the coordinates of the image, whose shape this is, to the view's."""
        height, width = shape
        for _ in range(self.turns):
            polygon, height, width = polygon[:, ::-1] * (1, -1) + (0, width), width, height
        return as_polygon(polygon.round(1))

    def restore(self, polygon: Polygon, shape: tuple[int, ...]) -> Polygon:
        """From the view's coordinates to those of the image, whose shape this is."""
        height, width = shape[::-1] if self.turns % 2 else shape
        for _ in range(self.turns):
            polygon, height, width = tuple((height - y, x) for x, y in polygon), width, height
        return polygon

    def outline(self, shape: tuple[int, ...]) -> Polygon:
        """The destination's box on the image."""
        if not self.lines:
            return as_polygon(box_polygon(0, 0, shape[1], shape[0]))
        points = np.array(self.restore(as_polygon(np.concatenate(self.lines)), shape)).clip(0, shape[::-1]).round(1)
        return as_polygon(box_polygon(*points.min(0), *points.max(0)))

    @property
    def line_height(self) -> float:
        heights = [min(cv2.minAreaRect(np.array(line, np.float32))[1]) for line in self.lines]
        return max(1.0, float(np.median(heights)))
