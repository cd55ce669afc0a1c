"""The neural recognizer: backbone features, a head, and decoding."""

from dataclasses import dataclass

import numpy as np

from harness.stages.neural import backbone
from harness.stages.neural.backbone import LATIN, TOP, Features
from harness.stages.neural.ctc import Frames, log_softmax
from harness.stages.protocols import Crop, Recognition


@dataclass(frozen=True)
class NeuralRecognizer:
    alphabet: str = LATIN

    @property
    def identity(self) -> str:
        return f"neural {backbone.VERSION} {self.alphabet}"

    def recognize(self, crop: Crop) -> Recognition:
        return self.decode(self.frames(backbone.features(crop.pixels)))

    def frames(self, features: Features) -> Frames:
        weights, bias = backbone.output_layer(self.alphabet)
        logits = features.values[:, :TOP].astype(np.float32) @ weights + bias
        return Frames(log_softmax(logits), self.alphabet, features.extent)

    def decode(self, frames: Frames) -> Recognition:
        text = " ".join(frames.best_path().split())
        runs = frames.align(text)
        peaks = np.exp(frames.log_probs.max(1))
        confidences = [float(peaks[start:end].max()) for start, end in runs]
        confidence = float(np.exp(frames([text])[0]))
        return Recognition(
            text, confidence, confidences, _spans(frames, runs), [], frames, frames.log_probs, frames.alphabet
        )


def _spans(frames: Frames, runs: np.ndarray) -> list[tuple[float, float]]:
    """A character fires in a frame or two near its middle, so borders lie halfway between characters."""
    if not len(runs):
        return []
    middles = runs.mean(1) / len(frames.log_probs)
    pitch = np.median(np.diff(middles)) if len(runs) > 1 else 1.0
    borders = (middles[1:] + middles[:-1]) / 2
    starts = np.maximum([0, *borders], middles - 0.8 * pitch)
    ends = np.minimum([*borders, 1], middles + 0.8 * pitch)
    first, last = frames.extent
    shares = (first + np.column_stack([starts, ends]) * (last - first)).clip(0, 1)
    return [(start, end) for start, end in shares.tolist()]
