"""Reading files that may lie in a zip, which counts as a folder: `export.zip/page/1.xml`. Nothing is unpacked.

Each function takes an ordinary path too, and fails with an OSError as it would on disk.
"""

import errno
import io
import os
import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from curate.core.errors import CurateError

MAX_MEMBERS = 1_000_000
MAX_NAME_CHARACTERS = 1000
MAX_UNPACKED_BYTES = 1_000_000_000_000
MAX_RATIO = 250
RATIO_APPLIES_FROM = 1_000_000_000

_SUFFIX = re.compile(r"\.zip(?![^/\\])", re.IGNORECASE)
_LEADS_OUT = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class BadZip(CurateError, OSError):
    """A zip that is damaged, past a limit, or has paths that lead out of it."""


class _Zip:
    def __init__(self, path: str) -> None:
        try:
            try:
                # macOS writes names in UTF-8 without saying so. The standard's default is code page 437.
                self.file = zipfile.ZipFile(path, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self.file = zipfile.ZipFile(path)
        except (*_DAMAGE, ValueError) as error:
            raise BadZip(
                f"{path} is damaged, incomplete or not a zip file ({error}). Download or copy it again"
            ) from error
        if cause := _refusal(self.file.infolist(), Path(path).stat().st_size):
            self.file.close()
            raise BadZip(f"{path}: {cause}")
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, tuple[list[str], list[str]]] = {".": ([], [])}
        for member in self.file.infolist():
            name = member.filename.replace("\\", "/")
            if name and not name.endswith("/") and not stat.S_ISLNK(member.external_attr >> 16):
                name = posixpath.normpath(name)
                if (first := self.members.setdefault(name, member)) is member:
                    self._list(name)
                elif first.CRC != member.CRC:
                    raise BadZip(f"{path} holds two different files called {name}")

    def _list(self, name: str) -> None:
        is_file = True
        while True:
            folder, _, own = name.rpartition("/")
            known = (folder or ".") in self.folders
            self.folders.setdefault(folder or ".", ([], []))[is_file].append(own)
            if known:
                return
            name, is_file = folder, False


def _refusal(members: list[zipfile.ZipInfo], packed: int) -> str:
    if len(members) > MAX_MEMBERS:
        return f"it holds more than the limit of {MAX_MEMBERS:,} files"
    unpacked = sum(member.file_size for member in members)
    if unpacked > MAX_UNPACKED_BYTES:
        return f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9:,} GB"
    if unpacked > max(RATIO_APPLIES_FROM, MAX_RATIO * packed):
        return f"it unpacks to {unpacked // 10**6:,} MB, over the limit of {MAX_RATIO} times its size"
    for member in members:
        name = member.filename.replace("\\", "/")
        if len(name) > MAX_NAME_CHARACTERS:
            return f"a path in it is longer than the limit of {MAX_NAME_CHARACTERS:,} characters"
        if name != "/" and _LEADS_OUT.search(name):
            return f"the path {name!r} leads out of the zip"
        if member.flag_bits & 1:
            return "it needs a password. Unpack it, and give the folder that comes out"
        # Python does not bound what one read of bzip2 or LZMA unpacks to, and has no Deflate64.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return "it is not compressed with Deflate. Unpack it, and give the folder that comes out"
    return ""


@lru_cache(maxsize=8)
def _opened(path: str, *state: int) -> _Zip:
    return _Zip(path)


def _inside(path: str | Path) -> tuple[_Zip, str] | None:
    """The zip that a path goes through, and the rest of the path: `.` for the zip itself."""
    path = os.fspath(path)
    for found in _SUFFIX.finditer(path):
        try:
            status = os.stat(path[: found.end()])  # noqa: PTH116
        except (OSError, ValueError):
            return None
        if stat.S_ISREG(status.st_mode):
            state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, os.getpid()
            inner = posixpath.normpath(path[found.end() :].replace("\\", "/").lstrip("/"))
            return _opened(path[: found.end()], *state), inner
    return None


def _member(path: str | Path) -> tuple[_Zip, zipfile.ZipInfo] | None:
    if Path(path).is_file() or not (inside := _inside(path)):
        return None
    archive, name = inside
    if name not in archive.members:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return archive, archive.members[name]


def is_zipped(path: str | Path) -> bool:
    """Whether it is a zip, or a path into one."""
    return _inside(path) is not None


def is_file(path: str | Path) -> bool:
    return os.path.isfile(path) or bool((inside := _inside(path)) and inside[1] in inside[0].members)  # noqa: PTH113


def is_folder(path: str | Path) -> bool:
    return os.path.isdir(path) or bool((inside := _inside(path)) and inside[1] in inside[0].folders)  # noqa: PTH112


def size_of(path: str | Path) -> int:
    """Unpacked, in bytes."""
    member = _SUFFIX.search(os.fspath(path)) and _member(path)
    return member[1].file_size if member else os.stat(path).st_size  # noqa: PTH116


@contextmanager
def open_file(path: str | Path) -> Iterator[IO[bytes]]:
    if not (member := _SUFFIX.search(os.fspath(path)) and _member(path)):
        with open(path, "rb") as file:  # noqa: PTH123
            yield file
        return
    try:
        try:
            unpacking = member[0].file.open(member[1])
        except UnicodeDecodeError as error:
            raise zipfile.BadZipFile("its name cannot be read") from error
        with unpacking:
            yield unpacking
    except _DAMAGE as error:
        raise BadZip(f"the zip is damaged at this file ({error})") from error


def read_file(path: str | Path) -> bytes:
    with open_file(path) as file:
        # A member may unpack to more than it states, and is cut short only if it is read in pieces.
        return file.read() if isinstance(file, io.BufferedReader) else b"".join(iter(lambda: file.read(1 << 24), b""))


def walk(folder: str | Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, following links. A zip that lies in the folder is one of its files."""
    if not (inside := _inside(folder)):
        yield from os.walk(folder, followlinks=True)
        return
    archive, start = inside
    waiting = [(os.fspath(folder), start)] if start in archive.folders else []
    while waiting:
        shown, inner = waiting.pop()
        folders, files = map(list, archive.folders[inner])
        yield shown, folders, files
        waiting += [(f"{shown}{os.sep}{name}", f"{inner}/{name}".removeprefix("./")) for name in reversed(folders)]
