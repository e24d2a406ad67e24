"""Tf-idf: bags of words as unit vectors over hashed terms (Weinberger et al. 2009, "feature hashing").

A term's column depends on its spelling alone, so collections that were counted apart can be compared.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.compiled import compiled
from wikimatch.words.bags import FNV_OFFSET, FNV_PRIME, Bags, Vocabulary

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Multiplying a hash by this spreads it over all 64 bits.
_LOG_2 = np.log1p(np.float32(1))  # Most terms occur once in a document, so log(1 + 1) is computed ahead.
_MAX_DOCUMENT_SHARE = 0.15
_DOCUMENTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Terms:
    """The rule for cutting words into terms, and for counting a term's frequency. A model stores every field.

    Words are first rewritten in the `spelling` of that name. A term is then a character n-gram of `shortest` to
    `longest` characters, or a whole word if both are 0. It is hashed to one of 2 ** `hash_bits` columns.

    A term's frequency is `whole_text` × log(1 + count) + `opening` × its opening weight. Each word that has the term
    and stands among the text's first `opening_words` adds 1 / (1 + position / `half_weight_at`) to the opening weight,
    which is capped at `most_opening`.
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
        """Return the same terms counted only in a text's first words, where it tends to name its subject."""
        return replace(self, whole_text=0, opening=1, **changes)

    def in_whole_text(self) -> "Terms":
        """Return the same terms counted over the whole text, with no extra weight for its first words."""
        return Terms(self.spelling, self.shortest, self.longest, hash_bits=self.hash_bits)


def word_columns(vocabulary: Vocabulary, terms: Terms) -> Integers:
    """Return the tf-idf column of each word of the vocabulary. The `terms` must be whole words, not n-grams."""
    mixed_hashes = (vocabulary.hashes_in(terms.spelling) * _GOLDEN_RATIO) >> np.uint64(32)
    column_mask = np.uint64((1 << terms.hash_bits) - 1)
    return (mixed_hashes & column_mask).astype(np.int32)


def idf(document_frequencies: Any, n_documents: int) -> Floats:
    """Return the smoothed inverse document frequency: log((n_documents + 1) / (document frequency + 1))."""
    return np.log(np.float32(n_documents + 1) / np.add(document_frequencies, 1, dtype=np.float32))


def max_df(n_documents: int, slack: int = 3) -> float:
    """Return the number of documents that a term may occur in before it is ignored as too common.

    Such terms say next to nothing, and would be most of the work. `slack` raises the limit for small collections.
    """
    return _MAX_DOCUMENT_SHARE * n_documents + slack


@dataclass(frozen=True)
class TfIdf:
    """Turns bags of words into tf-idf vectors. `idf` has the weight of each column, which is 0 for ignored terms."""

    terms: Terms
    idf: Floats

    @classmethod
    def fit(cls, terms: Terms, collections: Sequence[Bags], slack: int = 3) -> Self:
        """Learn the IDF of every term from one or more collections.

        A term gets its lowest IDF in any collection, so a word that is common in either language counts for little.
        A term that no collection has gets the highest possible IDF.
        """
        n_columns = 1 << terms.hash_bits
        unseen_idf = idf(0, max(map(len, collections)))
        weights = np.full(n_columns, unseen_idf)
        for bags in collections:
            seen, frequencies = _document_frequencies(terms, bags)
            collection_idf = idf(frequencies, len(bags)) * (frequencies <= max_df(len(bags), slack))
            weights[seen] = np.minimum(weights[seen], collection_idf)
        return cls(terms, weights)

    def vectors(self, bags: Bags) -> sparse.csr_matrix:
        """Return a tf-idf row for each document. A row has length 1, or is empty if the document has no terms."""
        terms = self.terms
        counts = bags.counts if terms.whole_text else np.zeros_like(bags.counts)
        is_in_opening = bags.positions < (terms.opening_words if terms.opening else 0)
        opening_weights = is_in_opening / (1 + bags.positions / np.float32(terms.half_weight_at))
        entries = _Entries(bags.starts, bags.words, counts, opening_weights.astype(np.float32))
        characters, word_starts = bags.vocabulary.characters(terms.spelling)
        rule = _TermRule(
            terms.shortest, terms.longest, float(terms.whole_text), float(terms.opening), float(terms.most_opening)
        )
        csr_arrays = _tfidf_rows(entries, characters, word_starts, rule, self.idf)
        return sparse.csr_matrix(csr_arrays, (len(bags), len(self.idf)))

    def stored(self) -> dict[str, Any]:
        return {"terms": asdict(self.terms), "idf": self.idf}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        terms = Terms(**stored["terms"])
        # The reshape fails if a damaged file has the wrong number of columns, which compiled code would not notice.
        return cls(terms, stored["idf"].reshape(1 << terms.hash_bits))


def _document_frequencies(terms: Terms, bags: Bags) -> tuple[Integers, Integers]:
    """Return the tf-idf columns in which some document has a term, and for each the number of such documents."""
    n_columns = 1 << terms.hash_bits
    unweighted = TfIdf(terms.in_whole_text(), _ones(n_columns))
    frequencies = np.zeros(n_columns, np.int32)
    for rows in blocks_of(len(bags), _DOCUMENTS_AT_ONCE):
        np.add.at(frequencies, unweighted.vectors(bags.take(rows)).indices, np.int32(1))
    seen = np.flatnonzero(frequencies > 0)
    return seen, frequencies[seen]


@cache
def _ones(n_columns: int) -> Floats:
    return np.ones(n_columns, np.float32)


class _Entries(NamedTuple):
    """The distinct words of some documents, for compiled code. Document i has entries `starts[i]:starts[i + 1]`."""

    starts: Integers
    words: Integers
    counts: Floats
    opening_weights: Floats


class _TermRule(NamedTuple):
    """The fields of `Terms` that compiled code needs, since it cannot read a dataclass."""

    shortest: int
    longest: int
    whole_text: float
    opening: float
    most_opening: float


@compiled(nogil=True)
def _tfidf_rows(
    entries: _Entries, characters: Integers, word_starts: Integers, rule: _TermRule, idf: Floats
) -> tuple[Floats, Integers, Integers]:
    """Return the documents' tf-idf vectors as the data, indices and index pointers of a CSR matrix.

    Word w of the vocabulary is spelt `characters[word_starts[w]:word_starts[w + 1]]`.
    """
    starts, words, counts, opening_weights = entries
    max_terms = _max_terms_by_document(entries, word_starts, rule)
    values = np.empty(max_terms.sum(), np.float32)
    columns = np.empty(max_terms.sum(), np.int32)
    row_starts = np.zeros(len(starts), np.int64)
    row_opening_weights = np.empty(max(max_terms), np.float32)
    # This hash table, with linear probing, maps a column to its place in `values`. It is never cleared: a slot that
    # points to a place before the current row counts as free.
    places = np.full(4 << int(np.log2(max(max_terms) + 1)), -1, np.int64)
    slot_mask = len(places) - 1
    uses_ngrams = rule.longest > 0
    row_end = 0
    for row in range(len(starts) - 1):
        row_start = row_end
        for entry in range(starts[row], starts[row + 1]):
            if counts[entry] + opening_weights[entry] == 0:
                continue
            word_start = word_starts[words[entry]]
            word_end = word_starts[words[entry] + 1]
            # An n-gram may start at any character of the word, and a whole-word term only at the first.
            for term_start in range(word_start, word_end if uses_ngrams else min(word_start + 1, word_end)):
                term_hash = FNV_OFFSET
                for last in range(term_start, min(term_start + rule.longest, word_end) if uses_ngrams else word_end):
                    term_hash = (term_hash ^ np.uint64(characters[last])) * FNV_PRIME
                    is_ngram = uses_ngrams and last - term_start + 1 >= rule.shortest
                    if is_ngram or (term_start == word_start and last == word_end - 1):
                        column = np.int64((term_hash * _GOLDEN_RATIO) >> np.uint64(32)) & (len(idf) - 1)
                        if idf[column] == 0:
                            continue
                        slot = column & slot_mask
                        while places[slot] >= row_start and columns[places[slot]] != column:
                            slot = (slot + 1) & slot_mask
                        if places[slot] < row_start:
                            places[slot] = row_end
                            columns[row_end] = column
                            values[row_end] = 0
                            row_opening_weights[row_end - row_start] = 0
                            row_end += 1
                        values[places[slot]] += counts[entry]
                        row_opening_weights[places[slot] - row_start] += opening_weights[entry]
        _weight_and_normalise(values[row_start:row_end], columns[row_start:row_end], row_opening_weights, rule, idf)
        row_starts[row + 1] = row_end
    return values[:row_end], columns[:row_end], row_starts


@compiled(nogil=True)
def _max_terms_by_document(entries: _Entries, word_starts: Integers, rule: _TermRule) -> Integers:
    """Return an upper bound on each document's number of terms, so that the output can be allocated at once."""
    starts, words, counts, opening_weights = entries
    # One spare element at the end lets callers take the maximum even if there are no documents.
    max_terms = np.zeros(len(starts), np.int64)
    n_lengths = rule.longest - rule.shortest + 1
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            if counts[entry] + opening_weights[entry] > 0:
                n_characters = word_starts[words[entry] + 1] - word_starts[words[entry]]
                max_terms[row] += n_characters * n_lengths if rule.longest else 1
    return max_terms


@compiled(nogil=True)
def _weight_and_normalise(
    values: Floats, columns: Integers, opening_weights: Floats, rule: _TermRule, idf: Floats
) -> None:
    """Turn one document's term counts, in `values`, into a tf-idf vector of length 1, in place."""
    sum_of_squares = 0.0
    for term in range(len(values)):
        log_count = _LOG_2 if values[term] == 1 else np.log1p(values[term])
        frequency = rule.whole_text * log_count + rule.opening * min(opening_weights[term], rule.most_opening)
        values[term] = frequency * idf[columns[term]]
        sum_of_squares += values[term] ** 2
    if sum_of_squares:
        values /= np.sqrt(sum_of_squares)
