"""Ridge regression on an RBF kernel, over a bounded number of centres, so that its cost is linear in the data.

The normal equations are sums over rows. Leaving out a fold is therefore a subtraction.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from curate.core.progress import track
from curate.parallel import one_thread

CENTRES = 3000
RIDGE = 0.03
CHUNK = 1024
# With fewer, several threads are no quicker than one.
MANY_ROWS = 20_000


@dataclass(frozen=True)
class Kernel:
    """`centres` are already multiplied by `scale`, the inverse of the kernel's length scale."""

    centres: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Near 1 for a row's class and near 0 for the rest."""
        return _rbf(rows * self.scale, self.centres) @ self.weights


class KernelSums:
    """The normal equations of labelled items, fold by fold.

    `rows` is items × variants × features: an item's first variant is itself, and the others are distortions.
    An item of class -1 is only scored.
    """

    def __init__(
        self,
        rows: np.ndarray,
        classes: np.ndarray,
        folds: np.ndarray,
        class_count: int,
        seed: int,
        *,
        most_centres: int = CENTRES,
        ridge: float = RIDGE,
    ) -> None:
        from scipy.linalg.blas import dsyrk

        self._rows, self._folds = rows, folds
        labelled = np.flatnonzero(classes >= 0)
        chosen = labelled[spread_over(classes[labelled], most_centres, np.random.default_rng(seed))]
        centres = rows[chosen, 0].astype(np.float32)
        # Two rows at the mean squared distance have a similarity of 1/e.
        self._scale = np.array([(2 * centres.var(axis=0).sum() + 1e-6) ** -0.5], np.float32)
        self._centres, self._centre_folds = centres * self._scale, folds[chosen]

        # Only the lower triangles are filled. Single precision is too coarse for them.
        self._grams = np.zeros((folds.max() + 1, len(chosen), len(chosen)))
        self._targets = np.zeros((folds.max() + 1, class_count, len(chosen)))
        _, variants, width = rows.shape
        by_fold = (labelled[folds[labelled] == fold] for fold in np.unique(folds))
        chunks = [chunk for items in by_fold for chunk in _chunks(items, CHUNK // variants)]
        self._threads: Callable[[], AbstractContextManager[None]] = (
            nullcontext if len(labelled) * variants > MANY_ROWS else one_thread
        )
        with self._threads():
            for chunk in track(chunks, "Fitting the image classifier"):
                fold = folds[chunk[0]]
                similarity = _rbf(rows[chunk].reshape(-1, width) * self._scale, self._centres).astype(float)
                dsyrk(1, similarity.T, 1, self._grams[fold].T, overwrite_c=True)
                for label, row in zip(classes[chunk].repeat(variants), similarity, strict=True):
                    self._targets[fold, label] += row
            self._whole = self._grams.sum(axis=0)
            self._whole += ridge * variants * _rbf(self._centres, self._centres)
            self._whole[np.diag_indices(len(chosen))] += ridge * variants * 1e-3

    def fit(self, without: int | None = None) -> Kernel:
        """The model of every fold but one, none of whose images is among its centres either."""
        from scipy.linalg import cho_factor, cho_solve

        used = np.flatnonzero(self._centre_folds != without)
        if not len(used):
            return Kernel(self._centres[used], self._scale, np.zeros((0, self._targets.shape[1]), np.float32))
        gram, targets = self._whole[np.ix_(used, used)], self._targets.sum(axis=0)
        if without is not None:
            targets -= self._targets[without]
            for row, centre in zip(gram, used, strict=True):
                row -= self._grams[without, centre].take(used)
        with self._threads():
            factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
            weights = cho_solve(factor, targets.T[used], check_finite=False)
        return Kernel(self._centres[used], self._scale, weights.astype(np.float32, order="C"))

    def held_out_scores(self) -> np.ndarray:
        """Each item's scores by the model that has not seen its fold."""
        scores = np.zeros((len(self._rows), self._targets.shape[1]), np.float16)
        for fold in track(np.unique(self._folds), "Judging each fold by the others"):
            model = self.fit(fold)
            with self._threads():
                for items in _chunks(np.flatnonzero(self._folds == fold), CHUNK):
                    scores[items] = model.scores(self._rows[items, 0])
        return scores


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = (-2 * rows) @ others.T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances


def _rbf(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distances = squared_distances(rows, centres)
    return np.exp(np.negative(distances, out=distances), out=distances)


def spread_over(classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random items, from each class in turn, so that rare classes keep theirs."""
    order = np.lexsort([rng.random(len(classes)), classes])
    turn = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return order[np.argsort(turn, kind="stable")[:count]]


def _chunks(items: np.ndarray, size: int) -> list[np.ndarray]:
    return [items[start : start + size] for start in range(0, len(items), size)]
