"""What PPOCRLabel saves beside its `Label.txt`, which is itself a PaddleOCR detection list."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from curate.core import zips
from curate.core.records import Record
from curate.formats import inputs
from curate.formats.source import Source

CHECKED = "fileState.txt"
CROPS = "crop_img"
NOT_YET_READ = ("TEMPORARY", "待识别")
"""What it writes for a box that nobody has transcribed."""


def is_its_list(file: Path) -> bool:
    return file.name.lower() == "label.txt"


def companions(file: Path) -> list[Path]:
    """`rec_gt.txt` repeats the list's boxes as crops, and `Cache.cach` holds readings that nobody has checked."""
    return [file.with_name(name) for name in (CHECKED, "rec_gt.txt", "Cache.cach", CROPS)] if is_its_list(file) else []


def completed(source: Source, path: Path, records: Iterable[Record]) -> Iterator[Record]:
    """The list's records, and then the images that were checked and have no text, which it leaves out."""
    listed = set()
    for record in records:
        # It names an image by its folder, which may have been renamed since.
        folder, name = record.file.replace("\\", "/").rpartition("/")[::2]
        listed.add(name)
        if (
            folder
            and "/" not in folder
            and not zips.is_file(path.parent / record.file)
            and _is_beside(source, path, name)
        ):
            record.file = name
        for region in record.regions or ():
            region.text = None if region.text in NOT_YET_READ else region.text
        yield record
    if not zips.is_file(checked := path.with_name(CHECKED)):
        return
    for number, line in inputs.lines(checked, source.encoding):
        file, _, state = line.partition("\t")
        name = file.replace("\\", "/").rpartition("/")[2].strip()
        if state.strip() == "1" and name not in listed and _is_beside(source, path, name) and not source.problems:
            listed.add(name)
            source.count("images that were checked and have no boxes")
            yield Record(file=name, regions=[], where=f"{checked}, row {number}")


def _is_beside(source: Source, path: Path, name: str) -> bool:
    return not source.images and zips.is_file(path.parent / name) and zips.is_file(path.with_name(CHECKED))
