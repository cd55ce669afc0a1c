"""What to label next: a batch of the items that will teach most, and a random sample to measure on."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path

import numpy as np

from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS
from curate.exporting.worksheets import Task, write_worksheet
from curate.imaging.decode import UnreadableImage
from curate.splits.batches import Placing
from curate.store import Store
from curate.store.cells import SET_ASIDE
from curate.truth.batches import PICKED, mark_batches, next_number
from harness.models.kinds import guess_kind
from harness.models.training import KIND_SAMPLE
from harness.picking.ranking import Candidate, rank_labels, rank_readings
from harness.stages.protocols import InputKind

FIELDS: dict[InputKind, str] = {"character": "label", "line": "text", "page": "text", "address": "country"}


@dataclass(frozen=True)
class Batch:
    field: str
    picked: list[Task]
    """Best first, each with a model's guess."""
    test: list[Task]
    """In random order, with no guess, so that no model sways the labels that it is measured by."""
    filter: str
    """Chooses the whole batch, wherever a filter is taken."""
    change: int | None
    split: str | None
    parts: dict[str, int]
    """How many of the batch are in each part of the split."""
    notes: list[str]


def pick(
    store: Store,
    count: int,
    *,
    test: int = 0,
    field: str | None = None,
    where: str = "",
    split: str | None = None,
    out: str | Path | None = None,
    seed: int = 0,
    who: str | None = None,
) -> Batch:
    """Choose `count` unlabelled items to train on, and `test` more at random, and put each in its part of the split.

    `field` defaults to the store's commonest kind of truth, else to what the images call for. `out` is a table to fill
    in and `apply`; a workbook has the images in it. No truth is written, and no item is picked twice.
    """
    if min(count, test) < 0 or not count + test:
        raise CurateError("Say how many items to pick, with `count=`, `test=` or both.")
    if not store.tally("image"):
        raise CurateError("The store has no images to pick from. Start with `curate import`.")
    field, kind = _field_and_kind(store, field)
    placing = Placing.of(store, split, test=test, by_style=field != "label")
    units, notes = placing.units, []

    def mask(terms: str, also: str = "") -> np.ndarray:
        found = np.zeros(len(units.ids), bool)
        found[units.positions(item for (item,) in store.rows(["id"], f"{terms} {also}"))] = True
        return found

    empty = mask(f"{field}=")
    # A value that only a model has given still waits for a person, once nothing else does.
    if not empty.any():
        empty = mask("by=model")
    labelled = ~empty & ~units.excluded
    waiting = empty & mask(f"{PICKED}!=") if PICKED in store.fields("system") else np.zeros_like(empty)
    covered = labelled | waiting
    lacking = empty & mask("image!=", where) & ~np.isin(units.piece, units.piece[covered])
    if waiting.any():
        notes.append(f"Left out, since they are in earlier batches and still have no {field}: {waiting.sum():,} items.")

    number = next_number(store, PICKED)
    rng = np.random.default_rng([seed, number])
    drawn = placing.draw_test(test, lacking, covered, rng) if test and lacking.any() else np.zeros(0, int)
    # An order that lasts from round to round, so that the items which are looked at are those in the cache.
    order = np.argsort([blake2b(f"{seed} {item}".encode(), digest_size=8).hexdigest() for item in units.ids])
    usable = order[(lacking & placing.may_train)[order]]
    usable = usable[np.sort(np.unique(units.piece[usable], return_index=True)[1])]
    writers = units.columns.get(units.by[0]) if units.by else None
    candidates = [
        Candidate(units.ids[at], units.columns["image"][at], writers[at] if writers else None) for at in usable
    ]
    known = [units.ids[at] for at in order[(covered & placing.may_train)[order]]]
    ranked = []
    if count and candidates and field == "label":
        ranked = rank_labels(store, candidates, known, count, seed)
    elif count and candidates:
        ranked = rank_readings(store, field, kind, candidates, known, count)
    if not ranked and not len(drawn):
        raise CurateError(" ".join([_why_none(field, lacking, usable, where), *notes]))
    for name, wanted, found in (("pick", count, len(ranked)), ("test on", test, len(drawn))):
        if found < wanted:
            notes.append(f"There were only {found:,} items to {name}, of the {wanted:,} asked for.")

    picked = [Task(own.id, "", own.guess, own.confidence, f"{number}") for own in ranked]
    sample = [Task(units.ids[at], batch=f"{number}-test") for at in drawn]
    if out:
        write_worksheet(store, out, field, [*picked, *sample])
    batch = Batch(field, picked, sample, "", None, placing.split.name if placing.split else None, {}, notes)
    return _saved(store, batch, placing, covered, who)


def _saved(store: Store, batch: Batch, placing: Placing, labelled: np.ndarray, who: str | None) -> Batch:
    tasks = [*batch.picked, *batch.test]
    places = placing.units.positions(task.id for task in tasks)
    placed = placing.save(places, labelled)
    change = mark_batches(store, PICKED, {task.id: task.batch for task in tasks}, who)
    parts = +Counter({name: int(np.isin(places, own).sum()) for name, own in placed.items()})
    if placing.split and not placing.split.id:
        batch.notes.append(f"Made the split {batch.split}, to keep the test sample apart from training.")
    if aside := len(placed.get(SET_ASIDE, ())):
        batch.notes.append(
            f"Set aside, since they share a unit with the test sample: {aside:,} labelled or picked items."
        )
    if placing.split and (unplaced := len(tasks) - parts.total()):
        batch.notes.append(
            f"In no part, since they have no {placing.units.by[0]}: {unplaced:,} items. Give them one, then run "
            f"`curate split extend {batch.split}` with `into='train'`."
        )
    names = ",".join(dict.fromkeys(task.batch for task in tasks))
    return replace(batch, filter=f"{PICKED}={names}", change=change, parts=dict(parts))


def _field_and_kind(store: Store, field: str | None) -> tuple[str, InputKind]:
    if field is not None and (field := field.lower()) not in TRUTH_FIELDS:
        raise CurateError(f"`field=` is one of {', '.join(TRUTH_FIELDS)}, not {field!r}.")
    held = {name: store.count(f"{name}!=") for name in store.fields("truth")}
    if field is None and any(held.values()):
        field = max(held, key=held.__getitem__)
    if field in ("label", "country"):
        return field, "character" if field == "label" else "address"
    images = [image for (image,) in store.rows(["image"], "image!=")]
    kind = _usual_kind(store, images)
    return field or FIELDS[kind], "line" if field and kind == "character" else kind


def _usual_kind(store: Store, images: list[str]) -> InputKind:
    votes: Counter[InputKind] = Counter()
    for picture in store.pictures(images[:: max(1, len(images) // KIND_SAMPLE)], strict=False):
        with suppress(UnreadableImage):
            votes[guess_kind(picture.gray())] += 1
    return max(FIELDS, key=votes.__getitem__)


def _why_none(field: str, lacking: np.ndarray, usable: np.ndarray, where: str) -> str:
    if not lacking.any():
        passing = f" that matches {where!r}" * bool(where)
        return f"There is nothing to pick: every image{passing} has a {field}, or is a duplicate of one that has."
    if not len(usable):
        return (
            f"There is nothing to pick: the {lacking.sum():,} unlabelled items are held out of training, or wait for "
            "`curate split extend`. `test=` draws from the test part."
        )
    return f"There is nothing to pick: no writing was found on the {len(usable):,} unlabelled images."
