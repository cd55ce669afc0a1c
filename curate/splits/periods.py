"""Splits by time: each part is a period, the oldest trains and the newest tests.

Units stay whole too. One that spans two periods goes to one part, and its items from other periods are set aside.
"""

from dataclasses import dataclass

import numpy as np

from curate.core.dates import Timeline
from curate.core.errors import CurateError
from curate.splits.catalog import LEFT_OUT, Split
from curate.splits.grouping import Units
from curate.splits.spellings import plain

UNDATED = (None, "nd", "sd", "undated", "nodate", "nat")
BALANCING_ROUNDS = 60


@dataclass(frozen=True)
class Periods:
    field: str
    spans: dict[str, tuple[str, str]]
    """Each part's oldest and newest value, as written."""
    undated: int
    """Items that are left out for want of a date."""
    misdated: int
    """Placed items whose date has since been changed to one outside their part's period."""


def times_of(units: Units, field: str, *, strict: bool = False) -> np.ndarray:
    """Each item's time, or NaN. With `strict`, a value that is no date is an error."""
    column = units.columns[field]
    used = [None if out else value for value, out in zip(column, units.excluded.tolist(), strict=True)]
    periods = Timeline(field, used).periods
    if strict and (bad := {value for value in set(used) - periods.keys() if value and plain(value) not in UNDATED}):
        first = next(place for place, value in enumerate(used) if value in bad)
        others = f" ({len(bad):,} different values are not)" if len(bad) > 1 else ""
        raise CurateError(
            f"The {field} of {units.ids[first]}, {used[first][:60]!r}, is not a date{others}. "  # type: ignore[index]
            "Write it as 2026-12-31, 2026-12 or 2026, or leave it empty."
        )
    return np.array([periods[value].start if value in periods else np.nan for value in used])


def choose_cuts(split: Split, unit: np.ndarray, times: np.ndarray) -> list[float]:
    """When each period but the first starts: near the asked sizes, and where few units are cut in two."""
    order = np.argsort(times, kind="stable")
    times, unit = times[order], unit[order]
    starts = 1 + np.flatnonzero(np.diff(times))
    shares = np.array(list(split.shares.values()))[split.safest_first]
    if len(starts) < len(shares) - 1:
        raise CurateError(
            f"The {len(times):,} items that can be placed have only {len(np.unique(times))} different values of "
            f"{split.time}, too few for {len(shares)} parts."
        )
    # A cut costs a unit the smaller of its two sides: that grows up to its middle item, and then shrinks.
    sizes, by_unit, rank = np.bincount(unit), np.argsort(unit, kind="stable"), np.empty(len(unit), int)
    rank[by_unit] = np.arange(len(unit)) - (sizes.cumsum() - sizes)[unit[by_unit]]
    lost = np.sign(sizes[unit] - 1 - 2 * rank).cumsum()[starts - 1] / len(times)
    chosen = [-1]
    for number, target in enumerate(shares.cumsum()[:-1]):
        gap = abs(starts / len(times) - target)
        cost = np.where(gap <= shares[number : number + 2].min() / 3, gap + 2 * lost, 2 + gap)
        first, last = chosen[-1] + 1, len(starts) - (len(shares) - 2 - number)
        chosen.append(first + int(cost[first:last].argmin()))
    return times[starts[chosen[1:]]].tolist()


def period_parts(split: Split, times: np.ndarray) -> np.ndarray:
    """The part that each time falls in, or LEFT_OUT."""
    return np.where(
        np.isnan(times), LEFT_OUT, np.array(split.safest_first)[np.searchsorted(split.cuts, times, "right")]
    )


def parts_of_units(split: Split, rows: np.ndarray, period: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """A part for each unit that has no `fixed` one: where most of it lies, unless a smaller part needs it."""
    shares = np.array(list(split.shares.values()))
    held = np.zeros((len(fixed), len(shares)))
    np.add.at(held, (rows, period), 1)
    # Units that are alike must not all change sides at once.
    leaning = held * np.random.default_rng(split.seed).uniform(0.9, 1.1, held.shape)
    weights, best, least = np.ones(len(shares)), fixed, np.inf
    for done in range(BALANCING_ROUNDS):
        part = np.where(fixed >= 0, fixed, (leaning * weights).argmax(1))
        kept = np.bincount(part, held[np.arange(len(part)), part], len(shares))
        ratios = shares / (kept / max(1, kept.sum()) + 1e-3)
        if (cost := 100 * (kept == 0).sum() + np.log(ratios.max()) - kept.sum() / len(rows)) < least:
            best, least = part, cost
        weights *= ratios.clip(0.5, 2) ** (1 / (1 + done / 2))
    return best


def describe_periods(split: Split, units: Units, part: np.ndarray, waiting: np.ndarray) -> tuple[Periods, np.ndarray]:
    """The periods today, and which of the `waiting` items have no date."""
    assert split.time
    times, column = times_of(units, split.time), units.columns[split.time]
    undated, spans = np.isnan(times), {}
    for place in split.safest_first:
        if len(own := np.flatnonzero((part == place) & ~undated)):
            spans[split.parts[place]] = column[own[times[own].argmin()]], column[own[times[own].argmax()]]
    misdated = (part != LEFT_OUT) & ~undated & (period_parts(split, times) != part)
    return Periods(split.time, spans, int((waiting & undated).sum()), int(misdated.sum())), waiting & undated
