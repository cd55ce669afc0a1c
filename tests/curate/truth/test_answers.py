import json

import pytest

import curate
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region


def standing(store, **options):
    return {(a.id, a.annotator): a.value for a in curate.list_answers(store, **options)}


@pytest.fixture
def answered(letters, table):
    curate.apply(letters, table("id,country", "m1,Peru", "m2,Chile", name="ann.csv"), annotator="ann")
    curate.apply(letters, table("id;Country;writer", "m1;France;x", "m3;n/a;x", name="bob.csv"), annotator="bob")
    return letters


def test_no_answer_overwrites_another_or_the_truth(answered, table, cli):
    assert standing(answered) == {("m1", "ann"): "PE", ("m1", "bob"): "FR", ("m2", "ann"): "CL"}
    assert answered.rows(["country", "writer"]) == [("FR", "ann"), ("NA", "ann"), (None, "bob")]
    assert curate.apply(answered, "ann.csv", annotator=" ANN ").change is None

    assert "1 answer kept" in cli("apply", table("id,country", "m1,FR", name="again.csv"), "--annotator", "Ann").stdout
    assert standing(answered)["m1", "ann"] == "FR"
    assert standing(answered, at=3)["m1", "ann"] == "PE"
    history = [(e.annotator, e.old, e.new) for e in curate.item_log(answered, "m1") if e.annotator]
    assert history == [("ann", "PE", "FR"), ("bob", None, "FR"), ("ann", None, "PE")]
    assert json.loads(cli("status", "--json").stdout)["answers"] == {"ann": 2, "bob": 1}
    assert "bob" in cli("show", "m1").stdout
    assert cli("answers", "--where", "answered!=bob").stdout.count("\n") == 2
    assert answered.rows(["id"], "answered=") == [("m3",)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["id,country", "m1,Peru", "m9,Peru"], "row 3.*no item 'm9'"),
        (["id,country", "m1,Peru", "m1,Chile"], "row 3.*another country"),
        (["id,country", "m1,Congo"], "does not identify a single country"),
        (["id,guess", "m1,Peru"], "no country, label or text.*guess"),
    ],
)
def test_a_bad_sheet_keeps_nothing(letters, table, rows, cause):
    with pytest.raises(curate.CurateError, match=cause):
        curate.apply(letters, table(*rows, name="ann.csv"), annotator="ann")
    assert letters.version() == 1


def test_undo_and_diff_cover_answers(answered, table, cli):
    assert list(curate.diff(answered, 3, 2)) == [curate.Difference("m1", "", "country", "FR", None, "bob")]
    assert cli("diff", "2").stdout.split()[5:] == ["annotator", "m1", "country", "FR", "bob"]
    curate.apply(answered, table("id,country", "m1,FR", name="again.csv"), annotator="ann")
    for built_on in (1, 2):
        with pytest.raises(curate.CurateError, match="later ones depend"):
            curate.undo(answered, built_on)

    assert "1 answer" in cli("undo", "3").stdout
    undone = curate.undo(answered)
    assert standing(answered) == {("m1", "ann"): "PE", ("m2", "ann"): "CL"}
    curate.undo(answered, undone.number)
    assert [(a.value, a.change) for a in curate.list_answers(answered, ids=["m1"])] == [("FR", 4)]
    assert curate.check(answered).faults == []


def test_renaming_an_annotator_moves_their_answers(answered, cli):
    before = standing(answered)
    assert "2 answers" in cli("rename", "annotator", "ann", "Ann").stdout
    assert curate.apply(answered, "ann.csv", annotator="ann").change is None
    cli("rename", "annotator", "ann", "bob")
    assert standing(answered) == {("m1", "bob"): "FR", ("m2", "bob"): "CL"}
    cli("undo"), cli("undo")
    assert standing(answered) == before
    assert curate.apply(answered, "ann.csv", annotator="Ann").change is None
    assert "no annotator 'eve'" in cli("rename", "annotator", "eve", "bob", status=2).stderr


def test_a_value_that_a_person_sets_or_confirms_is_their_answer(letters):
    curate.correct(letters, "m1", {"country": "PE", "writer": "cy"}, who="ann")
    assert curate.correct(letters, "m1", {"country": "PE"}, who="ann").change is None
    curate.correct(letters, "m1", {"country": "PE"}, who="bob")
    assert [(a.annotator, a.kind, a.value) for a in curate.list_answers(letters)] == [
        ("ann", "review", "PE"),
        ("bob", "review", "PE"),
    ]


def test_purge_erases_answers_and_names_other_items_that_were_given_the_words(letters, table, tmp_path):
    sheet = table("id,text", "m1,Rosa Quennell", "m2,rosa quennell", "m3,Zebedee Yarrow", name="ann.csv")
    curate.apply(letters, sheet, annotator="ann")
    curate.apply(letters, table("id,text", "m3,Zebedee Yarow", name="bob.csv"), annotator="bob", why="his own")
    assert curate.plan_purge(letters, ["m1"]).once_held == ["m2"]
    curate.purge(letters, ["m3"])
    assert b"Zebedee" not in letters.path.read_bytes()
    assert [change.why for change in curate.log(letters)][1:3] == ["(purged)", "answers by ann in ann.csv"]
    curate.backup(letters, tmp_path / "copy.db")
    with curate.Store(tmp_path / "copy.db") as copy:
        assert standing(copy) == {("m1", "ann"): "Rosa Quennell", ("m2", "ann"): "rosa quennell"}
        assert curate.check(copy).faults == []


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE answers SET value = 'DE'",
        "DELETE FROM answers",
        "INSERT INTO answers VALUES (3, '', 'country', 1, 'file', 2, 'DE', 2)",
    ],
)
def test_the_store_refuses_to_rewrite_answers(answered, statement):
    with pytest.raises(curate.CheckFailed, match="rule"), answered.write() as connection:
        connection.exec_driver_sql(statement)


def test_check_finds_an_answer_that_curate_did_not_write(answered):
    with answered.write() as connection:
        connection.exec_driver_sql("INSERT INTO answers VALUES (3, '', 'country', 1, 'file', 3, 'DE', 3)")
    assert curate.check(answered).faults == ["3: a change set has gained or lost answers"]


def test_lines_are_answered_by_name_in_a_table_and_by_place_in_other_formats(store, scan, table, tmp_path):
    lines = [Region(f"line{n}", "line", box_polygon(0, 12 * n, 40, 12 * n + 10), "old") for n in (0, 1)]
    curate.import_records(store, [Record("x1", "x1.png", regions=lines, path=str(scan("x1.png")))])
    curate.apply(store, table("id,text", "x1#line1,by name", name="ann.csv"), annotator="ann")
    (tmp_path / "bob").mkdir()
    table("1,13,40,13,40,22,1,22,by place", "0,30,9,30,9,39,0,39,nowhere", name="bob/gt_x1.txt")
    result = curate.apply(store, tmp_path / "bob", annotator="bob")
    assert [(a.region, a.value) for a in curate.list_answers(store)] == [("line1", "by name"), ("line1", "by place")]
    assert list(result.notes.values()) == ["1, as in x1"]


def boxed(name, left, text):
    place = {"x": left, "y": 0, "width": 40, "height": 50, "text": [text]}
    return {"id": name, "from_name": "transcription", "original_width": 40, "original_height": 24, "value": place}


def test_label_studio_annotations_become_answers(store, scan, tmp_path, cli):
    scan("x1.png"), scan("x2.png")
    seven, one = ({"from_name": "digit", "value": {"choices": [digit]}} for digit in "71")
    first = [
        {"completed_by": {"id": 1, "email": "ann@example.org"}, "result": [seven, boxed("x", 0, "Lane")]},
        {"completed_by": 3, "result": [one], "was_cancelled": True},
        {"completed_by": 2, "result": [one, boxed("z", 50, "Road"), boxed("y", 2, "Lame")]},
    ]
    second = [{"completed_by": 2, "result": [seven], "ground_truth": True}, {"completed_by": 2, "result": [one]}]
    tasks = [{"data": {"image": name}, "annotations": own} for name, own in (("x1.png", first), ("x2.png", second))]
    (path := tmp_path / "tasks.json").write_text(json.dumps(tasks))
    assert "7 answers" in cli("import", path).stdout
    assert {(a.id, a.region, a.annotator, a.kind, a.value) for a in curate.list_answers(store)} == {
        ("x1", "", "ann@example.org", "file", "7"),
        ("x1", "y", "ann@example.org", "file", "Lane"),
        ("x1", "", "2", "file", "1"),
        ("x1", "y", "2", "file", "Lame"),
        ("x1", "z", "2", "file", "Road"),
        ("x2", "", "2", "review", "7"),
        ("x2", "", "2 (2)", "file", "1"),
    }
    assert store.rows(["label"]) == [("1",), ("7",)]
    assert curate.import_truth(store, path).change is None
    assert "curate import" in cli("apply", path, "--annotator", "ann", status=2).stderr
    curate.undo(store)
    assert curate.status(store).answers == {}


def test_label_studio_rows_become_answers_unless_one_person_gave_them_all(store, scan, table):
    scan("x1.png"), scan("x2.png")
    header = "annotation_id,annotator,id,image,label,country,updated_at"
    curate.import_truth(store, table(header, "1,ann,1,x1.png,7,FR,1", "2,ann,2,x2.png,3,FR,1"))
    assert standing(store) == {}
    curate.import_truth(store, table(header, "1,ann,1,x1.png,7,FR,1", "3,bob,1,x1.png,1,FR,2", "2,ann,2,x2.png,3,FR,1"))
    assert standing(store) == {("x1", "ann"): "7", ("x1", "bob"): "1", ("x2", "ann"): "3"}
