"""Evidence that needs only an object's dissimilarities to the training objects, so it suits matrices and graphs.

The estimators are imported where they are used, so that a model of text opens without scikit-learn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import singledispatch
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from scipy.sparse.linalg import aslinearoperator

from wikimatch.embedding.ridge import KernelRidge
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.products import unit_rows
from wikimatch.stats.ranks import true_match_ranks

_MAX_SPACE_DIMENSIONS = 25
_MAX_PAIRS_FOR_SPACE = 1500
_MAX_PAIRS_FOR_BANDWIDTH = 1000


class _Shrinkage(NamedTuple):
    """The settings of a ridge regression. With rank 0, its coefficients are just the centred similarities."""

    rank: int
    ridge: float


# `Profiles.fit` tries each of these settings. If several do equally well, it keeps the earliest.
_SHRINKAGES = [_Shrinkage(rank=256, ridge=3), _Shrinkage(rank=128, ridge=0.3), _Shrinkage(rank=0, ridge=1)]
# `GaussianProfiles.fit` tries these. Each key is the quantile of the dissimilarities that serves as the bandwidth.
_SHRINKAGES_BY_QUANTILE = {
    0.9: [_Shrinkage(rank=64, ridge=1), _Shrinkage(rank=64, ridge=0.1)],
    0.1: [_Shrinkage(rank=64, ridge=1)],
}
# At this many bandwidths the Gaussian kernel is as good as 0. Stopping there avoids overflow and underflow.
_MAX_BANDWIDTHS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Space(Evidence):
    """Compares two objects by their distance in a common space, into which an estimator embeds both sides.

    Attributes
    ----------
    scales
        For each side, the number that its dissimilarities are divided by.
    placers
        For each side, what maps a new object's scaled dissimilarities to a point in the space.
    embedding
        The points of the training objects, with shape (sides, pairs, dimensions).
    """

    scales: Floats
    placers: Sequence[Any]
    embedding: Floats
    keeps_vectors = True
    usual_csls_share = 0

    @classmethod
    def fit(cls, training: Sequence[Condition], settings: Settings) -> list[Self]:
        """Return the common space that the method `auto` uses, fitted by CCA on the first training pairs.

        It complements `Profiles` on data with few dimensions, where distance says more than direction.
        """
        from wikimatch.embedding.cca import CCA

        sample = _first_pairs(training, _MAX_PAIRS_FOR_SPACE)
        dimension = min(_MAX_SPACE_DIMENSIONS, len(sample[0]) // 2)
        estimator = CCA(dimension, ridge=1, unit_length=False, random_state=settings.seed)
        return [cls.of("common space", estimator, sample)]

    @classmethod
    def of(cls, name: str, estimator: Any, training: Sequence[Condition], /, **extra_fields: Any) -> Self:
        """Fit the estimator on the training pairs, and return its common space as evidence."""
        estimator.fit({side.name: side.dissimilarities(side) for side in training})
        return cls(
            name=name,
            training=training,
            scales=estimator.scales_,
            placers=list(estimator.placers_),
            embedding=estimator.embedding_,
            **extra_fields,
        )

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
        placers = [_stored_placer(placer) for placer in self.placers]
        return super().stored() | {"scales": self.scales, "placers": placers, "embedding": self.embedding}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        placers = [_placer_classes()[kind](**parameters) for kind, parameters in stored["placers"]]
        # The space may have been fitted on only the first of the model's training pairs.
        n_embedded = stored["embedding"].shape[1]
        return super().restore(stored | {"placers": placers}, _first_pairs(training, n_embedded))


@dataclass(frozen=True, eq=False, kw_only=True)
class PairImputedSpace(Space):
    """A jofc space in which the two objects of a pair are placed together, afresh for every pair.

    That is costly, so query i is compared only with candidate i and with `unmatched_per_query` other candidates.
    Every other similarity is NaN.
    """

    estimator: Any = field(repr=False)
    unmatched_per_query: int = 4

    def vectors(self, objects: Any, side: int) -> Floats:
        return self.training[side].dissimilarities(objects)

    def similarities(self, queries: Floats, candidates: Floats) -> Floats:
        similarities = np.full((len(queries), candidates.shape[1]), np.nan)
        # The unmatched candidates are drawn at random, since neighbours in the given order often have related subjects.
        order = np.random.default_rng(self.estimator.random_state).permutation(len(queries))
        for shift in range(min(1 + self.unmatched_per_query, len(order))):
            columns = np.roll(order, shift)
            similarities[order, columns] = self.paired_similarities(queries, order, candidates.T, columns)
        return similarities

    def paired_similarities(self, first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
        """Return minus the distance between the two objects of each pair, once they are placed together.

        `first` must hold objects of side 1 and `second` of side 0, since the experiments take queries from side 1.
        """
        candidate_points, query_points = self.estimator.transform_pairs(second[other_rows], first[rows])
        return -np.linalg.norm(candidate_points - query_points, axis=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Profiles(Evidence):
    """Represents an object by its ridge regression on the training objects of its side, as `Association` does text.

    For each side, `scales` has the typical dissimilarity, and `ridges` has the regression.
    """

    scales: Sequence[float]
    ridges: Sequence[KernelRidge]
    usual_csls_share = 0

    @classmethod
    def fit(cls, training: Sequence[Condition], settings: Settings) -> list[Self]:
        """Return the evidence under the settings that best rank the true matches in leave-one-out trials."""
        return [min(cls._alternatives(training, settings.seed), key=cls._mean_log_rank)]

    @classmethod
    def _alternatives(cls, training: Sequence[Condition], seed: int) -> Iterator[Self]:
        """Yield the evidence fitted under each of the settings that `fit` chooses from."""
        scales = [_root_mean_square(side.dissimilarities(side)) for side in training]
        yield from cls._fit_ridges("association", training, scales, _SHRINKAGES, seed)

    @classmethod
    def _fit_ridges(
        cls,
        name: str,
        training: Sequence[Condition],
        scales: Sequence[float],
        shrinkages: Sequence[_Shrinkage],
        seed: int,
    ) -> Iterator[Self]:
        """Yield the evidence fitted at the given scales, once for each shrinkage."""
        kernels = [cls._kernel(side, side, scale) for side, scale in zip(training, scales, strict=True)]
        for rank, ridge in shrinkages:
            ridges = [
                KernelRidge.fit(aslinearoperator(kernel), np.diag(kernel), rank, ridge, seed) for kernel in kernels
            ]
            yield cls(name=name, training=training, scales=scales, ridges=ridges)

    @staticmethod
    def _kernel(training: Condition, objects: Any, scale: float) -> Floats:
        """Return the similarity of each object (row) to each training object (column), which the regression uses."""
        return _similarities(training, objects, scale)

    def _mean_log_rank(self) -> float:
        """Return the mean log rank of the training pairs' true matches, with each pair left out of its regression."""
        cosines = self.cohort(0) @ self.cohort(1).T
        return float(np.log([true_match_ranks(-cosines), true_match_ranks(-cosines.T)]).mean())

    def vectors(self, objects: Any, side: int) -> Floats:
        return self._coefficients(objects, side, left_out=None)

    def cohort(self, side: int) -> Floats:
        objects = _first_pairs(self.training, self.cohort_size)[side]
        return self._coefficients(objects, side, left_out=np.arange(len(objects)))

    def _coefficients(self, objects: Any, side: int, left_out: Integers | None) -> Floats:
        """Return each object's ridge coefficients on the training objects, scaled to length 1.

        `left_out` has, for each object, a training object to leave out of its regression.
        """
        similarities = self._kernel(self.training[side], objects, self.scales[side])
        return unit_rows(self.ridges[side].coefficients(similarities, left_out))

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"scales": self.scales, "ridges": [vars(ridge) for ridge in self.ridges]}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        ridges = [KernelRidge(**ridge) for ridge in stored["ridges"]]
        return super().restore(stored | {"ridges": ridges}, training)


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianProfiles(Profiles):
    """Profiles under a Gaussian kernel of the dissimilarities, whose bandwidth on each side is in `scales`.

    The kernel stresses an object's near neighbours, so it can follow a relation between the sides that is not linear.
    """

    @classmethod
    def fit(cls, training: Sequence[Condition], settings: Settings) -> list[Self]:
        """Return the evidence if every side is a matrix, and otherwise none.

        Other dissimilarities are slow to compute, and `Profiles` already stresses the near neighbours in a graph.
        """
        if not all(isinstance(side, MatrixCondition) for side in training):
            return []
        return super().fit(training, settings)

    @classmethod
    def _alternatives(cls, training: Sequence[Condition], seed: int) -> Iterator[Self]:
        sample = _first_pairs(training, _MAX_PAIRS_FOR_BANDWIDTH)
        for quantile, shrinkages in _SHRINKAGES_BY_QUANTILE.items():
            bandwidths = [_positive_quantile(side.dissimilarities(side), quantile) for side in sample]
            yield from cls._fit_ridges("Gaussian kernel", training, bandwidths, shrinkages, seed)

    @staticmethod
    def _kernel(training: Condition, objects: Any, scale: float) -> Floats:
        in_bandwidths = np.minimum(training.dissimilarities(objects), _MAX_BANDWIDTHS * scale) / scale
        return np.exp(-np.square(in_bandwidths, dtype=np.float32))


# Model files store these keys to say which class to restore, so the keys must not change.
DISSIMILARITY_EVIDENCE: dict[str, type[Evidence]] = {
    "profiles": Profiles,
    "gaussian profiles": GaussianProfiles,
    "space": Space,
}


def _placer_classes() -> dict[str, Any]:
    """Return the classes that place new objects in a common space, by the names that model files give them."""
    from wikimatch.embedding.canonical import CanonicalMap
    from wikimatch.embedding.out_of_sample import OutOfSample

    return {"stress": OutOfSample, "canonical": CanonicalMap}


def _stored_placer(placer: Any) -> list[Any]:
    """Return a placer as a model file holds it: the name of its class, and its fields."""
    names = {placer_class: name for name, placer_class in _placer_classes().items()}
    parameters = {parameter.name: getattr(placer, parameter.name) for parameter in fields(placer)}
    return [names[type(placer)], parameters]


def _first_pairs(training: Sequence[Condition], count: int) -> list[Condition]:
    """Return the first `count` objects of each side, which are a random sample since the pairs are shuffled."""
    return [side if len(side) <= count else side.take(np.arange(count)) for side in training]


def _root_mean_square(dissimilarities: Floats) -> float:
    """Return the root mean square of the dissimilarities, or 1 if they are all 0, so that it is safe to divide by."""
    # Dividing by the largest value first keeps the squares from overflowing.
    largest = dissimilarities.max() or 1
    return float(largest * np.sqrt(np.square(dissimilarities / largest).mean())) or 1


def _positive_quantile(dissimilarities: Floats, quantile: float) -> float:
    """Return a quantile of the dissimilarities above 0, or 1 if there are none, so that it is safe to divide by."""
    positive = dissimilarities[dissimilarities > 0]
    return float(np.quantile(positive, quantile)) if len(positive) else 1


@singledispatch
def _similarities(training: Any, objects: Any, scale: float) -> Floats:
    """Return the similarity of each object (row) to each training object (column).

    It is minus the squared dissimilarity, in units of `scale`. Centring makes these inner products (classical MDS).
    """
    return -np.square(training.dissimilarities(objects) / scale).astype(np.float32)


@_similarities.register
def _closeness(training: GraphCondition, objects: Any, scale: float) -> Floats:
    """Return similarities for the vertices of a graph, which fall exponentially with the number of hops."""
    return training.closeness(objects).astype(np.float32)
