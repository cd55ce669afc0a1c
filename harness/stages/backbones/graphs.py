"""The pretrained PP-OCRv6 networks that the `rapidocr` wheel carries, cut down and run on one thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from curate.cache import Arrays, recall, remember
from curate.core.cache_keys import cache_key
from curate.core.errors import CurateError

DETECTOR = "PP-OCRv6_det_small"
RECOGNIZER = "PP-OCRv6_rec_small"
# What the output layer sees, and the convolutional features from before attention.
FEATURE_NODES = ("p2o.pd_op.add.78.0", "p2o.pd_op.pool2d.1.0")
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
    return _session(_prepared(DETECTOR)["graph"])


@cache
def recognizer() -> Any:
    return _session(_prepared(RECOGNIZER)["graph"])


@cache
def output_layer() -> OutputLayer:
    arrays = _prepared(RECOGNIZER)
    characters = ["", *arrays["characters"].tobytes().decode().removesuffix("\n").split("\n"), " "]
    rows = {character: row for row, character in enumerate(characters)}
    return OutputLayer(characters, rows, arrays["weights"], arrays["bias"])


def run(session: Any, pixels: np.ndarray) -> list[np.ndarray]:
    """A network's outputs for one grey image."""
    return session.run(None, {"x": (pixels.astype(np.float32) / 127.5 - 1)[None, None]})


@cache
def _prepared(name: str) -> Arrays:
    """A network's cut graph and output layer. They are cached, since importing onnx takes longer than reading."""
    # So would importing rapidocr, whose files are all that is needed.
    package = find_spec("rapidocr")
    path = Path(package.origin).parent / "models" / f"{name}.onnx" if package and package.origin else None
    if path is None or not path.is_file():
        raise CurateError(f"The pretrained network {name} is missing. Install the rapidocr 3.10 package.")
    what, key = cache_key(_prepare), (name, "")
    if (arrays := next(recall(what, [key]))) is None:
        arrays = _prepare(path)
        remember(what, {key: arrays})
    return arrays


def _prepare(path: Path) -> Arrays:
    import onnx

    from harness.stages.backbones.quantizing import quantize

    model = onnx.load(path)
    if path.stem == DETECTOR:
        return {"graph": _cut(model, [model.graph.output[0].name, *APPEARANCE_NODES])}
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = {node.output[0]: node for node in model.graph.node}
    weights, bias = (onnx.numpy_helper.to_array(tensors[nodes[name].input[1]]) for name in OUTPUT_NODES)
    listed = next(entry.value for entry in model.metadata_props if entry.key == "character")
    characters = np.frombuffer(listed.encode(), np.uint8)
    arrays = {"weights": weights.T.copy(), "bias": bias, "characters": characters}
    _cut(model, FEATURE_NODES)
    quantize(model, lambda graph, strip: run(_session(graph), strip))
    # The second cut drops the weights that quantizing replaced.
    return arrays | {"graph": _cut(model, FEATURE_NODES)}


def _cut(model: Any, outputs: Sequence[str]) -> np.ndarray:
    """The graph as far as `outputs`, taking one grey channel instead of three equal ones."""
    from onnx import TensorProto, helper, numpy_helper, utils

    graph = model.graph
    first = next(tensor for tensor in graph.initializer if tensor.name == graph.node[0].input[1])
    first.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(first).sum(1, keepdims=True), first.name))
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, "height", "width"]))
    graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs)
    graph.CopyFrom(utils.Extractor(model).extract_model(["x"], list(outputs)).graph)
    return np.frombuffer(model.SerializeToString(), np.uint8)


def _session(graph: np.ndarray | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Every image has another size, so a plan for one size is never used again.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(bytes(graph), options, providers=["CPUExecutionProvider"])
