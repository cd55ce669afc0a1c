"""Importing into a store that already has a past."""

import pytest
from PIL import Image

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon

LINE = Region("l", "line", box_polygon(1, 1, 30, 20), "Lima")


def test_linked_images_are_followed_and_then_copied_in(store, scan, table, tmp_path):
    scan("old/a.png")
    curate.import_truth(store, table("id,file", "a,a.png"), images=tmp_path / "old", link=True)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    curate.import_truth(store, tmp_path / "truth.csv", images=moved, link=True)
    curate.export(store, tmp_path / "sheet.csv")
    curate.import_truth(store, tmp_path / "sheet.csv")
    assert curate.plan_purge(store, ["a"]).linked == [str(moved / "a.png")]
    curate.import_truth(store, tmp_path / "truth.csv", images=moved)
    (moved / "a.png").unlink()
    assert (curate.check(store).faults, store.version()) == ([], 1)


@pytest.mark.parametrize("out", [("sheet.csv",), ("out", "--format", "gt-txt")])
def test_an_export_brings_back_items_whose_import_was_undone(store, cli, scan, table, out):
    cli("import", table("id,file,writer,text", f"a,{scan('a.png').name},ann,Lima"))
    before = store.rows(["id", "image", "writer", "text"])
    cli("export", *out)
    cli("undo")
    cli("import", out[0])
    assert store.rows(["id", "image", "writer", "text"]) == before


def test_a_view_never_becomes_an_original_too(store, scan, table, tmp_path):
    rows = [f"{name},{scan(f'{name}.png').name},{parent}" for name, parent in (("a", ""), ("v", "a"))]
    curate.import_truth(store, table("id,file,note", *rows))
    curate.undo(store)
    curate.import_truth(store, table("id,file,parent", *rows))
    with pytest.raises(curate.BadRows, match="as a view"):
        curate.import_truth(store, tmp_path, format="images")
    curate.export(store, tmp_path / "out.csv", views=True)
    assert curate.import_truth(store, tmp_path / "out.csv").change is None
    assert curate.check(store).faults == []


def test_a_scan_of_another_size_does_not_strand_the_regions(store, scan, table, tmp_path):
    curate.import_records(store, [Record("a", "a.png", path=str(scan("a.png")), regions=[LINE])])
    Image.new("L", (80, 48)).save(tmp_path / "a.png")
    with pytest.raises(curate.BadRows, match="another size"):
        curate.import_truth(store, table("id,file", "a,a.png"), replace_images=True)
    scan("a.png", seed=1)
    assert curate.import_truth(store, tmp_path / "truth.csv", replace_images=True).updated == 1


@pytest.mark.parametrize("format", ["page", "alto"])
def test_an_exported_page_can_be_edited_and_imported_many_times(store, scan, tmp_path, format):
    curate.import_records(store, [Record("a", "a.png", path=str(scan("a.png")), regions=[LINE])])
    curate.export(store, out := tmp_path / "out", format=format)
    assert curate.import_truth(store, out).change is None
    exported = (out / "a.xml").read_text()
    for text in ("Cusco", "Piura"):
        (out / "a.xml").write_text(exported.replace("Lima", text))
        conflicts = curate.import_truth(store, out).conflicts
        assert {conflict.field for conflict in conflicts} <= {"text"}
    assert b"Piura" in store.annotation("a")


def test_columns_named_as_curate_names_its_own_keep_their_headings(store, table, tmp_path):
    curate.import_truth(store, table("id,country,state,region", "a,US,NY,East", "Total,1,,"))
    curate.apply(store, table("id,state", "a,NJ"))
    curate.export(store, tmp_path / "out.csv")
    header, row = (tmp_path / "out.csv").read_text().splitlines()
    assert (header.split(",")[3:5], row.split(",")[3:5]) == (["state", "region"], ["NJ", "East"])
    assert curate.import_truth(store, tmp_path / "out.csv").change is None


def test_an_old_export_says_nothing_about_later_regions(store, scan, tmp_path):
    page = Record("a", "a.png", path=str(scan("a.png")), regions=[LINE])
    curate.import_records(store, [page])
    curate.export(store, tmp_path / "out", format="coco")
    page.regions.append(Region("later", "line", box_polygon(1, 20, 30, 24), "Peru"))
    curate.import_records(store, [page])
    result = curate.import_truth(store, tmp_path / "out")
    assert (result.change, result.conflicts) == (None, [])
