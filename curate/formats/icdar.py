"""ICDAR 2015 (four corners and a text on each line) and 2013 (an inclusive box and a quoted text)."""

import re
from collections.abc import Iterator, Set
from functools import partial
from pathlib import Path

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region
from curate.formats import inputs, shapes
from curate.formats.format import Format, Sign
from curate.formats.inputs import Malformed
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, BoxWriter, Entry

_NUMBER = r"(-?\d+(?:\.\d+)?)"
CORNERS = re.compile(r"\s*" + r"\s*,\s*".join([_NUMBER] * 8) + r"\s*(?:,(.*))?")
BOX = re.compile(r"\s*" + r"(?:\s*,\s*|\s+)".join([_NUMBER] * 4) + r'(?:\s*,\s*|\s+|$)(".*"|[^\d\s].*|[^,\s]*)\s*')
# Stricter than the reader, since YOLO's lines are five numbers too.
_BOX_SIGN = re.compile(r"\s*-?\d+(?:[, ]+-?\d+){3}(?:[, ]+[^\d, ].*)?")
PREFIX = re.compile(r"^(gt|res)_", re.IGNORECASE)


def parse(source: Source, path: Path) -> Iterator[Record]:
    regions: list[Region] = []
    problems = len(source.problems)
    for number, line in inputs.lines(path, source.encoding):
        with source.attempt(f"{path}, row {number}"):
            # Files joined by hand have a byte-order mark at the start of other lines too.
            regions.append(_region(len(regions) + 1, line.lstrip("\ufeff"), source.format == "icdar2013"))
    if len(source.problems) == problems:
        yield Record(PREFIX.sub("", path.stem), regions=shapes.with_granularity(regions))


def _region(number: int, line: str, boxed: bool) -> Region:
    found = (BOX if boxed else CORNERS).fullmatch(line)
    if found is None:
        raise Malformed("expected " + ('x1, y1, x2, y2, "text"' if boxed else "x1,y1,x2,y2,x3,y3,x4,y4,text"))
    *coordinates, text = found.groups("")
    text = unquoted(text.strip())
    if not boxed:
        return shapes.listed_region(number, shapes.points(coordinates), text)
    left, top, right, bottom = shapes.numbers(coordinates)
    return shapes.listed_region(number, box_polygon(left, top, right + 1, bottom + 1), text, inclusive=True)


def unquoted(text: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else text


def _quoted(text: str) -> str:
    return '"' + re.sub(r'([\\"])', r"\\\1", text) + '"'


class Writer(BoxWriter):
    HOLDS = frozenset({"regions", "ignore"})
    NEEDS_IMAGE = False

    def add(self, entry: Entry) -> None:
        lines = []
        for region in self.boxes(entry.record):
            text, breaks = LINE_BREAK.subn(" ", self.text_or_dont_care(region))
            self.lost["line breaks in a region's text"] += breaks
            lines.append(self.line(region, text) + "\n")
        self.save(entry.part, f"gt_{entry.stem}.txt", "".join(lines))
        self.list(entry.part, entry.file)

    def line(self, region: Region, text: str) -> str:
        self.lost["outlines, reduced to four corners"] += len(region.polygon) != 4
        corners = [str(round(value)) for point in shapes.quadrilateral(region.polygon) for value in point]
        return ",".join([*corners, text if unquoted(text.strip()) == text else _quoted(text)])


class Writer2013(Writer):
    def line(self, region: Region, text: str) -> str:
        box = bounds(region.polygon)
        self.lost["outlines, reduced to upright boxes"] += set(region.polygon) != set(box_polygon(*box))
        left, top, right, bottom = map(round, box)
        return f"{left}, {top}, {right - 1}, {bottom - 1}, {_quoted(text)}"


def _owns(file: Path, image_stems: Set[str]) -> bool:
    return bool(PREFIX.match(file.name)) or file.stem in image_stems


_icdar = partial(Format, parse=parse, files="each image", sign=Sign.LINES, owns=_owns)
FORMATS = [
    _icdar("icdar2015", "ICDAR 2015", recognizes=lambda head: head.mostly(CORNERS), writer=Writer),
    _icdar("icdar2013", "ICDAR 2013", recognizes=lambda head: head.mostly(_BOX_SIGN), writer=Writer2013),
]
