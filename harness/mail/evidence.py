"""All that a piece's image says about its country, before anything learned is applied.

It does not depend on any training of the mail model, so it is cached, and audit, train and eval read a piece once.
"""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import tee
from typing import TYPE_CHECKING, Any

import numpy as np

from curate.cache import cached_map
from curate.countries import codes
from curate.countries.tables import edition
from curate.images import Picture, UnreadableImage
from harness.mail.features import Features, from_vector
from harness.software import software
from harness.stages.encoding import reading_from_json
from harness.stages.protocols import Reading, Sample

if TYPE_CHECKING:
    from harness.stages.pipeline import Pipeline

SOURCES = ("name", "place", "code")


@dataclass(frozen=True)
class Evidence:
    ratios: np.ndarray
    """Log likelihood ratios, as float16: SOURCES by `codes()`."""
    features: Features
    found: dict[str, Any] = field(default_factory=dict)
    """What was found where, as JSON values: see `harness.mail.gathering`. Empty if there was no image to read."""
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


def evidence_of(
    pictures: Iterable[Picture], pipeline: Pipeline, *, full_text: bool = False
) -> Generator[Evidence, None, None]:
    """In order, from the cache or else on every core. A picture that cannot be decoded gives no evidence."""
    what = f"mail evidence {software('harness.mail', 'harness.stages')} {edition()} {pipeline.identity} {full_text}"
    for arrays in cached_map(what, partial(_packed, pipeline, full_text), pictures, batch=4):
        features, found = json.loads(arrays["facts"].tobytes())
        yield Evidence(arrays["ratios"], features, found, arrays["transcript"].tobytes())


def evidence_for(samples: Iterable[Sample], pipeline: Pipeline) -> Iterator[Evidence]:
    """From each sample's picture, or else from its imported vector."""
    samples, ahead = tee(samples)
    with closing(evidence_of((picture for _, picture in ahead if picture), pipeline)) as read:
        for record, picture in samples:
            yield next(read) if picture else Evidence.of_vector(record.vector)


def _packed(pipeline: Pipeline, full_text: bool, picture: Picture) -> dict[str, np.ndarray]:
    from harness.mail.gathering import gather

    try:
        evidence = gather(picture.gray(), pipeline, full_text)
    except UnreadableImage:
        evidence = Evidence.of_vector(())
    return {
        "ratios": evidence.ratios,
        "facts": np.frombuffer(json.dumps([evidence.features, evidence.found]).encode(), np.uint8),
        "transcript": np.frombuffer(evidence.transcript, np.uint8),
    }


def _nothing() -> np.ndarray:
    return np.broadcast_to(np.float16(0), (len(SOURCES), len(codes())))
