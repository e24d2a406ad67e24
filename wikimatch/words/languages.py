"""Telling whether a document is in the language that a model expects."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.words.bags import Bags

_COMMON_WORDS = 40
_ENOUGH_EXPECTED = 5
# Another genre of the same language was seen to have 0.8 of the common words, and Spanish 0.5 of French's.
_DOCUMENT_SHARE, _COLLECTION_SHARE = 0.3, 0.6


@dataclass(frozen=True)
class Language:
    """The words that most of its documents have. A text of any subject has its share of those."""

    hashes: Integers
    rates: Floats
    least_share: float

    @classmethod
    def of(cls, bags: Bags) -> Self:
        frequencies, hashes = bags.document_frequencies(), bags.vocabulary.hashes
        common = np.lexsort((hashes, -frequencies))[:_COMMON_WORDS]
        rates = np.bincount(bags.words, bags.counts, len(hashes))[common] / bags.counts.sum()
        found, expected = cls(hashes[common], rates, 0).common_words(bags)
        # Words come in bursts, so fewer documents have them than their rates would say.
        fitted = cls(hashes[common], rates * (found.sum() / expected.sum()) ** 2, 0)
        shares = found / np.maximum(fitted.common_words(bags)[1], 1e-9)
        least_share = float(min(_DOCUMENT_SHARE, np.quantile(shares, 0.02) / 2))
        # Titles and keywords have no common words, so nothing can be ruled out by them.
        has_common_words = frequencies.max() >= len(bags) / 3
        return cls(fitted.hashes, fitted.rates, least_share * bool(has_common_words))

    def common_words(self, bags: Bags) -> tuple[Floats, Floats]:
        """How many of the common words each document has, and how many one of its length should."""
        lengths, by_document = np.unique(bags.sums(bags.counts), return_inverse=True)
        is_common = np.isin(bags.vocabulary.hashes, self.hashes).astype(np.float32)
        return bags.sums(is_common[bags.words]), -np.expm1(-lengths[:, None] * self.rates).sum(axis=1)[by_document]

    def share(self, bags: Bags) -> float:
        """Near 1 for a collection in this language."""
        found, expected = self.common_words(bags)
        return float(found.sum() / max(expected.sum(), 1e-9))

    def rules_out(self, bags: Bags) -> bool:
        found, expected = self.common_words(bags)
        limit = self.least_share * (
            1 if len(bags) < 5 or expected.sum() < 6 * _ENOUGH_EXPECTED else _COLLECTION_SHARE / _DOCUMENT_SHARE
        )
        return bool(expected.sum() >= _ENOUGH_EXPECTED and found.sum() < limit * expected.sum())

    def in_another_language(self, bags: Bags, other: "Language | None") -> Bools:
        """Documents that are plainly in some other language, such as the `other` side's."""
        found, expected = self.common_words(bags)
        is_other = (expected >= _ENOUGH_EXPECTED) & (found < self.least_share * expected / 2)
        if other is not None:
            is_other |= other.common_words(bags)[0] >= 2 * found + _ENOUGH_EXPECTED - 1
        return is_other
