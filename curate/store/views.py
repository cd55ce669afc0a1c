"""Augmented views: a recipe for each split, or a picture that was made elsewhere and imported."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from curate.parallel import batched
from curate.store.cells import among, insert_rows
from curate.store.changes import ChangeSet
from curate.store.schema import images, items, views
from curate.store.store import Store

ITEMS_PER_READ = 64


class ViewRow(NamedTuple):
    """A view as stored: a recipe, or an imported image and its size."""

    item: str
    recipe: str
    image: str | None
    width: int
    height: int


class ImportedView(NamedTuple):
    parent: int
    image: str
    name: str


def view_rows(store: Store, ids: Sequence[str], splits: list[int | None] | None) -> Iterator[ViewRow]:
    """These items' imported views, and their recipes in these splits or, with None, in all."""
    query = select(items.c.id, views.c.recipe, views.c.image, images.c.width, images.c.height)
    query = query.join_from(items, views).outerjoin(images, images.c.key == views.c.image)
    if splits is not None:
        # The sum keeps SQLite on the index of parents.
        query = query.where((views.c.split + 0).in_(splits) | (views.c.split + 0).is_(None))
    for batch in batched(ids, ITEMS_PER_READ):
        wanted = query.where(among(items.c.id, batch)).order_by(items.c.id, views.c.name, views.c.id)
        yield from map(ViewRow._make, store.fetch(wanted))


def has_views(store: Store) -> bool:
    return bool(store.fetch(select(views.c.id).limit(1)))


def replace_recipes(store: Store, split: int, recipes: Sequence[tuple[int, str]]) -> int:
    """Make these, each a parent's key and a recipe, the split's views. Returns how many it had."""
    with store.write() as connection:
        replaced = connection.execute(views.delete().where(views.c.split == split)).rowcount
        insert_rows(connection, "INSERT INTO views (parent, recipe, split)", f"(?, ?, {split:d})", recipes)
    return replaced


def imported_views(store: Store) -> list[ImportedView]:
    query = select(*views.c[ImportedView._fields]).where(views.c.image > "").order_by(views.c.name)
    return list(map(ImportedView._make, store.fetch(query)))


def imported_view(connection: Connection, name: str) -> ImportedView | None:
    row = connection.exec_driver_sql("SELECT parent, image, name FROM views WHERE name = ?", (name,)).first()
    return ImportedView._make(row) if row else None


def add_imported_view(change: ChangeSet, parent: int, image: str | None, name: str) -> None:
    """The change set notes the range of its views, so that its undo removes them."""
    insert = "INSERT INTO views (parent, image, name) VALUES (?, ?, ?)"
    added = change.connection.exec_driver_sql(insert, (parent, image, name)).lastrowid
    change.number()
    change.details["views"] = [change.details.get("views", [added])[0], added]
