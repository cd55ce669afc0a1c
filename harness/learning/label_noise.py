"""Calibrating a model against labels of which an unknown share, the noise rate, is wrong.

Each label has one likelihood if it is right and another if it is wrong. The rate is fitted together with the model's
own numbers, so that wrong labels do not lower a model's confidence, and a weak model accuses few labels.
"""

from collections.abc import Callable

import numpy as np

from harness.learning.calibration import Curve, Prior, fit_parameters, probability_of

# All chosen, not fitted. The prior on the rate is worth 20 labels of which one is wrong.
PRIOR_WRONG, PRIOR_RIGHT = 1, 19
USUAL_RATE, LOWEST_RATE, HIGHEST_RATE = 0.03, 0.001, 0.45
# A reader's curve may put no larger share of its errors down to wrong texts.
MAX_WRONG_TEXTS = 0.05
TINY = 1e-300


def fit_label_noise(
    likelihoods: Callable[[np.ndarray], tuple[np.ndarray, ...]],
    prior: Prior,
    highest_rate: float = HIGHEST_RATE,
    gradient: bool = False,
) -> tuple[np.ndarray, float]:
    """A model's parameters, and the noise rate.

    For given parameters, `likelihoods` gives each label's if it is right, and if it is wrong. With `gradient`, it then
    gives the gradients of both, as labels × parameters.
    """

    def log_likelihood(guess: np.ndarray) -> float | tuple[float, np.ndarray]:
        rate, (if_right, if_wrong, *slopes) = np.exp(guess[-1]), likelihoods(guess[:-1])
        either = (1 - rate) * if_right + rate * if_wrong + TINY
        total = np.log(either).sum() + PRIOR_WRONG * np.log(rate) + PRIOR_RIGHT * np.log1p(-rate)
        if not gradient:
            return total
        of_rate = rate * (((if_wrong - if_right) / either).sum() - PRIOR_RIGHT / (1 - rate)) + PRIOR_WRONG
        return total, np.append((1 / either) @ ((1 - rate) * slopes[0] + rate * slopes[1]), of_rate)

    log_rate = [np.log(USUAL_RATE), 0, *np.log([min(LOWEST_RATE, highest_rate), highest_rate])]
    best = fit_parameters(log_likelihood, Prior(*np.c_[prior.columns(), log_rate]), gradient)
    return best[:-1], float(np.exp(best[-1]))


def probability_wrong(if_right: np.ndarray, if_wrong: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    return rate * if_wrong / ((1 - rate) * if_right + rate * if_wrong + TINY)


def class_likelihoods(probability: np.ndarray, share: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """For a class label with this probability by the model. Wrong labels name its class as often as its `share`."""
    probability = probability.astype(float)
    return probability, (1 - probability) * share / (1 - share)


def fit_softmax(terms: np.ndarray, labels: np.ndarray, share: np.ndarray, prior: Prior) -> tuple[np.ndarray, float]:
    """The weights that add up items × terms × classes to logits, and the noise rate. `share` is each label's.

    With one term, this is temperature scaling, and the weight is the inverse temperature.
    """
    items = np.arange(len(labels))
    # Relative to the label's own terms, so that single precision keeps a nearly certain item's slope.
    terms = (terms - terms[items, :, labels][:, :, None]).swapaxes(0, 1).astype(np.float32, order="C")

    def likelihoods(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        logits = np.tensordot(weights.astype(np.float32), terms, 1)
        logits -= logits.max(1, keepdims=True)
        odds = np.exp(logits.clip(-60, out=logits), out=logits)
        totals = odds.sum(1)
        if_right, if_wrong = class_likelihoods(odds[items, labels] / totals, share)
        slope = (-if_right / totals)[:, None] * np.einsum("tic,ic->it", terms, odds)
        return if_right, if_wrong, slope, slope * (share / (share - 1))[:, None]

    return fit_label_noise(likelihoods, prior, gradient=True)


def fit_curve(evidence: np.ndarray, right: np.ndarray, highest_rate: float = 1e-9) -> Curve:
    """Platt scaling of readings, from columns of log odds and whether each agreed with its text, which may be wrong."""
    count = evidence.shape[1]

    def likelihoods(curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = probability_of(evidence, curve).clip(1e-9, 1 - 1e-9)
        return np.where(right, probability, 1 - probability), ~right

    # Chosen to be cautious, and firm enough that a handful of lines cannot make the curve wild.
    prior = Prior([0.6 / count] * count + [0], [20] * count + [2], [0] * count + [-10], [3] * count + [10])
    return tuple(fit_label_noise(likelihoods, prior, highest_rate)[0].round(4).tolist())
