"""Boxes and polygons, in (x, y) pixel-edge coordinates."""

from collections.abc import Iterable, Sequence

from curate.core.records import Box, Polygon


def box_polygon(left: float, top: float, right: float, bottom: float) -> Polygon:
    """A box's corners, clockwise from the top left."""
    return (left, top), (right, top), (right, bottom), (left, bottom)


def as_polygon(points: Iterable[Sequence[float]]) -> Polygon:
    """Plain floats from any pairs, such as an array's rows."""
    return tuple((float(x), float(y)) for x, y in points)


def bounds(polygon: Polygon) -> Box:
    xs, ys = zip(*polygon, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def box_iou(a: Box, b: Box) -> float:
    """Intersection over union of half-open boxes; 0 if both are empty."""
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
    return shared / union if union else 0.0
