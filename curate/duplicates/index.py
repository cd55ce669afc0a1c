"""Proposing pairs. Each picture looks only at the few that share its features or its shape, never at all."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from curate.duplicates.fingerprints import TABLES, UPSIDE_DOWN
from curate.parallel import job_count

# A feature that more pictures have is preprinted or commonplace. Its first holders stand for the rest.
HOLDERS = 64
CANDIDATES = 3
SIMILAR = 4
MIN_VOTES = 0.9
# Among many preprinted features a few are rare by the luck of noise, so each vote is docked by this much.
NOISE_VOTE = 0.02
# A feature with this few holders has a whole vote. In a large store, chance alone adds one for so many features.
RARE = 4
FEATURES_PER_CHANCE_HOLDER = 50_000
# The index takes about 64 bytes a feature. Past this many, each picture gives only its strongest.
FEATURE_BUDGET = 12_000_000
MIN_FEATURES = 24
MIN_AGREEING = 3
# Each of so many matches proposes its own turn, scale and shift for the rest.
ANCHORS = 40
NEIGHBOURS = 6
SHAPE_DISTANCE = 0.25
SHAPE_CONTRAST = 0.7


@dataclass(frozen=True, slots=True)
class Proposal:
    picture: int
    candidates: list[int]
    similar: list[int]
    """The pictures most like it in any way. They show what is preprinted, and how alike unrelated marks can be."""


class Index:
    """Pictures are numbered in the order of their fingerprints."""

    def __init__(self, fingerprints: Iterable[Mapping[str, np.ndarray] | None], count: int) -> None:
        kept = max(MIN_FEATURES, FEATURE_BUDGET // max(1, count))
        self.blank: list[int] = []
        self.lost: list[int] = []
        self.copy_of: dict[int, int] = {}
        """For a picture with the very pixels of an earlier one, that one, which alone is indexed."""
        digests: dict[bytes, int] = {}
        codes, places, shapes = bytearray(), bytearray(), bytearray()
        counts, shaped = [], []
        for number, arrays in enumerate(fingerprints):
            counts.append(0)
            if not arrays:
                (self.lost if arrays is None else self.blank).append(number)
            elif (first := digests.setdefault(arrays["pixels"].tobytes(), number)) != number:
                self.copy_of[number] = first
            else:
                counts[-1] = len(arrays["codes"][:kept])
                codes += arrays["codes"][:kept].tobytes()
                places += arrays["places"][:kept].tobytes()
                if "shape" in arrays:
                    shaped.append(number)
                    shapes += arrays["shape"].tobytes()
        self._starts = np.cumsum([0, *counts])
        self._owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        self._places = np.frombuffer(places, np.float16).reshape(-1, 4)
        self._fill_buckets(np.frombuffer(codes, "<u4").reshape(-1, TABLES))
        self._rare = RARE + len(self._places) / FEATURES_PER_CHANCE_HOLDER
        self._shaped = np.array(shaped, int)
        self._shapes = np.frombuffer(shapes, np.float16).reshape(-1, len(UPSIDE_DOWN))

    def _fill_buckets(self, codes: np.ndarray) -> None:
        """`_members` lists each table's features by code. For each table and feature, note its bucket there."""
        self._members, self._bucket_starts = np.zeros((2, TABLES, len(codes)), np.int32)
        self._bucket_sizes = np.zeros((TABLES, len(codes)), np.uint8)
        self._holders = np.zeros(len(codes), np.int32)
        for table, column in enumerate(codes.T):
            self._members[table] = order = np.argsort(column, kind="stable")
            sizes = np.diff(np.flatnonzero(np.diff(column[order])), prepend=-1, append=len(order) - 1)
            self._bucket_starts[table, order] = np.repeat(table * len(codes) + sizes.cumsum() - sizes, sizes)
            self._bucket_sizes[table, order] = np.repeat(np.minimum(sizes, HOLDERS), sizes)
            # A feature is as common as its commonest code: the others may be rare by the luck of noise.
            self._holders[order] = np.maximum(self._holders[order], np.repeat(sizes, sizes))

    def proposals(self, pictures: list[int]) -> Iterator[Proposal]:
        """One for each of these pictures, in order. Most have no candidates."""
        by_shape = self._by_shape(pictures)
        for picture in pictures:
            found = self._by_features(picture), by_shape.get(picture, ([], []))
            candidates, similar = (list(dict.fromkeys(a + b)) for a, b in zip(*found, strict=True))
            yield Proposal(picture, candidates, similar)

    def _by_features(self, picture: int) -> tuple[list[int], list[int]]:
        start, end = self._starts[picture : picture + 2]
        if end - start < MIN_AGREEING:
            return [], []
        taken = self._bucket_sizes[:, start:end].ravel().astype(int)
        buckets = np.repeat(np.arange(len(taken)), taken)
        skips = self._bucket_starts[:, start:end].ravel() - taken.cumsum() + taken
        ours, theirs = start + buckets % (end - start), self._members.take(np.arange(len(buckets)) + skips[buckets])
        owners = self._owners[theirs].astype(int)
        # Each feature votes once for a picture, and the rarer it is the more its vote weighs.
        once = np.unique(owners * (end - start) + ours - start, return_index=True)[1]
        once = once[owners[once] != picture]
        others, firsts, shared = np.unique(owners[once], return_index=True, return_counts=True)
        if shared.max(initial=0) < MIN_AGREEING:
            return [], []
        weights = np.minimum(1, (self._rare / np.maximum(self._holders[ours[once]], self._holders[theirs[once]])) ** 2)
        votes = np.where(shared >= MIN_AGREEING, np.add.reduceat(weights, firsts), 0)
        backed = []
        for rank in np.argsort(-votes, kind="stable")[: 2 * CANDIDATES]:
            if votes[rank] >= MIN_VOTES:
                own = slice(firsts[rank], firsts[rank] + shared[rank])
                agreeing = self._agreeing(ours[once[own]], theirs[once[own]])
                weight = (weights[own][agreeing] - NOISE_VOTE).sum()
                if agreeing.sum() >= MIN_AGREEING and weight >= MIN_VOTES:
                    backed.append((-weight, int(others[rank])))
        likest = np.argsort(-shared, kind="stable")[: SIMILAR + 1]
        similar = others[likest[shared[likest] >= max(MIN_AGREEING, shared.max() / 5)]].tolist()
        return [other for _, other in sorted(backed)[:CANDIDATES]], similar

    def _agreeing(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """The largest set of matches that one turn, scale and shift explains, counting each spot once."""
        a, b = (self._places[features].astype(np.float32) for features in (ours, theirs))
        here, there = a[:, 0] + 1j * a[:, 1], b[:, 0] + 1j * b[:, 1]
        turns = b[:, 2] / a[:, 2] * np.exp(1j * (b[:, 3] - a[:, 3]))
        expected = turns[:ANCHORS, None] * (here - here[:ANCHORS, None])
        fits = np.abs(there - there[:ANCHORS, None] - expected) < 2 + 0.15 * np.abs(expected)
        fits &= np.abs(turns / turns[:ANCHORS, None] - 1) < 0.35
        fits &= (here[:, None] == here).argmax(axis=0) == np.arange(len(here))
        return fits[fits.sum(axis=1).argmax()]

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._shapes, leafsize=32)

    def _by_shape(self, pictures: list[int]) -> dict[int, tuple[list[int], list[int]]]:
        """A candidate's shape is near, and much nearer than those of the look-alikes after it."""
        asked = np.flatnonzero(np.isin(self._shaped, pictures))
        if not len(asked) or len(self._shaped) < 2:
            return {}
        # The upright neighbours show how near look-alikes come, so the search upside down need not reach as far.
        found = [
            self._tree.query(self._shapes[asked] * turn, NEIGHBOURS, 2, distance_upper_bound=reach, workers=job_count())
            for turn, reach in ((1, 2 * SHAPE_DISTANCE), (UPSIDE_DOWN, SHAPE_DISTANCE))
        ]
        distances, neighbours = map(np.hstack, zip(*found, strict=True))
        result = {}
        for own, far, near in zip(asked.tolist(), distances.tolist(), neighbours.tolist(), strict=True):
            nearest: dict[int, float] = {}
            for distance, other in sorted(zip(far, near, strict=True)):
                if other != own and distance < np.inf:
                    nearest.setdefault(int(self._shaped[other]), distance)
            usual = [*nearest.values(), *[np.inf] * SIMILAR][SIMILAR - 1]
            limit = min(SHAPE_DISTANCE, SHAPE_CONTRAST * usual)
            candidates = [other for other, distance in nearest.items() if distance < limit]
            result[int(self._shaped[own])] = candidates, list(nearest)[: SIMILAR + 1]
        return result
