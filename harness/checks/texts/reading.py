"""One fold's reader, and the frames that it sees once a project's conventions are applied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curate.core.bidi import has_right_to_left, is_right_to_left, mostly_right_to_left
from curate.core.text import Normalization
from harness.learning.ctc import Frames
from harness.stages.backbones.protocol import LATIN, Backbone, Features
from harness.stages.decoding.language import Language
from harness.stages.heads.head import Head, untrained_frames

# These are chosen, not fitted.
LANGUAGE_WEIGHT, CHARACTER_BONUS = 0.5, 1.0
# The share of words taken from the word list. An error seldom makes a word, and a misreading seldom does either.
FROM_WORD_LIST = 0.3
NEVER = -30.0
# A character that the reader does not know may be any, at this cost in nats.
WILDCARD = -3.0


@dataclass(frozen=True, eq=False)
class Reader:
    backbone: Backbone
    head: Head | None
    """None to read with no training."""
    texts: list[str]
    """What it learnt from, in visual order."""
    conventions: Normalization
    plants: float = 0.0
    """How many errors to plant in each text that it judges, on average."""
    word_list: str = ""
    """The code of the language that the texts are in, if one is known."""

    @cached_property
    def language(self) -> Language:
        listed = FROM_WORD_LIST if self.word_list else 0.0
        return Language(Language.of(self.texts).counts, LANGUAGE_WEIGHT, CHARACTER_BONUS, self.word_list, listed)

    def right_to_left(self, text: str) -> bool:
        """Which way the writing runs, going by its text, or else by the texts that the reader has learnt from."""
        return is_right_to_left(text) or (self._right_to_left and (has_right_to_left(text) or not text))

    def frames(self, lines: Sequence[Features], text: str = "") -> Frames:
        """The lines end to end, with a space between them, over an alphabet that can spell `text`."""
        alphabet, merging = self._merging
        parts = [self._read(line).log_probs for line in lines]
        if merging is not None:
            parts = [np.log(np.exp(part) @ merging + np.exp(NEVER)) for part in parts]
        seam = np.full((2, 1 + len(alphabet)), NEVER, np.float32)
        seam[0, 1 + alphabet.index(" ")] = seam[1, 0] = 0
        log_probs = np.concatenate([piece for part in parts for piece in (seam, part)][1:] or [seam[1:]])
        if unknown := "".join(sorted(set(text).difference(alphabet))):
            some_character = np.log(np.exp(log_probs[:, 1:]).sum(1, keepdims=True) + np.exp(NEVER)) + WILDCARD
            log_probs = np.hstack([log_probs, some_character.repeat(len(unknown), 1)])
        return Frames(log_probs, alphabet + unknown, lines[0].extent if len(lines) == 1 else (0.0, 1.0))

    def has_learnt(self, text: str) -> bool:
        """Whether its head was taught most of these characters."""
        return self.head is not None and 2 * sum(one in self.head.alphabet for one in text) >= len(text)

    @cached_property
    def _right_to_left(self) -> bool:
        return mostly_right_to_left(" ".join(self.texts))

    @cached_property
    def _alphabet(self) -> str:
        return self._read(Features(np.zeros((1, self.backbone.width), np.float16))).alphabet

    def _read(self, line: Features) -> Frames:
        return self.head.frames(line) if self.head else untrained_frames(self.backbone, line, self._wanted)

    @cached_property
    def _wanted(self) -> str:
        letters = "".join(set("".join(self.texts)))
        known = {letter for letter in letters + letters.upper() if letter in self.backbone.characters}
        return LATIN + "".join(sorted(known.difference(LATIN)))

    @cached_property
    def _merging(self) -> tuple[str, np.ndarray | None]:
        """The alphabet with equivalent characters made one, and the matrix that adds up their probabilities."""
        own = self._alphabet
        # Between two characters that nothing composes with, so that spaces and loose accents survive.
        usual = [same if len(same := self.conventions(f"\ufffc{one}\ufffc")[1:-1]) <= 1 else one for one in own]
        if usual == list(own):
            return own, None
        alphabet = "".join(dict.fromkeys(usual))
        # A character that counts as nothing joins the blank.
        columns = [0, *(1 + alphabet.index(same) if same else 0 for same in usual)]
        return alphabet, np.eye(1 + len(alphabet), dtype=np.float32)[columns]
