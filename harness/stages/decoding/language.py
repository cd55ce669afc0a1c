"""A language model of the training texts, and the beam search that weighs it against the frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from operator import itemgetter

import numpy as np

from harness.learning.ctc import Frames
from harness.stages.decoding.vocabulary import vocabulary

ORDER = 6
DISCOUNT = 0.75
EDGE = "\n"
MAX_GRAMS = 300_000
MAX_RECENT = 5_000
# With nothing to go by: the probability of any one character, and of a character that is not a letter.
ANY_CHARACTER, ANY_BREAK = 1 / 200, 0.3
# However well a word fits the list so far, it may yet leave it.
MAX_LISTED = 1 - 1e-6
BEAM = 16
# A class less likely than this in a frame is not tried there.
MIN_LOG_PROB = -8.0
MAX_CHOICES = 6
# Nor is a prefix kept whose odds against the best are under this.
MIN_ODDS = 2e-4


@dataclass(frozen=True, eq=False)
class Language:
    """A word is either taken from a language's word list, or spelt by interpolated Kneser-Ney over the texts.

    With no weight, the frames alone decide.
    """

    counts: dict[str, int]
    """Of each run of ORDER characters, with EDGE before and after a line."""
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
        self._forget_if_full()
        padded = EDGE * (ORDER - 1) + text + EDGE
        return sum(log(self._last_probability(padded[:end])) for end in range(ORDER, len(padded) + 1))

    def score(self, text: str) -> float:
        """What is added to a text's log likelihood under the frames."""
        return self.weight * self.log_probability(text) + self.bonus * len(text) if self.weight else 0.0

    def search(self, frames: Frames) -> list[str]:
        """The likeliest few texts, roughly best first."""
        self._forget_if_full()
        choices: list[list[tuple[float, str]]] = [[] for _ in frames.log_probs]
        rows, labels = np.nonzero(frames.log_probs[:, 1:] > MIN_LOG_PROB)
        probabilities = np.exp(frames.log_probs[rows, labels + 1]).tolist()
        for row, label, probability in zip(rows.tolist(), labels.tolist(), probabilities, strict=True):
            choices[row].append((probability, frames.alphabet[label]))
        bonus = exp(self.bonus)
        # With no language model, what has fallen behind cannot catch up.
        width, min_odds = (BEAM, MIN_ODDS) if self.weight else (BEAM // 2, 10 * MIN_ODDS)
        # Each prefix has the mass of all its paths, and of those that end in a blank. The best has a mass of 1.
        beam = {EDGE * (ORDER - 1): (1.0, 1.0)}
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
                    longer = prefix + letter
                    fit = self._last_probability(longer) ** self.weight * bonus if self.weight else 1.0
                    grown[longer] += mass * probability * fit
            kept = sorted(grown.items(), key=itemgetter(1), reverse=True)[:width]
            best = kept[0][1]
            beam = {text: (mass / best, closed.get(text, 0.0) / best) for text, mass in kept if mass > min_odds * best}
        return list(dict.fromkeys(prefix.strip(EDGE + " ") for prefix in beam))

    def probability(self, gram: str) -> float:
        """Of the last character after the others, by the texts alone."""
        if known := self._recent.get(gram):
            return known
        if len(self._recent) > MAX_RECENT:
            self._recent.clear()
        counts, contexts = self._tables
        probability = ANY_CHARACTER
        for start in reversed(range(ORDER)):
            context = contexts.get(gram[start:-1])
            if context is None:
                break
            count = counts.get(gram[start:])
            probability = ((count - DISCOUNT if count else 0) + DISCOUNT * context[1] * probability) / context[0]
        self._recent[gram] = probability
        return probability

    def _last_probability(self, text: str) -> float:
        return self._step(text)[0] if self.listed else self.probability(text[-ORDER:])

    def _step(self, text: str) -> tuple[float, str, float]:
        """The probability of the last character, the word that is under way, and how likely it is from the list."""
        if known := self._steps.get(text):
            return known
        _, word, listed = self._step(text[:-1]) if len(text) > ORDER else (1.0, "", self.listed)
        context, last = text[-ORDER:-1], text[-1]
        spelt, from_list = self.probability(context + last), 0.0
        if last.isalpha():
            longer = word + last.casefold()
            if listed and (going_on := self._frequencies(longer)[0]):
                from_list = (
                    going_on / self._frequencies(word)[0] * (1 if word else 1 - self._break_probability(context))
                )
                # The list knows nothing of case, nor of what lies between words.
                if (other := last.swapcase()) != last and len(other) == 1:
                    from_list *= spelt / (spelt + self.probability(context + other))
            probability = listed * from_list + (1 - listed) * spelt
            step = probability, longer, min(listed * from_list / probability, MAX_LISTED)
        else:
            if word and listed:
                going_on, ending = self._frequencies(word)
                spelt *= listed * ending / going_on / self._break_probability(context) + 1 - listed
            step = spelt, "", self.listed
        self._steps[text] = step
        return step

    def _break_probability(self, before: str) -> float:
        """That the next character is not a letter."""
        contexts, probability = self._tables[1], ANY_BREAK
        for start in reversed(range(ORDER)):
            if (context := contexts.get(before[start:])) is None:
                break
            probability = (context[2] + DISCOUNT * context[1] * probability) / context[0]
        return probability

    def _forget_if_full(self) -> None:
        """Between lines, since each step builds on the one before."""
        if len(self._steps) > MAX_RECENT:
            self._steps.clear()

    @cached_property
    def _frequencies(self) -> Callable[[str], tuple[float, float]]:
        return vocabulary(self.word_list).frequencies

    @cached_property
    def _recent(self) -> dict[str, float]:
        """A line's hypotheses share most of their runs of characters."""
        return {}

    @cached_property
    def _steps(self) -> dict[str, tuple[float, str, float]]:
        return {}

    @cached_property
    def _tables(self) -> tuple[dict[str, int], dict[str, list[float]]]:
        """Counts of every length. For each context: its total, its different continuations, its breaks' total."""
        counts = level = dict(self.counts)
        for _ in range(ORDER - 1):
            level = Counter(gram[1:] for gram in level)
            counts = counts | level
        contexts: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
        for gram, count in counts.items():
            context = contexts[gram[:-1]]
            context[0] += count
            context[1] += 1
            if not gram[-1].isalpha():
                context[2] += count - DISCOUNT
        return counts, dict(contexts)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Workers are sent the model, not what it has worked out."""
        return Language, (self.counts, self.weight, self.bonus, self.word_list, self.listed)
