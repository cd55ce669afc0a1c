"""Finding any of a hundred thousand words anywhere in a line's frames, in a few milliseconds.

Letter pairs pick a shortlist. Each word on it is then aligned with the frames, and its likelihood is compared with
that of arbitrary text in the same place. A long word that fits is thus stronger evidence than a short one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.mail.parsing.posteriors import SYMBOLS, Posteriors

# Minus the log of the probability of each character of arbitrary text.
CHARACTER_COST = 2.7
# The price of a letter that is not there at all, in words of at least so many.
DROP_COST, DROPS_FROM = 3.5, 4
SHORTLIST, LONG_LIST = 150, 1500
# At first, only words within so many times the length of the line's own reading are tried.
LONGER = 1.25
ABSENT_PAIR = 0.004
# Alignment scores are integers: STEPS to a nat, above low bits that carry the frame where the word began.
STEPS, START_BITS = 64, 16
NEVER = -(2**60)


@dataclass(frozen=True)
class Hits:
    """Words found in a line, as parallel arrays."""

    words: np.ndarray
    ratios: np.ndarray
    """Log likelihood ratios against arbitrary text."""
    starts: np.ndarray
    ends: np.ndarray
    """Positions in the line's own reading, half-open."""


class Lexicon:
    def __init__(self, words: Sequence[str], log_priors: np.ndarray, always: np.ndarray) -> None:
        """`words` are two or more of SYMBOLS. Those at the indexes `always` are on every shortlist."""
        codes = np.zeros(128, np.intp)
        codes[[ord(symbol) for symbol in SYMBOLS]] = range(len(SYMBOLS))
        self._symbols = codes[np.frombuffer("".join(words).encode("ascii"), np.uint8)]
        self._lengths = np.fromiter(map(len, words), np.intp, len(words))
        self._offsets = np.cumsum(self._lengths) - self._lengths
        # With the longest words first, those that have a pair at any one position come first too.
        self._order = np.argsort(-self._lengths, kind="stable")
        pairs, starts = self._symbols[:-1] * len(SYMBOLS) + self._symbols[1:], self._offsets[self._order]
        self._pairs = [pairs[starts[: (self._lengths > at + 1).sum()] + at] for at in range(self._lengths.max() - 1)]
        self._prior_scores = 0.5 * log_priors[self._order].astype(np.float32)
        self._always = always

    def spot(self, line: Posteriors, thorough: bool = False) -> Hits:
        """The words that fit somewhere in the line at all well, each at its best place."""
        longest = len(line.probabilities) * 2 + 3 if thorough else int(LONGER * len(line.text)) + 3
        always = self._always[self._lengths[self._always] <= longest]
        words = np.union1d(self._shortlist(line, LONG_LIST if thorough else SHORTLIST, longest), always)
        ratios, first, last = self._align(line, words)
        starts = line.runs[:, 1].searchsorted(first, "right")
        ends = line.runs[:, 0].searchsorted(last, "right")
        kept = (ratios > -6) & (ends > starts)
        return Hits(words[kept], ratios[kept], starts[kept], ends[kept])

    def _shortlist(self, line: Posteriors, size: int, longest: int) -> np.ndarray:
        probabilities = line.softened
        # The probability that each symbol is the latest one written before each frame.
        latest = np.zeros_like(probabilities)
        for frame in range(1, len(probabilities)):
            latest[frame] = probabilities[frame - 1] + probabilities[frame - 1, 0] * latest[frame - 1]
        pair_scores = np.log(np.minimum(latest.T @ probabilities, 1) + ABSENT_PAIR, dtype=np.float32) + CHARACTER_COST
        first = len(self._pairs[longest - 1]) if longest <= len(self._pairs) else 0
        scores = self._prior_scores[first:].copy()
        for pairs in self._pairs:
            if len(pairs) > first:
                scores[: len(pairs) - first] += pair_scores.take(pairs[first:], mode="wrap")
        return self._order[first + np.argpartition(-scores, min(size, len(scores) - 1))[:size]]

    def _align(self, line: Posteriors, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word's best log ratio, and its first and last frame."""
        lengths = self._lengths[words]
        lasts = np.cumsum(lengths) - 1
        firsts = lasts + 1 - lengths
        symbols = self._symbols[np.arange(lengths.sum()) + np.repeat(self._offsets[words] - firsts, lengths)]
        doubled = np.flatnonzero(symbols[1:] == symbols[:-1]) + 1
        # Crowded letters run together, and leave no frame for one of them.
        drops = np.where(lengths >= DROPS_FROM, _scores(np.array(-DROP_COST)), NEVER)
        dropping = np.repeat(drops, lengths)
        dropping[firsts] = NEVER

        frames = np.arange(len(line.probabilities))
        logs = np.log(line.softened)
        gains = _scores(logs - _arbitrary(logs)[:, None])
        breaks = _scores(np.log(line.breaks))
        entries = breaks[line.runs[:, 1].searchsorted(frames, "right")] + frames
        exits = breaks[line.runs[:, 0].searchsorted(frames, "right")]

        on_letter, past_letter, arriving = np.full((3, len(symbols)), NEVER)
        # A word ends on its last letter, or drops that.
        endings, before_doubled = np.stack([lasts, lasts - 1]), doubled - 1
        ended = np.empty((len(frames), *endings.shape), np.int64)
        for gain, entry, row in zip(gains, entries.tolist(), ended, strict=True):
            reached = np.maximum(on_letter, past_letter)
            arriving[1:] = reached[:-1]
            arriving[doubled] = past_letter.take(before_doubled)
            arriving[firsts] = entry
            np.maximum(arriving[1:], arriving[:-1] + dropping[1:], out=arriving[1:])
            np.add(reached, gain[0], out=past_letter)
            np.maximum(on_letter, arriving, out=on_letter)
            on_letter += gain.take(symbols, mode="wrap")
            on_letter.take(endings, out=row, mode="wrap")
        finished = np.maximum(ended[:, 0], ended[:, 1] + drops) + exits[:, None]
        best = finished.max(0)
        return (best >> START_BITS) / STEPS, best & (2**START_BITS - 1), finished.argmax(0)


def _scores(logs: np.ndarray) -> np.ndarray:
    return np.rint(logs * STEPS).astype(np.int64) << START_BITS


def _arbitrary(logs: np.ndarray) -> np.ndarray:
    """What each frame adds to the log likelihood of the best arbitrary text."""
    costs = np.full(len(SYMBOLS), CHARACTER_COST)
    costs[0] = 0
    best = np.empty(len(logs))
    behind = -costs
    for frame, row in enumerate(logs):
        behind = np.maximum(behind, -costs) + row
        best[frame] = behind.max()
        behind -= best[frame]
    return best
