"""Finding a sheet of paper in a photograph, or inside a scanner's border."""

import cv2
import numpy as np

from curate.imaging.raster import scaled

SIDE = 160
LEAST_AREA = 0.1
# The share of its outline's hull that a shape must fill, and that its four corners must span.
SOLID, STRAIGHT = 0.86, 0.93


def quadrilaterals(image: np.ndarray) -> list[np.ndarray]:
    """Outlines that may be the sheet's, the largest first, each clockwise from the corner nearest the top left."""
    small = scaled(image, min(1.0, SIDE / max(image.shape)))
    if min(small.shape) < 16:
        return []
    smooth = cv2.medianBlur(small, 5)
    _, lighter = cv2.threshold(smooth, 0, 1, cv2.THRESH_OTSU)
    # Under uneven light no one level parts paper from table, but an edge still runs between them.
    edges = cv2.dilate(cv2.Canny(smooth, 12, 36), np.ones((3, 3), np.uint8))
    masks = [lighter, 1 - lighter, edges] if np.ptp(smooth) > 12 else []
    near_edges, found = cv2.dilate(edges, np.ones((3, 3), np.uint8)), []
    for mask in masks:
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            corners = _corners(outline) if cv2.contourArea(outline) > LEAST_AREA * small.size else None
            if corners is not None and _is_bounded(corners, near_edges):
                found.append((corners + 0.5) * np.divide(image.shape, small.shape)[::-1])
    return sorted(found, key=lambda corners: -cv2.contourArea(corners.astype(np.float32)))


def _corners(outline: np.ndarray) -> np.ndarray | None:
    hull = cv2.convexHull(outline)
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull.astype(np.float32), 4).reshape(-1, 2)
    area = cv2.contourArea(hull)
    if len(corners) != 4 or cv2.contourArea(outline) < SOLID * area or area < STRAIGHT * cv2.contourArea(corners):
        return None
    offsets = corners - corners.mean(0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(corners, -1, 0) - corners
    directions = sides / np.hypot(*sides.T).clip(1e-6)[:, None]
    if abs((directions * np.roll(directions, 1, 0)).sum(1)).max() > 0.45:
        return None
    return np.roll(corners, -int(np.argmax(directions[:, 0])), 0).astype(float)


def _is_bounded(corners: np.ndarray, edges: np.ndarray) -> bool:
    """Whether each side is an edge or the image's border, unlike a side of a shadow, and some side is an edge."""
    shares = np.linspace(0.1, 0.9, 20)[:, None, None]
    xs, ys = np.rint(corners + shares * (np.roll(corners, -1, 0) - corners)).astype(int).T
    at_border = (xs < 1) | (ys < 1) | (xs > edges.shape[1] - 2) | (ys > len(edges) - 2)
    on_edge = edges[ys.clip(0, len(edges) - 1), xs.clip(0, edges.shape[1] - 1)] > 0
    return bool((at_border | on_edge).mean(1).min() > 0.72 and not at_border.all())
