"""Whether exports load in PyLaia, docTR and Hugging Face's `datasets`, with every text and image as in the store.

Those need PyTorch. Install `pylaia`, `python-doctr` and `datasets` in an environment of their own, and set
READERS_PYTHON to that Python.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.measure import Row, curate, program, read_csv
from curate import Store, parts_of
from curate.core.records import lines_of
from curate.formats.shapes import flattened

HEADINGS = ("Export", "Samples that its reader gives rightly", "CPU s to export")
EXPORTS = (
    ("pylaia", "pylaia", "pylaia", True),
    ("doctr", "doctr-lines", "doctr", True),
    ("doctr", "doctr-pages", "doctr", False),
    ("parquet", "hub-lines", "hub", True),
    ("parquet", "hub-pages", "hub", False),
    ("parquet", "lines.parquet", "hub", True),
)
"""The format, the output's name, its reader, and whether pages are cut into lines."""


def run(data: Path, work: Path) -> Iterator[Row]:
    db = work / "pages.db"
    curate(db, "import", data / "pages", "--group", r"writer=([^/]+?)(_\d)?\.jpg")
    curate(db, "split", "make", "main")
    curate(db, "export", work / "crops", "--format", "gt-txt", "--split", "main", "--crops", "line")
    lines: Counter[tuple] = Counter(
        (row["part"], Image.open(file := work / "crops" / row["file"]).size, (_text_beside(file),))
        for row in read_csv(work / "crops/curate-items.csv")
    )
    with Store(db) as store:
        parts = parts_of(store, "main")
        pages: Counter[tuple] = Counter(
            (
                parts[page.id],
                page.size,
                tuple(line.text or "" for line in flattened(page.regions or ()) if line.polygon),
            )
            for page in store.records()
            if lines_of(page.regions or ())
        )
    reader = os.environ.get("READERS_PYTHON", sys.executable), Path(__file__).with_name("exports_readers.py")
    os.environ |= {"HF_HOME": str(work / "hub"), "HF_HUB_OFFLINE": "1"}
    for format, name, loader, cut in EXPORTS:
        cost = curate(db, "export", work / name, "--format", format, "--split", "main", *["--crops", "line"] * cut)
        if loader == "hub" and (work / name).is_dir():
            curate(db, "datasheet", "--license", "CC BY 4.0", "--language", "fr", "--out", work / name / "README.md")
        loaded = json.loads(program(*reader, loader, work / name).output.splitlines()[-1])
        found, wanted = (
            Counter((part, tuple(size), tuple(texts)) for part, size, texts in loaded),
            lines if cut else pages,
        )
        kind = f"{format}, {'lines' if cut else 'pages'}" + ", one file" * name.endswith(".parquet")
        right = f"{(found & wanted).total():,} of {max(found.total(), wanted.total()):,}"
        yield Row(kind, right, f"{cost.cpu_seconds:.1f}")


def _text_beside(image: Path) -> str:
    return image.with_suffix(".gt.txt").read_text(encoding="utf-8").strip()
