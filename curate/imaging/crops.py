"""Cutting a region out of an image, level and the right way up."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon, Region

# An outline that is no longer than this, for its height, has no direction of its own.
MIN_ASPECT_TO_LEVEL = 1.5
# A baseline is followed by a polynomial of at most this degree, so that the hand that drew it does not show.
CURVE_DEGREE = 4
# OpenCV remaps no larger image.
MAX_SIDE = 32_000


def frame_of(polygon: Polygon, baseline: Polygon = ()) -> np.ndarray:
    """The corners of the rectangle that is cut out for a polygon, clockwise from the writing's top left.

    It runs along the baseline. With none it leans by at most 45 degrees, so that a narrow upright letter is never
    laid on its side.
    """
    return _frame(np.array(polygon, np.float32).tobytes(), tuple(map(tuple, baseline))).copy()


@lru_cache(64)
def _frame(packed: bytes, baseline: Polygon) -> np.ndarray:
    """Stage after stage asks for the frame of the same line."""
    points = np.frombuffer(packed, np.float32).reshape(-1, 2)
    axes = _baseline_axes(points, baseline)
    if axes is None:
        corners = cv2.boxPoints(cv2.minAreaRect(points))
        along = max(corners[1] - corners[0], corners[2] - corners[1], key=lambda side: abs(side[0]) - abs(side[1]))
        axes = _axes(along * np.sign(along[0])) if along[0] else np.eye(2)
        width, height = np.ptp(points @ axes.T, axis=0)
        if len(points) > 4 and width < MIN_ASPECT_TO_LEVEL * height:
            axes = np.eye(2)
    turned = points @ axes.T
    return np.array(box_polygon(*turned.min(0), *turned.max(0))) @ axes


def cut_out(image: np.ndarray, polygon: Polygon, baseline: Polygon = ()) -> np.ndarray:
    """A polygon's pixels, grey or coloured, with paper in place of whatever lies outside it.

    The crop spans `frame_of`. Where the baseline curves, each column is moved up or down to make it straight.
    """
    if not polygon:
        return image
    reach = 2 * max(image.shape)
    points = np.clip(polygon, -reach, reach)
    origin, right, _, below = frame_of(as_polygon(points), baseline)
    width, height = (max(1, round(float(np.hypot(*side)))) for side in (right - origin, below - origin))
    if not np.linalg.det(axes := np.column_stack([(right - origin) / width, (below - origin) / height])):
        return np.full((1, 1, *image.shape[2:]), 255, np.uint8)
    # OpenCV counts from pixel centres.
    to_image = np.column_stack([axes, origin + axes.sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    has_baseline = _baseline_axes(points, baseline) is not None
    if len(points) <= 4 and not has_baseline:
        return pixels
    to_crop = np.linalg.inv(axes).T
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [np.rint((points - origin) @ to_crop - 0.5).astype(np.int32)], 1)
    if not inside.any():
        return pixels
    paper = np.median(pixels[inside > 0][::3], axis=0)
    pixels[inside == 0] = paper
    if has_baseline and len(baseline) > 2 and max(width, height) < MAX_SIDE:
        return _straightened(pixels, inside, (np.array(baseline) - origin) @ to_crop, paper)
    return pixels


def baselines_of(regions: Sequence[Region]) -> dict[str, Polygon]:
    """Each region's baseline by its id. A word or a glyph with none stands on its line's."""
    found: dict[str | None, Polygon] = {}
    for region in regions:
        found[region.id] = region.baseline or (found.get(region.parent, ()) if region.kind != "line" else ())
    return {region.id: found[region.id] for region in regions}


def _axes(along: np.ndarray) -> np.ndarray:
    x, y = along / np.hypot(*along)
    return np.array([[x, y], [-y, x]], float)


def _baseline_axes(points: np.ndarray, baseline: Polygon) -> np.ndarray | None:
    """Unit vectors along the writing and down it, or None if the baseline is too short to say."""
    line = np.reshape(baseline, (-1, 2))
    if len(line) < 2 or np.hypot(*(line[-1] - line[0])) <= 0.25 * np.ptp(points, axis=0).max():
        return None
    axes = _axes(line[-1] - line[0])
    # Some tools draw an upright line's baseline from right to left. The writing then hangs below it, as it runs.
    depths = points @ axes[1] - np.interp(points @ axes[0], line @ axes[0], line @ axes[1])
    return -axes if axes[0, 0] < -0.5 and depths.max() > -1.2 * depths.min() else axes


def _straightened(pixels: np.ndarray, inside: np.ndarray, baseline: np.ndarray, paper: np.ndarray) -> np.ndarray:
    xs, ys = baseline[np.argsort(baseline[:, 0])].T
    even = np.linspace(xs[0], xs[-1], 50)
    curve = np.polynomial.Polynomial.fit(even, np.interp(even, xs, ys), min(CURVE_DEGREE, len(xs) - 1))
    columns = np.arange(inside.shape[1], dtype=np.float32)
    shifts = curve((columns + 0.5).clip(xs[0], xs[-1]))
    # Writing that wavers by less is levelled better from its ink.
    if np.ptp(shifts) < 0.15 * inside.sum() / len(columns):
        return pixels
    shown = inside.any(0)
    top = (inside.argmax(0) - shifts)[shown].min()
    bottom = (len(inside) - inside[::-1].argmax(0) - shifts)[shown].max()
    down = (np.arange(top, bottom)[:MAX_SIDE, None] + shifts).astype(np.float32)
    return cv2.remap(pixels, np.tile(columns, (len(down), 1)), down, cv2.INTER_LINEAR, borderValue=paper.tolist())
