"""Intervals and tests that treat a unit, not an item, as one observation: a writer's errors come together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

RESAMPLES = 2000
# More units than this are dealt into this many bundles, which are just as independent and far quicker to resample.
MAX_BUNDLES = 500
# Sign flips are counted exactly for up to this many changes, on a grid of this many steps.
MAX_EXACT = 1000
GRID = 2**16
# No resample lies beyond the best and the worst unit, and with fewer units than this the true rate often does.
FEW_UNITS = 8
# The least correlation that is assumed between two changes in one unit. At this, two equally good models split a
# unit's disagreements anywhere from 20:80 to 80:20.
UNIT_CORRELATION = 0.1


@dataclass(frozen=True)
class Tally:
    """A pooled rate, kept as each item's share of its numerator and denominator."""

    part: np.ndarray
    whole: np.ndarray

    @property
    def rate(self) -> float | None:
        whole = self.whole.sum()
        return float(self.part.sum() / whole) if whole else None

    def __getitem__(self, rows: np.ndarray) -> "Tally":
        return Tally(self.part[rows], self.whole[rows])


class Resampler:
    """Bootstrap intervals over one set of units. The draws are seeded, and shared by every rate."""

    def __init__(self, units: np.ndarray, confidence: float = 0.95) -> None:
        distinct, codes = np.unique(units, return_inverse=True)
        self._count = min(len(distinct), MAX_BUNDLES)
        self._bundles = np.random.default_rng(0).permutation(len(distinct))[codes] % MAX_BUNDLES
        self._confidence = confidence

    def interval(self, tally: Tally) -> tuple[float, float] | None:
        """None where fewer than two units have anything to score."""
        found = self._percentiles(self._rates(tally), tally)
        if found not in ((0, 0), (1, 1)):
            return found
        # Resampling cannot show an event that never happened. This is the exact binomial bound on items.
        bound = float(((1 - self._confidence) / 2) ** (1 / np.count_nonzero(tally.whole)))
        return (bound, 1.0) if tally.rate else (0.0, 1 - bound)

    def difference(self, before: Tally, after: Tally) -> tuple[float, float] | None:
        """The interval of `after` less `before`, with both taken on the same units in each draw."""
        return self._percentiles(self._rates(after) - self._rates(before), before, signed=True)

    def macro_interval(self, tally: Tally, classes: np.ndarray) -> tuple[float, float] | None:
        """The interval of the mean of the classes' own rates."""
        shape = (self._count, int(classes.max()) + 1)
        cells = self._bundles * shape[1] + classes
        part, whole = (np.bincount(cells, side, shape[0] * shape[1]).reshape(shape) for side in vars(tally).values())
        means = []
        for draws in np.array_split(self._draws, 20):
            present = draws @ whole
            means.append(_ratio(_ratio(draws @ part, present, empty=0).sum(axis=1), (present > 0).sum(axis=1)))
        return self.interval(tally) if tally.rate in (0, 1) else self._percentiles(np.concatenate(means), tally)

    @cached_property
    def _draws(self) -> np.ndarray:
        picks = np.random.default_rng(0).integers(self._count, size=(RESAMPLES, self._count))
        picks += np.arange(RESAMPLES)[:, None] * self._count
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._bundles, values, self._count)

    def _rates(self, tally: Tally) -> np.ndarray:
        return _ratio(self._draws @ self._sums(tally.part), self._draws @ self._sums(tally.whole))

    def _percentiles(self, rates: np.ndarray, tally: Tally, signed: bool = False) -> tuple[float, float] | None:
        from scipy.special import ndtr, stdtrit

        units = np.count_nonzero(self._sums(tally.whole))
        if units < 2 or np.isnan(rates).all():
            return None
        # Plain percentiles are too narrow for few units. This is Hesterberg's expanded percentile interval.
        reach = math.sqrt(units / (units - 1)) * stdtrit(units - 1, (1 + self._confidence) / 2)
        low, high = np.nanquantile(rates, [ndtr(-reach), ndtr(reach)])
        if units < FEW_UNITS:
            middle, margin, limit = np.nanmean(rates), reach * np.nanstd(rates), max(1, np.nanmax(np.abs(rates)))
            low, high = np.clip([min(low, middle - margin), max(high, middle + margin)], -limit if signed else 0, limit)
        return float(low), float(high)


def changes(before: Tally, after: Tally) -> np.ndarray:
    """What each item adds to the numerator's rise. Where the denominator moved too, that is taken off."""
    whole = before.whole.sum() + after.whole.sum()
    pooled = (before.part.sum() + after.part.sum()) / whole if whole else 0.0
    return after.part - before.part - pooled * (after.whole - before.whole)


def sign_flip_test(differences: np.ndarray) -> float:
    """The two-sided p-value of the differences' sum, if each was as likely to have had the other sign."""
    differences = differences[np.abs(differences) > 1e-9]
    if not len(differences):
        return 1.0
    if len(differences) > MAX_EXACT:
        return math.erfc(abs(differences.sum()) / math.sqrt(2 * np.square(differences).sum()))
    sizes = np.abs(differences)
    if sizes.sum() > GRID or (sizes % 1).any():
        sizes = np.ceil(sizes * (GRID / sizes.sum()))
    steps = sizes.astype(int)
    # The probability that the differences of one sign add up to no more than the lesser side did.
    lesser = min(steps[differences > 0].sum(), steps[differences < 0].sum())
    probabilities = np.zeros(lesser + 1)
    probabilities[0] = 1
    for step in steps:
        probabilities[step:] += probabilities[: max(0, len(probabilities) - step)].copy()
        probabilities /= 2
    return min(1.0, 2 * float(probabilities.sum()))


def shared_change_test(changes: np.ndarray, lines: np.ndarray, units: np.ndarray, fewest: int) -> float:
    """The two-sided p-value that so many units, and at least `fewest`, each rise so plainly on their own items.

    Each item's change counts as `lines` equal ones. A unit's rises and falls are taken as beta-binomial, with a
    correlation that the units which fell can only raise. The units' p-values are joined by Wilkinson's method.
    """
    from scipy.special import bdtrc, betainc

    net, gross, squares = (np.bincount(units, own) for own in (changes, np.abs(changes), changes**2 / lines.clip(1)))
    pairs, fell = gross**2 - squares, net < 0
    measured = (net[fell] ** 2 - squares[fell]).sum() / max(pairs[fell].sum(), 1e-9)
    variance = squares + np.clip(measured, UNIT_CORRELATION, 1) * pairs
    # The beta distribution with the same variance, and half a step to either side of each outcome.
    step = squares / gross.clip(1e-9)
    rose = net > step + 1e-9
    if rose.sum() < fewest:
        return 1.0
    net, gross, variance, step = net[rose], gross[rose], variance[rose], step[rose]
    shape = ((gross + step) ** 2 / (variance + step**2 / 3) - 1) / 2
    own = np.sort(betainc(shape, shape, (1 - (net - step) / (gross + step)) / 2))
    joint = bdtrc(np.arange(len(own)), len(rose), own)[fewest - 1 :]
    return min(1.0, 2 * len(joint) * float(joint.min()))


def t_test(values: np.ndarray) -> float:
    """Student's two-sided p-value for a mean of zero. It holds for unequal variances (Ibragimov and Müller, 2010)."""
    from scipy.special import stdtr

    if len(values) < 2:
        return 1.0
    error = max(values.std(ddof=1), 1e-12) / math.sqrt(len(values))
    return 2 * float(stdtr(len(values) - 1, -abs(values.mean()) / error))


def least_p(units: int) -> float:
    """The smallest p-value that so many units can give: all of them moved the same way."""
    return min(1.0, 2.0 ** (1 - units))


def hochberg(p_values: Sequence[float], least: Sequence[float], level: float) -> tuple[list[float], float]:
    """P-values adjusted for testing them all, and the `least` p-value that a test needs to have a chance.

    A test with too few changes to reach the level cannot raise a false alarm, so it does not count against the
    others (Tarone's rule). Its adjusted p-value is 1.
    """
    family = next(size for size in range(1, len(least) + 2) if sum(p <= level / size for p in least) <= size)
    testable = sorted((i for i, p in enumerate(least) if p <= level / family), key=p_values.__getitem__)
    adjusted, lowest = [1.0] * len(least), 1.0
    for rank, index in enumerate(reversed(testable), 1):
        adjusted[index] = lowest = min(lowest, rank * p_values[index])
    return adjusted, level / family


def _ratio(part: np.ndarray, whole: np.ndarray, empty: float = np.nan) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, float(empty)), where=whole > 0)
