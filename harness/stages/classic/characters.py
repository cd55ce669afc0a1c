"""The character classifier's view of a line: every run of a few pieces is a character, or is none."""

import numpy as np

from harness.learning.calibration import log_softmax
from harness.stages.classic.lattice import Lattice
from harness.stages.classic.line_normalization import INK, Strip
from harness.stages.classic.splitting import INSIDE, NEAR, SPACE, Pieces, ink_spans, true_cuts
from harness.stages.classifier.learners import Learner

MOST_PIECES = 6
WIDEST = 70
CELLS = np.linspace(0, 1, 6)
CONTEXT = np.array([4.0, 14.0])
# The split classifier's say, beside the character classifier's, on where characters end.
JOINT_WEIGHT = 0.5
# A piece may be a stray mark: less likely by e for so many pixels of ink, after a first price.
STRAY_INK, STRAY_COST = 6, 4.0


def character_rows(strip: Strip, spans: np.ndarray) -> np.ndarray:
    """The strokes within each span and just beside it, and its width."""
    lefts, rights = spans[:, :1] - 1.0, spans[:, 1:] + 1.0
    edges = np.hstack([lefts - CONTEXT[::-1], lefts + (rights - lefts) * CELLS, rights + CONTEXT])
    widths = np.tanh((rights - lefts - np.arange(5, 45, 5)) / 4, dtype=np.float32)
    return np.hstack([strip.between(edges), widths])


def lattice_of(pieces: Pieces, classifier: Learner, alphabet: str) -> Lattice:
    """The classifier's class 0 is "not one character", and the rest are `alphabet`."""
    firsts, lasts, spans = _runs(pieces)
    joints = pieces.joints.astype(float).clip(1e-4)
    joined = np.concatenate([[0], JOINT_WEIGHT * np.log(joints[:, INSIDE]).cumsum()])
    parted = np.append(JOINT_WEIGHT * np.log(joints[:, 1:].sum(axis=1)), 0)
    probabilities = np.zeros((len(pieces.spans), MOST_PIECES, len(alphabet)))
    if len(spans):
        scores = log_softmax(classifier.scores(character_rows(pieces.strip, spans)))[:, 1:].clip(-25)
        probabilities[lasts, lasts - firsts] = np.exp(
            scores + (joined[lasts] - joined[firsts] + parted[lasts])[:, None]
        )
    ink = np.concatenate([[0], pieces.strip.ink.sum(axis=0).cumsum() / 255])
    strays = np.exp(-np.minimum(STRAY_COST + np.diff(ink[pieces.spans]).ravel() / STRAY_INK, 25))
    spaces = np.append(joints[:, SPACE] / joints[:, 1:].sum(axis=1), 0)[: len(pieces.spans)]
    return Lattice(alphabet, probabilities, strays, spaces)


def character_examples(
    pieces: Pieces, classes: np.ndarray, spans: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A row for each true character, cut as the splitter would cut it; and as many for runs that are no character."""
    strip, (_, _, runs) = pieces.strip, _runs(pieces)
    inked = np.flatnonzero((strip.ink > 255 * INK).any(axis=0))
    if not len(runs):
        return character_rows(strip, runs).astype(np.float16), classes[:0]
    cuts = np.concatenate(
        [[spans[0, 0] - NEAR], true_cuts(ink_spans(strip.ink, 255 * INK), spans), [spans[-1, 1] + NEAR]]
    )
    at = inked.searchsorted(cuts)
    seen = at[1:] > at[:-1]
    true = np.column_stack([inked[at[:-1][seen]], inked[at[1:][seen] - 1] + 1])
    distance = np.abs(true[:, None] - runs).max(axis=2)
    true = np.where(distance.min(axis=1, keepdims=True) <= NEAR, runs[distance.argmin(axis=1)], true)
    # Long runs are many and easy to refuse, so short ones are drawn first.
    wrong = runs[distance.min(axis=0, initial=WIDEST) > NEAR]
    wrong = wrong[np.argsort(np.diff(wrong).ravel() * rng.exponential(size=len(wrong)))[: len(true)]]
    rows = character_rows(strip, np.concatenate([true, wrong]))
    return rows.astype(np.float16), np.concatenate([classes[seen], np.zeros(len(wrong), int)])


def _runs(pieces: Pieces) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first piece, last piece and columns of each run that could be a character."""
    lasts, more = np.divmod(np.arange(len(pieces.spans) * MOST_PIECES), MOST_PIECES)
    firsts, lasts = (lasts - more)[more <= lasts], lasts[more <= lasts]
    spans = np.column_stack([pieces.spans[firsts, 0], pieces.spans[lasts, 1]])
    kept = (spans[:, 1] - spans[:, 0] <= WIDEST) | (firsts == lasts)
    return firsts[kept], lasts[kept], spans[kept]
