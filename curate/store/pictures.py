"""Fetching pictures from a store, or from the files that it links to."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from sqlalchemy import bindparam, select

from curate.core.errors import CurateError
from curate.imaging.decode import UnreadableImage, read_bytes, single_pages
from curate.imaging.picture import Picture
from curate.parallel import batched
from curate.store.cells import latest
from curate.store.database import DamagedStore, Database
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
_HOLDERS = """
    SELECT DISTINCT id FROM facts JOIN items ON items.key = item WHERE field IN ('image', 'annotation')
    AND (value = ?1 OR value IN (SELECT key FROM images WHERE file = ?1)) LIMIT 10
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
            sha256, path, data = run[0].sha256, run[0].path, run[0].data
            fetch = _long_file if run[0].is_long else stored_file
            data = fetch(store, sha256) if data is None else verified(store, sha256, path, data)
        except (UnreadableImage, DamagedStore):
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


def stored_file(store: Database, sha256: str) -> bytes:
    for path, data in store.fetch("SELECT path, data FROM files WHERE sha256 = ?", (sha256,)):
        return verified(store, sha256, path, data)
    raise UnreadableImage("The store has no such file.")


_long_file = lru_cache(maxsize=1)(stored_file)
"""The pages of a book are asked for one by one, and each would have the whole file read and hashed again."""


def verified(store: Database, sha256: str, path: str, data: object) -> bytes:
    """A file's bytes, given its row, if they are still those that were imported."""
    if data is None:
        advice = "`curate relink FOLDER` finds linked images that have moved."
        try:
            data = read_bytes(path)
        except UnreadableImage as error:
            raise UnreadableImage(f"{path}: {error}. {advice}") from error
        if hashlib.sha256(data).hexdigest() != sha256:
            raise UnreadableImage(f"{path} has changed since it was linked. {advice}")
    elif not isinstance(data, bytes) or hashlib.sha256(data).hexdigest() != sha256:
        holders = ", ".join(store.column(_HOLDERS, (sha256,))) or "no item"
        raise DamagedStore(f"The stored copy of {path or sha256} does not match its hash. It belongs to {holders}.")
    return data


def _find(store: Database, keys: list[str]) -> list[_Stored]:
    rows = list(map(_Stored._make, store.fetch(_FIND, (compact(keys),))))
    if not all(row.key for row in rows):
        raise UnreadableImage("The store has no such image.")
    return rows
