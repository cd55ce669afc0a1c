"""From evidence to the chance that a text is wrong, with no key.

Slips of every kind were planted in copies of the texts. A model learns to tell those copies from the stored texts.
Where the evidence is overwhelming, the stored texts that it cannot tell apart are real slips: their number beside the
planted ones gives each kind's rate. This is logistic regression with contaminated controls.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.checks.texts.rivals import EVIDENCE, Opinion
from harness.checks.texts.slips import Slip

MOST_FITTED = 10_000
# What a small store falls back on: weights in the order of EVIDENCE, and each kind's log odds at its usual rate.
USUAL_WEIGHTS = np.array([0.8, 1.1, 0.1, -1.6, -0.2, 0.6, 1.1, 0.7, 0.0, 0.0])
USUAL_ODDS = np.array([{Slip.SEVERAL: -11, Slip.UNRELATED: -11}.get(slip, -7.0) for slip in Slip])
USUAL_RATE = 0.004
# Writers leave out accents and blur case, and readers overlook both. So a wealth of these is not taken for faults.
HIGHEST_RATES = np.array([{Slip.ACCENTED: 0.001, Slip.CASE: 0.004}.get(slip, 100) for slip in Slip])
# The precisions of those priors.
PULLS = np.concatenate([[25.0] * (len(EVIDENCE) - 1), [0.5], np.full(len(Slip), 0.5), np.full(len(Slip), 0.5)])
# A sure reading that is far from the text is a fault, even where so many are that none stands out.
PLAIN_WEIGHTS = np.array([{"odds": 1.5, "shortfall": 2, "best fit": 1, "constant": -8}.get(own, 0) for own in EVIDENCE])
# No amount of evidence from one reader makes a fault certain.
CEILING = 0.995
NEIGHBOURS = 100


@dataclass(frozen=True)
class Scales:
    weights: np.ndarray
    odds: np.ndarray
    """For each kind of slip, with its rate in this store taken in."""

    @classmethod
    def fitted(cls, opinions: Sequence[Opinion]) -> "Scales":
        from scipy.optimize import minimize

        step = 1 + len(opinions) // MOST_FITTED
        stored = [(opinion, 0) for opinion in opinions[::step]]
        rows = stored + [(opinion, row) for opinion in opinions for row in range(1, len(opinion.slips))]
        slips, evidence = (np.array([getattr(own, name)[row] for own, row in rows]) for name in ("slips", "evidence"))
        is_rival, count = slips >= 0, len(stored)
        mends = np.array([own.mends[row] for own, row in rows])[count:]
        # Where no rival undoes the planted slip, any may stand for it.
        mends = np.where(mends.any(1, keepdims=True), mends, is_rival[count:])
        planted = np.bincount(slips[count:][mends & (mends.cumsum(1) == 1)], minlength=len(Slip)) + 1.0
        row, slip, evidence = np.nonzero(is_rival)[0], slips[is_rival].astype(int), evidence[is_rival].astype(float)
        is_stored, is_mend = row < count, np.concatenate([is_rival[:count] & False, mends])[is_rival]
        is_clean = (np.arange(len(rows)) < count) | ~is_rival.any(1)
        real_for_planted = np.log(USUAL_RATE * count / planted)
        usual = np.concatenate([USUAL_WEIGHTS, USUAL_ODDS - real_for_planted, real_for_planted])

        def surprise(guess: np.ndarray) -> tuple[float, np.ndarray]:
            weights, odds, rates = np.split(guess, [len(EVIDENCE), -len(Slip)])
            as_planted = np.exp((evidence @ weights + odds[slip]).clip(-200, 200))
            as_real = as_planted * np.exp(rates)[slip]
            as_seen = as_real * is_stored + as_planted * is_mend
            every = 1 + np.bincount(row, as_planted + as_real, len(rows))
            seen = is_clean + np.bincount(row, as_seen, len(rows))
            slope = (as_planted + as_real) / every[row] - as_seen / seen[row]
            of_rates = as_real / every[row] - as_real * is_stored / seen[row]
            slopes = [slope @ evidence, np.bincount(slip, slope, len(Slip)), np.bincount(slip, of_rates, len(Slip))]
            off = guess - usual
            return np.log(every / seen).sum() + PULLS @ off**2 / 2, np.concatenate(slopes) + PULLS * off

        bounds = np.column_stack([usual - 15, usual + 15])
        bounds[-len(Slip) :, 1] = np.log(HIGHEST_RATES * count / planted)
        best = minimize(surprise, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 300}).x
        weights, odds, rates = np.split(best, [len(EVIDENCE), -len(Slip)])
        return cls(weights, odds + rates)

    def weigh(self, opinion: Opinion) -> tuple[float, np.ndarray]:
        """The chance that the text is wrong, and each rival's share of that."""
        count = len(opinion.rivals)
        evidence, slips = opinion.evidence[0, :count], opinion.slips[0, :count]
        log_odds = evidence @ self.weights + self.odds[slips]
        plain = np.where(HIGHEST_RATES[slips] < 1, -np.inf, evidence @ PLAIN_WEIGHTS)
        if count and plain.max() > max(0, log_odds.max()):
            log_odds = plain
        odds = np.exp(log_odds.clip(-200, 200))
        total = odds.sum()
        return float(CEILING * total / (1 + total)), odds / (total or 1)


def chances_right(sureness: Sequence[float], tried: Sequence[tuple[float, bool]]) -> list[float]:
    """How often readings about as sure as each of these were right, among those `tried` against trusted texts."""
    known, right = np.array(sorted(tried)).reshape(-1, 2).T
    reach = min(NEIGHBOURS, len(known) // 8) // 2 + 1
    windows = (right[max(0, at - reach) : at + reach] for at in known.searchsorted(sureness))
    # The reader's own word, halved, is worth two trials.
    return [float((own.sum() + np.exp(sure)) / (len(own) + 2)) for own, sure in zip(windows, sureness, strict=True)]
