"""An outside model's countries or labels, and how likely each disagreement with the truth is to be its own error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from curate.audit.contract import AuditContext
from curate.core.text import some
from harness.checks.external import OutsideModel, confidences
from harness.checks.external.pooling import SURE, ModelOutput, Value
from harness.checks.unlabelled import lacking
from harness.evaluation.runs.predictions import NO_COUNTRY
from harness.learning.calibration import Prior, log_odds, probability_of
from harness.stages.classifier.suspects import FEWEST

# Chosen: how often a model with no stated confidence is taken to be right, until the labels say more.
UNSTATED = 0.97
LEAST = 1e-4
# How far a model's probabilities are believed about which of the other classes its error would hide.
RUNNERS_UP = 0.9
# The curve that takes a stated confidence at its word.
AS_STATED = Prior(mean=[1, 0], precision=[4, 1], low=[0, -8], high=[4, 8])


class _Answer(NamedTuple):
    row: int
    given: str | None
    best: str
    confidence: float | None
    given_share: float | None = None
    """The stored class's share of the probability that the best class leaves, if the model gives probabilities."""


@dataclass(frozen=True)
class Disagreements:
    """Either the label or the model is wrong, and the model is less often as its confidence grows."""

    agrees: np.ndarray
    confidence: np.ndarray
    """As a column of log odds."""
    plausible: np.ndarray
    """How many times as likely as any other class the stored one is to be mistaken for the model's answer."""
    other_classes: int

    def __getitem__(self, rows: np.ndarray) -> "Disagreements":
        return Disagreements(self.agrees[rows], self.confidence[rows], self.plausible[rows], self.other_classes)

    def right(self, parameters: np.ndarray) -> np.ndarray:
        return probability_of(self.confidence, parameters)

    def likelihoods(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        right = self.right(parameters)
        alike = (1 - right) / self.other_classes
        return np.where(self.agrees, right, (1 - right) * self.plausible), np.where(self.agrees, alike, 1 - alike)


def class_values(context: AuditContext, field: str) -> list[Value]:
    """Every stored class, and every item that lacks one. A misspelt country is lacking too."""
    wanted = lacking(context, field)
    rows = context.rows("id", field, "typed_country")
    return [
        Value(item, "", given, (typed or "") * (field == "country"))
        for item, given, typed in rows
        if given is not None or (item, "") in wanted or (field == "country" and _is_spelling(context, typed))
    ]


def class_output(context: AuditContext, model: OutsideModel, values: Sequence[Value], field: str) -> ModelOutput:
    known = {name for own in model.predictions.values() for name, p in own.probabilities.get(field, {}).items() if p}
    by_probabilities, by_best = [], []
    for row, value in enumerate(values):
        prediction = model.predictions.get(value.item)
        if prediction is None or prediction.reading.rejected:
            continue
        if total := sum((probabilities := prediction.probabilities.get(field, {})).values()):
            best = max(probabilities, key=probabilities.__getitem__)
            # A model cannot judge a class that it does not know.
            if value.given is None or value.given in known:
                left, own = total - probabilities[best], probabilities.get(value.given or "", 0)
                share = min(1, own / left) if left else None
                by_probabilities.append(_Answer(row, value.given, best, probabilities[best] / total, share))
        elif (best := getattr(prediction.reading, field)) not in (None, "", NO_COUNTRY):
            by_best.append(_Answer(row, value.given, best, prediction.reading.confidence))
    stated = confidences([own.confidence for own in by_best])
    by_best = [own._replace(confidence=confidence) for own, confidence in zip(by_best, stated, strict=True)]

    answers = [*by_probabilities, *by_best]
    # A bare answer does not show which classes the model knows, so a sure one is still taken.
    unsure = [*by_probabilities, *compress(by_best, stated < SURE)]
    if unlearnt := _unlearnt(answers, unsure, Counter(value.given for value in values)):
        context.note(f"Too few to judge, and {model.name} never predicts them: {field} {some(sorted(unlearnt))}.")
        answers = [own for own in answers if own.given not in unlearnt]

    others = max(1, len({name for own in answers for name in (own.given, own.best)} - {None}) - 1)
    stated = np.array([own.confidence for own in answers], float)
    shares = np.nan_to_num(np.array([own.given_share for own in answers], float), nan=1 / others)
    errors = Disagreements(
        np.array([own.given == own.best for own in answers], bool),
        log_odds(np.nan_to_num(stated, nan=UNSTATED).clip(LEAST))[:, None],
        1 + RUNNERS_UP * (shares * others - 1),
        others,
    )
    rows = np.array([own.row for own in answers], int)
    return ModelOutput(model.name, rows, [own.best for own in answers], stated, errors, AS_STATED)


def _is_spelling(context: AuditContext, typed: str | None) -> bool:
    from curate.countries import resolve

    return bool(typed) and resolve(typed or "", context.aliases).status != "missing"


def _unlearnt(answers: list[_Answer], unsure: list[_Answer], counts: Counter) -> set[str]:
    """The rare classes that the model never predicts. Trained out of fold, it had few examples of them or none."""
    if any(counts[own.best] == (own.best == own.given) for own in answers):
        # It names a class that no other item has, so it learnt elsewhere.
        return set()
    return {own.given for own in unsure if own.given and counts[own.given] <= FEWEST} - {own.best for own in answers}
