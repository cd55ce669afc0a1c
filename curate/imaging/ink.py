"""Telling writing from paper, specks, underlines and cancellation marks."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from curate.imaging.components import HEIGHT, WIDTH, components, grown, pen_width, select
from curate.imaging.raster import scaled
from curate.imaging.rules import rings_in, rules_in

# Larger scans are analysed at this many pixels, and larger writing at this height.
MAX_PIXELS = 2_500_000
MAX_HEIGHT = 48
MIN_CONTRAST = 24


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


def analyse(image: np.ndarray) -> Ink:
    """Several stages ask about the same image in turn, so the last answers are remembered."""
    return _analyse(image.tobytes(), image.shape)


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.cumsum(weights[order]).searchsorted(weights.sum() / 2)])


def _binarized(image: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The scale of the analysis, the image on white paper, and its ink."""
    scale = min(1.0, (MAX_PIXELS / image.size) ** 0.5)
    image = scaled(image, scale)
    image = _on_paper(image)
    if np.count_nonzero(image == 0) + np.count_nonzero(image == 255) > 0.98 * image.size:
        return scale, image, (image < 128).view(np.uint8)
    # Paper is whatever is light over a patch wider than any pen stroke, so shadows and tints drop out.
    patch = max(15, int(image.size**0.5 / 12)) | 1
    smooth = cv2.blur(image, (3, 3))
    paper = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((patch, patch), np.uint8)), (patch, patch))
    gray = cv2.divide(image, paper, scale=255)
    calm = cv2.GaussianBlur(gray, (3, 3), 0.6)
    level, _ = cv2.threshold(calm, 0, 1, cv2.THRESH_OTSU)
    white = float(np.median(calm[::4, ::4]))
    ink = calm <= min(level, white - MIN_CONTRAST)
    if ink.any():
        black = float(np.percentile(gray[ink], 10))
        gray = cv2.LUT(gray, ((np.arange(256) - black) * 255 / max(1, white - black)).clip(0, 255).astype(np.uint8))
    return scale, gray, ink.view(np.uint8)


@lru_cache(2)
def _analyse(pixels: bytes, shape: tuple[int, int]) -> Ink:
    scale, gray, ink = _binarized(np.frombuffer(pixels, np.uint8).reshape(shape))
    labels, stats = components(ink)
    height = _letter_height(stats)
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


def _on_paper(image: np.ndarray) -> np.ndarray:
    """Dark writing with paper all round, from a negative or from a piece that lies on a dark belt or lid."""
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    level = int(image.max()) // 3
    if level < 40 or (edge < level).mean() < 0.2:
        return image
    light = (image >= level).view(np.uint8)
    broad = np.ones((max(9, min(image.shape) // 12),) * 2, np.uint8)
    if not cv2.erode(light, broad).any():
        return 255 - image if light.mean() < 0.4 else image
    labels, stats = components(1 - light)
    far = stats[:, :2] + stats[:, 2:4] == image.shape[::-1]
    long = (stats[:, WIDTH : HEIGHT + 1] > 0.7 * np.array(image.shape[::-1])).any(1)
    surround = grown(select(labels, long & ((stats[:, :2] == 0) | far).any(1)), 7, 7)
    return np.where(surround, np.uint8(np.median(image[light > 0])), image)


def _letter_height(stats: np.ndarray) -> float:
    # Each component votes by its height, capped, so that neither many specks nor one postmark decide.
    heights = stats[stats[:, HEIGHT] >= 6, HEIGHT]
    return weighted_median(heights, np.minimum(heights, np.percentile(heights, 90))) if len(heights) else 12.0
