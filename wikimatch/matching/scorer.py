"""A pair's score: a weighted sum of the evidence, less a CSLS penalty for each of its two objects.

Some objects, called hubs, resemble many others. CSLS (Conneau et al. 2018) charges each object for its mean similarity
to its nearest neighbours on the other side. Those are training objects here, so no score depends on a batch.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property, reduce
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
_LEAST_SHARE_OF_A_TABLE = 0.3


def hubness(evidence: Evidence, vectors: Matrix, other_side: int, neighbours: int) -> Floats:
    similarities = evidence.similarities(vectors, evidence.cohort_columns(other_side))
    count = min(max(similarities.shape[1] // 8, 1), neighbours)
    similarities.partition(-count, axis=1)
    return evidence.strength(similarities[:, -count:].mean(axis=1))


def blocks(objects: Sized, size: int | None = None) -> list[Integers]:
    return blocks_of(len(objects), size or ROWS_AT_ONCE)


class Vectors(NamedTuple):
    """Some objects' vectors under each piece of evidence, and their CSLS penalties."""

    parts: list[Matrix]
    penalties: Floats

    @classmethod
    def stacked(cls, blocks: Sequence["Vectors"]) -> "Vectors":
        parts = [stacked_rows(each) for each in zip(*(block.parts for block in blocks), strict=True)]
        return cls(parts, np.concatenate([block.penalties for block in blocks]))

    def as_columns(self) -> "Vectors":
        return Vectors(list(map(transposed, self.parts)), self.penalties)


@dataclass(frozen=True)
class Scorer:
    """Scores queries of the side `sides[0]` against candidates of `sides[1]`. Swapping them gives the same score."""

    evidence: Sequence[Evidence]
    weights: Floats
    csls_weights: Floats
    sides: tuple[int, int] = (0, 1)
    csls_neighbours: int = CSLS_NEIGHBOURS

    @classmethod
    def plain_sum(cls, evidence: Sequence[Evidence], sides: tuple[int, int] = (0, 1)) -> Self:
        return cls(evidence, np.ones(len(evidence)), np.zeros(len(evidence)), sides)

    def reversed(self) -> "Scorer":
        return Scorer(self.evidence, self.weights, self.csls_weights, self.sides[::-1], self.csls_neighbours)

    @cached_property
    def word_table(self) -> WordTable | None:
        """The first table of the evidence, joined by each other one that has earned a fair weight beside it."""
        weights: dict[WordTable, float] = defaultdict(float)
        for evidence, weight in zip(self.evidence, self.weights, strict=True):
            if table := evidence.word_table():
                weights[table] += weight
        if not weights:
            return None
        first, *others = weights
        trusted = (each for each in others if weights[each] > _LEAST_SHARE_OF_A_TABLE * weights[first])
        return reduce(WordTable.joined, trusted, first)

    @property
    def kept_settings(self) -> dict[str, Any]:
        return {name: value for each in self.evidence for name, value in each.kept_settings().items()}

    def without_answers(self) -> "Scorer":
        """Without the evidence that `may_know_answers`."""
        kept = [at for at, each in enumerate(self.evidence) if not each.may_know_answers]
        evidence = [self.evidence[at] for at in kept]
        return replace(self, evidence=evidence, weights=self.weights[kept], csls_weights=self.csls_weights[kept])

    def matchable(self, queries: Condition) -> Bools:
        return np.any([each.matchable(queries, self.sides[0]) for each in self.evidence], axis=0)

    def warm_up(self) -> None:
        """Work out the cohorts of both sides now, so that threads and workers do not each do it."""
        used = [each for each, weight in zip(self.evidence, self.csls_weights, strict=True) if weight]
        in_threads(lambda side: [each.cohort_columns(side) for each in used], self.sides)

    def vectors(self, queries: Condition, known: Mapping[int, Matrix] | None = None) -> Vectors:
        """For those of candidates, reverse the scorer. `known` has vectors that are at hand, by evidence."""
        known = known or {}
        parts = [
            known[k] if k in known else each.vectors(queries, self.sides[0]) for k, each in enumerate(self.evidence)
        ]
        penalties = np.zeros(len(queries), np.float32)
        for evidence, weight, part in zip(self.evidence, self.csls_weights, parts, strict=True):
            if weight:
                penalties += weight * hubness(evidence, part, self.sides[1], self.csls_neighbours)
        return Vectors(parts, penalties)

    def all_vectors(self, queries: Condition) -> Vectors:
        """The same for many, on every core."""
        self.warm_up()
        return Vectors.stacked(in_threads(lambda rows: self.vectors(queries.take(rows)), blocks(queries)))

    def scores(self, queries: Vectors, candidates: Vectors) -> Floats:
        """Of every pair. The candidates come `as_columns`."""
        scores = -np.add.outer(queries.penalties, candidates.penalties)
        for evidence, weight, one, other in zip(
            self.evidence, self.weights, queries.parts, candidates.parts, strict=True
        ):
            strengths = evidence.strength(evidence.similarities(one, other))
            strengths *= weight
            scores = np.add(strengths, scores, out=strengths)
        return scores

    def paired_scores(self, queries: Vectors, rows: Integers, candidates: Vectors, other_rows: Integers) -> Floats:
        """Of query `rows[k]` with candidate `other_rows[k]`."""
        scores = np.sum(self.paired_strengths(queries, rows, candidates, other_rows) * self.weights, axis=1)
        return scores - (queries.penalties[rows] + candidates.penalties[other_rows])

    def paired_strengths(self, queries: Vectors, rows: Integers, candidates: Vectors, other_rows: Integers) -> Floats:
        """A column for each piece of evidence."""
        parts = zip(self.evidence, queries.parts, candidates.parts, strict=True)
        return np.stack(
            [each.strength(each.paired_similarities(one, rows, other, other_rows)) for each, one, other in parts], 1
        )

    def score_matrix(self, queries: Condition, candidates: Condition) -> Floats:
        return self.scores(self.all_vectors(queries), self.reversed().all_vectors(candidates).as_columns())

    def scores_in_step(self, first: Condition, second: Condition) -> Floats:
        """Of query i with candidate i."""

        def of_block(rows: Integers) -> Floats:
            one, other = self.vectors(first.take(rows)), self.reversed().vectors(second.take(rows))
            return self.paired_scores(one, rows - rows[0], other, rows - rows[0])

        self.warm_up()
        return np.concatenate(in_threads(of_block, blocks(first))).astype(np.float64)
