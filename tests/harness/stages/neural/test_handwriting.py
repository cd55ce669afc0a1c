import sys
from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from curate.core.errors import CurateError
from curate.core.records import Record
from harness.stages.backbones.handwriting import FILE, HANDWRITING, Handwriting
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.strokes import STROKES
from harness.stages.crops import whole
from harness.stages.heads.choice import backbone_for
from harness.stages.heads.head import Head, shipped_head
from harness.stages.neural import NeuralRecognizer, pretrained_recognizer
from harness.stages.neural.training import train_recognizer
from harness.stages.protocols import Crop
from harness.synth import sample_of, write_lines
from harness.synth.writers import CURSIVE_FONTS, Writer
from tests.harness.stages.neural.test_pretrained import printed

TEXTS = ["grandmother always remembered", "zwischen unseren Nachbarn", "mañana llegarán nuestros amigos"]


def joined(text, font=CURSIVE_FONTS[0], tremor=0.12):
    return write_lines(text, Writer("new", font, 5, size=14, pen=0.13, tremor=tremor))[0]


def typed(text):
    return np.array(printed([text], (560, 70)))


def read(recognizer, image):
    return recognizer.recognize(Crop(whole(image), image)).text


def test_the_shipped_weights_are_small():
    assert sum(file.stat().st_size for file in FILE.parent.glob("*.safetensors")) < 10_000_000


def test_new_weights_get_a_new_version():
    """A model file with a head alone names the network by its version, and would misread with other weights."""
    assert (HANDWRITING.version, Handwriting.with_weights(HANDWRITING.weights).checksum) == (6, 2427310210)


def test_it_makes_half_the_errors_of_the_network_for_print_on_joined_writing():
    """The writers are synthetic and new, but their fonts are among those that it learnt from."""
    readers = pretrained_recognizer("line"), NeuralRecognizer()
    images = [(joined(text, font, 0.05), text) for font in CURSIVE_FONTS for text in TEXTS]
    own, other = (sum(Levenshtein.distance(read(one, image), text) for image, text in images) for one in readers)
    assert own < other / 2


@pytest.mark.parametrize(
    ("draw", "truth", "backbone"),
    [(joined, None, HANDWRITING), (typed, None, PRINTED), (typed, "ἐν ἀρχῇ a", STROKES), (joined, "", PRINTED)],
)
def test_the_backbone_follows_the_writing(draw, truth, backbone):
    samples = [sample_of(Record(text, fields={"text": text if truth is None else truth}), draw(text)) for text in TEXTS]
    assert backbone_for(samples, "line") == backbone


@pytest.mark.parametrize(("characters", "keeps_latin"), [("abcſꝑ ", True), ("αβἄ ", False), ("0123", False)])
def test_adapting_keeps_what_the_head_knows_of_each_character(characters, keeps_latin):
    start, head = Head.from_arrays(HANDWRITING, *HANDWRITING.head), shipped_head(HANDWRITING, characters)
    assert set(characters) <= set(head.alphabet)
    assert ("z" in head.alphabet) == keeps_latin
    assert not set("^<>ж") & set(head.alphabet)
    for own in head.alphabet.replace("ꝑ", ""):
        like = {"ἄ": "α", "ſ": "s"}.get(own, own)
        new, old = head.alphabet.index(own) + 1, start.alphabet.index(like) + 1
        assert np.array_equal(head.weights["out"][:, new], start.weights["out"][:, old])


def test_a_saved_recognizer_keeps_its_network():
    tuned = Handwriting.with_weights(HANDWRITING.weights | {"stem 1": HANDWRITING.weights["stem 1"] * 1.01})
    arrays, meta = NeuralRecognizer(replace(shipped_head(HANDWRITING, "a"), backbone=tuned)).state()
    loaded = NeuralRecognizer.from_state(arrays, meta)
    assert loaded.head.backbone == tuned != HANDWRITING
    assert read(loaded, write_lines("harbour", 1)[0]) == "harbour"
    with pytest.raises(ValueError, match="malformed"):
        NeuralRecognizer.from_state(arrays | {"network stem 2": np.zeros(3)}, meta)


def test_fine_tuning_without_pytorch_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(CurateError, match="`torch` extra"):
        train_recognizer(list, fine_tune=True)
