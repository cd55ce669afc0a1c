"""Weighing the prior, the name, the place, the postal code and Naive Bayes against each other.

The log odds of a country are a weighted sum of these terms. Training fits the weights, allowing for label noise.
"""

import numpy as np

from harness.learning.calibration import Prior, log_softmax

TERMS = ("prior", "name", "place", "code", "bayes", "bayes of a vector")
UNTRAINED = np.array([1.0, 1.0, 1.0, 1.0, 0.0, 0.0])
# Chosen, not fitted: where each fit starts. Likelihood ratios count in full. Beside an image's other evidence Naive
# Bayes mostly repeats it; on a vector it is all there is.
START = np.array([1.0, 1.0, 1.0, 1.0, 0.05, 0.5])
# Chosen to be firm, since few pieces are hard enough to say much about the weights.
PRIOR = Prior(START, precision=[40, 40, 40, 20, 200, 20], low=0, high=3)


def log_probabilities(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From pieces by TERMS by countries, to pieces by countries."""
    return log_softmax(weights.astype(np.float32) @ terms)
