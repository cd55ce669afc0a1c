"""What is scored: the truth of some items, and a run's predictions. Neither needs a store."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from curate.core.records import TRUTH_FIELDS, Record, Region, text_of
from curate.core.text import Normalization, names_of_group
from harness.stages.protocols import Reading

Column = Sequence[str | None]


@dataclass
class Truth:
    """The truth of some items at one version, by column. None is a value that is not known."""

    ids: Sequence[str]
    numbering: Sequence[int] | Callable[[], Sequence[int]]
    """The `units`, or a way to derive them: that reads the whole store, and only intervals and tests need them."""
    fields: dict[str, Column]
    groups: dict[str, Column] = field(default_factory=dict)
    regions: Mapping[str, list[Region]] = field(default_factory=dict)
    normalization: Normalization = field(default_factory=Normalization)
    version: int = 0
    findings: dict[str, list[str]] = field(default_factory=dict)
    """The items with each kind of open finding."""
    doubts: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each field, the audit's reason for thinking it wrong, by `ITEM` or `ITEM#REGION`."""
    audited: list[str] = field(default_factory=list)
    """The fields that an audit has judged."""
    unreviewed: dict[str, list[str]] = field(default_factory=dict)
    """For each field, the items whose value came from a model and was never reviewed."""

    @cached_property
    def units(self) -> Sequence[int]:
        """A number for each item, shared by those that are not independent of it, such as one writer's."""
        return self.numbering() if callable(self.numbering) else self.numbering

    @cached_property
    def row(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.ids)}

    def column(self, name: str) -> Column:
        return self.fields.get(name) or self.groups.get(name) or [None] * len(self.ids)

    def memberships(self, name: str) -> tuple[np.ndarray, Column]:
        """Pairs of a row and a value, as two columns. An item of several writers has a pair for each."""
        column = self.column(name)
        lists = {value: names_of_group(value, name) for value in set(column) if value and name in self.groups}
        pairs = [
            (row, own) for row, value in enumerate(column) if value is not None for own in lists.get(value, [value])
        ]
        return np.array([row for row, _ in pairs], int), [own for _, own in pairs]

    def rows(self, ids: Collection[str]) -> np.ndarray:
        return np.array(sorted(self.row[item] for item in ids if item in self.row), dtype=int)

    def record(self, item: str) -> Record:
        row = self.row[item]
        fields = {name: value for name, column in self.fields.items() if (value := column[row]) is not None}
        return Record(item, fields=fields, regions=self.regions.get(item))

    def doubt(self, name: str, item: str, region: str = "") -> str | None:
        """Why the audit doubts a field of the item, or the text of this region or of one that holds it."""
        reasons = self.doubts.get(name)
        if not reasons:
            return None
        parents = dict(self._parents.get(item, ()))
        while region and f"{item}#{region}" not in reasons:
            region = parents.pop(region, None) or ""
        return reasons.get(f"{item}#{region}" if region else item)

    @cached_property
    def _parents(self) -> dict[str, dict[str, str | None]]:
        doubted = set(self.findings.get("wrong", ()))
        return {item: {inner.id: inner.parent for inner in self.regions.get(item, ())} for item in doubted}

    def known(self) -> list[str]:
        """What can be scored: any of the truth fields, and `regions`."""
        names = {name for name, column in self.fields.items() if any(value is not None for value in column)}
        return _in_order(names | set(self._in_regions))

    @cached_property
    def _in_regions(self) -> list[str]:
        return self.regions.held() if hasattr(self.regions, "held") else held_by(self.regions.values())


@dataclass
class RunInfo:
    name: str
    at: str = ""
    source: str = ""
    """The model's name, or the name of the file or folder that the predictions came from."""
    split: str | None = None
    part: str | None = None
    version: int = 0
    """The truth's version when the run was made."""
    predicts: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Run:
    info: RunInfo
    ids: Sequence[str]
    """Every item that it was asked about."""
    readings: Mapping[str, Reading]
    oracles: Mapping[str, Mapping[str, Reading]] = field(default_factory=dict)
    """Readings with the truth in place of some stages, under their names joined by `+`."""
    trained_on: Mapping[str, Iterable[str]] = field(default_factory=dict)
    """For a new run, what its model saw, unless that model is in the store. It is kept with the run."""


@dataclass
class Training:
    """What a run's model learned from, as far as that is known."""

    texts: set[str]
    countries: Mapping[str, int]


class Candidate(NamedTuple):
    """What a prediction can know an item by."""

    id: str
    file: str | None
    size: tuple[int, int] | None
    """Of its image, where the truth has regions."""


class Archive(Protocol):
    """Where runs and their truth are kept: a store, or a frozen pack."""

    @property
    def aliases(self) -> Mapping[str, str]:
        """The project's own spellings of countries."""

    def run(self, name: str, *, stages: bool = True) -> Run:
        """Without `stages`, the readings with oracles in place of stages are left out."""

    def truth(self, run: RunInfo, ids: Sequence[str]) -> Truth:
        """Today's truth of those of the run's items that have not been excluded."""

    def corrected(self, run: RunInfo, ids: Sequence[str]) -> tuple[set[str], Truth | None]:
        """The items whose truth has changed since the run, and what it was then."""

    def unseen(self, runs: Sequence[RunInfo], ids: Sequence[str]) -> Sequence[str]:
        """The items that no later correction or duplicate has joined to what these runs' models were trained on."""

    def require_unseen(self, run: Run, marks: Mapping[str, str]) -> None:
        """Refuse readings whose marks, by item, show that the model was trained on a unit of the run's items."""

    def keep(self, run: Run) -> tuple[Run, str | None]:
        """Save a run. An earlier one of its name is kept too, under the new name that is returned beside it."""

    def candidates(self) -> Sequence[Candidate]:
        """Every item that a prediction might be about."""

    def orientations(self, ids: Sequence[str]) -> Mapping[str, int]:
        """The EXIF orientation of those of these items' images that it turns."""

    def matching(self, where: str) -> Collection[str]: ...

    def training(self, run: RunInfo, normalization: Normalization) -> Training | None: ...

    def final_uses(self, split: str | None) -> int:
        """How many times the split's test part has been scored."""


def predicted_fields(readings: Collection[Reading]) -> list[str]:
    names = {name for name in TRUTH_FIELDS if any(getattr(reading, name) is not None for reading in readings)}
    return _in_order(names | set(held_by(reading.regions for reading in readings)))


def page_text(regions: list[Region]) -> str | None:
    return text_of(Record(regions=regions)) if regions else None


def predicted_text(reading: Reading) -> str | None:
    return page_text(reading.regions) if reading.text is None else reading.text


def held_by(pages: Iterable[list[Region]]) -> list[str]:
    """Which of `text` and `regions` these pages have."""
    found = set()
    for region in (region for page in pages for region in page):
        if region.text is not None and not region.attributes.get("ignore"):
            found.add("text")
        if region.polygon:
            found.add("regions")
        if found >= {"text", "regions"}:
            break
    return list(found)


def _in_order(found: set[str]) -> list[str]:
    return [name for name in (*TRUTH_FIELDS, "regions") if name in found]
