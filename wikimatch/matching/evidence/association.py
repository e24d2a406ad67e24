"""Evidence learned from known pairs: two documents match if they resemble the same training pairs.

This is the dissimilarity representation of the papers on manifold matching. A document's vector has an entry for each
training pair, which is its coefficient in a ridge regression on the training documents of its own language.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from wikimatch.embedding.ridge import KernelRidge
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import slices
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import Matrix, largest_in_rows, products, stacked_rows, transposed, unit_rows
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import Terms, TfIdf

# Documents of one language are compared by their character 4-grams, and by the beginnings of their words.
TERMS = (Terms("in_latin", 4, 4, opening=2), Terms("beginning", opening=2))
RANK = 128  # The ridge regression is approximated with this many eigenvectors.
RIDGE = 3
_MAX_DF_SLACK = 30  # With few pairs even common words are worth comparing, so the limit on them is raised by this.
_MIN_PAIRS = 10
_COSINES_AT_ONCE = 1 << 22
_NO_PAIR = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Association(Evidence):
    """Represents a document by how much it resembles each training document of its language.

    Attributes
    ----------
    tfidfs, ridges
        For each side, its tf-idf models (one for each of `TERMS`) and its ridge regression.
    cohorts
        For each side, the result of `cohort`. It is stored, since it takes longer to compute than most jobs do.
    training_columns
        For each side, the tf-idf vectors of its training documents, one in each column. They are not stored.
    leaves_out
        Whether a training document gets the vector that it would have if its pair were not in the training set.
    most_dense, sparse_entries
        With more than `most_dense` training pairs, a vector keeps only its `sparse_entries` largest coefficients.
    """

    tfidfs: Sequence[Sequence[TfIdf]]
    ridges: Sequence[KernelRidge]
    cohorts: list[Matrix]
    leaves_out: bool = False
    most_dense: int = 2048
    sparse_entries: int = 512
    training_columns: dict[int, sparse.csr_matrix] = field(default_factory=dict)
    learns_from_pairs = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        association = cls._fit_ridges(training, training, [], settings.seed)
        cohort_rows = np.arange(min(len(training[0]), association.cohort_size))

        def cohort_vectors(side: int) -> Matrix:
            return association._coefficients(training[side].bags.take(cohort_rows), side, left_out=cohort_rows)

        association.cohorts.extend(in_threads(cohort_vectors, range(len(training))))
        return [association]

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        if len(pairs[0]) < _MIN_PAIRS:
            return []
        known_tfidfs = earlier[0].tfidfs if earlier else []
        association = cls._fit_ridges(pairs, collections, known_tfidfs, settings.seed)
        return [replace(association, leaves_out=True)]

    @classmethod
    def _fit_ridges(
        cls, pairs: Sequence[Any], collections: Sequence[Any], known_tfidfs: Sequence[Sequence[TfIdf]], seed: int
    ) -> Self:
        """Return evidence with a ridge regression on each side of the pairs, and with no cohorts yet.

        The IDF is learned from `collections`, unless `known_tfidfs` already has it.
        """

        def fit_side(side: int) -> tuple[Sequence[TfIdf], KernelRidge, sparse.csr_matrix]:
            if known_tfidfs:
                side_tfidfs = known_tfidfs[side]
            else:
                side_tfidfs = [TfIdf.fit(terms, [collections[side].bags], _MAX_DF_SLACK) for terms in TERMS]
            columns = transposed(_tfidf_vectors(side_tfidfs, pairs[side].bags))
            return side_tfidfs, KernelRidge.fit(*_cosine_operator(columns), RANK, RIDGE, seed), columns

        tfidfs, ridges, columns = zip(*in_threads(fit_side, range(len(pairs))), strict=True)
        return cls(
            name="association",
            training=pairs,
            tfidfs=tfidfs,
            ridges=ridges,
            cohorts=[],
            training_columns=dict(enumerate(columns)),
        )

    def vectors(self, objects: TextCondition, side: int) -> Matrix:
        left_out = self._training_pairs_of(objects.bags, side) if self.leaves_out else np.full(len(objects), _NO_PAIR)
        return self._coefficients(objects.bags, side, left_out)

    def cohort(self, side: int) -> Matrix:
        return self.cohorts[side]

    def _training_pairs_of(self, bags: Bags, side: int) -> Integers:
        """Return the position of the training pair that each document is in, or `_NO_PAIR` if it is in none."""
        training_fingerprints = self.training[side].bags.fingerprints.tolist()
        pair_of = {fingerprint: pair for pair, fingerprint in enumerate(training_fingerprints)}
        return np.array([pair_of.get(fingerprint, _NO_PAIR) for fingerprint in bags.fingerprints.tolist()])

    def _coefficients(self, bags: Bags, side: int, left_out: Integers) -> Matrix:
        """Return each document's ridge coefficients on the training documents, scaled to length 1.

        `left_out` has, for each document, a training pair to leave out of its regression, or `_NO_PAIR`.
        """
        training_columns = self._training_columns(side)
        n_pairs = len(self.training[side])
        tfidf_vectors = _tfidf_vectors(self.tfidfs[side], bags)
        blocks = []
        for rows in slices(len(bags), _COSINES_AT_ONCE // n_pairs + 1):
            cosines = products(tfidf_vectors[rows], training_columns)
            coefficients = self.ridges[side].coefficients(cosines, left_out[rows])
            if n_pairs > self.most_dense:
                coefficients = largest_in_rows(coefficients, self.sparse_entries)
            blocks.append(coefficients)
        return unit_rows(stacked_rows(blocks))

    def _training_columns(self, side: int) -> sparse.csr_matrix:
        """Return a side's `training_columns`, which a model from a file works out at their first use."""
        if side not in self.training_columns:
            self.training_columns[side] = transposed(_tfidf_vectors(self.tfidfs[side], self.training[side].bags))
        return self.training_columns[side]

    def stored(self) -> dict[str, Any]:
        return super().stored() | {
            "tfidfs": [[tfidf.stored() for tfidf in side_tfidfs] for side_tfidfs in self.tfidfs],
            "ridges": [vars(ridge) for ridge in self.ridges],
            "cohorts": self.cohorts,
            "most_dense": self.most_dense,
            "sparse_entries": self.sparse_entries,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        tfidfs = [[TfIdf.restore(tfidf) for tfidf in side_tfidfs] for side_tfidfs in stored["tfidfs"]]
        ridges = [KernelRidge(**ridge) for ridge in stored["ridges"]]
        return super().restore(stored | {"tfidfs": tfidfs, "ridges": ridges}, training)


def _tfidf_vectors(tfidfs: Sequence[TfIdf], bags: Bags) -> sparse.csr_matrix:
    """Return the documents' vectors under all the tf-idf models, side by side.

    They are scaled so that the inner product of two rows is the mean of their cosines under the separate models.
    """
    joined = sparse.hstack([tfidf.vectors(bags) for tfidf in tfidfs], "csr")
    return joined * np.float32(len(tfidfs) ** -0.5)


def _cosine_operator(columns: sparse.csr_matrix) -> tuple[LinearOperator, Floats]:
    """Return the matrix of cosines between the columns as an operator, which never builds it, and its diagonal."""
    # Most terms are in only one document and add only to the diagonal, so they are kept out of the product.
    shared_terms = columns[np.flatnonzero(np.diff(columns.indptr) > 1)]
    from_shared_terms = aslinearoperator(transposed(shared_terms)) @ aslinearoperator(shared_terms)
    diagonal = _squared_lengths(columns)
    from_unique_terms = aslinearoperator(sparse.diags(diagonal - _squared_lengths(shared_terms)))
    return from_shared_terms + from_unique_terms, diagonal


def _squared_lengths(columns: sparse.csr_matrix) -> Floats:
    return np.bincount(columns.indices, columns.data**2, columns.shape[1]).astype(np.float32)
