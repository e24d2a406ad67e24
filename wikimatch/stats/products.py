"""Inner products between rows that may be sparse or dense."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.stats.selection import move_smallest_first

# A CSR matrix or a two-dimensional array.
Matrix = Any


def transposed(matrix: Matrix) -> Matrix:
    """For a sparse matrix of documents × terms, this is an inverted index."""
    return matrix.T.tocsr() if sparse.issparse(matrix) else matrix.T


def stacked_rows(blocks: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row scaled to length 1, unless it is 0. scikit-learn has this too, but takes a second to import."""
    if not sparse.issparse(matrix):
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        return matrix / np.where(lengths > 1e-12, lengths, 1)
    lengths = np.sqrt(matrix.power(2) @ np.ones(matrix.shape[1], matrix.dtype))
    values = matrix.data / np.repeat(np.where(lengths, lengths, 1), np.diff(matrix.indptr))
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)


def products(first: Matrix, second: Matrix) -> Floats:
    """The matrix product, as a dense array."""
    if not sparse.issparse(first):
        return first @ second
    totals = np.zeros((first.shape[0], second.shape[1]), first.dtype)
    _add_products(*((each.indptr, each.indices, each.data) for each in (first, second)), totals)
    return totals


def best_products(first: Matrix, second: Matrix, count: int) -> sparse.csr_matrix:
    """The `count` largest positive entries in each row of the product of two sparse matrices."""
    first, second = (sparse.csr_matrix(each, dtype=np.float32) for each in (first, second))
    return sp_matmul_topn(first, second, count, threshold=0.0)


def paired_products(first: Matrix, rows: Integers, second: Matrix, other_rows: Integers) -> Floats:
    """Of row `rows[k]` of `first` with row `other_rows[k]` of `second`. It is fastest if `other_rows` is sorted."""
    # Each type of argument would be compiled separately.
    rows, other_rows = np.ascontiguousarray(rows, np.int64), np.ascontiguousarray(other_rows, np.int64)
    if not sparse.issparse(first):
        return _paired_dense(np.ascontiguousarray(first), rows, np.ascontiguousarray(second), other_rows)
    parts = [(each.indptr, each.indices, each.data) for each in (first, second)]
    return _paired_sparse(parts[0], rows, parts[1], other_rows, first.shape[1])


def largest_in_rows(matrix: Matrix, count: int) -> sparse.csr_matrix:
    """Each row's `count` largest positive entries."""
    if sparse.issparse(matrix):
        pruned = matrix.copy()
        _zero_all_but_largest(pruned.indptr, pruned.data, count)
        pruned.eliminate_zeros()
        return pruned
    width = matrix.shape[1]
    floors = np.partition(matrix, -count - 1, axis=1)[:, [-count - 1]] if count < width else 0
    kept = np.flatnonzero(matrix > np.maximum(floors, 0))
    starts = np.searchsorted(kept, np.arange(len(matrix) + 1) * width)
    return sparse.csr_matrix((matrix.ravel()[kept], kept % width, starts), matrix.shape)


@compiled(nogil=True, fastmath=True)
def _add_products(first: Any, second: Any, totals: Floats) -> None:
    (starts, columns, values), (other_starts, other_columns, other_values) = first, second
    for row, own in enumerate(totals):
        for at in range(starts[row], starts[row + 1]):
            value, posting = values[at], slice(other_starts[columns[at]], other_starts[columns[at] + 1])
            their_columns, their_values = other_columns[posting], other_values[posting]
            for k in range(len(their_columns)):
                own[np.uint32(their_columns[k])] += value * their_values[k]  # unsigned, so never counted from the end


@compiled(nogil=True)
def _zero_all_but_largest(starts: Integers, values: Floats, count: int) -> None:
    for row in range(len(starts) - 1):
        if starts[row + 1] - starts[row] > count:
            own = values[starts[row] : starts[row + 1]]
            # By rank, since many terms of one document have the same weight.
            positions = np.empty(len(own), np.int64)
            for position in range(len(own)):
                positions[position] = position
            move_smallest_first(positions, own, len(own) - count)
            for rank in range(len(own) - count):
                own[positions[rank]] = 0


@compiled(nogil=True, fastmath=True)
def _paired_dense(first: Floats, rows: Integers, second: Floats, other_rows: Integers) -> Floats:
    totals = np.zeros(len(rows), np.float32)
    for k in range(len(rows)):
        one, other, total = first[rows[k]], second[other_rows[k]], np.float32(0)
        for column in range(len(one)):
            total += one[column] * other[column]
        totals[k] = total
    return totals


@compiled(nogil=True, fastmath=True)
def _paired_sparse(first: Any, rows: Integers, second: Any, other_rows: Integers, width: int) -> Floats:
    (starts, columns, values), (other_starts, other_columns, other_values) = first, second
    totals, dense_row, held = np.zeros(len(rows), np.float32), np.zeros(width, np.float32), range(0)
    for k in range(len(rows)):
        if k == 0 or other_rows[k] != other_rows[k - 1]:
            for at in held:
                dense_row[other_columns[at]] = 0
            held = range(np.int64(other_starts[other_rows[k]]), np.int64(other_starts[other_rows[k] + 1]))
            for at in held:
                dense_row[other_columns[at]] = other_values[at]
        total = np.float32(0)
        for at in range(starts[rows[k]], starts[rows[k] + 1]):
            total += dense_row[np.uint32(columns[at])] * values[at]
        totals[k] = total
    return totals
