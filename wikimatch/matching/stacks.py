"""Arrays that grow block by block, in place. Joining the blocks at the end would need the memory twice."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from wikimatch.features.grams import Features
from wikimatch.runtime.arrays import Floats, Integers


class SparseStack:
    def __init__(self) -> None:
        self._values, self._columns = bytearray(), bytearray()
        self._lengths: list[Integers] = []

    def add(self, matrix: sparse.csr_matrix) -> None:
        self._values += memoryview(matrix.data.astype(np.float32, copy=False))
        self._columns += memoryview(matrix.indices.astype(np.int32, copy=False))
        self._lengths.append(np.diff(matrix.indptr))

    @property
    def columns(self) -> Integers:
        return np.frombuffer(self._columns, np.int32)

    def matrix(self, width: int) -> sparse.csr_matrix:
        starts = np.append(0, np.cumsum(np.concatenate(self._lengths)))
        return sparse.csr_matrix(
            (np.frombuffer(self._values, np.float32), self.columns, starts), (len(starts) - 1, width)
        )


class FeatureStack:
    def __init__(self) -> None:
        self._stack = SparseStack()
        self._keys: list[Integers] = []
        self._ends = [0]

    def add(self, block: Features) -> None:
        self._stack.add(block.matrix)
        self._keys.append(block.keys)
        self._ends.append(self._ends[-1] + block.matrix.nnz)

    def joined(self) -> Features:
        keys = np.sort(np.concatenate(self._keys))
        keys, columns = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]], self._stack.columns
        for start, end in pairwise(self._ends):
            columns[start:end] = np.searchsorted(keys, self._keys.pop(0))[columns[start:end]]
        return Features(keys, self._stack.matrix(len(keys)))


class Quantized:
    """Dense rows in 8 bits, each with a scale of its own."""

    def __init__(self) -> None:
        self._values = bytearray()
        self.scales: Floats = np.empty(0, np.float32)

    def add(self, block: Floats) -> None:
        scales = np.maximum(np.abs(block).max(axis=1), 1e-12) / 127
        self._values += np.rint(block / scales[:, None]).astype(np.int8).tobytes()
        self.scales = np.append(self.scales, scales)

    @property
    def values(self) -> Integers:
        return np.frombuffer(self._values, np.int8).reshape(len(self.scales), -1)
