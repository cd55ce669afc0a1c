"""docTR's `labels.json`: by each image's name, its text (recognition) or its boxes (detection, OCR)."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region, text_of
from curate.formats import inputs, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.locate import is_image_name
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, Entry

PLAIN_CLASS = "words"
VOCABULARY = "characters.vocab"


def parse(source: Source, path: Path) -> Iterator[Record]:
    labels = inputs.parse_json(inputs.read_text(path, source.encoding), inputs.UNIQUE_KEYS)
    if not isinstance(labels, dict):
        raise Malformed("not docTR's labels: expected a JSON object with an entry for each image")
    for name, label in labels.items():
        with source.attempt(where := f"{path}, {name}"):
            record = Record(file=name.strip(), where=where)
            if isinstance(label, dict):
                record.regions = shapes.with_granularity(_regions(source, path, record, label))
            elif isinstance(label, str):
                record.fields["text"] = label.strip()
            elif label is not None:
                raise Malformed(f"its label is {label!r:.40}, and not a text in quotes or an object with boxes")
            yield record


def _regions(source: Source, path: Path, record: Record, label: dict[str, Any]) -> list[Region]:
    """`img_dimensions` is not read, as docTR does not read it: files give it in either order."""
    words = label.get("typed_words")
    if "polygons" not in label and words is not None:
        boxes = [box_polygon(*shapes.numbers(word["geometry"][:4])) for word in words]
        if boxes and all(value <= 1 for box in boxes for point in box for value in point):
            width, height = _size(source, path, record)
            boxes = [tuple((round(x * width, 3), round(y * height, 3)) for x, y in box) for box in boxes]
        outlines = [(PLAIN_CLASS, box) for box in boxes]
    else:
        classes = label["polygons"] if isinstance(label["polygons"], dict) else {PLAIN_CLASS: label["polygons"]}
        outlines = [(name, shapes.pairs(own)) for name, polygons in classes.items() for own in polygons]
    if words is not None and len(words) != len(outlines):
        raise Malformed(f"it has {len(outlines)} polygons and {len(words)} typed_words, which cannot be paired")
    regions = []
    for number, (name, outline) in enumerate(outlines):
        outline = box_polygon(*bounds(outline)) if len(outline) == 2 else outline
        text = words and words[number].get("value")
        region = shapes.listed_region(number + 1, outline, str(text) if text not in (None, []) else None)
        if name != PLAIN_CLASS:
            region.kind, region.attributes["type"] = "word" if text else "object", name
        regions.append(region)
    return regions


def _size(source: Source, path: Path, record: Record) -> tuple[int, int]:
    from curate.imaging.decode import UnreadableImage, size_and_orientation

    try:
        return size_and_orientation(source.place(record, source.finder(path)).path or "")[0]
    except UnreadableImage as error:
        raise Malformed("its boxes are relative to the image's size, and the image cannot be read") from error


class Writer(writing.BoxWriter):
    """One `labels.json` is for detection or for recognition. The first item decides which."""

    HOLDS = frozenset({"regions", "ignore"})

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._parts: dict[str, dict[str, Any]] = {}
        self._detection: bool | None = None

    def refusal(self, record: Record) -> str:
        has_boxes = record.regions is not None
        if self._detection not in (None, has_boxes):
            return "items with no regions, among pages" if self._detection else "pages, among images of one line"
        if has_boxes:
            # docTR's loader fails on an empty list.
            return "" if any(r.polygon for r in shapes.flattened(record.regions or ())) else "pages with no boxes"
        text = text_of(record)
        return "items with no text" if not text else writing.SEVERAL_LINES if LINE_BREAK.search(text) else ""

    def image_folder(self, record: Record, part: str) -> str:
        return f"{part}/images" if part else "images"

    def add(self, entry: Entry) -> None:
        self._detection = entry.record.regions is not None
        label = self._boxes(entry) if self._detection else text_of(entry.record)
        self._parts.setdefault(entry.part, {})[entry.file.rpartition("/")[2]] = label

    def _boxes(self, entry: Entry) -> dict[str, Any]:
        width, height = shapes.size_of(entry.record)
        classes: dict[str, list[Region]] = {}
        for region in self.boxes(entry.record):
            named = region.kind == "object" and region.attributes.get("type")
            classes.setdefault(str(named or PLAIN_CLASS), []).append(region)
            self.lost["outlines, reduced to four corners"] += len(region.polygon) != 4
        polygons = {
            name: [[list(map(shapes.plain, point)) for point in shapes.quadrilateral(r.polygon)] for r in regions]
            for name, regions in classes.items()
        }
        words = [
            {
                "value": shapes.DONT_CARE if region.attributes.get("ignore") else region.text or "",
                "geometry": [
                    round(min(max(value / side, 0), 1), 6)
                    for value, side in zip(bounds(region.polygon), (width, height) * 2, strict=True)
                ],
            }
            for regions in classes.values()
            for region in regions
        ]
        return {
            "img_dimensions": [height, width],
            "img_hash": hashlib.sha256((self.folder / entry.file).read_bytes()).hexdigest(),
            "polygons": polygons[PLAIN_CLASS] if list(polygons) == [PLAIN_CLASS] else polygons,
            "typed_words": words,
        }

    def close(self) -> None:
        for part, labels in self._parts.items():
            self.save_json(f"{part}/labels.json" if part else "labels.json", labels)
        if not self._detection:
            characters = {letter for labels in self._parts.values() for text in labels.values() for letter in text}
            self.save("", VOCABULARY, "".join(sorted(characters)))


def _companions(file: Path) -> list[Path]:
    return [folder / VOCABULARY for folder in file.parents[:2]]


def _recognizes(head: Head) -> bool:
    first = head.suffix == ".json" and re.match(r'\s*\{\s*"((?:[^"\\]|\\.)+)"\s*:\s*(["{]|null|[-\d])', head.text)
    if not (first and is_image_name(first[1])):
        return False
    return first[2] != "{" or bool(head.keys & {"polygons", "typed_words", "img_dimensions"})


FORMATS = [
    Format(
        "doctr",
        "docTR's labels",
        parse,
        "many images",
        Sign.SIGNATURE,
        _recognizes,
        Writer,
        (".json",),
        companions=_companions,
    )
]
