"""What the graph of likeness says of recorded writers. `writer` numbers each item's, or is -1."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from curate.style.groups import contracted

# Fewer items than this do not show what a writer's hand is.
FEWEST_ITEMS = 4


def misplaced_evidence(graph: sparse.csr_array, writer: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Items, the other writer that each is most like, and a row of evidence that it is that writer's."""
    known = np.flatnonzero(writer >= 0)
    sizes = np.bincount(writer[known])
    votes = (graph @ sparse.csr_array((np.ones(len(known)), (known, writer[known])), (len(writer), len(sizes)))).tocoo()
    is_own = votes.col == writer[votes.row]
    own = np.bincount(votes.row[is_own], votes.data[is_own], len(writer))
    order = np.flatnonzero(~is_own)[np.argsort(votes.data[~is_own], kind="stable")]
    other, most = np.full(len(writer), -1), np.zeros(len(writer))
    other[votes.row[order]], most[votes.row[order]] = votes.col[order], votes.data[order]
    items = known[(other[known] >= 0) & (sizes[writer[known]] >= FEWEST_ITEMS)]
    # A writer whose items are seldom like each other may have several styles.
    share = own / (votes.sum(axis=1) + 0.5)
    coherence = (np.bincount(writer[known], share[known])[writer[items]] - share[items]) / (sizes[writer[items]] - 1)
    # A true stranger is as much at home among the other writer's items as they are.
    usual = np.bincount(writer[known], own[known]) / sizes.clip(1)
    columns = [np.log(own[items] + 0.05), np.log(most[items] + 0.05), np.log(usual[other[items]] + 0.05), coherence]
    return items, other[items], np.column_stack([*columns, most[items] / (votes.sum(axis=1)[items] + 0.5)])


def shared_hand_evidence(graph: sparse.csr_array, writer: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of writers, the one with fewer items first, and a row of evidence that they are one hand."""
    known = np.flatnonzero(writer >= 0)
    sizes, volumes = np.bincount(writer[known]), np.bincount(writer[known], (graph @ (writer >= 0))[known])
    links = contracted(graph, writer).tocoo()
    ordered = (sizes[links.row] < sizes[links.col]) | ((sizes[links.row] == sizes[links.col]) & (links.row < links.col))
    kept = ordered & (sizes[links.row] >= FEWEST_ITEMS)
    small, large, shared = links.row[kept], links.col[kept], links.data[kept]
    if_one = volumes[small] * volumes[large] / (volumes[small] + volumes[large])
    ratio = np.minimum(shared / (if_one + 0.5), 1)
    return small, large, np.column_stack([ratio, np.log(ratio + 0.05), np.log(0.05 + shared / sizes[small])])


def probability(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By a logistic model, whose last weight is its intercept."""
    return expit(rows @ weights[:-1] + weights[-1])
