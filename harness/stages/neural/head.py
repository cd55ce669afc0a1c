"""The trained head: a small convolutional network over the frames, whose output corrects the pretrained one's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from harness.learning.backpropagation import Tape, Weights
from harness.learning.calibration import log_softmax
from harness.stages.neural import backbone
from harness.stages.neural.backbone import LATIN, TOP, WIDTH
from harness.stages.scripts import is_latin_alphabet

# A head of n blocks has the first n of these.
DILATIONS = (1, 2, 1, 4, 2)
# Chosen: the pretrained output counts for this much, and rules nothing out, so that new characters can be learnt.
PRIOR_WEIGHT, PRIOR_FLOOR = 0.7, -12.0


@dataclass(frozen=True, eq=False)
class Head:
    alphabet: str
    """The characters of the training texts."""
    mean: np.ndarray
    scale: np.ndarray
    weights: Weights

    @classmethod
    def new(cls, alphabet: str, sample: np.ndarray, hidden: int, blocks: int, random: np.random.Generator) -> Self:
        """A head that so far reads as the pretrained layer does. `sample` holds frames to standardize by."""
        weights = {}
        for name, (inputs, outputs) in _shapes(len(alphabet), hidden, blocks).items():
            spread = 0 if name == "out" else np.sqrt((2 if name == "in" else 0.5) / inputs)
            weights[name] = (spread * random.standard_normal((inputs, outputs))).astype(np.float32)
            weights[f"{name} bias"] = np.zeros(outputs, np.float32)
        sample = sample.astype(np.float32)
        return cls(alphabet, sample.mean(0), 1 / (sample.std(0) + 0.05 * sample.std() + 1e-3), weights)

    def adapted(self, characters: Iterable[str]) -> "Head":
        """A start for learning these characters. It keeps its own too, unless the new ones are of another script."""
        new = set(characters)
        alphabet = "".join(sorted(new.union(self.alphabet) if is_latin_alphabet(new) else new))
        weights = dict(self.weights)
        columns = [0, *(self.alphabet.find(character) + 1 or -1 for character in alphabet)]
        for name in ("out", "out bias"):
            # A character that it has not seen starts out as its average one.
            usual = weights[name][..., 1:].mean(-1, keepdims=True)
            weights[name] = np.ascontiguousarray(np.concatenate([weights[name], usual], -1)[..., columns])
        return Head(alphabet, self.mean, self.scale, weights)

    @property
    def dilations(self) -> tuple[int, ...]:
        return DILATIONS[: _blocks_in(self.weights)]

    @cached_property
    def full_alphabet(self) -> str:
        """What it can read: the training texts' characters and the space, then the rest of LATIN if they are Latin."""
        more = LATIN if is_latin_alphabet(self.alphabet) else " "
        return self.alphabet + "".join(sorted(set(more).difference(self.alphabet)))

    def log_probs(self, features: np.ndarray) -> np.ndarray:
        """For one line's frames, over the blank and `full_alphabet`."""
        features = features.astype(np.float32)
        correction = Pass(self, features, np.ones((len(features), 1), np.float32)).correction
        logits = prior(features, self.full_alphabet)
        learnt = correction.shape[1]
        logits[:, :learnt] += correction
        # A character that training never showed keeps its pretrained standing among the characters at large.
        logits[:, learnt:] += correction[:, 1:].mean(1, keepdims=True)
        return log_softmax(logits)

    def arrays(self) -> Weights:
        return {"mean": self.mean, "scale": self.scale, **self.weights}

    @classmethod
    def from_arrays(cls, alphabet: str, arrays: Weights) -> Self:
        layers = _shapes(len(alphabet), len(arrays["out"]), _blocks_in(arrays))
        shapes = layers | {f"{name} bias": shape[1:] for name, shape in layers.items()}
        for name, shape in (shapes | {"mean": (WIDTH,), "scale": (WIDTH,)}).items():
            if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
                raise ValueError(f"the head's layer {name!r} is malformed")
        return cls(alphabet, arrays["mean"], arrays["scale"], {name: arrays[name] for name in shapes})


def prior(features: np.ndarray, alphabet: str) -> np.ndarray:
    weights, bias = backbone.output_layer(alphabet)
    logits = features[:, :TOP] @ weights + bias
    return PRIOR_WEIGHT * np.maximum(logits - logits.max(1, keepdims=True), PRIOR_FLOOR)


class Pass:
    """One run of the head over frames, which keeps what its gradients need.

    Lines lie end to end, with at least max(DILATIONS) rows between them at which `real` is 0.
    `masks` are dropout masks: one for the input, one for each block, one for the output.
    """

    def __init__(
        self, head: Head, features: np.ndarray, real: np.ndarray, masks: list[np.ndarray] | None = None
    ) -> None:
        self._tape = tape = Tape(head.weights)
        self._blocks = list(enumerate(head.dilations))
        masks = masks or [real] * (len(self._blocks) + 2)
        inputs = features - head.mean
        inputs *= head.scale
        inputs *= masks[0]
        hidden = tape.forward("in", inputs, real)
        for number, dilation in self._blocks:
            hidden += tape.forward(f"block {number}", _windows(hidden, dilation), masks[number + 1] * real)
        self._last_mask = masks[-1]
        self.correction = tape.forward("out", hidden * masks[-1])

    def gradients(self, of_logits: np.ndarray) -> Weights:
        of_hidden = self._tape.backward("out", of_logits) * self._last_mask
        for number, dilation in reversed(self._blocks):
            before, here, after = np.hsplit(self._tape.backward(f"block {number}", of_hidden), 3)
            of_hidden += here
            of_hidden[:-dilation] += before[dilation:]
            of_hidden[dilation:] += after[:-dilation]
        self._tape.backward("in", of_hidden, first=True)
        return self._tape.gradients


def _windows(hidden: np.ndarray, dilation: int) -> np.ndarray:
    """Each frame between its neighbours at that distance."""
    windows = np.empty((len(hidden), 3, hidden.shape[1]), hidden.dtype)
    windows[:dilation, 0] = windows[-dilation:, 2] = 0
    windows[dilation:, 0], windows[:, 1], windows[:-dilation, 2] = hidden[:-dilation], hidden, hidden[dilation:]
    return windows.reshape(len(hidden), -1)


def _blocks_in(weights: Weights) -> int:
    return sum(f"block {number}" in weights for number in range(len(DILATIONS)))


def _shapes(characters: int, hidden: int, blocks: int) -> dict[str, tuple[int, ...]]:
    inner = {f"block {number}": (3 * hidden, hidden) for number in range(blocks)}
    return {"in": (WIDTH, hidden), **inner, "out": (hidden, characters + 1)}
