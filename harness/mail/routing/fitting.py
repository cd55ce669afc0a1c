"""Learning from evidence and labels. No image is read here, so a fit takes a fraction of a second."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from curate.countries import codes
from harness.learning.calibration import log_softmax
from harness.learning.label_noise import USUAL_RATE, class_likelihoods, fit_softmax, probability_wrong
from harness.mail.bayes.classifier import M, Tables, Vocabulary
from harness.mail.bayes.features import DESCRIPTIONS, feature_set
from harness.mail.parsing.gazetteer import default_priors
from harness.mail.routing import combination
from harness.mail.routing.evidence import SOURCES, Evidence

# The weights need no more pieces than this.
MOST_FOR_WEIGHTS = 6000
PIECES_AT_ONCE = 2000
# Out of fold, a country with only so many pieces is hardly learnt.
RARE = 2
# Features are far from independent, so Naive Bayes may not rule a country out by more nats than this.
BAYES_FLOOR = -25.0


@dataclass(frozen=True)
class Pieces:
    """Evidence as arrays, a row a piece."""

    names: tuple[str, ...]
    vocabulary: Vocabulary
    coded: np.ndarray
    ratios: np.ndarray
    pictured: np.ndarray
    """False for a piece that is only a vector."""

    @classmethod
    def of(cls, evidence: Iterable[Evidence], features: str = "all") -> Pieces:
        """With the features of a set that these pieces have, and those of vectors made elsewhere.

        The evidence streams by, since as objects it takes six times the memory.
        """
        wanted = feature_set(features)
        columns: dict[str, list[str | None]] = defaultdict(list)
        ratios, pictured = bytearray(), list[bool]()
        for piece in evidence:
            for name, value in piece.features.items():
                columns[name] += [*[None] * (len(pictured) - len(columns[name])), value and sys.intern(value)]
            ratios += piece.ratios.tobytes()
            pictured.append(bool(piece.found))
        names = (*(name for name in wanted if name in columns), *sorted(columns.keys() - DESCRIPTIONS.keys()))
        vocabulary = Vocabulary.of(columns[name] for name in names)
        coded = np.zeros((len(pictured), len(names)), np.int32)
        for at, (name, numbers) in enumerate(zip(names, vocabulary.numbers, strict=True)):
            coded[: len(columns[name]), at] = [numbers.get(value, 0) for value in columns[name]]
        stacked = np.frombuffer(ratios, np.float16).reshape(-1, len(SOURCES), len(codes()))
        return cls(names, vocabulary, coded, stacked, np.array(pictured, bool))

    def __len__(self) -> int:
        return len(self.coded)

    def __getitem__(self, rows: np.ndarray | slice) -> Pieces:
        return Pieces(self.names, self.vocabulary, self.coded[rows], self.ratios[rows], self.pictured[rows])


@dataclass(frozen=True)
class Learned:
    """All that training gives. Countries are indexes into `codes()`."""

    names: tuple[str, ...] = ()
    tables: Tables | None = None
    """Its classes are `known`, and then one without samples that stands for every other country."""
    known: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    weights: np.ndarray = field(default_factory=combination.UNTRAINED.copy)
    noise_rate: float = USUAL_RATE
    """The estimated share of wrong labels."""
    confidences: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Of training pieces, out of fold, from the highest down."""

    @cached_property
    def columns(self) -> np.ndarray:
        """Each country's class in `tables`."""
        columns = np.full(len(codes()), len(self.known))
        columns[self.known] = range(len(self.known))
        return columns

    @cached_property
    def priors(self) -> np.ndarray:
        """The default priors count for a piece each time that a new country turned up, so all stay routable."""
        counts = self.tables.sizes[self.columns] if self.tables else np.zeros(1)
        novel = len(self.known) + 1
        return (counts + novel * default_priors()) / (counts.sum() + novel)

    def encode(self, evidence: Evidence) -> Pieces:
        """One piece, in the vocabulary of training."""
        vocabulary = self.tables.vocabulary if self.tables else Vocabulary(())
        coded = vocabulary.encode([map(evidence.features.get, self.names)])
        return Pieces(self.names, vocabulary, coded, evidence.ratios[None], np.array([bool(evidence.found)]))

    def terms(self, pieces: Pieces) -> np.ndarray:
        """Pieces by `combination.TERMS` by countries."""
        terms = np.zeros((len(pieces), len(combination.TERMS), len(codes())), np.float32)
        terms[:, 0] = np.log(self.priors)
        terms[:, 1:4] = pieces.ratios
        if self.tables:
            logs = self.tables.log_likelihoods(pieces.coded)
            logs = np.maximum(logs - logs.max(1, keepdims=True), BAYES_FLOOR)
            terms[np.arange(len(pieces)), np.where(pieces.pictured, 4, 5)] = logs[:, self.columns]
        return terms

    def probabilities(self, pieces: Pieces) -> Iterator[np.ndarray]:
        """Of each country, piece by piece."""
        for start in range(0, len(pieces), PIECES_AT_ONCE):
            terms = self.terms(pieces[start : start + PIECES_AT_ONCE])
            yield from np.exp(combination.log_probabilities(terms, self.weights).clip(-60))

    def bayes_alone(self, pieces: Pieces) -> np.ndarray:
        """Log probabilities: pieces by `known` countries."""
        assert self.tables
        return log_softmax((self.tables.log_priors + self.tables.log_likelihoods(pieces.coded))[:, :-1])


def labels_of(countries: Sequence[str | None]) -> np.ndarray:
    """Indexes into `codes()`, and -1 for no country."""
    index: dict[str | None, int] = {code: at for at, code in enumerate(codes())}
    return np.array([index.get(country, -1) for country in countries], int)


def counted(pieces: Pieces, labels: np.ndarray, chosen: np.ndarray, m: M) -> Learned:
    """Naive Bayes and the priors alone, from the pieces that `chosen` marks."""
    if not chosen.any():
        return Learned()
    known, classes = np.unique(labels[chosen], return_inverse=True)
    tables = Tables.count(pieces.vocabulary, pieces.coded[chosen], classes, len(known) + 1, m)
    return Learned(pieces.names, tables, known, combination.START)


def learn(pieces: Pieces, labels: np.ndarray, folds: np.ndarray, m: M, judged: np.ndarray | None = None) -> Learned:
    """Fit everything, the weights out of fold, and then count again without the labels that are probably wrong.

    `judged` marks the pieces that may be predicted out of fold to fit the weights. Default: all.
    A piece of fold -1 takes part only in the final count.
    """
    if not len(pieces):
        return Learned()
    rows = np.flatnonzero((folds >= 0) & (True if judged is None else judged))
    rows = rows[:: len(rows) // MOST_FOR_WEIGHTS + 1]
    by_fold = [(rows[folds[rows] == fold], (folds != fold) & (folds >= 0)) for fold in np.unique(folds[rows])]
    rows = np.concatenate([own for own, _ in by_fold])
    terms = np.concatenate([counted(pieces, labels, rest, m).terms(pieces[own]) for own, rest in by_fold])
    first = counted(pieces, labels, np.ones(len(pieces), bool), m)
    # From a vector alone, a rare country is seldom found. That shows a weak model, and not a wrong label.
    share = first.priors[labels] * (pieces.pictured | (np.bincount(labels)[labels] > RARE))
    weights, rate = fit_softmax(terms, labels[rows], share[rows], combination.PRIOR)
    probabilities = np.exp(combination.log_probabilities(terms, weights).clip(-60))

    # Reading needs no labels, so it can judge every piece. Those that fitted the weights have Naive Bayes too.
    own = np.ones(len(pieces))
    if len(rows) < len(pieces):
        own[:] = [read[label] for read, label in zip(Learned().probabilities(pieces), labels, strict=True)]
        own[~pieces.pictured] = 1
    own[rows] = probabilities[np.arange(len(rows)), labels[rows]]
    trusted = probability_wrong(*class_likelihoods(own, share), rate) < 0.9
    second = counted(pieces, labels, trusted, m) if trusted.any() else first
    return Learned(pieces.names, second.tables, second.known, weights, rate, -np.sort(-probabilities.max(1)))
