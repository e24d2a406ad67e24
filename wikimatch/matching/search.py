"""Finding each query's best candidates: by scoring them all or, where they are too many, by scoring a shortlist."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import Scorer, Vectors, blocks
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.parallel import from_threads, has_cluster, in_parallel, in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.neighbours import Neighbours, best_in_rows, merged, stacked
from wikimatch.stats.products import Matrix, largest_in_rows, sparse_products, stacked_rows, transposed

MAX_CANDIDATES_SCORED_IN_FULL = 15_000
_MIN_SHORTLIST_SIZE = 64
_ENTRIES_PER_CANDIDATE = 24  # The inverted index holds this many of the largest entries of each candidate's vector.
_ENTRIES_PER_QUERY = 96  # This many of the largest entries of each query's vector are looked up in the inverted index.
_CANDIDATES_PER_SHARD = 100_000
_MAX_CANDIDATES_PER_TERM = 1000  # A shard of the inverted index lists a term only for the candidates it weighs most in.
_CANDIDATES_PER_TASK = 5000
_QUERIES_PER_PASS = 20_000
_DENSE_CANDIDATES_AT_ONCE = 15_000
_EMPTY = -1  # This fills the places of a shortlist that have no candidate.


@dataclass(frozen=True)
class ExactSearch:
    """Scores every query against every candidate. Its fields are the candidates' `Vectors`, as columns."""

    parts: list[Matrix]
    penalties: Floats

    def query(
        self, scorer: Scorer, queries: Condition, candidates: Condition, count: int, progress: Progress = silent
    ) -> Neighbours:
        """Return the `count` best candidates of each query, best first."""
        scorer.warm_up()
        query_blocks = [queries.take(rows) for rows in blocks(queries)]
        search_block = partial(self._search_block, scorer, count)
        return stacked(in_parallel(search_block, query_blocks, threads=True, progress=progress, activity="Scoring"))

    def _search_block(self, scorer: Scorer, count: int, queries: Condition) -> Neighbours:
        return best_in_rows(scorer.scores(scorer.vectors(queries), Vectors(self.parts, self.penalties)), count)


@dataclass(frozen=True)
class ShortlistSearch:
    """Finds a shortlist of likely candidates for each query, and scores only those exactly.

    Attributes
    ----------
    shards
        An inverted index of the largest entries of the candidates' vectors (static index pruning, Carmel et al. 2001).
        Each shard is a matrix of terms × consecutive candidates. The full vectors are computed again for scoring.
    kept
        For each piece of evidence, the candidates' full vectors if it `keeps_vectors`, and otherwise None.
    """

    shards: list[sparse.csr_matrix]
    kept: list[Floats | None]

    def query(
        self, scorer: Scorer, queries: Condition, candidates: Condition, count: int, progress: Progress = silent
    ) -> Neighbours:
        """Return at least `count` places for each query, best first. A place that has no candidate scores −∞."""
        scorer.warm_up()
        if has_cluster():
            row_blocks = blocks(queries)
            progress = silent
        else:
            # Each pass computes its shortlisted candidates' vectors anew, so on one machine few passes are fastest.
            row_blocks = blocks(queries, _QUERIES_PER_PASS)
        search_pass = partial(self._search_pass, scorer, candidates, max(count, _MIN_SHORTLIST_SIZE), progress)
        return stacked(in_parallel(search_pass, [queries.take(rows) for rows in row_blocks], jobs=1))

    def _search_pass(
        self, scorer: Scorer, candidates: Condition, size: int, progress: Progress, queries: Condition
    ) -> Neighbours:
        """Return the shortlisted candidates of some queries with their exact scores, best first."""

        def shortlist_block(rows: Integers) -> tuple[Vectors, Integers]:
            vectors = scorer.vectors(queries.take(rows))
            return vectors, self.shortlists(scorer, vectors, size)

        progress("Shortlisting", 0, None)
        vector_blocks, shortlist_blocks = zip(*in_threads(shortlist_block, blocks(queries)), strict=True)
        query_vectors = Vectors.stacked(vector_blocks)
        del vector_blocks  # Free this second copy of the queries' vectors before the scoring needs the memory.
        shortlists = np.vstack(shortlist_blocks)
        scores = self._score_shortlists(scorer, query_vectors, candidates, shortlists, progress)
        # An empty place is given candidate 0, so that every position is a valid index. Its score of −∞ marks it.
        return best_in_rows(scores, shortlists.shape[1], np.maximum(shortlists, 0))

    def _score_shortlists(
        self, scorer: Scorer, queries: Vectors, candidates: Condition, shortlists: Integers, progress: Progress
    ) -> Floats:
        """Return the exact score for each place in the queries' shortlists, or −∞ where the place is empty."""
        # The filled places are sorted by candidate, so that each candidate's vectors are computed only once.
        n_empty = np.count_nonzero(shortlists == _EMPTY)
        places = np.argsort(shortlists, axis=None, kind="stable")[n_empty:]
        place_candidates = shortlists.ravel()[places]

        def score_block(block: Integers) -> tuple[Integers, Floats]:
            start, stop = np.searchsorted(place_candidates, [block[0], block[-1] + 1])
            known = {index: vectors[block] for index, vectors in enumerate(self.kept) if vectors is not None}
            block_vectors = scorer.reversed().vectors(candidates.take(block), known)
            query_rows = places[start:stop] // shortlists.shape[1]
            candidate_rows = np.searchsorted(block, place_candidates[start:stop])
            return places[start:stop], scorer.paired_scores(queries, query_rows, block_vectors, candidate_rows)

        shortlisted = np.unique(place_candidates)
        candidate_blocks = [shortlisted[rows] for rows in blocks(shortlisted) if len(rows)]
        scores = np.full(shortlists.shape, -np.inf, np.float32)
        for n_done, (block_places, block_scores) in enumerate(from_threads(score_block, candidate_blocks), start=1):
            scores.ravel()[block_places] = block_scores
            progress("Scoring the shortlists", n_done, len(candidate_blocks))
        return scores

    def shortlists(self, scorer: Scorer, queries: Vectors, size: int, n_entries: int = _ENTRIES_PER_QUERY) -> Integers:
        """Return a row of distinct candidates for each query, with `_EMPTY` in the places that have none.

        The inverted index proposes up to `size` candidates, and so does each piece of evidence whose vectors are kept.
        The `n_entries` largest entries of each query's vectors are looked up in the index.
        """
        proposals = [
            np.where(np.isfinite(best.scores), best.positions, _EMPTY)
            for best in self.rough_best(scorer, queries, size, n_entries)
        ]
        shortlists = np.sort(np.hstack(proposals), axis=1)
        is_repeat = shortlists[:, 1:] == shortlists[:, :-1]
        shortlists[:, 1:][is_repeat] = _EMPTY
        return shortlists

    def rough_best(self, scorer: Scorer, queries: Vectors, size: int, n_entries: int) -> list[Neighbours]:
        """Return what the inverted index and each piece of evidence with kept vectors propose. A gap scores −∞."""
        proposals = []
        if self.shards:
            proposals.append(self._best_in_inverted_index(scorer, queries, size, n_entries))
        for evidence, query_vectors, candidate_vectors in zip(scorer.evidence, queries.parts, self.kept, strict=True):
            if candidate_vectors is not None:
                proposals.append(_most_similar(evidence, query_vectors, candidate_vectors, size))
        return proposals

    def _best_in_inverted_index(self, scorer: Scorer, queries: Vectors, size: int, n_entries: int) -> Neighbours:
        """Return the `size` candidates with the highest rough scores for each query."""
        pruned_queries = _pruned_vectors(scorer, queries.parts, n_entries)
        best = None
        shard_start = 0
        for shard in self.shards:
            best_in_shard = _as_neighbours(sparse_products(pruned_queries, shard, size), size)
            best = merged(best, best_in_shard.shifted(shard_start), size)
            shard_start += shard.shape[1]
        assert best is not None
        return best._replace(scores=np.where(best.scores > 0, best.scores, -np.inf))


Search = ExactSearch | ShortlistSearch


def build_search(scorer: Scorer, candidates: Condition, progress: Progress = silent) -> Search:
    """Prepare the candidates for searching: exactly if they are few enough, and otherwise by shortlists."""
    progress("Indexing", 0, len(candidates))
    if len(candidates) > MAX_CANDIDATES_SCORED_IN_FULL:
        return build_shortlist_search(scorer, candidates, progress)
    vectors = scorer.reversed().all_vectors(candidates).as_columns()
    return ExactSearch(vectors.parts, vectors.penalties)


class IndexEntries(NamedTuple):
    """What a `ShortlistSearch` holds of a block of candidates: their pruned vectors, and those that are kept whole."""

    pruned: sparse.csr_matrix | None
    kept: list[Matrix]

    @classmethod
    def of(cls, scorer: Scorer, parts: list[Matrix]) -> "IndexEntries":
        """Return the entries of the candidates that have these vectors under each piece of evidence."""
        kept = [part if evidence.keeps_vectors else None for evidence, part in zip(scorer.evidence, parts, strict=True)]
        return cls(_pruned_vectors(scorer, parts, _ENTRIES_PER_CANDIDATE), kept)


def build_shortlist_search(scorer: Scorer, candidates: Condition, progress: Progress) -> ShortlistSearch:
    """Index the candidates. Their vectors are worked out on threads, or on a cluster."""

    def entries_of(rows: Integers) -> Iterable[IndexEntries]:
        parts = [rows[places] for places in blocks(rows, _CANDIDATES_PER_TASK)]
        task_of = partial(part_for, scorer, candidates)
        by_part = in_parallel(partial(_entries_by_block, scorer), parts, task_of=task_of, threads=True)
        return chain.from_iterable(by_part)

    return joined_index_entries(candidates, entries_of, progress)


def joined_index_entries(
    candidates: Sized, entries_of: Callable[[Integers], Iterable[IndexEntries]], progress: Progress
) -> ShortlistSearch:
    """Put the index together. `entries_of` gives the entries of some of the candidates, block by block."""
    shards = []
    kept_by_block: list[list[Matrix]] = []
    for shard_rows in blocks(candidates, _CANDIDATES_PER_SHARD):
        pruned_blocks, kept_blocks = zip(*entries_of(shard_rows), strict=True)
        kept_by_block += kept_blocks
        if pruned_blocks[0] is not None:
            candidates_by_term = transposed(stacked_rows(pruned_blocks))
            shards.append(largest_in_rows(candidates_by_term, _MAX_CANDIDATES_PER_TERM))
            del candidates_by_term  # Free the unpruned shard before the next one is built.
        progress("Indexing", shard_rows[-1] + 1, len(candidates))
    kept_by_evidence = zip(*kept_by_block, strict=True)
    kept_vectors = [None if matrices[0] is None else np.vstack(matrices) for matrices in kept_by_evidence]
    return ShortlistSearch(shards, kept_vectors)


def part_for(scorer: Scorer, objects: Any, rows: Integers) -> Any:
    """Return some objects with only what the scorer reads, and nothing of the others. They are then cheap to send."""
    part = objects.take(rows)
    if not isinstance(part, TextCondition):
        return part
    reads_running_text = any(evidence.reads_running_text for evidence in scorer.evidence)
    return (part if reads_running_text else replace(part, texts=None)).pruned()


def _entries_by_block(scorer: Scorer, candidates: Condition) -> list[IndexEntries]:
    from_candidates = scorer.reversed().without_penalties()
    return [
        IndexEntries.of(scorer, from_candidates.vectors(candidates.take(rows)).parts) for rows in blocks(candidates)
    ]


def _pruned_vectors(scorer: Scorer, parts: Sequence[Matrix], count: int) -> sparse.csr_matrix | None:
    """Return one short vector for each object, for the inverted index, or None if no evidence goes into that.

    It joins the `count` largest entries under each piece of evidence. They are scaled by the root of the evidence's
    weight, so that the inner product of two such vectors is a rough score.
    """
    pruned = [
        largest_in_rows(part, count) * np.float32(np.sqrt(weight))
        for evidence, weight, part in zip(scorer.evidence, scorer.weights, parts, strict=True)
        if evidence.finds_candidates and not evidence.keeps_vectors
    ]
    return sparse.hstack(pruned, "csr") if pruned else None


def _most_similar(evidence: Evidence, queries: Matrix, candidates: Floats, size: int) -> Neighbours:
    """Return the `size` candidates that are most like each query under one piece of evidence."""
    best = None
    for rows in blocks(candidates, _DENSE_CANDIDATES_AT_ONCE):
        best_in_block = best_in_rows(evidence.similarities(queries, candidates[rows].T), size)
        best = merged(best, best_in_block.shifted(rows[0]), size)
    assert best is not None
    return best


def _as_neighbours(scores: sparse.csr_matrix, size: int) -> Neighbours:
    """Return the columns and values of each row of a sparse matrix, padded with zeros to `size` places."""
    is_filled = np.arange(size) < np.diff(scores.indptr)[:, None]
    neighbours = Neighbours(np.zeros(is_filled.shape, int), np.zeros(is_filled.shape, np.float32))
    neighbours.positions[is_filled] = scores.indices
    neighbours.scores[is_filled] = scores.data
    return neighbours
