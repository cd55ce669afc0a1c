import numpy as np
import pytest
from scipy.stats import hypergeom

from curate.core.errors import CurateError
from curate.truth.error_estimates import estimate_error, keep_estimate, kept_estimates


@pytest.mark.parametrize(("wrong", "checked", "population"), [(0, 50, 400), (3, 100, 1000), (20, 20, 90), (7, 90, 100)])
def test_the_interval_holds_every_count_that_the_exact_test_accepts(wrong, checked, population):
    totals = np.arange(population + 1)
    tails = hypergeom.cdf(wrong, population, totals, checked), hypergeom.sf(wrong - 1, population, totals, checked)
    accepted = totals[np.minimum(*tails) > 0.025] - wrong
    found = estimate_error(wrong, checked, population)
    assert found.rate == wrong / checked
    assert [round(end * found.unchecked) for end in (found.low, found.high)] == [accepted[0], accepted[-1]]


def test_the_interval_covers_when_errors_come_by_the_page():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        sizes = rng.integers(5, 40, 300)
        errors = rng.binomial(sizes, rng.beta(0.3, 6, 300))
        found = estimate_error(errors[:30], sizes[:30], sizes.sum())
        covered.append(found.low <= errors[30:].sum() / sizes[30:].sum() <= found.high)
    assert np.mean(covered) > 0.88


def test_nothing_remains_once_everything_is_checked():
    assert (
        str(estimate_error(2, 10, 10, field="label")) == "2 of 10 label values were wrong, and none is left unchecked."
    )


@pytest.mark.parametrize("counts", [(0, 0, 10), (3, 2, 10), (1, 11, 10), ([1, 0], [2], 10)])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(CurateError, match="cannot be a sample"):
        estimate_error(*counts)


def test_the_latest_estimate_of_each_field_is_kept(store):
    estimates = [
        estimate_error(wrong, 50, 500, field=field) for wrong, field in [(5, "text"), (1, "text"), (2, "label")]
    ]
    for estimate in estimates:
        keep_estimate(store, estimate)
    assert kept_estimates(store) == estimates[1:]
