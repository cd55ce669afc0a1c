"""Turning a crop of one line into the strip that the backbone takes: dark on white, tight, 48 pixels high.

A strip depends on its crop alone. Padding changes what the backbone reads, so it is never shared with a batch.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.imaging.clean_line import INK, CleanLine
from curate.imaging.raster import resized

HEIGHT = 48
FRAME_WIDTH = 8
MAX_WIDTH = 6400


@dataclass(frozen=True, slots=True)
class Framing:
    """How a line is fitted into its strip."""

    reach: float = 3.3
    """Half the strip's height, in standard deviations of the ink's height."""
    widen: float = 1.15
    lean: float = 0.0
    """The slant that is given to the writing once it has been set upright."""


@dataclass(frozen=True, slots=True)
class Strip:
    pixels: np.ndarray
    extent: tuple[float, float]
    """Where it starts and ends, as shares of the crop's width."""


def strip_of(line: CleanLine, framing: Framing) -> Strip:
    if line.blank:
        return Strip(np.full((HEIGHT, 2 * FRAME_WIDTH), 255, np.uint8), (0.0, 1.0))
    half = max(framing.reach * line.spread, 4)
    top, bottom = round(line.middle - half), round(line.middle + half)
    shear = _slant(line) - framing.lean
    rows = line.pixels[max(0, top) : bottom]
    columns = np.flatnonzero(rows.min(0) <= max(INK, rows.min()))
    margin = round(half / 3)
    left, right = int(columns[0]) - margin, int(columns[-1]) + 1 + margin
    move = np.array([[1, shear, -left - shear * line.middle], [0, 1, -top]], float)
    window = cv2.warpAffine(line.pixels, move, (right - left, bottom - top), borderValue=255)

    # Wide and narrow hands are brought most of the way to the same number of frames for each stroke.
    natural = window.shape[1] / len(window) * HEIGHT / FRAME_WIDTH
    core = line.ink[max(0, int(line.middle - 0.7 * line.spread)) : int(line.middle + 0.7 * line.spread) + 1]
    strokes = np.count_nonzero(core[:, 1:] > core[:, :-1]) / len(core)
    frames = framing.widen * natural**0.4 * np.clip(1.5 * strokes + 2, natural / 2, natural * 2) ** 0.6
    width = min(max(round(frames), 4) * FRAME_WIDTH, MAX_WIDTH)
    return Strip(resized(window, width, HEIGHT), (left / line.pixels.shape[1], right / line.pixels.shape[1]))


def _slant(line: CleanLine) -> float:
    """A few characters are too little to tell by."""
    slant = line.slant() if cv2.boundingRect(line.ink)[2] > 20 * line.spread else 0.0
    return slant if abs(slant) > 0.08 else 0.0
