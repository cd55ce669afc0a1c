"""The CTC loss of a batch of lines, with its gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.learning.ctc import with_blanks

TINY = 1e-300


def ctc_loss(
    probabilities: np.ndarray, starts: np.ndarray, lengths: np.ndarray, labels: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each line's negative log likelihood, and each frame's expected class given the line's labels.

    Line i has `lengths[i]` rows of `probabilities`, from row `starts[i]`. The gradient of its loss with respect to
    its logits is its probabilities minus the expected classes.
    """
    count, longest, width = len(labels), int(lengths.max()), 2 * max(map(len, labels)) + 1
    lines = [with_blanks(line) for line in labels]
    # The backward pass is the forward pass of the mirrored line, so one loop does both.
    emitted = np.zeros((longest, 2 * count, width))
    skips = np.zeros((2 * count, width))
    for index, (states, allowed) in enumerate(lines):
        own = probabilities[starts[index] : starts[index] + lengths[index], states].clip(1e-12)
        emitted[: len(own), index, : len(states)] = own
        emitted[: len(own), count + index, : len(states)] = own[::-1, ::-1]
        skips[index, : len(states)] = allowed
        skips[count + index, 2 : len(states)] = allowed[:1:-1]

    arriving = np.empty_like(emitted)
    scales = np.empty((longest, 2 * count, 1))
    mass = np.zeros((2 * count, width + 2))
    mass[:, 2] = 1
    stay, step, skip = mass[:, 2:], mass[:, 1:-1], mass[:, :-2]
    for into, row, scale in zip(arriving, emitted, scales, strict=True):
        np.multiply(skip, skips, out=into)
        into += stay
        into += step
        np.multiply(into, row, out=stay)
        np.add.reduce(stay, 1, keepdims=True, out=scale, initial=TINY)
        stay /= scale

    losses = np.empty(count)
    expected = np.zeros_like(probabilities)
    for index, (states, _) in enumerate(lines):
        length, size = lengths[index], len(states)
        forward = arriving[:length, index, :size] * emitted[:length, index, :size]
        through = forward * arriving[:length, count + index, :size][::-1, ::-1]
        losses[index] = -np.log(scales[: length - 1, index]).sum() - np.log(forward[-1, -2:].sum() + TINY)
        through /= through.sum(1, keepdims=True) + TINY
        used = np.unique(states)
        expected[starts[index] : starts[index] + length, used] = through @ (states[:, None] == used)
    return losses, expected


def trust_in(losses: Any, typical: Any) -> Any:
    """Near 0 for a line whose loss for each character is high, and far above the typical one, as a wrong text's is.

    It takes NumPy arrays or PyTorch tensors.
    """
    return 1 / (1 + (losses / (1 + 3 * typical)) ** 4)
