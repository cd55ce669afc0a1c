import json

import numpy as np
import pytest
from PIL import Image

import curate

HEADER = "id,file,writer,country"


def test_the_same_file_twice_changes_nothing(letters, cli):
    before = letters.rows(letters.columns()), letters.version()
    assert "Nothing changed: 3 unchanged" in cli("import", "truth.csv").stdout
    assert (letters.rows(letters.columns()), letters.version()) == before


def test_all_bad_rows_are_listed_and_the_store_is_unchanged_to_the_byte(letters, cli, scan, table, tmp_path):
    (tmp_path / "cut.png").write_bytes(scan("good.png").read_bytes()[:200])
    table(HEADER, "a,good.png,,", "b,absent.png,,", "c,cut.png,,", "m1,good.png,,", "d,,,FR", "d,,,DE", name="new.csv")
    before = letters.path.read_bytes()
    message = cli("import", "new.csv", status=2).stderr
    for expected in ("row 3: absent.png: no such", "row 4: cut.png: damaged", "row 5: m1 is in", "row 7: d is also"):
        assert expected in message
    assert letters.path.read_bytes() == before
    cli("import", "new.csv", "--skip-bad")
    assert letters.rows(["id"], ids="abc") == [("a",)]


def test_rows_that_contradict_each_other_are_both_left_out(store, table):
    result = curate.import_truth(store, table("id,label", "a,1", "b,1", "a,2", "b,1"), skip_bad=True)
    assert store.rows(["id", "label"]) == [("b", "1")]
    assert len(result.skipped) == 1


@pytest.mark.parametrize("arguments", [["absent.csv"], ["truth.csv"], ["empty.csv"], ["truth.csv", "--skip-bad"]])
def test_a_failed_first_import_leaves_no_store(cli, table, tmp_path, arguments):
    table(HEADER, "a,absent.png,,"), table(HEADER, name="empty.csv")
    cli("import", *arguments, status=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.csv", "truth.csv"]


def test_a_dry_run_shows_the_changes_and_makes_none(letters, cli, table, tmp_path):
    table("id,country", "m1,DE", "m9,FR", name="new.csv")
    before = letters.path.read_bytes()
    result = json.loads(cli("import", "new.csv", "--dry-run", "--json").stdout)
    assert (result["new"], result["updated"]) == (1, 1)
    assert result["edits"] == [{"id": "m1", "region": "", "field": "country", "old": "FR", "new": "DE"}]
    assert letters.path.read_bytes() == before
    cli("--db", "other.db", "import", "new.csv", "--dry-run")
    assert not (tmp_path / "other.db").exists()


def test_a_known_id_takes_another_image_only_when_asked(letters, cli, scan):
    old = letters.record("m1").image
    scan("m1.png", seed=5)
    assert "--id-prefix" in cli("import", "truth.csv", status=2).stderr
    cli("import", "truth.csv", "--id-prefix", "w2-")
    assert letters.record("m1").image == old != letters.record("w2-m1").image
    cli("import", "truth.csv", "--replace-images")
    assert letters.record("m1").image == letters.record("w2-m1").image
    cli("undo")
    assert letters.record("m1").image == old


def test_rows_with_no_id_join_by_path_and_never_by_bytes(store, scan, table):
    for name in ("a/1.png", "b/1.png", "c/2.png", "d/2.png"):
        scan(name, seed=0)
    curate.import_truth(store, table("file,label", "a/1.png,x", "b/1.png,y", "c/2.png,z"))
    curate.import_truth(store, table("file,writer", "b/1.png,ann", "d/2.png,bob"))
    assert store.rows(["id", "label", "writer"]) == [
        ("a/1", "x", None),
        ("b/1", "y", "ann"),
        ("2", "z", None),
        ("d/2", None, "bob"),
    ]


def test_a_folder_of_images_and_its_truth_join_in_either_order(store, scan, table, tmp_path):
    scan("scans/a.png"), scan("scans/b.png")
    curate.import_truth(store, table("id,country", "a,FR"), images=tmp_path / "scans")
    curate.import_truth(store, tmp_path / "scans")
    curate.import_truth(store, table("file,country", "scans/b.png,DE"))
    assert store.rows(["id", "country"], "image!=") == [("a", "FR"), ("b", "DE")]


def test_groups_come_from_a_constant_a_pattern_or_a_second_table(cli, store, scan, table):
    scan("s/w1_a.png"), scan("s/w2_b.png")
    table("id,Writer,Batch", "w2_b,other,7", name="groups.csv")
    cli("import", "s", "--set", "source=week42", "--group", r"writer=(w\d)_", "--groups", "groups.csv")
    assert store.rows(["writer", "source", "batch"]) == [("w1", "week42", None), ("other", "week42", "7")]
    assert "not a regular expression" in cli("import", "s", "--group", "writer=(", status=2).stderr


def test_each_page_of_a_tiff_is_an_item_of_one_document(store, table, tmp_path):
    pages = [Image.new("L", (10 + n, 8), 255) for n in range(3)]
    pages[0].save(tmp_path / "fax.tif", save_all=True, append_images=pages[1:])
    for _ in range(2):
        curate.import_truth(store, table("file,country", "fax.tif,FR"))
    assert [(r.id, r.size[0], r.groups) for r in store.records()] == [
        (f"fax_p{n + 1}", 10 + n, {"document": "fax.tif"}) for n in range(3)
    ]
    with pytest.raises(curate.BadRows, match="3 pages"):
        curate.import_truth(store, table("file,text", "fax.tif,which page?"))


def test_rows_with_a_parent_become_views(letters, scan, table):
    scan("v.png")
    for expected in (1, 0):
        assert curate.import_truth(letters, table("id,file,parent", "v1,v.png,m1", name="views.csv")).views == expected
    assert (curate.status(letters).items, curate.status(letters).views) == (3, 1)
    with pytest.raises(curate.BadRows, match="not known"):
        curate.import_truth(letters, table("id,file,parent", "v2,v.png,nobody", name="views.csv"))
    curate.undo(letters)
    assert curate.status(letters).views == 0


def test_numpy_values_in_a_record_are_stored_as_text(store):
    curate.import_records(store, [curate.Record(np.str_("a"), fields={"label": np.str_("z")}, groups={"writer": 7})])
    assert store.rows(["id", "label", "writer"]) == [("a", "z", "7")]
    with pytest.raises(curate.CurateError, match="record b: its label is nan, which is not text"):
        curate.import_records(store, [curate.Record("b", fields={"label": float("nan")})])


def test_an_import_too_large_to_hold_keeps_its_order(store, monkeypatch):
    monkeypatch.setattr("curate.truth.importing.entries.ENTRIES_PER_BATCH", 70)
    monkeypatch.setattr("curate.truth.importing.entries.BYTES_HELD", 60_000)
    rows = [(f"i{number}", str(number % 7)) for number in range(450)]
    curate.import_records(store, (curate.Record(name, fields={"label": label}) for name, label in rows))
    assert store.rows(["id", "label"]) == rows
