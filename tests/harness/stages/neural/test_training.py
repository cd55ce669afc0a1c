from dataclasses import replace
from random import Random

import numpy as np
import pytest

from curate.core.cache_keys import identity_of
from curate.core.records import Record
from curate.core.text import Normalization
from harness.stages.backbones.printed import PRINTED
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.fitting import Effort
from harness.stages.heads.head import Head
from harness.stages.neural import NeuralRecognizer, pipeline_for
from harness.stages.neural.training import train_recognizer
from harness.synth import sample_of, write_lines

SMALL = Effort(frames=25_000, distinct_frames=0, hidden=48)
WORDS = ["bank", "lake", "park", "kite", "milk", "king", "road", "hill", "town", "gate"]


def words(count, spell=str):
    random = Random(0)
    for number in range(count):
        text = " ".join(random.sample(WORDS, 2))
        record = Record(f"w{number}", fields={"text": spell(text)}, groups={"writer": str(number % 8)})
        yield sample_of(record, write_lines(text, number % 8, number)[0])


def train(samples, effort=SMALL):
    return train_recognizer(lambda: samples, effort=effort)


def test_it_learns_a_character_that_the_backbone_lacks_despite_wrong_labels():
    samples = list(words(96, lambda text: text.replace("k", "Ж")))
    for record, _ in samples[::11]:
        record.fields["text"] = "quite other"
    recognizer, outcome = train(samples)
    assert (outcome.kept, outcome.new_characters, outcome.held_back_by) == ("trained", "Ж", "unit")
    assert outcome.trained_cer < outcome.pretrained_cer
    assert pipeline_for("line", recognizer).read(write_lines("milk park", 20)[0]).text == "milЖ parЖ"


def test_a_trained_head_reads_nothing_on_blank_paper():
    head = Head.new(PRINTED, "東", np.ones((2, PRINTED.width)), 8, 3, np.random.default_rng(0))
    head.weights["out bias"][1] = 50
    recognizer = NeuralRecognizer(head)
    assert "東" in pipeline_for("line", recognizer).read(write_lines("milk", 1)[0]).text
    assert pipeline_for("line", recognizer).read(np.full((60, 200), 255, np.uint8)).text == ""


def test_the_pretrained_reader_is_kept_when_training_does_not_beat_it():
    recognizer, outcome = train(list(words(12)), replace(SMALL, frames=3000))
    assert (recognizer.head, outcome.kept) == (None, "pretrained")
    assert outcome.held_back
    assert train(list(words(3)))[0].head is None


def test_training_is_seeded_and_a_second_run_computes_no_features(monkeypatch):
    samples, effort = list(words(32, str.upper)), replace(SMALL, distinct_frames=10**6, max_variants=1)
    first, outcome = train(samples, effort)
    assert first.head
    assert outcome.views == 32
    monkeypatch.setattr("harness.stages.heads.extraction.strips_of", lambda *_: pytest.fail("features were not cached"))
    assert identity_of(train(samples, effort)[0]) == identity_of(first) is not None


def test_a_text_too_long_for_its_image_is_counted_and_named():
    samples = list(words(3))
    samples[1][0].fields["text"] = "long " * 40
    outcome = train(samples)[1]
    assert (outcome.lines, outcome.too_long, sum(outcome.left_out.values())) == (2, ["w1"], 1)


def test_pages_give_lines_from_regions_or_from_their_text():
    lines = ["the old harbour", "opens at six"]
    pixels, regions = write_lines(lines, 1)
    samples = [
        sample_of(Record("regions", regions=regions), pixels),
        sample_of(Record("text", fields={"text": "the old harbour >xx< opens at six"}), pixels),
    ]
    with FeatureStore(PRINTED, "page", Normalization(skip=(">x<",))) as feature_store:
        assert [line.text for line in feature_store.add(samples)] == lines * 2
        assert all(line.is_view and line.learnable for line in feature_store.add(samples, variant=1))
