"""A language as a condition: Lin–Pantel weights and cosine dissimilarity, or a divergence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wikimatch.corpus.documents import Document
from wikimatch.features.conditions import Condition
from wikimatch.features.divergences import alpha_divergence
from wikimatch.features.links import Links
from wikimatch.io.spool import texts_at
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.stats.products import products, unit_rows
from wikimatch.words.bags import Bags
from wikimatch.words.layout import layouts
from wikimatch.words.stems import stemmer_for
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


class Language(NamedTuple):
    """The language of a collection. `tag` is its BCP 47 tag, or None if nothing states or shows it.

    `taken_for` has the codes that the language identifier gives to the collection's typical documents. For a language
    that the identifier lacks, those are the codes of its neighbours.
    """

    tag: str | None
    is_guessed: bool
    taken_for: Sequence[str]


@dataclass(frozen=True)
class TextCondition:
    """Documents in one language. `stem` and `divergence` are for the papers' methods.

    `share_of_links` is how much of a dissimilarity comes from the links, and not the words. At 1, `auto` too reads
    nothing but the links.

    `prepare` fills in the `language` and the `identities`. An identity is two hashes: one of a text, and one of its
    words in any order. A document has two identities, as it was read and without its boilerplate, so the shape is
    (documents, 2, 2).
    """

    name: str
    bags: Bags
    texts: Sequence[str] | None  # a model or an index keeps no running text
    layouts: Integers
    titles: Bags | None = None
    stem: bool = False
    divergence: float | None = None  # α, or None for the cosine
    language: Language | None = None
    identities: Integers | None = None
    links: Links | None = None
    share_of_links: float = 0

    @classmethod
    def of(cls, name: str, documents: Iterable[Document]) -> Self:
        """Tokenise the documents' texts, without their titles."""
        listed = list(documents)
        texts = [document.text or "" for document in listed]
        contents = [text or word_counts(document) for text, document in zip(texts, listed, strict=True)]
        return cls(name, Bags.of(contents), texts, layouts(texts))

    def __len__(self) -> int:
        return len(self.bags)

    def take(self, positions: Integers) -> Self:
        return replace(
            self,
            bags=self.bags.part(positions),
            texts=None if self.texts is None else texts_at(self.texts, positions),
            layouts=self.layouts[positions],
            titles=None if self.titles is None else self.titles.part(positions),
            identities=None if self.identities is None else self.identities[positions],
            links=self.links and self.links.take(positions),
        )

    def joined(self, other: Self) -> Self:
        """Return these documents followed by the others, for training. The running texts are dropped."""
        return replace(
            self,
            bags=Bags.joined([self.bags, other.bags]),
            texts=None,
            layouts=np.vstack([self.layouts, other.layouts]),
            titles=None if self.titles is None else Bags.joined([self.titles, other.title_bags]),
            identities=None,
            links=self.links and self.links.joined(other.all_links),
        )

    def pruned(self) -> Self:
        """Return these documents without the words, titles and links of any others that they were read with."""
        return replace(
            self,
            bags=self.bags.pruned(),
            titles=None if self.titles is None else self.titles.pruned(),
            links=self.links and self.links.pruned(),
        )

    @property
    def all_links(self) -> Links:
        """The links, which are empty if the documents state none."""
        return self.links or Links.none(len(self))

    @property
    def title_bags(self) -> Bags:
        return Bags.of([""] * len(self)) if self.titles is None else self.titles

    def stored(self) -> dict[str, Any]:
        return {
            **{
                name: getattr(self, name)
                for name in ("name", "layouts", "stem", "divergence", "language", "identities")
            },
            "bags": self.bags.stored(),
            "titles": None if self.titles is None else self.titles.stored(),
            "links": self.links and self.links.stored(),
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        language = stored.get("language")
        rebuilt: dict[str, Any] = {
            "bags": Bags.restore(stored["bags"]),
            "titles": stored["titles"] and Bags.restore(stored["titles"]),
            "links": stored.get("links") and Links.restore(stored["links"]),
            "language": language and Language(*language),
        }
        return cls(texts=None, **(stored | rebuilt))

    def dissimilarities(self, objects: Self) -> Floats:
        if not self.share_of_links:
            return self._by_words(objects)
        by_links = self.all_links.dissimilarities(objects.all_links).clip(0, 1)
        if objects is self:
            np.fill_diagonal(by_links, 0)
        if self.share_of_links == 1:
            return by_links
        return self.share_of_links * by_links + (1 - self.share_of_links) * self._by_words(objects)

    def _by_words(self, objects: Self) -> Floats:
        if self.divergence is not None:
            return alpha_divergence(self._term_counts(objects), self._term_counts(self), self.divergence)
        cosines = products(self._own_directions if objects is self else self._directions(objects), self._by_term)
        dissimilarities = np.subtract(1, cosines, out=cosines)
        if objects is self:
            # A document whose weights all vanish has no cosine of 1 with itself.
            np.fill_diagonal(dissimilarities, 0)
        return dissimilarities.clip(0, 2, out=dissimilarities)

    def matchable(self, objects: Self) -> Bools:
        if self.share_of_links:
            # Having no links is a position too, and leaving such documents out would flatter the figures.
            return np.ones(len(objects), bool)
        vectors = self._directions(objects) if self.divergence is None else self._term_counts(objects)
        return np.asarray(abs(vectors).sum(axis=1)).ravel() > 0

    def _terms(self, objects: Self) -> dict[int, str]:
        """The term, which is the stem or the word itself, for each of the vocabulary's words that is in use."""
        stemmer = stemmer_for(self.name) if self.stem else None
        words = objects.bags.vocabulary.words
        return {
            column: (stemmer or str)(words[column])
            for column in np.flatnonzero(np.bincount(objects.bags.words)).tolist()
        }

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
    def _own_directions(self) -> sparse.csr_matrix:
        return self._directions(self)

    @cached_property
    def _by_term(self) -> sparse.csr_matrix:
        return self._own_directions.T.tocsr()

    def _directions(self, objects: Self) -> sparse.csr_matrix:
        return unit_rows(self._weighting.transform(self._term_counts(objects)))


def text_conditions(conditions: Iterable[Condition]) -> list[TextCondition]:
    return [each for each in conditions if isinstance(each, TextCondition)]


def all_text(conditions: Sequence[Condition]) -> bool:
    return len(text_conditions(conditions)) == len(conditions)
