"""The formats, and how each one's files become records with ids and images."""

import pickle
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.core.records import Record
from curate.formats import mets
from curate.formats.format import Format
from curate.formats.frames import frame_by_ink, frames_for, inside
from curate.formats.inputs import Malformed, blaming
from curate.formats.locate import ImageFinder, composed, ids_for, page_id, stem
from curate.formats.outputs import named_after
from curate.formats.source import Source

HELD_WHOLE = 2000


@cache
def registry() -> dict[str, Format]:
    """The formats that this package's modules declare, by name, in the order in which they are tried."""
    package = import_module(__package__)
    modules = (import_module(f"{__package__}.{module.name}") for module in iter_modules(package.__path__))
    declared = [format for module in modules for format in getattr(module, "FORMATS", ())]
    return {format.name: format for format in sorted(declared, key=lambda format: format.sign)}


def format_named(name: str) -> str:
    name = name.lower().replace("_", "-")
    name = "table" if name in ("csv", "tsv", "xlsx", "jsonl") else name
    if name not in registry():
        raise CurateError(f"There is no format {name!r}. The formats are: {', '.join(sorted(registry()))}.")
    return name


def records_of(source: Source) -> Iterator[Record]:
    format = registry()[source.format]
    return {"each image": _one_each, "many images": _listed, "its own": _as_parsed}[format.files](source, format)


def _as_parsed(source: Source, format: Format) -> Iterator[Record]:
    for path in source.files or [source.path]:
        with blaming(path):
            yield from format.parse(source, path)


def _one_each(source: Source, format: Format) -> Iterator[Record]:
    finder = source.finder()
    repeats = Counter(path.name for path in source.files)
    for path in track(source.files, "Reading annotations"):
        with source.attempt(path):
            for record in format.parse(source, path):
                record.where = str(path)
                record.id = stem(record.file or record.id or path.stem)
                if source.predicted:
                    record.id = named_after(record.id, source.predicted) or record.id
                if path in source.pages:
                    mets.place(source, record, source.pages[path])
                if not record.path:
                    _place(source, record, finder, path)
                if repeats[path.name] > 1 and path.parent != source.folder:
                    record.id = composed(f"{path.parent.relative_to(source.folder).as_posix()}/{record.id}")
                if record.page is not None:
                    record.id = page_id(record.id, record.page)
                yield _fitted(source, record)


def _place(source: Source, record: Record, finder: ImageFinder, path: Path) -> None:
    source.place(record, finder, path.parent)
    if record.path is None and record.size and source.find_images:
        # A file that names no image is paired by its number, where the size bears that out.
        numbered = finder.by_number(path.stem)
        if len(numbered) == 1 and (_header(numbered[0], None) or [None])[0] == record.size:
            record.id, record.path, record.file = stem(numbered[0]), numbered[0], Path(numbered[0]).name


def _listed(source: Source, format: Format) -> Iterator[Record]:
    # No id is known before every name is. Meanwhile a long list's boxes wait pickled, in a fifth of the memory.
    found: list[Record | bytes] = []
    names = []
    for path in source.files:
        with source.attempt(path):
            for record in format.parse(source, path):
                with source.attempt(record.where):
                    record = record if record.path else source.place(record, source.finder(path))
                    found.append(pickle.dumps(record) if record.regions and len(found) > HELD_WHOLE else record)
                    names.append(record.file)
    ids = ids_for(names)
    for waiting in found:
        record = pickle.loads(waiting) if isinstance(waiting, bytes) else waiting
        record.id = record.id or ids[record.file]
        with source.attempt(record.where):
            yield _fitted(source, record)


def _fitted(source: Source, record: Record) -> Record:
    """The record with its regions in the upright image's pixels."""
    header = _header(record.path, record.page) if record.regions and record.path else None
    if header is None or not record.regions:
        return record
    upright, orientation = header
    frame, *others = frames_for(record.size, record.regions, upright, orientation)
    if others:
        if shown := (pixels := _pixels(record)) is not None and frame_by_ink([frame, *others], record.regions, pixels):
            frame = shown
        else:
            source.count("photos with an EXIF turn whose ink does not show how their regions lie, taken as upright")
    if record.size not in (None, frame.size):
        if not inside(record.regions, upright):
            sizes = [f"{size[0]} x {size[1]}" for size in (record.size, upright) if size]
            raise Malformed(f"its regions are drawn on an image of {sizes[0]}, and {record.path} is {sizes[1]}")
        source.count("files that state another size than their image has")
    if (frame.size, frame.orientation) != (upright, 1):
        source.count("files whose regions were scaled or turned to fit their image")
        record.regions = frame.fitted(record.regions)
    if orientation != 1:
        record.extra["frame"] = "upright" if frame.orientation == 1 else "stored"
    record.size = upright
    return record


def _pixels(record: Record) -> Any:
    import numpy as np

    from curate.imaging.decode import UnreadableImage, decode, nth_page, read_bytes

    try:
        return np.asarray(decode(read_bytes(str(record.path)), nth_page(str(record.path), record.page or 0), gray=True))
    except UnreadableImage:
        return None


def _header(path: str, page: int | None) -> tuple[tuple[int, int], int] | None:
    from curate.imaging.decode import UnreadableImage, nth_page, size_and_orientation

    try:
        return size_and_orientation(
            path, nth_page(path, page or 0) if path.lower().endswith(("tif", "tiff")) else page or 0
        )
    except UnreadableImage:
        return None  # The importer reports it, as it does for every format.
