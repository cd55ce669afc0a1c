"""What the ink of a line shows without a recognizer: its components, its words, and the hand that wrote it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from curate.core.records import Polygon
from curate.imaging.components import AREA, HEIGHT, LEFT, WIDTH, components
from curate.imaging.ink import Ink
from harness.mail.parsing.posteriors import FIRST_DIGIT, Posteriors
from harness.stages.crops import frame_of

ComponentClass = Literal["letter", "digit", "fragment", "other"]

# In letter heights.
WORD_GAP, GAP_DOUBT, LETTER_WIDTH = 0.5, 0.1, 0.8
MOST_HYPOTHESES = 3
# Latin writing has at most so many transitions down, and at least so many across or down.
DENSEST, SPARSEST = 2.15, (1.45, 1.28)


@dataclass(frozen=True)
class WordHypothesis:
    """One way to cut a line into words."""

    spans: list[tuple[float, float]]
    """Each word's left and right edge on the image."""
    probability: float


@dataclass(frozen=True)
class Shapes:
    """The components within an outline, from left to right."""

    mask: np.ndarray
    stats: np.ndarray
    """On the image, at the ink's scale."""
    ink: Ink
    specks: int
    ruled: float
    """Ink of underlines and cancellations here, over the ink of the writing."""

    @cached_property
    def solid(self) -> np.ndarray:
        """The components that are large enough to be characters."""
        return self.stats[self.stats[:, HEIGHT] >= 0.4 * self.ink.height]

    @cached_property
    def height(self) -> float:
        return float(np.median(self.solid[:, HEIGHT])) if len(self.solid) else self.ink.height

    @property
    def cursive(self) -> bool:
        """Joined letters make components that are wider than they are high."""
        widths = self.solid[:, WIDTH]
        return bool(widths[widths > 1.6 * self.height].sum() > 0.5 * widths.sum())

    @property
    def letter_count(self) -> int:
        """The parser's estimate: a component is one letter, unless it is as wide as several."""
        return int(np.maximum(1, np.floor(self.solid[:, WIDTH] / (LETTER_WIDTH * self.height) + 0.2)).sum())

    @cached_property
    def noise(self) -> float:
        """The share of marks that are no characters. A rule counts as much as the writing that it equals."""
        classes = self.classes()
        stray = classes.count("other") + 0.3 * classes.count("fragment") + 0.5 * self.specks + self.ruled * len(classes)
        return min(1.0, stray / max(1, len(classes)))

    def classes(self, read: Posteriors | None = None) -> list[ComponentClass]:
        """Size and density tell characters from the rest. A reading of the line tells digits from letters."""
        width, height, area = self.stats[:, WIDTH], self.stats[:, HEIGHT], self.stats[:, AREA]
        blot = (area > 0.75 * width * height) & (np.minimum(width, height) > 3 * self.ink.stroke)
        other = blot | (height > 2.8 * self.ink.height) | ((width > 2 * self.ink.height) & (width > 8 * height))
        digit = np.zeros(len(width), bool)
        if read is not None and read.text:
            fired = read.edges[read.runs[:, 0], :, 0].mean(1) * self.ink.scale
            digit = read.runs[abs((self.stats[:, LEFT] + width / 2)[:, None] - fired).argmin(1), 2] >= FIRST_DIGIT
        return np.select(
            [other, height < 0.4 * self.ink.height, digit], ["other", "fragment", "digit"], "letter"
        ).tolist()

    @cached_property
    def word_hypotheses(self) -> list[WordHypothesis]:
        """Cuts at the widest gap, the two widest and so on, likeliest first. One word is always considered."""
        if not len(self.stats):
            return []
        lefts, rights = self.stats[:, LEFT], np.maximum.accumulate(self.stats[:, LEFT] + self.stats[:, WIDTH])
        gaps = (lefts[1:] - rights[:-1]) / self.ink.height
        usual = max(0.0, float(np.sort(gaps)[len(gaps) * 2 // 5])) if len(gaps) > 2 else 0.1
        odds = (gaps - max(WORD_GAP, usual + 0.3)) / GAP_DOUBT
        widest = np.argsort(-gaps, kind="stable")
        logs = np.concatenate([[0], odds[widest].cumsum()])
        probabilities = np.exp(logs - np.logaddexp.reduce(logs))
        found = []
        for count in dict.fromkeys([*np.argsort(-probabilities)[:MOST_HYPOTHESES].tolist(), 0]):
            cuts = np.sort(widest[:count])
            spans = np.column_stack([lefts[[0, *cuts + 1]], rights[[*cuts, -1]]]) / self.ink.scale
            found.append(WordHypothesis([(left, right) for left, right in spans.tolist()], float(probabilities[count])))
        return found

    @property
    def word_count(self) -> int:
        return next((len(best.spans) for best in self.word_hypotheses), 0)

    def transitions(self) -> tuple[float, float]:
        """White-to-black transitions along rows and along columns, each for one column that has ink."""
        inked = self.mask.any(0).sum()
        if not inked:
            return 0.0, 0.0
        across = np.count_nonzero(self.mask[:, 1:] > self.mask[:, :-1]) + self.mask[:, 0].sum()
        down = np.count_nonzero(self.mask[1:] > self.mask[:-1]) + self.mask[0].sum()
        return float(across / inked), float(down / inked)

    @property
    def unlike_latin(self) -> bool:
        """Chinese, Japanese and Korean have more transitions than Latin letters, and plain Arabic fewer."""
        across, down = self.transitions()
        return len(self.solid) >= 3 and (down > DENSEST or (across < SPARSEST[0] and down < SPARSEST[1]))

    def holes_and_roundness(self) -> tuple[int, float]:
        """How many closed loops there are, and how near the components' hulls are to circles, from 0 to 1."""
        outlines, tree = cv2.findContours(self.mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        if tree is None:
            return 0, 0.0
        holes = sum(parent >= 0 and cv2.contourArea(o) > 3 for o, parent in zip(outlines, tree[0, :, 3], strict=True))
        hulls = [cv2.convexHull(o) for o, parent in zip(outlines, tree[0, :, 3], strict=True) if parent < 0]
        roundness = [4 * np.pi * cv2.contourArea(hull) / max(1, cv2.arcLength(hull, True)) ** 2 for hull in hulls]
        return int(holes), float(np.median(roundness))


def shapes_in(ink: Ink, polygon: Polygon, origin: tuple[int, int] = (0, 0)) -> Shapes:
    """`origin` is where the ink's top left corner is on the image."""
    if polygon:
        points = (frame_of(polygon) - origin) * ink.scale
    else:
        points = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * ink.writing.shape[::-1]
    margin = 0.3 * ink.height
    left, top = np.maximum(points.min(0) - margin, 0).astype(int)
    right, bottom = np.maximum(points.max(0) + margin, 0).astype(int)
    window = np.s_[top:bottom, left:right]
    if not ink.writing[window].size:
        return Shapes(np.zeros((1, 1), np.uint8), np.zeros((0, 5), int), ink, 0, 0.0)
    inside = cv2.fillPoly(np.zeros_like(ink.writing[window]), [(points - (left, top)).round().astype(np.int32)], (1,))
    mask = ink.writing[window] & inside
    _, stats = components(mask)
    stats = stats[stats[:, AREA] > ink.stroke**2]
    x, y = origin[0] * ink.scale + left, origin[1] * ink.scale + top
    stats = stats[np.argsort(stats[:, LEFT], kind="stable")] + np.array([x, y, 0, 0, 0], int)
    ruled = int(ink.rules[window].sum()) / max(1, int(mask.sum()))
    return Shapes(mask, stats, ink, cv2.connectedComponents(ink.specks[window])[0] - 1, ruled)
