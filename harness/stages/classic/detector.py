"""Detection by sliding windows: a patch classifier at several scales, suppression, and dilation into lines."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Region
from curate.imaging.ink import Ink, analyse
from curate.imaging.lines import frame_around
from harness.stages.classic.patches import Level, pyramid
from harness.stages.classic.windows import Shape, expand, suppress
from harness.stages.classifier.network import Network

TEXT_WINDOW = (24, 40)
CHUNK = 8192
MOST_WINDOWS = 40_000
SAME_LINE = 0.6
"""Neighbouring windows on one line share this much of the height that they cover together."""


@dataclass(frozen=True)
class Search:
    """Which windows are looked at."""

    window: Shape = TEXT_WINDOW
    smallest: float = 14.0
    """The height in pixels of the smallest target that is looked for."""
    objects: bool = False
    """Whether targets are things of the window's own shape, and not lines of text."""

    def view(self, image: np.ndarray) -> tuple[np.ndarray, float]:
        """What the windows slide over, and its size over the image's. Text is seen dark, on white paper."""
        if self.objects:
            return image, 1.0
        ink = analyse(image)
        return ink.gray, ink.scale

    def levels(self, view: np.ndarray) -> Iterator[Level]:
        return pyramid(view, self.window, self.smallest, 2**0.25 if self.objects else 2**0.5)


@dataclass(frozen=True)
class WindowDetector:
    classifier: Network
    search: Search = Search()
    threshold: float = 0.7
    """Windows less likely than this propose nothing."""
    cutoff: float = 0.4
    """A window is suppressed by a better one that it overlaps by more."""
    reach: float = 2.0
    """Dilation bridges gaps of so many line heights."""
    min_windows: int = 4
    """Fewer windows than this are too small to be a region."""
    min_aspect: float = 0.25
    """Nor is text narrower than this for its height."""

    def detect(self, image: np.ndarray) -> list[Region]:
        view, scale = self.search.view(image)
        boxes, probabilities = self._windows(view, self.threshold)
        groups = suppress(boxes, probabilities, self.cutoff)
        if not groups:
            return []
        # The windows that a survivor suppressed vote on where it really is.
        kept = np.array([np.average(boxes[group], 0, probabilities[group] ** 8) for group in groups])
        votes, best = np.array(list(map(len, groups))), np.array([probabilities[group[0]] for group in groups])
        if self.search.objects:
            return [
                Region(f"o{at + 1}", "object", box_polygon(*kept[at].round(1).tolist()), confidence=float(best[at]))
                for at in np.flatnonzero(votes >= self.min_windows)
            ]
        lines = self._lines(kept, votes, view.shape)
        regions: list[Region] = []
        for members, frame in zip(lines, _fitted(analyse(image), [(kept[m], votes[m]) for m in lines]), strict=True):
            if frame is not None and np.hypot(*frame[1] - frame[0]) >= self.min_aspect * np.hypot(*frame[3] - frame[0]):
                polygon, confidence = as_polygon((frame / scale).round(1)), float(best[members].mean())
                regions.append(Region(f"l{len(regions) + 1}", "line", polygon, confidence=confidence))
        return regions

    def confidence_map(self, image: np.ndarray) -> np.ndarray:
        """For each pixel, the probability of the best window, at any scale, that is centred near it."""
        view, _ = self.search.view(image)
        boxes, probabilities = self._windows(view, 0.02)
        painted = np.zeros(view.shape, np.float32)
        for box, probability in zip(_middles(boxes, 0.3, 0.3)[::-1], probabilities[::-1], strict=True):
            painted[box[1] : box[3], box[0] : box[2]] = probability
        return cv2.resize(painted, image.shape[::-1])

    def _windows(self, view: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """The windows above the threshold, best first."""
        boxes, probabilities = [np.zeros((0, 4))], [np.zeros(0)]
        for level in self.search.levels(view):
            for start in range(0, len(level.boxes), CHUNK):
                part = slice(start, start + CHUNK)
                probability = np.exp(self.classifier.scores(level.rows(part))[:, 1])
                boxes.append(level.boxes[part][probability > threshold])
                probabilities.append(probability[probability > threshold])
        order = np.argsort(-np.concatenate(probabilities), kind="stable")[:MOST_WINDOWS]
        return np.concatenate(boxes)[order], np.concatenate(probabilities)[order]

    def _lines(self, boxes: np.ndarray, votes: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
        """The windows of each line. Only their middles are dilated, so that close lines stay apart."""
        middles = _middles(boxes, 1.0, 0.25)
        sound = _agreeing(boxes, votes)
        mask = np.zeros(np.maximum(shape, middles[:, [3, 2]].max(axis=0) + 1), bool)
        for left, top, right, bottom in middles[sound]:
            mask[top : bottom + 1, left : right + 1] = True
        labels = expand(mask, 1 + int(self.reach * np.median(boxes[sound, 3] - boxes[sound, 1])))
        owner = labels[middles[sound, 1], middles[sound, 0]]
        lines = (sound[owner == label] for label in np.unique(owner))
        return [line for line in lines if votes[line].sum() >= self.min_windows]


def _agreeing(boxes: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The windows that do not reach into a stronger one at another height or size. Those would join two lines."""
    waiting, kept = np.argsort(-votes, kind="stable"), []
    heights = boxes[:, 3] - boxes[:, 1]
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        across, down = (
            np.minimum(boxes[best, 2:], boxes[waiting, 2:]) - np.maximum(boxes[best, :2], boxes[waiting, :2])
        ).T
        into = (across > -heights[best]) & (down > 0.3 * np.minimum(heights[best], heights[waiting]))
        waiting = waiting[~into | (down > SAME_LINE * (heights[best] + heights[waiting] - down))]
    return np.array(kept)


def _middles(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    centres, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) * (width / 2, height / 2)
    return np.rint(np.hstack([centres - half, centres + half])).astype(int).clip(0)


def _fitted(ink: Ink, lines: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray | None]:
    """For each line of windows, the corners of a leaning rectangle around the ink that is nearest to it."""
    labels, stats = ink.components
    ys, xs = np.nonzero(labels)
    owner = labels[ys, xs] - 1
    centres = np.column_stack([np.bincount(owner, axis, len(stats)) for axis in (xs, ys)]) / stats[:, 4:]
    axes, nearest, least = [], np.full(len(stats), -1), np.full(len(stats), 0.7)
    for number, (boxes, votes) in enumerate(lines):
        middles, height = (boxes[:, :2] + boxes[:, 2:]) / 2, np.average(boxes[:, 3] - boxes[:, 1], weights=votes)
        centre = np.average(middles, 0, votes)
        across, down = (middles - centre).T
        # A short line is held nearly level.
        slope = votes @ (across * down) / (votes @ across**2 + votes.sum() * height**2 / 2)
        axes.append((centre, slope, height, boxes[:, 0].min() - height, boxes[:, 2].max() + height))
        away = np.abs((centres - centre) @ (-slope, 1)) / height
        closer = (away < least) & (stats[:, 0] + stats[:, 2] > axes[-1][3]) & (stats[:, 0] < axes[-1][4])
        nearest[closer], least[closer] = number, away[closer]

    for number, (centre, slope, height, left, right) in enumerate(axes):
        near = np.abs(ys - centre[1] - slope * (xs - centre[0])) / height
        # Ink that joins two lines is shared out by its pixels.
        own = (nearest[owner] == number) & (near < 0.85) | (stats[owner, 3] > 1.3 * height) & (near < 0.45)
        own &= (xs > left - height) & (xs < right + height)
        yield frame_around(xs[own], ys[own], slope) if own.any() else None
