"""PaddleOCR's lists: an image on each line, with its boxes as JSON or with its text.

Recognition lists are also read with a space (MMOCR) or a comma (ICDAR's word task) in place of the tab.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.records import Record, Region, text_of
from curate.formats import inputs, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.icdar import unquoted
from curate.formats.inputs import Malformed
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, Entry

LINE = re.compile(r"\s*([^\t]+?\.(?:png|jpe?g|tiff?|bmp|webp))(?:( *\t|[,;] *| +)(.*))?", re.IGNORECASE)
# PaddleOCR's own readings end in their confidence.
_SCORED = re.compile(r"(.*)\t([01](?:[.,]\d+)?|\d(?:\.\d+)?e-\d+|nan)\s*", re.IGNORECASE)


def parse(source: Source, path: Path) -> Iterator[Record]:
    for number, line in inputs.lines(path, source.encoding):
        with source.attempt(where := f"{path}, row {number}"):
            found = LINE.fullmatch(line)
            if found is None:
                raise Malformed("expected an image's path, a tab and its truth")
            file, separator, truth = found.groups("")
            record = Record(file=file, where=where)
            if source.format == "paddle-det":
                boxes = inputs.parse_json(truth.strip())
                record.regions = shapes.with_granularity([_region(index, box) for index, box in enumerate(boxes, 1)])
                yield record
                continue
            if not separator.endswith("\t"):
                truth = truth.strip() if separator.isspace() else unquoted(truth.strip())
            elif scored := _SCORED.fullmatch(truth):
                truth, record.extra["confidence"] = scored.groups()
            if truth.strip():
                record.fields["text"] = truth
            yield record


def _region(number: int, box: dict[str, Any]) -> Region:
    text = None if box.get("transcription") is None else str(box["transcription"])
    region = shapes.listed_region(number, shapes.pairs(box["points"]), text, difficult=box.get("difficult") is True)
    region.confidence = shapes.confidence(box.get("score"))
    return region


class DetectionWriter(writing.BoxWriter):
    HOLDS = frozenset({"regions", "ignore", "difficult"})

    def image_folder(self, record: Record, part: str) -> str:
        return "images"

    def add(self, entry: Entry) -> None:
        boxes = [
            {
                "transcription": self.text_or_dont_care(region),
                "points": [list(map(shapes.plain, point)) for point in shapes.clockwise(region.polygon)],
                "difficult": bool(region.attributes.get("difficult")),
            }
            for region in self.boxes(entry.record)
        ]
        self.list(entry.part or "Label", f"{entry.file}\t{json.dumps(boxes, ensure_ascii=False)}")


class RecognitionWriter(writing.Writer):
    HOLDS = frozenset({"text"})

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._characters: set[str] = set()

    def refusal(self, record: Record) -> str:
        text = text_of(record) or ""
        if LINE_BREAK.search(text):
            return writing.SEVERAL_LINES
        return "texts with a tab" if "\t" in text else "" if text.strip() else "items with no text"

    def image_folder(self, record: Record, part: str) -> str:
        return "images"

    def add(self, entry: Entry) -> None:
        text = text_of(entry.record) or ""
        self._characters.update(text)
        self.list(entry.part or "rec_gt", f"{entry.file}\t{text}")

    def close(self) -> None:
        # PaddleOCR silently drops the characters that its dictionary lacks. The space is an option of its own.
        self.save("", "characters.dict", "".join(f"{letter}\n" for letter in sorted(self._characters - {" "})))
        super().close()


def _truths(head: Head) -> list[str]:
    return [found[3] or "" for found in map(LINE.fullmatch, head.lines) if found] if head.mostly(LINE) else []


def _has_boxes(head: Head) -> bool:
    truths = _truths(head)
    return any(re.match(r'\s*\[\s*\{\s*"', truth) for truth in truths) or set(truths) == {"[]"}


def _has_texts(head: Head) -> bool:
    return any(map(str.strip, _truths(head)))


FORMATS = [
    Format("paddle-det", "a PaddleOCR detection list", parse, "many images", Sign.LINES, _has_boxes, DetectionWriter),
    Format("paddle-rec", "a list of images and texts", parse, "many images", Sign.LINES, _has_texts, RecognitionWriter),
]
