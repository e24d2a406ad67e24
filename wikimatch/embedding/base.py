"""What the estimators share: checks, scaling, the choice of dimension, and `transform`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from wikimatch.arrays import Floats
from wikimatch.embedding.dimension import elbow_dimension
from wikimatch.embedding.omnibus import root_mean_square
from wikimatch.errors import InputError, check_whole_number
from wikimatch.features.checks import checked_block, checked_matrices
from wikimatch.memory import require_memory

Dimension = int | Literal["elbow"]
Seed = int | np.random.RandomState | None


class ManifoldMatcher(BaseEstimator, ABC):
    """Embeds n objects, each seen under K conditions, in one space of m dimensions.

    Attributes
    ----------
    embedding_ : array of shape (K, n, m)
    n_components_ : int
        m, as given or as chosen.
    scales_ : array of shape (K,)
        The root mean square by which each condition's dissimilarities are divided.
    """

    n_components: Dimension
    elbow: int
    random_state: Seed

    def fit(self, deltas: Iterable[ArrayLike], y: None = None) -> Self:
        """Learn from K matrices of shape (n, n). Row i is the same object in all of them."""
        scaled = list(checked_matrices(deltas).values())
        n = len(scaled[0])
        require_memory(self.working_bytes(len(scaled), n), f"Embedding {n:,} objects", "Use fewer.")
        scales = np.array([root_mean_square(delta) for delta in scaled])
        for delta, scale in zip(scaled, scales, strict=True):
            delta /= scale
        random = check_random_state(self.random_state)
        n_components = self._dimension(scaled, random)
        self.embedding_ = self._embed(scaled, n_components, random)
        self.n_components_, self.scales_ = n_components, scales
        return self

    def fit_transform(self, deltas: Iterable[ArrayLike], y: None = None) -> Floats:
        return self.fit(deltas).embedding_

    def transform(self, to_training: ArrayLike, condition: int) -> Floats:
        """Place new objects: (z, n) dissimilarities under `condition`, counted from 0, give (z, m)."""
        check_is_fitted(self, "embedding_")
        n_conditions, n, _ = self.embedding_.shape
        if check_whole_number(condition, "condition", minimum=0) >= n_conditions:
            raise InputError(f"condition must be from 0 to {n_conditions - 1}, not {condition}.")
        block = checked_block(to_training, n, "The matrix of new dissimilarities")
        return self._place(block / self.scales_[condition], condition)

    @abstractmethod
    def working_bytes(self, n_conditions: int, n: int) -> int:
        """The most memory that fitting takes, beyond the matrices and their scaled copies."""

    @abstractmethod
    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats: ...

    @abstractmethod
    def _place(self, to_training: Floats, condition: int) -> Floats: ...

    def _dimension(self, deltas: list[Floats], random: np.random.RandomState) -> int:
        if self.n_components == "elbow":
            return elbow_dimension(deltas, check_whole_number(self.elbow, "elbow"), random)
        m, n = check_whole_number(self.n_components, 'n_components, unless it is "elbow",'), len(deltas[0])
        if m >= n:
            raise InputError(f"Too few pairs: {m} dimensions need at least {m + 1} objects, and there are {n}.")
        return m
