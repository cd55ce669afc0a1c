"""All that a piece's image says about its country, before anything learned is applied.

It does not depend on any training of the mail model, so it is cached, and audit, train and eval read a piece once.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from curate.countries import codes
from harness.mail.bayes.features import Features, from_vector
from harness.stages.encoding import reading_from_json
from harness.stages.protocols import Reading

SOURCES = ("name", "place", "code")


@dataclass(frozen=True)
class Evidence:
    ratios: np.ndarray
    """Log likelihood ratios, as float16: SOURCES by `codes()`."""
    features: Features
    found: dict[str, Any] = field(default_factory=dict)
    """What was found where, as JSON values: see `extraction`. Empty if there was no image to read."""
    transcript: bytes = b""
    """The text, regions and stages of the reading, as JSON."""

    @classmethod
    def of_vector(cls, vector: Iterable[str]) -> Evidence:
        return cls(_nothing(), from_vector(tuple(vector)))

    @cached_property
    def reader(self) -> str | None:
        """The country by its name alone."""
        return (self.found.get("name") or {}).get("country")

    def reading(self) -> Reading:
        """What the pipeline's stages made of the piece, with no country yet."""
        return reading_from_json(json.loads(self.transcript)) if self.transcript else Reading()


def _nothing() -> np.ndarray:
    return np.broadcast_to(np.float16(0), (len(SOURCES), len(codes())))
