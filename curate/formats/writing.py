"""What a format's writer is given, and the rules for the names of the files that it makes."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from curate.core.records import Record, Region
from curate.formats import shapes

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
LINE_BREAK = re.compile(r"[\n\r]")
MAX_NAME_BYTES = 200
SEVERAL_LINES = "items of several lines (`crops='line'` cuts pages into lines)"


@dataclass(frozen=True, slots=True)
class Entry:
    """One record to write. Its image, if it has one, is already at `file`, relative to the export's folder."""

    record: Record
    part: str
    stem: str
    """A name for its files that is safe everywhere and its own in the export."""
    file: str
    orientation: int = 1


class Writer(ABC):
    """Fills a new folder. The exporter writes the images, and counts what `HOLDS` does not name."""

    HOLDS: ClassVar[frozenset[str]]
    NEEDS_IMAGE: ClassVar[bool] = True
    NEUTRAL_NAMES: ClassVar[bool] = False
    MANIFEST: ClassVar[bool] = True
    """False if the format itself holds the ids, groups and version."""

    def __init__(self, folder: Path, lost: Counter[str]) -> None:
        self.folder = folder
        self.lost = lost
        self.digests: dict[str, str] = {}
        """By stem, the SHA-256 of each file that importing would keep whole."""
        self._lists: dict[str, list[str]] = {}

    def keeps_image_file(self, record: Record) -> bool:
        """Whether the image must stay byte for byte, even if other programs would show it turned."""
        return False

    def refusal(self, record: Record) -> str:
        """What the record is, in the plural, if the format has no place for it."""
        return ""

    def image_folder(self, record: Record, part: str) -> str:
        return part

    def image_name(self, record: Record, name: str) -> str:
        return name

    @abstractmethod
    def add(self, entry: Entry) -> None: ...

    def close(self) -> None:
        for name, lines in self._lists.items():
            self.save("", f"{name}.txt", "".join(f"{line}\n" for line in lines))

    def list(self, name: str, line: str) -> None:
        """Add a line to NAME.txt, such as a part's file list. With no name or no line, do nothing."""
        if name and line:
            self._lists.setdefault(name, []).append(line)

    def save(self, folder: str, name: str, content: str | bytes) -> str:
        path = self.folder / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return f"{folder}/{name}" if folder else name

    def save_json(self, name: str, value: Any) -> None:
        self.save("", name, json.dumps(value, ensure_ascii=False) + "\n")


class BoxWriter(Writer):
    """For formats that hold one flat list of boxes for each image."""

    def refusal(self, record: Record) -> str:
        # An empty list of boxes would say that the image has no text.
        return "items with no regions and no text" if record.regions is None and "text" not in record.fields else ""

    def boxes(self, record: Record) -> list[Region]:
        regions = shapes.regions_or_whole(record)
        flat = shapes.flattened(regions)
        placed = [region for region in flat if region.polygon]
        self.lost["regions above or below the exported level"] += len(regions) - len(flat)
        self.lost["regions with no outline"] += len(flat) - len(placed)
        return placed

    def text_or_dont_care(self, region: Region) -> str:
        if region.attributes.get("ignore"):
            return shapes.DONT_CARE
        self.lost["regions with no text, written as ###"] += not region.text
        return region.text or shapes.DONT_CARE


def safe_stem(id: str) -> str:
    """No dots, which kraken takes for the start of the extension, and nothing that a file system refuses."""
    stem = re.sub(r"[^\w-]", "_", id).encode()[: MAX_NAME_BYTES - 30].decode(errors="ignore")
    return f"_{stem}" if not stem or stem[0] == "-" or _DEVICE.match(stem) else stem


def is_safe(path: str) -> bool:
    """Whether a relative path stays inside its folder, on every system."""
    return len(path.encode()) <= MAX_NAME_BYTES and all(
        re.fullmatch(r"\w[\w .()+-]*(?<![. ])", part) and not _DEVICE.match(part) for part in path.split("/")
    )
