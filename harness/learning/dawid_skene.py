"""Inferring true values and annotators' error rates together, by expectation maximization (Dawid and Skene, 1979).

Each question has a few candidates for its true value, so classes and texts are treated alike. An answer that is not
the candidate is explained by errors: one for a class, and one for each stretch in which two texts differ. What is
learnt about an annotator never comes from the question that it is applied to.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

# All chosen, not fitted. Before any evidence, an annotator is wrong once in ten answers, and that is worth five.
PRIOR_WRONG, PRIOR_ANSWERS = 0.5, 5.0
# The overall rate is worth so many answers to the rate in one context.
CONTEXT_PRIOR = 30.0
# So many errors of any kind are added to those that were seen, so that one coincidence makes no habit.
PRIOR_ERRORS = 5.0
# The share of questions on which a model says nothing of use starts at one in a hundred, and that is worth a hundred.
PRIOR_MISLED, PRIOR_QUESTIONS = 1.0, 100.0
MOST_ROUNDS, TOLERANCE = 300, 2e-5
# Where two people only check each other, more rounds would lay each kind of disagreement on one of them, at random.
CONFUSION_ROUNDS = 6
Z_95 = 1.96


class Error(NamedTuple):
    """One way in which an answer differs from a candidate."""

    group: Hashable
    """The frequencies of a group's kinds add up to 1. For classes, it is the true class."""
    kind: Hashable
    base: float
    """Its log probability before anything is learnt."""
    share: float = 0.0
    """The log probability of this very error among those of its kind, such as at this place in the text."""


class Candidate(NamedTuple):
    prior: float
    """Its log probability before the answers, up to a constant for the question."""
    errors: Sequence[Sequence[Error] | None]
    """For each answer: None if it is the candidate, else how it differs. With no errors, `prior` allows for that."""
    context: int = -1
    """Annotators may err more in some contexts than in others, such as on one class or on long texts."""
    by_model: float | None = None
    """The prior by a model that has seen the image, on the same scale."""


class Question(NamedTuple):
    annotators: Sequence[int]
    candidates: Sequence[Candidate]
    informative: bool = True
    """False if nothing can bear its one answer out, so that it says nothing of the annotator."""


@dataclass(frozen=True)
class Fit:
    probabilities: list[list[float]]
    """Of each question's candidates."""
    checked: np.ndarray
    """By annotator: the answers to informative questions."""
    wrong: np.ndarray
    """How many of those are expected to be wrong."""
    excess_variance: np.ndarray
    """Of each rate: how much more it has than if the answers had been checked against a known truth."""


def rate_interval(rate: float, checked: int, excess_variance: float) -> tuple[float, float]:
    """Wilson's 95% interval, widened on each side for not knowing the truth."""
    middle, scale = rate + Z_95**2 / (2 * checked), 1 + Z_95**2 / checked
    half = Z_95 * (rate * (1 - rate) / checked + Z_95**2 / (4 * checked**2)) ** 0.5
    below, above = (hypot(rate - (middle + side) / scale, Z_95 * excess_variance**0.5) for side in (-half, half))
    return max(0.0, rate - below), min(1.0, rate + above)


def fit_annotators(questions: Iterable[Question], annotators: int) -> Fit:
    """Annotators are numbered from 0. There must be a question.

    The rates are fitted first. Then the confusions and the rates by context are fitted with them.
    """
    table = _Table(questions)
    confusions = _Confusions(table, annotators)
    state, errors = _State(table, annotators), confusions.unlearnt()
    for _ in range(MOST_ROUNDS):
        before = state.rates
        state.update(before[table.annotator], errors)
        if abs(state.rates - before).max() < TOLERANCE:
            break
    plain_rates, excess = state.rates, _excess_variance(table, state)

    in_context = _OthersSum(table.question[table.candidate], table.annotator, table.context)
    for _ in range(CONFUSION_ROUNDS):
        overall, weights = state.rates[table.annotator], state.weights
        local = (in_context(weights * table.wrong) + CONTEXT_PRIOR * overall) / (in_context(weights) + CONTEXT_PRIOR)
        state.update(np.where(table.context < 0, overall, local), confusions.learnt(weights))
    # The information is that of the plain model, so its distance from the full one is uncertainty too.
    excess += (state.rates - plain_rates) ** 2
    flat, ends = state.posterior.tolist(), [*table.starts[1:].tolist(), len(state.posterior)]
    probabilities = [flat[start:end] for start, end in zip(table.starts.tolist(), ends, strict=True)]
    return Fit(probabilities, state.checked.round(), state.wrong, excess)


class _Table:
    """The questions as flat arrays: of candidates, of pairs of a candidate and an answer, and of errors."""

    def __init__(self, questions: Iterable[Question]) -> None:
        candidates: list[tuple[float, ...]] = []
        pairs: list[tuple[int, ...]] = []
        errors: list[tuple[float, ...]] = []
        informative, groups, kinds = [], dict[Hashable, int](), dict[Hashable, int]()
        for number, question in enumerate(questions):
            informative.append(question.informative)
            for prior, explained, context, by_model in question.candidates:
                for annotator, own in zip(question.annotators, explained, strict=True):
                    for group, kind, base, share in own or ():
                        numbers = groups.setdefault(group, len(groups)), kinds.setdefault((group, kind), len(kinds))
                        errors.append((len(pairs), *numbers, base, share))
                    pairs.append((len(candidates), annotator, context, own is not None))
                candidates.append((number, prior, prior if by_model is None else by_model))
        self.informative = np.array(informative)
        numbered, self.prior, self.by_model = np.array(candidates, float).T.copy()
        self.question = numbered.astype(int)
        self.starts = np.flatnonzero(np.diff(self.question, prepend=-1))
        self.candidate, self.annotator, self.context, wrong = np.array(pairs, int).reshape(-1, 4).T.copy()
        self.wrong = wrong.astype(bool)
        columns = np.array(errors, float).reshape(-1, 5).T
        (self.pair, self.group, self.kind), (self.base, self.share) = columns[:3].astype(int), columns[3:].copy()

    def normalized(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores - np.maximum.reduceat(scores, self.starts)[self.question])
        return odds / np.add.reduceat(odds, self.starts)[self.question]


class _State:
    """The candidates' probabilities, and the rates that follow from them."""

    def __init__(self, table: _Table, annotators: int) -> None:
        self._table = table
        self._counted, self._has_model = table.informative[table.question], table.by_model != table.prior
        self._misled = PRIOR_MISLED / PRIOR_QUESTIONS
        self.rates = np.full(annotators, PRIOR_WRONG / PRIOR_ANSWERS)

    def update(self, pair_rates: np.ndarray, errors: np.ndarray) -> None:
        """One round, given each pair's error rate and the log probability of its errors."""
        table = self._table
        fallback = table.prior + np.log(self._misled)
        prior = np.logaddexp(table.by_model + np.log1p(-self._misled), fallback)
        likelihood = np.log(np.where(table.wrong, pair_rates, 1 - pair_rates)) + errors
        self.posterior = table.normalized(prior + np.bincount(table.candidate, likelihood, len(prior)))
        self.weights = (self.posterior * self._counted)[table.candidate]
        self.checked = np.bincount(table.annotator, self.weights, len(self.rates))
        self.wrong = np.bincount(table.annotator, self.weights * table.wrong, len(self.rates))
        self.rates = (self.wrong + PRIOR_WRONG) / (self.checked + PRIOR_ANSWERS)
        judged = self.posterior * self._has_model
        self._misled = (judged @ np.exp(fallback - prior) + PRIOR_MISLED) / (judged.sum() + PRIOR_QUESTIONS)


class _OthersSum:
    """For each row, the sum of a weight over the rows of other questions that have the same keys."""

    def __init__(self, questions: np.ndarray, *keys: np.ndarray) -> None:
        self._same = np.zeros(len(questions), int)
        for key in keys:
            self._same = self._refined(key)
        self._own = self._refined(questions)

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        return (np.bincount(self._same, weights)[self._same] - np.bincount(self._own, weights)[self._own]).clip(0)

    def _refined(self, key: np.ndarray) -> np.ndarray:
        return np.unique(self._same * (key.max(initial=0) + 2) + key + 1, return_inverse=True)[1]


class _Confusions:
    """Which errors each annotator makes: a fitted mixture of any error, everyone's usual ones, and their own."""

    def __init__(self, table: _Table, annotators: int) -> None:
        self._table, self._annotator = table, table.annotator[table.pair]
        questions = table.question[table.candidate[table.pair]]
        self._sums = [
            (_OthersSum(questions, *who, table.kind), _OthersSum(questions, *who, table.group))
            for who in ((), (self._annotator,))
        ]
        self._mixture = np.full((3, annotators), 1 / 3)
        self._counts = np.bincount(table.pair, minlength=len(table.candidate))

    def unlearnt(self) -> np.ndarray:
        """For each pair, the log probability of its errors, given that the answer is wrong."""
        return self._of_pairs(self._table.base, np.zeros(len(self._counts)))

    def learnt(self, pair_weights: np.ndarray) -> np.ndarray:
        table, weights = self._table, pair_weights[self._table.pair]
        if not len(weights):
            return self.unlearnt()
        # As multiples of exp(share), since a long text's errors are too unlikely for floating point.
        base = np.exp((table.base - table.share).clip(-600))
        parts = np.array(
            [
                base,
                *(
                    (alike(weights) + PRIOR_ERRORS * base) / (every(weights) + PRIOR_ERRORS)
                    for alike, every in self._sums
                ),
            ]
        )
        parts *= self._mixture[:, self._annotator]
        total = parts.sum(0)
        shares = 1 + np.array([self._by_annotator(self._annotator, weights * part / total) for part in parts])
        self._mixture = shares / shares.sum(0)
        return self._of_pairs(np.log(total) + table.share, pair_weights)

    def _of_pairs(self, errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        found = np.bincount(self._table.pair, errors, len(self._counts)).astype(float)
        if self._counts.max(initial=0) > 1:
            # After each error, another follows with a probability of the annotator's own.
            annotator, further = self._table.annotator, (self._counts - 1).clip(0)
            more, every = (self._by_annotator(annotator, weights * own) for own in (further, self._counts))
            again = ((more + 1) / (every + 3))[annotator]
            found += (further * np.log(again) + np.log1p(-again)) * (self._counts > 0)
        return found

    def _by_annotator(self, annotator: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(annotator, weights, self._mixture.shape[1])


def _excess_variance(table: _Table, state: _State) -> np.ndarray:
    """From the Fisher information, taken as the sum over questions of the outer products of their gradients."""
    from scipy.sparse import csr_array

    rates, shape = state.rates, (len(table.informative), len(state.rates))
    spread = rates * (1 - rates)
    slopes = state.weights * (table.wrong - rates[table.annotator]) / spread[table.annotator]
    gradients = csr_array((slopes, (table.question[table.candidate], table.annotator)), shape)
    # The prior's wrong answers are one more observation, without which a faultless annotator would have none.
    information = (gradients.T @ gradients).toarray() + np.diag(PRIOR_WRONG / rates**2)
    return (np.linalg.inv(information).diagonal() - spread / (state.checked + PRIOR_ANSWERS)).clip(0)
