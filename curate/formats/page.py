"""PAGE XML. Every release is read, and new files are written as 2019-07-15."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from curate.core.bidi import is_right_to_left
from curate.core.records import Polygon, Record, Region, lines_of
from curate.formats import markup, shapes
from curate.formats.format import Format, Sign
from curate.formats.inputs import Malformed
from curate.formats.layout import FLAGS, LEVELS, Layout, LayoutWriter, trimmed
from curate.formats.levels import children_of, moved_span
from curate.formats.markup import Element
from curate.formats.source import Source

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_AFTER_TEXT = ("TextStyle", "UserDefined", "Labels")
_AFTER_SHAPE = ("Word", "Glyph", "TextEquiv", *_AFTER_TEXT)
_INDEX = re.compile(r"(readingOrder\s*\{\s*index:\s*)(\d+)")
_REFERENCES = ("{*}RegionRefIndexed", "{*}RegionRef")


class Page(Layout):
    ROOT = "PcGts"
    ID = "id"
    TAGS: ClassVar = {"block": "TextRegion", "line": "TextLine", "word": "Word", "glyph": "Glyph"}

    def __init__(self, root: Element) -> None:
        super().__init__(root)
        self.page = markup.child(root, "Page")
        if self.page is None:
            raise Malformed("not PAGE XML: it has no Page element")
        self._namespace = self.page.tag.removesuffix("Page")
        self.file = self.page.get("imageFilename", "").strip()
        self.size = shapes.stated_size(self.page.get("imageWidth"), self.page.get("imageHeight"))
        order = {id: (rank, ordered) for rank, (id, ordered) in enumerate(self._reading_order())}

        def place(block: Element) -> tuple[int, bool]:
            ids = (element.get("id") for element in (block, *block.iterancestors()))
            return next((order[id] for id in ids if id in order), (len(order), not order))

        # Transkribus puts a table's lines in cells of its own.
        blocks = list(self.page.iter("{*}TextRegion", "{*}TableCell"))
        if not order and all(block.getparent() is self.page for block in blocks):
            blocks = _by_index(blocks)
        for block in sorted(blocks, key=lambda block: place(block)[0]):
            region = self._read(block, 0, None)
            if not place(block)[1]:
                region.attributes["unordered"] = True

    def _read(self, element: Element, level: int, parent: str | None) -> Region:
        region = self.add(element, Region(element.get("id", ""), LEVELS[level], (), parent=parent))
        inner_tag = self.TAGS[LEVELS[level + 1]] if level < 3 else None
        inner, texts = [], []
        for part in element.iterchildren("*"):
            tag = part.tag.removeprefix(self._namespace)
            if tag == "Coords":
                region.polygon = _points(part)
            elif tag == "TextEquiv":
                texts.append(part)
            elif tag == inner_tag:
                inner.append(part)
            elif tag == "Baseline":
                region.baseline = _points(part)
        for part in _by_index(inner):
            self._read(part, level + 1, region.id)
        # A block's text only repeats what is inside it, and is made from that again on export.
        if texts and not (level == 0 and _has_text_inside(element)):
            main = _main(texts)
            region.text = trimmed(_text(main), region.kind) or None
            region.confidence = shapes.confidence(main.get("conf"))
        if custom := element.get("custom"):
            if typed := re.search(r"structure\s*\{[^}]*?\btype:\s*([^;}]+)", custom):
                region.attributes["type"] = re.sub(r"\\u([0-7][0-9a-f]{3})", lambda u: chr(int(u[1], 16)), typed[1])
            region.attributes |= {flag: True for flag in FLAGS if re.search(rf"curate \{{[^}}]*{flag}:true", custom)}
        if level == 0 and element.get("type"):
            region.attributes.setdefault("type", element.get("type"))
        return region

    def _reading_order(self) -> Iterator[tuple[str, bool]]:
        """Each region that the file's order names, and whether its place there means anything."""
        for element, ordered in _members(markup.child(self.page, "ReadingOrder"), True):
            yield element.get("regionRef"), ordered

    @classmethod
    def empty(cls, size: tuple[int, int]) -> bytes:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
        return (
            f'<PcGts xmlns="{NAMESPACE}"><Metadata><Creator>curate</Creator><Created>{now}</Created>'
            f"<LastChange>{now}</LastChange></Metadata>"
            f'<Page imageFilename="" imageWidth="{size[0]}" imageHeight="{size[1]}"/></PcGts>'
        ).encode()

    def name_image(self, file: str) -> None:
        self.page.set("imageFilename", file)

    def expressible(self, regions: list[Region]) -> list[Region]:
        """In a new file each line states its text: kraken would run its words' together."""
        texts = {} if self.regions else {line.id: text for line, text in lines_of(regions) if line.kind == "line"}
        return [replace(region, text=texts[region.id]) if region.id in texts else region for region in regions]

    def attach(self, element: Element, parent: Element) -> None:
        if parent is None:
            markup.insert(self.page, element)
        else:
            markup.insert(
                parent, element, "TextEquiv", "TextStyle", *_AFTER_TEXT * (markup.name(parent) != "TextRegion")
            )

    def set_shape(self, element: Element, region: Region) -> None:
        # The schema demands an outline, and a region with none of its own is somewhere on the page.
        outline = region.polygon or shapes.sized_box([0, 0, *(self.size or (1, 1))])
        _set_points(markup.ensure(element, "Coords", "Baseline", "TextLine", *_AFTER_SHAPE), outline)
        if region.baseline and region.kind == "line":
            _set_points(markup.ensure(element, "Baseline", *_AFTER_SHAPE), region.baseline)
        else:
            markup.remove(markup.child(element, "Baseline"))

    def set_marks(self, element: Element, region: Region) -> None:
        custom = [re.sub(r"\s*(structure|curate)\s*\{[^}]*\}", "", element.get("custom", ""))]
        if kind := region.attributes.get("type"):
            escaped = re.sub(r"[;{}\\\x00-\x20]", lambda found: f"\\u{ord(found[0]):04x}", str(kind))
            custom.append(f"structure {{type:{escaped};}}")
        if flags := [f"{flag}:true;" for flag in FLAGS if region.attributes.get(flag)]:
            custom.append(f"curate {{{' '.join(flags)}}}")
        element.set("custom", " ".join(custom).strip())

    def set_text(self, element: Element, region: Region) -> None:
        texts = element.findall("{*}TextEquiv")
        after = ("TextStyle",) if region.kind == "block" else _AFTER_TEXT
        main = _main(texts) if texts else markup.ensure(element, "TextEquiv", *after)
        if "offset" in (custom := element.get("custom", "")):
            element.set("custom", _with_moved_tags(custom, _text(main), region.text or ""))
        markup.remove(markup.child(main, "PlainText"))
        held = markup.ensure(main, "Unicode")
        held[:], held.text = [], region.text or None
        # Not in a file that came from elsewhere: older schemas lack the attribute.
        if not self.regions and region.kind != "glyph" and is_right_to_left(region.text or ""):
            element.set("readingDirection", "right-to-left")
        # A confidence in the old text says nothing about its correction.
        main.attrib.pop("conf", None)
        if not texts and region.confidence is not None:
            main.set("conf", str(shapes.plain(region.confidence)))

    def finish(self, regions: Sequence[Region], touched: set[str | None]) -> None:
        children = children_of(regions)
        blocks = {self.elements[block.id]: block for block in children.get(None, ())}
        inside: dict[Element, list[Region]] = {element: [] for element in blocks}
        for element, block in blocks.items():
            family = [block]
            for region in family:
                family += children.get(region.id, ())
            for holder in (element, *filter(blocks.__contains__, element.iterancestors())):
                inside[holder] += family
        for element, block in blocks.items():
            if block.text is None and any(region.id in touched for region in inside[element]):
                text = "\n".join(text for _, text in lines_of(inside[element]))
                had_text = markup.child(element, "TextEquiv") is not None
                if had_text or (block.id not in self.regions and any(line.text for line in children.get(block.id, ()))):
                    self.set_text(element, Region(block.id, "block", (), text))
        earlier = children_of(list(self.regions.values()))
        for parent in touched:
            ids = [region.id for region in children.get(parent, ())]
            if ids != [region.id for region in earlier.get(parent, ())]:
                for index, id in enumerate(ids):
                    _renumber(self.elements[id], index)
        if None in touched:
            self._order_blocks(children.get(None, []))

    def _order_blocks(self, blocks: list[Region]) -> None:
        present = {element.get("id") for element in self.page.iter("*")} | {""}
        for reference in list(self.page.iter("*")):
            if reference.get("regionRef", "") not in present:
                _drop_reference(reference)
        ids = [self.elements[block.id].get("id") for block in blocks]
        order = markup.child(self.page, "ReadingOrder")
        known = set(ids)
        slots = [slot for slot, _ in _members(order, True) if slot.get("regionRef") in known]
        listed = {slot.get("regionRef") for slot in slots}
        # Blocks that the file's order left out stay out, unless that would put them in the wrong place.
        while ids and ids[-1] not in listed and blocks[len(ids) - 1].attributes.get("unordered"):
            ids.pop()
        if len(ids) > len(slots):
            first_region = next(markup.name(part) for part in self.page if markup.name(part).endswith("Region"))
            order = markup.ensure(self.page, "ReadingOrder", "Layers", "Relations", *_AFTER_TEXT, first_region)
            if (group := next(order.iterchildren("*"), None)) is None:
                group = markup.insert(order, markup.new(order, "OrderedGroup", id="curate_reading_order"))
            ordered = markup.name(group) == "OrderedGroup"
            first = max((int(member.get("index", -1)) for member in group.iterchildren("*")), default=-1) + 1
            for index in range(first, first + len(ids) - len(slots)):
                slot = (
                    markup.new(group, "RegionRefIndexed", index=str(index))
                    if ordered
                    else markup.new(group, "RegionRef")
                )
                slots.append(markup.insert(group, slot))
        for slot, id in zip(slots, ids, strict=False):
            slot.set("regionRef", id)


class Writer(LayoutWriter):
    layout = Page


to_xml = Page.to_xml


def parse(source: Source, path: Path) -> Iterator[Record]:
    data = source.whole(path)
    yield Page(markup.parse(data)).record(source, data)


def _members(group: Element, ordered: bool) -> Iterator[tuple[Element, bool]]:
    for member in [] if group is None else sorted(group.iterchildren("*"), key=lambda m: int(m.get("index", 0))):
        if member.get("regionRef"):
            yield member, ordered
        yield from _members(member, ordered and not markup.name(member).startswith("Unordered"))


def _drop_reference(reference: Element) -> None:
    """Remove a reference to a deleted region, and whatever the schema forbids to stay without it."""
    if "Group" in markup.name(reference):
        del reference.attrib["regionRef"]
        return
    while (holder := reference.getparent()) is not None:
        markup.remove(reference)
        emptied = markup.name(holder) == "Relation" or next(holder.iter(*_REFERENCES, "{*}Relation"), None) is None
        if not emptied or markup.name(holder) == "Page":
            return
        reference = holder


def _renumber(element: Element, index: int) -> None:
    if custom := element.get("custom"):
        element.set("custom", _INDEX.sub(rf"\g<1>{index}", custom))
    if element.get("index"):
        element.set("index", str(index))


def _by_index(siblings: list[Element]) -> list[Element]:
    """In the order of their `index`, else of Transkribus's `readingOrder`, where each has one."""
    if len(siblings) > 1:
        own = [sibling.get("index") for sibling in siblings]
        custom = ((found := _INDEX.search(sibling.get("custom", ""))) and found[2] for sibling in siblings)
        if all(own) or all(own := list(custom)):
            return [siblings[at] for at in sorted(range(len(own)), key=lambda at: int(own[at]))]
    return siblings


def _with_moved_tags(custom: str, old: str, new: str) -> str:
    """Transkribus tags parts of a text by offset and length, in UTF-16 units. A tag goes if all its text has gone."""
    old, new = (re.sub("[\U00010000-\U0010ffff]", r"\g<0>\g<0>", text) for text in (old, new))

    def moved(tag: re.Match[str]) -> str:
        offset, length = (re.search(rf"(?<=[{{;\s]){key}:\s*(\d+)", tag[0]) for key in ("offset", "length"))
        if not (offset and length):
            return tag[0]
        start, size = int(offset[1]), int(length[1])
        if size:
            span = moved_span(old, new, start, start + size)
        else:
            # A gap or a note has no length, and follows what stands before it.
            span = ((moved_span(old, new, 0, start) or (0, 0))[1],) * 2
        if span is None:
            return ""
        return tag[0].replace(offset[0], f"offset:{span[0]}", 1).replace(length[0], f"length:{span[1] - span[0]}", 1)

    return re.sub(r"\s*[^\s{}]+\s*\{[^}]*\}", moved, custom).strip()


def _has_text_inside(block: Element) -> bool:
    return any(_text(text).strip() for text in block.iter("{*}TextEquiv") if text.getparent() is not block)


def _text(equivalent: Element) -> str:
    for tag in ("Unicode", "PlainText"):
        if (held := markup.child(equivalent, tag)) is not None:
            return "".join(held.itertext()) if len(held) else held.text or ""
    return ""


def _main(texts: list[Element]) -> Element:
    return texts[0] if len(texts) == 1 else min(texts, key=lambda text: int(text.get("index", 0)))


def _points(element: Element) -> Polygon:
    listed = element.get("points")
    if listed is None:
        return shapes.pairs((point.get("x"), point.get("y")) for point in element.iterchildren("{*}Point"))
    return shapes.points(listed)


def _set_points(element: Element, polygon: Polygon) -> None:
    whole = [(str(max(0, round(x))), str(max(0, round(y)))) for x, y in polygon]
    if element.get("points") is None and re.search(r"/20(09|10)-", element.tag):
        element[:] = [markup.new(element, "Point", x=x, y=y) for x, y in whole]
    elif _points(element) != polygon:
        element.set("points", " ".join(map(",".join, whole)))


FORMATS = [Format("page", "PAGE XML", parse, "each image", Sign.SIGNATURE, Page.recognizes, Writer, (".xml",))]
