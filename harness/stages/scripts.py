"""What the recognizers share for other scripts. They work in visual order, and convert what they give out."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from curate.core.bidi import has_right_to_left, to_logical, to_visual
from curate.core.text import graphemes, is_plain
from harness.stages.protocols import Likelihood, Recognition


def is_latin_alphabet(characters: Iterable[str]) -> bool:
    """Whether most of the different letters are Latin. With no letters, it is not."""
    names = [unicodedata.name(letter, "") for letter in set(characters) if letter.isalpha()]
    return 2 * sum(name.startswith("LATIN") for name in names) > len(names)


def runs_right_to_left(counts: Mapping[str, int]) -> bool:
    """Whether most letters do, in the texts whose runs of characters a language model has counted."""
    directions: Counter[str] = Counter()
    for run, count in counts.items():
        directions[unicodedata.bidirectional(run[-1])] += count
    return directions["R"] + directions["AL"] > directions["L"]


def in_logical_order(read: Recognition, right_to_left: bool = False) -> Recognition:
    """A recognition that was made in visual order. Its frames still run from left to right.

    `right_to_left` says that a line of mixed directions runs so. Otherwise most of its words decide.
    """
    if read.spans and not is_plain(read.text):
        read = replace(read, spans=_by_grapheme(read.text, read.spans))
    if not has_right_to_left(read.alphabet):
        return read
    direction = right_to_left or None
    text, sources = to_logical(read.text, direction)
    return replace(
        read,
        text=text,
        confidences=[read.confidences[at] for at in sources],
        spans=[read.spans[at] for at in sources],
        alternatives=[(to_logical(other, direction).text, share) for other, share in read.alternatives],
        likelihood=read.likelihood and LogicalLikelihood(read.likelihood),
    )


@dataclass(frozen=True)
class LogicalLikelihood:
    """Of texts in logical order. A text does not say which way its line runs, so the better of the two counts."""

    visual: Likelihood

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        # Short lists come and go, and must not push a lexicon out of the cache.
        layouts, owners = (_layouts if len(texts) > 100 else _layouts.__wrapped__)(tuple(texts))
        best = np.full(len(texts), -np.inf)
        np.maximum.at(best, owners, self.visual(layouts))
        return best

    @property
    def extent(self) -> tuple[float, float]:
        return getattr(self.visual, "extent", (0.0, 1.0))


def layouts_of(text: str) -> list[str]:
    """The ways in which a line may stand on the paper, the likelier first. Only one of mixed directions has two."""
    usual = to_visual(text).text
    if not has_right_to_left(text) or "L" not in map(unicodedata.bidirectional, text):
        return [usual]
    return list(dict.fromkeys([usual, to_visual(text, True).text, to_visual(text, False).text]))


@lru_cache(4)
def _layouts(texts: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    found = [(layout, owner) for owner, text in enumerate(texts) for layout in layouts_of(text)]
    return tuple(layout for layout, _ in found), np.array([owner for _, owner in found], int)


def _by_grapheme(text: str, spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """A letter and its marks share one place."""
    joined: list[tuple[float, float]] = []
    for cluster in graphemes(text):
        starts, ends = zip(*spans[len(joined) : len(joined) + len(cluster)], strict=True)
        joined += [(min(starts), max(ends))] * len(cluster)
    return joined
