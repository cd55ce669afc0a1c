import json

import pytest
from sqlalchemy import event

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon
from curate.store.findings import Finding, note_findings
from curate.store.history import Difference


def countries(store, **chosen):
    return [country for (country,) in store.rows(["country"], **chosen)]


def test_the_log_says_who_when_why_and_from_what(letters, cli, monkeypatch):
    monkeypatch.setenv("CURATE_USER", "reviewer")
    cli("set", "m1", "country=Österreich", "--why", "reads Wien")
    event = json.loads(cli("log", "m1", "--json").stdout)["events"][0]
    assert (event["old"], event["new"], event["source"]) == ("FR", "AT", "person")
    assert (event["change"]["who"], event["change"]["why"]) == ("reviewer", "reads Wien")
    assert letters.record("m1").typed_country == "Österreich"


def test_undo_walks_back_and_undoing_an_undo_redoes(letters):
    for code in ("AT", "BE"):
        curate.correct(letters, "m1", {"country": code})
    curate.undo(letters)
    last = curate.undo(letters)
    assert countries(letters)[0] == "FR"
    with pytest.raises(curate.CurateError, match="depend"):
        curate.undo(letters, last.number - 1)
    curate.undo(letters, last.number)
    assert countries(letters)[0] == "AT"
    assert curate.check(letters).faults == []


def test_an_old_change_is_undone_unless_a_later_one_depends_on_it(letters):
    first = curate.correct(letters, "m1", {"country": "AT"}).change
    second = curate.correct(letters, "m2", {"country": "ZM"}).change
    curate.correct(letters, "m2", {"country": "ZW"}, why="second look")
    curate.undo(letters, first)
    assert countries(letters) == ["FR", "ZW", None]
    for number in (1, second):
        with pytest.raises(curate.CurateError, match="second look"):
            curate.undo(letters, number)
    with pytest.raises(curate.CurateError, match="undone already"):
        curate.undo(letters, first)


def test_an_undone_import_takes_its_items_and_leaves_the_splits(letters, tmp_path):
    curate.make_split(letters, "main", parts={"train": 2, "val": 1})
    curate.undo(letters)
    assert (curate.status(letters).items, curate.status(letters).splits, letters.count()) == (0, ["main"], 0)
    with pytest.raises(curate.CurateError, match="no item"):
        curate.correct(letters, "m1", {"country": "AT"})
    assert curate.import_truth(letters, tmp_path / "truth.csv").new == 3
    assert (countries(letters), len(curate.parts_of(letters, "main"))) == (["FR", "NA", None], 3)
    curate.undo(letters)
    assert (letters.count(), curate.check(letters).faults) == (0, [])


def test_tags_name_versions_and_diff_compares_them(letters):
    curate.tag(letters, "start")
    curate.correct(letters, "m1", {"country": "AT"})
    curate.correct(letters, "m2", {"country": "ZM"})
    curate.undo(letters)
    curate.exclude(letters, ["m3"], "torn")
    curate.import_records(letters, [Record("m4")])
    assert list(curate.diff(letters, "start")) == [
        Difference("m1", "", "country", "FR", "AT"),
        Difference("m3", "", "state", "present", "excluded"),
        Difference("m4", "", "state", "absent", "present"),
    ]
    assert next(curate.diff(letters, 2, "start")) == Difference("m1", "", "country", "AT", "FR")
    assert countries(letters, at="start") == ["FR", "NA", None]
    with pytest.raises(curate.CurateError, match="already names"):
        curate.tag(letters, "start")


def test_exclusion_is_kept_with_its_reason_until_restored(letters, cli):
    cli("exclude", "--where", "writer=ann", "--why", "torn")
    cli("import", "truth.csv")
    assert (letters.count(), letters.record("m1").excluded) == (1, "torn")
    cli("restore", "m1")
    assert json.loads(cli("status", "--json").stdout)["items"] == 2


def test_writers_merge_for_good(letters, cli):
    cli("rename", "writer", "ann", "bob")
    cli("import", "truth.csv")
    assert letters.tally("writer") == {"bob": 3}
    assert "no writer 'ann'" in cli("rename", "writer", "ann", "x", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "nobody", "country=FR"], "no item 'nobody'"),
        (["set", "m1", "label=x", "country=Ethopia"], "ET (Ethiopia)"),
        (["set", "m1", "contry=FR"], "no field 'contry'"),
        (["set", "m1", "file=x"], "no field 'file' to set"),
        (["set", "m1#l1", "text=x"], "does not exist"),
        (["set", "m1", "FR"], "FIELD=VALUE"),
        (["show", "nobody"], "no item"),
        (["log", "nobody"], "no item"),
        (["undo", "7"], "no change set"),
        (["diff", "nowhere"], "no tag"),
        (["apply", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_is_one_message_and_changes_nothing(letters, cli, arguments, cause):
    before = letters.path.read_bytes()
    assert cause in cli(*arguments, status=2).stderr
    assert letters.path.read_bytes() == before


def test_apply_is_all_or_nothing_and_skips_empty_cells(letters, cli, table):
    table("ID;Country;Comment", "m1;DE;", "nobody;FR;", "m2;Atlantis;", name="fixes.csv")
    message = cli("apply", "fixes.csv", status=2).stderr
    assert "row 3" in message and "row 4" in message
    assert letters.version() == 1
    table("ID;Country;Writer;Comment", "m1;DE;;ok", "m2;;cy;", name="fixes.csv")
    assert "Comment" in cli("apply", "fixes.csv").stderr
    assert letters.rows(["country", "writer"]) == [("DE", "ann"), ("NA", "cy"), (None, "bob")]


def test_a_corrected_word_corrects_its_line(store):
    box = box_polygon(0, 0, 9, 9)
    words = [Region(f"w{n}", "word", box, text, "l") for n, text in enumerate(["NEW", "ZELAND"])]
    curate.import_records(store, [Record("p", regions=[Region("l", "line", box, "NEW ZELAND"), *words])])
    curate.correct(store, "p#w1", {"text": "ZEALAND"})
    assert [region.text for region in store.record("p").regions] == ["NEW ZEALAND", "NEW", "ZEALAND"]


def test_a_lone_name_is_not_taken_for_its_letters(store):
    curate.import_records(store, [Record(name, groups={"writer": name}) for name in ("1", "2", "12")])
    curate.rename(store, "writer", "12", "ann")
    curate.exclude(store, "12", "torn")
    curate.purge(store, "12")
    assert store.frame("writer").writer.tolist() == ["1", "2"]
    with pytest.raises(curate.CurateError, match="no field 'writr'"):
        store.frame(["writr"])
    with pytest.raises(curate.CurateError, match="is text"):
        curate.correct(store, "1", {"label": 3})


def test_an_old_list_of_findings_does_not_undo_a_later_correction(store, cli, table):
    cli("import", table("id,country", "a,ETHOPIA", "b,ETHOPIA"))
    cli("audit", "--check", "spellings", "--out", "found.csv")
    cli("set", "a", "country=ER")
    assert "since been corrected to 'ER'" in cli("apply", "found.csv", status=2).stderr
    cli("exclude", "b")
    assert curate.status(store).findings == {}


def test_the_work_of_a_change_grows_no_faster_than_the_store(tmp_path):
    def steps(size):
        ticks = []
        with curate.Store(tmp_path / f"{size}.db", create=True) as store:
            event.listen(
                store.engine, "checkout", lambda driver, *_: driver.set_progress_handler(lambda: ticks.append(1), 100)
            )
            ids = [f"m{n}" for n in range(size)]
            curate.import_records(store, [Record(id, fields={"label": "a"}, groups={"writer": "ann"}) for id in ids])
            with store.write() as connection:
                note_findings(connection, "test", [Finding(id, "wrong", 1, "", "label", "a", "b") for id in ids], 1)
            accepted = curate.accept(store, 0.5).change
            curate.rename(store, "writer", "ann", "bob")
            curate.undo(store, accepted)
            assert len(list(curate.diff(store, 1))) == size
            curate.purge(store, ids[::2])
        return len(ticks)

    assert steps(800) < 5 * steps(200)
