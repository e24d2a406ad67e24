"""The seam between a kind of evidence and the scorer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.products import Matrix, paired_products, products, transposed
from wikimatch.words.bags import Bags
from wikimatch.words.dictionary import Dictionary
from wikimatch.words.translation import WordTable

if TYPE_CHECKING:  # scikit-learn is slow to import, and auto on text needs none of it
    from wikimatch.embedding.base import Dimension
    from wikimatch.embedding.jofc import Weight


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What the user chose, for whichever method or evidence it concerns."""

    m: "Dimension" = 25
    w: "Weight | None" = None
    elbow: int = 2
    alpha: float = 0.05
    allow_missing: bool = False
    encoder: str | None = None
    dictionary: Dictionary | None = None  # from the first side to the second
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
    on_titles: bool = False  # such evidence adds nothing where titles are missing, and the rest does not lean on it

    # An index of many candidates holds only each vector's largest entries, and works the rest out again from the
    # words. Where that cannot work, it keeps the vectors, and compares them with every query.
    keeps_vectors: ClassVar[bool] = False
    # For cosines of text, the CSLS penalty should weigh about half as much as the strength. Otherwise that is unknown.
    usual_csls_share: ClassVar[float] = 0.5
    # A dictionary may hold the titles of held-out pairs, so no accuracy or p-value may rest on such evidence.
    may_know_answers: ClassVar[bool] = False
    finds_candidates: ClassVar[bool] = True  # False if it only helps to score a shortlist

    @classmethod
    @abstractmethod
    def fit(cls, training: Sequence[Any], settings: Settings) -> Sequence[Self]:
        """Any number of pieces of evidence, each with a name and, later, a weight of its own."""

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> Sequence[Self]:
        """For an iteration of self-training, on two unpaired collections. `earlier` is what the last one gave.

        A kind that learns from pairs must override this, and leave a document's own pair out of its vector.
        """
        return earlier or cls.fit(collections, settings)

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
        np.sqrt(similarities, out=similarities)
        similarities -= self.root_offset**0.5
        return similarities

    def bags_of(self, texts: TextCondition) -> Bags:
        return texts.title_bags if self.on_titles else texts.bags

    def word_table(self) -> WordTable | None:
        """For the reranker and the explanations, if this evidence has learned one."""
        return None

    def kept_settings(self) -> dict[str, Any]:
        """The `Settings` that a model file holds only here, for training again."""
        return {}

    def matchable(self, objects: Any, side: int) -> Any:
        """False for an object of which this evidence can say nothing."""
        return np.ones(len(objects), bool)

    def stored(self) -> dict[str, Any]:
        """Every parameter that affects a score, as plain values and arrays."""
        return {name: getattr(self, name) for name in ("name", "cohort_size", "root_offset", "on_titles")}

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
