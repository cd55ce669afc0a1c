"""The network's layers in PyTorch, with batch normalization put in for training and folded away afterwards."""

import torch
from torch import Tensor
from torch.nn import functional

from harness.learning.backpropagation import Weights
from harness.stages.backbones.network import PLAIN, Size

# Large, so that a channel which is idle in one batch does not blow up in the next.
EPSILON = 1e-3
MOMENTUM = 0.02


class TorchLayers:
    """The first batch sets each normalization so that the network computes what it did before."""

    def __init__(self, weights: Weights, device: torch.device) -> None:
        self.training = True
        self.parameters = {name: torch.tensor(own, dtype=torch.float32, device=device) for name, own in weights.items()}
        self._moments: dict[str, tuple[Tensor, Tensor]] = {}
        for name in [name for name in weights if not name.endswith(("bias", "squeeze", "excite"))]:
            # At unit length, one learning rate suits every layer.
            own = self.parameters[name]
            length = (own if own.ndim == 2 else own.flatten(1).T).norm(dim=0).clamp(1e-12)
            self.parameters[name], self.parameters[f"{name} gain"] = _scaled(own, 1 / length), length
        for parameter in self.parameters.values():
            parameter.requires_grad_()

    def convolution(self, name: str, x: Tensor, stride: Size = PLAIN) -> Tensor:
        weights = self.parameters[name]
        _, inputs, height, width = weights.shape
        padding, groups = (height // 2, width // 2), x.shape[-1] // inputs
        x = functional.conv2d(x.permute(0, 3, 1, 2), weights, None, stride, padding, groups=groups)
        return self._normalized(name, x.permute(0, 2, 3, 1))

    def dense(self, name: str, x: Tensor) -> Tensor:
        return self._normalized(name, x @ self.parameters[name])

    def excitation(self, name: str, x: Tensor) -> Tensor:
        squeezed = affine(self.parameters, f"{name} squeeze", x.mean((1, 2))).relu()
        return x * functional.hardsigmoid(affine(self.parameters, f"{name} excite", squeezed))[:, None, None]

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y

    def frames(self, *pooled: tuple[Tensor, Size]) -> Tensor:
        cells = (x.unflatten(2, (-1, across)).unflatten(1, (-1, down)) for x, (down, across) in pooled)
        return torch.cat([x.mean((2, 4)).transpose(1, 2).flatten(2) for x in cells], 2)

    @torch.no_grad()
    def folded(self) -> Weights:
        weights = {name: own for name, own in self.parameters.items() if not name.endswith("gain")}
        for name, (mean, variance) in self._moments.items():
            scale = self.parameters[f"{name} gain"] / (variance + EPSILON).sqrt()
            weights[name], weights[f"{name} bias"] = (
                _scaled(weights[name], scale),
                weights[f"{name} bias"] - mean * scale,
            )
        return {name: own.detach().cpu().numpy() for name, own in weights.items()}

    def _normalized(self, name: str, x: Tensor) -> Tensor:
        gain, bias, flat = self.parameters[f"{name} gain"], self.parameters[f"{name} bias"], x.flatten(0, 2)
        if name not in self._moments:
            with torch.no_grad():
                variance, mean = torch.var_mean(flat.float(), 0, correction=0)
                self._moments[name] = mean, variance
                bias += gain * mean
                gain *= (variance + EPSILON).sqrt()
        return functional.batch_norm(flat, *self._moments[name], gain, bias, self.training, MOMENTUM, EPSILON).view(
            x.shape
        )


def affine(parameters: dict[str, Tensor], name: str, x: Tensor) -> Tensor:
    return functional.linear(x, parameters[name].T, parameters[f"{name} bias"])


def _scaled(weights: Tensor, by_output: Tensor) -> Tensor:
    return weights * (by_output if weights.ndim == 2 else by_output[:, None, None, None])
