import onnxruntime
from rapidfuzz.distance import Levenshtein

from harness.stages.backbones import graphs
from harness.stages.neural import pretrained
from harness.synth import make_mail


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
