"""One probability that each value is wrong, from curate's own score and the answers of outside models.

Every model has an error model of its own, fitted here with no key, which gives each of its answers one likelihood if
the value is right and another if it is wrong. A model that guesses has the same in both cases, and so has no weight.
Models are not independent, so two more things are fitted: how often one repeats the mistake of curate or of an earlier
model, and how often it repeats a wrong value, as one that was trained on this truth does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit

from harness.learning.calibration import Prior, log_odds
from harness.learning.label_noise import USUAL_RATE, fit_label_noise, probability_wrong

SURE = 0.99
# All chosen, not fitted. This share of the values may be wrong in ways that curate's own check cannot see.
UNSEEN = 0.001
# Shifted rows can make most of a file wrong.
HIGHEST_RATE = 0.73
# Two independent mistakes are the same this often.
COINCIDE = 0.1
# Log odds. Of repeating a mistake: their slope on curate's own, their level, and their rise where an earlier model
# disagreed. Of repeating a wrong value: their level, and their rise where an earlier model did. Last, of making the
# same correction as another.
DEPENDENCE = Prior(
    mean=[0.6, -1, 2, -4, 2, 0.5],
    precision=[10, 0.5, 0.3, 0.5, 0.5, 1],
    low=[0, -9, 0, -9, 0, -3],
    high=[2, 2, 12, 9, 9, 2],
)
MOST_FITTED = 8000
CEILING = 0.995


class Value(NamedTuple):
    item: str
    region: str
    given: str | None
    """None where it is lacking."""
    typed: str = ""


class Errors(Protocol):
    """A model's answers beside the stored values, with a few parameters for how it errs."""

    def __getitem__(self, rows: np.ndarray) -> Self: ...

    def likelihoods(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each answer, if the stored value is right and if it is wrong."""

    def right(self, parameters: np.ndarray) -> np.ndarray:
        """The probability that each answer is right, by its confidence alone."""


@dataclass(frozen=True)
class ModelOutput:
    """What one model says of some `rows` of a field's values."""

    name: str
    rows: np.ndarray
    answers: list[str]
    stated: np.ndarray
    """Its confidences, with NaN for none."""
    errors: Errors
    prior: Prior


@dataclass(frozen=True)
class Pooled:
    wrong: np.ndarray
    """For each value. NaN where nothing judged it."""
    rate: float
    """Of wrong values, among those that curate's own check did not judge."""
    parameters: list[np.ndarray]
    """Of each model's error model."""


@dataclass(frozen=True)
class _Evidence:
    """A model's answers on stored values, and what was said of each before it."""

    rows: np.ndarray
    errors: Errors
    agrees: np.ndarray
    contested: np.ndarray
    """Whether another value has been suggested."""
    repeats: np.ndarray
    """Whether the answer is one of those suggestions."""
    own_odds: np.ndarray
    earlier: np.ndarray
    """Two columns: whether an earlier model disagreed, and whether one agreed."""

    def __getitem__(self, at: np.ndarray) -> "_Evidence":
        return _Evidence(*(own[at] for own in vars(self).values()))

    def likelihoods(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope, level, disagreed, echo, agreed, same = parameters[-6:]
        if_right, if_wrong = self.errors.likelihoods(parameters[:-6])
        misled = self.contested * expit(slope * self.own_odds + level + disagreed * self.earlier[:, 0])
        echoes, differs = expit(echo + agreed * self.earlier[:, 1]), self.contested & ~self.agrees
        if_right = if_right * np.where(differs, np.where(self.repeats, COINCIDE, 1 - COINCIDE), 1)
        if_wrong = if_wrong * np.where(differs, np.where(self.repeats, expit(same), expit(-same)), 1)
        return (1 - misled) * if_right + misled * self.repeats, (1 - echoes) * if_wrong + echoes * self.agrees


def pool(
    stored: Sequence[str | None],
    own_scores: np.ndarray,
    own_suggestions: Sequence[str],
    outputs: Sequence[ModelOutput],
    plain: Callable[[str], str],
) -> Pooled:
    """`own_scores` are curate's, with NaN where it has none. Two answers are the same if their `plain` forms are."""
    judged = ~np.isnan(own_scores)
    own_odds = log_odds(UNSEEN + (1 - UNSEEN) * np.nan_to_num(own_scores, nan=USUAL_RATE))
    by_model = _evidence(stored, log_odds(np.nan_to_num(own_scores, nan=USUAL_RATE)), own_suggestions, outputs, plain)
    priors = [Prior(*np.c_[output.prior.columns(), DEPENDENCE.columns()]) for output in outputs]
    fitted, rate = [prior.columns()[0] for prior in priors], USUAL_RATE
    log_ratios = np.zeros((len(outputs), len(stored)))

    def fit(evidence: _Evidence, prior: Prior, others: np.ndarray) -> tuple[np.ndarray, float]:
        sample = evidence[np.arange(0, len(evidence.rows), 1 + len(evidence.rows) // MOST_FITTED)]
        known, ratio, odds = (
            judged[sample.rows],
            np.exp(others[sample.rows].clip(-30, 30)),
            np.exp(own_odds[sample.rows]),
        )

        def likelihoods(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if_right, if_wrong = sample.likelihoods(parameters)
            # Where curate has a score, that stands in for the rate.
            either = if_right + odds * ratio * if_wrong
            return np.where(known, either, if_right), np.where(known, either, ratio * if_wrong)

        return fit_label_noise(likelihoods, prior, HIGHEST_RATE)

    # Each model is fitted beside the others, so the first is fitted again once those are known.
    for at in [*range(len(outputs)), *range(len(outputs) - 1)]:
        if len(by_model[at].rows):
            fitted[at], rate = fit(by_model[at], priors[at], log_ratios.sum(0) - log_ratios[at])
            if_right, if_wrong = by_model[at].likelihoods(fitted[at])
            ratios, rows = np.log(if_wrong + 1e-30) - np.log(if_right + 1e-30), by_model[at].rows
            # A third reading is no reason to drop curate's doubt.
            log_ratios[at, rows] = np.where(judged[rows] & ~by_model[at].agrees, ratios.clip(0), ratios)

    rates = np.where(judged, expit(own_odds), rate)
    wrong = CEILING * probability_wrong(np.ones(len(stored)), np.exp(log_ratios.sum(0).clip(-60, 60)), rates)
    answered = np.isin(np.arange(len(stored)), np.concatenate([evidence.rows for evidence in by_model]))
    return Pooled(np.where(answered, wrong, own_scores), rate, [own[:-6] for own in fitted])


def _evidence(
    stored: Sequence[str | None],
    own_odds: np.ndarray,
    own_suggestions: Sequence[str],
    outputs: Sequence[ModelOutput],
    plain: Callable[[str], str],
) -> list[_Evidence]:
    suggestions = [(plain(own),) if own else () for own in own_suggestions]
    earlier, by_model = np.zeros((len(stored), 2), bool), []
    for output in outputs:
        at = np.array([at for at, row in enumerate(output.rows) if stored[row] is not None], int)
        rows, facts = output.rows[at], np.zeros((3, len(at)), bool)
        for place, (row, own) in enumerate(zip(rows, at, strict=True)):
            answer = plain(output.answers[own])
            agrees = answer == plain(stored[row] or "")
            facts[:, place] = agrees, bool(suggestions[row]), answer in suggestions[row] and not agrees
            suggestions[row] += () if agrees else (answer,)
        by_model.append(_Evidence(rows, output.errors[at], facts[0], facts[1], facts[2], own_odds[rows], earlier[rows]))
        earlier[rows, facts[0].astype(int)] = True
    return by_model
