"""A crop of one line, made ready for any recognizer."""

import cv2
import numpy as np

from curate.imaging.binarization import binarize
from curate.imaging.components import components, grown, inked, select
from curate.imaging.raster import gaussian, resized
from curate.imaging.rules import straight_rules, without_rules
from curate.imaging.skew import slant_of

# No recognizer can use more detail than this.
MAX_HEIGHT, MAX_WIDTH = 144, 25_600
# Once whitened, what is darker than this is ink.
INK = 160


def whitened(pixels: np.ndarray, height: int = MAX_HEIGHT) -> np.ndarray:
    """The crop dark on white, and halved until it is no higher than that."""
    while (len(pixels) > height or pixels.shape[1] > MAX_WIDTH) and max(pixels.shape) > 2 * MAX_HEIGHT:
        pixels = resized(pixels, pixels.shape[1] / 2, len(pixels) / 2)
    return binarize(pixels, tight=True).gray


class CleanLine:
    """A crop's writing, without rules or its neighbours' strokes, and running level."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = without_rules(whitened(pixels)) if pixels.size else np.full((1, 1), 255, np.uint8)
        self.ink = _strokes(self.pixels)
        self.blank = not self.ink.any()
        if not self.blank:
            self._drop_neighbours()
            self._level()
            self.middle, self.spread = _band(self.ink)

    def _drop_neighbours(self) -> None:
        """Erase marks that reach in from the top or bottom edge and stay clear of the line's middle."""
        if self.pixels[[0, -1]].min() >= 200:
            return
        middle, spread = _band(self.ink)
        labels, marks = components((self.pixels < 200).view(np.uint8))
        top, bottom = marks[:, 1], marks[:, 1] + marks[:, 3]
        above = (top == 0) & (bottom < middle - 1.2 * spread)
        below = (bottom == len(labels)) & (top > middle + 1.2 * spread)
        if (stray := above | below).any():
            erased = 255 * grown(select(labels, stray), 3, 3)
            self._keep(cv2.max(self.pixels, erased), cv2.subtract(self.ink, erased))

    def _level(self) -> None:
        """Shift each column so that a line that climbs or sags runs level."""
        middle, spread = _band(self.ink)
        height, width = self.ink.shape
        rows, columns = np.arange(height, dtype=np.float32), np.arange(width, dtype=np.float32)
        near = np.exp(-0.5 * ((rows - middle) / (2.5 * spread + 1)) ** 2).clip(1e-6)
        sums = np.stack([near, near * (rows - middle)]) @ self.ink.astype(np.float32)
        smoothing = 12 * spread + 1
        bell = gaussian(smoothing, reach := int(6 * smoothing) // 2).astype(np.float32)
        mass, moment = (np.convolve(own, bell)[reach : reach + width] for own in sums)
        across, down = np.tile(columns, (height, 1)), rows[:, None] + moment / (mass + 0.02 * mass.max() + 1e-6)
        pixels = cv2.remap(self.pixels, across, down, cv2.INTER_LINEAR, borderValue=255)
        self._keep(pixels, cv2.remap(self.ink, across, down, cv2.INTER_NEAREST))

    def _keep(self, pixels: np.ndarray, ink: np.ndarray) -> None:
        if ink.any():
            self.pixels, self.ink = pixels, ink

    def slant(self) -> float:
        xs, ys = inked(self.ink)
        return slant_of(xs, ys - self.middle, max(1.0, self.spread / 5))


def _strokes(pixels: np.ndarray) -> np.ndarray:
    """1 where there is ink that says where the line runs: not underlines, nor what is left of rules."""
    ink: np.ndarray = (pixels < INK).view(np.uint8)
    if len(ink) > 64:
        tall = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
        ink = tall if cv2.countNonZero(tall) > 0.4 * cv2.countNonZero(ink) else ink
    writing = cv2.subtract(ink, straight_rules(ink, max(len(ink), 16)))
    return writing if cv2.countNonZero(writing) > 0.1 * cv2.countNonZero(ink) else ink


def _band(ink: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the ink's height, leaving out strays far above and below."""
    weights = profile = cv2.reduce(ink, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    heights = np.arange(len(profile)) + 0.5
    for _ in range(3):
        middle = heights @ weights / weights.sum()
        spread = np.sqrt((heights - middle) ** 2 @ weights / weights.sum())
        weights = profile * (abs(heights - middle) <= 2.8 * spread + 1)
    return float(middle), float(spread)
