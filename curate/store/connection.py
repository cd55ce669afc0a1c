"""Connecting to a store's SQLite file, and its table of settings."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine, select

from curate.store import schema

APPLICATION_ID = int.from_bytes(b"cur8")
BUSY_SECONDS = 30


def engine_for(path: Path, *, foreign_keys: bool = True, busy_seconds: float = BUSY_SECONDS) -> Engine:
    def connect() -> sqlite3.Connection:
        # `mode=rw` never makes a new file where a store has been moved away.
        address = f"{path.resolve().as_uri()}?mode=rw"
        driver = sqlite3.connect(address, busy_seconds, uri=True, isolation_level=None, check_same_thread=False)
        driver.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
        # A rollback journal keeps the store one file and is safe on network drives. Spilling the cache locks
        # readers out, so only a transaction of over 400 MB does. Without recursive triggers, REPLACE rewrites history.
        driver.executescript(
            f"""
            PRAGMA foreign_keys = {int(foreign_keys)};
            PRAGMA synchronous = FULL;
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
