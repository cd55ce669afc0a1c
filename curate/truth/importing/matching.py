"""Finding the stored item that a row means, where it does not give that item's id as it is."""

from collections import Counter
from collections.abc import Iterable

from curate.formats.locate import composed
from curate.imaging.picture import image_key
from curate.store import Store


def unpadded(value: str) -> str:
    """As a spreadsheet saves it, if it takes it for a number."""
    return (value.lstrip("0") or "0") if value.isdecimal() else value


def padded_ids(store: Store) -> dict[str, str]:
    """Ids with leading zeros, by what a spreadsheet makes of them, where that names no other item."""
    ids = {item for (item,) in store.rows(["id"], excluded=True) if item.isdecimal()}
    uses = Counter(map(unpadded, ids))
    return {unpadded(item): item for item in ids if item.startswith("0") and uses[unpadded(item)] == 1}


def same_path(a: str, b: str) -> bool:
    """Whether one path may be the other, seen from another folder."""
    return all(x == y for x, y in zip(reversed(_parts(a)), reversed(_parts(b)), strict=False))


class ByFile:
    """Items by their file's path or, failing that, by its end: `7.png` names `images/7.png`."""

    def __init__(self, items: Iterable[tuple[str, str | None, str | None]]) -> None:
        """`items` are rows of id, file and image key."""
        self._whole: dict[str, list[tuple[str, str | None]]] = {}
        self._ends: dict[str, list[tuple[str, str | None]]] = {}
        for item, file, image in items:
            parts = _parts(file or "")
            for start in range(len(parts)):
                (self._ends if start else self._whole).setdefault("/".join(parts[start:]), []).append((item, image))

    @classmethod
    def of(cls, store: Store) -> "ByFile":
        return cls(store.rows(["id", "file", "image"], excluded=True))

    def all(self, file: str, page: int | None = None) -> list[str]:
        path = "/".join(_parts(file))
        found = self._whole.get(path) or self._ends.get(path, [])
        if page is None:
            return [item for item, _ in found]
        return [item for item, image in found if image and image == image_key(image.partition("-")[0], page)]

    def one(self, file: str, page: int | None = None) -> str | None:
        found = self.all(file, page)
        return found[0] if len(found) == 1 else None


def _parts(path: str) -> list[str]:
    return [part for part in composed(path).replace("\\", "/").split("/") if part not in ("", ".", "..")]
