"""Telling writing from paper, specks, underlines and cancellation marks."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

# Larger scans are analysed at this many pixels, and larger writing at this height.
MAX_PIXELS = 2_500_000
MAX_HEIGHT = 48
MIN_CONTRAST = 24
# In heights of the writing: no pen stroke of a word runs sideways for so long.
RULE_LENGTH = 2.5
CLEAR_LENGTH = 2.0
LEFT, TOP, WIDTH, HEIGHT, AREA = range(5)


@dataclass(frozen=True)
class Ink:
    """An image taken apart. The masks are uint8, 1 for ink."""

    scale: float
    """These arrays' size over the image's."""
    gray: np.ndarray
    """The image with its paper made white."""
    writing: np.ndarray
    specks: np.ndarray
    rules: np.ndarray
    """Underlines, ruled lines and the wavy lines of a cancellation, without the strokes that cross them."""
    height: float
    """Of a typical letter."""
    stroke: float
    """The pen's width."""

    @cached_property
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the writing."""
        return components(self.writing)


def analyse(image: np.ndarray) -> Ink:
    """Several stages ask about the same image in turn, so the last answers are remembered."""
    return _analyse(image.tobytes(), image.shape)


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label image, where 0 is paper, and the LEFT, TOP, WIDTH, HEIGHT and AREA of labels 1 and up."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
    return labels, stats[1:]


def select(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The mask of the components for which `chosen` holds."""
    return np.concatenate([[0], chosen]).astype(np.uint8).take(labels)


def grown(mask: np.ndarray, width: float, height: float) -> np.ndarray:
    return cv2.dilate(mask, np.ones((int(height) | 1, int(width) | 1), np.uint8))


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.cumsum(weights[order]).searchsorted(weights.sum() / 2)])


def separate(image: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The scale of the analysis, the image on white paper, and its ink."""
    scale = min(1.0, (MAX_PIXELS / image.size) ** 0.5)
    image = _resized(image, scale)
    if np.median(image[::4, ::4]) < 64 and image.max() > 160:
        image = 255 - image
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


def pen_width(mask: np.ndarray) -> float:
    """A long stroke's area is its width times half its outline."""
    outline = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return max(1.0, 2.6 * np.count_nonzero(mask) / max(1, outline))


@lru_cache(2)
def _analyse(pixels: bytes, shape: tuple[int, int]) -> Ink:
    scale, gray, ink = separate(np.frombuffer(pixels, np.uint8).reshape(shape))
    labels, stats = components(ink)
    height = _letter_height(stats)
    if height > MAX_HEIGHT:
        shrink = 0.75 * MAX_HEIGHT / height
        scale, height, gray = scale * shrink, height * shrink, _resized(gray, shrink)
        ink = (_resized(ink * np.uint8(255), shrink) > 90).view(np.uint8)
        labels, stats = components(ink)
    stroke = pen_width(ink)
    rules = _rules(labels, stats, height)
    if rules.any():
        labels, stats = components(ink - rules)
    small = stats[:, WIDTH : HEIGHT + 1].max(1) < max(3, min(0.3 * height, 1.5 * stroke + 3))
    return Ink(scale, gray, select(labels, ~small), select(labels, small), rules, height, stroke)


def _resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return image if scale == 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _letter_height(stats: np.ndarray) -> float:
    # Each component votes by its height, capped, so that neither many specks nor one postmark decide.
    heights = stats[stats[:, HEIGHT] >= 6, HEIGHT]
    return weighted_median(heights, np.minimum(heights, np.percentile(heights, 90))) if len(heights) else 12.0


def _rules(labels: np.ndarray, stats: np.ndarray, height: float) -> np.ndarray:
    rules = np.zeros(labels.shape, np.uint8)
    wide = stats[:, WIDTH] >= RULE_LENGTH * height
    if not wide.any():
        return rules
    left, top = stats[wide, :2].min(0)
    right, bottom = (stats[wide, :2] + stats[wide, 2:4]).max(0)
    ink = select(labels[top:bottom, left:right], wide)
    thickness = _vertical_runs(ink)
    # Joined-up writing can be followed sideways too, but only by way of its upright strokes.
    flat = (ink > 0) & (thickness <= 0.25 * height)
    credit = np.where(flat, np.float32(1), np.float32(-0.5))
    credit[ink == 0] = -np.inf
    long = flat & (_longest_paths(credit) + _longest_paths(credit[:, ::-1])[:, ::-1] >= RULE_LENGTH * height)
    if not long.any():
        return rules
    thin = long & (thickness <= np.median(thickness[long]) + 1)
    # A flowing hand passes that test too. A mark also runs clear of all letters for a stretch, or dead straight.
    clear = _longest_paths(np.where(thin, np.float32(1), -np.inf)) >= CLEAR_LENGTH * height
    bar = np.ones((1, int(RULE_LENGTH * height)), np.uint8)
    straight = cv2.erode(grown(ink, 1, 3), bar, borderValue=0) > 0
    pieces = labels[top:bottom, left:right]
    marks = np.bincount(pieces[thin & (clear | straight)], minlength=len(stats) + 1)[1:] > 0
    rules[top:bottom, left:right] = select(pieces, marks) & thin
    return rules


def _vertical_runs(ink: np.ndarray) -> np.ndarray:
    """For each pixel of ink, the length of the upright run that it is part of."""
    columns = np.pad(ink.T, ((0, 0), (1, 0))).ravel()
    runs = np.cumsum(np.diff(columns, prepend=0) == 1) * columns
    return np.bincount(runs)[runs].reshape(ink.shape[1], -1)[:, 1:].T


def _longest_paths(credit: np.ndarray) -> np.ndarray:
    """The most credit that a path from the left, climbing or falling a pixel at a time, can bring to each pixel."""
    best = np.zeros((credit.shape[1] + 1, len(credit) + 2), np.float32)
    for before, here, gain in zip(best, best[1:, 1:-1], np.ascontiguousarray(credit.T), strict=False):
        np.maximum(np.maximum(np.maximum(before[:-2], before[2:]), before[1:-1]) + gain, 0, out=here)
    return best[1:, 1:-1].T
