"""Near-duplicates: lightly edited copies, and excerpts."""

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.products import best_products, paired_products
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import idf

# The share of the shorter document's words, weighted by IDF, that the longer must have.
_EDITED_COPY, _EXCERPT = 0.8, 0.92
_SIMILAR_SIZE = 0.7
_FEWEST_WORDS_OF_EXCERPT = 8
_CANDIDATES, _LONGEST_POSTING = 50, 1000
_MANY_ALIKE = 3
_SUBJECT_WORDS = 6
_ROWS_AT_ONCE = 50_000


def representatives(bags: Bags) -> Integers:
    """For each document, the one that stands for its group of copies: the longest, or else the first."""
    _, firsts, groups = np.unique(bags.fingerprints, return_index=True, return_inverse=True)
    distinct = np.sort(firsts)
    return distinct[_among_distinct(bags.take(distinct))][np.searchsorted(distinct, firsts)][groups]


def has_copy_in(new: Bags, known: Bags) -> Bools:
    both = Bags.joined([new, known])
    copy, _ = _copies(both.take(np.arange(len(new))), both.take(len(new) + np.arange(len(known))))
    return np.isin(np.arange(len(new)), copy)


def _among_distinct(bags: Bags) -> Integers:
    copy, original = _copies(bags, bags)
    copy, original = copy[copy != original], original[copy != original]
    n_alike = np.bincount(np.r_[copy, original], minlength=len(bags)) / 2
    kept = [not _same_template(bags, a, b, n_alike[a] >= _MANY_ALIKE) for a, b in zip(copy, original, strict=True)]
    near = sparse.csr_matrix((np.ones(sum(kept)), (copy[kept], original[kept])), (len(bags),) * 2)
    near += near.T
    found = np.where(np.diff(near.indptr), -1, np.arange(len(bags)))
    # Only a representative's own neighbours join it, so that a chain of small steps makes no group.
    longest_first = np.argsort(-bags.sums(bags.counts), kind="stable")
    for document in longest_first[found[longest_first] < 0]:
        if found[document] < 0:
            neighbours = near.indices[near.indptr[document] : near.indptr[document + 1]]
            # A full list of neighbours is cut from a larger crowd, which may have its representative already.
            is_in_crowd = len(neighbours) >= _CANDIDATES - 1 and found[neighbours].max() >= 0
            found[neighbours[found[neighbours] < 0]] = found[document] = (
                found[neighbours].max() if is_in_crowd else document
            )
    return found


def _weighted(bags: Bags, weights: Floats) -> sparse.csr_matrix:
    """Documents × words, with each word that is present at its weight."""
    return sparse.csr_matrix((weights[bags.words], bags.words, bags.starts), (len(bags), len(weights)))


def _copies(new: Bags, known: Bags) -> tuple[Integers, Integers]:
    """The positions of each new document that is a copy, and of what it copies. The two share a vocabulary."""
    frequencies = known.document_frequencies()
    # A word that only one document has may be the very edit, so it counts as if two had it.
    weights, is_rare = idf(np.maximum(frequencies - 1, 1), len(known) + 1), frequencies <= _LONGEST_POSTING
    present = _weighted(known, np.ones_like(weights))
    postings, known_sizes = _weighted(known, is_rare.astype(np.float32)).T.tocsr(), present @ weights
    postings.eliminate_zeros()
    pairs = []
    for rows in np.array_split(np.arange(len(new)), len(new) // _ROWS_AT_ONCE + 1):
        weighted = _weighted(new.take(rows), weights)
        sizes = weighted @ np.ones_like(weights)
        found = best_products(weighted, postings, _CANDIDATES).tocoo()  # rare words find the candidates
        smaller = np.minimum(sizes[found.row], known_sizes[found.col])
        is_possible = found.data + (weighted @ ~is_rare)[found.row] >= _EDITED_COPY * smaller
        first, second, smaller = (column[is_possible] for column in (found.row, found.col, smaller))
        shared = paired_products(present, second, weighted, first)
        similar_size = smaller >= _SIMILAR_SIZE * np.maximum(sizes[first], known_sizes[second])
        n_words = np.minimum(new.lengths[rows[first]], known.lengths[second])
        is_excerpt = (shared >= _EXCERPT * smaller) & (n_words >= _FEWEST_WORDS_OF_EXCERPT)
        pairs.append(np.c_[rows[first], second][is_excerpt | (similar_size & (shared >= _EDITED_COPY * smaller))])
    copy, original = np.vstack(pairs).T
    return copy, original


def _same_template(bags: Bags, first: int, second: int, has_many_alike: bool) -> bool:
    """Two villages described in the same words differ in their opening name, and in their numbers."""

    def is_its_own(one: int, other: int) -> bool:
        words = bags.words_of(one)
        absent = set(words) - set(bags.words_of(other))
        names = absent.intersection(words[: np.count_nonzero(bags.positions[bags.entries(one)] < _SUBJECT_WORDS)])
        return bool(names) and (has_many_alike or any(map(str.isdigit, absent)))

    return is_its_own(first, second) and is_its_own(second, first)
