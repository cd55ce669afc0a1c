"""A character language model of the training texts, and the beam search that weighs it against the frames."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from operator import itemgetter

import numpy as np

from harness.stages.neural.ctc import Frames

ORDER = 6
DISCOUNT = 0.75
EDGE = "\n"
MAX_GRAMS = 300_000
MAX_RECENT = 5_000
BEAM = 16
# A class less likely than this in a frame is not tried there.
MIN_LOG_PROB = -8.0
MAX_CHOICES = 6
# Nor is a prefix kept whose odds against the best are under this.
MIN_ODDS = 2e-4


@dataclass(frozen=True, eq=False)
class Language:
    """Interpolated Kneser-Ney. With no counts, or no weight, the frames alone decide."""

    counts: dict[str, int]
    """Of each run of ORDER characters, with EDGE before and after a line."""
    weight: float = 0.0
    bonus: float = 0.0
    """Added to the log score for each character, since the model alone favours short texts."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Language":
        padded = (EDGE * (ORDER - 1) + text + EDGE for text in texts)
        counts = Counter(text[at : at + ORDER] for text in padded for at in range(len(text) - ORDER + 1))
        return cls(dict(sorted(counts.most_common(MAX_GRAMS))))

    def log_probability(self, text: str) -> float:
        padded = EDGE * (ORDER - 1) + text + EDGE
        return sum(log(self.chance(padded[at : at + ORDER])) for at in range(len(text) + 1))

    def score(self, text: str) -> float:
        """What is added to a text's log likelihood under the frames."""
        return self.weight * self.log_probability(text) + self.bonus * len(text) if self.weight else 0.0

    def search(self, frames: Frames) -> list[str]:
        """The likeliest few texts, roughly best first."""
        choices: list[list[tuple[float, str]]] = [[] for _ in frames.log_probs]
        rows, labels = np.nonzero(frames.log_probs[:, 1:] > MIN_LOG_PROB)
        chances = np.exp(frames.log_probs[rows, labels + 1]).tolist()
        for row, label, chance in zip(rows.tolist(), labels.tolist(), chances, strict=True):
            choices[row].append((chance, frames.alphabet[label]))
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
            for chance, letter in letters[:MAX_CHOICES]:
                for prefix, (mass, after_blank) in beam.items():
                    if mass * chance < floor:
                        break
                    if letter == " " and prefix[-1] in (" ", EDGE):
                        grown[prefix] += mass * chance
                        continue
                    if letter == prefix[-1]:
                        grown[prefix] += (mass - after_blank) * chance
                        mass = after_blank
                    longer = prefix + letter
                    fit = self.chance(longer[-ORDER:]) ** self.weight * bonus if self.weight else 1.0
                    grown[longer] += mass * chance * fit
            kept = sorted(grown.items(), key=itemgetter(1), reverse=True)[:width]
            best = kept[0][1]
            beam = {text: (mass / best, closed.get(text, 0.0) / best) for text, mass in kept if mass > min_odds * best}
        return list(dict.fromkeys(prefix.strip(EDGE + " ") for prefix in beam))

    def chance(self, gram: str) -> float:
        """Of the last character after the others."""
        if known := self._recent.get(gram):
            return known
        if len(self._recent) > MAX_RECENT:
            self._recent.clear()
        counts, contexts = self._tables
        chance = 1 / 200
        for start in reversed(range(ORDER)):
            context = contexts.get(gram[start:-1])
            if context is None:
                break
            count = counts.get(gram[start:])
            chance = ((count - DISCOUNT if count else 0) + DISCOUNT * context[1] * chance) / context[0]
        self._recent[gram] = chance
        return chance

    @cached_property
    def _recent(self) -> dict[str, float]:
        """A line's hypotheses share most of their runs of characters."""
        return {}

    @cached_property
    def _tables(self) -> tuple[dict[str, int], dict[str, list[int]]]:
        """Counts of every length, and each context's total and number of different continuations."""
        counts = level = dict(self.counts)
        for _ in range(ORDER - 1):
            level = Counter(gram[1:] for gram in level)
            counts = counts | level
        contexts: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        for gram, count in counts.items():
            contexts[gram[:-1]][0] += count
            contexts[gram[:-1]][1] += 1
        return counts, dict(contexts)
