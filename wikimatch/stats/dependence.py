"""A permutation test of whether two sets of dissimilarities among the same objects are related."""

from itertools import count
from math import factorial

import numpy as np
import scipy

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.progress import Progress, silent

FEWEST_OBJECTS = 4
_PERMUTATIONS_HELD = 100


def distance_correlation_test(
    first: Floats, second: Floats, permutations: int, seed: int, progress: Progress = silent
) -> tuple[float, float, int]:
    """The bias-corrected distance correlation, its one-sided p-value, and the number of pairings that gave it.

    That number counts the true pairing. It is n! if that is no more than `permutations`, and the test is then exact.
    """
    one, other, tried = _standardised(first), _standardised(second), count()

    def correlation(order: Integers) -> float:
        progress("Permuting", next(tried), permutations + 1)
        return float(np.vdot(one, other.take(order, axis=0).take(order, axis=1)))

    result = scipy.stats.permutation_test(
        (np.arange(len(one)),),
        # Rounded, so that pairings which differ only among equal objects tie.
        lambda order: round(correlation(order), 12),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=permutations,
        batch=_PERMUTATIONS_HELD,
        random_state=np.random.default_rng(seed),
    )
    is_exact = factorial(len(one)) <= permutations
    return float(result.statistic), float(result.pvalue), len(result.null_distribution) + (not is_exact)


def _standardised(delta: Floats) -> Floats:
    """Székely and Rizzo's U-centring, at length 1. It takes out how far each object is from all the others."""
    n, scaled = len(delta), delta / (delta.max() or 1)
    np.fill_diagonal(scaled, 0)
    sums = scaled.sum(axis=0)
    scaled -= np.add.outer(sums, sums) / (n - 2) - sums.sum() / ((n - 1) * (n - 2))
    np.fill_diagonal(scaled, 0)
    length = np.linalg.norm(scaled)
    return scaled / length if length > 1e-9 else np.zeros_like(scaled)
