import json

import numpy as np
import pytest
from lxml import etree

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region, text_of
from curate.exporting import export
from curate.formats import read_truth
from curate.imaging.decode import encode
from curate.truth.importing import import_records
from curate.truth.importing.round_trip import round_trip_edits

SCAN = encode(np.full((90, 120), 255, np.uint8))
FLAT = ["icdar2015", "icdar2013", "paddle-det", "coco", "label-studio", "imagefolder"]
REGIONS = [
    Region("b", "block", box_polygon(0, 0, 120, 90), attributes={"type": "address"}),
    Region("l1", "line", ((5, 9), (60, 2), (110, 9), (110, 25), (5, 28)), "Lima", "b", ((5, 24), (110, 22))),
    Region("l2", "line", box_polygon(5, 30, 110, 50), None, "b"),
    Region("w", "word", box_polygon(5, 30, 60, 50), "Peru", "l2"),
    Region("l3", "line", box_polygon(5, 60, 110, 80), None, "b"),
]


def bring_back(store, path):
    return import_records(store, round_trip_edits(store, read_truth(path).records))


@pytest.mark.parametrize("format", FLAT)
def test_an_unedited_page_changes_nothing(store, tmp_path, format):
    illegible = Region("l4", "line", box_polygon(5, 82, 110, 90), "###", "b")
    import_records(store, [Record("p", "p.png", picture=SCAN, regions=[*REGIONS, illegible])])
    export(store, tmp_path / "out", format=format)
    assert bring_back(store, tmp_path / "out").change is None


@pytest.mark.parametrize("text", ["Lima", "###"])
@pytest.mark.parametrize("format", [*FLAT, "page", "alto", "gt-txt", "paddle-rec", "classes"])
def test_an_unedited_crop_changes_nothing(store, tmp_path, format, text):
    import_records(store, [Record("c", "c.png", picture=SCAN, fields={"text": text, "country": "PE"})])
    export(store, tmp_path / "out", format=format)
    assert bring_back(store, tmp_path / "out").change is None


def test_edits_to_flat_boxes_reach_the_nested_regions(store, tmp_path):
    import_records(store, [Record("p", "p.png", picture=SCAN, regions=REGIONS)])
    export(store, tmp_path / "out", format="paddle-det")
    file, listed = (tmp_path / "out/Label.txt").read_text().split("\t")
    retyped, _, moved = json.loads(listed)
    retyped["transcription"] = "Cusco"
    moved["points"] = box_polygon(9, 60, 110, 84)
    added = {"transcription": "par avion", "points": box_polygon(0, 84, 40, 90)}
    (tmp_path / "out/Label.txt").write_text(f"{file}\t{json.dumps([added, retyped, moved])}\n")
    deleted = {conflict.region for conflict in bring_back(store, tmp_path / "out").conflicts}
    record = store.record("p")
    assert deleted == {"l2", "w"}
    block, first, _, _, third, _ = record.regions
    assert (block, *first.outline) == (REGIONS[0], REGIONS[1].polygon, REGIONS[1].baseline)
    assert (third.id, third.polygon, text_of(record)) == ("l3", box_polygon(9, 60, 110, 84), "Cusco\nPeru\npar avion")


def test_a_moved_image_is_relabelled_but_a_namesake_is_not_taken_for_it(store, tmp_path):
    import_records(store, [Record(id, "c.png", picture=SCAN, fields={"label": id}) for id in "17"])
    export(store, tmp_path / "out", format="classes")
    (tmp_path / "out/1/1.png").rename(tmp_path / "out/7/1.png")
    bring_back(store, tmp_path / "out")
    assert store.record("1").fields == {"label": "7"}
    (tmp_path / "out/week2").mkdir()
    (tmp_path / "out/week2/7.png").write_bytes(SCAN)
    assert [record.stamp for record in read_truth(tmp_path / "out/week2").records] == [""]


def test_new_layout_files_have_what_kraken_reads(store, tmp_path):
    words = [Region(f"w{n}", "word", box_polygon(50 * n, 30, 50 * n + 40, 50), "Peru", "l") for n in range(2)]
    line = Region("l", "line", box_polygon(0, 30, 90, 50), baseline=((0, 45), (90, 45)))
    import_records(store, [Record("p", "p.png", picture=SCAN, regions=[line, *words])])
    for format, path in (("page", "TextLine/{*}TextEquiv[{*}Unicode='Peru Peru']"), ("alto", "TextLine/{*}Shape")):
        assert not export(store, tmp_path / format, format=format).left_out
        assert etree.parse(tmp_path / format / "p.xml").find(".//{*}" + path) is not None
