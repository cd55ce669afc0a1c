"""Writing files so that a reader sees the old one or the new one, and never half of either."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from curate.core.errors import CurateError

SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def written_aside(target: str | Path) -> Iterator[Path]:
    """A path of the same name to write to, which replaces `target` once the block ends without an error."""
    target = Path(target)
    if target.is_dir():
        raise CurateError(f"{target} is a folder. Name a file to write.")
    if target.exists() and not target.is_file():
        # Renaming over /dev/stdout or a pipe would replace the device itself.
        yield target
        return
    if target.is_symlink():
        target = target.resolve()
    if is_database(target):
        raise CurateError(f"{target} is a database, and curate never writes over one. Choose another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".curate-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def shipped(name: str) -> Path:
    """A top-level folder of the project, such as `migrations`: inside the package in a wheel, else beside it."""
    package = Path(__file__).parents[1]
    return package / f"_{name}" if (package / f"_{name}").is_dir() else package.parent / name
