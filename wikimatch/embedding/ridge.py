"""Kernel ridge regression of a new object on the training objects, with no n × n matrix.

With S the centred similarities among the training objects and s a new object's to them, its coefficients are
(S + λI)⁻¹·s. Only S's leading eigenvectors are shrunk much, so all the others are treated alike. Up to a factor
the coefficients are then s − F·Fᵀ·s, for an F with a few columns.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.linalg import LinearOperator

from wikimatch.embedding.eigen import approximate_top_eigenpairs
from wikimatch.runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class KernelRidge:
    means: Floats  # each training object's mean similarity to the others
    factors: Floats  # F

    @classmethod
    def fit(cls, similarities: LinearOperator, diagonal: Floats, rank: int, ridge: float, seed: int) -> Self:
        n = len(diagonal)

        def centred(block: Floats) -> Floats:
            product = similarities @ (block - block.mean(axis=0))
            return product - product.mean(axis=0)

        operator = LinearOperator((n, n), matvec=centred, matmat=centred, dtype=np.float32)
        values, vectors = approximate_top_eigenpairs(operator, min(rank + 1, n), np.random.RandomState(seed), depth=2)
        values = np.maximum(values, 0) + ridge
        shrunk = vectors[:, :-1] * np.sqrt(1 - values[-1] / values[:-1])
        means = ((similarities @ np.ones((n, 1), np.float32)).ravel() - diagonal) / (n - 1)
        # The constant column takes away each row's own mean.
        return cls(means.astype(np.float32), np.c_[shrunk, np.full(n, n**-0.5)].astype(np.float32))

    def coefficients(self, similarities: Floats, left_out: Integers | None = None) -> Floats:
        """From rows of similarities to the training objects, in place.

        `left_out` has, for each row, a training object to leave out of its regression, or −1. That is the same as
        choosing the row's entry for it so that its coefficient is 0.
        """
        similarities -= self.means
        if left_out is not None:
            rows = np.flatnonzero(left_out >= 0)
            own = self.factors[left_out[rows]]
            similarities[rows, left_out[rows]] = 0
            predicted = np.sum(similarities[rows] @ self.factors * own, axis=1)
            similarities[rows, left_out[rows]] = predicted / (1 - np.sum(own**2, axis=1))
        similarities -= similarities @ self.factors @ self.factors.T
        return similarities
