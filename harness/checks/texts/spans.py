"""Cutting a text and its line's frames into spans of a word or a few, at the spaces on which the two agree.

A slip is local. Judging it within its span is quick, and keeps it apart from how well the rest of the line is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness.checks.texts.reading import NEVER, Reader
from harness.learning.ctc import Frames
from harness.stages.decoding.search import search

READINGS = 8
# Below this log likelihood for each character, one text fits no worse than another.
FLOOR = -20.0
# A space is an anchor if the characters on both sides of it agree too, or so many in a row with it.
AGREEING = 5
# A letter is tried in a span if some frame gives it this log probability.
POSSIBLE, MOST_LETTERS = -8.0, 12
# And a reading is made of characters that have this one.
LIKELY = -5.0


class Span(NamedTuple):
    start: int
    end: int
    """In the text."""
    first: int
    last: int
    """The first frame and the one after the last. They take in the spaces at either end."""


@dataclass(frozen=True)
class Stretch:
    """Some of a line's frames, and the log likelihoods there of texts in visual order, each worked out once."""

    reader: Reader
    frames: Frames
    before: str
    after: str
    """The space at either end, if there is one."""

    def fits(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._fits]:
            padded = [self.before + text + self.after for text in new]
            found = self.frames(padded)
            # Where œ counts as oe, an image that shows the one is no evidence against the other.
            for same, one in self._ligatures.items():
                found = np.maximum(found, self.frames([text.replace(same, one) for text in padded]))
            for text, fit in zip(new, found.tolist(), strict=True):
                self._fits[text] = max(fit, FLOOR * (len(text) + len(self.frames.log_probs) / 2))
        return np.array([self._fits[text] for text in texts])

    @cached_property
    def path(self) -> str:
        """What the frames say, with no language model."""
        return self.reader.conventions(self.frames.best_path())

    @cached_property
    def readings(self) -> list[str]:
        # The search is dear, and the word list's neighbours stand in for the readings that this leaves out.
        likely = np.where(self.frames.log_probs > LIKELY, self.frames.log_probs, NEVER)
        found = list(search(Frames(likely, self.frames.alphabet), self.reader.language, wide=True))[:READINGS]
        return list(dict.fromkeys([*map(self.reader.conventions, found), self.path]))

    @cached_property
    def letters(self) -> list[str]:
        """Those that may be there, in lower case."""
        peaks = self.frames.log_probs[:, 1:].max(0)
        found = (self.frames.alphabet[at].lower() for at in np.argsort(-peaks)[: (peaks > POSSIBLE).sum()])
        return [one for one in dict.fromkeys(found) if one.isalpha()][:MOST_LETTERS]

    @cached_property
    def _ligatures(self) -> dict[str, str]:
        seen = sorted(set(self.frames.best_path()))
        return {same: one for one in seen if not one.isascii() and len(same := self.reader.conventions(one)) > 1}

    @cached_property
    def _fits(self) -> dict[str, float]:
        return {}


class Line:
    """One line's frames, to which several texts may be held."""

    def __init__(self, reader: Reader, frames: Frames) -> None:
        self.reader, self.frames = reader, frames
        self._path = frames.best_path()
        self._runs = frames.align(self._path).tolist()
        self._stretches: dict[tuple[int, int], Stretch] = {}

    def whole(self, text: str) -> Span:
        return Span(0, len(text), 0, len(self.frames.log_probs))

    def spans(self, text: str) -> list[Span]:
        anchors = [(-1, 0, 0)]
        for at, seen, size in Levenshtein.opcodes(text, self._path).as_matching_blocks():
            for step in range(size):
                inside = 0 < seen + step < len(self._path) - 1
                if text[at + step] == " " and inside and (0 < step < size - 1 or size >= AGREEING):
                    first, last = self._runs[seen + step]
                    anchors.append((at + step, first, last))
        anchors.append((len(text), 0, len(self.frames.log_probs)))
        return [Span(left[0] + 1, right[0], left[1], right[2]) for left, right in pairwise(anchors)]

    def stretch(self, span: Span) -> Stretch:
        key = span.first, span.last
        if key not in self._stretches:
            rows = self.frames.log_probs[span.first : span.last]
            before, after = " " * (span.first > 0), " " * (span.last < len(self.frames.log_probs))
            self._stretches[key] = Stretch(self.reader, Frames(rows, self.frames.alphabet), before, after)
        return self._stretches[key]
