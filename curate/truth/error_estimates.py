"""How much of the truth is still wrong, estimated from a sample that was drawn at random and checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from curate.core.errors import CurateError
from curate.store import Store

CONFIDENCE = 0.95
_SETTING = "error_estimates"


@dataclass(frozen=True)
class ErrorEstimate:
    """Of `population` values, `checked` were checked and `wrong` of those were wrong.

    `rate` is the share of the unchecked values that are wrong, and `low` to `high` is its 95% interval.
    """

    population: int
    checked: int
    wrong: int
    rate: float
    low: float
    high: float
    field: str = ""
    version: int = 0
    """The version of the truth that the sample was compared with."""

    @property
    def unchecked(self) -> int:
        return self.population - self.checked

    def __str__(self) -> str:
        found = f"{self.wrong:,} of {self.checked:,} {self.field + ' ' if self.field else ''}values"
        if not self.unchecked:
            return f"{found} were wrong, and none is left unchecked."
        return (
            f"{found} checked at random were wrong. Of the other {self.unchecked:,}, about "
            f"{self.rate * self.unchecked:,.0f} are wrong: {self.rate:.1%}, with a 95% interval of {self.low:.1%} to "
            f"{self.high:.1%}."
        )


def estimate_error(
    wrong: int | Sequence[int], checked: int | Sequence[int], population: int, *, field: str = "", version: int = 0
) -> ErrorEstimate:
    """The error rate of a `population`, given that `wrong` of `checked` random values were wrong.

    The interval is the exact hypergeometric one. Where whole pages were drawn, give both counts for each page: a
    page's errors come together, so the interval is widened by the design effect, as in Korn and Graubard (1998).
    """
    import numpy as np

    errors, sizes = np.atleast_1d(wrong), np.atleast_1d(checked)
    found, seen = int(errors.sum()), int(sizes.sum())
    if errors.shape != sizes.shape or (errors < 0).any() or (errors > sizes).any() or not 0 < seen <= population:
        raise CurateError(f"{found:,} wrong of {seen:,} checked cannot be a sample of {population:,} values.")
    rest, rate = population - seen, found / seen
    if not rest:
        return ErrorEstimate(population, seen, found, 0.0, 0.0, 0.0, field, version)
    effect = 1.0
    if not np.isscalar(checked) and sizes.max() > 1:
        # With too few errors to show how they cluster, each page counts as one value.
        effect = float((sizes**2).sum() / seen)
        if min(np.count_nonzero(errors), np.count_nonzero(sizes - errors)) >= 5:
            spread = ((errors - rate * sizes) ** 2).sum() * len(sizes) / (len(sizes) - 1)
            effect = float(np.clip(spread / (seen * rate * (1 - rate)), 1, effect))
    bad, good, tail = found / effect, (seen - found) / effect, (1 - CONFIDENCE) / 2
    draws = max(1, round(rest / effect))
    low = _share_at(tail, draws, bad, good + 1) if bad else 0.0
    high = _share_at(1 - tail, draws, bad + 1, good) if good else 1.0
    return ErrorEstimate(population, seen, found, rate, min(low, rate), max(high, rate), field, version)


def keep_estimate(store: Store, estimate: ErrorEstimate) -> None:
    """Make this the latest estimate for its field. Only counts are kept."""
    store.set_setting(_SETTING, store.setting(_SETTING, {}) | {estimate.field: asdict(estimate)})


def kept_estimates(store: Store) -> list[ErrorEstimate]:
    """The latest estimate for each field that has one."""
    return [ErrorEstimate(**own) for own in store.setting(_SETTING, {}).values()]


def _share_at(quantile: float, draws: int, alpha: float, beta: float) -> float:
    """A quantile of the beta-binomial distribution, as a share of the draws. It inverts the hypergeometric test."""
    import numpy as np
    from scipy.special import betaln

    counts = np.arange(draws + 1)
    log_ways = -np.log(draws + 1) - betaln(counts + 1, draws - counts + 1)
    masses = np.exp(log_ways + betaln(counts + alpha, draws - counts + beta) - betaln(alpha, beta))
    return min(draws, int(masses.cumsum().searchsorted(quantile))) / draws
