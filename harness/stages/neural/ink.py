"""A quick look at an image's ink, which says how large its writing is and where it lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.imaging.components import components
from curate.imaging.raster import reduced

WORKING_PIXELS = 2_500_000
# Ink is at least this much darker than the paper around it.
MIN_DARKNESS = 24


@dataclass(frozen=True)
class Ink:
    small: np.ndarray
    """The image at `scale`, dark on light."""
    scale: float
    marks: np.ndarray
    """Left, top, width, height and area of each mark that could be writing, in `small`."""
    letter_height: float
    """Of a typical mark, in `small`; 0 if there is none."""


def survey(image: np.ndarray) -> Ink:
    small, factor = reduced(image, WORKING_PIXELS)
    sample = small[::3, ::3]
    darkest, middle, lightest = np.percentile(sample, [0.2, 50, 99.8])
    if lightest - middle > 2 * (middle - darkest) + MIN_DARKNESS:
        small = 255 - small

    reach = max(15, min(small.shape) // 25, min(41, min(small.shape) // 2)) | 1
    darkness = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((reach, reach), np.uint8))
    otsu = cv2.threshold(darkness, 0, 1, cv2.THRESH_OTSU)[0]
    mask = (darkness > max(otsu, MIN_DARKNESS)).view(np.uint8)
    # Ruled lines would join every letter that stands on them.
    rules = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, max(41, small.shape[1] // 20) | 1), np.uint8))
    marks = components(mask - rules)[1]
    marks = marks[(marks[:, 3] >= 4) & (marks[:, 2] < 15 * marks[:, 3]) & (marks[:, 3] < 15 * marks[:, 2] + 30)]
    if not len(marks):
        return Ink(small, 1 / factor, marks, 0.0)
    # Specks are many but light, and a frame or a picture is heavy but alone.
    weights = np.sqrt(marks[:, 4]) * marks[:, 3]
    weights = np.minimum(weights, np.sort(weights)[-1 - min(len(marks) // 8, 20)])
    letter = float(np.quantile(marks[:, 3], 0.5, weights=weights, method="inverted_cdf"))
    return Ink(small, 1 / factor, marks[marks[:, 3] > letter / 3], letter)
