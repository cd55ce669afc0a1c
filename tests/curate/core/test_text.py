import pickle
import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from curate.core.errors import CurateError
from curate.core.text import Normalization, differences, graphemes, marked

texts = st.text("ab ß\u0301\u0323\u200d\r\n각\u1100\u1161🇫🇷किé", max_size=12)


@given(texts)
def test_graphemes_are_unicodes_clusters(text):
    assert graphemes(text) == regex.findall(r"\X", text)


def test_default_composes_and_tidies_but_merges_no_distinct_characters():
    assert Normalization()(" PERU\u0301 \t Nº\r\n\f") == "PERÚ Nº"


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        ({"skip": (">x<",)}, "né en >1979< 1895, ail><e", "né en 1895, aile"),
        ({"skip": (">x<",)}, "a > b\nc < d", "a > b c < d"),
        ({"skip": (">x<",)}, "a > b >c< d", "a > b d"),
        ({"unwrap": ("<ex>x</ex>",)}, "d<ex>omi</ex>ni", "domini"),
        ({"equivalents": {"’": "'", "ſ": "s", "¬": ""}}, "l’eſt¬", "l'est"),
        ({"casefold": True}, "STRAßE", "straße"),
    ],
)
def test_declared_conventions(declared, text, expected):
    normalization = Normalization(**declared)
    assert normalization(text) == expected
    assert Normalization.from_json(normalization.to_json()) == pickle.loads(pickle.dumps(normalization))


def test_markup_without_an_x_is_refused():
    with pytest.raises(CurateError, match="between its marks"):
        Normalization(skip=("><",))


@given(texts, texts)
def test_differences_give_both_texts_back(first, second):
    pieces = differences(first, second)
    assert "".join(piece.first for piece in pieces) == unicodedata.normalize("NFC", first)
    assert "".join(piece.second for piece in pieces) == unicodedata.normalize("NFC", second)


def test_marks_join_neighbouring_edits():
    assert marked("Strasse", "Straße") == "Stra[ss→ß]e"
