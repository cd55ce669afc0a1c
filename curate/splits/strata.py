"""The classes and characters that a split looks after, counted by unit or by part."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from curate.core.text import graphemes
from curate.splits.grouping import Units
from curate.splits.leaks import codes_of
from curate.store import Store
from curate.store.overview import all_texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Texts = dict[int, list[str]]
"""By item key: the item's own text, and its regions'."""


def default_strata(store: Store) -> str | None:
    return next((field for field in ("country", "label") if store.tally(field)), None)


def class_counts(units: Units, field: str | None, items: np.ndarray, rows: np.ndarray) -> tuple[csr_array, list[str]]:
    """How many of `items` each row holds of each class, given each one's row; and the classes."""
    from scipy.sparse import csr_array

    height = int(rows.max(initial=-1)) + 1
    if field is None:
        return csr_array((height, 0)), []
    codes, names = codes_of(units.columns[field])
    known = codes[items] >= 0
    return csr_array((np.ones(known.sum()), (rows[known], codes[items][known])), shape=(height, len(names))), names


def read_texts(store: Store, *, lines_only: bool = False) -> Texts:
    """With `lines_only`, the texts of words and characters are skipped wherever the item has longer ones."""
    if "text" not in store.fields("truth"):
        return {}
    if lines_only and "order" in store.fields("system"):
        from curate.core.records import lines_of

        keys = dict(store.rows(["id", "key"]))
        return {
            keys[record.id]: [text for _, text in lines_of(record.regions or ())] or [record.fields.get("text", "")]
            for record in store.records()
        }
    return all_texts(store)


def character_holders(store: Store, texts: Texts, keys: np.ndarray, rows: np.ndarray) -> tuple[csr_array, list[str]]:
    """Which rows hold which characters, given the items' keys and each one's row; and the characters."""
    from scipy.sparse import csr_array

    gathered: list[list[str]] = [[] for _ in range(int(rows.max(initial=-1)) + 1)]
    for key, row in zip(keys.tolist(), rows.tolist(), strict=True):
        gathered[row] += texts.get(key, ())
    normalize = store.normalization()
    held = [sorted(set(graphemes(normalize("\n".join(own)))) - {" "}) for own in gathered]
    codes, names = codes_of([character for own in held for character in own])
    starts = np.cumsum([0, *map(len, held)])
    return csr_array((np.ones(len(codes)), codes, starts), shape=(len(held), len(names))), names
