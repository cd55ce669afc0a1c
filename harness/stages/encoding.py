"""Readings and regions as JSON, for caches and stores."""

import json
from collections.abc import Sequence
from typing import Any

from curate.core.records import Region
from harness.stages.protocols import Reading

to_json = json.JSONEncoder(check_circular=False, separators=(",", ":"), default=lambda numpy: numpy.tolist()).encode


def reading_to_json(reading: Reading) -> list[Any]:
    values = reading.text, reading.country, reading.label, reading.confidence, reading.rejected
    return [*values, regions_to_json(reading.regions), reading.stages]


def reading_from_json(values: Sequence[Any]) -> Reading:
    text, country, label, confidence, rejected, regions, stages = values
    return Reading(text, country, label, confidence, rejected, regions_from_json(regions), stages)


def regions_to_json(regions: Sequence[Region]) -> list[list[Any]]:
    return [[r.id, r.kind, r.polygon, r.text, r.parent, r.baseline, r.confidence, r.attributes] for r in regions]


def regions_from_json(rows: Sequence[Sequence[Any]]) -> list[Region]:
    return [
        Region(name, kind, tuple(map(tuple, polygon)), text, parent, tuple(map(tuple, base)), confidence, attributes)
        for name, kind, polygon, text, parent, base, confidence, attributes in rows
    ]
