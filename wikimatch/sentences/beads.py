"""From the scores of the possible beads of two texts to the beads that are probably right.

A *bead* (Brown, Lai and Mercer 1991) joins a run of sentences on the left to its translation on the right. Its *shape*
is the number of sentences that it takes from each side. A *gap* is a bead with one empty side. An alignment is a chain
of beads through both texts, and the forward-backward algorithm sums over all the alignments.

A *node* (i, j) is the place before left sentence i and right sentence j. Only the nodes of a `Band` are visited,
and `scores[node, shape]` is the log likelihood ratio of the bead of that shape that starts there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled

LEFT = 0
RIGHT = 1

# The two gaps come first, in the order of their sides.
SHAPES = np.array(
    [
        *((1, 0), (0, 1), (1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3), (3, 2), (2, 3), (3, 3)),
        *((4, 1), (1, 4), (4, 2), (2, 4), (5, 1), (1, 5), (6, 1), (1, 6)),
    ]
)
N_SHAPES = len(SHAPES)
N_GAP_SHAPES = 2
MAX_RUN = int(SHAPES.max())
IMPOSSIBLE = -1e30

# A missing chapter is one event, and not hundreds of gaps. So a chain may also skip the sentences of one side, at a
# high cost to begin and a low one to go on. These are the log probabilities of beginning, going on, and changing sides.
_BEGIN_SKIPPING = -6.0
_GO_ON_SKIPPING = -0.4
_CHANGE_SIDES = -3.0
# At a node, the chain is skipping the left side, is skipping the right side, or has just finished a bead.
_IN_STEP = 2
_N_STATES = 3

_MIN_PROBABILITY = 0.01
# Terms too small to matter are skipped, which saves much of the time.
_NEGLIGIBLE_LOG_RATIO = 10


class Band(NamedTuple):
    """The nodes (i, j) with `firsts[i]` ≤ j < `ends[i]`. They are numbered row by row, and row i begins at `starts[i]`.

    Neither `firsts` nor `ends` ever falls.
    """

    firsts: Integers
    ends: Integers
    starts: Integers

    @classmethod
    def between(cls, firsts: Integers, ends: Integers) -> Self:
        return cls(firsts, ends, np.append(0, np.cumsum(ends - firsts)))

    def transposed(self) -> Self:
        """Return the same nodes with the two sides swapped."""
        columns = np.arange(self.ends[-1])
        return self.between(
            np.searchsorted(self.ends, columns, "right"), np.searchsorted(self.firsts, columns, "right")
        )


@dataclass(frozen=True)
class Beads:
    """Beads, one to a row. `starts` and `sizes` count sentences, with a column for each side.

    `scores` are their log likelihood ratios.
    """

    starts: Integers
    sizes: Integers
    probabilities: Floats
    scores: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the beads of all the parts, one part after another."""
        no_runs = np.empty((0, 2), np.int64)
        return cls(
            np.vstack([no_runs, *(part.starts for part in parts)]),
            np.vstack([no_runs, *(part.sizes for part in parts)]),
            np.concatenate([[], *(part.probabilities for part in parts)]),
            np.concatenate([[], *(part.scores for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.probabilities)

    def take(self, rows: Integers | Bools) -> Self:
        """Return the beads that the given positions or mask select."""
        return type(self)(self.starts[rows], self.sizes[rows], self.probabilities[rows], self.scores[rows])

    @property
    def ends(self) -> Integers:
        return self.starts + self.sizes

    def sentences(self, side: int) -> tuple[Integers, Integers]:
        """Return every sentence that a bead has on this side, and beside each the bead's number."""
        numbers = np.repeat(np.arange(len(self)), self.sizes[:, side])
        places_in_run = np.arange(len(numbers)) - np.searchsorted(numbers, numbers)
        return self.starts[numbers, side] + places_in_run, numbers

    def chances_of_a_partner(self, side: int, n_sentences: int) -> Floats:
        """Return, for each sentence of a side, the total probability of the beads that have it."""
        sentences, numbers = self.sentences(side)
        return np.minimum(np.bincount(sentences, self.probabilities[numbers], n_sentences), 1)


class Posterior(NamedTuple):
    """The beads that are at all likely and are no gaps, the expected number of each shape, and the log likelihood."""

    beads: Beads
    shape_counts: Floats
    log_likelihood: float


def posterior(scores: Floats, band: Band, shape_log_priors: Floats, rows: Sequence[Integers]) -> Posterior:
    """Sum over all the chains of beads in the band. `rows` has the sentences of each side that the nodes count."""
    forward = _forward_table(scores, band, shape_log_priors)
    found, shape_counts = _likely_beads(scores, band, shape_log_priors, forward)
    left, right, shapes = found[:, :3].astype(np.int64).T
    starts = np.column_stack([rows[LEFT][left], rows[RIGHT][right]])
    beads = Beads(starts, SHAPES[shapes], probabilities=found[:, 3], scores=found[:, 4])
    return Posterior(beads, shape_counts, forward[-1, _IN_STEP])


def best_beads(beads: Beads, n_sentences: Sequence[int]) -> Beads:
    """Choose beads that share no sentence, the likeliest first, and return them in the order of the left side.

    A sentence that is likelier to have no partner than to be in a bead stays out of it.
    """
    gaps = [1 - beads.chances_of_a_partner(side, n_sentences[side]) for side in (LEFT, RIGHT)]
    order = np.argsort(-beads.probabilities, kind="stable")
    chosen = beads.take(_greedy_choice(order, beads.starts, beads.ends, beads.probabilities, *gaps))
    chosen = replace(chosen, probabilities=np.minimum(chosen.probabilities, 1))
    return chosen.take(np.argsort(chosen.starts[:, LEFT]))


@compiled(nogil=True)
def _greedy_choice(
    order: Integers, starts: Integers, ends: Integers, probabilities: Floats, left_gaps: Floats, right_gaps: Floats
) -> Bools:
    """Return which beads are chosen. The gaps hold what a bead must beat, and are overwritten."""
    is_chosen = np.zeros(len(order), np.bool_)
    for bead in order:
        left = left_gaps[starts[bead, LEFT] : ends[bead, LEFT]]
        right = right_gaps[starts[bead, RIGHT] : ends[bead, RIGHT]]
        if probabilities[bead] > max(max(left), max(right)):
            is_chosen[bead] = True
            left[:] = np.inf
            right[:] = np.inf
    return is_chosen


@compiled(nogil=True, inline="always")
def node_at(band: Band, i: int, j: int) -> int:
    """Return the number of the node (i, j), or −1 if it is outside the band."""
    if 0 <= i < len(band.firsts) and band.firsts[i] <= j < band.ends[i]:
        return band.starts[i] + j - band.firsts[i]
    return -1


@compiled(nogil=True, inline="always")
def _log_sum(a: float, b: float) -> float:
    """Return log(exp(a) + exp(b)), ignoring the smaller term if it is negligible."""
    difference = abs(a - b)
    if difference < _NEGLIGIBLE_LOG_RATIO and a > IMPOSSIBLE / 2:
        return max(a, b) + np.log(1 + np.exp(-difference))
    return max(a, b)


@compiled(nogil=True)
def _forward_table(scores: Floats, band: Band, shape_log_priors: Floats) -> Floats:
    """Return, for each node and state, the log likelihood of all the chains that reach it."""
    forward = np.full((len(scores), _N_STATES), IMPOSSIBLE)
    for i in range(len(band.firsts)):
        for j in range(band.firsts[i], band.ends[i]):
            node = node_at(band, i, j)
            total = 0.0 if node == 0 else IMPOSSIBLE
            for shape in range(N_SHAPES):
                start = node_at(band, i - SHAPES[shape, LEFT], j - SHAPES[shape, RIGHT])
                if start >= 0:
                    total = _log_sum(total, forward[start, _IN_STEP] + scores[start, shape] + shape_log_priors[shape])
            for side in (LEFT, RIGHT):
                start = node_at(band, i - SHAPES[side, LEFT], j - SHAPES[side, RIGHT])
                if start >= 0:
                    skipping = _log_sum(forward[start, side], forward[start, 1 - side] + _CHANGE_SIDES)
                    skipping = _log_sum(skipping, forward[start, _IN_STEP] + _BEGIN_SKIPPING)
                    forward[node, side] = skipping + _GO_ON_SKIPPING
                    total = _log_sum(total, forward[node, side])
            forward[node, _IN_STEP] = total
    return forward


@compiled(nogil=True)
def _likely_beads(scores: Floats, band: Band, shape_log_priors: Floats, forward: Floats) -> tuple[Floats, Floats]:
    """Run the backward pass. Return a row for each likely bead, and the expected number of beads of each shape.

    A row holds the bead's left start, right start, shape, probability and score.
    """
    backward = np.full((len(scores), _N_STATES), IMPOSSIBLE)
    log_likelihood = forward[-1, _IN_STEP]
    shape_counts = np.zeros(N_SHAPES)
    found = []
    for i in range(len(band.firsts) - 1, -1, -1):
        for j in range(band.ends[i] - 1, band.firsts[i] - 1, -1):
            node = node_at(band, i, j)
            total = 0.0 if node == len(scores) - 1 else IMPOSSIBLE
            for shape in range(N_SHAPES):
                end = node_at(band, i + SHAPES[shape, LEFT], j + SHAPES[shape, RIGHT])
                if end < 0:
                    continue
                via_bead = backward[end, _IN_STEP] + scores[node, shape] + shape_log_priors[shape]
                total = _log_sum(total, via_bead)
                log_probability = forward[node, _IN_STEP] + via_bead - log_likelihood
                if log_probability > -_NEGLIGIBLE_LOG_RATIO:
                    probability = np.exp(log_probability)
                    shape_counts[shape] += probability
                    if shape >= N_GAP_SHAPES and probability >= _MIN_PROBABILITY:
                        found.append((float(i), float(j), float(shape), probability, np.float64(scores[node, shape])))
            below, beside = node_at(band, i + 1, j), node_at(band, i, j + 1)
            skip_left = backward[below, LEFT] + _GO_ON_SKIPPING if below >= 0 else IMPOSSIBLE
            skip_right = backward[beside, RIGHT] + _GO_ON_SKIPPING if beside >= 0 else IMPOSSIBLE
            total = _log_sum(total, _log_sum(skip_left, skip_right) + _BEGIN_SKIPPING)
            backward[node, _IN_STEP] = total
            backward[node, LEFT] = _log_sum(total, _log_sum(skip_left, skip_right + _CHANGE_SIDES))
            backward[node, RIGHT] = _log_sum(total, _log_sum(skip_right, skip_left + _CHANGE_SIDES))
    table = np.empty((len(found), 5))
    for row, bead in enumerate(found):
        for column, value in enumerate(bead):
            table[row, column] = value
    return table, shape_counts
