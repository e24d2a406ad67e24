"""Finding each object's best candidates block by block, without a queries × candidates matrix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.utils import gen_batches

from wikimatch.arrays import Floats
from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.explanation import Lexicon, Link
from wikimatch.matching.scorer import Prepared, Scorer
from wikimatch.matching.shortlist import Shortlister
from wikimatch.matching.sides import Objects
from wikimatch.parallel import in_parallel
from wikimatch.progress import Progress, silent
from wikimatch.stats.neighbours import Neighbours, best_in_rows, columns_of, merged

MOST_CANDIDATES_SCORED_IN_FULL = 15_000
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Direction:
    """A scorer, and which of its two sides comes first."""

    scorer: Scorer
    lexicon: Lexicon | None
    first_side: int = 0

    def neighbours(self, first: Objects, second: Objects, count: int, progress: Progress) -> Neighbours:
        """The best of `second` for each of `first`. A place left empty by a shortlist scores −∞."""
        found = self._search(first, second, count, progress, both_ways=False)
        return Neighbours(*map(np.vstack, zip(*(rows for rows, _ in found), strict=True)))

    def neighbours_both_ways(
        self, first: Objects, second: Objects, count: int, progress: Progress
    ) -> tuple[Neighbours, Neighbours]:
        by_block, columns = [], None
        for number, (rows, new) in enumerate(self._search(first, second, count, progress, both_ways=True)):
            by_block.append(rows)
            if new is not None:
                columns = merged(columns, Neighbours(new.positions + number * _ROWS_AT_ONCE, new.scores), count)
        rows = Neighbours(*map(np.vstack, zip(*by_block, strict=True)))
        if columns is None:
            return best_in_rows(rows.scores, count, rows.positions), columns_of(rows, len(second.ids), count)
        return rows, columns

    def paired_scores(self, first: Objects, second: Objects) -> Floats:
        blocks = zip(self._prepared(first, 0, silent), self._prepared(second, 1, silent), strict=True)
        return np.concatenate([np.diag(self.scorer.scores(*pair)) for pair in blocks]).astype(np.float64)

    def links(self, first: Objects, i: int, second: Objects, j: int) -> list[Link]:
        one, other = first.condition, second.condition
        if self.lexicon is None or not (isinstance(one, TextCondition) and isinstance(other, TextCondition)):
            return []
        if self.first_side == 0:
            return self.lexicon.links(one.bags.words_of(i), other.bags.words_of(j))
        return [Link(b, a, shared) for a, b, shared in self.lexicon.links(other.bags.words_of(j), one.bags.words_of(i))]

    def _search(
        self, first: Objects, second: Objects, count: int, progress: Progress, *, both_ways: bool
    ) -> Iterator[tuple[Neighbours, Neighbours | None]]:
        candidates: Shortlister | list[Prepared]
        # Distances in a common space are cheap, and are no inner products.
        if len(second.ids) <= MOST_CANDIDATES_SCORED_IN_FULL or any(
            isinstance(each, SpaceEvidence) for each in self.scorer.evidence
        ):
            candidates = list(self._prepared(second, 1, progress))
        else:
            candidates = Shortlister(self.scorer, self._prepared(second, 1, progress))
        work = partial(self._search_block, candidates, count, both_ways)
        # On one machine a block already uses every core.
        return in_parallel(work, list(_blocks(first.condition)), jobs=1, progress=progress, activity="Scoring blocks")

    def _search_block(
        self, candidates: Shortlister | list[Prepared], count: int, both_ways: bool, block: Condition
    ) -> tuple[Neighbours, Neighbours | None]:
        queries = self.scorer.prepare(block, self.first_side, 1 - self.first_side)
        if isinstance(candidates, Shortlister):
            rows = candidates.neighbours(queries, count)
            return rows if both_ways else best_in_rows(rows.scores, count, rows.positions), None
        scores = np.hstack([self.scorer.scores(queries, each) for each in candidates])
        return best_in_rows(scores, count), best_in_rows(np.ascontiguousarray(scores.T), count) if both_ways else None

    def _prepared(self, objects: Objects, which: int, progress: Progress) -> Iterator[Prepared]:
        side = self.first_side ^ which
        for number, block in enumerate(_blocks(objects.condition)):
            progress("Reading the candidates", number * _ROWS_AT_ONCE, len(objects.ids))
            yield self.scorer.prepare(block, side, 1 - side)


def _blocks(condition: Condition) -> Iterator[Condition]:
    for rows in gen_batches(len(condition), _ROWS_AT_ONCE):
        yield compact(condition.take(np.r_[rows]))


def compact(condition: Condition) -> Condition:
    """Without the words that it has no use for, which in a part of a large collection is nearly all."""
    return replace(condition, bags=condition.bags.pruned()) if isinstance(condition, TextCondition) else condition
