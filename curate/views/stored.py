"""Views in a store. A row holds a parent and a recipe or picture; truth and part are always the parent's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.records import Record, text_of
from curate.imaging.distortions.motion import move_regions, view_size
from curate.imaging.distortions.recipe import check_operation
from curate.imaging.picture import Picture
from curate.parallel import batched, parallel_map
from curate.views.sampling import random_views

if TYPE_CHECKING:
    from curate.splits import Selection
    from curate.store import Store
    from curate.store.views import ViewRow

MAX_VIEWS = 1000
ORIGINALS_PER_READ = 64


@dataclass(frozen=True)
class Augmented:
    split: str
    originals: int
    views: int
    not_made: int
    """Views for which every recipe that was drawn would have lost ink."""
    replaced: int


def augment(store: Store, split: str, views: int, *, seed: int = 0, operations: Sequence[str] = ()) -> Augmented:
    """Add `views` augmented copies (views) of each training image of a split, replacing its earlier ones.

    In folds every original trains somewhere, so all get views.
    """
    from curate.splits import get_split
    from curate.store.views import replace_recipes

    split_id = get_split(store, split).id
    rows = _originals(store, split, views, operations)
    made = track(_draw(store, rows, views, seed, operations), "Drawing views", len(rows)) if views else ()
    recipes = [(row[0], recipe) for row, own in zip(rows, made, strict=False) for recipe in own]
    replaced = replace_recipes(store, split_id, recipes)
    return Augmented(split, len(rows), len(recipes), views * len(rows) - len(recipes), replaced)


def preview(
    store: Store, split: str, views: int, *, seed: int = 0, operations: Sequence[str] = (), originals: int = 8
) -> list[list[tuple[Record, Picture]]]:
    """For a few training originals, each followed by the views that `augment` would give it. Nothing is kept."""
    rows = _originals(store, split, views, operations)
    rows = rows[:: max(1, len(rows) // originals)][:originals]
    lines = []
    for row, recipes in zip(rows, _draw(store, rows, views, seed, operations), strict=True):
        record, picture = store.record(row[1]), store.picture(row[2])
        lines.append([(record, picture), *(view_of(record, picture, recipe) for recipe in recipes)])
    return lines


def view_of(record: Record, picture: Picture, recipe: str) -> tuple[Record, Picture]:
    """An original's truth and picture as its view has them."""
    size = record.size or picture.gray().shape[::-1]
    regions = record.regions and move_regions(record.regions, size, recipe)
    view = replace(record, parent=record.id, regions=regions, size=view_size(size, recipe), annotation=None)
    return view, replace(picture, recipe=recipe)


def views_of(store: Store, selection: Selection) -> Iterator[tuple[Record, Picture]]:
    """The views of a selection that trains, with their parents' truth as it is today. Other selections have none.

    A view's record keeps its parent's id, and has it in `parent` too. Where an imported view's regions lie is
    unknown, so it has its parent's whole text and no regions.
    """
    if selection.trains:
        yield from _views(store, selection.ids, [selection.split_id])


def item_views(store: Store, item: str) -> list[tuple[Record, Picture]]:
    """All the views of one item, from every split, to look at."""
    return list(_views(store, [item], None))


def load_view(store: Store, record: Record, row: ViewRow, original: Picture | None = None) -> tuple[Record, Picture]:
    if not row.image:
        return view_of(record, original or store.picture(record.image or ""), row.recipe)
    text = text_of(record)
    fields = record.fields | ({} if text is None else {"text": text})
    view = replace(record, parent=record.id, image=row.image, fields=fields, regions=None, size=(row.width, row.height))
    return view, store.picture(row.image)


def _views(store: Store, ids: Sequence[str], splits: list[int | None] | None) -> Iterator[tuple[Record, Picture]]:
    from curate.store.views import view_rows

    families = ((item, list(rows)) for item, rows in groupby(view_rows(store, ids, splits), key=lambda row: row.item))
    for own in map(dict, batched(families, ORIGINALS_PER_READ)):
        for record in store.records(ids=own):
            original = store.picture(record.image) if record.image else None
            yield from (load_view(store, record, row, original) for row in own[record.id] if row.image or original)


def _originals(store: Store, name: str, views: int, operations: Sequence[str]) -> list[tuple[Any, ...]]:
    """The key, id and image of each original that trains, and whether it has regions."""
    from curate.splits import get_split
    from curate.splits import select as select_part

    if not 0 <= views <= MAX_VIEWS:
        raise CurateError(f"An original may have from 0 to {MAX_VIEWS:,} views, not {views:,}.")
    for operation in operations:
        check_operation(operation)
    folds = (1, 2) if get_split(store, name).folds else (None,)
    ids = sorted({item for fold in folds for item in select_part(store, name, fold=fold).ids})
    return [row for row in store.rows(["key", "id", "image", "order"], ids=ids) if row[2]]


def _draw(
    store: Store, rows: list[tuple[Any, ...]], views: int, seed: int, operations: Sequence[str]
) -> Iterator[list[str]]:
    def recipes(job: tuple[Picture, bool]) -> list[str]:
        return [view.recipe for view in random_views(job[0], views, seed, operations=operations, grow=job[1])]

    jobs = zip(store.pictures(row[2] for row in rows), (bool(row[3]) for row in rows), strict=True)
    return parallel_map(recipes, jobs, batch=16)


def samples(store: Store, selection: Selection, views: bool = True) -> Iterator[tuple[Record, Picture | None]]:
    """Today's truth and the picture of each original, and then of each view if the selection trains."""
    for records in batched(store.records(ids=selection.ids), 64):
        pictures = store.pictures(record.image for record in records if record.image)
        for record in records:
            yield record, next(pictures) if record.image else None
    if views:
        yield from views_of(store, selection)
