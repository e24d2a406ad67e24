"""Scoring two collections against each other, round after round, without working out anything twice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wikimatch.alignment.shards import ShardedSearch
from wikimatch.features.text import TextCondition
from wikimatch.matching import search
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import Scorer, Vectors, blocks
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.parallel import from_threads, in_threads
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import Neighbours, best_both_ways, merged, stacked
from wikimatch.stats.pairing import Pairs
from wikimatch.stats.products import Matrix, stacked_rows, transposed

_PAIRS_AT_ONCE = 5000
_ENTRIES_LOOKED_UP = 24
# A collection that is too large to search exactly still keeps its vectors if its texts are short, as names are.
_MAX_WORDS_KEPT = 500_000
# Up to this many pairs, each round scores them all. With more, later rounds score a pool of each object's best.
_MAX_PAIRS_ALWAYS_SCORED = 1_500_000
_CANDIDATES_IN_POOL = 32


class Side:
    """One collection, which keeps its vectors under the evidence that is still in use."""

    def __init__(self, condition: Any, number: int) -> None:
        self.condition = condition
        self._number = number
        self._rows: dict[Evidence, Matrix] = {}
        self._columns: dict[Evidence, Matrix] = {}

    def __len__(self) -> int:
        return len(self.condition)

    def prepare_for(self, scorer: Scorer) -> None:
        """Work out the vectors under the scorer's new evidence, and forget those under evidence that it lacks."""
        scorer.warm_up()
        self._rows = {piece: self._rows[piece] for piece in scorer.evidence if piece in self._rows}
        self._columns = {piece: self._columns[piece] for piece in scorer.evidence if piece in self._columns}
        new_evidence = [piece for piece in scorer.evidence if piece not in self._rows]
        if not new_evidence:
            return

        def vectors_of_block(rows: Integers) -> list[Matrix]:
            block = self.condition.take(rows)
            return [piece.vectors(block, scorer.sides[self._number]) for piece in new_evidence]

        by_block = in_threads(vectors_of_block, blocks(self.condition))
        for piece, matrices in zip(new_evidence, zip(*by_block, strict=True), strict=True):
            self._rows[piece] = stacked_rows(matrices)

    def vectors(self, scorer: Scorer, rows: Integers | None = None) -> Vectors:
        """Return the vectors of some of the objects, or of all."""
        from_here = scorer.reversed() if self._number else scorer
        parts = [self._rows[piece] if rows is None else self._rows[piece][rows] for piece in scorer.evidence]
        return from_here.with_penalties(parts)

    def columns(self, scorer: Scorer) -> Vectors:
        """Return the vectors of all the objects, with a column for each."""
        new_evidence = [piece for piece in scorer.evidence if piece not in self._columns]
        columns = in_threads(transposed, [self._rows[piece] for piece in new_evidence])
        self._columns.update(zip(new_evidence, columns, strict=True))
        return Vectors([self._columns[piece] for piece in scorer.evidence], self.vectors(scorer).penalties)

    def forget_columns(self) -> None:
        self._columns.clear()


class InMemorySearch:
    """Finds and scores candidate pairs between two conditions, under one scorer after another."""

    def __init__(self, conditions: Sequence[Any], progress: Progress) -> None:
        self.conditions = conditions
        self.sizes = len(conditions[0]), len(conditions[1])
        self._sides = [Side(condition, number) for number, condition in enumerate(conditions)]
        self._progress = progress
        self._query_side = int(self.sizes[1] > self.sizes[0])
        self._n_searches = 0
        # These are the pieces of evidence that learning does not change, and their scores for each block of queries.
        self._fixed_evidence: list[Evidence] = []
        self._fixed_scores: list[Floats] = []
        self._pool = Pairs.of([])
        self._pool_strengths: dict[Evidence, Floats] = {}

    def candidates(self, scorer: Scorer, count: int, *, is_settled: bool = False) -> Pairs:
        """Return the pairs in which either object is among the `count` best of the other, with their scores.

        Between large collections, only the first search scores every pair exactly, or none does. The others score a
        pool of promising pairs. If learning `is_settled`, that is the last search's pool.
        """
        self._prepare_for(scorer)
        self._n_searches += 1
        n_pairs = self.sizes[0] * self.sizes[1]
        if n_pairs > search.MAX_CANDIDATES_SCORED_IN_FULL**2:
            of_left, of_right = (self._shortlisted(scorer, side, count) for side in (0, 1))
            self._set_pool(scorer, of_left.joined(of_right.swapped()))
            return self._scored_pool(scorer)
        if n_pairs <= _MAX_PAIRS_ALWAYS_SCORED or scorer.csls_weights.any():
            return self._best_of_all(scorer, count)
        if self._n_searches == 1:
            self._fixed_evidence = [piece for piece in scorer.evidence if not piece.learns_from_pairs]
            return self._best_of_all(scorer, count)
        keeps_pool = is_settled and len(self._pool.left) > 0
        self._set_pool(scorer, self._pool if keeps_pool else self._best_of_all(scorer, _CANDIDATES_IN_POOL))
        pool = self._scored_pool(scorer)
        best = np.concatenate([pool.best_of(side, count, self.sizes[side]) for side in (0, 1)])
        return pool.where(np.unique(best[best >= 0]))

    def strengths(self, scorer: Scorer, pairs: Pairs) -> Floats:
        """Return the strength of each piece of evidence for each pair, with a row for each pair."""
        self._prepare_for(scorer)
        places = pairs.places_in(self._pool)
        is_in_pool = places >= 0
        strengths = np.empty((len(pairs.left), len(scorer.evidence)), np.float32)
        new = [number for number, piece in enumerate(scorer.evidence) if piece not in self._pool_strengths]
        known = [number for number, piece in enumerate(scorer.evidence) if piece in self._pool_strengths]
        for number in known:
            strengths[is_in_pool, number] = self._pool_strengths[scorer.evidence[number]][places[is_in_pool]]
        strengths[:, new] = self._worked_out(scorer.only(new), pairs)
        outside = np.flatnonzero(~is_in_pool)
        strengths[outside[:, None], known] = self._worked_out(scorer.only(known), pairs.where(outside))
        return strengths

    def vectors(self, side: int, scorer: Scorer, rows: Integers) -> Vectors:
        """Return the vectors of some objects of one side."""
        return self._sides[side].vectors(scorer, rows)

    def _prepare_for(self, scorer: Scorer) -> None:
        for side in self._sides:
            side.prepare_for(scorer)

    def _set_pool(self, scorer: Scorer, pairs: Pairs) -> None:
        """Make these pairs the pool. What is known of the old pool's pairs is not worked out again."""
        pairs = pairs.where(np.unique(pairs.keys, return_index=True)[1])
        strengths = self.strengths(scorer, pairs)
        self._pool, self._pool_strengths = pairs, dict(zip(scorer.evidence, strengths.T, strict=True))

    def _scored_pool(self, scorer: Scorer) -> Pairs:
        pool = self._pool
        strengths = np.column_stack([self._pool_strengths[piece] for piece in scorer.evidence])
        penalties = [side.vectors(scorer).penalties for side in self._sides]
        return pool._replace(values=strengths @ scorer.weights - penalties[0][pool.left] - penalties[1][pool.right])

    def _worked_out(self, scorer: Scorer, pairs: Pairs) -> Floats:
        """Return the strengths of some pairs, from their vectors."""
        strengths = np.empty((len(pairs.left), len(scorer.evidence)), np.float32)
        if not strengths.size:
            return strengths
        left, right = (side.vectors(scorer.without_penalties()) for side in self._sides)
        by_right = np.argsort(pairs.right, kind="stable")

        def score_block(block: Integers) -> None:
            places = by_right[block]
            strengths[places] = scorer.paired_strengths(left, pairs.left[places], right, pairs.right[places])

        in_threads(score_block, blocks_of(len(by_right), _PAIRS_AT_ONCE))
        return strengths

    def _shortlisted(self, scorer: Scorer, query_side: int, count: int) -> Pairs:
        """Return each query with the candidates that have the best rough scores. The queries are on the left."""
        scorer = scorer.without_penalties()
        queries, candidates = self._sides[query_side], self._sides[1 - query_side]

        def entries_of(rows: Integers) -> list[search.IndexEntries]:
            return in_threads(
                lambda places: search.IndexEntries.of(scorer, candidates.vectors(scorer, rows[places]).parts),
                blocks(rows),
            )

        index = search.joined_index_entries(candidates, entries_of, self._progress)
        shortlists = np.vstack(
            in_threads(
                lambda rows: index.shortlists(scorer, queries.vectors(scorer, rows), count, _ENTRIES_LOOKED_UP),
                blocks(queries),
            )
        )
        rows, places = np.nonzero(shortlists >= 0)
        return Pairs(rows, shortlists[rows, places], np.zeros(len(rows)))

    def _best_of_all(self, scorer: Scorer, count: int) -> Pairs:
        """Score blocks of the larger side against all of the other, and return each object's best pairs.

        The fixed evidence is scored only the first time. So later scores are rough, since it keeps its first weights.
        """
        queries, candidates = self._sides[self._query_side], self._sides[1 - self._query_side]
        is_fixed = np.array([piece in self._fixed_evidence for piece in scorer.evidence])
        fixed, changing = scorer.only(np.flatnonzero(is_fixed)), scorer.only(np.flatnonzero(~is_fixed))
        row_blocks = blocks(queries)
        fixed_columns = candidates.columns(fixed) if is_fixed.any() and not self._fixed_scores else None
        changing_columns = None if is_fixed.all() else candidates.columns(changing)
        fixed_scores = self._fixed_scores or [np.zeros((1, 1), np.float16)] * len(row_blocks)

        def search_block(number: int) -> tuple[Neighbours, Neighbours]:
            rows = row_blocks[number]
            if fixed_columns:
                scores = fixed.scores(queries.vectors(fixed, rows), fixed_columns)
                fixed_scores[number] = scores.astype(np.float16)
            else:
                scores = fixed_scores[number].astype(np.float32)
            if changing_columns:
                scores = scores + changing.scores(queries.vectors(changing, rows), changing_columns)
            return best_both_ways(scores, count)

        best_candidates = []
        best_queries = None
        for number, (of_queries, of_candidates) in enumerate(from_threads(search_block, range(len(row_blocks)))):
            self._progress("Scoring", number, len(row_blocks))
            best_candidates.append(of_queries)
            best_queries = merged(best_queries, of_candidates.shifted(row_blocks[number][0]), count)
        if fixed_columns:
            self._fixed_scores = fixed_scores
            candidates.forget_columns()
        assert best_queries is not None
        pairs = _as_pairs(stacked(best_candidates)).joined(_as_pairs(best_queries).swapped())
        pairs = pairs.where(np.unique(pairs.keys, return_index=True)[1])
        return pairs.swapped() if self._query_side else pairs


CandidateSearch = InMemorySearch | ShardedSearch


def search_between(conditions: Sequence[Any], progress: Progress) -> CandidateSearch:
    """Return the search that suits two collections of these sizes."""
    if all(len(side) <= search.MAX_CANDIDATES_SCORED_IN_FULL or _has_few_words(side) for side in conditions):
        return InMemorySearch(conditions, progress)
    return ShardedSearch(conditions, progress)


def _has_few_words(condition: Any) -> bool:
    return isinstance(condition, TextCondition) and len(condition.bags.words) <= _MAX_WORDS_KEPT


def _as_pairs(neighbours: Neighbours) -> Pairs:
    """Return a scored pair for each query and each of its candidates, leaving out the places that score −∞."""
    rows, places = np.nonzero(np.isfinite(neighbours.scores))
    return Pairs(rows, neighbours.positions[rows, places], neighbours.scores[rows, places])
