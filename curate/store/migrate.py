"""Creating a store, and bringing an older one up to date, with Alembic."""

from __future__ import annotations

import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from curate.cache import cached_json
from curate.core.errors import CurateError
from curate.core.files import as_private_as, restrict, shipped, written_aside
from curate.core.progress import step
from curate.core.temporary import temporary_folder
from curate.store.connection import APPLICATION_ID, BUSY_SECONDS, engine_for, write_setting

if TYPE_CHECKING:
    from alembic.config import Config


def create(connection: Connection) -> None:
    """Make an empty file a store. Alembic's result is cached, as loading it takes longer than most imports."""
    if connection.exec_driver_sql("SELECT * FROM sqlite_master").first():
        return  # Another process was quicker.
    scripts = b"".join(path.read_bytes() for path in sorted(shipped("migrations").glob("versions/*.*")))
    for statement in cached_json(f"schema-{hashlib.sha256(scripts).hexdigest()[:16]}", _migrated_from_nothing):
        connection.exec_driver_sql(statement)
    connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
    write_setting(connection, "identity", f"s{secrets.token_hex(4)}")


def _migrated_from_nothing() -> list[str]:
    with temporary_folder() as folder:
        (path := Path(folder, "empty.db")).touch()
        _upgrade(path, _config(path, None))
        with closing(sqlite3.connect(path)) as empty:
            return [line for line in empty.iterdump() if line.startswith(("CREATE", "INSERT"))]


def bring_up_to_date(path: Path, found: str) -> Path:
    """Migrate from format `found` in one transaction, after a backup, whose path is returned."""
    config = _config(path, found)
    names = (path.with_name(f"{path.name}.format-{found}{f'-{n}' if n else ''}.bak") for n in count())
    with step("Upgrading the store"):
        copy_database(path, backup := next(name for name in names if not name.exists()))
        try:
            _upgrade(path, config)
        except (CurateError, DBAPIError):
            # The store is as it was, so each attempt would leave one more copy of it.
            backup.unlink()
            raise
    return backup


@contextmanager
def migrated_copy(path: Path, found: str) -> Iterator[Path]:
    """For reading an older store that cannot be written."""
    config = _config(path, found)
    with temporary_folder() as folder:
        copy_database(path, folder / path.name)
        _upgrade(folder / path.name, config)
        yield folder / path.name


def _config(path: Path, found: str | None) -> Config:
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    if found not in {None, *(script.revision for script in ScriptDirectory.from_config(config).walk_revisions())}:
        raise CurateError(f"{path} is from a newer curate (store format {found}). Upgrade curate to open it.")
    return config


def _upgrade(path: Path, config: Config) -> None:
    from alembic import command

    # With foreign keys on, rebuilding a table would silently delete the rows that refer to it.
    engine = engine_for(path, foreign_keys=False)
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise CurateError(f"{path} has rows with broken references, so it was not upgraded.")
    finally:
        engine.dispose()


def copy_database(source: Path, target: Path, verify: Callable[[Path], None] = lambda copy: None) -> None:
    """A consistent copy, even while others use the source, and no more readable. `verify` may refuse it."""
    with as_private_as(source), written_aside(target) as draft:
        try:
            with closing(sqlite3.connect(source, BUSY_SECONDS)) as original, closing(sqlite3.connect(draft)) as copy:
                original.backup(copy)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in (
                sqlite3.SQLITE_FULL,
                sqlite3.SQLITE_IOERR_WRITE,
                sqlite3.SQLITE_IOERR_FSYNC,
            ):
                raise
            raise CurateError(f"{target} could not be written: {error}. Is its disk full?") from error
        verify(draft)
        # A store may be private only by the folder that it is in.
        restrict([draft], *(folder for folder in source.resolve().parents if folder not in draft.resolve().parents))
