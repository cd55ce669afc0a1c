"""Fitting the heads that judge the texts: first on other hands, then on other lines of the same hands.

The first round's heads know nothing of a hand's transcriber. What they suspect is left out of the second round, and
they keep a say in every judgement, so that a mistake made throughout one hand is not learnt as part of that hand.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.core import progress
from curate.core.text import Normalization
from curate.parallel import job_count, one_thread
from harness.checks.texts.reading import Reader
from harness.stages.heads.feature_store import FeatureStore, Line
from harness.stages.heads.fitting import Effort, alphabet_of, fit_head, new_head
from harness.stages.heads.head import Head, shipped_head
from harness.stages.scripts import is_latin_alphabet

FEWEST_LINES = 30
PARTS = 3
"""Each fold is cut into so many parts, and each part is judged by a head that has learnt from the others."""
# The rest are chosen. A head takes one pass over its lines for each percent of the characters that are misread with
# no training, up to a number of frames which is larger for a script that the shipped head does not know.
MOST_FRAMES, NEW_SCRIPT_FRAMES, WORTHWHILE_FRAMES, WELL_READ = 250_000, 600_000, 150_000, 0.05
# Learning a hand takes smaller steps, and so many passes, up to so many frames.
HAND_RATE, HAND_PASSES, HAND_FRAMES = 1e-3, 5, 70_000
# A suspect's text is this much less likely than its reading, in nats for each character in which they differ.
SUSPECT_MARGIN, MOST_SUSPECTS = 6.0, 0.25


class Cell(NamedTuple):
    """An item's fold, which keeps its unit whole, and its part, which keeps only its duplicates together."""

    fold: int
    part: int


def two_rounds(
    feature_store: FeatureStore, cells: Mapping[str, Cell], folds: int, conventions: Normalization, seed: int
) -> tuple[list[list[Head]], list[Line]]:
    """The heads of each fold, and the lines that are not suspected.

    A fold's first head has not seen it. Any others are one for each part, and have seen the fold's other parts.
    """
    with one_thread():
        lines, error_rate = _roughly_right(
            feature_store, [one for one in feature_store.lines if one.learnable], conventions
        )
    alphabet, total = alphabet_of(lines), sum(line.frames for line in lines)
    most = MOST_FRAMES if is_latin_alphabet(alphabet) else NEW_SCRIPT_FRAMES
    frames = min(most, round(100 * error_rate * total * (1 - 1 / folds)))
    is_worthwhile = error_rate > WELL_READ or frames > WORTHWHILE_FRAMES
    hand_frames = min(HAND_FRAMES, round(HAND_PASSES * total / folds * (1 - 1 / PARTS)))

    def first_round(fold: int) -> tuple[list[Head], list[Line]]:
        others, heads = [line for line in lines if cells[line.item].fold != fold], []
        if is_worthwhile and len(others) >= FEWEST_LINES:
            start = shipped_head(feature_store.backbone, alphabet)
            start = start or new_head(feature_store, lines, Effort(), np.random.default_rng(seed))
            heads = [fit_head(feature_store, others, seed + fold, Effort(frames), start)]
        reader = Reader(feature_store.backbone, tuple(heads), (alphabet,), conventions)
        return heads, _unsuspected(feature_store, [line for line in lines if cells[line.item].fold == fold], reader)

    def second_round(fold: int) -> list[Head]:
        taught = [[line for line in trusted[fold] if cells[line.item].part != part] for part in range(PARTS)]
        if not first[fold] or min(map(len, taught)) < FEWEST_LINES / PARTS:
            return first[fold]
        effort = Effort(hand_frames, rate=HAND_RATE)
        return [*first[fold], *(fit_head(feature_store, own, seed + fold, effort, first[fold][0]) for own in taught)]

    work = (frames + PARTS * hand_frames) * folds * is_worthwhile
    with one_thread(), _threads("Learning the handwriting", work) as each:
        first, trusted = zip(*each(first_round, folds), strict=True)
        return each(second_round, folds), [line for own in trusted for line in own]


def _roughly_right(
    feature_store: FeatureStore, lines: list[Line], conventions: Normalization
) -> tuple[list[Line], float]:
    """The lines less those that plainly show a neighbour's text, and the error rate on them with no training.

    Were most of a file's rows shifted, a head would otherwise learn to disregard the image.
    """
    reader = Reader(feature_store.backbone, (), (alphabet_of(lines),), conventions)
    kept, errors = [], 0.0
    for at, line in enumerate(lines):
        reading = conventions(reader.frames([feature_store.features(line)]).best_path())
        near = [Levenshtein.normalized_distance(reading, other.text) for other in lines[max(0, at - 2) : at + 3]]
        if (own := Levenshtein.normalized_distance(reading, line.text)) < min(near) + 0.25:
            kept.append(line)
            errors += min(own, 0.5) * len(line.text)
    return kept, errors / max(1, sum(len(line.text) for line in kept))


def _unsuspected(feature_store: FeatureStore, lines: list[Line], reader: Reader) -> list[Line]:
    """A line that is hard to read differs from its reading in many places, each by little, and is worth learning."""
    if not lines:
        return []
    margins = np.zeros(len(lines))
    for at, line in enumerate(lines):
        frames = reader.frames([feature_store.features(line)], line.text)
        if edits := Levenshtein.distance(reading := frames.best_path(), line.text):
            margins[at] = np.subtract(*frames([reading, line.text])) / edits
    limit = max(SUSPECT_MARGIN, np.quantile(margins, 1 - MOST_SUSPECTS))
    return [line for line, margin in zip(lines, margins, strict=True) if margin <= limit]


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
