"""The papers' test. The null hypothesis is "matched", and a large distance rejects it."""

from math import ceil

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.stats.intervals import weighted_quantile
from wikimatch.stats.ranks import tie_limit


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
    return np.diag(distances), distances[~np.eye(len(distances), dtype=bool)]


def resampled_power(distances: Floats, alpha: float, weights: Floats, prior: Floats) -> Floats:
    """The power under each row of `weights`, which reweights the critical value and the rejections.

    `prior` weights a best and a worst pair. Without them the critical value could never pass the
    largest distance seen, and intervals from a few dozen pairs would be far too narrow.
    """
    z = len(distances)
    if (order := float(_order(alpha, z))) > z:
        return np.zeros(len(weights))
    matched = np.append(np.diag(distances), [np.diag(distances).min(), np.inf])
    critical = weighted_quantile(matched, np.hstack([weights, prior]), (order - 0.5) / z)
    power = np.empty(len(weights))
    for value in np.unique(critical):
        rejected = distances > tie_limit(value)
        np.fill_diagonal(rejected, False)
        chosen = weights[critical == value].astype(np.float64)
        n_unmatched = chosen.sum(axis=1) ** 2 - np.square(chosen).sum(axis=1)
        power[critical == value] = np.einsum("ij,ij->i", chosen @ rejected, chosen) / n_unmatched
    return np.minimum((z * power + prior[:, 0]) / (z + prior.sum(axis=1)), 1)
