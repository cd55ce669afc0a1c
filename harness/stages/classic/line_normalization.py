"""A line of writing made standard: clean, centred, unslanted and of one size. Cuts through it are then upright."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from curate.core.geometry import as_polygon
from curate.core.records import Region
from curate.imaging.components import components, grown, select
from curate.imaging.ink import analyse
from harness.stages.address_lines import AddressLines
from harness.stages.classifier.features import direction_planes
from harness.stages.crops import cut
from harness.stages.neural.line_normalization import shrunk

HEIGHT = 48
SPREAD = 5.0
"""The mean distance of the ink from the strip's middle."""
MARGIN = 4
MAX_WIDTH = 6000
# A taller crop is shrunk first, since smoothing it costs its area times its height.
TALLEST = 1000
INK = 0.3
RULE_LENGTH = 3
"""In letter heights."""
DIRECTIONS = 8
BANDS = np.array([-19, -13, -8.5, -4.2, 0, 4.2, 8.5, 13, 19])
SLANTS = np.array(sorted(np.arange(-0.5, 0.95, 0.1), key=abs))


@dataclass(frozen=True)
class Strip:
    ink: np.ndarray
    """uint8, 255 for ink, `HEIGHT` rows."""
    start: float = 0.0
    pitch: float = 1.0
    """Column x lies at the share `start + pitch * x` of the crop's width."""

    @cached_property
    def _sums(self) -> np.ndarray:
        planes = direction_planes(self.ink * np.float32(1 / 255), DIRECTIONS)
        columns = (_band_weights() @ planes.reshape(HEIGHT, -1)).reshape(len(BANDS), -1, DIRECTIONS)
        columns = columns.transpose(1, 0, 2).reshape(self.ink.shape[1], -1)
        return np.concatenate([np.zeros_like(columns[:1]), columns.cumsum(axis=0)])

    def between(self, edges: np.ndarray) -> np.ndarray:
        """A row for each row of x positions: the strokes between each two of them, by band and direction."""
        inside = edges.clip(0, len(self._sums) - 1.001)
        whole = inside.astype(int)
        before = self._sums[whole]
        sums = before + (self._sums[whole + 1] - before) * (inside - whole).astype(np.float32)[..., None]
        means = np.diff(sums, axis=1) / np.diff(edges, axis=1).astype(np.float32)[..., None]
        return np.sqrt(np.maximum(means, 0)).reshape(len(edges), means.shape[1] * means.shape[2])


def clean_crops(image: np.ndarray, regions: Sequence[Region]) -> list[np.ndarray]:
    """Each region's writing on white, without specks, rules or its neighbours' strokes."""
    if np.count_nonzero((image > 0) & (image < 255)) < 0.002 * image.size:
        return [crop.pixels for crop in AddressLines().segment(image, regions)]
    # In grey, a rule can be subtracted from the strokes that cross it. Erasing it would take fine ones along.
    ink, crops = analyse(image), []
    for region in regions:
        polygon = as_polygon(np.reshape(region.polygon, (-1, 2)) * ink.scale)
        dark = 255 - cut(ink.gray, Region(region.id, region.kind, polygon)).pixels
        bar = np.ones((1, int(RULE_LENGTH * max(ink.height, min(dark.shape) / 2)) | 1), np.uint8)
        rules = cv2.morphologyEx(cv2.dilate(dark, np.ones((3, 1), np.uint8)), cv2.MORPH_OPEN, bar, borderValue=0)
        crops.append(_without_neighbours(255 - cv2.subtract(dark, rules), ink.height))
    return crops


def _without_neighbours(pixels: np.ndarray, letter_height: float) -> np.ndarray:
    """Without what reaches in from above or below and stays clear of the line's body."""
    labels, stats = components((pixels < 255 * (1 - INK)).view(np.uint8))
    profile = np.count_nonzero(labels, axis=1).astype(np.float32)[None]
    body = cv2.GaussianBlur(profile, (0, 1), len(pixels) / 8, borderType=cv2.BORDER_CONSTANT).argmax()
    above, below = body - 0.6 * letter_height, body + 0.6 * letter_height
    tops, bottoms = stats[:, 1], stats[:, 1] + stats[:, 3]
    foreign = (tops == 0) & (bottoms < above) | (bottoms == len(pixels)) & (tops > below)
    return np.where(grown(select(labels, foreign), 3, 3), np.uint8(255), pixels)


def straighten(pixels: np.ndarray) -> Strip:
    """From dark writing on white."""
    pixels = shrunk(pixels, TALLEST)
    width = pixels.shape[1]
    ink = (255 - pixels).astype(np.float32)
    ink *= ink > 0.2 * ink.max()
    if np.ptp(pixels) < 32:
        return Strip(np.zeros((HEIGHT, 2 * MARGIN), np.uint8), 0, 1 / (2 * MARGIN))
    ink = np.minimum(ink / np.percentile(ink[ink > 0], 80), 1).astype(np.float32)
    ys, xs = np.nonzero(ink)
    weights = ink[ys, xs]

    # The middle of the writing, as a slow curve that follows a drifting hand.
    level = np.average(ys, weights=weights)
    sigma = 8 * np.average(np.abs(ys - level), weights=weights) + 2
    sums = np.array([np.bincount(xs, weights * (ys - level), width), np.bincount(xs, weights, width)])
    coarse = cv2.resize(sums, (max(1, int(4 * width / sigma)), 2), interpolation=cv2.INTER_AREA)
    moment, mass = cv2.resize(cv2.blur(cv2.blur(coarse, (9, 1)), (9, 1)), (width, 2))
    middle = level + moment / (mass + 0.05 * mass.max())
    heights = ys - middle[xs]
    spread = max(np.average(np.abs(heights), weights=weights), 1.0, SPREAD * width / MAX_WIDTH)
    slant = _slant(xs, heights, spread)

    step = spread / SPREAD
    if step > 1.3:
        ink = cv2.GaussianBlur(ink, (0, 0), step / 2.5)
    upright = xs + slant * heights
    columns = np.arange(upright.min() - MARGIN * step, upright.max() + MARGIN * step, step)
    rows = (np.arange(HEIGHT)[:, None] - (HEIGHT - 1) / 2) * step
    across, down = columns - slant * rows, np.interp(columns, np.arange(width), middle) + rows
    strip = cv2.remap(ink, across.astype(np.float32), down.astype(np.float32), cv2.INTER_LINEAR)
    return Strip((strip * 255).astype(np.uint8), (columns[0] + 0.5 - step / 2) / width, step / width)


def distort(strip: Strip, rng: np.random.Generator) -> tuple[Strip, float]:
    """The strip as another hand might have written it, and how many times wider it has become."""
    stretch, squeeze = np.exp(rng.normal(0, [0.14, 0.07]))
    width = max(2 * MARGIN, round(strip.ink.shape[1] * stretch))
    stretch = width / strip.ink.shape[1]
    rows = np.arange(HEIGHT, dtype=np.float32)[:, None] - (HEIGHT - 1) / 2
    wobble = rng.normal(0, 0.8, (5, width // 12 + 2, 2)).astype(np.float32)
    dx, dy = cv2.split(cv2.resize(wobble, (width, HEIGHT), interpolation=cv2.INTER_CUBIC))
    xs = (np.arange(width) + 0.5) / stretch - 0.5 + rng.normal(0, 0.09) * rows + dx
    ys = (HEIGHT - 1) / 2 + rng.normal(0, 0.7) + squeeze * rows + dy
    ink = cv2.remap(strip.ink, xs.astype(np.float32), ys.astype(np.float32), cv2.INTER_LINEAR)
    # Blurring and then moving the threshold gives a broader or a finer pen.
    pen = np.clip((np.arange(256) - rng.uniform(10, 60)) * rng.uniform(1.2, 2.6), 0, 255).astype(np.uint8)
    return Strip(cv2.LUT(cv2.GaussianBlur(ink, (3, 3), 0.6), pen)), stretch


def _slant(xs: np.ndarray, heights: np.ndarray, spread: float) -> float:
    """The shear under which the ink piles up in the fewest columns."""
    thinned = slice(None, None, len(xs) // 6000 + 1)
    # Without this dither, upright strokes would gain from lying on the pixel grid.
    dithered = xs[thinned] + (np.arange(len(xs[thinned])) * 0.618) % 1
    columns = (dithered + SLANTS[:, None] * heights[thinned]) / max(1.0, spread / 4)
    piles = np.array([np.square(np.bincount(row)).sum() for row in (columns - columns.min()).astype(int)])
    return float(np.average(SLANTS, weights=(piles / piles.max()) ** 60))


@cache
def _band_weights() -> np.ndarray:
    distance = (np.arange(HEIGHT) - (HEIGHT - 1) / 2 - BANDS[:, None]) / np.gradient(BANDS)[:, None]
    return (np.exp(-2 * distance**2) / 5).astype(np.float32)
