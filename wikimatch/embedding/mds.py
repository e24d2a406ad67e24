"""Raw-stress multidimensional scaling of one matrix."""

from numbers import Real

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.embedding.classical import classical_start
from wikimatch.embedding.solver import Solution, minimize_stress
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.errors import InputError, check_whole_number

_MOST_POINTS_IN_FLOAT64 = 1024


def working_precision(n_points: int) -> type[np.floating]:
    """float32 halves the time and memory of a large problem. A small one can afford float64."""
    return np.float64 if n_points <= _MOST_POINTS_IN_FLOAT64 else np.float32


def default_tol(n_points: int) -> float:
    """Tight where steps are cheap. On large problems it still ends below scikit-learn's SMACOF."""
    return float(np.clip(1e-3 * (n_points / 3000) ** 3, 1e-7, 1e-3))


def raw_stress_mds(
    delta: Floats, n_components: int, *, tol: float | None, max_iter: int, random: np.random.RandomState
) -> Solution:
    """Centred points of shape (n, m) whose distances fit `delta`, from a classical start."""
    if tol is not None and not (isinstance(tol, Real) and tol >= 0):
        raise InputError(f"tol must be a number from 0, not {tol!r}.")
    n = len(delta)
    delta = np.ascontiguousarray(delta, dtype=working_precision(n))
    solution = minimize_stress(
        lambda points: stress_and_gradient(points, delta),
        classical_start(delta, n_components, random),
        guttman=lambda gradient: gradient / (2 * n),
        tol=default_tol(n) if tol is None else tol,
        max_iter=check_whole_number(max_iter, "max_iter", minimum=0),
    )
    return solution._replace(points=solution.points - solution.points.mean(axis=0))
