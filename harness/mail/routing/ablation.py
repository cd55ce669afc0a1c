"""What each feature adds to Naive Bayes, by folds that no writer crosses."""

from dataclasses import dataclass

import numpy as np

from curate.core.errors import CurateError
from curate.splits import audit_folds
from curate.store import Store
from harness.mail.bayes.classifier import M, parse_m
from harness.mail.bayes.features import DESCRIPTIONS, FEATURE_SETS
from harness.mail.routing.fitting import PIECES_AT_ONCE, Pieces, counted, labels_of
from harness.mail.routing.model import DEFAULT_M
from harness.mail.routing.stored import evidence_in, mail_records
from harness.stages.pipeline import Pipeline


@dataclass(frozen=True)
class Contribution:
    """Accuracies against the store's countries, wrong ones included."""

    feature: str
    description: str
    alone: float
    so_far: float
    """With the features before it."""
    without: float
    """With all the others."""


@dataclass(frozen=True)
class Ablation:
    pieces: int
    folds: int
    by: tuple[str, ...]
    note: str
    prior: float
    """The accuracy of always guessing the commonest country."""
    sets: dict[str, float]
    """The accuracy of each named feature set that lies within the features compared."""
    accuracy: float
    features: list[Contribution]


def ablate(
    store: Store,
    features: str = "all",
    *,
    m: M = DEFAULT_M,
    folds: int = 5,
    seed: int = 0,
    pipeline: Pipeline | None = None,
) -> Ablation:
    """What each feature adds to Naive Bayes, by folds that no writer crosses."""
    m = parse_m(m)
    records = [record for record in mail_records(store.records(regions=False)) if record.fields.get("country")]
    parted = audit_folds(store, folds, seed)
    fold = np.array([parted.fold[record.id] for record in records])
    if len(set(fold)) < 2:
        raise CurateError("An ablation needs pieces of at least two units with a country, and an image or a vector.")
    pieces = Pieces.of(evidence_in(store, records, pipeline), features)
    names = pieces.names
    sets = {name: own for name, own in FEATURE_SETS.items() if set(own) <= set(names)}
    each = np.eye(len(names))
    choices = np.vstack(
        [
            np.zeros(len(names)),
            np.ones(len(names)),
            each,
            each.cumsum(0),
            1 - each,
            *(np.isin(names, own) for own in sets.values()),
        ]
    )
    labels = labels_of([record.fields["country"] for record in records])
    prior, whole, *rest = accuracies(pieces, labels, fold, choices, m).tolist()
    alone, so_far, without = np.reshape(rest[: 3 * len(names)], (3, -1)).tolist()
    rows = [
        Contribution(name, DESCRIPTIONS.get(name, "imported"), *figures)
        for name, *figures in zip(names, alone, so_far, without, strict=True)
    ]
    by_set = dict(zip(sets, rest[3 * len(names) :], strict=True))
    return Ablation(len(records), len(set(fold)), parted.by, parted.note, prior, by_set, whole, rows)


def accuracies(pieces: Pieces, labels: np.ndarray, folds: np.ndarray, choices: np.ndarray, m: M) -> np.ndarray:
    """Out of fold, for each row of `choices`, which has a 1 for every feature to use."""
    right = np.zeros(len(choices))
    for fold in np.unique(folds):
        learned = counted(pieces, labels, folds != fold, m)
        assert learned.tables
        judged = np.flatnonzero(folds == fold)
        for rows in np.array_split(judged, 10 * len(judged) // PIECES_AT_ONCE + 1):
            logs = choices @ learned.tables.logs[pieces.coded[rows], :-1] + learned.tables.log_priors[:-1]
            right += (learned.known[logs.argmax(2)] == labels[rows, None]).sum(0)
    return right / len(labels)
