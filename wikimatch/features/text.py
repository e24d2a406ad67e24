"""A language as a condition: Lin–Pantel weights and cosine dissimilarity, or a divergence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Self

import numpy as np
from scipy import sparse

from wikimatch.corpus.documents import Document
from wikimatch.features.conditions import Condition
from wikimatch.features.divergences import alpha_divergence
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import products, unit_rows
from wikimatch.words.bags import Bags
from wikimatch.words.layout import layouts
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


@dataclass(frozen=True)
class TextCondition:
    """Documents in one language. `stem` and `divergence` are for the papers' methods."""

    name: str
    bags: Bags
    texts: Sequence[str] | None  # a model or an index keeps no running text
    layouts: Integers
    titles: Bags | None = None
    stem: bool = False
    divergence: float | None = None  # α, or None for the cosine

    @classmethod
    def of(
        cls,
        lang: str,
        documents: Iterable[Document],
        *,
        stem: bool | None = None,
        divergence: float | None = None,
        titles: bool = False,
    ) -> Self:
        """Left at None, `stem` is on where that helps. With `titles`, those are read too, if there are any."""
        listed = list(documents)
        bags = Bags.of([each.text or word_counts(each) for each in listed])
        texts = [each.text or "" for each in listed]
        titled = (
            Bags.of([each.title or "" for each in listed]) if titles and any(each.title for each in listed) else None
        )
        return cls(
            lang, bags, texts, layouts(texts), titled, stems_by_default(lang) if stem is None else stem, divergence
        )

    def __len__(self) -> int:
        return len(self.bags)

    def take(self, positions: Integers) -> Self:
        texts = None if self.texts is None else [self.texts[at] for at in positions]
        titles = None if self.titles is None else self.titles.part(positions)
        return replace(
            self, bags=self.bags.part(positions), texts=texts, layouts=self.layouts[positions], titles=titles
        )

    def joined(self, other: Self) -> Self:
        bags, both = Bags.joined([self.bags, other.bags]), np.vstack([self.layouts, other.layouts])
        titles = None if self.titles is None else Bags.joined([self.titles, other.title_bags])
        return replace(self, bags=bags, texts=None, layouts=both, titles=titles)

    @property
    def title_bags(self) -> Bags:
        return Bags.of([""] * len(self)) if self.titles is None else self.titles

    def stored(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("name", "layouts", "stem", "divergence")},
            "bags": self.bags.stored(),
            "titles": None if self.titles is None else self.titles.stored(),
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        bags, titles = Bags.restore(stored["bags"]), stored["titles"] and Bags.restore(stored["titles"])
        return cls(stored["name"], bags, None, stored["layouts"], titles, stored["stem"], stored["divergence"])

    def dissimilarities(self, objects: Self) -> Floats:
        if self.divergence is not None:
            return alpha_divergence(self._term_counts(objects), self._term_counts(self), self.divergence)
        cosines = products(self._directions(objects), self._by_term)
        dissimilarities = np.subtract(1, cosines, out=cosines)
        if objects is self:
            # A document whose weights all vanish has no cosine of 1 with itself.
            np.fill_diagonal(dissimilarities, 0)
        return dissimilarities.clip(0, 2, out=dissimilarities)

    def matchable(self, objects: Self) -> Bools:
        vectors = self._directions(objects) if self.divergence is None else self._term_counts(objects)
        return np.asarray(abs(vectors).sum(axis=1)).ravel() > 0

    def _terms(self, objects: Self) -> dict[int, str]:
        """The term, which is the stem or the word itself, for each of the vocabulary's words that is in use."""
        stemmer = stemmer_for(self.name) if self.stem else None
        words = objects.bags.vocabulary.words
        return {column: (stemmer or str)(words[column]) for column in np.unique(objects.bags.words).tolist()}

    @cached_property
    def _term_numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(sorted(set(self._terms(self).values())))}

    def _term_counts(self, objects: Self) -> sparse.csr_matrix:
        numbers, counts = self._term_numbers, objects.bags.matrix()
        known = [(column, numbers[term]) for column, term in self._terms(objects).items() if term in numbers]
        columns, terms = np.array(known, dtype=int).reshape(-1, 2).T
        return counts @ sparse.csr_matrix((np.ones(len(known)), (columns, terms)), (counts.shape[1], len(numbers)))

    @cached_property
    def _weighting(self) -> Any:
        from wikimatch.features.lin_pantel import LinPantel  # scikit-learn is slow to import, and auto needs none

        return LinPantel().fit(self._term_counts(self))

    @cached_property
    def _by_term(self) -> sparse.csr_matrix:
        return self._directions(self).T.tocsr()

    def _directions(self, objects: Self) -> sparse.csr_matrix:
        return unit_rows(self._weighting.transform(self._term_counts(objects)))


def text_conditions(conditions: Iterable[Condition]) -> list[TextCondition]:
    return [each for each in conditions if isinstance(each, TextCondition)]


def all_text(conditions: Sequence[Condition]) -> bool:
    return len(text_conditions(conditions)) == len(conditions)
