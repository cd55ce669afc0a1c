"""The one way to get at a part's items. Leaks are checked again each time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curate.core.errors import CurateError
from curate.splits.catalog import LEFT_OUT, TRAIN, Split, get_split, list_splits, placed, set_aside
from curate.splits.grouping import Units, chosen_groups, derive_units, groups_and_style
from curate.splits.leaks import in_use, require_clean
from curate.splits.naming import part_name
from curate.splits.periods import times_of
from curate.store import Store


@dataclass(frozen=True)
class Selection:
    split: str | None
    split_id: int | None
    part: str | None
    ids: list[str]
    """Originals, in order of id."""
    fold: int | None = None
    by: tuple[str, ...] = ()
    """The groups that keep these items apart from the others."""
    trains: bool = True
    """Only a selection that trains has views."""
    unplaced: int = 0
    """Items that `split extend` would place."""


def units(store: Store, by: str | Sequence[str] | None = None, *, search: bool = True) -> Units:
    """Today's units. With `search`, pictures that are new since the last search are first searched for duplicates."""
    groups, style = groups_and_style(store, by)
    found = derive_units(store, groups, search=search)
    if not style:
        return found
    from curate.splits.styles import joined_by_style

    return joined_by_style(store, found)


def only_split(store: Store, name: str | None) -> Split | None:
    """The named split, else the store's only one, else None if it has none."""
    if name is not None:
        return get_split(store, name)
    splits = list_splits(store)
    if len(splits) > 1:
        raise CurateError(
            f"This store has several splits: {', '.join(s.name for s in splits)}. Choose one with `split=`."
        )
    return splits[0] if splits else None


def select(store: Store, split: str | None = None, part: str = TRAIN, fold: int | None = None) -> Selection:
    """A part's items, or every item in a store with no split. Raises CheckFailed while the split leaks.

    Folds count from 1. There `train` is all but the fold, and `val` is the fold itself.
    """
    chosen = only_split(store, split)
    if chosen is None:
        if fold is not None:
            raise CurateError("`fold=` needs a split in folds. `curate split make` with `folds=5` makes one.")
        ids = sorted(item for (item,) in store.rows(["id"]))
        return Selection(None, None, None, ids, by=chosen_groups(store, None), trains=part == TRAIN)
    wanted = _wanted_parts(chosen, part_name(part), fold)
    units = derive_units(store, chosen.groups(store), [chosen.time] if chosen.time else [])
    parts = in_use(units, placed(store, chosen, units))
    require_clean(chosen, units, parts)
    ids = [units.ids[i] for i in np.flatnonzero(np.isin(parts, wanted)).tolist()]
    waiting = (parts == LEFT_OUT) & ~units.excluded & (units.grouped | (chosen.ungrouped != "leave-out"))
    waiting &= ~set_aside(store, chosen, units)
    if chosen.time and waiting.any():
        waiting &= ~np.isnan(times_of(units, chosen.time))
    trains = chosen.training in wanted
    name = chosen.parts[wanted[0]] if len(wanted) == 1 else TRAIN
    return Selection(chosen.name, chosen.id, name, ids, fold, units.by, trains, int(waiting.sum()))


def _wanted_parts(split: Split, part: str, fold: int | None) -> list[int]:
    """The places in `split.parts` that a part's name stands for."""
    if not split.folds:
        if fold is not None:
            raise CurateError(f"The split {split.name} has parts ({', '.join(split.parts)}), not folds. Drop `fold=`.")
        if part == TRAIN:
            return [split.training]
        if part not in split.parts:
            raise CurateError(f"The split {split.name} has no part {part!r}. It has: {', '.join(split.parts)}.")
        return [split.parts.index(part)]
    count = len(split.shares)
    if fold is None and part in split.shares:
        return [split.parts.index(part)]
    if fold is not None and part not in (TRAIN, "val", f"fold{fold}"):
        raise CurateError(f"With `fold=` the parts are train and val (the fold itself), not {part!r}.")
    if fold is None or not 1 <= fold <= count:
        raise CurateError(f"The split {split.name} has {count} folds. Choose one with `fold=`, from 1 to {count}.")
    return [place for place in range(count + 1) if (place == fold - 1) != (part == TRAIN)]
