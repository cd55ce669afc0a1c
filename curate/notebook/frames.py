"""For notebooks: DataFrames in, and findings shown with their images."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import escape
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.core.errors import BadRows
from curate.core.temporary import temporary_folder
from curate.formats.table import write_table
from curate.imaging.crops import cut_out
from curate.imaging.decode import UnreadableImage, encode
from curate.store import Store
from curate.store.findings import Finding
from curate.truth.corrections import Corrected, apply
from curate.truth.importing import ImportResult, import_truth

if TYPE_CHECKING:
    import pandas as pd

THUMBNAIL = (480, 200)
SHOWN = ("id", "kind", "given", "suggested", "score", "reason")


@dataclass(frozen=True)
class Gallery:
    """A table that a notebook draws."""

    html: str

    def _repr_html_(self) -> str:
        return self.html


def import_frame(
    store: Store, frame: pd.DataFrame, *, images: str | Path = ".", why: str = "import a DataFrame", **options: Any
) -> ImportResult:
    """`import_truth` for a DataFrame. Image paths are relative to `images`."""
    with _as_file(frame) as path:
        return import_truth(store, path, images=images, why=why, **options)


def apply_frame(store: Store, frame: pd.DataFrame, *, why: str = "apply a DataFrame", **options: Any) -> Corrected:
    """`apply` for a DataFrame: one with `id` and any fields, or rows of `findings_frame`."""
    with _as_file(frame) as path:
        return apply(store, path, why=why, **options)


def gallery(store: Store, findings: Iterable[Finding], limit: int = 30) -> Gallery:
    """The first findings, each beside its image or region."""
    rows = []
    for finding in islice(findings, limit):
        values = (f"{finding.score:.2f}" if name == "score" else getattr(finding, name) for name in SHOWN)
        cells = (_thumbnail(store, finding), *map(escape, values))
        rows.append("".join(f'<td style="text-align:left">{cell}</td>' for cell in cells))
    header = "".join(f'<th style="text-align:left">{name}</th>' for name in ("image", *SHOWN))
    # The classes keep Jupyter from reading dollar signs as mathematics.
    body = "".join(f"<tr>{row}</tr>" for row in (header, *rows))
    return Gallery(f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>')


def _thumbnail(store: Store, finding: Finding) -> str:
    from PIL import Image

    record = store.record(finding.id)
    try:
        pixels = store.picture(record.image or "").gray()
    except UnreadableImage:
        return ""
    for region in record.regions or ():
        if region.id == finding.region and region.polygon:
            pixels = cut_out(pixels, *region.outline)
    image = Image.fromarray(pixels)
    image.thumbnail(THUMBNAIL)
    return f'<img alt="" src="data:image/png;base64,{base64.b64encode(encode(image)).decode()}">'


@contextmanager
def _as_file(frame: pd.DataFrame) -> Iterator[Path]:
    """So that a frame is understood exactly as a table is."""
    # One missing value makes pandas hold writer 7 as 7.0.
    frame = (frame.reset_index() if frame.index.name else frame).convert_dtypes()
    with temporary_folder() as folder:
        path = Path(folder, "DataFrame.jsonl")
        write_table(path, list(map(str, frame.columns)), frame.itertuples(index=False))
        try:
            yield path
        except BadRows as error:
            problems = [replace(p, where=p.where.replace(str(path), "DataFrame")) for p in error.problems]
            raise BadRows(problems, error.advice) from None
