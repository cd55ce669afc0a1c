"""Operations that change the look of dark ink on light paper and move nothing."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import RandomState

from curate.imaging.decode import decode


def stroke(pixels: np.ndarray, paper: int, random: RandomState, widening: float) -> np.ndarray:
    """Each side of a stroke moves out by `widening` pixels, or in if it is negative. Fractions blend."""
    spread = cv2.erode if widening > 0 else cv2.dilate
    whole, fraction = divmod(abs(widening), 1)
    less, more = (
        spread(pixels, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
        for radius in (int(whole), int(whole) + 1)
    )
    return cv2.addWeighted(less, 1 - fraction, more, fraction, 0)


def blur(pixels: np.ndarray, paper: int, random: RandomState, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def contrast(pixels: np.ndarray, paper: int, random: RandomState, gain: float) -> np.ndarray:
    return cv2.addWeighted(pixels, gain, pixels, 0, paper * (1 - gain))


def background(pixels: np.ndarray, paper: int, random: RandomState, depth: float) -> np.ndarray:
    """Tinted, unevenly lit and grainy paper, darker by at most the share `depth`."""
    height, width = pixels.shape
    shade, grain = (
        cv2.resize(random.randint(0, 256, shape, np.uint8), (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
        for shape in ((3, 4), (min(height // 3 + 1, 400), min(width // 3 + 1, 400)))
    )
    return cv2.multiply(pixels, cv2.addWeighted(shade, -0.75 * depth, grain, -0.25 * depth, 255), scale=1 / 255)


def postmark(pixels: np.ndarray, paper: int, random: RandomState, strength: float) -> np.ndarray:
    """A ring and wavy cancellation lines, thin and paler than the ink, so that what is under them stays legible."""
    height, width = pixels.shape
    radius = random.uniform(0.2, 0.4) * math.sqrt(height * width) / 1.5
    x, y = random.uniform(0.1, 0.9) * width, random.uniform(0, 0.6) * height
    thickness = max(1, round(radius / 50))
    along = np.linspace(1.15, 3.6, 40) * random.choice((-1, 1))
    turn = np.linspace(0, 2 * math.pi, 60)
    lines = [np.column_stack([np.cos(turn), np.sin(turn)]) * size for size in (1, 0.7)]
    lines += [np.column_stack([along, level + 0.1 * np.sin(5 * along)]) for level in np.linspace(-0.6, 0.6, 4)]
    mark = np.full_like(pixels, 255)
    paths = [np.rint(line * radius + (x, y)).astype(np.int32) for line in lines]
    depth = strength * (paper - int(pixels.min())) / max(paper, 1)
    cv2.polylines(mark, paths, False, round(255 * (1 - depth)), thickness, cv2.LINE_AA)
    return cv2.multiply(pixels, mark, scale=1 / 255)


def noise(pixels: np.ndarray, paper: int, random: RandomState, bound: float) -> np.ndarray:
    """No pixel changes by more than `bound` grey levels."""
    change = random.randint(-int(bound), int(bound) + 1, pixels.shape, np.int16)
    return cv2.add(pixels, change, dtype=cv2.CV_8U)


def jpeg(pixels: np.ndarray, paper: int, random: RandomState, quality: float) -> np.ndarray:
    encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(quality)))[1]
    return np.asarray(decode(encoded.tobytes(), gray=True))


EFFECT_FUNCTIONS: dict[str, Callable[[np.ndarray, int, RandomState, float], np.ndarray]] = {
    effect.__name__: effect for effect in (stroke, blur, contrast, background, postmark, noise, jpeg)
}
