import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from math import exp
from threading import Barrier

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.core.errors import CurateError
from harness.learning.calibration import log_softmax
from harness.learning.ctc import Frames
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.ngrams import Context, NGrams, count_ngrams
from harness.stages.decoding.search import search
from harness.stages.decoding.vocabulary import language_of
from harness.stages.neural.recognizer import COMMON_WORDS

TEXTS = ["The old harbour opens at six.", "We met by the bridge, and walked home."]
SPELLING = replace(Language.of(TEXTS), weight=0.7, bonus=1.4)
ENGLISH = replace(SPELLING, word_list="en", listed=0.6)


def frames(*choices):
    """For each place, the chance of each of its letters. Blanks lie between."""
    alphabet = "".join(sorted({letter for choice in choices for letter in choice}))
    probabilities = np.full((2 * len(choices), len(alphabet) + 1), 1e-9)
    probabilities[1::2, 0] = 1
    for place, choice in enumerate(choices):
        for letter, probability in choice.items():
            probabilities[2 * place, 1 + alphabet.index(letter)] = probability
    return Frames(np.log(probabilities), alphabet)


def sure(text):
    return [{letter: 1} for letter in text]


@pytest.mark.parametrize(
    ("text", "code"), [(TEXTS[1], "en"), ("Nous étions près du vieux pont", "fr"), ("Große Straße", "de"), ("1 2", "")]
)
def test_the_language_is_told_from_the_texts(text, code):
    assert language_of([text]) == code


def test_the_word_list_settles_a_doubtful_letter_in_a_word_that_training_never_showed():
    doubtful = frames(*sure("Lan"), {"q": 0.7, "g": 0.3}, *sure("uage"))
    assert Decoder(SPELLING).decode(doubtful).text == "Lanquage"
    assert Decoder(ENGLISH).decode(doubtful).text == "Language"


def test_an_unlisted_word_that_is_plainly_written_is_left_alone():
    plain = frames(*sure("Lan"), {"q": 0.9999, "g": 0.0001}, *sure("uage"))
    assert Decoder(ENGLISH).decode(plain).text == "Lanquage"


@pytest.mark.parametrize("start", ["", "th", "The", "the ", "zq"])
def test_the_chances_of_the_next_character_add_up_to_nearly_one(start):
    state = ENGLISH.start
    for character in start:
        state = ENGLISH.step(state, character)[1]
    total = sum(ENGLISH.step(state, chr(code))[0] for code in (10, *range(32, 127)))
    assert 0.8 < total <= 1


def test_a_used_model_is_sent_to_workers_without_its_word_list():
    probability = exp(ENGLISH.log_probability("the garden"))
    sent = pickle.dumps(ENGLISH)
    assert len(sent) < 5000
    assert exp(pickle.loads(sent).log_probability("the garden")) == probability


def test_a_missing_word_list_is_named():
    with pytest.raises(CurateError, match="'xx'"):
        replace(ENGLISH, word_list="xx").log_probability("a")


@pytest.mark.parametrize(("word", "misread"), [("because", "becanse"), ("nicht", "nieht"), ("toujours", "toujonrs")])
def test_with_no_texts_the_pooled_list_prefers_a_word_of_any_of_its_languages(word, misread):
    assert COMMON_WORDS.score(word) > COMMON_WORDS.score(misread) + 2


@given(st.integers(0, 10_000))
def test_the_search_scores_a_text_as_the_frames_and_the_language_do(seed):
    random = np.random.default_rng(seed)
    choices = [dict(zip(random.permutation([*"theao"])[:2], random.dirichlet([3, 3]), strict=True)) for _ in range(3)]
    line = frames(*choices)
    texts = ["".join(letters) for letters in product(*choices)]
    exact = dict(zip(texts, line(texts) + [ENGLISH.score(text) for text in texts], strict=True))
    text, score = next(iter(search(line, ENGLISH).items()))
    assert score == pytest.approx(exact[text], abs=1e-4)


def test_a_doubt_early_in_a_long_line_is_still_an_alternative_at_its_end():
    doubts = [place for _ in range(6) for place in (*sure("the "), {"x": 0.5, "z": 0.5}, *sure(" bridge "))]
    found = list(search(frames(*doubts[:-1]), SPELLING))
    changed = {at for other in found[1:] for at, letter in enumerate(other) if letter != found[0][at]}
    assert changed == {4 + 13 * word for word in range(6)}


def test_a_second_network_decides_what_the_first_doubts():
    first, second = (frames({"a": share, "o": 1 - share}) for share in (0.6, 0.05))
    assert (Decoder().decode(first).text, Decoder().decode(first, second).text) == ("a", "o")


def test_forgetting_the_steps_that_were_worked_out_changes_no_probability(monkeypatch):
    expected = ENGLISH.log_probability(TEXTS[1])
    monkeypatch.setattr("harness.stages.decoding.ngrams.MAX_STEPS", 7)
    assert replace(ENGLISH).log_probability(TEXTS[1]) == expected


def test_a_higher_order_remembers_further_back():
    texts = ["1 street: A", "2 street: B", "1 road: A", "2 road: B"] * 3
    short, long = (Language.of(texts, order) for order in (6, 9))
    assert (short.order, long.order) == (6, 9)
    assert short.log_probability("1 road: A") == pytest.approx(short.log_probability("1 road: B"))
    assert long.log_probability("1 road: A") > long.log_probability("1 road: B") + 1


def test_threads_that_meet_a_context_at_once_share_it(monkeypatch):
    ngrams, together = NGrams(count_ngrams(TEXTS)), Barrier(2, timeout=30)

    def made_together(*parts):
        together.wait()
        return Context(*parts)

    monkeypatch.setattr("harness.stages.decoding.ngrams.Context", made_together)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(ngrams.after, "ee")
    assert first is second


def test_a_search_leaves_the_garbage_collector_that_threads_share_alone(monkeypatch):
    changes = []
    monkeypatch.setattr(gc, "set_threshold", lambda *threshold: changes.append(threshold))
    assert list(search(frames(*sure("old")), SPELLING)) == ["old"]
    assert not changes


@pytest.mark.parametrize("language", [Language({}), Language({}, 0.7, 1.4), ENGLISH])
@pytest.mark.parametrize("length", [0, 3, 800])
@pytest.mark.parametrize("blank", [0, -np.inf])
def test_alternatives_are_distinct_and_share_what_confidence_leaves(language, length, blank):
    logits = 5 * np.random.default_rng(length).normal(size=(length, 8))
    logits[:, 0] += blank
    read = Decoder(language).decode(Frames(log_softmax(logits), "theao ."))
    texts, shares = zip((read.text, read.confidence), *read.alternatives, strict=True)
    assert len(set(texts)) == len(texts)
    assert 0 <= min(shares) <= sum(shares) <= 1 + 1e-6


def test_a_wide_search_keeps_a_rival_that_the_usual_one_drops():
    line = frames({"x": 0.9996, "z": 0.0004}, *sure("q"))
    assert list(search(line, Language({}))) == ["xq"]
    assert list(search(line, Language({}), wide=True)) == ["xq", "zq"]
