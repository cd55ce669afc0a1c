"""A reader that has not learnt from the lines that it judges, and its frames under a project's conventions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from curate.core.bidi import has_right_to_left, is_right_to_left, mostly_right_to_left
from curate.core.text import Normalization
from harness.checks.texts.words import Words
from harness.learning.calibration import log_softmax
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
FEWEST_EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Reader:
    backbone: Backbone
    heads: tuple[Head, ...]
    """They have one alphabet, and their log probabilities are averaged. With none, it reads with no training."""
    texts: tuple[str, ...]
    """What its language model learns from, in visual order."""
    conventions: Normalization
    plants: float = 0.0
    """How many errors to plant in each text that it judges, on average."""
    word_list: str = ""
    """The code of the language that the texts are in, if one is known."""

    @cached_property
    def language(self) -> Language:
        return _models_of(self.texts, self.word_list)[0]

    @cached_property
    def words(self) -> Words:
        return _models_of(self.texts, self.word_list)[1]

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
        """Whether its heads were taught most of these characters."""
        return bool(self.heads) and 2 * sum(self._counts[one] >= FEWEST_EXAMPLES for one in text) >= len(text)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter("".join(self.texts))

    @cached_property
    def _right_to_left(self) -> bool:
        return mostly_right_to_left(" ".join(self.texts))

    @cached_property
    def _alphabet(self) -> str:
        return self._read(Features(np.zeros((1, self.backbone.width), np.float16))).alphabet

    def _read(self, line: Features) -> Frames:
        if not self.heads:
            return untrained_frames(self.backbone, line, self._wanted)
        found = [head.frames(line) for head in self.heads]
        return replace(found[0], log_probs=log_softmax(np.mean([own.log_probs for own in found], 0)))

    @cached_property
    def _wanted(self) -> str:
        letters = "".join(self._counts)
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


@lru_cache(1)
def _models_of(texts: tuple[str, ...], word_list: str) -> tuple[Language, Words]:
    """Readers that follow one another share their texts, and the tables are slow to build."""
    listed = FROM_WORD_LIST if word_list else 0.0
    language = Language(Language.of(texts).counts, LANGUAGE_WEIGHT, CHARACTER_BONUS, word_list, listed)
    return language, Words(texts, word_list)
