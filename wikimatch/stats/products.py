"""Inner products between rows that may be sparse or dense."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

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


def row_lengths(matrix: sparse.csr_matrix) -> Floats:
    """Return the length of each row, in which no column may stand twice. SciPy would first sort the rows."""
    squares = sparse.csr_matrix((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.sqrt(np.asarray(squares.sum(axis=1)).ravel())


def unit_rows(matrix: Matrix) -> Matrix:
    """Each row scaled to length 1, unless it is 0. scikit-learn has this too, but takes a second to import."""
    if not sparse.issparse(matrix):
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        return matrix / np.where(lengths > 1e-12, lengths, 1)
    lengths = row_lengths(matrix)
    values = matrix.data / np.repeat(np.where(lengths, lengths, 1), np.diff(matrix.indptr))
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)


def products(first: Matrix, second: Matrix) -> Floats:
    """The matrix product, as a dense array."""
    if not sparse.issparse(first):
        return first @ second
    totals = np.zeros((first.shape[0], second.shape[1]), first.dtype)
    _add_products(*((each.indptr, each.indices, each.data) for each in (first, second)), totals)
    return totals


def sparse_products(first: Matrix, second: Matrix, count: int | None = None) -> sparse.csr_matrix:
    """Return the positive entries of the product of two sparse matrices, or only the `count` largest of each row.

    They are in no order. The smaller entries are never stored, and the GIL is released, so threads can share a search.
    """
    terms_so_far = np.append(0, np.cumsum(second.indptr[first.indices + 1] - second.indptr[first.indices]))
    terms_by_row = np.diff(terms_so_far[first.indptr])
    most_terms = int(terms_by_row.max(initial=0))
    count = count or most_terms
    room = int(np.minimum(terms_by_row, count).sum())
    result = np.zeros(first.shape[0] + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    parts = [(each.indptr, each.indices, np.asarray(each.data, np.float32)) for each in (first, second)]
    workspace = np.zeros(second.shape[1], np.float32), np.empty(most_terms, np.uint32)
    _write_largest_products(parts[0], parts[1], count, workspace, result)
    starts, columns, values = result
    return sparse.csr_matrix((values[: starts[-1]], columns[: starts[-1]], starts), (first.shape[0], second.shape[1]))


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
def _write_largest_products(first: Any, second: Any, count: int, workspace: Any, result: Any) -> None:
    """Fill `result` with the arrays of a CSR matrix. The `workspace` has a 0 for each column, and room to list them."""
    (starts, columns, values), (other_starts, other_columns, other_values) = first, second
    totals, met_columns = workspace
    result_starts, result_columns, result_values = result
    for row in range(len(starts) - 1):
        n_met = 0
        for at in range(starts[row], starts[row + 1]):
            value = values[at]
            for other_at in range(np.uint64(other_starts[columns[at]]), np.uint64(other_starts[columns[at] + 1])):
                column = np.uint32(other_columns[other_at])
                # To avoid a branch, every column is written down, but only a new one keeps its place. If a total
                # returns to 0, its column is listed twice. That is harmless, since reading a total clears it.
                met_columns[np.uint64(n_met)] = column
                n_met += totals[column] == 0
                totals[column] += value * other_values[other_at]

        # Once the row is full, a total must beat the weakest one that is kept, and takes its place.
        start = end = weakest = result_starts[row]
        floor = np.float32(0)
        for met in range(n_met):
            column = met_columns[met]
            total, totals[column] = totals[column], 0
            if total <= floor:
                continue
            place = weakest if end - start == count else end
            result_columns[place], result_values[place] = column, total
            end = max(end, place + 1)
            if end - start == count:
                floor, weakest = total, place
                for kept in range(start, end):
                    if result_values[kept] < floor:
                        floor, weakest = result_values[kept], kept
        result_starts[row + 1] = end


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
