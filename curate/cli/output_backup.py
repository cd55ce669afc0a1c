"""A slip such as `--out truth.csv` must lose nothing, while running a command again must leave no clutter."""

import filecmp
import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from curate.cache import cache_folder
from curate.cli.output import note
from curate.core.files import is_database


@contextmanager
def backed_up(path: Path) -> Iterator[None]:
    """Keep a copy of a file that the block replaces, unless curate wrote it and nobody has touched it since."""
    before, copy = _state(path), None
    if before and path.stat().st_size and not _is_ours(path) and not is_database(path):
        names = (path.with_name(f"{path.name}.{n}.bak" if n > 1 else f"{path.name}.bak") for n in count(1))
        copy = shutil.copy2(path, next(name for name in names if not name.exists()))
    try:
        yield
    finally:
        if copy and path.is_file() and filecmp.cmp(path, copy, shallow=False):
            Path(copy).unlink()
        elif copy:
            note(f"The {path.name} that was there is kept as {copy}.")
        if (after := _state(path)) not in ("", before):
            with suppress(OSError):
                cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                _mark(path).parent.mkdir(exist_ok=True)
                _mark(path).write_text(after, "ascii")


def _state(path: Path) -> str:
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}" if path.is_file() else ""


def _mark(path: Path) -> Path:
    return cache_folder() / "outputs" / hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]


def _is_ours(path: Path) -> bool:
    try:
        return _mark(path).read_text("ascii") == _state(path)
    except OSError:
        return False
