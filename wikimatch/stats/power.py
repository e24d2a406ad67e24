"""The papers' test. The null hypothesis is "matched", and a large distance rejects it."""

from collections.abc import Mapping
from math import ceil
from numbers import Real

import numpy as np
import scipy

from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.intervals import weighted_quantile
from wikimatch.stats.ranks import tie_limit

CURVE_ALPHAS = np.linspace(0, 1, 401)


def checked_alpha(alpha: object) -> float:
    if not (isinstance(alpha, Real) and 1e-9 < float(alpha) < 1):
        raise InputError(f"alpha must lie between 0 and 1, like 0.05, not {alpha!r}.")
    return float(alpha)


def fewest_matched_pairs(alpha: float) -> int:
    """With fewer held-out pairs than this, no critical value keeps the level α."""
    return max(ceil(1 / alpha - 1e-9) - 1, 2)


def _order(alpha: Floats | float, n_matched: int) -> Floats:
    """A new matched pair exceeds the k-th smallest of z distances with probability 1 − k/(z+1)."""
    return np.maximum(np.ceil((1 - np.asarray(alpha)) * (n_matched + 1) - 1e-9), 1)


def power_curve(matched: Floats, unmatched: Floats, alphas: Floats) -> Floats:
    """At each α, the share of `unmatched` distances above the critical value that `matched` give."""
    critical = np.append(np.sort(matched), np.inf)[_order(alphas, len(matched)).astype(int) - 1]
    return 1 - np.searchsorted(np.sort(unmatched), tie_limit(critical), side="right") / len(unmatched)


def matched_and_unmatched(distances: Floats) -> tuple[Floats, Floats]:
    """The diagonal, and the rest. NaN marks an unmatched pair that was not tested."""
    return np.diag(distances), distances[_tested_unmatched(distances)]


def _tested_unmatched(distances: Floats) -> Bools:
    return ~np.eye(len(distances), dtype=bool) & ~np.isnan(distances)


def tuple_distances(between: Mapping[tuple[int, int], Floats], n_conditions: int) -> Floats:
    """Entry (i, j) is the root mean square distance within object i's tuple, with one member taken from j.

    That is the hardest alternative, and which member it is goes round in turn. `between[a, b]` holds the
    distances from condition a's objects to condition b's.
    """
    z = len(next(iter(between.values())))
    replaced = np.add.outer(np.arange(z), np.arange(z)) % n_conditions
    squares = np.zeros((z, z))
    for (a, b), distances in between.items():
        untouched = np.diag(distances)[:, None]
        squares += np.square(np.where(replaced == a, distances.T, np.where(replaced == b, distances, untouched)))
    return np.sqrt(squares / len(between))


def resampled_power(distances: Floats, alpha: float, weights: Floats, prior: Floats) -> Floats:
    """The power under each row of `weights`, which reweights the critical value and the rejections.

    `prior` weights a best and a worst pair. Without them the critical value could never pass the
    largest distance seen, and intervals from a few dozen pairs would be far too narrow. The worst pair lies
    beyond that distance by an exponential amount, whose mean is that of the largest distances' excesses.
    """
    z = len(distances)
    if (order := float(_order(alpha, z))) > z:
        return np.zeros(len(weights))
    matched = np.append(np.diag(distances), [np.diag(distances).min(), np.inf])
    critical = weighted_quantile(matched, np.hstack([weights, prior]), (order - 0.5) / z)
    tail, n_beyond = np.sort(np.diag(distances))[-max(z // 5, 5) :], int(np.isinf(critical).sum())
    excesses = -np.log((np.arange(n_beyond) + 0.5) / max(n_beyond, 1)) * np.mean(tail[1:] - tail[0])
    critical[np.isinf(critical)] = tail[-1] + excesses
    tested, weights = _tested_unmatched(distances), weights.astype(np.float64)
    power = 1 / np.einsum("ij,ij->i", weights @ tested, weights)

    def rejected_weight(value: Floats) -> Floats:
        chosen = weights[critical == value]
        return np.einsum("ij,ij->i", chosen @ (tested & (distances > tie_limit(value))), chosen)

    values = list(np.unique(critical))
    for value, rejected in zip(values, in_threads(rejected_weight, values), strict=True):
        power[critical == value] *= rejected
    return np.minimum((z * power + prior[:, 0]) / (z + prior.sum(axis=1)), 1)


def sign_test(first: Floats, second: Floats) -> float:
    """Adali and Priebe's one-sided p-value for "the first test is no better than the second".

    The arrays hold each test's share of right decisions on the same pairs, in independent replicates.
    One is larger exactly when that test alone was right more often. Ties say nothing, and are left out.
    """
    if np.shape(first) != np.shape(second) or np.isnan([first, second]).any():
        raise InputError("The sign test takes two arrays of one length, with no NaN.")
    differences = np.round(np.subtract(first, second), 12)
    return float(scipy.stats.binom.sf(np.count_nonzero(differences > 0) - 1, np.count_nonzero(differences), 0.5))
