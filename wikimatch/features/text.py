"""A language as a condition: Lin–Pantel weights and cosine dissimilarity, or a divergence."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from wikimatch.corpus.documents import Document
from wikimatch.features.bags import Bags
from wikimatch.features.divergences import alpha_divergence
from wikimatch.features.lin_pantel import LinPantel
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.words.stems import stemmer_for, stems_by_default


@dataclass(frozen=True)
class TextCondition:
    name: str
    bags: Bags
    texts: list[str]  # for an encoder; a saved model has none
    stem: bool
    divergence: float | None  # α, or None for the cosine

    @classmethod
    def of(
        cls, lang: str, documents: Iterable[Document], *, stem: bool | None = None, divergence: float | None = None
    ) -> Self:
        """Left at None, `stem` is on where that helps."""
        listed = list(documents)
        texts = [document.text or "" for document in listed]
        return cls(lang, Bags.of(listed), texts, stems_by_default(lang) if stem is None else stem, divergence)

    def __len__(self) -> int:
        return len(self.bags)

    def take(self, positions: Integers) -> Self:
        return replace(self, bags=self.bags.take(positions), texts=[self.texts[position] for position in positions])

    def joined(self, other: Self) -> Self:
        return replace(self, bags=Bags.joined([self.bags, other.bags]), texts=self.texts + other.texts)

    def fit(self) -> "FittedText":
        return FittedText(self)


@dataclass(frozen=True)
class FittedText:
    training: TextCondition

    def dissimilarities(self, objects: TextCondition) -> Floats:
        if (alpha := self.training.divergence) is not None:
            return alpha_divergence(self._term_counts(objects), self._term_counts(self.training), alpha)
        cosines = safe_sparse_dot(self._directions(objects), self._training_by_term, dense_output=True)
        dissimilarities = np.subtract(1, cosines, out=cosines)
        if objects is self.training:
            # A document whose weights all vanish has no cosine of 1 with itself.
            np.fill_diagonal(dissimilarities, 0)
        return dissimilarities.clip(0, 2, out=dissimilarities)

    def matchable(self, objects: TextCondition) -> Bools:
        vectors = self._directions(objects) if self.training.divergence is None else self._term_counts(objects)
        return np.asarray(abs(vectors).sum(axis=1)).ravel() > 0

    def _terms(self, objects: TextCondition) -> dict[int, str]:
        """The term for each column of the counts that is in use."""
        stemmer = stemmer_for(self.training.name) if self.training.stem else None
        words = objects.bags.vocabulary.words
        return {column: (stemmer or str)(words[column]) for column in np.unique(objects.bags.counts.indices).tolist()}

    @cached_property
    def _term_numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(sorted(set(self._terms(self.training).values())))}

    def _term_counts(self, objects: TextCondition) -> sparse.csr_matrix:
        numbers, counts = self._term_numbers, objects.bags.counts
        known = [(column, numbers[term]) for column, term in self._terms(objects).items() if term in numbers]
        columns, terms = np.array(known, dtype=int).reshape(-1, 2).T
        return counts @ sparse.csr_matrix((np.ones(len(known)), (columns, terms)), (counts.shape[1], len(numbers)))

    @cached_property
    def _weighting(self) -> LinPantel:
        return LinPantel().fit(self._term_counts(self.training))

    @cached_property
    def _training_by_term(self) -> sparse.csr_matrix:
        return self._directions(self.training).T.tocsr()

    def _directions(self, objects: TextCondition) -> sparse.csr_matrix:
        return normalize(self._weighting.transform(self._term_counts(objects)))
