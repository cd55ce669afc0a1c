import json

import numpy as np
import pytest

from curate.core.errors import CurateError
from curate.core.records import Record
from curate.countries import codes
from harness.mail import MailModel, train_mail
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.fitting import Pieces, learn
from harness.synth import make_mail


def simulated(count, seed):
    """Name evidence that is twice as sure of itself as it should be, about 20 equally likely countries."""
    rng = np.random.default_rng(seed)
    true = rng.integers(0, 20, count)
    ratios = np.zeros((count, 3, len(codes())), np.float16)
    ratios[:, 0, :20] = 30 + 2 * 3.5 * (rng.normal(size=(count, 20)) + 3.5 * np.eye(20)[true])
    return [Evidence(own, {}, {"lines": 3}) for own in ratios], true


@pytest.fixture(scope="module")
def from_faulty_labels():
    evidence, true = simulated(3000, 0)
    rng = np.random.default_rng(1)
    labels = np.where(rng.random(3000) < 0.1, (true + rng.integers(1, 20, 3000)) % 20, true)
    return learn(Pieces.of(evidence), labels, np.arange(3000) % 5, "k")


def test_confidence_is_calibrated_despite_wrong_labels(from_faulty_labels):
    evidence, true = simulated(3000, 2)
    probabilities = np.array([*from_faulty_labels.probabilities(Pieces.of(evidence))])
    assert from_faulty_labels.noise_rate == pytest.approx(0.1, abs=0.02)
    assert probabilities.max(1).mean() == pytest.approx((probabilities.argmax(1) == true).mean(), abs=0.015)


@pytest.mark.parametrize("rate", [0.01, 0.03])
def test_the_threshold_holds_the_chosen_error_rate(from_faulty_labels, rate):
    evidence, true = simulated(4000, 3)
    probabilities = np.array([*from_faulty_labels.probabilities(Pieces.of(evidence))])
    accepted = probabilities.max(1) >= MailModel(from_faulty_labels, rate).threshold
    assert (probabilities.argmax(1) != true)[accepted].mean() == pytest.approx(rate, rel=0.5)


def test_pieces_keep_their_own_values_where_others_lack_a_feature():
    nothing = np.zeros((3, len(codes())), np.float16)
    features = [{"lines": "4"}, {}, {"gap": "1", "lines": None}, {"lines": "5", "theirs": "X"}, {"lines": "4"}]
    pieces = Pieces.of(Evidence(nothing, own) for own in features)
    assert pieces.names == ("lines", "gap", "theirs")
    assert pieces.coded.tolist() == [[1, 0, 0], [0, 0, 0], [0, 3, 0], [2, 0, 4], [1, 0, 0]]


def test_a_trained_model_survives_its_file_and_routes_a_country_that_it_never_saw(pipeline, written):
    samples = [piece.sample() for piece in make_mail(24, countries=["FR", "JP"], writers=6, faults=False)]
    model = train_mail(lambda: samples, pipeline, features="twelve")
    arrays, meta = model.state()
    loaded = MailModel.from_state(arrays, json.loads(json.dumps(meta)))
    assert set(loaded.counts) == {"FR", "JP"} and sum(loaded.counts.values()) == 24
    pixels = written("Ana Lopez|Arequipa|PERU")
    reading = loaded.read(pixels, pipeline)
    assert reading == model.read(pixels, pipeline)
    assert (reading.country, reading.stages["mail"]["reader"]) == ("PE", "PE")
    assert reading.stages["mail"]["bayes"] in ("FR", "JP")
    with pytest.raises(ValueError, match="counts"):
        MailModel.from_state(arrays | {"counts": arrays["counts"][1:]}, meta)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_vectors_alone_train_naive_bayes(pipeline, count):
    rows = [("ZA", "7 9 4 10 S A 11"), ("AU", "6 4 3 4 A A 9")] * 6
    samples = [(Record(str(n), fields={"country": c}, vector=tuple(v.split())), None) for n, (c, v) in enumerate(rows)]
    model = train_mail(lambda: samples[:count], pipeline)
    assert model.read_vector(["5", "?", "4", "10", "s", "A", "11"]).stages["mail"]["bayes"] == "ZA"
    assert model.read_vector(()).rejected


@pytest.mark.parametrize("options", [{}, {"features": "some"}, {"m": "x"}, {"error_rate": 5}])
def test_nothing_to_learn_and_bad_options_are_errors(pipeline, options):
    with pytest.raises(CurateError):
        train_mail(lambda: [], pipeline, **options)
