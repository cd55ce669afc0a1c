"""Readings and true regions held as JSON, on disk once they are many: as objects they would fill the memory."""

import json
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from tempfile import SpooledTemporaryFile
from typing import Any

from curate.core.records import Region
from harness.evaluation.runs.data import held_by, predicted_text
from harness.stages.encoding import regions_from_json, regions_to_json, to_json
from harness.stages.protocols import Reading

SPOOL_BYTES_IN_MEMORY = 20_000_000
PerPage = Callable[[Sequence[str]], Iterable[Any]]
Values = tuple[str | None, str | None, str | None, float | None, bool, str | None]


class Spool:
    """A text for each item, in a temporary file. `load` gives the first ones, when any is first asked for."""

    def __init__(self, load: Callable[[], Iterable[tuple[str, str]]] = tuple) -> None:
        self._load = load
        self._file = SpooledTemporaryFile(SPOOL_BYTES_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def get(self, item: str) -> str | None:
        if (place := self._places.get(item)) is None:
            return None
        with self._lock:
            self._file.seek(place[0])
            return self._file.read(place[1]).decode()

    def put(self, item: str, text: str | None) -> None:
        if text:
            self._places[item] = self._append(text)
        else:
            self._places.pop(item, None)

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        return {item: self._append(text) for item, text in self._load()}

    def _append(self, text: str) -> tuple[int, int]:
        with self._lock:
            return self._file.seek(0, 2), self._file.write(text.encode())


class SpooledReading(Reading):
    """A reading as a run keeps it: five plain values, and regions and stages that are decoded when asked for."""

    __slots__ = ("_item", "_spool")

    def __init__(self, values: Sequence[Any], spool: Spool | Mapping[str, str | None], item: str) -> None:
        self.text, self.country, self.label, self.confidence, self.rejected = values
        self._spool, self._item = spool, item

    def __reduce__(self) -> tuple[Any, ...]:
        return from_values, (values_of(self),)

    @property
    def details(self) -> str | None:
        return self._spool.get(self._item)

    @property
    def regions(self) -> list[Region]:  # type: ignore[override]
        return regions_from_json(_decoded(details)["regions"]) if (details := self.details) else []

    @property
    def stages(self) -> dict[str, Any]:  # type: ignore[override]
        return _decoded(details)["stages"] if (details := self.details) else {}


class Readings(dict[str, Reading]):
    """A run's readings by item. Those that come through `keep` have their details on its spool."""

    def __init__(self, spool: Spool | None = None, key: str = "") -> None:
        self.spool = spool or Spool()
        self.key = key
        """Unique to a run that a store keeps, whose readings never change."""

    def keep(self, item: str, values: Sequence[Any]) -> None:
        self.spool.put(item, values[5])
        self[item] = SpooledReading(values[:5], self.spool, item)


class Pages(Mapping[str, list[Region]]):
    """Each item's true regions, decoded when asked for. Changing a list changes nothing here."""

    def __init__(self, items: Iterable[str], encoded: Mapping[str, str]) -> None:
        self._items, self._encoded = dict.fromkeys(items), encoded

    def encoded(self, item: str) -> str:
        return self._encoded.get(item) or "[]"

    def held(self) -> list[str]:
        """Which of `text` and `regions` the pages have."""
        return held_by(self.values())

    def per_page(self, slot: str, items: Sequence[str], build: PerPage, code: Callable[..., Any]) -> list[Any]:
        """A JSON value for each item. Given a `slot`, a store's pages cache them for as long as `code` is the same."""
        return list(build(items))

    def __getitem__(self, item: str) -> list[Region]:
        if item not in self._items:
            raise KeyError(item)
        return decode_page(self.encoded(item))

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def values_of(reading: Reading) -> Values:
    details = None
    if isinstance(reading, SpooledReading):
        text, details = reading.text, reading.details
    else:
        text = predicted_text(reading)
        if reading.regions or reading.stages:
            details = to_json({"regions": regions_to_json(reading.regions), "stages": reading.stages})
    confidence = None if reading.confidence is None else float(reading.confidence)
    return text, reading.country, reading.label, confidence, bool(reading.rejected), details


def from_values(values: Sequence[Any]) -> SpooledReading:
    return SpooledReading(values[:5], {"": values[5]}, "")


def encode_page(regions: Sequence[Region]) -> str:
    return to_json(regions_to_json(regions))


def decode_page(encoded: str) -> list[Region]:
    return regions_from_json(json.loads(encoded))


@lru_cache(maxsize=4)
def _decoded(details: str) -> dict[str, Any]:
    return json.loads(details)
