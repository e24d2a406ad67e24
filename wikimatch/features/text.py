"""A language as a condition: Lin–Pantel weights and cosine dissimilarity."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from wikimatch.arrays import Bools, Floats, Integers
from wikimatch.corpus.documents import Document
from wikimatch.errors import InputError
from wikimatch.features.divergences import alpha_divergence
from wikimatch.features.lin_pantel import LinPantel
from wikimatch.words.stems import stemmer_for, stems_by_default
from wikimatch.words.tokens import split_words, tokenize


def word_counts(document: Document) -> Counter[str]:
    """How often each token occurs, whether the document came as text or as counts."""
    if document.text or document.counts is None:
        return Counter(tokenize(document.text or "", document.lang))
    counts: Counter[str] = Counter()
    for word, count in document.counts.items():
        if not 0 <= count < inf:
            raise InputError(f"In document {document.id!r}, the count of {word!r} is {count}.")
        for token in split_words(word):
            counts[token] += count
    return +counts


def term_counts(documents: Iterable[Document], lang: str, *, stem: bool | None = None) -> list[Counter[str]]:
    """Each document's words, stemmed if `stem` says so or, left at None, where that helps."""
    stemmer = stemmer_for(lang) if (stems_by_default(lang) if stem is None else stem) else None
    if stemmer is None:
        return [word_counts(document) for document in documents]
    bags = []
    for document in documents:
        stems: Counter[str] = Counter()
        for word, count in word_counts(document).items():
            stems[stemmer(word)] += count
        bags.append(stems)
    return bags


@dataclass(frozen=True)
class TextCondition:
    """Documents × words. Subsets share the columns, and `LinPantel` ignores those it never saw."""

    name: str
    counts: sparse.csr_matrix
    divergence: float | None = None  # α, or None for the cosine

    @classmethod
    def from_bags(cls, name: str, bags: Sequence[Mapping[str, int]], divergence: float | None = None) -> Self:
        counts = DictVectorizer().fit_transform(bags) if any(bags) else sparse.csr_matrix((len(bags), 1))
        return cls(name, counts, divergence)

    def __len__(self) -> int:
        return self.counts.shape[0]

    def take(self, positions: Integers) -> Self:
        return replace(self, counts=self.counts[positions])

    def fit(self) -> "FittedText | FittedHistograms":
        return FittedText(self) if self.divergence is None else FittedHistograms(self, self.divergence)


class FittedText:
    def __init__(self, training: TextCondition) -> None:
        self.training = training
        self._weighting = LinPantel().fit(training.counts)
        self._training_by_word = self._directions(training).T.tocsr()

    def dissimilarities(self, objects: TextCondition) -> Floats:
        cosines = safe_sparse_dot(self._directions(objects), self._training_by_word, dense_output=True)
        dissimilarities = np.subtract(1, cosines, out=cosines)
        if objects is self.training:
            # A document whose weights all vanish has no cosine of 1 with itself.
            np.fill_diagonal(dissimilarities, 0)
        return dissimilarities.clip(0, 2, out=dissimilarities)

    def matchable(self, objects: TextCondition) -> Bools:
        return np.asarray(abs(self._directions(objects)).sum(axis=1)).ravel() > 0

    def _directions(self, objects: TextCondition) -> sparse.csr_matrix:
        return normalize(self._weighting.transform(objects.counts))


class FittedHistograms:
    """Documents as distributions over the training vocabulary."""

    def __init__(self, training: TextCondition, alpha: float) -> None:
        self.training, self._alpha = training, alpha
        self._known = np.unique(training.counts.indices)

    def dissimilarities(self, objects: TextCondition) -> Floats:
        return alpha_divergence(objects.counts[:, self._known], self.training.counts[:, self._known], self._alpha)

    def matchable(self, objects: TextCondition) -> Bools:
        return objects.counts[:, self._known].getnnz(axis=1) > 0
