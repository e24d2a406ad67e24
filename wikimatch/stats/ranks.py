"""Where the true match comes among the candidates."""

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.intervals import weighted_quantile

# Identical documents can land a rounding error apart, and must still tie.
_TIE = 1e-9


def tie_limit(distances: Floats) -> Floats:
    """The largest distance that still ties with each of these."""
    return distances + _TIE * (1 + np.abs(distances))


def true_match_ranks(distances: Floats) -> Integers:
    """The rank from 1 of candidate i for query i. A tie counts against the true match."""
    return np.count_nonzero(distances <= tie_limit(np.diag(distances))[:, None], axis=1)


def rank_metrics(ranks: Integers, reverse_ranks: Integers, objects: Integers, weights: Floats) -> dict[str, Floats]:
    """Each metric under each row of `weights`. Rank i belongs to the object in column `objects[i]`."""
    values, bins = np.unique(ranks, return_inverse=True)
    # Tallied by object first, so that memory does not grow with the number of repeats.
    tallies = sparse.csr_array((np.ones(len(ranks)), (objects, bins)), shape=(weights.shape[1], len(values)))
    histograms = weights @ tallies
    mutual = np.bincount(objects, (ranks == 1) & (reverse_ranks == 1), weights.shape[1])
    sums = {
        "p_at_1": histograms @ (values == 1),
        "p_at_10": histograms @ (values <= 10),
        "mrr": histograms @ (1 / values),
        "mutual": weights @ mutual,
    }
    # The two middle ranks of an even number are averaged, as is usual.
    middles = [weighted_quantile(values, histograms, 0.5 + nudge) for nudge in (-1e-9, 1e-9)]
    means = {name: np.minimum(total / histograms.sum(axis=1), 1) for name, total in sums.items()}
    return {**means, "median_rank": np.mean(middles, axis=0)}


def chance_metrics(n_candidates: int) -> dict[str, float]:
    """What random distances would score."""
    return {
        "p_at_1": 1 / n_candidates,
        "p_at_10": min(10 / n_candidates, 1),
        "mrr": float(np.mean(1 / np.arange(1, n_candidates + 1))),
        "mutual": 1 / (2 * n_candidates - 1),
        "median_rank": (n_candidates + 1) / 2,
    }
