"""From evidence to the probability that a text is wrong, with no key.

Errors of every kind were planted in copies of the texts. A model learns to tell the spans that hold them from the
stored texts' spans. Where the evidence is overwhelming, the stored spans that it cannot tell apart are real errors:
their number beside the planted ones gives each kind's rate. This is logistic regression with exposed controls.

Where the writing cannot be read, a planted error looks like any other span, so no score there rises far above the rate.
"""

from dataclasses import dataclass, replace

import numpy as np

from harness.checks.texts.error_model import MINOR, ErrorKind
from harness.checks.texts.evidence import EVIDENCE, Evidence, Size
from harness.learning.calibration import Prior, fit_parameters, log_odds, probability_of

MOST_FITTED = 10_000
# What a small store falls back on: for each size of edit, weights in the order of EVIDENCE; each kind's log odds at
# its usual rate; and the curve that says whether a candidate is exactly right. scripts/fit_constants.py fits them.
USUAL_WEIGHTS = [
    [
        0.5, -0.11, 0.28, 1.19, 0.34, -0.08, -0.48, 0.13, 0.07, 0.91, 0.78, 0.26, 0.67, -0.23,
        -0.1, -0.18, -0.29, 0.29, 0.37, 0.61, 0.59, 0.9, 0.54, -0.28, 0.2, -0.36, 0.57, -1.2,
    ],
    [
        -0.14, 1.89, 0.22, 1.74, 0.53, -0.51, -0.35, 0.76, -0.15, 0.47, 0.32, 0.69, -0.11, -0.4,
        -0.74, 0.31, 0.16, -0.04, 0.16, 0.79, 0.18, -0.8, -0.19, -0.24, -0.07, 0.02, 0.3, -1.24,
    ],
    [
        0.0, 1.79, 0.0, 0.0, 1.39, 0.62, 0.0, 0.47, 0.74, 0.82, 0.0, 0.0, 0.0, 0.78,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -0.35, -0.04, 0.81, -1.15, 0.0, 0.0, -0.06, -1.2,
    ],
]  # fmt: skip
USUAL_ODDS = [-8.8, -10.2, -7.4, -7.5, -7.9, -6.2, -10.5, -6.5, -5.7, -8.9, -10.6, -9.2, -12.1, -5.8, -6.3]
USUAL_CURVE = [1.1, 0.41, -0.04, 0.39, -0.1, -1.79, 0.32]
# The rest are chosen, not fitted. Rates are for each line.
USUAL_RATE = 0.004
# Editions differ from their writers in accents, case and punctuation. So a wealth of these is not taken for faults.
HIGHEST_RATES = {ErrorKind.ACCENTED: 0.0005, ErrorKind.ACCENT: 0.0005, ErrorKind.CASE: 0.001, ErrorKind.SPACING: 0.001}
# The precisions of the priors: on a weight of each size, a kind's odds, a kind's rate, and the rate of all slips.
# Those on whole lines are firm, or a wealth of misplaced rows would pass for weak evidence instead of a high rate.
PRECISIONS = (5.0, 5.0, 100.0, 5.0, 3.0, 0.3)
CURVE_PRECISION = 2.0
# A hand's rate of faults starts from the corpus's, with the weight of so many faults.
HAND_PRIOR = 2.0
# The least log odds of a candidate that is read surely, where the text is far less likely and not just longer.
# Such a case is too rare among right texts for any fit to learn how strong it is.
PLAIN_WEIGHTS = {"image": 2, "language": 0.7, "fit": 3, "shortfall": 2, "shorter": -1.5, "constant": -10}
# Log odds. Writing that is cramped or cut off at a line's end looks just like a planted addition there.
TRIMMING = -1.5
# No amount of evidence from one reader makes a fault certain.
CEILING = 0.995


@dataclass(frozen=True)
class Calibration:
    weights: np.ndarray
    """A row for each size of edit."""
    odds: np.ndarray
    """For each kind of error, with its rate in this store taken in."""
    curve: np.ndarray

    def fitted(self, evidence: Evidence, precisions: tuple[float, ...] = PRECISIONS) -> "Calibration":
        """To these texts, with its own numbers as the prior."""
        if not evidence.planted.any():
            return self
        step, count = 1 + len(evidence.hands) // MOST_FITTED, len(ErrorKind)
        rows = np.flatnonzero(evidence.planted | (evidence.lines % step == 0))
        kind, is_stored, mends = evidence.kinds[rows], ~evidence.planted[rows], evidence.mends[rows]
        _, firsts, site = np.unique(evidence.sites[rows], return_index=True, return_inverse=True)
        # Where no candidate undoes the planted error, any may stand for it.
        is_mend = ~is_stored & (mends | (np.bincount(site, mends) == 0)[site])
        planted = np.bincount(kind, is_mend / np.bincount(site, is_mend).clip(1)[site], count) + 1
        sizes = [np.flatnonzero(evidence.sizes[rows] == size) for size in Size]
        values = [evidence.values[rows[own]].astype(float) for own in sizes]
        real_for_planted = np.log(USUAL_RATE * len(evidence.hands[::step]) / planted)
        is_slip = np.array([own not in HIGHEST_RATES and own != ErrorKind.UNRELATED for own in ErrorKind])

        def parts(guess: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            weights, odds, rates, every = np.split(guess, np.cumsum([self.weights.size, count, count]))
            return weights.reshape(self.weights.shape), odds, rates + every * is_slip

        def log_likelihood(guess: np.ndarray) -> tuple[float, np.ndarray]:
            weights, odds, rates = parts(guess)
            logits = odds[kind]
            for own, table, weight in zip(sizes, values, weights, strict=True):
                logits[own] += table @ weight
            as_planted = np.exp(logits.clip(-200, 200))
            as_real = as_planted * np.exp(rates)[kind]
            as_seen = as_real * is_stored + as_planted * is_mend
            every, seen = 1 + np.bincount(site, as_planted + as_real), is_stored[firsts] + np.bincount(site, as_seen)
            slope = as_seen / seen[site] - (as_planted + as_real) / every[site]
            of_rates = np.bincount(kind, as_real * (is_stored / seen[site] - 1 / every[site]), count)
            of_weights = [slope[own] @ table for own, table in zip(sizes, values, strict=True)]
            slopes = [*of_weights, np.bincount(kind, slope, count), of_rates, [of_rates @ is_slip]]
            return np.log(seen / every).sum(), np.concatenate(slopes)

        usual = np.concatenate([self.weights.ravel(), self.odds - real_for_planted, real_for_planted, [0]])
        room = np.full(len(usual), 15.0)
        for own, rate in HIGHEST_RATES.items():
            room[own - count - 1] = np.log(rate / USUAL_RATE)
        precision = np.repeat(precisions, [*map(len, self.weights), count, count, 1])
        # Misplaced rows have nothing to do with slips, so their rate is as free as the common one.
        precision[ErrorKind.UNRELATED - count - 1] = precision[-1]
        prior = Prior(usual, precision, usual - 15, usual + room)
        weights, odds, rates = parts(fit_parameters(log_likelihood, prior, gradient=True))
        return Calibration(weights, odds + rates, self.curve)._with_curve(evidence)

    def scores(self, evidence: Evidence) -> "Scores":
        odds = self._odds(evidence)
        totals = np.bincount(evidence.sites, odds)
        stored, lines = ~evidence.planted[evidence.firsts], evidence.lines[evidence.firsts]
        own = totals * stored
        is_whole = evidence.sizes[evidence.firsts] == Size.WHOLE
        slips, misplaced = (np.bincount(lines, own * mask, len(evidence.hands)) for mask in (~is_whole, is_whole))
        factors = [_hand_factors(one, evidence.hands)[lines] for one in (slips * (misplaced < 1), misplaced)]
        raised = own * np.where(is_whole, factors[1], factors[0])
        right = np.exp(-np.bincount(lines, np.log1p(raised), len(evidence.hands)))
        shares = odds / totals[evidence.sites]
        exact = probability_of(_curve_columns(evidence, shares), self.curve)
        return Scores(CEILING * (1 - right), (raised / (1 + raised))[evidence.sites], shares, exact)

    def _odds(self, evidence: Evidence) -> np.ndarray:
        logits = (evidence.values @ self.weights.T)[np.arange(len(evidence.sizes)), evidence.sizes]
        plain = evidence.values @ np.array([PLAIN_WEIGHTS.get(name, 0) for name in EVIDENCE])
        plain[np.isin(evidence.kinds, list(MINOR))] = -np.inf
        trims = (evidence.kinds == ErrorKind.EXTENDED) * evidence.column("edge")
        return np.exp(np.maximum(logits + self.odds[evidence.kinds] + TRIMMING * trims, plain).clip(-200, 200))

    def _with_curve(self, evidence: Evidence) -> "Calibration":
        """From the likeliest candidate for each planted error, as far as that error would have been noticed."""
        odds = self._odds(evidence)
        totals = np.bincount(evidence.sites, odds)[evidence.sites]
        rows = evidence.planted & (odds == np.maximum.reduceat(odds, evidence.firsts)[evidence.sites])
        columns, mends = _curve_columns(evidence, odds / totals)[rows], evidence.mends[rows]
        noticed = (totals / (1 + totals))[rows]

        def log_likelihood(curve: np.ndarray) -> tuple[float, np.ndarray]:
            exact = probability_of(columns, curve).clip(1e-9, 1 - 1e-9)
            slope = noticed * (mends - exact)
            return noticed @ np.log(np.where(mends, exact, 1 - exact)), np.append(slope @ columns, slope.sum())

        return replace(self, curve=fit_parameters(log_likelihood, Prior(self.curve, CURVE_PRECISION, -9, 9), True))


@dataclass(frozen=True)
class Scores:
    lines: np.ndarray
    """The probability that each text is wrong. The other arrays have a row for each candidate."""
    sites: np.ndarray
    """The probability that its span is wrong."""
    shares: np.ndarray
    """Its share of that."""
    exact: np.ndarray
    """The probability that it is just what the image shows, if its span is wrong."""


def _curve_columns(evidence: Evidence, shares: np.ndarray) -> np.ndarray:
    own = (evidence.column(name) for name in ("fit", "shortfall", "word"))
    sizes = (evidence.sizes == size for size in (Size.LARGE, Size.WHOLE))
    return np.column_stack([log_odds(shares).clip(-4, 4), *own, *sizes])


def _hand_factors(odds: np.ndarray, hands: np.ndarray) -> np.ndarray:
    """For each line, how many times the usual rate of faults the other lines of its hand have.

    Faults cluster, since a hand is mostly transcribed by one person, and proofread or not as a whole.
    """
    wrong, others = odds / (1 + odds), np.bincount(hands)[hands] - 1
    return (HAND_PRIOR + np.bincount(hands, wrong)[hands] - wrong) / (HAND_PRIOR + others * wrong.mean())


USUAL = Calibration(np.array(USUAL_WEIGHTS), np.array(USUAL_ODDS), np.array(USUAL_CURVE))
