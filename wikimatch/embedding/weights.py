"""Checking the weights that a user gives."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError


def checked_w(w: object) -> float:
    if not (isinstance(w, Real) and 0 < float(w) < 1):
        raise InputError(f'w must lie strictly between 0 and 1, or be "auto", not {w!r}.')
    return float(w)


def checked_per_object(values: ArrayLike | None, default: float, n: int, name: str) -> Floats:
    array = _checked_numbers(default if values is None else values, name)
    if array.shape not in ((), (n,)):
        raise InputError(f"{name} must be one number, or one for each of the {n} objects, not of shape {array.shape}.")
    return np.broadcast_to(array, n)


def checked_weight_matrix(weights: ArrayLike, n_conditions: int, n: int) -> Floats:
    matrix, size = _checked_numbers(weights, "weights"), n_conditions * n
    if matrix.shape != (size, size):
        raise InputError(f"weights must have the omnibus's shape, ({size}, {size}), not {matrix.shape}.")
    if not np.allclose(matrix, matrix.T, rtol=1e-5, atol=0):
        raise InputError("weights must be symmetric.")
    np.fill_diagonal(matrix, 0)
    return matrix


def check_connected(weights: Floats, n: int) -> None:
    """A group of points with no weight to the rest could lie anywhere."""
    n_groups, groups = connected_components(weights > 0, directed=False)
    if n_groups > 1:
        condition, row = divmod(int(np.argmax(groups == np.bincount(groups).argmin())), n)
        raise InputError(
            f"The weights leave object {row} of condition {condition} unconnected: the points fall into "
            f"{n_groups} groups with no weighted dissimilarity between them."
        )


def _checked_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite.")
    if (array < 0).any():
        raise InputError(f"{name} must not be negative, and {array.min():g} is.")
    return array
