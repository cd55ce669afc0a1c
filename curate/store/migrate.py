"""Creating a store, and bringing an older one up to date, with Alembic."""

import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from curate.errors import CurateError
from curate.files import shipped, written_aside
from curate.store.database import BUSY_SECONDS, engine_for


def bring_up_to_date(path: Path, found: str | None) -> None:
    """Migrate from format `found` in one transaction, after a backup. None creates the store."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    if found is not None:
        if found not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
            raise CurateError(f"{path} is from a newer curate (store format {found}). Upgrade curate to open it.")
        names = (path.with_name(f"{path.name}.format-{found}{f'-{n}' if n else ''}.bak") for n in count())
        copy_database(path, next(name for name in names if not name.exists()))

    # With foreign keys on, rebuilding a table would silently delete the rows that refer to it.
    engine = engine_for(path, foreign_keys=False)
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise CurateError(f"{path} has rows that refer to nothing, so it was left in format {found}.")
    finally:
        engine.dispose()


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, even while others use the source."""
    with (
        written_aside(target) as draft,
        closing(sqlite3.connect(source, BUSY_SECONDS)) as original,
        closing(sqlite3.connect(draft)) as copy,
    ):
        original.backup(copy)
