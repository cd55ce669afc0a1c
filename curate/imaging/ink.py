"""Telling writing from paper, specks, underlines and cancellation marks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from curate.imaging.binarization import binarize
from curate.imaging.components import AREA, HEIGHT, WIDTH, components, pen_width
from curate.imaging.raster import reduced, scaled
from curate.imaging.rules import rings_in, rules_in, straight_rules

# Larger scans are analysed at this many pixels, and larger writing at this height.
MAX_PIXELS = 2_500_000
MAX_HEIGHT = 48


@dataclass(frozen=True, eq=False)
class Ink:
    """An image taken apart. The masks are uint8, 1 for ink."""

    scale: float
    """These arrays' size over the image's."""
    gray: np.ndarray
    """The image with its paper made white."""
    writing: np.ndarray
    specks: np.ndarray
    rules: np.ndarray
    """Underlines, ruled lines and the lines of a postmark, without the strokes that cross them."""
    height: float
    """Of a typical letter."""
    stroke: float
    """The pen's width."""
    components: tuple[np.ndarray, np.ndarray]
    """Of the writing."""


@dataclass(frozen=True)
class Survey:
    """How large an image's writing is and where it lies. On a page, this is much quicker to find than its `Ink`."""

    small: np.ndarray
    """The image at `scale`, dark on light."""
    scale: float
    marks: np.ndarray
    """Left, top, width, height and area of each mark that could be writing, in `small`."""
    letter_height: float
    """Of a typical mark, in `small`; 0 if there is none."""


def survey(image: np.ndarray) -> Survey:
    small, factor = reduced(image, MAX_PIXELS)
    found = binarize(small)
    # Ruled lines would join every letter that stands on them.
    marks = _marks(components(found.mask & ~straight_rules(found.mask, max(41, small.shape[1] // 20)))[1])
    height = _letter_height(marks)
    return Survey(found.pixels, 1 / factor, marks[marks[:, HEIGHT] > height / 3], height)


def analyse(image: np.ndarray) -> Ink:
    """Several stages ask about the same image in turn, so the last answers are remembered."""
    return _analyse(image.tobytes(), image.shape)


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.cumsum(weights[order]).searchsorted(weights.sum() / 2)])


@lru_cache(2)
def _analyse(pixels: bytes, shape: tuple[int, int]) -> Ink:
    scale = min(1.0, (MAX_PIXELS / len(pixels)) ** 0.5)
    found = binarize(scaled(np.frombuffer(pixels, np.uint8).reshape(shape), scale))
    gray, ink = found.gray, found.mask
    labels, stats = components(ink)
    height = _letter_height(_marks(stats)) or 12.0
    if height > MAX_HEIGHT:
        shrink = 0.75 * MAX_HEIGHT / height
        scale, height, gray = scale * shrink, height * shrink, scaled(gray, shrink)
        ink = (scaled(ink * np.uint8(255), shrink) > 90).view(np.uint8)
        labels, stats = components(ink)
    stroke = pen_width(ink)
    rules = np.zeros_like(ink)
    for find in (rings_in, rules_in):
        if (marks := find(labels, stats, height)).any():
            rules |= marks
            labels, stats = components(ink - rules)
    small = stats[:, WIDTH : HEIGHT + 1].max(1) < max(3, min(0.3 * height, 1.5 * stroke + 3))
    labels = np.concatenate([[0], np.cumsum(~small) * ~small]).astype(np.int32).take(labels)
    writing = (labels > 0).view(np.uint8)
    return Ink(scale, gray, writing, ink - rules - writing, rules, height, stroke, (labels, stats[~small]))


def _marks(stats: np.ndarray) -> np.ndarray:
    """The components that are neither dust nor long lines."""
    width, height = stats[:, WIDTH], stats[:, HEIGHT]
    return stats[(height >= 4) & (width < 15 * height) & (height < 15 * width + 30)]


def _letter_height(marks: np.ndarray) -> float:
    if not len(marks):
        return 0.0
    # Specks are many but light, and a frame or a picture is heavy but alone.
    weights = np.sqrt(marks[:, AREA]) * marks[:, HEIGHT]
    return weighted_median(marks[:, HEIGHT], np.minimum(weights, np.sort(weights)[-1 - min(len(marks) // 8, 20)]))
