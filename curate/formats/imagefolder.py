"""Hugging Face's imagefolder: a `metadata.jsonl` or `metadata.csv` beside the images of each part."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.records import TRUTH_FIELDS, Record, Region
from curate.formats import columns, inputs, rows, shapes, writing
from curate.formats.format import Format, Sign
from curate.formats.source import Source
from curate.formats.writing import Entry

NAMES = ("metadata.jsonl", "metadata.csv")
_NO_OBJECTS: dict[str, list[Any]] = {"bbox": [], "categories": [], "text": []}


def parse(source: Source, path: Path) -> Iterator[Record]:
    return with_objects(source, rows.read_file(source, path))


def with_objects(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """The records, with the boxes of their `objects` column as regions."""
    for record in records:
        with source.attempt(record.where):
            if record.extra.get("objects", "").startswith(("{", "[{")):
                record.regions = _regions(inputs.parse_json(record.extra.pop("objects"))) or None
                source.notes["kept columns"] = [name for name in source.notes["kept columns"] if name != "objects"]
            yield record
    if not source.notes.get("kept columns"):
        source.notes.pop("kept columns", None)


def _regions(objects: Any) -> list[Region]:
    if isinstance(objects, list):
        objects = {key: [box[key] for box in objects] for key in objects[0]}
    boxes = objects["bbox"]
    texts = objects.get("text") or [None] * len(boxes)
    categories = objects.get("categories") or objects.get("category") or [None] * len(boxes)
    regions = []
    for number, (box, text, category) in enumerate(zip(boxes, texts, categories, strict=True), 1):
        region = shapes.listed_region(number, shapes.sized_box(box), text and str(text))
        if category in ("block", "line", "word", "glyph"):
            region.kind = category
        elif category is not None:
            region.kind, region.attributes["type"] = "word" if text else "object", str(category)
        regions.append(region)
    return regions


class Writer(writing.BoxWriter):
    HOLDS = frozenset({"regions", "ignore", "groups", "kept columns", *TRUTH_FIELDS})
    # The loader takes a file called test_1.png for a member of the test part.
    NEUTRAL_NAMES = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._rows: dict[str, list[dict[str, Any]]] = {}
        self._blank: dict[str, Any] = {}

    def refusal(self, record: Record) -> str:
        return ""

    def image_folder(self, record: Record, part: str) -> str:
        return part or "train"

    def add(self, entry: Entry) -> None:
        row = self.row(entry)
        self._blank |= {name: _NO_OBJECTS if isinstance(value, dict) else "" for name, value in row.items()}
        self._rows.setdefault(entry.file.partition("/")[0], []).append(row)

    def row(self, entry: Entry) -> dict[str, Any]:
        record = entry.record
        row: dict[str, Any] = {"file_name": entry.file.partition("/")[2], "id": record.id, **record.fields}
        row |= {columns.group_heading(kind): value for kind, value in record.groups.items()}
        row |= {columns.extra_heading(name): value for name, value in record.extra.items()}
        if record.regions:
            boxes = self.boxes(record)
            self.lost["outlines, reduced to upright boxes"] += sum(r.polygon != shapes.around([r]) for r in boxes)
            row["objects"] = {
                "bbox": [list(map(float, shapes.xywh(region.polygon))) for region in boxes],
                "categories": [str(r.attributes.get("type", r.kind)) if r.kind == "object" else r.kind for r in boxes],
                "text": [shapes.DONT_CARE if r.attributes.get("ignore") else r.text or "" for r in boxes],
            }
        return row

    def close(self) -> None:
        # The loader wants the same columns and types in every part, and null has no type.
        for folder, listed in self._rows.items():
            lines = (json.dumps(self._blank | row, ensure_ascii=False) + "\n" for row in listed)
            self.save(folder, NAMES[0], "".join(lines))


_TITLE = "a Hugging Face imagefolder"
FORMATS = [Format("imagefolder", _TITLE, parse, "many images", Sign.NAME, lambda head: head.name in NAMES, Writer)]
