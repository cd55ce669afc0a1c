"""Splits for notebooks: each part as a dataset, and a scikit-learn cross-validator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS, Record, text_of
from curate.imaging.picture import Picture
from curate.splits.catalog import TEST, TRAIN, get_split
from curate.splits.contamination import audit_folds
from curate.splits.grouping import chosen_groups
from curate.splits.selection import Selection, only_split, select
from curate.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from curate.store.views import ViewRow

Example = tuple[np.ndarray, str]


class Dataset(Sequence[Example]):
    """A part's grey images, each with its label, decoded when asked for. Any map-style data loader takes it.

    Originals come first, then the views of a part that trains. Items with no image or no label are left out.
    """

    def __init__(self, store: Store, selection: Selection, field: str, views: bool = True) -> None:
        from curate.store.views import view_rows

        self.store, self.selection, self.field = store, selection, field
        labelled: dict[str, str] = {}
        self._images: list[str] = []
        for record in store.records(ids=selection.ids, regions=field == "text"):
            label = text_of(record) if field == "text" else (record.fields | record.groups | record.extra).get(field)
            if record.image and label is not None:
                labelled[record.id] = label
                self._images.append(record.image)
        self._views: list[ViewRow] = []
        if views and selection.trains:
            self._views = list(view_rows(store, list(labelled), [selection.split_id]))
        self.originals = len(labelled)
        self.ids = [*labelled, *(view.item for view in self._views)]
        """A view has its original's id."""
        self.labels = [labelled[item] for item in self.ids]

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> list[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | list[Example]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        index = range(len(self))[index]
        # Fetching the whole truth would take most of the time.
        picture = self.store.picture(self._images[index]) if index < self.originals else self.sample(index)[1]
        return picture.gray(), self.labels[index]

    def __repr__(self) -> str:
        return f"<Dataset {self.selection.part or 'all'}: {self.originals:,} originals, {len(self._views):,} views>"

    def sample(self, index: int) -> tuple[Record, Picture]:
        """The whole truth, with regions where this image has them, and the picture still encoded."""
        from curate.views.stored import load_view

        index = range(len(self))[index]
        record = self.store.record(self.ids[index])
        if index < self.originals:
            return record, self.store.picture(record.image or "")
        return load_view(self.store, record, self._views[index - self.originals])

    def arrays(self, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """All the images as one uint8 array, each stretched to this width and height; and the labels."""
        from PIL import Image

        images = np.empty((len(self), size[1], size[0]), np.uint8)
        for place, (pixels, _) in enumerate(self):
            images[place] = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
        return images, np.array(self.labels)

    def frame(self) -> pd.DataFrame:
        """The originals' ids, files, groups and truth."""
        return self.store.frame(ids=self.ids[: self.originals])


def datasets(
    store: Store, split: str | None = None, *, field: str | None = None, fold: int | None = None, views: bool = True
) -> dict[str, Dataset]:
    """A `Dataset` for each part; with `fold`, `train` and `val`. `field` defaults to country, else label, else text."""
    chosen = only_split(store, split)
    field = field or next((name for name in TRUTH_FIELDS if name in store.fields()), None)
    if field not in store.fields():
        raise CurateError(
            f"No item has a {field or 'label'}. This store has: {', '.join(store.fields()) or 'nothing'}."
        )
    names = [TRAIN] if chosen is None else [TRAIN, "val"] if chosen.folds else chosen.parts
    return {name: Dataset(store, select(store, split, name, fold), field, views) for name in names}


class UnitCV:
    """A scikit-learn cross-validator whose sides share no unit.

    Row i of the data is the item `ids[i]`. Ids may repeat, as for views or for the lines of a page. With no `split`
    it makes `n_splits` stratified folds. With one, it gives that split's folds, or else its one pair of training
    and validation parts. Rows with no part, or with no writer where others have one, are on neither side.
    """

    def __init__(
        self, store: Store, ids: Iterable[str], split: str | None = None, *, n_splits: int = 5, seed: int = 0
    ) -> None:
        rows = list(ids)
        self._rows = len(rows)
        self.note = ""
        """Empty, or why the folds could not keep writers apart."""
        self._sides: list[tuple[np.ndarray, np.ndarray]] = []

        def among(members: Iterable[str]) -> np.ndarray:
            return np.flatnonzero(np.fromiter(map(set(members).__contains__, rows), bool, len(rows)))

        if split is None:
            if n_splits < 2:
                raise CurateError(f"Cross-validation takes at least 2 folds, not {n_splits}.")
            folds = audit_folds(store, n_splits, seed, ids=rows)
            if folds.count < n_splits or (folds.note and chosen_groups(store, None)):
                raise CurateError(f"These items have too few units for {n_splits} folds. Ask for fewer.")
            self.note = folds.note
            fold = np.array([-1 if item in folds.ungrouped else folds.fold[item] for item in rows])
            self._sides = [
                (np.flatnonzero((fold != k) & (fold >= 0)), np.flatnonzero(fold == k)) for k in range(n_splits)
            ]
            return
        chosen = get_split(store, split)
        held_out = [part for place, part in enumerate(chosen.parts) if place != chosen.training and part != TEST]
        if not held_out:
            raise CurateError(f"The split {split} holds out only `test`, which is not for choosing between models.")
        for number in range(1, len(chosen.shares) + 1) if chosen.folds else [None]:
            train, scored = (
                select(store, split, part, number).ids for part in (TRAIN, "val" if number else held_out[0])
            )
            self._sides.append((among(train), among(scored)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self._sides)

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if X is not None and (rows := X.shape[0] if hasattr(X, "shape") else len(X)) != self._rows:
            raise CurateError(f"The data has {rows:,} rows, but the cross-validator was given {self._rows:,} ids.")
        return iter(self._sides)

    def __repr__(self) -> str:
        return f"UnitCV(n_splits={len(self._sides)})"
