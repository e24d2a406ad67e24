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

    def dissimilarities(self, objects: Self) -> Floats:
        if self.divergence is None:
            return cdist(objects.vectors, self.vectors)
        return alpha_divergence(objects.vectors, self.vectors, self.divergence)

    def matchable(self, objects: Self) -> Bools:
        return np.ones(len(objects), dtype=bool)
