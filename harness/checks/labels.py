"""Wrong and missing class labels, as judged by image classifiers that never saw the item's unit."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from curate.audit.classes import typos_among
from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.cache import MANY, Arrays, recall, remember
from curate.core.cache_keys import cache_key
from curate.imaging.picture import Picture
from curate.splits.grouping import derive_units
from harness.checks.unlabelled import lacking
from harness.stages.classifier.features import strokes_for
from harness.stages.classifier.kernel import KernelSums
from harness.stages.classifier.model import numbered
from harness.stages.classifier.suspects import FEWEST, beats_guessing, judgeable, label_noise, without_suspects

# The classifiers are fitted afresh once this share of some class's labels is new to them.
STALE_SHARE = 0.1
MOST_SCORES_KEPT = 50_000_000
NAMED_CLASSES = 8


def find(context: AuditContext) -> Iterator[Finding]:
    # An item that has another kind of truth instead is not waiting for a label, unless most have both.
    others = [field for field in context.fields if field != "label"]
    table = context.rows("id", "image", "label", *others)
    wanted = lacking(context, "label") if others else set()
    items = [
        (name, image, label)
        for name, image, label, *truth in table
        if image and (label or not any(truth) or (name, "") in wanted)
    ]
    usual = typos_among(Counter(label for *_, label in items if label))
    labels, classes = numbered(usual.get(label, label) for *_, label in items)
    if len(labels) < 2:
        raise NotApplicable("the images have fewer than two different labels")
    names, images, _ = zip(*items, strict=True)
    held_out = held_out_scores(context, names, images, labels, classes)
    # Blank and unreadable images have a check of their own.
    inked = held_out["inked"]
    classes = np.where(inked, classes, -1)
    judged = judgeable(classes, held_out["folds"])
    if len(rare := classes[~judged & (classes >= 0)]):
        context.note(_too_few([labels[at] for at in np.unique(rare)], len(rare)))
    if not judged.any():
        return
    if not beats_guessing(classes[judged], held_out["scores"].argmax(axis=1)[judged]):
        context.note("The labels were not judged: the image classifier cannot tell their classes apart.")
        return

    noise = label_noise(held_out["scores"], classes, judged)
    for at in np.flatnonzero(inked):
        name, _, given = items[at]
        other, probability, wrong = (
            labels[noise.other[at]],
            float(noise.other_probability[at]),
            float(noise.wrong[at]),
        )
        if not given:
            yield Finding(
                name, "missing", probability, f"no label; looks like {other} ({probability:.0%})", "label", "", other
            )
        elif judged[at]:
            if probability >= 0.5 or wrong >= LISTED:
                reason = f"looks like {other} ({probability:.0%}), not {given}"
            else:
                reason = f"may be {other} ({probability:.0%}) rather than {given}"
            yield Finding(name, "wrong", wrong, reason, "label", given, other, listed=wrong >= LISTED)


def held_out_scores(
    context: AuditContext, names: Sequence[str], images: Sequence[str], labels: Sequence[str], classes: np.ndarray
) -> Arrays:
    """Each image's `scores` by classifiers of the other `folds`. They owe nothing to its label, so they outlast it."""
    units = derive_units(context.store, context.folds.by, search=False)
    basis = repr((images, labels, units.of(names).tolist())).encode()
    what, key = cache_key(held_out_scores, context.seed), (MANY, context.store.setting("identity"))
    digest = np.frombuffer(hashlib.sha256(basis).digest(), np.uint8)
    kept = next(recall(what, [key]))
    if kept and np.array_equal(kept["digest"], digest) and not _is_stale(kept["classes"], classes):
        return kept

    lost = []

    def pictures() -> Iterator[Picture]:
        for picture in context.store.pictures(images, strict=False):
            lost.append(not picture.data)
            yield picture

    rows = strokes_for(len(images)).of_pictures(pictures(), len(images))
    inked, folds = np.asarray(rows[:, 0].any(axis=1)), np.array([context.folds.fold[name] for name in names])
    taught = np.where(inked, classes, -1)
    if len(np.unique(taught[taught >= 0])) < 2:
        raise NotApplicable("the images with ink in them have fewer than two different labels")
    trusted = without_suspects(rows, taught, folds, context.seed, hard_only=True)
    scores = KernelSums(rows, trusted, folds, len(labels), context.seed).held_out_scores()
    made = {"scores": scores, "inked": inked, "folds": folds, "classes": classes, "digest": digest}
    # A linked file that is lost today may be back tomorrow.
    if scores.size <= MOST_SCORES_KEPT and not any(lost):
        remember(what, {key: made})
    return made


def _is_stale(then: np.ndarray, now: np.ndarray) -> bool:
    changed = np.concatenate([then[then != now], now[then != now]])
    moves, sizes = (np.bincount(own[own >= 0], minlength=now.max() + 1) for own in (changed, now))
    return bool((moves > STALE_SHARE * sizes).any())


def _too_few(labels: list[str], items: int) -> str:
    more = f" and {len(labels) - NAMED_CLASSES:,} more" if len(labels) > NAMED_CLASSES else ""
    return (
        f"Too few to judge: {items:,} labelled {', '.join(labels[:NAMED_CLASSES])}{more}. "
        f"A label is judged once its class has {FEWEST} examples in other folds."
    )
