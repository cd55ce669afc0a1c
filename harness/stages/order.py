"""Reading order that survives slanted lines: each region is chained to its neighbour, never sorted by its top."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curate.core.bidi import has_right_to_left, mostly_right_to_left, word_order
from curate.core.records import Region
from harness.stages.crops import frames_of

# The share of the shorter region's height that neighbours on a line have in common.
MIN_OVERLAP = 0.4
# A column of prose has at least so many lines, each so many times as long as it is high.
COLUMN_LINES, COLUMN_ASPECT = 6, 10


@dataclass(frozen=True)
class LineOrder:
    """Lines from top to bottom, each in the direction of its texts. Columns of prose are read one after the other."""

    right_to_left: bool = False
    """Whether the page runs so, whatever the regions' texts say. Without texts, it runs from left to right."""

    def order(self, regions: Sequence[Region]) -> list[list[int]]:
        placed = np.array([index for index, region in enumerate(regions) if region.polygon], int)
        unplaced = [[index] for index, region in enumerate(regions) if not region.polygon]
        if len(placed) < 2:
            return [[index] for index in placed.tolist()] + unplaced
        frames = _level(frames_of(regions[index].polygon for index in placed))
        right_to_left = self.right_to_left or mostly_right_to_left(" ".join(region.text or "" for region in regions))
        columns = _columns(frames[:, [1, 0, 3, 2]] * [-1, 1] if right_to_left else frames)
        lines = [placed[column[line]].tolist() for column in columns for line in _lines(frames[column])]
        return [[line[at] for at in _as_read([regions[i] for i in line], right_to_left)] for line in lines] + unplaced


def _as_read(line: Sequence[Region], right_to_left: bool) -> Sequence[int]:
    """The order of regions, which come from left to right. Words may run against their line; a row's cells do not."""
    texts, order = [region.text or "" for region in line], range(len(line))
    mixed = has_right_to_left("".join(texts))
    right_to_left = right_to_left or mostly_right_to_left(" ".join(texts))
    if any(texts) and all(region.kind in ("word", "glyph") for region in line):
        return word_order(texts, right_to_left) if mixed else order
    return order[::-1] if right_to_left else order


def _level(frames: np.ndarray) -> np.ndarray:
    """The frames, turned so that most of the text is level."""
    along = frames[:, 1] - frames[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])
    angle = np.quantile(angles, 0.5, weights=np.hypot(*along.T) + 1e-6, method="inverted_cdf")
    return frames @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _columns(frames: np.ndarray) -> list[np.ndarray]:
    """Split at a gutter with prose on both sides. A table's rows, whose cells are short, stay whole."""
    left, right = frames[:, :, 0].min(1), frames[:, :, 0].max(1)
    middle, height = frames[:, :, 1].mean(1), frames[:, 3, 1] - frames[:, 0, 1]
    prose = right - left > COLUMN_ASPECT * height
    for gutter in np.sort(left[prose]):
        before, after = right <= gutter + height / 2, left >= gutter - height / 2
        after &= ~before
        if min((before & prose).sum(), (after & prose).sum()) < COLUMN_LINES:
            continue
        # Only a heading or a footer may cross the gutter.
        across = ~(before | after)
        above, below = middle < middle[after & prose].min(), middle > middle[after & prose].max()
        if (across & ~above & ~below).any():
            continue
        head = middle <= middle[across & above].max(initial=-np.inf)
        foot = middle >= middle[across & below].min(initial=np.inf)
        body = ~head & ~foot
        rest = np.flatnonzero(after & body)
        parts = [head, before & body]
        columns = [
            *map(np.flatnonzero, parts),
            *(rest[inner] for inner in _columns(frames[rest])),
            np.flatnonzero(foot),
        ]
        return [column for column in columns if len(column)]
    return [np.arange(len(frames))]


def _lines(frames: np.ndarray) -> list[list[int]]:
    starts, ends = frames[:, [0, 3]].mean(1), frames[:, [1, 2]].mean(1)
    centres, widths = frames.mean(1), ends[:, 0] - starts[:, 0]
    heights = np.maximum(np.hypot(*(frames[:, 3] - frames[:, 0]).T), 1e-6)
    links = []
    for index, (x, y) in enumerate(ends):
        gap, step = starts[:, 0] - x, abs(starts[:, 1] - y)
        overlap = ((heights + heights[index]) / 2 - step) / np.minimum(heights, heights[index])
        beside = (centres[:, 0] > centres[index, 0]) & (gap > -0.6 * np.minimum(widths, widths[index]))
        near = np.flatnonzero(beside & (overlap >= MIN_OVERLAP))
        links += sorted((max(gap[other], 0) + 3 * step[other], index, int(other)) for other in near)[:4]

    following: dict[int, int] = {}
    followers: set[int] = set()
    for _, index, other in sorted(links):
        if index not in following and other not in followers:
            following[index] = other
            followers.add(other)
    lines = [[index] for index in range(len(frames)) if index not in followers]
    for line in lines:
        while line[-1] in following:
            line.append(following[line[-1]])

    # Upright boxes hide a slant that shows only in how they follow one another.
    offsets = [centres[line] - centres[line].mean(0) for line in lines]
    x, y = np.concatenate(offsets).T
    slope = x @ y / (x @ x) if x.any() else 0.0
    return sorted(lines, key=lambda line: (np.mean(centres[line, 1] - slope * centres[line, 0]), centres[line[0], 0]))
