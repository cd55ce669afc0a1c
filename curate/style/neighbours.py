"""Nearest neighbours among unit vectors, without comparing all pairs: each looks only in the cells nearest to it."""

import numpy as np
from scipy import sparse

CELL, PROBES, ROUNDS = 300, 12, 4
ROWS_AT_ONCE = 2048


def nearest(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest other rows and their cosines, nearest first. Small sets are searched exactly."""
    size = len(vectors)
    if size <= CELL * PROBES:
        found = [_best(vectors, rows, np.arange(size), count) for rows in _blocks(np.arange(size))]
        places, cosines = map(np.concatenate, zip(*found, strict=True))
    else:
        probed = _probed_cells(vectors)
        places, cosines = np.zeros((size, count), np.int32), np.full((size, count), -2, np.float32)
        looking = sparse.csr_array((np.ones(probed.size, bool), probed.ravel(), np.arange(size + 1) * PROBES)).tocsc()
        for cell in np.unique(probed[:, 0]):
            members = np.flatnonzero(probed[:, 0] == cell)
            for rows in _blocks(looking.indices[looking.indptr[cell] : looking.indptr[cell + 1]]):
                own, alike = _best(vectors, rows, members, count)
                own, alike = np.hstack([places[rows], own]), np.hstack([cosines[rows], alike])
                kept = np.argpartition(alike, -count)[:, -count:]
                places[rows], cosines[rows] = np.take_along_axis(own, kept, 1), np.take_along_axis(alike, kept, 1)
    order = np.argsort(-cosines, kind="stable")
    return np.take_along_axis(places, order, 1), np.take_along_axis(cosines, order, 1).clip(-1, 1)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // ROWS_AT_ONCE))


def _best(vectors: np.ndarray, rows: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    cosines = vectors[rows] @ vectors[among].T
    _, down, across = np.intersect1d(rows, among, assume_unique=True, return_indices=True)
    cosines[down, across] = -3
    kept = np.argpartition(cosines, -min(count, len(among)))[:, -count:]
    return among[kept], np.take_along_axis(cosines, kept, 1)


def _probed_cells(vectors: np.ndarray) -> np.ndarray:
    """Each row's nearest cells of a spherical k-means, its own first."""
    size = len(vectors)
    cells = max(PROBES + 1, min(size // CELL, round(2 * size**0.5)))
    centres = vectors[np.random.default_rng(0).choice(size, cells, replace=False)]
    for _ in range(ROUNDS):
        own = np.concatenate([(vectors[rows] @ centres.T).argmax(1) for rows in _blocks(np.arange(size))])
        centres = unit_rows(
            sparse.csr_array((np.ones(size, np.float32), (own, np.arange(size))), (cells, size)) @ vectors
        )
    return np.concatenate(
        [np.argsort(vectors[rows] @ -centres.T)[:, :PROBES].copy() for rows in _blocks(np.arange(size))]
    )


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
