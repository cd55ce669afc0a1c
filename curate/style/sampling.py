"""A sample of an image's writing at one size: windows along its lines, side by side in a strip.

Lines are found from upright strokes alone, so rules, underlines and cancellation waves count for little. A word, a
line, a block and a page all take the same path.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.imaging.binarization import Binarized, binarize
from curate.imaging.raster import reduced, scaled

MAX_PIXELS = 1_500_000
# In the strip, the body of the writing is BODY pixels high. A window overlaps its neighbours by MARGIN.
BODY, HEIGHT, WIDTH, MARGIN = 18, 48, 128, 8
# Writing is enlarged by no more than this, or specks would become letters.
MAX_ZOOM = 3.0
# A window with less writing than this share of the fullest is passed over.
SPARSE = 0.15


@dataclass(frozen=True)
class Sample:
    windows: np.ndarray
    """Windows by HEIGHT by WIDTH + 2 * MARGIN, the fullest first. Paper is 0 and full ink 255."""
    scale: float
    """Their size over the image's."""
    found: Binarized


def sample_of(image: np.ndarray, most: int) -> Sample | None:
    """Up to `most` windows, or None if the image has no writing."""
    image, factor = reduced(image, MAX_PIXELS)
    found = binarize(image, tight=image.shape[1] > 4 * len(image))
    # Where ink begins, going right.
    strokes = found.mask.astype(np.float32)
    strokes[:, 1:] = found.mask[:, 1:] > found.mask[:, :-1]
    if not strokes.any():
        return None
    body = _body_height(strokes, 8 * _body_height(strokes, 128))
    scale = min(BODY / body, MAX_ZOOM)
    left, _, width, _ = cv2.boundingRect(found.mask)
    ink = scaled(255 - found.gray[:, left : left + width], scale)
    columns = -(-ink.shape[1] // WIDTH)
    starts = (left + np.arange(columns) * WIDTH / scale).astype(int).clip(max=strokes.shape[1] - 1)
    profiles = cv2.GaussianBlur(
        np.add.reduceat(strokes, starts, axis=1), (1, int(2 * body) | 1), body / 2.5, borderType=0
    )
    peaks = (profiles == cv2.dilate(profiles, np.ones((int(2 * body) | 1, 1)))) & (profiles > SPARSE * profiles.max())
    rows, places = np.nonzero(peaks)
    best = np.argsort(-profiles[rows, places], kind="stable")[:most]
    ink = cv2.copyMakeBorder(ink, HEIGHT // 2, HEIGHT, MARGIN, WIDTH + MARGIN, cv2.BORDER_CONSTANT)
    corners = zip((rows[best] * scale).round().astype(int), places[best] * WIDTH, strict=True)
    return Sample(
        np.array([ink[y : y + HEIGHT, x : x + WIDTH + 2 * MARGIN] for y, x in corners]), scale / factor, found
    )


def _body_height(strokes: np.ndarray, span: float) -> float:
    """Twice the shift at which the rows' counts of strokes, over spans of columns, are half as like themselves."""
    profiles = np.add.reduceat(strokes, np.arange(0, strokes.shape[1], max(8, round(span))), axis=1)
    spectrum = np.fft.rfft(profiles, 2 * len(profiles), axis=0)
    likeness = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(1))[: len(profiles) + 1]
    # Lines that are close together never become wholly unlike. The first shift is passed over as noise.
    rising = np.flatnonzero((np.diff(likeness) > 0) & (likeness[:-1] < 0.6 * likeness[1]))
    trough = rising[0] if len(rising) else len(profiles)
    falling = np.minimum.accumulate(likeness[1 : max(trough, 1) + 1])
    return 2 * float(np.interp(-(falling[0] + falling[-1]) / 2, -falling, np.arange(1, len(falling) + 1)))
