"""How likely each item and each of its nearest neighbours are to be by one hand."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from curate.cache import Arrays
from curate.style.neighbours import nearest

NEIGHBOURS = 24
ROWS_AT_ONCE = 2048
# How far known writers may move the model: as if it rested on so many pairs.
PRIOR_PAIRS = 20


@dataclass(frozen=True)
class Pairs:
    """Each pair once."""

    first: np.ndarray
    second: np.ndarray
    odds: np.ndarray
    """The log odds of one hand."""

    def graph(self, size: int) -> sparse.csr_array:
        """Symmetric, with the probabilities."""
        half = sparse.csr_array((expit(self.odds), (self.first, self.second)), shape=(size, size))
        return half + half.T


def pair_features(vectors: np.ndarray, unadapted: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, ...]:
    """The two items of each pair, and a row about them: how alike they are, and how that stands among their others."""
    size = len(vectors)
    others, cosines = nearest(vectors, count := min(NEIGHBOURS, size - 1))
    ranks = sparse.csr_array(
        (np.tile(np.arange(1, count + 1), size), others.ravel(), np.arange(size + 1) * count), (size, size)
    )
    ranks.sum_duplicates()
    first, second = sparse.triu(ranks + ranks.T, 1).coords
    own = np.column_stack(
        [cosines[:, 0], cosines[:, :5].mean(1), cosines[:, -1], np.log(points / np.median(points)).clip(-3, 0.5)]
    )
    # Rank 0 stands for beyond the last.
    rank_weights = np.log([2 * NEIGHBOURS, *range(1, count + 1)]).astype(np.float32) / 2
    near = ranks.copy()
    near.data = 1 / np.sqrt(near.data + 2, dtype=np.float32)
    rows = np.empty((len(first), 14), np.float32)
    for start in range(0, len(first), 16 * ROWS_AT_ONCE):
        a, b = (side[start : start + 16 * ROWS_AT_ONCE] for side in (first, second))
        sides = np.array([np.column_stack([own[i], rank_weights[ranks[i, j]]]) for i, j in ((a, b), (b, a))])
        alike = [np.einsum("ij,ij->i", space[a], space[b]) for space in (vectors, unadapted)]
        shared = (near[a] * near[b]).sum(axis=1)
        # Chance likeness is greater in a larger collection, but the model has seen none beyond a few thousand.
        crowd = np.full(len(a), np.log(min(size, 4000)) / 4)
        rows[start : start + len(a)] = np.column_stack([*alike, shared, crowd, sides.min(0), sides.max(0)])
    return first, second, rows


def log_odds(rows: np.ndarray, model: Arrays) -> np.ndarray:
    return (np.maximum(rows @ model["hidden"] + model["hidden_bias"], 0) @ model["out"] + model["out_bias"]).ravel()


def calibrated(pairs: Pairs, writer: np.ndarray) -> Pairs:
    """Platt scaling on the pairs whose writers are both known. `writer` numbers them, or is -1."""
    from scipy.optimize import minimize

    ours, theirs = writer[pairs.first], writer[pairs.second]
    known = np.flatnonzero((ours >= 0) & (theirs >= 0))
    # One writer's pairs are all alike, and say nothing of where another hand begins.
    if len(np.unique(ours[known])) < 3:
        return pairs
    known = known[:: 1 + len(known) // 200_000]
    odds, same = pairs.odds[known].astype(float), ours[known] == theirs[known]

    def cost(change: np.ndarray) -> float:
        new = odds * np.exp(change[0]) + change[1]
        return (np.logaddexp(0, np.where(same, -new, new)).sum() + PRIOR_PAIRS * change @ change) / len(odds)

    slope, shift = minimize(cost, np.zeros(2), bounds=[(-1, 1), (-5, 5)]).x
    return Pairs(pairs.first, pairs.second, pairs.odds * np.float32(np.exp(slope)) + np.float32(shift))
