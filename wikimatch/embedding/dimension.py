"""Zhu and Ghodsi's choice of dimension: the elbows of a scree plot, by profile likelihood."""

from collections.abc import Sequence

import numpy as np

from wikimatch.embedding.classical import inner_products, significant
from wikimatch.embedding.eigen import approximate_top_eigenpairs
from wikimatch.embedding.mds import filled
from wikimatch.embedding.omnibus import omnibus_matrix
from wikimatch.runtime.arrays import Floats

# The elbows move with the length of the scree, so it is fixed.
_SCREE_LENGTH = 100
_DEPTH = 10


def zhu_ghodsi(scree: Floats, n_elbows: int) -> list[int]:
    """Up to `n_elbows` elbows of decreasing values, each as the number of values before it.

    Two normal groups with one variance are likeliest where their pooled sum of squares is least.
    Each later elbow is sought among the values after the one before.
    """
    elbows = [0]
    while len(elbows) <= n_elbows and len(rest := scree[elbows[-1] :]):
        spreads = [_sum_of_squares(rest[:cut]) + _sum_of_squares(rest[cut:]) for cut in range(1, len(rest) + 1)]
        elbows.append(elbows[-1] + 1 + int(np.argmin(spreads)))
    return elbows[1:]


def elbow_dimension(deltas: Sequence[Floats], elbow: int, random: np.random.RandomState) -> int:
    """The dimension at that elbow of the square roots of the omnibus's top positive eigenvalues."""
    products = inner_products(omnibus_matrix([filled(delta) for delta in deltas]))
    count = min(_SCREE_LENGTH, len(deltas[0]) - 1)
    values = significant(approximate_top_eigenpairs(products, count, random, depth=_DEPTH)[0], products.dtype)
    return zhu_ghodsi(np.sqrt(values[values > 0]), elbow)[-1]


def _sum_of_squares(values: Floats) -> float:
    return float(len(values) * values.var()) if len(values) else 0.0
