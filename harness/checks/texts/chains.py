"""Shifted and swapped rows: which other text a suspect's image shows, and the chains that such links form."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from curate.audit.contract import LISTED, Finding
from curate.parallel import batched

NEIGHBOURS = 3
MOST_POOLED = 5000
OFFERS = 3
# A text is tried on an image only if it is this near to the reading, and nearer than the image's own text.
FARTHEST = 0.5
# A low score is enough to try other rows' texts on an image.
SUSPECTED = 0.1
# An image plainly shows another row's text if its reading is nearer to that than to its own by so large a share,
# and the text is too long for chance. It then has at least this score.
PLAINLY, SHORTEST, PLAIN_SCORE = 0.3, 10, 0.8
CHAIN_CEILING = 0.9995
Pair = tuple[int, int]


def link(
    found: Sequence[Finding], texts: Sequence[str], readings: Sequence[str], fit: Callable[[list[Pair]], list[bool]]
) -> None:
    """Suggest another row's text where it fits a suspect's image, and give the findings of a chain one score.

    The rows are in the order of the truth. `fit` says, for pairs of rows, whether the first's image shows the
    second's text.
    """
    suspects = {row for row, finding in enumerate(found) if finding.score >= SUSPECTED}
    # A text that a small error explains is the image's own, though another row may have the same.
    astray = {row for row in suspects if found[row].evidence.get("slip") in ("several", "unrelated")}
    offered = offers(texts, readings, sorted(astray, key=lambda row: (-found[row].score, row)))
    fits = dict(zip(sorted(offered), fit(sorted(offered)), strict=True))
    links = one_each([pair for pair in offered if fits[pair]])
    for row, other in links.items():
        own, nearer = (Levenshtein.normalized_distance(readings[row], texts[at]) for at in (row, other))
        if own - nearer >= PLAINLY and len(texts[other]) >= SHORTEST:
            found[row].score, found[row].listed = max(found[row].score, PLAIN_SCORE), True
            astray.add(row)
    # Neighbours' texts may be so alike that a shift raises no score, until another image claims the row's own text.
    members = astray | (suspects & links.keys())
    for row in list(members):
        while (row := links.get(row, -1)) in links and row not in members:
            members.add(row)
    links = {row: other for row, other in links.items() if row in members}
    chains = chains_of(links, members)
    for row in links.keys() & astray.union(*chains):
        other = links[row]
        finding, owner = found[row], found[other]
        finding.suggested, finding.related = owner.given, owner.id * (owner.id != finding.id)
        finding.reason = f"the image shows the text of {_name(owner)}"
        finding.evidence = {"candidates": list(dict.fromkeys([owner.given, *finding.evidence.get("candidates", ())]))}
    for chain in chains:
        # Its links stand or fall together, so one high score vouches for the rest.
        score = CHAIN_CEILING * (1 - float(np.prod([1 - found[row].score for row in chain])))
        what = "swapped" if len(chain) == 2 and links.get(chain[1]) == chain[0] else "shifted"
        for finding in (found[row] for row in chain):
            # The last of a run is left to a person if its image cannot be read surely.
            finding.chain = _name(found[min(chain)]) if finding.suggested else ""
            finding.score, finding.listed = score, score >= LISTED
            finding.reason += f"; one of {len(chain):,} {what} texts"


def offers(texts: Sequence[str], readings: Sequence[str], astray: Sequence[int]) -> list[Pair]:
    """Pairs of a row and another whose text its image may show, likeliest first.

    Every row is offered its neighbours' texts. Those that are `astray` are offered each other's too.
    """
    pool = list(astray[:MOST_POOLED])
    alike: dict[int, list[int]] = {}
    for batch in batched(pool, 500):
        queries, choices = [readings[row] for row in batch], [texts[row] for row in pool]
        distances = process.cdist(queries, choices, scorer=Levenshtein.normalized_distance, score_cutoff=FARTHEST)
        for row, own in zip(batch, distances, strict=True):
            alike[row] = [pool[at] for at in np.argsort(own, kind="stable")[: OFFERS + 1]]

    found = []
    for row in (row for row, text in enumerate(texts) if text != readings[row]):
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


def one_each(fitting: Sequence[Pair]) -> dict[int, int]:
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


def _name(finding: Finding) -> str:
    return f"{finding.id}#{finding.region}" if finding.region else finding.id
