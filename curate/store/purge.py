"""The one way to erase: addresses are personal data."""

import glob
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from curate import cache
from curate.core.errors import CurateError
from curate.core.temporary import sweep
from curate.store.cells import item_keys, several
from curate.store.changes import TALLIED, TALLY_VALUE, ChangeSet, unknown_item
from curate.store.connection import read_setting, write_setting
from curate.store.encoding import compact
from curate.store.files import sweep_files
from curate.store.mentions import mentions
from curate.store.store import Store

UNFINISHED_PURGE = "unfinished purge"
"""A setting: the pictures whose cached results are still to go. While it is set, the file is still to be rewritten."""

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
    once_held: list[str]
    """Other items that have these items' words in their history, answers, findings or predictions, as after a swap."""
    still_hold: list[str]
    """Other items that have some of the words in their truth today. Words that many have do not count."""
    temporary: list[str]
    """Temporary folders that are in use, or another user's."""
    cache: str = ""
    """The cache's folder, if the purge could neither erase from it nor remove it."""


def plan_purge(store: Store, ids: Iterable[str]) -> Purge:
    """What `purge` would do. No item is erased."""
    with store.read() as connection:
        return _plan(store, connection, _chosen(connection, ids))[0]


def purge(store: Store, ids: Iterable[str], *, why: str = "", who: str | None = None) -> Purge:
    """Erase items permanently, with their history and everything derived from them.

    It also finishes an earlier purge that was cut short. With no ids, that is all it does.
    """
    with store.write() as connection:
        chosen = _chosen(connection, ids)
        plan, reasons = _plan(store, connection, chosen)
        if plan.ids:
            # What was cached for the other items may quote the words too.
            others = item_keys(connection, plan.once_held).values()
            everyone = {"keys": compact([*json.loads(chosen["keys"]), *others])}
            images = connection.exec_driver_sql(f"SELECT * FROM {_IMAGES}", everyone).scalars()
            write_setting(connection, UNFINISHED_PURGE, [*images, *read_setting(connection, UNFINISHED_PURGE, ())])
            write_setting(connection, "purging", True)
            for statement in _ERASE:
                connection.exec_driver_sql(statement, chosen | {"reasons": compact(list(reasons))})
            write_setting(connection, "purging", None)
            sweep_files(connection)
            change = ChangeSet(connection, f"purge: {why}" if why else "purge", "person", who)
            change.details["purged_items"] = len(plan.ids)
            change.number()
            change.finish()
    return replace(plan, cache=_finish(store))


def is_unfinished(store: Store) -> bool:
    return store.setting(UNFINISHED_PURGE) is not None


def _finish(store: Store) -> str:
    """The steps after the items' rows are gone, each of which may be done again. Returns `Purge.cache`."""
    if (images := store.setting(UNFINISHED_PURGE)) is None:
        return ""
    unreached = "" if cache.forget(images) else str(cache.cache_folder())
    try:
        _replace_mark(store, images, [])
        # Rebalancing a tree can leave copies of rows in the unused part of a page.
        store.vacuum()
        _replace_mark(store, [], None)
    except CurateError as error:
        cause = getattr(error.__cause__, "orig", error.__cause__)
        raise CurateError(
            f"The items are erased, but {store.path} could not be rewritten ({cause}), so traces of them may remain in "
            f"its unused space. That needs {store.path.stat().st_size / 1e6:,.1f} MB free, both beside it and in the "
            "temporary folder. `curate purge` then finishes the job."
            + (f" Delete the cache in {unreached} too." if unreached else "")
        ) from error
    return unreached


def _replace_mark(store: Store, old: list[str], new: list[str] | None) -> None:
    """Unless another purge has added to it meanwhile."""
    with store.write() as connection:
        if read_setting(connection, UNFINISHED_PURGE) == old:
            write_setting(connection, UNFINISHED_PURGE, new)


_ERASE = (
    f"""INSERT INTO tallies SELECT field, {TALLY_VALUE}, -count(*) FROM (
        SELECT field, value, max(change) FROM facts WHERE item IN {_KEYS} AND region = '' AND {TALLIED}
        GROUP BY item, field
    ) WHERE value IS NOT NULL GROUP BY 1, 2 ON CONFLICT DO UPDATE SET count = count + excluded.count""",
    "DELETE FROM tallies WHERE count = 0",
    # The reason for a change set that was about these items alone may well quote them.
    f"""UPDATE changes SET why = '(purged)', details = json_remove(details, '$.sampled') WHERE id IN (
        SELECT change FROM facts WHERE item IN {_KEYS} UNION SELECT change FROM answers WHERE item IN {_KEYS}
    ) AND NOT EXISTS (SELECT 1 FROM facts WHERE change = id AND item NOT IN {_KEYS})
    AND NOT EXISTS (SELECT 1 FROM answers WHERE change = id AND item NOT IN {_KEYS})""",
    *(
        f"""UPDATE changes SET
            details = json_set(details, '$.{count}', gone + coalesce(json_extract(details, '$.{count}'), 0))
        FROM (SELECT change, count(*) AS gone FROM {table} WHERE item IN {_KEYS} GROUP BY change) WHERE change = id"""
        for table, count in (("facts", "purged_cells"), ("answers", "purged_answers"))
    ),
    "UPDATE changes SET why = '(purged)' WHERE id IN (SELECT value FROM json_each(:reasons))",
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
            if item_keys(connection, [whole := item_id.rpartition("#")[0]]):
                raise CurateError(f"Only a whole item can be purged, since its image shows the region. Name {whole}.")
            raise unknown_item(item_id)
    return {"ids": compact(ids), "keys": compact(list(keys.values()))}


def _plan(store: Store, connection: Connection, chosen: dict[str, str]) -> tuple[Purge, set[int]]:
    """With the change sets whose reasons quote the items."""

    def column(query: str, **more: str) -> list:
        return list(connection.exec_driver_sql(query, chosen | more).scalars())

    def ids_of(keys: Iterable[int]) -> list[str]:
        return column(f"SELECT id FROM items WHERE key IN {_KEYS} ORDER BY key", keys=compact(list(keys)))

    files = f"(SELECT file FROM images WHERE key IN {_IMAGES})"
    ids, keys = json.loads(chosen["ids"]), json.loads(chosen["keys"])
    found = mentions(connection, keys, ids)
    once_held, holders = ids_of(found.former), compact([*keys, *found.former])
    (first_seen,) = column(f"SELECT coalesce(min(created), 0) FROM items WHERE key IN {_KEYS}", keys=holders)
    backups = [path for path, version in read_setting(connection, "backups", {}).items() if version >= first_seen]
    before_migrations = Path(store.path).parent.glob(f"{glob.escape(store.path.name)}.format-*.bak")
    plan = Purge(
        ids=ids,
        models=column(
            f"""SELECT DISTINCT name FROM models JOIN trained_on ON model = id
            WHERE (kind = 'id' AND value IN {_IDS}) OR (kind = 'image' AND value IN {_IMAGES})""",
            ids=compact([*ids, *once_held]),
        ),
        backups=[*backups, *map(str, sorted(before_migrations))],
        sharing=column(
            f"""SELECT DISTINCT id FROM facts JOIN items ON key = item WHERE field = 'image' AND item NOT IN {_KEYS}
            AND value IN (SELECT key FROM images WHERE file IN {files})"""
        ),
        linked=column(f"SELECT path FROM files WHERE data IS NULL AND sha256 IN {files}"),
        once_held=once_held,
        still_hold=ids_of(found.current),
        temporary=list(map(str, sweep(store.path.parent))),
    )
    return plan, found.reasons
