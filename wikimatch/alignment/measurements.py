"""Everything that is measured about the proposed pairs, before the classifier makes features of it.

The same things are measured about *decoys*: the pairs that would be proposed if every document's proposed partner were
hidden. They show what false pairs look like in these very collections (Elias and Gygi 2007).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from wikimatch.alignment.candidates import CandidateSearch
from wikimatch.alignment.self_training import Found
from wikimatch.matching.null_scores import NullScores
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_by_label
from wikimatch.runtime.parallel import from_threads, in_parallel
from wikimatch.stats.pairing import Pairs, Proposals
from wikimatch.stats.products import sparse_products
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import WordTable

N_PARTS = 4
_PAIRS_AT_ONCE = 5000


@dataclass(frozen=True)
class Comparison:
    """A set of one-to-one pairs, which are the proposed ones or their decoys, with what was measured about them.

    Attributes
    ----------
    proposals : the pairs and their rivals
    places : where each of `proposals.candidates` is among all the candidates
    contrasts : the word comparison's contrasts, of shape (pairs, 2 sides, contrasts)
    coverage : for each quarter of each document, the weight of its words that the other document has, and that of all
        its words. The shape is (pairs, 2 sides, quarters, 2).
    """

    proposals: Proposals
    places: Integers
    contrasts: Floats | None = None
    coverage: Floats | None = None


@dataclass(frozen=True)
class Measurements:
    """The proposed pairs and their decoys. The arrays have a row for each candidate pair.

    `features` are the reranker's. `strengths` has a column for each piece of evidence, and `log_lengths` one for each
    document. Those two are None where no words are compared. A model has `held_out` scores, of matched and of
    unmatched pairs.
    """

    proposed: Comparison
    decoys: Comparison
    features: Floats
    strengths: Floats | None = None
    log_lengths: Floats | None = None
    has_word_order: bool = False
    has_dictionary: bool = False
    held_out: tuple[Floats, Floats] | None = None

    @property
    def has_words(self) -> bool:
        return self.strengths is not None


def measure(search: CandidateSearch, found: Found, null_scores: NullScores | None) -> Measurements:
    """Measure what self-training, or one pass of a model, has proposed between two conditions."""
    proposals, candidates = found.proposals, found.proposals.candidates
    everything = np.arange(len(candidates.left))
    decoys, rest = proposals.with_partners_hidden()
    held_out = (null_scores.matched, null_scores.unmatched) if null_scores else None
    if found.table is None:
        return Measurements(
            Comparison(proposals, everything), Comparison(decoys, rest), found.features, held_out=held_out
        )
    bags = [side.bags for side in search.conditions]
    return Measurements(
        proposed=_compared(proposals, everything, found.table, bags),
        decoys=_compared(decoys, rest, found.table, bags),
        features=found.features,
        strengths=search.strengths(found.scorer, candidates),
        log_lengths=np.stack([np.log1p(bags[side].n_characters)[candidates.side(side)] for side in (0, 1)], axis=1),
        has_word_order=bags[0].has_order and bags[1].has_order,
        has_dictionary=found.scorer.kept_settings.get("dictionary") is not None,
        held_out=held_out,
    )


def _compared(proposals: Proposals, places: Integers, table: WordTable, bags: Sequence[Bags]) -> Comparison:
    if not len(proposals.chosen):
        return Comparison(proposals, places)
    # A left document's rivals are the others that its partner was offered, and likewise on the right.
    lefts = np.append(proposals.candidates.left, -1)[np.c_[proposals.chosen, proposals.rival_pairs[1]]]
    rights = np.append(proposals.candidates.right, -1)[np.c_[proposals.chosen, proposals.rival_pairs[0]]]
    contrasts = PairComparer(table, *bags).contrasts(lefts, rights)
    return Comparison(proposals, places, contrasts, coverage(table, bags, proposals.pairs))


def coverage(table: WordTable, bags: Sequence[Bags], pairs: Pairs) -> Floats:
    """Return `Comparison.coverage`. Unlike the word comparison, this reads every word of a long document."""
    folds = table.fold_of(bags[0])[pairs.left]
    row_blocks = blocks_by_label(folds, _PAIRS_AT_ONCE)

    def task_of(rows: Integers) -> tuple[int, list[Bags]]:
        return folds[rows[0]], [bags[side].part(pairs.side(side)[rows]) for side in (0, 1)]

    result = np.zeros((len(pairs.left), 2, N_PARTS, 2), np.float32)
    cover = partial(_coverage_in_fold, table)
    if len(pairs.left) > _PAIRS_AT_ONCE:
        by_block = in_parallel(cover, row_blocks, task_of=task_of, threads=True)
    else:
        # So few pairs are not worth sending the table to a cluster.
        by_block = from_threads(lambda rows: cover(task_of(rows)), row_blocks)
    for rows, of_block in zip(row_blocks, by_block, strict=True):
        result[rows] = of_block
    return result


def _coverage_in_fold(table: WordTable, task: tuple[int, list[Bags]]) -> Floats:
    """Return the coverage of some pairs, given their fold of the table and the documents of each side."""
    fold, documents = task
    stems = [own.vocabulary.derived(word_columns, table.tfidfs[0].terms)[own.words] for own in documents]
    by_side = []
    for side in (0, 1):
        other = 1 - side
        shape = len(documents[other]), len(table.tfidfs[other].idf)
        ones = np.ones(len(stems[other]), np.float32)
        present = sparse.csr_matrix((ones, stems[other], documents[other].starts), shape)
        # A stem is covered if the other document has the same stem, or one that translates it.
        covered = present + sparse_products(present, table.from_side[other][fold])
        covered.sort_indices()
        weights = table.tfidfs[side].idf[stems[side]]
        by_side.append(_sums_by_part(documents[side], stems[side], weights, covered))
    return np.stack(by_side, axis=1)


def _sums_by_part(documents: Bags, stems: Integers, weights: Floats, covered: sparse.csr_matrix) -> Floats:
    """Return the covered and the whole weight of each part of each document. A word belongs where it first occurs."""
    document_of = np.repeat(np.arange(len(documents)), documents.lengths)
    rank_in_document = np.arange(len(stems)) - documents.starts[document_of]
    part_of = N_PARTS * document_of + N_PARTS * rank_in_document // documents.lengths[document_of]
    is_covered = np.asarray(covered[document_of, stems]).ravel().clip(max=1) if len(stems) else 0
    sums = [np.bincount(part_of, values, N_PARTS * len(documents)) for values in (weights * is_covered, weights)]
    return np.stack(sums, axis=1).reshape(len(documents), N_PARTS, 2).astype(np.float32)
