"""Every candidate in a corpus as a row of evidence: its own measures, beside how well its hand is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from harness.checks.texts.judging import Judgement
from harness.checks.texts.measuring import Measures
from harness.checks.texts.reading import CHARACTER_BONUS, LANGUAGE_WEIGHT

EVIDENCE = (
    *("odds", "image", "language", "error", "shortfall", "fit", "own fit", "confidence", "fluency", "word", "own word"),
    *("rest", "image by rest", "hand", "confusion", "edge", "edge by word", "name", "name by word", "longer", "length"),
    *("image for an edit", "share edited", "shorter", "shorter at edge", "shorter by hand", "image by fit", "constant"),
)
"""The columns, which `Evidence.of` describes."""
# A text that is planted on another line is one that the language model has learnt, which would give it away.
OF_WHOLE_LINES = (
    "image by fit",
    "shortfall",
    "image",
    "fit",
    "confidence",
    "fluency",
    "word",
    "hand",
    "length",
    "image for an edit",
    "share edited",
    "shorter",
    "constant",
)
# A hand's legibility starts from the corpus's, and a line's from its hand's, with the weight of so many characters.
HAND_PRIOR, LINE_PRIOR = 100, 10
SMALL_EDITS, SURE_READING = 2, 3
# Nats. Cramped writing may have too few frames for its text, which would otherwise be endless evidence against it.
MOST_FOR_AN_EDIT = 12


class Size(IntEnum):
    """Each has its own weights."""

    SMALL = 0
    LARGE = 1
    WHOLE = 2


@dataclass(frozen=True)
class Evidence:
    """The arrays have a row for each candidate. A site's candidates are together."""

    values: np.ndarray
    kinds: np.ndarray
    sizes: np.ndarray
    lines: np.ndarray
    sites: np.ndarray
    planted: np.ndarray
    mends: np.ndarray
    hands: np.ndarray
    """A number for each line."""

    @classmethod
    def of(cls, judged: Sequence[Judgement], hands: Sequence[str]) -> "Evidence":
        hand = np.unique(hands, return_inverse=True)[1]
        counts = np.array([len(own.sites) for own in judged])
        lines, firsts = np.repeat(np.arange(len(judged)), counts), np.cumsum(counts) - counts
        measures, sites, confusions, mends = (
            np.concatenate([getattr(own, name) for own in judged])
            for name in ("measures", "sites", "confusions", "mends")
        )
        of = SimpleNamespace(**dict(zip(Measures._fields, measures.astype(np.float32).T, strict=True)))
        planted = np.arange(len(lines)) - firsts[lines] >= np.array([len(own.edits) for own in judged])[lines]
        starts = (np.diff(sites, prepend=-1) != 0) | (np.diff(lines, prepend=-1) != 0)

        # By the reader's own confidence, which holds even where all of a hand's texts are wrong.
        doubts, lengths = np.array([(-own.confidence, len(own.reading) + 1) for own in judged]).T
        of_hand = _by_hand(doubts, lengths, hand)
        skipped = _by_hand(np.array([len(own.visual) - len(own.reading) for own in judged]).clip(0, 5), lengths, hand)
        rest = _legibility((of.rest_misfit + LINE_PRIOR * of_hand[lines]) / (of.rest_length + LINE_PRIOR))
        # A line that is read surely is legible, however many slips its text has.
        rest = np.maximum(rest, _legibility(SURE_READING * doubts / lengths)[lines])
        image, longer = np.minimum(of.fit - of.own_fit, MOST_FOR_AN_EDIT * of.edits), of.length - of.own_length
        rare = 1 - of.own_word / 10
        columns = [
            # By the image, the language and the error together, as if all three were exactly modelled.
            tempered(image + LANGUAGE_WEIGHT * of.language + CHARACTER_BONUS * longer + of.error),
            tempered(image),
            tempered(of.language),
            tempered(of.error) + 3,
            # A candidate that is itself unlike the reading shows only that the writing is hard to read.
            tempered(-of.shortfall),
            tempered(of.fit),
            tempered(of.fit - image),
            _legibility(-of.fit / (of.length + 2)),
            2 * (of.fluency + 2.5),
            of.word / 3 - 2,
            3 * rare,
            rest,
            tempered(image) * rest / 4,
            _legibility(of_hand[lines]),
            # A difference that other hands show too is the reader's habit or the edition's, and no slip.
            np.log1p(_elsewhere(confusions, hand[lines], starts & ~planted & (image > 0)) * 1000 / (len(judged) + 200)),
            of.at_edge,
            of.at_edge * rare,
            of.in_name,
            of.in_name * rare,
            tempered(longer) / 2,
            np.log((of.own_length + 2) / 10),
            tempered(image / of.edits),
            2 * of.edits / np.maximum(of.length, of.own_length),
            # The reader passes over what it cannot read, and most of all where a line is cramped or cut at its end.
            tempered(-longer).clip(0),
            tempered(-longer).clip(0) * of.at_edge,
            tempered(-longer).clip(0) * np.log(skipped[lines] / 0.02 + 0.25) / 2,
            # Evidence counts in full only where the candidate is read surely.
            tempered(image) * np.exp(of.fit / 2) / 2,
            np.ones(len(lines)),
        ]
        sizes = np.where(of.whole, Size.WHOLE, np.where(of.edits > SMALL_EDITS, Size.LARGE, Size.SMALL))
        values = np.array(columns, np.float32).T
        values[np.ix_(sizes == Size.WHOLE, [name not in OF_WHOLE_LINES for name in EVIDENCE])] = 0
        return cls(values, of.kind.astype(int), sizes, lines, np.cumsum(starts) - 1, planted, mends, hand)

    def column(self, name: str) -> np.ndarray:
        return self.values[:, EVIDENCE.index(name)]

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first row of each site."""
        return np.flatnonzero(np.diff(self.sites, prepend=-1))


def tempered(nats: np.ndarray) -> np.ndarray:
    """A network's certainty means less and less as it grows."""
    return 2 * np.sign(nats) * np.log1p(abs(nats) / 2)


def _by_hand(amounts: np.ndarray, lengths: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """For each line, the amount for each character of its hand."""
    usual = amounts.sum() / lengths.sum()
    return ((np.bincount(hands, amounts) + HAND_PRIOR * usual) / (np.bincount(hands, lengths) + HAND_PRIOR))[hands]


def _legibility(misfit: np.ndarray) -> np.ndarray:
    """From nats for each character. It is about 0 for a line with one error in ten characters, and at most 2.4."""
    return -np.log(misfit.clip(0) + 0.02) - 1.5


def _elsewhere(keys: np.ndarray, groups: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each row, how many of the counted rows in other groups have its key."""

    def alike(values: np.ndarray) -> np.ndarray:
        numbers = np.unique(values, return_inverse=True)[1]
        return np.bincount(numbers, counted)[numbers]

    return alike(keys) - alike(groups.astype(np.int64) << 32 | keys)
