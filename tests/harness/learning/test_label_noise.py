import numpy as np
import pytest

from harness.learning.calibration import Prior, log_softmax, probability_of
from harness.learning.label_noise import class_likelihoods, fit_curve, fit_softmax, probability_wrong


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_the_weights_and_the_noise_rate_are_recovered(rate):
    rng = np.random.default_rng(0)
    terms = rng.normal(0, 3, (8000, 2, 6))
    true = (log_softmax([2, 0.5] @ terms) + rng.gumbel(size=(8000, 6))).argmax(1)
    labels = np.where(rng.random(8000) < rate, (true + rng.integers(1, 6, 8000)) % 6, true)
    weights, found = fit_softmax(terms, labels, np.full(8000, 1 / 6), Prior([1, 1], 0.1, 0, 5))
    assert weights == pytest.approx([2, 0.5], rel=0.1) and found == pytest.approx(rate, abs=0.012)


def test_a_curve_is_recovered_despite_wrong_texts():
    rng = np.random.default_rng(0)
    evidence = rng.normal(2, 3, (20_000, 1))
    right = rng.random(20_000) < probability_of(evidence, (1.2, -1))
    assert fit_curve(evidence, right) == pytest.approx((1.2, -1), abs=0.08)
    assert fit_curve(evidence, right & (rng.random(20_000) > 0.04), 0.05) == pytest.approx((1.2, -1), abs=0.08)


def test_an_item_that_tells_nothing_is_wrong_at_the_noise_rate():
    shares = np.array([0.001, 0.3])
    assert probability_wrong(*class_likelihoods(shares, shares), 0.05) == pytest.approx(0.05)
