"""The small networks that the layout is made of, and how one is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.learning.backpropagation import AdamW, Tape
from harness.learning.calibration import log_softmax, sigmoid

BATCH, DROPOUT, INPUT_NOISE = 256, 0.15, 0.15
WIDTH, CHOICE_STEPS = 48, 2500


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectifiers."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Logits: with one output, the log odds."""
        logits = np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return logits[..., 0] if len(self.output_bias) == 1 else logits


def fit_network(
    features: np.ndarray,
    labels: np.ndarray,
    classes: int = 2,
    *,
    width: int = WIDTH,
    steps: int = 4000,
    decay: float = 0.1,
) -> Network:
    """A classifier of rows. Of two classes it gives the second's log odds."""
    targets = np.eye(classes, dtype=np.float32)[labels.astype(int)]
    fit = _Fit(features, classes if classes > 2 else 1, width, decay)
    for step in range(steps):
        rows = fit.rng.integers(len(features), size=BATCH)
        logits = fit.forward(rows)
        if classes > 2:
            fit.backward((np.exp(log_softmax(logits)) - targets[rows]) / BATCH, step / steps)
        else:
            fit.backward((sigmoid(logits) - targets[rows, 1:]) / BATCH, step / steps)
    return fit.network()


def fit_choice(groups: Sequence[tuple[np.ndarray, np.ndarray]]) -> Network:
    """A scorer for choosing one row of a group, or none, which scores 0. A group is its rows, and which are right."""
    starts = np.cumsum([0, *(len(rows) for rows, _ in groups)])
    fit = _Fit(np.concatenate([rows for rows, _ in groups]), 1, WIDTH, 0.3)
    for step in range(CHOICE_STEPS):
        chosen = fit.rng.integers(len(groups), size=16)
        logits = fit.forward(np.concatenate([np.arange(starts[at], starts[at + 1]) for at in chosen]))[:, 0]
        parts = np.split(logits, np.cumsum(np.diff(starts)[chosen])[:-1])
        slopes = [choice_loss(np.append(own, 0), groups[at][1])[1][:-1] for at, own in zip(chosen, parts, strict=True)]
        fit.backward(np.concatenate(slopes).astype(np.float32)[:, None] / len(chosen), step / CHOICE_STEPS)
    return fit.network()


def choice_loss(scores: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus the log probability of any right choice, and its gradient. The last score is for choosing none."""
    logs = log_softmax(scores)
    own = np.where(np.append(right, not right.any()), logs, -np.inf)
    total = np.logaddexp.reduce(own)
    return -float(total), np.exp(logs) - np.exp(own - total)


class _Fit:
    """Noise and dropout keep a network from leaning on any one habit of the synthetic pieces."""

    def __init__(self, features: np.ndarray, outputs: int, width: int, decay: float) -> None:
        self.rng = np.random.default_rng(0)
        self._mean, self._spread = features.mean(0, np.float64), features.std(0, np.float64) + 1e-3
        self._inputs = ((features - self._mean) / self._spread).astype(np.float32)
        self._weights = {}
        for name, shape in (("hidden", (features.shape[1], width)), ("output", (width, outputs))):
            self._weights[name] = (self.rng.standard_normal(shape) / shape[0] ** 0.5).astype(np.float32)
            self._weights[f"{name} bias"] = np.zeros(shape[1], np.float32)
        self._optimizer, self._tape = AdamW(self._weights, 0.006, decay), Tape(self._weights)

    def forward(self, rows: np.ndarray) -> np.ndarray:
        inputs = self._inputs[rows]
        inputs += INPUT_NOISE * self.rng.standard_normal(inputs.shape, np.float32)
        kept = self.rng.random((len(rows), len(self._weights["hidden bias"])), np.float32) > DROPOUT
        return self._tape.forward("output", self._tape.forward("hidden", inputs, kept / np.float32(1 - DROPOUT)))

    def backward(self, of_logits: np.ndarray, done: float) -> None:
        self._tape.backward("hidden", self._tape.backward("output", of_logits), first=True)
        self._optimizer.step(self._tape.gradients, done)

    def network(self) -> Network:
        """With the standardizing of its inputs folded in."""
        hidden = self._weights["hidden"] / self._spread[:, None]
        bias = (self._weights["hidden bias"] - self._mean @ hidden).astype(np.float32)
        return Network(hidden.astype(np.float32), bias, self._weights["output"], self._weights["output bias"])
