"""Putting the conditions on one scale and into one matrix."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Literal

import numpy as np
from scipy.linalg.blas import dnrm2

from wikimatch.embedding.mds import working_precision
from wikimatch.runtime.arrays import Floats, Integers

Between = Literal["mean", "rms", "missing"]


def root_mean_square(delta: Floats) -> float:
    """Over the entries off the diagonal that are not missing. BLAS's norm does not overflow on squares."""
    entries = delta[~np.isnan(delta)] if np.isnan(delta.max()) else delta.ravel()
    return float(dnrm2(entries) / np.sqrt(len(entries) - len(delta)))


def mean_matrix(deltas: Sequence[Floats]) -> tuple[Floats, Floats | None]:
    """The mean of the entries that are present, and how many those are if any is missing."""
    total = np.asarray(sum(deltas))
    if not np.isnan(total.max()):
        return total / len(deltas), None
    counts = np.asarray(sum(1.0 - np.isnan(delta) for delta in deltas))
    return np.nansum(deltas, axis=0) / np.where(counts, counts, np.nan), counts


def imputed(first: Floats, second: Floats, between: Between = "mean", mix: float = 0.5) -> Floats:
    """W: dissimilarities across two conditions, with the share `mix` taken from the first."""
    if between == "rms":
        return np.sqrt(mix * np.square(first) + (1 - mix) * np.square(second))
    return mix * first + (1 - mix) * second


def omnibus_matrix(deltas: Sequence[Floats], between: Between = "mean", mix: float = 0.5) -> Floats:
    """The Kn × Kn matrix with each Δk on its diagonal and W off it, so that matched points are 0 apart."""
    n_conditions, n = len(deltas), len(deltas[0])
    blocks = np.empty((n_conditions, n, n_conditions, n), working_precision(n_conditions * n))
    for k, delta in enumerate(deltas):
        blocks[k, :, k] = delta
    for a, b in combinations(range(n_conditions), 2):
        blocks[a, :, b] = blocks[b, :, a] = imputed(blocks[a, :, a], blocks[b, :, b], between, mix)
    return blocks.reshape(n_conditions * n, n_conditions * n)


def matched_entries(n_conditions: int, n: int) -> tuple[Integers, Integers]:
    """The rows and columns in an omnibus of each object's pairs of conditions, of shape (K·(K−1), n)."""
    first, second = np.array(list(permutations(range(n_conditions), 2))).T
    return first[:, None] * n + np.arange(n), second[:, None] * n + np.arange(n)
