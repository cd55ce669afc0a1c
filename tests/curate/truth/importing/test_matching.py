import shutil

import pytest
from PIL import Image

import curate
from curate.formats.paths import same_path
from curate.truth.item_names import ItemNames


def test_paths_match_by_whole_names_from_the_end():
    assert same_path("7.png", "images\\7.png")
    assert not same_path("w1/7.png", "w2/7.png")
    assert not same_path("17.png", "7.png")
    names = ItemNames([("a", "w1/7.png"), ("b", "w2/7.png"), ("c", "x/8.png"), ("d", "8.png")])
    assert [names.one_with_file(file) for file in ("./w1/7.png", "7.png", "8.png", "")] == ["a", None, "d", None]


@pytest.mark.parametrize("prefix", ["", "b-"])
def test_an_item_keeps_its_id_when_its_folder_gains_a_namesake(store, scan, tmp_path, prefix):
    scan("s/w1/001.png").with_name("001.gt.txt").write_text("typo")
    curate.import_truth(store, tmp_path / "s", id_prefix=prefix)
    curate.correct(store, f"{prefix}001", {"text": "mended"})
    shutil.copytree(tmp_path / "s/w1", tmp_path / "s/w2")
    curate.import_truth(store, tmp_path / "s", id_prefix=prefix)
    assert store.rows(["id", "text"]) == [(f"{prefix}001", "mended"), (f"{prefix}w2/001", "typo")]


def test_files_with_no_ids_join_the_items_that_a_table_named(store, scan, table, tmp_path):
    scan("images/x.png").with_name("x.gt.txt").write_text("Lima")
    curate.import_truth(store, table("id,file", "m1,images/x.png"))
    curate.import_truth(store, tmp_path / "images")
    curate.import_truth(store, table("file,country", "x.png,PE", name="images/more.csv"))
    curate.apply(store, table("file,writer", "x.png,ann"))
    assert store.rows(["id", "text", "country", "writer"]) == [("m1", "Lima", "PE", "ann")]


def test_pages_are_told_apart_by_their_number(store, table, tmp_path):
    first, second = (Image.new("L", (9, 9), shade) for shade in (0, 99))
    first.save(tmp_path / "d.tif", save_all=True, append_images=[second])
    with pytest.raises(curate.BadRows, match="another page"):
        curate.import_truth(store, table("id,file,image_page", "d,d.tif,1", "d,d.tif,2"))
    curate.import_truth(store, table("file,label", "d.tif,a"))
    curate.apply(store, table("file,image_page,label", "d.tif,2,b"))
    assert store.rows(["id", "label"]) == [("d_p1", "a"), ("d_p2", "b")]


def test_a_sheet_that_holds_an_id_with_and_without_its_zeros(store, table):
    curate.import_truth(store, table("id,label", "007,a"))
    stamp = store.stamp()
    with pytest.raises(curate.BadRows, match="another label"):
        curate.import_truth(store, table("id,label,curate_version", f"007,b,{stamp}", f"7,c,{stamp}"))


def test_a_table_of_groups_is_matched_by_file_in_the_stated_encoding(store, scan, tmp_path):
    scan("images/x.png")
    (tmp_path / "g.csv").write_text("id,file,writer\nm1,images\\x.png,José\n", "cp1252")
    curate.import_truth(store, tmp_path / "images", groups_table=tmp_path / "g.csv", encoding="cp1252")
    assert store.rows(["writer"]) == [("José",)]


@pytest.mark.parametrize("annotator", [None, "ann"])
def test_a_sheet_whose_ids_a_spreadsheet_converted_is_matched_by_its_files(store, scan, table, annotator):
    scan("a.png"), scan("b.png")
    curate.import_truth(store, table("id,file,label", "007,a.png,x", "1-2,b.png,x"))
    assert curate.apply(store, table("id,label,file", "7,p,a.png", "2-Jan,q,b.png"), annotator=annotator).values == 2
    with pytest.raises(curate.BadRows, match="8"):
        curate.apply(store, table("id,label,file", "8,p,a.png"), annotator=annotator)
