"""The first and the last letter of a word, and nothing between. No list of names is consulted."""

import numpy as np

from harness.mail.parsing.posteriors import FIRST_DIGIT, SYMBOLS, Posteriors


def end_letters(line: Posteriors, start: int, end: int) -> tuple[tuple[str, float], tuple[str, float]]:
    """The first and last letter of the characters from `start` to `end`, each with its probability."""
    # The word's frames reach halfway to its neighbours, in case a faint letter was left out of the reading.
    first = (line.runs[start - 1, 1] + line.runs[start, 0] + 1) // 2 if start else 0
    last = (line.runs[end - 1, 1] + line.runs[end, 0]) // 2 if end < len(line.runs) else len(line.probabilities)
    probabilities = line.softened[first:last]
    return _earliest(probabilities), _earliest(probabilities[::-1])


def _earliest(probabilities: np.ndarray) -> tuple[str, float]:
    nothing_yet = np.concatenate([[1], np.cumprod(probabilities[:-1, 0])])
    letters = nothing_yet @ probabilities[:, 1:FIRST_DIGIT]
    return SYMBOLS[1 + letters.argmax()].upper(), float(letters.max() / letters.sum())
