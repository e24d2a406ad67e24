"""The papers' three mean squared errors of an embedding."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wikimatch.embedding.mds import split_missing, working_precision
from wikimatch.embedding.omnibus import imputed
from wikimatch.embedding.stress import stress_between
from wikimatch.runtime.arrays import Floats


class EmbeddingErrors(NamedTuple):
    fidelity: Floats  # (K,)
    commensurability: Floats  # (K, K)
    separability: Floats  # (K, K)


def embedding_errors(clouds: Floats, deltas: Sequence[Floats]) -> EmbeddingErrors:
    """Measured alike for every method: against each Δk, against 0, and against (Δk + Δl)/2."""
    n_conditions, n, _ = clouds.shape
    compact = [delta.astype(working_precision(n), copy=False) for delta in deltas]
    commensurability = np.square(clouds[:, None] - clouds).sum(axis=3).mean(axis=2)
    fidelity = [fidelity_error(cloud, delta) for cloud, delta in zip(clouds, compact, strict=True)]
    separability = np.zeros((n_conditions, n_conditions))
    for a, b in combinations(range(n_conditions), 2):
        error = _mean_error(clouds[a], clouds[b], imputed(compact[a], compact[b]), n * commensurability[a, b])
        separability[a, b] = separability[b, a] = error
    return EmbeddingErrors(np.array(fidelity), commensurability, separability)


def fidelity_error(cloud: Floats, delta: Floats) -> float:
    return _mean_error(cloud, cloud, delta, 0)


def _mean_error(first: Floats, second: Floats, delta: Floats, on_diagonal: float) -> float:
    targets, observed = split_missing(delta, delta.dtype.type)
    n_entries = (targets.size if observed is None else np.count_nonzero(observed)) - len(targets)
    return max(stress_between(first, second, targets, observed) - on_diagonal, 0) / max(n_entries, 1)
