"""Evidence learned from known pairs: two documents match if they resemble the same training pairs.

This is the papers' dissimilarity representation. A document's vector has an entry for each training pair, which is
its coefficient in a ridge regression on the training documents of its own language.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from wikimatch.embedding.ridge import KernelRidge
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.batches import slices
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import Matrix, largest_in_rows, products, stacked_rows, transposed, unit_rows
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import Terms, TfIdf

TERMS = (Terms("in_latin", 4, 4, opening=2), Terms("beginning", opening=2))
RANK, RIDGE = 128, 3
_MAX_DF_SLACK = 30  # with few pairs, even common words are worth comparing
_FEWEST_PAIRS = 10
_ENTRIES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False, kw_only=True)
class Association(Evidence):
    """From more than `most_dense` pairs, a vector keeps only its `sparse_entries` largest coefficients."""

    tfidfs: Sequence[Sequence[TfIdf]]  # by side
    ridges: Sequence[KernelRidge]
    cohorts: list[Matrix]  # stored, since they take longer to work out than most jobs do
    leaves_out: bool = False  # whether a training document gets the vector that it would have without its pair
    most_dense: int = 2048
    sparse_entries: int = 512

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        fitted = cls._of(training, training, [], settings.seed)
        first = np.arange(min(len(training[0]), fitted.cohort_size))
        fitted.cohorts.extend(
            in_threads(lambda k: fitted._vectors(training[k].bags.take(first), k, first), range(len(training)))
        )
        return [fitted]

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        if len(pairs[0]) < _FEWEST_PAIRS:
            return []
        return [
            replace(cls._of(pairs, collections, earlier[0].tfidfs if earlier else [], settings.seed), leaves_out=True)
        ]

    @classmethod
    def _of(
        cls, pairs: Sequence[Any], collections: Sequence[Any], tfidfs: Sequence[Sequence[TfIdf]], seed: int
    ) -> Self:
        """The `collections` give the IDF, unless that is at hand."""

        def fit_side(k: int) -> tuple[Sequence[TfIdf], KernelRidge]:
            own = tfidfs[k] if tfidfs else [TfIdf.fit(terms, [collections[k].bags], _MAX_DF_SLACK) for terms in TERMS]
            return own, KernelRidge.fit(*_cosines(_tfidf_vectors(own, pairs[k].bags)), RANK, RIDGE, seed)

        fitted, ridges = zip(*in_threads(fit_side, range(len(pairs))), strict=True)
        return cls(name="association", training=pairs, tfidfs=fitted, ridges=ridges, cohorts=[])

    def vectors(self, objects: TextCondition, side: int) -> Matrix:
        if not self.leaves_out:
            return self._vectors(objects.bags, side, np.full(len(objects), -1))
        pair_of = {each: at for at, each in enumerate(self.training[side].bags.fingerprints.tolist())}
        return self._vectors(
            objects.bags, side, np.array([pair_of.get(each, -1) for each in objects.bags.fingerprints.tolist()])
        )

    def cohort(self, side: int) -> Matrix:
        return self.cohorts[side]

    def _vectors(self, bags: Bags, side: int, left_out: Integers) -> Matrix:
        if side not in self._by_term:
            self._by_term[side] = transposed(_tfidf_vectors(self.tfidfs[side], self.training[side].bags))
        tfidf, n, blocks = _tfidf_vectors(self.tfidfs[side], bags), len(self.training[side]), []
        for rows in slices(len(bags), _ENTRIES_AT_ONCE // n + 1):
            cosines = products(tfidf[rows], self._by_term[side])
            block = self.ridges[side].coefficients(cosines, left_out[rows])
            blocks.append(block if n <= self.most_dense else largest_in_rows(block, self.sparse_entries))
        return unit_rows(stacked_rows(blocks))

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
