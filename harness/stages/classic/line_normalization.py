"""A line of writing made standard: clean, centred, unslanted and of one size. Cuts through it are then upright."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from curate.core.records import Region
from curate.imaging.clean_line import CleanLine
from curate.imaging.crops import cut_out
from curate.imaging.ink import analyse
from curate.imaging.lines import cut_clean
from harness.stages.classifier.features import direction_planes

HEIGHT = 48
SPREAD = 5.0
"""The mean distance of the ink from the strip's middle."""
MARGIN = 4
MAX_WIDTH = 6000
INK = 0.3
DIRECTIONS = 8
BANDS = np.array([-19, -13, -8.5, -4.2, 0, 4.2, 8.5, 13, 19])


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
    """Specks can be told from writing only on a bilevel image. In grey, erasing them would take fine strokes along."""
    if np.count_nonzero((image > 0) & (image < 255)) < 0.002 * image.size:
        ink = analyse(image)
        return [cut_clean(ink, *region.outline) for region in regions]
    return [cut_out(image, *region.outline) for region in regions]


def straighten(pixels: np.ndarray) -> Strip:
    line = CleanLine(pixels)
    if line.blank:
        return Strip(np.zeros((HEIGHT, 2 * MARGIN), np.uint8), 0, 1 / (2 * MARGIN))
    width = line.pixels.shape[1]
    ink = (255 - line.pixels).astype(np.float32)
    ink *= ink > 0.2 * ink.max()
    ink = np.minimum(ink / np.percentile(ink[ink > 0], 80), 1).astype(np.float32)
    ys, xs = np.nonzero(ink)
    heights, slant = ys + 0.5 - line.middle, line.slant()
    step = max(np.average(np.abs(heights), weights=ink[ys, xs]), 1.0, SPREAD * width / MAX_WIDTH) / SPREAD
    if step > 1.3:
        ink = cv2.GaussianBlur(ink, (0, 0), step / 2.5)
    upright = xs + slant * heights
    columns = np.arange(upright.min() - MARGIN * step, upright.max() + MARGIN * step, step)
    rows = (np.arange(HEIGHT)[:, None] - (HEIGHT - 1) / 2) * step
    across, down = np.broadcast_arrays(columns - slant * rows, line.middle - 0.5 + rows)
    strip = cv2.remap(ink, across.astype(np.float32), down.astype(np.float32, order="C"), cv2.INTER_LINEAR)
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


@cache
def _band_weights() -> np.ndarray:
    distance = (np.arange(HEIGHT) - (HEIGHT - 1) / 2 - BANDS[:, None]) / np.gradient(BANDS)[:, None]
    return (np.exp(-2 * distance**2) / 5).astype(np.float32)
