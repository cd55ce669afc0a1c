"""What a backbone must do. A new one is a module beside this, and an entry in `heads.choice.BACKBONES`."""

import string
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from harness.learning.backpropagation import Weights
from harness.stages.backbones.line_normalization import Strip

# The logit of a character that a network does not know.
UNSEEN = -30.0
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
    """Frames by the backbone's width, as float16 whether fresh or cached, so that both read alike."""
    extent: tuple[float, float] = (0.0, 1.0)
    """Where the first frame starts and the last ends, as shares of the crop's width."""


class Backbone(Hashable, Protocol):
    """A frozen dataclass, so that it can be part of a cache key. It reads by its own output layer or by a head."""

    @property
    def version(self) -> int:
        """Names it in model files. Features that an old head could not read need a new number."""

    @property
    def width(self) -> int: ...

    @property
    def characters(self) -> Collection[str]:
        """Those that it reads with no training."""

    @property
    def head(self) -> tuple[str, Weights] | None:
        """The alphabet and arrays of a head that comes with it."""

    def features(self, strip: Strip) -> Features: ...

    def logits(self, values: np.ndarray, alphabet: str) -> np.ndarray | None:
        """By its own output layer, if it has one: for each frame, of the blank and of these characters."""
