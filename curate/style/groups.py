"""Groups of like handwriting, merged from the bottom up on the graph of likeness."""

import numpy as np
from scipy import sparse

from curate.style.neighbours import nearest, unit_rows

# Two groups are one hand if this share of the smaller's links leads to the other.
ONE_HAND = 0.15
# Every item has a link of this weight to itself, so that one faint link joins nothing.
SELF_LINK = 0.5
# A group is compared with so many others. The last of them shows how alike other people's hands are around there.
GROUPS_COMPARED = 6


def contracted(graph: sparse.csr_array, group: np.ndarray) -> sparse.csr_array:
    """The links between groups, without those within one. Negative groups are dropped."""
    kept = np.flatnonzero(group >= 0)
    member = sparse.csr_array(
        (np.ones(len(kept), np.float32), (group[kept], kept)), (group.max(initial=-1) + 1, len(group))
    )
    links = (member @ graph @ member.T).tocoo()
    apart = links.row != links.col
    return sparse.csr_array((links.data[apart], (links.row[apart], links.col[apart])), links.shape)


def merged(
    graph: sparse.csr_array, start: np.ndarray, *, least: float = ONE_HAND, largest: float = np.inf, fewest: int = 1
) -> np.ndarray:
    """Each item's group, from 0. Items that share a `start` stay together.

    In each round, groups that are each other's best are joined: best by their link over the product of all their links,
    which takes small groups first. No group grows past `largest` items, and merging stops at `fewest` groups.
    """
    group = np.unique(start, return_inverse=True)[1]
    sizes = np.bincount(group)
    volumes = np.bincount(group, graph.sum(axis=1)) + SELF_LINK * sizes
    links = contracted(graph, group)
    while len(sizes) > fewest:
        pairs = links.tocoo()
        a, b, weight = pairs.row, pairs.col, pairs.data
        allowed = (weight > least * np.minimum(volumes[a], volumes[b])) & (sizes[a] + sizes[b] <= largest) & (a < b)
        a, b, weight = a[allowed], b[allowed], weight[allowed]
        if not len(a):
            break
        order = np.argsort(-weight / (volumes[a] * volumes[b]), kind="stable")
        a, b, places = a[order], b[order], np.arange(len(order))
        best = np.full(len(sizes), len(order))
        np.minimum.at(best, a, places)
        np.minimum.at(best, b, places)
        mutual = np.flatnonzero((best[a] == places) & (best[b] == places))[: len(sizes) - fewest]
        joined = np.arange(len(sizes))
        joined[b[mutual]] = a[mutual]
        joined = np.unique(joined, return_inverse=True)[1]
        group, links = joined[group], contracted(links, joined)
        sizes, volumes = np.bincount(joined, sizes), np.bincount(joined, volumes)
    return group


def settled(graph: sparse.csr_array, group: np.ndarray, unit: np.ndarray, rounds: int = 3) -> np.ndarray:
    """`group`, once each unit has moved to the group that it has most links with. Early merges are often wrong."""
    links = contracted(graph, unit)
    own = np.zeros(links.shape[0], int)
    own[unit] = group
    places = np.arange(len(own))
    for _ in range(rounds):
        member = sparse.csr_array((np.ones(len(own)), (places, own)))
        # A unit's own items vote for staying.
        votes = (links @ member + member * (SELF_LINK * np.bincount(unit) ** 2)[:, None]).tocoo()
        order = np.lexsort((votes.data, votes.row))
        own[votes.row[order]] = votes.col[order]
    return np.unique(own[unit], return_inverse=True)[1]


def hands(graph: sparse.csr_array, unit: np.ndarray) -> np.ndarray:
    """Each item's group, meant to be one hand. Items that share a `unit` stay together."""
    # Squared, so that many faint links do not add up to one hand.
    unit, graph = np.unique(unit, return_inverse=True)[1], graph.power(2)
    return merged(graph, settled(graph, merged(graph, unit), unit))


def similar_groups(group: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of groups whose mean shapes are near, and how near: 0 as for any neighbour, 1 if they are the same."""
    kept = np.flatnonzero(group >= 0)
    means = sparse.csr_array(
        (np.ones(len(kept), np.float32), (group[kept], kept)), (group.max() + 1, len(group))
    ) @ shapes.astype(np.float32)
    present = np.flatnonzero(means.any(axis=1))
    if len(present) < 3:
        return present[:0], present[:0], np.empty(0)
    others, cosines = nearest(unit_rows(means[present]), min(GROUPS_COMPARED, len(present) - 1))
    usual = cosines[:, -1].clip(0)
    floor = (usual[:, None] + usual[others]) / 2
    nearness = ((cosines - floor) / (1 - floor + 1e-6)).clip(0).ravel()
    pairs = np.sort([np.repeat(present, others.shape[1]), present[others.ravel()]], axis=0)
    (first, second), once = np.unique(pairs, axis=1, return_index=True)
    return first, second, nearness[once]


def group_links(graph: sparse.csr_array, group: np.ndarray, shapes: np.ndarray) -> sparse.csr_array:
    """A change of pen parts a hand into groups that share no neighbours, though their mean shapes stay alike.

    Such groups get as much link as they would share if they were one, times the square of their nearness.
    """
    if not graph.nnz:
        return graph
    sizes = np.bincount(group)
    first, second, nearness = similar_groups(np.where(sizes[group] > 2, group, -1), shapes)
    volumes = np.bincount(group, graph.sum(axis=1))
    weights = nearness**2 * volumes[first] * volumes[second] / (volumes[first] + volumes[second])
    # The link is spread over the groups' items, so that each of them has a share.
    counts = np.maximum(sizes[first], sizes[second])
    pair = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(pair)) - (counts.cumsum() - counts)[pair]
    members, starts = np.argsort(group, kind="stable"), sizes.cumsum() - sizes
    ends = tuple(members[starts[side[pair]] + step % sizes[side[pair]]] for side in (first, second))
    half = sparse.csr_array(((weights / counts)[pair].astype(np.float32), ends), graph.shape)
    return half + half.T
