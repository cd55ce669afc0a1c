"""Whether a change in a metric is real: more than two equally good models differ by, from unit to unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from harness.evaluation.metrics.rates import Metric, counted, percent, points
from harness.evaluation.metrics.statistics import (
    Resampler,
    Tally,
    changes,
    hochberg,
    least_p,
    shared_change_test,
    sign_flip_test,
    t_test,
)

Verdict = Literal["regression", "missing", "below_floor", "too_few_units", "better", "no_change"]
FAILING = ("regression", "missing", "below_floor")
LARGE = 0.05
"""A change of this size counts even if most units have no part in it."""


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
        if self.drop > 0:
            self.losses = self.losses - tolerance * (self.base.whole + self.new.whole) / 2
        self.excess = self.drop - tolerance
        # A page counts as its lines.
        self.lines = np.ceil(np.abs(self.losses) / metric.line - 1e-9).astype(int)
        self.by_unit = np.bincount(self.units, self.losses)

    @cached_property
    def item_p(self) -> float:
        """As if items were independent. They are not, so this alone proves nothing."""
        return sign_flip_test(np.repeat(self.losses / self.lines.clip(1), self.lines))

    def p_value(self) -> float:
        """Flipping the units' signs settles it where many units changed. Where few did, their items add the rest."""
        if self.drop == 0 or (self.drop > 0 and self.excess <= 0):
            return 1.0
        flipped, sign = sign_flip_test(self.by_unit), np.sign(self.drop)
        size = self.excess if self.drop > 0 else -self.drop
        fewest = 1 if size >= LARGE else self.check.units // 2 + 1
        shared = shared_change_test(sign * self.losses, self.lines, self.units, fewest)
        if (sign * self.by_unit > 0).all():
            shared = min(
                shared, t_test(self.by_unit / np.bincount(self.units, self.base.whole + self.new.whole).clip(1))
            )
        return flipped if flipped <= shared else min(flipped, max(shared, self.item_p))


def decide(trials: Sequence[Trial], level: float) -> list[Check]:
    """Verdicts whose probability of any false alarm is within `level`. Slices get half of it, if there are any."""
    families = [family for whole in (True, False) if (family := [t for t in trials if whole != bool(t.check.slice)])]
    for family in families:
        least = [least_p(int(trial.lines.sum())) for trial in family]
        adjusted, needed = hochberg([trial.p_value() for trial in family], least, level / len(families))
        for trial, p_value in zip(family, adjusted, strict=True):
            check = trial.check
            check.p_value = min(1.0, p_value * len(families))
            if not check.failed:
                check.verdict, check.reason = _verdict(trial, level, needed)
            if check.failed or not check.slice:
                check.interval = Resampler(trial.units).difference(trial.base, trial.new)
    return [trial.check for trial in trials]


def probability(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _verdict(trial: Trial, level: float, needed: float) -> tuple[Verdict, str]:
    check, metric = trial.check, trial.metric
    moved = f"{'worse' if trial.drop > 0 else 'better'} by {points(abs(trial.drop)).lstrip('+')} points"
    units = counted(check.units, "unit")
    if check.floor is not None and metric.gain(check.floor, check.new) < -1e-12:
        return "below_floor", f"{percent(check.new)} is worse than the floor of {percent(check.floor)}"
    if check.p_value <= level and (trial.excess > 0 or trial.drop < 0):
        return "regression" if trial.drop > 0 else "better", f"{moved} over {units}, {probability(check.p_value)}"
    if not trial.drop:
        return "no_change", "level" if trial.losses.any() else "the same on every item"
    if 0 < trial.drop <= check.tolerance:
        return "no_change", f"{moved}, within the tolerance"
    # Units that could show a drop only by being unanimous are too few as well.
    too_few = least_p(check.units) > min(needed, level / 2)
    if trial.drop > 0 and too_few and not _looks_like_chance(trial, level):
        return "too_few_units", f"{moved}, but that cannot be judged on {units}"
    return "no_change", f"{moved}, which chance could explain (adjusted p = {check.p_value:.2f})"


def _looks_like_chance(trial: Trial, level: float) -> bool:
    """Some unit got better, and the items show no drop, though enough of them changed to show one."""
    return bool((trial.by_unit < 0).any()) and least_p(int(trial.lines.sum())) <= level < trial.item_p
