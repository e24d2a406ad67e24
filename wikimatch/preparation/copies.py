"""Finding the documents that are copies of another: reprints, lightly edited versions and excerpts.

A document is a copy if a longer one contains its text, with the same opening and few words changed. It is never a copy
if a changed word is a name or a number, or if the two titles tell them apart. Pages from one template, such as the
notes for two releases, differ in little else.

In doubt, documents stay apart. A copy that is missed only competes with its original, whereas a document that is
mistaken for a copy gets no pair of its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein
from scipy import sparse

from wikimatch.features.links import Links
from wikimatch.io.spool import texts_at
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.parallel import in_parallel
from wikimatch.stats.products import paired_products, sparse_products
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import idf
from wikimatch.words.tokens import tokenize

# A copy may add, drop or replace one word in this many.
WORDS_PER_EDIT = 25
# In a shorter text than this, every word matters.
MIN_WORDS_OF_EDITED_COPY = 40
# The first words of a text usually say what it is about, so a copy may change none of them.
OPENING_WORDS = 12
# A difference of this many words may be just a name or a number, as between "Sudan" and "South Sudan".
MAX_WORDS_OF_NAME = 2
# A longer first line is running text.
MAX_HEADING_CHARACTERS = 50

# Only documents that share most of their words are compared. These are shares of the smaller one's IDF weight.
MIN_SHARED_WEIGHT = 0.8
MIN_SHARED_WEIGHT_OF_EXCERPT = 0.92
# A document with less than this share of the other's weight can only be an excerpt of it.
MIN_SIZE_RATIO = 0.7
# Fewer distinct words than this turn up in a long document by chance.
MIN_WORDS_OF_EXCERPT = 8

# These bound the time and memory of the search.
CANDIDATES_PER_DOCUMENT = 50
MAX_DOCUMENTS_OF_RARE_WORD = 1000
ROWS_PER_BLOCK = 2500
CACHED_DOCUMENTS = 10_000

# Unicode counts Georgian letters as lower case, but Georgian gives names no capital.
_LOWER_CASE_WORD = regex.compile(r"\b[[\p{Ll}\p{M}]--\p{Georgian}]+\b", regex.V1)
_CAPITALISED_WITHIN_SENTENCE = regex.compile(r"(?<=[\w,] )\p{Lu}\w*")

Words = tuple[str, ...]


@dataclass(frozen=True)
class _Document:
    """A document's text, with the text and the title as normalised words. Word counts have no text."""

    text: str
    words: Words
    title: Words


def parted_by_links(originals: Integers, links: Links | None) -> Integers:
    """Return what `representatives` gave, but with a copy on its own if most of its links differ from its original's.

    Stubs from one template may differ in nothing else. Links to two copies of one document count as the same link.
    """
    copies = np.flatnonzero(originals != np.arange(len(originals))).tolist()
    if links is None or not copies:
        return originals
    group_of = {key: group for row, group in enumerate(originals.tolist()) for key in links.ids.words_of(row)}

    def links_of(row: int) -> frozenset[object]:
        targets = (group_of.get(key, key) for key in links.targets.words_of(row))
        return frozenset([*targets, *links.references.words_of(row)])

    parted = originals.copy()
    first_with: dict[object, int] = {}
    for row in copies:
        of_copy, of_original = links_of(row), links_of(originals[row])
        if of_copy and of_original and 2 * len(of_copy & of_original) <= len(of_copy | of_original):
            parted[row] = first_with.setdefault((originals[row], of_copy), row)
    return parted


def representatives(
    bags: Bags,
    texts: Sequence[str] | None = None,
    titles: Sequence[str | None] | None = None,
    *,
    among: Integers | None = None,
) -> Integers:
    """Return, for each document, the position of the one that stands for its group of copies.

    That is the longest of the group, or the first of several that are identical. Without a text, nothing shows which
    words are names, so such a document is a copy only of one with exactly the same bag of words.
    With `among`, the result is as if those rows were the only documents, and its positions are among them.
    """
    all_texts = [""] * len(bags) if texts is None else texts
    all_titles = [None] * len(bags) if titles is None else titles
    rows = np.arange(len(bags)) if among is None else among
    distinct, distinct_index = _distinct_documents(bags, all_texts, all_titles, rows)
    distinct_rows = rows[distinct]
    representative = _group_copies(
        bags.take(distinct_rows), texts_at(all_texts, distinct_rows), [all_titles[row] for row in distinct_rows]
    )
    return distinct[representative][distinct_index]


def has_copy_in(new: Bags, known: Bags) -> Bools:
    """Return, for each new document, whether it shares enough words with a known one that it may be a copy.

    A model keeps no running text, so this cannot tell a copy from another page of the same template.
    """
    both = Bags.joined([new, known])
    new_rows, _ = _pairs_sharing_most_words(both.take(np.arange(len(new))), both.take(len(new) + np.arange(len(known))))
    return np.isin(np.arange(len(new)), new_rows)


def _distinct_documents(
    bags: Bags, texts: Sequence[str], titles: Sequence[str | None], rows: Integers
) -> tuple[Integers, Integers]:
    """Return the place among `rows` of the first of each set of identical documents, and the number of each one's set.

    The sets are sorted by their content, so that no later step depends on the order of the input.
    """
    word_order_hashes = bags.sums_of(lambda block: block.vocabulary.hashes[block.words] * block.positions)
    _, bag_numbers, bag_counts = np.unique(
        (bags.fingerprints + word_order_hashes)[rows], return_inverse=True, return_counts=True
    )
    # Documents with equal bags can still differ in their titles, or in the order of words that they repeat.
    with_equal_bags = np.flatnonzero(bag_counts[bag_numbers] > 1)
    words_of = lru_cache(CACHED_DOCUMENTS)(_words)
    wordings = [(words_of(titles[row] or ""), words_of(texts[row])) for row in rows[with_equal_bags].tolist()]
    number_of_wording = {wording: number for number, wording in enumerate(sorted(set(wordings)))}
    keys = bag_numbers * (len(number_of_wording) + 1)
    keys[with_equal_bags] += np.array([number_of_wording[wording] for wording in wordings], keys.dtype)
    _, first_rows, set_numbers = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows, set_numbers


def _group_copies(bags: Bags, texts: Sequence[str], titles: Sequence[str | None]) -> Integers:
    """Return each document's representative, among documents of which no two are identical.

    From the longest down, a document that is in no group yet starts one, and takes in its copies. Every member is
    compared with that document itself, so a chain of small edits does not make a group.
    """
    representative = np.arange(len(bags))
    rows, other_rows = _pairs_sharing_most_words(bags, bags)
    is_pair = rows != other_rows
    neighbours = sparse.csr_matrix((is_pair, (rows, other_rows)), (len(bags), len(bags)))
    neighbours += neighbours.T
    neighbours.eliminate_zeros()

    @lru_cache(CACHED_DOCUMENTS)
    def document_at(row: int) -> _Document:
        return _Document(texts[row], _words(texts[row]), _words(titles[row] or _heading(texts[row])))

    is_settled = np.diff(neighbours.indptr) == 0
    longest_first = np.argsort(-bags.sums_of(lambda block: block.counts), kind="stable")
    for original in longest_first[~is_settled[longest_first]].tolist():
        if is_settled[original]:
            continue
        is_settled[original] = True
        group_titles = {document_at(original).title}
        compared = set()
        # A document has only so many neighbours, so a large group is reached through its members' neighbours too.
        unvisited_members = [original]
        while unvisited_members:
            member = unvisited_members.pop()
            for row in neighbours.indices[neighbours.indptr[member] : neighbours.indptr[member + 1]].tolist():
                if is_settled[row] or row in compared:
                    continue
                compared.add(row)
                candidate = document_at(row)
                if any(_titles_tell_apart(candidate.title, title) for title in group_titles):
                    continue
                if _is_copy(candidate, document_at(original)):
                    representative[row] = original
                    is_settled[row] = True
                    group_titles.add(candidate.title)
                    unvisited_members.append(row)
    return representative


def _words(text: str) -> Words:
    """Return the normalised words and numbers of a text, in order."""
    return tuple(tokenize(text, ""))


def _numbers(words: Words) -> list[str]:
    """Return the words that have a digit, in order."""
    return [word for word in words if any(map(str.isdigit, word))]


def _heading(text: str) -> str:
    """Return the first line of a text if it is short enough to serve as a title, and otherwise an empty string."""
    first_line, _, body = text.strip().partition("\n")
    return first_line if body and len(first_line) <= MAX_HEADING_CHARACTERS else ""


def _titles_tell_apart(title: Words, other_title: Words) -> bool:
    """Return whether two titles differ in a number, or are the same but for a few words.

    "Prize in Physics" and "Prize in Chemistry" name two things. A wholly new headline may stand over a reprint.
    """
    if not title or not other_title or title == other_title:
        return False
    if _numbers(title) != _numbers(other_title):
        return True
    half_of_longer_title = max(len(title), len(other_title)) / 2
    return Levenshtein.distance(title, other_title) <= max(MAX_WORDS_OF_NAME, half_of_longer_title)


def _is_copy(shorter: _Document, longer: _Document) -> bool:
    """Return whether the longer text contains the shorter, with few edits and none to a name or a number."""
    passage = _matching_passage(shorter.words, longer)
    if passage is None:
        return False
    edits = list(_edits(shorter.words, passage))
    if not edits:
        return True
    # A word that gives way to the same other word twice is a subject, as "row" and "column" are in a manual.
    replacements = Counter((old, new) for old, new in edits if old and new)
    if any(count > 1 for count in replacements.values()):
        return False
    edited_words = {word for old, new in edits for word in old + new}
    return edited_words <= _ordinary_words(f"{shorter.text}\n{longer.text}")


def _matching_passage(shorter: Words, longer_document: _Document) -> Words | None:
    """Return the part of the longer text that opens as the shorter does and is within a few edits of it, if any."""
    longer = longer_document.words
    start = _find(shorter[:OPENING_WORDS], longer)
    if start is None:
        return None
    max_edits = len(shorter) // WORDS_PER_EDIT if len(shorter) >= MIN_WORDS_OF_EDITED_COPY else 0
    # Added and dropped words move the end, so try each place nearby that has the shorter text's last word.
    unedited_end = min(start + len(shorter), len(longer))
    nearby_ends = range(max(unedited_end - max_edits, start + 1), min(unedited_end + max_edits, len(longer)) + 1)
    ends = [unedited_end, *(end for end in nearby_ends if longer[end - 1] == shorter[-1])]
    end = min(ends, key=lambda end: Levenshtein.distance(shorter, longer[start:end], score_cutoff=max_edits))
    # A very short cut may split a name or a number, such as "Saint-Denis-du-Bois" or "2.6.5", so it counts as an edit.
    possible_name = longer_document.text.split(maxsplit=MAX_WORDS_OF_NAME)[:MAX_WORDS_OF_NAME]
    if start <= len(_words(" ".join(possible_name))):
        start = 0
    if len(longer) - end <= MAX_WORDS_OF_NAME and _numbers(longer[end:]):
        end = len(longer)
    passage = longer[start:end]
    return passage if Levenshtein.distance(shorter, passage, score_cutoff=max_edits) <= max_edits else None


def _find(phrase: Words, words: Words) -> int | None:
    """Return the position at which a phrase first occurs among the words, or None if it is absent or empty."""
    before, match, _ = f" {' '.join(words)} ".partition(f" {' '.join(phrase)} ")
    return before.count(" ") if phrase and match else None


def _edits(old: Words, new: Words) -> Iterator[tuple[Words, Words]]:
    """Yield the old words and the new words at each place where two texts differ. Either may be empty."""
    for step in Levenshtein.opcodes(old, new):
        if step.tag != "equal":
            yield old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]


def _ordinary_words(text: str) -> set[str]:
    """Return the words that are surely no names or numbers, since the text writes them in lower case.

    A capital at the start of a sentence does not count against a word. In a script without capitals any word may be a
    name, so none is returned.
    """
    lower_case = _words(" ".join(_LOWER_CASE_WORD.findall(text)))
    capitalised = _words(" ".join(_CAPITALISED_WITHIN_SENTENCE.findall(text)))
    return set(lower_case) - set(capitalised)


def _pairs_sharing_most_words(new: Bags, known: Bags) -> tuple[Integers, Integers]:
    """Return the rows in `new` and in `known` of the pairs in which one document has most of the other's words.

    Words are weighted by IDF, and a document's size is the sum of its words' weights. Both collections must have the
    same vocabulary.
    """
    search = _SearchByWords.of(known)
    row_blocks = blocks_of(len(new), ROWS_PER_BLOCK)
    by_block = in_parallel(
        search.pairs, row_blocks, task_of=lambda rows: _word_matrix(new.take(rows), search.weights), threads=True
    )
    pairs = [
        np.column_stack([rows[places], known_rows])
        for rows, (places, known_rows) in zip(row_blocks, by_block, strict=True)
    ]
    new_rows, known_rows = np.vstack(pairs).T
    return new_rows, known_rows


@dataclass(frozen=True)
class _SearchByWords:
    """Finds the known documents that share most words with new ones. `words` has a 1 for each word of each of them."""

    weights: Floats
    is_rare: Bools
    words: sparse.csr_matrix
    sizes: Floats
    rare_word_index: sparse.csr_matrix

    @classmethod
    def of(cls, known: Bags) -> "_SearchByWords":
        frequencies = known.document_frequencies()
        # A word in a single document may be a typing error, so it weighs no more than a word in two.
        weights = idf(np.maximum(frequencies - 1, 1), len(known) + 1)
        is_rare = frequencies <= MAX_DOCUMENTS_OF_RARE_WORD
        words = _word_matrix(known, np.ones_like(weights))
        return cls(weights, is_rare, words, words @ weights, _index_of_words(known, is_rare))

    def pairs(self, new_words: sparse.csr_matrix) -> tuple[Integers, Integers]:
        """Return the new and the known row of each pair, given the weights of the new documents' words."""
        new_sizes = new_words @ np.ones_like(self.weights)
        shared_rare = sparse_products(new_words, self.rare_word_index, CANDIDATES_PER_DOCUMENT).tocoo()
        smaller_sizes = np.minimum(new_sizes[shared_rare.row], self.sizes[shared_rare.col])

        # Skip the pairs that would share too little even if they shared all their common words.
        max_shared = shared_rare.data + (new_words @ ~self.is_rare)[shared_rare.row]
        is_possible = max_shared >= MIN_SHARED_WEIGHT * smaller_sizes
        new_rows = shared_rare.row[is_possible]
        known_rows = shared_rare.col[is_possible]
        smaller_sizes = smaller_sizes[is_possible]

        shared = paired_products(self.words, known_rows, new_words, new_rows)
        has_similar_size = smaller_sizes >= MIN_SIZE_RATIO * np.maximum(new_sizes[new_rows], self.sizes[known_rows])
        may_be_edited_copy = has_similar_size & (shared >= MIN_SHARED_WEIGHT * smaller_sizes)
        fewest_words = np.minimum(np.diff(new_words.indptr)[new_rows], np.diff(self.words.indptr)[known_rows])
        has_enough_words = fewest_words >= MIN_WORDS_OF_EXCERPT
        may_be_excerpt = has_enough_words & (shared >= MIN_SHARED_WEIGHT_OF_EXCERPT * smaller_sizes)
        is_kept = may_be_edited_copy | may_be_excerpt
        return new_rows[is_kept], known_rows[is_kept]


def _index_of_words(bags: Bags, is_indexed: Bools) -> sparse.csr_matrix:
    """Return a matrix of words × documents that holds a 1 wherever a document has one of the indexed words."""
    words = bags.words[is_indexed[bags.words]]
    lengths = bags.sums_of(lambda block: is_indexed[block.words].astype(np.int64))
    starts = np.append(0, np.cumsum(lengths))
    return sparse.csr_matrix((np.ones(len(words), np.float32), words, starts), (len(bags), len(is_indexed))).T.tocsr()


def _word_matrix(bags: Bags, weights: Floats) -> sparse.csr_matrix:
    """Return a matrix of documents × words that holds a word's weight wherever a document has the word."""
    return sparse.csr_matrix((weights[bags.words], bags.words, bags.starts), (len(bags), len(weights)))
