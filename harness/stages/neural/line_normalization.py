"""Turning a crop of one line into the strip that the backbone takes: dark on white, tight, 48 pixels high.

A strip depends on its crop alone. Padding changes what the backbone reads, so it is never shared with a batch.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.imaging.components import components, grown, select

HEIGHT = 48
FRAME_WIDTH = 8
MAX_WIDTH = 6400
# Below this difference between paper and ink, a crop is blank.
MIN_CONTRAST = 16
# Once whitened, what is darker than this is ink.
INK = 160
# Horizontal shifts for each pixel of height, from leaning back a little to leaning far forward.
SLANTS = np.linspace(-0.4, 1.4, 13)


@dataclass(frozen=True, slots=True)
class Framing:
    """How a line is fitted into its strip."""

    reach: float = 3.3
    """Half the strip's height, in standard deviations of the ink's height."""
    widen: float = 1.15
    lean: float = 0.0
    """The slant that is given to the writing once it has been set upright."""


@dataclass(frozen=True, slots=True)
class Strip:
    pixels: np.ndarray
    extent: tuple[float, float]
    """Where it starts and ends, as shares of the crop's width."""


class CleanLine:
    """A crop's writing, without rules or its neighbours' strokes, and running level."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = _without_rules(whiten(shrunk(pixels))) if pixels.size else np.full((1, 1), 255, np.uint8)
        self.ink = _strokes(self.pixels)
        self.blank = not self.ink.any()
        if not self.blank:
            self._drop_neighbours()
            self._level()
            self.middle, self.spread = _band(self.ink)
            self.slant = self._slant()

    def strip(self, framing: Framing) -> Strip:
        if self.blank:
            return Strip(np.full((HEIGHT, 2 * FRAME_WIDTH), 255, np.uint8), (0.0, 1.0))
        half = max(framing.reach * self.spread, 4)
        top, bottom = round(self.middle - half), round(self.middle + half)
        shear = self.slant - framing.lean
        rows = self.pixels[max(0, top) : bottom]
        columns = np.flatnonzero(rows.min(0) <= max(INK, rows.min()))
        margin = round(half / 3)
        left, right = int(columns[0]) - margin, int(columns[-1]) + 1 + margin
        move = np.array([[1, shear, -left - shear * self.middle], [0, 1, -top]], float)
        window = cv2.warpAffine(self.pixels, move, (right - left, bottom - top), borderValue=255)

        # Wide and narrow hands are brought most of the way to the same number of frames for each stroke.
        natural = window.shape[1] / len(window) * HEIGHT / FRAME_WIDTH
        core = self.ink[max(0, int(self.middle - 0.7 * self.spread)) : int(self.middle + 0.7 * self.spread) + 1]
        strokes = np.count_nonzero(core[:, 1:] > core[:, :-1]) / len(core)
        frames = framing.widen * natural**0.4 * np.clip(1.5 * strokes + 2, natural / 2, natural * 2) ** 0.6
        width = min(max(round(frames), 4) * FRAME_WIDTH, MAX_WIDTH)
        return Strip(resize(window, width, HEIGHT), (left / self.pixels.shape[1], right / self.pixels.shape[1]))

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
        mass, moment = cv2.GaussianBlur(sums, (int(6 * smoothing) | 1, 1), smoothing, borderType=cv2.BORDER_CONSTANT)
        across, down = np.tile(columns, (height, 1)), rows[:, None] + moment / (mass + 0.02 * mass.max() + 1e-6)
        pixels = cv2.remap(self.pixels, across, down, cv2.INTER_LINEAR, borderValue=255)
        self._keep(pixels, cv2.remap(self.ink, across, down, cv2.INTER_NEAREST))

    def _keep(self, pixels: np.ndarray, ink: np.ndarray) -> None:
        if ink.any():
            self.pixels, self.ink = pixels, ink

    def _slant(self) -> float:
        """The shear that stacks the ink into the fewest columns. A few characters are too little to tell by."""
        xs, ys = cv2.findNonZero(self.ink).reshape(-1, 2)[:: 1 + 2 * (len(self.ink) > 2 * HEIGHT)].T
        if np.ptp(xs) < 20 * self.spread:
            return 0.0
        xs, ys = xs + 2 * len(self.ink) + 0.5, ys - self.middle
        stacking = np.array([np.square(np.bincount((xs + slant * ys).astype(int))).sum() for slant in SLANTS])
        slant = float(np.average(SLANTS, weights=np.exp(60 * (stacking / stacking.max() - 1))))
        return slant if abs(slant) > 0.08 else 0.0


def whiten(pixels: np.ndarray) -> np.ndarray:
    """Paper at 255 and the darkest strokes at 0, whichever of the two was the lighter."""
    shares = np.cumsum(cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel()) / pixels.size
    darkest, middle, paper, lightest = shares.searchsorted([0.003, 0.5, 0.7, 0.997]).tolist()
    # Bold ink may cover over half of a tight crop, but not of its edge as well.
    if lightest - middle > 2 * (middle - darkest) + MIN_CONTRAST and _edge(pixels) < (darkest + lightest) / 2:
        darkest, paper = lightest, int(shares.searchsorted(0.3))
    if abs(paper - darkest) < MIN_CONTRAST:
        darkest = int(pixels.min())
        if paper - darkest < 3 * MIN_CONTRAST:
            return np.full_like(pixels, 255)
    return cv2.LUT(pixels, ((np.arange(256) - darkest) * 255 / (paper - darkest)).clip(0, 255).astype(np.uint8))


def shrunk(pixels: np.ndarray, height: int = 3 * HEIGHT) -> np.ndarray:
    """The crop with no more detail than a strip can use."""
    while (len(pixels) > height or pixels.shape[1] > 4 * MAX_WIDTH) and max(pixels.shape) > 6 * HEIGHT:
        pixels = resize(pixels, pixels.shape[1] / 2, len(pixels) / 2)
    return pixels


def resize(pixels: np.ndarray, width: float, height: float) -> np.ndarray:
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[1] < len(pixels) else cv2.INTER_CUBIC)


def _edge(pixels: np.ndarray) -> float:
    return float(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).mean())


def _without_rules(pixels: np.ndarray) -> np.ndarray:
    """Erase long thin level lines, but not the strokes that cross them."""
    height, width = pixels.shape
    if width < 2 * height:
        return pixels
    thick = cv2.erode(pixels, np.ones((3, 1), np.uint8))
    rules = cv2.morphologyEx(thick, cv2.MORPH_CLOSE, np.ones((1, max(height, 32) | 1), np.uint8), borderValue=255)
    if rules.min() >= 225:
        return pixels
    bridged = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, np.ones((max(3, height // 18) | 1, 1), np.uint8))
    return np.where((rules < 225) & (cv2.subtract(rules, pixels) < 70), bridged, pixels)


def _strokes(pixels: np.ndarray) -> np.ndarray:
    """1 where there is ink that says where the line runs: not underlines, nor what is left of rules."""
    ink: np.ndarray = (pixels < INK).view(np.uint8)
    if len(ink) > 64:
        tall = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
        ink = tall if cv2.countNonZero(tall) > 0.4 * cv2.countNonZero(ink) else ink
    rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, max(len(ink), 16) | 1), np.uint8), borderValue=0)
    writing = cv2.subtract(ink, cv2.dilate(rules, np.ones((3, 1), np.uint8)))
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
