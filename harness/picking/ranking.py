"""Which unlabelled items would teach most, and a model's guess at each."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from curate.core.progress import track
from curate.core.records import Record, text_of
from curate.imaging.picture import Picture
from curate.parallel import batched
from curate.store import Store
from harness.learning.calibration import log_softmax
from harness.models.model import Model, pretrained_model
from harness.models.prediction_cache import attempts
from harness.models.suggesting import Guesser
from harness.picking.selection import MOST_KNOWN, by_coverage, by_variance
from harness.stages.classifier import Features, train_classifier
from harness.stages.protocols import InputKind, Reading

# The most that are looked at, or so many for each one to pick if that is more. More would be slower, and no better.
MOST_DESCRIBED, MOST_READ, LEAST_CHOICE = 50_000, 3000, 5
MOST_LEARNT = 3000
# A lead of this much over the second class, in the classifier's scores, divides an item's weight by e.
MARGIN = 0.15
RUN = 3


class Candidate(NamedTuple):
    id: str
    image: str
    writer: str | None


class Ranked(NamedTuple):
    id: str
    guess: str
    confidence: float | None


def rank_labels(
    store: Store, candidates: Sequence[Candidate], known: Sequence[str], count: int, seed: int
) -> list[Ranked]:
    """By a classifier of the `known` items that have labels; with none, by how well the items stand for the rest.

    Both lists are in random order. Items that are `known` with no label are waiting for one.
    """
    candidates = candidates[: max(MOST_DESCRIBED, LEAST_CHOICE * count)]
    records = [record for record in store.records(ids=known[:MOST_LEARNT], regions=False) if record.image]
    vectors, seen = (_vectors(store, [own.image or "" for own in side]) for side in (candidates, records))
    inked = np.flatnonzero(vectors.any(axis=1))
    if not len(inked):
        return []
    candidates, vectors = [candidates[at] for at in inked.tolist()], vectors[inked]
    records = [record for record, own in zip(records, seen, strict=True) if record.fields.get("label") and own.any()]
    if len({record.fields["label"] for record in records}) < 2:
        chosen = [candidates[at] for at in by_variance(vectors, np.ones(len(vectors)), seen[:MOST_KNOWN], count)]
        readings = _readings(store, Guesser(store).model_for("label")[1] or pretrained_model("character"), chosen)
        return [Ranked(own.id, read.label or "", read.confidence) for own, read in zip(chosen, readings, strict=True)]

    model = train_classifier(
        lambda: zip(records, _pictures(store, [own.image or "" for own in records]), strict=True), seed
    )
    leads = (
        np.partition(model.learner.scores(part), -2, axis=1)[:, -2:]
        for part in np.array_split(vectors, 1 + len(vectors) // 2000)
    )
    doubt = np.concatenate([np.exp((top[:, 0] - top[:, 1]) / MARGIN) for top in leads])
    places = by_variance(vectors, doubt, seen[:MOST_KNOWN], count)
    probabilities = np.exp(log_softmax(model.inverse_temperature * model.learner.scores(vectors[places])))
    return [
        Ranked(candidates[at].id, model.labels[own.argmax()], float(own.max()))
        for at, own in zip(places, probabilities, strict=True)
    ]


def rank_readings(
    store: Store, field: str, kind: InputKind, candidates: Sequence[Candidate], known: Sequence[str], count: int
) -> list[Ranked]:
    """For texts and countries, by the store's newest model that reads them, else by the pretrained one."""
    candidates = candidates[: max(MOST_READ // (10 if kind == "page" else 1), LEAST_CHOICE * count)]
    model = (Guesser(store).model_for(field)[1] or pretrained_model(kind)).for_kind(kind)
    read = [
        (candidate, reading)
        for candidate, reading in zip(candidates, _readings(store, model, candidates), strict=True)
        # What shows no writing teaches nothing.
        if getattr(reading, field) and (field != "text" or any(map(str.isalnum, reading.text or "")))
    ]
    tokens = [_tokens(field, getattr(reading, field), candidate.writer) for candidate, reading in read]
    covered = (
        _tokens(field, value_of(own, field) or "", own.groups.get("writer"))
        for own in store.records(ids=known[: 10 * MOST_LEARNT])
    )
    doubt = [1.05 - (reading.confidence or 0) for _, reading in read]
    return [
        Ranked(read[at][0].id, getattr(read[at][1], field), read[at][1].confidence)
        for at in by_coverage(tokens, doubt, covered, count)
    ]


def value_of(record: Record, field: str) -> str | None:
    return text_of(record) if field == "text" else record.fields.get(field)


def _tokens(field: str, value: str, writer: str | None) -> dict[Hashable, float]:
    """A country; or a text's runs of letters, and its letters in this writer's hand."""
    if field != "text":
        return {value: 1, (writer,): 0.5}
    runs = [value[at : at + size] for size in range(1, RUN + 1) for at in range(len(value) - size + 1)]
    return dict.fromkeys([*runs, *((writer, letter) for letter in value if writer)], 1)


def _pictures(store: Store, images: Sequence[str]) -> Iterator[Picture]:
    return store.pictures(images, strict=False)


def _vectors(store: Store, images: Sequence[str]) -> np.ndarray:
    """Zeros for an image that is blank or cannot be read."""
    return Features().of_pictures(_pictures(store, images), len(images))[:, 0]


def _readings(store: Store, model: Model, candidates: Sequence[Candidate]) -> Iterator[Reading]:
    for batch in batched(track(candidates, "Reading unlabelled items", len(candidates)), 500):
        pictures = list(_pictures(store, [own.image for own in batch]))
        present = [picture for picture in pictures if picture.data]
        found = model.mail.read_pictures(present, model.pipeline) if model.mail else attempts(model, present)
        for picture in pictures:
            yield reading if isinstance(reading := picture.data and next(found), Reading) else Reading()
