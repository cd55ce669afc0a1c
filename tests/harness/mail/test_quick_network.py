from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from harness.synth import make_mail


def test_the_8_bit_network_reads_addresses_as_well_as_the_exact_one(pipeline):
    assert pipeline.recognizer.quick
    exact = replace(pipeline, recognizer=replace(pipeline.recognizer, quick=False))
    pieces = list(make_mail(8, faults=False))
    quick_errors, exact_errors = (
        sum(Levenshtein.distance(reader.read(piece.pixels).text, piece.text) for piece in pieces)
        for reader in (pipeline, exact)
    )
    assert quick_errors <= exact_errors + 0.01 * sum(len(piece.text) for piece in pieces)
