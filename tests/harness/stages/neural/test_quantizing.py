import string

import numpy as np
import onnxruntime
from rapidfuzz.distance import Levenshtein

from curate.imaging.clean_line import CleanLine
from harness.learning.calibration import log_softmax
from harness.stages.backbones import graphs
from harness.stages.backbones.handwriting import HANDWRITING
from harness.stages.backbones.line_normalization import Framing, strip_of
from harness.stages.heads.head import Pass, shipped_head
from harness.stages.neural import pretrained
from harness.synth import make_mail, write_lines


def test_the_8_bit_network_reads_as_well_as_the_exact_one(monkeypatch, tmp_path):
    pieces = list(make_mail(8, faults=False))

    def errors():
        return sum(Levenshtein.distance(pretrained("address").read(piece.pixels).text, piece.text) for piece in pieces)

    rounded = errors()
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    monkeypatch.setattr("harness.stages.backbones.quantizing.quantize", lambda *_: None)
    graph = graphs._prepared.__wrapped__(graphs.RECOGNIZER)["graph"].tobytes()
    assert b"DynamicQuantizeMatMul" not in graph
    exact = onnxruntime.InferenceSession(graph)
    monkeypatch.setattr(graphs, "recognizer", lambda: exact)
    assert rounded <= errors() + 0.01 * sum(len(piece.text) for piece in pieces)


def test_a_head_in_8_bits_gives_the_probabilities_that_it_was_trained_to():
    features = HANDWRITING.features(strip_of(CleanLine(write_lines("Harbour Street 12", 1)[0]), Framing()))
    head = shipped_head(HANDWRITING, string.ascii_letters)
    exact = Pass(head, features.values.astype(np.float32), np.ones((len(features.values), 1), np.float32)).correction
    read = np.exp(head.frames(features).log_probs[:, : exact.shape[1]])
    assert abs(read - np.exp(log_softmax(exact))).sum(1).mean() < 0.05
