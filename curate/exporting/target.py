"""Putting an export in its place: never outside it, and never unasked over a file that curate did not make."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from curate.cache import read_note, write_note
from curate.core.errors import CurateError
from curate.core.files import is_database, restrict
from curate.core.temporary import temporary_folder

LISTING = ".curate-export"
"""In an exported folder, each file's size and time: what is still so has not been edited."""


@contextmanager
def new_file(path: Path, force: bool) -> Iterator[None]:
    """The block may write `path`. An earlier export that nobody has edited since is replaced without asking."""
    if path.is_file() and path.stat().st_size and not (force or is_database(path) or read_note(_receipt(path))):
        raise CurateError(
            f"{path} exists, and may hold work of yours. Choose another name, or replace it with `force=True`."
        )
    yield
    # Receipts are a convenience: without one, curate merely asks.
    with suppress(OSError):
        if path.is_file():
            write_note(_receipt(path), "exported")


@contextmanager
def new_folder(folder: Path, force: bool) -> Iterator[Path]:
    """An empty folder whose files go to `folder` if the block ends well.

    What an earlier export left there is removed, since a stale file could put an item in two parts.
    """
    if folder.exists() and not folder.is_dir():
        raise CurateError(f"{folder} is a file, and this format is written as a folder. Choose another name.")
    present, listed = _files(folder), _listing(folder)
    edited = [name for name, state in present.items() if listed.get(name, state if listed else None) != state]
    if edited and not force:
        raise _in_the_way(folder, edited[0])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with temporary_folder(folder, inside=folder.is_dir()) as scratch:
        draft = scratch / "export"
        draft.mkdir()
        yield draft
        made = _files(draft)
        (draft / LISTING).write_text(json.dumps(made), encoding="utf-8")
        restrict(chain([draft], draft.rglob("*")))
        if not folder.exists():
            draft.rename(folder)
            return
        for name in made:
            _check_place(folder, name)
            if name in present and name not in listed and not force:
                raise _in_the_way(folder, name)
        for name in (present.keys() & listed.keys()) - made.keys():
            (folder / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
        for name in [*made, LISTING]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(folder / name)


def _check_place(folder: Path, name: str) -> None:
    for parent in Path(name).parents[:-1]:
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            raise CurateError(f"{folder / parent} is a link or a file, where the export needs a folder of its own.")
    if (folder / name).is_dir() or is_database(folder / name):
        raise CurateError(f"{folder / name} is a folder or a database, where the export needs to put a file.")


def _in_the_way(folder: Path, name: str) -> CurateError:
    return CurateError(
        f"{folder} holds {name}, which may be work of yours. "
        "Choose a new folder, or write into this one with `force=True`."
    )


def _files(folder: Path) -> dict[str, list[int]]:
    """Links to folders are not followed, so nothing outside is ever listed."""
    found = {}
    for parent, _, names in os.walk(folder):
        inner = Path(parent).relative_to(folder).as_posix()
        for name in names:
            if not name.startswith("."):
                state = os.lstat(f"{parent}{os.sep}{name}")
                found[name if inner == "." else f"{inner}/{name}"] = [state.st_size, state.st_mtime_ns]
    return found


def _listing(folder: Path) -> dict[str, list[int]]:
    try:
        return dict(json.loads((folder / LISTING).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _receipt(path: Path) -> str:
    with path.open("rb") as file:
        return "export " + hashlib.file_digest(file, "sha256").hexdigest()
