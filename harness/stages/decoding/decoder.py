"""From frames to a text, with its alternatives, its characters' places, and confidences that mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.core.bidi import has_right_to_left
from harness.learning.calibration import Curve, log_odds, log_softmax, probability_of
from harness.learning.ctc import Frames, encode
from harness.learning.label_noise import MAX_WRONG_TEXTS, fit_curve
from harness.learning.rejection import summarized
from harness.stages.decoding.language import Language
from harness.stages.decoding.search import search
from harness.stages.protocols import Recognition
from harness.stages.scripts import in_logical_order, runs_right_to_left

ALTERNATIVES = 5


@dataclass(frozen=True)
class Hypotheses:
    """The likeliest texts of a line, best first, in visual order."""

    texts: list[str]
    shares: np.ndarray
    """Of the probability that they have between them."""
    runs: np.ndarray
    """The frames of each character of the best."""
    line_evidence: np.ndarray
    """Two log odds that the best is right: among the hypotheses, and under the frames alone."""
    character_evidence: np.ndarray
    """The same two, in a row for each of its characters."""


@dataclass(frozen=True)
class Decoder:
    """With the default curves, confidence is the frames' own probability."""

    language: Language = field(default_factory=lambda: Language({}))
    line_curve: Curve = (0.0, 1.0, 0.0)
    character_curve: Curve = (0.0, 1.0, 0.0)
    compounds: bool = False
    """Whether a line's confidence is at most the product of its characters', rather than the lowest of them."""
    held_back: tuple[float, ...] = ()
    """Its confidences in the lines that it was calibrated on."""

    def decode(self, frames: Frames, second: Frames | None = None) -> Recognition:
        """A second network's frames of the line have an equal say among the texts that the first's suggest."""
        found = self.hypotheses(frames, second)
        confidence, confidences = self._confidences(found)
        others = found.shares[1:] * min(confidence / found.shares[0], (1 - confidence) / (1 - found.shares[0] + 1e-9))
        read = Recognition(
            found.texts[0],
            confidence,
            confidences.tolist(),
            _spans(frames, found.runs),
            list(zip(found.texts[1:], others.tolist(), strict=True))[:ALTERNATIVES],
            likelihood=frames,
            frames=frames.log_probs,
            alphabet=frames.alphabet,
        )
        return in_logical_order(read, has_right_to_left(frames.alphabet) and self._right_to_left)

    def _confidences(self, found: Hypotheses) -> tuple[float, np.ndarray]:
        """Of the best text, and of each of its characters."""
        confidences = probability_of(found.character_evidence, self.character_curve)
        most = confidences.prod() if self.compounds else confidences.min(initial=1)
        return float(min(probability_of(found.line_evidence, self.line_curve), most)), confidences

    @cached_property
    def _right_to_left(self) -> bool:
        return runs_right_to_left(self.language.counts)

    def hypotheses(self, frames: Frames, second: Frames | None = None) -> Hypotheses:
        found = search(frames, self.language)
        texts, scores = list(found), np.array(list(found.values()))
        if second:
            scores = (scores + second(texts) + [self.language.score(text) for text in texts]) / 2
            ranks = np.argsort(-scores, kind="stable")
            texts, scores = [texts[rank] for rank in ranks], scores[ranks]
        shares, likelihood = np.exp(log_softmax(scores)), np.exp(min(0, scores[0] - self.language.score(texts[0])))
        runs = frames.align(texts[0])
        agreed = shares @ np.array([matches(texts[0], text) for text in texts])
        labels = encode(texts[0], frames.alphabet)
        peaks = [frames.log_probs[start:end, label].max() for (start, end), label in zip(runs, labels, strict=True)]
        line = log_odds(np.array([shares[0], likelihood]))
        return Hypotheses(texts, shares, runs, line, log_odds(np.column_stack([agreed, np.exp(peaks)])))

    def calibrated(self, lines: Sequence[tuple[Frames, str]]) -> "Decoder":
        """With curves fitted to lines that the head has not seen, and their true texts."""
        every = [(self.hypotheses(frames), truth) for frames, truth in lines]
        # A text that is nothing like the reading is more often the wrong text than a fair test.
        found = [pair for pair in every if Levenshtein.normalized_similarity(pair[0].texts[0], pair[1]) >= 0.4]
        if not found:
            return self
        line_evidence = np.array([own.line_evidence for own, _ in found])
        line_right = np.array([own.texts[0] == truth for own, truth in found])
        character_evidence = np.concatenate([own.character_evidence for own, _ in found])
        character_right = np.concatenate([matches(own.texts[0], truth) for own, truth in found])
        line_curve = fit_curve(line_evidence, line_right, MAX_WRONG_TEXTS)
        fitted = Decoder(self.language, line_curve, fit_curve(character_evidence, character_right))
        return replace(fitted, held_back=summarized([fitted._confidences(own)[0] for own, _ in every]))


# For want of lines to calibrate on. The line's curve is fitted by scripts/fit_constants.py. The characters' slope is
# chosen: the pretrained network is overconfident on handwriting, and more so in some languages than on the fitted set.
PRETRAINED_LINE_CURVE = (0.42, 0.82, -1.12)
CAUTIOUS = Decoder(line_curve=PRETRAINED_LINE_CURVE, character_curve=(0.0, 0.6, 0.0), compounds=True)


def matches(text: str, other: str) -> np.ndarray:
    """For each character of `text`, whether `other` has it in the same place."""
    same = np.zeros(len(text), bool)
    for start, _, size in Levenshtein.opcodes(text, other).as_matching_blocks():
        same[start : start + size] = True
    return same


def _spans(frames: Frames, runs: np.ndarray) -> list[tuple[float, float]]:
    """A character fires in a frame or two near its middle, so borders lie halfway between characters."""
    if not len(runs):
        return []
    middles = runs.mean(1) / len(frames.log_probs)
    pitch = np.median(np.diff(middles)) if len(runs) > 1 else 1.0
    borders = (middles[1:] + middles[:-1]) / 2
    starts = np.maximum([0, *borders], middles - 0.8 * pitch)
    ends = np.minimum([*borders, 1], middles + 0.8 * pitch)
    first, last = frames.extent
    shares = (first + np.column_stack([starts, ends]) * (last - first)).clip(0, 1)
    return [(start, end) for start, end in shares.tolist()]
