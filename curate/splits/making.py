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
from curate.splits.periods import choose_cuts, parts_of_units, period_parts, times_of
from curate.splits.strata import character_holders, class_counts, default_strata, read_texts
from curate.splits.summary import Summary, summarize, survey
from curate.store import Store
from curate.store.filters import known_field

UNGROUPED = ("leave-out", "train", "alone", STYLE)
# A unit may overfill the largest part by this share of the items, or by half of that part if that is less.
OVERFILL = 0.1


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
    """Deal whole units to `parts` (weights by name; default 70/15/15) or to `folds`.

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
        dated = _wanted(split, units, before) & ~np.isnan(times)
        split = replace(split, cuts=choose_cuts(split, _whole_units(store, split, units).unit[dated], times[dated]))
    part = deal(store, split, units, before, refuse=True)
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
    after = deal(store, split, units, before, trained=trained_units(store, split, units), into=target)
    if target is not None:
        after[(after != before) & ~np.isin(after, (split.training, target))] = ASIDE
    return _update(store, split, units, before, after)


def repair_split(store: Store, name: str) -> Update:
    """Put each unit that is in several parts, or that a model of this split has seen, wholly on its safest side.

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
    """A new, clean split with the same parts and sizes as `name`, in which as few items as can be have moved."""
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
    after = deal(store, target, units, np.full(len(before), LEFT_OUT), near=before, refuse=True)
    moves = _moves(split, before, after)
    # They would bias or leak into a held-out part of this split too, were an extension to place them.
    after[set_aside(store, old, units)] = ASIDE
    split = create(store, split, units, after)
    return Update(moves, summarize(store, split, units, after))


def deal(
    store: Store,
    split: Split,
    units: Units,
    before: np.ndarray,
    *,
    near: np.ndarray | None = None,
    trained: np.ndarray | None = None,
    into: int | None = None,
    refuse: bool = False,
) -> np.ndarray:
    """Each item's part: `before` where it has one. The rest follow their units, or go `into` a part, or are dealt."""
    from curate.splits.assignment import FREE, Problem, assign

    units = _whole_units(store, split, units)
    part_of_unit = np.full(len(units.ids), FREE)
    # An excluded item's part counts only where its unit has no other.
    for having in (before != LEFT_OUT, in_use(units, before) != LEFT_OUT):
        part_of_unit[units.unit[having]] = before[having]
    wanted = _wanted(split, units, before) & ~set_aside(store, split, units)
    if near is not None:
        wanted &= near != LEFT_OUT
    if split.time:
        period = period_parts(split, times_of(units, split.time, strict=True))
        wanted &= (period != LEFT_OUT) | (before != LEFT_OUT)
        period = np.where(before != LEFT_OUT, before, period)
    styles, blank = None, np.zeros(len(wanted), bool)
    if split.uses_style and not split.time:
        from curate.splits.styles import parts_by_style, placeable, styles_of

        styles = styles_of(store, units)
        blank = wanted & ~placeable(units, styles, before, refuse=refuse) & (split.ungrouped == STYLE)
        wanted &= ~blank
    to_train = np.zeros(len(wanted), bool) if trained is None else trained.copy()
    if split.ungrouped == "train":
        to_train |= ~units.grouped
    to_train &= wanted & (part_of_unit[units.unit] == FREE)
    part_of_unit[units.unit[to_train]] = split.training
    if into is not None and styles is None:
        part_of_unit[part_of_unit == FREE] = into
    after = np.where(wanted & (before == LEFT_OUT), part_of_unit[units.unit], before)
    # An item whose image is only out of reach waits for a later extension.
    after[blank & bool(styles and styles.complete)] = ASIDE

    items = np.flatnonzero(wanted & (part_of_unit[units.unit] < len(split.shares)))
    numbers, rows, sizes = np.unique(units.unit[items], return_inverse=True, return_counts=True)
    if refuse:
        _refuse_impossible(split, units, numbers, sizes)
    if split.time:
        after[items] = parts_of_units(split, rows, period[items], part_of_unit[numbers])[rows]
        after[wanted & (before == LEFT_OUT) & (after != period)] = ASIDE
        if refuse and (empty := [name for place, name in enumerate(split.parts) if place not in after]):
            raise CurateError(
                f"No unit could go to {empty[0]}, since those of its period are needed in others. Ask for fewer "
                "parts, or use `by='item'` to go by time alone."
            )
        return after
    if not (part_of_unit[numbers] == FREE).any():
        return after
    texts = {} if styles else read_texts(store)
    staying = None
    if near is not None:
        staying = np.zeros((len(numbers), len(split.parts)))
        np.add.at(staying, (rows, near[items]), 1)
    problem = Problem(
        sizes,
        class_counts(units, split.stratify, items, rows)[0],
        np.array(list(split.shares.values())),
        training=None if split.folds else split.training,
        fixed=part_of_unit[numbers],
        needed=character_holders(store, texts, units.keys[items], rows)[0] if texts else None,
        staying=None if staying is None else staying[:, : len(split.shares)],
    )
    if styles is None:
        after[items] = assign(problem, split.seed)[rows]
    else:
        after[items] = parts_by_style(split, units, styles, items, rows, problem, into)[rows]
    return after


def _whole_units(store: Store, split: Split, units: Units) -> Units:
    """Periods leave no freedom to cut the graph, so with them each hand is one unit."""
    if not (split.time and split.uses_style):
        return units
    from curate.splits.styles import joined_by_style

    return joined_by_style(store, units)


def _wanted(split: Split, units: Units, before: np.ndarray) -> np.ndarray:
    """The items that the split's rule for those with no group lets in."""
    # What is the same picture as a placed item can be nobody else's.
    known = units.grouped | np.isin(units.piece, units.piece[before != LEFT_OUT])
    return ~units.excluded & (known | (split.ungrouped != "leave-out"))


def _refuse_impossible(split: Split, units: Units, numbers: np.ndarray, sizes: np.ndarray) -> None:
    kinds = " and ".join([*units.by, "duplicates"])
    left_out = int((~units.excluded & ~units.grouped).sum()) if split.ungrouped == "leave-out" else 0
    if len(sizes) < len(split.shares):
        raise CurateError(
            f"The {sizes.sum():,} items make only {len(sizes)} unit{'s' * (len(sizes) != 1)} by {kinds}, too few for "
            f"{len(split.shares)} {'folds' if split.folds else 'parts'}. "
            + (f"Another {left_out:,} have no {units.by[0]}: see `ungrouped=`. " if left_out else "")
            + "Ask for fewer, add data from other writers, or use `by='item'` if the items are independent."
        )
    largest, room = sizes.max() / sizes.sum(), max(split.shares.values())
    if sizes.max() > math.ceil(sizes.sum() * room) and largest > room + min(OVERFILL, room / 2):
        raise CurateError(
            f"One unit by {kinds} ({units.name(numbers[sizes.argmax()])}) holds {sizes.max():,} of the "
            f"{sizes.sum():,} items ({largest:.0%}), but the largest part is to have {room:.0%}. Change `parts=` or "
            "`folds=` to fit it, choose another `by=`, or mark false duplicates as different with `curate pair`."
        )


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
