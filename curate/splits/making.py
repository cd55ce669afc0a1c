"""Making a split, and changing one in the ways that are safe."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curate.core.errors import CurateError
from curate.splits.catalog import (
    ASIDE,
    LEFT_OUT,
    TRAIN,
    Split,
    check_new_name,
    create,
    get_split,
    placed,
    set_aside,
    write_parts,
)
from curate.splits.contamination import trained_units
from curate.splits.grouping import STYLE, Units, groups_and_style, groups_in_use
from curate.splits.leaks import in_use, require_clean, straddling
from curate.splits.naming import DEFAULT_PARTS, MAX_PARTS, part_name
from curate.splits.periods import choose_cuts, times_of
from curate.splits.placement import admitted, place_items, whole_units
from curate.splits.strata import default_strata
from curate.splits.summary import Summary, summarize, survey
from curate.store import Store
from curate.store.filters import known_field

UNGROUPED = ("leave-out", "train", "alone", STYLE)


@dataclass(frozen=True)
class Update:
    """What `extend_split`, `repair_split` or `nearest_split` did."""

    moved: dict[str, int]
    """Items by move, such as `test → train`. New items come from `new`."""
    summary: Summary


def make_split(
    store: Store,
    name: str,
    *,
    by: str | Sequence[str] | None = None,
    parts: Mapping[str, float] | None = None,
    folds: int | None = None,
    stratify: str | None = None,
    ungrouped: str = "leave-out",
    time: str | None = None,
    seed: int = 0,
) -> Summary:
    """Assign whole units to `parts` (weights by name; default 70/15/15) or to `folds`.

    `by` defaults to writer, else source; `style` goes by like handwriting; `item` declares the items independent.
    `stratify` defaults to country, else label; `none` turns it off. An item that neither has the first group nor
    follows a duplicate is `ungrouped`: left out, put in `train`, dealt `alone`, or placed by its `style`.

    With `time`, a field of dates, the oldest units train and the newest test.
    """
    check_new_name(store, name)
    if ungrouped not in UNGROUPED:
        raise CurateError(f"`ungrouped` is one of {', '.join(UNGROUPED)}, not {ungrouped!r}.")
    shares = _shares(parts, folds)
    groups, style = groups_and_style(store, by)
    style |= ungrouped == STYLE and not groups
    ungrouped = STYLE if style and ungrouped != TRAIN else ungrouped
    if not (count := store.count()):
        raise CurateError("The store has no items to split. Start with `curate import`.")
    if by is None and not groups and not style and time is None:
        others = "".join(f"`by={kind!r}`, " for kind in groups_in_use(store))
        raise CurateError(
            f"None of the {count:,} items has a writer or a source, so a split could not keep each writer in one "
            "part. Use `by='style'` to group similar handwriting from the images. "
            "Or import again with a writer column, `patterns={'writer': 'PATTERN'}` (from file names) or "
            "`groups_table='TABLE'`; "
            f"or choose {others}{'or ' * bool(others)}`by='item'` if the items are independent."
        )
    strata = _strata(store, stratify)
    split = Split(
        name, shares, groups, folds is not None, strata, seed, ungrouped, by_default=by is None or style, style=style
    )
    if time is not None:
        if folds is not None:
            raise CurateError(
                "A split by time has parts, not folds: a fold would be trained on items newer than its own."
            )
        split = replace(split, time=_field(store, time, "split by"))
    units = survey(store, split)
    before = np.full(len(units.ids), LEFT_OUT)
    if split.time and split.uses_style:
        from curate.splits.styles import placeable, styles_of

        placeable(units, styles_of(store, units), before, refuse=True)
    if split.time:
        times = times_of(units, split.time, strict=True)
        dated = admitted(split, units, before) & ~np.isnan(times)
        split = replace(split, cuts=choose_cuts(split, whole_units(store, split, units).unit[dated], times[dated]))
    part = place_items(store, split, units, before, refuse=True)
    if split.uses_style and "writer" in groups:
        from curate.splits.styles import measured_exposure, styles_of

        split = replace(split, measured=measured_exposure(store, split, units, styles_of(store, units)))
    return summarize(store, create(store, split, units, part), units, part)


def extend_split(store: Store, name: str, *, into: str | None = None) -> Update:
    """Place the items that have no part, and move none. Raises CheckFailed, changing nothing, if the split leaks.

    With `into`, new units all go to that part. A new item whose unit trains follows it. One whose unit is in another
    held-out part is set aside for good: it would leak in training, and bias the part that it joined.
    """
    split = get_split(store, name)
    if into is not None and split.time:
        raise CurateError(f"The split {name} places items by their {split.time}, so it takes no `into=`.")
    units = survey(store, split)
    before = placed(store, split, units)
    require_clean(split, units, before)
    target = None if into is None else _part_named(split, into)
    after = place_items(store, split, units, before, trained=trained_units(store, split, units), into=target)
    if target is not None:
        after[(after != before) & ~np.isin(after, (split.training, target))] = ASIDE
    return _update(store, split, units, before, after)


def repair_split(store: Store, name: str) -> Update:
    """Resolve leaks in place, including units that a model of this split was trained on.

    Items move only towards training, so nothing that any model may have been trained on comes to be scored.
    In folds such a unit trains in all and is scored in none.
    """
    split = get_split(store, name)
    units = survey(store, split)
    before = placed(store, split, units)
    used = in_use(units, before)
    unsafe = np.isin(units.unit, units.unit[straddling(units.unit, used)])
    order = split.safest_first
    safest = np.full(len(units.ids), len(order))
    np.minimum.at(safest, units.unit[before != LEFT_OUT], np.argsort(order)[before[before != LEFT_OUT]])
    after = before.copy()
    moving = unsafe & (before != LEFT_OUT)
    after[moving] = split.training if split.folds else np.array(order)[safest[units.unit[moving]]]
    after[trained_units(store, split, units, before) & (before != LEFT_OUT)] = split.training
    if emptied := set(used[used != LEFT_OUT].tolist()) - set(in_use(units, after).tolist()):
        raise CurateError(
            f"Moving {(after != before).sum():,} items towards training would leave nothing in "
            f"{' and '.join(split.parts[place] for place in sorted(emptied))}. `curate split nearest {name} NEW` makes "
            "the nearest clean split instead; models must then be trained again."
        )
    return _update(store, split, units, before, after)


def nearest_split(store: Store, name: str, new: str, *, seed: int = 0) -> Update:
    """Copy a split without its leaks, keeping its parts' sizes and moving as few items as possible."""
    check_new_name(store, new)
    old = get_split(store, name)
    split = replace(
        old, id=0, name=new, by=old.groups(store), seed=seed, origin="", by_default=old.by_default or old.by is None
    )
    units = survey(store, split)
    before = in_use(units, placed(store, old, units))
    # Its sizes may have drifted from the targets, and restoring those would move items that do not leak.
    sizes = np.bincount(before[before != LEFT_OUT], minlength=len(split.parts))[: len(split.shares)]
    today = replace(split, shares=dict(zip(split.shares, (sizes / max(1, sizes.sum())).tolist(), strict=True)))
    target = today if sizes.all() and today.training == split.training else split
    after = place_items(store, target, units, np.full(len(before), LEFT_OUT), near=before, refuse=True)
    moves = _moves(split, before, after)
    # They would bias or leak into a held-out part of this split too, were an extension to place them.
    after[set_aside(store, old, units)] = ASIDE
    split = create(store, split, units, after)
    return Update(moves, summarize(store, split, units, after))


def _part_named(split: Split, typed: str) -> int:
    if (name := part_name(typed)) == TRAIN:
        return split.training
    if name not in split.parts:
        raise CurateError(f"The split {split.name} has no part {typed!r}. It has: {', '.join(split.parts)}.")
    return split.parts.index(name)


def _update(store: Store, split: Split, units: Units, before: np.ndarray, after: np.ndarray) -> Update:
    changed = before != after
    with store.write() as connection:
        write_parts(connection, split, units, after, changed, move=(before[changed] != LEFT_OUT).any())
    return Update(_moves(split, before, after), summarize(store, split, units, after))


def _moves(split: Split, before: np.ndarray, after: np.ndarray) -> dict[str, int]:
    moves, counts = np.unique(np.stack([before, after])[:, before != after], axis=1, return_counts=True)
    sources, targets = [*split.parts, "new"], [*split.parts, "set aside", "left out"]
    return {f"{sources[a]} → {targets[b]}": int(count) for (a, b), count in zip(moves.T, counts, strict=True)}


def _shares(parts: Mapping[str, float] | None, folds: int | None) -> dict[str, float]:
    if folds is not None:
        if parts is not None:
            raise CurateError("Give `parts=` or `folds=`, not both.")
        if not 2 <= folds <= MAX_PARTS:
            raise CurateError(f"`folds=` takes a number from 2 to {MAX_PARTS}, not {folds}.")
        return {f"fold{number}": 1 / folds for number in range(1, folds + 1)}
    given = DEFAULT_PARTS if parts is None else parts
    weights = {part_name(name): weight for name, weight in given.items()}
    if len(weights) < len(given) or "" in weights:
        raise CurateError(f"Each part needs a name of its own: {', '.join(given)}.")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise CurateError("A part's size is a number of zero or more, as in train=70,val=15,test=15.")
    weights = {name: weight for name, weight in weights.items() if weight}
    if not 2 <= len(weights) <= MAX_PARTS:
        raise CurateError(f"A split has from 2 to {MAX_PARTS} parts, as in train=70,val=15,test=15.")
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def _strata(store: Store, stratify: str | None) -> str | None:
    if stratify is None:
        return default_strata(store)
    if stratify.lower() in ("none", "text"):
        return None
    return _field(store, stratify, "stratify by")


def _field(store: Store, typed: str, purpose: str) -> str:
    with store.read() as connection:
        field = known_field(connection, typed)
    if field not in store.fields():
        raise CurateError(f"No item has a {field} to {purpose}. This store has: {', '.join(store.fields())}.")
    return field
