"""Putting the conditions on one scale and into one matrix."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg.blas import dnrm2

from wikimatch.arrays import Floats
from wikimatch.embedding.mds import working_precision


def root_mean_square(delta: Floats) -> float:
    """Over the entries off the diagonal. BLAS's norm does not overflow on squares."""
    n = len(delta)
    return float(dnrm2(delta.ravel()) / np.sqrt(n * (n - 1)))


def omnibus_matrix(deltas: Sequence[Floats]) -> Floats:
    """The Kn × Kn matrix whose block (k, l) is (Δk + Δl)/2, so that matched points are 0 apart."""
    n_conditions, n = len(deltas), len(deltas[0])
    dtype = working_precision(n_conditions * n)
    halves = [np.multiply(delta, 0.5, dtype=dtype) for delta in deltas]
    blocks = np.empty((n_conditions, n, n_conditions, n), dtype)
    for row, column in product(range(n_conditions), repeat=2):
        np.add(halves[row], halves[column], out=blocks[row, :, column])
    return blocks.reshape(n_conditions * n, n_conditions * n)
