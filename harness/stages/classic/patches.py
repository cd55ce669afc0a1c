"""Windows over an image at several scales, as histograms of edge directions, and which of them show the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.stages.classic.windows import Shape, overlaps, window_origins
from harness.stages.classifier.features import direction_planes

DIRECTIONS = 8
FILL = 0.7
"""The share of a window's height and width that its target takes. The rest is context."""
MAX_PIXELS = 3_000_000
MIN_EDGES = 0.02
HIT, MISS = 0.56, 0.42


@dataclass(frozen=True)
class Level:
    """The windows at one scale that hold any edges."""

    boxes: np.ndarray
    """Where each window's target would be, on the image."""
    corners: np.ndarray
    cells: np.ndarray

    def rows(self, chosen: slice | np.ndarray) -> np.ndarray:
        corners = self.corners[chosen]
        return self.cells[corners[:, 0], corners[:, 1]].reshape(len(corners), self.cells[0, 0].size)


def pyramid(image: np.ndarray, window: Shape, smallest: float, step: float) -> Iterator[Level]:
    """Levels for targets from `smallest` pixels high up to the whole image, each `step` times the last."""
    height, width = window
    cell = max(2, min(window) // 6)
    scale = min(FILL * height / smallest, (MAX_PIXELS / image.size) ** 0.5)
    while min(size := np.rint(np.array(image.shape) * scale).astype(int)) >= 1 and size[0] >= 0.6 * FILL * height:
        shrunk = cv2.resize(image, size[::-1].tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        # A margin lets a window centre on a target at the very edge.
        shrunk = np.pad(shrunk, [[height // 2], [width // 2 + 1]], "edge")
        cells, strength = _cells(shrunk, cell)
        span = height // cell, width // cell
        origins = window_origins(shrunk.shape, window, cell)
        corners = origins // cell
        busy = cv2.blur(strength, span[::-1], anchor=(0, 0))[corners[:, 0], corners[:, 1]] > MIN_EDGES
        centres = origins[busy, ::-1] + np.array([width, height]) / 2 - (width // 2 + 1, height // 2)
        half = FILL * np.array([width, height]) / 2
        boxes = np.hstack([centres - half, centres + half]) / np.tile(size[::-1] / image.shape[::-1], 2)
        yield Level(boxes, corners[busy], np.moveaxis(sliding_window_view(cells, span, (0, 1)), 2, -1))
        scale /= step


def sample_windows(
    levels: Sequence[Level], frames: np.ndarray, ignored: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of about `count` windows, with class 1 for those on a target and 0 for those clear of all.

    `frames` holds the targets' corners, clockwise from the top left. No window near an `ignored` one is taken.
    """
    boxes = np.concatenate([level.boxes for level in levels])
    fit, cared_for = _best_fit(boxes, frames), _best_fit(boxes, ignored) < 0.1
    # Near misses teach the most, and would be few in a plain draw.
    kinds = (fit > HIT, (fit < MISS) & (fit > 0.15) & cared_for, (fit <= 0.15) & cared_for)
    chosen = np.sort(np.concatenate([rng.permutation(np.flatnonzero(kind))[: count // 3] for kind in kinds]))
    starts = np.cumsum([0, *(len(level.boxes) for level in levels)])
    rows = [
        level.rows(chosen[(chosen >= start) & (chosen < start + len(level.boxes))] - start)
        for level, start in zip(levels, starts, strict=False)
    ]
    return np.concatenate(rows).astype(np.float16), (fit[chosen] > HIT).astype(int)


def _best_fit(boxes: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Each window's overlap with the nearest window-shaped stretch of any target, so a line fits all along itself."""
    best = np.zeros(len(boxes))
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    for frame in frames:
        near = np.flatnonzero((boxes[:, 1] < frame[:, 1].max()) & (boxes[:, 3] > frame[:, 1].min()))
        if not len(near):
            continue
        (left, first), (right, last) = frame[[0, 3]].mean(axis=0), frame[[1, 2]].mean(axis=0)
        aspect = (boxes[0, 2] - boxes[0, 0]) / (boxes[0, 3] - boxes[0, 1])
        half = np.array([aspect, 1]) * np.hypot(*(frame[3] - frame[0])) / 2
        inset = min(half[0], (right - left) / 2)
        xs = middles[near, 0].clip(left + inset, right - inset)
        centres = np.column_stack([xs, np.interp(xs, [left, right], [first, last])])
        best[near] = np.maximum(best[near], overlaps(boxes[near], np.hstack([centres - half, centres + half])))
    return best


def _cells(image: np.ndarray, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's edges by direction, against the contrast around it; and their plain strength."""
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    # The planes treat what lies beyond the image as 0, which would draw an edge around it.
    planes = direction_planes(np.pad(1 - image.astype(np.float32) / 255, 1, "edge"), DIRECTIONS)[1:, 1:]
    planes = planes[: rows * cell, : columns * cell].reshape(rows, cell, -1).sum(axis=1)
    cells = planes.reshape(rows, columns, cell, DIRECTIONS).sum(axis=2) / cell**2
    strength = cells.sum(axis=2)
    return np.sqrt(cells.clip(0) / (cv2.blur(strength, (7, 7))[..., None] + 0.15)), strength
