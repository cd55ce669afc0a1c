"""METS, as eScriptorium, Transkribus, OCR-D and libraries write it. Read only.

It holds no truth itself. It gives the order of the pages, each page's image, and the file groups to choose among.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from curate.core import zips
from curate.core.records import Record
from curate.formats import markup
from curate.formats.format import Format, Sign
from curate.formats.locate import absolute, composed, counted, files_under, is_image_name, is_raster_name, stem
from curate.formats.markup import Element
from curate.formats.source import ListedPage, Source

LAYOUTS = ("page", "alto", "hocr")
_HREF = "{http://www.w3.org/1999/xlink}href"
_TRUTH = re.compile(r"(?<![a-z])(gt|truth)(?![a-z])", re.IGNORECASE)
_MASTERS = ("OCR-D-IMG", "IMG", "IMAGE", "ORIGINAL", "MASTER", "PRESERVATION", "MAX", "PRESENTATION", "DEFAULT")

Found = dict[str, list[Path]]
"""Truth files by their format."""


class SeveralGroups(Exception):
    """More than one file group could be the truth. Holds each one's format and files, by its name."""

    def __init__(self, groups: Mapping[str, tuple[str, list[Path]]]) -> None:
        self.groups = groups


@dataclass
class Mets:
    groups: dict[str, dict[str, ListedPage]]
    """By file group, the files that are here, in the order of their pages. Paths are absolute."""
    absent: dict[str, list[str]]

    @property
    def has_images(self) -> bool:
        return any(page.images for listed in self.groups.values() for page in listed.values())

    @classmethod
    def read(cls, source: Source, path: Path) -> "Mets":
        root, folder = markup.parse(source.whole(path)), absolute(path.parent)
        named: dict[str, list[str]] = {}
        for own in files_under(folder):
            named.setdefault(composed(own.rpartition(os.sep)[2]), []).append(own)
        entries = {entry.get("ID"): entry for entry in root.iterfind("{*}fileSec//{*}file")}
        source.mets_folders.add(folder)
        mets = cls({}, {})
        for number, (label, ids) in enumerate(_pages(root, entries), 1):
            images: dict[str, str] = {}
            page = ListedPage(folder, number, label, [])
            for entry in (entries[id] for id in ids if id in entries):
                group = entry.getparent().get("USE") or entry.getparent().get("ID") or "unnamed"
                addresses = [place.get(_HREF) or place.get("href", "") for place in entry.iterchildren("{*}FLocat")]
                if file := next(filter(None, (_local(address, folder, named) for address in addresses)), None):
                    mets.groups.setdefault(group, {}).setdefault(file, page)
                    if is_raster_name(file) or entry.get("MIMETYPE", "").startswith("image/"):
                        images.setdefault(group, file)
                else:
                    mets.absent.setdefault(group, []).append(Path(next(iter(addresses), "")).name)
            page.images.extend(images[group] for group in sorted(images, key=_image_rank))
        return mets


def _relative(source: Source, path: str) -> str:
    return os.path.relpath(path, source.folder).replace(os.sep, "/")


def _image_rank(group: str) -> int:
    return _MASTERS.index(group.upper()) if group.upper() in _MASTERS else len(_MASTERS) + ("THUMB" in group.upper())


def _pages(root: Element, entries: Mapping[str, Element]) -> list[tuple[str, list[str]]]:
    """Each page's printed number and the ids of its files. Files that are on no page follow, each by itself."""
    maps = root.findall("{*}structMap")
    maps = [own for own in maps if own.get("TYPE", "").lower() == "physical"] or maps
    pages = []
    for division in _in_order(maps[0]) if maps else ():
        ids = [part.get("FILEID") for pointer in division.iterchildren("{*}fptr") for part in pointer.iter("{*}*")]
        # The whole work may have a file too, such as a PDF.
        if any(ids) and not any(inner.find("{*}fptr") is not None for inner in _pages_in(division)):
            pages.append((division.get("ORDERLABEL", "").strip(" -"), list(filter(None, ids))))
    placed = {id for _, ids in pages for id in ids}
    return pages + [("", [id]) for id in entries if id not in placed]


def _pages_in(division: Element) -> Iterator[Element]:
    return (inner for inner in division.iterdescendants("{*}div") if "page" in inner.get("TYPE", "").lower())


def _in_order(parent: Element) -> Iterator[Element]:
    divisions = parent.findall("{*}div")
    if all(re.fullmatch(r"[0-9]{1,9}", division.get("ORDER", "").strip()) for division in divisions):
        divisions.sort(key=lambda division: int(division.get("ORDER")))
    for division in divisions:
        yield division
        yield from _in_order(division)


def _local(address: str, folder: str, named: Mapping[str, list[str]]) -> str | None:
    """The file under the METS file's folder that an address means. A URL is matched by its end, and never fetched."""
    for spelling in (address, unquote(address.partition("?")[0])):
        parts = [part for part in composed(spelling).replace("\\", "/").split("/") if part not in ("", ".")]
        files = named.get(parts[-1], []) if parts else []
        inner = {composed(file[len(folder) + 1 :]).replace(os.sep, "/"): file for file in files}
        for start in range(len(parts)):
            if file := inner.get("/".join(parts[start:])):
                return file
        if len(files) == 1 and (len(parts) == 1 or "://" in address):
            return files[0]
    return None


def beside_or_above(folder: Path) -> list[Path]:
    """One file group's folder may be named in place of the whole."""
    above = Path(absolute(folder)).parent
    return [above / name for name in ("mets.xml", "METS.xml") if zips.is_file(above / name)][:1]


def arranged(source: Source, listings: list[Mets], found: Found, *, listed_only: bool = False) -> Found:
    """The truth files in the order of their pages, with one file group of each METS file."""
    files = {absolute(file): (name, file) for name in LAYOUTS for file in found.get(name, ())}
    chosen: Found = {}
    passed_over: set[str] = set()
    for mets in listings:
        groups = {group: [files[own] for own in listed if own in files] for group, listed in mets.groups.items()}
        groups = {group: own for group, own in groups.items() if own and source.format in ("", own[0][0])}
        if not groups:
            continue
        group = _choose({name: (own[0][0], [file for _, file in own]) for name, own in groups.items()}, source)
        for name, file in groups[group]:
            if file not in source.pages:
                chosen.setdefault(name, []).append(file)
                source.pages[file] = mets.groups[group][absolute(file)]
        passed_over.update(*mets.groups.values())
        source.notes["METS file group"] = list(dict.fromkeys([*source.notes.get("METS file group", ()), group]))
        if absent := mets.absent.get(group):
            source.notes[f"files of {group} that METS lists, and are not here"] = counted(len(absent), absent)
    if listed_only or not chosen:
        return chosen if listed_only else found
    # A METS file may be older than its folder, so what it does not list is read too, but for a page's other formats.
    stems = {file.stem for file in source.pages}
    for own, (name, file) in files.items():
        if own not in passed_over and (name in chosen or file.stem not in stems):
            chosen.setdefault(name, []).append(file)
            source.count("files that METS does not list, read after those that it does")
    return {name: own for name, own in found.items() if name not in LAYOUTS} | chosen


def _choose(groups: dict[str, tuple[str, list[Path]]], source: Source) -> str:
    """Truth is in the group that is named so, and predictions are not. PAGE holds more than ALTO of the same pages."""
    names = [name for name in groups if bool(_TRUTH.search(name)) == (source.predicted is None)] or list(groups)
    in_page = [name for name in names if groups[name][0] == "page"]
    if len(in_page) == 1 and len(groups[in_page[0]][1]) >= max(len(groups[name][1]) for name in names):
        names = in_page
    if len(names) > 1:
        raise SeveralGroups({name: groups[name] for name in names})
    return names[0]


def place(source: Source, record: Record, page: ListedPage) -> None:
    """Give the record its page's number and, unless the user has named a folder of images, its page's image."""
    record.extra |= {"page_order": str(page.number)} | ({"page_label": page.label} if page.label else {})
    if len(source.mets_folders) > 1:
        record.extra["mets_folder"] = _relative(source, page.folder)
    stated = absolute(Path(page.folder, record.file.replace("\\", "/")))
    alike = [image for image in page.images if stem(image) == stem(record.file)]
    image = stated if record.file and zips.is_file(stated) else next(iter(alike + page.images), None)
    if image and source.find_images and not source.images:
        record.id = record.id if record.file else stem(image)
        record.path, record.file = image, _relative(source, image)


def parse(source: Source, path: Path) -> Iterator[Record]:
    """A METS file that lists images alone gives one item a page."""
    mets = Mets.read(source, path)
    pages = {page.images[0]: page for listed in mets.groups.values() for page in listed.values() if page.images}
    folders = {Path(image).parent for image in pages}
    unlisted = [
        file
        for file in map(absolute, source.image_files)
        if is_image_name(file) and Path(file).parent in folders and not any(file in own for own in mets.groups.values())
    ]
    for image in [*sorted(pages, key=lambda image: pages[image].number), *unlisted]:
        record = Record(file=_relative(source, image), path=image)
        record.where = f"{path}, {record.file}"
        if image in pages:
            place(source, record, pages[image])
        yield record


FORMATS = [Format("mets", "METS", parse, "many images", Sign.SIGNATURE, lambda h: h.root == "mets", None, (".xml",))]
