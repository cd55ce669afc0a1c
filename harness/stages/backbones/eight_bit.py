"""Dense layers in 8-bit arithmetic, which is about five times as quick as NumPy's for the frames of one line."""

from functools import cache
from typing import Any

import numpy as np

from curate.imaging.networks import session
from harness.learning.backpropagation import Weights
from harness.stages.backbones.graph_cache import kept

RUNTIME = "com.microsoft"
# Weights take 7 bits, since larger ones overflow on processors without VNNI.
LARGEST_WEIGHT = 63


def rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A dense layer's weights as whole numbers, and the scale of each output."""
    scales = abs(weights).max(0) / LARGEST_WEIGHT + 1e-12
    return np.rint(weights / scales).astype(np.int8), scales


class EightBitLayers:
    """Stands in for a `Tape` where no gradients are needed."""

    def __init__(self, weights: Weights) -> None:
        self._layers = {
            name: dict(zip(("weights", "scales", "bias"), (*rounded(own), weights[f"{name} bias"]), strict=True))
            for name, own in weights.items()
            if f"{name} bias" in weights
        }

    def forward(self, name: str, inputs: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        (outputs,) = _dense().run(None, self._layers[name] | {"x": inputs})
        return outputs if mask is None else np.maximum(outputs, 0, out=outputs) * mask


@cache
def _dense() -> Any:
    return session(kept(_graph, "dense", _graph)["graph"])


def _graph() -> Weights:
    """The weights are inputs, so that one graph serves every layer."""
    from onnx import TensorProto, helper

    node = helper.make_node("DynamicQuantizeMatMul", ["x", "weights", "scales", "", "bias"], ["y"], domain=RUNTIME)
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.INT8 if name == "weights" else TensorProto.FLOAT, None)
        for name in ("x", "weights", "scales", "bias", "y")
    )
    return {"graph": serialized(helper.make_graph([node], "dense", inputs, [output]))}


def serialized(graph: Any) -> np.ndarray:
    from onnx import helper

    versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
    return np.frombuffer(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString(), np.uint8)
