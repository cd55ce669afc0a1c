"""Line images with their texts in `.gt.txt` files beside them, as tesstrain, kraken, Calamari and OCRopus take them."""

from collections.abc import Iterator
from pathlib import Path

from curate.core.records import Record, text_of
from curate.formats import inputs, writing
from curate.formats.format import Format, Sign
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, Entry

SUFFIX = ".gt.txt"


def parse(source: Source, path: Path) -> Iterator[Record]:
    """An empty file says that the image has no text. Space around the text is dropped, as tesstrain drops it."""
    stem = path.name[: -len(SUFFIX)] if path.name.lower().endswith(SUFFIX) else path.stem
    yield Record(stem, fields={"text": inputs.read_text(path, source.encoding).strip()})


class Writer(writing.Writer):
    HOLDS = frozenset({"text"})

    def refusal(self, record: Record) -> str:
        text = text_of(record)
        return "items with no text" if text is None else writing.SEVERAL_LINES if LINE_BREAK.search(text) else ""

    def image_name(self, record: Record, name: str) -> str:
        # tesstrain finds no other kinds of image.
        return name if name.endswith((".png", ".tif")) else name.rpartition(".")[0] + ".png"

    def add(self, entry: Entry) -> None:
        self.save(entry.part, entry.stem + SUFFIX, f"{text_of(entry.record)}\n")
        self.list(entry.part, entry.file)


FORMATS = [Format("gt-txt", ".gt.txt pairs", parse, "each image", Sign.NAME, lambda h: h.name.endswith(SUFFIX), Writer)]
