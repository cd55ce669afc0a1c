import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.countries import codes, complete, name_of, names_of, resolve
from curate.countries.places import CONTINENTS, cities_of, continent_of, states_of
from curate.countries.postal import postal_format

KNOWN = {
    "NE": ["Niger"],
    "NG": ["Nigeria", "NGA", "566"],
    "CD": ["DEM REP CONGO", "Congo, Dem. Rep.", "D.R.C.", "Congo (Kinshasa)"],
    "CG": ["CONGO BRAZZAVILLE"],
    "GB": ["UK", "the U.K.", "Scotland", "Wales, UK", "Royaume-Uni", "UNITEDKINGDOM"],
    "CI": ["Ivory Coast", "CÔTE D'IVOIRE", "cote divoire"],
    "IE": ["Eire", "Éire"],
    "DE": ["Deutschland", " germany ", "Germany (DE)", "L'Allemagne"],
    "ZA": ["REPUBLICOFSOUTHAFRICA", "R.S.A."],
    "NA": ["NA", "Namibia"],
    "NO": ["no"],
    "AT": ["Österreich", "OESTERREICH", "Osterreich"],
    "KR": ["Korea, South", "Korea, Rep.", "대한민국"],
    "NL": ["THENETHERLANDS", "Holland", "Les Pays-Bas"],
    "LC": ["St. Lucia", "Saint Lucia"],
    "RU": ["Россия"],
}


@pytest.mark.parametrize(("code", "typed"), [(code, typed) for code, names in KNOWN.items() for typed in names])
def test_usual_spellings_resolve(code, typed):
    assert (resolve(typed).code, resolve(typed).status) == (code, "known")


@pytest.mark.parametrize(
    ("typed", "status", "candidates"),
    [
        ("Nigeira", "misspelt", {"NG"}),
        ("ETHOPIA", "misspelt", {"ET"}),
        ("Austrlia", "misspelt", {"AT", "AU"}),
        ("CONGO", "ambiguous", {"CD", "CG"}),
        ("Korea", "ambiguous", {"KR", "KP"}),
        ("France / Spain", "ambiguous", {"FR", "ES"}),
        ("Czechoslovakia", "former", {"CZ", "SK"}),
        ("U.S.S.R.", "former", {"RU"}),
        ("Atlanta, Georgia", "unknown", {"GE"}),
        ("Narnia", "unknown", set()),
        ("44", "unknown", set()),
    ],
)
def test_doubtful_spellings_give_candidates_and_no_code(typed, status, candidates):
    found = resolve(typed)
    assert (found.code, found.status) == (None, status)
    assert candidates <= set(found.candidates)


@pytest.mark.parametrize("typed", ["", "  ", "?", "--", "UNKNOWN DESTINATION", "N/A", "#N/A", "n.a.", "null"])
def test_placeholders_mean_missing(typed):
    assert resolve(typed).status == "missing"


def test_every_code_and_english_name_resolves_to_its_own_country():
    for code in codes():
        names = [name.text for name in names_of(code) if name.kind in ("english", "official", "everyday", "code")]
        assert {resolve(name).code for name in [code, name_of(code), *names]} == {code}, names


def test_aliases_win_in_any_case_and_may_mean_missing():
    aliases = {"Congo": "CG", "see back": ""}
    assert resolve(" CONGO.", aliases).code == "CG"
    assert resolve("See back", aliases).status == "missing"
    assert resolve("?", aliases).status == "missing"


@given(st.text())
def test_only_a_known_spelling_has_a_code(typed):
    found = resolve(typed)
    assert (found.code is not None) == (found.status == "known")
    assert set(found.candidates) <= set(codes())


def test_completion_puts_exact_and_english_names_first():
    assert complete("ger")[0] == "DE"
    assert complete("uk")[:2] == ["GB", "UA"]
    assert "NZ" in complete("zeal")
    assert complete("deutsch") == ["DE"]


def test_resolving_imports_no_numpy():
    script = "import sys; from curate.countries import resolve; resolve('Peru'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_postal_formats_fit_their_own_samples_and_tell_countries_apart():
    rng = random.Random(0)
    for code in codes():
        format = postal_format(code)
        assert not format.examples or format.fits(format.sample(rng))
    assert postal_format("NL").fits("1234ab") and postal_format("CH").fits("CH-8001")
    assert not postal_format("AT").fits("10115") and not postal_format("AE").fits("1")
    assert postal_format("NL").shapes == ("ddddtt",)


def test_places():
    assert "Wien" in cities_of("AT")[0].other_names
    assert ("New South Wales", "NSW") in states_of("AU")
    assert {continent_of(code) for code in codes()} == set(CONTINENTS)


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("Hong Kong, China", "HK"),
        ("HONG KONG P.R. CHINA", "HK"),
        ("China, Macao Special Administrative Region", "MO"),
        ("Puerto Rico USA", "PR"),
        ("Réunion (France)", "RE"),
        ("Virgin Islands (UK)", "VG"),
        ("Korea, Dem. People's Rep.", "KP"),
        ("Dem. Rep. of the Congo", "CD"),
        ("China (People's Rep.)", "CN"),
        ("China (Rep.)", "TW"),
        ("Micronesia, Fed. Sts.", "FM"),
        ("Venezuela, RB", "VE"),
        ("Georgia, USA", None),
        ("Guam, France", None),
        ("Jersey, USA", None),
    ],
)
def test_territories_and_shortened_official_names(typed, code):
    assert resolve(typed).code == code
