"""Whether a change in a metric is real: a paired test over units, and a rule for drops too gross to need one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.evaluation.metrics.rates import Metric, counted, percent, points
from harness.evaluation.metrics.statistics import Resampler, Tally, changes, holm, least_p, sign_flip_test

Verdict = Literal["regression", "gross_drop", "below_floor", "too_few_units", "better", "no_change"]
FAILING = ("regression", "gross_drop", "below_floor")

# A drop beyond the tolerance is gross from this size on...
GROSS = 0.20
# ...or from this, if it also doubles the errors...
GROSS_IF_DOUBLED = 0.10
# ...or from this, if too few units changed for the test to speak...
GROSS_IN_FEW = 0.05
# ...or, if there are too few in all, once it adds this share to the errors and is no trifle.
GROSS_SHARE, TRIFLE = 0.5, 0.01
# The lesser kinds also need the items themselves to be this clear.
ITEM_LEVEL = 0.001
# These drops need no test at all. Among many small slices chance goes further, so those are held to more.
RUIN, RUIN_OF_SLICE, RUIN_MIN_ITEMS = 0.5, 0.9, 8


@dataclass
class Check:
    """One metric on one slice. An empty `slice` is all the items."""

    metric: str
    slice: str
    items: int
    units: int
    base: float
    new: float
    tolerance: float = 0.0
    floor: float | None = None
    interval: tuple[float, float] | None = None
    """Of `new` less `base`. Given for all the items, and for a slice that fails."""
    p_value: float = 1.0
    """Two-sided, of the change beyond the tolerance, and adjusted for the other checks."""
    verdict: Verdict = "no_change"
    reason: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict in FAILING


class Trial:
    """The evidence for one check."""

    def __init__(self, metric: Metric, name: str, base: Tally, new: Tally, units: np.ndarray, tolerance: float) -> None:
        scored = np.flatnonzero(base.whole + new.whole + base.part + new.part)
        self.metric, self.base, self.new = metric, base[scored], new[scored]
        distinct, self.units = np.unique(units[scored], return_inverse=True)
        self.check = Check(metric.name, name, len(scored), len(distinct), base.rate or 0, new.rate or 0, tolerance)
        self.drop = -metric.gain(self.check.base, self.check.new)
        self.losses = changes(self.base, self.new) * (1 if metric.is_error else -1)
        self.changed = int((np.abs(np.bincount(self.units, self.losses)) > 1e-9).sum())
        if self.drop > 0:
            self.losses = self.losses - tolerance * (self.base.whole + self.new.whole) / 2
        self.excess = self.drop - tolerance

    def unit_p(self) -> float:
        tolerated = self.drop > 0 and self.excess <= 0
        return 1.0 if tolerated else sign_flip_test(np.bincount(self.units, self.losses))

    def item_p(self) -> float:
        """The test as if items were independent, with a page counting as its lines."""
        lines = np.maximum(1, np.ceil(np.abs(self.losses) / self.metric.line)).astype(int)
        return sign_flip_test(np.repeat(self.losses / lines, lines))


def decide(trials: Sequence[Trial], level: float) -> list[Check]:
    """Verdicts whose chance of any false alarm is within `level`. Slices get half of it, if there are any."""
    families = [family for whole in (True, False) if (family := [t for t in trials if whole != bool(t.check.slice)])]
    for family in families:
        own = level / len(families)
        adjusted, needed = holm([t.unit_p() for t in family], [least_p(t.check.units) for t in family], own)
        for trial, p_value in zip(family, adjusted, strict=True):
            check = trial.check
            check.p_value = min(1.0, p_value * len(families))
            check.verdict, check.reason = _verdict(trial, level, needed, own / len(family))
            if check.failed or not check.slice:
                check.interval = Resampler(trial.units).difference(trial.base, trial.new)
    return [trial.check for trial in trials]


def probability(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _is_gross(trial: Trial, needed: float, item_level: float) -> bool:
    check, errors = trial.check, trial.metric.loss(trial.check.base)
    if trial.excess >= (RUIN_OF_SLICE if check.slice else RUIN) and (not check.slice or check.items >= RUIN_MIN_ITEMS):
        return True
    bars = [GROSS, max(errors, GROSS_IF_DOUBLED)]
    if least_p(trial.changed) > needed:
        bars.append(GROSS_IN_FEW)
    if least_p(check.units) > needed:
        bars.append(max(TRIFLE, GROSS_SHARE * errors))
    return trial.excess >= min(bars) and trial.item_p() <= min(item_level, 1 if trial.excess >= GROSS else ITEM_LEVEL)


def _verdict(trial: Trial, level: float, needed: float, item_level: float) -> tuple[Verdict, str]:
    check, metric = trial.check, trial.metric
    moved = f"{'worse' if trial.drop > 0 else 'better'} by {points(abs(trial.drop)).lstrip('+')} points"
    units = counted(check.units, "unit")
    too_few = least_p(check.units) > needed
    if check.floor is not None and metric.gain(check.floor, check.new) < -1e-12:
        return "below_floor", f"{percent(check.new)} is worse than the floor of {percent(check.floor)}"
    if check.p_value <= level and (trial.excess > 0 or trial.drop < 0):
        return "regression" if trial.drop > 0 else "better", f"{moved} over {units}, {probability(check.p_value)}"
    if _is_gross(trial, needed, item_level):
        return "gross_drop", f"{moved}, which is gross whatever {units} can show"
    if not trial.losses.any():
        return "no_change", "the same on every item"
    if too_few:
        return "too_few_units", f"{moved if trial.drop else 'level'}, but that cannot be judged on {units}"
    if 0 < trial.drop <= check.tolerance:
        return "no_change", f"{moved}, within the tolerance"
    return (
        "no_change",
        f"{moved}, which chance could explain (adjusted p = {check.p_value:.2f})" if trial.drop else "level",
    )
