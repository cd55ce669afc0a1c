"""Ids that hold the marks of regions and filters, and groups that an import makes."""

import json

import pytest

import curate
from curate.core.records import Record, Region, text_of
from curate.truth.importing import import_records

BOX = ((0, 0), (9, 0), (9, 9), (0, 9))


@pytest.fixture
def pages(store):
    def regions():
        lines = [Region("l#1", "line", BOX, "one"), Region("l2", "line", BOX, "two")]
        return [*lines, Region("w", "word", BOX, "two", "l2")]

    import_records(store, [Record(name, regions=regions()) for name in ("p", "Scan #2")])
    return store


@pytest.mark.parametrize("name", ["Scan #1", "#1", "a#", "a#b#c", "a=b", "a~b", "a!=b", "a,b", r"box\a", "O'Neill"])
def test_every_command_takes_the_id(store, cli, table, name):
    def texts(text, file):
        return table("id,text", f'"{name}",{text}', "b,other", name=file)

    cli("import", texts("one", "truth.csv"))
    cli("import", texts("two", "truth.csv"))
    cli("apply", texts("three", "fix.csv"))
    cli("set", name, "text=four")
    assert [event.new for event in curate.item_log(store, name)] == ["four", "three", "two", "one"]
    assert [row["id"] for row in json.loads(cli("ls", f"id={name}", "--json").stdout)["items"]] == [name]
    assert cli("eval", "run", "--predictions", texts("four", "read.csv")).stdout
    assert predicted(store, name) == "four"
    cli("exclude", name)
    cli("restore", name)
    cli("purge", name, "--yes")
    assert store.rows(["id"]) == [("b",)]


def predicted(store, name):
    from harness.evaluation.runs.catalog import load_run

    return load_run(store, "run").readings[name].text


def test_a_table_names_regions_and_items_alike(pages, cli, table):
    cli("import", table("id,text", "p#l#1,uno", "Scan #2#l#1,eins", "Scan #3,new"))
    assert [text_of(record) for record in pages.records()] == ["uno\ntwo", "eins\ntwo", "new"]
    cli("eval", "run", "--predictions", table("id,text", "Scan #2#l#1,ein", "Scan #2#l2,zwei", name="read.csv"))
    assert predicted(pages, "Scan #2") == "ein\nzwei"


def test_a_region_is_excluded_with_its_words_and_restored(pages, cli):
    before = pages.record("Scan #2")
    assert "1 region excluded" in cli("exclude", "Scan #2#l2").stdout
    after = pages.record("Scan #2")
    assert (text_of(after), after.excluded) == ("one", None)
    assert [region.id for region in after.regions if region.attributes.get("ignore")] == ["l2", "w"]
    cli("restore", "Scan #2#l2")
    assert pages.record("Scan #2") == before
    assert "no region 'l3'" in cli("exclude", "p#l3", status=2).stderr
    assert "whole item" in cli("purge", "p#l2", "--yes", status=2).stderr


def test_a_table_of_groups_gives_every_column(store, cli, table):
    groups = table("id,Writer,Document,region,Tray,state,country", "a,ann,d1,north,7,torn,FR", name="groups.csv")
    assert "not imported: country" in cli("import", table("id,text", "a,x"), "--groups", groups).stdout
    wanted = {"writer": "ann", "document": "d1", "region_column": "north", "tray": "7", "state_column": "torn"}
    assert store.record("a").groups == wanted


def test_the_advice_for_a_missing_group_works_and_says_so(store, cli, table):
    cli("import", table("id,text,tray", *(f"i{n},x,{n % 5}" for n in range(20))))
    assert "--column group:tray=COLUMN" in cli("split", "make", "main", "--by", "tray", status=2).stderr
    said = cli("import", "truth.csv", "--column", "group:tray=tray").stdout
    assert "Made groups of: tray" in said
    assert "Nothing changed" not in said
    cli("split", "make", "main", "--by", "tray")
