"""The papers' estimators as methods."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from wikimatch.embedding.base import ManifoldMatcher
from wikimatch.features.conditions import Condition, FittedCondition
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError

_UNMATCHED_PER_QUERY = 4


class EmbeddingMethod:
    """Euclidean distance in an estimator's common space."""

    ranks = True

    def __init__(self, estimator: ManifoldMatcher) -> None:
        self.estimator = estimator

    @property
    def dimension(self) -> int:
        return self.estimator.n_components_

    @property
    def w(self) -> float | None:
        return getattr(self.estimator, "w_", None)

    def peak_bytes(self, n_conditions: int, n_training: int) -> int:
        matrices_and_copies = 2 * n_conditions * 8 * n_training**2
        return matrices_and_copies + self.estimator.working_bytes(n_conditions, n_training)

    def fit(self, conditions: Sequence[FittedCondition]) -> Self:
        self._conditions = conditions
        self.estimator.fit({each.training.name: each.dissimilarities(each.training) for each in conditions})
        return self

    def matchable(self, objects: Condition, side: int) -> Bools:
        return self._conditions[side].matchable(objects)

    def represent(self, objects: Condition, side: int) -> Floats:
        return self.estimator.transform(self._conditions[side].dissimilarities(objects), side)

    def distances(self, queries: Floats, candidates: Floats) -> Floats:
        return cdist(queries, candidates)

    def paired_distances(self, queries: Floats, candidates: Floats) -> Floats:
        """From query i to candidate i."""
        return np.linalg.norm(queries - candidates, axis=1)


class PairImputedMethod(EmbeddingMethod):
    """jofc with each pair placed anew. That is costly, so a query meets its match and only a few others."""

    ranks = False

    def fit(self, conditions: Sequence[FittedCondition]) -> Self:
        if len(conditions) != 2:
            raise InputError(f"jofc-paired takes two conditions, not {len(conditions)}.")
        return super().fit(conditions)

    def represent(self, objects: Condition, side: int) -> Floats:
        return self._conditions[side].dissimilarities(objects)

    def distances(self, queries: Floats, candidates: Floats) -> Floats:
        distances = np.full((len(queries), len(candidates)), np.nan)
        # In sorted order, neighbours would often be on related subjects.
        order = np.random.default_rng(self.estimator.random_state).permutation(len(queries))
        for shift in range(min(1 + _UNMATCHED_PER_QUERY, len(order))):
            others = np.roll(order, shift)
            distances[order, others] = self.paired_distances(queries[order], candidates[others])
        return distances

    def paired_distances(self, queries: Floats, candidates: Floats) -> Floats:
        return super().paired_distances(*self.estimator.transform_pairs(candidates, queries))
