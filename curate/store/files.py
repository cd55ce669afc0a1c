"""Adding image and annotation files ahead of the truth that will name them, and sweeping those that it does not."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, func, select

from curate.core.errors import CurateError
from curate.store.cells import among, insert_rows
from curate.store.connection import write_setting
from curate.store.schema import files, images
from curate.store.store import Store

Load = tuple[list[tuple[str, str | None, bytes | None]], list[tuple]]
"""One transaction's files (hash, path and data) and pictures (key, hash, page, width and height)."""

_ADD_FILE = """INSERT INTO files VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET path = excluded.path, data = excluded.data WHERE files.data IS NULL"""


@contextmanager
def staged(store: Store, loads: Iterable[Load]) -> Iterator[None]:
    """Within the block the files are in the store. Those that no truth names afterwards are swept."""
    killed_before = store.setting("staging", False)
    marked = False
    try:
        for own_files, pictures in loads:
            with store.write() as connection:
                write_setting(connection, "staging", True)
                connection.exec_driver_sql(_ADD_FILE, own_files)
                insert_rows(connection, "INSERT OR IGNORE INTO images", "(?, ?, ?, ?, ?)", sorted(pictures))
            marked = True
        yield
    except BaseException:
        if marked:
            # If this fails too, the mark stays for the next import.
            with suppress(CurateError):
                _finish(store, sweep=True)
        raise
    if marked or killed_before:
        _finish(store, sweep=killed_before)


def _finish(store: Store, sweep: bool) -> None:
    with store.write() as connection:
        if sweep:
            sweep_files(connection)
        write_setting(connection, "staging", None)


def sweep_files(connection: Connection) -> None:
    """Delete the images and files that no version of the truth, and no view, names."""
    named = "SELECT value FROM facts WHERE field = '{}' AND value IS NOT NULL"
    connection.exec_driver_sql(
        f"""DELETE FROM images WHERE key NOT IN ({named.format("image")})
        AND key NOT IN (SELECT image FROM views WHERE image IS NOT NULL)"""
    )
    connection.exec_driver_sql(
        f"""DELETE FROM files WHERE sha256 NOT IN (SELECT file FROM images)
        AND sha256 NOT IN ({named.format("annotation")})"""
    )


def linked_pictures(store: Store, keys: Iterable[str | None]) -> set[str]:
    """Those of these pictures whose files the store links to, and does not hold."""
    query = select(images.c.key).join(files).where(among(images.c.key, keys), func.typeof(files.c.data) == "null")
    return set(store.column(query))
