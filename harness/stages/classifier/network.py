"""A small dense network. With no hidden layer it is a logistic model.

scikit-learn's own has no dropout and no falling learning rate, and takes all its rows at once as floats.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from curate.core.progress import track
from harness.learning.backpropagation import AdamW, Tape, Weights
from harness.learning.calibration import log_softmax

BATCH = 256
RATE, DECAY, DROPOUT = 3e-3, 0.02, 0.15
FEWEST_STEPS = 300
SCALING_ROWS = 20_000


@dataclass(frozen=True)
class Network:
    """`mean` and `scale` standardize a row, and come from the training rows alone."""

    mean: np.ndarray
    scale: np.ndarray
    layers: tuple[np.ndarray, ...]
    """Each is a weight matrix with the bias as its last row."""

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Log probabilities, rows × classes."""
        values = (rows - self.mean) / self.scale
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return log_softmax(values @ self.layers[-1][:-1] + self.layers[-1][-1])


def network_from(arrays: Mapping[str, np.ndarray], prefix: str) -> Network:
    depth = sum(name.startswith(f"{prefix}layer") for name in arrays)
    layers = tuple(arrays[f"{prefix}layer{at}"] for at in range(depth))
    return Network(arrays[f"{prefix}mean"], arrays[f"{prefix}scale"], layers)


def fit_network(
    rows: np.ndarray,
    classes: np.ndarray,
    class_count: int,
    seed: int,
    *,
    hidden: tuple[int, ...] = (256,),
    epochs: int = 8,
    description: str = "Training a network",
) -> Network:
    """Cross-entropy by AdamW. `rows` may be float16: only a batch is widened at a time."""
    rng = np.random.default_rng(seed)
    sample = rows[:: 1 + len(rows) // SCALING_ROWS].astype(np.float32)
    # A feature that hardly varied in training must not be blown up later.
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.3 * sample.std() + 1e-6)
    sizes = [rows.shape[1], *hidden, class_count]
    layers = [
        rng.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32) for inputs, outputs in pairwise(sizes)
    ]
    weights: Weights = {}
    for depth, layer in enumerate(layers):
        weights[f"{depth}"], weights[f"{depth} bias"] = layer[:-1], layer[-1]
    optimizer = AdamW(weights, RATE, DECAY)
    steps = max(FEWEST_STEPS, epochs * len(rows) // BATCH)
    waiting = np.zeros(0, int)
    for step in track(range(steps), description):
        waiting = waiting if len(waiting) >= BATCH else rng.permutation(len(rows))
        batch, waiting = waiting[:BATCH], waiting[BATCH:]
        optimizer.step(_gradients(weights, (rows[batch] - mean) / scale, classes[batch], rng), step / steps)
    return Network(mean, scale, tuple(layers))


def fit_logistic(rows: np.ndarray, classes: np.ndarray, class_count: int) -> Network:
    """Multinomial logistic regression on standardized rows, with an L2 penalty. Absent classes are never predicted."""
    from scipy.optimize import minimize

    rows = rows.astype(np.float32)
    mean, scale = rows.mean(0), rows.std(0)
    scale[scale < 1e-6] = 1
    rows -= mean
    rows /= scale
    present, codes = np.unique(classes, return_inverse=True)
    shape, true = (rows.shape[1] + 1, len(present)), (np.arange(len(rows)), codes)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(shape).astype(np.float32)
        logs = log_softmax(rows @ weights[:-1] + weights[-1])
        error = np.exp(logs.clip(-25))
        error[true] -= 1
        value = np.square(weights[:-1]).sum(dtype=float) / 2 - logs[true].sum(dtype=float)
        gradient = np.vstack([rows.T @ error + weights[:-1], error.sum(0)])
        return value / len(rows), gradient.ravel().astype(float) / len(rows)

    options = {"maxiter": 2000, "gtol": 1e-4 if len(rows) < 10_000 else 2e-3}
    layer = np.zeros((shape[0], class_count), np.float32)
    layer[-1] = -50
    best = minimize(loss, np.zeros(shape).ravel(), method="L-BFGS-B", jac=True, options=options)
    layer[:, present] = best.x.reshape(shape)
    return Network(mean, scale, (layer,))


def _gradients(weights: Weights, rows: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Weights:
    tape, (*hidden, last) = Tape(weights), [name for name in weights if name.isdigit()]
    for name in hidden:
        kept = rng.random((len(rows), weights[name].shape[1]), np.float32) > DROPOUT
        rows = tape.forward(name, rows, kept * np.float32(1 / (1 - DROPOUT)))
    error = np.exp(log_softmax(tape.forward(last, rows)).clip(-25))
    error[np.arange(len(classes)), classes] -= 1
    error /= len(classes)
    for name in reversed([*hidden, last]):
        error = tape.backward(name, error, first=name == "0")
    return tape.gradients
