"""Matching two sequences of words by their spelling alone, for where boxes cannot tell which word is which."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import LCSseq, Levenshtein

Group = tuple[Sequence[int], Sequence[int]]
"""Indexes of true words and of the predicted words that stand for them. Either side may be empty."""

# How many true and predicted words one group may take.
SHAPES = ((1, 1), (1, 0), (0, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 4), (4, 1))
# In characters. It makes a split or a merge win only where it explains more letters.
COST_OF_A_JOIN = 0.6
# A stretch this large without one word in common is noise, and is paired off in order.
MAX_CELLS = 2500


def align(true: Sequence[str], predicted: Sequence[str]) -> list[Group]:
    """Groups that hold every word once: equal words in order, then equal words that moved, then the nearest."""
    blocks = [(block.a, block.b, block.size) for block in LCSseq.editops(true, predicted).as_matching_blocks()]
    gaps = [
        (range(first[0] + first[2], second[0]), range(first[1] + first[2], second[1]))
        for first, second in pairwise([(0, 0, 0), *blocks])
    ]
    spare: defaultdict[str, deque[int]] = defaultdict(deque)
    for _, theirs in gaps:
        for index in theirs:
            spare[predicted[index]].append(index)
    moved = {index: spare[true[index]].popleft() for ours, _ in gaps for index in ours if spare.get(true[index])}
    taken = set(moved.values())
    groups: list[Group] = [((index,), (other,)) for index, other in moved.items()]
    unmatched = spare.keys() | {true[index] for ours, _ in gaps for index in ours}

    left: list[int] = []
    right: list[int] = []
    for (ours, theirs), (start, other, size) in zip(gaps, blocks, strict=True):
        left += [index for index in ours if index not in moved]
        right += [index for index in theirs if index not in taken]
        # A lone word that has an unmatched twin may have been paired with the wrong one. Its neighbours decide.
        if size == 1 and true[start] in unmatched and len(left) * len(right) < MAX_CELLS / 10:
            left.append(start)
            right.append(other)
            continue
        if left or right:
            groups += _nearest(left, right, true, predicted)
            left, right = [], []
        groups += [((start + step,), (other + step,)) for step in range(size)]
    return groups


def out_of_order(positions: Sequence[int]) -> set[int]:
    """The indexes of the fewest positions that must move for all to ascend."""
    ends: list[int] = []
    last: list[int] = []
    previous: list[int] = []
    for index, position in enumerate(positions):
        length = bisect_left(ends, position)
        previous.append(last[length - 1] if length else -1)
        ends[length : length + 1], last[length : length + 1] = [position], [index]
    moving = set(range(len(positions)))
    index = last[-1] if last else -1
    while index >= 0:
        moving.remove(index)
        index = previous[index]
    return moving


def _nearest(ours: list[int], theirs: list[int], true: Sequence[str], predicted: Sequence[str]) -> Iterator[Group]:
    """The grouping of two stretches that needs the fewest character edits."""
    if len(ours) == len(theirs) == 1 or not 0 < len(ours) * len(theirs) <= MAX_CELLS:
        yield from ((ours[i : i + 1], theirs[i : i + 1]) for i in range(max(len(ours), len(theirs))))
        return
    left, right = [true[i] for i in ours], [predicted[i] for i in theirs]
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}
    for i in range(len(left) + 1):
        for j in range(i == 0, len(right) + 1):
            best[i, j] = min(
                (best[i - n, j - m][0] + _cost(left[i - n : i], right[j - m : j]), n, m)
                for n, m in SHAPES
                if n <= i and m <= j
            )
    i, j = len(left), len(right)
    while i or j:
        _, n, m = best[i, j]
        yield ours[i - n : i], theirs[j - m : j]
        i, j = i - n, j - m


def _cost(left: list[str], right: list[str]) -> float:
    first, second = "".join(left), "".join(right)
    if not (first and second):
        # With the space beside it, so that a word is sooner misread than missed and made up.
        return len(first) + len(second) + 0.1
    distance = Levenshtein.distance(first, second)
    joins = len(left) + len(right) - 2
    if joins and 2 * distance > max(len(first), len(second)):
        return float("inf")
    return distance + joins * COST_OF_A_JOIN
