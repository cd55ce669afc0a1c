import json

import pytest

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon


@pytest.fixture
def filled(store):
    line = Region("l1", "line", box_polygon(0, 0, 9, 9), "Große Straße")
    curate.import_records(
        store,
        [
            Record("a", fields={"country": "France", "text": "x, y"}, groups={"writer": "7"}, extra={"Box": "1"}),
            Record("b", fields={"country": "ZA"}, groups={"writer": "8"}, regions=[line]),
            Record("c", fields={"country": "ETHOPIA"}),
            Record("d", fields={"country": "KR"}),
        ],
    )
    curate.exclude(store, ["d"], "torn")
    curate.correct(store, "a", {"label": "it's 100%"})
    return store


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("", "abc"),
        ("country=fr,Südafrika", "ab"),
        ("COUNTRY='South Africa'", "b"),
        ("country=", "c"),
        ("country~etho", "c"),
        ("writer!=7", "bc"),
        ("writer!= country!=FR", "b"),
        ("text~STRASSE", "b"),
        ("text='x, y'", "a"),
        ("text=", "c"),
        ("text!~x", "bc"),
        ("box=1", "a"),
        ("label~%", "a"),
        ('id="\' OR 1=1 --"', ""),
        ("by=person", "a"),
        ("state=excluded country='Korea, Republic of'", "d"),
    ],
)
def test_filters(filled, where, ids):
    assert "".join(item for (item,) in filled.rows(["id"], where)) == ids
    assert "".join(filled.frame(where=where)["id"]) == ids


@pytest.mark.parametrize(
    ("where", "cause"),
    [("wrter=7", "no field"), ("France", "not a filter term"), ("text='x", "unclosed"), ("country=Frnce", "single")],
)
def test_a_mistaken_filter_is_named(filled, where, cause):
    with pytest.raises(curate.CurateError, match=cause):
        filled.rows(["id"], where)


def test_ls_takes_terms_as_a_shell_gives_them(filled, cli):
    for words in (["country=South Africa", "writer=8"], ["country=ZA writer=8"]):
        assert [item["id"] for item in json.loads(cli("ls", *words, "--json").stdout)["items"]] == ["b"]


def test_show_keeps_text_whole_and_harmless(filled, cli):
    long = "[bold]word[/bold] " * 30 + "end"
    cli("set", "b#l1", f"text={long}")
    cli("set", "b", "label=\x1b[2J")
    shown = cli("show", "b").stdout
    assert long in shown
    assert "\\x1b[2J" in shown
