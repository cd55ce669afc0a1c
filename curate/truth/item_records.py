"""A file's records about items that the store has, each with its item's id."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from curate.core.errors import Problem
from curate.core.records import Record
from curate.store import Store


class ItemRecords:
    """`problems` and `notes` are complete once the records have been gone through."""

    def __init__(
        self, store: Store, path: str | Path, columns: Mapping[str, str] | None, encoding: str | None, sheet: str | None
    ) -> None:
        from curate.formats import read_truth
        from curate.truth.importing.resaving import Resaving

        self._store = store
        self._source = read_truth(path, columns=columns, encoding=encoding, sheet=sheet, find_images=False)
        self._source.is_item = store.item_test()
        self._resaving = Resaving(store, self._source)
        self.problems = self._source.problems

    @property
    def notes(self) -> dict[str, str]:
        return {**self._source.unread_cells, **self._resaving.notes}

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        from curate.formats.conversions import is_converted
        from curate.truth.item_names import ItemNames

        # Formats other than tables name their records after the image, which the store may have under another id.
        named_by_image, names = self._source.format != "table", None
        for record in self._resaving.records(self._source.records):
            item_id = record.id
            has_no_id = item_id in ("", record.file)
            if has_no_id or (record.file and not self._source.is_item(item_id)):
                names = names or ItemNames.of(self._store)
                found = names.one_with_file(record.file, record.page)
                if found and (has_no_id or named_by_image or is_converted(found, item_id)):
                    item_id = found
            if item_id:
                yield item_id, record
            else:
                cause = "the row has no id, and its file does not match exactly one item in the store"
                self.problems.append(Problem(record.where, cause))
