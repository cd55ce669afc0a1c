import numpy as np
import pytest

from curate.imaging.clean_line import CleanLine
from harness.stages.backbones.line_normalization import Framing, strip_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.starting import is_print
from harness.stages.backbones.strokes import STROKES
from harness.stages.heads.head import Head, shipped_head
from harness.stages.neural import NeuralRecognizer, pretrained_recognizer
from harness.synth import write_lines
from harness.synth.text_lines import text_line


def test_print_is_left_to_the_pretrained_layer():
    strips = (strip_of(CleanLine(text_line(number, True)[0]), Framing()) for number in range(50_000, 50_010))
    assert all(is_print(PRINTED.features(strip).values) for strip in strips)


@pytest.mark.parametrize(("characters", "keeps_latin"), [("abcſꝑ ", True), ("αβγ ", False), ("0123", False)])
def test_adapting_keeps_what_it_knows_of_each_character(characters, keeps_latin):
    start, head = Head.from_arrays(PRINTED, *PRINTED.head), shipped_head(PRINTED, characters)
    assert set(characters) <= set(head.alphabet)
    assert ("z" in head.alphabet) == keeps_latin
    for character in set(head.alphabet) & set(start.alphabet):
        new, old = (own.weights["out"][:, own.alphabet.index(character) + 1] for own in (head, start))
        assert np.array_equal(new, old)


def test_a_saved_recognizer_still_uses_it():
    assert NeuralRecognizer.from_state(*pretrained_recognizer("line").state()).starting


def test_the_earlier_features_stand_after_the_usual_ones():
    strip = strip_of(CleanLine(write_lines("harbour", 1)[0]), Framing())
    usual, wider = PRINTED.features(strip).values, STROKES.features(strip).values
    assert wider.shape == (len(usual), STROKES.width)
    assert np.array_equal(wider[:, : PRINTED.width], usual)
