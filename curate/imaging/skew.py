"""The slope of lines and the slant of strokes: each is the shear under which ink piles up most."""

import numpy as np

SLOPES = np.tan(np.radians(sorted(np.arange(-14, 14.1, 1.0), key=abs)))
# Horizontal shifts for each pixel of height, from leaning back a little to leaning far forward.
SLANTS = np.linspace(-0.4, 1.4, 13)
MOST_POINTS = 6000


def sharpest_slope(xs: np.ndarray, ys: np.ndarray, step: float) -> float:
    """The slope along which these pixels pile up into the fewest rows, each `step` high."""
    # No line climbs further than the ink reaches.
    slopes = SLOPES[abs(SLOPES) * np.ptp(xs) <= np.ptp(ys)]
    return float(slopes[_piling(ys / step, xs / step, -slopes, MOST_POINTS // 2).argmax()])


def slant_of(xs: np.ndarray, heights: np.ndarray, step: float = 1) -> float:
    """The shear that piles these pixels into the fewest columns. `heights` run down from the line's middle."""
    # Without this dither, upright strokes would gain from lying on the pixel grid.
    piling = _piling((xs + np.arange(len(xs)) * 0.618 % 1) / step, heights / step, SLANTS, MOST_POINTS)
    return float(np.average(SLANTS, weights=(piling / piling.max()) ** 60))


def _piling(places: np.ndarray, offsets: np.ndarray, shears: np.ndarray, most: int) -> np.ndarray:
    thinned = slice(None, None, len(places) // most + 1)
    bins = shears.astype(np.float32)[:, None] * offsets[thinned].astype(np.float32)
    bins += places[thinned].astype(np.float32)
    bins -= bins.min(1, keepdims=True)
    return np.array([counts @ counts for counts in (np.bincount(own.astype(np.intp)) for own in bins)])
