"""A head: a small convolutional network that turns a backbone's features into characters, frame by frame.

Where the backbone has an output layer of its own, the head's output corrects that layer's.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from harness.learning.backpropagation import Tape, Weights
from harness.learning.calibration import log_softmax
from harness.learning.ctc import Frames
from harness.stages.backbones.eight_bit import EightBitLayers
from harness.stages.backbones.protocol import LATIN, Backbone, Features
from harness.stages.scripts import is_latin_alphabet

# A head of n blocks has the first n of these.
DILATIONS = (1, 2, 1, 4, 2)
# Chosen: the backbone's own output counts for this much, and rules nothing out, so that new characters can be learnt.
PRIOR_WEIGHT, PRIOR_FLOOR = 0.7, -12.0
# A shipped head has learnt these as marks for superscripts and strike-outs. Not every edition wants them.
EDITORS_MARKS = frozenset("^<>")


@dataclass(frozen=True, eq=False)
class Head:
    backbone: Backbone
    alphabet: str
    """The characters that it has an output for."""
    mean: np.ndarray
    scale: np.ndarray
    weights: Weights

    @classmethod
    def new(
        cls,
        backbone: Backbone,
        alphabet: str,
        sample: np.ndarray,
        hidden: int,
        blocks: int,
        random: np.random.Generator,
    ) -> Self:
        """A head that so far corrects nothing. `sample` holds frames to standardize by."""
        weights = {}
        for name, (inputs, outputs) in _shapes(backbone, len(alphabet), hidden, blocks).items():
            spread = 0 if name == "out" else np.sqrt((2 if name == "in" else 0.5) / inputs)
            weights[name] = (spread * random.standard_normal((inputs, outputs))).astype(np.float32)
            weights[f"{name} bias"] = np.zeros(outputs, np.float32)
        sample = sample.astype(np.float32)
        return cls(backbone, alphabet, sample.mean(0), 1 / (sample.std(0) + 0.05 * sample.std() + 1e-3), weights)

    def adapted(self, characters: Iterable[str]) -> "Head":
        """A start for learning these characters. If they are Latin ones, it keeps the rest of its Latin too."""
        new = set(characters)
        kept = set(self.alphabet).intersection(LATIN) - EDITORS_MARKS if is_latin_alphabet(new) else set()
        alphabet, weights = "".join(sorted(new | kept)), dict(self.weights)
        # A character that it has not seen starts out as its base letter, or else as the average character.
        bases = (unicodedata.normalize("NFKD", character)[0] for character in alphabet)
        find = self.alphabet.find
        columns = [0, *(find(own) + 1 or find(base) + 1 or -1 for own, base in zip(alphabet, bases, strict=True))]
        unseen = np.array([False, *(character not in self.alphabet for character in alphabet)])
        for name in ("out", "out bias"):
            usual = weights[name][..., 1:].mean(-1, keepdims=True)
            weights[name] = np.ascontiguousarray(np.concatenate([weights[name], usual], -1)[..., columns])
        weights["out bias"] -= 2 * unseen
        return replace(self, alphabet=alphabet, weights=weights)

    @property
    def dilations(self) -> tuple[int, ...]:
        return DILATIONS[: _blocks_in(self.weights)]

    @cached_property
    def full_alphabet(self) -> str:
        """What it can read: its own characters and the space, then the rest of LATIN that an output layer offers."""
        more = LATIN if is_latin_alphabet(self.alphabet) else " "
        return self.alphabet + "".join(sorted(set(more).difference(self.alphabet)))

    def frames(self, features: Features) -> Frames:
        values = features.values.astype(np.float32)
        correction = _correction(self, self._eight_bit, values, np.ones((len(values), 1), np.float32))
        logits = self.prior(values, self.full_alphabet)
        learnt = correction.shape[1]
        logits[:, :learnt] += correction
        # A character that training never showed keeps its pretrained standing among the characters at large.
        logits[:, learnt:] += correction[:, 1:].mean(1, keepdims=True)
        return Frames(log_softmax(logits), self.full_alphabet, features.extent)

    @cached_property
    def _eight_bit(self) -> EightBitLayers:
        return EightBitLayers(self.weights)

    def prior(self, values: np.ndarray, alphabet: str) -> np.ndarray:
        """The logits that the head corrects."""
        logits = self.backbone.logits(values, alphabet)
        if logits is None:
            return np.zeros((len(values), 1 + len(alphabet)), np.float32)
        return PRIOR_WEIGHT * np.maximum(logits - logits.max(1, keepdims=True), PRIOR_FLOOR)

    def arrays(self) -> Weights:
        return {"mean": self.mean, "scale": self.scale, **self.weights}

    @classmethod
    def from_arrays(cls, backbone: Backbone, alphabet: str, arrays: Weights) -> Self:
        layers = _shapes(backbone, len(alphabet), len(arrays["out"]), _blocks_in(arrays))
        shapes = layers | {f"{name} bias": shape[1:] for name, shape in layers.items()}
        for name, shape in (shapes | {"mean": (backbone.width,), "scale": (backbone.width,)}).items():
            if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
                raise ValueError(f"the head's layer {name!r} is malformed")
        return cls(backbone, alphabet, arrays["mean"], arrays["scale"], {name: arrays[name] for name in shapes})


@lru_cache(8)
def shipped_head(backbone: Backbone, characters: str) -> Head | None:
    """The head that comes with the backbone, adapted to these characters."""
    return Head.from_arrays(backbone, *backbone.head).adapted(characters) if backbone.head else None


def untrained_frames(backbone: Backbone, features: Features, alphabet: str = LATIN) -> Frames:
    """A line as it is read with no training. The frames' alphabet may be in another order, and have more."""
    logits = backbone.logits(features.values, alphabet)
    if logits is not None:
        return Frames(log_softmax(logits), alphabet, features.extent)
    head = shipped_head(backbone, _known(backbone, alphabet))
    assert head, "a backbone has an output layer or a head"
    return head.frames(features)


@lru_cache(8)
def _known(backbone: Backbone, alphabet: str) -> str:
    return "".join(own for own in alphabet if own in backbone.characters and own not in EDITORS_MARKS)


class Pass:
    """One run of the head over frames, which keeps what its gradients need.

    Lines lie end to end, with at least max(DILATIONS) rows between them at which `real` is 0.
    `masks` are dropout masks: one for the input, one for each block, one for the output.
    """

    def __init__(
        self, head: Head, features: np.ndarray, real: np.ndarray, masks: list[np.ndarray] | None = None
    ) -> None:
        self._tape, self._blocks = Tape(head.weights), list(enumerate(head.dilations))
        self._last_mask = masks[-1] if masks else real
        self.correction = _correction(head, self._tape, features, real, masks)

    def gradients(self, of_logits: np.ndarray) -> Weights:
        of_hidden = self._tape.backward("out", of_logits) * self._last_mask
        for number, dilation in reversed(self._blocks):
            before, here, after = np.hsplit(self._tape.backward(f"block {number}", of_hidden), 3)
            of_hidden += here
            of_hidden[:-dilation] += before[dilation:]
            of_hidden[dilation:] += after[:-dilation]
        self._tape.backward("in", of_hidden, first=True)
        return self._tape.gradients


def _correction(
    head: Head,
    layers: Tape | EightBitLayers,
    features: np.ndarray,
    real: np.ndarray,
    masks: list[np.ndarray] | None = None,
) -> np.ndarray:
    masks = masks or [real] * (len(head.dilations) + 2)
    inputs = features - head.mean
    inputs *= head.scale
    inputs *= masks[0]
    hidden = layers.forward("in", inputs, real)
    for number, dilation in enumerate(head.dilations):
        hidden += layers.forward(f"block {number}", _windows(hidden, dilation), masks[number + 1] * real)
    return layers.forward("out", hidden * masks[-1])


def _windows(hidden: np.ndarray, dilation: int) -> np.ndarray:
    """Each frame between its neighbours at that distance."""
    windows = np.empty((len(hidden), 3, hidden.shape[1]), hidden.dtype)
    windows[:dilation, 0] = windows[-dilation:, 2] = 0
    windows[dilation:, 0], windows[:, 1], windows[:-dilation, 2] = hidden[:-dilation], hidden, hidden[dilation:]
    return windows.reshape(len(hidden), -1)


def _blocks_in(weights: Weights) -> int:
    return sum(f"block {number}" in weights for number in range(len(DILATIONS)))


def _shapes(backbone: Backbone, characters: int, hidden: int, blocks: int) -> dict[str, tuple[int, ...]]:
    inner = {f"block {number}": (3 * hidden, hidden) for number in range(blocks)}
    return {"in": (backbone.width, hidden), **inner, "out": (hidden, characters + 1)}
