import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.core.bidi import even_spans, is_right_to_left, isolated, to_logical, to_visual, word_order


def hebrew(text):
    """Capitals stand for Hebrew letters, so that an editor shows these cases in the order in which they are stored."""
    return text.translate({ord("A") + at: ord("א") + at for at in range(26)})


@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("plain (text) 12", "plain (text) 12"),
        ("ABC DE.", ".ED CBA"),
        ("ABC 12.50 DE", "ED 12.50 CBA"),
        ("AB (CD) EF", "FE (DC) BA"),
        ("AB CD new york EF!", "!FE new york DC BA"),
        ("AB CD tel (home)", "tel (home) DC BA"),
        ("the word ABC DE means it.", "the word ED CBA means it."),
        ("fax AB CD", "DC BA fax"),
        ("A\u05b8B\u05bc\u05b0 1", "1 B\u05bc\u05b0A\u05b8"),
        ("\u0639\u0628 12%", "%12 \u0628\u0639"),
        ("\u0639\u0628 \u0661\u0662", "\u0661\u0662 \u0628\u0639"),
        ("\u0645\u06cc\u200c\u0631 1", "1 \u0631\u06cc\u200c\u0645"),
    ],
)
def test_lines_go_both_ways(logical, visual):
    assert to_visual(hebrew(logical)).text == hebrew(visual)
    assert to_logical(hebrew(visual)).text == hebrew(logical)


@given(
    st.text(hebrew("ABab12 .-\t\n\u05b8\u0639\u0661\u200f\u200c\u202b\u202c\u2067\u2069\U000e0031\ud800")),
    st.booleans(),
)
def test_every_character_comes_once_whatever_the_text(text, right_to_left):
    for convert in (to_visual, to_logical):
        found = convert(text, right_to_left)
        assert sorted(found.sources) == list(range(len(text)))
        assert "".join(found.text[at] for at in found.restored()) == text


@given(st.lists(st.sampled_from(["AB", "CDE,", "(FG)", "ab", "cd.", "12", "3-4"]), min_size=1), st.booleans())
def test_what_is_read_back_looks_the_same(words, right_to_left):
    visual = to_visual(hebrew(" ".join(words)), right_to_left).text
    assert to_visual(to_logical(visual, right_to_left).text, right_to_left).text == visual


def test_a_line_runs_as_its_first_letter_or_most_of_its_words_do():
    lines = ["AB cd ef", "ab CD EF", "ab cd EF", "12"]
    assert [is_right_to_left(hebrew(line)) for line in lines] == [True, True, False, False]


def test_words_and_characters_are_placed():
    assert word_order(hebrew("EF new york CD AB").split()) == [4, 3, 1, 2, 0]
    assert word_order(["new", "york", "12"]) == [0, 1, 2]
    assert [5 * start for start, _ in even_spans(hebrew("A\u05b8B 12"))] == [4, 4, 3, 2, 0, 1]


def test_only_right_to_left_quotations_are_isolated():
    assert (isolated("ab"), isolated(hebrew("AB"))) == ("ab", hebrew("\u2067AB\u2069"))
