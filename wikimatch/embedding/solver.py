"""Minimising stress by L-BFGS, with SMACOF's majorisation step as its first guess at the curvature."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Floats

_MEMORY = 6
_SUFFICIENT_DECREASE = 1e-4
_MAX_HALVINGS = 8


class Solution(NamedTuple):
    points: Floats
    stress: float
    n_iter: int


class _Secant(NamedTuple):
    step: Floats
    gradient_change: Floats
    curvature: float


def minimize_stress(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    *,
    guttman: Callable[[Floats], Floats],
    tol: float,
    max_iter: int,
) -> Solution:
    """Descend from `start` until two steps in a row each lower the stress by less than the share `tol`.

    `guttman` maps a gradient to the step, downhill when subtracted, that SMACOF would take. scipy's
    L-BFGS cannot be told that, and its bookkeeping costs more here than the stress itself.
    """
    points = start
    stress, gradient = objective(points)
    secants: deque[_Secant] = deque(maxlen=_MEMORY)
    slow_steps = 0
    for iteration in range(max_iter):
        step = -_inverse_hessian_times(gradient, secants, guttman)
        for _ in range(_MAX_HALVINGS):
            new_stress, new_gradient = objective(points + step)
            if new_stress < stress + _SUFFICIENT_DECREASE * min(float(np.vdot(gradient, step)), 0):
                break
            step /= 2
        else:
            if not secants:  # not even SMACOF's step helps: only rounding error is left
                return Solution(points, stress, iteration)
            secants.clear()
            continue
        change = new_gradient - gradient
        if (curvature := float(np.vdot(step, change))) > 0:
            secants.append(_Secant(step, change, curvature))
        slow_steps = slow_steps + 1 if stress - new_stress < tol * stress else 0
        points, stress, gradient = points + step, new_stress, new_gradient
        if slow_steps == 2:
            return Solution(points, stress, iteration + 1)
    return Solution(points, stress, max_iter)


def _inverse_hessian_times(gradient: Floats, secants: deque[_Secant], guttman: Callable[[Floats], Floats]) -> Floats:
    """The two-loop recursion of L-BFGS."""
    direction = gradient.copy()
    shares = []
    for step, change, curvature in reversed(secants):
        shares.append(np.vdot(step, direction) / curvature)
        direction -= shares[-1] * change
    direction = guttman(direction)
    if secants:
        _, change, curvature = secants[-1]
        direction *= curvature / np.vdot(change, guttman(change))
    for (step, change, curvature), share in zip(secants, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / curvature) * step
    return direction
