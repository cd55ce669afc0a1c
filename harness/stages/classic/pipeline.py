"""The trained classic stages as one pipeline, and as arrays and JSON for a model file."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from curate.core.errors import CurateError
from harness.learning.rejection import summarized
from harness.stages.classic.detector import Search, WindowDetector
from harness.stages.classic.recognizer import LatticeRecognizer, Lexicon
from harness.stages.classic.splitting import Splitter
from harness.stages.classifier.learners import arrays_of, learner_from
from harness.stages.classifier.network import network_from
from harness.stages.decoding.language import Language
from harness.stages.pipeline import Cutter, Pipeline, WholeImage
from harness.stages.protocols import Crop, Reading, Recognition, Recognizer, Segmenter

# Written into model files. Raise it only if classifiers trained on the old strips could not read the new.
VERSION = 3
State = tuple[dict[str, np.ndarray], dict[str, Any]]


@dataclass(frozen=True)
class NoRecognizer:
    """The recognizer of a pipeline that only detects."""

    def recognize(self, crop: Crop) -> Recognition:
        return Recognition("", 0.0)


@dataclass(frozen=True)
class ClassicPipeline(Pipeline):
    """Given a detector alone, it reports the objects that it finds, and no text."""

    segmenter: Segmenter = field(default_factory=Cutter)
    recognizer: Recognizer = field(default_factory=NoRecognizer)
    left_out: dict[str, tuple[int, list[str]]] = field(default_factory=dict, compare=False)
    """Just after training, what it could not learn from, by reason: how many, and the first few by name."""

    def read(self, image: np.ndarray) -> Reading:
        if not isinstance(self.recognizer, NoRecognizer):
            return super().read(image)
        found = self.detector.detect(image)
        confidence = min((region.confidence or 1.0 for region in found), default=0.0)
        return Reading(confidence=confidence, regions=found, stages={"detect": [region.polygon for region in found]})

    def state(self) -> State:
        detector, recognizer = self.detector, self.recognizer
        ours = WindowDetector, WholeImage, Splitter, Cutter, LatticeRecognizer, NoRecognizer
        if not all(isinstance(stage, ours) for stage in (detector, self.segmenter, recognizer)):
            raise CurateError("A pipeline with a plugged-in stage cannot be saved.")
        arrays: dict[str, np.ndarray] = {}
        meta: dict[str, Any] = {"version": VERSION}
        if isinstance(detector, WindowDetector):
            arrays |= arrays_of(detector.classifier, "detector.")
            settings = {setting.name: getattr(detector, setting.name) for setting in fields(detector)[2:]}
            meta["detector"] = settings | {"search": asdict(detector.search)}
        if isinstance(recognizer, LatticeRecognizer):
            arrays |= arrays_of(recognizer.splitter.classifier, "splitter.")
            arrays |= arrays_of(recognizer.classifier, "characters.")
            language = recognizer.language
            meta["recognizer"] = {
                "alphabet": recognizer.alphabet,
                "threshold": recognizer.splitter.threshold,
                "language": [language.counts, language.weight, language.bonus],
                "lexicon": list(recognizer.lexicon.counts.items()),
                "curve": recognizer.curve,
                "held_back": recognizer.held_back,
            }
        return arrays, meta

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> "ClassicPipeline":
        if meta["version"] != VERSION:
            raise CurateError("This classic model was made by another version of curate. Train it again.")
        detector: WindowDetector | WholeImage = WholeImage()
        if settings := meta.get("detector"):
            search = Search(**settings["search"] | {"window": tuple(settings["search"]["window"])})
            detector = WindowDetector(network_from(arrays, "detector."), **settings | {"search": search})
        if not (settings := meta.get("recognizer")):
            return cls(detector)
        splitter = Splitter(network_from(arrays, "splitter."), settings["threshold"])
        language, lexicon = Language(*settings["language"]), Lexicon(dict(settings["lexicon"]))
        classifier = learner_from(arrays, "characters.")
        calibration = tuple(settings["curve"]), summarized(settings.get("held_back", ()))
        recognizer = LatticeRecognizer(classifier, settings["alphabet"], splitter, language, lexicon, *calibration)
        return cls(detector, splitter, recognizer)
