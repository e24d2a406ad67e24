"""Scoring two collections that are too large for their vectors to be kept, in independent shards.

The smaller side gets an inverted index, in which each shard of the larger side looks up its documents. The most
promising of those pairs are then scored exactly, a tile of the smaller side at a time. Shards and tiles run on threads
or on a cluster, and a run that is interrupted finds the finished ones again.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.scorer import Scorer, Vectors, blocks
from wikimatch.matching.search import ShortlistSearch, build_shortlist_search, part_for
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.checkpoints import Checkpoints, digest_of
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import Neighbours, stacked
from wikimatch.stats.pairing import Pairs

DOCUMENTS_PER_SHARD = 10_000
DOCUMENTS_PER_TILE = 10_000
_ENTRIES_LOOKED_UP = 24
# Each document of the larger side looks up as many candidates as this total allows, within these limits.
_CANDIDATES_LOOKED_UP_IN_ALL = 4_000_000
_RANGE_OF_CANDIDATES_LOOKED_UP = (8, 24)
# Each document of either side keeps this many candidates by their rough scores.
_ROUGH_CANDIDATES = 8
# The documents of a small side can keep more, which makes it less likely that a strong rival is missed.
_MAX_ROUGH_CANDIDATES = 64
_PAIRS_ALWAYS_AFFORDED = 50_000
# A document of the larger side keeps its own candidates only if it is among this many best of some document.
_CONTENDERS = 2


class _Tile(NamedTuple):
    """Some pairs, with only the documents that they use. `pairs` are positions in `smaller` and `larger`."""

    smaller: Any
    larger: Any
    pairs: Pairs


class ShardedSearch:
    """Finds and scores candidate pairs between two conditions, in time and memory that grow about linearly."""

    def __init__(self, conditions: Sequence[Any], progress: Progress) -> None:
        self.conditions = conditions
        self.sizes = len(conditions[0]), len(conditions[1])
        self.checkpoints = Checkpoints()
        self._progress = progress
        self._is_turned = self.sizes[1] < self.sizes[0]
        self._smaller, self._larger = conditions[::-1] if self._is_turned else conditions
        self._scored: tuple[Scorer, Pairs, Floats] | None = None

    def rough_candidates(self, scorer: Scorer) -> Pairs:
        """Return promising pairs, with rough scores."""
        from_smaller = self._from_smaller(scorer).without_penalties()
        index = build_shortlist_search(from_smaller.reversed(), self._smaller, self._progress)
        shards = blocks(self._larger, DOCUMENTS_PER_SHARD)
        count = int(np.clip(_CANDIDATES_LOOKED_UP_IN_ALL // len(self._larger), *_RANGE_OF_CANDIDATES_LOOKED_UP))
        work = partial(_look_up_shard, from_smaller.reversed(), index, count)
        by_shard = self._run("Searching", scorer, work, shards, partial(part_for, scorer, self._larger))
        pairs = Pairs.of([])
        all_positions, all_scores = (np.concatenate(arrays, axis=1) for arrays in zip(*by_shard, strict=True))
        for positions, scores in zip(all_positions, all_scores, strict=True):
            pairs = pairs.joined(_most_promising(Neighbours(positions, scores), len(self._smaller)))
        pairs = pairs.where(np.unique(pairs.keys, return_index=True)[1])
        return pairs.swapped() if self._is_turned else pairs

    def candidates(self, scorer: Scorer, count: int, *, is_settled: bool = False) -> Pairs:
        """Return the promising pairs with their exact scores. They are fewer than `count` for each document."""
        if not (self._scored and self._scored[0] is scorer):
            pairs = self.rough_candidates(scorer)
            strengths, penalties = self._exactly(scorer, pairs)
            self._scored = scorer, pairs._replace(values=strengths @ scorer.weights - penalties), strengths
        return self._scored[1]

    def strengths(self, scorer: Scorer, pairs: Pairs) -> Floats:
        """Return the strength of each piece of evidence for each pair, with a row for each pair."""
        if self._scored and self._scored[0].evidence is scorer.evidence:
            _, scored, strengths = self._scored
            places = pairs.places_in(scored)
            if (places >= 0).all():
                return strengths[places]
        return self._exactly(scorer.without_penalties(), pairs)[0]

    def vectors(self, side: int, scorer: Scorer, rows: Integers) -> Vectors:
        """Return the vectors of some objects of one side."""
        return (scorer.reversed() if side else scorer).all_vectors(self.conditions[side].take(rows))

    def _exactly(self, scorer: Scorer, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return the strengths of the pairs, and the sums of their penalties for hubs."""
        from_smaller = self._from_smaller(scorer)
        from_smaller.warm_up()
        pairs = pairs.swapped() if self._is_turned else pairs
        tile_of = np.unique(pairs.left, return_inverse=True)[1] // DOCUMENTS_PER_TILE
        tiles = [np.flatnonzero(tile_of == number) for number in range(tile_of.max(initial=-1) + 1)]

        def tile_at(places: Integers) -> _Tile:
            smaller, rows = np.unique(pairs.left[places], return_inverse=True)
            larger, columns = np.unique(pairs.right[places], return_inverse=True)
            within = Pairs(rows, columns, pairs.values[places])
            return _Tile(part_for(scorer, self._smaller, smaller), part_for(scorer, self._larger, larger), within)

        strengths = np.empty((len(pairs.left), len(scorer.evidence)), np.float32)
        penalties = np.empty(len(pairs.left), np.float32)
        results = self._run("Scoring", scorer, partial(_score_tile, from_smaller), tiles, tile_at, pairs.keys)
        for places, result in zip(tiles, results, strict=True):
            strengths[places], penalties[places] = result
        return strengths, penalties

    def _run(
        self,
        activity: str,
        scorer: Scorer,
        work: Callable[[Any], Any],
        parts: Sequence[Integers],
        task_of: Callable[[Integers], Any],
        *more_inputs: Any,
    ) -> list[Any]:
        """Return the result for each part, which is saved under a digest of all that it depends on."""
        # Two scorers that give the same vectors and penalties to some documents of both sides are the same.
        probes = [self.vectors(side, scorer, blocks(self.conditions[side])[0]) for side in (0, 1)]
        key = digest_of([activity, self._digest, scorer.weights, probes, parts, more_inputs])
        return self.checkpoints.results(key, work, parts, task_of, self._progress, activity)

    @cached_property
    def _digest(self) -> str:
        return digest_of([_contents_of(condition) for condition in self.conditions])

    def _from_smaller(self, scorer: Scorer) -> Scorer:
        return scorer.reversed() if self._is_turned else scorer


def _contents_of(condition: Any) -> Any:
    """Return what tells one collection from another."""
    if not isinstance(condition, TextCondition):
        return condition
    links = condition.links
    other_bags = [condition.titles, *((links.ids, links.targets, links.references) if links else ())]
    return condition.identities, condition.layouts, [bags.fingerprints for bags in other_bags if bags is not None]


def _look_up_shard(scorer: Scorer, index: ShortlistSearch, count: int, shard: Any) -> tuple[Integers, Floats]:
    """Return the positions and rough scores of each object's `count` best candidates.

    Both have the shape (the index's ways to find candidates, objects, candidates).
    """
    by_block = [
        index.rough_best(scorer, scorer.vectors(shard.take(rows)), count, _ENTRIES_LOOKED_UP) for rows in blocks(shard)
    ]
    results = [stacked(of_one_way) for of_one_way in zip(*by_block, strict=True)]
    return np.array([result.positions for result in results], np.int32), np.array([result.scores for result in results])


def _most_promising(of_larger: Neighbours, n_smaller: int) -> Pairs:
    """Return the pairs worth scoring, given the candidates of the larger side. The smaller side is on the left.

    Each object of the smaller side keeps the best of those that chose it. A hub that resembles many is discounted.
    """
    is_found = np.isfinite(of_larger.scores)
    hubness = np.where(is_found, of_larger.scores, 0).mean(axis=1, keepdims=True)
    larger = np.nonzero(is_found)[0]
    pairs = Pairs(of_larger.positions[is_found].astype(int), larger, (of_larger.scores - hubness / 2)[is_found])
    count = int(np.clip(_PAIRS_ALWAYS_AFFORDED // n_smaller, _ROUGH_CANDIDATES, _MAX_ROUGH_CANDIDATES))
    best = pairs.best_of(0, count, n_smaller)
    contenders = best[:, :_CONTENDERS]
    of_contenders = pairs.best_of(1, _ROUGH_CANDIDATES, len(is_found))[pairs.right[contenders[contenders >= 0]]]
    return pairs.where(np.union1d(best[best >= 0], of_contenders[of_contenders >= 0]))


def _score_tile(scorer: Scorer, tile: _Tile) -> tuple[Floats, Floats]:
    """Return the strengths and the penalties of a tile's pairs. Only the smaller side's vectors are held."""
    held = Vectors.stacked([scorer.vectors(tile.smaller.take(rows)) for rows in blocks(tile.smaller)])
    pairs = tile.pairs
    strengths = np.empty((len(pairs.left), len(scorer.evidence)), np.float32)
    penalties = held.penalties[pairs.left]
    by_right = np.argsort(pairs.right, kind="stable")
    sorted_right = pairs.right[by_right]
    for rows in blocks(tile.larger):
        start, stop = np.searchsorted(sorted_right, [rows[0], rows[-1] + 1])
        places = by_right[start:stop]
        vectors = scorer.reversed().vectors(tile.larger.take(rows))
        columns = pairs.right[places] - rows[0]
        strengths[places] = scorer.paired_strengths(held, pairs.left[places], vectors, columns)
        penalties[places] += vectors.penalties[columns]
    return strengths, penalties
