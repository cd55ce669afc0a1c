"""A model: a pipeline that knows its kind of input, with a label classifier and a country model if it has them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from curate.core.errors import CurateError
from curate.imaging.picture import gray_of
from harness.learning.rejection import require_error_rate, threshold_for
from harness.stages.function import FunctionReader, name_of
from harness.stages.neural import NeuralRecognizer, pipeline_for, pretrained
from harness.stages.pipeline import STAGES, Pipeline
from harness.stages.protocols import CROPS, InputKind, Reader, Reading

if TYPE_CHECKING:
    from curate.imaging.picture import ImageSource
    from harness.mail import MailModel
    from harness.stages.classifier import ImageClassifier

KINDS: tuple[InputKind, ...] = get_args(InputKind)


@dataclass(frozen=True)
class Model:
    kind: InputKind
    pipeline: Pipeline
    classifier: ImageClassifier | None = None
    mail: MailModel | None = None
    engine: Reader | None = None
    """Another reader, which stands in for the whole pipeline."""
    reads_text: bool = True
    """False for a model that was trained on labels alone."""
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Where it came from: split, truth version, seed, library versions, and what training found."""
    trained_on: dict[str, list[str]] = field(default_factory=dict, compare=False, repr=False)
    """The ids, pictures and groups that it saw."""
    error_rate: float | None = None
    """The share of accepted texts or labels that may be wrong. With none, they are not rejected for low confidence."""
    origin: Path | None = field(default=None, compare=False, repr=False)
    """The store or file that it came from. It may hold their texts and writers, so it is saved as privately."""

    def read(self, image: ImageSource) -> Reading:
        """`image` is a path, a file's bytes, a Pillow image, or a grey, RGB or RGBA array."""
        reading = self._read(gray_of(image))
        if self.error_rate and not self.mail:
            if reading.confidence is None:
                raise CurateError(f"{name_of(self.engine)} gives no confidence, so `error_rate=` cannot apply.")
            reading.rejected = reading.rejected or reading.confidence < self.threshold
        return reading

    def with_error_rate(self, error_rate: float | None) -> Model:
        """One that rejects readings until this share of the rest is expected to be wrong. None changes nothing."""
        require_error_rate(error_rate)
        mail = self.mail and self.mail.configured(error_rate=error_rate)
        return replace(self, error_rate=error_rate or self.error_rate, mail=mail)

    @cached_property
    def threshold(self) -> float:
        """The confidence under which a reading is rejected."""
        if self.mail:
            return self.mail.threshold
        # What was held back in training was single lines, whose confidences say nothing of a whole page's.
        source = self.classifier or (self.pipeline.recognizer if self.kind in CROPS and not self.engine else None)
        return threshold_for(self.error_rate, getattr(source, "held_back", ())) if self.error_rate else 0.0

    def _read(self, image: np.ndarray) -> Reading:
        if self.engine:
            reading = self.engine.read(image)
            if not isinstance(reading, Reading):
                raise CurateError(
                    f"{type(self.engine).__name__}.read gave a {type(reading).__name__}, "
                    "not a harness.stages.protocols.Reading."
                )
        elif self.mail:
            reading = self.mail.read(image, self.pipeline)
        else:
            reading = self.pipeline.read(image) if self.reads_text else Reading()
        if self.classifier:
            labelled = self.classifier.read(image)
            reading.label = labelled.label
            reading.stages |= labelled.stages
            if not self.mail:
                reading.confidence, reading.rejected = labelled.confidence, labelled.rejected
        elif self.kind == "character" and reading.label is None:
            reading.label = reading.text or None
        return reading

    def for_kind(self, kind: InputKind) -> Model:
        """The same recognizer behind the stages that another kind of input needs."""
        if kind == self.kind:
            return self
        pipeline = self.pipeline
        if isinstance(pipeline.recognizer, NeuralRecognizer):
            pipeline = pipeline_for(kind, pipeline.recognizer)
        elif kind in CROPS or self.kind in CROPS:
            pipeline = replace(pipeline, detector=pretrained(kind).detector)
        mail = (self.mail or _untrained_mail().configured(error_rate=self.error_rate)) if kind == "address" else None
        classifier = self.classifier if self.reads_text or kind == "character" else None
        return replace(
            self,
            kind=kind,
            pipeline=pipeline,
            mail=mail,
            classifier=classifier,
            reads_text=self.reads_text or not classifier,
        )

    def with_stages(self, **stages: Any) -> Model:
        """With any of `detector`, `segmenter`, `recognizer` and `orderer` replaced, or a mail model's `layout`."""
        if "layout" in stages:
            return self._with_layout(stages.pop("layout")).with_stages(**stages)
        for name, stage in stages.items():
            if name not in STAGES:
                raise CurateError(f"There is no stage {name!r}. The stages are: layout, {', '.join(STAGES)}.")
            if name == "recognizer" and callable(stage) and not hasattr(stage, "recognize"):
                stages[name] = FunctionReader(stage)
            elif not callable(getattr(stage, STAGES[name], None)):
                raise CurateError(f"{type(stage).__name__} cannot be the {name}: it has no `{STAGES[name]}` method.")
        if stages and self.engine:
            raise CurateError(f"{name_of(self.engine)} reads whole images, and has no stages to replace.")
        return replace(self, pipeline=replace(self.pipeline, **stages)) if stages else self

    def _with_layout(self, layout: Any) -> Model:
        """Only mail has a layout stage, so other models stay as they are."""
        from harness.mail.parsing.choice import Layout

        if not (isinstance(layout, Layout) or callable(getattr(layout, "locate", None))):
            raise CurateError(f"{type(layout).__name__} cannot be the layout: it has no `locate` method.")
        return replace(self, mail=replace(self.mail, layout=layout)) if self.mail else self


@dataclass(frozen=True)
class AnyKind:
    """A reader that guesses each image's kind, and hands it to the model for that kind."""

    models: Mapping[InputKind, Model]

    def read(self, image: ImageSource) -> Reading:
        """`image` is as for `Model.read`."""
        # It brings in the mail reader, which a model of lines should not wait for.
        from harness.models.kinds import possible_kinds

        image = gray_of(image)
        kinds = possible_kinds(image)
        kind = "address" if len(kinds) > 1 else kinds[0]
        reading = self.models[kind].read(image)
        # What may be a page is mail only if it can be routed.
        if len(kinds) > 1 and (reading.rejected or not reading.country):
            kind, reading = "page", self.models["page"].read(image)
        reading.stages["kind"] = kind
        return reading


def pretrained_model(kind: InputKind) -> Model:
    return Model(kind, pretrained(kind), mail=_untrained_mail() if kind == "address" else None)


def _untrained_mail() -> MailModel:
    from harness.mail import MailModel

    return MailModel()
