"""Where the true match comes among the candidates."""

import numpy as np

from wikimatch.arrays import Floats, Integers
from wikimatch.stats.intervals import weighted_quantile

# Identical documents can land a rounding error apart, and must still tie.
_TIE = 1e-9


def tie_limit(distances: Floats) -> Floats:
    """The largest distance that still ties with each of these."""
    return distances + _TIE * (1 + np.abs(distances))


def true_match_ranks(distances: Floats) -> Integers:
    """The rank from 1 of candidate i for query i. A tie counts against the true match."""
    return np.count_nonzero(distances <= tie_limit(np.diag(distances))[:, None], axis=1)


def rank_metrics(ranks: Integers, reverse_ranks: Integers, weights: Floats) -> dict[str, Floats]:
    """Each metric under each row of `weights`, which has a column for every rank."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    means = {
        "p_at_1": ranks == 1,
        "p_at_10": ranks <= 10,
        "mrr": 1 / ranks,
        "mutual": (ranks == 1) & (reverse_ranks == 1),
    }
    # The two middle ranks of an even number are averaged, as is usual.
    middles = [weighted_quantile(ranks, shares, 0.5 + nudge) for nudge in (-1e-9, 1e-9)]
    metrics = {name: np.round(shares @ values, 12) for name, values in means.items()}
    return {**metrics, "median_rank": np.mean(middles, axis=0)}


def chance_metrics(n_candidates: int) -> dict[str, float]:
    """What random distances would score."""
    return {
        "p_at_1": 1 / n_candidates,
        "p_at_10": min(10 / n_candidates, 1),
        "mrr": float(np.mean(1 / np.arange(1, n_candidates + 1))),
        "mutual": 1 / (2 * n_candidates - 1),
        "median_rank": (n_candidates + 1) / 2,
    }
