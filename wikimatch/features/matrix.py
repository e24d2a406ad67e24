"""A given dissimilarity matrix as a condition."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np

from wikimatch.features.tables import Measured
from wikimatch.runtime.arrays import Bools, Floats, Integers


@dataclass(frozen=True)
class MatrixCondition:
    """The objects at `rows` of a square matrix, which all its subsets share."""

    name: str
    labels: list[str]  # of the matrix's columns
    matrix: Floats
    rows: Integers
    measured: Measured | None = None  # what the matrix was worked out from, with a row for each label

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Integers) -> Self:
        return replace(self, rows=self.rows[positions])

    def dissimilarities(self, objects: Self) -> Floats:
        return objects.matrix[np.ix_(objects.rows, self.rows)]

    def matchable(self, objects: Self) -> Bools:
        return np.ones(len(objects), dtype=bool)

    def stored(self) -> dict[str, Any]:
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        return stored | {"measured": self.measured and asdict(self.measured)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        measured = stored.get("measured")
        return replace(cls(**stored), measured=Measured(**measured) if measured else None)
