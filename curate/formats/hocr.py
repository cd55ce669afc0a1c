"""hOCR. Read only."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region, RegionKind
from curate.formats import inputs, markup, shapes
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.locate import is_image_name
from curate.formats.markup import Element
from curate.formats.source import Source

_SUFFIXES = (".hocr", ".html", ".htm", ".xhtml")
_KINDS: dict[str, RegionKind] = {
    "ocr_carea": "block",
    "ocrx_block": "block",
    "ocr_line": "line",
    "ocrx_line": "line",
    "ocr_header": "line",
    "ocr_footer": "line",
    "ocr_caption": "line",
    "ocr_textfloat": "line",
    "ocrx_word": "word",
    "ocr_word": "word",
}


def parse(source: Source, path: Path) -> Iterator[Record]:
    from lxml import etree

    text = inputs.read_text(path, source.encoding)
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    root = etree.fromstring(text.encode(), parser) if text.strip() else None
    # An HTML parser forgives both of these, and would give half of the page.
    if any("depth" in error.message for error in parser.error_log):
        raise Malformed(f"HTML nested deeper than the limit of {markup.MAX_NESTING} levels")
    if re.search("<html", text, re.IGNORECASE) and not re.search("</html", text, re.IGNORECASE):
        raise Malformed("the file is cut short: it has no </html>")
    pages = [] if root is None else [part for part in root.iter("*") if "ocr_page" in part.get("class", "").split()]
    if not pages:
        raise Malformed("not hOCR: it has no ocr_page")
    images = [name if is_image_name(name := _properties(page).get("image", "").strip('"')) else "" for page in pages]
    total, seen = Counter(images), Counter[str]()
    for page, image in zip(pages, images, strict=True):
        regions: dict[str, Region] = {}
        _walk(page, None, regions)
        box = _properties(page).get("bbox", "0 0 0 0").split()
        number = seen[image] if total[image] > 1 else None
        seen[image] += 1
        yield Record(file=image, page=number, regions=list(regions.values()), size=shapes.stated_size(*box[2:]))


def _properties(element: Element) -> dict[str, str]:
    return dict(re.findall(r'(\w+)\s+("[^"]*"|[^;]*)', element.get("title", "")))


def _kind(element: Element) -> RegionKind | None:
    return next(filter(None, map(_KINDS.get, element.get("class", "").split())), None)


def _walk(element: Element, parent: str | None, regions: dict[str, Region]) -> None:
    for inner in element.iterchildren("*"):
        kind = _kind(inner)
        if kind is None:
            _walk(inner, parent, regions)
            continue
        text = _text(inner)
        if not text:
            continue
        about, id = _properties(inner), inner.get("id", "")
        id = id if id and id not in regions else f"{kind}_r{len(regions) + 1}"
        region = regions[id] = Region(id, kind, (), parent=parent)
        region.confidence = shapes.confidence(about.get("x_wconf"), 100)
        if "bbox" in about:
            left, top, right, bottom = shapes.numbers(about["bbox"].split())
            region.polygon = box_polygon(left, top, right, bottom)
            if len(baseline := about.get("baseline", "").split()) == 2:
                slope, offset = shapes.numbers(baseline)
                region.baseline = tuple((x, round(bottom + offset + slope * (x - left), 2)) for x in (left, right))
        count = len(regions)
        if kind != "word":
            _walk(inner, id, regions)
        if len(regions) == count:
            region.text = text


def _text(element: Element) -> str:
    """Less the other readings that Tesseract can list inside a word."""
    if len(element) and (letters := element.xpath(".//*[@class='ocrx_cinfo'][contains(@title, 'x_bboxes')]")):
        return ("" if _kind(element) == "word" else " ").join(letter.text or "" for letter in letters)
    if len(element) and element.xpath(".//*[@class='ocrx_cinfo' or @class='ocr_symbol']") and _kind(element) == "word":
        return (element.text or "").strip()
    return " ".join("".join(element.itertext()).split())


def _recognizes(head: Head) -> bool:
    return head.suffix == ".hocr" or (head.root.lower() in ("html", "body", "div") and "ocr_page" in head.text)


FORMATS = [Format("hocr", "hOCR", parse, "each image", Sign.SIGNATURE, _recognizes, None, _SUFFIXES)]
