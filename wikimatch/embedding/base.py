"""What the estimators share: checks, scaling, the choice of dimension, and `transform`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from wikimatch.embedding.dimension import elbow_dimension
from wikimatch.embedding.goodness import embedding_errors
from wikimatch.embedding.omnibus import root_mean_square
from wikimatch.embedding.validation import FEWEST_TO_VALIDATE, Fold, fold_size, folds, mean_log_rank
from wikimatch.embedding.weights import checked_weight_matrix
from wikimatch.features.checks import checked_block, checked_matrices
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number
from wikimatch.runtime.memory import require_memory

Dimension = int | Literal["elbow", "auto"]
Seed = int | np.random.RandomState | None

_AUTO_DIMENSIONS = (1, 2, 3, 5, 8, 12, 25, 50, 100, 200, 400)
_MISSES_BEFORE_STOPPING = 2


class Placer(Protocol):
    def place(self, *to_training: Floats) -> Floats:
        """From scaled dissimilarities to coordinates."""


class ManifoldMatcher(BaseEstimator, ABC):
    """Embeds n objects, each seen under K conditions, in one space of m dimensions.

    Attributes
    ----------
    embedding_ : array of shape (K, n, m)
    n_components_ : int
        m, as given or as chosen.
    scales_ : array of shape (K,)
        The root mean square by which each condition's dissimilarities are divided.
    fidelity_error_ : array of shape (K,)
    commensurability_error_, separability_error_ : arrays of shape (K, K)
        The papers' mean squared errors, in scaled units.
    """

    n_components: Dimension
    elbow: int
    random_state: Seed
    allow_missing = False
    placers_: Sequence[Placer]

    def fit(self, deltas: Iterable[ArrayLike], y: None = None) -> Self:
        """Learn from K matrices of shape (n, n). Row i is the same object in all of them."""
        return self._fit(deltas)

    def fit_transform(self, deltas: Iterable[ArrayLike], y: None = None, **details: Any) -> Floats:
        return self.fit(deltas, **details).embedding_

    def transform(self, to_training: ArrayLike, condition: int) -> Floats:
        """Place new objects: (z, n) dissimilarities under `condition`, counted from 0, give (z, m)."""
        block = self._scaled_block(to_training, condition)
        return self.placers_[condition].place(block)

    @abstractmethod
    def working_bytes(self, n_conditions: int, n: int) -> int:
        """The most memory that fitting takes, beyond the matrices and their scaled copies."""

    @abstractmethod
    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats: ...

    def _fit(self, deltas: Iterable[ArrayLike], **details: Any) -> Self:
        scaled = list(checked_matrices(deltas, allow_missing=self.allow_missing).values())
        n = len(scaled[0])
        require_memory(self.working_bytes(len(scaled), n), f"Embedding {n:,} objects", "Use fewer.")
        self._mask_unweighted(scaled, details.get("weights"))
        self.scales_ = np.array([root_mean_square(delta) for delta in scaled])
        for delta, scale in zip(scaled, self.scales_, strict=True):
            delta /= scale
        random = check_random_state(self.random_state)
        self.n_components_ = self._dimension(scaled, random)
        self.embedding_ = self._embed(scaled, self.n_components_, random, **details)
        errors = embedding_errors(self.embedding_, scaled)
        self.fidelity_error_, self.commensurability_error_, self.separability_error_ = errors
        return self

    @staticmethod
    def _mask_unweighted(deltas: list[Floats], weights: ArrayLike | None) -> None:
        """An entry of weight 0 is missing, so that it reaches neither the scale nor the start nor W."""
        if weights is not None:
            n = len(deltas[0])
            blocks = checked_weight_matrix(weights, len(deltas), n).reshape(len(deltas), n, len(deltas), n)
            for k, delta in enumerate(deltas):
                delta[(blocks[k, :, k] == 0) & ~np.eye(n, dtype=bool)] = np.nan
                if not np.nanmax(delta):
                    raise InputError(f"The weights leave the objects of condition {k} unconnected to each other.")

    def _scaled_block(self, to_training: ArrayLike, condition: int) -> Floats:
        check_is_fitted(self, "embedding_")
        n_conditions, n, _ = self.embedding_.shape
        if check_whole_number(condition, "condition", minimum=0) >= n_conditions:
            raise InputError(f"condition must be from 0 to {n_conditions - 1}, not {condition}.")
        block = checked_block(to_training, n, "The matrix of new dissimilarities", allow_missing=self.allow_missing)
        return block / self.scales_[condition]

    def _dimension(self, deltas: list[Floats], random: np.random.RandomState) -> int:
        if self.n_components == "elbow":
            return elbow_dimension(deltas, check_whole_number(self.elbow, "elbow"), random)
        if self.n_components == "auto":
            return self._most_accurate_dimension(deltas, random)
        m, n = check_whole_number(self.n_components, 'n_components, unless "elbow" or "auto",'), len(deltas[0])
        if m >= n:
            raise InputError(f"Too few pairs: {m} dimensions need at least {m + 1} objects, and there are {n}.")
        return m

    def _most_accurate_dimension(self, deltas: list[Floats], random: np.random.RandomState) -> int:
        seed, n = self._fold_seed(deltas, random, "m"), len(deltas[0])
        losses: dict[int, float] = {}
        for m in (m for m in _AUTO_DIMENSIONS if m < fold_size(n)):
            trials = [self._try(fold, **self._while_choosing(m, fold)) for fold in folds(deltas, seed)]
            losses[m] = float(np.mean([mean_log_rank(placed) for placed in trials]))
            best = min(losses, key=losses.__getitem__)
            if len(losses) - 1 - list(losses).index(best) == _MISSES_BEFORE_STOPPING:
                break
        return best

    def _while_choosing(self, m: int, fold: Fold) -> dict[str, Any]:
        """The parameters with which a dimension is tried."""
        return {"n_components": m}

    def _try(self, fold: Fold, **parameters: Any) -> list[Floats]:
        """Where a fold's held-out objects land with these parameters, by condition."""
        model = clone(self).set_params(**parameters).fit(fold.training)
        return [model.transform(block, condition) for condition, block in enumerate(fold.held_out)]

    @staticmethod
    def _fold_seed(deltas: list[Floats], random: np.random.RandomState, setting: str) -> int:
        if (n := len(deltas[0])) < FEWEST_TO_VALIDATE:
            raise InputError(f"Too few pairs: choosing {setting} takes {FEWEST_TO_VALIDATE}, and there are {n}.")
        return random.randint(2**31)
