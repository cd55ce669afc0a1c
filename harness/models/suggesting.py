"""A reader's guesses at values that nobody has given yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from curate.core.errors import CurateError
from curate.core.geometry import as_polygon
from curate.core.records import TRUTH_FIELDS, Record, Region
from curate.imaging.decode import UnreadableImage
from curate.store import Store
from curate.store.models import list_models
from harness.models.catalog import load_model
from harness.models.model import KINDS, AnyKind, Model, pretrained_model
from harness.stages.crops import cut
from harness.stages.protocols import Reader, Reading

UNSURE = 0.7
"""On real handwriting, four in ten of the pretrained reader's characters below this confidence are wrong."""


@dataclass(frozen=True)
class Guess:
    value: str
    """Empty where nothing could be read."""
    confidence: float | None
    model: str


@dataclass(frozen=True)
class Proposal:
    region: Region
    unsure: list[int]
    """The places in its text of the characters that the reader doubts."""


class Guesser:
    """Reads with the store's newest model that knows the field, else with the pretrained one. Keeps them loaded."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: dict[tuple[str, str], Model] = {}

    def guess(self, field: str, targets: Sequence[tuple[str, str]]) -> list[Guess]:
        """A guess for each item and region. The region is empty for the whole image."""
        if field not in TRUTH_FIELDS:
            raise CurateError(f"No model can predict an item's {field}.")
        name, model = self.model_for(field)
        records = {record.id: record for record in self.store.records(ids={item for item, _ in targets}, excluded=True)}
        pixels = {item: self._pixels(record) for item, record in records.items()}
        guesses = []
        for item, region in targets:
            reading, image = Reading(), pixels.get(item)
            if image is not None and not region:
                reading = _reader(model, field).read(image)
            elif image is not None:
                for own in (own for own in records[item].regions or () if own.id == region):
                    read = (model or pretrained_model("line")).pipeline.recognizer.recognize(cut(image, own))
                    reading = Reading(read.text, confidence=read.confidence)
            confidence = None if reading.confidence is None else float(reading.confidence)
            guesses.append(Guess(getattr(reading, field) or "", confidence, name))
        return guesses

    def propose(self, item_id: str) -> tuple[str, list[Proposal]]:
        """The model's name, and the lines that it finds on a page, in reading order with their texts."""
        image = self._pixels(self.store.record(item_id))
        if image is None:
            raise CurateError(f"{item_id} has no image that can be read.")
        name, model = self.model_for("text")
        pipeline = (model.for_kind("page") if model else pretrained_model("page")).pipeline
        crops = pipeline.segmenter.segment(image, pipeline.detector.detect(image))
        proposals = []
        for index in chain.from_iterable(pipeline.orderer.order([crop.region for crop in crops])):
            found, read = crops[index].region, pipeline.recognizer.recognize(crops[index])
            if text := read.text.strip():
                confidences = read.confidences[read.text.index(text) :][: len(text)]
                polygon = as_polygon(np.clip(np.round(found.polygon), 0, image.shape[::-1]))
                region = Region(f"l{index}", found.kind, polygon, text, baseline=found.baseline)
                proposals.append(Proposal(region, [at for at, own in enumerate(confidences) if own < UNSURE]))
        return name, proposals

    def model_for(self, field: str) -> tuple[str, Model | None]:
        for info in reversed(list_models(self.store)):
            if (info.name, info.at) not in self._loaded:
                self._loaded[info.name, info.at] = load_model(self.store, info.name)
            model = self._loaded[info.name, info.at]
            if {"country": model.mail, "label": model.classifier, "text": model.reads_text}[field]:
                return info.name, model
        return "pretrained", None

    def _pixels(self, record: Record) -> np.ndarray | None:
        try:
            return self.store.picture(record.image).gray() if record.image else None
        except UnreadableImage:
            return None


def _reader(model: Model | None, field: str) -> Reader:
    if field != "text":
        return model or pretrained_model("address" if field == "country" else "character")
    # A model's own confidence may be in a country or a label; its pipeline's is in the text.
    return model.pipeline if model else AnyKind({kind: Model(kind, pretrained_model(kind).pipeline) for kind in KINDS})
