import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon


def country(store, item="m1"):
    return store.record(item).fields.get("country")


def bring(store, typed, stamp=""):
    return curate.import_records(store, [Record("m1", fields={"country": typed}, stamp=stamp)])


def test_a_correction_outlives_a_reimport(letters, tmp_path):
    curate.correct(letters, "m1", {"country": "AT"})
    curate.correct(letters, "m2", {"country": None})
    result = curate.import_truth(letters, tmp_path / "truth.csv")
    assert (result.change, result.corrections_kept, result.conflicts) == (None, 2, [])
    assert (country(letters), country(letters, "m2")) == ("AT", None)


def test_a_change_in_the_file_is_taken_unless_it_clashes(letters):
    bring(letters, "Germany")
    assert country(letters) == "DE"
    curate.correct(letters, "m1", {"country": "AT"})
    for _ in range(2):
        assert len(bring(letters, "Italy").conflicts) == 1
    (finding,) = curate.list_findings(letters)
    assert (country(letters), finding.kind, finding.given, finding.suggested) == ("AT", "conflict", "AT", "IT")
    assert curate.accept(letters, 0).taken == 0
    curate.dismiss(letters, [finding.number])
    bring(letters, "Italy")
    assert curate.list_findings(letters) == []


@pytest.mark.parametrize(
    "lines", [["id,country", "m1,"], ["id,country", "m1,?"], ["id,label", "m1,x"], ["id,country", "m2,NA"]]
)
def test_absent_rows_columns_and_empty_cells_erase_nothing(letters, table, lines):
    curate.import_truth(letters, table(*lines))
    assert letters.rows(["writer", "country"], ids=["m1"]) == [("ann", "FR")]


@pytest.mark.parametrize("command", ["import", "apply"])
def test_a_week_old_sheet_changes_only_what_was_edited(letters, cli, tmp_path, command):
    cli("export", "sheet.csv")
    cli("set", "m1", "country=AT")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(sheet.read_text().replace(",NA,", ",Zambia,"))
    cli(command, "sheet.csv")
    cli("import", "truth.csv")
    assert letters.rows(["country"]) == [("AT",), ("ZM",), (None,)]
    assert curate.list_findings(letters) == []


def page(*lines, annotation=None):
    regions = [Region(name, "line", box_polygon(0, 20 * row, 90, 20 * row + 15), text) for name, row, text in lines]
    return [Record("p", regions=regions, annotation=annotation)]


def texts(store):
    return [region.text for region in store.record("p").regions]


def test_a_correction_stays_on_its_line_when_a_file_renumbers_them(store):
    curate.import_records(store, page(("1", 1, "one"), ("2", 2, "tow")))
    curate.correct(store, "p#2", {"text": "two"})
    longer = (("1", 0, "title"), ("2", 1, "one"), ("3", 2, "tow"))
    curate.import_records(store, page(*longer))
    assert texts(store) == ["title", "one", "two"]
    assert curate.import_records(store, page(*longer)).change is None


def test_a_region_that_the_file_drops_goes_only_if_another_replaces_it(store):
    curate.import_records(store, page(("a", 0, "one"), ("b", 1, "two"), ("c", 2, "three"), annotation=b"1"))
    curate.import_records(store, page(("new", 0, "ONE"), ("c", 2, "three"), annotation=b"2"))
    assert texts(store) == ["ONE", "two", "three"]
    (finding,) = curate.list_findings(store)
    curate.mend(store, [finding.number])
    assert texts(store) == ["ONE", "three"]


def test_regions_that_a_person_drew_or_deleted_stay_so(store):
    original = (("a", 0, "one"), ("b", 1, "two"))
    curate.import_records(store, page(*original))
    with store.change() as change:
        change.set_regions("p", page(("a", 0, "one"), ("drawn", 4, "five"))[0].regions)
    result = curate.import_records(store, page(*original))
    assert (texts(store), result.conflicts) == (["one", "five"], [])


counter = itertools.count()
steps = st.lists(st.tuples(st.sampled_from(["import", "set", "undo"]), st.sampled_from(["FR", "DE", "IT"])), max_size=7)


@given(steps)
def test_no_import_overwrites_a_person_and_the_past_never_changes(tmp_path_factory, steps):
    with curate.Store(tmp_path_factory.getbasetemp() / f"merge{next(counter)}.db", create=True) as store:
        bring(store, "FR")
        past = {1: "FR"}
        for action, value in steps:
            before = curate.describe(store, "m1")
            if action == "import":
                bring(store, value)
                assert country(store) == (
                    before.record.fields["country"] if before.sources["country"] == "person" else value
                )
                assert bring(store, value).change is None
            elif action == "set":
                curate.correct(store, "m1", {"country": value})
            elif sum(not (change.undone or change.undoes) for change in curate.log(store)) > 1:
                undone = curate.undo(store).undoes
                assert country(store) == past[undone - 1]
            past[store.version()] = country(store)
        assert {version: store.rows(["country"], at=version)[0][0] for version in past} == past
        assert store.tally("country") == {country(store): 1}


@pytest.mark.parametrize("command", ["import", "apply"])
def test_zeros_that_a_spreadsheet_drops_are_not_edits(store, cli, table, command):
    cli("import", table("id,writer,country", "0042,007,FR"))
    cli(command, table("id,writer,country,curate_version", f"42,7,DE,{store.stamp()}", name="saved.csv"))
    assert store.rows(["id", "writer", "country"]) == [("0042", "007", "DE")]


def test_a_spelling_that_the_user_declared_missing_erases_nothing(letters):
    curate.add_alias(letters, "see supervisor", "missing")
    bring(letters, "see supervisor")
    assert country(letters) == "FR"
