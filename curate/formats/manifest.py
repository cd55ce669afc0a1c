"""The list that an exported folder carries, so that ids, groups and the version outlive any format."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from curate.core import zips
from curate.core.records import Record
from curate.formats import columns, rows
from curate.formats.source import Source
from curate.formats.table import write_table
from curate.formats.writing import Entry

NAME = "curate-items.csv"
DIGEST = "xml_sha256"


def row_of(entry: Entry, kinds: Sequence[str], digest: str) -> list[str]:
    record = entry.record
    groups = [record.groups.get(kind, "") for kind in kinds]
    return [record.id, entry.file, entry.stem, *groups, entry.part, record.parent, record.stamp, digest]


def write(folder: Path, kinds: Sequence[str], listed: list[list[str]]) -> None:
    groups = map(columns.group_heading, kinds)
    write_table(folder / NAME, ["id", "file", "name", *groups, columns.PART, "parent", columns.STAMP, DIGEST], listed)


def restored(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """The records with what the manifest in or just above their folder says of their images."""
    folder = source.folder.absolute()
    path = next(filter(zips.is_file, (folder / NAME, folder.parent / NAME)), None)
    if path is None:
        yield from records
        return
    listed = list(rows.read_file(Source(path, "table", [path], find_images=False), path))
    by_path = {os.path.normpath(path.parent / row.file): row for row in listed if row.file}
    by_stem = {row.extra.get("name"): row for row in listed}
    for record in records:
        row = by_path.get(os.path.normpath(record.path or ""))
        if row is None and (namesake := by_stem.get(record.id)):
            # An image may have been moved to another class's folder. If it is still there, this is another one.
            has_image = bool(record.path) and zips.is_file(str(record.path))
            row = None if has_image and zips.is_file(path.parent / namesake.file) else namesake
        if row:
            record.id, record.parent, record.stamp = row.id, row.parent, row.stamp
            record.groups = row.groups | record.groups
            record.unedited = hashlib.sha256(record.annotation or b"").hexdigest() == row.extra.get(DIGEST)
        yield record
