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
    return file.name.lower() == "label.txt" and zips.is_file(file.with_name(CHECKED))


def companions(file: Path) -> list[Path]:
    """`rec_gt.txt` repeats the list's boxes as crops, and `Cache.cach` holds readings that nobody has checked."""
    names = (CHECKED, "rec_gt.txt", "Cache.cach", CROPS)
    return [file.with_name(name) for name in names] if file.name.lower() == "label.txt" else []


def completed(source: Source, path: Path, records: Iterable[Record]) -> Iterator[Record]:
    """The list's records, and then the images that were checked and have no text, which it leaves out."""

    def is_beside(name: str) -> bool:
        return not source.images and zips.is_file(path.parent / name)

    listed = set()
    for record in records:
        # It names an image by its folder, which may have been renamed since.
        folder, _, name = record.file.replace("\\", "/").rpartition("/")
        listed.add(name)
        if "/" not in folder and not is_beside(record.file) and is_beside(name):
            record.file = name
        for region in record.regions or ():
            if region.text in NOT_YET_READ:
                source.count(f"boxes that say {region.text}, taken as not transcribed")
                region.text = None
        yield record
    for number, line in inputs.lines(checked := path.with_name(CHECKED), source.encoding):
        file, _, state = line.partition("\t")
        name = file.replace("\\", "/").rpartition("/")[2].strip()
        # An image whose row could not be read is not known to be blank.
        if state.strip() == "1" and name not in listed and is_beside(name) and not source.problems:
            listed.add(name)
            source.count("images that were checked and have no boxes")
            yield Record(file=name, regions=[], where=f"{checked}, row {number}")
