"""What the audit's out-of-fold models see in the images, once they have learnt from a first consensus."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curate.audit.contract import AuditContext, NotApplicable
from curate.core.records import Record
from curate.store import Store
from curate.store.answers import CellName
from harness.annotators.classes import ClassProbabilities
from harness.annotators.questions import Answered
from harness.annotators.texts import READER_GRADES, Reading

LIKELIEST = 3
# A text that people agree on is read only to learn how good the reader is.
MOST_AGREED_READ = 600
FLOOR = 1e-5


def class_probabilities(
    context: AuditContext, field: str, values: Sequence[Answered], provisional: Mapping[CellName, str]
) -> dict[CellName, ClassProbabilities]:
    """For the values whose image a model can judge. Raises NotApplicable if there is no such model."""
    from harness.learning.calibration import log_softmax
    from harness.stages.classifier.suspects import beats_guessing, judgeable, label_noise

    context = replace(context, store=_Provisional(context.store, provisional))
    names, labels, classes, scores, folds = (_label_scores if field == "label" else _country_scores)(context)
    judged = judgeable(classes, folds) if field == "label" else classes >= 0
    if not beats_guessing(classes[judged], scores.argmax(axis=1)[judged]):
        raise NotApplicable("it cannot tell their classes apart")
    inverse_temperature = label_noise(scores, classes, judged).inverse_temperature
    # The country model reads names, so it knows every country. The classifier knows the classes that it has seen.
    known = {labels[at]: int(at) for at in (np.unique(classes[judged]) if field == "label" else range(len(labels)))}
    rows = {name: at for at, name in enumerate(names) if classes[at] >= 0}
    predictions: dict[CellName, ClassProbabilities] = {}
    for value in values:
        answers = [vote.normal for vote in value.votes]
        if value.cell[0] in rows and all(answer in known for answer in answers):
            probabilities = np.exp(log_softmax(inverse_temperature * scores[rows[value.cell[0]]].astype(float)))
            wanted = [*np.argsort(-probabilities, kind="stable")[:LIKELIEST].tolist(), *map(known.__getitem__, answers)]
            predictions[value.cell] = {labels[at]: float(probabilities[at]) for at in wanted}
    return predictions


def text_readings(
    context: AuditContext, values: Sequence[Answered], provisional: Mapping[CellName, str]
) -> dict[CellName, Reading]:
    """For the values whose writing can be read. Raises NotApplicable if there are none."""
    from harness.checks.texts.conventions import conventions_of
    from harness.checks.texts.entries import entries_of
    from harness.checks.texts.fold_models import fold_models_for
    from harness.checks.texts.out_of_fold import OutOfFoldScorer

    context = replace(context, store=_Provisional(context.store, provisional))
    agreed = [value.cell for value in values if len(value.votes) > 1 == len({vote.normal for vote in value.votes})]
    spared = random.Random(context.seed).sample(agreed, max(0, len(agreed) - MOST_AGREED_READ))
    wanted = {value.cell[:2] for value in values} - {cell[:2] for cell in spared}
    entries = entries_of(context)
    if not (unread := [replace(entry, text=None) for entry in entries if (entry.item, entry.region) in wanted]):
        raise NotApplicable("none has an image with writing on it")
    conventions, capitals = conventions_of(context, [entry.text for entry in entries if entry.text])
    judged = OutOfFoldScorer(context, *fold_models_for(context, entries, conventions)).judged(unread)
    confidences = [own.confidence for own in judged]
    grades = np.searchsorted(np.quantile(confidences, np.arange(1, READER_GRADES) / READER_GRADES), confidences)
    declared = context.store.normalization()
    return {
        (entry.item, entry.region, "text"): Reading(declared(own.reading.upper() if capitals else own.reading), grade)
        for entry, own, grade in zip(unread, judged, grades.tolist(), strict=True)
        if own.reading.strip()
    }


_Scores = tuple[Sequence[str], Sequence[str], np.ndarray, np.ndarray, np.ndarray]
"""The items and the classes by name; each item's class, or -1 if it cannot be judged; its scores; and its fold."""


def _label_scores(context: AuditContext) -> _Scores:
    from harness.checks.labels import held_out_scores
    from harness.stages.classifier.model import numbered

    items = [row for row in context.rows("id", "image", "label") if row[1] and row[2]]
    if not items:
        raise NotApplicable("none has an image")
    labels, classes = numbered(label for *_, label in items)
    if len(labels) < 2:
        raise NotApplicable("the images have fewer than two different labels")
    names, images, _ = zip(*items, strict=True)
    found = held_out_scores(context, names, images, labels, classes)
    return names, labels, np.where(found["inked"], classes, -1), found["scores"], found["folds"]


def _country_scores(context: AuditContext) -> _Scores:
    from curate.countries import codes
    from harness.mail.routing.fitting import Pieces, labels_of, learn
    from harness.mail.routing.model import DEFAULT_M
    from harness.mail.routing.stored import evidence_in, mail_records

    if not (records := [record for record in mail_records(context.records()) if "country" in record.fields]):
        raise NotApplicable("none has an image")
    pieces = Pieces.of(evidence_in(context.store, records))
    classes = np.where(pieces.coded.any(1), labels_of([record.fields["country"] for record in records]), -1)
    folds = np.array([context.folds.fold[record.id] for record in records])
    scores = np.zeros((len(records), len(codes())), np.float32)
    for fold in np.unique(folds[classes >= 0]):
        rest, own = (np.flatnonzero(side & (classes >= 0)) for side in (folds != fold, folds == fold))
        learned = learn(pieces[rest], classes[rest], folds[rest], DEFAULT_M)
        scores[own] = np.log(np.array([*learned.probabilities(pieces[own])]) + FLOOR)
    return [record.id for record in records], codes(), classes, scores, folds


class _Provisional(Store):
    """A store as it would read if some cells had other values. It shares the other's connections."""

    def __init__(self, store: Store, values: Mapping[CellName, str]) -> None:
        vars(self).update(vars(store))
        self._values = values
        self._fields = {field for _, _, field in values}

    def rows(self, columns: Sequence[str], *arguments: Any, **options: Any) -> list[tuple[Any, ...]]:
        if self._fields.isdisjoint(columns):
            return super().rows(columns, *arguments, **options)
        return [
            tuple(self._values.get((item, "", name), value) for name, value in zip(columns, row, strict=True))
            for item, *row in super().rows(["id", *columns], *arguments, **options)
        ]

    def records(self, *arguments: Any, **options: Any) -> Iterator[Record]:
        return self._overlaid(super().records(*arguments, **options))

    def _overlaid(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            for field in self._fields:
                if (value := self._values.get((record.id, "", field))) is not None:
                    record.fields[field] = value
            for region in record.regions or ():
                region.text = self._values.get((record.id, region.id, "text"), region.text)
            yield record
