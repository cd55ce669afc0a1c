"""Connecting to a store's SQLite file, and its table of settings."""

import json
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine, select

from curate.core.errors import CurateError
from curate.store import schema

APPLICATION_ID = int.from_bytes(b"cur8")
BUSY_SECONDS = 30
OLDEST_SQLITE = (3, 35)


def address_of(path: PurePath) -> str:
    """SQLite takes no host, so a Windows share's goes in the path. `mode=rw` never makes a new file."""
    return re.sub("^file://(?!/)", "file:////", path.as_uri()) + "?mode=rw"


def require_recent_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as probe, suppress(sqlite3.OperationalError):
        if sqlite3.sqlite_version_info >= OLDEST_SQLITE and probe.execute("SELECT json('1')"):
            return
    found, wanted = (".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, OLDEST_SQLITE))
    raise CurateError(
        f"curate needs SQLite {wanted} or later, with its JSON functions, and this Python has SQLite {found}. "
        "Use a newer Python, such as one from python.org, uv or conda-forge."
    )


def engine_for(
    path: Path, *, foreign_keys: bool = True, read_only: bool = False, busy_seconds: float = BUSY_SECONDS
) -> Engine:
    def connect() -> sqlite3.Connection:
        address = address_of(path.resolve())
        driver = sqlite3.connect(address, busy_seconds, uri=True, isolation_level=None, check_same_thread=False)
        driver.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
        # A rollback journal keeps the store one file and is safe on network drives. Spilling the cache locks
        # readers out, so only a transaction of over 400 MB does. Without recursive triggers, REPLACE rewrites history.
        # Deleting the journal is the commit, and only EXTRA flushes that.
        driver.executescript(
            f"""
            PRAGMA foreign_keys = {int(foreign_keys)};
            PRAGMA query_only = {int(read_only)};
            PRAGMA synchronous = EXTRA;
            PRAGMA cache_spill = 100000;
            PRAGMA cache_size = -32000;
            PRAGMA recursive_triggers = ON;
            PRAGMA secure_delete = ON;
            """
        )
        return driver

    return create_engine(
        "sqlite://",
        creator=connect,
        poolclass=QueuePool,
        max_overflow=-1,
        hide_parameters=True,
        json_serializer=lambda value: json.dumps(value, separators=(",", ":"), default=lambda numpy: numpy.tolist()),
    )


def read_setting(connection: Connection, name: str, default: Any = None) -> Any:
    value = connection.scalar(select(schema.settings.c.value).where(schema.settings.c.name == name))
    return default if value is None else value


def write_setting(connection: Connection, name: str, value: Any) -> None:
    """None removes the setting."""
    connection.execute(schema.settings.delete().where(schema.settings.c.name == name))
    if value is not None:
        connection.execute(schema.settings.insert().values(name=name, value=value))
