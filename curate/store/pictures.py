"""Fetching pictures from a store, or from the files that it links to."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from sqlalchemy import bindparam, select

from curate.core.errors import CurateError
from curate.imaging.decode import UnreadableImage, read_bytes, single_pages
from curate.imaging.picture import Picture
from curate.parallel import batched
from curate.store.cells import latest
from curate.store.database import Database
from curate.store.encoding import compact
from curate.store.schema import images, items

PICTURES_PER_READ = 64
# A larger file is fetched alone, when its turn comes.
BYTES_IN_A_BATCH = 500_000
# The pages of a longer file travel one by one.
MOST_PAGES_TOGETHER = 8

_FIND = f"""
    SELECT images.key, page, sha256, files.path, iif(length(data) <= {BYTES_IN_A_BATCH}, data, NULL),
        EXISTS (SELECT 1 FROM images AS other WHERE other.file = sha256 AND other.page >= {MOST_PAGES_TOGETHER})
    FROM json_each(?) AS wanted LEFT JOIN images ON images.key = wanted.value LEFT JOIN files ON sha256 = file
    ORDER BY wanted.key
"""

# Built once, since a sheet asks for every tile.
_PICTURE = select(images).join_from(items, images, images.c.key == latest("image")).where(items.c.id == bindparam("id"))


class _Stored(NamedTuple):
    key: str
    page: int
    sha256: str
    path: str
    data: bytes | None
    is_long: bool


def pictures(store: Database, keys: Iterable[str], strict: bool) -> Iterator[Picture]:
    rows = chain.from_iterable(_find(store, batch) for batch in batched(keys, PICTURES_PER_READ))
    for _, same_file in groupby(rows, lambda row: row.sha256):
        run = list(same_file)
        try:
            data = run[0].data or _file(store, run[0])
        except UnreadableImage:
            if strict:
                raise
            data = b""
        if data and run[0].is_long:
            yield from map(Picture, (row.key for row in run), single_pages(data, (row.page for row in run)))
        else:
            yield from (Picture(row.key, data, row.page) for row in run)


def picture_of(store: Database, item_id: str) -> tuple[str, int, int]:
    """The key, width and height of an item's picture."""
    for row in store.fetch(_PICTURE, {"id": item_id}):
        return row.key, row.width, row.height
    raise CurateError(f"There is no image of {item_id!r} in the store.")


def picture_sizes(store: Database) -> dict[str, tuple[int, int]]:
    return {key: (width, height) for key, width, height in store.fetch(select(*images.c["key", "width", "height"]))}


def read_linked(path: str, sha256: str) -> bytes:
    advice = "`curate relink FOLDER` finds linked images that have moved."
    try:
        data = read_bytes(path)
    except UnreadableImage as error:
        raise UnreadableImage(f"{path}: {error}. {advice}") from error
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UnreadableImage(f"{path} has changed since it was linked. {advice}")
    return data


def _find(store: Database, keys: list[str]) -> list[_Stored]:
    rows = list(map(_Stored._make, store.fetch(_FIND, (compact(keys),))))
    if not all(row.key for row in rows):
        raise UnreadableImage("The store has no such image.")
    return rows


def _file(store: Database, row: _Stored) -> bytes:
    with store.read() as connection:
        data = connection.exec_driver_sql("SELECT data FROM files WHERE sha256 = ?", (row.sha256,)).scalar()
    return data or read_linked(row.path, row.sha256)
