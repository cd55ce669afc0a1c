"""A mistake such as `--out truth.csv` must lose nothing, while running a command again must leave no clutter."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from curate.cache import read_note, write_note
from curate.cli.output import note
from curate.core.files import is_database, restrict, written_aside


@contextmanager
def backed_up(path: Path) -> Iterator[None]:
    """Keep a copy of a file that the block replaces, unless curate wrote it and nobody has touched it since."""
    before, copy = _state(path), None
    if before and path.stat().st_size and read_note(_name(path)) != before and not is_database(path):
        names = (path.with_name(f"{path.name}.{n}.bak" if n > 1 else f"{path.name}.bak") for n in count(1))
        with written_aside(copy := next(name for name in names if not name.exists())) as draft:
            restrict([Path(shutil.copy2(path, draft))], path)
    try:
        yield
    finally:
        if copy and path.is_file() and filecmp.cmp(path, copy, shallow=False):
            copy.unlink()
        elif copy:
            note(f"The {path.name} that was there is kept as {copy}.")
        if (after := _state(path)) not in ("", before):
            write_note(_name(path), after)


def _state(path: Path) -> str:
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}" if path.is_file() else ""


def _name(path: Path) -> str:
    return f"output {bytes(path.resolve())!r}"
