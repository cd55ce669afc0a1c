"""What a format's module declares about itself, in its `FORMATS`.

- `parse(source, path)` yields a `Record` for each image, or raises `Malformed`.
- `recognizes(head)` tests a file's name and first bytes, and `sign` says how sure that test is.
- For export, `writer` is a `writing.Writer` with `add` and `HOLDS`, the set of what the format keeps.

Open files through `inputs` or `curate.core.zips`, so that zips work. Import heavy libraries inside functions, because
recognition loads every module.
"""

import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Literal

from curate.core import zips
from curate.core.records import Record
from curate.formats import inputs
from curate.formats.source import Source
from curate.formats.table import SUFFIXES
from curate.formats.writing import Writer

PLAIN_TEXT = (".txt", ".dat", ".lst", ".list", ".truth", ".tru", "")
Sign = IntEnum("Sign", "NAME SIGNATURE HEADINGS LINES IDS")
"""What shows a format, from the surest to the least sure."""


class Head:
    """A file's name and start. `root` is only of XML or HTML, `keys` of JSON, and `lines` of plain text.

    `knows(id)` says whether there is an image of that name.
    """

    def __init__(self, path: Path, source: Source | None = None) -> None:
        self.knows = lambda id: source is not None and source.knows(id, path)
        self.lies_beside = lambda name: zips.is_file(path.with_name(name))
        self.name, self.suffix, self.text = path.name.lower(), path.suffix.lower(), inputs.head(path, 1 << 16)
        self.root, self.keys, self.lines = "", set[str](), list[str]()
        if self.suffix in SUFFIXES:
            self.keys.update(re.findall(r'"(\w+)"\s*:', self.text) if self.suffix == ".json" else ())
        elif self.text.lstrip().startswith("<"):
            root = re.search(r"<(?![?!])(?:[\w.-]+:)?([\w.-]+)", re.sub(r"(?s)<!--.*?(-->|$)", "", self.text))
            self.root = root[1] if root else ""
        else:
            self.lines = re.findall(r"(?<![^\r\n])(?!#|```)[^\S\r\n]*\S[^\r\n]*", self.text)[:40]

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        return 0 < len(self.lines) <= 2 * sum(bool(pattern.fullmatch(line[:2000].rstrip())) for line in self.lines)


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    parse: Callable[[Source, Path], Iterator[Record]]
    files: Literal["each image", "many images", "its own"]
    """What one file describes. For the first two, ids and images are found for `parse`'s records."""
    sign: Sign
    recognizes: Callable[[Head], object]
    writer: Callable[..., Writer] | None = None
    suffixes: tuple[str, ...] = PLAIN_TEXT
    """Of the files that are looked at in a folder, the most usual first."""
    owns: Callable[[Path, Set[str]], object] = lambda file, image_stems: file.suffix.lower() != ".txt"
    """Whether an empty or damaged file that lies among its files, with their suffix, is one of them."""
    companions: Callable[[Path], list[Path]] = lambda file: []
    """The files and folders that its program saves beside one of its files, and which are no further truth."""
