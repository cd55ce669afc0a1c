import json
from pathlib import Path

import pytest


@pytest.fixture
def countries(cli, store):
    Path("truth.csv").write_text("id,country\na,Congo\nb,CONGO.\nc,Congo\nd,France\ne,see back\n")
    cli("import", "truth.csv")
    return lambda: [country for (country,) in store.rows(["country"])]


def test_an_alias_settles_what_was_typed_as_one_change_and_spares_corrections(cli, store, countries):
    cli("set", "c", "country=CG")
    before = store.version()
    assert "2 items changed" in cli("alias", "add", "congo", "DR Congo").stdout
    assert (countries(), store.version()) == (["CD", "CD", "CG", "FR", None], before + 1)
    assert store.record("b").typed_country == "CONGO."
    assert json.loads(cli("alias", "list", "--json").stdout) == {"aliases": {"congo": "CD"}}
    cli("import", "truth.csv")
    assert countries() == ["CD", "CD", "CG", "FR", None]


def test_a_later_file_still_changes_an_aliased_value_and_uses_the_alias(cli, countries):
    cli("alias", "add", "Congo", "CD")
    Path("truth.csv").write_text("id,country\na,Gabon\nf,congo\n")
    cli("import", "truth.csv")
    assert countries() == ["GA", "CD", "CD", "FR", None, "CD"]


def test_an_alias_is_replaced_and_removed(cli, countries):
    cli("alias", "add", "Congo", "CD")
    cli("alias", "add", "CONGO", "CG")
    cli("alias", "add", "see back", "missing")
    assert countries()[:3] == ["CG"] * 3
    cli("alias", "remove", "congo")
    assert countries() == [None, None, None, "FR", None]
    assert json.loads(cli("alias", "list", "--json").stdout) == {"aliases": {"see back": ""}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "Congo", "Korea"], "Did you mean KR"),
        (["add", "s.a.", "ZA"], "code of Saudi Arabia"),
        (["add", " ", "ZA"], "needs a spelling"),
        (["remove", "Congo"], "no alias"),
    ],
)
def test_a_bad_alias_changes_nothing(cli, store, countries, arguments, message):
    assert message in cli("alias", *arguments, status=2).output
    assert (store.version(), store.setting("aliases")) == (1, None)
