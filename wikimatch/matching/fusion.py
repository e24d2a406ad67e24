"""Learning how much each kind of evidence counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import logsumexp, softmax

from wikimatch.runtime.arrays import Floats

_RIVALS = 40
_PENALTY = 1.0
_TIE_BREAKING = 0.002  # with no weight at all, every candidate would tie


class Channel(NamedTuple):
    """One kind of evidence on held-out pairs, whose true matches lie on the diagonal."""

    strengths: Floats
    row_hubness: Floats
    column_hubness: Floats

    def transposed(self) -> "Channel":
        return Channel(self.strengths.T, self.column_hubness, self.row_hubness)

    def corrected(self, share: float = 0.5) -> Floats:
        return self.strengths - share * (self.row_hubness[:, None] + self.column_hubness)


@dataclass(frozen=True)
class Fusion:
    """A score is Σ weight·strength, less Σ hub weight·hubness for each of the two objects.

    The weights make differences of scores into log odds between candidates.
    """

    weights: Floats
    hub_weights: Floats

    def scores(self, channels: Sequence[Channel]) -> Floats:
        terms = zip(channels, self.weights, self.hub_weights, strict=True)
        return np.asarray(
            sum(w * each.strengths - v * (each.row_hubness[:, None] + each.column_hubness) for each, w, v in terms)
        )


def contests(channels: Sequence[Channel]) -> Floats:
    """Shape (2, queries, 1 + rivals, 2·channels): in each direction, the true match and then its closest rivals."""
    both_ways = []
    for direction in (channels, [channel.transposed() for channel in channels]):
        # A rival that even one kind of evidence favours must be met, or that kind's noise would go unpunished.
        standardised = np.array([each.corrected() / (each.strengths.std() + 1e-6) for each in direction])
        standardised -= standardised.mean(axis=2, keepdims=True)
        threat = standardised.sum(axis=0) + standardised.max(axis=0)
        np.fill_diagonal(threat, np.inf)
        chosen = np.argsort(-threat, axis=1, kind="stable")[:, : 1 + _RIVALS]
        strengths = [np.take_along_axis(each.strengths, chosen, axis=1) for each in direction]
        both_ways.append(np.stack([*strengths, *(-each.column_hubness[chosen] for each in direction)], axis=2))
    return np.array(both_ways, dtype=np.float64)


def fit_fusion(contests_by_fold: Sequence[Floats], least: Sequence[float]) -> Fusion:
    """A conditional logit with no negative weights, so that useless evidence is dropped and never inverted.

    `least` is each kind's lowest weight, of which half goes for its hubness.
    """
    width = min(each.shape[2] for each in contests_by_fold)
    features = np.concatenate([each[:, :, :width].reshape(-1, width, each.shape[3]) for each in contests_by_fold])
    n_channels = features.shape[2] // 2
    spreads = np.tile(features[:, 1:, :n_channels].std(axis=(0, 1)) + 1e-3, 2)
    features = (features - features[:, :1]) / spreads

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        gradient = np.tensordot(softmax(scores, axis=1), features, axes=2) + 2 * _PENALTY * weights
        return logsumexp(scores, axis=1).sum() + _PENALTY * weights @ weights, gradient

    lowest = np.append(least, np.divide(least, 2)) * spreads + _TIE_BREAKING
    found = minimize(loss, lowest, jac=True, method="L-BFGS-B", bounds=Bounds(lowest))
    return Fusion(*np.split((found.x / spreads).astype(np.float32), 2))
