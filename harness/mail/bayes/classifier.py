"""Naive Bayes over categorical features, in log space, with the m-estimate.

P(value | class) = (nc + m·p) / (n + m), where p = 1/k, k is the number of values that the feature took in training,
nc counts the class's samples with the value, and n those that have any value for the feature.

A value that is missing, or that training never saw, is left out: it speaks for no class.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from curate.core.errors import CurateError

M = float | str
"""`k` for each feature's number of values, `countries` for the number of classes, or any positive number."""


def parse_m(m: M) -> M:
    if m in ("k", "countries"):
        return m
    try:
        if 0 < float(m) < math.inf:
            return float(m)
    except ValueError:
        pass
    raise CurateError(f"m must be k, countries or a number above 0, not {m!r}.")


@dataclass(frozen=True)
class Vocabulary:
    """Numbers every value of every feature from 1. 0 stands for a missing or unknown value."""

    numbers: Sequence[dict[Hashable, int]]

    @classmethod
    def of(cls, columns: Iterable[Iterable[Hashable]]) -> Vocabulary:
        """From each feature's values. None and NaN are missing."""
        next_number = count(1)
        present = ((value for value in dict.fromkeys(own) if value is not None and value == value) for own in columns)
        return cls([dict(zip(values, next_number, strict=False)) for values in present])

    @cached_property
    def features(self) -> np.ndarray:
        """The feature of each number from 1."""
        return np.repeat(np.arange(len(self.numbers)), [len(values) for values in self.numbers])

    def encode(self, rows: Iterable[Iterable[Hashable]]) -> np.ndarray:
        coded = [[values.get(value, 0) for values, value in zip(self.numbers, row, strict=True)] for row in rows]
        return np.array(coded, np.int32).reshape(len(coded), len(self.numbers))


@dataclass(frozen=True)
class Tables:
    """What was counted in training."""

    vocabulary: Vocabulary
    counts: np.ndarray
    """Numbers of the vocabulary, from 1, by classes."""
    sizes: np.ndarray
    """Samples of each class."""
    m: M

    @classmethod
    def count(
        cls,
        vocabulary: Vocabulary,
        coded: np.ndarray,
        labels: np.ndarray,
        classes: int,
        m: M,
        weights: np.ndarray | None = None,
    ) -> Tables:
        cells = (coded * np.intp(classes) + labels[:, None]).ravel()
        each = None if weights is None else np.repeat(weights, coded.shape[1])
        counts = np.bincount(cells, each, (len(vocabulary.features) + 1) * classes).reshape(-1, classes)[1:]
        return cls(vocabulary, counts, np.bincount(labels, weights, classes), m)

    @cached_property
    def log_priors(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.sizes / self.sizes.sum())

    @cached_property
    def logs(self) -> np.ndarray:
        """log P(value | class), for the vocabulary's numbers from 0, by classes."""
        feature = self.vocabulary.features
        member = np.eye(len(self.vocabulary.numbers))[feature].T
        seen = self.counts.sum(1) > 0
        k = np.maximum(member @ seen, 1)[feature, None]
        m = k if self.m == "k" else max(1, np.count_nonzero(self.sizes)) if self.m == "countries" else float(self.m)
        logs = np.log((self.counts + m / k) / ((member @ self.counts)[feature] + m)) * seen[:, None]
        return np.vstack([np.zeros(len(self.sizes)), logs])

    def log_likelihoods(self, coded: np.ndarray) -> np.ndarray:
        """log P(features | class): samples by classes."""
        total = np.zeros((len(coded), len(self.sizes)))
        for column in coded.T:
            total += self.logs[column]
        return total
