"""A line as any recognizer saw it, reduced to what names need: frame by frame, which letter or digit, if any."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from curate.core.bidi import even_spans, to_visual
from curate.core.geometry import as_polygon
from curate.core.records import Polygon
from curate.countries import fold
from harness.stages.crops import frame_of
from harness.stages.protocols import Crop, Recognition

# Symbol 0 is the blank, which spaces, punctuation and other alphabets join.
SYMBOLS = "-" + string.ascii_lowercase + string.digits
FIRST_DIGIT = SYMBOLS.index("0")
LOOKALIKES = "o0 l1 i1 il s5 z2 b6 g9 g6 b8 t7 q9 uv ao ij ce nh nm nr vy gq do"
LOOKALIKE_SHARE = 0.02
# An inverse temperature, chosen and not fitted: recognizers are overconfident on handwriting.
TEMPER = 0.85
FLOOR = 1e-4
NO_SPACE = 0.03


@dataclass(frozen=True)
class Posteriors:
    probabilities: np.ndarray
    """Frames by SYMBOLS."""
    spaces: np.ndarray
    """For each frame, the probability of a space or a punctuation mark."""
    edges: np.ndarray
    """For each frame, its top and its bottom point on the image."""

    @cached_property
    def softened(self) -> np.ndarray:
        """The probabilities, with room for the recognizer to be wrong."""
        probabilities = self.probabilities**TEMPER @ _lookalikes()
        return probabilities / probabilities.sum(1, keepdims=True) + FLOOR

    @cached_property
    def runs(self) -> np.ndarray:
        """For each character of the likeliest reading: its first frame, the frame after its last, and its symbol."""
        path = self.probabilities.argmax(1)
        starts = np.flatnonzero(np.diff(path, prepend=-1))
        runs = np.column_stack([starts, [*starts[1:], len(path)], path[starts]])
        return runs[runs[:, 2] > 0]

    @cached_property
    def text(self) -> str:
        """The likeliest reading, without spaces. Positions in a line count its characters."""
        return "".join(SYMBOLS[symbol] for symbol in self.runs[:, 2])

    @cached_property
    def confidences(self) -> np.ndarray:
        """The recognizer's, in each character."""
        return np.maximum.reduceat(self.probabilities[:, 1:].max(1), self.runs[:, 0]) if self.text else np.zeros(0)

    @cached_property
    def gaps(self) -> np.ndarray:
        """The probability of a space before each character, and after the last."""
        inner = np.maximum.reduceat(self.spaces, self.runs[:, 0])[:-1] if self.text else np.zeros(0)
        return np.array([1.0, *inner, 1.0][: len(self.text) + 1])

    @cached_property
    def breaks(self) -> np.ndarray:
        """Like `gaps`, but a word may also end at a digit, or, at a price, anywhere."""
        digits = np.pad(self.runs[:, 2] >= FIRST_DIGIT, 1)
        return np.maximum(np.sqrt(self.gaps), np.where(digits[1:] | digits[:-1], 0.3, NO_SPACE))

    def words(self) -> list[tuple[int, int]]:
        cuts = np.flatnonzero(self.gaps > 0.5).tolist()
        return list(pairwise(cuts))

    def spelt(self, start: int, end: int) -> str:
        """Those characters in capitals, with their spaces."""
        return "".join(" " * int(self.gaps[at] > 0.5) + self.text[at] for at in range(start, end)).strip().upper()

    def outline(self, start: int, end: int) -> Polygon:
        """Where those characters are. Each fires near its middle, so it reaches half a pitch further."""
        reach = round((self.runs[-1, 1] - self.runs[0, 0]) / len(self.runs) * 0.6)
        first = self.edges[max(0, self.runs[start, 0] - reach)]
        last = self.edges[min(len(self.edges), self.runs[end - 1, 1] + reach) - 1]
        return as_polygon(np.round([first[0], last[0], last[1], first[1]], 1))


def posteriors_of(line: Sequence[tuple[Crop, Recognition]]) -> Posteriors:
    """From a line's crops, left to right. A recognizer that has no frames gives two for each character."""
    tables, edges = [], []
    for crop, read in line:
        table, shares = _from_frames(read) if read.frames is not None else _from_text(read)
        # A blank frame opens each crop: a space, unless the crop is only a character.
        opening = np.eye(len(SYMBOLS) + 1)[0 if crop.region.kind == "glyph" else -1]
        tables += [opening[None], table]
        frame = frame_of(crop.region.polygon) if crop.region.polygon else np.zeros((4, 2))
        shares = np.clip([0, *shares], 0, 1)[:, None, None]
        edges.append((1 - shares) * frame[[0, 3]] + shares * frame[[1, 2]])
    table = np.concatenate(tables)
    table[:, 0] += table[:, -1]
    return Posteriors(table[:, :-1], table[:, -1], np.concatenate(edges))


def _from_frames(read: Recognition) -> tuple[np.ndarray, np.ndarray]:
    assert read.frames is not None
    first, last = getattr(read.likelihood, "extent", (0.0, 1.0))
    shares = first + (np.arange(len(read.frames)) + 0.5) / len(read.frames) * (last - first)
    return np.exp(read.frames.clip(-60)) @ _folding(read.alphabet), shares


def _from_text(read: Recognition) -> tuple[np.ndarray, np.ndarray]:
    count = len(read.text)
    sure = np.array(read.confidences or [read.confidence ** (1 / max(1, count))] * count).clip(0.2, 1)[:, None]
    text, order = to_visual(read.text)
    sure = sure[list(order)]
    table = np.zeros((2 * count, len(SYMBOLS) + 1))
    table[::2] = sure * _folding(text)[1:]
    table[::2, :-1] += (1 - sure) / len(SYMBOLS)
    table[1::2, 0] = 1
    spans = np.reshape(read.spans or even_spans(read.text), (count, 2))[list(order)]
    return table, np.column_stack([spans.mean(1), spans[:, 1]]).ravel()


@lru_cache(8)
def _folding(alphabet: str) -> np.ndarray:
    """From the blank and an alphabet to SYMBOLS, and a last column for spaces and punctuation."""
    plain = (fold(character)[:1] for character in alphabet)
    columns = [0, *(max(0, SYMBOLS.find(letter)) if letter else -1 for letter in plain)]
    return np.eye(len(SYMBOLS) + 1, dtype=np.float32)[columns]


@lru_cache(1)
def _lookalikes() -> np.ndarray:
    mixing = np.eye(len(SYMBOLS))
    for one, other in (map(SYMBOLS.index, pair) for pair in LOOKALIKES.split()):
        mixing[one, other] = mixing[other, one] = LOOKALIKE_SHARE
    # A digit amid a word is a misread letter far more often than one letter is another.
    mixing[FIRST_DIGIT:, :FIRST_DIGIT] *= 15
    return mixing
