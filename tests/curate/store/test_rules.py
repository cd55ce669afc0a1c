"""The rules that the store holds by constraint. Those on views, units, runs and models are tested with each."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy.exc import IntegrityError

import curate
from curate.store import Store


def test_a_copy_of_the_one_file_is_a_whole_backup(letters, tmp_path):
    original = (tmp_path / "m1.png").read_bytes()
    shutil.copy(letters.path, tmp_path / "copy.db")
    (tmp_path / "m1.png").unlink()
    assert [path.name for path in tmp_path.glob("curate.db*")] == ["curate.db"]
    with Store(tmp_path / "copy.db") as copy:
        assert copy.picture(copy.record("m1").image).data == original
        assert curate.check(copy).faults == []


def test_equal_images_are_kept_once_but_stay_two_items(store, scan, table):
    scan("a.png", seed=1), scan("b.png", seed=1)
    curate.import_truth(store, table("file,label", "a.png,1", "b.png,2"))
    assert store.rows(["id", "label"]) == [("a", "1"), ("b", "2")]
    assert curate.check(store).files == 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE facts SET value = 'DE'",
        "DELETE FROM facts",
        "INSERT OR REPLACE INTO facts SELECT item, region, field, change, 'DE', typed, source FROM facts",
        "INSERT INTO facts VALUES (1, '', 'label', 1, 'x', NULL, 'file')",
        "INSERT INTO facts VALUES (1, '', 'image', 2, 'absent', NULL, 'file')",
        "DELETE FROM changes",
        "UPDATE changes SET who = 'someone else'",
        "DELETE FROM items",
        "UPDATE files SET data = x'00'",
    ],
)
def test_truth_only_grows_and_originals_are_never_altered(letters, statement):
    curate.correct(letters, "m1", {"label": "x"})
    with pytest.raises(curate.CheckFailed, match="rule"), letters.write() as connection:
        connection.exec_driver_sql(statement)


def test_foreign_keys_hold_on_every_connection(letters):
    with letters.engine.connect(), pytest.raises(IntegrityError), letters.write() as second:
        second.exec_driver_sql("INSERT INTO facts VALUES (99, '', 'country', 1, 'FR', NULL, 'file')")


def test_a_reader_of_records_holds_no_lock_and_sees_one_version(letters, monkeypatch):
    monkeypatch.setattr("curate.store.store.RECORDS_PER_READ", 1)
    records = letters.records()
    next(records)
    with Store(letters.path, busy_seconds=0) as other:
        curate.correct(other, "m2", {"country": "DE"})
    assert next(records).fields["country"] == "NA"


def test_during_a_large_write_readers_read_and_writers_are_told(letters):
    with Store(letters.path, busy_seconds=0.05) as other, letters.write() as connection:
        connection.exec_driver_sql("INSERT INTO files VALUES ('large', NULL, zeroblob(50000000))")
        assert other.count() == 3
        with pytest.raises(curate.Busy, match="Nothing was saved"):
            curate.correct(other, "m1", {"country": "AT"})


def test_a_stale_edit_is_a_conflict(letters):
    seen = letters.version()
    curate.correct(letters, "m1", {"country": "AT"}, who="first")
    with pytest.raises(curate.Conflict, match="first"), letters.change() as change:
        change.set("m1", "country", "DE", seen=seen)
    assert letters.record("m1").fields["country"] == "AT"


@pytest.mark.parametrize("command", [["status"], ["import", "truth.csv"], ["audit"], ["set", "a", "label=1"]])
@pytest.mark.parametrize("kind", ["text", "sqlite"])
def test_a_file_that_is_not_ours_is_left_alone(cli, table, tmp_path, command, kind):
    table("id,label", "a,1")
    path = tmp_path / "other.db"
    if kind == "text":
        path.write_text("some notes, long enough to pass for a header " * 9)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE items (id)")
    before = path.read_bytes()
    assert "not a curate store" in cli("--db", path, *command, status=2).stderr
    assert path.read_bytes() == before


def test_only_import_makes_a_store(cli, tmp_path):
    assert "no store" in cli("status", status=2).stderr
    assert not list(tmp_path.iterdir())
