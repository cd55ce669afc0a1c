"""Dense layers with their gradients, and the optimizer. Layer NAME has the weights `NAME` and `NAME bias`."""

import numpy as np

Weights = dict[str, np.ndarray]
WARM_UP_STEPS = 30


class Tape:
    """One forward pass, which keeps what the backward pass needs."""

    def __init__(self, weights: Weights) -> None:
        self.gradients: Weights = {}
        self._weights = weights
        self._seen: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}

    def forward(self, name: str, inputs: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """With a `mask`, such as dropout's, the outputs are rectified and multiplied by it."""
        outputs = inputs @ self._weights[name]
        outputs += self._weights[f"{name} bias"]
        gate = None if mask is None else (outputs > 0) * mask
        self._seen[name] = inputs, gate
        return outputs if gate is None else np.multiply(outputs, gate, out=outputs)

    def backward(self, name: str, of_outputs: np.ndarray, first: bool = False) -> np.ndarray:
        """Note the layer's gradients, and give that of its inputs, unless it is the `first` and nothing needs it."""
        inputs, gate = self._seen[name]
        of_sums = of_outputs if gate is None else of_outputs * gate
        self.gradients[name], self.gradients[f"{name} bias"] = inputs.T @ of_sums, of_sums.sum(0)
        return of_sums if first else of_sums @ self._weights[name].T


class AdamW:
    """Its learning rate warms up to `rate`, and falls linearly to nothing."""

    def __init__(self, weights: Weights, rate: float, decay: float) -> None:
        self._weights, self._rate, self._decay, self._steps = weights, rate, decay, 0
        self._moments = {name: (np.zeros_like(array), np.zeros_like(array)) for name, array in weights.items()}

    def step(self, gradients: Weights, done: float) -> None:
        """Changes the weights in place, and uses the gradients up. `done` is the share of the fit that is past."""
        self._steps += 1
        rate = self._rate * min(1.0, self._steps / WARM_UP_STEPS) * (1 - done)
        size = rate * 0.1 / (1 - 0.9**self._steps) * ((1 - 0.99**self._steps) / 0.01) ** 0.5
        for name, work in gradients.items():
            first, second = self._moments[name]
            # Keeps the moments of idle units clear of subnormal numbers, which are very slow.
            work += 1e-12
            first *= 0.9
            first += work
            work *= work
            second *= 0.99
            second += work
            np.sqrt(second, out=work)
            work += 1e-7
            np.divide(first, work, out=work)
            work *= size
            self._weights[name] *= 1 - rate * self._decay
            self._weights[name] -= work
