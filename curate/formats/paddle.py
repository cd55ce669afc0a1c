"""PaddleOCR's lists: an image on each line, with its boxes as JSON or with its text.

Recognition lists are also read with a space (MMOCR) or a comma (ICDAR's word task) in place of the tab.
"""

import ast
import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.records import Record, Region, text_of
from curate.formats import cells, inputs, ppocrlabel, shapes, writing
from curate.formats.format import Format, Head, Sign
from curate.formats.icdar import ROWS_THAT_PROVE
from curate.formats.inputs import Malformed
from curate.formats.locate import EXTENSIONS
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, Entry

_IMAGE = rf"\.(?:{EXTENSIONS})"
LINE = re.compile(
    rf'\s*(\[[^\t]+{_IMAGE}"\]|"[^\t"]+{_IMAGE}"|[^\t]+?{_IMAGE})(?:( *\t|[,;] *| +)(.*))?', re.IGNORECASE
)
# PaddleOCR's own readings end in their confidence, or are printed as a pair.
_SCORE = r"([01](?:[.,]\d+)?|\d(?:\.\d+)?e-\d+|nan)"
_SCORED = re.compile(rf"(.*)\t{_SCORE}", re.IGNORECASE)
_PAIR = re.compile(rf"""[(\[]('.*'|".*"), {_SCORE}[)\]]""")
_BOXES = re.compile(r"""\s*"?\[\s*(\{\s*["']|\[\s*\[)""")
_NO_BOXES = ("[]", "null", "None", "[None]", "[null]")


def parse_boxes(source: Source, path: Path) -> Iterator[Record]:
    records = parse(source, path)
    return ppocrlabel.completed(source, path, records) if ppocrlabel.is_its_list(path) else records


def parse(source: Source, path: Path) -> Iterator[Record]:
    quoted = source.format == "paddle-rec" and _saved_by_spreadsheet(path, source.encoding)
    padded = _is_padded(path, source.encoding)
    for number, line in inputs.lines(path, source.encoding):
        with source.attempt(where := f"{path}, row {number}"):
            found = LINE.fullmatch(_whole(line.rstrip(",") if padded else line))
            if found is None and not line.strip(",;\t "):
                continue
            if found is None:
                raise Malformed("expected an image's path, a tab and its truth")
            name, separator, truth = found.groups("")
            # A list of files is one sample and its augmented copies.
            files = inputs.parse_json(name) if re.match(r'\[\s*"', name) else [cells.unquoted(name)]
            for file in files:
                record = Record(file=file, groups={"document": files[0]} if len(files) > 1 else {}, where=where)
                if source.format == "paddle-det":
                    record.regions = shapes.with_granularity([_region(*box) for box in enumerate(_boxes(truth), 1)])
                else:
                    _take_text(record, truth, separator, quoted)
                yield record


def _whole(line: str) -> str:
    """A spreadsheet that took the list for CSV has cut each line at its commas, and quoted the pieces."""
    first = cells.CSV_QUOTED.match(line)
    if not (first and "\t" in first[1]):
        return cells.unwrapped(line)
    return ",".join(next(csv.reader([line.rstrip(",")])))


def _is_padded(path: Path, encoding: str | None) -> bool:
    """Whether it has also added commas, so that all lines have as many."""
    widths, count, padded = set(), 0, False
    for _, line in inputs.lines(path, encoding):
        widths.add(line.count(","))
        count, padded = count + 1, padded or line.endswith(",")
        if len(widths) > 1:
            return False
    return padded and count >= ROWS_THAT_PROVE


def _saved_by_spreadsheet(path: Path, encoding: str | None) -> bool:
    """A spreadsheet quotes every text that holds a quote mark, and others for a reason. In a script's list, few are."""
    wrapped = plain = needless = doubled = False
    for _, line in inputs.lines(path, encoding):
        text = line.partition("\t")[2].strip()
        if found := cells.CSV_QUOTED.match(text):
            wrapped, doubled = True, doubled or '"' in found[1]
            needless = needless or not (line[0] == '"' or re.search(r'[",;\t]', found[1]))
        if '"' in text[found.end() if found else 0 :].partition("\t")[0] or (found and text[found.end() :][:1].strip()):
            return False
        plain = plain or (not found and "," in text.partition("\t")[0])
    return wrapped and not needless and (doubled or not plain)


def _take_text(record: Record, truth: str, separator: str, quoted: bool) -> None:
    if not separator.endswith("\t"):
        closed = separator.strip() and re.fullmatch(r'(".*")[,; ]*', truth.strip())
        truth = cells.unquoted(closed[1]) if closed else truth
    elif scored := _SCORED.fullmatch(truth.rstrip()):
        truth, record.extra["confidence"] = scored.groups()
    elif pair := _PAIR.fullmatch(truth.strip()):
        truth, record.extra["confidence"] = str(_literal(pair[1])), pair[2]
    if quoted and (found := cells.CSV_QUOTED.match(truth := truth.strip())):
        truth, rest = found[1].replace('""', '"'), truth[found.end() :]
    else:
        # PaddleOCR takes only the first cell for the text.
        truth, _, rest = truth.partition("\t")
    if rest.strip():
        record.extra["column 3"] = rest.strip()
    if truth.strip():
        record.fields["text"] = truth.strip()


def _boxes(truth: str) -> list[Any]:
    truth = cells.unwrapped(truth.strip()).rstrip(",;\t ")
    if truth in _NO_BOXES:
        return []
    try:
        return inputs.parse_json(truth)
    except Malformed:
        if "'" not in truth:
            raise
        return _literal(truth)


def _literal(text: str) -> Any:
    """What Python printed, where a script did not write JSON."""
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Malformed("neither JSON nor a Python literal") from error


def _region(number: int, box: Any) -> Region:
    """A box is an object; from the detector, its corners alone; from `ocr()`, corners with a text and a confidence."""
    if not isinstance(box, dict):
        points, (text, score) = box if len(box) == 2 else (box, (None, None))
        box = {"points": points, "transcription": text, "score": score}
    text = None if box.get("transcription") is None else str(box["transcription"])
    region = shapes.listed_region(number, shapes.pairs(box["points"]), text, difficult=box.get("difficult") is True)
    region.confidence = shapes.confidence(box.get("score"))
    if box.get("key_cls") not in (None, "", "None"):
        region.attributes["type"] = str(box["key_cls"])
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
    found = [LINE.fullmatch(_whole(line)[:2000].rstrip()) for line in head.lines]
    return [row[3] or "" for row in found if row] if len(found) <= 2 * sum(map(bool, found)) else []


def _has_boxes(head: Head) -> bool:
    truths = _truths(head)
    return any(map(_BOXES.match, truths)) or set(truths) == {"[]"}


def _has_texts(head: Head) -> bool:
    return any(map(str.strip, _truths(head))) and head.name != ppocrlabel.CHECKED.lower()


FORMATS = [
    Format(
        "paddle-det",
        "a PaddleOCR detection list",
        parse_boxes,
        "many images",
        Sign.LINES,
        _has_boxes,
        DetectionWriter,
        companions=ppocrlabel.companions,
    ),
    Format("paddle-rec", "a list of images and texts", parse, "many images", Sign.LINES, _has_texts, RecognitionWriter),
]
