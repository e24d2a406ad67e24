"""The one tf-idf: bags of words as unit vectors over hashed terms (Weinberger et al. 2009, "feature hashing").

A term's column depends on its spelling alone, so collections that were counted apart can be compared.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.compiled import compiled
from wikimatch.words.bags import FNV_OFFSET, FNV_PRIME, Bags, Vocabulary

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads a hash over all its bits
_LOG_2 = np.log1p(np.float32(1))


@dataclass(frozen=True)
class Terms:
    """What a term is, and how its frequency is counted. A model stores all of these.

    A term is a character n-gram of `shortest` to `longest` characters, or a whole word if those are 0. Its frequency
    is `whole_text`·log(1 + count), plus `opening` times a weight for standing among the first `opening_words` words.
    That weight is the sum of 1 / (1 + position / `half_weight_at`), up to `most_opening`.
    """

    spelling: str
    shortest: int = 0
    longest: int = 0
    whole_text: float = 1
    opening: float = 0
    opening_words: int = 60
    half_weight_at: float = 3
    most_opening: float = 1.5
    hash_bits: int = 20

    def in_opening(self, **changes: Any) -> "Terms":
        """A text tends to name its subject at once."""
        return replace(self, whole_text=0, opening=1, **changes)

    def in_whole_text(self) -> "Terms":
        """The same terms, wherever they stand."""
        return Terms(self.spelling, self.shortest, self.longest, hash_bits=self.hash_bits)


def word_columns(vocabulary: Vocabulary, terms: Terms) -> Integers:
    """The column of each word, for terms that are whole words."""
    spread = vocabulary.hashes_in(terms.spelling) * _GOLDEN_RATIO >> np.uint64(32)
    return (spread & np.uint64((1 << terms.hash_bits) - 1)).astype(np.int32)


def idf(document_frequencies: Any, n_documents: int) -> Floats:
    """Smoothed inverse document frequency."""
    return np.log(np.float32(n_documents + 1) / np.add(document_frequencies, 1, dtype=np.float32))


def max_df(n_documents: int, slack: int = 3) -> float:
    """Terms in more documents than this say next to nothing, and would be most of the work."""
    return 0.15 * n_documents + slack


@dataclass(frozen=True)
class TfIdf:
    terms: Terms
    idf: Floats  # by column

    @classmethod
    def fit(cls, terms: Terms, collections: Sequence[Bags], slack: int = 3) -> Self:
        """A term has the IDF of the collection in which it is commonest. A term never seen has the highest."""
        ones = np.ones(1 << terms.hash_bits, np.float32)
        weights = np.full(len(ones), idf(0, max(map(len, collections))))
        counted = cls(terms.in_whole_text(), ones)
        for bags in collections:
            frequencies = np.zeros(len(ones), int)
            for rows in blocks_of(len(bags), 10_000):
                frequencies += np.bincount(counted.vectors(bags.take(rows)).indices, minlength=len(ones))
            seen = np.flatnonzero(frequencies)
            own = idf(frequencies[seen], len(bags)) * (frequencies[seen] <= max_df(len(bags), slack))
            weights[seen] = np.minimum(weights[seen], own)
        return cls(terms, weights)

    def vectors(self, bags: Bags) -> sparse.csr_matrix:
        """A row for each document, of length 1 unless it has no term."""
        terms = self.terms
        is_opening = bags.positions < terms.opening_words * bool(terms.opening)
        openings = (is_opening / (1 + bags.positions / np.float32(terms.half_weight_at))).astype(np.float32)
        parts = _weighted_terms(
            (bags.starts, bags.words, bags.counts * bool(terms.whole_text), openings),
            bags.vocabulary.characters(terms.spelling),
            (terms.shortest, terms.longest),
            (float(terms.whole_text), float(terms.opening), float(terms.most_opening)),
            self.idf,
        )
        vectors = sparse.csr_matrix(parts, (len(bags), len(self.idf)))
        vectors.eliminate_zeros()
        return vectors

    def stored(self) -> dict[str, Any]:
        return {"terms": asdict(self.terms), "idf": self.idf}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        terms = Terms(**stored["terms"])
        return cls(terms, stored["idf"].reshape(1 << terms.hash_bits))


@compiled(nogil=True)
def _weighted_terms(bags: Any, spelt: Any, lengths: Any, shares: Any, idf: Floats) -> tuple[Floats, Integers, Integers]:
    """The data, indices and index pointers of the CSR matrix."""
    (starts, words, counts, openings), (characters, word_starts), (shortest, longest) = bags, spelt, lengths
    whole_text, opening, most_opening = shares
    most_terms = np.zeros(len(starts), np.int64)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            size = word_starts[words[entry] + 1] - word_starts[words[entry]]
            most_terms[row] += (counts[entry] + openings[entry] > 0) * (
                size * (longest - shortest + 1) if longest else 1
            )
    values, columns = np.empty(most_terms.sum(), np.float32), np.empty(most_terms.sum(), np.int32)
    row_starts, end = np.zeros(len(starts), np.int64), 0
    # A hash table from a column to its place in the row, with linear probing. Places of earlier rows count as free.
    table = np.full(4 << int(np.log2(most_terms.max() + 1)), -1, np.int64)
    in_opening = np.empty(most_terms.max(), np.float32)
    for row in range(len(starts) - 1):
        begin = end
        for entry in range(starts[row], starts[row + 1]):
            if counts[entry] + openings[entry] == 0:
                continue
            first, last = word_starts[words[entry]], word_starts[words[entry] + 1]
            for left in range(first, last if longest else min(first + 1, last)):
                state = FNV_OFFSET
                for right in range(left, min(left + longest, last) if longest else last):
                    state = (state ^ np.uint64(characters[right])) * FNV_PRIME
                    if (longest and right - left + 1 >= shortest) or (left == first and right == last - 1):
                        column = np.int64((state * _GOLDEN_RATIO) >> np.uint64(32)) & (len(idf) - 1)
                        slot = column & (len(table) - 1)
                        while table[slot] >= begin and columns[table[slot]] != column:
                            slot = (slot + 1) & (len(table) - 1)
                        if table[slot] < begin:
                            table[slot], columns[end], values[end], in_opening[end - begin] = end, column, 0, 0
                            end += 1
                        values[table[slot]] += counts[entry]
                        in_opening[table[slot] - begin] += openings[entry]
        squares = 0.0
        for at in range(begin, end):
            logarithm = _LOG_2 if values[at] == 1 else np.log1p(values[at])
            values[at] = (whole_text * logarithm + opening * min(in_opening[at - begin], most_opening)) * idf[
                columns[at]
            ]
            squares += values[at] ** 2
        if squares:
            values[begin:end] /= np.sqrt(squares)
        row_starts[row + 1] = end
    return values[:end], columns[:end], row_starts
