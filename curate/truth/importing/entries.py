"""Records on their way in: their images looked at, their values laid out as cells, and all of it spooled."""

import hashlib
import marshal
import tempfile
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import NamedTuple

from curate.core import zips
from curate.core.errors import CurateError, Problem
from curate.core.progress import track
from curate.core.records import Record
from curate.formats.locate import absolute, page_id
from curate.imaging.decode import Inspection, inspect
from curate.parallel import parallel_map
from curate.store.cells import Cell
from curate.store.changes import kept_name
from curate.store.encoding import compact, region_cells

ENTRIES_PER_BATCH = 5000
BYTES_HELD = 30_000_000
BYTES_PER_CELL = 400
BYTES_PER_TASK = 1_000_000
FILES_PER_TASK = 1000
# Workers only repay their start-up once an import of tiny files has gone on for this long.
FILES_BEFORE_WORKERS = 10_000


class Entry(NamedTuple):
    """One item as a file gives it. It holds plain values only, which are many times quicker to spool."""

    id: str
    where: str
    stamp: str
    parent: str
    cells: dict[Cell, str]
    image: tuple[str, int, int, int] | None
    """The file's SHA-256, the page, its width and its height."""
    path: str | None
    picture: bytes | None
    annotation: bytes | None
    fault: str
    """Why the image cannot be used."""
    page: int = 0
    """As people count pages, from 0: without a TIFF's thumbnails, which `image` counts."""
    answers: tuple[tuple[str, str, str, str, bool], ...] = ()

    @property
    def file(self) -> str:
        return self.cells.get(("", "file"), "")


class Spool:
    """Batches of entries. All but the first few wait in a temporary file, so that memory does not grow."""

    def __init__(self) -> None:
        self._held: list[list[Entry]] = []
        self._room = BYTES_HELD
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []
        self.count = 0

    def add(self, entries: list[Entry]) -> None:
        self.count += len(entries)
        if self._room >= 0:
            self._room -= sum(BYTES_PER_CELL * len(e.cells) + len(e.picture or e.annotation or b"") for e in entries)
        if self._room >= 0:
            self._held.append(entries)
        else:
            self._sizes.append(self._file.write(marshal.dumps(list(map(tuple, entries)))))

    def __iter__(self) -> Iterator[list[Entry]]:
        yield from self._held
        self._file.seek(0)
        for size in self._sizes:
            yield list(map(Entry._make, marshal.loads(self._file.read(size))))

    def close(self) -> None:
        self._file.close()


class EntryMaker:
    """Turns records into entries, noting the fields that it meets and the records that it cannot use."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.kinds: dict[str, str] = {}

    def batches(self, records: Iterable[Record]) -> Iterator[list[Entry]]:
        seen = 0
        for batch in _batches(records):
            sources = list(dict.fromkeys(filter(None, (record.picture or record.path for record in batch))))
            seen += len(sources)
            inspections = _inspections(sources, FILES_PER_TASK if seen > FILES_BEFORE_WORKERS else ENTRIES_PER_BATCH)
            found = {}
            entries: list[Entry] = []
            for record in batch:
                source = record.picture or record.path
                if source and source not in found:
                    found[source] = next(inspections)
                entries += self._pages(record, *found[source]) if source else [self._entry(record)]
            inspections.close()
            yield entries

    def _pages(
        self, record: Record, sha256: str, sizes: dict[int, tuple[int, int]], fault: str, data: bytes | None
    ) -> list[Entry]:
        number = record.page or 0
        # An export gives the page as the store has it, with thumbnails counted.
        page = number if record.stamp and number in sizes else next(islice(sizes, max(number, 0), None), -1)
        if fault or min(page, number) < 0:
            return [self._entry(record, fault=fault or f"it has no page {number + 1}")]
        if len(sizes) == 1:
            return [self._entry(record, (sha256, page, *sizes[page]), data=data)]
        record = replace(record, groups={"document": record.file or sha256} | record.groups)
        if record.page is not None:
            return [self._entry(record, (sha256, page, *sizes[page]))]
        if "text" in record.fields or record.regions:
            cause = f"{record.file} has {len(sizes)} pages. Say which one the text is on, in an `image_page` column"
            self.problems.append(Problem(record.where, cause))
            return []
        return [
            self._entry(
                replace(record, id=record.id and page_id(record.id, number), page=number), (sha256, page, *size)
            )
            for number, (page, size) in enumerate(sizes.items())
        ]

    def _entry(
        self, record: Record, image: tuple[str, int, int, int] | None = None, fault: str = "", data: bytes | None = None
    ) -> Entry:
        cells = {("", "file"): record.file} if record.file else {}
        kinds = self.kinds
        for name, value in record.groups.items():
            kinds[name] = "group"
            cells["", name] = value
        for name, value in record.fields.items():
            kinds[name] = "truth"
            cells["", name] = value
        for heading, value in record.extra.items():
            name = kept_name(heading)
            kinds.setdefault(name, "extra")
            cells["", name] = value
        if record.vector:
            cells["", "vector"] = compact(record.vector)
        if record.annotation:
            cells["", "annotation"] = hashlib.sha256(record.annotation).hexdigest()
        if record.regions and all(region.attributes.get("partial") for region in record.regions):
            cells |= {(region.id, "text"): region.text for region in record.regions if region.text is not None}
        elif record.regions is not None:
            cells |= region_cells(record.regions)
            if len({region.id for region in record.regions} - {""}) < len(record.regions):
                fault = "two of its regions have the same id"
        path = record.path and absolute(record.path)
        where = record.where or f"record {record.id or record.file}"
        for cell, value in cells.items():
            if type(value) is not str:
                cells[cell] = _as_text(value, f"{where}: its {cell[1]}")
        return Entry(
            record.id if type(record.id) is str else _as_text(record.id, f"{where}: its id"),
            where,
            record.stamp,
            str(record.parent),
            cells,
            image,
            path,
            record.picture or data,
            record.annotation,
            fault,
            record.page or 0,
            tuple(map(tuple, record.answers)),  # type: ignore[arg-type]
        )


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Records that carry their images make shorter batches."""
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.picture or b"")
        if len(batch) == ENTRIES_PER_BATCH or size > BYTES_HELD:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_text(value: object, what: str) -> str:
    """Records that are made in Python may hold NumPy's strings, which would be spooled as bytes, or whole numbers."""
    if not isinstance(value, str | Integral):
        raise CurateError(f"{what} is {value!r}, which is not text. Leave out what is unknown.")
    return str(value)


def _inspections(sources: list[str | bytes], most_in_a_task: int) -> Generator[Inspection, None, None]:
    found = parallel_map(inspect, sources, batch=min(most_in_a_task, _task_size(sources)))
    yield from track(found, "Decoding images", len(sources))


def _task_size(sources: list[str | bytes]) -> int:
    """Small files are decoded sooner than workers start, so a task is measured in bytes."""
    sample = sources[:: len(sources) // 20 + 1]
    sizes = [len(s) if isinstance(s, bytes) else zips.size_of(s) if zips.is_file(s) else 0 for s in sample]
    return max(1, BYTES_PER_TASK * len(sizes) // max(1, sum(sizes)))
