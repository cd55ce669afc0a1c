"""A model: a pipeline that knows its kind of input, with a label classifier and a country model if it has them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from curate.core.errors import CurateError
from harness.stages.kinds import guess_kind
from harness.stages.neural import NeuralRecognizer, pipeline_for, pretrained
from harness.stages.pipeline import STAGES, Pipeline
from harness.stages.protocols import CROPS, InputKind, Reader, Reading

if TYPE_CHECKING:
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

    def read(self, image: np.ndarray) -> Reading:
        """`image` is grey: rows of uint8, with 0 for black."""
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
        mail = (self.mail or _untrained_mail()) if kind == "address" else None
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
        """With any of `detector`, `segmenter`, `recognizer` and `orderer` replaced."""
        for name, stage in stages.items():
            if name not in STAGES:
                raise CurateError(f"There is no stage {name!r}. The stages are: {', '.join(STAGES)}.")
            if not callable(getattr(stage, STAGES[name], None)):
                raise CurateError(f"{type(stage).__name__} cannot be the {name}: it has no `{STAGES[name]}` method.")
        if stages and self.engine:
            raise CurateError(f"{type(self.engine).__name__} reads whole images, and has no stages to replace.")
        return replace(self, pipeline=replace(self.pipeline, **stages)) if stages else self


@dataclass(frozen=True)
class AnyKind:
    """A reader that guesses each image's kind, and hands it to the model for that kind."""

    models: Mapping[InputKind, Model]

    def read(self, image: np.ndarray) -> Reading:
        kind = guess_kind(image)
        reading = self.models[kind].read(image)
        reading.stages["kind"] = kind
        return reading


def pretrained_model(kind: InputKind) -> Model:
    return Model(kind, pretrained(kind), mail=_untrained_mail() if kind == "address" else None)


def _untrained_mail() -> MailModel:
    from harness.mail import MailModel

    return MailModel()
