"""Finding the stored item that a row means, where it does not give that item's id as it is."""

from collections.abc import Iterable

from curate.formats.conversions import is_converted, likeness, undamaged
from curate.formats.locate import page_id
from curate.formats.paths import PathIndex
from curate.imaging.picture import image_key
from curate.store import Store


class StoredIds:
    """Ids by what a spreadsheet makes of them: `7` of `007`, `2-Jan` of `1-2`, `4.00638E+12` of a long number."""

    def __init__(self, store: Store) -> None:
        self._files = dict(store.rows(["id", "file"], excluded=True))
        self._alike: dict[object, list[str]] = {}

    def find(self, saved: str, file: str = "") -> list[str]:
        """The items that it may be; two stand for many. The row's file tells them apart."""
        if saved in self._files:
            return [saved]
        if not self._alike:
            for item, own in self._files.items():
                for key in (*likeness(item), ("file", own)):
                    self._alike.setdefault(key, []).append(item)
        for keys in ([("file", file)] * bool(file), likeness(saved)):
            near = (item for key in keys for item in self._alike.get(key, ()))
            found: dict[str, None] = {}
            for item in near:
                if undamaged(item, saved) == item or is_converted(item, saved):
                    found[item] = None
                    if len(found) > 1:
                        break
            if found:
                return list(found)
        return []


class ByFile:
    """Items by their file's path or, failing that, by its end: `7.png` names `images/7.png`."""

    def __init__(self, items: Iterable[tuple[str, str | None, str | None]]) -> None:
        """`items` are rows of id, file and image key."""
        self._index = PathIndex((file, (item, image)) for item, file, image in items)

    @classmethod
    def of(cls, store: Store) -> "ByFile":
        return cls(store.rows(["id", "file", "image"], excluded=True))

    def all(self, file: str, page: int | None = None) -> list[str]:
        found = self._index.ending_with(file)
        if page is None:
            return [item for item, _ in found]
        named = [item for item, _ in found if item.endswith(page_id("", page))]
        return named or [item for item, image in found if image and image == image_key(image.partition("-")[0], page)]

    def one(self, file: str, page: int | None = None) -> str | None:
        found = self.all(file, page)
        return found[0] if len(found) == 1 else None
