"""Evidence that needs no known pairs: names, numbers and cognates that two texts share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.parallel import in_threads
from wikimatch.words.tfidf import Terms, TfIdf

_OPENING: dict[str, Any] = {"whole_text": 0, "opening": 1}  # a text tends to name its subject at once
TERMS = {
    "shared letters": Terms("in_latin", 3, 5),
    "shared consonants": Terms("consonants", 3, 5),
    "shared words": Terms("in_latin"),
    "shared numbers": Terms("number", hash_bits=18),
    "shared letters in the opening": Terms("in_latin", 3, 5, **_OPENING),
    "shared consonants in the subject": Terms(
        "consonants", 2, 4, **_OPENING, opening_words=6, half_weight_at=1, hash_bits=18
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class NGrams(Evidence):
    """The cosine of tf-idf vectors, in a spelling that both languages share."""

    tfidf: TfIdf

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        """The sides need not be paired. Without word order, the terms of the opening are left out."""
        sides = [side.bags for side in training]
        has_order = all(side.has_order for side in sides)
        wanted = {name: terms for name, terms in TERMS.items() if terms.whole_text or has_order}
        counted = list(dict.fromkeys(terms.in_whole_text() for terms in wanted.values()))
        fitted = dict(zip(counted, in_threads(lambda terms: TfIdf.fit(terms, sides), counted), strict=True))
        return [
            cls(name=name, training=training, tfidf=replace(fitted[terms.in_whole_text()], terms=terms))
            for name, terms in wanted.items()
        ]

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        return self.tfidf.vectors(objects.bags)

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"tfidf": self.tfidf.stored()}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return super().restore(stored | {"tfidf": TfIdf.restore(stored["tfidf"])}, training)
