"""Where fitting starts: PP-OCRv6's blocks, a stem that imitates its stem, and new layers at random."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harness.learning.backpropagation import Weights
from harness.stages.backbones import network
from harness.stages.fine_tuning.batches import Batch
from harness.stages.fine_tuning.fitting import Schedule, minimize
from harness.stages.fine_tuning.layers import TorchLayers

Shapes = dict[str, tuple[int, ...]]
STEM: Shapes = {"stem 1": (32, 1, 7, 5), "stem 2": (96, 32, 3, 3), "stem 3": (96, 96)}
# The new stem imitates the old at this many times the size, at which its GELU acts as the old ReLU did.
GAIN = 4


def pretrained_weights(file: Path) -> Weights:
    """The convolutions of PP-OCRv6's recognizer. Its stem's are named `old 0` to `old 4`."""
    import onnx

    names = [f"old {number}" for number in range(5)]
    for number in range(len(network.STRIDES)):
        excitation = ["squeeze", "excite"] if number in network.EXCITED else []
        names += [f"{number} {part}" for part in ("spatial", *excitation, "widen", "narrow")]
    graph = onnx.load(file).graph
    tensors = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = [node for node in graph.node if node.op_type != "Identity"]
    found = [(node, after) for node, after in pairwise(nodes) if node.op_type == "Conv"]
    weights = {}
    for name, (convolution, addition) in zip(names, found, strict=False):
        own = tensors[convolution.input[1]]
        weights[name] = own if name.startswith("old") or name.endswith("spatial") else own[:, :, 0, 0].T.copy()
        weights[f"{name} bias"] = tensors[addition.input[1]].ravel()
    return weights


def at_random(shapes: Shapes, random: np.random.Generator) -> Weights:
    weights = {}
    for name, shape in shapes.items():
        outputs = shape[1] if len(shape) == 2 else shape[0]
        weights[name] = random.normal(0, np.sqrt(2 * outputs / np.prod(shape)), shape).astype(np.float32)
        weights[f"{name} bias"] = np.zeros(outputs, np.float32)
    return weights


def with_new_stem(pretrained: Weights, batches: Iterator[Batch], steps: int, device: torch.device) -> Weights:
    old = {name: torch.tensor(own, device=device).float() for name, own in pretrained.items() if name.startswith("old")}
    layers = TorchLayers(at_random(STEM, np.random.default_rng(0)), device)

    def loss(batch: Batch, _done: float) -> Tensor:
        new = network.stem(layers, batch.ink).permute(0, 3, 1, 2)
        wanted = GAIN * _old_stem(old, 1 - 2 * batch.ink.permute(0, 3, 1, 2), rows=4 * new.shape[2])
        return functional.mse_loss(new, wanted) / wanted.var()

    minimize(loss, batches, [(layers.parameters, 3e-2)], Schedule(steps, decay=0))
    blocks = {name: own for name, own in pretrained.items() if name not in old}
    return layers.folded() | blocks | {"0 spatial": blocks["0 spatial"] / GAIN}


def _old_stem(weights: dict[str, Tensor], pixels: Tensor, rows: int) -> Tensor:
    def layer(number: int, x: Tensor, stride: int = 1, padding: int = 0) -> Tensor:
        return functional.conv2d(x, weights[f"old {number}"], weights[f"old {number} bias"], stride, padding).relu()

    def padded(x: Tensor) -> Tensor:
        return functional.pad(x, (0, 1, 0, 1))

    pixels = functional.interpolate(pixels, (rows, pixels.shape[3]), mode="bilinear")
    x = padded(layer(0, pixels.expand(-1, 3, -1, -1), 2, 1))
    return layer(4, layer(3, torch.cat([functional.max_pool2d(x, 2, 1), layer(2, padded(layer(1, x)))], 1), 2, 1))
