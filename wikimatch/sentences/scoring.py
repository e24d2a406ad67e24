"""How well a run of sentences on the left fits a run on the right, by their words, lengths and paragraphs.

Every score is a log likelihood ratio: how much likelier the two runs are as a translation than as unrelated text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import regex
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.sentences.beads import LEFT, MAX_SENTENCES_OF_RUN, RIGHT, SHAPES
from wikimatch.sentences.splitting import sentences_by_paragraph
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS, WordTable

N_STEMS = 1 << STEMS.hash_bits

# A stem has a *hit* in a sentence of the other side if that sentence holds a translation of it.
# This is how often a stem is assumed to have a hit in its sentence's translation, before any has been seen.
PRIOR_HIT_RATE = 0.7
# The assumed rate counts as much as this many observed sentence pairs.
PRIOR_HIT_RATE_WEIGHT = 2
# The rate of chance hits in the whole collection counts as much as this many sentences of the document at hand.
COLLECTION_CHANCE_RATE_WEIGHT = 3
# Rates are kept away from 0 and 1, so that no single word decides a bead.
MIN_CHANCE_RATE = 0.01
MAX_HIT_RATE = 0.95

# The log ratio of a translation's length to its original's has a Laplace distribution. Its squared scale is the first
# number plus the second divided by the length, so short sentences vary more (as in Gale and Church 1993).
LENGTH_SPREAD = 0.012
SHORT_LENGTH_SPREAD = 1.2
# This is roughly the density of that log ratio for unrelated sentences.
UNRELATED_LENGTH_DENSITY = 0.35
# Lengths count at most this much against a bead, so that its words can still outweigh them.
MIN_LENGTH_SCORE = -6
# A bead loses this much for each paragraph break inside it.
PARAGRAPH_BREAK_PENALTY = 2

# XML cannot hold most control characters, lone surrogates or these two code points.
_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff]")


@dataclass(frozen=True)
class Sentences:
    """The sentences of all the documents of one side, numbered in one sequence."""

    texts: list[str]
    # Document i has the sentences from `document_starts[i]` up to `document_starts[i + 1]`.
    document_starts: Integers
    opens_paragraph: Bools
    bags: Bags
    # This matrix of sentences × stems holds 1 where a sentence has a stem.
    stems: sparse.csr_matrix

    @classmethod
    def of(cls, documents: Sequence[str], lang: str) -> Self:
        """Split the documents into sentences, and find the stems of each sentence."""
        texts: list[str] = []
        opens_paragraph: list[bool] = []
        document_starts = [0]
        for document in documents:
            for paragraph in sentences_by_paragraph(_writable(document), lang):
                texts += paragraph
                opens_paragraph += [position == 0 for position in range(len(paragraph))]
            document_starts.append(len(texts))
        bags = Bags.of(texts)
        columns = bags.vocabulary.derived(word_columns, STEMS)[bags.words]
        ones = np.ones(len(columns), np.float32)
        stem_counts = sparse.csr_matrix((ones, columns, bags.starts.copy()), (len(bags), N_STEMS))
        stem_counts.sum_duplicates()
        return cls(texts, np.array(document_starts), np.array(opens_paragraph, bool), bags, stem_counts.minimum(1))

    def document_lengths(self) -> Integers:
        """Return the number of characters in each document's sentences."""
        return np.add.reduceat([*map(len, self.texts), 0], self.document_starts[:-1])


class WordModel(NamedTuple):
    """How the stems of one side show up in the sentences of the other side."""

    # For each sentence of the other side and each stem of this side, how surely it has a hit there, from 0 to 1.
    hits: sparse.csr_matrix
    # For each stem, how often it has a hit in the translation of a sentence that holds it.
    hit_rates: Floats
    # For each stem, how often it has a hit in just any sentence.
    chance_rates: Floats


class BeadModel(NamedTuple):
    """All that is needed to score a bead."""

    left_words: WordModel
    right_words: WordModel
    # The usual logarithm of a right sentence's length divided by its left sentence's.
    log_length_ratio: float
    # A 2 × 2 table of scores for the edge of a bead, by whether a paragraph opens there on the left and on the right.
    edge_scores: Floats


def initial_model(left: Sentences, right: Sentences, table: sparse.csr_matrix) -> BeadModel:
    """Return the model for the first pass, which knows only the word table and the lengths of the documents."""
    length_ratios = (right.document_lengths() + 1) / (left.document_lengths() + 1)
    no_rows = np.empty(0, np.int64)
    return BeadModel(
        left_words=_word_model(left, right, table.T.tocsr(), no_rows, no_rows),
        right_words=_word_model(right, left, table, no_rows, no_rows),
        log_length_ratio=np.median(np.log(length_ratios)),
        edge_scores=np.zeros((2, 2)),
    )


def fitted_model(
    left: Sentences, right: Sentences, table: sparse.csr_matrix, left_rows: Integers, right_rows: Integers
) -> BeadModel:
    """Return a model learned from known translations: left sentence `left_rows[k]` and right one `right_rows[k]`."""
    bags = [left.bags.take(left_rows), right.bags.take(right_rows)]
    table = table.maximum(WordTable.untrained(bags).trained(bags).translations[LEFT])
    length_ratios = [
        len(right.texts[right_row]) / len(left.texts[left_row])
        for left_row, right_row in zip(left_rows.tolist(), right_rows.tolist(), strict=True)
    ]
    return BeadModel(
        left_words=_word_model(left, right, table.T.tocsr(), left_rows, right_rows),
        right_words=_word_model(right, left, table, right_rows, left_rows),
        log_length_ratio=np.median(np.log(length_ratios)),
        edge_scores=_edge_scores(left.opens_paragraph[left_rows], right.opens_paragraph[right_rows]),
    )


def bead_scores(left: Sentences, right: Sentences, model: BeadModel, left_span: slice, right_span: slice) -> Floats:
    """Return the score of every bead within two spans of sentences, by its left start, right start and shape."""
    return _summed_scores(
        _word_scores(left.stems[left_span], model.left_words, right_span),
        _word_scores(right.stems[right_span], model.right_words, left_span),
        np.cumsum([0.0, *map(len, left.texts[left_span])]),
        np.cumsum([0.0, *map(len, right.texts[right_span])]),
        # The end of a span counts as the opening of a paragraph.
        np.append(left.opens_paragraph[left_span], True).astype(np.int64),
        np.append(right.opens_paragraph[right_span], True).astype(np.int64),
        model.log_length_ratio,
        model.edge_scores,
    )


def _writable(text: str) -> str:
    """Return the text with a space for each character that an export could not hold. Line breaks and tabs stay."""
    return _UNWRITABLE.sub(lambda match: match[0] if match[0].isspace() else " ", text)


def _word_model(
    side: Sentences, other_side: Sentences, table: sparse.csr_matrix, rows: Integers, other_rows: Integers
) -> WordModel:
    """Estimate how often each stem of `side` has a hit in a translation, and how often by chance.

    `table` translates the other side's stems into this side's. `rows` and `other_rows` list the sentences that are
    known to translate each other, and may be empty.
    """
    hits = (other_side.stems @ table).minimum(1)
    # A stem whose best translation on the other side is doubtful is expected to have fewer hits.
    hit_rates = PRIOR_HIT_RATE * hits.max(axis=0).toarray().ravel()
    if len(rows):
        stems = side.stems[rows]
        n_hits = np.ravel(stems.multiply(hits[other_rows]).sum(axis=0))
        n_occurrences = np.ravel(stems.sum(axis=0))
        hit_rates = (n_hits + PRIOR_HIT_RATE_WEIGHT * hit_rates) / (n_occurrences + PRIOR_HIT_RATE_WEIGHT)
    return WordModel(hits, np.minimum(hit_rates, MAX_HIT_RATE), chance_rates=np.ravel(hits.mean(axis=0)))


def _edge_scores(left_opens: Bools, right_opens: Bools) -> Floats:
    """Return a 2 × 2 table that scores two sentences by whether each opens a paragraph, learned from known pairs.

    A cell is the log of how much more often that combination occurs than it would if the sides were independent.
    """
    counts = np.bincount(2 * left_opens + right_opens, minlength=4).reshape(2, 2) + 1
    return np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))


def _word_scores(stems: sparse.csr_matrix, words: WordModel, other_span: slice) -> Floats:
    """Return how well each sentence's stems are translated by each run of sentences in the other document.

    The result is indexed by the run's length less one, the run's first sentence, and the sentence of this side.
    """
    # Keep only the columns of the stems that this document has, so that dense arrays stay small.
    used_stems, columns = np.unique(stems.indices, return_inverse=True)
    n_sentences = stems.shape[0]
    sentence_stems = sparse.csr_matrix((stems.data, columns, stems.indptr), (n_sentences, len(used_stems)))
    all_hits = words.hits[other_span].tocoo()
    n_other = all_hits.shape[0]
    is_used = np.isin(all_hits.col, used_stems)
    # The extra rows of zeros let a run reach past the last sentence.
    hits = np.zeros((n_other + MAX_SENTENCES_OF_RUN, len(used_stems)), np.float32)
    hits[all_hits.row[is_used], np.searchsorted(used_stems, all_hits.col[is_used])] = all_hits.data[is_used]

    # A stem with hits all over the other document says little, so its chance rate is measured in that document. The
    # sentence with its best hit is left out, since that may be the true translation.
    n_chance_hits = hits.sum(axis=0) - hits.max(axis=0) + COLLECTION_CHANCE_RATE_WEIGHT * words.chance_rates[used_stems]
    n_trials = n_other - 1 + COLLECTION_CHANCE_RATE_WEIGHT
    chance_per_sentence = np.minimum(n_chance_hits / n_trials + MIN_CHANCE_RATE, 1)

    scores = np.empty((MAX_SENTENCES_OF_RUN, n_other, n_sentences), np.float32)
    hits_in_run = np.zeros_like(hits[:n_other])
    for offset in range(MAX_SENTENCES_OF_RUN):
        hits_in_run = np.minimum(hits_in_run + hits[offset : offset + n_other], 1)
        chance_rates = np.minimum(1 - (1 - chance_per_sentence) ** (offset + 1), MAX_HIT_RATE)
        hit_rates = np.maximum(words.hit_rates[used_stems], chance_rates)
        hit_scores = np.log(hit_rates / chance_rates)
        miss_scores = np.log((1 - hit_rates) / (1 - chance_rates))
        stem_scores = hits_in_run * (hit_scores - miss_scores) + miss_scores
        scores[offset] = (sentence_stems @ stem_scores.T).T
    return scores


@compiled(nogil=True, fastmath=True)
def _summed_scores(
    left_word_scores: Floats,
    right_word_scores: Floats,
    left_offsets: Floats,
    right_offsets: Floats,
    left_opens: Integers,
    right_opens: Integers,
    log_length_ratio: float,
    edge_scores: Floats,
) -> Floats:
    """Return the sum of the scores for words, lengths and paragraphs of every bead. A gap scores 0.

    The offsets count the characters before each sentence, and the `opens` arrays hold 1 where it opens a paragraph.
    Both have one more entry, for the end of the document.
    """
    n_left = len(left_offsets) - 1
    n_right = len(right_offsets) - 1
    scores = np.zeros((n_left + 1, n_right + 1, len(SHAPES)), np.float32)
    for shape in range(len(SHAPES)):
        left_size = SHAPES[shape, LEFT]
        right_size = SHAPES[shape, RIGHT]
        if left_size == 0 or right_size == 0:
            continue
        expected_log_lengths = np.log(right_offsets[right_size:] - right_offsets[:-right_size]) - log_length_ratio
        for i in range(n_left - left_size + 1):
            length = left_offsets[i + left_size] - left_offsets[i]
            log_length = np.log(length)
            scale = np.sqrt(LENGTH_SPREAD + SHORT_LENGTH_SPREAD / length)
            max_length_score = -np.log(2 * scale * UNRELATED_LENGTH_DENSITY)
            for j in range(n_right - right_size + 1):
                word_score = 0.0
                n_breaks = 0
                for k in range(left_size):
                    word_score += left_word_scores[right_size - 1, j, i + k]
                    if k > 0:
                        n_breaks += left_opens[i + k]
                for k in range(right_size):
                    word_score += right_word_scores[left_size - 1, i, j + k]
                    if k > 0:
                        n_breaks += right_opens[j + k]
                start_score = edge_scores[left_opens[i], right_opens[j]]
                end_score = edge_scores[left_opens[i + left_size], right_opens[j + right_size]]
                length_error = abs(expected_log_lengths[j] - log_length) / scale
                length_score = max(max_length_score - length_error, MIN_LENGTH_SCORE)
                # Each pair of words is counted from both sides, and each edge by two beads, so both are halved.
                halved_score = (word_score + (start_score + end_score)) / 2
                scores[i, j, shape] = halved_score + length_score - PARAGRAPH_BREAK_PENALTY * n_breaks
    return scores
