"""What documents link to within their own collection, and what they refer to outside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wikimatch.corpus.documents import Document, canonical_id
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.products import products, unit_rows
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import idf


class _Postings(NamedTuple):
    """An inverted index of some bags. Row i of `bags_with_word` marks the bags with the word of hash `hashes[i]`.

    A last, empty row stands for all other words.
    """

    hashes: Integers
    bags_with_word: sparse.csr_matrix

    @classmethod
    def of(cls, bags: Bags) -> "_Postings":
        hashes, words = np.unique(bags.vocabulary.hashes[bags.words], return_inverse=True)
        by_bag = sparse.csr_matrix((bags.counts, words, bags.starts), (len(bags), len(hashes) + 1))
        return cls(hashes, by_bag.T.tocsr())

    def known_words(self, queries: Bags) -> sparse.csr_matrix:
        """Return a row for each query, with a column for each row of the index."""
        hashes = queries.vocabulary.hashes[queries.words]
        rows = np.searchsorted(self.hashes, hashes)
        rows[np.append(self.hashes, np.uint64(0))[rows] != hashes] = len(self.hashes)
        return sparse.csr_matrix((queries.counts, rows, queries.starts), (len(queries), len(self.hashes) + 1))

    def sharing_a_word(self, queries: Bags) -> sparse.csr_matrix:
        """Return a row for each query, with a 1 for each of the indexed bags that has one of its words."""
        return self.known_words(queries) @ self.bags_with_word


@dataclass(frozen=True)
class Links:
    """The links of some documents. Each field has a bag for each document, whose "words" are ids or references.

    `ids` has the document's own id and item, and `targets` the ids that it links to. They mean something only within
    one collection, and are never compared with those of another.
    """

    ids: Bags
    targets: Bags
    references: Bags

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """Return the links of a collection. No document's depend on the others.

        A reference may name a document by its id or its Wikidata item, so it also counts as a link.
        """
        names = [_keys(filter(None, (document.id, document.wikidata))) for document in documents]
        references = [_keys(document.references or ()) for document in documents]
        targets = [
            (_keys(document.links or ()) | own_references) - own_names
            for document, own_references, own_names in zip(documents, references, names, strict=True)
        ]
        return cls(_bags(names), _bags(targets), _bags(references))

    def for_holding_out(self) -> Self:
        """Return the links of known pairs, with the references to any of them counting only as links.

        As a reference, it would tell which two documents are a pair, though that pair may be held out.
        """
        names = set(self.ids.vocabulary.words)
        kept = (set(self.references.words_of(row)) - names for row in range(len(self.references)))
        return replace(self, references=_bags(kept))

    @classmethod
    def none(cls, n_documents: int) -> Self:
        """Return the links of documents that have none, and to which none can lead."""
        empty = _bags([set()] * n_documents)
        return cls(empty, empty, empty)

    def neighbours_of(self, others: Self) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """Return which of these documents each of the others links to, and which of these link to it."""
        return self._by_id.sharing_a_word(others.targets), self._by_target.sharing_a_word(others.ids)

    def namesakes_of(self, others: Self) -> tuple[Integers, Integers]:
        """Return the position of each of the others that has the id of one of these documents, and that one's."""
        return self._by_id.sharing_a_word(others.ids).nonzero()

    def profiles(self, others: Self) -> sparse.csr_matrix:
        """Return a unit vector for each of the others, of its links with these documents and its references.

        Only the references that these documents have count, and only these documents give the weights.
        """
        return unit_rows(self._marks(others) @ self._weights)

    def dissimilarities(self, others: Self) -> Floats:
        """Return 1 − the cosine between the profile of each of the others and that of each of these documents."""
        return 1 - products(self.profiles(others), self.profiles(self).T.tocsr())

    def _marks(self, others: Self) -> sparse.csr_matrix:
        outgoing, incoming = self.neighbours_of(others)
        references = self._by_reference.known_words(others.references)[:, :-1]
        return sparse.hstack([outgoing.maximum(incoming).sign(), references], "csr", np.float64)

    @cached_property
    def _weights(self) -> sparse.dia_matrix:
        return sparse.diags(idf(self._marks(self).getnnz(axis=0), len(self.ids)))

    @cached_property
    def _by_id(self) -> _Postings:
        return _Postings.of(self.ids)

    @cached_property
    def _by_target(self) -> _Postings:
        return _Postings.of(self.targets)

    @cached_property
    def _by_reference(self) -> _Postings:
        return _Postings.of(self.references)

    def take(self, positions: Integers) -> Self:
        return type(self)(*(bags.part(positions) for bags in self._parts))

    def joined(self, other: Self) -> Self:
        return type(self)(*map(Bags.joined, zip(self._parts, other._parts, strict=True)))

    def pruned(self) -> Self:
        return type(self)(*(bags.pruned() for bags in self._parts))

    def stored(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).stored() for field in fields(self)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(**{name: Bags.restore(bags) for name, bags in stored.items()})

    @property
    def _parts(self) -> tuple[Bags, Bags, Bags]:
        return self.ids, self.targets, self.references


def has_links(documents: Iterable[Document]) -> bool:
    """Return whether any of the documents states its links or references, even as an empty list."""
    return any(document.links is not None or document.references is not None for document in documents)


def _keys(labels: Iterable[object]) -> set[str]:
    plain = (canonical_id(str(label)).encode(errors="backslashreplace").decode() for label in labels)
    return set(filter(None, plain))


def _bags(key_sets: Iterable[set[str]]) -> Bags:
    return Bags.of([dict.fromkeys(keys, 1) for keys in key_sets])
