"""What lies on more than one side of a split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from curate.core.errors import CheckFailed
from curate.core.text import some
from curate.splits.catalog import LEFT_OUT, Split
from curate.splits.grouping import DOCUMENT, Units

EXAMPLES = 3


@dataclass(frozen=True)
class Leak:
    kind: str
    """A group such as `writer`; `duplicate`; or `chain`, where only items that have no part join the sides."""
    name: str
    parts: dict[str, int]
    """Items on each side."""
    ids: list[str]
    """A few items from each side."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name} is in " + " and ".join(f"{part} ({n:,})" for part, n in self.parts.items())


def in_use(units: Units, part: np.ndarray) -> np.ndarray:
    """`part`, with excluded items left out."""
    return np.where(units.excluded, LEFT_OUT, part)


def straddling(labels: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Which items have a part, and share their label with an item of another part. Negative labels join nothing."""
    counted = (part != LEFT_OUT) & (labels >= 0)
    one_part = np.zeros(labels.max(initial=0) + 1, int)
    one_part[labels[counted]] = part[counted]
    return counted & np.isin(labels, labels[counted & (one_part[labels] != part)])


def codes_of(values: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each value's place among the sorted values, or -1 for None; and those values."""
    names = sorted(set(values) - {None})
    places = {name: place for place, name in enumerate(names)} | {None: -1}
    return np.fromiter(map(places.__getitem__, values), int, len(values)), names


def shared_values(split: Split, units: Units, part: np.ndarray, kind: str) -> list[Leak]:
    places, values = units.holders(kind)
    codes, names = codes_of(values)
    return [
        _leak(kind, names[codes[group[0]]], split, units, part, places[group].tolist())
        for group in _sides(codes, part[places])
    ]


def find_leaks(split: Split, units: Units, part: np.ndarray) -> list[Leak]:
    """Empty exactly when every unit is on one side."""
    part = in_use(units, part)
    leaking = _sides(units.unit, part)
    if not leaking:
        return []
    kinds = [kind for kind in dict.fromkeys([*units.by, DOCUMENT]) if kind in units.columns]
    leaks = [leak for kind in kinds for leak in shared_values(split, units, part, kind)]
    for group in _sides(units.piece, part):
        leaks.append(_leak("duplicate", some([units.ids[i] for i in group]), split, units, part, group))
    explained = set(units.of(leak.ids[0] for leak in leaks).tolist())
    for group in leaking:
        if (unit := int(units.unit[group[0]])) not in explained:
            leaks.append(_leak("chain", f"of duplicates and groups ({units.name(unit)})", split, units, part, group))
    return leaks


def require_clean(split: Split, units: Units, part: np.ndarray) -> None:
    if leaks := find_leaks(split, units, part):
        lines = [f"  {leak}" for leak in leaks[:5]] + [f"  and {len(leaks) - 5:,} more"] * (len(leaks) > 5)
        advice = f"`curate split repair {split.name}` resolves it without moving anything out of training."
        if split.origin:
            advice = f"`curate split nearest {split.name} NEW` makes the nearest clean split."
        raise CheckFailed("\n".join([f"The split {split.name} leaks, so it cannot be used:", *lines, advice]))


def _sides(labels: np.ndarray, part: np.ndarray) -> list[list[int]]:
    """The placed items of each label that is in several parts."""
    groups: dict[int, list[int]] = {}
    members = np.flatnonzero(straddling(labels, part))
    for item, label in zip(members.tolist(), labels[members].tolist(), strict=True):
        groups.setdefault(label, []).append(item)
    return [groups[label] for label in sorted(groups)]


def _leak(kind: str, name: str, split: Split, units: Units, part: np.ndarray, group: list[int]) -> Leak:
    counts: Counter[int] = Counter()
    examples = []
    for item, side in zip(group, part[group].tolist(), strict=True):
        counts[side] += 1
        if counts[side] <= EXAMPLES:
            examples.append(units.ids[item])
    names = split.parts
    return Leak(kind, name, {names[side]: counts[side] for side in sorted(counts)}, examples)
