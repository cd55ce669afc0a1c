"""Connectionist temporal classification: what a line's frames say, and how likely any given string is.

Class 0 is the blank, and class i + 1 is character i of the alphabet.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

# The probability, in every frame, of a character that the alphabet lacks.
UNKNOWN = 1e-7
# The log likelihood of a string that cannot fit in the frames.
IMPOSSIBLE = -1e4
RESCALE_EVERY = 8


@dataclass(frozen=True)
class Frames:
    """A line as a sequence of distributions over the blank and the alphabet, from left to right."""

    log_probs: np.ndarray
    """Frames by classes."""
    alphabet: str
    extent: tuple[float, float] = (0.0, 1.0)
    """Where the first frame starts and the last ends, as shares of the crop's width."""

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The log probability of each text. Texts share the work on their prefixes, and a list is compiled once."""
        return trie(tuple(texts), self.alphabet).log_likelihoods(self.probabilities())

    def probabilities(self) -> np.ndarray:
        """Frames by classes, with a last column for characters outside the alphabet."""
        return np.column_stack([np.exp(self.log_probs.clip(-60), dtype=float), np.full(len(self.log_probs), UNKNOWN)])

    def best_path(self) -> str:
        path = self.log_probs.argmax(1)
        return "".join(self.alphabet[label - 1] for label in path[np.diff(path, prepend=0) != 0] if label)

    def align(self, text: str) -> np.ndarray:
        """For each character, its first frame and the one after its last, on the likeliest path that spells `text`."""
        count = len(self.log_probs)
        labels = encode(text, self.alphabet)
        if not text or frames_needed(labels) > count:
            starts = np.arange(len(text)) * count // max(1, len(text))
            return np.column_stack([starts, starts + 1])
        path = self.log_probs.argmax(1)
        borders = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
        runs = np.column_stack([borders[:-1], borders[1:]])[path[borders[:-1]] > 0]
        if np.array_equal(path[runs[:, 0]], labels):
            return runs
        states, skips = with_blanks(labels)
        emitted = np.log(self.probabilities()[:, states])
        skip_cost = np.where(skips, 0, -np.inf)
        best = np.full((count + 1, len(states) + 2), -np.inf)
        best[0, 2] = 0
        for before, after, row in zip(best, best[1:], emitted, strict=False):
            after[2:] = np.maximum(np.maximum(before[2:], before[1:-1]), before[:-2] + skip_cost) + row
        state = len(states) - 1 - int(best[-1, -2] > best[-1, -1])
        path = np.empty(count, int)
        for frame in reversed(range(count)):
            path[frame] = state
            skipped, stepped, stayed = best[frame, state : state + 3]
            state -= 2 if skips[state] and skipped > max(stepped, stayed) else int(stepped > stayed)
        characters = np.arange(1, len(states), 2)
        return np.column_stack([path.searchsorted(characters), path.searchsorted(characters, "right")])


@lru_cache(16)
def classes(alphabet: str) -> dict[str, int]:
    return {character: label for label, character in enumerate(alphabet, 1)}


def encode(text: str, alphabet: str) -> np.ndarray:
    known = classes(alphabet)
    return np.array([known.get(character, len(alphabet) + 1) for character in text], int)


def frames_needed(labels: np.ndarray) -> int:
    """A doubled letter needs a blank between its halves."""
    return len(labels) + int((labels[1:] == labels[:-1]).sum())


def with_blanks(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels with a blank around each, and whether each state may be entered from two states back."""
    states = np.zeros(2 * len(labels) + 1, int)
    states[1::2] = labels
    skips = np.zeros(len(states), bool)
    skips[3::2] = labels[1:] != labels[:-1]
    return states, skips


@dataclass(frozen=True)
class _Trie:
    """Node 0 is the empty prefix."""

    labels: np.ndarray
    parents: np.ndarray
    ends: np.ndarray

    def log_likelihoods(self, probabilities: np.ndarray) -> np.ndarray:
        size = len(self.labels)
        # A prefix's mass, then only the part of it that ends in a blank: all that a repeated letter may follow.
        mass = np.zeros(2 * size)
        total, blank = mass[:size], mass[size:]
        total[0] = blank[0] = 1
        letter = np.zeros(size)
        sources = self.parents + size * (self.labels == self.labels[self.parents])
        log_scale = 0.0
        for frame, row in enumerate(probabilities, 1):
            letter += mass.take(sources)
            letter *= row.take(self.labels)
            letter[0] = 0
            np.multiply(total, row[0], out=blank)
            np.add(letter, blank, out=total)
            if frame % RESCALE_EVERY == 0:
                peak = total.max()
                mass /= peak
                letter /= peak
                log_scale += np.log(peak)
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(total[self.ends]) + log_scale, IMPOSSIBLE)


def trie(texts: tuple[str, ...], alphabet: str) -> _Trie:
    # Short lists come and go, and must not push a lexicon out of the cache.
    return (_compile if len(texts) > 100 else _compile.__wrapped__)(texts, alphabet)


@lru_cache(16)
def _compile(texts: tuple[str, ...], alphabet: str) -> _Trie:
    known = classes(alphabet)
    nodes: dict[tuple[int, int], int] = {(0, 0): 0}
    ends = []
    for text in texts:
        node = 0
        for character in text:
            node = nodes.setdefault((node, known.get(character, len(alphabet) + 1)), len(nodes))
        ends.append(node)
    parents, labels = np.array(list(nodes)).T.copy()
    return _Trie(labels, parents, np.array(ends, int))
