"""The conditional logit (McFadden 1974): weights that make differences of scores into log odds between candidates."""

from typing import Any

import numpy as np
import scipy

from wikimatch.runtime.arrays import Floats


def conditional_logit(
    choices: Floats, mean: Floats, precision: Floats, lowest: Any = -np.inf, highest: Any = np.inf
) -> Floats:
    """`choices` has shape (choices, candidates, features), with the right candidate first.

    `mean` and `precision` are those of a normal prior on the weights.
    """
    differences = (choices - choices[:, :1]).reshape(-1, len(mean)).astype(np.float64)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (differences @ weights).reshape(choices.shape[:2])
        tops = scores.max(axis=1, keepdims=True)
        odds, pull = np.exp(scores - tops), precision @ (weights - mean)
        totals = odds.sum(axis=1, keepdims=True)
        return np.sum(tops + np.log(totals)) + (weights - mean) @ pull / 2, (odds / totals).ravel() @ differences + pull

    bounds = scipy.optimize.Bounds(lowest, highest)
    return scipy.optimize.minimize(loss, mean, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
