"""The recognizer's graph with its pointwise layers, three quarters of its work, in 8-bit arithmetic."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from harness.stages.backbones.eight_bit import RUNTIME, rounded

# Two pointwise convolutions, each with its bias, and a GELU between them.
BLOCK = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
SPECIMEN = "The quick brown FOX 1234 jumps OVER a lazy dog 567"

Run = Callable[[bytes, np.ndarray], list[np.ndarray]]


def quantize(model: Any, run: Run) -> None:
    """Rewrite the model in place. `run` gives a serialized graph's outputs for a strip."""
    graph = model.graph
    nodes = _without_identities(graph)
    starts = [at for at in range(len(nodes)) if [node.op_type for node in nodes[at : at + len(BLOCK)]] == BLOCK]
    usual = _usual_values(model, [nodes[at + step].input[0] for at in starts for step in (0, len(BLOCK) - 2)], run)
    tensors = {tensor.name: tensor for tensor in graph.initializer}

    def dense(convolution: NodeProto, addition: NodeProto, source: str) -> NodeProto:
        name = convolution.output[0]
        weights = numpy_helper.to_array(tensors[convolution.input[1]])[:, :, 0, 0].T
        whole, scales = rounded(weights)
        # Most of the rounding's effect is the same for any input, so the bias can take it back.
        drift = usual[convolution.input[0]] @ (weights - whole * scales)
        bias = numpy_helper.to_array(tensors[addition.input[1]]).ravel() + drift
        parts = {f"{name} weights": whole, f"{name} scales": scales, f"{name} bias": bias}
        graph.initializer.extend(numpy_helper.from_array(array, part) for part, array in parts.items())
        inputs = [source, f"{name} weights", f"{name} scales", "", f"{name} bias"]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [name], domain=RUNTIME)

    for at in reversed(starts):
        widen, first_bias, *_, narrow, second_bias = nodes[at : at + len(BLOCK)]
        channels_last, hidden = f"{widen.output[0]} input", narrow.input[0]
        nodes[at : at + len(BLOCK)] = [
            helper.make_node("Transpose", widen.input[:1], [channels_last], perm=[0, 2, 3, 1]),
            dense(widen, first_bias, channels_last),
            helper.make_node("Gelu", widen.output, [hidden], domain=RUNTIME),
            dense(narrow, second_bias, hidden),
            helper.make_node("Transpose", narrow.output, second_bias.output, perm=[0, 3, 1, 2]),
        ]
    graph.ClearField("node")
    graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid(RUNTIME, 1))


def _without_identities(graph: Any) -> list[NodeProto]:
    outputs = {output.name for output in graph.output}
    sources: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] not in outputs:
            sources[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes


def _usual_values(model: Any, names: list[str], run: Run) -> dict[str, np.ndarray]:
    """The mean of each channel of these tensors, over a line of ordinary text."""
    probe = type(model)()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    probe.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
    strip = np.full((48, 900), 255, np.uint8)
    cv2.putText(strip, SPECIMEN, (8, 36), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (0,), 2, cv2.LINE_AA)
    values = run(probe.SerializeToString(), strip)
    return {name: value.mean((0, 2, 3)) for name, value in zip(names, values, strict=True)}
