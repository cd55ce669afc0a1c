from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.stages.classic.lattice import Lattice


def random_lattice(pieces, seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random((pieces, 2, 2))
    probabilities[0, 1] = 0
    return Lattice("ab", probabilities, rng.random(pieces) / 10, np.zeros(pieces))


def ways(lattice, end):
    """Every (text, weight) of the first pieces, by brute force."""
    if not end:
        return [("", 1.0)]
    found = [(text, weight * lattice.strays[end - 1]) for text, weight in ways(lattice, end - 1)]
    for more, label in product(range(min(2, end)), range(2)):
        step = lattice.probabilities[end - 1, more, label]
        found += [(text + "ab"[label], weight * step) for text, weight in ways(lattice, end - 1 - more)]
    return found


@given(st.integers(1, 4), st.integers(0, 99))
def test_likelihoods_and_alignments_match_brute_force(pieces, seed):
    lattice = random_lattice(pieces, seed)
    every = ways(lattice, pieces)
    total, texts = sum(weight for _, weight in every), sorted({text for text, _ in every})
    summed = [sum(weight for way, weight in every if way == text) / total for text in texts]
    assert np.exp(lattice(texts)) == pytest.approx(summed, abs=1e-4)
    best_text, best = max(every, key=lambda way: way[1])
    runs, weight = lattice.align(best_text)
    assert weight == pytest.approx(np.log(best / total))
    assert (runs[1:, 0] >= runs[:-1, 1]).all()
    assert lattice.posteriors[-1].sum() + lattice._even.strays[-1] == pytest.approx(1)


def test_a_space_goes_where_the_gap_is():
    probabilities = np.zeros((3, 2, 2))
    probabilities[[0, 1, 2], 0, [0, 1, 0]] = 1
    lattice = Lattice("ab", probabilities, np.full(3, 1e-9), np.array([0.1, 0.8, 0]))
    assert np.exp(lattice(["ab a", "aba", "a ba"])) == pytest.approx([0.72, 0.18, 0.02], abs=1e-4)
    assert lattice.align("ab a")[0].tolist() == [[0, 1], [1, 2], [2, 2], [2, 3]]


def test_any_string_has_a_finite_likelihood_even_on_a_long_line():
    lattice = random_lattice(400, 0)
    scores = lattice(["", "Ж", "ab" * 150, "a" * 2000])
    assert np.isfinite(scores).all()
    assert scores.argmax() == 2
