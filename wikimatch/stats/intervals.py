"""Intervals by the Bayesian bootstrap over objects.

Repeated hold-outs share objects, so an object keeps one weight in all of them.
"""

import numpy as np
import scipy

from wikimatch.runtime.arrays import Floats, Integers

LEVEL = 0.95
N_RESAMPLES = 1000
Interval = tuple[float, float]


def bootstrap_weights(n_objects: int, random: np.random.Generator) -> Floats:
    """Shape (1 + N_RESAMPLES, n_objects). The first row is all ones, and gives the estimate itself."""
    weights = random.standard_exponential((1 + N_RESAMPLES, n_objects), dtype=np.float32)
    weights[0] = 1
    return weights


def prior_weights(random: np.random.Generator) -> Floats:
    """Weights for an imagined best and worst object, half of one each, and none in the estimate.

    For a share this makes the interval Jeffreys's, which is not empty at 0 or 1.
    """
    return np.vstack([np.zeros(2), random.standard_gamma(0.5, (N_RESAMPLES, 2))])


def interval(resampled: Floats) -> Interval:
    """The central interval of a statistic that was computed under every row of the weights."""
    low, high = np.quantile(resampled[1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(min(low, resampled[0])), float(max(high, resampled[0]))


def weighted_quantile(values: Floats | Integers, weights: Floats, level: float) -> Floats:
    """For each row of `weights`, the least value with that share of the weight at or below it."""
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(weights[:, order], axis=1, dtype=np.float64)
    positions = np.count_nonzero(cumulative < level * cumulative[:, -1:], axis=1)
    return values[order][positions].astype(np.float64)


def mean_interval(values: Floats, lowest: float, n_trials: int) -> Interval:
    """Student's interval for the mean of independent values between `lowest` and 1, each a share of `n_trials`.

    Values that happen to be equal have no spread, so it is never narrower than Wilson's interval for all the trials.
    """
    if len(values) < 2:
        return lowest, 1
    mean, n, z = values.mean(), n_trials * len(values), scipy.stats.norm.ppf((1 + LEVEL) / 2)
    reach = scipy.stats.t.ppf((1 + LEVEL) / 2, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    reach = max(reach, z * np.sqrt(n * abs(mean) * (1 - abs(mean)) + z**2) / (n + z**2))
    return float(max(mean - reach, lowest)), float(min(mean + reach, 1))
