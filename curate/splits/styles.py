"""Splits by style: units of a store, placed by cutting the graph of like hands; and an estimate of what still leaks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from curate.core.errors import CurateError
from curate.splits.assignment import FREE, Problem
from curate.splits.catalog import ASIDE, LEFT_OUT, Split
from curate.splits.cutting import Links, between, cut
from curate.splits.grouping import STYLE, Units, derive_units
from curate.splits.leaks import codes_of
from curate.splits.strata import class_counts
from curate.store import Store
from curate.style.groups import hands
from curate.style.likeness import FEWEST_ITEMS, likeness, shows_hands

# A measurement needs so many known writers.
FEWEST_WRITERS = 4
# Folds and statistics turn to style where so many items, and this share of them, have no group.
FEWEST_UNKNOWN, UNKNOWN_SHARE = 30, 0.1
# With fewer units the gate could seldom decide, and hands that are only guessed at do not justify that.
FEWEST_HANDS = 8
# What leaked with no link to show it, on average, in collections drawn from the `hands` set.
UNSEEN_EXPOSURE = 0.015


@dataclass(frozen=True)
class Styles:
    """The graph of like hands, laid over all of a `Units`' items."""

    links: Links
    seen: np.ndarray
    """Which items have writing to go by."""
    complete: bool
    """Whether every image could be fetched."""


def styles_of(store: Store, units: Units, items: np.ndarray | None = None) -> Styles:
    """Among `items`, by default all that are in use. Known writers calibrate it."""
    if items is None:
        if STYLE not in units.remembered:
            units.remembered[STYLE] = styles_of(store, units, np.flatnonzero(~units.excluded))
        return units.remembered[STYLE]
    items = np.unique(items)
    alike = likeness(store, [units.ids[item] for item in items.tolist()]).calibrated(known_writers(units)[items])
    spread = sparse.csr_array(
        (np.ones(len(items), np.float32), (items, range(len(items)))), (len(units.ids), len(items))
    )
    near, far = (spread @ graph @ spread.T for graph in (alike.graph, alike.group_links))
    return Styles(Links(near, near + far), spread @ alike.seen > 0, alike.complete)


def known_writers(units: Units) -> np.ndarray:
    """A number for each item's writer, or -1 where it has none, or several."""
    if "writer" not in units.by:
        return np.full(len(units.ids), -1)
    several = units.names["writer"].several
    return codes_of([None if name in several else name for name in units.columns["writer"]])[0]


def joined_by_style(store: Store, units: Units, items: np.ndarray | None = None) -> Units:
    """The units, with those of one hand joined. Likeness between two that both have a group is ignored."""
    styles = styles_of(store, units, items)
    group = hands(styles.links.without(_anchored(units)).near, units.unit)
    renumbered = np.argsort(np.argsort(np.unique(group, return_index=True)[1]))[group]
    of_unit = np.zeros(units.labels.max(initial=0) + 1, int)
    of_unit[units.unit] = renumbered
    known = np.isin(units.labels, units.unit)
    labels = np.where(known, of_unit[units.labels], len(group) + units.labels)
    return replace(units, unit=renumbered, labels=labels, grouped=np.isin(group, group[_anchored(units) | styles.seen]))


def needs_style(store: Store, units: Units, items: np.ndarray) -> bool:
    """Whether enough of these items have no group for their hands to matter. One character shows no hand."""
    unknown = int((~_anchored(units)[items]).sum())
    return unknown >= max(FEWEST_UNKNOWN, UNKNOWN_SHARE * len(items)) and shows_hands(store)


def independent_units(store: Store, units: Units, items: np.ndarray) -> np.ndarray:
    """The unit of each of `items`, for statistics: by style where writers are wanting, if that leaves enough units."""
    if needs_style(store, units, items):
        joined = joined_by_style(store, units, items).unit[items]
        if len(np.unique(joined)) >= FEWEST_HANDS:
            return joined
    return units.unit[items]


def folds_by_style(
    store: Store, units: Units, items: np.ndarray, rows: np.ndarray, problem: Problem, seed: int
) -> np.ndarray | None:
    """The fold of each of `items`, or None if the images show no writing, or too few hands to fill the folds."""
    links = styles_of(store, units, items).links.without(_anchored(units)).among(items)
    if not links.near.nnz:
        return None
    folds = cut(links, rows, problem, seed, restarts=1)[rows]
    shares = np.bincount(folds, minlength=len(problem.shares)) / len(folds)
    return folds if (shares > problem.shares / 3).all() else None


def placeable(units: Units, styles: Styles, before: np.ndarray, *, refuse: bool) -> np.ndarray:
    """The items whose unit has a group, some writing or a part already."""
    if refuse and not styles.seen.any():
        raise CurateError(
            f"Style is computed from the images, and fewer than {FEWEST_ITEMS} items have one with writing in it."
            + " `curate relink FOLDER` finds linked images that have moved." * (not styles.complete)
        )
    return np.isin(units.unit, units.unit[_anchored(units) | styles.seen | (before != LEFT_OUT)])


def parts_by_style(
    split: Split,
    units: Units,
    styles: Styles,
    items: np.ndarray,
    rows: np.ndarray,
    problem: Problem,
    into: int | None = None,
) -> np.ndarray:
    """A part, or ASIDE, for each unit of `problem`. `rows` gives the unit of each of `items`."""
    # A split that only places its ungrouped items by style trusts the names of the rest.
    links = (styles.links if split.style else styles.links.without(_anchored(units))).among(items)
    if split.folds and into == split.training:
        problem = replace(problem, shares=np.append(problem.shares, 0))
    part = cut(links, rows, problem, split.seed, into=into)
    loose = np.ones(len(part), bool) if problem.fixed is None else problem.fixed == FREE
    loose[rows[_anchored(units)[items]]] = False
    return np.where(between(links, rows, problem, part, loose), ASIDE, part)


def writers_hidden(store: Store, split: Split, units: Units, styles: Styles) -> np.ndarray:
    """Each item's part in the split that style alone would make."""
    bare = derive_units(store, (), [split.stratify] if split.stratify else [], search=False)
    part = np.full(len(units.ids), LEFT_OUT)
    items = np.flatnonzero(~bare.excluded & placeable(bare, styles, part, refuse=True))
    _, rows, sizes = np.unique(bare.unit[items], return_inverse=True, return_counts=True)
    classes, shares = class_counts(bare, split.stratify, items, rows)[0], np.array(list(split.shares.values()))
    problem = Problem(sizes, classes, shares, training=None if split.folds else split.training)
    part[items] = parts_by_style(split, bare, styles, items, rows, problem)[rows]
    return np.maximum(part, LEFT_OUT)


def measured_exposure(store: Store, split: Split, units: Units, styles: Styles) -> float | None:
    """The true exposure of the items with known writers, had style alone placed them. None if they are too few."""
    writer = np.where(styles.seen, known_writers(units), -1)
    if len(np.unique(writer[writer >= 0])) < FEWEST_WRITERS:
        return None
    part, writer = writers_hidden(store, split, units, styles)[writer >= 0], writer[writer >= 0]
    counts = np.zeros((writer.max() + 1, len(split.parts) + 1))
    np.add.at(counts, (writer, part), 1)
    held = np.flatnonzero(_held_out(split, part))
    own = counts[writer[held]]
    return float(np.mean((own[:, :-1] * _trains(split)[part[held]]).sum(1) / own.sum(1))) if len(held) else None


def estimated_exposure(split: Split, units: Units, styles: Styles, part: np.ndarray) -> tuple[float, float]:
    """For a held-out item, the share of its writer's items that train; and the same for a random split."""
    held, placed = np.flatnonzero(_held_out(split, part)), np.flatnonzero(part != LEFT_OUT)
    if not len(held):
        return 0.0, 0.0
    # Two items that both have a writer leak by name or not at all.
    graph = styles.links.without(_anchored(units)).wide[held]
    sides = np.zeros((len(part), len(split.parts)), np.float32)
    sides[placed, part[placed]] = 1
    trains = _trains(split)[part[held]]
    crossing, whole = ((graph @ sides) * trains).sum(1), styles.links.wide[held].sum(axis=1)
    by_chance = float((trains @ sides[placed].mean(0)).mean())
    estimate = np.mean(crossing / (whole + 1) + UNSEEN_EXPOSURE * ~_anchored(units)[held])
    return min(float(estimate), by_chance), by_chance


def _held_out(split: Split, part: np.ndarray) -> np.ndarray:
    return (part != LEFT_OUT) & (part != split.training)


def _trains(split: Split) -> np.ndarray:
    """Parts by parts: whether the second trains the model that is scored on the first."""
    same = np.eye(len(split.parts))
    return 1 - same if split.folds else np.tile(same[split.training], (len(same), 1))


def _anchored(units: Units) -> np.ndarray:
    return units.grouped & bool(units.by)
