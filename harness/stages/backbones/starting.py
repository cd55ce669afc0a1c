"""The head that ships with curate, which already knows handwriting. `scripts/fit_starting_head.py` fits it."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from curate.cache import pack_json, unpack_json
from harness.learning.backpropagation import Weights

FILE = Path(__file__).with_name("starting_head.safetensors")
# Chosen: the head misreads digits in dot-matrix print, so a line counts as print unless the log odds are below this.
PRINT_ODDS = -4.5


def starting_head() -> tuple[str, Weights]:
    """Its alphabet and arrays."""
    return unpack_json(_arrays()["alphabet"]), _arrays()


def is_print(features: np.ndarray) -> bool:
    """By a logistic model of a line's mean frame."""
    return bool(mean_frame(features, _arrays()) @ _arrays()["print"] + _arrays()["print bias"][0] > PRINT_ODDS)


def mean_frame(features: np.ndarray, head: Weights) -> np.ndarray:
    return (features.mean(0, dtype=np.float32) - head["mean"]) * head["scale"]


@cache
def starting_edition() -> int:
    """For cache keys."""
    return zlib.crc32(FILE.read_bytes())


def save_starting_head(alphabet: str, head: Weights, print_weights: np.ndarray, print_bias: np.ndarray) -> None:
    arrays = head | {"print": print_weights, "print bias": print_bias}
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    FILE.write_bytes(save(halved | {"alphabet": pack_json(alphabet)}))


@cache
def _arrays() -> Weights:
    return {name: own if name == "alphabet" else own.astype(np.float32) for name, own in load_file(FILE).items()}
