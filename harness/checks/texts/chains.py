"""Shifted and swapped rows: which other text a suspect's image shows, and the chains that such links form."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from curate.parallel import batched

NEIGHBOURS = 3
MOST_POOLED = 5000
OFFERS = 3
# A text is tried on an image only if it is this near to the reading, and nearer than the image's own text.
FARTHEST = 0.5


def offers(texts: Sequence[str], readings: Sequence[str], suspects: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of a suspect and a row whose text its image may show: a neighbour, or another suspect. Surest first.

    `suspects` are row numbers, likeliest first.
    """
    pool = list(suspects[:MOST_POOLED])
    alike: dict[int, list[int]] = {}
    for rows in batched(pool, 500):
        queries, choices = [readings[row] for row in rows], [texts[row] for row in pool]
        distances = process.cdist(queries, choices, scorer=Levenshtein.normalized_distance, score_cutoff=FARTHEST)
        for row, own in zip(rows, distances, strict=True):
            alike[row] = [pool[at] for at in np.argsort(own, kind="stable")[: OFFERS + 1]]

    found = []
    for row in suspects:
        near = range(max(0, row - NEIGHBOURS), min(len(texts), row + NEIGHBOURS + 1))
        distance = {
            other: Levenshtein.normalized_distance(readings[row], texts[other])
            for other in {*near, *alike.get(row, ())}
        }
        ranked = sorted(
            (own, abs(other - row), other) for other, own in distance.items() if own < min(FARTHEST, distance[row])
        )
        found += [(own, apart, row, other) for own, apart, other in ranked[:OFFERS]]
    return [(row, other) for *_, row, other in sorted(found)]


def one_each(fitting: Sequence[tuple[int, int]]) -> dict[int, int]:
    """The first pairs that give each image one text, and each text one image."""
    links: dict[int, int] = {}
    taken = set()
    for row, other in fitting:
        if row not in links and other not in taken:
            links[row] = other
            taken.add(other)
    return links


def chains_of(links: Mapping[int, int], suspects: set[int]) -> list[list[int]]:
    """Each run or ring of two or more suspects in which an image shows the next one's text.

    The last of a run has lost its text to the one before, and no other row holds its own.
    """
    chains, seen = [], set()
    for first in (*sorted(links.keys() - set(links.values())), *sorted(links)):
        chain, row = [], first
        while row in suspects and row not in seen:
            seen.add(row)
            chain.append(row)
            row = links.get(row, -1)
        if len(chain) > 1:
            chains.append(chain)
    return chains
