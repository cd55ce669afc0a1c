"""Predictions from outside models, as further evidence for the audit. `findings.py` adds them to curate's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS, Record, Region
from curate.store import Store
from harness.evaluation.runs.data import RunInfo, Truth
from harness.evaluation.runs.predictions import read_predictions
from harness.evaluation.runs.stored import StoreArchive
from harness.stages.protocols import Reading

_PROBABILITY = re.compile(r"(?:p|pr|prob|probs|proba|probability|score|conf|confidence)[\s_:.=(\[-]+(.+?)[)\]]?", re.I)


@dataclass
class Prediction:
    """What an outside model says of one item."""

    reading: Reading
    named: dict[str, Region] = field(default_factory=dict)
    """Its readings of the truth's own regions."""
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)
    """For `country` or `label`, its probability for each class."""


@dataclass(frozen=True)
class OutsideModel:
    name: str
    predictions: dict[str, Prediction]
    """By item."""
    fields: list[str]
    """Those that it judges."""
    notes: list[str]
    """On what was not used."""


def read_models(store: Store, paths: Sequence[str | Path]) -> list[OutsideModel]:
    """Each is named for its file or folder. One that is given twice counts once."""
    distinct = {Path(path).resolve(): Path(path) for path in paths}
    names = Counter(whole.name for whole in distinct)
    archive = StoreArchive(store)
    truth = archive.truth(RunInfo(""), [item for (item,) in store.rows(["id"])])
    return [
        _read(store, archive, truth, path, whole.name if names[whole.name] == 1 else str(path))
        for whole, path in distinct.items()
    ]


def _read(store: Store, archive: StoreArchive, truth: Truth, path: Path, name: str) -> OutsideModel:
    held = store.fields("truth")
    columns = _Columns(store, held)
    extras: dict[str, Prediction] = {}

    def keep(item: str, record: Record) -> None:
        named = {region.id: region for region in record.regions or () if region.attributes.get("partial")}
        extras[item] = Prediction(Reading(), named, columns.probabilities(record.extra))

    found = read_predictions(path, archive, truth, keep)
    given = {*found.fields, *columns.fields}
    # An OCR engine calls the digit that it read a text.
    text_is_label = "label" in held and "text" not in held and "text" in given and "label" not in given
    for item, reading in found.readings.items():
        extras[item].reading = reading
        if text_is_label:
            reading.label = truth.normalization(reading.text or "")
    # curate's own reader gives a lone character as both.
    if not held and all(own.reading.label == (own.reading.text or None) for own in extras.values()):
        given.discard("text")
    wanted = [own for own in TRUTH_FIELDS if own in held or not held]
    fields = [own for own in wanted if own in given or (own == "label" and text_is_label)]
    if not fields:
        has = " or ".join(own for own in TRUTH_FIELDS if own in given) or "no country, label or text"
        raise CurateError(f"{path} predicts {has}" + f", but the store holds {' and '.join(held)}" * bool(held) + ".")
    unknown = [f"Predictions that match no item: {len(found.unknown):,}."] * bool(found.unknown)
    return OutsideModel(name, extras, fields, [f"{name}: {note}" for note in unknown + found.notes])


def confidences(given: list[float | None]) -> np.ndarray:
    """From 0 to 1, with NaN for none. Percentages are scaled, and scores of any other kind are ranked."""
    values = np.array(given, float)
    known = values[~np.isnan(values)]
    if not len(known) or (known.min() >= 0 and known.max() <= 100):
        return values / (100 if known.max(initial=0) > 1 else 1)
    return np.where(np.isnan(values), np.nan, (np.sort(known).searchsorted(values) + 1) / (len(known) + 1)) ** 0.25


class _Columns:
    """Which columns hold a class's probability: `p_7`, `prob(FR)`, or the class's name alone."""

    def __init__(self, store: Store, held: list[str]) -> None:
        self.fields: set[str] = set()
        self._labels = set(store.tally("label"))
        self._labelled = bool(self._labels or not held)
        self._aliases = store.setting("aliases", {}) if "country" in held else None
        self._meanings: dict[str, tuple[str, str] | None] = {}

    def probabilities(self, cells: dict[str, str]) -> dict[str, dict[str, float]]:
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for heading, cell in cells.items():
            if heading not in self._meanings:
                self._meanings[heading] = self._meaning(heading)
            if meaning := self._meanings[heading]:
                found[meaning[0]][meaning[1]] = _probability(heading, cell)
        # One such column alone is more likely a confidence, or a coincidence of names.
        found = {name: own for name, own in found.items() if len(own) > 1}
        self.fields.update(found)
        return found

    def _meaning(self, heading: str) -> tuple[str, str] | None:
        prefixed = _PROBABILITY.fullmatch(heading)
        name = prefixed[1] if prefixed else heading
        if label := next((own for own in (heading, name) if own in self._labels), None):
            return "label", label
        if self._aliases is not None:
            from curate.countries import resolve

            if code := resolve(name, self._aliases).code:
                return "country", code
        return ("label", name) if prefixed and self._labelled else None


def _probability(heading: str, cell: str) -> float:
    try:
        value = float(cell.rstrip("% ").replace(",", "."))
    except ValueError:
        value = -1.0
    if not 0 <= value <= 100:
        raise CurateError(f"{heading} is {cell!r}, and not a probability")
    return value
