"""Copying image files into the store in short transactions, ahead of the truth that will name them."""

import hashlib
from collections.abc import Iterable, Iterator

from curate.core import zips
from curate.core.errors import CurateError
from curate.store.files import Load
from curate.truth.importing.entries import Entry
from curate.truth.importing.validation import image_of

BYTES_PER_TRANSACTION = 32_000_000
FILES_PER_TRANSACTION = 20_000


def loads(entries: Iterable[Entry], link: bool) -> Iterator[Load]:
    """The entries' files, a transaction's worth at a time."""
    files: dict[str, tuple[str, str | None, bytes | None]] = {}
    images: list[tuple] = []
    size = 0
    for entry in entries:
        if entry.annotation:
            sha256 = entry.cells["", "annotation"]
            files[sha256] = sha256, None, entry.annotation
            size += len(entry.annotation)
        if entry.image:
            sha256 = entry.image[0]
            if sha256 not in files:
                data = None if link and entry.path else entry.picture or _unchanged(entry, sha256)
                files[sha256] = sha256, entry.path, data
                size += len(data or b"")
            images.append((image_of(entry), *entry.image))
        if size > BYTES_PER_TRANSACTION or len(files) >= FILES_PER_TRANSACTION:
            yield list(files.values()), images
            files, images, size = {}, [], 0
    if files:
        yield list(files.values()), images


def _unchanged(entry: Entry, sha256: str) -> bytes:
    data = zips.read_file(entry.path or "")
    if hashlib.sha256(data).hexdigest() != sha256:
        raise CurateError(f"{entry.where}: {entry.file} changed during the import. Nothing was imported.")
    return data
