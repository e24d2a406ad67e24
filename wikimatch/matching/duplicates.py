"""Near-duplicates: lightly edited copies, and excerpts."""

import numpy as np
from scipy import sparse

from wikimatch.features.bags import Bags
from wikimatch.features.grams import Features, best_products, look_up
from wikimatch.runtime.arrays import Bools, Floats, Integers

# The share of the shorter document's words, weighted by rarity, that the longer must have.
_EDITED_COPY, _EXCERPT = 0.8, 0.92
_SIMILAR_SIZE = 0.7
_FEWEST_WORDS_OF_EXCERPT = 8
_CANDIDATES, _LONGEST_POSTING = 50, 1000
_MANY_ALIKE = 3
_PAIRS_AT_ONCE = 50_000


def leaders(bags: Bags) -> Integers:
    """For each document, the one that stands for its group: the longest, or else the first."""
    _, firsts, groups = np.unique(bags.fingerprints(), return_index=True, return_inverse=True)
    distinct = np.sort(firsts)
    return distinct[_leaders_among_distinct(bags.take(distinct))][np.searchsorted(distinct, firsts)][groups]


def _leaders_among_distinct(bags: Bags) -> Integers:
    words = _present(bags)
    copy, original = _copies(words, words, _rarity(words), None)
    copy, original = copy[copy != original], original[copy != original]
    n_alike = np.bincount(np.r_[copy, original], minlength=len(bags)) / 2
    kept = [not _same_template(bags, a, b, n_alike[a] >= _MANY_ALIKE) for a, b in zip(copy, original, strict=True)]
    near = sparse.csr_matrix((np.ones(sum(kept)), (copy[kept], original[kept])), (len(bags),) * 2)
    near += near.T
    found = np.full(len(bags), -1)
    # Only a leader's own neighbours join it, so that a chain of small steps makes no group.
    for document in np.argsort(-np.asarray(bags.counts.sum(axis=1)).ravel(), kind="stable"):
        if found[document] < 0:
            neighbours = near.indices[near.indptr[document] : near.indptr[document + 1]]
            # A full list of neighbours is cut from a larger crowd, which may have its leader already.
            is_in_crowd = len(neighbours) >= _CANDIDATES - 1 and found[neighbours].max() >= 0
            found[neighbours[found[neighbours] < 0]] = found[document] = (
                found[neighbours].max() if is_in_crowd else document
            )
    return found


def has_copy_in(new: Bags, known: Bags) -> Bools:
    words, others = _present(new), _present(known)
    rarity = _rarity(others)
    copy, _ = _copies(words, others, look_up(others.keys, rarity, words.keys, rarity.max()), rarity)
    return np.isin(np.arange(len(new)), copy)


def _present(bags: Bags) -> Features:
    words = bags.features("counts", "as_written")
    return Features(words.keys, words.matrix.sign())


def _rarity(words: Features) -> Floats:
    # A word that only one document has may be the very edit, and counts as if two had it.
    return np.log((len(words) + 2) / np.maximum(words.document_frequencies(), 2)).astype(np.float32)


def _copies(new: Features, known: Features, rarity: Floats, known_rarity: Floats | None) -> tuple[Integers, Integers]:
    """The positions of each new document that is a copy, and of what it copies. Rare words find the candidates."""
    weighted = Features(new.keys, new.matrix.multiply(rarity).tocsr()).onto(known.keys)
    sizes, known_sizes = new.matrix @ rarity, known.matrix @ (rarity if known_rarity is None else known_rarity)
    frequencies = known.document_frequencies()
    is_rare = frequencies <= _LONGEST_POSTING
    found = best_products(weighted, known.weighted(is_rare, unit=False).by_feature, _CANDIDATES).tocoo()
    at_most = found.data + (weighted @ ~is_rare)[found.row]
    smaller = np.minimum(sizes[found.row], known_sizes[found.col])
    first, second, smaller = (column[at_most >= _EDITED_COPY * smaller] for column in (found.row, found.col, smaller))
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(first), _PAIRS_AT_ONCE))
    shared = np.concatenate(
        [[], *(weighted[first[at]].multiply(known.matrix[second[at]]).sum(axis=1).A1 for at in parts)]
    )
    similar_size = smaller >= _SIMILAR_SIZE * np.maximum(sizes[first], known_sizes[second])
    n_words = np.minimum(new.matrix.getnnz(axis=1)[first], known.matrix.getnnz(axis=1)[second])
    is_excerpt = (shared >= _EXCERPT * smaller) & (n_words >= _FEWEST_WORDS_OF_EXCERPT)
    chosen = is_excerpt | (similar_size & (shared >= _EDITED_COPY * smaller))
    return first[chosen], second[chosen]


def _same_template(bags: Bags, first: int, second: int, has_many_alike: bool) -> bool:
    """Two villages described in the same words differ in their opening name, and in their numbers."""

    def is_its_own(one: int, other: int) -> bool:
        absent = set(bags.words_of(one)) - set(bags.words_of(other))
        names = absent.intersection(bags.words_of(one, "subject"))
        return bool(names) and (has_many_alike or any(map(str.isdigit, absent)))

    return is_its_own(first, second) and is_its_own(second, first)
