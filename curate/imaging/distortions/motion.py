"""Where a recipe puts each point. Pixels and regions go through the same map."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from curate.core.geometry import as_polygon
from curate.core.records import Polygon, Region
from curate.imaging.distortions.recipe import Recipe, as_recipe

WAVES = 3
INVERSION_ROUNDS = 8


class Motion:
    """An affine map about the image's centre, then a smooth bend. `size` is the view's width and height."""

    def __init__(self, recipe: Recipe, size: tuple[int, int]) -> None:
        linear, shift = np.eye(2), np.zeros(2)
        self.amplitude = self.wavelength = 0.0
        for name, numbers in recipe.steps:
            if name == "shift":
                shift = shift + numbers
            elif name == "elastic":
                self.amplitude, self.wavelength = numbers
            elif name in ("rotate", "slant", "scale"):
                step = _matrix(name, numbers)
                linear, shift = step @ linear, step @ shift
        extent = np.array(size, float)
        canvas = extent
        if recipe.grow:
            canvas = np.ceil((np.abs(linear) @ extent + np.abs(shift) + 2 * self.amplitude).round(6)).clip(1)
            shift = shift / 2
        self.size = int(canvas[0]), int(canvas[1])
        self.linear = linear.round(12)
        self.offset = (canvas / 2 + shift - linear @ extent / 2).round(9)
        self.still = not self.amplitude and self.size == size and (self.linear == np.eye(2)).all()
        self.still = self.still and not self.offset.any()
        if self.amplitude:
            # RandomState's stream is frozen across NumPy releases; Generator's is not.
            random = np.random.RandomState(recipe.seed)
            self._rates = random.uniform(0.6, 1.4, (2, WAVES, 2)) * 2 * math.pi / self.wavelength
            self._phases = random.uniform(0, 2 * math.pi, (2, WAVES, 2))

    def points(self, points: np.ndarray) -> np.ndarray:
        straight = points @ self.linear.T + self.offset
        moved = straight
        for _ in range(INVERSION_ROUNDS if self.amplitude else 0):
            moved = straight - np.stack(self._bend(moved[:, 0], moved[:, 1]), axis=1)
        return moved

    def pixels(self, pixels: np.ndarray, paper: int) -> np.ndarray:
        if self.still:
            return pixels
        back = np.linalg.inv(self.linear)
        # OpenCV counts from pixel centres.
        origin = back @ (0.5 - self.offset) - 0.5
        if not self.amplitude:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(pixels, np.column_stack([back, origin]), self.size, flags=flags, borderValue=paper)
        x = np.arange(self.size[0], dtype=np.float32)[None, :]
        y = np.arange(self.size[1], dtype=np.float32)[:, None]
        across, down = self._bend(x + 0.5, y + 0.5)
        across += x
        down += y
        maps = [cv2.addWeighted(across, a, down, b, c) for (a, b), c in zip(back, origin, strict=True)]
        return cv2.remap(pixels, maps[0], maps[1], cv2.INTER_LINEAR, borderValue=paper)

    def outline(self, polygon: Polygon, closed: bool) -> Polygon:
        if not polygon:
            return polygon
        points = np.array(polygon, float)
        if self.amplitude and len(points) > 1:
            # Straight edges bend, so they need points along the way.
            path = np.vstack([points, points[:1]]) if closed else points
            pieces = [
                np.linspace(start, end, 1 + int(6 * math.dist(start, end) / self.wavelength), endpoint=False)
                for start, end in pairwise(path)
            ]
            points = np.vstack(pieces if closed else [*pieces, points[-1:]])
        return as_polygon(self.points(points).round(2) + 0.0)

    def _bend(self, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """How far right and down of (x, y) the view looks for its pixel. Neither exceeds the amplitude."""
        fields = []
        for rates, phases in zip(self._rates.tolist(), self._phases.tolist(), strict=True):
            field = np.zeros(np.broadcast_shapes(x.shape, y.shape), x.dtype)
            for (u, v), (p, q) in zip(rates, phases, strict=True):
                field += (self.amplitude / WAVES * np.sin(u * x + p)) * np.sin(v * y + q)
            fields.append(field)
        return fields


def view_size(size: tuple[int, int], recipe: Recipe | str) -> tuple[int, int]:
    """The width and height of the view of an original of this size."""
    return Motion(as_recipe(recipe), size).size


def move_regions(regions: Sequence[Region], size: tuple[int, int], recipe: Recipe | str) -> list[Region]:
    """Copies of the regions of an original of this width and height, as they lie on the view."""
    motion = Motion(as_recipe(recipe), size)
    return [
        replace(region, polygon=motion.outline(region.polygon, True), baseline=motion.outline(region.baseline, False))
        for region in regions
    ]


def _matrix(name: str, numbers: Sequence[float]) -> np.ndarray:
    if name == "scale":
        return np.diag(numbers).astype(float)
    angle = math.radians(numbers[0])
    if name == "slant":
        return np.array([[1, -math.tan(angle)], [0, 1]])
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
