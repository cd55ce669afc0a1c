"""Weighing countries or labels against the user's own model: by its probabilities, else by its best guess."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding
from curate.splits.grouping import some
from harness.checks.external import Prediction, confidences, note_unjudged
from harness.evaluation.runs.predictions import NO_COUNTRY
from harness.learning.calibration import Prior, log_odds, probability_of
from harness.learning.label_noise import fit_label_noise, probability_wrong
from harness.stages.classifier.suspects import FEWEST, label_noise

# Chosen: how often a model with no stated confidence is taken to be right, until the labels say more.
UNSTATED = 0.97
CONFIDENT = 0.99
LEAST = 1e-4
# The curve that takes a stated confidence at its word.
AS_STATED = Prior(mean=[1, 0], precision=[4, 1], low=[0, -8], high=[4, 8])
Answer = tuple[str, str | None, Prediction]
"""An item, its stored value and the model's prediction."""


@dataclass(frozen=True)
class Assessment:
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


def assessments(context: AuditContext, field: str) -> list[Assessment]:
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
    unlearnt = _unlearnt(by_probabilities, by_best, field, Counter(given for _, given in rows))
    if unlearnt := unlearnt & {own.given for own in found}:
        context.note(f"Too few to judge, and your model never predicts them: {field} {some(sorted(unlearnt))}.")
    return [own for own in found if own.given not in unlearnt]


def _unlearnt(by_probabilities: list[Answer], by_best: list[Answer], field: str, counts: Counter) -> set[str]:
    """The rare classes that the model never predicts. Trained out of fold, it had few examples of them or none."""
    best = [(given, max(own := said.probabilities[field], key=own.__getitem__)) for _, given, said in by_probabilities]
    best += [(given, getattr(said.reading, field)) for _, given, said in by_best]
    if any(counts[name] == (name == given) for given, name in best):
        # It names a class that no other item has, so it learnt elsewhere.
        return set()
    # A bare answer does not show which classes the model knows, so a confident one is still taken.
    stated = confidences([said.reading.confidence for *_, said in by_best])
    suspects = [*by_probabilities, *compress(by_best, stated < CONFIDENT)]
    return {given for _, given, _ in suspects if given and counts[given] <= FEWEST} - {name for _, name in best}


def _by_probabilities(answered: Sequence[Answer], field: str) -> Iterator[Assessment]:
    names = sorted({name for *_, said in answered for name, own in said.probabilities[field].items() if own})
    column = {name: at for at, name in enumerate(names)}
    probabilities = np.array(
        [[prediction.probabilities[field].get(name, 0) for name in names] for *_, prediction in answered], np.float32
    )
    probabilities /= probabilities.sum(1, keepdims=True) + 1e-30
    classes = np.array([column.get(given or "", -1) for _, given, _ in answered])
    noise = label_noise(np.log(probabilities.clip(LEAST / len(names))), classes, classes >= 0)
    for at, (item, given, _) in enumerate(answered):
        # A model cannot judge a class that it does not know.
        if given is None or given in column:
            wrong = float(noise.wrong[at])
            yield Assessment(
                item, given, names[noise.other[at]], float(noise.other_probability[at]), wrong, wrong >= LISTED
            )


def _by_best(answered: Sequence[Answer], field: str) -> Iterator[Assessment]:
    """Either the label or the model is wrong: labels at one rate, and the model less as its confidence grows."""
    stated = confidences([prediction.reading.confidence for *_, prediction in answered])
    evidence = log_odds(np.nan_to_num(stated, nan=UNSTATED).clip(LEAST))[:, None]
    best = [getattr(prediction.reading, field) for *_, prediction in answered]
    labelled = np.array([given is not None for _, given, _ in answered])
    agrees = np.array([given == own for (_, given, _), own in zip(answered, best, strict=True)])
    others = max(1, len({*best, *(given for _, given, _ in answered)} - {None}) - 1)

    def likelihoods(curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        right = probability_of(evidence, curve)
        alike = (1 - right) / others
        return np.where(agrees, right, 1 - right), np.where(agrees, alike, 1 - alike)

    curve, rate = fit_label_noise(lambda curve: tuple(own[labelled] for own in likelihoods(curve)), AS_STATED)
    right, wrong = probability_of(evidence, curve), probability_wrong(*likelihoods(curve), rate)
    for at, (item, given, _) in enumerate(answered):
        # With no confidence to rank them by, every disagreement is worth a look.
        listed = not agrees[at] and (wrong[at] >= LISTED or np.isnan(stated[at]))
        yield Assessment(item, given, "" if agrees[at] else best[at], float(right[at]), float(wrong[at]), bool(listed))
