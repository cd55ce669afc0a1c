import json
import shutil

import pytest

import curate
from curate import BadRows, CheckFailed, CurateError, import_truth
from curate.splits import adopt_split, import_split, nearest_split, parts_of, select


def test_a_leaky_split_is_adopted_named_and_refused(store, add, cli, table):
    add(
        store,
        [
            ("a", {"writer": "ann", "source": "s", "text": "Oslo"}),
            ("b", {"writer": "ann", "text": "Oslo"}),
            ("c", {"writer": "bob", "picture": "p", "text": "Rome"}),
            ("d", {"writer": "cy", "picture": "p", "source": "s", "text": "Bern"}),
        ],
    )
    cli("split", "import", "theirs", table("Our split", "ID;Set", "a;Training", "", "b;TEST", "c;train", "d;test"))
    report = json.loads(cli("split", "check", "theirs", "--json", status=1).stdout)
    assert [(leak["kind"], leak["name"]) for leak in report["leaks"]] == [("writer", "ann"), ("duplicate", "c, d")]
    assert [(leak["kind"], leak["name"]) for leak in report["shared"]] == [("source", "s")]
    assert [(part["name"], part["texts_in_training"]) for part in report["parts"]] == [("train", 0), ("test", 1)]
    assert "split nearest" in cli("split", "repair", "theirs", status=2).stderr
    with pytest.raises(CheckFailed):
        select(store)


def test_the_nearest_clean_split_moves_the_fewest_items(hands):
    theirs = {f"w{writer}-{n}": "test" if writer < 2 else "train" for writer in range(10) for n in range(4)}
    adopt_split(hands, "theirs", theirs | {"w0-0": "train", "w7-0": "test"})
    update = nearest_split(hands, "theirs", "clean")
    assert update.moved == {"train → test": 1, "test → train": 1}
    assert parts_of(hands, "clean") == theirs


def test_lists_of_files(store, scan, table, cli):
    for name in ("x/a.png", "x/b.png", "y/b.png", "y/c d.png"):
        scan(name)
    import_truth(store, table("id,file,writer", "1,x/a.png,1", "2,x/b.png,2", "3,y/b.png,3", "4,y/c d.png,4"))
    table("/data/alto/a.xml", "", "C:\\scans\\x\\b.png\tOslo", name="train.txt")
    table("y/b.png Rome", "c d.png", name="held.lst")
    cli("split", "import", "theirs", "train.txt", "test=held.lst")
    assert parts_of(store, "theirs") == {"1": "train", "2": "train", "3": "test", "4": "test"}
    cli("split", "import", "folders", "train=x", "test=y")
    assert parts_of(store, "folders") == parts_of(store, "theirs")
    table("b.png", name="held.lst")
    assert "any of several" in cli("split", "import", "other", "train.txt", "test=held.lst", status=2).stderr


def test_unknown_ids_are_named_or_skipped(hands, table):
    file = table("id,part", "w0-0,train", "nobody,train", "w1-0,val", "w2-0,")
    with pytest.raises(BadRows, match=r"row 3.*nobody"):
        import_split(hands, "theirs", file)
    assert import_split(hands, "theirs", file, skip_unknown=True).unplaced == 38


def test_a_view_on_the_other_side_from_its_parent_is_a_leak(hands, add):
    add(hands, [("tilted", {"parent": "w0-0", "picture": "tilted"})])
    with pytest.raises(CheckFailed, match="as w0-0 and as tilted"):
        adopt_split(hands, "theirs", {"w0-0": "train", "tilted": "test"})


def test_numbered_parts_are_folds(hands):
    adopt_split(hands, "theirs", {f"w{writer}-{n}": str(writer % 2) for writer in range(10) for n in range(4)})
    assert select(hands, part="val", fold=1).ids[0] == "w0-0"
    assert select(hands, fold=1).ids[0] == "w1-0"


def test_folds_as_a_spreadsheet_saves_them(store, add, table):
    add(store, [(f"00{n}", {"writer": n}) for n in range(6)])
    import_split(store, "theirs", table("id,fold", "0,1.0", "1,01", "2,2.0", "3,NA", "4,train", "5,Fold 2"))
    assert select(store, part="val", fold=1).ids == ["000", "001"]
    assert select(store, fold=1).ids == ["002", "004", "005"]


def test_even_folds_have_no_size_gap_for_what_trains_in_all(hands):
    parts = {"w0-0": "1", "w1-0": "2", "w2-0": "train", "w3-0": "train"}
    assert adopt_split(hands, "theirs", parts).size_gap == 0


def test_folds_beside_a_test_part_are_refused(hands):
    with pytest.raises(CurateError, match=r"both folds and named parts \(test\)"):
        adopt_split(hands, "theirs", {"w0-0": "1", "w1-0": "2", "w2-0": "test"})


def test_a_part_may_be_a_zip_and_an_archivers_litter_is_no_item(store, scan, tmp_path):
    for name in ("train/a.png", "test/b.png"):
        scan(f"scans/{name}")
    curate.import_truth(store, tmp_path / "scans", format="images")
    scan("scans/train/._a.png")
    packed = shutil.make_archive(tmp_path / "test", "zip", tmp_path / "scans/test")
    curate.import_split(store, "theirs", {"train": tmp_path / "scans/train", "test": packed})
    assert parts_of(store, "theirs") == {"a": "train", "b": "test"}
