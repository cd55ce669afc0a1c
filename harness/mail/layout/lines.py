"""The lines of writing in an image, whichever way each runs, from the pretrained detector."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from curate.imaging.raster import reduced
from harness.stages.layout import TextDetector

DETECTOR = TextDetector(min_confidence=0.45)
# The detector runs lines together that stand on end, so with this share of such writing it also sees the image turned.
SIDEWAYS = 0.3
# A postcard's dividing rule is at least this share of its height long.
DIVIDER = 0.3


class Lines(NamedTuple):
    """A row for each."""

    outlines: np.ndarray
    """Four corners on the image, clockwise, of which the first two run along the line, in either direction."""
    confidences: np.ndarray
    appearance: np.ndarray
    """The detector's own features, averaged along the line."""
    turned: np.ndarray
    """1 if the detector saw it with the image turned a quarter anticlockwise, else 0."""

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot(*(self.outlines[:, 1] - self.outlines[:, 0]).T)

    @property
    def heights(self) -> np.ndarray:
        return np.hypot(*(self.outlines[:, 3] - self.outlines[:, 0]).T)

    def only(self, chosen: np.ndarray) -> "Lines":
        return Lines(*(column[chosen] for column in self))


def find_lines(image: np.ndarray, pixels: float) -> Lines:
    """In the image as the detector sees it at so many pixels."""
    lines = level_lines(image, pixels)
    areas, steep = lines.lengths * lines.heights, _steep(lines)
    if areas @ (steep & (lines.lengths > 2 * lines.heights)) <= SIDEWAYS * areas.sum():
        return lines
    others = level_lines(cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE), pixels)
    others = others.only(~_steep(others))
    others = others._replace(
        outlines=others.outlines[..., ::-1] * (-1, 1) + (image.shape[1], 0), turned=others.turned + 1
    )
    both = Lines(*map(np.concatenate, zip(lines.only(~steep), others, strict=True)))
    # Seen the wrong way, a line falls apart into short pieces.
    aspects = both.lengths / both.heights
    within = np.array([shares_inside(both.outlines, [outline]) > 0.6 for outline in both.outlines], bool, ndmin=2)
    return both.only(~(within & (both.turned[:, None] != both.turned) & (aspects[:, None] > aspects)).any(0))


def level_lines(image: np.ndarray, pixels: float) -> Lines:
    """From one run of the detector. A line that crosses a dividing rule is cut there."""
    outlines, confidences, appearance = DETECTOR.describe(image, pixels)
    lines = Lines(outlines, confidences, appearance, np.zeros(len(outlines), int))
    long = np.flatnonzero((lines.lengths > 6 * lines.heights) & ~_steep(lines))
    if not len(long):
        return lines
    small, factor = reduced(image, round(2 * pixels))
    thin = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((1, 7), np.uint8)) > 18
    upright = np.ones((max(1, int(DIVIDER * min(small.shape))), 1), np.uint8)
    rules = cv2.morphologyEx(cv2.dilate(thin.view(np.uint8), np.ones((3, 3), np.uint8)), cv2.MORPH_OPEN, upright)
    shares, rows, parts = np.linspace(0.2, 0.8, 300), [*range(len(outlines))], [*outlines]
    for at in long:
        start, end = outlines[at, [0, 3]], outlines[at, [1, 2]]
        xs, ys = ((start.mean(0) + shares[:, None] * (end - start).mean(0)) / factor).astype(int).T
        crossed = shares[rules[ys.clip(0, len(rules) - 1), xs.clip(0, rules.shape[1] - 1)] > 0]
        if len(crossed) and np.ptp(crossed) < 0.1:
            top, bottom = start + crossed.mean() * (end - start)
            parts[at] = np.array([start[0], top, bottom, start[1]])
            parts.append(np.array([top, end[0], end[1], bottom]))
            rows.append(at)
    return lines.only(np.array(rows))._replace(outlines=np.array(parts))


def shares_inside(outlines: np.ndarray, polygons: Sequence[ArrayLike]) -> np.ndarray:
    """How much of each line's middle lies in any of the polygons."""
    starts, ends = outlines[:, [0, 3]].mean(1), outlines[:, [1, 2]].mean(1)
    points = starts + np.linspace(0.1, 0.9, 9)[:, None, None] * (ends - starts)
    inside = np.zeros(points.shape[:2], bool)
    for polygon in polygons:
        contour = np.array(polygon, np.float32)
        near = ((points >= contour.min(0)) & (points <= contour.max(0))).all(2) & ~inside
        inside[near] = [cv2.pointPolygonTest(contour, point, False) >= 0 for point in points[near].tolist()]
    return inside.mean(0)


def _steep(lines: Lines) -> np.ndarray:
    across, down = abs(lines.outlines[:, 1] - lines.outlines[:, 0]).T
    return down > across
