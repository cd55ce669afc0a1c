"""The default pipeline: a pretrained detector and backbone, with a head that is trained on the user's lines."""

from harness.stages.neural.decoding import CAUTIOUS
from harness.stages.neural.detector import TextDetector
from harness.stages.neural.lines import LineSegmenter
from harness.stages.neural.recognizer import NeuralRecognizer
from harness.stages.pipeline import Cutter, Pipeline, WholeImage
from harness.stages.protocols import CROPS, InputKind, Recognizer

__all__ = ["LineSegmenter", "NeuralRecognizer", "TextDetector", "pipeline_for", "pretrained", "pretrained_recognizer"]


def pretrained(kind: InputKind = "page") -> Pipeline:
    return pipeline_for(kind, pretrained_recognizer(kind))


def pretrained_recognizer(kind: InputKind) -> NeuralRecognizer:
    if kind == "address":
        # The mail model calibrates its own confidence, from the network's.
        return NeuralRecognizer(alphabet=None)
    return NeuralRecognizer(decoder=CAUTIOUS, alphabet=None, starting=kind != "character")


def pipeline_for(kind: InputKind, recognizer: Recognizer) -> Pipeline:
    if kind in CROPS:
        return Pipeline(WholeImage(), Cutter(), recognizer)
    if kind == "address":
        from harness.stages.address_lines import AddressLines

        return Pipeline(AddressLines(), AddressLines(), recognizer)
    return Pipeline(TextDetector(), LineSegmenter(), recognizer)
