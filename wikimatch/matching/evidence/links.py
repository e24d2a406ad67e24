"""Links as evidence: two articles on one subject link to the same things, and cite the same sources, in any script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.arrays import Floats
from wikimatch.words.tfidf import Terms, TfIdf, idf, word_columns

_WHOLE_REFERENCES = Terms("as_written")


@dataclass(frozen=True, eq=False, kw_only=True)
class SharedLinks(Evidence):
    """Compares two documents by the pairs, known or believed, that they link to or are linked from.

    A vector has an entry for each pair of `training`. So a link counts only through such a pair, never by equal ids.

    Attributes
    ----------
    is_directed
        Whether a link to a pair and a link from it have entries of their own.
    idf
        The weight of each entry. It is low for a hub, to which many documents link.
    least_length
        A vector is divided by at least this share of the highest weight. Otherwise a document whose only link is to a
        hub would be exactly like every other such document.
    """

    is_directed: bool
    idf: Floats
    least_length: float = 1
    reads_links = True
    learns_from_pairs = True
    max_self_training_pairs = None

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        return cls.fit_within(training, training, settings, [])

    @classmethod
    def fit_within(
        cls, collections: Sequence[Any], pairs: Sequence[Any], settings: Settings, earlier: Sequence[Any]
    ) -> list[Self]:
        if not len(pairs[0]) or not all(side.links and len(side.links.targets.words) for side in collections):
            return []
        pieces = []
        for name, is_directed in (("links", True), ("links either way", False)):
            piece = cls(name=name, training=pairs, is_directed=is_directed, idf=np.empty(0))
            by_side = [
                idf(piece.neighbours(documents, side).getnnz(axis=0), len(documents))
                for side, documents in enumerate(collections)
            ]
            pieces.append(replace(piece, idf=np.min(by_side, axis=0)))
        return pieces

    def neighbours(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        """Return a row for each document, with a 1 for each pair that it links to, and for each that links to it."""
        training = self.training[side]
        outgoing, incoming = training.all_links.neighbours_of(objects.all_links)
        # Ids such as row numbers recur in other files. The links to a training document are not those to its namesake.
        rows, namesakes = training.all_links.namesakes_of(objects.all_links)
        is_itself = np.ones(len(objects), np.float32)
        is_itself[rows[objects.bags.fingerprints[rows] != training.bags.fingerprints[namesakes]]] = 0
        incoming = sparse.diags(is_itself, format="csr") @ incoming
        return sparse.hstack([outgoing, incoming], "csr") if self.is_directed else outgoing.maximum(incoming)

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        return _weighted(self.neighbours(objects, side), self.idf, self.least_length)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {name: getattr(self, name) for name in ("is_directed", "idf", "least_length")}


@dataclass(frozen=True, eq=False, kw_only=True)
class SharedReferences(Evidence):
    """Compares two documents by the references that both have. It needs no known pairs.

    `idf` has the weight of each column that references are hashed to. `least_length` is as for `SharedLinks`.
    """

    idf: Floats
    least_length: float = 1
    reads_links = True

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        if not all(side.links and len(side.links.references.words) for side in training):
            return []
        tfidf = TfIdf.fit(_WHOLE_REFERENCES, [side.all_links.references for side in training])
        return [cls(name="references", training=training, idf=tfidf.idf)]

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        references = objects.all_links.references
        columns = references.vocabulary.derived(word_columns, _WHOLE_REFERENCES)[references.words]
        marks = sparse.csr_matrix((references.counts, columns, references.starts), (len(objects), len(self.idf)))
        return _weighted(marks, self.idf, self.least_length)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"idf": self.idf, "least_length": self.least_length}


def shared_links(
    evidence: Sequence[Evidence], sides: tuple[int, int], first: TextCondition, second: TextCondition
) -> list[list[tuple[str, bool]]]:
    """Return what ties document i of `first` to document i of `second`, the most telling first.

    Each item is a reference, or the id in the first collection of a document whose pair both are linked with. Beside it
    stands whether it is such an id. `sides` are the two conditions' sides in the evidence.
    """
    weighted: list[list[tuple[float, str, bool]]] = [[] for _ in range(len(first))]
    for piece in evidence:
        if isinstance(piece, SharedLinks) and not piece.is_directed:
            in_both = piece.neighbours(first, sides[0]).multiply(piece.neighbours(second, sides[1])).tocoo()
            ids = piece.training[sides[0]].all_links.ids
            for row, pair in zip(in_both.row.tolist(), in_both.col.tolist(), strict=True):
                weighted[row].append((piece.idf[pair], min(ids.words_of(pair)), True))
        elif isinstance(piece, SharedReferences):
            references, partners = first.all_links.references, second.all_links.references
            weights = piece.idf[references.vocabulary.derived(word_columns, _WHOLE_REFERENCES)[references.words]]
            for row, items in enumerate(weighted):
                of_partner = set(partners.words_of(row))
                of_document = zip(weights[references.entries(row)], references.words_of(row), strict=True)
                items += [(weight, key, False) for weight, key in of_document if key in of_partner]
    return [[item[1:] for item in sorted(items, key=lambda item: (-item[0], item[1]))] for items in weighted]


def _weighted(marks: sparse.csr_matrix, weights: Floats, least_length: float) -> sparse.csr_matrix:
    """Return rows of ones with those weights in their place, and scaled to a length of up to 1."""
    values = weights[marks.indices].astype(np.float32)
    vectors = sparse.csr_matrix((values, marks.indices, marks.indptr), marks.shape, copy=True)
    vectors.sum_duplicates()
    lengths = np.hypot(sparse.linalg.norm(vectors, axis=1), least_length * weights.max() + 1e-6)
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr)).astype(np.float32)
    vectors.eliminate_zeros()
    return vectors
