"""What each stage takes and gives. Any object with these methods can stand in, and so can the truth.

An image is a 2-D array of uint8, upright, with 0 for black. Coordinates are always the whole image's.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from curate.core.records import Record, Region
from curate.imaging.picture import Picture

InputKind = Literal["character", "line", "address", "page"]
CROPS = ("character", "line")
"""The kinds that need no detector."""
Sample = tuple[Record, Picture | None]
Samples = Callable[[], Iterable[Sample]]
"""What trainers take: each call streams the originals, and then their views."""


@dataclass(slots=True)
class Crop:
    """What a recognizer takes: a region, and its pixels cut out and levelled."""

    region: Region
    pixels: np.ndarray


class Likelihood(Protocol):
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The natural log of the probability that the crop says each text."""


@dataclass(slots=True)
class Recognition:
    """What a recognizer makes of one crop."""

    text: str
    """In logical order, as it would be typed."""
    confidence: float
    """The probability that the whole text is right."""
    confidences: list[float] = field(default_factory=list)
    """One for each character of `text`."""
    spans: list[tuple[float, float]] = field(default_factory=list)
    """Where each character of `text` starts and ends, as shares of the crop's width from its left."""
    alternatives: list[tuple[str, float]] = field(default_factory=list)
    """Other likely texts, each with its probability."""
    likelihood: Likelihood | None = None
    """Scores any text against this crop. Reading from a lexicon needs it."""
    frames: np.ndarray | None = None
    """From a CTC recognizer, log probabilities: frames, from left to right, by classes.

    Class 0 is the blank; the rest are `alphabet`.
    """
    alphabet: str = ""
    """The characters of classes 1 and up in `frames`."""


@dataclass(slots=True)
class Reading:
    """What is predicted for one image."""

    text: str | None = None
    country: str | None = None
    """An ISO 3166 alpha-2 code."""
    label: str | None = None
    confidence: float | None = None
    """The probability that the country is right; else the label; else the whole text."""
    rejected: bool = False
    """Whether the confidence is too low to accept. The other fields still hold the best guess."""
    regions: list[Region] = field(default_factory=list)
    """Lines, each followed by its words, in reading order, with their texts."""
    stages: dict[str, Any] = field(default_factory=dict)
    """Each stage's own output as JSON values, under its name: `detect` and `segment` hold lists of polygons."""


class Detector(Protocol):
    def detect(self, image: np.ndarray) -> list[Region]:
        """Where there is text."""


class Segmenter(Protocol):
    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        """The crops that the recognizer takes."""


class Recognizer(Protocol):
    def recognize(self, crop: Crop) -> Recognition:
        """The text of one crop."""


class Orderer(Protocol):
    def order(self, regions: Sequence[Region]) -> list[list[int]]:
        """Indexes of the regions: lines from top to bottom, each in reading order. A region has its text, if read."""


@runtime_checkable
class Reader(Protocol):
    def read(self, image: np.ndarray) -> Reading:
        """The whole prediction, in place of all the stages."""
