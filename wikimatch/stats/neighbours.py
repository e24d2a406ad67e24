"""The best few scores in each row and column of a matrix that comes in blocks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers


class Neighbours(NamedTuple):
    """For each object, the positions and scores of its best candidates, best first."""

    positions: Integers
    scores: Floats

    def shifted(self, offset: int) -> "Neighbours":
        """With the positions in a block as positions in the whole."""
        return Neighbours(self.positions + offset, self.scores)


def stacked(blocks: Iterable[Neighbours]) -> Neighbours:
    return Neighbours(*map(np.vstack, zip(*blocks, strict=True)))


def best_in_rows(scores: Floats, count: int, positions: Integers | None = None) -> Neighbours:
    """`positions` names the entries, where those are not simply the columns."""
    if positions is None:
        positions = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    if count < scores.shape[1]:
        kept = np.argpartition(scores, -count, axis=1)[:, -count:]
        scores, positions = np.take_along_axis(scores, kept, 1), np.take_along_axis(positions, kept, 1)
    order = np.lexsort((positions, -scores), axis=1)
    return Neighbours(np.take_along_axis(positions, order, 1), np.take_along_axis(scores, order, 1))


def merged(earlier: Neighbours | None, new: Neighbours, count: int) -> Neighbours:
    if earlier is None:
        return new
    return best_in_rows(np.hstack([earlier.scores, new.scores]), count, np.hstack([earlier.positions, new.positions]))


def best_both_ways(scores: Floats, count: int) -> tuple[Neighbours, Neighbours]:
    return best_in_rows(scores, count), best_in_rows(np.ascontiguousarray(scores.T), count)


def without_pairs(neighbours: Neighbours, pairs: Integers) -> Neighbours:
    """Those rows of an object and a candidate go to the end of their lists, and score −∞."""
    if not len(pairs):
        return neighbours
    scores = neighbours.scores.copy()
    which, places = np.nonzero(neighbours.positions[pairs[:, 0]] == pairs[:, 1:])
    scores[pairs[which, 0], places] = -np.inf
    return best_in_rows(scores, scores.shape[1], neighbours.positions)
