"""Turning a crop of one line into the strip that the backbone takes: dark on white, tight, 48 pixels high.

A strip depends on its crop alone. Padding changes what the backbone reads, so it is never shared with a batch.
"""

from dataclasses import dataclass

import cv2
import numpy as np

HEIGHT = 48
FRAME_WIDTH = 8
MAX_WIDTH = 6400
# Below this difference between paper and ink, a crop is blank.
MIN_CONTRAST = 16


@dataclass(frozen=True, slots=True)
class Framing:
    """How a line is fitted into its strip."""

    reach: float = 3.3
    """Half the strip's height, in standard deviations of the ink's height."""
    widen: float = 1.15
    even: float = 0.6
    """How far wide and narrow hands are brought to the same number of frames for each stroke, from 0 to 1."""


def whiten(pixels: np.ndarray) -> np.ndarray:
    """Paper at 255 and the darkest strokes at 0, whichever of the two was the lighter."""
    shares = np.cumsum(cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel()) / pixels.size
    darkest, middle, paper, lightest = shares.searchsorted([0.003, 0.5, 0.7, 0.997]).tolist()
    # Bold ink may cover over half of a tight crop, but not of its edge as well.
    if lightest - middle > 2 * (middle - darkest) + MIN_CONTRAST and _edge(pixels) < (darkest + lightest) / 2:
        darkest, paper = lightest, int(shares.searchsorted(0.3))
    if abs(paper - darkest) < MIN_CONTRAST:
        darkest = int(pixels.min())
        if paper - darkest < 3 * MIN_CONTRAST:
            return np.full_like(pixels, 255)
    return cv2.LUT(pixels, ((np.arange(256) - darkest) * 255 / (paper - darkest)).clip(0, 255).astype(np.uint8))


def strip(pixels: np.ndarray, framing: Framing) -> tuple[np.ndarray, tuple[float, float]]:
    """The strip, and where it starts and ends as shares of the crop's width."""
    blank = np.full((HEIGHT, 2 * FRAME_WIDTH), 255, np.uint8), (0.0, 1.0)
    if not pixels.size:
        return blank
    pixels = whiten(shrunk(pixels))
    ink = _writing(pixels)
    if not ink.any():
        return blank
    pixels, ink = _straightened(*_without_neighbours(pixels, ink))
    middle, spread = _band(ink.sum(1))
    half = max(framing.reach * spread, 4)
    top, bottom = round(middle - half), round(middle + half)
    columns = np.flatnonzero(ink[max(0, top) : bottom].any(0))
    if not len(columns):
        return blank
    margin = round(half / 3)
    left, right = int(columns[0]) - margin, int(columns[-1]) + 1 + margin
    shift = np.array([[1, 0, -left], [0, 1, -top]], float)
    window = cv2.warpAffine(pixels, shift, (right - left, bottom - top), flags=cv2.INTER_NEAREST, borderValue=255)
    natural = window.shape[1] / len(window) * HEIGHT / FRAME_WIDTH
    core = ink[max(0, int(middle - spread * 0.7)) : int(middle + spread * 0.7) + 1]
    strokes = (core[:, 1:] > core[:, :-1]).sum(1).mean()
    by_strokes = np.clip(1.5 * strokes + 2, natural / 2, natural * 2)
    frames = round(framing.widen * natural * (by_strokes / natural) ** framing.even)
    width = min(max(frames, 4) * FRAME_WIDTH, MAX_WIDTH)
    return resize(window, width, HEIGHT), (left / pixels.shape[1], right / pixels.shape[1])


def shrunk(pixels: np.ndarray) -> np.ndarray:
    """The crop with no more detail than a strip can use."""
    while len(pixels) > 3 * HEIGHT and pixels.shape[1] > HEIGHT:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


def resize(pixels: np.ndarray, width: float, height: float) -> np.ndarray:
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[1] < len(pixels) else cv2.INTER_CUBIC)


def _edge(pixels: np.ndarray) -> float:
    return float(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).mean())


def _writing(pixels: np.ndarray) -> np.ndarray:
    """Where there is ink, other than ruled lines."""
    ink = (pixels < 160).view(np.uint8)
    length = max(len(ink), 16) | 1
    rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, length), np.uint8), borderValue=0)
    writing = ink > cv2.dilate(rules, np.ones((3, 1), np.uint8))
    return writing if writing.sum() > 0.1 * ink.sum() else ink > 0


def _band(profile: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the ink's height, leaving out strays far above and below."""
    heights = np.arange(len(profile)) + 0.5
    weights = profile
    for _ in range(3):
        middle = np.average(heights, weights=weights)
        spread = np.sqrt(np.average((heights - middle) ** 2, weights=weights))
        weights = profile * (abs(heights - middle) <= 2.8 * spread + 1)
    return float(middle), float(spread)


def _without_neighbours(pixels: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Erase what reaches in from the lines above and below: marks at the crop's edge that stay clear of its middle."""
    middle, spread = _band(ink.sum(1))
    _, labels, marks, _ = cv2.connectedComponentsWithStats((pixels < 200).view(np.uint8))
    top, bottom = marks[:, 1], marks[:, 1] + marks[:, 3]
    stray = ((top == 0) & (bottom < middle - 1.2 * spread)) | ((bottom == len(ink)) & (top > middle + 1.2 * spread))
    stray[0] = False
    if not stray.any():
        return pixels, ink
    erased = cv2.dilate(stray.take(labels).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    kept = ink & ~erased
    return (np.where(erased, np.uint8(255), pixels), kept) if kept.any() else (pixels, ink)


def _straightened(pixels: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shift each column so that a line that climbs or sags runs level."""
    middle, spread = _band(ink.sum(1))
    height, width = ink.shape
    rows, columns = np.arange(height, dtype=np.float32), np.arange(width, dtype=np.float32)
    near = np.exp(-0.5 * ((rows - middle) / (2.5 * spread + 1)) ** 2)
    sums = np.stack([near, near * (rows - middle)]).astype(np.float32) @ ink.astype(np.float32)
    smoothing = 12 * spread + 1
    mass, moment = cv2.GaussianBlur(sums, (int(6 * smoothing) | 1, 1), smoothing, borderType=cv2.BORDER_CONSTANT)
    shift = moment / (mass + 0.02 * mass.max() + 1e-6)
    across, down = np.tile(columns, (height, 1)), rows[:, None] + shift
    level = cv2.remap(ink.view(np.uint8), across, down, cv2.INTER_NEAREST) > 0
    return (cv2.remap(pixels, across, down, cv2.INTER_LINEAR, borderValue=255), level) if level.any() else (pixels, ink)
