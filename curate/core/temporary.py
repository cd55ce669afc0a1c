"""Temporary folders, which hold copies of the user's data. Those that a killed process leaves are swept later."""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from curate.core.errors import CurateError

PREFIX = ".curate-tmp-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def temporary_folder(target: Path | None = None, *, inside: bool = False) -> Iterator[Path]:
    """A folder that only its owner can open: beside the `target` that it is a draft of, inside it, or the system's.

    It is locked while in use, and a note in the system's temporary folder says where it is, both for `sweep`.
    A failure to write names the target.
    """
    name = PREFIX + os.urandom(6).hex()
    home = Path(tempfile.gettempdir()) if target is None else target if inside else target.parent
    folder = home.absolute() / name
    try:
        with locked(folder, 60):
            try:
                folder.mkdir(mode=0o700)
                with suppress(OSError):
                    _note(name).touch(0o600, exist_ok=False)
                    _note(name).write_bytes(bytes(folder.parent))
                yield folder
            finally:
                _remove(folder)
    except OSError as error:
        if error.errno not in NO_ROOM and name not in str(error.filename):
            raise
        raise CurateError(f"{target or home} could not be written: {error.strerror}.") from error


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    """For a library that names its own temporary files. It holds for the whole process, so keep the block short."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def sweep(*homes: Path) -> list[Path]:
    """Remove the temporary folders that no process holds, here and wherever a note says. Returns those that stay."""
    found = {home.absolute() / name for home in homes for name in _names(home)}
    with suppress(OSError):
        for name in _names(system := Path(tempfile.gettempdir())):
            try:
                found.add(Path(os.fsdecode(_note(name).read_bytes()) or system, name))
            except OSError:
                found.add(system / name)
    for folder in found:
        with suppress(OSError, ValueError), locked(folder, 0) as held:
            if held or not folder.exists():
                _remove(folder)
    return sorted(filter(os.path.isdir, found))


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[bool]:
    """Hold PATH.lock, which exists only meanwhile and is released if the process dies. Raises TimeoutError.

    Gives False where no lock can be had at all, as in a read-only folder.
    """
    lock = path.with_name(f"{path.name}.lock")
    try:
        descriptor = _acquire(lock, time.monotonic() + seconds)
    except TimeoutError:
        raise
    except OSError:
        descriptor = None
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            # Removed first, so that nobody locks a file that is about to go. Windows removes only a closed one.
            with suppress(OSError):
                lock.unlink()
            os.close(descriptor)
            if sys.platform == "win32":
                with suppress(OSError):
                    lock.unlink()


def _acquire(lock: Path, deadline: float) -> int:
    while True:
        try:
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_EXCL)
            # It is empty, and every user of a shared folder must be able to wait for it.
            with suppress(OSError):
                os.chmod(descriptor if os.chmod in os.supports_fd else lock, 0o666)  # noqa: PTH101
        except FileExistsError:
            try:
                descriptor = os.open(lock, os.O_RDWR | getattr(os, "O_NOFOLLOW", 0))
            except FileNotFoundError:
                continue
        try:
            _lock(descriptor)
            if os.path.samestat(os.fstat(descriptor), lock.stat()):
                return descriptor
        except (BlockingIOError, PermissionError, FileNotFoundError):
            pass
        except OSError:  # The drive has no locks.
            os.close(descriptor)
            lock.unlink()
            raise
        os.close(descriptor)
        if time.monotonic() >= deadline:
            raise TimeoutError
        time.sleep(0.05)


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _names(home: Path) -> set[str]:
    with suppress(OSError):
        ours = (name for name in os.listdir(home) if name.startswith(PREFIX))  # noqa: PTH208
        return {name.removesuffix(".lock").removesuffix(".note") for name in ours}
    return set()


def _note(name: str) -> Path:
    return Path(tempfile.gettempdir(), f"{name}.note")


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        if not folder.exists():
            _note(folder.name).unlink()
