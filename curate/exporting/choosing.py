"""Which items an export holds, and the part that each is in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from curate.core.errors import CurateError
from curate.core.records import Record, text_of
from curate.parallel import batched
from curate.store import Store
from curate.store.views import has_views

if TYPE_CHECKING:
    from curate.imaging.picture import Picture
    from curate.splits import Selection


@dataclass
class Choice:
    store: Store
    version: int
    where: str
    parts: dict[str, str] | None = None
    """Each placed item's part, if there is a split."""
    training: Selection | None = None
    """Whose views are wanted."""

    def records(self, lost: Counter[str] | None = None) -> Iterator[Record]:
        """The originals. Given `lost`, those that the split leaves out are counted there and left out."""
        stamp = self.store.stamp(self.version)
        for record in self.store.records(self.where, at=self.version):
            if lost is not None and self.parts is not None and record.id not in self.parts:
                lost["items that are in no part of the split"] += 1
                continue
            record.stamp = stamp
            yield record

    def part(self, record: Record) -> str:
        return (self.parts or {}).get(record.id, "")

    def samples(self, lost: Counter[str], annotations: bool) -> Iterator[tuple[Record, Picture | None]]:
        """Each original with its picture, and then the views, which still have their parents' ids."""
        for records in batched(self.records(lost), 64):
            pictures = self.store.pictures(record.image for record in records if record.image)
            for record in records:
                if annotations and record.regions is not None:
                    record.annotation = self.store.annotation(record.id, self.version)
                yield record, next(pictures) if record.image else None
        if self.training:
            yield from self._views(self.training)

    def _views(self, training: Selection) -> Iterator[tuple[Record, Picture]]:
        from curate.views import view_of, views_of

        ids = [id for (id,) in self.store.rows(["id"], self.where, training.ids, self.version)]
        stamp = self.store.stamp(self.version)
        for id, views in groupby(views_of(self.store, replace(training, ids=ids)), lambda view: view[0].id):
            # Views come with today's truth, and the export may be of an earlier version.
            parent = replace(self.store.record(id, self.version), stamp=stamp)
            for view, picture in views:
                if picture.recipe:
                    yield view_of(parent, picture, picture.recipe)
                else:
                    text = text_of(parent)
                    fields = parent.fields | ({} if text is None else {"text": text})
                    yield replace(view, fields=fields, groups=parent.groups, stamp=stamp), picture


def choose(store: Store, version: int, where: str, split: str | None, fold: int | None, views: bool) -> Choice:
    """Raises CheckFailed while the split leaks."""
    choice = Choice(store, version, where)
    if split is None and fold is None and not views:
        return choice
    from curate.splits import parts_of, select
    from curate.splits.selection import only_split

    chosen = only_split(store, split)
    if chosen and chosen.folds and fold is None and not views:
        select(store, chosen.name, fold=1)
    else:
        training = select(store, split, fold=fold)
        choice.training = training if views else None
    if chosen and fold is not None:
        choice.parts = dict.fromkeys(training.ids, "train") | dict.fromkeys(
            select(store, split, "val", fold).ids, "val"
        )
    elif chosen:
        choice.parts = {id: part for id, part in parts_of(store, chosen.name).items() if part}
    if views and not has_views(store):
        raise CurateError("The store has no views. `curate augment` with `views=3` makes some.")
    return choice
