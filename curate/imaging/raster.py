"""Grey pixels at another size, or the right way round."""

import cv2
import numpy as np


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    """Never less than a pixel a side. Shrinking averages, so that thin strokes survive."""
    if scale == 1:
        return pixels
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def reduced(pixels: np.ndarray, most_pixels: int) -> tuple[np.ndarray, int]:
    """The image within that many pixels, and the whole factor that shrank it, which is much quicker than any other."""
    factor = int(np.ceil((pixels.size / most_pixels) ** 0.5))
    if not 1 < factor <= min(pixels.shape):
        return pixels, 1
    height, width = (side // factor * factor for side in pixels.shape)
    return scaled(pixels[:height, :width], 1 / factor), factor


def dark_on_light(pixels: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """The pixels with ink darker than paper, the paper's grey, and whether that took inverting them."""
    pixels = np.ascontiguousarray(pixels)
    counts = cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel().astype(float).cumsum()
    darkest, paper, lightest = np.searchsorted(counts, counts[-1] * np.array([0.002, 0.5, 0.998])).tolist()
    if paper < 128 and lightest - paper > paper - darkest:
        return ~pixels, 255 - paper, True
    return pixels, paper, False
