"""The one way to erase: addresses are personal data."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from curate import cache
from curate.store.cells import item_keys, several
from curate.store.changes import TALLIED, TALLY_VALUE, ChangeSet, unknown_item
from curate.store.connection import read_setting, write_setting
from curate.store.encoding import compact
from curate.store.files import sweep_files
from curate.store.store import Store

_KEYS = "(SELECT value FROM json_each(:keys))"
_IDS = "(SELECT value FROM json_each(:ids))"
_IMAGES = f"""(
    SELECT value FROM facts WHERE item IN {_KEYS} AND region = '' AND field = 'image' AND value IS NOT NULL
    UNION SELECT image FROM views WHERE parent IN {_KEYS} AND image IS NOT NULL
)"""


@dataclass(frozen=True)
class Purge:
    """What a purge erases, and what it cannot reach."""

    ids: list[str]
    models: list[str]
    """Trained on these items, so their weights may still tell of them."""
    backups: list[str]
    """Copies of the store that were made while it held them."""
    sharing: list[str]
    """Other items with the same image file. Its pixels stay until these are purged too."""
    linked: list[str]
    """The user's own files, which curate never alters."""


def plan_purge(store: Store, ids: Iterable[str]) -> Purge:
    """What `purge` would do. Nothing is erased."""
    with store.read() as connection:
        return _plan(store, connection, _chosen(connection, ids))


def purge(store: Store, ids: Iterable[str], *, why: str = "", who: str | None = None) -> Purge:
    """Erase items for good: pixels, values, history, views, findings, predictions and cached features."""
    with store.write() as connection:
        chosen = _chosen(connection, ids)
        plan = _plan(store, connection, chosen)
        images = connection.exec_driver_sql(f"SELECT * FROM {_IMAGES}", chosen).scalars().all()
        write_setting(connection, "purging", True)
        for statement in _ERASE:
            connection.exec_driver_sql(statement, chosen)
        write_setting(connection, "purging", None)
        sweep_files(connection)
        change = ChangeSet(connection, f"purge: {why}" if why else "purge", "person", who)
        change.details["purged_items"] = len(plan.ids)
        change.number()
        change.finish()
        # Before the commit, so that if this fails the items are still there to be purged again.
        cache.forget(images)
    # Rebalancing a tree can leave copies of rows in the unused part of a page.
    store.vacuum()
    return plan


_ERASE = (
    f"""INSERT INTO tallies SELECT field, {TALLY_VALUE}, -count(*) FROM (
        SELECT field, value, max(change) FROM facts WHERE item IN {_KEYS} AND region = '' AND {TALLIED}
        GROUP BY item, field
    ) WHERE value IS NOT NULL GROUP BY 1, 2 ON CONFLICT DO UPDATE SET count = count + excluded.count""",
    "DELETE FROM tallies WHERE count = 0",
    # The reason for a change set that was about these items alone may well quote them.
    f"""UPDATE changes SET
        details = json_set(details, '$.purged_cells', gone + coalesce(json_extract(details, '$.purged_cells'), 0)),
        why = iif(cells = gone + coalesce(json_extract(details, '$.purged_cells'), 0), '(purged)', why)
    FROM (SELECT change, count(*) AS gone FROM facts WHERE item IN {_KEYS} GROUP BY change) WHERE change = id""",
    f"""DELETE FROM findings WHERE related IN {_IDS}
    OR chain IN (SELECT chain FROM findings WHERE item IN {_KEYS} AND chain != '')""",
    f"DELETE FROM trained_on WHERE kind = 'id' AND value IN {_IDS}",
    f"DELETE FROM items WHERE key IN {_KEYS}",
)


def _chosen(connection: Connection, ids: Iterable[str]) -> dict[str, str]:
    ids = list(dict.fromkeys(several(ids)))
    keys = item_keys(connection, ids)
    for item_id in ids:
        if item_id not in keys:
            raise unknown_item(item_id)
    return {"ids": compact(ids), "keys": compact(list(keys.values()))}


def _plan(store: Store, connection: Connection, chosen: dict[str, str]) -> Purge:
    def column(query: str) -> list:
        return list(connection.exec_driver_sql(query, chosen).scalars())

    files = f"(SELECT file FROM images WHERE key IN {_IMAGES})"
    (first_seen,) = column(f"SELECT coalesce(min(created), 0) FROM items WHERE key IN {_KEYS}")
    backups = [path for path, version in read_setting(connection, "backups", {}).items() if version >= first_seen]
    before_migrations = Path(store.path).parent.glob(f"{glob.escape(store.path.name)}.format-*.bak")
    return Purge(
        ids=column(f"SELECT * FROM {_IDS}"),
        models=column(
            f"""SELECT DISTINCT name FROM models JOIN trained_on ON model = id
            WHERE (kind = 'id' AND value IN {_IDS}) OR (kind = 'image' AND value IN {_IMAGES})"""
        ),
        backups=[*backups, *map(str, sorted(before_migrations))],
        sharing=column(
            f"""SELECT DISTINCT id FROM facts JOIN items ON key = item WHERE field = 'image' AND item NOT IN {_KEYS}
            AND value IN (SELECT key FROM images WHERE file IN {files})"""
        ),
        linked=column(f"SELECT path FROM files WHERE data IS NULL AND sha256 IN {files}"),
    )
