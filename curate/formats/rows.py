"""A table's rows as records."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from curate.core import zips
from curate.core.errors import CurateError, Problem
from curate.core.records import TRUTH_FIELDS, Record, Region, split_name
from curate.formats import columns
from curate.formats.columns import EXTRA_PREFIX, GROUP_PREFIX, GROUPS
from curate.formats.format import Format, Head, Sign
from curate.formats.inputs import Malformed
from curate.formats.locate import composed, is_image_name, is_raster_name
from curate.formats.source import Source
from curate.formats.table import SEPARATORS, SUFFIXES, Table, read_table

_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
_NOT_SHOWN = (EXTRA_PREFIX, columns.STAMP, columns.FOUND_AT, columns.REGION_TEXT)
_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}


def read_file(source: Source, path: Path) -> Iterator[Record]:
    yield from read_rows(source, read_table(path, encoding=source.encoding, sheet=source.sheet, columns=source.columns))


def read_rows(source: Source, table: Table, picture: Callable[[], bytes | None] | None = None) -> Iterator[Record]:
    """`picture` gives the image that the table itself holds for the row that was last read."""
    path, roles = table.path, roles_of(table)
    _describe(source, table, roles)
    fields = [(name, roles[name]) for name in TRUTH_FIELDS if name in roles and name != "text"]
    groups = [(name.removeprefix(GROUP_PREFIX), at) for name, at in roles.items() if _is_group(name)]
    extras = [(name.removeprefix(EXTRA_PREFIX), at) for name, at in roles.items() if name.startswith(EXTRA_PREFIX)]
    rare = {"parent", "vector", columns.STAMP, columns.TYPED_COUNTRY, columns.IMAGE_PAGE} & roles.keys()
    # A column that the table lacks points at one more, empty, cell.
    names = ("id", "file", "text", "region", columns.FOUND_AT, columns.STAMP)
    id, file, text, region, found_at, stamp = (roles.get(name, len(table.header)) for name in names)
    stamped = columns.STAMP in roles
    if stamped:
        extras = [(name, at) for name, at in extras if table.header[at] != columns.PART]
    names_regions = "text" in roles and "file" not in roles and not stamped
    finder, prefix = source.finder(path), f"{path}, row "
    pages: dict[str, Record] = {}
    seen: set[tuple[str, str]] = set()

    for number, exact in table.rows(source.problems, exact=True):
        cells = [*map(str.strip, exact), ""]
        record = Record(
            composed(cells[id]),
            cells[file],
            None,
            {name: composed(cells[at]) for name, at in fields if cells[at]},
            {name: composed(cells[at]) for name, at in groups if cells[at]},
            {name: cells[at] for name, at in extras if cells[at]},
            where=f"{prefix}{number}",
        )
        if cells[text]:
            # Space around a text is a slip of the hand in someone's sheet, and the truth in an exported one.
            record.fields["text"] = exact[text] if stamped else cells[text].replace("\r\n", "\n")
        if not (record.id and record.file) and not cells[stamp] and _is_totals(record, cells):
            source.count("totals rows skipped")
            continue
        try:
            if not (record.id or record.file):
                raise Malformed("the row has neither an id nor a file")
            if rare:
                _add_rare(record, {name: cells[roles[name]] for name in rare})
            if cells[region]:
                _add_region(pages, seen, record, record.id.removesuffix(f"#{cells[region]}"), cells[region])
                continue
            if names_regions and (named := split_name(record.id, source.is_item))[1]:
                _add_region(pages, seen, record, *named)
                continue
            if picture and (data := picture()):
                record.picture = data if source.find_images else None
                yield record
                continue
            if cells[found_at] and source.find_images and not source.images:
                original = path.parent / cells[found_at]
                record.path = str(original.absolute()) if zips.is_file(original) else None
            yield record if record.path else source.place(record, finder)
        except Malformed as error:
            source.problems.append(Problem(record.where, str(error)))
    yield from pages.values()


def roles_of(table: Table) -> dict[str, int]:
    """The columns' meanings for truth, where headings alone do not settle them."""
    roles = table.roles()
    first = next((cells for _, cells in table.rows([])), [])
    pictured = [at for at, cell in enumerate(first) if is_raster_name(cell)]
    # Beside an id, a PDF's name more often says where the item came from than what its image is.
    pictured = pictured or [at for at, cell in enumerate(first) if is_image_name(cell) and roles.get("id", at) == at]

    def rename(at: int, meaning: str) -> None:
        del roles[next(name for name, position in roles.items() if position == at)]
        roles[meaning] = at

    if "file" not in roles and len(pictured) == 1 and pictured[0] not in (roles.get("text"), roles.get("parent")):
        if pictured[0] == roles.get("id"):
            roles["file"] = pictured[0]
        else:
            rename(pictured[0], "file")
        if not table.original_header and len(table.header) == 2 and not table.mapped:
            rename(1 - pictured[0], "text")
    # Beside a file or a country, a region is a part of the world.
    geographic = "text" not in roles or "file" in roles or "country" in roles
    if "region" in roles and geographic and "region" not in table.mapped:
        rename(roles["region"], EXTRA_PREFIX + table.header[roles["region"]])
    if "id" not in roles and "file" not in roles:
        raise CurateError(
            f"{table.path}: no column holds ids or image files. The columns are: {', '.join(table.header)}. "
            "Say which does, as in `columns={'id': 'NAME'}`, "
            "or `columns={'id': '1', 'country': '2'}` if there is no header."
        )
    return roles


def _is_group(meaning: str) -> bool:
    return meaning in GROUPS or meaning.startswith(GROUP_PREFIX)


def _is_totals(record: Record, cells: list[str]) -> bool:
    if not _TOTALS.fullmatch(next(filter(None, cells))) or is_image_name(record.file):
        return False
    return not any(re.search(r"[^\d\s.,]", value) for value in record.fields.values())


def _add_rare(record: Record, cells: dict[str, str]) -> None:
    record.parent = composed(cells.get("parent", ""))
    record.stamp = cells.get(columns.STAMP, "")
    record.vector = tuple(cells.get("vector", "").split())
    if typed := cells.get(columns.TYPED_COUNTRY):
        record.fields.setdefault("country", typed)
    if page := cells.get(columns.IMAGE_PAGE):
        if not re.fullmatch(r"[1-9][0-9]{0,5}", page):
            raise Malformed(f"{columns.IMAGE_PAGE} is {page!r}, and not a page number from 1")
        record.page = int(page) - 1


def _add_region(pages: dict[str, Record], seen: set[tuple[str, str]], row: Record, id: str, region: str) -> None:
    """Rows about one item's regions make one record, whose regions say nothing but their texts."""
    if not id:
        raise Malformed(f"the row names the region {region!r}, but no item")
    page = pages.setdefault(id, Record(id, regions=[], where=row.where, stamp=row.stamp))
    assert page.regions is not None
    named = Region(region, "line", (), row.fields.get("text"), attributes={"partial": True})
    if re.fullmatch(r"[01](\.\d+)?", row.extra.get("confidence", "")):
        named.confidence = float(row.extra["confidence"])
    if (id, region) in seen:
        raise Malformed(f"{id}#{region} is in an earlier row too")
    seen.add((id, region))
    page.regions.append(named)


def _describe(source: Source, table: Table, roles: dict[str, int]) -> None:
    notes = {
        "encoding": table.encoding.removesuffix("-sig"),
        "separator": _SEPARATOR_NAMES.get(table.separator, table.separator),
        "sheet": table.sheet,
        "header row": table.header_row if table.header_row > 1 else None,
        "columns": {name: table.header[at] for name, at in roles.items() if not name.startswith(_NOT_SHOWN)},
        columns.REGION_TEXT: columns.REGION_TEXT in roles
        and "not imported; an export with `regions=True` gives lines to edit",
        "kept columns": [table.header[at] for name, at in roles.items() if name.startswith(EXTRA_PREFIX)],
    }
    source.notes |= {name: value for name, value in notes.items() if value} | table.notes
    source.unread_cells, source.all_text = table.notes, table.all_text


def _recognizes(head: Head) -> bool:
    if head.suffix == ".json":
        return bool(re.match(r"\s*\[\s*\{|\s*\{.*\}\s*\n\s*\{", head.text))
    rows = (line.split(mark) for line in head.lines[:10] for mark in SEPARATORS if mark in line)
    return head.suffix in SUFFIXES or any(
        {"id", "file"} & set(map(columns.role_of, cells)) and not any(map(is_image_name, cells)) for cells in rows
    )


FORMATS = [Format("table", "a table", read_file, "its own", Sign.HEADINGS, _recognizes, None, SUFFIXES)]
