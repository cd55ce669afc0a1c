"""Giving a part to each item that has none: by its unit, its date, its style, or the search in `assignment`."""

import math

import numpy as np

from curate.core.errors import CurateError
from curate.splits.catalog import ASIDE, LEFT_OUT, Split, set_aside
from curate.splits.grouping import STYLE, Units
from curate.splits.leaks import in_use
from curate.splits.periods import parts_of_units, period_parts, times_of
from curate.splits.strata import character_holders, class_counts, read_texts
from curate.store import Store

# A unit may overfill the largest part by this share of the items, or by half of that part if that is less.
OVERFILL = 0.1


def place_items(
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

    units = whole_units(store, split, units)
    part_of_unit = np.full(len(units.ids), FREE)
    # An excluded item's part counts only where its unit has no other.
    for having in (before != LEFT_OUT, in_use(units, before) != LEFT_OUT):
        part_of_unit[units.unit[having]] = before[having]
    wanted = admitted(split, units, before) & ~set_aside(store, split, units)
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


def whole_units(store: Store, split: Split, units: Units) -> Units:
    """Periods leave no freedom to cut the graph, so with them each hand is one unit."""
    if not (split.time and split.uses_style):
        return units
    from curate.splits.styles import joined_by_style

    return joined_by_style(store, units)


def admitted(split: Split, units: Units, before: np.ndarray) -> np.ndarray:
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
