"""On a whole envelope: which way is up, and which block of writing is the destination.

Layout alone chooses the block for each way up, so a legible return address can never win by being legible.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Polygon
from curate.imaging.components import AREA, HEIGHT, WIDTH, components, inked, select
from curate.imaging.ink import analyse, weighted_median
from curate.imaging.skew import sharpest_slope

# In letter heights: marks closer than this belong to one block.
BLOCK_GAP = 1.7
# So do clusters this close, by how many of three things hold: they are abreast, and each is made of single lines.
APART = (0.0, 2.6, 3.6, 6.0)
LINE_HEIGHT = 3.2
MOST_CLUSTERS = 60
# An address has at least so much writing, in squares of its letter height.
LEAST_WRITING = 10
# A block that fills so much of its image has been cut out already.
BARE = 0.3
# The least lead, in `_merit`, of a destination over the next block, and its least merit.
LEAD, LEAST_MERIT = 1.0, -1.5


@dataclass(frozen=True)
class Placement:
    """One way to see a piece."""

    turns: int = 0
    """How many quarter turns clockwise the image is from upright."""
    box: tuple[int, int, int, int] | None = None
    """The destination, on the image as given. None for all of it."""
    sure: bool = True
    """False if another block, or none, may be the destination."""

    def view(self, image: np.ndarray) -> np.ndarray:
        """The image upright, with bare paper around the destination. Unturned, it keeps its coordinates."""
        if self.box:
            left, top, right, bottom = self.box
            block = image[top:bottom, left:right]
            image = np.full_like(image, np.median(block))
            image[top:bottom, left:right] = block
        return np.ascontiguousarray(np.rot90(image, self.turns))

    def restore(self, polygon: Polygon, shape: tuple[int, ...]) -> Polygon:
        """From the view's coordinates to those of the image, whose shape this is."""
        height, width = shape[::-1] if self.turns % 2 else shape
        for _ in range(self.turns):
            polygon, height, width = tuple((height - y, x) for x, y in polygon), width, height
        return polygon

    def holds(self, polygon: Polygon, shape: tuple[int, ...]) -> bool:
        if not (self.box and polygon):
            return True
        x, y = np.mean(self.restore(polygon, shape), axis=0)
        return bool(self.box[0] <= x <= self.box[2] and self.box[1] <= y <= self.box[3])

    def outline(self, shape: tuple[int, ...]) -> Polygon:
        return as_polygon(box_polygon(*(self.box or (0, 0, shape[1], shape[0]))))


@dataclass(frozen=True)
class _Block:
    box: np.ndarray
    writing: float
    """The area of its marks' boxes."""
    height: float
    sideways: float
    """Above 0 if its lines run up or down the image."""


def placements(image: np.ndarray) -> list[Placement]:
    """The ways in which the piece may lie, likeliest first. Reading tells them apart."""
    ink = analyse(image)
    labels, stats = ink.components
    if not len(stats):
        return [Placement()]
    sizes = stats[:, WIDTH : HEIGHT + 1]
    height = weighted_median(sizes.max(1), np.minimum(sizes.min(1), ink.height))
    height = min(height, 1.5 * ink.height)
    large = sizes.min(1) > 3 * height
    pictures = stats[large & (stats[:, AREA] > 0.2 * sizes.prod(1))]
    covered = np.zeros(labels.shape, bool)
    for left, top, across, down, _ in pictures:
        covered[max(0, top - 2) : top + down + 2, max(0, left - 2) : left + across + 2] = True
    pictured = covered[tuple((stats[:, :2] + sizes // 2).T[::-1])]
    # Lines of writing that touch make a large mark too, but not one in a corner by itself.
    letters = ~large & ~pictured & (sizes.max(1) < 12 * height) & (sizes.max(1) > 0.3 * height)
    blocks = _blocks(select(labels, letters), stats[letters], height)
    if not blocks:
        return [Placement(), Placement(2)]

    extent = np.array(ink.writing.shape[::-1])
    main = max(blocks, key=lambda block: block.writing)
    # The lines' direction nearly settles two of the four ways.
    odds = [np.clip(4 * main.sideways, -3, 3) * (turn % 2) + 0.2 * (turn == 0) for turn in range(4)]
    around = _around(np.array([block.box for block in blocks]))
    filled = np.prod((around[2:] - around[:2] + 2 * height) / extent)
    if (len(blocks) == 1 and filled > BARE) or extent.min() < 9 * height:
        return [Placement(turn) for turn in sorted(range(4), key=lambda turn: -odds[turn] - 0.5 * (turn == 0))]

    found = []
    for turn in range(4):
        merits = [_merit(block, main, turn, extent) for block in blocks]
        best, runner_up = np.sort([*merits, -np.inf])[:-3:-1]
        stamps = [_upright(picture[:2] + picture[2:4] / 2, turn, extent) for picture in pictures]
        odds[turn] += best + any(x > 0.6 and y < 0.4 for x, y in stamps)
        found.append((blocks[np.argmax(merits)], bool(best > max(runner_up + LEAD, LEAST_MERIT))))
    order = sorted(range(4), key=lambda turn: -odds[turn])
    placed = []
    for turn in order:
        block, sure = found[turn]
        box = (block.box + np.array([-1, -1, 1, 1]) * block.height).clip(0, [*extent, *extent]) / ink.scale
        left, top, right, bottom = box.round().astype(int).tolist()
        # Turned round, a sender's corner is where a destination might be.
        placed.append(Placement(turn, (left, top, right, bottom), sure and (block is main or turn == order[0])))
    return placed


def _blocks(letters: np.ndarray, stats: np.ndarray, height: float) -> list[_Block]:
    cell = max(1, int(height / 4))
    coarse = cv2.dilate(letters, np.ones((cell, cell), np.uint8))[::cell, ::cell]
    reach = max(1, round(BLOCK_GAP * height / cell))
    groups, _ = components(cv2.dilate(coarse, np.ones((reach, reach), np.uint8)))
    centres = (stats[:, :2] + stats[:, 2:4] // 2) // cell
    group = groups[centres[:, 1].clip(max=len(groups) - 1), centres[:, 0].clip(max=groups.shape[1] - 1)]
    boxes = np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    weights = np.bincount(group, stats[:, AREA] * (group > 0))
    clusters = [group == number for number in np.argsort(-weights)[:MOST_CLUSTERS] if weights[number]]
    blocks = []
    for members in _joined(clusters, boxes, height):
        own = weighted_median(stats[members, 2:4].min(1), stats[members, AREA])
        writing = float(stats[members, 2:4].prod(1).sum())
        if writing >= LEAST_WRITING * own**2 and members.sum() >= 4:
            left, top, right, bottom = box = _around(boxes[members])
            xs, ys = inked(letters[top:bottom, left:right])
            sideways = np.log(_banding(ys, xs, height) / _banding(xs, ys, height))
            blocks.append(_Block(box, writing, max(own, 0.7 * height), float(sideways)))
    return blocks


def _joined(clusters: list[np.ndarray], boxes: np.ndarray, height: float) -> list[np.ndarray]:
    """Join the lines of a widely spaced address, and words that stand a little apart, but not two addresses."""
    around = np.array([_around(boxes[members]) for members in clusters]).reshape(-1, 4) / height
    single = (around[:, 2:] - around[:, :2]).min(1) < LINE_HEIGHT
    while len(clusters) > 1:
        gaps = np.maximum(around[:, None, :2] - around[:, 2:], around[:, :2] - around[:, None, 2:])
        sizes = around[:, 2:] - around[:, :2]
        abreast = (-gaps > 0.5 * np.minimum(sizes[:, None], sizes)).any(2)
        reach = np.array(APART)[abreast.astype(int) + single[:, None] + single]
        slack = reach - gaps.max(2)
        np.fill_diagonal(slack, -1)
        if slack.max() <= 0:
            break
        first, second = sorted(divmod(int(slack.argmax()), len(clusters)))
        clusters[first] |= clusters.pop(second)
        around[first], single[first] = _around(around[[first, second]]), single[first] & single[second]
        around, single = np.delete(around, second, 0), np.delete(single, second)
    return clusters


def _around(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def _banding(along: np.ndarray, across: np.ndarray, height: float) -> float:
    """How strongly ink lies in bands about a letter high, with paper between, that run in one direction."""
    step = height / 6
    rows = (across - sharpest_slope(along, across, step) * along) / step
    profile = np.pad(np.bincount((rows - rows.min()).astype(int)), 12).astype(np.float32)[None]
    fine, broad = (cv2.GaussianBlur(profile, (0, 0), sigma, sigmaY=0.01) for sigma in (1.5, 5))
    return float(np.square(fine - broad).sum() / np.square(broad).sum()) + 1e-6


def _upright(point: np.ndarray, turns: int, extent: np.ndarray) -> tuple[float, float]:
    """A point as shares of the upright envelope's width and height."""
    x, y = point / extent
    for _ in range(turns):
        x, y = y, 1 - x
    return x, y


def _merit(block: _Block, main: _Block, turns: int, extent: np.ndarray) -> float:
    """The destination is written large, in the middle or lower right. The sender's place is the top left."""
    x, y = _upright((block.box[:2] + block.box[2:]) / 2, turns, extent)
    return 0.7 * np.log(block.writing / main.writing) - ((x - 0.55) / 0.35) ** 2 - ((y - 0.62) / 0.3) ** 2
