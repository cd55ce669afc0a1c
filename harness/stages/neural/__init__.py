"""The default pipeline: a pretrained detector and backbone, with a head that is trained on the user's lines."""

from harness.stages.decoding.decoder import CAUTIOUS
from harness.stages.layout import layout_for
from harness.stages.neural.recognizer import NeuralRecognizer
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import InputKind, Recognizer

__all__ = ["NeuralRecognizer", "pipeline_for", "pretrained", "pretrained_recognizer"]


def pretrained(kind: InputKind = "page") -> Pipeline:
    return pipeline_for(kind, pretrained_recognizer(kind))


def pretrained_recognizer(kind: InputKind) -> NeuralRecognizer:
    if kind == "address":
        # The mail model calibrates its own confidence, from the network's.
        return NeuralRecognizer(alphabet=None)
    return NeuralRecognizer(decoder=CAUTIOUS, alphabet=None, starting=kind != "character")


def pipeline_for(kind: InputKind, recognizer: Recognizer) -> Pipeline:
    return Pipeline(*layout_for(kind), recognizer)
