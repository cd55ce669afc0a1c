"""Truth files: a module a format, each to and from `Record`."""

import codecs
from collections.abc import Iterator, Mapping
from pathlib import Path

from curate.core.errors import CurateError, Problem
from curate.core.records import Record
from curate.formats import manifest
from curate.formats.catalogue import format_named, records_of, registry
from curate.formats.recognize import recognize
from curate.formats.source import Source

__all__ = ["Source", "read_truth", "registry"]


def read_truth(
    path: str | Path,
    *,
    images: str | Path | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    find_images: bool = True,
    grouped: bool = False,
) -> Source:
    """Open a truth file, or a folder of images or annotation files. Its records are read as they are asked for.

    `columns` gives a table's headings by what they hold, as in `{"id": "Piece", "group:batch": "Tray"}`.
    Without `find_images`, as for predictions, records have no `path`, and regions stay in the frame of `size`.
    `grouped` says that the names of subfolders are groups and not classes.
    """
    path = Path(path)
    if not path.exists():
        raise CurateError(f"{path}: no such file or folder.")
    if not (path.is_file() or path.is_dir()):
        raise CurateError(f"{path} is a pipe or a device. Save the truth as a file first.")
    if images is not None and not Path(images).is_dir():
        raise CurateError(f"{images}: no such folder of images.")
    if columns and not format and path.suffix.lower() == ".txt":
        format = "table"
    name, files, image_files = recognize(path, format and format_named(format), grouped)
    if columns and name not in ("table", "imagefolder"):
        raise CurateError(f"`columns=` is for tables, and {path} is {registry()[name].title}.")
    source = Source(path, name, files, Path(images) if images else None, columns or {}, encoding, sheet, find_images)
    source.image_files = image_files
    records = records_of(source)
    source.records = records if name == "table" else _well_named(source, manifest.restored(source, records))
    return source


def _well_named(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        try:
            codecs.encode(record.id + record.file + record.fields.get("label", ""))
        except UnicodeEncodeError:
            source.problems.append(Problem(record.where, "the file's name is not valid UTF-8. Rename it"))
        else:
            yield record
