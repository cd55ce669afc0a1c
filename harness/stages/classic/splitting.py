"""Cutting a line into pieces no larger than a character: by projection, then by a window that slides along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from curate.core.records import Region
from curate.imaging.components import runs_in
from harness.stages.classic.line_normalization import INK, Strip, clean_crops, straighten
from harness.stages.classifier.network import Network
from harness.stages.protocols import Crop

INSIDE, CUT, SPACE = range(3)
WINDOW = np.array([-27, -16, -9, -4.5, -1.5, 1.5, 4.5, 9, 16, 27])
"""The edges of the sliding window's cells, from its centre."""
NEAR = 3
"""Columns this close are the same cut."""


@dataclass(frozen=True)
class Pieces:
    strip: Strip
    spans: np.ndarray
    """The half-open columns of each piece."""
    joints: np.ndarray
    """Between each piece and the next, the probabilities of INSIDE a character, a CUT and a SPACE."""

    def columns(self, runs: np.ndarray) -> np.ndarray:
        """The columns of half-open runs of pieces. An empty run has the gap that it stands in."""
        lefts = np.append(self.spans[:, 0], self.strip.ink.shape[1])[runs[:, 0]]
        return np.sort(np.column_stack([lefts, np.insert(self.spans[:, 1], 0, 0)[runs[:, 1]]]), axis=1)


@dataclass(slots=True)
class CutLine(Crop):
    """A crop that brings its proposed cuts to the recognizer."""

    pieces: Pieces


@dataclass(frozen=True)
class Splitter:
    """The segmenter. It cuts too often on purpose: a recognizer can join pieces, but cannot part them."""

    classifier: Network
    threshold: float = 0.03

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        crops = zip(regions, clean_crops(image, regions), strict=True)
        return [CutLine(region, pixels, self.split(straighten(pixels))) for region, pixels in crops]

    def split(self, strip: Strip) -> Pieces:
        runs = ink_spans(strip.ink, 255 * INK)
        if not len(runs):
            return Pieces(strip, runs, np.zeros((0, 3)))
        probabilities = np.exp(self.classifier.scores(window_rows(strip, runs, np.arange(strip.ink.shape[1]))))
        parting = cv2.blur(1 - probabilities[None, :, INSIDE], (3, 1))
        peaks = np.flatnonzero(
            (parting == cv2.dilate(parting, np.ones((1, 2 * NEAR - 1)))) & (parting > self.threshold)
        )
        peaks = peaks[np.diff(peaks, prepend=-NEAR) >= NEAR]
        run = runs[np.maximum(runs[:, 0].searchsorted(peaks, "right") - 1, 0)]
        cuts = peaks[(peaks >= run[:, 0] + NEAR) & (peaks <= run[:, 1] - NEAR)]
        spans = np.sort(np.concatenate([runs.ravel(), cuts, cuts])).reshape(-1, 2)
        return Pieces(strip, spans, probabilities[gap_middles(spans)])


def ink_spans(ink: np.ndarray, threshold: float = 0.5) -> np.ndarray:
    """Segmentation by projection: the half-open runs of columns that hold any ink."""
    return runs_in(np.asarray((ink > threshold).any(axis=0)))


def gap_middles(spans: np.ndarray) -> np.ndarray:
    return (spans[:-1, 1] + spans[1:, 0]) // 2


def window_rows(strip: Strip, runs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What the split classifier sees at each column: the strokes, and the gap there beside the line's other gaps."""
    gaps = runs[1:, 0] - runs[:-1, 1]
    widths = np.zeros(strip.ink.shape[1] + 1)
    widths[runs[:-1, 1]], widths[runs[1:, 0]] = gaps, -gaps
    usual = np.quantile(gaps, [0.4, 0.75, 1]) if len(gaps) else np.zeros(3)
    sizes = np.column_stack([widths.cumsum()[columns], np.tile(usual, (len(columns), 1))])
    return np.hstack([strip.between(columns[:, None] + WINDOW), np.log1p(sizes, dtype=np.float32)])


def split_examples(
    strip: Strip, text: str, spans: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and classes for the split classifier. `spans` are the columns of the text's characters, spaces aside."""
    runs = ink_spans(strip.ink, 255 * INK)
    inked = np.flatnonzero((strip.ink > 255 * INK).any(axis=0))
    cuts = true_cuts(runs, spans).clip(0, strip.ink.shape[1] - 1)
    kinds = [SPACE if at == 0 else CUT for word in text.split() for at in range(len(word))][1:]
    others = np.concatenate([gap_middles(runs), rng.permutation(inked)[: 3 * len(spans)]])
    others = others[np.abs(others[:, None] - cuts).min(axis=1, initial=NEAR) >= NEAR]
    rows = window_rows(strip, runs, np.concatenate([cuts, others]))
    return rows.astype(np.float16), np.array(kinds + [INSIDE] * len(others), int)


def true_cuts(runs: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The column between each two characters: the middle of a gap in the ink, if there is one close by."""
    cuts = np.rint((spans[:-1, 1] + spans[1:, 0]) / 2).astype(int)
    if len(runs) < 2 or not len(cuts):
        return cuts
    away = np.maximum(runs[:-1, 1] - cuts[:, None], cuts[:, None] - runs[1:, 0])
    return np.where(away.min(axis=1) < NEAR, gap_middles(runs)[away.argmin(axis=1)], cuts)
