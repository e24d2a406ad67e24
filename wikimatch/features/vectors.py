"""Points or distributions as a condition."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from wikimatch.features.divergences import alpha_divergence
from wikimatch.runtime.arrays import Bools, Floats, Integers


@dataclass(frozen=True)
class VectorCondition:
    name: str
    vectors: Floats
    divergence: float | None = None  # α, or None for Euclidean distance

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, positions: Integers) -> Self:
        return replace(self, vectors=self.vectors[positions])

    def fit(self) -> "FittedVectors":
        return FittedVectors(self)


@dataclass(frozen=True)
class FittedVectors:
    training: VectorCondition

    def dissimilarities(self, objects: VectorCondition) -> Floats:
        if self.training.divergence is None:
            return cdist(objects.vectors, self.training.vectors)
        return alpha_divergence(objects.vectors, self.training.vectors, self.training.divergence)

    def matchable(self, objects: VectorCondition) -> Bools:
        return np.ones(len(objects), dtype=bool)
