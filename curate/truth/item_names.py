"""Finding the item that a row or a file means, where it does not give that item's id as it is."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from curate.formats.conversions import conversion_keys, is_converted, undamaged
from curate.formats.locate import page_id
from curate.formats.paths import PathIndex, loose_endings
from curate.imaging.picture import image_key
from curate.store import Store


class ItemNames:
    """Each method but `one_with_file` lists every item that fits, and the caller says what several mean."""

    def __init__(self, items: Iterable[tuple[str, str | None]], images: Mapping[str, str | None] | None = None) -> None:
        """`items` are pairs of an id and a file. `images` gives their image keys, which tell a file's pages apart."""
        self.files, self._images = dict(items), images or {}

    @classmethod
    def of(cls, store: Store) -> "ItemNames":
        rows = store.rows(["id", "file", "image"], excluded=True)
        return cls((row[:2] for row in rows), {item: image for item, _, image in rows})

    def with_id(self, saved: str, file: str = "") -> list[str]:
        """By what a spreadsheet makes of an id: `7` of `007`, `2-Jan` of `1-2`, `4.00638E+12` of a long number.

        The row's file tells such ids apart. Two items stand for any number.
        """
        if saved in self.files:
            return [saved]
        for keys in ([("file", file)] * bool(file), conversion_keys(saved)):
            found: list[str] = []
            for item in (item for key in keys for item in self._by_key.get(key, ())):
                if item not in found and (undamaged(item, saved) == item or is_converted(item, saved)):
                    found.append(item)
                    if found[1:]:
                        break
            if found:
                return found
        return []

    def with_file(self, file: str, page: int | None = None) -> list[str]:
        """By the file's path or, failing that, by its end: `7.png` names `images/7.png`."""
        found = self._by_file.ending_with(file)
        if page is None:
            return found
        return _on_page(found, page) or [item for item in found if self._shows_page(item, page)]

    def one_with_file(self, file: str, page: int | None = None) -> str | None:
        found = self.with_file(file, page)
        return found[0] if len(found) == 1 else None

    def closest(self, name: str, file: str = "", page: int | None = None) -> list[str]:
        """By another program's name for an item: its id, or its path from any folder and with any extension."""

        def as_id(name: str) -> list[str]:
            ids = [name] if page is None else [page_id(name, page), *[name] * (page == 0)]
            return [item for item in ids if item in self.files][:1]

        if found := as_id(name):
            return found
        for path in filter(None, (file, name)):
            found = self._by_file.closest(path)
            if found := _on_page(found, page) if page or (page == 0 and found[1:]) else found:
                return found
        return [] if file else next(filter(None, map(as_id, loose_endings(name))), [])

    @cached_property
    def _by_file(self) -> PathIndex[str]:
        return PathIndex((file, item) for item, file in self.files.items())

    @cached_property
    def _by_key(self) -> dict[object, list[str]]:
        found: dict[object, list[str]] = {}
        for item, file in self.files.items():
            for key in (*conversion_keys(item), ("file", file)):
                found.setdefault(key, []).append(item)
        return found

    def _shows_page(self, item: str, page: int) -> bool:
        image = self._images.get(item)
        return image is not None and image == image_key(image.partition("-")[0], page)


def _on_page(items: list[str], page: int) -> list[str]:
    return [item for item in items if item.endswith(page_id("", page))]
