"""Evidence learned from known pairs: two documents match if they resemble the same training pairs.

This is the papers' dissimilarity representation. A document's vector has an entry for each training pair, which is
its coefficient in a ridge regression on the training documents of its own language.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from wikimatch.embedding.ridge import KernelRidge
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import Matrix, largest_in_rows, products, stacked_rows, transposed
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import Terms, TfIdf

TERMS = (Terms("in_latin", 4, 4, opening=2), Terms("beginning", opening=2))
RANK, RIDGE = 128, 3
_MAX_DF_SLACK = 30  # with few pairs, even common words are worth comparing
_ENTRIES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False, kw_only=True)
class Association(Evidence):
    """From more than `most_dense` pairs, a vector keeps only its `sparse_entries` largest coefficients."""

    tfidfs: Sequence[Sequence[TfIdf]]  # by side
    ridges: Sequence[KernelRidge]
    cohorts: list[Matrix]  # stored, since they take longer to work out than most jobs do
    most_dense: int = 2048
    sparse_entries: int = 512

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        def fit_side(side: TextCondition) -> tuple[list[TfIdf], KernelRidge]:
            tfidfs = [TfIdf.fit(terms, [side.bags], _MAX_DF_SLACK) for terms in TERMS]
            return tfidfs, KernelRidge.fit(*_cosines(_tfidf_vectors(tfidfs, side.bags)), RANK, RIDGE, settings.seed)

        tfidfs, ridges = zip(*in_threads(fit_side, training), strict=True)
        fitted = cls(name="association", training=training, tfidfs=tfidfs, ridges=ridges, cohorts=[])
        fitted.cohorts.extend(in_threads(fitted._left_out, range(len(training))))
        return [fitted]

    def vectors(self, objects: TextCondition, side: int) -> Matrix:
        return self._vectors(objects.bags, side, leave_out=False)

    def cohort(self, side: int) -> Matrix:
        return self.cohorts[side]

    def _left_out(self, side: int) -> Matrix:
        bags = self.training[side].bags
        return self._vectors(bags.take(np.arange(min(len(bags), self.cohort_size))), side, leave_out=True)

    def _vectors(self, bags: Bags, side: int, *, leave_out: bool) -> Matrix:
        if side not in self._by_term:
            self._by_term[side] = transposed(_tfidf_vectors(self.tfidfs[side], self.training[side].bags))
        tfidf, n, blocks = _tfidf_vectors(self.tfidfs[side], bags), len(self.training[side]), []
        for rows in gen_batches(len(bags), _ENTRIES_AT_ONCE // n + 1):
            cosines = products(tfidf[rows], self._by_term[side])
            block = self.ridges[side].coefficients(cosines, rows.start if leave_out else None)
            blocks.append(block if n <= self.most_dense else largest_in_rows(block, self.sparse_entries))
        return normalize(stacked_rows(blocks), copy=False)

    @cached_property
    def _by_term(self) -> dict[int, sparse.csr_matrix]:
        return {}

    def stored(self) -> dict[str, Any]:
        return super().stored() | {
            "tfidfs": [[each.stored() for each in side] for side in self.tfidfs],
            "ridges": list(map(vars, self.ridges)),
            "cohorts": self.cohorts,
            "most_dense": self.most_dense,
            "sparse_entries": self.sparse_entries,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        tfidfs = [list(map(TfIdf.restore, side)) for side in stored["tfidfs"]]
        ridges = [KernelRidge(**each) for each in stored["ridges"]]
        return super().restore(stored | {"tfidfs": tfidfs, "ridges": ridges}, training)


def _tfidf_vectors(tfidfs: Sequence[TfIdf], bags: Bags) -> sparse.csr_matrix:
    """Their inner products are the mean of the cosines under each kind of term."""
    return sparse.hstack([each.vectors(bags) for each in tfidfs], "csr") * np.float32(len(tfidfs) ** -0.5)


def _cosines(vectors: sparse.csr_matrix) -> tuple[LinearOperator, np.ndarray]:
    """X·Xᵀ as an operator, and its diagonal. Most terms are in one document only, and add only to the diagonal."""
    shared = vectors[:, np.flatnonzero(np.bincount(vectors.indices) > 1)]
    diagonal, of_shared = (np.asarray(each.power(2).sum(axis=1)).ravel() for each in (vectors, shared))
    operator = aslinearoperator(shared) @ aslinearoperator(transposed(shared))
    return operator + aslinearoperator(sparse.diags(diagonal - of_shared)), diagonal
