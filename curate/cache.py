"""A disposable, size-capped cache of arrays computed from images, in the user's cache folder."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from curate.core.files import written_aside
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


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CURATE_CACHE") or user_cache_path("curate"))


def cached_map(
    what: str,
    work: Callable[[T], Arrays],
    inputs: Iterable[T],
    *,
    key: Callable[[Any], tuple[str, str]] = lambda picture: (picture.image, picture.recipe),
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
    path = cache_folder() / "tables" / f"{name}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    data = json.dumps(build(), separators=(",", ":"))
    # A cache that cannot be written costs time, never the job.
    with suppress(OSError):
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with written_aside(path) as draft:
            draft.write_text(data, "ascii")
    return json.loads(data)


def pack_json(value: Any) -> np.ndarray:
    """A JSON value as an array, which is all that the cache and model files hold. Arrays in it become lists."""
    import numpy as np

    return np.frombuffer(json.dumps(value, separators=(",", ":"), default=lambda own: own.tolist()).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def forget(images: Iterable[str]) -> None:
    """Erase everything that was computed from these images."""
    if (cache_folder() / "arrays.db").exists():
        with _database() as database:
            database.executemany("DELETE FROM arrays WHERE image = ?", ((image,) for image in (*images, MANY)))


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


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder() / "arrays.db", timeout=30)) as database, database:
        database.executescript(
            """
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            CREATE TABLE IF NOT EXISTS arrays (image TEXT, what BLOB, data BLOB, UNIQUE (image, what));
            """
        )
        yield database


def _fetch(keys: list[tuple[str, bytes]]) -> dict[tuple[str, bytes], bytes]:
    # A cache that cannot be used costs time, never the job.
    with suppress(OSError, sqlite3.Error), _database() as database:
        database.execute("BEGIN")
        query = "SELECT data FROM arrays WHERE image = ? AND what = ?"
        return {name: row[0] for name in keys if (row := database.execute(query, name).fetchone())}
    return {}


def _keep(made: dict[tuple[str, bytes], bytes]) -> None:
    if not made:
        return
    limit = float(os.environ.get("CURATE_CACHE_MB") or DEFAULT_MEGABYTES) * 1e6
    used = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    drop_oldest = "DELETE FROM arrays WHERE rowid IN (SELECT rowid FROM arrays ORDER BY rowid LIMIT 64)"
    with suppress(OSError, sqlite3.Error), _database() as database:
        database.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)", ((*name, made[name]) for name in made))
        while database.execute(used).fetchone()[0] > limit and database.execute(drop_oldest).rowcount:
            pass
