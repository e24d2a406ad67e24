"""What documents link to within their own collection, and what they refer to outside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from wikimatch.corpus.documents import Document, canonical_id
from wikimatch.runtime.arrays import Integers
from wikimatch.words.bags import Bags


@dataclass(frozen=True)
class Links:
    """The links of some documents. Each field has a bag for each document, whose "words" are ids or references.

    `ids` has the document's own id, and `targets` the ids that it links to. They mean something only within one
    collection, and are never compared with those of another.
    """

    ids: Bags
    targets: Bags
    references: Bags

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """Return the links of a collection.

        A reference to the Wikidata item of one of these documents becomes a link to that document. Left as it is, it
        would tell which documents of two collections are a pair, though that pair may be held out.
        """
        id_of_item = {document.wikidata: document.id for document in documents if document.wikidata}
        targets, references = [], []
        for document in documents:
            stated = document.references or ()
            linked = [*(document.links or ()), *(id_of_item[key] for key in stated if key in id_of_item)]
            targets.append(_keys(linked) - _keys([document.id]))
            references.append(_keys(key for key in stated if key not in id_of_item))
        return cls(_bags(_keys([document.id]) for document in documents), _bags(targets), _bags(references))

    @classmethod
    def none(cls, n_documents: int) -> Self:
        """Return the links of documents that have none, and to which none can lead."""
        empty = _bags([set()] * n_documents)
        return cls(empty, empty, empty)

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
