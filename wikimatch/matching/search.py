"""Finding each query's best candidates: by scoring them all or, where they are too many, by scoring a shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from wikimatch.features.conditions import Condition
from wikimatch.matching.scorer import Scorer, Vectors, blocks
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.parallel import from_threads, has_cluster, in_parallel, in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.neighbours import Neighbours, best_both_ways, best_in_rows, merged, stacked
from wikimatch.stats.pairing import Pairs
from wikimatch.stats.products import Matrix, best_products, largest_in_rows, stacked_rows, transposed

MAX_CANDIDATES_SCORED_IN_FULL = 15_000
_SHORTLIST = 64
_ENTRIES_PER_CANDIDATE, _ENTRIES_PER_QUERY = 24, 96  # of each piece of evidence
_CANDIDATES_PER_SHARD, _LONGEST_POSTING = 100_000, 1000
_QUERIES_PER_PASS, _DENSE_CANDIDATES_AT_ONCE = 20_000, 15_000


@dataclass(frozen=True)
class ExactSearch:
    """Holds every candidate's vectors, as columns."""

    parts: list[Matrix]
    penalties: Floats

    def query(
        self, scorer: Scorer, queries: Condition, candidates: Condition, count: int, progress: Progress = silent
    ) -> Neighbours:
        return self.query_both_ways(scorer, queries, count, progress, columns_too=False)[0]

    def query_both_ways(
        self, scorer: Scorer, queries: Condition, count: int, progress: Progress, *, columns_too: bool = True
    ) -> tuple[Neighbours, Any]:
        scorer.warm_up()
        parts, by_block, columns = blocks(queries), [], None
        work = partial(self._of_block, scorer, count, columns_too)
        found = in_parallel(work, list(map(queries.take, parts)), threads=True, progress=progress, activity="Scoring")
        for (rows, new), part in zip(found, parts, strict=True):
            by_block.append(rows)
            columns = new and merged(columns, new.shifted(part[0]), count)
        return stacked(by_block), columns

    def _of_block(self, scorer: Scorer, count: int, columns_too: bool, block: Condition) -> tuple[Neighbours, Any]:
        scores = scorer.scores(scorer.vectors(block), Vectors(self.parts, self.penalties))
        return best_both_ways(scores, count) if columns_too else (best_in_rows(scores, count), None)


@dataclass(frozen=True)
class ShortlistSearch:
    """Holds an inverted index of each candidate's largest entries (static index pruning, Carmel et al. 2001).

    That gives each query a shortlist, whose vectors are worked out again and scored exactly. `kept` has the vectors
    of the evidence that `keeps_vectors`, and None for the rest.
    """

    shards: list[sparse.csr_matrix]
    kept: list[Floats | None]

    def query(
        self, scorer: Scorer, queries: Condition, candidates: Condition, count: int, progress: Progress = silent
    ) -> Neighbours:
        """At least `count` for each query. A place that the shortlist left empty scores −∞."""
        scorer.warm_up()
        # A pass works out each shortlisted candidate once, so on one machine fewer passes are faster.
        passes = list(map(queries.take, blocks(queries, None if has_cluster() else _QUERIES_PER_PASS)))
        work = partial(self._of_pass, scorer, candidates, max(count, _SHORTLIST), silent if has_cluster() else progress)
        return stacked(in_parallel(work, passes, jobs=1))

    def _of_pass(
        self, scorer: Scorer, candidates: Condition, size: int, progress: Progress, queries: Any
    ) -> Neighbours:
        def shortlisted(rows: Integers) -> tuple[Vectors, Integers]:
            vectors = scorer.vectors(queries.take(rows))
            return vectors, self._shortlists(scorer, vectors, size)

        progress("Shortlisting", 0, None)
        by_block, shortlists = zip(*in_threads(shortlisted, blocks(queries)), strict=True)
        vectors, positions = Vectors.stacked(by_block), np.vstack(shortlists)
        del by_block
        places = np.argsort(positions, axis=None, kind="stable")[np.count_nonzero(positions < 0) :]
        wanted = positions.ravel()[places]  # sorted, so a block of candidates has a run of places

        def scored(block: Integers) -> tuple[Integers, Floats]:
            run = slice(*np.searchsorted(wanted, [block[0], block[-1] + 1]))
            known = {k: each[block] for k, each in enumerate(self.kept) if each is not None}
            theirs = scorer.reversed().vectors(candidates.take(block), known)
            rows, other_rows = places[run] // positions.shape[1], np.searchsorted(block, wanted[run])
            return places[run], scorer.paired_scores(vectors, rows, theirs, other_rows)

        scores, distinct = np.full(positions.shape, -np.inf, np.float32), np.unique(wanted)
        parts = [distinct[rows] for rows in blocks(distinct) if len(rows)]
        for done, (own, values) in enumerate(from_threads(scored, parts), start=1):
            scores.ravel()[own] = values
            progress("Scoring the shortlists", done, len(parts))
        return best_in_rows(scores, positions.shape[1], np.maximum(positions, 0))

    def _shortlists(self, scorer: Scorer, queries: Vectors, size: int) -> Integers:
        """A row of distinct positions for each query, with −1 in the empty places."""
        lists, best, offset = [], None, 0
        keys = _keys(scorer, queries.parts, _ENTRIES_PER_QUERY) if self.shards else None
        for shard in self.shards:
            best = merged(best, _as_neighbours(best_products(keys, shard, size), size).shifted(offset), size)
            offset += shard.shape[1]
        if best is not None:
            lists.append(np.where(best.scores > 0, best.positions, -1))
        for evidence, own, kept in zip(scorer.evidence, queries.parts, self.kept, strict=True):
            if kept is not None:
                best = None
                for rows in blocks(kept, _DENSE_CANDIDATES_AT_ONCE):
                    best = merged(
                        best, best_in_rows(evidence.similarities(own, kept[rows].T), size).shifted(rows[0]), size
                    )
                lists += [best.positions] if best else []
        positions = np.sort(np.hstack(lists), axis=1)
        positions[:, 1:][positions[:, 1:] == positions[:, :-1]] = -1
        return positions


Search = ExactSearch | ShortlistSearch


def build_search(scorer: Scorer, candidates: Condition, progress: Progress = silent) -> Search:
    """This is where exact or approximate search is chosen."""
    progress("Indexing", 0, len(candidates))
    if len(candidates) <= MAX_CANDIDATES_SCORED_IN_FULL:
        return ExactSearch(*scorer.reversed().all_vectors(candidates).as_columns())

    def of_block(rows: Integers) -> tuple[sparse.csr_matrix | None, list[Matrix]]:
        block = candidates.take(rows)
        parts = [each.vectors(block, scorer.sides[1]) for each in scorer.evidence]
        kept = [part if each.keeps_vectors else None for each, part in zip(scorer.evidence, parts, strict=True)]
        return _keys(scorer, parts, _ENTRIES_PER_CANDIDATE), kept

    scorer.warm_up()
    shards, kept_by_block = [], []
    for shard in blocks(candidates, _CANDIDATES_PER_SHARD):
        keys, kept = zip(*in_threads(of_block, [shard[rows] for rows in blocks(shard)]), strict=True)
        kept_by_block += kept
        if keys[0] is not None:
            shards.append(largest_in_rows(transposed(stacked_rows(keys)), _LONGEST_POSTING))
        progress("Indexing", shard[-1] + 1, len(candidates))
    return ShortlistSearch(
        shards, [None if each[0] is None else np.vstack(each) for each in zip(*kept_by_block, strict=True)]
    )


def can_score_all(first: Condition, second: Condition) -> bool:
    return len(first) * len(second) <= MAX_CANDIDATES_SCORED_IN_FULL**2


def candidate_pairs(scorer: Scorer, first: Condition, second: Condition, count: int, progress: Progress) -> Pairs:
    """The pairs in which either object is among the `count` best of the other, with their scores.

    If scoring every pair is affordable, the smaller side is indexed. Otherwise the larger is, and gets shortlisted.
    """
    if len(first) < len(second) if can_score_all(first, second) else len(first) > len(second):
        return candidate_pairs(scorer.reversed(), second, first, count, progress).swapped()
    search = build_search(scorer, second, progress)
    if not isinstance(search, ExactSearch):
        return _as_pairs(search.query(scorer, first, second, count, progress))
    rows, columns = search.query_both_ways(scorer, first, count, progress)
    pairs = _as_pairs(rows).joined(_as_pairs(columns).swapped())
    return pairs.where(np.unique(pairs.keys, return_index=True)[1])


def _as_pairs(neighbours: Neighbours) -> Pairs:
    rows, places = np.nonzero(np.isfinite(neighbours.scores))
    return Pairs(rows, neighbours.positions[rows, places], neighbours.scores[rows, places])


def _keys(scorer: Scorer, parts: Sequence[Matrix], count: int) -> sparse.csr_matrix | None:
    """The largest entries of all the evidence side by side. Their inner products are rough scores."""
    pruned = [
        largest_in_rows(part, count) * np.float32(np.sqrt(weight))
        for evidence, weight, part in zip(scorer.evidence, scorer.weights, parts, strict=True)
        if evidence.finds_candidates and not evidence.keeps_vectors
    ]
    return sparse.hstack(pruned, "csr") if pruned else None


def _as_neighbours(found: sparse.csr_matrix, size: int) -> Neighbours:
    is_filled = np.arange(size) < np.diff(found.indptr)[:, None]
    neighbours = Neighbours(np.zeros(is_filled.shape, int), np.zeros(is_filled.shape, np.float32))
    neighbours.positions[is_filled], neighbours.scores[is_filled] = found.indices, found.data
    return neighbours
