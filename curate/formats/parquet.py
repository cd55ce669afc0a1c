"""Parquet, as the Hugging Face hub serves it: a table whose images are inside it. It needs the `parquet` extra."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.core.extras import optional
from curate.core.records import TRUTH_FIELDS, Record
from curate.formats import columns, grids, imagefolder, rows
from curate.formats.folders import PART
from curate.formats.format import Format, Sign
from curate.formats.inputs import Malformed
from curate.formats.locate import stem
from curate.formats.source import Source
from curate.formats.table import Table
from curate.formats.writing import Entry

SUFFIX = ".parquet"
MAX_ROWS = 50_000_000
MAX_GROUP_BYTES = 4_000_000_000
"""Of one row group, unpacked."""
BATCH_BYTES = 32_000_000
GROUP_ROWS = 100
"""As the hub has it for images, so that its viewer need fetch little."""
SHARD_BYTES = 500_000_000
SPLIT = "split"
_IMAGE = re.compile(r"(dictionary<values=)?(large_)?binary|struct<[^<]*bytes: ")


def _arrow() -> tuple[Any, Any]:
    return optional("pyarrow", "Parquet"), optional("pyarrow.parquet", "Parquet")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    arrow, parquet = _arrow()
    with zips.open_file(path) as file:
        if file.read(12) == b"version http":
            raise Malformed("it is a Git LFS pointer, and not the data. Run `git lfs pull`")
        try:
            opened = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            about = opened.metadata
            if about.num_rows > MAX_ROWS or about.num_columns > grids.MAX_COLUMNS:
                raise Malformed(f"over the limit of {MAX_ROWS:,} rows or of {grids.MAX_COLUMNS:,} columns")
            if any(about.row_group(n).total_byte_size > MAX_GROUP_BYTES for n in range(about.num_row_groups)):
                raise Malformed(f"a row group is larger than the limit of {MAX_GROUP_BYTES // 10**6:,} MB")
            yield opened
        except (arrow.ArrowException, UnicodeError, OverflowError) as error:
            raise Malformed(f"not a Parquet file that can be read ({error})") from error


@dataclass
class _Layout:
    image: str | None
    cells: list[str]
    """The columns that can be shown as text."""
    headings: list[str]
    """Their names, but a list called `text` is only kept: it could be lines, words or several people's answers."""
    unread: list[str]
    classes: dict[str, list[str]]
    """For a column of class numbers, their names."""

    @classmethod
    def of(cls, source: Source, schema: Any) -> "_Layout":
        binary = [field.name for field in schema if "binary" in str(field.type)]
        images = [field.name for field in schema if field.name in binary and _IMAGE.match(str(field.type))]
        told = [name for meaning, name in source.columns.items() if columns.role_of(meaning) == "file"]
        chosen = (
            [name for name in images if name in told] or [n for n in images if columns.role_of(n) == "file"] or images
        )
        if len(chosen) > 1:
            raise Malformed(
                f"{' and '.join(map(repr, chosen))} could each be the image. "
                f"Choose one, as in `columns={{'file': {chosen[0]!r}}}`"
            )
        try:
            features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
            classes = {name: own["names"] for name, own in features.items() if "names" in own}
        except (KeyError, ValueError, TypeError, AttributeError):
            classes = {}
        cells = [name for name in schema.names if name not in binary and not name.startswith("__index_level_")]
        if binary and not chosen and not source.columns and {"id", "file"}.isdisjoint(map(columns.role_of, cells)):
            raise Malformed(f"its column {binary[0]!r} holds lists or records. curate reads one image for each row")
        nested = {field.name for field in schema if field.type.num_fields}
        headings = [
            columns.extra_heading(n) if n in nested and columns.role_of(n) in TRUTH_FIELDS else n for n in cells
        ]
        return cls(next(iter(chosen), None), cells, headings, [name for name in binary if name not in chosen], classes)

    def text(self, name: str, value: Any) -> str:
        if value is None or value != value:
            return ""
        if name in self.classes and isinstance(value, int):
            # The hub hides a test set's classes as -1.
            return str(self.classes[name][value]) if 0 <= value < len(self.classes[name]) else ""
        if isinstance(value, list | dict | bool):
            return json.dumps(value, ensure_ascii=False, default=str)
        # pandas stores whole numbers as floats once one of them is missing.
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def parse(source: Source, path: Path) -> Iterator[Record]:
    with _opened(path) as file:
        layout = _Layout.of(source, file.schema_arrow)
        if layout.unread:
            source.notes["columns of bytes, which were not read"] = layout.unread
        if layout.image:
            records = _with_images(source, path, file, layout)
        else:
            table = _table(path, layout.headings, lambda: (own for own, _ in _rows(file, layout, None)), source.columns)
            records = rows.read_rows(source, table)
        yield from imagefolder.with_objects(source, records)


def _rows(file: Any, layout: _Layout, image: str | None) -> Iterator[tuple[list[str], Any]]:
    about = file.metadata
    size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    count = min(1000, max(1, BATCH_BYTES * about.num_rows // max(1, size)))
    for batch in file.iter_batches(count, columns=[*layout.cells, *[image] * bool(image)], use_threads=False):
        for row in batch.to_pylist():
            yield [layout.text(name, row[name]) for name in layout.cells], row.get(image)


def _table(path: Path, header: list[str], cells: Callable[[], Iterator[list[str]]], mapped: Mapping[str, str]) -> Table:
    return Table(path, header, header, lambda _: enumerate(cells(), 1), mapped=mapped, all_text=True)


def _with_images(source: Source, path: Path, file: Any, layout: _Layout) -> Iterator[Record]:
    if source.dialect is None:
        source.dialect = _ids(source)
    if path not in source.dialect:
        _names(source, path, file)  # It fails again, and this time the cause is reported.
    ids, data = source.dialect[path], None
    # Ids that repeat often say which page a line is from, so they are kept as a column.
    roles = [(name, "" if "ids" in source.notes else role) for name, role in _roles(source, path, layout)]
    # The id and the image's name are settled here, so other columns that would give them are only kept.
    header = [
        "id",
        "file",
        *(
            columns.extra_heading(name) if columns.role_of(name) in ("id", "file") else name
            for name, role in roles
            if role != "id"
        ),
    ]
    part = _part_of(path) if {SPLIT, columns.STAMP}.isdisjoint(layout.cells) else ""

    def cells() -> Iterator[list[str]]:
        nonlocal data
        for id, (own, image) in zip(ids, _rows(file, layout, layout.image), strict=True):
            data, name = (image.get("bytes"), image.get("path")) if isinstance(image, dict) else (image, None)
            yield [id, name or "", *(cell for cell, (_, role) in zip(own, roles, strict=True) if role != "id")]

    mapped = {key: name for key, name in source.columns.items() if columns.role_of(key) not in ("id", "file")}
    for record in rows.read_rows(source, _table(path, header, cells, mapped), lambda: data):
        record.extra |= {SPLIT: part} if part else {}
        yield record
    source.notes["columns"] = {"image": layout.image} | {
        meaning: name for meaning, name in source.notes.get("columns", {}).items() if meaning not in ("id", "file")
    }


def _roles(source: Source, path: Path, layout: _Layout) -> list[tuple[str, str]]:
    """Each column of cells, with its meaning."""
    mapped = {meaning: name for meaning, name in source.columns.items() if name != layout.image}
    meanings = {at: meaning for meaning, at in columns.assign(layout.headings, mapped, str(path)).items()}
    return [(name, meanings.get(at, "")) for at, name in enumerate(layout.headings)]


def _ids(source: Source) -> dict[Path, list[str]]:
    """Each row's id: its own, else its image's name, else its number. Many sets repeat the first two in each part."""
    names: dict[Path, list[str]] = {}
    for path in source.files:
        try:
            with _opened(path) as file:
                names[path] = _names(source, path, file)
        except (Malformed, OSError):
            continue  # It is reported when its turn comes.
    for prefixed in (False, True):
        ids = {path: [f"{_part_of(path)}/{n}" if prefixed and n else n for n in own] for path, own in names.items()}
        uses = Counter(id for own in ids.values() for id in own)
        if "" not in uses and max(uses.values(), default=1) == 1:
            return ids
    files = {path: path.relative_to(source.folder).with_suffix("").as_posix() for path in names}
    short = len({path.stem for path in names}) == len(names)
    if any(map(any, names.values())):
        source.notes["ids"] = "row numbers, since the file's own ids or image names repeat or are missing"
    return {
        path: [f"{path.stem if short else files[path]}_{number}" for number in range(1, len(own) + 1)]
        for path, own in names.items()
    }


def _names(source: Source, path: Path, file: Any) -> list[str]:
    layout = _Layout.of(source, file.schema_arrow)
    if not layout.image:
        return []
    named = {role: name for name, role in _roles(source, path, layout)}
    if column := named.get("id") or named.get("file"):
        texts = [layout.text(column, value).strip() for value in file.read([column])[0].to_pylist()]
        return texts if "id" in named else list(map(stem, texts))
    if "path: " in str(file.schema_arrow.field(layout.image).type):
        return [stem((image or {}).get("path") or "") for image in file.read([f"{layout.image}.path"])[0].to_pylist()]
    return [""] * file.metadata.num_rows


def _part_of(path: Path) -> str:
    """`train` of `data/train-00000-of-00002.parquet`, of `train.parquet` and of `train/0000.parquet`."""
    if sharded := re.match(r"(\w+)-\d{5}-of-\d{5}", path.name):
        return sharded[1]
    return next(filter(PART.fullmatch, [*re.split(r"[\W_]", path.stem), path.parent.name]), "")


class Writer(imagefolder.Writer):
    """The images wait in the folder until every column is known, and then go into the files."""

    NEUTRAL_NAMES = False
    MANIFEST = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        _arrow()

    def row(self, entry: Entry) -> dict[str, Any]:
        own = {"parent": entry.record.parent, columns.STAMP: entry.record.stamp}
        return super().row(entry) | {name: value for name, value in own.items() if value}

    def close(self) -> None:
        (self.folder / "data").mkdir(exist_ok=True)
        taken: set[str] = set()
        for part, listed in self._rows.items():
            shards: list[list[tuple[Path, dict[str, Any]]]] = [[]]
            size = 0
            for row in listed:
                if size > SHARD_BYTES:
                    shards, size = [*shards, []], 0
                shards[-1].append((image := self.folder / part / row["file_name"], row))
                size += image.stat().st_size
            name = "validation" if part == "val" and "validation" not in self._rows else re.sub(r"\W", "_", part)
            while name in taken or (name != part and name in self._rows):
                name += "_"
            taken.add(name)
            for number, shard in enumerate(shards):
                self._write(self.folder / "data" / f"{name}-{number:05d}-of-{len(shards):05d}{SUFFIX}", shard)
            if part != "data":
                (self.folder / part).rmdir()

    def _write(self, path: Path, listed: list[tuple[Path, dict[str, Any]]]) -> None:
        arrow, parquet = _arrow()
        names = [name for name in self._blank if name != "file_name"]
        text, texts = arrow.string(), arrow.list_(arrow.string())
        boxes = arrow.struct({"bbox": arrow.list_(arrow.list_(arrow.float64())), "categories": texts, "text": texts})
        image = arrow.struct({"bytes": arrow.binary(), "path": text})
        # This is how `datasets` knows to decode the column. It takes the others' types from the schema.
        about = {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}
        schema = arrow.schema({"image": image} | {name: boxes if name == "objects" else text for name in names}, about)
        with parquet.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
            group, size = [], 0
            for number, (file, row) in enumerate(listed, 1):
                group.append(row | {"image": {"bytes": (data := file.read_bytes()), "path": file.name}})
                size += len(data)
                file.unlink()
                if len(group) == GROUP_ROWS or size > 4 * BATCH_BYTES or number == len(listed):
                    writer.write_table(arrow.Table.from_pylist(group, schema))
                    group, size = [], 0


class FileWriter(Writer):
    """All parts in one file, which has a column for them."""

    def image_folder(self, record: Record, part: str) -> str:
        return "images"

    def row(self, entry: Entry) -> dict[str, Any]:
        return super().row(entry) | ({columns.PART: entry.part} if entry.part else {})

    def write(self, path: Path) -> None:
        self._write(path, [(self.folder / "images" / row["file_name"], row) for row in self._rows["images"]])


FORMATS = [Format("parquet", "Parquet", parse, "its own", Sign.NAME, lambda h: h.suffix == SUFFIX, Writer, (SUFFIX,))]
