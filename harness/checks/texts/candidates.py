"""A stored text's candidates: the readings, and the small edits that they hint at, each with its evidence."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from curate.cache import Arrays, pack_json, unpack_json
from curate.core.bidi import has_right_to_left, to_logical, to_visual
from curate.core.records import Outline, Polygon
from curate.core.text import Normalization, differences
from harness.checks.texts.entries import Writing
from harness.checks.texts.error_model import ErrorKind, error_between, with_error
from harness.checks.texts.reading import CHARACTER_BONUS, LANGUAGE_WEIGHT, Reader
from harness.learning.calibration import log_softmax
from harness.learning.ctc import Frames
from harness.stages.backbones.protocol import Features
from harness.stages.crops import frame_of, slice_of
from harness.stages.scripts import LogicalLikelihood, layouts_of

CANDIDATES = 6
READINGS, HINTING_READINGS, MOST_HINTS = 10, 4, 40
# Below this log likelihood for each character, one text fits no worse than another.
FLOOR = -20.0
EVIDENCE = ("odds", "shortfall", "fit", "own fit", "best fit", "language", "error", "longer", "length", "constant")
"""The columns of a candidate's evidence, which `_candidates` describes."""


@dataclass(frozen=True)
class Candidates:
    """A row for each candidate, padded to CANDIDATES with error -1."""

    texts: list[str]
    errors: np.ndarray
    evidence: np.ndarray


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a reader makes of one piece of writing and its text. Texts are normalized."""

    reading: str
    confidence: float
    """The log probability of the reading, not yet calibrated."""
    gap: float
    """By how many nats the reading beats the text."""
    candidates: list[str]
    places: list[Polygon]
    """Where on the image each candidate differs, if that is known."""
    errors: np.ndarray
    """A row for the text, then one for each copy with a planted error. A column for each candidate, or -1."""
    evidence: np.ndarray
    mends: np.ndarray
    """Which candidates of each planted copy are the text that it was made from."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Judgement":
        reading, confidence, gap, candidates, places = unpack_json(arrays["meta"])
        return cls(reading, confidence, gap, candidates, places, arrays["errors"], arrays["evidence"], arrays["mends"])


def judgement_arrays(reader: Reader, stored: str | None, writing: Writing) -> Arrays:
    """A `Judgement`, as the cache keeps it."""
    conventions, language = reader.conventions, reader.language
    text = conventions(stored or "")
    right_to_left = reader.right_to_left(text)
    # Laid end to end, the lines make one long line of their own direction.
    lines = writing.lines[::-1] if right_to_left else writing.lines
    frames = reader.frames(lines, "".join(layouts_of(text)))
    scorer = _Scorer(reader, frames, right_to_left)
    readings = scorer.readings(text)
    worth = np.array([scorer.likelihood[own] + language.score(scorer.visual(own)) for own in readings])
    readings = [readings[rank] for rank in np.argsort(-worth, kind="stable")]
    confidence = float(log_softmax(worth).max() + scorer.likelihood[readings[0]] / 2)

    copies = [] if stored is None else [text]
    draw = random.Random(f"{text} {readings[0]}")
    for _ in range(int(reader.plants + draw.random()) if text else 0):
        other = to_logical(draw.choice(reader.texts or [text[::-1]])).text
        if (copy := with_error(text, other, draw)) != text:
            copies.append(copy)
    hidden = _hidden_places(stored or "", conventions)
    found = [_candidates(copy, readings, scorer, hidden) for copy in copies] or [_candidates("", [""], scorer, [])]
    shown, *others = map(scorer.visual, [text, *found[0].texts[:3]])
    meta = [
        _broken(readings[0], frames, lines, right_to_left),
        confidence,
        float(worth.max() - scorer.likelihood[text] - language.score(shown)),
        found[0].texts,
        _places(shown, others, frames, writing.outline) if readings[0] != text else [],
    ]
    return {
        "meta": pack_json(meta),
        "errors": np.array([own.errors for own in found], np.int8),
        "evidence": np.array([own.evidence for own in found], np.float16),
        "mends": np.array(
            [[candidate == text for candidate in (*own.texts, *[None] * CANDIDATES)[:CANDIDATES]] for own in found]
        ),
    }


class _Scorer:
    """Log probabilities of texts under one line's frames and under the language model, each worked out once.

    Texts are in logical order here, since that is how they were typed, and so how they go wrong.
    """

    def __init__(self, reader: Reader, frames: Frames, right_to_left: bool) -> None:
        self._reader, self._frames, self._right_to_left = reader, frames, right_to_left
        self._likelihoods = LogicalLikelihood(frames) if has_right_to_left(frames.alphabet) else frames
        self.likelihood: dict[str, float] = {}
        self.language: dict[str, float] = {}
        self._ligatures: dict[str, str] = {}

    def visual(self, text: str) -> str:
        return to_visual(text, self._right_to_left).text

    def readings(self, text: str) -> list[str]:
        """Where `text` is one of several that look alike on the paper, it stands for them."""
        layouts, seen = layouts_of(text), self._reader.language.search(self._frames)[:READINGS]
        written = [text if own in layouts else to_logical(own, self._right_to_left).text for own in seen]
        conventions = self._reader.conventions
        usual = [conventions(own) for own in written]
        # Where œ counts as oe, an image that shows the one is no evidence against the other.
        self._ligatures = {same: one for one in sorted(set("".join(written))) if len(same := conventions(one)) > 1}
        self.add([*written, *usual])
        for own, same in zip(written, usual, strict=True):
            self.likelihood[same] = max(self.likelihood[same], self.likelihood[own])
        return list(dict.fromkeys(usual))

    def add(self, texts: Sequence[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self.likelihood]:
            likelihoods = self._likelihoods(new)
            for same, one in self._ligatures.items():
                likelihoods = np.maximum(likelihoods, self._likelihoods([text.replace(same, one) for text in new]))
            for text, likelihood in zip(new, likelihoods.tolist(), strict=True):
                self.likelihood[text] = max(likelihood, FLOOR * (len(text) + len(self._frames.log_probs) / 2))
                self.language[text] = self._reader.language.log_probability(self.visual(text))


def _candidates(text: str, readings: list[str], scorer: _Scorer, hidden: list[int]) -> Candidates:
    hints = dict.fromkeys(hint for reading in readings[:HINTING_READINGS] for hint in _hints(text, reading))
    texts = list(dict.fromkeys([text, *readings, *list(hints)[:MOST_HINTS]]))
    scorer.add(texts)
    fit, language = (np.array([known[own] for own in texts]) for known in (scorer.likelihood, scorer.language))
    lengths = np.array([len(own) for own in texts])
    errors, probability = np.array([(-1, 0), *(error_between(own, text) for own in texts[1:])]).T
    worth = fit + LANGUAGE_WEIGHT * language + CHARACTER_BONUS * lengths
    # Another line's text is as likely as that text is in the language.
    probability[errors == ErrorKind.UNRELATED] = language[0]
    if hidden:
        errors[[not _differs_in_sight(text, own, hidden) for own in texts]] = -1
    ranked = [at for at in np.argsort(-worth - 0.7 * probability, kind="stable") if errors[at] >= 0][:CANDIDATES]
    best = worth.argmax()
    columns = [
        # By the image, the language and the error together, as if all three were exactly modelled.
        _tempered(worth - worth[0] + probability),
        # A candidate that is itself unlike the reading shows only that the writing is hard to read.
        _tempered(worth - worth[best]),
        _tempered(fit),
        _tempered(fit[0]),
        _tempered(15 * fit.max() / (lengths[best] + 2)),
        _tempered(language - language[0]),
        _tempered(probability),
        _tempered(lengths - lengths[0]),
        np.log((lengths[0] + 2) / 20),
        1,
    ]
    evidence, kinds = np.zeros((CANDIDATES, len(EVIDENCE))), np.full(CANDIDATES, -1)
    evidence[: len(ranked)], kinds[: len(ranked)] = (
        np.column_stack(np.broadcast_arrays(*columns))[ranked],
        errors[ranked],
    )
    return Candidates([texts[at] for at in ranked], kinds, evidence)


def _tempered(nats: np.ndarray) -> np.ndarray:
    """A network's certainty means less and less as it grows."""
    return 2 * np.sign(nats) * np.log1p(abs(nats) / 2)


def _hints(text: str, reading: str) -> Iterator[str]:
    """The text with just one of the reading's differences taken over, or one character of that."""
    edits: list[tuple[int, int, str]] = []
    pieces = differences(text, reading)
    for piece, end in zip(pieces, accumulate(len(piece.first) for piece in pieces), strict=True):
        if not piece.same:
            edits.append((end - len(piece.first), end, piece.second))
    if (extra := len(reading) - len(text)) > 1:
        edits += [(len(text), len(text), reading[-extra + more :]) for more in (-1, 0, 1)]
        edits += [(0, 0, reading[: extra + more]) for more in (-1, 0, 1)]
    for start, end, new in list(edits):
        if 1 < max(end - start, len(new)) <= 3:
            edits += [(at, at + 1, one) for at in range(start, end) for one in ("", *new)]
            edits += [(at, at, one) for at in (start, end) for one in new]
    return (" ".join((text[:start] + new + text[end:]).split()) for start, end, new in edits)


def _hidden_places(stored: str, conventions: Normalization) -> list[int]:
    """Where in the normalized text the image shows something that is skipped, such as a crossed-out word."""
    if not (conventions.skip and Normalization(skip=conventions.skip).has_markup(stored)):
        return []
    edits = Levenshtein.editops(stored.lower(), Normalization(skip=conventions.skip)(stored).lower())
    return sorted({edit.dest_pos for edit in edits})


def _differs_in_sight(text: str, candidate: str, hidden: list[int]) -> bool:
    edits = Levenshtein.editops(text, candidate)
    beside = sum(min(abs(edit.src_pos - place) for place in hidden) <= 2 for edit in edits)
    return not beside or len(edits) - beside > len(text) / 2


def _places(text: str, candidates: list[str], frames: Frames, outline: Outline) -> list[Polygon]:
    """The texts are in visual order."""
    if not outline[0]:
        return []
    first, last = frames.extent
    frame, places = frame_of(*outline), []
    for candidate in candidates:
        # The candidate is what the image shows. A text that is cut short would be stretched over the whole line.
        middles = np.array([0, *frames.align(candidate).mean(1) / len(frames.log_probs), 1])
        shares = (first + middles * (last - first)).clip(0, 1)
        start = Prefix.similarity(text, candidate)
        end = len(candidate) - Postfix.similarity(text[start:], candidate[start:])
        # From the middle of the character before to that of the one after.
        places.append(slice_of(frame, shares[start], shares[end + 1]))
    return places


def _broken(reading: str, frames: Frames, lines: Sequence[Features], right_to_left: bool) -> str:
    """With a line break for each space that stands between two lines."""
    if len(lines) < 2:
        return reading
    seams = np.cumsum([len(line.values) + 2 for line in lines]) - 2
    visual = to_visual(reading, right_to_left)
    runs = zip(reading, frames.align(visual.text)[visual.restored()], strict=True)
    return "".join("\n" if one == " " and ((a <= seams) & (seams < b)).any() else one for one, (a, b) in runs)
