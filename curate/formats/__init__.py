"""Truth files: a module a format, each to and from `Record`."""

from collections.abc import Mapping
from pathlib import Path

from curate.errors import CurateError
from curate.formats import rows
from curate.formats.source import Source

__all__ = ["Source", "read_truth"]


def read_truth(
    path: str | Path,
    *,
    images: str | Path | None = None,
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    find_images: bool = True,
) -> Source:
    path = Path(path)
    if not path.exists():
        raise CurateError(f"{path}: no such file or folder.")
    source = Source(
        path, "table", [path], Path(images) if images else None, columns or {}, encoding, sheet, find_images
    )
    source.records = rows.read(source)
    return source
