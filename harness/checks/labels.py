"""Wrong and missing class labels, as judged by image classifiers that never saw the item's unit."""

import hashlib
from collections.abc import Iterator

import numpy as np

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.cache import MANY, Arrays, recall, remember
from harness.classifier.doubt import FEWEST, judgeable, two_rounds
from harness.classifier.features import strokes_for
from harness.classifier.model import numbered

VERSION = 1
LISTED = 0.5
NAMED_CLASSES = 8


def find(context: AuditContext) -> Iterator[Finding]:
    if "label" not in context.fields:
        raise NotApplicable("no item has a label")
    # An item that has another kind of truth instead is not waiting for a label.
    others = [field for field in context.fields if field != "label"]
    table = context.rows("id", "image", "label", *others)
    items = [(name, image, label) for name, image, label, *truth in table if image and (label or not any(truth))]
    if len(numbered(label for *_, label in items)[0]) < 2:
        raise NotApplicable("the images have fewer than two different labels")
    rows = strokes_for(len(items)).of_pictures(
        context.store.pictures((image for _, image, _ in items), strict=False), len(items)
    )
    # Blank and unreadable images have a check of their own.
    if not (inked := rows[:, 0].any(axis=1)).all():
        rows, items = rows[inked], [items[at] for at in np.flatnonzero(inked)]
    labels, classes = numbered(label for *_, label in items)
    if len(labels) < 2:
        raise NotApplicable("the images with ink in them have fewer than two different labels")
    folds = np.array([context.folds.fold[name] for name, *_ in items])
    judged = judgeable(classes, folds)
    if len(rare := classes[~judged & (classes >= 0)]):
        context.note(_too_few([labels[at] for at in np.unique(rare)], len(rare)))
    if not judged.any():
        return

    doubts = _doubts(rows, classes, folds, context.seed)
    for at, (name, _, given) in enumerate(items):
        other, chance, wrong = labels[doubts["other"][at]], float(doubts["chance"][at]), float(doubts["wrong"][at])
        if not given:
            yield Finding(name, "missing", chance, f"no label; looks like {other} ({chance:.0%})", "label", "", other)
        elif judged[at]:
            reason = f"looks like {other} ({chance:.0%}), not {given}"
            reason = (
                reason if chance >= 0.5 or wrong >= LISTED else f"may be {other} ({chance:.0%}) rather than {given}"
            )
            yield Finding(name, "wrong", wrong, reason, "label", given, other, listed=wrong >= LISTED)


def _doubts(rows: np.ndarray, classes: np.ndarray, folds: np.ndarray, seed: int) -> Arrays:
    """Fitted again only if an image, a label or a fold has changed."""
    digest = hashlib.sha256()
    for array in (rows, classes, folds):
        digest.update(array.data)
    what, key = f"label doubts {VERSION} {seed}", (MANY, digest.hexdigest())
    if not (arrays := next(recall(what, [key]))):
        doubts, _ = two_rounds(rows, classes, folds, seed)
        arrays = {"wrong": doubts.wrong, "other": doubts.other, "chance": doubts.other_chance}
        remember(what, {key: arrays})
    return arrays


def _too_few(labels: list[str], items: int) -> str:
    more = f" and {len(labels) - NAMED_CLASSES:,} more" if len(labels) > NAMED_CLASSES else ""
    return (
        f"Too few to judge: {items:,} labelled {', '.join(labels[:NAMED_CLASSES])}{more}. "
        f"A label is judged once its class has {FEWEST} examples in other folds."
    )
