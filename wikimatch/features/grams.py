"""Sparse features named by hashes, so that collections counted apart can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot
from sparse_dot_topn import sp_matmul_topn

from wikimatch.runtime.arrays import Bools, Floats, Integers


@dataclass(frozen=True)
class Features:
    """Column j of `matrix` is the feature `keys[j]`. The keys are sorted."""

    keys: Integers
    matrix: sparse.csr_matrix

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: Integers | slice) -> Self:
        return type(self)(self.keys, self.matrix[rows])

    def document_frequencies(self) -> Integers:
        return np.bincount(self.matrix.indices, minlength=len(self.keys))

    def weighted(self, weights: Floats | Bools, *, unit: bool = True) -> Self:
        """Each column times its weight, and then, with `unit`, each row of length 1."""
        matrix = self.matrix.copy()
        matrix.data *= weights[matrix.indices]
        matrix.eliminate_zeros()
        return type(self)(self.keys, normalize(matrix, copy=False) if unit and matrix.nnz else matrix)

    def dot(self, other: Self) -> Floats:
        """Shape (len(self), len(other))."""
        if not (self.matrix.nnz and other.matrix.nnz):
            return np.zeros((len(self), len(other)), np.float32)
        return safe_sparse_dot(self.onto(other.keys), other.by_feature, dense_output=True)

    def onto(self, keys: Integers) -> sparse.csr_matrix:
        """The matrix with a column for each of those keys, and without the features that they lack."""
        if keys is self.keys:
            return self.matrix
        columns = look_up(keys, np.arange(len(keys)), self.keys, -1)[self.matrix.indices]
        kept = columns >= 0
        starts = np.append(0, np.cumsum(kept))[self.matrix.indptr]
        return sparse.csr_matrix((self.matrix.data[kept], columns[kept], starts), (len(self), len(keys)))

    @cached_property
    def by_feature(self) -> sparse.csr_matrix:
        return self.matrix.T.tocsr()


def best_products(first: sparse.csr_matrix, second: sparse.csr_matrix, count: int) -> sparse.csr_matrix:
    """The `count` largest entries in each row of the product."""
    first, second = (sparse.csr_matrix(each, dtype=np.float32) for each in (first, second))
    return sp_matmul_topn(first, second, count, threshold=0.0)


def look_up(keys: Integers, values: np.ndarray, wanted: Integers, default: float) -> np.ndarray:
    """The value of each wanted key in a table with sorted keys."""
    if not len(keys):
        return np.full(len(wanted), default, values.dtype)
    positions = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[positions] == wanted, values[positions], default)


def word_grams(words: Sequence[str], shortest: int, longest: int) -> Features:
    """Each word's runs of characters, its edges included. Lengths of 0 mean the whole word."""
    characters = np.frombuffer(f" {'  '.join(filter(None, words))} ".encode("utf-32-le"), np.uint32)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    hashes, starts = _hashed_grams(characters, np.append(0, np.cumsum(lengths + 2 * (lengths > 0))), shortest, longest)
    keys, columns = np.unique(hashes, return_inverse=True)
    return Features(
        keys, sparse.csr_matrix((np.ones(len(hashes), np.float32), columns, starts), (len(words), len(keys)))
    )


@numba.njit(cache=True, nogil=True)
def _hashed_grams(characters: Integers, edges: Integers, shortest: int, longest: int) -> tuple[Integers, Integers]:
    """64-bit FNV-1a. Saved models hold these hashes, so they must never change."""
    hashes = np.empty(len(characters) * (longest - shortest + 2), np.uint64)
    starts, count = np.zeros(len(edges), np.int64), 0
    for word in range(len(edges) - 1):
        begin, end = edges[word], edges[word + 1]
        for first in range(begin, end if longest else min(begin + 1, end)):
            state = np.uint64(0xCBF29CE484222325)
            for last in range(first, min(first + longest, end) if longest else end):
                state = (state ^ np.uint64(characters[last])) * np.uint64(0x100000001B3)
                if (longest and last - first + 1 >= shortest) or (first == begin and last == end - 1):
                    hashes[count] = state
                    count += 1
        starts[word + 1] = count
    return hashes[:count], starts
