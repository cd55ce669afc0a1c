"""The neural recognizer: backbone features, the pretrained or a trained head, and a decoder."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from curate.core.errors import CurateError
from curate.imaging.clean_line import CleanLine
from harness.learning.calibration import log_softmax
from harness.learning.ctc import Frames
from harness.learning.rejection import summarized
from harness.stages.neural import backbone
from harness.stages.neural.backbone import LATIN, TOP, UNSEEN, Features
from harness.stages.neural.decoding import Decoder
from harness.stages.neural.head import Head
from harness.stages.neural.language import Language
from harness.stages.neural.line_normalization import Framing, strip_of
from harness.stages.neural.starting import is_print, starting_edition, starting_head
from harness.stages.protocols import Crop, Recognition

# Test-time augmentation: a trained head reads again, at another size and slant, where its frames' mean
# confidence is this far below 1.
UNCERTAINTY = 0.08
# Chosen: a line that the pretrained layer reads more surely than this is clear, and its reading stands.
PLAIN = 0.005
SECOND_FRAMING = Framing(reach=3.6, widen=1.35, lean=0.12)
NOTHING = Frames(np.array([[0.0, *[UNSEEN] * len(LATIN)]] * 2, np.float32), LATIN)


@dataclass(frozen=True)
class NeuralRecognizer:
    """With no arguments, the pretrained reader of Latin script."""

    head: Head | None = None
    decoder: Decoder = field(default_factory=Decoder)
    alphabet: str | None = LATIN
    """Where there is no head, what the pretrained output layer is cut to. None lets each line add its own script."""
    starting: bool = False
    """Where there is no head, whether the shipped one reads Latin handwriting that the pretrained layer doubts."""

    @property
    def edition(self) -> int:
        return starting_edition() if self.starting else 0

    def recognize(self, crop: Crop) -> Recognition:
        line = CleanLine(crop.pixels)
        if line.blank:
            # A head has seen no empty line, and would make up the likeliest text.
            return Decoder().decode(NOTHING)
        framings = [self.frames(backbone.strip_features(strip_of(line, Framing())))]
        if self.head and _uncertainty(framings[0]) > UNCERTAINTY:
            framings.append(self.frames(backbone.strip_features(strip_of(line, SECOND_FRAMING))))
        return self.decoder.decode(*framings)

    def frames(self, features: Features) -> Frames:
        if self.head:
            return _read_by(self.head, features)
        top = features.values[:, :TOP].astype(np.float32)
        alphabet = self.alphabet or LATIN + backbone.other_script(top)
        weights, bias = backbone.output_layer(alphabet)
        frames = Frames(log_softmax(top @ weights + bias), alphabet, features.extent)
        unsure = self.starting and _uncertainty(frames) > PLAIN and set(frames.best_path()) <= set(LATIN)
        if unsure and not is_print(features.values):
            return _read_by(starting_head(), features)
        return frames

    @property
    def held_back(self) -> tuple[float, ...]:
        return self.decoder.held_back

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        language = self.decoder.language
        return self.head.arrays() if self.head else {}, {
            "backbone": backbone.VERSION,
            "alphabet": self.head.alphabet if self.head else self.alphabet,
            "language": {part.name: getattr(language, part.name) for part in fields(language)},
            "starting": self.starting,
            "compounds": self.decoder.compounds,
            "curves": [self.decoder.line_curve, self.decoder.character_curve],
            "held_back": self.held_back,
        }

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Self:
        if meta["backbone"] != backbone.VERSION:
            raise CurateError("This recognizer was made by another version of curate. Train it again.")
        line, character = (tuple(np.array(curve, float).reshape(3).tolist()) for curve in meta["curves"])
        said = meta["language"]
        counts = {gram: max(1, int(count)) for gram, count in said["counts"].items()}
        weight, bonus, listed = (float(said[name]) for name in ("weight", "bonus", "listed"))
        language = Language(counts, weight, bonus, str(said["word_list"]), listed)
        decoder = Decoder(language, line, character, bool(meta["compounds"]), summarized(meta.get("held_back", ())))
        alphabet = "".join(meta["alphabet"] or "")
        if arrays:
            return cls(Head.from_arrays(alphabet, arrays), decoder)
        return cls(None, decoder, alphabet or None, bool(meta.get("starting")))


def _read_by(head: Head, features: Features) -> Frames:
    return Frames(head.log_probs(features.values), head.full_alphabet, features.extent)


def _uncertainty(frames: Frames) -> float:
    return float(1 - np.exp(frames.log_probs.max(1)).mean())
