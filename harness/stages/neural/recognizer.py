"""The neural recognizer: backbone features, the pretrained or a trained head, and a decoder."""

import string
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from curate.core.errors import CurateError
from curate.imaging.clean_line import CleanLine
from harness.learning.ctc import Frames
from harness.learning.rejection import summarized
from harness.stages.backbones.line_normalization import Framing, strip_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import LATIN, UNSEEN, Features
from harness.stages.backbones.starting import is_print
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.vocabulary import MANY_LANGUAGES
from harness.stages.heads.choice import BACKBONES
from harness.stages.heads.head import Head, shipped_head, untrained_frames
from harness.stages.protocols import Crop, Recognition

# Test-time augmentation: a trained head reads again, at another size and slant, where its frames' mean
# confidence is this far below 1.
UNCERTAINTY = 0.08
# Chosen: a line that the pretrained layer reads more surely than this is clear, and its reading stands.
PLAIN = 0.005
SECOND_FRAMING = Framing(reach=3.6, widen=1.35, lean=0.12)
# Chosen: what the shipped head's readings are weighed by, since their language is not known.
COMMON_WORDS = Language({}, weight=0.4, bonus=1.1, word_list=MANY_LANGUAGES, listed=0.85)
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
        return PRINTED.edition if self.starting else 0

    def recognize(self, crop: Crop) -> Recognition:
        line = CleanLine(crop.pixels)
        if line.blank:
            # A head has seen no empty line, and would make up the likeliest text.
            return Decoder().decode(NOTHING)
        if not self.head:
            frames, decoder = self.untrained(PRINTED.features(strip_of(line, Framing())))
            return decoder.decode(frames)
        framings = [self.head.frames(self.head.backbone.features(strip_of(line, Framing())))]
        if _uncertainty(framings[0]) > UNCERTAINTY:
            framings.append(self.head.frames(self.head.backbone.features(strip_of(line, SECOND_FRAMING))))
        return self.decoder.decode(*framings)

    def untrained(self, features: Features) -> tuple[Frames, Decoder]:
        """A line's frames with no head of the user's, and the decoder for them."""
        features = replace(features, values=features.values[:, : PRINTED.width])
        frames = untrained_frames(PRINTED, features, self.alphabet or LATIN + PRINTED.other_script(features.values))
        unsure = self.starting and _uncertainty(frames) > PLAIN and set(frames.best_path()) <= set(LATIN)
        if unsure and not is_print(features.values) and (head := shipped_head(PRINTED, string.ascii_letters)):
            return head.frames(features), replace(self.decoder, language=COMMON_WORDS)
        return frames, self.decoder

    @property
    def held_back(self) -> tuple[float, ...]:
        return self.decoder.held_back

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        language = self.decoder.language
        return self.head.arrays() if self.head else {}, {
            "backbone": self.head.backbone.version if self.head else PRINTED.version,
            "alphabet": self.head.alphabet if self.head else self.alphabet,
            "language": {part.name: getattr(language, part.name) for part in fields(language)},
            "starting": self.starting,
            "compounds": self.decoder.compounds,
            "curves": [self.decoder.line_curve, self.decoder.character_curve],
            "held_back": self.held_back,
        }

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Self:
        if meta["backbone"] not in BACKBONES:
            raise CurateError("This recognizer was made by another version of curate. Train it again.")
        line, character = (tuple(np.array(curve, float).reshape(3).tolist()) for curve in meta["curves"])
        said = meta["language"]
        counts = {gram: max(1, int(count)) for gram, count in said["counts"].items()}
        weight, bonus, listed = (float(said[name]) for name in ("weight", "bonus", "listed"))
        language = Language(counts, weight, bonus, str(said["word_list"]), listed)
        decoder = Decoder(language, line, character, bool(meta["compounds"]), summarized(meta.get("held_back", ())))
        alphabet = "".join(meta["alphabet"] or "")
        if arrays:
            return cls(Head.from_arrays(BACKBONES[meta["backbone"]], alphabet, arrays), decoder)
        return cls(None, decoder, alphabet or None, bool(meta.get("starting")))


def _uncertainty(frames: Frames) -> float:
    return float(1 - np.exp(frames.log_probs.max(1)).mean())
