import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from curate.splits.assignment import FREE, Problem, assign

USUAL = np.array([0.7, 0.15, 0.15])


def problem(counts, shares=USUAL, **options):
    counts = np.array(counts, float)
    return Problem(counts.sum(axis=1), csr_array(counts), np.array(shares), **options)


def test_every_fold_gets_one_writer_of_each_country_whatever_the_seed():
    for seed in range(50):
        folds = assign(problem([[5, 0]] * 3 + [[0, 5]] * 3, [1 / 3] * 3, training=None), seed)
        assert sorted(folds[:3]) == sorted(folds[3:]) == [0, 1, 2]


def test_training_holds_every_class_before_sizes_are_met():
    parts = assign(problem([[7, 0, 0], [0, 2, 0], [0, 0, 2], [1, 0, 0], [1, 0, 0]]))
    assert parts[1] == parts[2] == 0
    assert set(parts) == {0, 1, 2}


def test_no_part_is_empty_even_if_every_unit_has_a_class_of_its_own():
    assert sorted(np.bincount(assign(problem(np.eye(5))))) == [1, 1, 3]


@pytest.mark.parametrize("folds", [20, 40])
def test_many_folds_of_unequal_writers_are_never_empty(folds):
    counts = np.random.default_rng(0).integers(1, 60, (40, 1))
    sizes = np.bincount(assign(problem(counts, [1 / folds] * folds, training=None)), counts[:, 0], folds)
    assert sizes.min() > (0.7 * sizes.mean() if folds == 20 else 0)


def test_a_class_of_two_units_is_in_two_folds():
    counts = np.hstack([np.ones((40, 1)), np.repeat(np.eye(20), 2, axis=0)])
    folds = assign(problem(counts, [0.5, 0.5], training=None))
    assert (folds[::2] != folds[1::2]).all()


@pytest.mark.parametrize("writers", [60, 2000])
def test_sizes_and_class_shares_come_close(writers):
    random = np.random.default_rng(0)
    counts = random.poisson(8, (writers, 12)) * (random.random((writers, 12)) < 0.3)
    counts[:, 0] += 1
    parts = assign(problem(counts))
    held = np.array([counts[parts == part].sum(axis=0) for part in range(3)])
    assert np.abs(held.sum(axis=1) / counts.sum() - USUAL).max() < 0.005
    assert np.abs(held / counts.sum(axis=0) - USUAL[:, None]).max(axis=0).mean() < 2 / writers


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 9), st.integers(FREE, 2)), min_size=1, max_size=9))
def test_fixed_units_stay_and_the_rest_get_parts(units):
    fixed = np.array([unit[2] for unit in units])
    parts = assign(problem([unit[:2] for unit in units], fixed=fixed))
    assert set(parts) <= {0, 1, 2}
    assert (parts == fixed)[fixed != FREE].all()
