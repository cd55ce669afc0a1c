import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import check_estimator

from curate.core.errors import CurateError
from harness.mail.estimator import NaiveBayes


def australia_and_the_rest():
    """20 of 1,450 pieces go to Australia, 10 of them with five lines; there are 8 line counts and 119 countries."""
    lines = [5] * 10 + [6] * 10 + [2 + n % 8 for n in range(1430)]
    return np.array(lines)[:, None], ["AU"] * 20 + [f"c{n % 118}" for n in range(1430)]


@pytest.mark.parametrize(
    ("m", "five", "never"),
    [
        ("k", (10 + 1) / (20 + 8), (0 + 1) / (20 + 8)),
        ("countries", (10 + 119 / 8) / (20 + 119), (119 / 8) / (20 + 119)),
        (2, (10 + 2 / 8) / (20 + 2), (2 / 8) / (20 + 2)),
    ],
)
def test_the_m_estimate_gives_the_worked_examples(m, five, never):
    model = NaiveBayes(m).fit(*australia_and_the_rest())
    assert model.likelihood(0, 5, "AU") == pytest.approx(five)
    assert model.likelihood(0, 9, "AU") == pytest.approx(never)
    assert np.exp(model.class_log_prior_[0]) == pytest.approx(20 / 1450)


@given(st.integers(0, 1000))
def test_with_m_equal_to_k_it_agrees_with_categorical_nb(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.permutation(np.arange(60) % k) for k in (2, 5, 9)])
    y = rng.integers(0, 4, 60)
    assert np.allclose(NaiveBayes().fit(X, y).predict_log_proba(X), CategoricalNB().fit(X, y).predict_log_proba(X))


@pytest.mark.parametrize("odd", [9, None, float("nan"), "Z"])
def test_an_unseen_or_missing_value_speaks_for_no_class(odd):
    X, y = np.array([[3, "A"], [4, "A"], [5, "F"], [None, "F"], [5, "F"]], object), ["AU", "AU", "FR", "FR", "FR"]
    probabilities = NaiveBayes().fit(X, y).predict_proba(np.array([[odd, "F"]], object))
    assert np.allclose(probabilities, NaiveBayes().fit(X[:, 1:], y).predict_proba(np.array([["F"]], object)))
    assert probabilities.sum() == pytest.approx(1)


def test_thousands_of_features_do_not_underflow():
    X = np.random.default_rng(0).integers(0, 9, (6, 3000))
    assert NaiveBayes().fit(X, range(6)).predict(X).tolist() == list(range(6))


@pytest.mark.parametrize("m", [0, -1, "many", float("inf"), float("nan")])
def test_a_bad_m_is_refused(m):
    with pytest.raises(CurateError, match="m must be"):
        NaiveBayes(m).fit([[1]], [1])


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(NaiveBayes(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
