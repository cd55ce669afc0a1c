"""Looking after a store: checking it, backing it up, finding linked files again, and sweeping unused ones."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.parallel import batched, parallel_map
from curate.store.cells import WITHDRAWN
from curate.store.changes import TALLIED, TALLY_VALUE
from curate.store.database import DamagedStore
from curate.store.migrate import copy_database
from curate.store.pictures import read_linked
from curate.store.store import Store

MAX_FAULTS = 100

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
    """A consistent copy, even while the store is in use. The store notes it, so that `purge` can name it."""
    target = Path(target)
    if target.exists():
        raise CurateError(f"{target} exists already. Choose another name.")
    version = store.version()
    with store.explaining():
        copy_database(store.path, target)
    try:
        store.set_setting("backups", store.setting("backups", {}) | {str(target.absolute()): version})
    except CurateError:
        # A store that is read-only or on a full disk needs its backup most of all.
        return


def relink(store: Store, folder: str | Path) -> Relinking:
    """Find linked files that have moved, by their hashes, anywhere under `folder`."""
    from curate.formats.locate import is_image_name

    if not Path(folder).is_dir():
        raise CurateError(f"{folder}: no such folder.")
    linked = store.fetch("SELECT sha256, path FROM files WHERE data IS NULL")
    hashes = _hashes([path for _, path in linked], "Checking links")
    lost = {sha256: path for (sha256, path), found in zip(linked, hashes, strict=True) if found != sha256}
    paths = [str(path) for path in sorted(Path(folder).absolute().rglob("*")) if lost and is_image_name(path.name)]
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
    broken = [line for line in store.column("PRAGMA integrity_check") if line != "ok"]
    with TemporaryDirectory() as folder, Store(Path(folder, "fresh.db"), create=True) as fresh:
        broken += [f"{name} is missing from the schema, or altered" for name, _ in schema_of(fresh) - schema_of(store)]
    if broken:
        yield from broken
        return
    for rule, query in track(_RULES.items(), "Checking the rules"):
        names = store.column(f"{query} LIMIT {MAX_FAULTS}")
        yield from (f"{name}: {rule}" for name in dict.fromkeys(names))
    yield from _file_faults(store, result)


def _file_faults(store: Store, result: Checkup) -> Iterator[str]:
    hashes = store.column("SELECT sha256 FROM files ORDER BY rowid")
    for batch in batched(track(hashes, "Checking files"), 16):
        with store.read() as connection:
            rows = [connection.exec_driver_sql("SELECT * FROM files WHERE sha256 = ?", (h,)).first() for h in batch]
        for sha256, path, data in filter(None, rows):
            result.files += 1
            if data is None:
                try:
                    read_linked(path, sha256)
                except CurateError as error:
                    yield str(error)
            elif not isinstance(data, bytes) or hashlib.sha256(data).hexdigest() != sha256:
                yield f"the stored copy of {path or sha256} does not match its hash"


def _hashes(paths: list[str], description: str) -> Iterable[str]:
    return track(parallel_map(_hash_of, paths, batch=256), description, len(paths))


def _hash_of(path: str) -> str:
    if not Path(path).is_file():
        return ""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
