"""The probability that a label is wrong, from held-out scores and the labels alone.

A label is taken to be the true class, except that at some rate it is any other. The rate, and the sharpness that turns
scores into probabilities, are those under which the given labels are likeliest. A weak classifier comes out blunt, and
so raises few doubts.
"""

from dataclasses import dataclass

import numpy as np

from harness.stages.classifier.kernel import CENTRES, KernelSums

FEWEST = 5
"""A class is judged by no fewer examples than this."""
# The first round is smooth and quick to suspect: losing a right label costs less than learning a wrong one.
FIRST_RIDGE, SUSPECT = 0.3, 0.1
FIRST_CENTRES, FIRST_CENTRES_EACH = 600, 20
HABIT_SHARE, ONE_WAY, RECOGNIZED = 0.04, 3, 0.6
# A habit is unlearnt a part at a time.
HABIT_ROUNDS = 3
LEAST_KAPPA = 0.2
MOST_SCORES = 2_000_000
RATES = (0.001, 0.45)
# A weak prior, worth 20 labels of which one is wrong, steadies small sets.
PRIOR_WRONG, PRIOR_RIGHT = 1.0, 19.0


@dataclass(frozen=True)
class Doubts:
    """An entry for each item."""

    wrong: np.ndarray
    """The probability that its label is wrong."""
    other: np.ndarray
    """The likeliest class besides its label. An item with no label has class -1, and this is its likeliest."""
    other_probability: np.ndarray
    """That class's probability, by the image alone."""
    sharpness: float
    rate: float


def doubt(scores: np.ndarray, classes: np.ndarray, fitted_on: np.ndarray) -> Doubts:
    """`scores` is items × classes, proportional to log probabilities. Only items `fitted_on` set the calibration."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    others = max(1, scores.shape[1] - 1)
    step = max(1, MOST_SCORES // scores.shape[1])
    sample = np.flatnonzero(fitted_on)[:: 1 + int(fitted_on.sum()) // step]
    sampled = scores[sample].astype(float)
    spread = float(np.ptp(sampled, axis=1).mean()) + 1e-6 if len(sample) else 1.0

    def nll(guess: np.ndarray) -> float:
        sharpness, rate = np.exp(guess)
        own = softmax(sharpness / spread * sampled, axis=1)[np.arange(len(sample)), classes[sample]]
        prior = PRIOR_WRONG * np.log(rate) + PRIOR_RIGHT * np.log1p(-rate) - 0.5 * np.log(sharpness / 10) ** 2
        return -prior - np.log((1 - rate) * own + rate * (1 - own) / others).sum()

    fitted = minimize(nll, np.log([8, 0.03]), method="L-BFGS-B", bounds=np.log([(0.1, 60), RATES]))
    sharpness, rate = np.exp(fitted.x) / [spread, 1]

    wrong, other, other_probability = np.zeros(len(scores)), np.zeros(len(scores), int), np.zeros(len(scores))
    for start in range(0, len(scores), step):
        part = slice(start, start + step)
        probabilities = softmax(sharpness * scores[part].astype(float), axis=1)
        given = np.arange(scores.shape[1]) == classes[part, None]
        right = (1 - rate) * (probabilities * given).sum(axis=1)
        probabilities[given] = 0
        with_error = rate * probabilities.sum(axis=1) / others
        wrong[part], other[part], other_probability[part] = (
            with_error / (with_error + right),
            probabilities.argmax(1),
            probabilities.max(1),
        )
    return Doubts(wrong, other, other_probability, float(sharpness), float(rate))


def judgeable(classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Which items' classes have at least `FEWEST` examples in the other folds."""
    counts = np.zeros((folds.max() + 1, classes.max() + 1), int)
    np.add.at(counts, (folds, classes), classes >= 0)
    return (classes >= 0) & (counts.sum(axis=0)[classes] - counts[folds, classes] >= FEWEST)


def beats_guessing(given: np.ndarray, best: np.ndarray) -> bool:
    """Whether the classifier agrees with the labels clearly more than their frequencies explain, by Cohen's kappa."""
    if not len(given):
        return False
    by_chance = np.bincount(given, minlength=best.max() + 1)[best].mean() / len(given)
    return bool((given == best).mean() - by_chance > LEAST_KAPPA * (1 - by_chance))


def without_suspects(rows: np.ndarray, classes: np.ndarray, folds: np.ndarray, seed: int) -> np.ndarray:
    """`classes` with -1 for the labels that a first, coarse round doubts, so that the second does not learn them."""
    count = int(classes.max()) + 1
    most = int(np.clip(FIRST_CENTRES_EACH * count, FIRST_CENTRES, CENTRES))
    judged, trusted = judgeable(classes, folds), classes
    for _ in range(HABIT_ROUNDS):
        scores = KernelSums(rows, trusted, folds, count, seed, most_centres=most, ridge=FIRST_RIDGE).held_out_scores()
        best = scores.argmax(axis=1)
        # Leaving out what a guess disagrees with would teach the guess.
        if not beats_guessing(classes[judged], best[judged]):
            return classes
        suspects, habitual = doubt(scores, classes, judged).wrong > SUSPECT, np.zeros_like(judged)
        habitual[judged] = _habitual(classes[judged], best[judged], count)
        trusted = np.where(judged & (suspects | habitual) & (best != classes), -1, classes)
        if not habitual.any():
            break
    return trusted


def _habitual(given: np.ndarray, best: np.ndarray, count: int) -> np.ndarray:
    """Which labels follow a habit, such as typing 1 for 7. A classifier half learns those, and so hardly doubts them.

    Two classes that merely look alike are taken for each other both ways, or one of them is seldom recognized.
    """
    pairs = np.zeros((count, count), np.int32)
    np.add.at(pairs, (given, best), 1)
    sizes, alike = pairs.sum(axis=1)[given], pairs[given, best]
    is_common = alike >= np.maximum(FEWEST, HABIT_SHARE * sizes)
    return is_common & (alike > ONE_WAY * pairs[best, given]) & (pairs[given, given] > RECOGNIZED * sizes)
