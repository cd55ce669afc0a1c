"""The CTC prefix beam search, which weighs the frames against a language model."""

from collections import defaultdict
from math import exp, log
from operator import itemgetter
from typing import Any

import numpy as np

from harness.learning.ctc import Frames
from harness.stages.decoding.language import Language
from harness.stages.decoding.ngrams import EDGE

BEAM = 16
# A class less likely than this in a frame is not tried there.
MIN_LOG_PROB = -8.0
MAX_CHOICES = 6
# Nor is a prefix made or kept whose odds against the best are under this.
MIN_ODDS, WIDE_MIN_ODDS = 5e-4, 2e-4

Prefix = list[Any]
"""The mass of all its paths, and of those that end in a blank; its text; its state; its last character's factor.

It is a list because the search makes a thousand for each line.
"""
Merge = tuple[float, str, str]
"""The odds of a prefix against one with the same future, and the texts of the two."""


def search(frames: Frames, language: Language, wide: bool = False) -> dict[str, float]:
    """The likeliest few texts, best first, each with its log likelihood plus its `language.score`.

    Paths that fell out of the beam are missing from the likelihoods, which are therefore a little low.
    A `wide` search finds more rivals to the best text. It suits a word or two, where no old doubts fill the beam.
    """
    min_odds, recombine = (WIDE_MIN_ODDS, False) if wide else (MIN_ODDS, bool(language.weight))
    beam: list[Prefix] = [[1.0, 1.0, EDGE, language.start, 1.0]]
    merges: list[Merge] = []
    log_scale = 0.0
    for blank, letters in _choices(frames):
        # The best prefix is brought back to a mass of 1.
        scale = beam[0][0]
        log_scale += log(scale)
        if letters:
            beam = _pruned(_grown(beam, blank / scale, letters, scale, language, min_odds), merges, min_odds, recombine)
        else:
            for prefix in beam:
                prefix[0] = prefix[1] = prefix[0] * blank / scale
    ended = {text: mass * language.step(state, EDGE)[0] ** language.weight for mass, _, text, state, _ in beam}
    best = max(ended, key=ended.__getitem__)
    for odds, loser, winner in merges:
        if best.startswith(winner):
            text = loser + best[len(winner) :]
            ended[text] = max(ended.get(text, 0), odds * ended[best])
    masses: dict[str, float] = defaultdict(float)
    for text, mass in ended.items():
        masses[text.strip(EDGE + " ")] += mass
    ranked = sorted(masses.items(), key=itemgetter(1), reverse=True)
    return {text: log(mass) + log_scale for text, mass in ranked[:BEAM] if mass}


def _choices(frames: Frames) -> list[tuple[float, list[tuple[float, str]]]]:
    """For each frame, the probability of the blank, and the characters to try with theirs, likeliest first."""
    choices: list[list[tuple[float, str]]] = [[] for _ in frames.log_probs]
    rows, labels = np.nonzero(frames.log_probs[:, 1:] > MIN_LOG_PROB)
    probabilities = np.exp(frames.log_probs[rows, labels + 1]).tolist()
    for row, label, probability in zip(rows.tolist(), labels.tolist(), probabilities, strict=True):
        choices[row].append((probability, frames.alphabet[label]))
    blanks = np.exp(frames.log_probs[:, 0].clip(-30)).tolist()
    return [(blank, sorted(own, reverse=True)[:MAX_CHOICES]) for blank, own in zip(blanks, choices, strict=True)]


def _grown(
    beam: list[Prefix],
    blank: float,
    letters: list[tuple[float, str]],
    scale: float,
    language: Language,
    min_odds: float,
) -> list[Prefix]:
    """The prefixes one frame later, best first."""
    step, weight, bonus = language.step, language.weight, exp(language.bonus)
    floor = min_odds * max(blank * scale, letters[0][0])
    grown = {text: [mass * blank, mass * blank, text, state, factor] for mass, _, text, state, factor in beam}
    for mass, after_blank, text, state, _ in beam:
        mass, last = mass / scale, text[-1]
        for probability, letter in letters:
            if (own := mass * probability) < floor:
                break
            if letter == " " and last in (" ", EDGE):
                grown[text][0] += own
                continue
            if letter == last:
                # Only a path that ends in a blank doubles the letter.
                doubled = after_blank / scale * probability
                grown[text][0] += own - doubled
                if (own := doubled) < floor:
                    continue
            if prefix := grown.get(longer := text + letter):
                prefix[0] += own * prefix[4]
            elif weight:
                likely, after = step(state, letter)
                factor = likely**weight * bonus
                grown[longer] = [own * factor, 0.0, longer, after, factor]
            else:
                grown[longer] = [own, 0.0, longer, state, 1.0]
    return sorted(grown.values(), key=itemgetter(0), reverse=True)


def _pruned(ranked: list[Prefix], merges: list[Merge], min_odds: float, recombine: bool) -> list[Prefix]:
    """Of prefixes with the same future only the best goes on, so that old doubts do not fill the beam.

    The others are noted in `merges`, to be given the winner's ending.
    """
    floor = min_odds * ranked[0][0]
    winners: dict[Any, Prefix] = {}
    for prefix in ranked:
        mass, _, text, state, _ = prefix
        if mass <= floor or len(winners) == BEAM:
            break
        winner = winners.setdefault((state[0], state[1], text[-2:]) if recombine else text, prefix)
        if winner is not prefix:
            merges.append((mass / winner[0], text, winner[2]))
    return list(winners.values())
