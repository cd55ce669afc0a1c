"""Truth files: a module a format, each to and from `Record`."""

import codecs
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from curate.core import zips
from curate.core.errors import CurateError, Problem
from curate.core.records import Record
from curate.formats import manifest
from curate.formats.catalogue import format_named, records_of, registry
from curate.formats.locate import absolute, by_kind, content_of, files_under, is_image_name, is_raster_name, stem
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
    predicted: Set[str] | None = None,
) -> Source:
    """Open a truth file, or a folder or zip of images or annotation files. Its records are read as they are asked for.

    `columns` gives a table's headings by what they hold, as in `{"id": "Piece", "group:batch": "Tray"}`.
    Without `find_images`, as for predictions, records have no `path`, and regions stay in the frame of `size`.
    `grouped` says that the names of subfolders are groups and not classes.
    `predicted` says that these are predictions, and gives the ids and image stems of the items that they may be about.
    """
    path = content_of(Path(path))
    if not (zips.is_file(path) or zips.is_folder(path)):
        if path.exists():
            raise CurateError(f"{path} is a pipe or a device. Save the truth as a file first.")
        raise CurateError(f"{path}: no such file or folder.")
    if images is not None and not zips.is_folder(images):
        raise CurateError(f"{images}: no such folder of images.")
    if columns and not format and path.suffix.lower() == ".txt":
        format = "table"
    folder, named = content_of(Path(images)) if images else None, format_named(format) if format else ""
    source = Source(path, named, [], folder, columns or {}, encoding, sheet, find_images, predicted)
    recognize(source, grouped)
    name = source.format
    # Where images are looked for depends on the format, and recognizing it may have looked already.
    source.forget_finders()
    if columns and name not in ("table", "imagefolder", "parquet", "label-studio", "cvat"):
        raise CurateError(f"`columns=` is for tables, and {path} is {registry()[name].title}.")
    records = records_of(source)
    source.records = (
        records if name in ("table", "parquet") else _well_named(source, manifest.restored(source, records))
    )
    if zips.is_folder(path):
        source.records = _naming_the_rest(source, source.records)
    return source


def _naming_the_rest(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """Notes which of a folder's files no record came from."""
    used = set(map(absolute, [*source.files, *source.companions]))
    for record in records:
        used.add(absolute(record.path or ""))
        yield record
    images = filter(is_image_name, files_under(source.images)) if source.images else source.image_files
    unused = [Path(image) for image in map(absolute, images if source.find_images else ()) if image not in used]
    unused = [image for image in unused if str(image.parent) not in used]
    # Another rendition of an image that was taken, such as a binarized one, is no further item.
    taken = {(Path(path).parent, stem(path)) for path in used} if unused else ()
    further = {
        image for image in unused if is_raster_name(image.name) and (image.parent, stem(image.name)) not in taken
    }
    if further:
        source.notes["images with no annotation, which `format='images'` would take"] = len(further)
    others = [file for file in [*source.other_files, *unused] if file not in further and absolute(file) not in used]
    if kinds := by_kind(file for file in others if file.name != manifest.NAME and file.suffix != ".db"):
        source.notes["files not used"] = kinds


def _well_named(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        try:
            codecs.encode(record.id + record.file + record.fields.get("label", ""))
        except UnicodeEncodeError:
            source.problems.append(Problem(record.where, "the file's name is not valid UTF-8. Rename it"))
        else:
            yield record
