"""One import at a time, and a new store that appears only once its first import is whole."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from curate.core.errors import Busy, CurateError
from curate.core.files import move_into_place
from curate.core.temporary import PREFIX, locked, temporary_folder
from curate.store.store import Store

TURN_SECONDS = 3600


@contextmanager
def import_turn(path: Path) -> Iterator[None]:
    """So that no import sweeps another's images. The lock is beside the store, where every user finds it."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(path.resolve().with_name(PREFIX + path.resolve().name), TURN_SECONDS))
        except TimeoutError:
            raise Busy(f"Another import into {path} is still running.") from None
        yield


@contextmanager
def store_for_import(path: str | Path, *, keep: bool = True) -> Iterator[Store]:
    """The store at `path`. If there is none, it appears only once the block has ended well, and with `keep`."""
    path = Path(path)
    if not path.exists():
        if not path.absolute().parent.is_dir():
            raise CurateError(f"There is no folder {path.parent} for the store to be in.")
        with import_turn(path):
            if not path.exists():
                with _draft(path, keep) as draft:
                    yield draft
                return
    with Store(path, create=True) as store:
        yield store


@contextmanager
def _draft(path: Path, keep: bool) -> Iterator[Store]:
    target = path.resolve() if path.is_symlink() else path
    with temporary_folder(target if keep else None) as folder:
        try:
            with Store(folder / path.name, create=True) as draft:
                yield draft
        except CurateError as error:
            error.args = tuple(
                a.replace(str(folder / path.name), str(path)) if isinstance(a, str) else a for a in error.args
            )
            raise
        if keep and target.exists():
            raise Busy(f"Another command has made {path} meanwhile. Nothing was saved; try again.")
        if keep:
            move_into_place(draft.path, target)
