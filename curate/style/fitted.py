"""The small arrays that `scripts/fit_style.py` fits: the contour codebooks, and the model of a pair of items."""

from functools import cache
from pathlib import Path

from safetensors.numpy import load_file

from curate.cache import Arrays

CODEBOOKS = Path(__file__).with_name("codebooks.safetensors")
PAIR_MODEL = Path(__file__).with_name("pair_model.safetensors")


@cache
def fitted(path: Path) -> Arrays:
    return load_file(path)
