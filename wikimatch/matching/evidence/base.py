"""`Evidence`, the interface through which the scorer uses every kind of evidence, and the user's `Settings`."""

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

if TYPE_CHECKING:  # These modules import scikit-learn, which is slow to load and not needed for matching text.
    from wikimatch.embedding.base import Dimension
    from wikimatch.embedding.jofc import Weight


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The user's options for fitting. Each method or kind of evidence reads only those that concern it.

    Attributes
    ----------
    m
        The dimension of the common space, for the methods that embed both sides in one.
    w
        The weight of commensurability in jofc: how much keeping paired objects close counts against keeping distances.
    elbow
        Which elbow of the scree plot gives the dimension, if `m` is "elbow".
    alpha
        The level of the test whose power is maximised if `w` is chosen automatically.
    allow_missing
        Whether dissimilarities may be missing.
    encoder
        The name or folder of a pretrained multilingual encoder to use as evidence.
    dictionary
        A dictionary from the first side's language to the second's.
    landmarks
        How many random pairs to train on, or None to let the method decide.
    """

    m: "Dimension" = 25
    w: "Weight | None" = None
    elbow: int = 2
    alpha: float = 0.05
    allow_missing: bool = False
    encoder: str | None = None
    dictionary: Dictionary | None = None
    landmarks: int | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(ABC):
    """Turns the objects of each side into vectors, such that matching objects have similar ones.

    A subclass is a *kind* of evidence, and an instance is a *piece* of evidence, which gets a weight in the scorer.
    A new kind needs `fit` and `vectors`. If it learns anything, it also needs `stored` and `restore`.

    Attributes
    ----------
    name
        The name under which the user sees this piece and its weight.
    training
        The training objects of each side, with the pairs in random order.
    cohort_size
        How many training objects a new object is compared with to measure its hubness.
    root_offset
        What `strength` adds to a cosine before it takes the square root, so that the root is not too steep near 0.
    on_titles
        Whether this piece reads the documents' titles and not their text.
    """

    name: str
    training: Sequence[Any]
    cohort_size: int = 2500
    root_offset: float = 0.01
    on_titles: bool = False

    # A large index normally holds only the largest entries of each vector, and computes the rest again from the words.
    # If this is True, the index keeps the whole vectors instead, and compares them with every query.
    keeps_vectors: ClassVar[bool] = False
    # Training expects the hub penalty to weigh this share of the evidence's own weight. A half suits cosines of text,
    # and 0 means that there is no expectation.
    usual_csls_share: ClassVar[float] = 0.5
    # This is True for evidence that may already know the held-out pairs, as a dictionary that lists their titles does.
    # No reported accuracy or p-value may rest on such evidence.
    may_know_answers: ClassVar[bool] = False
    # This is False for evidence that cannot propose candidates in a large index, and only helps to score them.
    finds_candidates: ClassVar[bool] = True
    # This is True for evidence that reads the documents' links or references. `check` goes by the text alone.
    reads_links: ClassVar[bool] = False
    # This is True for evidence that needs the texts themselves, and not only their bags of words.
    reads_running_text: ClassVar[bool] = False
    # This is True for evidence that each round of self-training fits anew.
    learns_from_pairs: ClassVar[bool] = False
    # Self-training gives this kind at most so many of the likeliest pairs to learn from. None means all of them.
    max_self_training_pairs: ClassVar[int | None] = 10_000

    @classmethod
    @abstractmethod
    def fit(cls, training: Sequence[Any], settings: Settings) -> Sequence[Self]:
        """Return this kind's pieces of evidence, fitted on the training pairs. There may be several, or none."""

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> Sequence[Self]:
        """Return this kind's pieces of evidence for one iteration of self-training on two unpaired `collections`.

        `pairs` are the pairs found so far, and `earlier` is what this method returned in the previous iteration. A kind
        that learns from pairs must override it and leave a document's own pair out, or wrong pairs confirm themselves.
        """
        return earlier or cls.fit(collections, settings)

    @abstractmethod
    def vectors(self, objects: Any, side: int) -> Matrix:
        """Return a float32 row, sparse or dense, for each object of a side. No row may depend on the other objects."""

    def cohort(self, side: int) -> Matrix:
        """Return the vectors that hubness is measured against: the first training objects', as if those were new."""
        training = self.training[side]
        return self.vectors(training.take(np.arange(min(len(training), self.cohort_size))), side)

    def similarities(self, queries: Matrix, candidates: Matrix) -> Floats:
        """Return the similarity of each row of `queries` to each *column* of `candidates`. Larger is more alike."""
        return products(queries, candidates)

    def paired_similarities(self, first: Matrix, rows: Integers, second: Matrix, other_rows: Integers) -> Floats:
        """Return the similarity of row `rows[k]` of `first` to row `other_rows[k]` of `second`, for each k."""
        return paired_products(first, rows, second, other_rows)

    def strength(self, similarities: Floats) -> Floats:
        """Return the similarities rescaled so that the log odds of a match rise about linearly with them.

        For cosines that is the square root, as the first few shared words say the most. The input may be overwritten.
        """
        np.maximum(similarities, 0, out=similarities)
        similarities += self.root_offset
        np.sqrt(similarities, out=similarities)
        similarities -= self.root_offset**0.5
        return similarities

    def bags_of(self, texts: TextCondition) -> Bags:
        """Return the words that this evidence reads: those of the titles, or those of the texts."""
        return texts.title_bags if self.on_titles else texts.bags

    def word_table(self) -> WordTable | None:
        """Return this evidence's word table, if it has one. It is used to rerank pairs and to explain them."""
        return None

    def kept_settings(self) -> dict[str, Any]:
        """Return the fields of `Settings` that only this evidence saves, so that a loaded model can be refitted."""
        return {}

    def matchable(self, objects: Any, side: int) -> Any:
        """Return, for each object, whether this evidence can say anything about it."""
        return np.ones(len(objects), bool)

    def stored(self) -> dict[str, Any]:
        """Return what a model file must hold: every parameter that affects a score, as plain values and arrays."""
        return {name: getattr(self, name) for name in ("name", "cohort_size", "root_offset", "on_titles")}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        """Return the evidence that `stored` described. The training objects are saved apart from it."""
        return cls(training=training, **stored)

    def cohort_columns(self, side: int) -> Matrix:
        """Return the vectors of `cohort` as columns, ready for `similarities`. They are computed once for a side."""
        if side not in self._cohorts:
            self._cohorts[side] = transposed(self.cohort(side))
        return self._cohorts[side]

    @cached_property
    def _cohorts(self) -> dict[int, Matrix]:
        return {}
