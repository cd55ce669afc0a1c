import numpy as np
import pytest

from curate.core.records import Record
from harness.learning.folds import FOLDS, Unit, folds_of, held_back, unit_of


def is_whole(keys, folds):
    return len(set(zip(keys, folds, strict=True))) == len(set(keys))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("writers", [1, 3, 30])
def test_folds_keep_writers_whole_or_else_duplicates(seed, writers):
    pieces = np.random.default_rng(seed).integers(0, 300, 500).tolist()
    units = [Unit(piece % writers, piece) for piece in pieces]
    folds = folds_of(units, seed)
    assert set(folds) == set(range(FOLDS))
    assert is_whole(pieces, folds) and is_whole([unit.whole for unit in units], folds) == (writers >= FOLDS)

    held, level = held_back([unit[:2] for unit in units], 0.2, seed)
    assert level == (writers == 1) and is_whole([unit[level] for unit in units], held)
    assert 0.1 <= held.mean() <= 0.5


def test_nothing_is_held_back_from_what_cannot_be_divided():
    assert not held_back([("a", 1)] * 9, 0.25, 0)[0].any()
    assert not len(held_back([], 0.25, 0)[0])


def test_the_stores_units_go_before_a_records_own_groups():
    rescan = Record("b", image="key")
    assert unit_of(rescan, None) == Unit("key", "key", False)
    assert unit_of(rescan, None, {"b": Unit(0, 0)}) == Unit(0, 0)
