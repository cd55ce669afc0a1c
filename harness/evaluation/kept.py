"""Readings and true regions held as JSON, since as objects they take ten times the memory."""

import json
from collections.abc import Iterator, MutableMapping, Sequence
from functools import lru_cache
from typing import Any

from curate.records import Region
from harness.evaluation.data import predicted_text
from harness.stages.protocols import Reading

Values = tuple[str | None, str | None, str | None, float | None, bool, str | None]
_encode = json.JSONEncoder(check_circular=False, separators=(",", ":"), default=lambda numpy: numpy.tolist()).encode


class Kept(Reading):
    """A reading as a run keeps it: five plain values, and regions and stages that are decoded when asked for."""

    __slots__ = ("details",)

    def __init__(self, values: Sequence[Any]) -> None:
        self.text, self.country, self.label, self.confidence, self.rejected, self.details = values

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (values_of(self),)

    @property
    def regions(self) -> list[Region]:  # type: ignore[override]
        return regions_from_json(_decoded(self.details)["regions"]) if self.details else []

    @property
    def stages(self) -> dict[str, Any]:  # type: ignore[override]
        return _decoded(self.details)["stages"] if self.details else {}


class Pages(MutableMapping[str, list[Region]]):
    """Each item's true regions. A list is decoded afresh each time, so changing it changes nothing here."""

    def __init__(self, encoded: dict[str, str] | None = None) -> None:
        self.encoded = encoded or {}

    def __getitem__(self, item: str) -> list[Region]:
        return regions_from_json(json.loads(self.encoded[item]))

    def __setitem__(self, item: str, regions: list[Region]) -> None:
        self.encoded[item] = _encode(regions_to_json(regions))

    def __delitem__(self, item: str) -> None:
        del self.encoded[item]

    def __contains__(self, item: object) -> bool:
        return item in self.encoded

    def __iter__(self) -> Iterator[str]:
        return iter(self.encoded)

    def __len__(self) -> int:
        return len(self.encoded)


def values_of(reading: Reading) -> Values:
    details = None
    if isinstance(reading, Kept):
        details = reading.details
    elif reading.regions or reading.stages:
        details = _encode({"regions": regions_to_json(reading.regions), "stages": reading.stages})
    confidence = None if reading.confidence is None else float(reading.confidence)
    return predicted_text(reading), reading.country, reading.label, confidence, bool(reading.rejected), details


def kept(reading: Reading) -> Kept:
    return Kept(values_of(reading))


def regions_to_json(regions: Sequence[Region]) -> list[list[Any]]:
    return [[r.id, r.kind, r.polygon, r.text, r.parent, r.baseline, r.confidence, r.attributes] for r in regions]


def regions_from_json(rows: Sequence[Sequence[Any]]) -> list[Region]:
    return [
        Region(name, kind, tuple(map(tuple, polygon)), text, parent, tuple(map(tuple, base)), confidence, attributes)
        for name, kind, polygon, text, parent, base, confidence, attributes in rows
    ]


@lru_cache(maxsize=4)
def _decoded(details: str) -> dict[str, Any]:
    return json.loads(details)
