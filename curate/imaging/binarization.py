"""Telling ink from paper, whatever the polarity, the tint, the pattern on the paper, the light or the border."""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.imaging.polarity import CROP_HEIGHT, dark_on_light
from curate.imaging.raster import histogram, quantiles, sides_of

# The grey that paper is brought to, with room above it for noise.
PAPER = 200
# Ink is darker than its paper by at least so many levels, and by so many standard deviations of the paper's noise.
MIN_CONTRAST, MIN_DEVIATIONS, MAX_NOISE = 16, 3.5, 45
# A pattern on the paper covers more of it than this, and is under half as dark as the writing, or else as this.
PATTERN_SHARE, PATTERN_DEPTH = 0.1, 80
# No light is uneven across an image as small as this.
EVEN_SIDE = 48
LEVELS = np.arange(256.0)


@dataclass(frozen=True, eq=False)
class Binarized:
    pixels: np.ndarray
    """The image as it was given, but dark on light."""
    gray: np.ndarray
    """Evenly lit, with paper at 255 and the darkest strokes at 0. All white if there is no ink."""
    mask: np.ndarray
    """uint8, 1 for ink."""
    noise: float = 0.0
    """How far below white the paper's noise may reach in `gray`."""


def binarize(image: np.ndarray, *, tight: bool = False) -> Binarized:
    """`tight` says that the image is a crop of writing, so that what is dark along its edge is no scanner border."""
    pixels, _ = dark_on_light(image)
    counts, edges = histogram(pixels), [cv2.mean(side)[0] for side in sides_of(pixels)]
    bordered = (not tight and min(pixels.shape) >= CROP_HEIGHT) or 4 * max(edges) < quantiles(counts, 0.8)[0]
    if counts[255] and counts[0] + counts[255] == pixels.size and not (bordered and min(edges) < 200):
        return Binarized(pixels, pixels, (pixels < 128).view(np.uint8))

    even = calm = pixels
    if max(pixels.shape) > EVEN_SIDE:
        even = _evenly_lit(pixels if bordered else _without_border(pixels), bordered)
        calm = cv2.GaussianBlur(even, (3, 3), 0.6)
        counts = histogram(calm)
        # Beside a border, paper is divided by the border's grey.
        counts[PAPER + 45 :] = 0
    darkest, middle, white, lighter = quantiles(counts, min(0.05, max(1e-5, 3 / pixels.size)), 0.5, 0.7, 0.9)
    # Ink widens the histogram on one side of the paper's grey, and pictures may on either.
    noise = min(MIN_DEVIATIONS * min((lighter - white) / 0.76, (white - middle) / 0.52), MAX_NOISE)
    blank = white - darkest < max(MIN_CONTRAST, 1.5 * noise + 8)
    level = _otsu(counts)[0]
    if not blank and counts[: level + 1].sum() > PATTERN_SHARE * pixels.size:
        inner, ink, pattern = _otsu(counts[: level + 1])
        if white - ink > 2 * (white - pattern):
            level, white = inner, round(pattern)
        elif white - darkest < PATTERN_DEPTH and max(pixels.shape) > EVEN_SIDE:
            # Writing leaves some paper bare.
            blank = bool(np.mean(cv2.erode(calm, np.ones((9, 9), np.uint8)) > level) < 0.01)
    if blank:
        return Binarized(pixels, np.full_like(pixels, 255), np.zeros_like(pixels))
    level = min(level, int(white - min(max(MIN_CONTRAST, noise), 0.6 * (white - darkest))))
    mask = cv2.threshold(calm, level, 1, cv2.THRESH_BINARY_INV)[1]
    gain = 255 / max(1, white - quantiles(cv2.calcHist([even], [0], mask, [256], [0, 256]).ravel(), 0.05)[0])
    gray = cv2.LUT(even, (255.5 + (LEVELS - white) * gain).clip(0, 255).astype(np.uint8))
    return Binarized(pixels, gray, mask, gain * (MIN_CONTRAST + noise))


def _without_border(crop: np.ndarray) -> np.ndarray:
    """A line that was cut from a page's edge, with paper in place of the rows and columns that are black throughout."""
    paper = quantiles(histogram(crop), 0.7)[0]
    if min(side.max() for side in sides_of(crop)) >= paper / 2:
        return crop
    rows, columns = (np.flatnonzero(crop.max(axis) >= paper / 2) for axis in (1, 0))
    # The edge of a border is blurred.
    top, bottom = rows[0] + (rows[0] > 0), rows[-1] + (rows[-1] == len(crop) - 1)
    left, right = columns[0], columns[-1] + 1
    if 2 * (bottom - top) < len(crop):
        return crop
    # In a crop that is cut right to its writing, a black side is a letter's stem.
    if crop[[top, bottom - 1], left:right].min() < paper / 2:
        left, right = 0, crop.shape[1]
    margins = (top, len(crop) - bottom), (left, crop.shape[1] - right)
    return np.pad(crop[top:bottom, left:right], margins, constant_values=paper)


def _evenly_lit(pixels: np.ndarray, bordered: bool) -> np.ndarray:
    """The image divided by its paper, which is whatever is lightest over a patch wider than any pen stroke."""
    height, width = pixels.shape
    step = max(3, int(max(pixels.size**0.5 / 16, min(0.7 * min(height, width), 72)) / 9))
    paper = np.ascontiguousarray(cv2.blur(pixels, (step, step))[step // 2 :: step, step // 2 :: step])
    if not paper.size:
        return pixels
    # Continued outwards, a border is too wide to be a stroke, however little of it shows.
    paper = cv2.copyMakeBorder(paper, 9, 9, 9, 9, cv2.BORDER_REPLICATE if bordered else cv2.BORDER_REFLECT)
    if bordered:
        margins = paper[:9, 9:-9], paper[-9:, 9:-9], paper[9:-9, :9].T, paper[9:-9, -9:].T
        for own, edge in zip(margins, sides_of(pixels), strict=True):
            np.minimum(own, cv2.resize(edge[None], (own.shape[1], 1), interpolation=cv2.INTER_AREA), out=own)
    reach = 13 if bordered else 9
    paper = cv2.erode(cv2.dilate(paper, np.ones((9, 9), np.uint8)), np.ones((reach, reach), np.uint8))[9:-9, 9:-9]
    # Dividing by a black border would turn its noise into ink.
    least = max(32, int(0.6 * paper.max()))
    lift = cv2.resize(np.maximum(paper, least) - paper, (width, height))
    return cv2.divide(cv2.add(pixels, lift), cv2.resize(np.maximum(paper, least), (width, height)), scale=PAPER)


def _otsu(counts: np.ndarray) -> tuple[int, float, float]:
    """The level that best parts a histogram in two, and the mean of each part."""
    below, moment = counts.cumsum(), (counts * LEVELS[: len(counts)]).cumsum()
    above = below[-1] - below
    dark, light = moment / np.maximum(below, 1), (moment[-1] - moment) / np.maximum(above, 1)
    level = int((below * above * (light - dark) ** 2).argmax())
    return level, dark[level], light[level]
