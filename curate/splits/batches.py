"""Where a batch of items to label may come from, and the parts that it goes to.

Items that are picked for being hard must train, since they would bias a held-out part. A test sample must be random,
and share no unit with anything that trains.
"""

from dataclasses import dataclass, replace

import numpy as np

from curate.core.errors import CurateError
from curate.splits.catalog import ASIDE, LEFT_OUT, TEST, TRAIN, Split, create, placed, set_aside
from curate.splits.contamination import trained_units
from curate.splits.grouping import STYLE, Units, chosen_groups, derive_units
from curate.splits.leaks import in_use, require_clean
from curate.splits.placement import place_items
from curate.splits.selection import only_split
from curate.splits.summary import survey
from curate.store import Store
from curate.store.cells import SET_ASIDE
from curate.store.splits import place

NEW_NAME, NEW_SHARES = "main", {TRAIN: 0.85, TEST: 0.15}
# A new test part is so much larger than its sample, since some of it is labelled already or set aside.
SPARE = 1.5


@dataclass
class Placing:
    """A plan, which `save` writes. Masks and positions follow `units.ids`."""

    store: Store
    split: Split | None
    """One with no id is made by `save`."""
    units: Units
    part: np.ndarray
    bound: np.ndarray
    """The part that each item's unit is in, or LEFT_OUT. In a split by style, the part that it would be dealt to."""
    closed: np.ndarray
    """Items that the split will never place."""

    @classmethod
    def of(cls, store: Store, name: str | None, *, test: int, by_style: bool) -> "Placing":
        """For the named split, else the only one. A sample of `test` items in a store with no split needs a new one.

        With `by_style`, that one goes by the handwriting where writers are missing.
        """
        split = only_split(store, name)
        units = survey(store, split) if split else derive_units(store, chosen_groups(store, None))
        if split is None:
            new = Split(NEW_NAME, NEW_SHARES, units.by, ungrouped=TRAIN, by_default=True) if test else None
            nowhere = np.full(len(units.ids), LEFT_OUT)
            if new and by_style and _needs_style(store, units):
                share = min(0.5, max(NEW_SHARES[TEST], SPARE * test / len(units.ids)))
                new = replace(new, shares={TRAIN: 1 - share, TEST: share}, ungrouped=STYLE, style=not units.by)
                return cls._dealt(store, new, units, nowhere, None)
            return cls(store, new, units, nowhere, nowhere.copy(), np.zeros(len(nowhere), bool))
        part = placed(store, split, units)
        require_clean(split, units, in_use(units, part))
        aside = set_aside(store, split, units)
        if split.uses_style and not split.time and ((part == LEFT_OUT) & ~units.excluded & ~aside).any():
            return cls._dealt(store, split, units, part, None if test else split.training)
        of_unit = np.full(len(part), LEFT_OUT)
        of_unit[units.unit[trained_units(store, split, units)]] = split.training
        for having in (part != LEFT_OUT, in_use(units, part) != LEFT_OUT):
            of_unit[units.unit[having]] = part[having]
        # In a split by time, an item's date decides its part, and not what it would teach.
        closed = aside | ((part == LEFT_OUT) & bool(split.time))
        return cls(store, split, units, part, of_unit[units.unit], closed)

    @classmethod
    def _dealt(cls, store: Store, split: Split, units: Units, part: np.ndarray, into: int | None) -> "Placing":
        """Units do not show which new items are in a held-out hand, so they are placed as an extension would."""
        bound = place_items(store, split, units, part, trained=trained_units(store, split, units), into=into)
        return cls(store, split, units, part, bound, np.isin(bound, (LEFT_OUT, ASIDE)))

    @property
    def may_train(self) -> np.ndarray:
        if self.split is None or self.split.folds:
            return ~self.closed
        return np.isin(self.bound, (LEFT_OUT, self.split.training)) & ~self.closed

    def draw_test(self, count: int, lacking: np.ndarray, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` of the `lacking` items at random, from the test part and from new units that then join it."""
        split, unit = self.split, self.units.unit
        if split is None or TEST not in split.parts:
            raise CurateError(f"The split {split and split.name} has no test part, so `test=` cannot be used.")
        test, lacking = split.parts.index(TEST), lacking & ~self.closed
        free = lacking & (self.bound == LEFT_OUT) & self.units.grouped
        sizes, spoilt = (np.bincount(unit[own], minlength=len(unit)) for own in (free, labelled))
        order = rng.permutation(np.flatnonzero(sizes))
        # Labels that a unit already has would be lost to training.
        order = order[np.argsort(spoilt[order] > 0, kind="stable")]
        wanted = max(count - (lacking & (self.bound == test)).sum(), split.shares[TEST] * free.sum())
        # One unit is kept for training, unless some already train.
        most = len(order) - (not (self.bound == split.training).any())
        joining = order[: min(most, int(sizes[order].cumsum().searchsorted(wanted)) + 1)]
        pool = np.flatnonzero(lacking & ((self.bound == test) | np.isin(unit, joining)))
        if not len(pool):
            shared = " or ".join(self.units.by) or "picture"
            raise CurateError(
                f"No unlabelled item can be kept apart for `test=`: each has no {shared}, or shares it with training "
                "items. Add other writers' scans, or make a split with `by='item'` if the items are independent."
            )
        shuffled = rng.permutation(pool)
        drawn = shuffled[np.sort(np.unique(self.units.piece[shuffled], return_index=True)[1])][:count]
        self.bound[np.isin(unit, unit[drawn])] = test
        return drawn

    def save(self, batch: np.ndarray, labelled: np.ndarray) -> dict[str, np.ndarray]:
        """Place the batch, and in a new split the labelled items too. Returns the positions in each part."""
        if (split := self.split) is None:
            return {}
        after, wanted = self.part.copy(), np.zeros(len(self.part), bool)
        wanted[batch] = True
        # An item that could be anyone's joins no part, unless the split says that it may.
        wanted &= self.units.grouped | (self.bound != LEFT_OUT) | (split.ungrouped != "leave-out")
        new = wanted & (self.part == LEFT_OUT)
        if not split.id:
            split, wanted = create(self.store, split, self.units, self.part), wanted | labelled
            # A cut by style holds only if all of it is kept.
            new = wanted | (~self.closed & split.uses_style)
        after[new] = np.where(self.bound == LEFT_OUT, split.training, self.bound)[new]
        # What was labelled before may have been picked, so it stays out of a part that must be random.
        after[new & labelled & (after != split.training)] = len(split.parts)
        names = [*split.parts, SET_ASIDE]
        with self.store.write() as connection:
            place(connection, split.id, names, self.units.keys[new], after[new])
        return {name: np.flatnonzero(wanted & (after == at)) for at, name in enumerate(names)}


def _needs_style(store: Store, units: Units) -> bool:
    from curate.splits.styles import needs_style

    return needs_style(store, units, np.flatnonzero(~units.excluded))
