"""The head that ships with curate, which already knows handwriting."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from curate.cache import unpack_json
from harness.learning.backpropagation import Weights

FILE = Path(__file__).with_name("starting_head.safetensors")
# Chosen: the head misreads digits in dot-matrix print, so a line counts as print unless the log odds are below this.
PRINT_ODDS = -4.5


def head() -> tuple[str, Weights]:
    return unpack_json(_arrays()["alphabet"]), _arrays()


def is_print(features: np.ndarray) -> bool:
    """By a logistic model of a line's mean frame."""
    own = _arrays()
    mean_frame = (features.mean(0, dtype=np.float32) - own["mean"]) * own["scale"]
    return bool(mean_frame @ own["print"] + own["print bias"][0] > PRINT_ODDS)


@cache
def _arrays() -> Weights:
    return {name: own if name == "alphabet" else own.astype(np.float32) for name, own in load_file(FILE).items()}
