"""Looking after a store: checking it, backing it up, finding linked files again, and sweeping unused ones."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from curate.core import zips
from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.temporary import temporary_folder
from curate.parallel import batched, parallel_map
from curate.store.cells import WITHDRAWN, latest_version
from curate.store.changes import TALLIED, TALLY_VALUE
from curate.store.connection import read_setting, write_setting
from curate.store.database import DamagedStore
from curate.store.migrate import copy_database
from curate.store.pictures import verified
from curate.store.purge import is_unfinished
from curate.store.store import Store

MAX_FAULTS = 100
# The first release's sample, and so each store that its `curate demo` made, declares the same key in other words.
_SAME_KEY = {
    "views ( id INTEGER NOT NULL, ": "views ( id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, ",
    "CONSTRAINT pk_views PRIMARY KEY (id), ": "",
}

_RULES = {
    "an item's image is not in the store": """
        SELECT id FROM facts JOIN items ON key = item
        WHERE field = 'image' AND value IS NOT NULL AND value NOT IN (SELECT key FROM images)""",
    "an item's annotation file is not in the store": """
        SELECT id FROM facts JOIN items ON key = item
        WHERE field = 'annotation' AND value IS NOT NULL AND value NOT IN (SELECT sha256 FROM files)""",
    "a change set has gained or lost values": """
        SELECT id FROM changes
        WHERE cells - coalesce(json_extract(details, '$.purged_cells'), 0)
            != (SELECT count(*) FROM facts WHERE change = changes.id)""",
    "a change set has gained or lost answers": """
        SELECT id FROM changes
        WHERE answers - coalesce(json_extract(details, '$.purged_answers'), 0)
            != (SELECT count(*) FROM answers WHERE change = changes.id)""",
    "an answer is not about a country, label or text": """
        SELECT id FROM answers JOIN items ON key = item
        WHERE field NOT IN (SELECT name FROM fields WHERE kind = 'truth')""",
    "the counts do not match the truth": f"""
        SELECT field FROM (
            SELECT field, {TALLY_VALUE} AS value, 1 AS count FROM (
                SELECT field, value, max(change) FROM facts WHERE region = '' AND {TALLIED} GROUP BY item, region, field
            ) AS current WHERE current.value IS NOT NULL
            UNION ALL SELECT field, value, -count FROM tallies
        ) GROUP BY field, value HAVING sum(count) != 0""",
    "a view is also an original": f"""
        SELECT name FROM views JOIN items ON items.id = views.name WHERE '{WITHDRAWN}' IS NOT (
            SELECT value FROM facts WHERE (item, region, field) = (key, '', 'state') ORDER BY change DESC LIMIT 1
        )""",
    "a row refers to one that is gone": 'SELECT "table" FROM pragma_foreign_key_check',
}


@dataclass
class Checkup:
    faults: list[str] = field(default_factory=list)
    files: int = 0
    """How many image and annotation files were verified against their hashes."""


@dataclass(frozen=True)
class Relinking:
    found: int
    lost: list[str]


def check(store: Store) -> Checkup:
    """Verify SQLite's own structures, the schema, the store's rules, and every file's hash."""
    result = Checkup()
    try:
        for fault in _faults(store, result):
            result.faults.append(fault)
            if len(result.faults) == MAX_FAULTS:
                break
    except DamagedStore as error:
        result.faults.append(str(error))
    return result


def backup(store: Store, target: str | Path) -> None:
    """Make a verified copy, even while the store is in use. `purge` will list it."""
    target = Path(target)
    if target.exists():
        raise CurateError(f"{target} exists already. Choose another name.")

    def verify(path: Path) -> None:
        try:
            with Store(path) as copy:
                faults = _broken_structures(copy) or list(islice(_file_faults(copy, Checkup(), linked=False), 3))
        except DamagedStore:
            faults = ["SQLite cannot read its copy"]
        if faults:
            raise DamagedStore(
                f"No backup was made, since {store.path} is damaged: {'; '.join(faults[:3])}. Keep your earlier "
                "backups. `curate check` lists the damage, and `curate purge` removes an item whose image is damaged."
            )

    with store.explaining():
        copy_database(store.path, target, verify)
    # A store that is read-only or on a full disk needs its backup most of all.
    with suppress(CurateError), store.write() as connection:
        noted = read_setting(connection, "backups", {}) | {str(target.absolute()): latest_version(connection)}
        write_setting(connection, "backups", noted)


def relink(store: Store, folder: str | Path) -> Relinking:
    """Find linked files that have moved, by their hashes, anywhere under `folder`, in zips too."""
    from curate.formats.locate import files_under, is_image_name

    if not zips.is_folder(folder):
        raise CurateError(f"{folder}: no such folder.")
    linked = store.fetch("SELECT sha256, path FROM files WHERE data IS NULL")
    hashes = _hashes([path for _, path in linked], "Checking links")
    lost = {sha256: path for (sha256, path), found in zip(linked, hashes, strict=True) if found != sha256}
    paths = sorted(map(str, [Path(folder).absolute(), *Path(folder).absolute().rglob("*")])) if lost else []
    for path in [path for path in paths if ".zip" in path.lower()]:
        with suppress(zips.BadZip):
            paths += files_under(path) if zips.is_zipped(path) else ()
    paths = list(filter(is_image_name, paths))
    found = {sha256: path for path, sha256 in zip(paths, _hashes(paths, "Searching"), strict=True) if sha256 in lost}
    if found:
        with store.write() as connection:
            moves = [(path, sha256) for sha256, path in found.items()]
            connection.exec_driver_sql("UPDATE files SET path = ? WHERE sha256 = ?", moves)
    return Relinking(len(found), [path for sha256, path in lost.items() if sha256 not in found])


def schema_of(store: Store) -> set[tuple[str, str]]:
    rows = store.fetch("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'")
    return {(name, " ".join(sql.split())) for name, sql in rows}


def _faults(store: Store, result: Checkup) -> Iterator[str]:
    broken = _broken_structures(store)
    found = schema_of(store)
    for old, new in _SAME_KEY.items():
        found = {(name, sql.replace(old, new)) for name, sql in found}
    with temporary_folder() as folder, Store(Path(folder, "fresh.db"), create=True) as fresh:
        broken += [f"{name} is missing from the schema, or altered" for name, _ in schema_of(fresh) - found]
    if broken:
        yield from broken
        return
    for rule, query in track(_RULES.items(), "Checking the rules"):
        names = store.column(f"{query} LIMIT {MAX_FAULTS}")
        yield from (f"{name}: {rule}" for name in dict.fromkeys(names))
    yield from _file_faults(store, result, linked=True)
    if is_unfinished(store):
        yield "A purge is unfinished, so traces of what it erased may remain. `curate purge` finishes it."


def _broken_structures(store: Store) -> list[str]:
    return [line for line in store.column("PRAGMA integrity_check") if line != "ok"]


def _file_faults(store: Store, result: Checkup, linked: bool) -> Iterator[str]:
    hashes = store.column("SELECT sha256 FROM files WHERE ? OR typeof(data) != 'null' ORDER BY rowid", (linked,))
    for batch in batched(track(hashes, "Checking files"), 16):
        with store.read() as connection:
            rows = [connection.exec_driver_sql("SELECT * FROM files WHERE sha256 = ?", (h,)).first() for h in batch]
        for sha256, path, data in filter(None, rows):
            result.files += 1
            try:
                verified(store, sha256, path, data)
            except CurateError as error:
                yield str(error)


def _hashes(paths: list[str], description: str) -> Iterable[str]:
    return track(parallel_map(_hash_of, paths, batch=256), description, len(paths))


def _hash_of(path: str) -> str:
    with suppress(zips.BadZip):
        if zips.is_file(path):
            with zips.open_file(path) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    return ""
