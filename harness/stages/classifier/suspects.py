"""Which class labels look wrong, from out-of-fold scores and the labels alone."""

from dataclasses import dataclass

import numpy as np

from harness.learning.calibration import Prior, log_softmax
from harness.learning.label_noise import class_likelihoods, fit_softmax, probability_wrong
from harness.stages.classifier.kernel import CENTRES, KernelSums, spread_over

FEWEST = 5
"""A class is judged by no fewer examples than this."""
# The first round is smooth and quick to suspect: losing a right label costs less than learning a wrong one.
FIRST_RIDGE, SUSPECT = 0.3, 0.1
FIRST_CENTRES, FIRST_CENTRES_EACH = 600, 20
HABIT_SHARE, ONE_WAY, RECOGNIZED = 0.04, 3, 0.6
# A habit is unlearnt a part at a time.
HABIT_ROUNDS = 3
# Where its class leads by this much in the first round, an item is easy. So many stay, and so many more of each class.
EASY_LEAD, FEWEST_HARD, KEPT_EACH = 0.7, 1500, 20
LEAST_KAPPA = 0.2
MOST_SCORES = 2_000_000
# Chosen, not fitted: the inverse temperature of scores whose range is 1.
INVERSE_TEMPERATURE = Prior(mean=[10], precision=0.01, low=0.1, high=60)


@dataclass(frozen=True)
class LabelNoise:
    """An entry for each item."""

    wrong: np.ndarray
    """The probability that its label is wrong."""
    other: np.ndarray
    """The likeliest class besides its label. An item with no label has class -1, and this is its likeliest."""
    other_probability: np.ndarray
    """That class's probability, by the image alone."""
    inverse_temperature: float
    rate: float


def label_noise(scores: np.ndarray, classes: np.ndarray, fitted_on: np.ndarray) -> LabelNoise:
    """`scores` is items × classes, proportional to log probabilities. Only items `fitted_on` set the calibration."""
    count = scores.shape[1]
    share, step = 1 / max(2, count), max(1, MOST_SCORES // count)
    sample = np.flatnonzero(fitted_on)[:: 1 + int(fitted_on.sum()) // step]
    sampled = scores[sample].astype(float)
    spread = float(np.ptp(sampled, axis=1).mean()) + 1e-6 if len(sample) else 1.0
    (weight,), rate = fit_softmax(
        sampled[:, None] / spread, classes[sample], np.full(len(sample), share), INVERSE_TEMPERATURE
    )

    wrong, other, other_probability = np.zeros(len(scores)), np.zeros(len(scores), int), np.zeros(len(scores))
    for start in range(0, len(scores), step):
        part = slice(start, start + step)
        probabilities = np.exp(log_softmax(weight / spread * scores[part].astype(float)))
        given = np.arange(count) == classes[part, None]
        wrong[part] = probability_wrong(*class_likelihoods((probabilities * given).sum(axis=1), share), rate)
        probabilities[given] = 0
        other[part], other_probability[part] = probabilities.argmax(1), probabilities.max(1)
    return LabelNoise(wrong, other, other_probability, float(weight / spread), rate)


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


def without_suspects(
    rows: np.ndarray, classes: np.ndarray, folds: np.ndarray, seed: int, hard_only: bool = False
) -> np.ndarray:
    """`classes` with -1 for the labels that a first, coarse round suspects, so that the second does not learn them.

    `hard_only` leaves out most easy items too. Like the points beyond an SVM's margin, they cost time and add little.
    """
    count = int(classes.max()) + 1
    most = int(np.clip(FIRST_CENTRES_EACH * count, FIRST_CENTRES, CENTRES))
    judged, trusted = judgeable(classes, folds), classes
    for _ in range(HABIT_ROUNDS):
        scores = KernelSums(rows, trusted, folds, count, seed, most_centres=most, ridge=FIRST_RIDGE).held_out_scores()
        best = scores.argmax(axis=1)
        # Leaving out what a guess disagrees with would teach the guess.
        if not beats_guessing(classes[judged], best[judged]):
            return classes
        suspects, habitual = label_noise(scores, classes, judged).wrong > SUSPECT, np.zeros_like(judged)
        habitual[judged] = _habitual(classes[judged], best[judged], count)
        trusted = np.where(judged & (suspects | habitual) & (best != classes), -1, classes)
        if not habitual.any():
            break
    return _without_easy(scores, trusted, seed) if hard_only else trusted


def _without_easy(scores: np.ndarray, classes: np.ndarray, seed: int) -> np.ndarray:
    taught = np.flatnonzero(classes >= 0)
    own = scores[taught, classes[taught]]
    scores[taught, classes[taught]] = -np.inf
    leads = own - scores.max(axis=1)[taught]
    kept = leads < EASY_LEAD
    kept[np.argsort(leads, kind="stable")[:FEWEST_HARD]] = True
    kept[spread_over(classes[taught], KEPT_EACH * scores.shape[1], np.random.default_rng(seed))] = True
    return np.where(np.isin(np.arange(len(classes)), taught[kept]), classes, -1)


def _habitual(given: np.ndarray, best: np.ndarray, count: int) -> np.ndarray:
    """Which labels follow a habit, such as typing 1 for 7. A classifier half learns those, and so hardly suspects them.

    Two classes that merely look alike are taken for each other both ways, or one of them is seldom recognized.
    """
    pairs = np.zeros((count, count), np.int32)
    np.add.at(pairs, (given, best), 1)
    sizes, alike = pairs.sum(axis=1)[given], pairs[given, best]
    is_common = alike >= np.maximum(FEWEST, HABIT_SHARE * sizes)
    return is_common & (alike > ONE_WAY * pairs[best, given]) & (pairs[given, given] > RECOGNIZED * sizes)
