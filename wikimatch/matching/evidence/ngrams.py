"""Evidence that needs no known pairs: names, numbers and cognates that two texts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from scipy import sparse

from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.runtime.parallel import in_threads
from wikimatch.words.tfidf import Terms, TfIdf

# Each entry becomes a piece of evidence with that name. The two numbers are the shortest and longest n-gram.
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
    """Compares two documents by the cosine of their tf-idf vectors, in a spelling that both languages share."""

    tfidf: TfIdf
    cohort_size: int = 1200

    @classmethod
    def fit(cls, training: Sequence[TextCondition], settings: Settings) -> list[Self]:
        """Return a piece of evidence for each kind of term that the documents allow. The sides need not be paired."""
        pieces = cls._fit_on_texts(training)
        if all(side.titles is not None for side in training):
            for name, terms in TITLE_TERMS.items():
                tfidf = TfIdf.fit(terms, [side.title_bags for side in training])
                pieces.append(cls(name=name, training=training, tfidf=tfidf, on_titles=True))
        return pieces

    @classmethod
    def _fit_on_texts(cls, training: Sequence[TextCondition]) -> list[Self]:
        """Return a piece for each of `TERMS`. If word order is unknown, those that read the opening are left out."""
        collections = [side.bags for side in training]
        has_order = all(bags.has_order for bags in collections)
        usable_terms = {name: terms for name, terms in TERMS.items() if terms.whole_text or has_order}
        # Two kinds of n-gram that differ only in reading the opening or the whole text share one IDF, of whole texts.
        distinct_terms = list(dict.fromkeys(terms.in_whole_text() for terms in usable_terms.values()))
        tfidfs = in_threads(lambda terms: TfIdf.fit(terms, collections), distinct_terms)
        idfs = {tfidf.terms: tfidf.idf for tfidf in tfidfs}
        return [
            cls(name=name, training=training, tfidf=TfIdf(terms, idfs[terms.in_whole_text()]))
            for name, terms in usable_terms.items()
        ]

    def vectors(self, objects: TextCondition, side: int) -> sparse.csr_matrix:
        return self.tfidf.vectors(self.bags_of(objects))

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"tfidf": self.tfidf.stored()}

    @classmethod
    def restore(cls, stored: dict[str, Any], training: Sequence[Any]) -> Self:
        return super().restore(stored | {"tfidf": TfIdf.restore(stored["tfidf"])}, training)
