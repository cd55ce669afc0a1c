"""Dynamic programming over a line's pieces: every way to join them into characters, and what each way says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.learning.ctc import IMPOSSIBLE, encode, trie

# The weight of a character that the alphabet lacks, against all that it has; and of one that has no piece to itself.
UNKNOWN, UNSEEN = 1e-4, 1e-6


@dataclass(frozen=True)
class Lattice:
    """Called with texts, it gives the log probability of each. Arrays have an entry for each piece."""

    alphabet: str
    probabilities: np.ndarray
    """`[piece, more, class]`: the weight of a character that ends with this piece and starts `more` pieces earlier."""
    strays: np.ndarray
    """The weight of the piece's being no part of any character."""
    spaces: np.ndarray
    """The probability of a space after the piece, if a character ends there."""

    def __len__(self) -> int:
        return len(self.probabilities)

    def part(self, start: int, end: int) -> "Lattice":
        """Those pieces alone, as one word."""
        return Lattice(self.alphabet, self.probabilities[start:end], self.strays[start:end], np.zeros(end - start))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Sums over every way to cut, for all the texts at once along their shared prefixes."""
        tree = trie(tuple(texts), " " + self.alphabet)
        weights, free = self._even._weights, self._even._free
        most = self.probabilities.shape[1]
        # Only the last few rows of the table are needed: `recent[more]` is the row before a run of so many more pieces.
        recent = np.zeros((most, len(tree.labels)))
        recent[0, 0] = 1
        for piece in range(len(self)):
            reached = np.einsum("mn,mn->n", recent.take(tree.parents, axis=1), weights[piece].take(tree.labels, axis=1))
            reached += self._even.strays[piece] * recent[0]
            recent[1:] = recent[:-1]
            recent[0] = (1 - self.spaces[piece]) * reached + reached.take(tree.parents) * free[piece].take(tree.labels)
        with np.errstate(divide="ignore"):
            return np.clip(np.log(recent[0, tree.ends]), IMPOSSIBLE, 0)

    def align(self, text: str) -> tuple[np.ndarray, float]:
        """Each character's first piece and the one after its last, on the best way to spell `text`; and its log weight.

        A space has no pieces, and nor has a character that the cuts left none for.
        """
        labels = encode(text, " " + self.alphabet)
        count, most = self.probabilities.shape[:2]
        with np.errstate(divide="ignore"):
            weights, free = np.log(self._even._weights[:, :, labels]), np.log(self._even._free[:, labels])
            strays, unspaced = np.log(self._even.strays), np.log1p(-self.spaces)
        best = np.full((most + count, len(labels) + 1), -np.inf)
        best[most - 1, 0] = 0
        moves, inserted = np.zeros((2, count, len(labels) + 1), int)
        options = np.full((most + 1, len(labels) + 1), -np.inf)
        for piece in range(count):
            options[0] = best[most + piece - 1] + strays[piece]
            options[1:, 1:] = best[piece : piece + most, :-1][::-1] + weights[piece]
            moves[piece], reached = options.argmax(axis=0), options.max(axis=0)
            best[most + piece] = stayed = reached + unspaced[piece]
            best[most + piece, 1:] = np.maximum(stayed[1:], reached[:-1] + free[piece])
            inserted[piece] = best[most + piece] > stayed
        spans, at, end = np.zeros((len(labels), 2), int), len(labels), count
        while end and at and np.isfinite(best[-1, -1]):
            if inserted[end - 1, at]:
                at -= 1
                spans[at] = end
            if size := moves[end - 1, at]:
                at -= 1
                spans[at] = end - size, end
            end -= max(size, 1)
        return spans, float(best[-1, -1])

    @cached_property
    def posteriors(self) -> np.ndarray:
        """Like `probabilities`, but the probability of each character and place, given the whole line."""
        runs = self._even.probabilities.sum(axis=2)
        runs[:, 0] += self._even.strays
        onward = np.zeros(len(self) + runs.shape[1])
        onward[len(self)] = 1
        for piece in reversed(range(len(self))):
            ahead = np.diagonal(runs[piece:])
            onward[piece] = ahead @ onward[piece + 1 : piece + 1 + len(ahead)]
        return self._even.probabilities * onward[1 : len(self) + 1, None, None]

    def covering(self, piece: int) -> np.ndarray:
        """For each class, the probability that this piece is part of such a character."""
        later = self.posteriors[piece : piece + self.probabilities.shape[1]]
        return np.einsum("pmc,pm->c", later, np.triu(np.ones(later.shape[:2])))

    @cached_property
    def _even(self) -> "Lattice":
        """The same, scaled so that all the ways to reach any piece's end add up to 1. Nothing then underflows."""
        runs, most = self.probabilities.sum(axis=2), self.probabilities.shape[1]
        scales, totals = np.zeros(runs.shape), np.full(most + len(self), -np.inf)
        totals[most - 1] = 0
        for piece in range(len(self)):
            before = np.exp(totals[piece : piece + most][::-1] - totals[piece + most - 1])
            gain = before @ runs[piece] + self.strays[piece]
            scales[piece], totals[piece + most] = before / gain, totals[piece + most - 1] + np.log(gain)
        return replace(self, probabilities=self.probabilities * scales[..., None], strays=self.strays * scales[:, 0])

    @cached_property
    def _weights(self) -> np.ndarray:
        """`probabilities` by the classes of `encode`: no character, the space, the alphabet, and any other."""
        none = np.zeros((*self.probabilities.shape[:2], 2))
        return np.concatenate(
            [none, self.probabilities, UNKNOWN * self.probabilities.sum(axis=2, keepdims=True)], axis=2
        )

    @cached_property
    def _free(self) -> np.ndarray:
        """By the same classes, the weight of a character that follows the piece and takes up none."""
        free = np.full((len(self), len(self.alphabet) + 3), UNSEEN)
        free[:, 0], free[:, 1] = 0, np.maximum(self.spaces, UNSEEN)
        return free
