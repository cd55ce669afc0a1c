"""What a reading's confidence is worth, as a small reader shows on hands that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from curate.core.progress import track
from curate.parallel import parallel_map
from harness.stages.classic.budget import Budget
from harness.stages.classic.characters import lattice_of
from harness.stages.classic.examples import Line
from harness.stages.classic.line_normalization import Strip
from harness.stages.classic.reader_training import fit_reader
from harness.stages.classic.recognizer import LatticeRecognizer
from harness.stages.neural.decoding import MAX_WRONG_LABELS, Curve, fit_curve

HELD_BACK = 4
"""One hand in so many."""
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
) -> Curve | None:
    """None if there are too few lines. The small reader spares the real one from giving up any hand."""
    rng = np.random.default_rng(seed)
    hands = sorted({line.origin.hand for line in real})
    held = {hands[at] for at in rng.permutation(len(hands))[::HELD_BACK]}
    unseen = [line for line in real if line.origin.hand in held and not line.origin.is_view]
    if len(hands) < 2 or len(unseen) < FEWEST_LINES:
        return None
    small = replace(budget, characters=budget.characters // SMALLER, epochs=EPOCHS, hidden=budget.hidden[-1:])
    others = [line for line in placed if line.origin.hand not in held]
    known = list((Counter(texts) - Counter(line.text for line in unseen)).elements())
    reader = LatticeRecognizer.of(*fit_reader(others, synthetic[::SMALLER], learner, small, seed), known)
    tried = [unseen[at] for at in rng.permutation(len(unseen))[:MOST_LINES]]
    results = track(parallel_map(partial(_tried, reader), tried, batch=32), "Calibrating", len(tried))
    evidence, right = map(np.array, zip(*results, strict=True))
    return fit_curve(evidence, right, MAX_WRONG_LABELS)


def _tried(reader: LatticeRecognizer, line: Line) -> tuple[np.ndarray, bool]:
    pieces = reader.splitter.split(Strip(line.strip.ink))
    text, evidence, *_ = reader.decide(lattice_of(pieces, reader.classifier, reader.alphabet))
    return evidence, text == line.text
