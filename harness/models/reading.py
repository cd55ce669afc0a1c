"""Reading many images, from a store or from disk, on every core."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curate import progress
from curate.errors import CurateError
from curate.files import written_aside
from curate.formats.locate import files_under, ids_for, is_image_name
from curate.images import Picture, UnreadableImage, decode, encode, page_sizes, read_bytes
from curate.parallel import parallel_map
from harness.models.model import AnyKind, Model
from harness.stages.protocols import Reader, Reading

BATCHES = {"character": 64, "line": 16, "address": 4}
TIFF_HEADERS = (b"II", b"MM")


@dataclass(frozen=True)
class FileReading:
    file: str
    page: int | None
    """From 1, in a file with several."""
    reading: Reading
    problem: str = ""
    """Why the image could not be read, if so. Its reading is then empty and rejected."""


@dataclass(frozen=True)
class _Page:
    file: str
    data: bytes = b""
    number: int | None = None
    problem: str = ""


def read_pictures(model: Reader, pictures: Iterable[Picture]) -> Iterator[Reading]:
    """A reading of each picture, in order. None depends on what is read with it."""
    if isinstance(model, Model) and model.mail and not (model.classifier or model.engine):
        return model.mail.read_pictures(pictures, model.pipeline)
    return parallel_map(partial(_read_picture, model), pictures, batch=_batch(model))


def read_files(model: Reader, paths: Sequence[str | Path], draw: str | Path | None = None) -> Iterator[FileReading]:
    """A reading of each page of these image files, and of those under these folders.

    With `draw`, a picture of each reading is saved in that folder.
    """
    files = image_files(paths, draw)
    names = _drawing_names(files) if draw else {}
    results = parallel_map(partial(_read_page, model, draw is not None), _pages(files), batch=_batch(model))
    with progress.step("Reading", len(files)) as advance:
        for result, drawing in results:
            if draw and drawing:
                page = f"-page{result.page}" if result.page else ""
                with written_aside(Path(draw, f"{names[result.file]}{page}.read.png")) as draft:
                    draft.write_bytes(drawing)
            advance(result.page in (None, 1))
            yield result


def image_files(paths: Sequence[str | Path], draw: str | Path | None = None) -> list[str]:
    """Each file once. Drawings that an earlier run left in a folder are not images to read."""
    if draw and Path(draw).exists() and not Path(draw).is_dir():
        raise CurateError(f"{draw} is a file. Name a folder for the drawings.")
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            found = [file for file in files_under(path) if is_image_name(file) and not file.endswith(".read.png")]
            if not found:
                raise CurateError(f"{path} holds no PNG, JPEG, TIFF, BMP or WebP images.")
            files += [str(Path(file)) for file in found]
        elif path.exists():
            files.append(str(path))
        else:
            raise CurateError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(files))


def _pages(files: list[str]) -> Iterator[_Page]:
    for file in files:
        try:
            data = read_bytes(file)
            count = len(page_sizes(data)) if data.startswith(TIFF_HEADERS) else 1
        except UnreadableImage as error:
            yield _Page(file, problem=str(error))
            continue
        if count == 1:
            yield _Page(file, data)
            continue
        # Sending the whole file with each page would cost the square of its length.
        for number in range(count):
            yield _Page(file, encode(decode(data, number, gray=True), compress_level=1), number + 1)


def _read_picture(model: Reader, picture: Picture) -> Reading:
    return model.read(picture.gray())


def _read_page(model: Reader, draw: bool, page: _Page) -> tuple[FileReading, bytes | None]:
    failed = FileReading(page.file, page.number, Reading(rejected=True), page.problem)
    if page.problem:
        return failed, None
    try:
        image = Picture("", page.data).gray()
    except UnreadableImage as error:
        return replace(failed, problem=str(error)), None
    reading = model.read(image)
    result = FileReading(page.file, page.number, reading)
    if not draw:
        return result, None
    from harness.models.drawing import draw_reading

    used = model.models[reading.stages["kind"]] if isinstance(model, AnyKind) else model
    detector = used.pipeline.detector if isinstance(used, Model) and used.reads_text and not used.engine else None
    return result, draw_reading(image, reading, detector)


def _batch(model: Reader) -> int:
    return BATCHES.get(model.kind, 1) if isinstance(model, Model) else 2


def _drawing_names(files: list[str]) -> dict[str, str]:
    """Flat names, so that no path can lead out of the folder; numbered where two would still be alike."""
    names: dict[str, str] = {}
    used = set()
    for number, (file, name) in enumerate(ids_for(files).items(), 1):
        name = name.replace("/", "_").lstrip("._")[-150:]
        names[file] = name if name and name.casefold() not in used else f"{name}~{number}"
        used.add(names[file].casefold())
    return names
