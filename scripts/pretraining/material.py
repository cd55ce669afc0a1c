"""What the fit needs, in one folder small enough to send to a machine with a GPU."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from harness.learning.backpropagation import Weights

# The editions differ in these, and the image does not.
PLAIN = str.maketrans({"’": "'", "‘": "'", "¬": "-", "⸗": "-", "–": "-", "“": '"', "”": '"', "ſ": "s"})
# These stand for gaps, expansions and abbreviations, which each edition writes in its own way.
MARKUP = frozenset("[]{}|")
WEBP_QUALITY = 40


class Line(NamedTuple):
    strip: np.ndarray
    text: str
    writer: str = ""
    middles: Sequence[int] = ()
    """The column at the middle of each character, where those are known."""


def plain_text(text: str) -> str:
    """Empty if the line is no good to learn from."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(PLAIN).split())
    return text if all(own < "ſ" or own == "€" for own in text) and not MARKUP.intersection(text) else ""


def save_lines(file: Path, lines: Iterable[Line]) -> None:
    strips, *rest = zip(*lines, strict=True)
    images = [cv2.imencode(".webp", strip, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1] for strip in strips]
    ends = np.cumsum([len(image) for image in images])
    np.savez_compressed(file, images=np.concatenate(images), ends=ends, rest=json.dumps(rest).encode())


def load_lines(file: Path) -> list[Line]:
    arrays = np.load(file)
    images = np.split(arrays["images"], arrays["ends"][:-1])
    strips = (np.asarray(cv2.imdecode(image, cv2.IMREAD_GRAYSCALE)) for image in images)
    return list(map(Line, strips, *json.loads(arrays["rest"].item())))


def save(folder: Path, lines: Iterable[Line], words: dict[str, list[str]], pretrained: Weights) -> None:
    save_lines(folder / "lines.npz", lines)
    (folder / "words.json").write_text(json.dumps(words, ensure_ascii=False), "utf-8")
    save_file({name: own.astype(np.float16) for name, own in pretrained.items()}, folder / "pretrained.safetensors")


def load(folder: Path) -> tuple[list[Line], dict[str, list[str]], Weights]:
    words = json.loads((folder / "words.json").read_text("utf-8"))
    return load_lines(folder / "lines.npz"), words, load_file(folder / "pretrained.safetensors")
