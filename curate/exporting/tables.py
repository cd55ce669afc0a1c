"""Exporting a table: a row for each original, or for each of its lines."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from curate.core.records import TRUTH_FIELDS, Record, text_of
from curate.exporting.choosing import Choice
from curate.formats import columns
from curate.formats.shapes import flattened
from curate.formats.table import write_table
from curate.formats.writing import Entry, Writer
from curate.store.cells import field_kinds
from curate.store.changes import kept_name

HOLDS = frozenset({*TRUTH_FIELDS, "typed countries", "groups", "kept columns", "vector"})


class ImageWriter(Writer):
    """The folder of images beside a table."""

    HOLDS = HOLDS
    NEEDS_IMAGE = False

    def add(self, entry: Entry) -> None:
        """The table itself says all else."""


def write_items(
    path: Path, choice: Choice, rows: Iterable[tuple[Record, str]], lost: Counter[str], *, beside: bool, crops: bool
) -> int:
    """`rows` are records and their parts. With `beside`, their files are the export's own."""
    with choice.store.read() as connection:
        kinds = field_kinds(connection)
    kinds |= {"document": "group", "text": "truth"} if crops else {}
    groups, truth, extras = ([name for name in kinds if kinds[name] == kind] for kind in ("group", "truth", "extra"))
    home = os.path.realpath(path.absolute().parent)
    relative: dict[str, str] = {}

    def found_at(record: Record) -> str:
        """Where the image was imported from, so that the table can start a new store from anywhere."""
        if not record.path:
            return ""
        folder, _, name = record.path.rpartition(os.sep)
        if folder not in relative:
            same_drive = os.path.splitdrive(folder)[0] == os.path.splitdrive(home)[0]
            relative[folder] = (os.path.relpath(folder or os.sep, home) if same_drive else folder).replace(os.sep, "/")
        there = f"{relative[folder]}/{name}".removeprefix("./")
        return "" if there == record.file else there

    optional = {
        columns.TYPED_COUNTRY: ("country" in kinds, lambda r: "" if "country" in r.fields else r.typed_country),
        columns.REGION_TEXT: ("order" in kinds and not crops, lambda r: "" if "text" in r.fields else text_of(r)),
        "vector": ("vector" in kinds, lambda r: " ".join(r.vector)),
        "parent": (choice.training is not None, lambda r: r.parent),
        columns.IMAGE_PAGE: ("document" in kinds and not beside, lambda r: "" if r.page is None else str(r.page + 1)),
        columns.FOUND_AT: ("image" in kinds and not beside, found_at),
    }
    used = {heading: value for heading, (wanted, value) in optional.items() if wanted}
    parted = choice.parts is not None
    stamp = choice.store.stamp(choice.version)

    def cells() -> Iterator[list[str | None]]:
        for record, part in rows:
            if record.fields.get("text") == "":
                lost["texts that are known to be empty"] += 1
            yield [
                record.id,
                record.file,
                *[record.groups.get(name, "") for name in groups],
                *[record.fields.get(name, "") for name in truth],
                *[record.extra.get(name, "") for name in extras],
                *[part] * parted,
                *[value(record) or "" for value in used.values()],
                stamp,
            ]

    header = ["id", "file", *map(columns.group_heading, groups), *truth, *map(_kept_heading, extras)]
    return write_table(path, [*header, *[columns.PART] * parted, *used, columns.STAMP], cells(), encoding=None)


def _kept_heading(name: str) -> str:
    """The user's own heading, such as `state`, wherever it would be read back as the same field."""
    own = name.removesuffix("_column")
    # Beside `file`, a `region` is only kept.
    plain = own == "region" or columns.extra_heading(own) == own
    return own if plain and kept_name(own) == name else columns.extra_heading(name)


def write_regions(path: Path, choice: Choice, lost: Counter[str]) -> int:
    """A row for each line, so that a page's texts can be corrected in a spreadsheet and imported again."""
    parted = choice.parts is not None

    def cells() -> Iterator[list[str]]:
        for record in choice.records():
            regions = [region for region in flattened(record.regions or ()) if not region.attributes.get("ignore")]
            lost["items with no regions"] += not regions
            for region in regions:
                yield [record.id, region.id, region.text or "", *[choice.part(record)] * parted, record.stamp]

    return write_table(path, ["id", "region", "text", *[columns.PART] * parted, columns.STAMP], cells(), encoding=None)
