"""The neural recognizer: backbone features, the pretrained or a trained head, and a decoder."""

import string
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from curate.core.errors import CurateError
from curate.imaging.clean_line import CleanLine
from harness.learning.ctc import Frames
from harness.learning.rejection import summarized
from harness.stages.backbones.handwriting import HANDWRITING, Handwriting
from harness.stages.backbones.line_normalization import Framing, strip_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import LATIN, UNSEEN, Features
from harness.stages.backbones.starting import is_print
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.vocabulary import MANY_LANGUAGES
from harness.stages.heads.choice import BACKBONES
from harness.stages.heads.head import Head, shipped_head, untrained_frames
from harness.stages.neural.spaces import with_spaces
from harness.stages.protocols import Crop, Recognition

# Chosen: a line that the pretrained layer reads more surely than this is clear, and its reading stands.
PLAIN = 0.005
# Chosen: what the shipped heads' readings are weighed by, since their language is not known.
COMMON_WORDS = Language({}, weight=0.4, bonus=1.1, word_list=MANY_LANGUAGES, listed=0.85)
NETWORK = "network "
NOTHING = Frames(np.array([[0.0, *[UNSEEN] * len(LATIN)]] * 2, np.float32), LATIN)


@dataclass(frozen=True)
class NeuralRecognizer:
    """With no arguments, the pretrained reader of Latin script."""

    head: Head | None = None
    decoder: Decoder = field(default_factory=Decoder)
    alphabet: str | None = LATIN
    """Where there is no head, what the pretrained output layer is cut to. None lets each line add its own script."""
    starting: bool = False
    """Where there is no head, whether the shipped ones read Latin handwriting that the pretrained layer doubts."""

    @property
    def edition(self) -> tuple[int, ...]:
        return (PRINTED.edition, HANDWRITING.edition) if self.starting else ()

    def recognize(self, crop: Crop) -> Recognition:
        line = CleanLine(crop.pixels)
        if line.blank:
            # A head has seen no empty line, and would make up the likeliest text.
            return Decoder().decode(NOTHING)
        strip = strip_of(line, Framing())
        if self.head:
            return self.decoder.decode(self.head.frames(self.head.backbone.features(strip)))
        frames, is_handwriting = self.untrained(PRINTED.features(strip))
        if not is_handwriting:
            is_latin_print = self.starting and frames.alphabet == LATIN
            return self.decoder.decode(with_spaces(frames, strip) if is_latin_print else frames)
        # The two networks err in different places, so they choose the text together.
        both = sorted([frames, untrained_frames(HANDWRITING, HANDWRITING.features(strip))], key=_uncertainty)
        return replace(self.decoder, language=COMMON_WORDS).decode(*both)

    def untrained(self, features: Features) -> tuple[Frames, bool]:
        """A line's frames from PP-OCR's features with no head of the user's, and whether the shipped head read it."""
        features = replace(features, values=features.values[:, : PRINTED.width])
        frames = untrained_frames(PRINTED, features, self.alphabet or LATIN + PRINTED.other_script(features.values))
        unsure = self.starting and _uncertainty(frames) > PLAIN and set(frames.best_path()) <= set(LATIN)
        if unsure and not is_print(features.values) and (head := shipped_head(PRINTED, string.ascii_letters)):
            return head.frames(features), True
        return frames, False

    @property
    def held_back(self) -> tuple[float, ...]:
        return self.decoder.held_back

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        language = self.decoder.language
        arrays, backbone = (self.head.arrays(), self.head.backbone) if self.head else ({}, PRINTED)
        tuned = backbone.tuned if isinstance(backbone, Handwriting) else None
        return arrays | {NETWORK + name: own for name, own in (tuned or {}).items()}, {
            "backbone": backbone.version,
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
            tuned = {name.removeprefix(NETWORK): own for name, own in arrays.items() if name.startswith(NETWORK)}
            backbone = Handwriting.with_weights(tuned) if tuned else BACKBONES[meta["backbone"]]
            return cls(Head.from_arrays(backbone, alphabet, arrays), decoder)
        return cls(None, decoder, alphabet or None, bool(meta.get("starting")))


def _uncertainty(frames: Frames) -> float:
    return float(1 - np.exp(frames.log_probs.max(1)).mean())
