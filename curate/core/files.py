"""Writing files so that a reader sees the old one or the new one, never half of either, and none that is not theirs."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from curate.core.errors import CurateError
from curate.core.temporary import temporary_folder

SQLITE_HEADER = b"SQLite format 3\0"
_SOURCES: ContextVar[tuple[Path, ...]] = ContextVar("sources", default=())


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
    with temporary_folder(target) as folder:
        yield (draft := folder / target.name)
        move_into_place(draft, target)


def move_into_place(draft: Path, target: Path) -> None:
    """Rename a finished file so that it survives a power cut, and is no more readable than the one it replaces."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    restrict([draft], target)
    draft.replace(target)
    # Windows, and some network drives, cannot flush a folder.
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, folder := os.open(target.parent, os.O_RDONLY))
        os.fsync(folder)


@contextmanager
def as_private_as(source: Path) -> Iterator[None]:
    """Whoever cannot read `source` cannot read the files that are written in the block."""
    token = _SOURCES.set((*_SOURCES.get(), source))
    try:
        yield
    finally:
        _SOURCES.reset(token)


def restrict(paths: Iterable[Path], *like: Path) -> None:
    """Close paths to the group and to others, where one of `like` or a source of `as_private_as` is closed to them."""
    models = [path.stat() for path in (*like, *_SOURCES.get()) if path.exists()]
    if not (closed := [model for model in models if not model.st_mode & stat.S_IROTH]):
        return
    groups = {model.st_gid if model.st_mode & stat.S_IRGRP else None for model in closed}
    group = groups.pop() if len(groups) == 1 else None
    for path in paths:
        # Some drives have no owners or modes, and a user can give a file only to a group of their own.
        with suppress(OSError):
            if group is not None:
                os.chown(path, -1, group)
        with suppress(OSError):
            own = path.stat()
            path.chmod(own.st_mode & (0o7770 if own.st_gid == group else 0o7700))


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def shipped(name: str) -> Path:
    """A top-level folder of the project, such as `migrations`: inside the package in a wheel, else beside it."""
    package = Path(__file__).parents[1]
    return package / f"_{name}" if (package / f"_{name}").is_dir() else package.parent / name
