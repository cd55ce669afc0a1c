"""Style vectors: features projected onto the directions in which one collection's hands differ.

No writer is needed. Near neighbours are mostly by one hand and say other things, so whatever differs between them is
text or chance, and is shrunk.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from curate.style.features import MATERIALS
from curate.style.neighbours import nearest, unit_rows

# Principal components that are kept, and the weight of each kind of feature.
CONTOURS, LAYERS, DIMENSIONS = 160, 64, 96
LAYERS_WEIGHT, MATERIALS_WEIGHT = 0.5, 0.8
ROUNDS, NEIGHBOURS, SHRINKAGE = 2, 5, 0.15
MOST_FITTED = 6000
# Items that say the same are alike for that reason. Their mean is taken off where there are this many.
COMMON_CONTENT = 30


@dataclass(frozen=True)
class Features:
    """A row for each item. See `features_of`."""

    contours: np.ndarray
    layers: np.ndarray
    materials: np.ndarray
    points: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(*(column[rows] for column in vars(self).values()))


def embedded(features: Features, content: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, and the same before they were adapted. `content` numbers what many items say, or is -1."""
    size = len(features.points)
    sample = np.random.default_rng(0).permutation(size)[:MOST_FITTED]
    blocks = [
        _components(features.contours, sample, CONTOURS),
        LAYERS_WEIGHT * _components(_standardized(features.layers, sample, 1e-3), sample, LAYERS),
        MATERIALS_WEIGHT * _standardized(features.materials, sample, 0.05),
    ]
    plain = np.hstack(blocks)
    if content is not None:
        for common in np.unique(content[content >= 0]):
            plain[content == common] -= plain[content == common].mean(0)
    vectors = unadapted = unit_rows(plain)
    width = plain.shape[1]
    for _ in range(ROUNDS):
        others = nearest(vectors, min(NEIGHBOURS, size - 1))[0][sample]
        differences = (plain[sample, None] - plain[others]).reshape(-1, width)
        within = (differences.T @ differences).astype(float) / len(differences)
        # A small collection would fit its own chance neighbours.
        within += ((SHRINKAGE + width / size) * within.trace() / width + 1e-9) * np.eye(width)
        axes = eigh(plain.T @ plain / size, within)[1][:, -min(DIMENSIONS, max(8, size // 5)) :]
        vectors = unit_rows(plain @ axes.astype(np.float32))
    return vectors, unadapted


def shapes_of(unadapted: np.ndarray) -> np.ndarray:
    """The part of each vector that owes least to the pen and the paper."""
    return unadapted[:, :-MATERIALS]


def _standardized(rows: np.ndarray, sample: np.ndarray, least_spread: float) -> np.ndarray:
    chosen, scaled = rows[sample].astype(np.float32), rows.astype(np.float32)
    scaled -= chosen.mean(0)
    scaled /= chosen.std(0) + least_spread
    scaled.clip(-3, 3, out=scaled)
    scaled /= rows.shape[1] ** 0.5
    return scaled


def _components(rows: np.ndarray, sample: np.ndarray, count: int) -> np.ndarray:
    """The first principal components, half whitened, with a mean squared length of 1."""
    chosen = rows[sample].astype(np.float32)
    chosen -= (mean := chosen.mean(0))
    # One power iteration of a randomized SVD is enough.
    axes = chosen.T @ np.random.default_rng(0).standard_normal((len(chosen), min(count, len(chosen) - 1)), np.float32)
    axes = np.linalg.qr(chosen.T @ (chosen @ axes))[0]
    projected = chosen @ axes
    variances, turn = np.linalg.eigh(projected.T @ projected / len(chosen))
    spreads = np.sqrt(variances.clip(1e-4 * variances.max() + 1e-9))
    axes = axes @ turn / np.sqrt(spreads * spreads.sum())
    return np.concatenate([(rows[start : start + 2048] - mean) @ axes for start in range(0, len(rows), 2048)])
