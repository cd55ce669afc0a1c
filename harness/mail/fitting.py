"""Learning from evidence and labels. No image is read here, so a fit takes a fraction of a second."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from curate.countries import codes
from harness.mail import combination
from harness.mail.bayes import M, Tables, Vocabulary, log_normalized
from harness.mail.evidence import SOURCES, Evidence
from harness.mail.features import DESCRIPTIONS, feature_set
from harness.mail.gazetteer import default_priors

FOLDS = 5
# Six weights need no more pieces than this.
MOST_FOR_WEIGHTS = 6000
PIECES_AT_ONCE = 2000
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
    def of(cls, evidence: Sequence[Evidence], names: Sequence[str], vocabulary: Vocabulary | None = None) -> Pieces:
        rows = [[piece.features.get(name) for name in names] for piece in evidence]
        vocabulary = vocabulary or Vocabulary.of(rows, len(names))
        ratios = np.array([piece.ratios for piece in evidence], np.float16).reshape(-1, len(SOURCES), len(codes()))
        pictured = np.array([bool(piece.found) for piece in evidence], bool)
        return cls(tuple(names), vocabulary, vocabulary.encode(rows), ratios, pictured)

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
    faults: float = combination.USUAL_FAULTS
    """The estimated share of wrong labels."""
    confidences: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Of training pieces, out of fold, from the highest down."""

    @cached_property
    def columns(self) -> np.ndarray:
        """Each country's class in `tables`."""
        return _columns(self.known)

    @cached_property
    def priors(self) -> np.ndarray:
        """The default priors count for a piece each time that a new country turned up, so all stay routable."""
        counts = self.tables.sizes[self.columns] if self.tables else np.zeros(1)
        novel = len(self.known) + 1
        return (counts + novel * default_priors()) / (counts.sum() + novel)

    def encode(self, evidence: Sequence[Evidence]) -> Pieces:
        return Pieces.of(evidence, self.names, self.tables.vocabulary if self.tables else None)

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

    def chances(self, pieces: Pieces) -> np.ndarray:
        """Pieces by countries."""
        chances = np.empty((len(pieces), len(codes())), np.float32)
        for start in range(0, len(pieces), PIECES_AT_ONCE):
            rows = slice(start, start + PIECES_AT_ONCE)
            chances[rows] = np.exp(combination.log_chances(self.terms(pieces[rows]), self.weights).clip(-60))
        return chances

    def bayes_alone(self, pieces: Pieces) -> np.ndarray:
        """Log probabilities: pieces by `known` countries."""
        assert self.tables
        return log_normalized((self.tables.log_priors + self.tables.log_likelihoods(pieces.coded))[:, :-1])


def feature_names(evidence: Sequence[Evidence], features: str) -> list[str]:
    """The features of a set that these pieces have, and those of vectors made elsewhere."""
    present = set().union(*(piece.features for piece in evidence))
    return [*(name for name in feature_set(features) if name in present), *sorted(present - DESCRIPTIONS.keys())]


def labels_of(countries: Sequence[str | None]) -> np.ndarray:
    """Indexes into `codes()`, and -1 for no country."""
    index: dict[str | None, int] = {code: at for at, code in enumerate(codes())}
    return np.array([index.get(country, -1) for country in countries], int)


def folds_of(units: Sequence[Hashable], seed: int, count: int = FOLDS) -> np.ndarray:
    """A fold for each piece, of about equal sizes, that keeps every unit whole."""
    numbers: dict[Hashable, int] = {}
    unit = np.array([numbers.setdefault(name, len(numbers)) for name in units], int)
    sizes = np.bincount(unit)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold = np.empty(len(sizes), int)
    fold[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % count
    return fold[unit]


def counted(pieces: Pieces, labels: np.ndarray, m: M) -> Learned:
    """Naive Bayes and the priors alone."""
    if not len(pieces):
        return Learned()
    known = np.unique(labels)
    tables = Tables.count(pieces.vocabulary, pieces.coded, _columns(known)[labels], len(known) + 1, m)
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
    terms = np.concatenate([counted(pieces[rest], labels[rest], m).terms(pieces[own]) for own, rest in by_fold])
    first = counted(pieces, labels, m)
    weights, faults = combination.fit(terms, labels[rows], first.priors)
    chances = np.exp(combination.log_chances(terms, weights).clip(-60))

    # Reading needs no labels, so it can judge every piece. Where it could be, Naive Bayes was heard too.
    own = Learned().chances(pieces)[np.arange(len(pieces)), labels] if len(rows) < len(pieces) else np.ones(len(pieces))
    own = np.where(pieces.pictured, own, 1.0)
    own[rows] = chances[np.arange(len(rows)), labels[rows]]
    trusted = combination.chance_wrong(own, first.priors[labels], faults) < 0.9
    second = counted(pieces[trusted], labels[trusted], m) if trusted.any() else first
    return Learned(pieces.names, second.tables, second.known, weights, faults, -np.sort(-chances.max(1)))


def _columns(known: np.ndarray) -> np.ndarray:
    columns = np.full(len(codes()), len(known))
    columns[known] = range(len(known))
    return columns
