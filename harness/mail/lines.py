"""Separating an address block into lines by its ink alone, at a fraction of a detection network's cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from curate.geometry import as_polygon
from curate.records import Region
from harness.mail.ink import Ink, analyse
from harness.mail.masks import AREA, HEIGHT, WIDTH, grown, inked
from harness.stages.crops import cut
from harness.stages.protocols import Crop

SLOPES = np.tan(np.radians(sorted(np.arange(-14, 14.1, 1.0), key=abs)))
MAX_LINES = 40


@dataclass(frozen=True)
class AddressLines:
    """A detector and a segmenter. Its crops are free of specks, rules and the neighbouring lines' strokes."""

    def detect(self, image: np.ndarray) -> list[Region]:
        ink = analyse(image)
        outlines = [_outline(xs, ys, slope) / ink.scale for xs, ys, slope in _separate(ink)]
        return [Region(f"l{n}", "line", as_polygon(outline.round(1))) for n, outline in enumerate(outlines, 1)]

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        ink = analyse(image)
        labels, stats = ink.components
        return [Crop(region, _cut_clean(ink, labels, stats, region)) for region in regions]


def sharpest_slope(xs: np.ndarray, ys: np.ndarray, step: float) -> tuple[float, float]:
    """The slope along which these pixels pile up into the fewest rows, and how sharply they then do."""
    thinned = slice(None, None, len(xs) // 3000 + 1)
    rows = (ys[thinned] - SLOPES[:, None] * xs[thinned]) / step
    rows = (rows - rows.min(1, keepdims=True)).astype(int)
    sharpness = [float(np.square(np.bincount(row)).sum()) / len(row) ** 2 for row in rows]
    return float(SLOPES[np.argmax(sharpness)]), max(sharpness)


def _separate(ink: Ink) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """The pixels and the slope of each line, from the top."""
    labels, stats = ink.components
    if not len(stats):
        return []
    xs, ys = inked(ink.writing)
    owner = labels[ys, xs] - 1
    slope, _ = sharpest_slope(xs, ys, ink.height / 6)
    levels = _levels(xs, ys - slope * xs, ink.height)
    slopes = np.full(len(levels), slope)
    area = stats[:, AREA]
    middle_x, middle_y = np.bincount(owner, xs) / area, np.bincount(owner, ys) / area
    letters = (stats[:, HEIGHT] > 0.45 * ink.height) & (stats[:, HEIGHT] < 1.9 * ink.height)
    for _ in range(2):
        line = abs(middle_y[:, None] - levels - slopes * middle_x[:, None]).argmin(1)
        for n in np.unique(line[letters]):
            own = letters & (line == n)
            levels[n], slopes[n] = _fit(middle_x[own], middle_y[own], stats[own, WIDTH], slope, ink.height)
    # A component belongs whole to the nearest line, unless it reaches well into two.
    away = abs(ys[:, None] - (levels + slopes * xs[:, None]).astype(np.float32))
    nearest = away.argmin(1)
    core = away.min(1) < 0.25 * ink.height
    reach = np.bincount(owner[core] * len(levels) + nearest[core], minlength=len(stats) * len(levels))
    shared = (reach.reshape(len(stats), -1) > 0.5 * ink.height * ink.stroke).sum(1) > 1
    line = abs(middle_y[:, None] - levels - slopes * middle_x[:, None]).argmin(1)
    line = np.where(shared[owner], nearest, line[owner])
    solid = np.maximum(stats[:, HEIGHT], 0.5 * stats[:, WIDTH]) > 0.45 * ink.height
    lines = []
    for n in range(len(levels)):
        own = line == n
        if (own & solid[owner]).sum() > 1.5 * ink.height * ink.stroke:
            # Crumbs beyond the ends of the writing would only widen the crop.
            span = xs[own & solid[owner]]
            own &= (xs > span.min() - 0.5 * ink.height) & (xs < span.max() + 0.5 * ink.height)
            lines.append((xs[own], ys[own], float(slopes[n])))
    return lines


def _levels(xs: np.ndarray, ys: np.ndarray, height: float) -> np.ndarray:
    """Where lines lie, given levelled pixels. The densest stretch of each row counts, so a short line shows too."""
    cell_x, cell_y, top = height / 2, height / 8, ys.min() - height
    columns, rows = (xs / cell_x).astype(int), ((ys - top) / cell_y).astype(int)
    shape = rows.max() + 9, columns.max() + 1
    cells = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    density = cv2.GaussianBlur(cells, (0, 0), 2.5, sigmaY=2.2, borderType=cv2.BORDER_CONSTANT)
    profile = (density**3).sum(1) ** (1 / 3)
    peaks = 1 + np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:]))
    kept: list[int] = []
    for peak in sorted(peaks, key=lambda peak: -profile[peak]):
        if profile[peak] > 0.12 * profile.max() and all(abs(peak - other) * cell_y > 0.85 * height for other in kept):
            kept.append(int(peak))
    return top + (np.sort(kept[:MAX_LINES]) + 0.5) * cell_y


def _fit(xs: np.ndarray, ys: np.ndarray, widths: np.ndarray, slope: float, height: float) -> tuple[float, float]:
    """A line through components' centres, held to the block's slope unless it is long enough to have its own."""
    weights = np.maximum(widths / height, 0.5)
    x, y = np.average(xs, weights=weights), np.average(ys, weights=weights)
    stiffness = 60 * height**2
    slope = (weights @ ((xs - x) * (ys - y)) + stiffness * slope) / (weights @ (xs - x) ** 2 + stiffness)
    return y - slope * x, slope


def _outline(xs: np.ndarray, ys: np.ndarray, slope: float) -> np.ndarray:
    axes = np.array([[1, slope], [-slope, 1]]) / np.hypot(1, slope)
    along, across = axes @ np.stack([xs + 0.5, ys + 0.5])
    left, top, right, bottom = along.min() - 1, across.min() - 1, along.max() + 1, across.max() + 1
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes


def _cut_clean(ink: Ink, labels: np.ndarray, stats: np.ndarray, region: Region) -> np.ndarray:
    if not region.polygon:
        return ink.gray
    points = np.array(region.polygon) * ink.scale
    left, top = np.maximum(points.min(0) - 2, 0).astype(int)
    right, bottom = np.maximum(points.max(0) + 3, 0).astype(int)
    window = np.s_[top:bottom, left:right]
    if not labels[window].size:
        return np.full((1, 1), 255, np.uint8)
    points -= (left, top)
    inside = cv2.fillPoly(np.zeros_like(ink.writing[window]), [points.round().astype(np.int32)], (1,))
    within = np.bincount(labels[window][inside > 0], minlength=len(stats) + 1)[1:]
    own = (within > 0.7 * stats[:, AREA]) | (within > 1.2 * ink.height * ink.stroke)
    kept = np.concatenate([[0], own]).astype(np.uint8).take(labels[window])
    # Dots and accents are as small as specks. They are worth keeping only where specks are few.
    if np.count_nonzero(ink.specks) < 0.015 * stats[:, AREA].sum():
        kept |= ink.specks[window]
    clean = np.where(grown(kept, 3, 3) > ink.rules[window], ink.gray[window], np.uint8(255))
    return cut(clean, Region(region.id, region.kind, as_polygon(points))).pixels
