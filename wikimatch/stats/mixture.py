"""The chance that each of many proposed pairs is true, from their strengths and those of decoys.

False pairs' strengths are normal with exponential tails. True pairs' are that, shifted up by various amounts,
in shares that are estimated. So the same strength means less where true pairs are rare.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import huber, ndtr, ndtri, softmax

from wikimatch.runtime.arrays import Floats

_HIGH = 0.85
_START_OF_TAIL = 1.75  # in spreads, like the shifts and the lag
_SHIFTS = np.array([0, 2, 3, 4.5, 6.5, 9])
_SMALL_SHIFT, _FEWEST_FOR_SMALL_SHIFT = 1, 150  # fewer pairs cannot tell it from a misplaced null
# These run from where true pairs are plainly common to where they may be rare.
_SHARES_FALSE = 0.45, 0.7
_DECOY_LAGS = 0.15, 0.25  # the decoy of a false pair is a second best, so real false pairs lie above it
_SHARES_OF_LEAST_SPREAD = 0.7, 1
_LAG_OF_FEW = 2.5  # in a small collection the second best is far behind
_PRIOR_DECOYS, _FEWEST_FOR_SHARE = 20, 60
# Counts added to each shift's, so that a few pairs alone settle nothing.
_PRIOR_FALSE, _PRIOR_TRUE = 1, 0.05
_WEAK_IF_WIDENED = 0.5  # a widened null has its median below that of the false pairs
_STEPS = 100
_MOST_PROBABILITY = 0.999


class Null(NamedTuple):
    """The strengths of false pairs. Where true ones are rare the far tail decides, and `least_spread` guards it."""

    median: float
    spread: float
    least_spread: float
    is_widened: bool = False  # to that least

    def updated(self, decoys: Floats, proposed: Floats) -> Self:
        """With what the decoys show, as far as they are enough to show it. Quantiles, since a few may be true."""
        if not len(decoys):
            return self
        z, weights = ndtri(_HIGH), [len(decoys), _PRIOR_DECOYS]
        median, high = np.quantile(decoys, (0.5, _HIGH))
        share_false = 2 * np.mean(proposed < median) if len(decoys) >= _FEWEST_FOR_SHARE else 1
        lag, least = (np.interp(share_false, _SHARES_FALSE, ends) for ends in (_DECOY_LAGS, _SHARES_OF_LEAST_SPREAD))
        lag += _LAG_OF_FEW / np.sqrt(len(decoys) + _PRIOR_DECOYS)
        measured = np.average([(high - median) / z, self.spread], weights=weights)
        spread = max(measured, least * self.least_spread)
        high = np.average([high + lag * spread, self.median + z * self.spread], weights=weights)
        return type(self)(float(high - z * spread), float(spread), self.least_spread, bool(spread > measured))

    def standardised(self, strengths: Floats) -> Floats:
        return (strengths - self.median) / self.spread


def true_probabilities(standardised: Floats, most_false: float, *, is_widened: bool = False) -> Floats:
    """They rise with the strength. At most about `most_false` pairs are taken to be false."""
    shifts = np.r_[_SHIFTS, _SMALL_SHIFT] if len(standardised) >= _FEWEST_FOR_SMALL_SHIFT else _SHIFTS
    densities = softmax(-huber(_START_OF_TAIL, standardised[:, None] - shifts), axis=1)
    shares, prior_counts = np.full(len(shifts), 1 / len(shifts)), np.where(shifts, _PRIOR_TRUE, _PRIOR_FALSE)
    for _ in range(_STEPS):
        counts = shares * ((1 / (densities @ shares)) @ densities) + prior_counts
        shares = counts / counts.sum()
    # A small shift may be a misfit of the null, so the weak pairs are counted too: few true ones are that weak.
    limits = 0, _WEAK_IF_WIDENED * is_widened
    n_false = max(counts[0], *((np.sum(standardised < limit) + 1.5) / ndtr(limit) for limit in limits))
    share_false = min(n_false, most_false, counts.sum()) / counts.sum()
    return np.clip(1 - share_false * densities[:, 0] / (densities @ shares), 0, _MOST_PROBABILITY)
