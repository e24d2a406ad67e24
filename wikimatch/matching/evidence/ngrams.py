"""Evidence that needs no known pairs: names, numbers and cognates that two texts share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.parallel import in_threads
from wikimatch.words.tfidf import Terms, TfIdf

TERMS = {
    "shared letters": Terms("in_latin", 3, 5),
    "shared consonants": Terms("consonants", 3, 5),
    "shared words": Terms("in_latin"),
    "shared numbers": Terms("number", hash_bits=18),
    "shared letters in the opening": Terms("in_latin", 3, 5).in_opening(),
    "shared consonants in the subject": Terms("consonants", 2, 4, hash_bits=18).in_opening(
        opening_words=6, half_weight_at=1
    ),
}
TITLE_TERMS = {
    "shared letters in the title": Terms("in_latin", 2, 4, hash_bits=18),
    "shared consonants in the title": Terms("consonants", 2, 4, hash_bits=18),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class NGrams(Evidence):
    """The cosine of tf-idf vectors, in a spelling that both languages share."""

    tfidf: TfIdf
    cohort_size: int = 1200

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        """The sides need not be paired. Without word order, the terms of the opening are left out."""
        sides = [side.bags for side in training]
        has_order = all(side.has_order for side in sides)
        wanted = {name: terms for name, terms in TERMS.items() if terms.whole_text or has_order}
        counted = list(dict.fromkeys(terms.in_whole_text() for terms in wanted.values()))
        fitted = dict(zip(counted, in_threads(lambda terms: TfIdf.fit(terms, sides), counted), strict=True))
        found = [
            cls(name=name, training=training, tfidf=replace(fitted[terms.in_whole_text()], terms=terms))
            for name, terms in wanted.items()
        ]
        if all(side.titles is not None for side in training):
            for name, terms in TITLE_TERMS.items():
                tfidf = TfIdf.fit(terms, [side.title_bags for side in training])
                found.append(cls(name=name, training=training, tfidf=tfidf, on_titles=True))
        return found

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        return self.tfidf.vectors(self.bags_of(objects))

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"tfidf": self.tfidf.stored()}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return super().restore(stored | {"tfidf": TfIdf.restore(stored["tfidf"])}, training)
