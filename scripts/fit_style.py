"""Fits the arrays in curate/style/ on the `hands` set: python -m scripts.fit_style DATA/hands

The codebooks come from a sample of its contours. The pair model learns from many small collections drawn from it, with
few or many hands and few or many lines by each, so that it expects no particular kind.
"""

import csv
import itertools
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from curate.cache import Arrays
from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from curate.style import contours
from curate.style.embedding import Features, embedded
from curate.style.features import WINDOWS, pooled_features
from curate.style.fitted import CODEBOOKS, PAIR_MODEL
from curate.style.likeness import gathered
from curate.style.pairs import Pairs, log_odds, pair_features
from curate.style.sampling import sample_of
from curate.style.writers import misplaced_evidence, shared_hand_evidence

# Hands, and the most lines by each.
COLLECTIONS = [
    *[(142, 1), (142, 1), (60, 1), (20, 1), (142, 2), (40, 2), (142, 4), (15, 4), (5, 4), (142, 10), (50, 10), (8, 10)],
    *[(142, 25), (70, 25), (30, 25), (12, 25), (3, 25), (60, 300), (25, 300), (10, 300), (4, 300), (2, 300)],
    *itertools.product((6, 10, 16, 25), (3, 8, 14, 20)),
]
PAIRS_FROM_EACH, MOST_WORDS = 3000, 130
# The shares of items and of writers that are planted wrong, which are the checks' priors.
MISPLACED, NAMED_TWICE = 0.01, 0.03

Compared = tuple[np.ndarray, ...]
"""A collection's writers, and its `pair_features`."""


def codebooks(pictures: list[Picture]) -> Arrays:
    samples = filter(None, (sample_of(picture.gray(), WINDOWS) for picture in pictures))
    axes, words = [], []
    for own in zip(*(contours.descriptors(sample.windows, 80) for sample in samples), strict=True):
        points = np.vstack(own)
        variances, directions = np.linalg.eigh(np.cov(points.T))
        axes.append((directions / variances.clip(1e-9) ** 0.25)[:, -contours.DIMENSIONS :])
        words.append(
            KMeans(contours.WORDS, n_init=1, max_iter=30, random_state=0).fit(points @ axes[-1]).cluster_centers_
        )
    return {"axes": np.array(axes, np.float32, order="C"), "words": np.array(words, np.float32, order="C")}


def collections(features: Features, writer: np.ndarray, seed: int) -> Iterator[Compared]:
    random = np.random.default_rng(seed)
    for hands, most in COLLECTIONS:
        # A collection that is to have many lines by each hand favours the hands that have them.
        odds = np.minimum(np.bincount(writer), most) ** 2.0
        chosen = random.choice(len(odds), hands, replace=False, p=odds / odds.sum())
        items = np.sort(np.concatenate([random.permutation(np.flatnonzero(writer == own))[:most] for own in chosen]))
        own = features[items]
        yield np.unique(writer[items], return_inverse=True)[1], *pair_features(*embedded(own), own.points)


def pair_model(compared: list[Compared]) -> Arrays:
    random, rows, same = np.random.default_rng(0), [], []
    for writer, first, second, about in compared:
        kept = random.permutation(len(first))[:PAIRS_FROM_EACH]
        rows.append(about[kept])
        same.append((writer[first] == writer[second])[kept])
    table = np.vstack(rows)
    mean, spread = table.mean(0), table.std(0)
    network = MLPClassifier((32,), alpha=0.02, batch_size=512, learning_rate_init=0.004, tol=3e-4, random_state=0)
    network.fit((table - mean) / spread, np.concatenate(same))
    (hidden, out), (hidden_bias, out_bias) = network.coefs_, network.intercepts_
    arrays = {"hidden": hidden / spread[:, None], "hidden_bias": hidden_bias - (mean / spread) @ hidden}
    return {
        name: np.ascontiguousarray(array, np.float32)
        for name, array in (arrays | {"out": out, "out_bias": out_bias}).items()
    }


def writer_models(compared: list[Compared], model: Arrays) -> Arrays:
    """From planted faults: items that are given another writer, and writers whose later lines get a second name."""
    random = np.random.default_rng(0)
    tables: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {"misplaced": [], "shared_hand": []}
    for true, first, second, about in compared:
        if true.max() < 7 or len(true) < 8 * true.max():
            continue
        graph = Pairs(first, second, log_odds(about, model)).graph(len(true))
        for _ in range(10):
            given = np.where(random.random(len(true)) < MISPLACED, random.permutation(true), true)
            judged, _, rows = misplaced_evidence(graph, given)
            tables["misplaced"].append((rows, (given != true)[judged]))
            given, count = true.copy(), true.max() + 1
            for twice in np.flatnonzero(random.random(count) < NAMED_TWICE):
                lines = np.flatnonzero(true == twice)
                given[lines[int(len(lines) * random.uniform(0.3, 0.7)) :]] += count
            small, large, rows = shared_hand_evidence(graph, given)
            tables["shared_hand"].append((rows, small % count == large % count))
    fits = {
        name: LogisticRegression(max_iter=500).fit(*map(np.concatenate, zip(*own, strict=True)))
        for name, own in tables.items()
    }
    return {name: np.append(fit.coef_, fit.intercept_) for name, fit in fits.items()}


def models(*examples: tuple[Features, np.ndarray]) -> Arrays:
    compared = [own for seed, example in enumerate(examples) for own in collections(*example, seed)]
    pairs = pair_model(compared)
    return pairs | writer_models(compared, pairs)


def described(folder: Path, *, words: bool) -> tuple[Features, np.ndarray]:
    """The features of each line, or of a piece of it as long as a word or two; and its writer's number."""
    rows = _rows(folder)
    if words:
        taken: dict[str, Iterator[int]] = defaultdict(itertools.count)
        rows = [row for row in rows if next(taken[row["writer"]]) < MOST_WORDS]
    found = parallel_map(partial(_features, words=words), [folder / row["file"] for row in rows])
    features, kept, _ = gathered(found, len(rows))
    return features, np.unique([row["writer"] for row in rows], return_inverse=True)[1][kept]


def _features(path: Path, words: bool) -> Arrays:
    line = Picture.from_file(path).gray()
    sample = sample_of(np.ascontiguousarray(line[:, : 4 * len(line)]) if words else line, WINDOWS)
    return pooled_features([sample] if sample else [])


def _rows(folder: Path) -> list[dict[str, str]]:
    with (folder / "truth.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    data = Path(sys.argv[1])
    save_file(codebooks([Picture.from_file(data / row["file"]) for row in _rows(data)[::10]]), CODEBOOKS)
    save_file(models(described(data, words=False), described(data, words=True)), PAIR_MODEL)
