"""P-values from held-out scores, and their adjustment for multiple tests."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError

# Scores are sums in float32, so equal ones can differ by this share of a typical one.
_ROUNDING = 1e-5


def lower_tail(scores: Floats, held_out: Floats) -> Floats:
    """Each score's rank among the sorted `held_out` ones, as a p-value.

    The score counts as one of them, and a tie counts as lower, so that no p-value is too small.
    """
    tied = scores + _ROUNDING * np.median(np.abs(held_out))
    return (1 + np.searchsorted(held_out, tied, side="right")) / (1 + len(held_out))


def upper_tail(scores: Floats, held_out: Floats) -> Floats:
    return lower_tail(-scores, -held_out[::-1])


def _holm(p_values: Floats) -> Floats:
    order, result = np.argsort(p_values), np.empty(len(p_values))
    result[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(result, 1)


class Adjustment(NamedTuple):
    title: str
    apply: Callable[[Floats], Floats]


ADJUSTMENTS = {
    "bh": Adjustment("Benjamini–Hochberg", lambda p: scipy.stats.false_discovery_control(p, method="bh")),
    "by": Adjustment("Benjamini–Yekutieli", lambda p: scipy.stats.false_discovery_control(p, method="by")),
    "holm": Adjustment("Holm", _holm),
}


def checked_adjustment(name: object) -> str:
    if (folded := str(name).lower()) not in ADJUSTMENTS:
        raise InputError(f"Unknown adjustment {name!r}. The adjustments are {', '.join(ADJUSTMENTS)}.")
    return folded


def adjusted(p_values: Floats, adjustment: str) -> Floats:
    return np.atleast_1d(ADJUSTMENTS[adjustment].apply(p_values))


def fewest_to_reject(smallest_p: float, n_tests: int, adjustment: str, alpha: float) -> int | None:
    """How many tests must reach `smallest_p` together to be rejected after adjustment. None if all are too few."""

    def are_enough(count: int) -> bool:
        return bool(adjusted(np.where(np.arange(n_tests) < count, smallest_p, 1), adjustment)[0] <= alpha)

    fewest = bisect_left(range(n_tests + 1), True, key=are_enough)
    return fewest if fewest <= n_tests else None
