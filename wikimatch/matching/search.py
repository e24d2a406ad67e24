"""Finding each object's best candidates block by block, without a queries × candidates matrix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.utils import gen_batches

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.explanation import Lexicon, Link
from wikimatch.matching.scorer import Prepared, Scorer
from wikimatch.matching.shortlist import Shortlister
from wikimatch.matching.sides import Objects
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.parallel import from_threads, has_cluster, in_parallel, in_threads
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import Neighbours, best_both_ways, best_in_rows, columns_of, merged, stacked

MOST_CANDIDATES_SCORED_IN_FULL = 15_000
_MOST_CANDIDATES_HELD = 100_000
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Direction:
    """A scorer, and which of its two sides comes first."""

    scorer: Scorer
    lexicon: Lexicon | None
    first_side: int = 0

    def reversed(self) -> "Direction":
        return replace(self, first_side=1 - self.first_side)

    def neighbours(self, first: Objects, second: Objects, count: int, progress: Progress) -> Neighbours:
        """The best of `second` for each of `first`. A place left empty by a shortlist scores −∞."""
        return self._search(first.condition, second.condition, count, progress, both_ways=False)[0]

    def neighbours_both_ways(
        self, first: Objects, second: Objects, count: int, progress: Progress
    ) -> tuple[Neighbours, Neighbours]:
        """To be scored in full, the smaller side is held. Otherwise each of its objects gets a shortlist."""
        n_first, n_second = len(first.ids), len(second.ids)
        in_full = n_first * n_second <= MOST_CANDIDATES_SCORED_IN_FULL**2 or not self.scorer.has_inner_products
        if n_first < n_second if in_full else n_first > n_second:
            return self.reversed().neighbours_both_ways(second, first, count, progress)[::-1]
        rows, columns = self._search(first.condition, second.condition, count, progress, both_ways=True)
        return rows, stacked(columns)

    def scores(self, first: Objects, second: Objects) -> Floats:
        """Of every pair, for a `second` that is small."""
        held = self.reversed()._prepared(second.condition)
        return np.vstack(
            in_threads(lambda block: self.scorer.scores(self._prepared(block), held), _blocks(first.condition))
        )

    def paired_scores(self, first: Objects, second: Objects) -> Floats:
        blocks = zip(
            map(self._prepared, _blocks(first.condition)),
            map(self.reversed()._prepared, _blocks(second.condition)),
            strict=True,
        )
        return np.concatenate([np.diag(self.scorer.scores(*pair)) for pair in blocks]).astype(np.float64)

    def links(self, first: Objects, i: int, second: Objects, j: int) -> list[Link]:
        one, other = first.condition, second.condition
        if self.lexicon is None or not (isinstance(one, TextCondition) and isinstance(other, TextCondition)):
            return []
        if self.first_side == 0:
            return self.lexicon.links(one.bags.words_of(i), other.bags.words_of(j))
        return [Link(b, a, shared) for a, b, shared in self.lexicon.links(other.bags.words_of(j), one.bags.words_of(i))]

    def _search(
        self, queries: Condition, candidates: Condition, count: int, progress: Progress, *, both_ways: bool
    ) -> tuple[Neighbours, list[Neighbours]]:
        """The queries' neighbours and, with `both_ways`, those of each share of the candidates that was held."""
        in_full = len(candidates) <= MOST_CANDIDATES_SCORED_IN_FULL or not self.scorer.has_inner_products
        shares = np.array_split(np.arange(len(candidates)), -(-len(candidates) // _MOST_CANDIDATES_HELD))
        blocks = [compact(block) for block in _blocks(queries)] if has_cluster() else _blocks(queries)
        rows, columns = None, []
        for share in shares:
            prepared = from_threads(self.reversed()._prepared, _blocks(candidates.take(share)))
            counted = _with_progress(prepared, progress, share[0], len(candidates))
            held = list(counted) if in_full else Shortlister(self.scorer, counted)
            work = partial(self._search_block, held, count, both_ways)
            found = in_parallel(work, blocks, threads=True, progress=progress, activity="Scoring blocks")
            own_rows, own_columns = _gathered(found, count)
            del held, work  # or two shares would be in memory at once
            if both_ways:
                columns.append(own_columns or columns_of(own_rows, len(share), count))
            rows = merged(rows, best_in_rows(own_rows.scores, count, own_rows.positions + share[0]), count)
        assert rows is not None
        return rows, columns

    def _search_block(
        self, candidates: Shortlister | list[Prepared], count: int, both_ways: bool, block: Condition
    ) -> tuple[Neighbours, Neighbours | None]:
        queries = self._prepared(block)
        if isinstance(candidates, Shortlister):
            return candidates.neighbours(queries, count), None
        scores = np.hstack([self.scorer.scores(queries, each) for each in candidates])
        return best_both_ways(scores, count) if both_ways else (best_in_rows(scores, count), None)

    def _prepared(self, block: Condition) -> Prepared:
        # The compact copy also takes with it, when it goes, all that was worked out for its words.
        return self.scorer.prepare(compact(block), self.first_side, 1 - self.first_side)


def _gathered(
    blocks: Iterable[tuple[Neighbours, Neighbours | None]], count: int
) -> tuple[Neighbours, Neighbours | None]:
    by_block, columns = [], None
    for number, (rows, new) in enumerate(blocks):
        by_block.append(rows)
        if new is not None:
            columns = merged(columns, new.shifted(number * _ROWS_AT_ONCE), count)
    return stacked(by_block), columns


def _with_progress(blocks: Iterable[Prepared], progress: Progress, done: int, total: int) -> Iterator[Prepared]:
    for block in blocks:
        progress("Reading the candidates", done := done + len(block), total)
        yield block


def _blocks(condition: Condition) -> list[Condition]:
    return [condition.take(np.r_[rows]) for rows in gen_batches(len(condition), _ROWS_AT_ONCE)]


def compact(condition: Condition) -> Condition:
    """Without the words that it has no use for, which in a part of a large collection is nearly all."""
    return replace(condition, bags=condition.bags.pruned()) if isinstance(condition, TextCondition) else condition
