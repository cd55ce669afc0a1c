"""What the image classifier sees: ink of either polarity and any size, set upright, as stroke directions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from curate.cache import cached_map
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.imaging.binarization import binarize
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from curate.imaging.raster import scaled

# Written into model files. Raise it only if a classifier trained on the old features could not use the new.
VERSION = 2
LARGEST = 128
FEW = 2000
STROKE = 0.4
SIDE, CELLS, DIRECTIONS = 32, 7, 12
SPREADS = 4.4
"""The square's side, in standard deviations of the ink."""

UNDISTORTED = np.eye(2)
# Moments undo shifts, sizes and slants already; what they leave is a tilt, and their own errors.
DISTORTIONS = np.array(
    [[[1, -0.15], [0.2, 1]], [[1, 0.15], [-0.2, 1]], [[1.15, 0.1], [0, 0.97]], [[0.87, -0.1], [0, 1.03]]]
)


def ink_of(pixels: np.ndarray) -> np.ndarray:
    """float32 from 0 for paper to 1 for ink, whether the ink is dark or light."""
    ink = ~binarize(scaled(pixels, min(1, LARGEST / max(pixels.shape))), tight=True).gray / np.float32(255)
    # Grain and shadows would outweigh the ink in the moments, so only what touches a stroke counts.
    return ink * cv2.dilate((ink > STROKE).view(np.uint8), np.ones((3, 3), np.uint8))


def upright(ink: np.ndarray, distortion: np.ndarray = UNDISTORTED) -> np.ndarray:
    """The ink on a square, centred, unslanted and sized by its moments. Half of its narrowness is kept."""
    moments = cv2.moments(ink)
    if not (mass := moments["m00"]):
        return np.zeros((SIDE, SIDE), np.float32)
    centre = np.array([moments["m10"], moments["m01"]]) / mass
    # A pixel has a spread of its own, so even a single row has a height.
    across, down, both = moments["mu20"] / mass + 1 / 12, moments["mu02"] / mass + 1 / 12, moments["mu11"] / mass
    slant = min(max(both / down, -1), 1)
    spread = np.sqrt([across - 2 * slant * both + slant**2 * down, down])
    width, height = np.sqrt(spread * spread.max()) * (SPREADS / SIDE)
    if (coarse := max(width, height)) > 1.3:
        ink = cv2.GaussianBlur(ink, (0, 0), coarse / 2.5)
    shape = np.array([[width, slant * height], [0, height]]) @ distortion
    matrix = np.column_stack([shape, centre - shape.sum(axis=1) * (SIDE - 1) / 2])
    return cv2.warpAffine(ink, matrix, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def direction_planes(ink: np.ndarray, directions: int) -> np.ndarray:
    """Rows × columns × directions: each pixel's gradient, shared between the two directions nearest to it."""
    dx, dy = (cv2.Sobel(ink, cv2.CV_32F, *axis, borderType=cv2.BORDER_CONSTANT) for axis in ((1, 0), (0, 1)))
    edge = np.flatnonzero((dx != 0) | (dy != 0))
    dx, dy = dx.ravel()[edge], dy.ravel()[edge]
    strength, turn = np.hypot(dx, dy), np.arctan2(dy, dx) * np.float32(directions / 2 / np.pi) + directions
    lower = turn.astype(np.intp)
    planes = np.zeros((ink.size, directions), np.float32)
    planes[edge, (lower + 1) % directions] = upper = strength * (turn - lower)
    planes[edge, lower % directions] = strength - upper
    return planes.reshape(*ink.shape, directions)


@cache
def pooling(length: int, cells: int) -> np.ndarray:
    """Cells × length: overlapping Gaussian weights, so that a small shift changes a cell's sum but little."""
    distance = (np.arange(length) + 0.5) * cells / length - (np.arange(cells)[:, None] + 0.5)
    return np.exp(-2 * distance**2).astype(np.float32)


def stroke_features(ink: np.ndarray, distortion: np.ndarray = UNDISTORTED) -> np.ndarray:
    """How much edge runs in each direction in each cell of the upright ink: a unit vector, or zeros for no ink."""
    weights = pooling(SIDE, CELLS)
    planes = direction_planes(upright(ink, distortion), DIRECTIONS)
    sums = (weights @ (weights @ planes.reshape(SIDE, -1)).reshape(CELLS, SIDE, -1)).ravel().clip(0)
    return np.sqrt(sums / max(sums.sum(), 1e-6))


@dataclass(frozen=True)
class Features:
    """`strokes`; or `pixels`, the ink merely resized to `side`, as in the textbook."""

    kind: str = "strokes"
    side: int = 16
    distortions: int = 0

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """A row for the image, then one for each distortion of it."""
        ink = ink_of(pixels)
        if self.kind == "pixels":
            return cv2.resize(ink, (self.side, self.side), interpolation=cv2.INTER_AREA).reshape(1, -1)
        return np.array([stroke_features(ink, shape) for shape in (UNDISTORTED, *DISTORTIONS[: self.distortions])])

    def of_pictures(self, pictures: Iterable[Picture], count: int) -> np.ndarray:
        """Up to `count` pictures × rows × features, as float16, by way of the cache. Zeros for an unreadable one."""
        rows = np.zeros((count, *self(np.zeros((1, 1), np.uint8)).shape), np.float16)
        made = cached_map(cache_key(self), self._arrays, pictures, batch=256)
        filled = 0
        for filled, arrays in enumerate(track(made, "Describing images", count), 1):
            rows[filled - 1] = arrays["rows"]
        return rows[:filled]

    def _arrays(self, picture: Picture) -> dict[str, np.ndarray]:
        try:
            return {"rows": self(picture.gray()).astype(np.float16)}
        except UnreadableImage:
            return {"rows": np.zeros(1, np.float16)}


def strokes_for(count: int) -> Features:
    """The features to train on so many images. Distortions help only while real examples are few."""
    return Features(distortions=len(DISTORTIONS) if count <= FEW else 0)
