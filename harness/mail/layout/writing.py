"""All the writing on a whole piece, and where the piece's edges are."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from curate.core.geometry import box_polygon
from curate.core.records import Polygon
from curate.imaging.quadrilateral import quadrilaterals
from curate.imaging.raster import reduced
from harness.mail.layout.lines import Lines, find_lines, shares_inside

# The detector sees a piece at so many pixels, which is enough to find the smallest type in an address.
PIXELS = 250_000
MOST_LINES = 80
# A sheet holds at least this share of the writing. One that fills less of the image than ZOOM is looked at again.
INSIDE, ZOOM = 0.8, 0.6
GRID = 24
# An image of more pixels, with lines on less of it, may hold more than the detector saw.
LARGE, SPARSE = 3_000_000, 0.035
# In radians, and as the mean of `Writing.pictures`.
ASKEW, PATTERNED = 0.17, 0.15


@dataclass(frozen=True, eq=False)
class Writing:
    lines: Lines
    corners: np.ndarray
    """Of the piece, on the image."""
    pictures: np.ndarray
    """A square grid over the piece: how solidly each cell is covered, as by a stamp, from 0 to 1."""

    def __len__(self) -> int:
        return len(self.lines.outlines)

    @property
    def size(self) -> np.ndarray:
        """The piece's width and height, in units that make its area 1."""
        top, right, bottom, left = np.hypot(*(np.roll(self.corners, -1, 0) - self.corners).T)
        size = np.array([top + bottom, left + right])
        return size / size.prod() ** 0.5

    def upright(self, turns: int) -> tuple[np.ndarray, np.ndarray]:
        """The outlines and the size of the piece, without perspective, if it lies so many quarter turns clockwise."""
        size = self.size[::-1] if turns % 2 else self.size
        matrix = _perspective(np.roll(self.corners, -turns, 0), size)
        return cv2.perspectiveTransform(self.lines.outlines.reshape(1, -1, 2), matrix).reshape(-1, 4, 2), size


def find_writing(image: np.ndarray) -> Writing:
    """Guessing an image's kind asks just before reading it does, so the last answer is remembered."""
    small, factor = reduced(image, 8 * PIXELS)
    return _find(small.tobytes(), small.shape, factor)


def writing_within(image: np.ndarray, polygon: Polygon) -> Writing:
    """Only the lines in an outline, which may be drawn tightly."""
    points = np.array(polygon, float)
    lines = _lines_within(image, points + 0.15 * (points - points.mean(0)))
    corners = np.array(box_polygon(0, 0, *image.shape[::-1]), float)
    return Writing(lines.only(shares_inside(lines.outlines, [polygon]) > 0.5), corners, np.zeros((GRID, GRID)))


def _lines_within(image: np.ndarray, polygon: np.ndarray) -> Lines:
    """The lines in the box around a polygon, with nothing else of the image in view."""
    (left, top), (right, bottom) = np.clip([polygon.min(0), polygon.max(0)], 0, image.shape[::-1]).astype(int)
    lines = find_lines(image[top:bottom, left:right], PIXELS)
    return lines._replace(outlines=lines.outlines + np.array([left, top]))


@lru_cache(1)
def _find(pixels: bytes, shape: tuple[int, int], factor: int) -> Writing:
    image = np.frombuffer(pixels, np.uint8).reshape(shape)
    whole = np.array(box_polygon(0, 0, *shape[::-1]), float)
    lines = find_lines(image, PIXELS)
    corners = next((found for found in quadrilaterals(image) if _share_inside(lines, found) >= INSIDE), None)
    is_small = corners is not None and np.ptp(corners, axis=0).prod() < ZOOM * image.size
    if not is_small and image.size * factor**2 > LARGE and _is_sparse(lines, image):
        lines = find_lines(image, 3 * PIXELS)
    if corners is None:
        corners = _around_writing(image, lines, whole)
    elif _is_notched_scan(corners, whole):
        corners = whole
    if np.ptp(corners, axis=0).prod() < ZOOM * image.size:
        lines = _lines_within(image, corners)
    lines = lines.only(np.sort(np.argsort(-lines.lengths * lines.heights**2)[:MOST_LINES]))
    return Writing(lines._replace(outlines=lines.outlines * factor), corners * factor, _pictures(image, corners))


def _is_notched_scan(corners: np.ndarray, whole: np.ndarray) -> bool:
    """Whether the outline would be the whole image, had a stamp at its edge not merged with the dark border."""
    area, shared = whole[2].prod(), abs(corners - whole).max(1) < 0.04 * whole[2].min()
    return np.ptp(corners, axis=0).prod() > 0.9 * area > cv2.contourArea(corners.astype("f4")) and shared.sum() >= 2


def _around_writing(image: np.ndarray, lines: Lines, whole: np.ndarray) -> np.ndarray:
    """Where no edges show, a piece that lies askew or on a patterned surface is taken to end near its writing."""
    long = lines.only(lines.lengths > 2.5 * lines.heights)
    if len(long.outlines) < 3:
        return whole
    x, y = (long.outlines[:, 1] - long.outlines[:, 0]).T
    angle = np.angle(long.lengths @ np.exp(4j * np.arctan2(y, x))) / 4
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = long.outlines.reshape(-1, 2) @ axes.T
    size = np.ptp(points, axis=0)
    if size.prod() > 0.4 * image.size or (abs(angle) < ASKEW and _pictures(image, whole).mean() < PATTERNED):
        return whole
    margin = 0.05 * size.max() + (np.maximum(size, 0.45 * size.max()) - size) / 2
    return np.array(box_polygon(*points.min(0) - margin, *points.max(0) + margin)) @ axes


def _is_sparse(lines: Lines, image: np.ndarray) -> bool:
    """Small print on a large envelope or a sheet runs together, or is missed, at the usual size."""
    long = lines.lengths > 1.5 * lines.heights
    return long @ (lines.lengths * lines.heights) < SPARSE * image.size


def _share_inside(lines: Lines, corners: np.ndarray) -> float:
    inside = shares_inside(lines.outlines, [corners])
    return float(np.average(inside, weights=lines.lengths)) if len(inside) else 1.0


def _perspective(corners: np.ndarray, size: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(corners.astype(np.float32), np.array(box_polygon(0, 0, *size), np.float32))


def _pictures(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    side = 8 * GRID
    margin = np.array([[1, 0, -4], [0, 1, -4], [0, 0, 1]])
    flat = cv2.warpPerspective(image, margin @ _perspective(corners, np.full(2, side + 8)), (side, side))
    calm = cv2.medianBlur(flat, 7)
    paper = cv2.resize(cv2.medianBlur(np.pad(calm[::4, ::4], 12, "reflect"), 25)[12:-12, 12:-12], (side, side))
    covered = (cv2.subtract(paper, calm) / (0.3 * paper + 1)).clip(0, 1)
    return cv2.resize(covered.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
