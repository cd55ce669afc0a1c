"""Reading a cut line: the likeliest characters, and then the lexicon for each word that is still uncertain."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from math import log

import numpy as np

from curate.core.bidi import has_right_to_left
from harness.learning.calibration import Curve, log_odds, log_softmax, probability_of
from harness.stages.classic.characters import lattice_of
from harness.stages.classic.lattice import Lattice
from harness.stages.classic.line_normalization import clean_crops, straighten
from harness.stages.classic.splitting import CutLine, Pieces, Splitter
from harness.stages.classifier.learners import Learner
from harness.stages.crops import whole
from harness.stages.decoding.language import Language
from harness.stages.decoding.ngrams import EDGE, ORDER
from harness.stages.protocols import Crop, Recognition
from harness.stages.scripts import in_logical_order, runs_right_to_left

# Chosen, not fitted.
LANGUAGE_WEIGHT, LANGUAGE_BONUS = 0.75, 2.0
BEAM = 10
MIN_POSTERIOR = 3e-4
SHORTLIST = 60
MOST_WORDS = 100_000
ALTERNATIVES = 5
CONFIDENT = 0.9
"""A word whose ink alone makes it likelier than this is left as it was read."""
FRAME = 3
"""Columns of the strip to a frame."""


@dataclass(frozen=True)
class Lexicon:
    """Known words, with their counts. With none, the characters alone decide."""

    counts: dict[str, int]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Lexicon":
        return cls(dict(Counter(word for text in texts for word in text.split()).most_common(MOST_WORDS)))

    def near(self, word: str) -> list[str]:
        from rapidfuzz.fuzz import ratio
        from rapidfuzz.process import extract

        return [self._words[at] for *_, at in extract(word.lower(), self._lowered, scorer=ratio, limit=SHORTLIST)]

    def log_prior(self, word: str, language: Language) -> float:
        """Witten-Bell: a word is new as often as the training words were, and is then spelt by the language model."""
        padded = " " * (ORDER - 1) + word + " "
        spelt = sum(log(language.probability(padded[at : at + ORDER])) for at in range(len(word) + 1))
        new = log(len(self.counts) + 1) + spelt
        return float(np.logaddexp(new, log(self.counts[word])) if word in self.counts else new)

    @cached_property
    def _words(self) -> list[str]:
        return list(self.counts)

    @cached_property
    def _lowered(self) -> list[str]:
        return [word.lower() for word in self.counts]


@dataclass(frozen=True)
class LatticeRecognizer:
    """It cuts for itself any crop that comes from another segmenter."""

    classifier: Learner
    alphabet: str
    splitter: Splitter
    language: Language
    """Of lines with a space at either end, so that every word starts and ends alike."""
    lexicon: Lexicon
    curve: Curve = (0.3, 0.3, 0.0)
    """From a reading's `evidence` to the probability that it is right. The default is chosen, not fitted."""
    held_back: tuple[float, ...] = ()
    """The confidences in the lines that the curve was fitted to."""

    @classmethod
    def of(cls, splitter: Splitter, classifier: Learner, alphabet: str, texts: Sequence[str]) -> "LatticeRecognizer":
        """With the language and the words of these texts."""
        language = replace(Language.of(f" {text} " for text in texts), weight=LANGUAGE_WEIGHT, bonus=LANGUAGE_BONUS)
        return cls(classifier, alphabet, splitter, language, Lexicon.of(texts))

    def recognize(self, crop: Crop) -> Recognition:
        if isinstance(crop, CutLine):
            pieces = crop.pieces
        else:
            pieces = self.splitter.split(straighten(clean_crops(crop.pixels, [whole(crop.pixels)])[0]))
        lattice = lattice_of(pieces, self.classifier, self.alphabet)
        text, evidence, others, runs = self.decide(lattice)
        read = self._described(text, float(probability_of(evidence, self.curve)), others, runs, lattice, pieces)
        return in_logical_order(read, self._right_to_left)

    @cached_property
    def _right_to_left(self) -> bool:
        return has_right_to_left(self.alphabet) and runs_right_to_left(self.language.counts)

    def decide(self, lattice: Lattice) -> tuple[str, np.ndarray, list[tuple[str, float]], np.ndarray]:
        """The text in visual order, the evidence for it, its candidates with their shares, and each character's pieces.

        The evidence is two log odds: the text's share among the readings tried, and its probability by ink alone.
        """
        readings = self._search(lattice)
        text, share = readings[0]
        runs, _ = lattice.align(text)
        for found in reversed(list(re.finditer(r"\S+", text))):
            word, own = self._word(lattice.part(runs[found.start(), 0], runs[found.end() - 1, 1]), found[0])
            text, share = text[: found.start()] + word + text[found.end() :], share * own
        if text != readings[0][0]:
            runs, _ = lattice.align(text)
        others = [reading for reading in readings if reading[0] != text][:ALTERNATIVES]
        return text, log_odds(np.array([share, np.exp(lattice([text])[0])])), others, runs

    def _search(self, lattice: Lattice) -> list[tuple[str, float]]:
        """A beam search under the language model: the best readings, each with its share of them."""
        weight, bonus, probability = self.language.weight, self.language.bonus, self.language.probability
        steps: list[list[tuple[int, str, float]]] = [[(0, "", log(stray))] for stray in lattice.strays.tolist()]
        likely = np.nonzero(lattice.posteriors > MIN_POSTERIOR)
        for piece, more, label, score in zip(*likely, np.log(lattice.probabilities[likely]).tolist(), strict=True):
            steps[piece].append((int(more), self.alphabet[label], score))

        def longer(text: str, letter: str) -> float:
            return weight * log(probability(text[1 - ORDER :] + letter)) + bonus if weight and letter else 0.0

        beams = [{EDGE * (ORDER - 2) + " ": 0.0}]
        for piece, space in enumerate(lattice.spaces.clip(0, 1 - 1e-4).tolist()):
            reached: dict[str, float] = {}
            for more, letter, score in steps[piece]:
                for text, so_far in beams[piece - more].items():
                    total = so_far + score + longer(text, letter)
                    reached[text + letter] = max(total, reached.get(text + letter, total))
            beam = {text: score + log(1 - space) for text, score in _best(reached)}
            for text, score in _best(reached) if space > 0.003 else ():
                spaced = text.rstrip(" ") + " "
                total = score + log(space) + longer(text, spaced[len(text) :])
                beam[spaced] = max(total, beam.get(spaced, total))
            beams.append(dict(_best(beam)))
        ended = _best({text.strip(EDGE + " "): score + longer(text, " ") for text, score in beams[-1].items()})
        return list(zip([text for text, _ in ended], _shares([score for _, score in ended]).tolist(), strict=True))

    def _word(self, lattice: Lattice, read: str) -> tuple[str, float]:
        """Lexicon-driven recognition: each candidate word finds the cuts that suit it best."""
        if not self.lexicon.counts or not len(lattice):
            return read, 1.0
        words = list(dict.fromkeys([read, *self.lexicon.near(read)]))
        scores = lattice(words)
        if scores[0] > log(CONFIDENT):
            return read, 1.0
        close = np.flatnonzero(scores > scores.max() - 25)
        priors = [self.lexicon.log_prior(words[at], self.language) for at in close]
        lengths = np.array([len(words[at]) for at in close])
        shares = _shares(scores[close] + self.language.weight * np.array(priors) + self.language.bonus * lengths)
        return words[close[shares.argmax()]], float(shares.max())

    def _described(
        self,
        text: str,
        confidence: float,
        others: list[tuple[str, float]],
        runs: np.ndarray,
        lattice: Lattice,
        pieces: Pieces,
    ) -> Recognition:
        """Add each character's place and confidence, and frames like a CTC recognizer's for those who search them."""
        strip, alphabet = pieces.strip, " " + self.alphabet
        frames = np.zeros((max(round(1 / strip.pitch / FRAME), 2 * len(text) + 1), 1 + len(alphabet)))
        spans = (strip.start + strip.pitch * pieces.columns(runs)).clip(0, 1)
        confidences, frame = [], -2
        for at, (character, (first, end)) in enumerate(zip(text, runs, strict=True)):
            # A blank frame parts each character from the next.
            frame = min(max(frame + 2, int(spans[at].mean() * len(frames))), len(frames) - 2 * (len(text) - at))
            label = 1 + alphabet.find(character)
            if character == " ":
                frames[frame, label] = lattice.spaces[end - 1]
            elif end > first:
                frames[frame, 2:] = lattice.covering((first + end - 1) // 2)
            confidences.append(self._confidence(frames[frame], label, text[:at]))
            frames[frame] /= 2
            frames[frame, label] += 0.5
        frames[:, 0] = 1 - frames[:, 1:].sum(axis=1)
        log_frames = np.log(frames.clip(1e-8)).astype(np.float32)
        places = [(start, end) for start, end in spans.tolist()]
        return Recognition(
            text, confidence if text else 0.0, confidences, places, others, lattice, log_frames, alphabet
        )

    def _confidence(self, probabilities: np.ndarray, label: int, before: str) -> float:
        """A character's share of its place: by its ink, and by how well each candidate follows the text before it."""
        if label < 2:
            return float(probabilities[label]) if label else 0.0
        context = (EDGE * ORDER + " " + before)[1 - ORDER :]
        candidates = {
            at: probabilities[at] * self.language.probability(context + self.alphabet[at - 2]) ** self.language.weight
            for at in {label, *np.flatnonzero(probabilities > MIN_POSTERIOR).tolist()}
        }
        return float(candidates[label] / (sum(candidates.values()) + 1e-12))


def _best(scores: dict[str, float]) -> list[tuple[str, float]]:
    return nlargest(BEAM, scores.items(), key=lambda entry: entry[1])


def _shares(scores: list[float] | np.ndarray) -> np.ndarray:
    return np.exp(log_softmax(np.asarray(scores)))
