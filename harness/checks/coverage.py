"""Writing on a page that no region covers."""

import json
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.cache import Arrays, pack_json, unpack_json
from curate.core.geometry import as_polygon, bounds
from curate.core.records import Polygon, Record, Region, lines_of
from curate.imaging.ink import Survey, survey
from curate.parallel import batched
from harness.checks.legibility import legible, per_image
from harness.checks.marginalia import margin_of, transcribed_margins, without_usual_omissions
from harness.models import pretrained_model

PAGES_AT_ONCE = 500
# In letter heights: how far writing may stick out of its region, and how much of it makes a word.
SLACK, NARROWEST = 0.3, 1.5
MOST_LINES, MOST_NAMED = 60, 8
FEWEST_LETTERS, ILLEGIBLE = 2, 0.75


def find(context: AuditContext) -> Iterator[Finding]:
    outlined, uncovered, transcribed = 0, {}, Counter[str]()
    records = context.records(regions=True) if context.has_regions else ()
    pages = ((record.id, record.image, outlines) for record in records if (outlines := _outlines(record)))
    for batch in batched(pages, PAGES_AT_ONCE):
        outlined += len(batch)
        keys = [(image or "", json.dumps(outlines)) for _, image, outlines in batch]
        found = per_image(context.store, _uncovered_lines, keys, batch=4)
        for (item, *_), arrays in zip(batch, found, strict=True):
            transcribed.update(unpack_json(arrays["margins"]) if arrays else ())
            if arrays and (lines := unpack_json(arrays["lines"])):
                uncovered[item] = lines
    if not outlined:
        raise NotApplicable("no image has outlined text")

    def texts() -> Iterator[str]:
        return (text for record in context.records(regions=True) for _, text in lines_of(record.regions or ()))

    kept, omitted = without_usual_omissions(uncovered, transcribed, texts)
    if omitted:
        context.note(
            f"The truth leaves these out throughout, so they are not `uncovered`: {'; '.join(omitted[:MOST_NAMED])}."
        )
    yield from (_finding(item, lines) for item, lines in kept.items() if lines)


def _outlines(record: Record) -> list[Polygon]:
    """What counts as covered. On a page with lines, a block that is not itself transcribed would hide missing ones."""
    regions = [region for region in record.regions or () if region.polygon]
    if not record.image or all(region.kind == "object" and region.text is None for region in regions):
        return []
    kinds = {region.id: region.kind for region in regions}
    has_lines, parents = not {"line", "word"}.isdisjoint(kinds.values()), {region.parent for region in regions}

    def covers(region: Region) -> bool:
        if region.kind != "block" or not has_lines or region.attributes.get("ignore"):
            return kinds.get(region.parent or "") != "word"
        return region.text is not None and region.id not in parents

    return [region.polygon for region in regions if covers(region)]


def _finding(item: str, lines: list[dict]) -> Finding:
    """One for a page, since a finding is known by its region, and these have none."""
    best = max(lines, key=lambda line: line["score"])
    left, top, *_ = bounds(best["polygon"])
    more = f", nor {len(lines) - 1} more" if len(lines) > 1 else ""
    reason = f"no region covers “{best['text']}” at ({left:.0f}, {top:.0f}){more}"
    evidence = {"polygon": best["polygon"], "lines": lines}
    return Finding(item, "uncovered", best["score"], reason, evidence=evidence, listed=best["score"] >= LISTED)


def _uncovered_lines(image: np.ndarray, outlines: str) -> Arrays:
    """The legible lines that no outline covers, and the margins that have outlines."""
    ink, covering = survey(image), json.loads(outlines)
    boxes = np.array([bounds(outline) for outline in covering])
    margins = {"margins": pack_json(sorted(transcribed_margins(covering, boxes)))}
    loose = _loose_writing(ink, [np.array(outline) * ink.scale for outline in covering])
    if loose is None:
        return margins | {"lines": pack_json([])}
    pipeline, lines = pretrained_model("page").pipeline, []
    for crop in pipeline.segmenter.segment(loose, pipeline.detector.detect(loose))[:MOST_LINES]:
        text, probabilities = legible(crop.pixels)
        if len(probabilities) >= FEWEST_LETTERS and probabilities.mean() > ILLEGIBLE:
            # The more letters are read, and the more confidently, the less likely it is a stamp, a logo or a stain.
            score = 0.95 * float(probabilities.mean() ** 2 * (1 - 0.7 ** len(probabilities)))
            polygon = as_polygon((np.array(crop.region.polygon) / ink.scale).round(1))
            lines.append(
                {"text": text, "polygon": polygon, "score": round(score, 3), "margin": margin_of(polygon, boxes)}
            )
    return margins | {"lines": pack_json(lines)}


def _loose_writing(ink: Survey, outlines: list[np.ndarray]) -> np.ndarray | None:
    """The image with nothing but the marks that no outline covers, or None if those could not make a word."""
    size = ink.letter_height
    covered = np.zeros_like(ink.small)
    points = [outline.clip(-1e6, 1e6).round().astype(np.int32) for outline in outlines]
    for outline in points:
        cv2.fillPoly(covered, [outline], 1)
    near = cv2.polylines(covered.copy(), points, True, 1, max(1, round(2 * SLACK * size)))
    left, top, width, height = ink.marks[:, :4].T
    is_loose = (near[top + height // 2, left + width // 2] == 0) & (height < 6 * size)
    if width[is_loose & (height > size / 2)].sum() <= NARROWEST * size:
        return None
    shown, margin = np.zeros_like(covered), round(size / 2)
    for x, y, across, down in ink.marks[is_loose, :4].tolist():
        cv2.rectangle(shown, (x - margin, y - margin), (x + across + margin, y + down + margin), 1, -1)
    shown[covered > 0] = 0
    return np.where(shown, ink.small, np.uint8(np.median(ink.small[::4, ::4])))
