"""Ridge regression on an RBF kernel, over a bounded number of centres, so that its cost is linear in the data.

The normal equations are sums over rows. Leaving out a fold or a few suspects is therefore a subtraction.
"""

from dataclasses import dataclass

import numpy as np

from curate.progress import track

CENTRES = 3000
RIDGE = 0.03
CHUNK = 2048


@dataclass(frozen=True)
class Kernel:
    """`centres` are already scaled by `sharpness`."""

    centres: np.ndarray
    sharpness: np.ndarray
    weights: np.ndarray

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Near 1 for a row's class and near 0 for the rest."""
        return _likeness(rows * self.sharpness, self.centres) @ self.weights


class KernelSums:
    """The normal equations of labelled items, fold by fold.

    `rows` is items × variants × features: an item's first variant is itself, and the others are distortions.
    An item of class -1 is only scored.
    """

    def __init__(self, rows: np.ndarray, classes: np.ndarray, folds: np.ndarray, class_count: int, seed: int) -> None:
        self._rows, self._classes, self._folds = rows, classes, folds
        labelled = np.flatnonzero(classes >= 0)
        chosen = labelled[spread_over(classes[labelled], CENTRES, np.random.default_rng(seed))]
        centres = rows[chosen, 0].astype(np.float32)
        # Two rows at the mean squared distance have a likeness of 1/e.
        self._sharpness = np.array([(2 * centres.var(axis=0).sum() + 1e-6) ** -0.5], np.float32)
        self._centres, self._centre_folds = centres * self._sharpness, folds[chosen]
        self._penalty = rows.shape[1] * (_likeness(self._centres, self._centres) + 1e-3 * np.eye(len(chosen)))
        self._grams = np.zeros((folds.max() + 1, len(chosen), len(chosen)))
        self._targets = np.zeros((folds.max() + 1, class_count, len(chosen)))
        self._add(labelled, 1)
        self.left_out = 0

    def leave_out(self, items: np.ndarray) -> None:
        self._add(items, -1)
        self.left_out += len(items)

    def fit(self, without: int = -1, ridge: float = RIDGE) -> Kernel:
        """The model of every fold but one, none of whose images is among its centres either."""
        from scipy.linalg import cho_factor, cho_solve

        used = np.flatnonzero(self._centre_folds != without)
        if not len(used):
            return Kernel(self._centres[used], self._sharpness, np.zeros((0, self._targets.shape[1]), np.float32))
        share = (np.arange(len(self._grams)) != without).astype(float)
        gram = (np.tensordot(share, self._grams, 1) + ridge * self._penalty)[used][:, used]
        targets = np.tensordot(share, self._targets, 1).T[used]
        weights = cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), targets, check_finite=False)
        return Kernel(self._centres[used], self._sharpness, weights.astype(np.float32, order="C"))

    def held_out_scores(self, ridge: float = RIDGE) -> np.ndarray:
        """Each item's scores by the model that has not seen its fold."""
        scores = np.zeros((len(self._rows), self._targets.shape[1]), np.float16)
        for fold in track(np.unique(self._folds), "Judging each fold by the others"):
            model = self.fit(fold, ridge)
            for items in _chunks(np.flatnonzero(self._folds == fold), CHUNK):
                scores[items] = model.scores(self._rows[items, 0])
        return scores

    def _add(self, items: np.ndarray, sign: int) -> None:
        _, variants, width = self._rows.shape
        folds = self._folds[items]
        chunks = [chunk for fold in np.unique(folds) for chunk in _chunks(items[folds == fold], CHUNK // variants)]
        for chunk in track(chunks, "Fitting the image classifier"):
            fold, rows = self._folds[chunk[0]], self._rows[chunk].reshape(-1, width)
            likeness = _likeness(rows * self._sharpness, self._centres).astype(float)
            (np.add if sign > 0 else np.subtract)(self._grams[fold], likeness.T @ likeness, out=self._grams[fold])
            sums = sign * likeness.reshape(len(chunk), variants, -1).sum(axis=1)
            for label, row in zip(self._classes[chunk], sums, strict=True):
                self._targets[fold, label] += row


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = (-2 * rows) @ others.T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances


def _likeness(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distances = squared_distances(rows, centres)
    return np.exp(np.negative(distances, out=distances), out=distances)


def spread_over(classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random items, from each class in turn, so that rare classes keep theirs."""
    order = np.lexsort([rng.random(len(classes)), classes])
    turn = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return order[np.argsort(turn, kind="stable")[:count]]


def _chunks(items: np.ndarray, size: int) -> list[np.ndarray]:
    return [items[start : start + size] for start in range(0, len(items), size)]
