"""The pretrained PP-OCRv6 networks that the `rapidocr` wheel carries, cut down and run on one thread."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from curate.cache import Arrays
from curate.imaging.networks import DETECTOR, RECOGNIZER, cut, path_of, run, session
from harness.stages.backbones.graph_cache import kept

# What the output layer sees, the convolutional features from before attention, and those of the stage before.
FEATURE_NODES = ("p2o.pd_op.add.78.0", "p2o.pd_op.pool2d.1.0", "p2o.pd_op.add.51.0")
# The detector's backbone at an eighth and a sixteenth of the image's size.
APPEARANCE_NODES = ("p2o.pd_op.add.27.0", "p2o.pd_op.add.50.0")
APPEARANCE_WIDTH = 96 + 192
OUTPUT_NODES = ("p2o.pd_op.matmul.12.0", "Add.209")


@dataclass(frozen=True)
class OutputLayer:
    """The recognizer's own last layer. Row 0 is the CTC blank."""

    characters: list[str]
    rows: dict[str, int]
    weights: np.ndarray
    bias: np.ndarray


@cache
def detector() -> Any:
    return session(_prepared(DETECTOR)["graph"])


@cache
def recognizer() -> Any:
    return session(_prepared(RECOGNIZER)["graph"])


@cache
def output_layer() -> OutputLayer:
    arrays = _prepared(RECOGNIZER)
    characters = ["", *arrays["characters"].tobytes().decode().removesuffix("\n").split("\n"), " "]
    rows = {character: row for row, character in enumerate(characters)}
    return OutputLayer(characters, rows, arrays["weights"], arrays["bias"])


@cache
def _prepared(name: str) -> Arrays:
    """A network's cut graph and output layer."""
    return kept(_prepare, name, lambda: _prepare(path_of(name)))


def _prepare(path: Path) -> Arrays:
    import onnx

    from harness.stages.backbones.quantizing import quantize

    model = onnx.load(path)
    if path.stem == DETECTOR:
        return {"graph": cut(model, [model.graph.output[0].name, *APPEARANCE_NODES])}
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = {node.output[0]: node for node in model.graph.node}
    weights, bias = (onnx.numpy_helper.to_array(tensors[nodes[name].input[1]]) for name in OUTPUT_NODES)
    listed = next(entry.value for entry in model.metadata_props if entry.key == "character")
    characters = np.frombuffer(listed.encode(), np.uint8)
    arrays = {"weights": weights.T.copy(), "bias": bias, "characters": characters}
    cut(model, FEATURE_NODES)
    quantize(model, lambda graph, strip: run(session(graph), strip))
    # The second cut drops the weights that quantizing replaced.
    return arrays | {"graph": cut(model, FEATURE_NODES)}
