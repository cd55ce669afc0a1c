"""New texts in real hands, spliced from runs of a writer's own letters, as in StackMix (Shonenkov and others, 2021).

The real lines are French. Spliced into other languages, they teach the letters without the language.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np

from harness.stages.backbones.line_normalization import FRAME_WIDTH
from scripts.pretraining.material import Line
from scripts.pretraining.texts import Texts

LONGEST_RUN = 6


def spliced(real: Sequence[Line], texts: Texts, count: int) -> list[Line]:
    hands: dict[str, Hand] = defaultdict(Hand)
    aligned = [line for line in real if line.middles]
    for line in aligned:
        hands[line.writer].add(line.strip, line.text, line.middles)
    random, (names, sizes) = Random(0), np.unique([line.writer for line in aligned], return_counts=True)
    writers = random.choices(names.tolist(), np.sqrt(sizes).tolist(), k=count)
    written = (hands[writer].write(texts.words(random, capitals=0.03), random) for writer in writers)
    return [Line(*line) for line in written if line]


class Hand:
    """One writer's runs of characters, with the pieces of strip that show them."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, strip: np.ndarray, text: str, middles: Sequence[int]) -> None:
        borders = [0, *((left + right) // 2 for left, right in pairwise(middles)), strip.shape[1]]
        for start in range(len(text)):
            for end in range(start + 1, min(start + LONGEST_RUN, len(text)) + 1):
                self._pieces[text[start:end]].append(strip[:, borders[start] : borders[end]])

    def write(self, words: Sequence[str], random: Random) -> tuple[np.ndarray, str] | None:
        """Without the words that have a character which this writer never wrote."""
        text = " ".join(word for word in words if all(character in self._pieces for character in f"{word} "))
        pieces, at = [], 0
        while at < len(text):
            runs = (text[at : at + size] for size in range(random.randint(2, LONGEST_RUN), 0, -1))
            run = next(run for run in runs if run in self._pieces)
            pieces.append(random.choice(self._pieces[run]))
            at += len(run)
        if not pieces:
            return None
        strip = np.hstack(pieces)
        return np.pad(strip, ((0, 0), (8, 8 + -strip.shape[1] % FRAME_WIDTH)), constant_values=255), text
