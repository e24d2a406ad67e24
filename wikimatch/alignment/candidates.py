"""Scoring two collections against each other, round after round, without working out any vector twice."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching import search
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import Scorer, Vectors, blocks
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.parallel import in_parallel, in_threads
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import Neighbours, best_both_ways, merged, stacked
from wikimatch.stats.pairing import Pairs
from wikimatch.stats.products import Matrix, stacked_rows, transposed

_PAIRS_AT_ONCE = 20_000
_ENTRIES_LOOKED_UP = 24
# A collection that is too large to search exactly still keeps its vectors if its texts are short, as names are.
_MAX_WORDS_KEPT = 500_000


class Side:
    """One collection. Unless it is very large, it keeps its vectors under the evidence that is still in use."""

    def __init__(self, condition: Any, number: int) -> None:
        self.condition = condition
        self._number = number
        self.keeps_vectors = len(condition) <= search.MAX_CANDIDATES_SCORED_IN_FULL or _has_few_words(condition)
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
        if not self.keeps_vectors or not new_evidence:
            return

        def vectors_of_block(rows: Integers) -> list[Matrix]:
            block = self.condition.take(rows)
            return [piece.vectors(block, self._side_in(scorer)) for piece in new_evidence]

        by_block = in_threads(vectors_of_block, blocks(self.condition))
        for piece, matrices in zip(new_evidence, zip(*by_block, strict=True), strict=True):
            self._rows[piece] = stacked_rows(matrices)

    def vectors(self, scorer: Scorer, rows: Integers) -> Vectors:
        """Return the vectors of some of the objects."""
        from_here = scorer.reversed() if self._number else scorer
        if not self.keeps_vectors:
            return from_here.all_vectors(self.condition.take(rows))
        is_whole = np.array_equal(rows, np.arange(len(self)))
        parts = [self._rows[piece] if is_whole else self._rows[piece][rows] for piece in scorer.evidence]
        return from_here.with_penalties(parts)

    def vectors_with(self, scorer: Scorer, positions: Integers) -> tuple[Vectors, Integers]:
        """Return vectors that include those of the objects at these positions, and the row of each among them."""
        if self.keeps_vectors:
            return self.vectors(scorer, np.arange(len(self))), positions
        distinct, rows = np.unique(positions, return_inverse=True)
        return self.vectors(scorer, distinct), rows

    def columns(self, scorer: Scorer) -> Vectors:
        """Return the vectors of all the objects, with a column for each."""
        vectors = self.vectors(scorer, np.arange(len(self)))
        for piece, part in zip(scorer.evidence, vectors.parts, strict=True):
            if piece not in self._columns:
                self._columns[piece] = transposed(part)
        return Vectors([self._columns[piece] for piece in scorer.evidence], vectors.penalties)

    def _side_in(self, scorer: Scorer) -> int:
        return scorer.sides[self._number]


class CandidateSearch:
    """Finds and scores candidate pairs between two conditions, under one scorer after another."""

    def __init__(self, conditions: Sequence[Any], progress: Progress) -> None:
        self.conditions = conditions
        self.sizes = len(conditions[0]), len(conditions[1])
        self.sides = [Side(condition, number) for number, condition in enumerate(conditions)]
        self._progress = progress

    @property
    def is_exact(self) -> bool:
        """Whether the two collections are small enough to score every pair of their objects."""
        return self.sizes[0] * self.sizes[1] <= search.MAX_CANDIDATES_SCORED_IN_FULL**2

    @property
    def keeps_vectors(self) -> bool:
        return all(side.keeps_vectors for side in self.sides)

    def candidates(self, scorer: Scorer, count: int) -> Pairs:
        """Return the pairs in which either object is among the `count` best of the other, with their scores.

        If not every pair can be scored, they are the pairs on shortlists: those of both sides if the vectors are
        kept, and otherwise those of the smaller side.
        """
        smaller = int(self.sizes[1] <= self.sizes[0])
        larger = 1 - smaller
        self._prepare_for(scorer)
        if self.is_exact:
            pairs = self._best_of_all(scorer, larger, count)
            return pairs.swapped() if larger else pairs
        if self.keeps_vectors:
            pairs = self._shortlisted(scorer, 0, count).joined(self._shortlisted(scorer, 1, count).swapped())
            pairs = pairs.where(np.unique(pairs.keys, return_index=True)[1])
            penalties = [side.vectors(scorer, np.arange(len(side))).penalties for side in self.sides]
            scores = self.strengths(scorer, pairs) @ scorer.weights
            return pairs._replace(values=scores - penalties[0][pairs.left] - penalties[1][pairs.right])
        from_smaller = scorer.reversed() if smaller else scorer
        queries, candidates = self.conditions[smaller], self.conditions[larger]
        shortlists = search.build_search(from_smaller, candidates, self._progress)
        pairs = _as_pairs(shortlists.query(from_smaller, queries, candidates, count, self._progress))
        return pairs.swapped() if smaller else pairs

    def strengths(self, scorer: Scorer, pairs: Pairs) -> Floats:
        """Return the strength of each piece of evidence for each pair, with a row for each pair."""
        scorer = scorer.without_penalties()
        self._prepare_for(scorer)
        strengths = np.empty((len(pairs.left), len(scorer.evidence)), np.float32)
        by_right = np.argsort(pairs.right, kind="stable")

        def score_block(block: Integers) -> None:
            places = by_right[block]
            left = self.sides[0].vectors_with(scorer, pairs.left[places])
            right = self.sides[1].vectors_with(scorer, pairs.right[places])
            strengths[places] = scorer.paired_strengths(*left, *right)

        in_threads(score_block, blocks_of(len(by_right), _PAIRS_AT_ONCE))
        return strengths

    def _prepare_for(self, scorer: Scorer) -> None:
        for side in self.sides:
            side.prepare_for(scorer)

    def _shortlisted(self, scorer: Scorer, query_side: int, count: int) -> Pairs:
        """Return each query with the candidates that have the best rough scores. The queries are on the left."""
        scorer = scorer.without_penalties()
        queries, candidates = self.sides[query_side], self.sides[1 - query_side]
        index = search.build_shortlist_search(
            scorer, candidates, lambda rows: candidates.vectors(scorer, rows).parts, self._progress
        )
        shortlists = np.vstack(
            in_threads(
                lambda rows: index.shortlists(scorer, queries.vectors(scorer, rows), count, _ENTRIES_LOOKED_UP),
                blocks(queries),
            )
        )
        rows, places = np.nonzero(shortlists >= 0)
        return Pairs(rows, shortlists[rows, places], np.zeros(len(rows)))

    def _best_of_all(self, scorer: Scorer, query_side: int, count: int) -> Pairs:
        """Score blocks of one side against all of the other. The pairs have the first of those sides on the left."""
        queries = self.sides[query_side]
        row_blocks = blocks(queries)
        search_block = partial(_search_block, scorer, queries, self.sides[1 - query_side].columns(scorer), count)
        results = in_parallel(search_block, row_blocks, threads=True, progress=self._progress, activity="Scoring")
        best_candidates = []
        best_queries = None
        for (block_candidates, block_queries), rows in zip(results, row_blocks, strict=True):
            best_candidates.append(block_candidates)
            best_queries = merged(best_queries, block_queries.shifted(rows[0]), count)
        assert best_queries is not None
        pairs = _as_pairs(stacked(best_candidates)).joined(_as_pairs(best_queries).swapped())
        return pairs.where(np.unique(pairs.keys, return_index=True)[1])


def _has_few_words(condition: Any) -> bool:
    return isinstance(condition, TextCondition) and len(condition.bags.words) <= _MAX_WORDS_KEPT


def _search_block(
    scorer: Scorer, queries: Side, candidates: Vectors, count: int, rows: Integers
) -> tuple[Neighbours, Neighbours]:
    """Return the best candidates of a block of queries, and each candidate's best queries in that block."""
    return best_both_ways(scorer.scores(queries.vectors(scorer, rows), candidates), count)


def _as_pairs(neighbours: Neighbours) -> Pairs:
    """Return a scored pair for each query and each of its candidates, leaving out the places that score −∞."""
    rows, places = np.nonzero(np.isfinite(neighbours.scores))
    return Pairs(rows, neighbours.positions[rows, places], neighbours.scores[rows, places])
