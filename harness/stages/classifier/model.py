"""The image classifier for `label` truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from curate.core.errors import CurateError
from curate.core.records import Record
from curate.imaging.picture import Picture
from harness.learning.calibration import log_softmax
from harness.learning.folds import Units, folds_of, unit_of
from harness.learning.rejection import summarized
from harness.stages.classifier.features import VERSION, Features, strokes_for
from harness.stages.classifier.kernel import KernelSums
from harness.stages.classifier.learners import Learner, arrays_of, fit_learner, learner_from, require_learner
from harness.stages.classifier.suspects import judgeable, label_noise, without_suspects
from harness.stages.protocols import Reading, Samples

MOST_CLASSES = 5000
MOST_VIEWS = 100_000
MOST_HELD_BACK = 2000
ALTERNATIVES = 5


@dataclass(frozen=True)
class ImageClassifier:
    """A `Reader` that gives a label and its probability. `stages["label"]` lists the likeliest few."""

    labels: tuple[str, ...]
    features: Features
    learner: Learner
    inverse_temperature: float = 1.0
    """Turns the learner's scores into log probabilities."""
    distrusted: int = 0
    """How many training images were left out because their labels looked wrong."""
    held_back: tuple[float, ...] = ()
    """Confidences in training images, by models that had not seen them."""

    def probabilities(self, image: np.ndarray) -> np.ndarray:
        """One for each of `labels`."""
        return np.exp(log_softmax(self.inverse_temperature * self.learner.scores(self.features(image)).astype(float)))[
            0
        ]

    def read(self, image: np.ndarray) -> Reading:
        """An image with no ink is rejected."""
        probabilities = self.probabilities(image)
        top = [
            (self.labels[at], float(probabilities[at]))
            for at in np.argsort(-probabilities, kind="stable")[:ALTERNATIVES]
        ]
        blank = bool(image.min() == image.max())
        return Reading(label=top[0][0], confidence=0.0 if blank else top[0][1], rejected=blank, stages={"label": top})

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        meta = {"labels": list(self.labels), "features": self.features.kind, "side": self.features.side}
        return arrays_of(self.learner), meta | {
            "sharpness": self.inverse_temperature,
            "distrusted": self.distrusted,
            "held_back": self.held_back,
            "v": VERSION,
        }

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Self:
        if meta["v"] != VERSION:
            raise CurateError("This image classifier was made by another version of curate. Train it again.")
        features = Features(meta["features"], meta["side"])
        learnt = meta["sharpness"], meta["distrusted"], summarized(meta.get("held_back", ()))
        return cls(tuple(meta["labels"]), features, learner_from(arrays), *learnt)


def train_classifier(
    samples: Samples,
    seed: int = 0,
    *,
    learner: str = "kernel",
    features: Features | None = None,
    units: Units | None = None,
) -> ImageClassifier:
    """Fit on every sample that has a label and some ink, and on the first `MOST_VIEWS` views.

    The default learner first cross-validates by unit, to calibrate itself and to leave out labels that look wrong.
    """
    require_learner(learner)

    def usable() -> Iterator[tuple[Record, Picture]]:
        views = 0
        for record, picture in samples():
            if picture and record.fields.get("label"):
                views += bool(picture.recipe)
                if not picture.recipe or views <= MOST_VIEWS:
                    yield record, picture

    known = [(record.fields["label"], unit_of(record, picture, units)) for record, picture in usable()]
    features = features or strokes_for(len(known))
    rows = features.of_pictures((picture for _, picture in usable()), len(known))
    inked = rows[:, 0].any(axis=1)
    if not inked.any():
        raise CurateError("No training item has both a label and an image with ink in it.")
    rows = rows if inked.all() else rows[inked]
    given, own_units = zip(*(known[at] for at in np.flatnonzero(inked)), strict=True)
    labels, classes = numbered(given)
    reading = replace(features, distortions=0)
    if learner != "kernel":
        flat = rows.reshape(-1, rows.shape[2])
        return ImageClassifier(
            labels, reading, fit_learner(learner, flat, classes.repeat(rows.shape[1]), len(labels), seed)
        )

    folds = folds_of(own_units, seed)
    trusted = without_suspects(rows, classes, folds, seed)
    sums = KernelSums(rows, trusted, folds, len(labels), seed)
    scores = sums.held_out_scores()
    noise = label_noise(scores, classes, judgeable(classes, folds))
    sample = scores[:: 1 + len(scores) // MOST_HELD_BACK].astype(float)
    held_back = summarized(np.exp(log_softmax(noise.inverse_temperature * sample).max(1)))
    return ImageClassifier(labels, reading, sums.fit(), noise.inverse_temperature, int((trusted < 0).sum()), held_back)


def numbered(given: Iterable[str | None]) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct labels in order, and each given one's place among them; -1 for none."""
    given = list(given)
    labels = tuple(sorted({label for label in given if label}))
    if len(labels) > MOST_CLASSES:
        raise CurateError(
            f"There are {len(labels):,} different labels, over the limit of {MOST_CLASSES:,}. "
            "If they are transcriptions, import them as `text`."
        )
    places: dict[str | None, int] = {label: at for at, label in enumerate(labels)}
    return labels, np.array([places.get(label, -1) for label in given], int)
