"""Weighing countries or labels against the user's own model: by its probabilities, else by its best guess."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from curate.audit.contract import LISTED, AuditContext, Finding
from harness.checks.external import Prediction, confidences, note_unjudged
from harness.evaluation.runs.predictions import NO_COUNTRY
from harness.stages.classifier.label_noise import PRIOR_RIGHT, PRIOR_WRONG, doubt

# How often a model that states no confidence is taken to be right, until its agreement with the labels says more.
UNSTATED = 0.97
LEAST = 1e-4
Answer = tuple[str, str | None, Prediction]
"""An item, its stored value and the model's prediction."""


@dataclass(frozen=True)
class Verdict:
    item: str
    given: str | None
    other: str
    """The model's best class besides the given one. Empty if it names none."""
    probability: float
    """That `other` is right, by the model alone."""
    wrong: float
    listed: bool

    def finding(self, field: str, named: str) -> Finding:
        reason = f"your model says {named} ({self.probability:.0%})" if self.other else "your model agrees"
        return Finding(self.item, "wrong", self.wrong, reason, field, self.given or "", self.other, listed=self.listed)


def verdicts(context: AuditContext, field: str) -> list[Verdict]:
    """For each item that the model answered, with or without a value of its own."""
    by_probabilities: list[Answer] = []
    by_best: list[Answer] = []
    rows = context.rows("id", field)
    for item, given in rows:
        prediction = context.predictions.get(item)
        if prediction is None or prediction.reading.rejected:
            continue
        if any(prediction.probabilities.get(field, {}).values()):
            by_probabilities.append((item, given, prediction))
        elif getattr(prediction.reading, field) not in (None, "", NO_COUNTRY):
            by_best.append((item, given, prediction))
    found = [
        *(_by_probabilities(by_probabilities, field) if by_probabilities else ()),
        *(_by_best(by_best, field) if by_best else ()),
    ]
    note_unjudged(context, field, sum(given is not None for _, given in rows) - sum(bool(own.given) for own in found))
    return found


def _by_probabilities(answered: Sequence[Answer], field: str) -> Iterator[Verdict]:
    names = sorted({name for *_, prediction in answered for name in prediction.probabilities[field]})
    column = {name: at for at, name in enumerate(names)}
    probabilities = np.array(
        [[prediction.probabilities[field].get(name, 0) for name in names] for *_, prediction in answered], np.float32
    )
    probabilities /= probabilities.sum(1, keepdims=True) + 1e-30
    classes = np.array([column.get(given or "", -1) for _, given, _ in answered])
    doubts = doubt(np.log(probabilities.clip(LEAST / len(names))), classes, classes >= 0)
    for at, (item, given, _) in enumerate(answered):
        # A model cannot judge a class that it does not know.
        if given is None or given in column:
            wrong = float(doubts.wrong[at])
            yield Verdict(
                item, given, names[doubts.other[at]], float(doubts.other_probability[at]), wrong, wrong >= LISTED
            )


def _by_best(answered: Sequence[Answer], field: str) -> Iterator[Verdict]:
    """Either the label or the model is wrong. Labels go wrong at one rate, and the model less as it is surer."""
    stated = confidences([prediction.reading.confidence for *_, prediction in answered])
    confidence = logit(np.nan_to_num(stated, nan=UNSTATED).clip(LEAST, 1 - LEAST))
    best = [getattr(prediction.reading, field) for *_, prediction in answered]
    labelled = np.array([given is not None for _, given, _ in answered])
    agrees = np.array([given == own for (_, given, _), own in zip(answered, best, strict=True)])
    others = max(1, len({*best, *(given for _, given, _ in answered)} - {None}) - 1)

    def cases(guess: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probabilities that the model is right; and of what was seen, with the label right and with it wrong."""
        right, rate = expit(guess[0] * confidence + guess[1]), expit(guess[2])
        alike = (1 - right) / others
        return right, (1 - rate) * np.where(agrees, right, 1 - right), rate * np.where(agrees, alike, 1 - alike)

    def nll(guess: np.ndarray) -> float:
        _, sound, with_error = cases(guess)
        prior = PRIOR_WRONG * np.log(expit(guess[2])) + PRIOR_RIGHT * np.log(expit(-guess[2]))
        return 2 * (guess[0] - 1) ** 2 + guess[1] ** 2 / 2 - prior - np.log(sound + with_error)[labelled].sum()

    right, sound, with_error = cases(minimize(nll, [1, 0, -3], bounds=[(0, 4), (-8, 8), (-7, 0)]).x)
    wrong = with_error / (with_error + sound)
    for at, (item, given, _) in enumerate(answered):
        # With no confidence to rank them by, every disagreement is worth a look.
        listed = not agrees[at] and (wrong[at] >= LISTED or np.isnan(stated[at]))
        yield Verdict(item, given, "" if agrees[at] else best[at], float(right[at]), float(wrong[at]), bool(listed))
