"""Weighing the prior, the name, the place, the postal code and Naive Bayes against each other.

The log odds of a country are a weighted sum of these terms. The weights maximize the likelihood of labels of which
an unknown share is wrong, so that faults in the truth do not teach the model to doubt what it reads.
"""

import numpy as np

from harness.mail.bayes.classifier import log_normalized

TERMS = ("prior", "name", "place", "code", "bayes", "bayes of a vector")
UNTRAINED = np.array([1.0, 1.0, 1.0, 1.0, 0.0, 0.0])
# Before any fitting. Beside an image's other evidence Naive Bayes mostly repeats it; on a vector it is all there is.
START = np.array([1.0, 1.0, 1.0, 1.0, 0.05, 0.5])
# How firmly each weight is held to its start. Few pieces are hard enough to say much about them.
STIFFNESS = np.array([40.0, 40.0, 40.0, 20.0, 200.0, 20.0])
USUAL_FAULTS, FAULTS_STIFFNESS = 0.03, 50
STEPS = 6


def log_probabilities(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From pieces by TERMS by countries, to pieces by countries."""
    return log_normalized(weights.astype(np.float32) @ terms)


def probability_wrong(probability: np.ndarray, usual: np.ndarray, faults: float) -> np.ndarray:
    """That a label is wrong, given the model's probability for it, its share of all labels and the share of faults.

    A piece that tells nothing leaves the model at its prior, and so this at about `faults`.
    """
    wrong = faults * usual * (1 - probability)
    return wrong / (wrong + (1 - faults) * probability * (1 - usual) + 1e-30)


def fit(terms: np.ndarray, labels: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and the share of wrong labels, by expectation-maximization with a Newton step each round."""
    weights, faults = START.copy(), USUAL_FAULTS
    pieces = np.arange(len(labels))
    given = terms[pieces, :, labels]
    for _ in range(STEPS):
        probabilities = np.exp(log_probabilities(terms, weights).clip(-40))
        trust = 1 - probability_wrong(probabilities[pieces, labels].astype(float), usual[labels], faults)
        faults = float(((1 - trust).sum() + USUAL_FAULTS * FAULTS_STIFFNESS) / (len(labels) + FAULTS_STIFFNESS))
        # A piece that is certain has no slope or curvature to add.
        open_ = (probabilities[pieces, labels] < 0.9999) & (trust > 1e-4)
        own, probabilities, trust = terms[open_], probabilities[open_], trust[open_]
        expected = (own @ probabilities[:, :, None])[:, :, 0]
        centred = own - expected[:, :, None]
        spread = (centred * probabilities[:, None]) @ centred.transpose(0, 2, 1)
        curvature = np.tensordot(trust, spread, 1) + np.diag(STIFFNESS)
        slope = trust @ (given[open_] - expected) - STIFFNESS * (weights - START)
        weights = np.maximum(weights + np.linalg.solve(curvature, slope).clip(-0.2, 0.2), 0)
    return weights, faults
