"""The store: truth at any version, the pictures, and change sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Select, func, select

from curate.core.errors import CurateError
from curate.core.extras import optional
from curate.core.records import Record, split_name
from curate.core.text import Normalization
from curate.parallel import batched
from curate.store import filters, schema
from curate.store.cells import EXCLUDED, among, field_kinds, histories, latest, latest_version, listed, several
from curate.store.changes import ChangeSet, unknown_item
from curate.store.database import Database
from curate.store.encoding import record_from
from curate.store.schema import files, images, items

if TYPE_CHECKING:
    import pandas as pd

    from curate.imaging.picture import Picture

RECORDS_PER_READ = 500

Version = int | str | None
"""A change set's number, a tag, or None for the latest."""


class Store(Database):
    """One SQLite file with the images, their truth and its whole history.

    Wherever items are chosen, `where` is a filter, `ids` picks items and sets their order, `at` is a version,
    and `excluded` lets excluded items in. Otherwise items come in the order in which they were imported.
    """

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    def normalization(self) -> Normalization:
        return Normalization.from_json(self.setting("text", {}))

    def set_normalization(self, conventions: Normalization) -> None:
        self.set_setting("text", conventions.to_json())

    def version(self, ref: Version = None) -> int:
        with self.read() as connection:
            newest = latest_version(connection)
            if ref is None:
                return newest
            tags = {row.name: row.version for row in connection.execute(select(schema.tags))}
        if ref in tags:
            return tags[ref]
        if str(ref).isdecimal() and int(ref) <= newest:
            return int(ref)
        known = f"Tags: {', '.join(tags)}. " if tags else ""
        raise CurateError(f"There is no tag or version {ref!r}. {known}Versions run from 0 to {newest}.")

    def stamp(self, version: Version = None) -> str:
        """A string that identifies this store and a version of it, and that spreadsheets do not alter."""
        return f"v{self.version(version)}@{self.setting('identity')}"

    def stamp_reader(self) -> Callable[[str], int | None]:
        """A function that gives a stamp's version, or None for another store's stamp."""
        identity, newest = self.setting("identity"), self.version()

        def version_of(stamp: str) -> int | None:
            number, _, store = stamp.removeprefix("v").partition("@")
            return int(number) if store == identity and number.isdecimal() and int(number) <= newest else None

        return version_of

    def fields(self, kind: str | None = None) -> list[str]:
        """The fields in use, of one kind (`truth`, `group` or `extra`) or of all three."""
        with self.read() as connection:
            kinds = field_kinds(connection)
        return [name for name, own in kinds.items() if own == kind or (kind is None and own != "system")]

    def tally(self, field: str) -> dict[str, int]:
        """How many items, excluded ones too, have each value of a group, `country` or `label`. Commonest first."""
        tallies = schema.tallies
        query = select(tallies.c.value, tallies.c.count).where(tallies.c.field == field)
        return dict(self.fetch(query.order_by(tallies.c.count.desc())))

    def count(self, where: str = "", *, excluded: bool = False) -> int:
        with self.read() as connection:
            return connection.execute(chosen(connection, [func.count()], where, None, excluded)).scalar_one()

    def rows(
        self,
        columns: Sequence[str],
        where: str = "",
        ids: Iterable[str] | None = None,
        at: Version = None,
        excluded: bool = False,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[tuple[Any, ...]]:
        """A tuple for each item, with None for no value.

        Columns are `key`, `id`, `file`, `image`, `state`, `typed_country`, or any field or group.
        """
        version = None if at is None else self.version(at)
        with self.read() as connection:
            query = chosen(connection, [_column(name, version) for name in columns], where, version, excluded)
            if ids is None:
                query = query.order_by(items.c.key)
            else:
                wanted = listed(ids)
                query = query.join(wanted, wanted.c.value == items.c.id).order_by(wanted.c.key)
            # The driver's own tuples: wrapping a million rows would double the time and memory.
            with connection.execute(query.limit(limit).offset(offset)) as result:
                return result.cursor.fetchall()  # type: ignore[return-value]

    def frame(
        self,
        columns: Sequence[str] | None = None,
        where: str = "",
        ids: Iterable[str] | None = None,
        at: Version = None,
        excluded: bool = False,
    ) -> pd.DataFrame:
        """`rows` as a DataFrame; by default the id, file, groups, truth and kept columns."""
        columns = self.columns(columns)
        return optional("pandas", "A DataFrame").DataFrame(
            self.rows(columns, where, ids, at, excluded), columns=columns
        )

    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        """The default columns, or the `wanted` ones as the store spells them. An unknown one is an error."""
        if not wanted:
            return ["id", "file", *self.fields("group"), *self.fields("truth"), *self.fields("extra")]
        with self.read() as connection:
            also = ("id", "key", "state", "typed_country")
            return [filters.known_field(connection, name.strip(), also) for name in several(wanted)]

    def item_and_region(self, name: str) -> tuple[str, str]:
        """Split `ITEM#REGION` into the two ids. An item's own id may hold `#` too."""
        return split_name(name, lambda item: self.rows(["id"], ids=[item], excluded=True))

    def item_test(self) -> Callable[[str], bool]:
        # For many names: the ids are fetched when the first is asked about.
        ids = cache(lambda: {item for (item,) in self.rows(["id"], excluded=True)})
        return lambda name: name in ids()

    def record(self, item_id: str, at: Version = None) -> Record:
        for record in self.records(ids=[item_id], at=at, excluded=True):
            return record
        raise unknown_item(item_id)

    def records(
        self,
        where: str = "",
        ids: Iterable[str] | None = None,
        at: Version = None,
        excluded: bool = False,
        regions: bool = True,
    ) -> Iterator[Record]:
        """Records as of one version. They are fetched in batches, so that writers are not blocked."""
        version = self.version(at)
        for batch in batched(self.rows(["key", "id"], where, ids, version, excluded), RECORDS_PER_READ):
            with self.read() as connection:
                kinds = field_kinds(connection)
                found = histories(connection, [key for key, _ in batch], version, regions)
                records = [
                    record_from(item_id, {cell: facts[-1] for cell, facts in found[key].items()}, kinds, regions)
                    for key, item_id in batch
                ]
                query = select(images, files.c.path).join(files).where(among(images.c.key, (r.image for r in records)))
                shapes = {row.key: row for row in connection.execute(query)}
            for record in records:
                if shape := shapes.get(record.image):
                    record.size, record.path = (shape.width, shape.height), shape.path
                    record.page = shape.page if shape.page or "document" in record.groups else None
            yield from records

    def picture(self, image: str) -> Picture:
        return next(self.pictures([image]))

    def pictures(self, keys: Iterable[str], *, strict: bool = True) -> Iterator[Picture]:
        """The picture for each image key, in order.

        A file that is gone, changed or damaged raises an error; or, unless `strict`, gives a picture with no data.
        """
        from curate.store.pictures import pictures

        return pictures(self, keys, strict)

    def annotation(self, item_id: str, at: Version = None) -> bytes | None:
        """The PAGE or ALTO file that the item was imported from."""
        from curate.store.pictures import stored_file

        rows = self.rows(["annotation"], ids=[item_id], at=at, excluded=True)
        return stored_file(self, rows[0][0]) if rows and rows[0][0] else None

    @contextmanager
    def change(self, why: str = "", source: str = "person", who: str | None = None) -> Iterator[ChangeSet]:
        """One change set, from a `file`, `person`, `model` or `consensus`. It is on disk when the block ends."""
        with self.write() as connection:
            change = ChangeSet(connection, why, source, who)
            yield change
            change.finish()


def chosen(connection: Connection, columns: Sequence[Any], where: str, at: int | None, excluded: bool) -> Select[Any]:
    """A query on the items that pass a filter. One that names `state` decides about excluded items itself."""
    query = select(*columns).select_from(items).where(filters.condition(connection, where, at))
    if at is not None:
        query = query.where(items.c.created <= at)
    if "state" not in field_kinds(connection):
        return query
    excluded = excluded or any(name.lower() == "state" for name, *_ in filters.parse(where))
    return query.where(func.coalesce(latest("state", at), "").in_(["", EXCLUDED] if excluded else [""]))


def passing(connection: Connection, where: str = "", excluded: bool = False) -> Any:
    """`chosen` as a condition, for a query that joins `items`."""
    return chosen(connection, [items.c.key], where, None, excluded).whereclause


def _column(name: str, at: int | None) -> Any:
    if name in ("key", "id"):
        return items.c[name]
    return latest("country", at, "typed") if name == "typed_country" else latest(name, at)
