"""PP-OCRv6's recognizer as a backbone. It knows print in many scripts, and tidy handwriting."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harness.learning.backpropagation import Weights
from harness.stages.backbones import graphs
from harness.stages.backbones.line_normalization import Strip
from harness.stages.backbones.protocol import LATIN, UNSEEN, Features
from harness.stages.backbones.starting import starting_edition, starting_head

# So many of the features, the first, are what the output layer sees.
TOP = 120
PROBES = 6
# Most lines in another script have a frame that gives no Latin character, nor the blank, a logit as high as this.
LATIN_FIT = 10.0


@dataclass(frozen=True)
class Printed:
    version = 4
    width = 504

    @property
    def head(self) -> tuple[str, Weights] | None:
        return starting_head()

    @property
    def edition(self) -> int:
        return starting_edition()

    @property
    def characters(self) -> Collection[str]:
        return graphs.output_layer().rows

    def features(self, strip: Strip) -> Features:
        layers = graphs.run(graphs.recognizer(), strip.pixels)
        values = np.concatenate([layer[0, :, 0] for layer in layers[:2]]).T
        return Features(values.astype(np.float16, order="C"), strip.extent)

    def logits(self, values: np.ndarray, alphabet: str) -> np.ndarray:
        weights, bias = _output_layer(alphabet)
        return values[:, :TOP].astype(np.float32) @ weights + bias

    def other_script(self, values: np.ndarray) -> str:
        """The characters beyond LATIN that a line plainly holds, such as Greek or Chinese ones.

        The whole output layer is dear, so it is first tried on the few frames that LATIN fits worst, if any fits badly.
        """
        fits = self.logits(values, LATIN).max(1)
        if fits.min() > LATIN_FIT:
            return ""
        probed = _beyond_latin(values[np.argsort(fits, kind="stable")[:PROBES]])
        if sum(character.isalpha() and probability > 0.9 for character, probability in probed) < 2:
            return ""
        return "".join(sorted({character for character, _ in _beyond_latin(values)}))


PRINTED = Printed()


@lru_cache(16)
def _output_layer(alphabet: str) -> tuple[np.ndarray, np.ndarray]:
    """The weights (TOP by classes) and biases for the blank and these characters alone."""
    layer = graphs.output_layer()
    rows = np.array([0, *(layer.rows.get(character, -1) for character in alphabet)])
    known = rows >= 0
    return (layer.weights[rows] * known[:, None]).T.copy(), np.where(known, layer.bias[rows], np.float32(UNSEEN))


def _beyond_latin(values: np.ndarray) -> list[tuple[str, float]]:
    layer = graphs.output_layer()
    logits = values[:, :TOP].astype(np.float32) @ layer.weights.T + layer.bias
    best = [(layer.characters[row], frame - frame[row]) for frame, row in zip(logits, logits.argmax(1), strict=True)]
    return [(character, 1 / np.exp(rest).sum()) for character, rest in best if character not in LATIN]
