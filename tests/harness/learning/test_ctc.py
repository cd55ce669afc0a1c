from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.learning.calibration import log_softmax
from harness.learning.ctc import IMPOSSIBLE, Frames, encode
from harness.learning.ctc_loss import ctc_loss
from harness.stages.backbones.printed import PRINTED
from harness.stages.decoding.decoder import Decoder
from harness.stages.decoding.language import Language
from harness.stages.decoding.ngrams import EDGE, ORDER
from harness.stages.heads.head import Head, Pass


def random_frames(seed, count=5):
    return Frames(log_softmax(np.random.default_rng(seed).normal(0, 1.5, (count, 3))), "ab")


def spelt(alphabet, *probabilities):
    """Frames from a mapping of character to probability for each; the rest is the blank's."""
    table = [[1 - sum(frame.values()), *(frame.get(letter, 0) for letter in alphabet)] for frame in probabilities]
    return Frames(np.log(np.clip(table, 1e-9, 1)), alphabet)


@given(st.integers(0, 1000))
def test_likelihoods_and_the_search_agree_with_summing_every_path(seed):
    frames, sums = random_frames(seed), Counter()
    for path in product(range(3), repeat=5):
        text = "".join(" ab"[label] for label, _ in groupby(path) if label)
        sums[text] += np.exp(frames.log_probs[range(5), path].sum())
    assert np.exp(frames(list(sums))) == pytest.approx(list(sums.values()))
    assert Decoder().decode(frames).text == sums.most_common(1)[0][0]


def test_texts_that_cannot_fit_or_be_spelt_are_unlikely_but_finite():
    frames = random_frames(0)
    assert frames(["aaaa"])[0] == IMPOSSIBLE
    assert IMPOSSIBLE < frames(["aÔ"])[0] < frames(["ab"])[0]
    assert IMPOSSIBLE < random_frames(1, 2000)(["ab" * 400])[0] < -100


def test_alignment_keeps_a_doubled_letter_apart():
    frames = spelt("ab", {"a": 0.9}, {"a": 0.9}, {}, {"a": 0.9}, {}, {"b": 0.9})
    assert frames.align("aab").tolist() == [[0, 2], [3, 4], [5, 6]]


def test_the_loss_and_its_gradient():
    logits = np.random.default_rng(0).normal(size=(12, 3))
    starts, lengths, texts = np.array([0, 7]), np.array([7, 5]), ["abba", "b"]

    def loss(logits):
        return ctc_loss(np.exp(log_softmax(logits)), starts, lengths, [encode(text, "ab") for text in texts])

    losses, expected = loss(logits)
    assert losses[0] == pytest.approx(-Frames(log_softmax(logits[:7]), "ab")(["abba"])[0])
    nudge = np.random.default_rng(1).normal(size=logits.shape) * 1e-6
    slope = ((np.exp(log_softmax(logits)) - expected) * nudge).sum()
    assert loss(logits + nudge)[0].sum() - losses.sum() == pytest.approx(slope, rel=1e-3)


def test_the_heads_gradients_and_that_lines_do_not_see_each_other():
    random = np.random.default_rng(0)
    features, real = random.normal(size=(13, PRINTED.width)), np.array([[1.0]] * 5 + [[0.0]] * 4 + [[1.0]] * 4)
    head = Head.new(PRINTED, "ab", features, 8, 5, random)
    head.weights.update({name: random.normal(0, 0.2, array.shape) for name, array in head.weights.items()})
    run, direction = Pass(head, features, real), random.normal(size=(13, 3))
    assert run.correction[9:] == pytest.approx(Pass(head, features[9:], real[9:]).correction)
    for name, gradient in run.gradients(direction).items():
        nudge = random.normal(size=gradient.shape) * 1e-7
        head.weights[name] += nudge
        change = ((Pass(head, features, real).correction - run.correction) * direction).sum()
        head.weights[name] -= nudge
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_language_model_settles_a_doubtful_letter_and_leaves_a_clear_one():
    language = Language(Language.of(["cat", "a cat", "cats"]).counts, 0.5, 1.0)
    doubtful = spelt("acot", {"c": 0.99}, {"o": 0.55, "a": 0.44}, {"t": 0.99})
    assert Decoder().decode(doubtful).text == "cot"
    read = Decoder(language).decode(doubtful)
    assert (read.text, read.alternatives[0][0]) == ("cat", "cot")
    assert read.confidences[1] < read.confidences[0]
    assert Decoder(language).decode(spelt("acot", {"c": 0.99}, {"o": 0.999, "a": 0.001}, {"t": 0.99})).text == "cot"
    assert sum(language.probability(EDGE * (ORDER - 2) + "c" + letter) for letter in "acots " + EDGE) <= 1


def test_calibration_tempers_an_overconfident_reader():
    sure = spelt("ab", {"a": 0.999}, {"b": 0.999}, {"a": 0.999})
    read = Decoder().calibrated([(sure, "aba")] * 140 + [(sure, "abb")] * 60).decode(sure)
    assert read.confidence == pytest.approx(0.7, abs=0.05)
    assert np.mean(read.confidences) == pytest.approx(0.9, abs=0.05)
