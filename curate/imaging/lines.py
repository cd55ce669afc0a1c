"""Separating a block of writing into lines by its ink alone, at a fraction of a detection network's cost."""

from functools import lru_cache

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon
from curate.imaging.components import AREA, HEIGHT, WIDTH, grown, inked, select
from curate.imaging.crops import cut_out
from curate.imaging.ink import Ink
from curate.imaging.skew import sharpest_slope

MAX_LINES = 40
# In letter heights.
LEAST_LEADING = 0.85


@lru_cache(1)
def line_outlines(ink: Ink) -> tuple[Polygon, ...]:
    """From the top. Guessing an image's kind asks just before reading it does."""
    return tuple(as_polygon((frame_around(*line) / ink.scale).round(1)) for line in _separate(ink))


def _separate(ink: Ink) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """The pixels and the slope of each line, from the top."""
    labels, stats = ink.components
    if not len(stats):
        return []
    xs, ys = inked(ink.writing)
    owner = labels[ys, xs] - 1
    slope = sharpest_slope(xs, ys, ink.height / 6)
    levels = _levels(xs, ys - slope * xs, ink.height)
    slopes = np.full(len(levels), slope)
    area = stats[:, AREA]
    middle_x, middle_y = np.bincount(owner, xs) / area, np.bincount(owner, ys) / area
    letters = (stats[:, HEIGHT] > 0.45 * ink.height) & (stats[:, HEIGHT] < 1.9 * ink.height)
    for _ in range(2):
        line, _ = _nearest(middle_x, middle_y, levels, slopes)
        for n in np.unique(line[letters]):
            own = letters & (line == n)
            levels[n], slopes[n] = _fit(middle_x[own], middle_y[own], stats[own, WIDTH], slope, ink.height)
    # A component belongs whole to the nearest line, unless it reaches well into two.
    nearest, away = _nearest(xs, ys, levels, slopes)
    core = away < 0.25 * ink.height
    reach = np.bincount(owner[core] * len(levels) + nearest[core], minlength=len(stats) * len(levels))
    shared = (reach.reshape(len(stats), -1) > 0.5 * ink.height * ink.stroke).sum(1) > 1
    line, _ = _nearest(middle_x, middle_y, levels, slopes)
    line = np.where(shared[owner], nearest, line[owner])
    solid = (np.maximum(stats[:, HEIGHT], 0.5 * stats[:, WIDTH]) > 0.45 * ink.height)[owner]
    lines = []
    for n in range(len(levels)):
        own = np.flatnonzero(line == n)
        span = xs[own[solid[own]]]
        if len(span) > 1.5 * ink.height * ink.stroke:
            # Crumbs beyond the ends of the writing would only widen the crop.
            own = own[(xs[own] > span.min() - 0.5 * ink.height) & (xs[own] < span.max() + 0.5 * ink.height)]
            lines.append((xs[own], ys[own], float(slopes[n])))
    return lines


def _nearest(xs: np.ndarray, ys: np.ndarray, levels: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest line, and how far away it is."""
    xs, ys = xs.astype(np.float32), ys.astype(np.float32)
    nearest, least = np.zeros(len(xs), int), np.full(len(xs), np.inf, np.float32)
    for n, (level, slope) in enumerate(zip(levels.tolist(), slopes.tolist(), strict=True)):
        away = abs(ys - level - slope * xs)
        nearest[away < least] = n
        np.minimum(least, away, out=least)
    return nearest, least


def _levels(xs: np.ndarray, ys: np.ndarray, height: float) -> np.ndarray:
    """Where lines lie, given levelled pixels. The densest stretch of each row counts, so a short line shows too."""
    cell_x, cell_y, top = height / 2, height / 8, ys.min() - height
    columns, rows = (xs / cell_x).astype(int), ((ys - top) / cell_y).astype(int)
    shape = rows.max() + 9, columns.max() + 1
    cells = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    density = cv2.GaussianBlur(cells, (0, 0), 2.5, sigmaY=2.2, borderType=cv2.BORDER_CONSTANT)
    profile = (density**3).sum(1) ** (1 / 3)
    peaks = 1 + np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:]))
    peaks = peaks[profile[peaks] > 0.12 * profile.max()]
    kept: list[int] = []
    while len(peaks) and len(kept) < MAX_LINES:
        kept.append(peaks[profile[peaks].argmax()])
        peaks = peaks[abs(peaks - kept[-1]) * cell_y > LEAST_LEADING * height]
    return top + (np.sort(kept) + 0.5) * cell_y


def _fit(xs: np.ndarray, ys: np.ndarray, widths: np.ndarray, slope: float, height: float) -> tuple[float, float]:
    """A line through components' centres, held to the block's slope unless it is long enough to have its own."""
    weights = np.maximum(widths / height, 0.5)
    x, y = np.average(xs, weights=weights), np.average(ys, weights=weights)
    stiffness = 60 * height**2
    slope = (weights @ ((xs - x) * (ys - y)) + stiffness * slope) / (weights @ (xs - x) ** 2 + stiffness)
    return y - slope * x, slope


def frame_around(xs: np.ndarray, ys: np.ndarray, slope: float) -> np.ndarray:
    """The corners of the rectangle at this slope that holds these pixels, with one to spare."""
    axes = np.array([[1, slope], [-slope, 1]]) / np.hypot(1, slope)
    along, across = axes @ np.stack([xs + 0.5, ys + 0.5])
    return np.array(box_polygon(along.min() - 1, across.min() - 1, along.max() + 1, across.max() + 1)) @ axes


def cut_clean(ink: Ink, polygon: Polygon, baseline: Polygon = ()) -> np.ndarray:
    """A line's crop without specks, rules or its neighbours' strokes, at the ink's scale."""
    if not polygon:
        return ink.gray
    labels, stats = ink.components
    points = np.array(polygon) * ink.scale
    left, top = np.maximum(points.min(0) - 2, 0).astype(int)
    right, bottom = np.maximum(points.max(0) + 3, 0).astype(int)
    window = np.s_[top:bottom, left:right]
    if not labels[window].size:
        return np.full((1, 1), 255, np.uint8)
    points -= (left, top)
    inside = cv2.fillPoly(np.zeros_like(ink.writing[window]), [points.round().astype(np.int32)], (1,))
    within = np.bincount(labels[window][inside > 0], minlength=len(stats) + 1)[1:]
    own = (within > 0.7 * stats[:, AREA]) | (within > 1.2 * ink.height * ink.stroke)
    kept = select(labels[window], own)
    # Dots and accents are as small as specks. They are worth keeping only where specks are few.
    if cv2.countNonZero(ink.specks) < 0.015 * cv2.countNonZero(ink.writing):
        kept |= ink.specks[window]
    clean = np.where(grown(kept, 3, 3) > ink.rules[window], ink.gray[window], np.uint8(255))
    return cut_out(clean, as_polygon(points), as_polygon(np.reshape(baseline, (-1, 2)) * ink.scale - (left, top)))
