"""Lists of an image's id and its text, as PyLaia and Kaldi take them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.core.records import Record, text_of
from curate.formats import inputs, writing
from curate.formats.format import PLAIN_TEXT, Format, Head, Sign
from curate.formats.locate import composed, is_image_name, stem
from curate.formats.source import Source
from curate.formats.writing import LINE_BREAK, Entry

SYMBOLS = "syms.txt"
SPACE = "<space>"
_SPACES = {SPACE, "{space}", "<SPACE>"}
_CONFIDENCE = re.compile(r"([01]\.\d+)(\s+|$)")


def parse(source: Source, path: Path) -> Iterator[Record]:
    """In a tokenized list each symbol stands alone, and `<space>` stands for a space."""

    def rows() -> Iterator[tuple[int, str, str]]:
        for number, line in inputs.lines(path, source.encoding):
            id, *rest = line.split(None, 1)
            if not id.startswith("#") or source.knows(id, path):
                yield number, id, "".join(rest)

    # PyLaia's own readings may start with their confidence.
    scored = source.predicted is not None and all(_CONFIDENCE.match(text) for *_, text in rows())
    tokenized = any(not _SPACES.isdisjoint(text.split()) for *_, text in rows()) or (
        zips.is_file(path.with_name(SYMBOLS)) and all(_is_spelt(text.split()[scored:]) for *_, text in rows())
    )
    for number, id, text in rows():
        with source.attempt(where := f"{path}, row {number}"):
            record = Record(composed(id), where=where)
            if is_image_name(id):
                record.id, record.file = composed(id.removesuffix(id.rpartition("/")[2]) + stem(id)), id
            if found := scored and _CONFIDENCE.match(text):
                record.extra["confidence"], text = found[1], text[found.end() :]
            text = "".join(" " if word in _SPACES else word for word in text.split()) if tokenized else text
            record.fields = {"text": text.strip()} if text.strip() else {}
            yield source.place(record, source.finder(path))


def _is_spelt(words: list[str]) -> bool:
    return all(len(word) == 1 or word == "<unk>" for word in words)


def is_tokenized(head: Head) -> bool:
    rows = [line.split()[1:] for line in head.lines] if head.suffix in PLAIN_TEXT else []
    spelt = any(rows) and all(map(_is_spelt, rows))
    marked = any(not _SPACES.isdisjoint(row) for row in rows) or (spelt and head.lies_beside(SYMBOLS))
    return marked and _recognizes(head)


def _companions(file: Path) -> list[Path]:
    """Beside `train.txt` lie its ids alone, and its texts untokenized."""
    return [file.with_name(name) for name in (SYMBOLS, *(f"{file.stem}_{end}.txt" for end in ("ids", "text", "eval")))]


class Writer(writing.Writer):
    HOLDS = frozenset({"text"})

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._symbols: set[str] = set()

    def refusal(self, record: Record) -> str:
        text = (text_of(record) or "").strip()
        return "items with no text" if not text else writing.SEVERAL_LINES if LINE_BREAK.search(text) else ""

    def image_folder(self, record: Record, part: str) -> str:
        return f"images/{part or 'train'}"

    def image_name(self, record: Record, name: str) -> str:
        # PyLaia looks for neither TIFF nor WebP.
        return name if name.endswith((".png", ".jpg", ".bmp")) else name.rpartition(".")[0] + ".png"

    def add(self, entry: Entry) -> None:
        part, exact = entry.part or "train", (text_of(entry.record) or "").strip()
        id, text = f"{part}/{entry.stem}", re.sub(r"\s", " ", exact)
        self.lost["tabs and other kinds of space, written as plain spaces"] += text != exact
        self._symbols.update(text)
        self.list(part, " ".join([id, *(SPACE if letter == " " else letter for letter in text)]))
        self.list(f"{part}_ids", id)
        self.list(f"{part}_text", f"{id} {text}")

    def close(self) -> None:
        symbols = ["<ctc>", *sorted(self._symbols - {" "}), "<unk>", SPACE]
        self.save("", SYMBOLS, "".join(f"{symbol} {number}\n" for number, symbol in enumerate(symbols)))
        super().close()


def _recognizes(head: Head) -> bool:
    """Any text has this shape, so its first words must name images."""
    rows = [line.split(None, 1) for line in head.lines] if head.name != SYMBOLS else []
    return 0 < len(rows) <= 2 * len({row[0] for row in rows if len(row) > 1 and head.knows(row[0])})


_TITLE = "a list of ids and texts"
FORMATS = [Format("pylaia", _TITLE, parse, "its own", Sign.IDS, _recognizes, Writer, companions=_companions)]
