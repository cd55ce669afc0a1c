"""Cutting a graph of likeness into parts. Like `assignment`, it knows nothing of stores.

Units are merged into a few dozen groups, and those are dealt so that little likeness crosses between parts. Each unit
then moves to the part that its neighbourhood is in, and those that still lean towards another part are set aside.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from curate.splits.assignment import FREE, RESTARTS, Problem, assign
from curate.style.groups import ONE_HAND, SELF_LINK, contracted, hands, merged

GROUPS = 48
# What cutting every link would cost, beside a class gap of 1.
LINKS_WEIGHT = 10.0
# How far likeness is followed from neighbour to neighbour, and how much of it is kept at each step.
STEPS, KEPT = 8, 0.8
# A unit is between parts if this share of its likeness leads to another. Only so much of a part is set aside.
BETWEEN, MOST_ASIDE = 0.02, 0.13


@dataclass(frozen=True)
class Links:
    """Items by items, symmetric."""

    near: sparse.csr_array
    """Between neighbours: the probability of one hand."""
    wide: sparse.csr_array
    """Those, and the vaguer links between groups."""

    def among(self, items: np.ndarray) -> "Links":
        return Links(self.near[items][:, items], self.wide[items][:, items])

    def without(self, known: np.ndarray) -> "Links":
        """Without the links between two `known` items."""
        if not known.any():
            return self
        chosen = sparse.diags_array(known, dtype=np.float32)
        return Links(*(sparse.csr_array(graph - chosen @ graph @ chosen) for graph in (self.near, self.wide)))


def cut(
    links: Links,
    rows: np.ndarray,
    problem: Problem,
    seed: int = 0,
    *,
    into: int | None = None,
    restarts: int = RESTARTS,
) -> np.ndarray:
    """Each unit's part. `rows` gives each item's unit in `problem`.

    With `into`, every hand that is not in a part already goes to that one.
    """
    fixed = np.full(len(problem.sizes), FREE) if problem.fixed is None else problem.fixed
    parts, free = len(problem.shares), np.flatnonzero(fixed[rows] == FREE)
    graph, inner = links.wide, links.near[free][:, free]
    hand, largest = hands(inner, rows[free]), problem.shares.min() * len(rows) / 2
    if len(free) == len(rows) and (
        hand.max() + 1 < parts or np.bincount(hand).max() > problem.shares.max() * len(rows)
    ):
        # One hand is most of the items, and must be cut too. The estimate will show it.
        hand = merged(inner, rows, largest=largest)
    group = _following(links.near, fixed[rows], free, hand, parts)
    if len(loose := free[group[free] >= parts]):
        fewest = max(GROUPS, 4 * parts)
        group[loose] = parts + merged(graph[loose][:, loose], group[loose], least=0, largest=largest, fewest=fewest)
    numbers, group = np.unique(group, return_inverse=True)
    of_unit = np.zeros(len(fixed), int)
    of_unit[rows] = group
    member = sparse.csr_array((np.ones(len(fixed)), (of_unit, np.arange(len(fixed)))))
    grouped = replace(
        problem,
        sizes=np.bincount(group),
        classes=member @ problem.classes,
        fixed=np.where(numbers < parts, numbers, FREE if into is None else into),
        needed=None,
        staying=None if problem.staying is None else member @ problem.staying,
        links=contracted(graph, group) * (2 * LINKS_WEIGHT / (graph.sum() + SELF_LINK * len(rows))),
    )
    dealt = assign(grouped, seed, restarts=restarts)[of_unit]
    part = np.where(fixed == FREE, leanings(links.near, rows, dealt, parts).argmax(1), fixed)
    return np.where(_essential(problem, dealt, part), dealt, part)


def between(links: Links, rows: np.ndarray, problem: Problem, part: np.ndarray, loose: np.ndarray) -> np.ndarray:
    """Which of the `loose` units are better left out."""
    doubt = 1 - leanings(links.near, rows, part, len(problem.shares))[np.arange(len(part)), part]
    aside = np.zeros(len(part), bool)
    for place in range(len(problem.shares)):
        own = np.flatnonzero(loose & (part == place))
        own = own[np.argsort(-doubt[own], kind="stable")]
        sizes = problem.sizes[own]
        aside[own] = (doubt[own] > BETWEEN) & (sizes.cumsum() <= np.ceil(MOST_ASIDE * sizes.sum()))
    return aside & ~_essential(problem, part, np.where(aside, FREE, part))


def leanings(graph: sparse.csr_array, rows: np.ndarray, part: np.ndarray, parts: int) -> np.ndarray:
    """Units by parts: where a short random walk along the links ends. A unit with no links stays where it is."""
    member = sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
    # Squared, as for `hands`.
    start, graph = np.eye(parts, dtype=np.float32)[part[rows]], graph.power(2)
    degrees, found = graph.sum(axis=1)[:, None] + SELF_LINK, start
    for step in range(STEPS):
        found = (graph @ found + SELF_LINK * start) / degrees
        found = member @ (found * degrees) / (member @ degrees)
        if step < STEPS - 1:
            found = KEPT * found[rows] + (1 - KEPT) * start
    return found


def _following(
    graph: sparse.csr_array, fixed: np.ndarray, free: np.ndarray, hand: np.ndarray, parts: int
) -> np.ndarray:
    """Each item's group. The first `parts` are the placed items, with the new hands that are theirs."""
    group = fixed.copy()
    group[free] = parts + hand
    links = contracted(graph, group)[:, :parts].toarray()
    volumes = np.bincount(group, graph.sum(axis=1) + SELF_LINK)
    follows = links.sum(1) > 2 * ONE_HAND * volumes
    follows[:parts] = False
    return np.where(follows[group], links.argmax(1)[group], group)


def _essential(problem: Problem, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The units that must stay as they were, or a part would be empty or training would lack a class."""
    needed = ~np.isin(before, after)
    if problem.training is not None:
        lacking = problem.classes[after == problem.training].sum(axis=0) == 0
        needed |= (before == problem.training) & (problem.classes @ lacking > 0)
    return needed
