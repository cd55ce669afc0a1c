"""What the layout's networks see: of a line, of two lines, and of a block. Each is on the piece set upright."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.learning.calibration import sigmoid
from harness.mail.layout.writing import GRID, Writing

STYLES = ("script", "print", "mark")
# A shorter line, for its height, may run either way.
DIRECTED = 1.6


@dataclass(frozen=True, eq=False)
class Upright:
    """A piece's writing, if the piece lies so many quarter turns clockwise. Lengths are in units of its size."""

    turns: int
    size: np.ndarray
    pictures: np.ndarray
    around: np.ndarray
    """For every line on the piece: its centre, and its area times the probability of each style."""
    level: np.ndarray
    """The indexes, in the writing, of the lines that run across. The arrays below have a row for each."""
    centres: np.ndarray
    lengths: np.ndarray
    heights: np.ndarray
    slopes: np.ndarray
    probabilities: np.ndarray
    """The probability of each style, that of reading this way up, and the detector's confidence."""
    appearance: np.ndarray

    @classmethod
    def of(cls, writing: Writing, turns: int, styles: np.ndarray, directions: np.ndarray) -> "Upright":
        outlines, size = writing.upright(turns)
        along, across = outlines[:, 1] - outlines[:, 0], outlines[:, 3] - outlines[:, 0]
        steep = abs(along[:, 1]) > abs(along[:, 0])
        lengths, heights = np.hypot(*along.T) + 1e-6, np.hypot(*across.T) + 1e-6
        level = np.flatnonzero(~steep | (lengths < DIRECTED * heights))
        along = np.where(steep[:, None], across, along)
        lengths, heights = np.where(steep, [heights, lengths], [lengths, heights])
        centres = outlines.mean(1)
        slopes = np.arctan(along[:, 1] / (along[:, 0] + 1e-9))
        probabilities = np.column_stack(
            [styles, directions[np.arange(len(writing)), (turns - writing.lines.turned) % 4], writing.lines.confidences]
        )
        around = np.column_stack([centres, styles * (lengths * heights)[:, None]])
        appearance = writing.lines.appearance - writing.lines.appearance.mean(0)
        appearance /= np.linalg.norm(appearance, axis=1, keepdims=True) + 1e-6
        own = (array[level] for array in (centres, lengths, heights, slopes, probabilities, appearance))
        return cls(turns, size, np.rot90(writing.pictures, turns), around, level, *own)

    @cached_property
    def boxes(self) -> np.ndarray:
        half = np.column_stack([self.lengths, self.heights]) / 2
        return np.hstack([self.centres - half, self.centres + half])

    @cached_property
    def of_piece(self) -> np.ndarray:
        third, areas = GRID // 3, self.lengths * self.heights
        corners = [
            np.sqrt(self.pictures[rows, columns].mean())
            for rows in (slice(third), slice(-third, None))
            for columns in (slice(third), slice(-third, None))
        ]
        ways = areas @ self.probabilities[:, 3] / (self.around[:, 2:].sum() + 1e-6)
        amounts = np.sqrt(self.around[:, 2:].sum(0))
        return np.array([np.log(self.size[0]), self.turns == 0, *corners, ways, *amounts, np.log(len(self.around))])

    @cached_property
    def offsets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each line to each other, along their slope and across it, and the gap between their ends."""
        weights = self.lengths**2
        slope = ((weights * self.slopes)[:, None] + weights * self.slopes) / (weights[:, None] + weights)
        dx, dy = (self.centres - self.centres[:, None]).transpose(2, 0, 1)
        along, down = dx * np.cos(slope) + dy * np.sin(slope), dy * np.cos(slope) - dx * np.sin(slope)
        return along, down, abs(along) - (self.lengths[:, None] + self.lengths) / 2

    @cached_property
    def of_pairs(self) -> np.ndarray:
        """Lines by lines by features. It is meant for pairs whose first line is the higher."""
        along, down, gap = self.offsets
        count = len(along)
        height = np.sqrt(self.heights[:, None] * self.heights)
        longer = self.lengths - self.lengths[:, None]
        stacked = (gap < height) & (down > 0.4 * height)
        between = stacked.astype(np.float32) @ stacked.astype(np.float32)
        nearest = np.where(stacked | stacked.T, abs(down), 0.5).min(1)
        own = np.column_stack(
            [self.probabilities[:, :3], self.centres / self.size, np.log(self.lengths / self.heights)]
        )
        columns = [
            *(np.arcsinh(value / height) for value in (down, gap, along - longer / 2)),
            *(np.arcsinh(abs(value) / height) for value in (along, along - longer / 2, along + longer / 2)),
            down,
            gap,
            np.log(height),
            ratio := np.log(self.heights / self.heights[:, None]),
            abs(ratio),
            abs(self.slopes - self.slopes[:, None]).clip(max=0.4),
            np.log1p(between),
            np.log((abs(down) + 0.01) / nearest[:, None]),
            np.log((abs(down) + 0.01) / nearest),
            self.probabilities[:, :3] @ self.probabilities[:, :3].T,
            self.appearance @ self.appearance.T,
        ]
        return np.dstack([*columns, own[:, None].repeat(count, 1), own[None].repeat(count, 0)])

    def of_lines(self, links: np.ndarray) -> np.ndarray:
        """`links` is the probability that two lines are of one block. A line is seen with those linked to it."""
        _, down, _ = self.offsets
        shares = (links + np.eye(len(links))) * self.lengths
        shares /= shares.sum(1, keepdims=True)
        own = np.column_stack(
            [self.probabilities, self.centres / self.size, np.log(self.heights), np.log(self.lengths)]
        )
        above, below = ((links * (sign * down > 0.4 * self.heights)).sum(1) for sign in (-1, 1))
        counts = np.log1p([above, below, links.sum(1)]).T
        return np.hstack([own, shares @ own, counts, abs(self.slopes)[:, None], self._of_boxes(self.boxes)])

    def of_blocks(self, members: np.ndarray, links: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`members` marks each block's lines. `scores` are the lines' log odds of being in the destination."""
        inside, count = members[:, :, None], members.sum(1)
        shares = members * self.lengths / (members @ self.lengths)[:, None]
        boxes = np.hstack(
            [np.where(inside, self.boxes[:, :2], 9).min(1), np.where(inside, self.boxes[:, 2:], -9).max(1)]
        )
        scores, sizes = scores.clip(-8, 8) / 4, np.log(self.heights)
        _, down, _ = self.offsets
        rows = (members / (members @ (abs(down) < 0.4 * self.heights)).clip(1)).sum(1)
        linkage = (members @ links) / (count[:, None] - members).clip(1)
        lowest = np.where(members, self.centres[:, 1], -9).argmax(1)
        highest = np.where(members, self.centres[:, 1], 9).argmin(1)
        lower = self.centres[:, 1] > self.centres[lowest, 1][:, None] - 0.4 * self.heights
        mean = shares @ sizes
        belonging = sigmoid(4 * scores)
        columns = [
            np.log(count),
            np.log(rows),
            rows < 1.5,
            shares @ scores,
            members @ scores / 3,
            np.where(members, scores, 2).min(1),
            np.where(members, -2, scores).max(1),
            ~members @ belonging,
            np.where(members, linkage, 1).min(1),
            *(np.where(~members & side, linkage, 0).max(1) for side in (lower, ~lower)),
            *(np.where(~members & side, linkage * belonging, 0).max(1) for side in (lower, ~lower)),
            mean,
            np.sqrt((shares @ sizes**2 - mean**2).clip(0)),
            np.log(np.where(members, self.lengths / self.heights, 0).max(1)),
            np.log((boxes[:, 3] - boxes[:, 1]) / rows) - mean,
            *(scores[end] for end in (lowest, highest)),
            *(sizes[end] - mean for end in (lowest, highest)),
        ]
        return np.column_stack([*columns, shares @ self.probabilities, self._of_boxes(boxes)])

    def _of_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Their places, the pictures under them, the writing on each side, and the piece as a whole."""
        places = (boxes / np.tile(self.size, 2)).clip(-0.1, 1.1)
        column, row = ((places[:, :2] + places[:, 2:]) / 2 * GRID).astype(int).clip(0, GRID - 1).T
        x, y = self.around[:, :2].T
        left, top, right, bottom = boxes.T[:, :, None]
        sides = [np.sqrt(side @ self.around[:, 2:4]) for side in (x < left, y < top, x > right, y > bottom)]
        return np.column_stack([places, self.pictures[row, column], *sides, np.tile(self.of_piece, (len(boxes), 1))])
