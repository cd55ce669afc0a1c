"""Reading many images, from a store or from disk, on every core."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curate.core import progress, zips
from curate.core.errors import CurateError
from curate.core.files import written_aside
from curate.formats.locate import files_under, ids_for, is_image_name, unread_files
from curate.imaging.decode import KINDS, UnreadableImage, may_have_pages, page_sizes, read_bytes, single_pages
from curate.imaging.picture import Picture, image_key
from curate.parallel import parallel_map
from harness.models.model import AnyKind, Model
from harness.models.prediction_cache import Attempt, attempt, attempts, batch_for
from harness.models.provenance import PICTURE, TRAINED_ON, marks_for
from harness.stages.protocols import Reader, Reading


@dataclass(frozen=True)
class FileReading:
    file: str
    page: int | None
    """From 1, in a file with several."""
    reading: Reading
    problem: str = ""
    """Why the image could not be read, if so. Its reading is then empty and rejected."""


def read_pictures(model: Reader, pictures: Iterable[Picture]) -> Iterator[Reading]:
    """A reading of each picture, in order. None depends on what is read with it."""
    if isinstance(model, Model) and model.mail and not (model.classifier or model.engine):
        return model.mail.read_pictures(pictures, model.pipeline)
    return map(_required, attempts(model, pictures))


def read_files(model: Reader, paths: Sequence[str | Path], draw: str | Path | None = None) -> Iterator[FileReading]:
    """A reading of each page of these image files, and of those under these folders.

    Readings are cached. With `draw`, each is made afresh, and a picture of it is saved in that folder.
    """
    files = image_files(paths, draw)
    names = _drawing_names(files) if draw else {}
    waiting: deque[tuple[str, int | None, str, str]] = deque()
    footprint = getattr(next(iter(model.models.values())) if isinstance(model, AnyKind) else model, "trained_on", {})
    marks, seen = marks_for(footprint), set(footprint.get("image", ()))

    def pictures() -> Iterator[Picture]:
        for file in files:
            for page, picture, problem in _pages(file):
                waiting.append((file, page, problem, picture.image))
                yield picture

    results: Iterator[tuple[Attempt, bytes | None]]
    if draw:
        results = parallel_map(partial(_read_and_draw, model), pictures(), batch=batch_for(model))
    else:
        results = ((found, None) for found in attempts(model, pictures()))
    with progress.step("Reading", len(files)) as advance:
        for found, drawing in results:
            file, page, problem, image = waiting.popleft()
            if draw and drawing:
                with written_aside(Path(draw, f"{names[file]}{f'-page{page}' if page else ''}.read.png")) as draft:
                    draft.write_bytes(drawing)
            advance(page in (None, 1))
            if isinstance(found, str):
                yield FileReading(file, page, Reading(rejected=True), problem or found)
                continue
            if footprint:
                found = replace(
                    found, stages=found.stages | {TRAINED_ON: " ".join([PICTURE] * (image in seen) + next(marks))}
                )
            yield FileReading(file, page, found)


def image_files(paths: Sequence[str | Path], draw: str | Path | None = None) -> list[str]:
    """Each file once. Drawings that an earlier run left in a folder are not images to read."""
    if draw and Path(draw).exists() and not Path(draw).is_dir():
        raise CurateError(f"{draw} is a file. Name a folder for the drawings.")
    files = []
    for path in map(Path, paths):
        if zips.is_folder(path):
            found = [file for file in files_under(path) if is_image_name(file) and not file.endswith(".read.png")]
            if not found:
                held = f" It holds {', '.join(kinds)}." if (kinds := unread_files([path])) else ""
                raise CurateError(f"{path} holds no {KINDS} images.{held}")
            files += [str(Path(file)) for file in found]
        elif path.exists() or zips.is_file(path):
            files.append(str(path))
        else:
            raise CurateError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(files))


def _pages(file: str) -> Iterator[tuple[int | None, Picture, str]]:
    """Each page's number and picture. A file that cannot be opened gives an empty picture, and the reason."""
    try:
        data = read_bytes(file)
        pages = list(page_sizes(data)) if may_have_pages(data) else [0]
    except UnreadableImage as error:
        yield None, Picture("nothing", b""), str(error)
        return
    # The keys are those of a store, so that `purge` finds what is cached.
    sha256 = hashlib.sha256(data).hexdigest()
    files = [data] if pages == [0] else single_pages(data, pages)
    for number, (page, own) in enumerate(zip(pages, files, strict=True), 1):
        yield number if len(pages) > 1 else None, Picture(image_key(sha256, page), own), ""


def _required(found: Attempt) -> Reading:
    if isinstance(found, str):
        raise UnreadableImage(found)
    return found


def _read_and_draw(model: Reader, picture: Picture) -> tuple[Attempt, bytes | None]:
    from harness.models.drawing import draw_reading

    if isinstance(reading := attempt(model, picture), str):
        return reading, None
    used = model.models[reading.stages["kind"]] if isinstance(model, AnyKind) else model
    detector = used.pipeline.detector if isinstance(used, Model) and used.reads_text and not used.engine else None
    return reading, draw_reading(picture.gray(), reading, detector)


def _drawing_names(files: list[str]) -> dict[str, str]:
    """Flat names, so that no path can lead out of the folder; numbered where two would still be alike."""
    names: dict[str, str] = {}
    used = set()
    for number, (file, name) in enumerate(ids_for(files).items(), 1):
        name = name.replace("/", "_").lstrip("._")[-150:]
        names[file] = name if name and name.casefold() not in used else f"{name}~{number}"
        used.add(names[file].casefold())
    return names
