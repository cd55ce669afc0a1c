"""Fitting a reader for each fold, twice: the second time without the texts that the first round suspected."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein
from threadpoolctl import threadpool_limits

from curate.core import progress
from curate.core.text import Normalization
from curate.parallel import job_count
from curate.splits import Folds
from harness.checks.texts.reading import Reader
from harness.stages.heads.feature_store import FeatureStore, Line
from harness.stages.heads.fitting import Effort, fit_head, new_head
from harness.stages.heads.head import Head

FEWEST_LINES = 30
# A head takes one pass over its lines for each percent of the characters that the pretrained reader gets wrong.
MOST_FRAMES, WORTHWHILE_FRAMES, WELL_READ = 800_000, 150_000, 0.05
FIRST_ROUND = 0.3
# A suspect's text is this much less likely than its reading, in nats, beyond what is usual for its length.
SUSPECT_MARGIN, MOST_SUSPECTS = 6.0, 0.2


def two_rounds(feature_store: FeatureStore, folds: Folds, conventions: Normalization, seed: int) -> list[Reader]:
    """For each fold, a reader that has learnt from the feature store's lines in the other folds."""
    by_fold: list[list[Line]] = [[] for _ in range(folds.count)]
    with threadpool_limits(1):
        lines, error_rate = _roughly_right(
            feature_store, [line for line in feature_store.lines if line.learnable], conventions
        )
        for line in lines:
            by_fold[folds.fold[line.item]].append(line)
        heads, trusted = _heads(feature_store, by_fold, error_rate, conventions, seed)
    return [
        Reader(feature_store.backbone, head, [line.text for line in _others(trusted, fold)], conventions)
        for fold, head in enumerate(heads)
    ]


def _roughly_right(
    feature_store: FeatureStore, lines: list[Line], conventions: Normalization
) -> tuple[list[Line], float]:
    """The lines less those that plainly show a neighbour's text, and the pretrained reader's error rate on them.

    Were most of a file's rows shifted, a head would otherwise learn to disregard the image.
    """
    reader = Reader(feature_store.backbone, None, [line.text for line in lines], conventions)
    kept, errors = [], 0.0
    for at, line in enumerate(lines):
        reading = conventions(reader.frames([feature_store.features(line)]).best_path())
        near = [Levenshtein.normalized_distance(reading, other.text) for other in lines[max(0, at - 2) : at + 3]]
        if (own := Levenshtein.normalized_distance(reading, line.text)) < min(near) + 0.25:
            kept.append(line)
            errors += min(own, 0.5) * len(line.text)
    return kept, errors / max(1, sum(len(line.text) for line in kept))


def _heads(
    feature_store: FeatureStore, by_fold: list[list[Line]], error_rate: float, conventions: Normalization, seed: int
) -> tuple[list[Head | None], list[list[Line]]]:
    """Each fold's head, and the lines that the first round did not suspect. The second learns from those alone."""
    count = len(by_fold)
    frames = min(MOST_FRAMES, round(100 * error_rate * sum(line.frames for line in _others(by_fold, 0))))
    worthwhile = error_rate > WELL_READ or frames > WORTHWHILE_FRAMES

    def fitted(fold: int, lines: list[Line], share: float, start: Head | None) -> Head | None:
        if not worthwhile or len(lines) < FEWEST_LINES:
            return None
        effort = replace(Effort(), frames=round(share * frames))
        start = start or new_head(feature_store, lines, effort, np.random.default_rng(seed))
        return fit_head(feature_store, lines, seed + fold + count * (share != FIRST_ROUND), effort, start)

    def first_round(fold: int) -> tuple[Head | None, list[Line]]:
        lines = _others(by_fold, fold)
        head = fitted(fold, lines, FIRST_ROUND, None)
        return head, _unsuspected(
            feature_store,
            by_fold[fold],
            Reader(feature_store.backbone, head, [line.text for line in lines], conventions),
        )

    with _threads("Learning the handwriting", frames * count * worthwhile) as each:
        heads, trusted = map(list, zip(*each(first_round, count), strict=True))
        return each(lambda fold: fitted(fold, _others(trusted, fold), 1 - FIRST_ROUND, heads[fold]), count), trusted


def _unsuspected(feature_store: FeatureStore, lines: list[Line], reader: Reader) -> list[Line]:
    if not lines:
        return []
    margins = np.empty(len(lines))
    for at, line in enumerate(lines):
        frames = reader.frames([feature_store.features(line)], line.text)
        reading = frames.best_path()
        margins[at] = 0 if reading == line.text else np.subtract(*frames([reading, line.text]))
    lengths = np.array([len(line.text) for line in lines])
    margins -= 2 * np.median(margins / lengths) * lengths
    limit = max(SUSPECT_MARGIN, np.quantile(margins, 1 - MOST_SUSPECTS))
    return [line for line, margin in zip(lines, margins, strict=True) if margin <= limit]


def _others(by_fold: list[list[Line]], fold: int) -> list[Line]:
    return [line for other, lines in enumerate(by_fold) if other != fold for line in lines]


@contextmanager
def _threads(description: str, total: int) -> Iterator[Callable[[Callable, int], list]]:
    """Runs a function for each fold, as one step. Threads share the feature store, and the work is in NumPy."""
    stopped = threading.Event()
    with progress.step(description, total) as advance, ThreadPoolExecutor(job_count()) as pool:

        def advance_or_stop(parts: int) -> None:
            if stopped.is_set():
                raise InterruptedError
            advance(parts)

        def run(work: Callable, fold: int) -> object:
            with progress.listening(lambda *_: nullcontext(advance_or_stop)):
                return work(fold)

        try:
            yield lambda work, count: list(pool.map(run, [work] * count, range(count)))
        finally:
            stopped.set()
