"""Evidence that needs only dissimilarities to the training objects.

The estimators are imported where they are used, so that a model of text opens without scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import singledispatch
from typing import Any, Self

import numpy as np
import scipy
from scipy.sparse.linalg import aslinearoperator

from wikimatch.embedding.ridge import KernelRidge
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.products import unit_rows
from wikimatch.stats.ranks import true_match_ranks

_SPACE_DIMENSIONS, _MOST_PAIRS_FOR_SPACE = 25, 1500
# A rank and a ridge. The first wins a tie. With rank 0, the coefficients are the centred similarities themselves.
_SHRINKAGES = [(256, 3), (128, 0.3), (0, 1)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Space(Evidence):
    """Distance in the common space of one of the papers' methods. It may be of only the first training pairs."""

    scales: Floats
    placers: Sequence[Any]
    embedding: Floats
    keeps_vectors = True
    usual_csls_share = 0

    @classmethod
    def fit(cls, training: Sequence[Condition], settings: Settings) -> list[Self]:
        """For `auto`. Measurements can have few dimensions, and there distance says more than direction."""
        from wikimatch.embedding.cca import CCA

        few = _first(training, _MOST_PAIRS_FOR_SPACE)
        m = min(_SPACE_DIMENSIONS, len(few[0]) // 2)
        return [cls.of("common space", CCA(m, ridge=1, unit_length=False, random_state=settings.seed), few)]

    @classmethod
    def of(cls, name: str, estimator: Any, training: Sequence[Condition], /, **more: Any) -> Self:
        estimator.fit({side.name: side.dissimilarities(side) for side in training})
        scales, placers, embedding = estimator.scales_, list(estimator.placers_), estimator.embedding_
        return cls(name=name, training=training, scales=scales, placers=placers, embedding=embedding, **more)

    def vectors(self, objects: Any, side: int) -> Floats:
        return self.placers[side].place(self.training[side].dissimilarities(objects) / self.scales[side])

    def cohort(self, side: int) -> Floats:
        return self.embedding[side, : self.cohort_size]

    def similarities(self, queries: Floats, candidates: Floats) -> Floats:
        return -scipy.spatial.distance.cdist(queries, candidates.T)

    def paired_similarities(self, first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
        return -np.linalg.norm(first[rows] - second[other_rows], axis=1)

    def strength(self, similarities: Floats) -> Floats:
        return similarities

    def matchable(self, objects: Any, side: int) -> Bools:
        return self.training[side].matchable(objects)

    def stored(self) -> dict[str, Any]:
        kinds = {placer: kind for kind, placer in _placers().items()}
        placers = [
            [kinds[type(each)], {own.name: getattr(each, own.name) for own in fields(each)}] for each in self.placers
        ]
        return super().stored() | {"scales": self.scales, "placers": placers, "embedding": self.embedding}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        placers = [_placers()[kind](**parameters) for kind, parameters in stored["placers"]]
        return super().restore(stored | {"placers": placers}, _first(training, stored["embedding"].shape[1]))


@dataclass(frozen=True, eq=False, kw_only=True)
class PairImputedSpace(Space):
    """jofc with each pair placed anew. That is costly, so query i meets only candidate i and a few others."""

    estimator: Any = field(repr=False)
    unmatched_per_query: int = 4

    def vectors(self, objects: Any, side: int) -> Floats:
        return self.training[side].dissimilarities(objects)

    def similarities(self, queries: Floats, candidates: Floats) -> Floats:
        similarities = np.full((len(queries), candidates.shape[1]), np.nan)
        # In sorted order, neighbours would often be on related subjects.
        order = np.random.default_rng(self.estimator.random_state).permutation(len(queries))
        for shift in range(min(1 + self.unmatched_per_query, len(order))):
            others = np.roll(order, shift)
            similarities[order, others] = self.paired_similarities(queries, order, candidates.T, others)
        return similarities

    def paired_similarities(self, first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
        """`first` is of the second condition, as the queries are."""
        return -np.linalg.norm(np.subtract(*self.estimator.transform_pairs(second[other_rows], first[rows])), axis=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Profiles(Evidence):
    """Association, as for text, on an object's similarities to the training objects."""

    scales: Sequence[float]
    ridges: Sequence[KernelRidge]
    usual_csls_share = 0

    @classmethod
    def fit(cls, training: Sequence[Condition], settings: Settings) -> list["Profiles"]:
        """With the shrinkage that ranks the training pairs best when each is left out in turn."""
        scales = [_root_mean_square(side.dissimilarities(side)) for side in training]
        kernels = [_similarities(side, side, scale) for side, scale in zip(training, scales, strict=True)]

        def shrunk(rank: int, ridge: float) -> Profiles:
            ridges = [KernelRidge.fit(aslinearoperator(k), np.diag(k), rank, ridge, settings.seed) for k in kernels]
            return cls(name="association", training=training, scales=scales, ridges=ridges)

        def mean_log_rank(evidence: Profiles) -> float:
            cosines = evidence.cohort(0) @ evidence.cohort(1).T
            return float(np.log([true_match_ranks(-cosines), true_match_ranks(-cosines.T)]).mean())

        return [min((shrunk(*each) for each in _SHRINKAGES), key=mean_log_rank)]

    def vectors(self, objects: Any, side: int) -> Floats:
        return self._coefficients(objects, side, None)

    def cohort(self, side: int) -> Floats:
        return self._coefficients(first := _first(self.training, self.cohort_size)[side], side, np.arange(len(first)))

    def _coefficients(self, objects: Any, side: int, left_out: Integers | None) -> Floats:
        similarities = _similarities(self.training[side], objects, self.scales[side])
        return unit_rows(self.ridges[side].coefficients(similarities, left_out))

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"scales": self.scales, "ridges": list(map(vars, self.ridges))}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return super().restore(stored | {"ridges": [KernelRidge(**each) for each in stored["ridges"]]}, training)


# Model files hold these names.
DISSIMILARITY_EVIDENCE: dict[str, type[Evidence]] = {"profiles": Profiles, "space": Space}


def _placers() -> dict[str, Any]:
    from wikimatch.embedding.canonical import CanonicalMap
    from wikimatch.embedding.out_of_sample import OutOfSample

    return {"stress": OutOfSample, "canonical": CanonicalMap}


def _first(training: Sequence[Condition], count: int) -> list[Condition]:
    return [side if len(side) <= count else side.take(np.arange(count)) for side in training]


def _root_mean_square(delta: Floats) -> float:
    largest = delta.max() or 1
    return float(largest * np.sqrt(np.square(delta / largest).mean())) or 1


@singledispatch
def _similarities(training: Any, objects: Any, scale: float) -> Floats:
    """Inner products, as classical scaling would have them, on the scale of cosines."""
    return -np.square(training.dissimilarities(objects) / scale).astype(np.float32)


@_similarities.register
def _closeness(training: GraphCondition, objects: Any, scale: float) -> Floats:
    return training.closeness(objects).astype(np.float32)
