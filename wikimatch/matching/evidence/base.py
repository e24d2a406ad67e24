"""The seam between a kind of evidence and the scorer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from wikimatch.embedding.base import Dimension
from wikimatch.embedding.jofc import Weight
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.products import Matrix, paired_products, products, transposed


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the user chose, for whichever method or evidence it concerns."""

    m: Dimension = 25
    w: Weight | None = None
    elbow: int = 2
    alpha: float = 0.05
    allow_missing: bool = False
    encoder: str | None = None
    landmarks: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(ABC):
    """Turns the objects of each side into vectors, such that matching objects have similar ones.

    A new kind needs `fit` and `vectors`. If it learns anything, it also needs `stored` and `restore`.
    `training` has a condition for each side, with the pairs in random order.
    """

    name: str
    training: Sequence[Any]
    cohort_size: int = 2500  # how many training objects the CSLS penalty is measured against
    root_offset: float = 0.01

    # An index of many candidates holds only each vector's largest entries, and works the rest out again from the
    # words. Where that cannot work, it keeps the vectors, and compares them with every query.
    keeps_vectors: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, training: Sequence[Any], settings: Settings) -> Sequence[Self]:
        """Any number of pieces of evidence, each with a name and, later, a weight of its own."""

    @abstractmethod
    def vectors(self, objects: Any, side: int) -> Matrix:
        """A row for each object, sparse or dense, in float32. No row depends on the other objects."""

    def cohort(self, side: int) -> Matrix:
        """The vectors of the first training objects, as they would be if those were new."""
        training = self.training[side]
        return self.vectors(training.take(np.arange(min(len(training), self.cohort_size))), side)

    def similarities(self, queries: Matrix, candidates: Matrix) -> Floats:
        """Of each row of `queries` to each *column* of `candidates`. Larger is more alike."""
        return products(queries, candidates)

    def paired_similarities(self, first: Matrix, rows: Integers, second: Matrix, other_rows: Integers) -> Floats:
        return paired_products(first, rows, second, other_rows)

    def strength(self, similarities: Floats) -> Floats:
        """Similarities on a scale along which the log odds of a match rise about evenly. It may work in place.

        For cosines that is their square root, since the first few shared words say the most.
        """
        np.maximum(similarities, 0, out=similarities)
        similarities += self.root_offset
        return np.sqrt(similarities, out=similarities)

    def matchable(self, objects: Any, side: int) -> Any:
        """False for an object of which this evidence can say nothing."""
        return np.ones(len(objects), bool)

    def stored(self) -> dict[str, Any]:
        """Every parameter that affects a score, as plain values and arrays."""
        return {"name": self.name, "cohort_size": self.cohort_size, "root_offset": self.root_offset}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return cls(training=training, **stored)

    def cohort_columns(self, side: int) -> Matrix:
        """The cohort as `similarities` takes its candidates. It is worked out once."""
        if side not in self._cohorts:
            self._cohorts[side] = transposed(self.cohort(side))
        return self._cohorts[side]

    @cached_property
    def _cohorts(self) -> dict[int, Matrix]:
        return {}
