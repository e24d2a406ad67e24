"""One Monte Carlo replicate: new data, every method fitted, and its power on new pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from scipy.linalg import subspace_angles

from wikimatch.experiments.models import Model
from wikimatch.experiments.variants import Variant
from wikimatch.features.vectors import VectorCondition
from wikimatch.matching.dissimilarity.embeddings import Embedding
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.parallel import one_thread
from wikimatch.stats.power import CURVE_ALPHAS, power_curve


class Outcome(NamedTuple):
    m: int
    w: float | None
    power: float
    curve: Floats
    commensurability_error: float
    hausdorff: float


@dataclass(frozen=True)
class Replicate:
    model: Model
    n: int
    s: int
    divergence: float | None
    variants: Sequence[Variant]
    alpha: float
    seed: int

    def __call__(self, number: int) -> list[Outcome]:
        random = np.random.default_rng([self.seed, number])
        training, new = self.model.draw(self.n, random), self.model.draw(self.s, random)
        with one_thread():
            return [self._outcome(variant, training, new) for variant in self.variants]

    def _outcome(self, variant: Variant, training: Floats, new: Floats) -> Outcome:
        method = cast(Embedding, variant.build())
        [space] = method.scorers([VectorCondition(str(k), each, self.divergence) for k, each in enumerate(training)])[
            0, 1
        ].evidence
        first, second = (space.vectors(VectorCondition("", side, self.divergence), k) for k, side in enumerate(new))
        # The objects are independent, so each makes an unmatched pair with the next.
        rows = np.arange(self.s)
        matched, unmatched = (-space.paired_similarities(second, np.roll(rows, shift), first, rows) for shift in (0, 1))
        powers = power_curve(matched, unmatched, np.append(self.alpha, CURVE_ALPHAS))
        estimator = method.estimator
        error, distance = estimator.commensurability_error_[0, 1], hausdorff_distance(training, estimator.embedding_)
        return Outcome(method.dimension, method.w, powers[0], powers[1:], error, distance)


def hausdorff_distance(measurements: Floats, clouds: Floats) -> float:
    """2·sin(θ/2), with θ the largest angle between the subspaces that two embeddings project onto."""
    spans = [(side - side.mean(axis=0)).T @ cloud for side, cloud in zip(measurements, clouds, strict=True)]
    return float(2 * np.sin(subspace_angles(*spans).max(initial=0) / 2))
