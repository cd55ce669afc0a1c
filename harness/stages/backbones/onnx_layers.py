"""The handwriting network's layers as an ONNX graph, so that reading needs no PyTorch."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from harness.learning.backpropagation import Weights
from harness.stages.backbones.eight_bit import RUNTIME, rounded, serialized
from harness.stages.backbones.network import PLAIN, Size, trunk

# A smaller dense layer gains nothing from 8 bits.
MIN_QUANTIZED = 10_000


def graph_of(weights: Weights) -> np.ndarray:
    """Serialized. It takes what `networks.run` gives, and returns 1 × frames × features."""
    layers = OnnxLayers(weights)
    pixels = layers.node("Transpose", "x", perm=[0, 2, 3, 1])
    output = trunk(layers, layers.node("Mul", layers.node("Sub", np.float32(1), pixels), np.float32(0.5)))
    ends: list[tuple[str, Any]] = [("x", [1, 1, "height", "width"]), (output, None)]
    given, returned = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    return serialized(helper.make_graph(layers.nodes, "network", given, returned, layers.constants))


class OnnxLayers:
    """A tensor is its name in the graph."""

    def __init__(self, weights: Weights) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._weights = {name: own.astype(np.float32) for name, own in weights.items()}

    def node(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a tensor, or an array to keep as a constant."""
        names = [own if isinstance(own, str) else self._constant(own) for own in inputs]
        self.nodes.append(helper.make_node(operation, names, [f"tensor {len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def convolution(self, name: str, x: str, stride: Size = PLAIN) -> str:
        weights, bias = self._weights[name], self._weights[f"{name} bias"]
        outputs, _, height, width = weights.shape
        groups, pads = outputs if name.endswith("spatial") else 1, [height // 2, width // 2] * 2
        x = self.node("Conv", self._channels_first(x), weights, bias, strides=stride, pads=pads, group=groups)
        return self.node("Transpose", x, perm=[0, 2, 3, 1])

    def dense(self, name: str, x: str) -> str:
        if self._weights[name].size < MIN_QUANTIZED:
            return self._affine(name, x)
        weights, scales = rounded(self._weights[name])
        return self.node("DynamicQuantizeMatMul", x, weights, scales, "", self._weights[f"{name} bias"], domain=RUNTIME)

    def excitation(self, name: str, x: str) -> str:
        squeezed = self.node("Relu", self._affine(f"{name} squeeze", self.node("ReduceMean", x, axes=[1, 2])))
        return self.node("Mul", x, self.node("HardSigmoid", self._affine(f"{name} excite", squeezed), alpha=1 / 6))

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=RUNTIME)

    def add(self, x: str, y: str) -> str:
        return self.node("Add", x, y)

    def frames(self, *pooled: tuple[str, Size]) -> str:
        means = (self.node("AveragePool", self._channels_first(x), kernel_shape=by, strides=by) for x, by in pooled)
        columns = (self.node("Transpose", x, perm=[0, 3, 2, 1]) for x in means)
        return self.node("Concat", *(self.node("Reshape", x, np.array([0, 0, -1])) for x in columns), axis=2)

    def _affine(self, name: str, x: str) -> str:
        return self.node("Add", self.node("MatMul", x, self._weights[name]), self._weights[f"{name} bias"])

    def _channels_first(self, x: str) -> str:
        return self.node("Transpose", x, perm=[0, 3, 1, 2])

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant {len(self.constants)}"))
        return str(self.constants[-1].name)
