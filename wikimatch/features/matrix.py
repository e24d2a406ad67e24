"""A given dissimilarity matrix as a condition."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers


@dataclass(frozen=True)
class MatrixCondition:
    """The objects at `rows` of a square matrix, which all its subsets share."""

    name: str
    labels: list[str]  # of the matrix's columns
    matrix: Floats
    rows: Integers

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Integers) -> Self:
        return replace(self, rows=self.rows[positions])

    def dissimilarities(self, objects: Self) -> Floats:
        return objects.matrix[np.ix_(objects.rows, self.rows)]

    def matchable(self, objects: Self) -> Bools:
        return np.ones(len(objects), dtype=bool)
