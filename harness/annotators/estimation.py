"""One field's likely true values and its annotators' error rates, from the answers and, if wanted, from a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from curate.audit.contract import AuditContext, NotApplicable
from curate.core.progress import track
from curate.store.answers import CellName
from harness.annotators.classes import class_questions
from harness.annotators.questions import Answered
from harness.annotators.texts import READER_GRADES, fold_of, text_questions
from harness.learning.dawid_skene import Fit, Question, fit_annotators

PLURALS = {"country": "countries", "label": "labels", "text": "texts"}


@dataclass(frozen=True)
class Estimate:
    values: Sequence[Answered]
    probabilities: list[dict[str, float]]
    """Of each value's candidates, the likeliest first. What they leave is for values that nobody named."""
    annotators: dict[str, int]
    """Each one's place in `fit`."""
    fit: Fit
    seen: dict[CellName, str] = field(default_factory=dict)
    """What the model makes of each image that it was asked about."""

    def likeliest(self) -> Iterator[tuple[Answered, str]]:
        return ((value, next(iter(own))) for value, own in zip(self.values, self.probabilities, strict=True))


def from_answers(name: str, values: Sequence[Answered]) -> Estimate:
    return _estimate(name, values, {}, {})


def with_model(context: AuditContext, name: str, first: Estimate) -> Estimate:
    """A better estimate than the `first`, which the model learns from. If no model can help, a note says why."""
    from harness.annotators.models import class_probabilities, text_readings

    provisional = {value.cell: as_typed(value, best) or best for value, best in first.likeliest()}
    try:
        if name == "text":
            readings = text_readings(context, first.values, provisional)
            return _estimate(name, first.values, readings, {cell: own.text for cell, own in readings.items()})
        predictions = class_probabilities(context, name, first.values, provisional)
        return _estimate(name, first.values, predictions, {cell: next(iter(own)) for cell, own in predictions.items()})
    except NotApplicable as cause:
        context.note(f"No model was consulted on the {PLURALS[name]}: {cause}.")
        return first


def as_typed(value: Answered, normal: str) -> str | None:
    """How the truth, or else most of the answers, spell this normalized value. None if none has it."""
    if normal == value.normal_truth:
        return value.truth.value
    typed = [vote.value for vote in value.votes if vote.normal == normal]
    return max(typed, key=typed.count, default=None)


def _estimate(
    name: str, values: Sequence[Answered], evidence: Mapping[CellName, Any], seen: dict[CellName, str]
) -> Estimate:
    names = sorted({vote.annotator for value in values for vote in value.votes})
    numbers = {annotator: number for number, annotator in enumerate(names)}
    candidates: list[list[str]] = []
    ordered = sorted(values, key=fold_of) if name == "text" else values

    def questions() -> Iterator[Question]:
        made = (text_questions if name == "text" else class_questions)(ordered, numbers, evidence)
        for own, question in track(made, "Comparing answers", len(values)):
            candidates.append(own)
            yield question

    fit = fit_annotators(questions(), len(numbers) + READER_GRADES * (name == "text"))
    probabilities = {
        value.cell: dict(sorted(zip(own, shares, strict=False), key=lambda pair: -pair[1]))
        for value, own, shares in zip(ordered, candidates, fit.probabilities, strict=True)
    }
    return Estimate(values, [probabilities[value.cell] for value in values], numbers, fit, seen)
