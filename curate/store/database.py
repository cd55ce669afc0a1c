"""The SQLite file: opening it, knowing that it is ours, and short transactions on it."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Executable
from sqlalchemy.exc import DBAPIError

from curate.core.errors import Busy, CheckFailed, CurateError
from curate.store.connection import (
    APPLICATION_ID,
    BUSY_SECONDS,
    engine_for,
    read_setting,
    require_recent_sqlite,
    write_setting,
)

FORMAT = "0002"


class DamagedStore(CurateError):
    pass


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    """A store's file. One object may be shared between threads."""

    def __init__(self, path: str | Path, *, create: bool = False, busy_seconds: float = BUSY_SECONDS) -> None:
        require_recent_sqlite()
        self.path = Path(path)
        if self.path.is_dir():
            raise CurateError(f"{self.path} is a folder, not a store.")
        if not self.path.exists():
            if not create:
                raise CurateError(f"There is no store at {self.path}. Start one with `curate import`, or give `path=`.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
        self.migration_backup: Path | None = None
        """If opening the store migrated it, the copy that was made first."""
        self._resources = ExitStack()
        self.engine = engine_for(self.path, busy_seconds=busy_seconds)
        try:
            if (found := self._format(create)) != FORMAT:
                self._bring_up_to_date(found)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()
        self._resources.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A read transaction. Keep it short, because writers cannot commit until it ends."""
        with self.explaining(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A write transaction, which is on disk when the block ends."""
        with self.explaining(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def fetch(self, query: Executable | str, parameters: Any = None) -> Sequence[Any]:
        # Plain SQL gives the driver's own tuples, in half the time.
        with self.read() as connection:
            if not isinstance(query, str):
                return connection.execute(query, parameters).all()
            with connection.exec_driver_sql(query, parameters) as result:
                return result.cursor.fetchall()

    def column(self, query: Executable | str, parameters: Any = None) -> list[Any]:
        return [row[0] for row in self.fetch(query, parameters)]

    def vacuum(self) -> None:
        with self.explaining(), self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")

    def setting(self, name: str, default: Any = None) -> Any:
        with self.read() as connection:
            return read_setting(connection, name, default)

    def set_setting(self, name: str, value: Any) -> None:
        with self.write() as connection:
            write_setting(connection, name, value)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Within the block, database failures that are not bugs are raised as `CurateError`."""
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            match getattr(cause, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                    raise Busy(f"{self.path} is busy with another command. Nothing was saved; try again.") from error
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    raise CurateError(f"{self.path}: {cause}. Nothing was saved; is the disk full?") from error
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                    raise CurateError(f"{self.path}: {cause}. Check its permissions and its folder's.") from error
                case sqlite3.SQLITE_NOTADB:
                    raise self._not_ours() from error
                case sqlite3.SQLITE_CORRUPT:
                    raise DamagedStore(f"{self.path} is damaged ({cause}). Restore it from a backup.") from error
                case sqlite3.SQLITE_CONSTRAINT if str(cause).startswith("rule:"):
                    raise CheckFailed(f"Refused by the store's {cause}.") from error
            raise

    def _format(self, create: bool) -> str | None:
        """The file's format, or None for an empty file that may become a store."""
        with self.read() as connection:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() == APPLICATION_ID:
                return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
            if create and not self.path.stat().st_size:
                return None
        raise self._not_ours()

    def _bring_up_to_date(self, found: str | None) -> None:
        from curate.store import migrate

        if found is None:
            with self.write() as connection:
                migrate.create(connection)
        elif all(os.access(place, os.W_OK) for place in (self.path, self.path.parent)):
            with self.explaining():
                self.migration_backup = migrate.bring_up_to_date(self.path, found)
        else:
            with self.explaining():
                copy = self._resources.enter_context(migrate.migrated_copy(self.path, found))
            self.engine.dispose()
            self.engine = engine_for(copy, read_only=True)

    def _not_ours(self) -> CurateError:
        return CurateError(f"{self.path} is not a curate store. It was left as it is; name another with `path=`.")
