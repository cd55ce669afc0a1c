"""The texts to be judged, and the backbone's features of the writing that each belongs to."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import groupby

import numpy as np

from curate.audit import pixels
from curate.audit.contract import AuditContext
from curate.core.bidi import mostly_right_to_left
from curate.core.geometry import bounds, box_polygon
from curate.core.records import Outline, Polygon, Record, lines_of
from harness.checks.unlabelled import lacking
from harness.stages.backbones.protocol import Backbone, Features
from harness.stages.heads.extraction import Job
from harness.stages.heads.feature_store import extracted
from harness.stages.protocols import InputKind

LONGEST = 2000
"""Characters. A longer text needs its lines outlined."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A text as it is stored, or a place that lacks one."""

    item: str
    region: str
    image: str
    outline: str
    """A digest: the outlines of a large store would not fit in memory."""
    text: str | None
    has_baseline: bool = False
    """If so it is read the right way up, however its image lies."""


@dataclass(frozen=True)
class Writing:
    lines: list[Features]
    outline: Outline
    """Empty where the lines were detected."""


def entries_of(context: AuditContext) -> list[Entry]:
    """In the order of the items, then in reading order. Blank images and empty regions have checks of their own."""
    unfit = {finding.id for finding in pixels.find(context) if finding.kind in ("blank", "unreadable")}
    # Finding those takes a pass over every region, which most stores can be spared.
    wanted = cache(lambda: lacking(context, "text"))
    entries, left = [], 0
    for record in context.records(regions=context.has_regions):
        if not record.image or record.id in unfit:
            continue
        placed = _placed(record)
        own: list[tuple[str, Outline, str | None]] = [(name, *line) for name, line in placed.items()]
        empty = [
            r for r in record.regions or () if r.text is None and r.kind in ("line", "word") and r.id not in placed
        ]
        own += [(r.id, r.outline, None) for r in empty if r.polygon and (record.id, r.id) in wanted()]
        left += len(lines_of(record.regions or ())) - len(placed)
        if len(record.fields.get("text", "")) > LONGEST and not placed:
            left += 1
        elif not placed and ("text" in record.fields or (not own and (record.id, "") in wanted())):
            own.append(("", ((), ()), record.fields.get("text")))
        for region, (polygon, baseline), text in own:
            if polygon and not _holds_pixels(polygon, record.size):
                continue
            outline = sha256(repr((polygon, baseline)).encode()).hexdigest()[:16] if polygon else ""
            entries.append(Entry(record.id, region, record.image, outline, text, bool(baseline)))
    if left:
        context.note(f"Texts not judged, since their lines are not outlined: {left:,}.")
    return entries


def hands_of(context: AuditContext, entries: Sequence[Entry]) -> list[str]:
    """For each entry, a name that those in one hand share: the writer, else the source, else the item."""
    groups = [kind for kind in ("writer", "source") if kind in context.store.fields("group")]
    named = {item: next(filter(None, names), "") for item, *names in context.rows("id", *groups)}
    return [named[entry.item] or f"\n{entry.item}" for entry in entries]


def writing_of(
    context: AuditContext, entries: Sequence[Entry], backbone: Backbone, kind: InputKind
) -> Iterator[Writing]:
    """For each entry. Those of one item should be together."""
    groups = [list(group) for _, group in groupby(entries, lambda e: (e.item, e.text is None, bool(e.region)))]
    store = context.store
    records = store.records(ids=[group[0].item for group in groups], at=context.version, regions=context.has_regions)
    pictures = store.pictures(group[0].image for group in groups)
    waiting: deque[tuple[list[Entry], dict[str, Outline], bool]] = deque()

    def jobs() -> Iterator[Job]:
        for group, record, picture in zip(groups, records, pictures, strict=True):
            outlines = _outlines(record, group)
            job = Job(picture, kind, tuple(outlines.values()), 0, mostly_right_to_left(group[0].text or ""))
            waiting.append((group, outlines or {"": (box_polygon(0, 0, *(record.size or (1, 1))), ())}, job.detects))
            yield job

    for arrays in extracted(backbone, jobs(), kind):
        group, outlines, detected = waiting.popleft()
        values = np.split(arrays["values"], np.cumsum(arrays["frames"]))[:-1]
        lines = [
            Features(own, (start, end)) for own, (start, end) in zip(values, arrays["extents"].tolist(), strict=True)
        ]
        by_region = dict(zip(outlines, lines, strict=False))
        for entry in group:
            yield Writing(lines, ((), ())) if detected else Writing([by_region[entry.region]], outlines[entry.region])


def _holds_pixels(polygon: Polygon, size: tuple[int, int] | None) -> bool:
    left, top, right, bottom = bounds(polygon)
    width, height = size or (right, bottom)
    return max(left, 0) < min(right, width) and max(top, 0) < min(bottom, height)


def _outlines(record: Record, group: Collection[Entry]) -> dict[str, Outline]:
    """A page's transcribed lines go together, whichever are wanted: training keeps their features so."""
    empty = {entry.region for entry in group if entry.text is None}
    if empty:
        return {region.id: region.outline for region in record.regions or () if region.id in empty}
    return {name: outline for name, (outline, _) in _placed(record).items()}


def _placed(record: Record) -> dict[str, tuple[Outline, str]]:
    found = lines_of(record.regions or ())
    return {region.id: (region.outline, text) for region, text in found if region.polygon and "\n" not in text.strip()}
