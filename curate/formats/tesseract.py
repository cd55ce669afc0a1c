"""Tesseract's TSV output. Read only. Nothing in it is quoted."""

from collections.abc import Iterator
from pathlib import Path

from curate.core.records import Record, Region
from curate.formats import inputs, shapes
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.source import Source

HEADER = "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\tleft\ttop\twidth\theight\tconf\ttext"


def parse(source: Source, path: Path) -> Iterator[Record]:
    pages: dict[int, Record] = {}
    problems = len(source.problems)
    if inputs.head(path).lower().split()[:13] not in (HEADER.split(), [*HEADER.split(), "1"]):
        raise Malformed("not Tesseract's TSV: the first line must be its twelve headings, with tabs between them")
    for number, line in inputs.lines(path, source.encoding):
        if line.lower().startswith("level"):
            continue
        with source.attempt(f"{path}, row {number}"):
            cells = line.split("\t", 11)
            if len(cells) < 11 or not all(cell.strip().isdecimal() for cell in cells[:6]):
                raise Malformed("expected Tesseract's twelve cells, with tabs between them")
            _add(pages.setdefault(int(cells[1]), Record(path.stem, regions=[])), cells)
    if len(source.problems) == problems:
        for number, record in pages.items():
            # Rules and pictures come as lines whose one word is a space.
            for kind in ("line", "block"):
                parents = {region.parent for region in record.regions or ()}
                record.regions = [r for r in record.regions or () if r.kind != kind or r.id in parents]
            record.page = number - 1 if len(pages) > 1 else None
            yield record


def _add(page: Record, cells: list[str]) -> None:
    level, _, block, paragraph, line, word = map(int, cells[:6])
    box, text = shapes.sized_box(cells[6:10]), "".join(cells[11:]).strip()
    # The counters restart inside each parent.
    line_id = f"l{block}_{paragraph}_{line}"
    assert page.regions is not None
    if level == 1:
        page.size = shapes.stated_size(*cells[8:10])
    elif level == 2:
        page.regions.append(Region(f"b{block}", "block", box))
    elif level == 4:
        page.regions.append(Region(line_id, "line", box, parent=f"b{block}"))
    elif level == 5 and text:
        confidence = shapes.confidence(cells[10].replace(",", "."), 100)
        page.regions.append(Region(f"w{line_id[1:]}_{word}", "word", box, text, line_id, confidence=confidence))


def _recognizes(head: Head) -> bool:
    return "page_num" in (top := head.text[:500].lower()) and "word_num" in top


FORMATS = [Format("tesseract", "Tesseract TSV", parse, "each image", Sign.SIGNATURE, _recognizes, None, (".tsv",))]
