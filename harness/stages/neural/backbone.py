"""The frozen backbone: a crop's features, frame by frame, and what the pretrained output layer makes of them."""

import string
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from curate.imaging.clean_line import CleanLine
from harness.stages.neural import graphs
from harness.stages.neural.line_normalization import Framing, Strip, strip_of

# Written into model files. Raise it only if a head trained on the old features could not read the new.
VERSION = 4
# The first TOP features are what the pretrained output layer sees.
TOP, WIDTH = 120, 504
# The logit of a character that the pretrained layer does not know.
UNSEEN = -30.0
PROBES = 6
# Most lines in another script have a frame that gives no Latin character, nor the blank, a logit as high as this.
LATIN_FIT = 10.0

LATIN = "".join(
    [
        " ",
        string.digits + string.ascii_letters + string.punctuation,
        *(chr(code) for code in range(0xC0, 0x17F)),
        "ȘșȚț£¥€§©®°±«»ºª²³½–—‘’“”",
    ]
)


@dataclass(frozen=True, slots=True)
class Features:
    values: np.ndarray
    """Frames by WIDTH, as float16 whether fresh or cached, so that both read alike."""
    extent: tuple[float, float] = (0.0, 1.0)
    """Where the first frame starts and the last ends, as shares of the crop's width."""


def features(pixels: np.ndarray, framing: Framing | None = None) -> Features:
    """The features of a level crop that holds one line. It need not be tight or clean."""
    return strip_features(strip_of(CleanLine(pixels), framing or Framing()))


def strip_features(strip: Strip) -> Features:
    layers = graphs.run(graphs.recognizer(), strip.pixels)
    return Features(np.concatenate([layer[0, :, 0] for layer in layers]).T.astype(np.float16, order="C"), strip.extent)


@lru_cache(16)
def output_layer(alphabet: str) -> tuple[np.ndarray, np.ndarray]:
    """The pretrained weights (TOP by classes) and biases, for the blank and these characters alone."""
    layer = graphs.output_layer()
    rows = np.array([0, *(layer.rows.get(character, -1) for character in alphabet)])
    known = rows >= 0
    return (layer.weights[rows] * known[:, None]).T.copy(), np.where(known, layer.bias[rows], np.float32(UNSEEN))


def other_script(top: np.ndarray) -> str:
    """The characters beyond LATIN that a line plainly holds, such as Greek or Chinese ones, from its TOP features.

    The whole output layer is dear, so it is first tried on the few frames that LATIN fits worst, if any fits badly.
    """
    weights, bias = output_layer(LATIN)
    fits = (top @ weights + bias).max(1)
    if fits.min() > LATIN_FIT:
        return ""
    worst = np.argsort(fits, kind="stable")[:PROBES]
    if sum(character.isalpha() and probability > 0.9 for character, probability in _beyond_latin(top[worst])) < 2:
        return ""
    return "".join(sorted({character for character, _ in _beyond_latin(top)}))


def _beyond_latin(top: np.ndarray) -> list[tuple[str, float]]:
    layer = graphs.output_layer()
    logits = top @ layer.weights.T + layer.bias
    best = [(layer.characters[row], frame - frame[row]) for frame, row in zip(logits, logits.argmax(1), strict=True)]
    return [(character, 1 / np.exp(rest).sum()) for character, rest in best if character not in LATIN]
