"""A pair's score: a weighted sum of the evidence, less a CSLS penalty for each of its two objects.

An object is a document, a vertex of a graph or a row of a matrix. Some objects, called hubs, resemble many others. CSLS
(Conneau et al. 2018) charges each object for its mean similarity to its nearest neighbours on the other side. The
neighbours come from a fixed sample of training objects, the *cohort*, so no score depends on what else is being scored.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.matching.evidence.base import Evidence
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import Matrix, stacked_rows, transposed
from wikimatch.words.translation import WordTable

CSLS_NEIGHBOURS = 10
ROWS_AT_ONCE = 500
_MIN_COHORT_PER_NEIGHBOUR = 8  # In a small cohort, only the nearest eighth counts as an object's neighbours.
_MIN_RELATIVE_TABLE_WEIGHT = 0.3  # A further word table is used only if it weighs over this share of the first one.


def hubness(evidence: Evidence, vectors: Matrix, other_side: int, neighbours: int) -> Floats:
    """Return how strongly each object resembles its nearest training objects of the other side."""
    similarities = evidence.similarities(vectors, evidence.cohort_columns(other_side))
    max_neighbours = max(similarities.shape[1] // _MIN_COHORT_PER_NEIGHBOUR, 1)
    count = min(neighbours, max_neighbours)
    similarities.partition(-count, axis=1)
    return evidence.strength(similarities[:, -count:].mean(axis=1))


def blocks(objects: Sized, size: int | None = None) -> list[Integers]:
    """Return the positions of the objects, split into blocks of at most `size`, or of `ROWS_AT_ONCE` by default."""
    return blocks_of(len(objects), size or ROWS_AT_ONCE)


class Vectors(NamedTuple):
    """Some objects, ready to be scored: a matrix for each piece of evidence, and a CSLS penalty for each object."""

    parts: list[Matrix]
    penalties: Floats

    @classmethod
    def stacked(cls, blocks: Sequence["Vectors"]) -> "Vectors":
        """Return the vectors of several blocks of objects as one block, in the same order."""
        blocks_by_evidence = zip(*(block.parts for block in blocks), strict=True)
        parts = [stacked_rows(matrices) for matrices in blocks_by_evidence]
        return cls(parts, np.concatenate([block.penalties for block in blocks]))

    def as_columns(self) -> "Vectors":
        """Return the vectors with a column for each object, which is how `Scorer.scores` takes its candidates."""
        return Vectors([transposed(part) for part in self.parts], self.penalties)


@dataclass(frozen=True)
class Scorer:
    """Scores queries of the side `sides[0]` against candidates of the side `sides[1]`.

    `weights` and `csls_weights` have a number for each piece of evidence: the weight of its strength, and the weight
    of its penalty for hubs. A pair gets the same score whichever of its objects is the query.
    """

    evidence: Sequence[Evidence]
    weights: Floats
    csls_weights: Floats
    sides: tuple[int, int] = (0, 1)
    csls_neighbours: int = CSLS_NEIGHBOURS

    @classmethod
    def plain_sum(cls, evidence: Sequence[Evidence], sides: tuple[int, int] = (0, 1)) -> Self:
        """Return a scorer that adds up the evidence with equal weights, and has no penalty for hubs."""
        return cls(evidence, np.ones(len(evidence)), np.zeros(len(evidence)), sides)

    def reversed(self) -> "Scorer":
        """Return the same scorer with the roles swapped, so that its queries are this one's candidates."""
        query_side, candidate_side = self.sides
        return Scorer(
            self.evidence, self.weights, self.csls_weights, (candidate_side, query_side), self.csls_neighbours
        )

    @cached_property
    def word_table(self) -> WordTable | None:
        """The table for comparing a pair word by word, or None if no evidence has one.

        It is the first table among the evidence. Any other, such as a dictionary's, is merged into it if its evidence
        has earned enough weight.
        """
        table_weights: dict[WordTable, float] = defaultdict(float)
        for evidence, weight in zip(self.evidence, self.weights, strict=True):
            if table := evidence.word_table():
                table_weights[table] += weight
        if not table_weights:
            return None
        first_table, *further_tables = table_weights
        merged = first_table
        for table in further_tables:
            if table_weights[table] > _MIN_RELATIVE_TABLE_WEIGHT * table_weights[first_table]:
                merged = merged.joined(table)
        return merged

    @property
    def kept_settings(self) -> dict[str, Any]:
        """The fields of `Settings` that a model file keeps only inside its evidence, such as the dictionary."""
        return {name: value for evidence in self.evidence for name, value in evidence.kept_settings().items()}

    def without_answers(self) -> "Scorer":
        """Return the scorer without evidence that may already know held-out pairs, such as a dictionary of titles."""
        return self.only([index for index, evidence in enumerate(self.evidence) if not evidence.may_know_answers])

    def only(self, indices: Iterable[int]) -> "Scorer":
        """Return the scorer with only some of its pieces of evidence."""
        kept = list(indices)
        kept_evidence = [self.evidence[index] for index in kept]
        return replace(self, evidence=kept_evidence, weights=self.weights[kept], csls_weights=self.csls_weights[kept])

    def without_penalties(self) -> "Scorer":
        """Return the scorer without its penalties for hubs, which are slow to work out."""
        return replace(self, csls_weights=0 * self.csls_weights)

    def matchable(self, queries: Condition) -> Bools:
        """Return, for each query, whether any piece of evidence can say something about it."""
        return np.any([evidence.matchable(queries, self.sides[0]) for evidence in self.evidence], axis=0)

    def warm_up(self) -> None:
        """Compute the training vectors that hub penalties need, so that threads and workers do not all repeat that."""

        def cache_cohorts(side: int) -> None:
            for evidence, csls_weight in zip(self.evidence, self.csls_weights, strict=True):
                if csls_weight:
                    evidence.cohort_columns(side)

        in_threads(cache_cohorts, self.sides)

    def vectors(self, queries: Condition, known: Mapping[int, Matrix] | None = None) -> Vectors:
        """Return the vectors and hub penalties of the queries. For those of candidates, use the reversed scorer.

        `known` maps the index of a piece of evidence to the queries' vectors under it, if the caller already has them.
        """
        known = known or {}
        parts = [
            known[index] if index in known else evidence.vectors(queries, self.sides[0])
            for index, evidence in enumerate(self.evidence)
        ]
        return self.with_penalties(parts)

    def with_penalties(self, parts: list[Matrix]) -> Vectors:
        """Return the queries' vectors under each piece of evidence, together with their hub penalties."""
        penalties = np.zeros(parts[0].shape[0], np.float32)
        for evidence, csls_weight, part in zip(self.evidence, self.csls_weights, parts, strict=True):
            if csls_weight:
                penalties += csls_weight * hubness(evidence, part, self.sides[1], self.csls_neighbours)
        return Vectors(parts, penalties)

    def all_vectors(self, queries: Condition) -> Vectors:
        """Return the vectors and hub penalties of many queries, which are computed in blocks on every core."""
        self.warm_up()
        return Vectors.stacked(in_threads(lambda rows: self.vectors(queries.take(rows)), blocks(queries)))

    def scores(self, queries: Vectors, candidates: Vectors) -> Floats:
        """Return the score of every query (row) with every candidate (column). Pass `candidates.as_columns()`."""
        scores = -np.add.outer(queries.penalties, candidates.penalties)
        for evidence, weight, query_part, candidate_part in zip(
            self.evidence, self.weights, queries.parts, candidates.parts, strict=True
        ):
            strengths = evidence.strength(evidence.similarities(query_part, candidate_part))
            strengths *= weight
            scores = np.add(strengths, scores, out=strengths)
        return scores

    def paired_scores(self, queries: Vectors, rows: Integers, candidates: Vectors, other_rows: Integers) -> Floats:
        """Return the score of query `rows[k]` with candidate `other_rows[k]`, for each k."""
        strengths = self.paired_strengths(queries, rows, candidates, other_rows)
        penalties = queries.penalties[rows] + candidates.penalties[other_rows]
        return np.sum(strengths * self.weights, axis=1) - penalties

    def paired_strengths(self, queries: Vectors, rows: Integers, candidates: Vectors, other_rows: Integers) -> Floats:
        """Return the unweighted strengths of the evidence, with a row for each pair and a column for each piece.

        Pair k is query `rows[k]` with candidate `other_rows[k]`.
        """
        columns = []
        for evidence, query_part, candidate_part in zip(self.evidence, queries.parts, candidates.parts, strict=True):
            similarities = evidence.paired_similarities(query_part, rows, candidate_part, other_rows)
            columns.append(evidence.strength(similarities))
        return np.stack(columns, axis=1)

    def score_matrix(self, queries: Condition, candidates: Condition) -> Floats:
        """Return the score of every query (row) with every candidate (column), computing their vectors first."""
        query_vectors = self.all_vectors(queries)
        candidate_vectors = self.reversed().all_vectors(candidates).as_columns()
        return self.scores(query_vectors, candidate_vectors)

    def scores_in_step(self, first: Condition, second: Condition) -> Floats:
        """Return the score of object i of `first` with object i of `second`, for each i."""

        def score_block(rows: Integers) -> Floats:
            queries = self.vectors(first.take(rows))
            candidates = self.reversed().vectors(second.take(rows))
            rows_in_block = rows - rows[0]
            return self.paired_scores(queries, rows_in_block, candidates, rows_in_block)

        self.warm_up()
        return np.concatenate(in_threads(score_block, blocks(first))).astype(np.float64)
