"""Dissimilarities between distributions, such as word histograms."""

from typing import Any

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import products, transposed


def alpha_divergence(first: Any, second: Any, alpha: float) -> Floats:
    """The root of the symmetrised α-divergence, from each row of `first` to each row of `second`.

    Rows are counts or probabilities, dense or sparse. With 0 < α < 1 it stays finite where one has a 0:
    D = (1 − Σ (p^α·q^(1−α) + q^α·p^(1−α))/2) / (α·(1−α)).
    """
    if not 0 < alpha < 1:
        raise InputError(f"The α of a divergence must lie between 0 and 1, not {alpha}.")
    p, q = (sparse.csr_matrix(rows, dtype=np.float64) for rows in (first, second))
    if p.shape[1] != q.shape[1] or not all(np.isfinite(rows.data).all() and rows.min() >= 0 for rows in (p, q)):
        raise InputError("A divergence takes rows of one length, with finite counts or probabilities from 0.")
    p, q = (sparse.diags(1 / np.maximum(rows.sum(axis=1).A1, 1e-300)) @ rows for rows in (p, q))
    overlap = sum(products(p.power(a), transposed(q.power(1 - a))) for a in (alpha, 1 - alpha)) / 2
    # The root would blow the rounding error of equal rows up to 1e-8.
    return np.sqrt(np.where(overlap < 1 - 1e-13, 1 - overlap, 0) / (alpha * (1 - alpha)))


def hellinger(first: Any, second: Any) -> Floats:
    """The Hellinger distance, from 0 to 1, which is the case α = ½."""
    return alpha_divergence(first, second, 0.5) / 2


def parse_divergence(name: str, default: str) -> float | None:
    """The α that a dissimilarity's name stands for, or None for the `default` one."""
    kind, _, alpha = name.strip().lower().partition(":")
    if not alpha and kind in (default, "hellinger"):
        return None if kind == default else 0.5
    if kind == "divergence" and alpha.replace(".", "", 1).isdecimal() and 0 < float(alpha) < 1:
        return float(alpha)
    raise InputError(f"Unknown dissimilarity {name!r}. Use {default}, hellinger, or divergence:A with 0 < A < 1.")
