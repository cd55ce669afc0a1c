"""Naive Bayes as a scikit-learn estimator. The rest of the package does without, since importing it takes a second."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from harness.learning.calibration import log_softmax
from harness.mail.bayes.classifier import M, Tables, Vocabulary, parse_m


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Categorical Naive Bayes with priors by frequency and the m-estimate.

    `harness.mail.bayes.classifier` has the rules.
    Values may be numbers or strings; None and NaN are missing. With `m="k"` it agrees with `CategoricalNB()`.
    """

    def __init__(self, m: M = "k") -> None:
        self.m = m

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=None, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        vocabulary = Vocabulary.of(X.T.tolist())
        weights = _check_sample_weight(sample_weight, np.empty((len(X), 1)), ensure_non_negative=True)
        coded = vocabulary.encode(X.tolist())
        self.tables_ = Tables.count(vocabulary, coded, labels, len(self.classes_), parse_m(self.m), weights)
        self.class_log_prior_ = self.tables_.log_priors
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=None, ensure_all_finite=False, reset=False)
        return self.class_log_prior_ + self.tables_.log_likelihoods(self.tables_.vocabulary.encode(X.tolist()))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self.predict_joint_log_proba(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_joint_log_proba(X).argmax(1)
        return self.classes_[best]

    def likelihood(self, feature: int, value: Any, label: Any) -> float:
        """P(value | label) for the feature in that column; 1 for a value that is left out."""
        number = self.tables_.vocabulary.numbers[feature].get(value, 0)
        return float(np.exp(self.tables_.logs[number, self.classes_.tolist().index(label)]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags
