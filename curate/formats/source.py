"""What a format's reader is given, and what it reports beside its records."""

import os
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.core.errors import Problem
from curate.core.records import Record
from curate.formats.inputs import WRONG_SHAPE, Malformed, cause_of, check_size
from curate.formats.locate import ImageFinder, stem


@dataclass(frozen=True)
class ListedPage:
    """What a METS file says of one page."""

    folder: str
    """The METS file's, as an absolute path."""
    number: int
    label: str
    images: list[str]
    """The original first."""


@dataclass
class Source:
    """A truth file or folder being read. `problems` and `notes` are complete once `records` is used up."""

    path: Path
    format: str
    files: list[Path]
    """The truth files themselves."""
    images: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | None = None
    find_images: bool = True
    predicted: Set[str] | None = None
    """For predictions, the ids and image stems of the items that they may be about."""
    image_files: list[str] = field(default_factory=list)
    """Every image in the folder."""
    other_files: list[Path] = field(default_factory=list)
    """Every other file in it."""
    companions: set[Path] = field(default_factory=set)
    """Files and folders that go with the truth files, and are no truth themselves."""
    pages: dict[Path, ListedPage] = field(default_factory=dict)
    """By truth file, where a METS file lists it."""
    mets_folders: set[str] = field(default_factory=set)
    """Those of the METS files that were read: one for each document of an export."""
    all_text: bool = False
    unread_cells: Mapping[str, str] = field(default_factory=dict)
    """As the `all_text` and the `notes` of the table that is being read."""
    dialect: Any = None
    """What the format has found out about all its files together."""
    records: Iterator[Record] = field(default_factory=lambda: iter(()))
    problems: list[Problem] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    is_item: Callable[[str], object] = lambda name: "#" not in name
    """Tells an id that holds `#` from `ITEM#REGION`. A caller that knows the items sets it before reading."""
    _finders: dict[Path | None, ImageFinder] = field(default_factory=dict, repr=False)

    @cached_property
    def folder(self) -> Path:
        return self.path if zips.is_folder(self.path) else self.path.parent

    def finder(self, file: Path | None = None) -> ImageFinder:
        """For the images of one file that lists many, or, with no file, of annotation files of one image each."""
        near = None if file is None or self.images else file.parent
        if near not in self._finders:
            trees = [self.path] if zips.is_folder(self.path) else []
            if self.images:
                self._finders[near] = ImageFinder([self.images], told=True)
            elif near is None:
                self._finders[near] = ImageFinder(trees, [self.folder, self.folder.absolute().parent])
            else:
                # COCO keeps annotations/ beside images/; a table's neighbours are no business of its own.
                above = [] if self.format in ("table", "whitespace") else [near.absolute().parent]
                self._finders[near] = ImageFinder([], [near, *trees, *above])
        return self._finders[near]

    def forget_finders(self) -> None:
        self._finders.clear()

    def place(self, record: Record, finder: ImageFinder, near: Path | None = None) -> Record:
        """Say where the record's image is, by its `file` or else its id."""
        if not self.find_images:
            return record
        if record.file:
            record.path = finder.named(record.file, near) or finder.expected(record.file, near)
        elif path := finder.by_id(record.id, near):
            record.path, record.file = path, Path(path).name
        else:
            return record
        # Patterns for groups are matched against `file`, so it must show the folders that the image is in.
        if record.path.startswith(self._root) and record.path.endswith(record.file):
            record.file = record.path.removeprefix(self._root).replace(os.sep, "/")
        return record

    @cached_property
    def _root(self) -> str:
        return f"{(self.images or self.folder).absolute()}{os.sep}"

    def knows(self, id: str, listed_in: Path) -> bool:
        """Whether an id is that of an image, or of an item to be predicted."""
        if self.predicted is not None:
            return stem(id) in self.predicted or id in self.predicted
        try:
            return bool(self.finder(listed_in).by_id(id))
        except Malformed:
            return True

    def whole(self, path: Path) -> bytes:
        check_size(path)
        return zips.read_file(path)

    def count(self, note: str, number: int = 1) -> None:
        self.notes[note] = self.notes.get(note, 0) + number

    @contextmanager
    def attempt(self, where: object) -> Iterator[None]:
        """Turns a failure to read one row or file into a problem, so that the others are still read."""
        try:
            yield
        except (Malformed, OSError, *WRONG_SHAPE) as error:
            self.problems.append(Problem(str(where), cause_of(error)))
