"""From evidence to the probability that a text is wrong, with no key.

Errors of every kind were planted in copies of the texts. A model learns to tell those copies from the stored texts.
Where the evidence is overwhelming, the stored texts that it cannot tell apart are real errors: their number beside the
planted ones gives each kind's rate. This is logistic regression with exposed controls.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.checks.texts.candidates import EVIDENCE, Judgement
from harness.checks.texts.error_model import ErrorKind
from harness.learning.calibration import Prior, fit_parameters

MOST_FITTED = 10_000
# What a small store falls back on: weights in the order of EVIDENCE, and each kind's log odds at its usual rate.
# Both are fitted by scripts/fit_constants.py.
USUAL_WEIGHTS = [0.6, 0.32, 0.92, -1.85, 0.27, 0.48, 1.0, 0.83, -0.38, 0.58]
USUAL_ODDS = [-6.9, -6.7, -3.6, -5.7, -6.1, -5.5, -8.1, -6.7, -5.5, -7.0, -9.8, -8.4, -9.4]
# The rest are chosen, not fitted.
USUAL_RATE = 0.004
# Writers leave out accents and blur case, and readers overlook both. So a wealth of these is not taken for faults.
HIGHEST_RATES = np.array([{ErrorKind.ACCENTED: 0.001, ErrorKind.CASE: 0.004}.get(error, 100) for error in ErrorKind])
# The precisions of those priors.
PRECISIONS = [25] * (len(EVIDENCE) - 1) + [0.5] * (1 + 2 * len(ErrorKind))
# A confident reading that is far from the text is a fault, even where so many are that none stands out.
PLAIN_WEIGHTS = np.array([{"odds": 1.5, "shortfall": 2, "best fit": 1, "constant": -8}.get(own, 0) for own in EVIDENCE])
# No amount of evidence from one reader makes a fault certain.
CEILING = 0.995


@dataclass(frozen=True)
class Calibration:
    weights: np.ndarray
    odds: np.ndarray
    """For each kind of error, with its rate in this store taken in."""

    def fitted(self, judged: Sequence[Judgement], precisions: Sequence[float] = PRECISIONS) -> "Calibration":
        """To these texts, with its own numbers as the prior."""
        step = 1 + len(judged) // MOST_FITTED
        stored = [(evidence, 0) for evidence in judged[::step]]
        rows = stored + [(evidence, row) for evidence in judged for row in range(1, len(evidence.errors))]
        errors, evidence = (np.array([getattr(own, name)[row] for own, row in rows]) for name in ("errors", "evidence"))
        is_candidate, count = errors >= 0, len(stored)
        mends = np.array([own.mends[row] for own, row in rows])[count:]
        # Where no candidate undoes the planted error, any may stand for it.
        mends = np.where(mends.any(1, keepdims=True), mends, is_candidate[count:])
        planted = np.bincount(errors[count:][mends & (mends.cumsum(1) == 1)], minlength=len(ErrorKind)) + 1.0
        row, error, evidence = (
            np.nonzero(is_candidate)[0],
            errors[is_candidate].astype(int),
            evidence[is_candidate].astype(float),
        )
        is_stored, is_mend = row < count, np.concatenate([is_candidate[:count] & False, mends])[is_candidate]
        is_clean = (np.arange(len(rows)) < count) | ~is_candidate.any(1)
        real_for_planted = np.log(USUAL_RATE * count / planted)
        usual = np.concatenate([self.weights, self.odds - real_for_planted, real_for_planted])

        def log_likelihood(guess: np.ndarray) -> tuple[float, np.ndarray]:
            weights, odds, rates = np.split(guess, [len(EVIDENCE), -len(ErrorKind)])
            as_planted = np.exp((evidence @ weights + odds[error]).clip(-200, 200))
            as_real = as_planted * np.exp(rates)[error]
            as_seen = as_real * is_stored + as_planted * is_mend
            every = 1 + np.bincount(row, as_planted + as_real, len(rows))
            seen = is_clean + np.bincount(row, as_seen, len(rows))
            slope = (as_planted + as_real) / every[row] - as_seen / seen[row]
            of_rates = as_real / every[row] - as_real * is_stored / seen[row]
            slopes = [
                slope @ evidence,
                np.bincount(error, slope, len(ErrorKind)),
                np.bincount(error, of_rates, len(ErrorKind)),
            ]
            return np.log(seen / every).sum(), -np.concatenate(slopes)

        highest = np.concatenate([usual[: -len(ErrorKind)] + 15, np.log(HIGHEST_RATES * count / planted)])
        best = fit_parameters(log_likelihood, Prior(usual, precisions, usual - 15, highest), gradient=True)
        weights, odds, rates = np.split(best, [len(EVIDENCE), -len(ErrorKind)])
        return Calibration(weights, odds + rates)

    def score(self, judgement: Judgement) -> tuple[float, np.ndarray]:
        """The probability that the text is wrong, and each candidate's share of that."""
        count = len(judgement.candidates)
        evidence, errors = judgement.evidence[0, :count], judgement.errors[0, :count]
        log_odds = evidence @ self.weights + self.odds[errors]
        plain = np.where(HIGHEST_RATES[errors] < 1, -np.inf, evidence @ PLAIN_WEIGHTS)
        if count and plain.max() > max(0, log_odds.max()):
            log_odds = plain
        odds = np.exp(log_odds.clip(-200, 200))
        total = odds.sum()
        return float(CEILING * total / (1 + total)), odds / (total or 1)


USUAL = Calibration(np.array(USUAL_WEIGHTS), np.array(USUAL_ODDS))
