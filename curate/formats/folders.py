"""Folders of images with no truth file: plain, or with a folder for each class."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from curate.core.errors import CurateError, Problem
from curate.core.records import Record
from curate.formats import writing
from curate.formats.format import Format, Sign
from curate.formats.locate import composed, ids_for, is_image_name
from curate.formats.source import Source
from curate.formats.writing import Entry

PART = re.compile(r"train(ing)?|val(id(ation)?)?|dev|eval|test(ing)?", re.IGNORECASE)


def parse(source: Source, path: Path) -> Iterator[Record]:
    names = relative_names(source.folder, source.image_files)
    ids, root = ids_for(names), str(source.folder.absolute())
    for name, where in zip(names, source.image_files, strict=True):
        record = Record(ids[name], name, path=f"{root}/{name}", where=where)
        if source.format == "classes":
            if not (folders := class_folders(name)):
                source.problems.append(Problem(where, "the image is in no class's folder"))
                continue
            record.fields["label"] = composed(unquote(folders[0]))
        yield record


def relative_names(folder: Path, files: list[str]) -> list[str]:
    start = f"{folder}{os.sep}"
    return [file.removeprefix(start).replace(os.sep, "/") for file in files]


def class_folders(name: str) -> list[str]:
    """The folders that a relative path goes through, less a first one such as `train`."""
    folders = name.split("/")[:-1]
    return folders[1:] if len(folders) > 1 and PART.fullmatch(folders[0]) else folders


class Writer(writing.Writer):
    HOLDS = frozenset({"label"})

    def __init__(self, folder: Path, lost: Counter[str]) -> None:
        super().__init__(folder, lost)
        self._made: set[str] = set()

    def refusal(self, record: Record) -> str:
        if not _class_of(record):
            return "items with no label"
        return "labels too long for a folder's name" if len(_folder(record).encode()) > writing.MAX_NAME_BYTES else ""

    def image_folder(self, record: Record, part: str) -> str:
        folder = Path(self.folder, part, _folder(record))
        if str(folder) not in self._made and folder.exists():
            raise CurateError(
                f"This file system cannot tell the folder name {_class_of(record)!r} from another. Use imagefolder."
            )
        self._made.add(str(folder))
        return f"{part}/{folder.name}" if part else folder.name

    def add(self, entry: Entry) -> None:
        self.list(entry.part, entry.file)


def _class_of(record: Record) -> str:
    return record.fields.get("label") or record.fields.get("country", "")


def _folder(record: Record) -> str:
    """The label, with %XX for what a folder's name cannot hold."""

    def escaped(found: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in found[0].encode())

    name = re.sub(r"[^\w -]|^[ -]| $", escaped, _class_of(record))
    return name if name[0] == "%" or writing.is_safe(name.replace("%", "")) else re.sub(".", escaped, name, count=1)


FORMATS = [
    Format("classes", "a folder for each class", parse, "its own", Sign.NAME, lambda _: False, Writer),
    Format("images", "images with no truth", parse, "its own", Sign.NAME, lambda head: is_image_name(head.name)),
]
