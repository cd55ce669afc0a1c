"""Folds within a model's training data, each of which keeps a unit whole: a writer's items, and their duplicates."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curate.core.records import Record
from curate.imaging.picture import Picture

FOLDS = 5


class Unit(NamedTuple):
    """What an item belongs to."""

    whole: Hashable
    piece: Hashable
    """Shared only by duplicates and views, for when the whole units are too few."""
    grouped: bool = True
    """False for an item that could be anyone's."""


Units = Mapping[str, Unit]
"""By item, as the store derives them."""


def unit_of(record: Record, picture: Picture | None, units: Units | None = None) -> Unit:
    """With no store to know of duplicates, an item goes by its writer, else its source, else its image."""
    piece = record.image or (picture.image if picture else record.id)
    group = record.groups.get("writer") or record.groups.get("source")
    return (units or {}).get(record.id) or Unit(group or piece, piece, bool(group))


def folds_of(units: Sequence[Unit], seed: int) -> np.ndarray:
    """A fold for each item, from 0 to FOLDS."""
    too_few = 0 < len({unit.whole for unit in units if unit.grouped}) < FOLDS
    return _dealt([unit.piece if too_few else unit.whole for unit in units], FOLDS, seed)


def held_back(keys: Sequence[Sequence[Hashable]], share: float, seed: int) -> tuple[np.ndarray, int]:
    """One fold of about this share of the items, as a mask, and the level of `keys` that it keeps whole.

    An item's keys go from the coarsest, and the first level that can be divided is taken. If none can, no item is held.
    """
    for level, own in enumerate(zip(*keys, strict=True)):
        folds = _dealt(own, round(1 / share), seed)
        shares = np.bincount(folds) / len(folds)
        if len(usable := np.flatnonzero((share / 2 <= shares) & (shares <= 0.5))):
            return folds == usable[abs(shares[usable] - share).argmin()], level
    return np.zeros(len(keys), bool), -1


def _dealt(keys: Sequence[Hashable], count: int, seed: int) -> np.ndarray:
    """The largest first, so that folds are of about one size."""
    numbers: dict[Hashable, int] = {}
    number = np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
    sizes = np.bincount(number)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold = np.empty(len(sizes), int)
    fold[shuffled[np.argsort(-sizes[shuffled], kind="stable")]] = np.arange(len(sizes)) % count
    return fold[number]
