import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from harness.stages.crops import whole
from harness.stages.neural import NeuralRecognizer, backbone, pretrained_recognizer
from harness.stages.neural.starting import FILE, is_print, starting_head
from harness.stages.protocols import Crop
from harness.synth import write_lines
from harness.synth.text_lines import text_line
from harness.synth.writers import CURSIVE_FONTS, Writer

TEXTS = ["grandmother always remembered", "zwischen unseren Nachbarn", "mañana llegarán nuestros amigos"]


def test_it_is_small():
    assert FILE.stat().st_size < 10_000_000


def test_it_reads_joined_writing_better_than_the_pretrained_layer():
    """The writers are synthetic and new, but their fonts are among those that it learnt from."""
    errors = np.zeros(2)
    for font in CURSIVE_FONTS:
        for text in TEXTS:
            image, _ = write_lines(text, Writer("new", font, 5, size=14, pen=0.13, tremor=0.05))
            readers = pretrained_recognizer("line"), NeuralRecognizer()
            errors += [Levenshtein.distance(own.recognize(Crop(whole(image), image)).text, text) for own in readers]
    assert errors[0] < errors[1]


def test_print_is_left_to_the_pretrained_layer():
    assert all(is_print(backbone.features(text_line(number, True)[0]).values) for number in range(50_000, 50_010))


@pytest.mark.parametrize(("characters", "keeps_latin"), [("abcſꝑ ", True), ("αβγ ", False), ("0123", False)])
def test_adapting_keeps_what_it_knows_of_each_character(characters, keeps_latin):
    start = starting_head()
    head = start.adapted(characters)
    assert set(characters) <= set(head.alphabet)
    assert ("z" in head.alphabet) == keeps_latin
    for character in set(head.alphabet) & set(start.alphabet):
        new, old = (own.weights["out"][:, own.alphabet.index(character) + 1] for own in (head, start))
        assert np.array_equal(new, old)


def test_a_saved_recognizer_still_uses_it():
    assert NeuralRecognizer.from_state(*pretrained_recognizer("line").state()).starting
