from dataclasses import replace

import pytest

from curate.audit.contract import AuditContext, NotApplicable
from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Record, Region
from curate.truth.importing import import_records
from harness.checks import coverage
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
