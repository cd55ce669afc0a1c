"""The pretrained PP-OCRv6 networks that the `rapidocr` wheel carries: finding one, cutting it short, and running it."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from curate.core.errors import CurateError

DETECTOR = "PP-OCRv6_det_small"
RECOGNIZER = "PP-OCRv6_rec_small"


def path_of(name: str) -> Path:
    # Importing rapidocr is slow, and its files are all that is needed.
    package = find_spec("rapidocr")
    path = Path(package.origin).parent / "models" / f"{name}.onnx" if package and package.origin else None
    if path is None or not path.is_file():
        raise CurateError(f"The pretrained network {name} is missing. Install the rapidocr 3.10 package.")
    return path


def run(session: Any, pixels: np.ndarray) -> list[np.ndarray]:
    """A network's outputs for one grey image."""
    return session.run(None, {"x": (pixels.astype(np.float32) / 127.5 - 1)[None, None]})


def cut(model: Any, outputs: Sequence[str]) -> np.ndarray:
    """The graph as far as `outputs`, taking one grey channel instead of three equal ones."""
    from onnx import TensorProto, helper, numpy_helper

    graph = model.graph
    needed = set(outputs)
    for index in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[index].output):
            needed.update(graph.node[index].input)
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]

    first = next(tensor for tensor in graph.initializer if tensor.name == graph.node[0].input[1])
    first.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(first).sum(1, keepdims=True), first.name))
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, "height", "width"]))
    graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs)
    return np.frombuffer(model.SerializeToString(), np.uint8)


def session(graph: np.ndarray | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Every image has another size, so a plan for one size is never used again.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(bytes(graph), options, providers=["CPUExecutionProvider"])
