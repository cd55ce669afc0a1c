import pickle
from dataclasses import replace
from math import exp

import numpy as np
import pytest

from curate.core.errors import CurateError
from harness.learning.ctc import Frames
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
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
    state = ENGLISH._start()
    for character in start:
        state = ENGLISH._step(state, character)[2]
    total = sum(ENGLISH._step(state, chr(code))[0] for code in (10, *range(32, 127)))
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
