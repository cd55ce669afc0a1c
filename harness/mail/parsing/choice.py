"""Choosing the destination among a piece's blocks: by layout, and by reading as few of them as settles it."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from hashlib import sha256

import numpy as np

from curate.core.records import Region
from harness.learning.calibration import log_softmax
from harness.mail.layout.blocks import WEIGHTS, Block, shipped
from harness.mail.layout.placement import Placement
from harness.mail.layout.writing import Writing
from harness.mail.parsing.gazetteer import CITY, NAME, STATE
from harness.mail.parsing.grammar import Line, interpret
from harness.mail.parsing.parser import LEGIBLE, MOST_LINES, Parse
from harness.mail.parsing.posteriors import posteriors_of
from harness.mail.parsing.wording import DESCRIPTIONS, wording_of
from harness.stages.crops import cut
from harness.stages.neural import pretrained
from harness.stages.protocols import Crop, Recognition

# A block is read if it is at least so likely, and until so many lines have been.
WORTH_READING, LONG_SHOT, MOST_READ = 0.03, 0.002, 16
# In nats of the layout's score.
RUNNER_UP = 4.0
# In nats of `Parse.support`.
PLACE_NAMED = 3.0
# Where a store's destinations lie is learnt on a grid of so many places a side.
PLACES = np.linspace(0.1, 0.9, 4)
TRAINED_FEATURES = 1 + len(PLACES) ** 2 + 3 + 4 + 2


@dataclass(frozen=True)
class Layout:
    """The stage that finds the destination on a whole piece."""

    weights: np.ndarray = field(default_factory=lambda: np.zeros(TRAINED_FEATURES))
    """What training on a store's pieces adds to the shipped scores: a weight for each column of `trained_features`."""

    @property
    def edition(self) -> str:
        return _edition()


@cache
def _edition() -> str:
    return sha256(WEIGHTS.read_bytes()).hexdigest()


def trained_features(blocks: list[Block]) -> np.ndarray:
    """For each block: its score, its nearness to each place, its style, its way up, its number of lines, and 1."""
    rows = np.zeros((len(blocks), TRAINED_FEATURES))
    for row, block in zip(rows, blocks, strict=True):
        across, down = np.exp(-(((block.place[:, None] - PLACES) / 0.22) ** 2))
        nearness = np.outer(down, across).ravel()
        row[:] = block.score / 10, *nearness, *block.style, *np.eye(4)[block.turns], np.log(len(block.lines)), 1
    return rows


class Choice:
    """A piece's blocks, with what has been read of them. The pretrained recognizer reads, as in fitting the weights."""

    def __init__(self, image: np.ndarray, writing: Writing, blocks: list[Block], layout: Layout) -> None:
        self.image, self.writing, self.blocks, self.layout = image, writing, blocks, layout
        self.parses: dict[int, Parse] = {}
        self.wording = np.zeros((len(blocks), len(DESCRIPTIONS)))
        self._refuted = np.zeros(len(blocks), bool)
        self._pipeline = pretrained("address")
        self._views: dict[int, np.ndarray] = {}
        self._read: dict[tuple[int, int], tuple[Crop, Recognition]] = {}
        self._interpreted: dict[tuple[int, ...], Line] = {}

    @property
    def features(self) -> np.ndarray:
        """What the shipped weights of the choice apply to, for each block. One that is unread has no wording."""
        return np.column_stack([[block.score for block in self.blocks], np.ones(len(self.blocks)), self.wording])

    @cached_property
    def layout_scores(self) -> np.ndarray:
        return self.features[:, :2] @ shipped()["choice"][:2] + trained_features(self.blocks) @ self.layout.weights

    @property
    def wording_scores(self) -> np.ndarray:
        """Blocks by `wording.DESCRIPTIONS`."""
        return self.wording * shipped()["choice"][2:]

    @property
    def probabilities(self) -> np.ndarray:
        """Of each block, and last, of there being no destination."""
        scores = np.where(self._refuted, -np.inf, self.layout_scores + self.wording_scores.sum(1))
        return np.exp(log_softmax(np.append(scores, 0)))

    @property
    def best(self) -> int:
        return max(self.parses, key=self.probabilities.__getitem__)

    @property
    def lines_read(self) -> int:
        return len(self._read)

    def search(self) -> None:
        """Read the likeliest block, and then any other that is still worth it."""
        self.read(int(self.probabilities[:-1].argmax()))
        while self.lines_read < MOST_READ:
            best, probabilities = self.best, self.probabilities[:-1]
            # A block that names a place can gain much by it, so more are tried while the best names none.
            worth = probabilities >= (WORTH_READING if self.parses[best].support > PLACE_NAMED else LONG_SHOT)
            # A block elsewhere, whose layout is nearly as good, may gain as much from its wording as the best did.
            least = max(self.layout_scores[best], RUNNER_UP / 2) - RUNNER_UP
            for index in np.flatnonzero(self.layout_scores > least).tolist():
                worth[index] |= not any(self.blocks[index].lines & self.blocks[other].lines for other in self.parses)
            for index in np.flatnonzero(probabilities > LONG_SHOT).tolist():
                # It costs next to nothing to weigh lines that have been read already.
                worth[index] |= all((self.blocks[index].turns, line) in self._read for line in self.blocks[index].lines)
            worth[list(self.parses)] = False
            worth &= ~self._refuted
            if not worth.any():
                return
            self.read(int(np.argmax(probabilities * worth + worth)))

    def placement(self, index: int) -> Placement:
        block = self.blocks[index]
        turned, outlines = Placement(block.turns), self.writing.lines.outlines[sorted(block.lines)]
        return replace(turned, lines=tuple(turned.to_view(outline, self.image.shape) for outline in outlines))

    def read(self, index: int) -> Parse:
        if index in self.parses:
            return self.parses[index]
        placement, members = self.placement(index), sorted(self.blocks[index].lines)
        turns = placement.turns
        if turns not in self._views:
            self._views[turns] = placement.view(self.image)
        regions = [Region(f"d{line}", "line", outline) for line, outline in zip(members, placement.lines, strict=True)]
        for line, region in zip(members, regions, strict=True):
            if (turns, line) not in self._read:
                crop = cut(self._views[turns], region)
                self._read[turns, line] = crop, self._pipeline.recognizer.recognize(crop)
        rows = [[members[at] for at in row] for row in self._pipeline.orderer.order(regions)]
        read = {number: [self._read[turns, line] for line in row] for number, row in enumerate(rows)}
        crops = [[crop for crop, _ in row] for row in read.values()]
        detected = [crop.region.polygon for row in crops for crop in row]
        parsed = Parse(placement, self._views[turns], self._pipeline, detected, crops, read)
        for number in range(len(rows))[: -MOST_LINES - 1 : -1]:
            if (key := (turns, *rows[number])) not in self._interpreted:
                self._interpreted[key] = interpret(number, posteriors_of(read[number]))
            parsed.lines.append(replace(self._interpreted[key], number=number))
        parsed.address = parsed.address_of(parsed.lines)
        self.parses[index], self.wording[index] = parsed, wording_of(parsed)
        if parsed.support > PLACE_NAMED and parsed.legibility > LEGIBLE:
            # Lines that read well and name a place do not lie another way up.
            own = self.blocks[index].lines
            self._refuted |= [block.turns != turns and len(block.lines & own) > 1 for block in self.blocks]
            self._refuted[list(self.parses)] = False
        return parsed

    def overlap(self, index: int, other: int) -> float:
        """The share of the smaller block's lines that both have, if they are the same way up."""
        one, two = self.blocks[index], self.blocks[other]
        return (one.turns == two.turns) * len(one.lines & two.lines) / min(len(one.lines), len(two.lines))

    def confidence(self) -> float:
        """That the best block is the destination, or differs from it only by lines that do not matter."""
        best, parsed = self.best, self.parses[self.best]
        country = parsed.address.probabilities().argmax()
        element = parsed.address.best([NAME, CITY, STATE], int(country))
        row = parsed.crops[element.line.number if element else -1]
        telling = {int(crop.region.id[1:]) for crop in row}
        total = 0.0
        for index, (block, probability) in enumerate(zip(self.blocks, self.probabilities.tolist(), strict=False)):
            if probability > 1e-4 and self.overlap(index, best):
                other = self.parses.get(index)
                agrees = other.address.probabilities().argmax() == country if other else telling <= block.lines
                total += probability * bool(agrees)
        return total
