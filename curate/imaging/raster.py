"""Grey pixels at another size, and their histogram."""

import cv2
import numpy as np

SMALL = 10_000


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


def resized(pixels: np.ndarray, width: float, height: float) -> np.ndarray:
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[1] < len(pixels) else cv2.INTER_CUBIC)


def gaussian(sigma: float, reach: int) -> np.ndarray:
    """A kernel of `2 * reach + 1` weights. OpenCV takes longer to make one than to blur a small image with it."""
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return bell / bell.sum()


def histogram(pixels: np.ndarray) -> np.ndarray:
    # Counting long runs of one level is slow, and a bilevel scan is nothing else.
    if pixels.size > SMALL and pixels[0, 0] in (0, 255) and not cv2.hasNonZero(cv2.inRange(pixels, (1,), (254,))):
        white = cv2.countNonZero(pixels)
        return np.bincount([0, 255], [pixels.size - white, white])
    return cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel().astype(float)


def quantiles(counts: np.ndarray, *shares: float) -> list[int]:
    """The grey levels of a histogram below which these shares of it lie."""
    total = counts.cumsum()
    whole = float(total[-1])
    return total.searchsorted([whole * share for share in shares]).tolist()


def sides_of(pixels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The top and bottom rows, and the left and right columns."""
    return pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]
