"""Whether writing is darker or lighter than its paper."""

import statistics

import cv2
import numpy as np

from curate.imaging.raster import histogram, quantiles, sides_of

SAMPLE_PIXELS = 20_000
# A lower image is a crop of a line or a character, whose edge is paper. A higher one may have a scanner's border.
CROP_HEIGHT = 100
# From 0 for its darkest grey to 1 for its lightest: a crop with such an edge, and mostly the lightest, is no negative.
BARE_EDGE = 0.8
CUBES = np.arange(256.0) ** 3


def dark_on_light(pixels: np.ndarray) -> tuple[np.ndarray, bool]:
    """The pixels with ink darker than paper, and whether that took inverting them."""
    pixels = np.ascontiguousarray(pixels)
    return (~pixels, True) if _is_negative(pixels) else (pixels, False)


def paper_of(pixels: np.ndarray) -> int:
    """The paper's usual grey."""
    return quantiles(histogram(pixels), 0.5)[0]


def _is_negative(pixels: np.ndarray) -> bool:
    """Ink is what stands out, in thin strokes, from most of what is around it. Borders and shadows are not thin."""
    step = max(1, min(round((pixels.size / SAMPLE_PIXELS) ** 0.5), min(pixels.shape) // 16))
    is_crop, margin = min(pixels.shape) < CROP_HEIGHT, min(pixels.shape) // 20
    sample = np.ascontiguousarray((pixels if is_crop else pixels[margin:-margin, margin:-margin])[::step, ::step])
    darkest, low, middle, high, lightest = quantiles(histogram(sample), 1e-4, 0.25, 0.5, 0.75, 1)
    # Most images are even paper with a little writing.
    if 5 * (lightest - low) <= low - darkest:
        return False
    if 5 * (high - darkest) < lightest - high and is_crop:
        return True
    # Bold ink may cover over half of a tight crop, but not of its edge as well.
    edge = (statistics.median(cv2.mean(side)[0] for side in sides_of(sample)) - darkest) / (lightest - darkest)
    if is_crop and middle == lightest and edge > BARE_EDGE:
        return False
    if is_crop and (inner := _within_frame(pixels, (darkest + lightest) / 2)) is not None:
        return _is_negative(inner)

    window = min(*sample.shape, max(int(sample.size**0.5 / 4), 64 // step), 127) | 1
    around, broad = cv2.medianBlur(sample, window), np.ones((max(5, window // 4 | 1),) * 2, np.uint8)
    lighter = cv2.subtract(sample, cv2.max(around, cv2.morphologyEx(sample, cv2.MORPH_OPEN, broad)))
    darker = cv2.subtract(cv2.min(around, cv2.morphologyEx(sample, cv2.MORPH_CLOSE, broad)), sample)
    light, dark = (histogram(side) @ CUBES for side in (lighter, darker))
    odds = max(0.8, np.exp(8 * (edge - 0.45))) if is_crop else max(1.0, middle / 80)
    return bool(light > odds * dark)


def _within_frame(crop: np.ndarray, level: float) -> np.ndarray | None:
    """The paper of a line that has black bands above and below it, which would pass for the paper of a negative."""
    rows, columns = (np.flatnonzero(crop.max(axis) > level) for axis in (1, 0))
    if len(rows) in (0, len(crop)):
        return None
    # The edge of a band is blurred.
    inner = crop[rows[0] + 1 : rows[-1], columns[0] : columns[-1] + 1]
    is_line = inner.shape[1] > 2 * len(inner) > len(crop)
    return inner if is_line and (inner[[0, -1]] > level).mean(1).min() > 0.9 else None
