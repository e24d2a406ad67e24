"""Raw-stress multidimensional scaling of one matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from wikimatch.embedding.classical import classical_start
from wikimatch.embedding.solver import Solution, minimize_stress
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number
from wikimatch.runtime.parallel import one_thread

_MOST_POINTS_IN_FLOAT64 = 1024


def working_precision(n_points: int) -> type[np.floating]:
    """float32 halves the time and memory of a large problem. A small one can afford float64."""
    return np.float64 if n_points <= _MOST_POINTS_IN_FLOAT64 else np.float32


def split_missing(delta: Floats, dtype: type[np.floating] = np.float64) -> tuple[Floats, Floats | None]:
    """The matrix with 0 for each NaN, and weights that leave those entries out, if there are any."""
    values = np.ascontiguousarray(delta, dtype=dtype)
    if not np.isnan(values.max()):
        return values, None
    return np.nan_to_num(values), (~np.isnan(values)).astype(dtype)


def filled(delta: Floats) -> Floats:
    """Missing entries as the mean of their row's and column's, which is good enough to start from."""
    if not np.isnan(delta.max()):
        return delta
    means = np.nanmean(delta, axis=1)
    return np.where(np.isnan(delta), (means + means[:, None]) / 2, delta)


@dataclass(frozen=True)
class StressSolver:
    """The settings that all the steps of one fit share."""

    n_components: int
    tol: float | None
    max_iter: int
    random: np.random.RandomState

    def __post_init__(self) -> None:
        check_whole_number(self.max_iter, "max_iter", minimum=0)
        if self.tol is not None and not (isinstance(self.tol, Real) and self.tol >= 0):
            raise InputError(f"tol must be a number from 0, not {self.tol!r}.")

    def embed(self, delta: Floats, weights: Floats | None = None, start: Floats | None = None) -> Solution:
        """Centred points of shape (n, m) whose distances fit `delta`, by default from a classical start."""
        n, dtype = len(delta), working_precision(len(delta))
        targets, observed = split_missing(delta, dtype)
        if start is None:
            with one_thread():  # see `minimize`
                start = classical_start(targets if observed is None else filled(delta), self.n_components, self.random)
        if weights is None:
            weights = observed
        else:
            weights = np.ascontiguousarray(weights if observed is None else weights * observed, dtype=dtype)
        # With weights SMACOF's step takes a pseudo-inverse, and its diagonal serves L-BFGS as well.
        curvature = 2 * (n if weights is None else weights.sum(axis=1, keepdims=True, dtype=np.float64))
        return self.minimize(lambda x: stress_and_gradient(x, targets, weights), start, lambda g: g / curvature)

    def minimize(
        self, objective: Callable[[Floats], tuple[float, Floats]], start: Floats, guttman: Callable[[Floats], Floats]
    ) -> Solution:
        # Tight where steps are cheap. On large problems it still ends below scikit-learn's SMACOF.
        by_size = float(np.clip(1e-3 * (start.size / self.n_components / 3000) ** 3, 1e-7, 1e-3))
        tol = by_size if self.tol is None else self.tol
        with one_thread():  # BLAS's idle threads would spin on the cores that the tiles need
            solution = minimize_stress(objective, start, guttman=guttman, tol=tol, max_iter=self.max_iter)
        centre = solution.points.reshape(-1, self.n_components).mean(axis=0)
        return solution._replace(points=solution.points - centre)
