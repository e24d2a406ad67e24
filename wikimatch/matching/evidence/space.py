"""Distance in the common space of one of the papers' methods, as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from wikimatch.embedding.base import ManifoldMatcher, Placer
from wikimatch.features.conditions import Condition, FittedCondition
from wikimatch.matching.evidence.base import COHORT_SIZE
from wikimatch.runtime.arrays import Floats


@dataclass(frozen=True)
class SpaceEvidence:
    name: str
    conditions: list[FittedCondition]
    scales: Floats
    placers: list[Placer]
    embedding: Floats

    @classmethod
    def fit(cls, name: str, estimator: ManifoldMatcher, training: Sequence[Condition]) -> Self:
        conditions = [side.fit() for side in training]
        estimator.fit({each.training.name: each.dissimilarities(each.training) for each in conditions})
        return cls(name, conditions, estimator.scales_, list(estimator.placers_), estimator.embedding_)

    def represent(self, objects: Any, side: int) -> Floats:
        return self.placers[side].place(self.conditions[side].dissimilarities(objects) / self.scales[side])

    def cohort(self, side: int) -> Floats:
        return self.embedding[side, :COHORT_SIZE]

    def similarities(self, first: Floats, second: Floats) -> Floats:
        return -cdist(first, second).astype(np.float32)

    def strength(self, similarities: Floats) -> Floats:
        return similarities
