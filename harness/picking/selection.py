"""Choosing a batch that is both uncertain and varied: from vectors, or from sets of tokens."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from harness.stages.classifier.kernel import squared_distances

# All chosen on simulated rounds of labelling digits.
NOISE, SHORTLIST, COLD_SHORTLIST = 0.05, 10, 1500
AT_ONCE, MOST_KNOWN = 200, 1000


def by_variance(vectors: np.ndarray, doubt: np.ndarray, known: np.ndarray, count: int) -> list[int]:
    """The rows whose labels would most reduce a Gaussian process's variance over the doubtful rows, best first.

    `doubt` weighs each row, and ties go by order. `known` are the vectors that have labels.
    """
    sample = vectors[:COLD_SHORTLIST].astype(np.float32)
    scale = np.float32((2 * sample.var(axis=0).sum() + 1e-6) ** -0.5)
    waiting, chosen = np.argsort(-doubt, kind="stable"), list[int]()
    while len(waiting) and (wanted := min(AT_ONCE, count - len(chosen))):
        shortlist = waiting[: max(SHORTLIST * wanted, 0 if np.ptp(doubt) else COLD_SHORTLIST)]
        seen = np.concatenate([known[:MOST_KNOWN], vectors[chosen]])[-MOST_KNOWN:]
        best = shortlist[_greedy(vectors[shortlist] * scale, doubt[shortlist], seen * scale, wanted)]
        chosen += best.tolist()
        waiting = waiting[~np.isin(waiting, best)]
    return chosen


def _greedy(rows: np.ndarray, weights: np.ndarray, known: np.ndarray, count: int) -> list[int]:
    rows, known, weights = (own.astype(np.float32) for own in (rows, known, weights / weights.max()))
    covariance, across = np.exp(-squared_distances(rows, rows)), np.exp(-squared_distances(known, rows))
    covariance -= across.T @ np.linalg.solve(
        np.exp(-squared_distances(known, known)) + NOISE * np.eye(len(known)), across
    )
    gains, variances = (covariance**2) @ weights, covariance.diagonal().copy()
    # Each choice takes a rank-one term from the covariance. Keeping the terms spares rewriting the matrix.
    terms, chosen = np.zeros((min(count, len(rows)), len(rows)), np.float32), list[int]()
    for step in range(len(terms)):
        worth = weights * gains / (variances + NOISE)
        worth[chosen] = -np.inf
        chosen.append(best := int(worth.argmax()))
        term = (covariance[best] - terms[:step, best] @ terms[:step]) / np.sqrt(variances[best] + NOISE)
        weighted = weights * term
        gains += term * (term * (weighted @ term) - 2 * (covariance @ weighted - (terms @ weighted) @ terms))
        variances -= term**2
        terms[step] = term
    return chosen


def by_coverage(
    tokens: Sequence[Mapping[Hashable, float]], doubt: Sequence[float], known: Iterable[Iterable[Hashable]], count: int
) -> list[int]:
    """The rows that bring the most of what is common among the rows and still rare among the `known`, best first.

    A token, such as a run of letters or a writer, has a weight in its row, and is worth less each time that it is seen.
    """
    common = Counter(token for own in tokens for token in own)
    seen = Counter(token for own in known for token in own)

    def worth(row: int) -> float:
        return doubt[row] * sum(weight * (common[own] / (1 + seen[own])) ** 0.5 for own, weight in tokens[row].items())

    # Worth only falls, so a row that still leads once it is brought up to date is the best.
    heap, chosen = sorted((-worth(row), row) for row in range(len(tokens))), list[int]()
    while heap and len(chosen) < count:
        row = heapq.heappop(heap)[1]
        if heap and (now := (-worth(row), row)) > heap[0]:
            heapq.heappush(heap, now)
        else:
            chosen.append(row)
            seen.update(tokens[row].keys())
    return chosen
