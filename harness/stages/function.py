"""A plain function from an image to its text, as a whole reader or as a recognizer."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from harness.stages.protocols import Crop, Reading, Recognition

ReadFunction = Callable[[np.ndarray], Any]
"""Given grey pixels, it returns a text, a text and its confidence, None for no text, or a `Reading`."""


@dataclass(frozen=True)
class FunctionReader:
    function: ReadFunction

    def read(self, image: np.ndarray) -> Reading:
        # A copy, since drawing on one's input is common, and other stages have yet to see it.
        match found := self.function(image.copy()):
            case Reading():
                return found
            case str() | None:
                return Reading(text=(found or "").strip())
            case (str() as text, Real() as confidence) if 0 <= float(confidence) <= 1:
                return Reading(text=text.strip(), confidence=float(confidence))
        raise CurateError(
            f"{name_of(self.function)} gave {found!r:.60}. It must give a text, or one with a confidence from 0 to 1."
        )

    def recognize(self, crop: Crop) -> Recognition:
        """A function that gives no confidence is taken at its word."""
        reading = self.read(crop.pixels)
        confidence = 1.0 if reading.confidence is None else reading.confidence
        return Recognition(" ".join((reading.text or "").split()), confidence)


def name_of(reader: object) -> str:
    """For messages: a function's own name, or an object's class's."""
    if isinstance(reader, FunctionReader):
        reader = reader.function
    return getattr(reader, "__name__", type(reader).__name__)
