"""The chance that each of many proposed pairs is true, from their strengths and those of decoys.

False pairs' strengths are logistic, with the decoys' upper tail. True pairs' are that, shifted up by various
amounts, in shares that are estimated. So the same strength means less where true pairs are rare.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax
from scipy.stats import logistic

from wikimatch.arrays import Floats

_QUARTILE = np.log(3)  # of the standard logistic
_MEAN_EXCESS = 4 * np.log(4 / 3)  # over that quartile
_PRIOR_DECOYS, _PRIOR_EXCESSES = 8, 20
_SHIFTS = np.array([0, 3, 4.5, 6, 8, 10.5, 14])
# Counts added to each shift's, so that a few pairs alone settle nothing.
_PRIOR_COUNTS = np.array([1, 0.02, 0.05, 0.05, 0.05, 0.05, 0.05])
_STEPS = 100
_MOST_PROBABILITY = 0.999


class Null(NamedTuple):
    """The strengths of false pairs: their upper quartile, and the scale of the tail above it."""

    quartile: float
    scale: float

    def updated(self, decoys: Floats) -> Self:
        """With what the decoys show, as far as they are enough to show it."""
        if not len(decoys):
            return self
        quartile = float(np.quantile(decoys, 0.75))
        excesses = decoys[decoys > quartile] - quartile
        return type(self)(
            (len(decoys) * quartile + _PRIOR_DECOYS * self.quartile) / (len(decoys) + _PRIOR_DECOYS),
            float(excesses.sum() / _MEAN_EXCESS + _PRIOR_EXCESSES * self.scale) / (len(excesses) + _PRIOR_EXCESSES),
        )

    def standardised(self, strengths: Floats) -> Floats:
        return (strengths - self.quartile) / self.scale + _QUARTILE


def true_probabilities(standardised: Floats, most_false: float) -> Floats:
    """They rise with the strength. At most about `most_false` pairs are taken to be false."""
    densities = softmax(logistic.logpdf(standardised[:, None] - _SHIFTS), axis=1)
    shares = np.full(len(_SHIFTS), 1 / len(_SHIFTS))
    for _ in range(_STEPS):
        counts = shares * ((1 / (densities @ shares)) @ densities)
        excess = max(counts[0] - most_false, 0)
        counts[:2] += -excess, excess
        shares = (counts + _PRIOR_COUNTS) / (counts + _PRIOR_COUNTS).sum()
    return np.minimum(1 - densities[:, 0] * shares[0] / (densities @ shares), _MOST_PROBABILITY)
