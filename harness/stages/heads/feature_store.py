"""Transcribed lines with their backbone features: computed once, cached, and held on disk rather than in memory."""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

import numpy as np

from curate.cache import Arrays, cached_map, scratch_file
from curate.core import progress
from curate.core.bidi import mostly_right_to_left, to_visual
from curate.core.cache_keys import cache_key
from curate.core.records import Record, lines_of
from curate.core.text import Normalization
from curate.imaging.picture import Picture
from harness.stages.backbones.line_normalization import Strip
from harness.stages.backbones.protocol import Backbone, Features
from harness.stages.heads.extraction import Job, extract, share_out
from harness.stages.heads.head import untrained_frames
from harness.stages.protocols import InputKind, Sample


@dataclass(frozen=True, slots=True)
class Line:
    item: str
    region: str
    """Empty where the text is the item's own."""
    text: str
    """Normalized, and in visual order."""
    is_view: bool
    frames: int
    offset: int
    extent: tuple[float, float]

    @property
    def learnable(self) -> bool:
        """Whether there is a text, and room for it: a frame for each character and a blank in each doubled one."""
        doubled = sum(map(str.__eq__, self.text, self.text[1:]))
        return 0 < len(self.text) + doubled <= self.frames


class FeatureStore(AbstractContextManager["FeatureStore"]):
    """The lines of any number of items. Features are cached by image and outline, so corrections cost nothing.

    An item gives its transcribed regions. With none, an image of a `line` or `character` is one line; on an
    `address` or `page`, lines are detected, and the item's text is shared out among them.
    """

    def __init__(
        self,
        backbone: Backbone,
        kind: InputKind = "line",
        normalization: Normalization | None = None,
        keeps_strips: bool = False,
    ) -> None:
        self.backbone, self.kind, self.keeps_strips = backbone, kind, keeps_strips
        self.lines: list[Line] = []
        self.skipped: Counter[str] = Counter()
        """How many texts of originals gave no line, by reason."""
        self._normalize = normalization or Normalization()
        self._strips: dict[int, np.ndarray] = {}
        self._file = scratch_file()
        self._reading = threading.Lock()

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, samples: Iterable[Sample], variant: int = 0, total: int | None = None) -> list[Line]:
        """Add the samples' lines, and return them. Variant 0 is as they are; each other is a seeded distortion."""
        waiting: deque[tuple[Record, Job, list[tuple[str, str]]]] = deque()

        def jobs() -> Iterator[Job]:
            for record, picture in samples:
                if picture is not None and (planned := self._plan(record, picture, variant)):
                    waiting.append((record, *planned))
                    yield planned[0]

        first = len(self.lines)
        results = extracted(self.backbone, jobs(), self.kind, self.keeps_strips)
        for arrays in progress.track(results, f"Distorting lines ({variant})" if variant else "Reading lines", total):
            self._keep(*waiting.popleft(), arrays)
        self._file.flush()
        return self.lines[first:]

    def features(self, line: Line) -> Features:
        with self._reading:
            self._file.seek(line.offset)
            values = np.frombuffer(self._file.read(2 * self.backbone.width * line.frames), np.float16)
        return Features(values.reshape(-1, self.backbone.width), line.extent)

    def strip(self, line: Line) -> Strip:
        return Strip(self._strips[line.offset], line.extent)

    def _plan(self, record: Record, picture: Picture, variant: int) -> tuple[Job, list[tuple[str, str]]] | None:
        found = lines_of(record.regions or ())
        placed = [(region, text) for region, text in found if region.polygon and "\n" not in text.strip()]
        if placed:
            if not (variant or picture.recipe):
                self.skipped["regions with no outline or with several lines"] += len(found) - len(placed)
            job = Job(picture, self.kind, tuple(region.outline for region, _ in placed), variant)
            return job, [(region.id, text) for region, text in placed]
        text = record.fields.get("text", "\n".join(text for _, text in found) if found else None)
        if text is None:
            return None
        return Job(picture, self.kind, (), variant, mostly_right_to_left(text)), [("", text)]

    def _keep(self, record: Record, job: Job, texts: list[tuple[str, str]], arrays: Arrays) -> None:
        is_view = bool(job.variant or job.picture.recipe or record.image not in (None, job.picture.image))
        values = np.split(arrays["values"], np.cumsum(arrays["frames"]))[:-1]
        if job.detects:
            readings = [untrained_frames(self.backbone, Features(line)).best_path() for line in values]
            truth = [self._normalize(line) for line in texts[0][1].splitlines()]
            texts = [("", text) for text in share_out([line for line in truth if line], readings)]
            self.skipped["texts that match no detected line"] += not is_view and not any(text for _, text in texts)
        for number, ((region, text), line) in enumerate(zip(texts, values, strict=True)):
            if text or not job.detects:
                offset = self._file.seek(0, 2)
                self._file.write(line.tobytes())
                if self.keeps_strips:
                    self._strips[offset] = arrays[f"strip {number}"]
                start, end = arrays["extents"][number].tolist()
                visual = to_visual(self._normalize(text)).text
                self.lines.append(Line(record.id, region, visual, is_view, len(line), offset, (start, end)))


def extracted(backbone: Backbone, jobs: Iterable[Job], kind: InputKind, with_strips: bool = False) -> Iterator[Arrays]:
    """What `extract` makes of each job, through the cache."""
    batch = {"page": 1, "address": 4}.get(kind, 16)
    what = cache_key(extract, backbone, with_strips)
    return cached_map(what, partial(extract, backbone, with_strips), jobs, key=Job.key, batch=batch)
