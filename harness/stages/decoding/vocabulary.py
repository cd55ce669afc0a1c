"""The words of a language and how common each is, from the lists that the `wordfreq` package carries."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from random import Random

import numpy as np

from curate.cache import Arrays, pack_json, recall, remember, unpack_json
from curate.core.bidi import to_logical, to_visual
from curate.core.cache_keys import cache_key
from curate.core.errors import CurateError

MAX_WORDS = 300_000
# Frequencies are raised to this power, since the words that the training texts lack are the rarer ones.
FLATTENING = 0.85
# In choosing a language: how many of the texts' words are tried, and the frequency of one that a list lacks.
WORDS_TRIED, UNLISTED = 2000, 1e-8

# The code of a list that pools these, for text whose language is not known.
MANY_LANGUAGES, POOLED = "mul", ("de", "en", "es", "fr", "it", "nl", "pt")
SPECIMEN_LINES, SPECIMEN_WORDS = 1000, 6


class Vocabulary:
    """Words are case-folded, hold only letters, and are in visual order."""

    def __init__(self, arrays: Arrays) -> None:
        self._words = unpack_json(arrays["words"]).split()
        self._totals = arrays["totals"].data
        self.frequencies = lru_cache(50_000)(self._frequencies)

    def specimens(self) -> Iterator[str]:
        """Lines of its words at random, with capitals, marks and numbers, to learn spelling from."""
        random = Random(0)
        for _ in range(SPECIMEN_LINES):
            words = random.choices(self._words, cum_weights=self._totals[1:], k=SPECIMEN_WORDS)
            cased = (
                random.choices(
                    [word, word.capitalize(), word.upper(), str(random.randrange(10 ** len(word[:5])))], [72, 18, 5, 5]
                )[0]
                for word in words
            )
            yield "".join(
                word + random.choices([" ", ", ", ". ", "-", "'"], [84, 7, 5, 2, 2])[0] for word in cased
            ).strip()

    def _frequencies(self, start: str) -> tuple[float, float]:
        """Of all words that start so, and of that very word."""
        first = bisect_left(self._words, start)
        end = bisect_left(self._words, start + "\U0010ffff", first)
        whole = first < end and self._words[first] == start
        return self._totals[end] - self._totals[first], self._totals[first + whole] - self._totals[first]


@cache
def vocabulary(language: str) -> Vocabulary:
    """The sorted list is cached, since making it takes as long as reading a page."""
    what, key = cache_key(_listed), (language, "")
    if (arrays := next(recall(what, [key]))) is None:
        found = [entry for entry in _words_of(language) if entry[0].isalpha()][:MAX_WORDS]
        found = sorted((to_visual(word).text, frequency) for word, frequency in found)
        arrays = {
            "words": pack_json(" ".join(word for word, _ in found)),
            "totals": np.cumsum([0.0, *(frequency**FLATTENING for _, frequency in found)]),
        }
        remember(what, {key: arrays})
    return Vocabulary(arrays)


def _words_of(language: str) -> Iterable[tuple[str, float]]:
    from wordfreq import available_languages

    if language == MANY_LANGUAGES:
        pooled: dict[str, float] = defaultdict(float)
        for word, frequency in chain.from_iterable(_listed(available_languages("small")[code]) for code in POOLED):
            pooled[word] += frequency
        return pooled.items()
    if not (path := available_languages().get(language)):
        raise CurateError(f"The model uses a word list, {language!r}, that the wordfreq package lacks.")
    return _listed(path)


def language_of(texts: Iterable[str]) -> str:
    """The code of the language whose list fits the texts best; empty if none holds any of their words.

    The texts are in visual order.
    """
    from wordfreq import available_languages

    words = Counter(word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text.casefold()))
    tried = {to_logical(word).text: count for word, count in words.most_common(WORDS_TRIED)}
    fits = {"": 0.0}
    for language, path in sorted(available_languages("small").items()):
        fits[language] = sum(tried[word] * np.log(often / UNLISTED) for word, often in _listed(path) if word in tried)
    return max(fits, key=fits.__getitem__)


def _listed(path: str) -> Iterable[tuple[str, float]]:
    """Commonest first. The package's own readers would keep every list in memory."""
    from wordfreq import cB_to_freq, read_cBpack

    for centibels, words in enumerate(read_cBpack(path)):
        frequency = cB_to_freq(-centibels)
        yield from ((word, frequency) for word in words)
