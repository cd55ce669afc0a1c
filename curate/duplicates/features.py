"""Letter-sized blobs in ink, each described by the ink around it, whichever way it is turned.

The blobs are SIFT's: extrema of differences of Gaussians. SIFT's gradient histograms allow for another viewpoint, and
take most of its time. A rescan has the same viewpoint, so a descriptor here is a patch of samples.
"""

from functools import cache

import cv2
import numpy as np

from curate.imaging.raster import gaussian

FIRST_SIGMA, SIGMA_STEP, LEVELS = 0.9, 1.32, 9
MARGIN = 4
# OpenCV samples no image as high as 32,767 pixels, and the levels lie one under another.
MAX_SIDE = 3600
CONTRAST = 0.015
# Of a blob's two curvatures. Past this ratio it is part of a stroke, and has no place along it.
MAX_ELONGATION = 10
MAX_FEATURES = 500
# A blob points to where most ink lies around it. Another direction with this share of that gives a second feature.
ANGLES, SECOND_PEAK = 24, 0.8
# Points around a blob, as complex numbers, in its sigmas. The circles repeat an angle at either end.
CIRCLES = np.outer((2, 3, 4, 5), np.exp(2j * np.pi * np.arange(-1, ANGLES + 1) / ANGLES)).astype(np.complex64)
PATCH = np.concatenate(
    [1.8 * ring * np.exp(2j * np.pi * np.arange(count) / count) for ring, count in enumerate((6, 10, 14, 18), 1)]
).astype(np.complex64)
NO_FEATURES = np.empty((0, 4), np.float32), np.empty((0, len(PATCH)), np.float32)


def features_of(darkness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Strongest first: each one's x, y, sigma and angle in radians; and its descriptor, of unit length."""
    blurred = _scale_space(darkness)
    levels, centres, sigmas = (found[:MAX_FEATURES] for found in _blobs(blurred[:-1] - blurred[1:]))
    if not len(levels):
        return NO_FEATURES
    around = _sampled(blurred, levels + 1, centres, sigmas, CIRCLES.ravel()).reshape(-1, *CIRCLES.shape).sum(axis=1)
    blobs, angles = (found[:MAX_FEATURES] for found in _directions(around))
    if not len(blobs):
        return NO_FEATURES
    levels, centres, sigmas = levels[blobs], centres[blobs], sigmas[blobs]
    patches = _sampled(blurred, levels + 1, centres, sigmas * np.exp(1j * angles), PATCH)
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6
    return np.column_stack([centres.real - MARGIN, centres.imag - MARGIN, sigmas, angles]), patches


def _scale_space(darkness: np.ndarray) -> np.ndarray:
    """Levels × rows × columns, with a margin of paper, and 1 for the darkest ink."""
    padded = cv2.copyMakeBorder(darkness, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    image: np.ndarray = padded * np.float32(1 / max(1, darkness.max()))
    blurred = np.empty((LEVELS, *image.shape), np.float32)
    for level, kernel in zip(blurred, _kernels(), strict=True):
        image = cv2.sepFilter2D(image, -1, kernel, kernel, level, borderType=cv2.BORDER_CONSTANT)
    return blurred


@cache
def _kernels() -> list[np.ndarray]:
    """From each level to the next. The pixels themselves are a blur of half a pixel."""
    sigmas = np.sqrt(np.diff((FIRST_SIGMA * SIGMA_STEP ** np.arange(LEVELS)) ** 2, prepend=0.5**2))
    return [gaussian(sigma, round(3 * sigma)).astype(np.float32) for sigma in sigmas]


def _blobs(differences: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Strongest first: their levels, their centres as complex numbers, and their sigmas."""
    _, height, width = differences.shape
    strength, area = np.abs(differences), height * width
    near = cv2.dilate(strength.reshape(-1, width), np.ones((3, 3), np.uint8)).reshape(strength.shape)
    most = np.maximum(near[:-2], near[2:])
    np.maximum(most, near[1:-1], out=most)
    most[:, :: height - 1] = most[:, :, :: width - 1] = np.inf
    at = np.flatnonzero((strength[1:-1] >= most) & (most > CONTRAST)) + area
    at = at[np.argsort(-strength.take(at), kind="stable")]

    offsets = np.array([*(row + column for row in (-width, 0, width) for column in (-1, 0, 1)), -area, area])
    nw, north, ne, west, middle, east, sw, south, se, finer, coarser = differences.take(offsets[:, None] + at)
    dx, dy = (east - west) / 2, (south - north) / 2
    xx, yy, xy = west + east - 2 * middle, north + south - 2 * middle, (nw - ne - sw + se) / 4
    determinant = xx * yy - xy**2
    kept = determinant * (MAX_ELONGATION + 1) ** 2 > MAX_ELONGATION * (xx + yy) ** 2
    shifts = ((xy * dy - yy * dx) + 1j * (xy * dx - xx * dy))[kept] / determinant[kept]
    levels, ys, xs = np.unravel_index(at[kept], differences.shape)
    sigmas = FIRST_SIGMA * SIGMA_STEP ** (levels + _vertex(finer, middle, coarser)[kept])
    return levels, (xs + 1j * ys + shifts).astype(np.complex64), sigmas.astype(np.float32)


def _directions(around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The high peaks in each blob's ink by angle: whose they are, and their angles."""
    around = around - around.min(axis=1, keepdims=True)
    before, here, after = around[:, :-2], around[:, 1:-1], around[:, 2:]
    peaks = np.nonzero((here > before) & (here >= after) & (here >= SECOND_PEAK * here.max(axis=1, keepdims=True)))
    steps = peaks[1] + _vertex(before[peaks], here[peaks], after[peaks])
    return peaks[0], (steps * (2 * np.pi / ANGLES)).astype(np.float32)


def _vertex(before: np.ndarray, here: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How far from the middle one of three values, which is an extremum, the parabola through them turns."""
    return (before - after) / (2 * ((before - here) + (after - here)) + 1e-30)


def _sampled(
    blurred: np.ndarray, levels: np.ndarray, centres: np.ndarray, axes: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Blobs × points. A blob's complex axis turns and scales the points."""
    _, height, width = blurred.shape
    places = centres[:, None] + axes[:, None] * points
    rows = places.imag.clip(0, height - 1) + (levels * height).astype(np.float32)[:, None]
    return cv2.remap(blurred.reshape(-1, width), places.real.clip(0, width - 1), rows, cv2.INTER_LINEAR)
