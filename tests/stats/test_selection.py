import numba
import numpy as np

from wikimatch.stats.selection import move_smallest_first, stable_order


def test_selection_breaks_ties_as_saved_models_expect():
    argpartition = numba.njit(lambda values, count: np.argpartition(values, count))
    random = np.random.default_rng(0)
    for size in range(1, 200):
        values = random.integers(0, 8, size).astype(np.float32)
        count = int(random.integers(size))
        positions = np.arange(size)
        move_smallest_first(positions, values, count)
        assert positions.tolist() == argpartition(values, count).tolist()


def test_equal_keys_keep_their_order():
    keys = np.random.default_rng(0).integers(0, 10, 500).astype(np.int32)
    assert stable_order(keys, 10).tolist() == np.argsort(keys, kind="stable").tolist()
    assert not len(stable_order(keys[:0], 10))
