"""ALTO. Versions 1 to 4 are read, and new files are written as version 4."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Polygon, Record, Region, RegionKind
from curate.formats import alto_words, markup, shapes
from curate.formats.format import Format, Sign
from curate.formats.inputs import Malformed
from curate.formats.layout import FLAGS, Layout, LayoutWriter, trimmed
from curate.formats.levels import children_of
from curate.formats.markup import Element
from curate.formats.source import Source

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
_INSIDE = ("TextLine", "String", "SP", "HYP", "ALTERNATIVE", "Glyph", "Variant")


class Alto(Layout):
    ROOT = "alto"
    ID = "ID"
    TAGS: ClassVar = {"block": "TextBlock", "line": "TextLine", "word": "String", "glyph": "Glyph"}

    def __init__(self, root: Element) -> None:
        super().__init__(root)
        self.page = root.find("{*}Layout/{*}Page")
        if self.page is None:
            raise Malformed("not ALTO: it has no Page element")
        self.file = (root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName") or "").strip()
        self.size = shapes.stated_size(self.page.get("WIDTH"), self.page.get("HEIGHT"))
        unit = (root.findtext("{*}Description/{*}MeasurementUnit") or "pixel").strip()
        if unit != "pixel" and self.size is None:
            raise Malformed(f"its unit is {unit}, and the Page has no WIDTH and HEIGHT to turn that into pixels")
        self._tags = {tag.get("ID"): tag for tag in root.iterfind("{*}Tags/*")}
        self._marks_spaces = next(self.page.iter("{*}SP"), None) is not None
        self._ranks = self._stated_order()
        blocks = self._in_order(list(self.page.iter("{*}TextBlock")))
        for element in blocks:
            block = self._read(element, "block", None)
            if not self._rank(element)[1]:
                block.attributes["unordered"] = True
            for line in self._in_order(element.findall("{*}TextLine")):
                self._read_line(line, block.id)
        self._regions_read = set(self.elements.values())
        self._unorder_interleaved_blocks()
        self._halves = alto_words.hyphenated(self.page)

    def _stated_order(self) -> dict[str, tuple[int, bool]]:
        """The rank of each element in ReadingOrder, else by IDNEXT, and whether its place there is meant."""
        ranks: dict[str, tuple[int, bool]] = {}
        for reference in self.root.iterfind("{*}ReadingOrder//{*}ElementRef"):
            for id in reference.get("REF", "").split():
                ranks.setdefault(id, (len(ranks), markup.name(reference.getparent()) != "UnorderedGroup"))
        if not ranks:
            blocks = self.page.iter("{*}TextBlock", "{*}ComposedBlock", "{*}Illustration", "{*}GraphicalElement")
            following = {block.get("ID"): block.get("IDNEXT") for block in blocks if block.get("ID")}
            followers = set(following.values())
            chained = [id for id in following if following[id] or id in followers]
            for id in sorted(chained, key=followers.__contains__):
                while id in following and id not in ranks:
                    ranks[id] = len(ranks), True
                    id = following[id]
        return ranks

    def _rank(self, element: Element) -> tuple[int, bool]:
        """The order may name an element itself, what is inside it, or what it is inside."""
        for family in (element.iter("*"), element.iterancestors()) if self._ranks else ():
            if named := [self._ranks[id] for member in family if (id := member.get("ID")) in self._ranks]:
                return min(named)
        return len(self._ranks), True

    def _in_order(self, siblings: list[Element]) -> list[Element]:
        """Lines and words that the order leaves out stay behind the one that they follow in the file."""
        if not (self._ranks and siblings) or markup.name(siblings[0]) == "TextBlock":
            return sorted(siblings, key=lambda block: self._rank(block)[0]) if self._ranks else siblings
        ranks, rank = {}, -1
        for sibling in siblings:
            named = [self._ranks[id][0] for member in sibling.iter("*") if (id := member.get("ID")) in self._ranks]
            ranks[sibling] = rank = min(named, default=rank)
        return sorted(siblings, key=ranks.__getitem__)

    def _unorder_interleaved_blocks(self) -> None:
        """A block's lines stay together here, so an order that goes to and fro between blocks cannot be scored."""
        lines = [region for region in self.regions.values() if region.kind == "line" and region.id in self._ranks]
        for line, following in pairwise(lines):
            if self._ranks[line.id] > self._ranks[following.id]:
                self.remarks.add("pages whose reading order goes to and fro between blocks, and will not be scored")
                for id in (line.parent, following.parent):
                    self.regions[str(id)].attributes["unordered"] = True

    def _read(self, element: Element, kind: RegionKind, parent: str | None) -> Region:
        region = self.add(element, Region(element.get("ID", ""), kind, _outline(element), parent=parent))
        if kind in ("word", "glyph"):
            region.text = trimmed(alto_words.content(element), kind) or None
            region.confidence = shapes.confidence(element.get("WC") or element.get("GC"))
        for tag in (self._tags[id] for id in element.get("TAGREFS", "").split() if id in self._tags):
            if tag.get("TYPE") == "curate" and tag.get("LABEL") in FLAGS:
                region.attributes[tag.get("LABEL")] = True
            elif tag.get("LABEL"):
                region.attributes.setdefault("type", tag.get("LABEL"))
        return region

    def _read_line(self, element: Element, block: str) -> None:
        line = self._read(element, "line", block)
        heights = shapes.numbers(element.get("BASELINE", "").replace(",", " ").split())
        if len(heights) != 1:
            line.baseline = shapes.points(heights)
        elif line.polygon:
            line.baseline = tuple((x, heights[0]) for x in bounds(line.polygon)[::2])
        strings = element.findall("{*}String")
        if len(strings) == 1 and _stands_for_line(strings[0], element):
            line.text, line.confidence = (
                alto_words.content(strings[0]).strip() or None,
                shapes.confidence(strings[0].get("WC")),
            )
            return
        spaced, previous = markup.child(element, "SP") is not None, None
        for string in self._in_order(strings):
            word = self._read(string, "word", line.id)
            # Many writers never use SP. Only where one does, its absence says that there is no space.
            if previous is not None and self._marks_spaces and alto_words.unspaced(previous, string, spaced, _outline):
                word.attributes["unspaced"] = True
            previous = string
            for glyph in string.iterchildren("{*}Glyph"):
                self._read(glyph, "glyph", word.id)

    @classmethod
    def empty(cls, size: tuple[int, int]) -> bytes:
        box = f'WIDTH="{size[0]}" HEIGHT="{size[1]}"'
        return (
            f'<alto xmlns="{NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
            f'xsi:schemaLocation="{NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-2.xsd">'
            "<Description><MeasurementUnit>pixel</MeasurementUnit>"
            "<sourceImageInformation><fileName/></sourceImageInformation></Description>"
            f'<Layout><Page ID="curate_page" PHYSICAL_IMG_NR="1" {box}><PrintSpace HPOS="0" VPOS="0" {box}/></Page>'
            "</Layout></alto>"
        ).encode()

    def name_image(self, file: str) -> None:
        self.root.find("{*}Description/{*}sourceImageInformation/{*}fileName").text = file

    def expressible(self, regions: list[Region]) -> list[Region]:
        """A line that has words has no text but theirs, so its own is shared out among them. A block has none."""
        children = children_of(regions)
        stated: list[Region] = []
        for block in children.get(None, ()):
            lines = children.get(block.id, [])
            if block.text and not any(line.text or line.id in children for line in lines):
                texts = block.text.split("\n")
                if len(texts) != len(lines):
                    lines, texts = [Region(f"{block.id}_line", "line", block.polygon, parent=block.id)], [block.text]
                lines = [replace(line, text=text) for line, text in zip(lines, texts, strict=True)]
            stated.append(replace(block, text=None))
            for line in lines:
                words = children.get(line.id, [])
                words = alto_words.sharing(line.text, words) if line.text and words else words
                stated.append(replace(line, text=None) if words else line)
                for word in words:
                    glyphs = children.get(word.id, [])
                    stated.append(replace(word, text=word.text or "".join(glyph.text or "" for glyph in glyphs)))
                    # The schema allows a glyph exactly one character.
                    stated += glyphs if all(len(glyph.text or "") == 1 for glyph in glyphs) else []
        return stated

    def attach(self, element: Element, parent: Element) -> None:
        parent = markup.ensure(self.page, "PrintSpace") if parent is None else parent
        if markup.name(element) == "String":
            element.set("CONTENT", element.get("CONTENT", ""))
        markup.insert(parent, element, "HYP")

    def set_shape(self, element: Element, region: Region) -> None:
        if region.polygon and region.polygon != _outline(element):
            riders = [s for s in element.findall("{*}String") if s.get("HPOS") and _stands_for_line(s, element)]
            for boxed in (element, *riders):
                boxed.attrib.update(dict(zip(_BOX, map(str, shapes.xywh(region.polygon)), strict=True)))
            is_box = region.polygon == box_polygon(*bounds(region.polygon))
            shaped = region.kind == "block" or "ns-v4" in element.tag
            # kraken takes a line with a baseline only if it has a Shape.
            if markup.child(element, "Shape") is not None or (shaped and (region.baseline or not is_box)):
                shape = markup.ensure(element, "Shape", *_INSIDE)
                shape[:] = [markup.new(shape, "Polygon", POINTS=_listed(region.polygon))]
        if not region.baseline:
            element.attrib.pop("BASELINE", None)
        elif region.kind == "line":
            # Before version 4.2 a baseline is one height.
            one_height = "ns-v4" not in element.tag or len(element.get("BASELINE", "").replace(",", " ").split()) == 1
            height = sum(y for _, y in region.baseline) / len(region.baseline)
            element.set("BASELINE", str(shapes.plain(height)) if one_height else _listed(region.baseline))

    def set_marks(self, element: Element, region: Region) -> None:
        marks = [(flag, "curate") for flag in FLAGS if region.attributes.get(flag)]
        if region.attributes.get("type"):
            marks.insert(0, (markup.NOT_IN_XML.sub("", str(region.attributes["type"])), "type"))
        if region.kind == "glyph" or not any(version in element.tag for version in ("ns-v3", "ns-v4")):
            return
        ids = []
        for label, kind in marks:
            id = next((id for id, tag in self._tags.items() if tag.get("LABEL") == label), None)
            if id is None:
                id, tags = (
                    f"curate_tag_{len(self._tags) + 1}",
                    markup.ensure(self.root, "Tags", "ReadingOrder", "Layout"),
                )
                self._tags[id] = markup.insert(tags, markup.new(tags, "OtherTag", ID=id, LABEL=label, TYPE=kind))
            ids.append(id)
        element.attrib.pop("TAGREFS", None)
        element.attrib.update({"TAGREFS": " ".join(ids)} if ids else {})

    def set_text(self, element: Element, region: Region) -> None:
        text = region.text or ""
        if region.kind == "line":
            if (string := self._line_string(element)) is None:
                if not text:
                    return
                box = {key: element.get(key) for key in _BOX if element.get(key)}
                string = markup.insert(element, markup.new(element, "String", **box), "HYP")
            element = string
        alto_words.set_content(element, text)
        # Confidences in the old text say nothing about its correction.
        for key in ("WC", "CC", "GC"):
            element.attrib.pop(key, None)
        if region.id not in self.regions and region.confidence is not None:
            element.set("GC" if region.kind == "glyph" else "WC", str(shapes.plain(region.confidence)))

    def _line_string(self, line: Element) -> Element:
        """The String that holds a line's text for it, if one does."""
        string = markup.child(line, "String")
        return None if string is None or string in self._regions_read or string in self.elements.values() else string

    def finish(self, regions: Sequence[Region], touched: set[str | None]) -> None:
        children = children_of(regions)
        for line in regions:
            if line.kind == "line" and line.id in touched:
                self._tidy_line(line, children.get(line.id, []))
        if None in touched:
            self._order_blocks([self.elements[block.id] for block in children.get(None, ())])
        order = markup.child(self.root, "ReadingOrder")
        named = {self.regions[id].kind for id in self._ranks.keys() & self.regions.keys()}
        level: RegionKind = "word" if "word" in named else "line" if "line" in named else "block"
        was, now = ([r.id for r in family if r.kind == level] for family in (self.regions.values(), regions))
        if order is not None and (was != now or None in touched):
            self._restate_order(order, [self.elements[id].get("ID") for id in now])
        for halves in self._halves:
            alto_words.rejoin(*halves)

    def _tidy_line(self, line: Region, regions: list[Region]) -> None:
        """The schema wants at least one String, and a space only between two."""
        element, words = self.elements[line.id], {self.elements[word.id]: word for word in regions}
        if words:
            for string in set(element.findall("{*}String")) - set(words):
                markup.remove(string)
        elif markup.child(element, "String") is None:
            markup.insert(element, markup.new(element, "String", CONTENT=""), "HYP")
        unspaced = {string for string, word in words.items() if word.attributes.get("unspaced")}
        was_unspaced = {s for s, word in words.items() if "unspaced" in self.regions.get(word.id, word).attributes}
        alto_words.respace(element, list(words), self._regions_read, was_unspaced, unspaced)

    def _order_blocks(self, blocks: list[Element]) -> None:
        if (present := list(self.page.iter("{*}TextBlock"))) != blocks:
            markup.arrange(present, blocks)
        ids = [block.get("ID") for block in blocks]
        if any(block.get("IDNEXT") for block in blocks):
            blocks[-1].attrib.pop("IDNEXT", None)
            for block, following in zip(blocks, ids[1:], strict=False):
                block.set("IDNEXT", following)

    def _restate_order(self, order: Element, ids: list[str]) -> None:
        group = markup.new(order, "OrderedGroup", ID="curate_order")
        group[:] = [markup.new(order, "ElementRef", ID=f"curate_order_{id}", REF=id) for id in ids]
        order[:] = [group]
        if not ids:
            markup.remove(order)


class Writer(LayoutWriter):
    layout = Alto


to_xml = Alto.to_xml


def parse(source: Source, path: Path) -> Iterator[Record]:
    data = source.whole(path)
    root = markup.parse(data)
    if len(root.findall("{*}Layout/{*}Page")) < 2:
        yield Alto(root).record(source, data)
        return
    # Each page of a longer document keeps a file with itself alone.
    document = markup.Editable(data)
    layout = markup.child(document.root, "Layout")
    for number, page in enumerate(layout.findall("{*}Page")):
        layout[:] = [page]
        yield replace(Alto(document.root).record(source, bytes(document)), page=number)


def _stands_for_line(string: Element, line: Element) -> bool:
    """eScriptorium and kraken put a whole line in one String."""
    if markup.child(string, "Glyph") is not None:
        return False
    same_box = all(string.get(key) in (line.get(key), None) for key in _BOX)
    spaced = " " in string.get("CONTENT", "")
    return (same_box and spaced) if string.get("ID") else (same_box or spaced)


def _outline(element: Element) -> Polygon:
    if len(element) and (polygon := element.find("{*}Shape/{*}Polygon")) is not None and polygon.get("POINTS"):
        return shapes.points(polygon.get("POINTS"))
    box = [element.get(key) for key in _BOX]
    return shapes.sized_box(box) if all(box) else ()


def _listed(polygon: Polygon) -> str:
    return " ".join(str(shapes.plain(value)) for point in polygon for value in point)


FORMATS = [Format("alto", "ALTO", parse, "each image", Sign.SIGNATURE, Alto.recognizes, Writer, (".xml", ".alto"))]
