"""ICDAR 2015 (four corners and a text on each line) and 2013 (an inclusive box and a quoted text).

Other competitions add a script, a difficulty or a confidence to each row, or give more corners.
"""

import math
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Polygon, Record, Region
from curate.formats import cells, inputs, shapes
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, BoxWriter, Entry

_NUMBER = r"-?\d+(?:\.\d+(?:[eE][+-]\d+)?)?"
_QUOTED_NUMBERS = re.compile(rf'(?:"{_NUMBER}"[,;\t]){{4,}}')
_CORNERS = re.compile(rf"\s*({_NUMBER}(?: *([,;\t ]) *{_NUMBER}){{7}})\s*?(?:\2(.*))?")
_BOX = re.compile(rf'\s*({_NUMBER}(?: *([,;\t ]) *{_NUMBER}){{3}})(?: *[,;\t] *| +|$)(".*|[^\d\s].*|[^,\s]*[,;]*)\s*')
_MORE = re.compile(r"\s*(-?(?:0|[1-9]\d*)(?:\.\d+)?)\s*,\s*(-?(?:0|[1-9]\d*)(?:\.\d+)?)\s*(?:,|$)")
_HEADINGS = re.compile(r"\W*(x_?[01]|x_?min|left)\W", re.IGNORECASE)
_SCRIPTS = (
    "Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Devanagari|Cyrillic|Greek|Hebrew|Thai|English|Symbols|Mixed|None"
)
_SCORE = r"(?P<score>0\.\d+|1\.0+)"
_COLUMNS = [
    re.compile(rf"(?P<script>{_SCRIPTS}),(?P<text>(?! ).*)", re.IGNORECASE),
    re.compile(r'(?P<difficult>[01]), ?(?P<text>".*")'),
    re.compile(rf"{_SCORE},(?P<text>.*)"),
    re.compile(rf"(?P<text>.*),{_SCORE}"),
    re.compile(r"####(?P<text>.*)"),
]
"""What follows the corners in MLT, RCTW, two kinds of results, and CTW1500."""
PREFIX = re.compile(r"^(gt|res)_", re.IGNORECASE)
FILES_SAMPLED = 200
ROWS_THAT_PROVE = 5


@dataclass(frozen=True)
class _Dialect:
    """A text may hold anything, so only what most rows of most files share is taken for more than text."""

    polygons: bool = False
    """Whether rows often have more than four corners."""
    textless: bool = False
    columns: re.Pattern[str] | None = None
    ragged: bool = False
    """Whether some file's rows differ in their number of cells, as none does that a spreadsheet saved."""
    closed: int = 0
    """The number of rows, if a separator ends every one."""


def parse(source: Source, path: Path) -> Iterator[Record]:
    source.dialect = source.dialect or _dialect(source)
    rows, regions, problems = _rows(path, source.encoding), list[Region](), len(source.problems)
    padded = _is_padded([line for _, line in rows], source.dialect)
    for number, line in rows:
        with source.attempt(f"{path}, row {number}"):
            if line.strip(",;\t "):
                line = line.rstrip(_separator(line) + "\t ") if padded else line
                regions.append(_region(len(regions) + 1, line, source.format == "icdar2013", source.dialect))
    if len(source.problems) == problems:
        yield Record(PREFIX.sub("", path.stem), regions=shapes.with_granularity(regions))


def _rows(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    # Files joined by hand have a byte-order mark at the start of other lines too.
    lines = ((number, line.lstrip("\ufeff")) for number, line in inputs.lines(path, encoding))
    return [(number, _bare(line)) for number, line in lines if not _HEADINGS.match(line)]


def _bare(line: str) -> str:
    """Without the quotes that a spreadsheet puts around the whole row, or around every cell."""
    if numbers := _QUOTED_NUMBERS.match(line):
        return numbers[0].replace('"', "") + line[numbers.end() :]
    return cells.unwrapped(line)


def _dialect(source: Source) -> _Dialect:
    files = []
    for path in islice(source.files, 0, None, len(source.files) // FILES_SAMPLED + 1):
        try:
            files.append([line for _, line in _rows(path, source.encoding)])
        except (Malformed, OSError):
            continue  # It is reported when its turn comes.
    lines = [line for file in files for line in file]
    rests = [(found[3] or "").strip().rstrip(",") for found in map(_CORNERS.fullmatch, lines) if found]
    textless = all(rest.count(",") > 2 and not _MORE.sub("", rest) for rest in rests if rest)
    polygons = 4 * sum(bool(_MORE.match(rest)) and rest.count(",") > 1 for rest in rests) >= len(rests)
    texts = [
        _split(found, _Dialect(polygons, textless))[1].strip() for found in map(_CORNERS.fullmatch, lines) if found
    ]
    columns = next((own for own in _COLUMNS if 0 < 0.9 * len(texts) <= sum(map(bool, map(own.match, texts)))), None)
    if columns and "score" in columns.groupindex and not all(map(columns.fullmatch, texts)):
        columns = None
    ragged = any(len(set(map(_width, file))) > 1 for file in files)
    closed = len(lines) * all(map(_ends_in_separator, lines))
    return _Dialect(polygons, textless, columns, ragged, closed)


def _separator(line: str) -> str:
    return ";" if re.match(r"[-\d.\s]*;", line) else ","


def _ends_in_separator(line: str) -> bool:
    return line.rstrip().endswith(_separator(line))


def _width(line: str) -> int:
    """The number of separators outside quoted cells."""
    mark = _separator(line)
    return (re.sub(rf'(?<={mark})"(?:[^"]|"")*"', "", line) if '"' in line else line).count(mark)


def _is_padded(lines: Sequence[str], dialect: _Dialect) -> bool:
    """Whether the separators at the ends of rows were added, as a spreadsheet adds them to make all rows as wide."""
    ends = [line.rstrip() for line in filter(_ends_in_separator, lines)]
    # One separator after the last number only says that the text is empty.
    if all(re.fullmatch(r"[-\d.,; ]*\d\W", line) and _width(line) in (4, 8) for line in ends):
        return False
    if len(set(map(_width, lines))) > 1 and not dialect.closed:
        return False
    if any(re.search(r'(,,|;;|###[,;]|[,;]".*"[,;])$', line) for line in ends):
        return True
    if dialect.closed >= ROWS_THAT_PROVE or (len(lines) >= ROWS_THAT_PROVE and len(ends) < len(lines)):
        return True
    if len(lines) == 1 or (dialect.ragged and not dialect.closed):
        return False
    raise Malformed(
        "its rows end in separators, which a spreadsheet may have added or the text "
        'may hold. Delete those separators, or put their texts in quotes, as in "Dear Anna,"'
    )


def _region(number: int, line: str, boxed: bool, dialect: _Dialect) -> Region:
    found = (_BOX if boxed else _CORNERS).fullmatch(line)
    if found is None:
        raise Malformed("expected " + ('x1, y1, x2, y2, "text"' if boxed else "x1,y1,x2,y2,x3,y3,x4,y4,text"))
    if boxed:
        left, top, right, bottom = shapes.numbers(re.findall(_NUMBER, found[1]))
        polygon = box_polygon(left, top, right + 1, bottom + 1)
        return shapes.listed_region(number, polygon, cells.unquoted(found[3].strip()), inclusive=True)
    polygon, text = _split(found, dialect)
    named = dialect.columns and dialect.columns.fullmatch(text.strip())
    row = named.groupdict() if named else {"text": text}
    marks = {"script": row.get("script"), "difficult": row.get("difficult") == "1"}
    region = shapes.listed_region(number, polygon, cells.unquoted(row["text"].strip()), **marks)
    region.confidence = shapes.confidence(row.get("score"))
    return region


def _split(found: re.Match[str], dialect: _Dialect) -> tuple[Polygon, str]:
    """The outline and what follows it. Further numbers are corners only if they close the outline; else text."""
    points, rest = list(shapes.points(re.findall(_NUMBER, found[1]))), found[3] or ""
    starts = [0]
    while (more := _MORE.match(rest, starts[-1])) and (more[0].endswith(",") or dialect.textless):
        points += shapes.points(more.groups())
        starts.append(more.end())
    while len(points) > 4 and not _closes(points, dialect.polygons):
        del points[-1], starts[-1]
    return tuple(points), rest[starts[-1] :]


def _closes(points: list[tuple[float, float]], expected: bool) -> bool:
    if not expected:
        return math.dist(points[-1], points[0]) < math.dist(points[3], points[0])
    left, top, right, bottom = bounds(tuple(points[: max(4, len(points) // 2 + 1)]))
    (x, y), reach = points[-1], max(right - left, bottom - top) / 2
    return left - reach <= x <= right + reach and top - reach <= y <= bottom + reach


def _quoted(text: str) -> str:
    return '"' + re.sub(r'([\\"])', r"\\\1", text) + '"'


def _could_be_misread(text: str) -> bool:
    more = _MORE.match(text) and text.count(",") > 1
    return bool(more or any(own.fullmatch(text) for own in _COLUMNS) or cells.unquoted(text.strip()) != text)


class Writer(BoxWriter):
    HOLDS = frozenset({"regions", "ignore"})
    NEEDS_IMAGE = False

    def add(self, entry: Entry) -> None:
        rows = []
        for region in self.boxes(entry.record):
            text, breaks = LINE_BREAK.subn(" ", self.text_or_dont_care(region))
            self.lost["line breaks in a region's text"] += breaks
            rows.append((self.place(region), text))
        # Rows of one width would look as if a spreadsheet had added their last commas.
        even = len({_width("," + self.cell(text, False)) for _, text in rows}) == 1
        even = even or all(text.endswith(",") for _, text in rows)
        lines = (place + self.cell(text, even and text.endswith(",")) + "\n" for place, text in rows)
        self.save(entry.part, f"gt_{entry.stem}.txt", "".join(lines))
        self.list(entry.part, entry.file)

    def place(self, region: Region) -> str:
        self.lost["outlines, reduced to four corners"] += len(region.polygon) != 4
        return "".join(f"{round(value)}," for point in shapes.quadrilateral(region.polygon) for value in point)

    def cell(self, text: str, quote: bool) -> str:
        return _quoted(text) if quote or _could_be_misread(text) else text


class Writer2013(Writer):
    def place(self, region: Region) -> str:
        box = bounds(region.polygon)
        self.lost["outlines, reduced to upright boxes"] += set(region.polygon) != set(box_polygon(*box))
        left, top, right, bottom = map(round, box)
        return f"{left}, {top}, {right - 1}, {bottom - 1}, "

    def cell(self, text: str, quote: bool) -> str:
        return _quoted(text)


def _has_corners(head: Head) -> bool:
    found = [_CORNERS.fullmatch(_bare(line[:5000])) for line in head.lines]
    return 0 < len(found) <= 2 * sum(bool(row and (row[2] != " " or PREFIX.match(head.name))) for row in found)


def _has_boxes(head: Head) -> bool:
    """Stricter than the reader: YOLO's lines are five numbers too, and a telephone number may be four."""

    def is_box(line: str) -> bool:
        found = _BOX.fullmatch(_bare(line[:2000]))
        if not found or "." in found[1] or re.search(r"\b0\d", found[1]) or found[3][:1].isdigit():
            return False
        left, top, right, bottom = map(int, re.findall(_NUMBER, found[1]))
        marked = len(head.lines) > 1 or found[3].startswith('"') or (found[2] != " " and found[3])
        return bool(PREFIX.match(head.name) or (marked and left <= right and top <= bottom))

    return 0 < len(head.lines) <= 2 * sum(map(is_box, head.lines))


def _owns(file: Path, image_stems: Set[str]) -> bool:
    return bool(PREFIX.match(file.name)) or file.stem in image_stems


_icdar = partial(Format, parse=parse, files="each image", sign=Sign.LINES, owns=_owns)
FORMATS = [
    _icdar("icdar2015", "ICDAR 2015", recognizes=_has_corners, writer=Writer),
    _icdar("icdar2013", "ICDAR 2013", recognizes=_has_boxes, writer=Writer2013),
]
