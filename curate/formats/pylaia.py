"""Lists of an image's id and its text, as PyLaia and Kaldi take them. Read only."""

from collections.abc import Iterator
from pathlib import Path

from curate.core.records import Record
from curate.formats import inputs
from curate.formats.format import Format, Head, Sign
from curate.formats.locate import composed
from curate.formats.source import Source

_SPACES = {"<space>", "{space}", "<SPACE>"}


def parse(source: Source, path: Path) -> Iterator[Record]:
    """In a tokenized list each symbol stands alone, and `<space>` stands for a space."""
    tokenized = any(not _SPACES.isdisjoint(line.split()) for _, line in inputs.lines(path, source.encoding))
    tokenized = tokenized or (
        path.with_name("syms.txt").is_file()
        and all(len(word) == 1 for _, line in inputs.lines(path, source.encoding) for word in line.split()[1:])
    )
    for number, line in inputs.lines(path, source.encoding):
        with source.attempt(where := f"{path}, row {number}"):
            id, *rest = line.split(None, 1)
            text = "".join(rest)
            text = "".join(" " if word in _SPACES else word for word in text.split()) if tokenized else text
            record = Record(composed(id), fields={"text": text.strip()} if text.strip() else {}, where=where)
            yield source.place(record, source.finder(path))


def _recognizes(head: Head) -> bool:
    """Any text has this shape, so its first words must name images."""
    rows = [line.split(None, 1) for line in head.lines]
    return 0 < len(rows) <= 2 * len({row[0] for row in rows if len(row) > 1 and head.knows(row[0])})


FORMATS = [Format("pylaia", "a list of ids and texts", parse, "its own", Sign.IDS, _recognizes)]
