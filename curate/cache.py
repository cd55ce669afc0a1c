"""A disposable, size-capped cache of what is computed from images: one private file in the user's cache folder."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from curate.core.errors import CurateError
from curate.parallel import batched, job_count, parallel_map

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")
Arrays = dict[str, "np.ndarray"]

DEFAULT_MEGABYTES = 8000
BATCHES_PER_JOB = 16
BYTES_PER_JOB = 100_000_000
MANY = ""
"""In place of an image key, for what was made from many items. It is forgotten along with any one of them."""
LOST = "lost"
"""In place of the rest of a key, for a linked file that is gone. What is made of that must not outlast its return."""

_FILE, _NOTES = "arrays.db", "notes"
_OURS = (_FILE, "tables", "locks", "outputs", "exports")
# A cache that cannot be used costs time, never the job. Damage can give a name that is no text, or an absurd length.
_FAILURES = (OSError, sqlite3.Error, UnicodeDecodeError, MemoryError)
_NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CURATE_CACHE") or user_cache_path("curate"))


def cached_map(
    what: str,
    work: Callable[[T], Arrays],
    inputs: Iterable[T],
    *,
    key: Callable[[Any], tuple[str, str]] = lambda picture: (picture.image, picture.recipe if picture.data else LOST),
    batch: int = 8,
) -> Iterator[Arrays]:
    """Like `parallel_map`, but what was computed before is not computed again, even after an interruption.

    `what` is the `cache_key` of everything besides the input that shapes the result: the code and its settings.
    `key` gives an input's image key, by which `forget` finds it, and whatever else tells inputs apart.
    The default suits a `Picture`. Store features as float16.
    """
    from safetensors.numpy import load

    for group, per_task in _groups(inputs, batch):
        keys = _names(what, map(key, group))
        found = _fetch(keys)
        missing = {name: thing for name, thing in zip(keys, group, strict=True) if name not in found}
        results = parallel_map(work, missing.values(), batch=per_task)
        made = {}
        try:
            for name in keys:
                if name not in found:
                    found[name] = made[name] = _packed(next(results))
                    # A caller that stops at the last result never lets this loop end.
                    if len(made) == len(missing):
                        _keep(made)
                        made = {}
                yield load(found[name])
        finally:
            _keep(made)


def recall(what: str, keys: Iterable[tuple[str, str]]) -> Iterator[Arrays | None]:
    """What the cache holds under each key, for callers whose inputs are costly to fetch."""
    from safetensors.numpy import load

    for group in batched(keys, 500):
        found = _fetch(names := _names(what, group))
        yield from (load(found[name]) if name in found else None for name in names)


def remember(what: str, made: Mapping[tuple[str, str], Arrays]) -> None:
    """Keep arrays under their keys, in place of any earlier ones."""
    _keep(dict(zip(_names(what, made), map(_packed, made.values()), strict=True)))


def cached_json(name: str, build: Callable[[], Any]) -> Any:
    """What `build` returns, as it reads back from JSON. For tables that hold nothing of the user's."""
    if (data := read_note(name)) is None:
        write_note(name, data := json.dumps(build(), separators=(",", ":")))
    return json.loads(data)


def read_note(name: str) -> str | None:
    return next((data.decode() for data in _fetch(_names(name, [(_NOTES, "")])).values()), None)


def write_note(name: str, text: str) -> None:
    """A short text, which is never dropped to make room."""
    _keep(dict.fromkeys(_names(name, [(_NOTES, "")]), text.encode()))


def scratch_file() -> IO[bytes]:
    """A nameless file for gigabytes. The system's temporary folder is often held in memory, so it comes second."""
    with suppress(OSError):
        own, usual = (shutil.disk_usage(folder).free for folder in (_private_folder(), tempfile.gettempdir()))
        if own >= min(usual, DEFAULT_MEGABYTES * 1e6):
            return tempfile.TemporaryFile(dir=cache_folder())
    return tempfile.TemporaryFile()


def pack_json(value: Any) -> np.ndarray:
    """A JSON value as an array, which is all that the cache and model files hold. Arrays in it become lists."""
    import numpy as np

    return np.frombuffer(json.dumps(value, separators=(",", ":"), default=lambda own: own.tolist()).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def forget(images: Iterable[str]) -> bool:
    """Erase all that was computed from these images, or else the whole cache. False if neither can be done."""
    if os.path.isfile(cache_folder() / _FILE):  # noqa: PTH113
        with suppress(*_FAILURES):
            with _database() as database:
                # A damaged index could hide rows.
                erase = "DELETE FROM arrays NOT INDEXED WHERE image IN (SELECT value FROM json_each(?))"
                database.execute(erase, (json.dumps([*images, MANY]),))
            return True
    return _discard()


def _groups(inputs: Iterable[T], batch: int) -> Iterator[tuple[list[T], int]]:
    """Inputs to look up together, and how many of them make a task."""
    group: list[T] = []
    weight, size, most = 0, batch * BATCHES_PER_JOB * job_count(), BYTES_PER_JOB * job_count()
    for thing in inputs:
        group.append(thing)
        weight += _weight(thing)
        if len(group) == size or weight > most:
            # Large scans make for a short group, which should still reach every worker.
            yield group, 1 if weight > most else batch
            group, weight = [], 0
    if group:
        yield group, batch


def _weight(thing: object) -> int:
    """The bytes of a picture, or of the pictures in a tuple."""
    return sum(map(_weight, thing)) if isinstance(thing, tuple) else len(getattr(thing, "data", b""))


def _names(what: str, keys: Iterable[tuple[str, str]]) -> list[tuple[str, bytes]]:
    return [(image, hashlib.sha256(f"{what}\0{rest}".encode()).digest()[:16]) for image, rest in keys]


def _packed(arrays: Arrays) -> bytes:
    import numpy as np
    from safetensors.numpy import save

    return save({label: np.asarray(array, order="C") for label, array in arrays.items()})


def _private_folder() -> Path:
    (folder := cache_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that also holds other things keeps its mode. The cache's own file is private either way.
    if (mode := folder.stat().st_mode) & 0o077 and all(path.name.startswith(_OURS) for path in folder.iterdir()):
        with suppress(OSError):
            folder.chmod(mode & 0o7700)
    return folder


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """A damaged file is removed, and the error is raised."""
    path = _private_folder() / _FILE
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    if (mode := path.stat().st_mode) & 0o077:
        path.chmod(mode & 0o700)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            database.executescript(
                """
                PRAGMA synchronous = NORMAL;
                PRAGMA secure_delete = ON;
                CREATE TABLE IF NOT EXISTS arrays (image TEXT, what BLOB, data BLOB, UNIQUE (image, what));
                """
            )
            yield database
    except _FAILURES as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NOT_DAMAGE:
            _discard()
        raise


def _discard() -> bool:
    paths = [cache_folder() / name for name in (_FILE, f"{_FILE}-journal")]
    for path in paths:
        with suppress(OSError):
            path.unlink()
    return not any(map(os.path.isfile, paths))


def _checksum(name: tuple[str, bytes], data: bytes) -> bytes:
    """SQLite notices damage to its trees, but not to a value."""
    return zlib.crc32(data, zlib.crc32(name[0].encode() + name[1])).to_bytes(4)


def _fetch(keys: list[tuple[str, bytes]]) -> dict[tuple[str, bytes], bytes]:
    query = "SELECT data FROM arrays WHERE image = ? AND what = ? AND typeof(data) = 'blob'"
    found = {}
    with suppress(*_FAILURES), _database() as database:
        database.execute("BEGIN")
        for name in keys:
            for (stored,) in database.execute(query, name).fetchall():
                if stored[-4:] != _checksum(name, data := stored[:-4]):
                    raise sqlite3.DatabaseError("a value does not match its checksum")
                found[name] = data
    return found


def _keep(made: dict[tuple[str, bytes], bytes]) -> None:
    if not made:
        return
    megabytes = os.environ.get("CURATE_CACHE_MB") or DEFAULT_MEGABYTES
    try:
        limit = float(megabytes) * 1e6
    except ValueError:
        raise CurateError(f"$CURATE_CACHE_MB is {megabytes!r}, and not a number of megabytes.") from None
    used = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    drop_oldest = f"""DELETE FROM arrays
        WHERE rowid IN (SELECT rowid FROM arrays WHERE image != '{_NOTES}' ORDER BY rowid LIMIT 64)"""
    rows = ((*name, data + _checksum(name, data)) for name, data in made.items())
    with suppress(*_FAILURES), _database() as database:
        database.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)", rows)
        while database.execute(used).fetchone()[0] > limit and database.execute(drop_oldest).rowcount:
            pass
