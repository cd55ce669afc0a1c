"""What a split holds, where it leaks, and what it does not guard against."""

from dataclasses import dataclass, field

import numpy as np

from curate.splits.catalog import LEFT_OUT, Split, get_split, placed, set_aside
from curate.splits.contamination import trained_units
from curate.splits.grouping import DOCUMENT, STYLE, Units, derive_units, groups_in_use
from curate.splits.leaks import Leak, codes_of, find_leaks, in_use, shared_values
from curate.splits.periods import Periods, describe_periods
from curate.splits.strata import character_holders, class_counts, read_texts
from curate.store import Store


@dataclass(frozen=True)
class Part:
    name: str
    items: int
    share: float
    target: float
    units: int
    groups: dict[str, int]
    """How many writers, sources and so on it has."""
    texts: int = 0
    texts_in_training: int = 0
    """Of its `texts` (an item's, or each line's), those that also occur in training. Zero for training itself."""


@dataclass(frozen=True)
class Exposure:
    """What a split by style still leaks: for a held-out item, the share of its writer's items that train."""

    estimate: float
    random: float
    """What a random split of these sizes would give, if each writer has many items."""
    measured: float | None
    """The true figure for the known writers, had style alone placed them. None where too few are known."""

    @property
    def is_high(self) -> bool:
        return self.estimate > self.random / 2


@dataclass(frozen=True)
class Summary:
    name: str
    by: tuple[str, ...]
    folds: bool
    stratify: str | None
    seed: int
    origin: str
    parts: list[Part]
    ungrouped: int
    """Items that are left out for want of a group."""
    unplaced: int
    """Other items with no part, which `extend_split` would place."""
    size_gap: float
    """The largest difference between a part's share and its target."""
    class_gap: float | None
    """The same within each class, averaged over the classes."""
    classes: dict[str, list[int]]
    """Each class's items in each part, commonest first."""
    rare_classes: list[str]
    """Those that are in fewer units than there are parts, and so cannot be in all."""
    untrained_classes: list[str]
    untrained_characters: list[str]
    leaks: list[Leak]
    exposed: int
    """Held-out items in units that a model of this split was trained on."""
    shared: list[Leak]
    """Values on several sides, of groups that the split is not by."""
    spellings: list[list[str]]
    """The names that are taken for one writer or source, such as `7` and `007`."""
    unguarded: list[str]
    notes: list[str] = field(default_factory=list)
    """For a split that was just imported, the cells that could not be read."""
    set_aside: int = 0
    """Items that are left out for good, since any part would have leaked or been biased."""
    periods: Periods | None = None
    """For a split by time."""
    exposure: Exposure | None = None
    """For a split that goes by style."""


def describe_split(store: Store, name: str) -> Summary:
    """Check a split against the current truth. It is clean if `leaks` is empty."""
    split = get_split(store, name)
    units = survey(store, split)
    return summarize(store, split, units, placed(store, split, units))


def survey(store: Store, split: Split) -> Units:
    """The split's units, with every group and its classes."""
    return derive_units(
        store, split.groups(store), [*groups_in_use(store), *filter(None, [split.stratify, split.time])]
    )


def summarize(store: Store, split: Split, units: Units, part: np.ndarray) -> Summary:
    part = in_use(units, np.maximum(part, LEFT_OUT))
    items = np.flatnonzero(part != LEFT_OUT)
    width = len(split.shares) + bool(split.folds and (part == split.training).any())
    sizes = np.bincount(part[items], minlength=width)
    shares = sizes / max(1, len(items))
    # The folds share out what does not train in all of them.
    always = shares[len(split.shares) :]
    targets = np.concatenate([np.array(list(split.shares.values())) * (1 - always.sum()), always])
    kinds = groups_in_use(store)

    def distinct(codes: np.ndarray, own: np.ndarray = part) -> list[int]:
        return [int(np.count_nonzero(np.bincount(codes[(own == side) & (codes >= 0)]))) for side in range(width)]

    def untrained(table: np.ndarray) -> np.ndarray:
        if not split.folds:
            return (table[split.training] == 0) & table.any(axis=0)
        return ((table > 0).sum(axis=0) == 1) & table[: len(split.shares)].any(axis=0)

    def by_part(counts: np.ndarray) -> np.ndarray:
        return np.pad(counts, ((0, width - len(counts)), (0, 0))).astype(int)

    holding = zip(kinds, map(units.holders, kinds), strict=True)
    groups = {kind: distinct(codes_of(values)[0], part[places]) for kind, (places, values) in holding}
    unit_counts = distinct(units.unit)
    held, classes = class_counts(units, split.stratify, items, units.unit[items])
    sides = np.zeros((width, len(classes)), int)
    if classes:
        sides = by_part(class_counts(units, split.stratify, items, part[items])[0].toarray())
    totals, holders = sides.sum(axis=0), np.bincount(held.indices, minlength=len(classes))
    present = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    gaps = np.abs(sides[:, present] / totals[present] - targets[:, None]).max(axis=0)

    texts = read_texts(store, lines_only=True)
    lines, repeated, missing = [0] * width, [0] * width, []
    if texts:
        written, characters = character_holders(store, texts, units.keys[items], part[items])
        missing = [characters[i] for i in np.flatnonzero(untrained(by_part(written.toarray())))]
        lines, repeated = _repeated_texts(
            store, split, [[t for k in units.keys[part == s].tolist() for t in texts.get(k, ())] for s in range(width)]
        )

    aside = set_aside(store, split, units) & ~units.excluded
    waiting = (part == LEFT_OUT) & ~units.excluded & ~aside
    periods = None
    if split.time:
        periods, undated = describe_periods(split, units, part, waiting)
        waiting &= ~undated
    ungrouped = int((waiting & ~units.grouped).sum()) if split.ungrouped == "leave-out" else 0
    others = [kind for kind in kinds if kind not in (*units.by, DOCUMENT)]
    shared = [leak for kind in others for leak in shared_values(split, units, part, kind)]
    parts = [
        Part(
            name,
            int(sizes[i]),
            float(shares[i]),
            float(targets[i]),
            unit_counts[i],
            {k: groups[k][i] for k in kinds},
            lines[i],
            repeated[i],
        )
        for i, name in enumerate(split.parts[:width])
    ]
    return Summary(
        name=split.name,
        by=units.by + (STYLE,) * split.style,
        folds=split.folds,
        stratify=split.stratify,
        seed=split.seed,
        origin=split.origin,
        parts=parts,
        ungrouped=ungrouped,
        unplaced=int(waiting.sum()) - ungrouped,
        size_gap=float(np.abs(shares - targets).max()),
        class_gap=float(gaps.mean()) if len(gaps) else None,
        classes={classes[i]: sides[:, i].tolist() for i in present},
        rare_classes=[classes[i] for i in present if holders[i] < len(split.shares)],
        untrained_classes=[classes[i] for i in np.flatnonzero(untrained(sides))],
        untrained_characters=missing,
        leaks=find_leaks(split, units, part),
        exposed=int((trained_units(store, split, units, part) & ~np.isin(part, (LEFT_OUT, split.training))).sum()),
        shared=shared,
        spellings=[same for names in units.names.values() for same in names.spellings.values() if len(same) > 1],
        unguarded=_unguarded(split, units, items, others, shared, parts),
        set_aside=int(aside.sum()),
        periods=periods,
        exposure=_exposure(store, split, units, part) if split.uses_style else None,
    )


def _exposure(store: Store, split: Split, units: Units, part: np.ndarray) -> Exposure:
    from curate.splits.styles import estimated_exposure, styles_of

    return Exposure(*estimated_exposure(split, units, styles_of(store, units), part), split.measured)


def _repeated_texts(store: Store, split: Split, sides: list[list[str]]) -> tuple[list[int], list[int]]:
    """How many texts each part has, and how many of them its training data has too."""
    normalize = store.normalization()
    normal = {text: normalize(text) for text in set().union(*sides)}
    sides = [list(filter(None, map(normal.__getitem__, texts))) for texts in sides]
    repeated = []
    for place, texts in enumerate(sides):
        training = [other for i, other in enumerate(sides) if i != place and (split.folds or i == split.training)]
        repeated.append(0 if place == split.training else sum(map(set().union(*training).__contains__, texts)))
    return list(map(len, sides)), repeated


def _unguarded(
    split: Split, units: Units, items: np.ndarray, others: list[str], shared: list[Leak], parts: list[Part]
) -> list[str]:
    risks = []
    if split.uses_style:
        risks.append("one person whose writing, pen or paper changes much")
    elif "writer" in units.by:
        risks.append("one person under two different names")
    elif "writer" not in others:
        risks.append("one writer in several parts, since no writers are recorded")
    for kind in others:
        count = sum(leak.kind == kind for leak in shared)
        risks.append(f"a {kind} on both sides ({count:,} {'is' if count == 1 else 'are'})")
    if not split.uses_style and (unknown := int((~units.grouped[items]).sum())):
        risks.append(f"items with no {units.by[0]}, which could leak ({unknown:,} placed)")
    for kind in units.by[1:]:
        if unknown := sum(units.columns[kind][item] is None for item in items.tolist()):
            risks.append(f"items with no {kind} ({unknown:,} placed)")
    if repeated := sum(part.texts_in_training for part in parts):
        risks.append(f"the same text on both sides ({repeated:,} of the held-out ones)")
    return risks
