"""Putting back what a spreadsheet changed in a table by opening and saving it, which is nobody's correction."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from curate.core.errors import Problem
from curate.core.records import Record, lines_of
from curate.formats.conversions import is_converted, may_be_damaged, undamaged
from curate.formats.locate import counted
from curate.formats.source import Source
from curate.parallel import batched
from curate.store import Store
from curate.store.changes import kept_name
from curate.truth.item_names import ItemNames

NOTE = "values that a spreadsheet changed, so not taken (`curate set` takes one that is meant)"


class Resaving:
    """An exported row is compared with its item as it was exported. Any other row may rightly say `7` for `007`."""

    def __init__(self, store: Store, source: Source) -> None:
        self._store, self._source = store, source
        self._version_of = store.stamp_reader()
        self._changed: list[str] = []

    @property
    def notes(self) -> dict[str, str]:
        return {NOTE: counted(len(self._changed), self._changed)} if self._changed else {}

    def records(self, records: Iterable[Record]) -> Iterator[Record]:
        for batch in batched(records, 500):
            doubted: dict[int | None, list[Record]] = {}
            for record in batch:
                version = self._version_of(record.stamp) if record.stamp and not record.parent else None
                if version is not None or any(map(may_be_damaged, _values(record))):
                    doubted.setdefault(version, []).append(record)
            refused = set()
            for version, rows in doubted.items():
                known = {item for (item,) in self._store.rows(["id"], ids=[row.id for row in rows], excluded=True)}
                refused |= {
                    id(row) for row in rows if row.id not in known and not self._find_id(row, version is not None)
                }
                if self._source.format == "table":
                    stored = self._store.records(ids=[row.id for row in rows], at=version, excluded=True)
                    bases = {base.id: base for base in stored}
                    for row in filter(lambda row: row.id in bases, rows):
                        self._restore(row, bases[row.id], version is not None and not self._source.all_text)
            yield from (record for record in batch if id(record) not in refused)

    def original(self, original: str | None, cell: str, converts: bool) -> str:
        """The cell as its person left it. `converts` says that it may have been taken for a number or a date."""
        if not original or cell == original:
            return cell
        mended = undamaged(original, cell)
        return original if converts and is_converted(original, mended, self._source.encoding) else mended

    def _value(self, name: str, original: str | None, cell: str, converts: bool) -> str:
        value = self.original(original, cell, converts)
        if value == original != cell:
            self._changed.append(f"{name}: {value[:30]!r} to {cell[:30]!r}")
        return value

    def item(self, saved: str) -> str:
        found = self._names.with_id(saved)
        return found[0] if len(found) == 1 else saved

    @cached_property
    def _names(self) -> ItemNames:
        return ItemNames.of(self._store)

    def _find_id(self, record: Record, exported: bool) -> bool:
        """Gives the record its stored id, if it has one. False if that could be any of several."""
        if not record.id or not (may_be_damaged(record.id) or (exported and not self._source.all_text)):
            return True
        found = self._names.with_id(record.id, record.file)
        found = found if exported else [item for item in found if undamaged(item, record.id) == item]
        if len(found) > 1:
            cause = f"a spreadsheet has changed the id to {record.id}, which could be {' or '.join(found)}"
            self._source.problems.append(Problem(record.where, f"{cause}. Export as .xlsx, and edit that"))
        record.id = found[0] if found else record.id
        return len(found) < 2

    def _restore(self, record: Record, base: Record, converts: bool) -> None:
        record.file = self._value(f"{base.id} file", base.file, record.file, converts)
        fields = ({"country": base.typed_country} if base.typed_country else {}) | base.fields
        for cells, originals in ((record.fields, fields), (record.groups, base.groups), (record.extra, base.extra)):
            for heading, cell in list(cells.items()):
                name = kept_name(heading) if cells is record.extra else heading
                if name not in originals and (meant := [own for own in originals if undamaged(own, name) == own]):
                    del cells[heading]
                    heading = name = meant[0]
                cells[heading] = self._value(f"{base.id} {name}", originals.get(name), cell, converts)
        texts = _texts(base) if record.regions else {}
        for region in record.regions or ():
            if region.id not in texts and converts:
                meant = [own for own in texts if undamaged(own, region.id) == own or is_converted(own, region.id)]
                region.id = meant[0] if len(meant) == 1 else region.id
            if region.text is not None:
                region.text = self._value(f"{base.id}#{region.id}", texts.get(region.id), region.text, converts)


def _texts(record: Record) -> dict[str, str | None]:
    """As a table shows them: a line with no text of its own has its words'."""
    regions = record.regions or []
    return {region.id: region.text for region in regions} | {line.id: text for line, text in lines_of(regions)}


def _values(record: Record) -> Iterator[str]:
    yield record.id
    for cells in (record.fields, record.groups, record.extra):
        yield from cells.values()
    yield from (region.text for region in record.regions or () if region.text)
