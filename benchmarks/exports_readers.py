"""Loads an export with the program that it is for, in that program's environment, and prints what came out as JSON.

python exports_readers.py READER FOLDER
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import Mock

Sample = tuple[str, list[int], list[str]]
"""Its part, its image's width and height, and its texts."""


def hub(folder: Path) -> Iterator[Sample]:
    import datasets

    loaded = (
        datasets.load_dataset("parquet", data_files=str(folder))
        if folder.is_file()
        else datasets.load_dataset(str(folder))
    )
    for name, rows in loaded.items():
        for row in rows:
            texts = row["objects"]["text"] if "objects" in row else [row["text"]]
            yield row.get("part", name).replace("validation", "val"), list(row["image"].size), texts


def pylaia(folder: Path) -> Iterator[Sample]:
    # PyLaia imports a torchaudio of 2022 for decoding with a language model, which loading data never reaches.
    sys.modules["torchaudio.models.decoder"] = Mock()
    from laia.data import TextImageFromTextTableDataset
    from laia.data.transforms.text import ToTensor
    from laia.utils import SymbolsTable

    symbols = SymbolsTable(folder / "syms.txt")
    for listed in folder.glob("*_ids.txt"):
        part = listed.name.removesuffix("_ids.txt")
        for row in TextImageFromTextTableDataset(
            str(folder / f"{part}.txt"), [folder / "images"], None, ToTensor(symbols)
        ):
            yield part, list(row["img"].size), ["".join(symbols[n] for n in row["txt"]).replace("<space>", " ")]


def doctr(folder: Path) -> Iterator[Sample]:
    from doctr.datasets import DetectionDataset, OCRDataset, RecognitionDataset, encode_sequences

    for labels in folder.glob("*/labels.json"):
        part, paths = labels.parent.name, (str(labels.with_name("images")), str(labels))
        if (vocabulary := folder / "characters.vocab").exists():
            for line in RecognitionDataset(*paths):
                encode_sequences([line.target], vocabulary.read_text(encoding="utf-8"))
                yield part, list(line.image.shape[:0:-1]), [line.target]
            continue
        for page, boxed in zip(OCRDataset(*paths), DetectionDataset(*paths, use_polygons=True), strict=True):
            (corners,) = boxed.target.values()
            if len(corners) != len(page.target["labels"]) or not 0 <= corners.mean() <= 1:
                raise ValueError(f"The boxes of a page in {labels} are not its words'.")
            yield part, list(page.image.shape[:0:-1]), page.target["labels"]


if __name__ == "__main__":
    print(json.dumps(list({"hub": hub, "pylaia": pylaia, "doctr": doctr}[sys.argv[1]](Path(sys.argv[2])))))
