"""From scores to probabilities: the softmax, the logistic curve, and fitting a model's few numbers under a prior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curate.parallel import one_thread

Curve = tuple[float, ...]
"""The weights of a logistic model: one for each piece of evidence, then the intercept."""


@dataclass(frozen=True)
class Prior:
    """Independent normal distributions, cut off at `low` and `high`. It steadies a fit to few items."""

    mean: ArrayLike
    precision: ArrayLike
    low: ArrayLike
    high: ArrayLike

    def columns(self) -> np.ndarray:
        return np.array(np.broadcast_arrays(self.mean, self.precision, self.low, self.high), float)


def fit_parameters(log_likelihood: Callable[[np.ndarray], Any], prior: Prior, gradient: bool = False) -> np.ndarray:
    """The maximum a posteriori estimate. With `gradient`, the function gives its value and its gradient."""
    from scipy.optimize import minimize

    mean, precision, low, high = prior.columns()

    def loss(guess: np.ndarray) -> Any:
        found, pull = log_likelihood(guess), precision * (guess - mean)
        penalty = pull @ (guess - mean) / 2
        return (penalty - found[0], pull - found[1]) if gradient else penalty - found

    with one_thread():
        return minimize(loss, mean.clip(low, high), jac=gradient, bounds=np.c_[low, high], options={"maxiter": 300}).x


# SciPy has these too, but reading would start later for importing it.
def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = probabilities.astype(float).clip(1e-6, 1 - 1e-4)
    return np.log(probabilities / (1 - probabilities))


def probability_of(evidence: np.ndarray, curve: Curve | np.ndarray) -> np.ndarray:
    return sigmoid(evidence @ curve[:-1] + curve[-1])
