"""A language model of the training texts, and the beam search that weighs it against the frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from operator import itemgetter
from typing import Any

import numpy as np

from curate.core.garbage_collection import rarely_collected
from harness.learning.ctc import Frames
from harness.stages.decoding.vocabulary import vocabulary

ORDER = 6
DISCOUNT = 0.75
EDGE = "\n"
MAX_GRAMS = 300_000
MAX_STATES = 60_000
# With nothing to go by: the probability of any one character, and of a character that is not a letter.
ANY_CHARACTER, ANY_BREAK = 1 / 200, 0.3
# However well a word fits the list so far, it may yet leave it.
MAX_LISTED = 1 - 1e-6
BEAM = 16
# A class less likely than this in a frame is not tried there.
MIN_LOG_PROB = -8.0
MAX_CHOICES = 6
# Nor is a prefix kept whose odds against the best are under this. To find the best text alone, the second will do.
MIN_ODDS, READING_ODDS = 2e-4, 1e-3

Followers = tuple[dict[str, float], float]
"""The discounted probability of each character that was seen after a context, and the share left for all others."""
# The key under which those of the characters that are not letters are added up.
BREAK = ""


class _State:
    """All that a text's past says about its next character. Texts that end alike share one, and its steps."""

    __slots__ = ("context", "listed", "steps", "word")

    def __init__(self, context: str, word: str, listed: float) -> None:
        self.context = context
        self.word, self.listed = word, listed
        """The word that is under way, and how likely it is to be from the list."""
        self.steps: dict[str, tuple[float, float, _State]] = {}
        """For each character tried: its probability, its factor in the search, and the state after it."""


@dataclass(frozen=True, eq=False)
class Language:
    """A word is either taken from a language's word list, or spelt by interpolated Kneser-Ney over the texts.

    With no weight, the frames alone decide.
    """

    counts: dict[str, int]
    """Of each run of ORDER characters, with EDGE before and after a line. With none, the word list stands in."""
    weight: float = 0.0
    bonus: float = 0.0
    """Added to the log score for each character, since the model alone favours short texts."""
    word_list: str = ""
    """The code of its language."""
    listed: float = 0.0
    """The share of words that are taken from the list."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Language":
        padded = (EDGE * (ORDER - 1) + text + EDGE for text in texts)
        counts = Counter(text[at : at + ORDER] for text in padded for at in range(len(text) - ORDER + 1))
        return cls(dict(sorted(counts.most_common(MAX_GRAMS))))

    def log_probability(self, text: str) -> float:
        total, state = 0.0, self._start()
        for character in text + EDGE:
            probability, _, state = state.steps.get(character) or self._step(state, character)
            total += log(probability)
        return total

    def score(self, text: str) -> float:
        """What is added to a text's log likelihood under the frames."""
        return self.weight * self.log_probability(text) + self.bonus * len(text) if self.weight else 0.0

    @rarely_collected()
    def search(self, frames: Frames, min_odds: float = MIN_ODDS) -> list[str]:
        """The likeliest few texts, roughly best first."""
        choices: list[list[tuple[float, str]]] = [[] for _ in frames.log_probs]
        rows, labels = np.nonzero(frames.log_probs[:, 1:] > MIN_LOG_PROB)
        probabilities = np.exp(frames.log_probs[rows, labels + 1]).tolist()
        for row, label, probability in zip(rows.tolist(), labels.tolist(), probabilities, strict=True):
            choices[row].append((probability, frames.alphabet[label]))
        # With no language model, what has fallen behind cannot catch up.
        width, min_odds = (BEAM, min_odds) if self.weight else (BEAM // 2, 10 * MIN_ODDS)
        # Each prefix has the mass of all its paths, and of those that end in a blank. The best has a mass of 1.
        beam, states = {EDGE: (1.0, 1.0)}, {EDGE: self._start()}
        for blank, letters in zip(np.exp(frames.log_probs[:, 0].clip(-30)).tolist(), choices, strict=True):
            if not letters:
                beam = {prefix: (mass, mass) for prefix, (mass, _) in beam.items()}
                continue
            letters.sort(reverse=True)
            floor = min_odds * max(blank, letters[0][0])
            closed = {prefix: mass * blank for prefix, (mass, _) in beam.items()}
            grown = defaultdict(float, closed)
            for probability, letter in letters[:MAX_CHOICES]:
                for prefix, (mass, after_blank) in beam.items():
                    if mass * probability < floor:
                        break
                    if letter == " " and prefix[-1] in (" ", EDGE):
                        grown[prefix] += mass * probability
                        continue
                    if letter == prefix[-1]:
                        grown[prefix] += (mass - after_blank) * probability
                        mass = after_blank
                    longer, fit = prefix + letter, 1.0
                    if self.weight:
                        state = states[prefix]
                        _, fit, states[longer] = state.steps.get(letter) or self._step(state, letter)
                    grown[longer] += mass * probability * fit
            kept = sorted(grown.items(), key=itemgetter(1), reverse=True)[:width]
            best = kept[0][1]
            beam = {text: (mass / best, closed.get(text, 0.0) / best) for text, mass in kept if mass > min_odds * best}
        return list(dict.fromkeys(prefix.strip(EDGE + " ") for prefix in beam))

    def probability(self, gram: str) -> float:
        """Of the last character after the others, by the texts alone."""
        last, probability = gram[-1], ANY_CHARACTER
        for seen, left in self._chain(gram[:-1]):
            probability = seen.get(last, 0.0) + left * probability
        return probability

    def _start(self) -> _State:
        if len(self._states) > MAX_STATES:
            # States refer to each other in cycles, which would wait for the garbage collector.
            for state in self._states.values():
                state.steps.clear()
            self._states.clear()
        return self._state(EDGE * (ORDER - 1), "", self.listed)

    def _state(self, *key: Any) -> _State:
        return self._states.get(key) or self._states.setdefault(key, _State(*key))

    def _step(self, state: _State, last: str) -> tuple[float, float, _State]:
        context, word, listed = state.context, state.word, state.listed
        probability = spelt = self.probability(context + last)
        if not last.isalpha():
            if word and listed:
                going_on, ending = self._frequencies(word)
                probability *= listed * ending / going_on / self._break_probability(context) + 1 - listed
            word, listed = "", self.listed
        elif listed and (going_on := self._frequencies(longer := word + last.casefold())[0]):
            from_list = going_on / self._frequencies(word)[0] * (1 if word else 1 - self._break_probability(context))
            # The list knows nothing of case, nor of what lies between words.
            if (other := last.swapcase()) != last and len(other) == 1:
                from_list *= spelt / (spelt + self.probability(context + other))
            probability = listed * from_list + (1 - listed) * spelt
            word, listed = longer, min(listed * from_list / probability, MAX_LISTED)
        else:
            probability, word, listed = (1 - listed) * spelt, "", 0.0
        after = self._state(context[1:] + last, word, listed)
        step = state.steps[last] = probability, probability**self.weight * exp(self.bonus), after
        return step

    def _break_probability(self, before: str) -> float:
        """That the next character is not a letter."""
        probability = ANY_BREAK
        for seen, left in self._chain(before):
            probability = seen[BREAK] + left * probability
        return probability

    def _chain(self, context: str) -> list[Followers]:
        """What has followed each ending of the context, shortest first."""
        if (chain := self._chains.get(context)) is None:
            if len(self._chains) > MAX_STATES:
                self._chains.clear()
            chain = self._chain(context[1:]) if context else []
            if own := self._followers.get(context):
                chain = [*chain, own]
            self._chains[context] = chain
        return chain

    @cached_property
    def _frequencies(self) -> Callable[[str], tuple[float, float]]:
        return vocabulary(self.word_list).frequencies

    @cached_property
    def _states(self) -> dict[tuple[Any, ...], _State]:
        return {}

    @cached_property
    def _chains(self) -> dict[str, list[Followers]]:
        return {}

    @cached_property
    def _followers(self) -> dict[str, Followers]:
        """For contexts of every length."""
        counts: dict[str, dict[str, float]] = defaultdict(dict)
        level = self.counts or (Language.of(vocabulary(self.word_list).specimens()).counts if self.listed else {})
        for _ in range(ORDER):
            for gram, count in level.items():
                counts[gram[:-1]][gram[-1]] = count
            level = Counter(gram[1:] for gram in level)
        followers = {}
        for context, seen in counts.items():
            total, breaks = sum(seen.values()), 0.0
            for character, own in seen.items():
                seen[character] = share = (own - DISCOUNT) / total
                breaks += 0 if character.isalpha() else share
            followers[context] = seen, DISCOUNT * len(seen) / total
            seen[BREAK] = breaks
        return followers

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Workers are sent the model, not what it has worked out."""
        return Language, (self.counts, self.weight, self.bonus, self.word_list, self.listed)
