"""Scoring each query against a shortlist, where the candidates are too many to score them all.

The shortlist joins two quick searches: by rare shared features, and by a random sketch of the dense
codes. Its pairs are then scored in full, with the candidates' codes kept in 8 bits.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numba
import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from wikimatch.features.grams import Features, best_products
from wikimatch.matching.scorer import Prepared, Scorer
from wikimatch.matching.stacks import FeatureStack, Quantized, SparseStack
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.neighbours import Neighbours, best_in_rows, stacked

_PER_SEARCH = 50
_SKETCH_DIMENSIONS = 640
_LONGEST_POSTING = 500
_ROWS_AT_ONCE = 125


class Shortlister:
    def __init__(self, scorer: Scorer, blocks: Iterable[Prepared]) -> None:
        self._scorer = scorer
        self._projections: dict[int, Floats] = {}
        sketches, handicaps = [], []
        stacks: list[Any] = []
        for block in blocks:
            sketches.append(self._sketch(block))
            handicaps.append(block.handicaps)
            stacks = stacks or [
                FeatureStack() if isinstance(each, Features) else Quantized() for each in block.represented
            ]
            for stack, each in zip(stacks, block.represented, strict=True):
                stack.add(each)
        self._sketches, self._handicaps = np.vstack(sketches), np.concatenate(handicaps)
        self._held = [stack.joined() if isinstance(stack, FeatureStack) else stack for stack in stacks]
        self._postings = self._rare_postings()

    def neighbours(self, queries: Prepared, count: int) -> Neighbours:
        """At least `count` for each query, best first. A place that the searches left empty scores −∞."""
        rows = [
            each.onto(held.keys) if isinstance(held, Features) else each
            for each, held in zip(queries.represented, self._held, strict=True)
        ]
        sketches = self._sketch(queries) if self._projections else None

        def scored(batch: slice) -> Neighbours:
            own = [each[batch] for each in rows]
            sketched = None if sketches is None else sketches[batch] @ self._sketches.T
            positions = self._shortlist(own, sketched, max(count, _PER_SEARCH))
            scores = -(queries.handicaps[batch, None] + self._handicaps[positions])
            for evidence, weight, row, held in zip(
                self._scorer.evidence, self._scorer.fusion.weights, own, self._held, strict=True
            ):
                scores += weight * evidence.strength(_products(row, held, positions))
            scores[:, 1:][positions[:, 1:] == positions[:, :-1]] = -np.inf
            return best_in_rows(scores, positions.shape[1], positions)

        return stacked(map(scored, gen_batches(len(queries), _ROWS_AT_ONCE)))

    def _shortlist(self, rows: Sequence[Any], sketched: Floats | None, count: int) -> Integers:
        """Sorted positions, some of them twice. Where rare features find too few, the sketch fills up."""
        if sketched is None:  # nothing has been learned yet
            positions, count = np.zeros((rows[0].shape[0], 2 * count), int), 2 * count
        else:
            positions = best_in_rows(sketched, 2 * count).positions.astype(int)
        if self._postings is not None:
            weighted = [
                w * row for w, row in zip(self._scorer.fusion.weights, rows, strict=True) if sparse.issparse(row)
            ]
            found = best_products(sparse.hstack(weighted), self._postings, min(count, positions.shape[1]))
            for own, start, end in zip(positions, found.indptr, found.indptr[1:], strict=False):
                new = np.setdiff1d(found.indices[start:end], own[: len(own) - count])
                own[len(own) - len(new) :] = new
        return np.sort(positions, axis=1)

    def _sketch(self, prepared: Prepared) -> Floats:
        sketch = np.zeros((len(prepared), _SKETCH_DIMENSIONS), np.float32)
        for number, (codes, weight) in enumerate(zip(prepared.represented, self._scorer.fusion.weights, strict=True)):
            if not isinstance(codes, Features):
                if number not in self._projections:
                    shape = codes.shape[1], _SKETCH_DIMENSIONS
                    self._projections[number] = np.random.default_rng(number).standard_normal(shape, np.float32)
                sketch += np.sqrt(weight) * (codes @ self._projections[number])
        return sketch

    def _rare_postings(self) -> sparse.csr_matrix | None:
        sparse_evidence, stack = [held for held in self._held if isinstance(held, Features)], SparseStack()
        for held in sparse_evidence:
            # A slice of the features at a time, since a transposed copy of them all would be the peak of memory.
            for part in gen_batches(len(held.keys), len(held.keys) // 4 + 1) if len(held.keys) else ():
                by_feature = held.matrix[:, part].T.tocsr()
                lengths = np.diff(by_feature.indptr)
                by_feature.data[np.repeat(lengths > _LONGEST_POSTING, lengths)] = 0
                by_feature.eliminate_zeros()
                stack.add(by_feature)
        return stack.matrix(len(self._handicaps)) if any(len(held.keys) for held in sparse_evidence) else None


def _products(rows: Any, held: Features | Quantized, positions: Integers) -> Floats:
    if isinstance(held, Quantized):
        return _dense_products(np.ascontiguousarray(rows), held.values, positions) * held.scales[positions]
    other = held.matrix
    return _sparse_products(
        (rows.indptr, rows.indices, rows.data), (other.indptr, other.indices, other.data), other.shape[1], positions
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dense_products(rows: Floats, held: Integers, positions: Integers) -> Floats:
    products = np.empty(positions.shape, np.float32)
    for i, k in np.ndindex(positions.shape):
        row, other, total = rows[i], held[positions[i, k]], np.float32(0)
        for j in range(len(row)):
            total += row[j] * np.float32(other[j])
        products[i, k] = total
    return products


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sparse_products(rows: Any, held: Any, width: int, positions: Integers) -> Floats:
    (starts, columns, values), (held_starts, held_columns, held_values) = rows, held
    products, spread = np.empty(positions.shape, np.float32), np.zeros(width, np.float32)
    for i in range(len(positions)):
        own = slice(starts[i], starts[i + 1])
        spread[columns[own]] = values[own]
        for k, other in enumerate(positions[i]):
            theirs, total = slice(held_starts[other], held_starts[other + 1]), np.float32(0)
            their_columns, their_values = held_columns[theirs], held_values[theirs]
            for j in range(len(their_columns)):
                total += (
                    spread[np.uint32(their_columns[j])] * their_values[j]
                )  # unsigned, so never counted from the end
            products[i, k] = total
        spread[columns[own]] = 0
    return products
