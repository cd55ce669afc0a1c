"""The quick path: an image that is an address block and nothing else needs no layout, and its ink alone shows that."""

from functools import lru_cache

import cv2
import numpy as np

from curate.imaging.components import AREA, HEIGHT, WIDTH, components, inked, select
from curate.imaging.ink import analyse, weighted_median
from curate.imaging.raster import histogram, reduced
from curate.imaging.skew import sharpest_slope

# A larger image is taken for a block only if it is black and white. In grey, a stamp or a table top may pass for ink.
PIXELS = 450_000
MOST_MARKS = 130
# In pixels: a lower image has no room for anything else. In letter heights: a higher one has too much.
LOWEST, HIGHEST = 160, 17
# In letter heights: marks closer than this belong to one block.
BLOCK_GAP = 2.6
# The block holds so much of the writing, and fills so much of the image.
WHOLE, FILLED = 0.93, 0.3


def plain_turns(image: np.ndarray) -> list[int]:
    """The quarter turns at which a plain block may lie, likeliest first. There are none if the image holds more."""
    if image.size > PIXELS and np.count_nonzero(histogram(np.ascontiguousarray(image[::4, ::4]))) > 2:
        return []
    small = reduced(image, PIXELS)[0]
    return _plain_turns(small.tobytes(), small.shape)


@lru_cache(1)
def _plain_turns(pixels: bytes, shape: tuple[int, int]) -> list[int]:
    """Guessing an image's kind asks just before reading it does."""
    small = np.frombuffer(pixels, np.uint8).reshape(shape)
    ink = analyse(small)
    labels, stats = ink.components
    if not len(stats):
        return [0] if small.size < PIXELS / 4 else []
    sizes = stats[:, WIDTH : HEIGHT + 1]
    height = min(weighted_median(sizes.max(1), np.minimum(sizes.min(1), ink.height)), 1.5 * ink.height)
    letters = sizes.max(1) > 0.3 * height
    room = min(labels.shape) / height
    if room > HIGHEST or letters.sum() > MOST_MARKS or not letters.any():
        return []
    writing = select(labels, letters)
    if min(shape) > LOWEST and (
        _has_picture(small, height / ink.scale) or not _is_one_block(writing, stats[letters], height)
    ):
        return []
    xs, ys = inked(writing)
    # The lines' direction nearly settles two of the four ways.
    sideways = np.clip(4 * np.log(_banding(ys, xs, height) / _banding(xs, ys, height)), -3, 3)
    return sorted(range(4), key=lambda turns: -sideways * (turns % 2) - 0.7 * (turns == 0))


def _has_picture(image: np.ndarray, height: float) -> bool:
    """Whether a patch as large as a stamp, or a part of one, has hardly any paper in it."""
    step, side = max(1, min(image.shape) // 100), min(image.shape) // 8
    small = image[::step, ::step]
    paper = np.median(small)
    covered = (abs(small - paper) > 0.15 * max(paper, 255 - paper)).astype(np.float32)
    reach = max(1, round(np.clip(1.5 * height, side, 2 * side) / step))
    return bool(cv2.blur(covered, (reach, reach)).max() > 0.62)


def _is_one_block(writing: np.ndarray, stats: np.ndarray, height: float) -> bool:
    cell = max(1, int(height / 4))
    coarse = cv2.dilate(writing, np.ones((cell, cell), np.uint8))[::cell, ::cell]
    reach = max(1, round(BLOCK_GAP * height / cell))
    groups, _ = components(cv2.dilate(coarse, np.ones((reach, reach), np.uint8)))
    xs, ys = ((stats[:, :2] + stats[:, 2:4] // 2) // cell).T
    group = groups[ys.clip(max=len(groups) - 1), xs.clip(max=groups.shape[1] - 1)]
    weights = np.bincount(group, stats[:, AREA])
    own = stats[group == weights.argmax()]
    extent = (own[:, :2] + own[:, 2:4]).max(0) - own[:, :2].min(0) + 2 * height
    return bool(weights.max() > WHOLE * weights.sum() and extent.prod() > FILLED * writing.size)


def _banding(along: np.ndarray, across: np.ndarray, height: float) -> float:
    """How strongly ink lies in bands about a letter high, with paper between, that run in one direction."""
    step = height / 6
    rows = (across - sharpest_slope(along, across, step) * along) / step
    profile = np.pad(np.bincount((rows - rows.min()).astype(int)), 12).astype(np.float32)[None]
    fine, broad = (cv2.GaussianBlur(profile, (0, 0), sigma, sigmaY=0.01) for sigma in (1.5, 5))
    return float(np.square(fine - broad).sum() / np.square(broad).sum()) + 1e-6
