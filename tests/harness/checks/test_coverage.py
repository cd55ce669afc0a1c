from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from curate.audit.contract import AuditContext, NotApplicable
from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Record, Region
from curate.imaging.decode import encode
from curate.truth.importing import import_records
from harness.checks import coverage
from harness.checks.marginalia import without_usual_omissions
from harness.synth import sample_of, write_lines

PIXELS, REGIONS = write_lines(["Anna Berg", "Market Street 12", "NORWAY"], writer=3)
LINES = [region for region in REGIONS if region.kind == "line"]
BLOCK = Region("b", "block", box_polygon(0, 0, PIXELS.shape[1], PIXELS.shape[0]))


def found_with(store, regions):
    import_records(store, [Record("page", regions=regions, picture=sample_of(Record("page"), PIXELS)[1].data)])
    return list(coverage.find(AuditContext(store, store.version())))


@pytest.mark.parametrize("regions", [[LINES[0], LINES[2]], [BLOCK, *(replace(own, parent="b") for own in LINES[::2])]])
def test_a_line_that_was_left_out_is_found_and_outlined(store, regions):
    (found,) = found_with(store, regions)
    assert found.kind == "uncovered" and found.listed and "Market" in found.reason
    assert box_iou(bounds(found.evidence["polygon"]), bounds(LINES[1].polygon)) > 0.5


@pytest.mark.parametrize(
    "regions",
    [REGIONS, [BLOCK], [*LINES[:2], replace(LINES[2], text=None, attributes={"ignore": True})]],
    ids=["lines and words", "a block alone", "a don't-care region"],
)
def test_a_covered_page_has_no_finding(store, regions):
    assert not found_with(store, regions)


def test_boxes_around_objects_do_not_promise_to_cover_the_text(store):
    with pytest.raises(NotApplicable):
        found_with(store, [Region("stamp", "object", box_polygon(0, 0, 9, 9))])


def page_with(name, extra, left, top, transcribed=False):
    """Three transcribed lines in the middle of a larger page, and more writing at this place."""
    page, (pixels, (line, *_)) = np.full((900, 1400), 255, np.uint8), write_lines([extra], writer=3)
    regions = []
    for ink, lines, x, y in [(PIXELS, LINES, 500, 300), (pixels, [replace(line, id="x")] * transcribed, left, top)]:
        place = page[y : y + len(ink), x : x + ink.shape[1]]
        np.minimum(place, ink, out=place)
        regions += [Region(own.id, "line", tuple((a + x, b + y) for a, b in own.polygon), own.text) for own in lines]
    return Record(name, regions=regions, picture=encode(page))


def test_marginalia_that_are_left_out_throughout_are_not_uncovered_but_a_missed_line_is(store):
    notes = [page_with(name, name, 20, 330) for name in ("Anna Berg", "Sealed", "Second")]
    below = 300 + int(bounds(LINES[-1].polygon)[3]) - int(bounds(LINES[0].polygon)[1]) + 10
    import_records(store, [*notes, page_with("missed", "Kings Cross", 500, below)])
    context = AuditContext(store, store.version())
    assert [own.id for own in coverage.find(context)] == ["missed"]
    assert "side margin (3 pages)" in context.notes[0]


@pytest.mark.parametrize(("typed", "left"), [(0, 0), (5, 3)])
def test_a_stamp_is_known_by_recurring_unless_it_is_mostly_transcribed(typed, left):
    readings = ["ARCHIVES NATIONALES", "ARCHIVES NATIONALE", "RCHIVES NATI0NALES"]
    lines = {text: [{"text": text, "margin": ""}] for text in readings}
    kept, _ = without_usual_omissions(lines, Counter(), lambda: ["Archives nationales"] * typed)
    assert sum(map(len, kept.values())) == left


def test_a_margin_that_is_mostly_transcribed_is_no_convention():
    lines = {text: [{"text": text, "margin": "side"}] for text in ("one", "two", "three")}
    assert without_usual_omissions(lines, Counter(side=9), list) == (lines, [])
