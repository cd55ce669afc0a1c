"""Splits beside scikit-learn's StratifiedGroupKFold, with 20 folds merged into 70/15/15."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.measure import Row, curate, timed
from curate.countries import resolve
from curate.splits.assignment import Problem, assign

HEADINGS = ("Measure", "curate", "StratifiedGroupKFold")
SHARES = np.array([0.7, 0.15, 0.15])
PARTS = ("train", "val", "test")
SEEDS = range(5)


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from mail(data / "mail", work)
    yield from many_writers()


def mail_scores(folder: Path, work: Path, seeds: Iterable[int] = SEEDS) -> list[tuple[float, ...]]:
    """Split from the faulty truth file with each seed."""
    ids, db, scores = _read(folder / "truth.csv").index, work / "splits-mail.db", []
    curate(db, "import", folder / "truth.csv")
    for seed in seeds:
        curate(db, "split", "make", f"s{seed}", "--seed", seed)
        curate(db, "split", "show", f"s{seed}", "--out", work / "parts.csv")
        scores.append(_score(folder, pd.Index(PARTS).get_indexer(_read(work / "parts.csv").part[ids])))
    return scores


def _score(folder: Path, parts: np.ndarray) -> tuple[float, ...]:
    """By the key: leaking writers, the size gap, the class gap, and items left out."""
    placed = _read(folder / "key.csv").loc[_read(folder / "truth.csv").index][parts >= 0]
    leaking = (pd.Series(parts[parts >= 0]).groupby(placed.writer.to_numpy()).nunique() > 1).sum()
    return leaking, *gaps(parts[parts >= 0], placed.country.to_numpy()), (parts < 0).sum()


def mail(folder: Path, work: Path) -> Iterator[Row]:
    truth, ours = _read(folder / "truth.csv"), mail_scores(folder, work)
    typed = np.array([resolve(country).code or "" for country in truth.country])
    theirs = _score(folder, peer(typed, np.where(truth.writer == "", truth.index, truth.writer)))
    for place, (name, shape) in enumerate(
        [("leaking writers", ".0f"), ("size gap", ".3f"), ("class gap", ".3f"), ("items left out", ".0f")]
    ):
        worst = max(scores[place] for scores in ours)
        yield Row(
            f"`mail` split: {name}",
            f"{ours[0][place]:{shape}} (worst of {len(ours)} seeds {worst:{shape}})",
            f"{theirs[place]:{shape}}",
        )


def many_writers(items: int = 100_000, writers: int = 5_000) -> Iterator[Row]:
    writer, country = population(items, writers)

    def ours() -> np.ndarray:
        return assign(Problem(np.bincount(writer), csr_array((np.ones(items), (writer, country))), SHARES))[writer]

    (parts, seconds), (their_parts, their_seconds) = timed(ours), timed(lambda: peer(country, writer))
    what = f"{items:,} made items, {writers:,} writers"
    yield Row(f"{what}: assignment", f"{seconds:.2f} s", f"{their_seconds:.2f} s")
    for name, a, b in zip(("size gap", "class gap"), gaps(parts, country), gaps(their_parts, country), strict=True):
        yield Row(f"{what}: {name}", f"{a:.4f}", f"{b:.4f}")


def population(items: int, writers: int, countries: int = 119) -> tuple[np.ndarray, np.ndarray]:
    """Writers of unequal output, who each send nine pieces in ten to three favourites among Zipf-like countries."""
    random = np.random.default_rng(0)
    output, popularity = random.lognormal(0, 0.7, writers), 1 / np.arange(1, countries + 1)
    writer = np.concatenate([np.arange(writers), random.choice(writers, items - writers, p=output / output.sum())])
    favourites, strays = (random.choice(countries, n, p=popularity / popularity.sum()) for n in ((writers, 3), items))
    return writer, np.where(random.random(items) < 0.9, favourites[writer, random.integers(3, size=items)], strays)


def peer(classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    parts = np.empty(len(classes), int)
    with warnings.catch_warnings(action="ignore"):
        folds = StratifiedGroupKFold(20).split(classes, classes, groups)
        for part, (_, fold) in zip(np.repeat([0, 1, 2], [14, 3, 3]), folds, strict=True):
            parts[fold] = part
    return parts


def gaps(parts: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """The worst difference between a part's share and its target: over all items, and as a mean over classes."""
    counts = pd.crosstab(classes, parts).to_numpy()
    within = np.abs(counts / counts.sum(axis=1, keepdims=True) - SHARES).max(axis=1)
    return np.abs(counts.sum(axis=0) / counts.sum() - SHARES).max(), within.mean()


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("id")
