"""A given dissimilarity matrix as a condition."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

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

    def stored(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)
