"""The Tesseract program, if it is installed, as a whole reader or as any one stage."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from uuid import uuid4

import numpy as np

from curate.core.bidi import even_spans
from curate.core.errors import CurateError
from curate.core.geometry import bounds
from curate.core.records import Region
from curate.core.temporary import temporary_folder
from curate.formats import read_truth
from curate.imaging.decode import encode
from harness.stages.crops import cut
from harness.stages.order import LineOrder
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import Crop, InputKind, Reading, Recognition

LAYOUT_MODES = {"page": 3, "address": 6, "line": 7, "character": 10}
MARGIN = 10
MIN_SIDE = 5
TIMEOUT = 300


@dataclass(frozen=True)
class Tesseract:
    """It gives no likelihoods of other texts. `language` is as for its `-l`, such as `deu+fra`."""

    kind: InputKind = "page"
    language: str = "eng"

    @classmethod
    def for_kind(cls, kind: InputKind) -> "Tesseract | Pipeline":
        """For addresses it comes as a pipeline, since the mail model works through stages."""
        _program()
        engine = cls(kind)
        return Pipeline(engine, engine, engine) if kind == "address" else engine

    def read(self, image: np.ndarray) -> Reading:
        regions: list[Region] = []
        lines = self._lines(image, self.kind)
        for line, words in lines:
            read = _joined(words, 0, 1)
            regions += [replace(line, parent=None, text=read.text, confidence=read.confidence), *words]
        read_lines = [region for region in regions if region.kind == "line"]
        outlines = [line.polygon for line in read_lines]
        return Reading(
            text="\n".join(line.text or "" for line in read_lines),
            confidence=prod(line.confidence or 0.0 for line in read_lines) if lines else 0.0,
            regions=regions,
            stages={"detect": outlines, "segment": outlines},
        )

    def detect(self, image: np.ndarray) -> list[Region]:
        """Tesseract cannot find lines without reading them, so each carries its reading to `recognize`."""
        return [
            _ReadLine(line.id, "line", line.polygon, read=_joined(words, *bounds(line.polygon)[::2]))
            for line, words in self._lines(image, self.kind)
        ]

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        return [cut(image, region) for region in regions]

    def recognize(self, crop: Crop) -> Recognition:
        if isinstance(crop.region, _ReadLine) and crop.region.read:
            return crop.region.read
        # Writing that touches the edge is often lost.
        padded = np.pad(crop.pixels, MARGIN, constant_values=np.median(crop.pixels))
        lines = self._lines(padded, "character" if self.kind == "character" or crop.region.kind == "glyph" else "line")
        return _joined([word for _, words in lines for word in words], MARGIN, MARGIN + crop.pixels.shape[1])

    def order(self, regions: Sequence[Region]) -> list[list[int]]:
        """Tesseract orders only what it found itself, so this is the shared orderer."""
        return LineOrder().order(regions)

    @property
    def edition(self) -> str:
        """The program's version, and the state of its language data, which a user may retrain or swap."""
        folder = re.search(rb'"(.+)"', _run("--list-langs"))
        if not folder:
            return uuid4().hex
        files = sorted(Path(os.fsdecode(folder[1])).rglob("*.traineddata"))
        return repr([_run("--version"), *((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)])

    def _lines(self, image: np.ndarray, kind: InputKind) -> list[tuple[Region, list[Region]]]:
        # Tesseract finds words in blank paper, and enlarges a sliver until it takes minutes.
        if min(image.shape) < MIN_SIDE or image.min() == image.max():
            return []
        with temporary_folder() as folder:
            options = "-l", self.language, "--psm", str(LAYOUT_MODES[kind]), "-c", "tessedit_create_tsv=1"
            _run("stdin", str(Path(folder, "read")), *options, given=encode(image))
            records = list(read_truth(Path(folder, "read.tsv"), find_images=False).records)
        regions = [region for record in records for region in record.regions or ()]
        lines = [region for region in regions if region.kind == "line"]
        return [(line, [word for word in regions if word.parent == line.id]) for line in lines]


@dataclass(slots=True)
class _ReadLine(Region):
    read: Recognition | None = None


def _joined(words: Sequence[Region], left: float, right: float) -> Recognition:
    """A word's confidence and its width, as a share of that from `left` to `right`, are spread over its characters."""
    confidences: list[float] = []
    spans: list[tuple[float, float]] = []
    before = 0.0, 0.0
    for word in words:
        length = len(word.text or "")
        start, end = (np.subtract(bounds(word.polygon)[::2], left) / max(1, right - left)).clip(0, 1).tolist()
        if spans:
            confidences.append(1.0)
            spans.append((min(before[1], end), max(before[0], start)))
        confidences += [(word.confidence or 0.0) ** (1 / length)] * length
        spans += [(start + a * (end - start), start + b * (end - start)) for a, b in even_spans(word.text or "")]
        before = start, end
    return Recognition(
        " ".join(word.text or "" for word in words), prod(confidences) if words else 0.0, confidences, spans
    )


def _program() -> str:
    if not (program := shutil.which("tesseract")):
        raise CurateError("Tesseract is not installed, or not on the PATH. On Debian: apt install tesseract-ocr")
    return program


def _run(*arguments: str, given: bytes = b"") -> bytes:
    # Images are already spread over the cores.
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            [_program(), *arguments], input=given, capture_output=True, env=one_thread, timeout=TIMEOUT
        )
    except subprocess.TimeoutExpired as error:
        raise CurateError(f"Tesseract took over {TIMEOUT} seconds on one image.") from error
    if done.returncode:
        raise CurateError(f"Tesseract failed: {' '.join(done.stderr.decode(errors='replace').split())[:300]}")
    return done.stdout
