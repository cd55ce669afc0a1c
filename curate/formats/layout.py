"""What PAGE and ALTO share: a tree of blocks, lines, words and glyphs, brought in line with a record's regions.

A new file is an empty page patched in the same way as a kept one.
"""

import hashlib
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import ClassVar

from curate.core.records import Record, Region, RegionKind, lines_of
from curate.formats import markup, shapes
from curate.formats.format import Head
from curate.formats.frames import Frame, frame_of
from curate.formats.levels import agreeing, children_of
from curate.formats.locate import is_image_name
from curate.formats.markup import Element
from curate.formats.source import Source
from curate.formats.writing import Entry, Writer, is_safe

LEVELS: tuple[RegionKind, ...] = ("block", "line", "word", "glyph")
FLAGS = ("ignore", "difficult")
NO_BASELINE = "baselines, which the truth lacks: kraken skips these lines unless its `linetype` is bbox"


class Layout(ABC):
    """One page of a parsed file: its regions in reading order, and the element of each."""

    ROOT: ClassVar[str]
    ID: ClassVar[str]
    TAGS: ClassVar[dict[str, str]]
    """The element for each kind of region."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.file = ""
        self.size: tuple[int, int] | None = None
        self.regions: dict[str, Region] = {}
        self.elements: dict[str, Element] = {}
        self.remarks: set[str] = set()
        """What the user should be told about such files, in the plural."""

    def add(self, element: Element, region: Region) -> Region:
        """Take in a region that was read, giving it an id if it has none of its own."""
        while not region.id or region.id in self.regions:
            region.id = f"{region.id or region.kind}_{len(self.regions) + 1}"
        self.regions[region.id], self.elements[region.id] = region, element
        return region

    def record(self, source: Source, annotation: bytes) -> Record:
        for remark in self.remarks:
            source.count(remark)
        return Record(file=self.file, regions=list(self.regions.values()), size=self.size, annotation=annotation)

    @classmethod
    def recognizes(cls, head: Head) -> bool:
        return head.root == cls.ROOT

    @classmethod
    @abstractmethod
    def empty(cls, size: tuple[int, int]) -> bytes: ...

    @abstractmethod
    def name_image(self, file: str) -> None: ...

    @abstractmethod
    def attach(self, element: Element, parent: Element) -> None:
        """Make the element the last region in its parent, or on the page if that is None."""

    @abstractmethod
    def set_shape(self, element: Element, region: Region) -> None: ...

    @abstractmethod
    def set_marks(self, element: Element, region: Region) -> None:
        """Write the region's type and flags."""

    @abstractmethod
    def set_text(self, element: Element, region: Region) -> None: ...

    @abstractmethod
    def finish(self, regions: Sequence[Region], touched: set[str | None]) -> None:
        """Mend what depends on the regions. `touched` holds those in which something changed; None is the page."""

    @abstractmethod
    def expressible(self, regions: list[Region]) -> list[Region]:
        """The regions as this format states them."""

    @classmethod
    def to_xml(cls, record: Record, orientation: int = 1, lost: Counter[str] | None = None) -> bytes:
        """The record's kept file with its corrections made, or a new file if it has none of this format."""
        lost = Counter() if lost is None else lost
        document = cls.kept(record)
        if record.annotation and not document:
            lost["source files of another format, with what only they hold"] += 1
        page = cls(document.root if document else markup.parse(cls.empty(shapes.size_of(record))))
        if record.file != page.file and (not document or (page.file and record.file)):
            page.name_image(markup.NOT_IN_XML.sub("", record.file))
        size = record.size or page.size or (1, 1)
        frame = frame_of(page.size, [], size, orientation, stored=record.extra.get("frame") == "stored")
        page.patch(shapes.regions_or_whole(record), frame, lost)
        return bytes(document) if document else markup.indented(page.root)

    @classmethod
    def kept(cls, record: Record) -> markup.Editable | None:
        document = markup.Editable(record.annotation) if record.annotation else None
        return document if document and markup.name(document.root) == cls.ROOT else None

    def patch(self, regions: list[Region], frame: Frame, lost: Counter[str]) -> None:
        before = {region.id: region for region in frame.fitted(list(self.regions.values()))}
        wanted = self.expressible(agreeing(before, _nested(regions, before, lost)))
        taken = {element.get(self.ID) for element in self.root.iter("*")}
        gone = {id: self.elements.pop(id) for id in before.keys() - {region.id for region in wanted}}
        touched: set[str | None] = {before[id].parent for id in gone}
        for region in wanted:
            old = before.get(region.id)
            if old and old.kind != region.kind:
                gone[region.id], old = self.elements[region.id], None
                taken.discard(region.id)
            if old is None:
                element = markup.new(self.root, self.TAGS[region.kind], **{self.ID: _xml_id(region.id, taken)})
                self.elements[region.id] = element
            element, parent = self.elements[region.id], self.elements.get(region.parent or "")
            if old is None or old.parent != region.parent or old.parent in gone:
                markup.remove(element)
                self.attach(element, parent)
                touched |= {region.parent, old.parent if old else region.id}
            if old is None or (old.polygon, old.baseline) != (region.polygon, region.baseline):
                polygon, baseline = frame.to_file(region.polygon), frame.to_file(region.baseline)
                self.set_shape(element, replace(region, polygon=polygon, baseline=baseline))
            if _marks(region) != (_marks(old) if old else {}):
                self.set_marks(element, region)
            if (region.text or None) != (old.text if old else None):
                self.set_text(element, region)
                touched |= {region.id, region.parent} - {None}
        self._delete(list(gone.values()))
        touched |= self._reorder(wanted)
        if [r.id for r in before.values()] != [r.id for r in wanted]:
            # Ids that stood for a position would now name another region.
            for id, element in self.elements.items():
                if not element.get(self.ID):
                    element.set(self.ID, _xml_id(id, taken))
        if [r.id for r in before.values() if r.parent is None] != [r.id for r in wanted if r.parent is None]:
            touched.add(None)
        self.finish(wanted, touched)

    def _delete(self, elements: list[Element]) -> None:
        staying = set(self.elements.values())
        for element in elements:
            for inner in element.findall("{*}" + self.TAGS["block"]):
                if inner in staying:
                    element.addprevious(inner)
            markup.remove(element)

    def _reorder(self, regions: Sequence[Region]) -> set[str | None]:
        """Elements move only where the order was changed: a file may state its order otherwise than by their places."""
        changed: set[str | None] = set()
        earlier = children_of(list(self.regions.values()))
        for parent, inner in children_of(regions).items():
            if parent is not None and [r.id for r in inner] != [r.id for r in earlier.get(parent, ())]:
                wanted = [self.elements[region.id] for region in inner]
                present = list(filter(set(wanted).__contains__, self.elements[parent]))
                if present != wanted:
                    markup.arrange(present, wanted)
                changed.add(parent)
        return changed


class LayoutWriter(Writer):
    layout: ClassVar[type[Layout]]
    HOLDS = frozenset({"regions", "hierarchy", "baselines", "region types", *FLAGS})
    NEEDS_IMAGE = False

    def keeps_image_file(self, record: Record) -> bool:
        return record.page is None and self._kept(record) is not None

    def image_name(self, record: Record, name: str) -> str:
        """The one that the kept file states, so that it need not change."""
        root = self._kept(record)
        stated = "" if root is None else self.layout(root).file
        same_kind = PurePath(stated).suffix.lower().replace("jpeg", "jpg")[:4] == PurePath(name).suffix[:4]
        return stated if same_kind and is_safe(stated) and is_image_name(stated) else name

    def _kept(self, record: Record) -> Element:
        root = markup.parse(record.annotation) if record.annotation else None
        return root if root is not None and markup.name(root) == self.layout.ROOT else None

    def add(self, entry: Entry) -> None:
        file = entry.file.removeprefix(f"{entry.part}/") or ("" if entry.record.annotation else entry.record.file)
        record = replace(entry.record, file=file)
        xml = self.layout.to_xml(record, entry.orientation, self.lost)
        if not record.annotation:
            self.lost[NO_BASELINE] += sum(not line.baseline for line, _ in lines_of(shapes.regions_or_whole(record)))
        self.digests[entry.stem] = hashlib.sha256(xml).hexdigest()
        self.list(entry.part, self.save(entry.part, f"{entry.stem}.xml", xml))


def trimmed(text: str, kind: str) -> str:
    """Space around a text is the file's indentation or a slip. A glyph may be a space."""
    return text if kind == "glyph" else text.strip()


def _marks(region: Region) -> dict[str, object]:
    return {name: region.attributes[name] for name in ("type", *FLAGS) if region.attributes.get(name)}


def _xml_id(id: str, taken: set[str]) -> str:
    id = re.sub(r"[^A-Za-z0-9À-ÖØ-öø-ſ_.-]", "_", id)
    id = id if re.match(r"[^0-9.-]", id) else f"r{id}"
    while id in taken:
        id += "_"
    taken.add(id)
    return id


def _nested(regions: Sequence[Region], before: dict[str, Region], lost: Counter[str]) -> list[Region]:
    """The regions with every level above each present. Loose lines that follow each other share a block."""
    placed: dict[str, Region] = {}
    wrappers: dict[str, Region] = {}
    taken = {region.id for region in regions} | before.keys()
    for region in regions:
        text = region.text and markup.NOT_IN_XML.sub("", region.text)
        lost.update(["texts with control characters"] * (text != region.text))
        text = text and trimmed(text, region.kind)
        region = replace(region, text=text, kind="line" if region.kind == "object" else region.kind)
        ancestor = placed.get(region.parent or "")
        while ancestor and LEVELS.index(ancestor.kind) >= LEVELS.index(region.kind):
            ancestor = placed.get(ancestor.parent or "")
        for kind in LEVELS[LEVELS.index(ancestor.kind) + 1 if ancestor else 0 : LEVELS.index(region.kind)]:
            latest = next(reversed(placed.values()), None)
            while latest and latest.kind != kind:
                latest = placed.get(latest.parent or "")
            if kind == "line" or not latest or latest.id not in wrappers or latest.parent != (ancestor and ancestor.id):
                latest = Region(
                    _xml_id(f"{region.id}_{kind}", taken), kind, (), parent=ancestor.id if ancestor else None
                )
                wrappers[latest.id] = placed[latest.id] = latest
                if kind == "line" and region.kind == "word" and not region.attributes.get("ignore"):
                    latest.text = region.text
            ancestor = latest
        region.parent = ancestor.id if ancestor else None
        placed[region.id] = region
    children = children_of(list(placed.values()))
    for wrapper in reversed(wrappers.values()):
        wrapper.polygon = shapes.around(children[wrapper.id])
    return list(placed.values())
