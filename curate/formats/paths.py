"""Finding what a path names, when it is written from another folder, on another system or with another extension."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Generic, TypeVar

from curate.formats.locate import composed, stem

T = TypeVar("T")


class PathIndex(Generic[T]):
    """Values by path. Several may share one, as a file's pages do."""

    def __init__(self, entries: Iterable[tuple[str | None, T]]) -> None:
        self._entries = [(path, value) for path, value in entries if path]

    def ending_with(self, path: str) -> list[T]:
        """Those with this very path, or else with a path that ends in it: `7.png` names `images/7.png`."""
        key = "/".join(_parts(path))
        return self._whole.get(key) or self._by_ending.get(key, [])

    def closest(self, path: str) -> list[T]:
        """Those that share the longest ending with it, whatever the extension: `out/a/7.txt` names `scans/a/7.png`."""
        return next(filter(None, map(self._by_loose_ending.get, loose_endings(path))), [])

    @cached_property
    def _whole(self) -> dict[str, list[T]]:
        return self._index(lambda path: _endings(path)[:1])

    @cached_property
    def _by_ending(self) -> dict[str, list[T]]:
        return self._index(lambda path: _endings(path)[1:])

    @cached_property
    def _by_loose_ending(self) -> dict[str, list[T]]:
        return self._index(loose_endings)

    def _index(self, keys: Callable[[str], list[str]]) -> dict[str, list[T]]:
        found: dict[str, list[T]] = {}
        for path, value in self._entries:
            for key in keys(path):
                found.setdefault(key, []).append(value)
        return found


def same_path(a: str, b: str) -> bool:
    """Whether one path may be the other, seen from another folder."""
    return all(x == y for x, y in zip(reversed(_parts(a)), reversed(_parts(b)), strict=False))


def loose_endings(path: str) -> list[str]:
    """`a/b.png`, `a/b`, `b.png`, `b`: ALTO files, `.gt.txt` files and engines' outputs are named for their images."""
    *folders, file = _parts(path) or [""]
    names = dict.fromkeys((file, stem(file), stem(file).removesuffix(".xml").removesuffix(".txt").removesuffix(".gt")))
    return ["/".join([*folders[start:], name]) for start in range(len(folders) + 1) for name in names if name]


def _endings(path: str) -> list[str]:
    parts = _parts(path)
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _parts(path: str) -> list[str]:
    return [part for part in composed(path).replace("\\", "/").split("/") if part not in ("", ".", "..")]
