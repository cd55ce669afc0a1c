"""No model judges a unit that it was trained on: what a model saw, and which items that rules out today."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from curate.core.errors import CheckFailed
from curate.splits.catalog import Split
from curate.splits.grouping import DOCUMENT, Units, chosen_groups, derive_units
from curate.splits.selection import Selection
from curate.store import Store
from curate.store.models import list_models, stored_footprint
from curate.store.splits import users_of
from curate.store.views import imported_views

Footprint = Mapping[str, Iterable[str]]
"""Values by kind: `id`, `image`, and groups such as `writer`."""


def footprint(store: Store, selection: Selection) -> dict[str, list[str]]:
    """What training on a selection sees: its ids, its pictures and imported views, and the groups that guard it."""
    kinds = list(dict.fromkeys(["id", "image", *selection.by, DOCUMENT]))
    rows = store.rows(["key", *kinds], ids=selection.ids, excluded=True)
    seen = {kind: {row[place] for row in rows} - {None} for place, kind in enumerate(kinds, 1)}
    keys = {row[0] for row in rows}
    seen["image"] |= {image for parent, image, _ in imported_views(store) if parent in keys}
    return {kind: sorted(values) for kind, values in seen.items() if values}


def in_this_store(store: Store, seen: Footprint, origin: str | None) -> Footprint:
    """The footprint of a model that was trained in the store whose identity is `origin`.

    Many scanners start at 0001, so another store's ids and file names count only if some item here has both an id and
    a picture that the model saw, or if there are no pictures to go by.
    """
    ids, images = set(seen.get("id", ())), set(seen.get("image", ()))
    if origin == store.setting("identity") or not images:
        return seen
    if any(item in ids and image in images for item, image in store.rows(["id", "image"], excluded=True)):
        return seen
    return {kind: values for kind, values in seen.items() if kind not in ("id", DOCUMENT)}


def models_footprint(store: Store, name: str) -> Footprint:
    """That of a model in the store, which may have been trained in another."""
    origin = next((info.details.get("store") for info in list_models(store) if info.name == name), None)
    return in_this_store(store, stored_footprint(store, [name]), origin or store.setting("identity"))


def joined(footprints: Iterable[Footprint]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {}
    for kind, values in (pair for footprint in footprints for pair in footprint.items()):
        found.setdefault(kind, set()).update(values)
    return {kind: sorted(values) for kind, values in found.items() if values}


def seen_units(units: Units, seen: Footprint) -> dict[int, tuple[str, str]]:
    """The units that hold something of a footprint, each with a kind and value that it holds."""
    found: dict[int, tuple[str, str]] = {}
    for kind in sorted(seen, key=lambda kind: (kind == "image", kind == "id")):
        values = seen[kind]
        if names := units.names.get(kind):
            values = [name for value in values for name in (value, *names.within(value))]
        for value in values:
            if (unit := units.holding(kind, value)) is not None:
                found.setdefault(unit, (kind, value))
    return found


def trained_units(store: Store, split: Split, units: Units, part: np.ndarray | None = None) -> np.ndarray:
    """The items whose units a model of this split has seen, and might be scored on."""
    seen = np.zeros(len(units.ids), bool)
    for model in users_of(store, split.id)["models"]:
        saw = stored_footprint(store, [model])
        tainted = np.isin(units.unit, list(seen_units(units, saw)))
        if split.folds and part is not None:
            # A fold's model has rightly seen the other folds: those that hold items it was trained on.
            own = [units.index[item] for item in saw.get("id", ()) if item in units.index]
            tainted &= ~np.isin(part, part[own])
        seen |= tainted
    return seen


def already_seen(store: Store, model: str | Footprint, ids: Iterable[str], *, search: bool = True) -> dict[str, str]:
    """Those of `ids` that share a unit with what a model saw, each with the reason.

    `model` is the name of a model in the store, or the footprint from a model's file. Units are today's, so this
    notices merged writers and duplicates that were imported after training. They are joined by the groups that the
    footprint holds.
    """
    given = models_footprint(store, model) if isinstance(model, str) else model
    seen = {kind: sorted(values) for kind, values in given.items()}
    if not any(seen.values()):
        return {}
    units = derive_units(store, [kind for kind in store.fields("group") if kind in seen], search=search)
    tainted = seen_units(units, seen)
    sets = {kind: set(values) for kind, values in seen.items()}
    reasons = {}
    for position in units.positions(ids).tolist():
        if (cause := tainted.get(int(units.unit[position]))) is None:
            continue
        item = units.ids[position]
        own = [kind for kind, column in units.columns.items() if column[position] in sets.get(kind, ())]
        if item in sets.get("id", ()):
            reasons[item] = "the model was trained on it"
        elif own:
            value = "its picture" if own[0] == "image" else f"its {own[0]}, {units.columns[own[0]][position]}"
            reasons[item] = f"the model was trained on {value}"
        else:
            what = {"image": "a picture", "id": f"item {cause[1]}"}.get(cause[0], " ".join(cause))
            reasons[item] = f"a duplicate or a merged group joins it to {what}, which the model was trained on"
    return reasons


def require_unseen(store: Store, model: str | Footprint, ids: Iterable[str]) -> None:
    ids = list(ids)
    refuse_seen(already_seen(store, model, ids), len(ids))


def refuse_seen(seen: Mapping[str, str], total: int) -> None:
    """`seen` gives the reason for each item."""
    if seen:
        raise CheckFailed(
            "\n".join(
                [
                    f"{len(seen):,} of these {total:,} items share a unit with the model's training data:",
                    *(f"  {item}: {reason}" for item, reason in list(seen.items())[:3]),
                    "Score it on data that it has not seen. `curate split repair` moves such units into training.",
                ]
            )
        )


@dataclass(frozen=True)
class Folds:
    fold: dict[str, int]
    """Every item's fold, from 0."""
    count: int
    by: tuple[str, ...]
    note: str
    """Empty, or why the folds are not by writer or source."""
    ungrouped: frozenset[str] = frozenset()
    """The items that could be anyone's. They have folds all the same, since each needs a prediction."""


def audit_folds(
    store: Store, k: int = 5, seed: int = 0, *, search: bool = True, ids: Iterable[str] | None = None
) -> Folds:
    """Folds for out-of-fold predictions on every item, or on `ids`. An item with no group follows its duplicates.

    Where many have none, like hands are kept together too.
    """
    from curate.splits.assignment import Problem, assign
    from curate.splits.strata import class_counts, default_strata
    from curate.splits.styles import folds_by_style, needs_style

    field = default_strata(store)
    by, note = chosen_groups(store, None), ""
    units = derive_units(store, by, [field] if field else [], search=search)
    items = np.flatnonzero(~units.excluded) if ids is None else np.unique(units.positions(ids))
    sizes = np.bincount(units.unit[items[units.grouped[items]]], minlength=1)
    if not by:
        note = "The items have no writer or source, so the folds keep only duplicates together."
    elif (groups := np.count_nonzero(sizes)) < k or sizes.max() > 0.6 * len(items):
        cause = f"there are only {groups} units, too few for {k} folds" if groups < k else "one unit has most items"
        note = f"By {by[0]}, {cause}, so the folds keep only duplicates together."
        units = derive_units(store, (), [field] if field else [], search=False)
    by_style = units.by == by and needs_style(store, units, items)
    if not len(items):
        return Folds({}, 0, units.by, note)
    _, rows, sizes = np.unique(units.unit[items], return_inverse=True, return_counts=True)
    count = min(k, len(sizes))
    classes = class_counts(units, field, items, rows)[0]
    problem = Problem(sizes, classes, np.full(count, 1 / count), training=None)
    # An audit makes its folds anew each time, and needs only a rough balance.
    if by_style and (folds := folds_by_style(store, units, items, rows, problem, seed)) is not None:
        note = "The items have no writer or source, so the folds go by the style of the handwriting." * (not by)
    else:
        folds = assign(problem, seed, restarts=1)[rows]
    fold = {units.ids[item]: own for item, own in zip(items.tolist(), folds.tolist(), strict=True)}
    return Folds(fold, count, units.by, note, frozenset(units.ids[item] for item in items[~units.grouped[items]]))
