"""Dealing units to parts. It knows nothing of stores: units are rows of numbers.

In order of priority: no part is empty, training holds every class, sizes are as asked, and each class is shared
out as the sizes are. A vectorized deal gives a fair start. Annealing then moves and swaps units between two parts at
a time: a sum of squares, which one matrix product gives for every swap, proposes, and the true cost decides.
A handful of units are simply tried every way.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

FREE = -1

EMPTY_PART = 1e7
UNTRAINED_CLASS = 100.0
# Sizes this close count as right, so that class shares are not given up for a handful of items.
SIZE_TOLERANCE = 0.004
# Cutting through a group of like hands costs more than a slightly wrong size.
LINKED_SIZE_TOLERANCE = 0.015
SIZE_BEYOND_TOLERANCE = 30.0
SIZE_WITHIN_TOLERANCE = 0.2
MOVED_ITEMS = 3.0

EXHAUSTIVE_CELLS = 8_000_000
SCARCE_HOLDERS = 8
SAMPLE = 1024
POOL = 64
PROPOSALS = 16
TRADES_PER_POOL = 10
POOLS = 60
# With few units each one matters and local optima abound, so the search is warmer, and starts afresh several times.
FEW_UNITS = 400
RESTARTS = 8
HEAT, LINKED_HEAT = 0.05, 1.0
FEW_PARTS = 5
MIN_ROUNDS = 12


@dataclass(frozen=True)
class Problem:
    sizes: np.ndarray
    """Items in each unit."""
    classes: sparse.csr_array
    """Units by classes: how often each holds each."""
    shares: np.ndarray
    """What each part should get. They sum to 1."""
    training: int | None = 0
    """The part that must hold every class. With None the parts are folds, and two of them must hold it."""
    fixed: np.ndarray | None = None
    """Each unit's part, or FREE."""
    needed: sparse.csr_array | None = None
    """More classes, such as characters, that training must hold but that need not be shared out."""
    staying: np.ndarray | None = None
    """Units by parts: the items that are there now, and had better stay."""
    links: sparse.csr_array | None = None
    """Units by units, symmetric: the cost of putting the two in different parts."""


def assign(problem: Problem, seed: int = 0, *, restarts: int = RESTARTS) -> np.ndarray:
    """Each unit's part. Work is bounded in steps, not seconds, so the result depends on the arguments alone."""
    random = np.random.default_rng(seed)
    free = len(problem.sizes) if problem.fixed is None else int((problem.fixed == FREE).sum())
    classes = 1 + problem.classes.shape[1] + (0 if problem.needed is None else problem.needed.shape[1])
    if free < 20 and len(problem.shares) ** (free + 1) * (classes + free) <= EXHAUSTIVE_CELLS:
        return _Search(problem, random).exhaust()
    few = free <= FEW_UNITS
    pools = min(POOLS * (2 if few else 1), 3 * free)
    parts = len(problem.shares)
    rounds = max(MIN_ROUNDS, pools // (parts * (parts - 1) // 2 if parts <= FEW_PARTS else parts // 2))
    searches = []
    for _ in range(min(restarts, 1 + free // 4) if few else 1):
        search = _Search(problem, random)
        for done in range(rounds):
            if search.best_cost < 1e-9 and problem.staying is None:
                return search.best
            cooled = done / (rounds - 1)
            heat = (HEAT if problem.links is None else LINKED_HEAT) / free * (1 - cooled) ** 2 if few else 0.0
            # While it is warm the sizes may stray, or few trades could be made at all.
            size_weight = (1.0 if problem.links is None else 4.0) if few and cooled < 0.7 else SIZE_BEYOND_TOLERANCE
            for first, second in search.pairs(by_size=done % 2 == 0):
                search.trade(first, second, heat, size_weight)
        searches.append(search)
    return min(searches, key=lambda search: search.best_cost).best


def _deal(problem: Problem, classes: sparse.csr_array, shared: int, random: np.random.Generator) -> np.ndarray:
    """Line the free units up by the class that they weigh most in, and hand them out in the shares still wanted."""
    part = np.full(len(problem.sizes), FREE) if problem.fixed is None else problem.fixed.copy()
    if problem.staying is not None:
        return np.where(part == FREE, problem.staying.argmax(axis=1), part)
    if problem.training is not None and classes.nnz:
        holders = classes.tocsc()
        counts = np.diff(holders.indptr)
        untrained = classes[part == problem.training].sum(axis=0) == 0
        chosen = holders.indices[(holders.indptr[:-1] + random.integers(counts))[untrained & (counts < SCARCE_HOLDERS)]]
        part[chosen[part[chosen] == FREE]] = problem.training
    free = random.permutation(np.flatnonzero(part == FREE))
    if not len(free):
        return part
    filled = np.bincount(part + 1, problem.sizes, len(problem.shares) + 1)[1:]
    wanted = (problem.shares * problem.sizes.sum() - filled).clip(0)
    if shared:
        free = free[np.argsort(_heaviest(classes[:, :shared])[free], kind="stable")]
    # Multiples of the golden ratio spread every stretch of the line evenly over the parts.
    order = free[np.argsort((random.random() + np.arange(len(free)) * (5**0.5 - 1) / 2) % 1)]
    sizes = problem.sizes[order]
    part[order] = np.searchsorted(wanted.cumsum()[:-1] / wanted.sum(), (sizes.cumsum() - sizes / 2) / sizes.sum())
    counts = np.bincount(part, minlength=len(wanted))
    for empty in np.flatnonzero(counts == 0):
        for unit in order[counts[part[order]] > 1][:1]:
            counts[part[unit]] -= 1
            part[unit] = empty
    return part


def _heaviest(classes: sparse.csr_array) -> np.ndarray:
    """Each row's largest column, or -1. SciPy's own argmax loops over rows."""
    lengths = np.diff(classes.indptr)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    peaks = np.zeros(len(lengths))
    np.maximum.at(peaks, rows, classes.data)
    at_peak = classes.data == peaks[rows]
    heaviest = np.full(len(lengths), -1)
    np.maximum.at(heaviest, rows[at_peak], classes.indices[at_peak])
    return heaviest


class _Search:
    """Sizes are shares of all items, and each class's counts are shares of that class."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self.random, self.shares, self.training = random, problem.shares, problem.training
        units, total = len(problem.sizes), problem.sizes.sum()
        self.shared = int(np.count_nonzero(problem.classes.sum(axis=0)))
        classes = problem.classes if problem.needed is None else sparse.hstack([problem.classes, problem.needed], "csr")
        self.classes = classes[:, np.flatnonzero(classes.sum(axis=0))].astype(float)
        self.classes.data /= self.classes.sum(axis=0)[self.classes.indices]
        self.trace = self.classes.data.min(initial=1) / 2
        self.sizes, self.half_item = problem.sizes / total, 0.5 / total
        self.staying = None if problem.staying is None else problem.staying * (MOVED_ITEMS / total)
        self.free = np.arange(units) if problem.fixed is None else np.flatnonzero(problem.fixed == FREE)
        self.part = _deal(problem, self.classes, self.shared, random)
        member = sparse.csr_array((np.ones(units), (self.part, np.arange(units))), shape=(len(self.shares), units))
        self.held = (member @ self.classes).toarray()
        self.filled = member @ self.sizes
        # Everything in the cost but the sizes, whose weight varies.
        self.cost = float(self._class_cost(self.held[:, None], self.shared)[0])
        self.links, self.tolerance = problem.links, SIZE_TOLERANCE
        if self.links is not None:
            self.tolerance = LINKED_SIZE_TOLERANCE
            self.cost += float(self._link_cost(self.part[None])[0])
        self.best, self.best_cost = self.part.copy(), self._whole_cost()

    def exhaust(self) -> np.ndarray:
        """The best of all ways to place the free units. The seed breaks ties."""
        parts, free = len(self.shares), self.free
        ways = self.random.permutation(parts ** len(free))[:, None] // parts ** np.arange(len(free)) % parts
        moves = np.stack([(ways == part).astype(float) - (self.part[free] == part) for part in range(parts)])
        costs = self._class_cost(self.held[:, None] + moves @ self.classes[free].toarray(), self.shared)
        costs += self._size_cost(self.filled[:, None] + moves @ self.sizes[free], SIZE_BEYOND_TOLERANCE)
        if self.staying is not None:
            costs -= self.staying[free, ways].sum(axis=1)
        if self.links is not None:
            whole = np.tile(self.part, (len(ways), 1))
            whole[:, free] = ways
            costs += self._link_cost(whole)
        self.part[free] = ways[costs.round(9).argmin()]
        return self.part

    def pairs(self, by_size: bool) -> list[list[int]]:
        """A round of trading partners: all pairs of a few parts, else the fullest with the emptiest, or any two."""
        parts = len(self.shares)
        if parts <= FEW_PARTS:
            return self.random.permutation(list(combinations(range(parts), 2))).tolist()
        order = np.argsort(self.filled - self.shares, kind="stable") if by_size else self.random.permutation(parts)
        return np.column_stack([order, order[::-1]])[: parts // 2].tolist()

    def trade(self, first: int, second: int, heat: float, size_weight: float) -> None:
        """Several moves or swaps between two parts, among a pool of their units."""
        pool = self._pool(first, second)
        rows = self.classes[pool]
        columns, compact = np.unique(rows.indices, return_inverse=True)
        # The last row is nobody: swapping with it is a move.
        weights = np.zeros((len(pool) + 1, len(columns)))
        weights[np.repeat(np.arange(len(pool)), np.diff(rows.indptr)), compact] = rows.data
        sizes = np.append(self.sizes[pool], 0)
        regret = np.zeros(len(sizes))
        if self.staying is not None:
            regret[:-1] = self.staying[pool, first] - self.staying[pool, second]
        # Twice the link between two units, since swapping them leaves it cut.
        bonds = np.zeros((len(sizes), len(sizes)))
        if self.links is not None:
            own = self.links[pool]
            regret[:-1] += own @ ((self.part == first).astype(float) - (self.part == second))
            bonds[:-1, :-1] = 2 * own[:, pool].toarray()
        shared = int(np.searchsorted(columns, self.shared))
        gram = weights[:, :shared] @ weights[:, :shared].T
        distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
        flow = np.zeros(len(self.shares))
        flow[[first, second]] = -1, 1
        for _ in range(TRADES_PER_POOL):
            in_first = self.part[pool] == first
            give, take = (np.append(np.flatnonzero(side), len(pool)) for side in (in_first, ~in_first))
            held = self.held[:, columns]
            errors = held[:, :shared] - self.shares[:, None]
            pull = weights[:, :shared] @ (errors[first] - errors[second])
            # Dividing by the errors' size turns a change in squares into about the change in the gaps.
            slope = 1 / (max(1, self.shared) * (0.01 + 2 * np.sqrt((errors**2).sum() / max(1, errors.size))))
            guess = slope * (distances[give][:, take] - pull[give, None] + pull[take])
            guess += self._uncovering(held, weights[give], first, second)[:, None]
            guess += self._uncovering(held, weights[take], second, first)
            regrets = regret[give, None] - regret[take] + bonds[give][:, take]
            filled = self.filled[:, None, None] + flow[:, None, None] * (sizes[give, None] - sizes[take])
            exact = regrets + self._size_cost(filled, size_weight)
            guess = (guess + exact).ravel()
            guess[-1] = -np.inf
            if heat:
                guess -= heat * self.random.gumbel(size=len(guess))
            proposed = np.argpartition(guess, PROPOSALS)[:PROPOSALS] if len(guess) > PROPOSALS else guess.argsort()
            proposed = np.sort(proposed)[::-1]
            given, taken = give[proposed // len(take)], take[proposed % len(take)]
            after = held[:, None] + flow[:, None, None] * (weights[given] - weights[taken])
            class_costs = self._class_cost(after, shared)
            costs = (class_costs + exact.ravel()[proposed]).round(12)
            choice = int((costs - heat * self.random.gumbel(size=len(costs))).argmin())
            if choice == 0:
                return
            self.held[:, columns] = after[:, choice]
            self.filled += flow * (sizes[given[choice]] - sizes[taken[choice]])
            self.cost += class_costs[choice] - class_costs[0] + regrets.ravel()[proposed[choice]]
            regret += bonds[taken[choice]] - bonds[given[choice]]
            for index, part in ((given[choice], second), (taken[choice], first)):
                self.part[pool[index : index + 1]] = part
            if (cost := self._whole_cost()) < self.best_cost - 1e-12:
                self.best, self.best_cost = self.part.copy(), cost

    def _pool(self, first: int, second: int) -> np.ndarray:
        """From each part, the units whose leaving would help most among a sample, and some others."""
        free = self.free
        if len(free) > SAMPLE:
            free = np.unique(free[self.random.integers(len(free), size=SAMPLE * len(self.shares))])
        sides = [free[self.part[free] == part] for part in (first, second)]
        excess = self.held[first] - self.shares[first] - self.held[second] + self.shares[second]
        excess[self.shared :] = 0
        for index, (side, sign) in enumerate(zip(sides, (1, -1), strict=True)):
            if len(side) > POOL:
                ranked = side[np.argsort(-sign * (self.classes[side] @ excess), kind="stable")]
                others = self.random.choice(ranked[POOL // 2 :], POOL // 2, replace=False)
                sides[index] = np.concatenate([ranked[: POOL // 2], others])
        return self.random.permutation(np.concatenate(sides))

    def _whole_cost(self) -> float:
        return self.cost + float(self._size_cost(self.filled, SIZE_BEYOND_TOLERANCE))

    def _link_cost(self, ways: np.ndarray) -> np.ndarray:
        """For candidates by units."""
        assert self.links is not None
        sides = ((ways == part).astype(float) for part in range(len(self.shares)))
        return np.sum([((side @ self.links) * (1 - side)).sum(axis=1) for side in sides], axis=0) / 2

    def _class_cost(self, held: np.ndarray, shared: int) -> np.ndarray:
        """For parts by candidates by classes: the first `shared` classes' worst gaps, and what training lacks."""
        untrained = held.max(axis=0) > 1 - self.trace if self.training is None else held[self.training] < self.trace
        gaps = np.abs(held[:, :, :shared] - self.shares[:, None, None]).max(axis=0)
        return gaps.sum(axis=1) / max(1, self.shared) + UNTRAINED_CLASS * untrained.sum(axis=1)

    def _uncovering(self, held: np.ndarray, weights: np.ndarray, source: int, target: int) -> np.ndarray:
        """The cost in untrained classes of moving each of these units alone."""
        if self.training is None:
            lost = (weights > 1 - self.trace - held[target]) & (weights > 0)
            change = lost.sum(axis=1) - (weights[:, held[source] > 1 - self.trace] > 0).sum(axis=1)
        elif self.training == source:
            change = ((weights > held[source] - self.trace) & (weights > 0)).sum(axis=1)
        elif self.training == target:
            change = -(weights[:, held[target] < self.trace] > 0).sum(axis=1)
        else:
            change = np.zeros(len(weights))
        return UNTRAINED_CLASS * change

    def _size_cost(self, filled: np.ndarray, weight: float) -> np.ndarray:
        """For parts by candidates."""
        gaps = np.abs(filled.T - self.shares).T
        costs = SIZE_WITHIN_TOLERANCE * gaps + weight * np.maximum(gaps - self.tolerance, 0)
        return (costs / 2 + EMPTY_PART * (filled < self.half_item)).sum(axis=0)
