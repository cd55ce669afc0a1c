import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import event

import curate
from curate.cache import cache_folder, cached_map
from curate.core.temporary import PREFIX, temporary_folder
from curate.store.findings import Finding, note_findings


def test_the_bytes_are_gone(store, cli, scan, table, tmp_path):
    rows = [f"piece{n},{scan(f'scan{n}.png').name},writer{n % 4},Street number {n}" for n in range(40)]
    cli("import", table("id,file,writer,text", *rows, "qz-id,qz-file.png,qz-writer,qz-street"), "--skip-bad")
    pixels = scan("qz-file.png").read_bytes()
    cli("import", "truth.csv")
    cli("set", "qz-id", "text=qz-corrected", "--why", "qz-reason")
    cli("split", "make", "main", "--parts", "train=1,val=1")
    cli("augment", "main", "--views", "1")
    table("id,text", "qz-id,qz-predicted", name="predicted.csv")
    cli("eval", "run", "--predictions", "predicted.csv", "--part", curate.parts_of(store, "main")["qz-id"])
    cli("backup", "copy.db")
    picture = store.picture(store.record("qz-id").image)
    list(cached_map("test", lambda _: {"a": np.frombuffer(b"qz-feature", np.uint8)}, [picture]))

    assert "copy.db" in cli("purge", "qz-id", input="n\n", status=2).stdout
    assert pixels[100:200] in store.path.read_bytes()
    cli("purge", "qz-id", input="y\n")

    for left in (store.path.read_bytes(), (cache_folder() / "arrays.db").read_bytes()):
        assert b"qz-" not in left
        assert pixels[100:200] not in left
        assert picture.image.encode() not in left
    assert (tmp_path / "qz-file.png").read_bytes() == pixels
    assert (store.count(), curate.check(store).faults) == (40, [])
    assert "purge" in cli("undo", status=2).stderr


def test_it_names_what_it_cannot_reach(store, scan, table):
    rows = [f"{name},{scan(f'{name}.png', seed).name},{seed % 2}" for seed, name in enumerate("abcdefgh")]
    curate.import_truth(store, table("id,file,label", *rows, "twin,a.png,0"))
    import harness

    harness.train(store, "mine")
    plan = curate.purge(store, ["a"])
    assert (plan.models, plan.sharing) == (["mine"], ["twin"])
    assert store.picture(store.record("twin").image).data


def test_it_names_the_items_on_which_the_words_once_stood(store, cli, table):
    rows = ["a,Main Street,Paris", "b,ZELDA  QUIMBY,Oslo", "c,to Zelda Quimby.,Oslo", "d,Zelda,Oslo", "e,Elm Row,Graz"]
    cli("import", table("id,text,town", *rows, "f,Elm Row,Oslo", *(f"x{n},Elm Row,Paris" for n in range(25))))
    cli("apply", table("id,text", "a,Zelda Quimby", "b,Other Street", name="fix.csv"), "--why", "a is zelda quimby's")
    cli("eval", "run", "--predictions", table("id,text", "e,Zelda Quimby", name="read.csv"))
    with store.write() as connection:
        note_findings(connection, "test", [Finding("f", "wrong", 1, "", "text", "Elm Row", "Main Street")], 2)
    plan = curate.plan_purge(store, ["a"])
    assert (plan.once_held, plan.still_hold) == (["b", "e", "f"], ["c"])
    assert "b, e, f" in cli("purge", "a", "--yes").stdout
    cli("purge", "b", "c", "e", "--yes")
    assert b"quimby" not in store.path.read_bytes().lower()
    assert curate.log(store)[-1].why == "import truth.csv"


@pytest.mark.parametrize("again", [(), ("m1", "--yes"), ("m2", "--yes")])
def test_a_purge_that_a_full_disk_cut_short_says_so_and_finishes_later(letters, cli, again):
    @event.listens_for(letters.engine, "before_cursor_execute")
    def fill(connection, cursor, statement, *_):
        if statement == "VACUUM":
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error

    with pytest.raises(curate.CurateError, match=r"items are erased.*disk is full.*`curate purge` then finishes"):
        curate.purge(letters, ["m1"])
    assert letters.count() == 2
    assert "unfinished" in cli("status").stderr
    assert "unfinished" in cli("check", status=1).stdout
    cli("purge", *again)
    cli("check")


def test_it_removes_abandoned_copies_and_names_those_in_use(letters, tmp_path):
    (tmp_path / f"{PREFIX}left").mkdir()
    shutil.copy(letters.path, tmp_path / f"{PREFIX}left")
    with temporary_folder(letters.path) as in_use:
        assert str(in_use) in curate.purge(letters, ["m1"]).temporary
        assert in_use.is_dir()
    assert not list(tmp_path.glob(".*"))


def test_it_names_a_cache_that_it_can_neither_write_nor_remove(letters, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    (tmp_path / "arrays.db").write_text("damaged")
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", lambda path: None if path.name == "arrays.db" else unlink(path))
    assert f"cache in {tmp_path}" in cli("purge", "m1", "--yes").stdout
    cli("check")
