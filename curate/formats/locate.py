"""Finding the image that a truth file means, and naming items after their files."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import unquote

from curate.core import zips
from curate.formats.inputs import Malformed

# What curate.imaging.decode reads. It is not imported here, because a table needs no Pillow.
_USUAL = "png|jpe?g|tiff?|bmp|webp"
EXTENSIONS = f"{_USUAL}|jp2|j2k|j2c|jpx|jpf|hei[cf]|avif|gif|p[bgpn]m|pdf"
_IMAGE = re.compile(rf"(\.(bin|nrm))?\.({EXTENSIONS})\s*$", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"(.*[-_ ])?(images?|imgs?|scans?|crops?|pages?|words|lines)([-_ ].*)?", re.IGNORECASE)
_FROM_ELSEWHERE = re.compile(r"/|\.\./|[A-Za-z][A-Za-z0-9+]*:/")
_LITTER = ("thumbs.db", "desktop.ini")
NAMES_SHOWN = 3


def is_image_name(name: str) -> bool:
    return _IMAGE.search(name[-40:]) is not None


def is_raster_name(name: str) -> bool:
    """Where a name is only guessed to be an item's image, a PDF's does not count."""
    return is_image_name(name) and not name.rstrip().lower().endswith(".pdf")


def absolute(path: str | Path) -> str:
    """As `os.path.abspath`, and quick for the many paths that are so already."""
    path = os.fspath(path)
    plain = os.sep == path[:1] == "/" != path[-1] and "/." not in path and "//" not in path
    return path if plain else os.path.abspath(path)  # noqa: PTH100


def composed(text: str) -> str:
    """A name must not become two because macOS stores accents apart, or a web page gave a no-break space."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def stem(name: str) -> str:
    """A file's name without its folders and its image extension, `.bin.png` and `.nrm.png` included."""
    return composed(_IMAGE.sub("", name.replace("\\", "/").rpartition("/")[2]))


def page_id(item_id: str, page: int) -> str:
    return f"{item_id}_p{page + 1}"


def ids_for(names: Iterable[str]) -> dict[str, str]:
    """An id for each relative path: its stem or, where stems repeat, as much of the path as tells them apart."""
    ids = {name: stem(name) for name in names}
    for longer in (lambda name: _IMAGE.sub("", name), lambda name: name):
        uses = Counter(ids.values())
        ids.update({name: composed(longer(name.replace("\\", "/"))) for name, id in ids.items() if uses[id] > 1})
    return ids


def files_under(folder: str | Path) -> Iterator[str]:
    """Every file in a stable order, but for hidden ones and the litter of archivers and office programs."""
    seen = set()
    for parent, folders, names in zips.walk(folder):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_shown, folders))
        yield from map(f"{parent}{os.sep}".__add__, sorted(filter(_is_shown, names)))


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX")) and name.lower() not in _LITTER


def by_kind(files: Iterable[str | Path]) -> list[str]:
    """How many files have each extension, with the first names: `3 .pdf (a.pdf, b.pdf, …)`."""
    kinds: dict[str, list[str]] = {}
    for file in map(Path, files):
        kinds.setdefault(file.suffix.lower() or "with no extension", []).append(file.name)
    commonest = sorted(kinds, key=lambda kind: -len(kinds[kind]))
    return [counted(len(kinds[kind]), kinds[kind], f" {kind}") for kind in commonest]


def counted(number: int, examples: Iterable[str], noun: str = "") -> str:
    return f"{number:,}{noun} ({', '.join([*islice(examples, NAMES_SHOWN), *['…'] * (number > NAMES_SHOWN)])})"


def unread_files(paths: Iterable[str | Path]) -> list[str]:
    """By kind, the files under these folders that are not images."""
    return by_kind(file for path in paths for file in files_under(path) if not is_image_name(file))


def content_of(folder: Path) -> Path:
    """Zipping a folder wraps its files in it, and Transkribus wraps them in two."""
    while zips.is_zipped(folder) and zips.is_folder(folder):
        _, folders, names = next(zips.walk(folder))
        folders = list(filter(_is_shown, folders))
        if len(folders) != 1 or any(map(_is_shown, names)):
            break
        folder /= folders[0]
    return folder


class ImageFinder:
    """Looks first where a name points, and then by name among the images that belong with the truth.

    Those are all that lie under `trees`; failing that, those in each of `beside` and in its folders that are named
    like `images`. Other folders are not searched: an unrelated `1.png` must not be taken for item 1.
    """

    def __init__(self, trees: Sequence[Path] = (), beside: Sequence[Path] = (), *, told: bool = False) -> None:
        self._trees = [str(folder.absolute()) for folder in trees]
        self._beside = [str(folder.absolute()) for folder in beside]
        self._told = told

    def named(self, name: str, near: Path | None = None) -> str | None:
        """The image at a path that a truth file gives. `near` is the folder of an annotation file."""
        name = name.replace("\\", "/")
        for folder in self._folders(near):
            path = name if name[:1] == "/" else f"{folder}/{name}"
            if zips.is_file(path):
                return path
        if not self._indexes:
            return None
        if "://" in name:
            name = unquote(name.partition("?")[0])
        wanted = _parts(name)
        moved = self._told or near is not None or _FROM_ELSEWHERE.match(name)
        for index in self._indexes:
            fits: dict[tuple[int, bool], list[str]] = {}
            for path, depth in index.get(stem(name).casefold(), ()):
                parts = _parts(path)
                shared = sum(takewhile(bool, map(str.__eq__, wanted[-2::-1], parts[-2::-1])))
                # w1/001.png is not w2/001.png: the shorter path must be the end of the longer.
                if shared == len(wanted) - 1 or (moved and (shared >= depth or _IMAGE_FOLDER.fullmatch(parts[-2]))):
                    fits.setdefault((shared, parts[-1] == wanted[-1]), []).append(path)
            if fits:
                return _nearest(fits[max(fits)], name, near)
        return None

    def by_id(self, id: str, near: Path | None = None) -> str | None:
        """The image whose name, without its extension, is `id`."""
        if not self._indexes:
            return None
        if "/" in id:
            return self.named(id, near)
        # Thousands of folders may each have a 001.png, and comparing them all would take quadratic time.
        if near is not None and (beside := self._by_folder.get((str(near.absolute()), stem(id)))):
            return beside[0] if len(beside) == 1 else _nearest(beside, id, None)
        for index in self._indexes:
            if found := index.get(stem(id).casefold()):
                exact = [path for path, _ in found if stem(path) == stem(id)]
                return _nearest(exact or [path for path, _ in found], id, near)
        # Calamari pairs `1.gt.txt` with an image of any extensions, such as `1.dew.png`.
        if near is not None and (beside := self._by_folder.get((str(near.absolute()), f"{stem(id)}."))):
            return _nearest(beside, id, None)
        return None

    def by_number(self, name: str) -> list[str]:
        """The images whose names hold the same numbers, as INPUT_0017 does for PAGE_0017_ALTO."""
        return self._numbered.get(tuple(re.findall(r"\d+", name)), [])

    @cached_property
    def _by_folder(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for images in self._indexes[0].values():
            for path, _ in images:
                found.setdefault((path.rpartition(os.sep)[0], stem(path)), []).append(path)
                if tagged := re.fullmatch(r"(.+\.)[a-z]+", stem(path)):
                    found.setdefault((path.rpartition(os.sep)[0], tagged[1]), []).append(path)
        return found

    @cached_property
    def _numbered(self) -> dict[tuple[str, ...], list[str]]:
        found: dict[tuple[str, ...], list[str]] = {}
        for name, images in self._indexes[0].items() if self._indexes else ():
            if numbers := tuple(re.findall(r"\d+", name)):
                found.setdefault(numbers, []).extend(path for path, _ in images)
        return found

    def expected(self, name: str, near: Path | None = None) -> str:
        """Where an image that was not found should have been."""
        name = name.replace("\\", "/")
        return name if name[:1] == "/" else f"{self._folders(near)[0]}/{name}"

    def _folders(self, near: Path | None) -> list[str]:
        if self._told:
            return self._trees
        return [*([str(near.absolute())] if near else []), *self._trees, *self._beside[:1]]

    @cached_property
    def _indexes(self) -> list[dict[str, list[tuple[str, int]]]]:
        """For each place, by stem, its images and how many folders down each lies."""
        indexes = []
        for folder in [*self._trees, *self._beside]:
            index: dict[str, list[tuple[str, int]]] = {}
            for path in files_under(folder) if folder in self._trees else _files_beside(folder):
                if is_image_name(path):
                    index.setdefault(stem(path).casefold(), []).append((path, path.count(os.sep, len(folder) + 1)))
            if index:
                indexes.append(index)
        return indexes


def _files_beside(folder: str) -> Iterator[str]:
    for _, folders, names in zips.walk(folder):
        yield from (f"{folder}{os.sep}{name}" for name in sorted(names) if not name.startswith("."))
        for name in sorted(filter(_IMAGE_FOLDER.fullmatch, folders)):
            yield from files_under(f"{folder}{os.sep}{name}")
        return


def _parts(path: str) -> list[str]:
    return [part for part in composed(path).casefold().replace("\\", "/").split("/") if part not in ("", ".")] or [""]


def _nearest(paths: list[str], name: str, near: Path | None) -> str:
    """Of images with one name, the one whose folders are most like the annotation's, as `test` is like `test_gt`."""
    # An export may hold a PDF of the same pages, or the archive's masters, beside the images that were transcribed.
    paths = [path for path in paths if re.search(rf"\.({_USUAL})$", path, re.IGNORECASE)] or paths
    paths = list(filter(is_raster_name, paths)) or paths
    if len(paths) > 1 and near is not None:
        own = Counter(re.findall(r"[^\W_]+", str(near.absolute())))
        words = [Counter(re.findall(r"[^\W_]+", str(Path(path).parent))) for path in paths]
        likeness = [
            ((own & other).total(), Path(path).parent == near.absolute())
            for other, path in zip(words, paths, strict=True)
        ]
        paths = [path for path, alike in zip(paths, likeness, strict=True) if alike == max(likeness)]
    if len({os.path.dirname(path) for path in paths}) == 1:  # noqa: PTH120
        # OCRopus keeps a grey and a binarized image of each line.
        for made in (".bin.", ".nrm."):
            paths = [path for path in paths if made not in path[-10:].lower()] or paths
    if len(paths) > 1:
        raise Malformed(f"{name} could be {paths[0]} or {paths[1]}. Name the right folder with `images=`")
    return paths[0]
