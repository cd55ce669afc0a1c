"""A reading as a run keeps it: five plain values, and the boxes and stage outputs as JSON."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from curate.geometry import as_polygon
from curate.records import Region
from harness.evaluation.data import predicted_text
from harness.stages.protocols import Reading

Values = tuple[str | None, str | None, str | None, float | None, bool, str | None]
_encode = json.JSONEncoder(separators=(",", ":"), default=lambda numpy: numpy.tolist()).encode


class Kept(Reading):
    """Regions and stages are decoded when asked for. As objects they take ten times the memory, and few are needed."""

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
        Region(name, kind, as_polygon(polygon), text, parent, as_polygon(baseline), confidence, attributes)
        for name, kind, polygon, text, parent, baseline, confidence, attributes in rows
    ]


@lru_cache(maxsize=4)
def _decoded(details: str) -> dict[str, Any]:
    return json.loads(details)
