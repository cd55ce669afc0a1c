"""Calibrating the classic reader's confidence, with a small reader and writers that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from curate.core.progress import track
from curate.parallel import parallel_map
from harness.learning.calibration import Curve, probability_of
from harness.learning.folds import held_back
from harness.learning.label_noise import MAX_WRONG_TEXTS, fit_curve
from harness.learning.rejection import summarized
from harness.stages.classic.budget import Budget
from harness.stages.classic.characters import lattice_of
from harness.stages.classic.examples import Line
from harness.stages.classic.line_normalization import Strip
from harness.stages.classic.reader_training import fit_reader
from harness.stages.classic.recognizer import LatticeRecognizer

HELD_SHARE = 0.25
FEWEST_LINES, MOST_LINES = 30, 600
SMALLER, EPOCHS = 4, 4


def confidence_curve(
    real: Sequence[Line],
    placed: Sequence[Line],
    synthetic: Sequence[Line],
    texts: Sequence[str],
    learner: str,
    budget: Budget,
    seed: int,
) -> tuple[Curve, tuple[float, ...]] | None:
    """The curve, and the confidences that it gives. None if there are too few lines.

    The small reader lets the real one learn from every writer.
    """
    rng = np.random.default_rng(seed)
    is_held, _ = held_back([line.origin.unit[:2] for line in real], HELD_SHARE, seed)
    held = {line.origin.item for line in compress(real, is_held)}
    unseen = [line for line in compress(real, is_held) if not line.origin.is_view]
    if len(unseen) < FEWEST_LINES:
        return None
    small = replace(budget, characters=budget.characters // SMALLER, epochs=EPOCHS, hidden=budget.hidden[-1:])
    others = [line for line in placed if line.origin.item not in held]
    known = list((Counter(texts) - Counter(line.text for line in unseen)).elements())
    reader = LatticeRecognizer.of(*fit_reader(others, synthetic[::SMALLER], learner, small, seed), known)
    tried = [unseen[at] for at in rng.permutation(len(unseen))[:MOST_LINES]]
    results = track(parallel_map(partial(_tried, reader), tried, batch=32), "Calibrating", len(tried))
    evidence, right = map(np.array, zip(*results, strict=True))
    curve = fit_curve(evidence, right, MAX_WRONG_TEXTS)
    return curve, summarized(probability_of(evidence, curve))


def _tried(reader: LatticeRecognizer, line: Line) -> tuple[np.ndarray, bool]:
    pieces = reader.splitter.split(Strip(line.strip.ink))
    text, evidence, *_ = reader.decide(lattice_of(pieces, reader.classifier, reader.alphabet))
    return evidence, text == line.text
