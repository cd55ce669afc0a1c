import numpy as np
import pytest

from curate.core.errors import CurateError
from curate.core.records import Record
from harness.stages.backbones.handwriting import HANDWRITING
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.fitting import Effort
from harness.stages.heads.head import shipped_head
from harness.stages.neural.training import train_recognizer
from harness.synth import sample_of, write_lines
from tests.harness.stages.neural.test_handwriting import typed

torch = pytest.importorskip("torch", reason="the `torch` extra is not installed")
from harness.stages.fine_tuning.fitting import Reader  # noqa: E402
from harness.stages.fine_tuning.tuning import fine_tune  # noqa: E402


@pytest.fixture
def store():
    texts = ["milk park", "king lake", "kite bank", "dark oak"] * 2
    records = [Record(str(number), fields={"text": text.replace("k", "ж")}) for number, text in enumerate(texts)]
    with FeatureStore(HANDWRITING, keeps_strips=True) as features:
        features.add(sample_of(records[number], write_lines(text, number)[0]) for number, text in enumerate(texts))
        yield features


def test_pytorch_and_onnx_runtime_compute_the_same_network(store):
    head, line, cpu = shipped_head(HANDWRITING, "a"), store.lines[0], torch.device("cpu")
    reader = Reader(HANDWRITING.weights, head.arrays(), head.dilations, cpu)
    with torch.no_grad():
        exact = reader.log_probs(1 - torch.tensor(store.strip(line).pixels)[None, :, :, None] / 255)[0].exp().numpy()
    assert np.exp(head.frames(store.features(line)).log_probs[:, : exact.shape[1]]) == pytest.approx(exact, abs=0.2)
    for name, own in reader.arrays()[0].items():
        assert own == pytest.approx(HANDWRITING.weights[name].astype(np.float32), abs=1e-3, rel=1e-3)


def test_the_whole_network_learns_a_new_character(store):
    start = shipped_head(HANDWRITING, "".join(line.text for line in store.lines))
    head = fine_tune(store, store.lines, 0, Effort(frames=700), start)
    assert head.backbone != HANDWRITING
    readings = [head.frames(head.backbone.features(store.strip(line))).best_path() for line in store.lines]
    assert sum("ж" in reading for reading in readings) >= 6


def test_a_fit_that_diverges_says_so(store, monkeypatch):
    monkeypatch.setattr("harness.stages.fine_tuning.tuning.MIN_STEPS", 3)
    start = shipped_head(HANDWRITING, "".join(line.text for line in store.lines))
    with pytest.raises(CurateError, match="diverged"):
        fine_tune(store, store.lines, 0, Effort(frames=30, rate=1e9), start)


def test_fine_tuning_must_beat_the_reader_that_would_be_kept(monkeypatch):
    monkeypatch.setattr("harness.stages.fine_tuning.tuning.MIN_STEPS", 2)
    samples = [
        sample_of(Record(text, fields={"text": text}), typed(text)) for text in map("Total {}.50".format, range(9))
    ]
    recognizer, outcome = train_recognizer(lambda: samples, effort=Effort(frames=30), fine_tune=True)
    assert (outcome.pretrained_cer, outcome.kept, recognizer.head) == (0, "pretrained", None)
