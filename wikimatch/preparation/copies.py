"""Near-duplicates: lightly edited copies, and excerpts.

Shared words find the candidates. Siblings, such as two pages from one template, share as many words as copies do, so
the texts then decide: a copy has the same runs of words, and puts no other name or number in the place of one.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
from rapidfuzz.distance import Indel, Levenshtein
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.stats.products import best_products, paired_products
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import idf
from wikimatch.words.tokens import tokenize

# The share of the shorter document's words, weighted by IDF, that the longer must have.
_EDITED_COPY, _EXCERPT = 0.8, 0.92
_SIMILAR_SIZE = 0.7
_FEWEST_WORDS_OF_EXCERPT = 8
_CANDIDATES, _LONGEST_POSTING = 50, 1000
_RUN, _SHARE_OF_RUNS = 3, 0.6
_CAPITALISED = regex.compile(r"\b\p{Lu}\w*")
_HEADING_TOKENS, _SHORT_TEXT, _TOKENS_COMPARED = 12, 40, 5000
_ROWS_AT_ONCE = 50_000


def representatives(bags: Bags, texts: Sequence[str] | None = None) -> Integers:
    """For each document, the one that stands for its group of copies: the longest, or else the first."""
    word_order = bags.sums(bags.vocabulary.hashes[bags.words] * bags.positions)
    _, distinct, groups = np.unique(bags.fingerprints + word_order, return_index=True, return_inverse=True)
    return distinct[_among_distinct(bags.take(distinct), [texts[at] if texts else "" for at in distinct])][groups]


def has_copy_in(new: Bags, known: Bags) -> Bools:
    both = Bags.joined([new, known])
    copy, _ = _copies(both.take(np.arange(len(new))), both.take(len(new) + np.arange(len(known))))
    return np.isin(np.arange(len(new)), copy)


def _among_distinct(bags: Bags, texts: Sequence[str]) -> Integers:
    copy, original = _copies(bags, bags)
    copy, original = copy[copy != original], original[copy != original]
    copy, original = np.unique(np.sort([copy, original], axis=0), axis=1)
    tokens_of = lru_cache(maxsize=10_000)(lambda at: tokenize(texts[at], ""))
    kept = [
        _is_copy(tokens_of(a), tokens_of(b), texts[a] + texts[b])
        if texts[a] and texts[b]
        else _is_copy_by_counts(bags, a, b)
        for a, b in zip(copy.tolist(), original.tolist(), strict=True)
    ]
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
    for rows in blocks_of(len(new), _ROWS_AT_ONCE):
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


def _is_copy(first: list[str], second: list[str], both_texts: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) >= _SIMILAR_SIZE * len(longer) and _tells_apart(shorter, longer, both_texts):
        return False
    runs, other_runs = (set(zip(*(tokens[k:] for k in range(_RUN)), strict=False)) for tokens in (shorter, longer))
    return len(runs & other_runs) >= _SHARE_OF_RUNS * max(len(runs), 1)


def _tells_apart(shorter: list[str], longer: list[str], both_texts: str) -> bool:
    """Whether an edit changes what the text is about. Words that are only cut off at either end do not."""
    is_short, edits = len(shorter) < _SHORT_TEXT, set()
    names = set(tokenize(" ".join(_CAPITALISED.findall(both_texts)), ""))
    for step in Levenshtein.opcodes(shorter[:_TOKENS_COMPARED], longer[:_TOKENS_COMPARED]):
        old, new = shorter[step.src_start : step.src_end], longer[step.dest_start : step.dest_end]
        is_early = step.src_start < _HEADING_TOKENS
        if step.tag in ("insert", "delete"):
            is_at_an_end = step.src_start == len(shorter) or (step.src_start == 0 and len(old + new) > 2)
            is_name = is_early and all(word in names or word.isdigit() for word in old + new)  # South Sudan, Apollo 11
            if not is_at_an_end and (is_short or is_name):
                return True
        for one, other in zip(old, new, strict=False) if step.tag == "replace" else ():
            is_number = any(map(str.isdigit, one)) and any(map(str.isdigit, other))
            # A slip of the pen loses or adds a letter. Next to a dropped word, it is out of step with its original.
            near = longer[max(step.dest_start - 2, 0) : step.dest_end + 2]
            is_slip = any(Indel.distance(one, each) == 1 for each in near) and not (is_early and one in names)
            is_telling = is_early or {one, other} <= names
            if is_number or is_short or (one, other) in edits or (is_telling and not is_slip):
                return True
            edits.add((one, other))
    return False


def _is_copy_by_counts(bags: Bags, first: int, second: int) -> bool:
    """Without word order, only if one has all the words of the other, and not many more."""
    fewer, more = sorted((set(bags.words_of(first)), set(bags.words_of(second))), key=len)
    return fewer <= more and len(fewer) >= _SIMILAR_SIZE * len(more)
