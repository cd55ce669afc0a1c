"""Splits as the store keeps them: their settings, and each item's part."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from curate.splits.grouping import STYLE, Units, chosen_groups, groups_in_use
from curate.store import Store
from curate.store.cells import SET_ASIDE
from curate.store.splits import add_split, keys_by_part, parts_by_id, place, remove_split, split_rows, users_of

TRAIN, TEST = "train", "test"
LEFT_OUT = -1
ASIDE = -2
"""Only in parts that are about to be written: the item is left out for good."""


@dataclass(frozen=True)
class Split:
    """A split's settings.

    In K folds, `shares` lists the folds, and an item in the further part `train` trains in all and is scored in none.
    """

    name: str
    shares: dict[str, float]
    by: Sequence[str] | None
    """None, for an adopted split, follows the store: writer, else source."""
    folds: bool = False
    stratify: str | None = None
    seed: int = 0
    ungrouped: str = "leave-out"
    origin: str = ""
    """Where an adopted split came from."""
    by_default: bool = False
    """Nobody chose `by`, so writers that are recorded later count too."""
    time: str | None = None
    """For a split by time, the field that dates the items."""
    cuts: Sequence[float] = ()
    """When each period but the first starts, on that field's `Timeline`."""
    style: bool = False
    """Whether like hands are kept together, even under different names. See also `ungrouped`."""
    measured: float | None = None
    """The exposure that style alone gave the known writers, when the split was made."""
    id: int = field(default=0, compare=False)
    at: str = field(default="", compare=False)

    @property
    def parts(self) -> list[str]:
        return [*self.shares, TRAIN] if self.folds else list(self.shares)

    @property
    def training(self) -> int:
        """The place in `parts` of the one that always trains: `train`, else the largest that is not `test`."""
        if TRAIN in self.parts:
            return self.parts.index(TRAIN)
        return self.parts.index(max(self.shares, key=lambda part: (part != TEST, self.shares[part])))

    @property
    def uses_style(self) -> bool:
        return self.style or self.ungrouped == STYLE

    @property
    def safest_first(self) -> list[int]:
        """The places in `parts`, from the one that trains to `test`."""
        return sorted(range(len(self.parts)), key=lambda place: (place != self.training, self.parts[place] == TEST))

    def groups(self, store: Store) -> tuple[str, ...]:
        if self.by is None:
            return chosen_groups(store, None)
        if self.by_default and "writer" not in self.by and "writer" in groups_in_use(store):
            return (*self.by, "writer")
        return tuple(self.by)


def list_splits(store: Store) -> list[Split]:
    """The splits in the store, without checking them for leaks."""
    return [Split(row.name, id=row.id, at=row.at, **row.details) for row in split_rows(store)]


def split_names(store: Store) -> list[str]:
    return [split.name for split in list_splits(store)]


def get_split(store: Store, name: str) -> Split:
    for split in list_splits(store):
        if split.name == name:
            return split
    known = (
        f"This store has: {', '.join(names)}." if (names := split_names(store)) else "`curate split make` makes one."
    )
    raise CurateError(f"There is no split {name!r}. {known}")


def parts_of(store: Store, split: str) -> dict[str, str]:
    """Each placed item's part, as stored, with no check for leaks."""
    return parts_by_id(store, get_split(store, split).id)


def placed(store: Store, split: Split, units: Units) -> np.ndarray:
    """For each of the units' items, the place of its part in `split.parts`, or LEFT_OUT."""
    part = np.full(len(units.keys), LEFT_OUT)
    for name, keys in keys_by_part(store, split.id).items():
        if name != SET_ASIDE:
            part[np.isin(units.keys, keys)] = split.parts.index(name)
    return part


def set_aside(store: Store, split: Split, units: Units) -> np.ndarray:
    """Which of the units' items the split leaves out for good, so that no extension places them."""
    return np.isin(units.keys, keys_by_part(store, split.id).get(SET_ASIDE, []))


def check_new_name(store: Store, name: str) -> None:
    if not name.strip() or name != name.strip():
        raise CurateError("A split needs a name, with no space at either end.")
    if name in split_names(store):
        raise CurateError(
            f"There is already a split {name!r}. `curate split extend {name}` places new items in it; to start "
            f"again, choose another name, or run `curate split delete {name}`."
        )


def create(store: Store, split: Split, units: Units, part: np.ndarray) -> Split:
    details: dict[str, Any] = {k: v for k, v in asdict(split).items() if k not in ("name", "id", "at")}
    with store.write() as connection:
        row = add_split(connection, split.name, details)
        write_parts(connection, split := replace(split, id=row.id, at=row.at), units, part, part != LEFT_OUT)
    return split


def write_parts(
    connection: Any, split: Split, units: Units, part: np.ndarray, chosen: np.ndarray, *, move: bool = False
) -> None:
    codes = np.where(part == ASIDE, len(split.parts), part)
    place(connection, split.id, [*split.parts, SET_ASIDE], units.keys[chosen], codes[chosen], move=move)


def delete_split(store: Store, name: str) -> None:
    """Remove a split and its views, unless a model or a run uses it."""
    split = get_split(store, name)
    if users := [f"{kind} {', '.join(names)}" for kind, names in users_of(store, split.id).items() if names]:
        raise CurateError(f"The split {name} cannot be deleted while these use it: {'; '.join(users)}.")
    remove_split(store, split.id)
