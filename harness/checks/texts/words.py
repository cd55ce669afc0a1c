"""How common a word is, in the corpus and in its language, and which words could be mistaken for it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import log

from rapidfuzz import process
from rapidfuzz.distance import OSA

from harness.stages.decoding.vocabulary import vocabulary

WORD = re.compile(r"[^\W\d_]+")
# The frequency of a word that neither the corpus nor the list has.
UNKNOWN = 3e-8
# A small corpus counts as one of this many words, so that a word which it has once is not taken for a common one.
FEWEST_WORDS = 20_000
MOST_SIMILAR, LONGEST = 8, 30


class Words:
    """Texts and words are in visual order. Case is ignored."""

    def __init__(self, texts: Iterable[str], word_list: str) -> None:
        self._counts = Counter(word for text in texts for word in WORD.findall(text.lower()))
        self._total = max(FEWEST_WORDS, self._counts.total())
        self.common = [word for word, _ in self._counts.most_common(FEWEST_WORDS)]
        self._vocabulary = vocabulary(word_list) if word_list else None
        self.frequency = lru_cache(100_000)(self._frequency)
        self.similar = lru_cache(20_000)(self._similar)

    def listed(self, word: str) -> float:
        """Its frequency in the language's word list."""
        return self._vocabulary.frequencies(word.casefold())[1] if self._vocabulary else 0.0

    def rarest(self, text: str, other: str) -> float:
        """The log frequency of the rarest word in `text` that `other` lacks, from 0 for an unknown one.

        With no such word, that of a common one.
        """
        words = set(WORD.findall(text.lower())).difference(WORD.findall(other.lower()))
        return log(1 + min([1e-3, *map(self.frequency, words)]) / UNKNOWN)

    def neighbours(self, word: str, letters: Iterable[str]) -> list[str]:
        """Known words, in this one's case, that it becomes by losing a letter or gaining one of these, or nearly so."""
        lower, found = word.lower(), dict[str, None]()
        if len(word) > LONGEST:
            return []
        for at in range(len(lower) + 1):
            before, after = lower[:at], lower[at + 1 :]
            edits = [before + one + rest for one in letters for rest in (after, lower[at:])]
            found |= dict.fromkeys(own for own in [before + after, *edits] if own and self.frequency(own))
        found |= dict.fromkeys(self.similar(lower))
        cased = str.upper if word[1:].isupper() else str.capitalize if word[0].isupper() else str
        return [cased(own) for own in found if own != lower]

    def _frequency(self, word: str) -> float:
        return self._counts.get(word, 0) / self._total + self.listed(word)

    def _similar(self, word: str) -> list[str]:
        """The corpus's nearest words, and of those the commonest."""
        reach = 2 + (len(word) > 7)
        found = process.extract(word, self.common, scorer=OSA.distance, score_cutoff=reach, limit=MOST_SIMILAR)
        return [own for own, *_ in found]
