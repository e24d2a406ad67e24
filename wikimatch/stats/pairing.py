"""Pairing two collections one to one, with the probability that each pair is right.

A pair is proposed when each of its objects is the other's best. Its strength is its margin over the runners-up,
in units of the gaps further down the lists, plus whatever a reranker of single pairs adds. Decoys show how strong
false pairs are in these very collections, and that gives each pair's probability, however rare true pairs are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.mixture import Null, true_probabilities
from wikimatch.stats.neighbours import Neighbours, best_both_ways

NEIGHBOURS_NEEDED = 48
CONFIDENT = 0.9
FEWEST_FOR_RIVALS = 30
_RIVAL_WEIGHTS = np.array([0.7, 0.2, 0.1])
_ROUNDS = 4
_MOST_DECOYS = 3000

# Measured on the training parts of the benchmark corpora. The median margin of false pairs was at most about
# this, and their spread was this multiple of it.
_CAUTIOUS_MEDIAN = 2.1
_SPREAD_PER_MEDIAN, _LEAST_SPREAD = 1.5, 1.9
_LOWER_WHEN_SMALL = 1.5
_UNRERANKED_ALLOWANCE = 1.1  # with no reranker to catch them, near neighbours make the tail longer
_FALSE_PER_UNPROPOSED, _ALLOWANCE_FOR_CHANCE = 1.3, 1.5
_LEAST_PROBABILITY = 0.25
# False margins are this much larger where nobody has a partner than in the folds, where everybody has.
_WITHOUT_PARTNERS = 1.15


class Pairs(NamedTuple):
    left: Integers
    right: Integers
    probabilities: Floats

    @staticmethod
    def none() -> "Pairs":
        return Pairs(np.empty(0, int), np.empty(0, int), np.empty(0))

    def where(self, chosen: Bools | Integers) -> "Pairs":
        return Pairs(self.left[chosen], self.right[chosen], self.probabilities[chosen])

    def joined(self, other: "Pairs") -> "Pairs":
        return Pairs(*(np.r_[own, theirs] for own, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class NullPrior:
    """What is known of unrelated objects' scores beforehand, for collections too small or too bare to show it."""

    strong_rival: float
    gap: float
    null_median: float = _CAUTIOUS_MEDIAN


class Reranker(NamedTuple):
    """`strengths(left, right, margins)` takes the place of the margins. `null` is what to expect of false pairs."""

    strengths: Callable[[Integers, Integers, Floats], Floats]
    null: Null

    def among(self, left: Integers, right: Integers) -> "Reranker":
        """For the objects at those positions."""
        return Reranker(lambda one, other, margins: self.strengths(left[one], right[other], margins), self.null)


def typical_gap(*sides: Neighbours) -> float:
    """The scale of the scores' upper tail. If it is exponential, k times the k-th gap has that mean for every k."""
    gaps = [(-np.diff(side.scores[:, :12]) * np.arange(1, side.scores[:, :12].shape[1]))[:, 2:] for side in sides]
    finite = [gap[np.isfinite(gap)] for gap in gaps]
    return float(np.mean(means)) if (means := [gap.mean() for gap in finite if gap.size]) else 0.0


def likely_pairs(
    rows: Neighbours,
    columns: Neighbours,
    prior: NullPrior,
    reranker: Reranker | None = None,
    earlier: Null | None = None,
) -> tuple[Pairs, Null]:
    """Every proposed pair, likeliest first, and what the false ones are like.

    Objects in confident pairs stop being rivals to the others. Give the `earlier` null if these objects are
    what remains of larger collections, since they then make too few decoys of their own.
    """
    sizes = len(rows.scores), len(columns.scores)
    is_small = min(sizes) < FEWEST_FOR_RIVALS
    gap = prior.gap if is_small else max(typical_gap(rows, columns), prior.gap / 2)
    floor = prior.strong_rival - (0 if is_small and earlier is None else 3 * prior.gap)
    expected = _expected_null(prior, reranker, sizes)

    def strengths(pairs: _Proposed) -> Floats:
        return reranker.strengths(*pairs) if reranker else pairs.margins

    proposed = _proposals(
        _without(rows, rows.positions < 0), _without(columns, columns.positions < 0), gap, floor, sizes
    )
    if not len(proposed.left):
        return Pairs.none(), expected
    strong = proposed.where(proposed.margins >= np.median(proposed.margins))
    decoys = _decoys(rows, columns, strong.left, strong.right, gap, floor)
    decoys = decoys.where(np.random.default_rng(0).permutation(len(decoys.left))[:_MOST_DECOYS])
    allowance = 1 if reranker else _UNRERANKED_ALLOWANCE
    null = earlier or expected.updated(allowance * strengths(decoys), allowance * strengths(proposed))
    for rounds_left in reversed(range(_ROUNDS)):
        standardised = null.standardised(strengths(proposed))
        most_false = _most_false(sizes, len(proposed.left))
        probabilities = true_probabilities(standardised, most_false, is_widened=null.is_widened)
        if rounds_left:
            proposed = _proposed_again(rows, columns, proposed.where(probabilities >= CONFIDENT), gap, floor)
    return Pairs(proposed.left, proposed.right, probabilities).where(np.lexsort((proposed.left, -standardised))), null


def at_precision(pairs: Pairs, precision: float) -> Pairs:
    """The most pairs whose mean probability is `precision`, leaving out any that is very likely wrong."""
    ordered = pairs.where(np.argsort(-pairs.probabilities, kind="stable"))
    means = np.cumsum(ordered.probabilities) / np.arange(1, len(ordered.left) + 1)
    return ordered.where((means >= precision) & (ordered.probabilities >= _LEAST_PROBABILITY))


def prior_from_held_out(score_matrices: Sequence[Floats], unmatched: Floats) -> tuple[NullPrior, float]:
    """From scores with true pairs on the diagonal. Also the share of those pairs that `partner_count` finds."""
    neighbours = [best_both_ways(scores, NEIGHBOURS_NEEDED) for scores in score_matrices]
    gap = float(np.mean([typical_gap(*each) for each in neighbours])) or float(unmatched.std())
    prior = NullPrior(float(np.quantile(unmatched, 0.99)), max(gap, 1e-6))
    pairs, nulls = zip(*(likely_pairs(*each, prior) for each in neighbours), strict=True)
    if len(score_matrices[0]) >= FEWEST_FOR_RIVALS:
        margin = np.mean([(null.median + null.spread) / (1 + _SPREAD_PER_MEDIAN) for null in nulls])
        prior = replace(prior, null_median=_WITHOUT_PARTNERS * float(margin))
    return prior, max(sum(map(partner_count, pairs)) / sum(map(len, score_matrices)), 0.5)


def partner_count(pairs: Pairs) -> float:
    """The expected number of true pairs among the likely ones. The unlikely add mostly noise to it."""
    return float(pairs.probabilities[pairs.probabilities >= 0.5].sum())


class _Proposed(NamedTuple):
    left: Integers
    right: Integers
    margins: Floats

    def where(self, chosen: Bools | Integers) -> "_Proposed":
        return _Proposed(self.left[chosen], self.right[chosen], self.margins[chosen])


def _expected_null(prior: NullPrior, reranker: Reranker | None, sizes: tuple[int, int]) -> Null:
    """Margins over a strong rival are much smaller than those over the rivals that chance provides."""
    if reranker:
        return reranker.null._replace(
            median=reranker.null.median - _LOWER_WHEN_SMALL * (max(sizes) < FEWEST_FOR_RIVALS)
        )
    median = prior.null_median * (0.5 if min(sizes) < FEWEST_FOR_RIVALS else 1)
    return Null(median, _SPREAD_PER_MEDIAN * median, _LEAST_SPREAD)


def _proposed_again(rows: Neighbours, columns: Neighbours, settled: _Proposed, gap: float, floor: float) -> _Proposed:
    """The settled pairs, and what the other objects propose among themselves."""
    taken_left = np.isin(np.arange(len(rows.scores)), settled.left)
    taken_right = np.isin(np.arange(len(columns.scores)), settled.right)
    open_rows = _without(rows, taken_left[:, None] | taken_right[rows.positions])
    open_columns = _without(columns, taken_right[:, None] | taken_left[columns.positions])
    new = _proposals(open_rows, open_columns, gap, floor, (int(np.sum(~taken_left)), int(np.sum(~taken_right))))
    return _Proposed(
        np.r_[settled.left, new.left], np.r_[settled.right, new.right], np.r_[settled.margins, new.margins]
    )


class _Open(NamedTuple):
    """Each object's best candidate still open, its score, and the scores of the next few."""

    best: Integers
    scores: Floats
    rivals: Floats


def _without(neighbours: Neighbours, closed: Bools) -> _Open:
    order = np.argsort(closed, axis=1, kind="stable")[:, : 1 + len(_RIVAL_WEIGHTS)]
    scores = np.full((len(order), 1 + len(_RIVAL_WEIGHTS)), -np.inf)
    scores[:, : order.shape[1]] = np.take_along_axis(np.where(closed, -np.inf, neighbours.scores), order, axis=1)
    # Whatever lies beyond the end of a list scores no more than that end.
    beyond = neighbours.scores[:, -1:] if neighbours.scores.shape[1] >= NEIGHBOURS_NEEDED else -np.inf
    return _Open(
        neighbours.positions[np.arange(len(order)), order[:, 0]], scores[:, 0], np.maximum(scores[:, 1:], beyond)
    )


def _proposals(rows: _Open, columns: _Open, gap: float, floor: float, sizes: tuple[int, int]) -> _Proposed:
    left = np.flatnonzero((columns.best[rows.best] == np.arange(len(rows.best))) & np.isfinite(rows.scores))
    right = rows.best[left]
    rivals = (np.maximum(rows.rivals[left], floor) + np.maximum(columns.rivals[right], floor)) @ _RIVAL_WEIGHTS / 2
    # An object of the larger side meets fewer rivals, and so weaker ones.
    imbalance = abs(np.log(max(sizes[0], FEWEST_FOR_RIVALS) / max(sizes[1], FEWEST_FOR_RIVALS))) / 4
    margins = (rows.scores[left] - rivals) / gap - imbalance
    return _Proposed(left, right, margins).where(rows.scores[left] > floor)


def _decoys(
    rows: Neighbours, columns: Neighbours, left: Integers, right: Integers, gap: float, floor: float
) -> _Proposed:
    """What the objects of these pairs would be offered without each other. At most one offer can be true."""
    partner_of_left, partner_of_right = np.full(len(rows.scores), -1), np.full(len(columns.scores), -1)
    partner_of_left[left], partner_of_right[right] = right, left
    open_rows = _without(rows, rows.positions == partner_of_left[:, None])
    open_columns = _without(columns, columns.positions == partner_of_right[:, None])
    offers = _proposals(open_rows, open_columns, gap, floor, (len(rows.scores), len(columns.scores)))
    return offers.where((partner_of_left[offers.left] >= 0) | (partner_of_right[offers.right] >= 0))


def _most_false(sizes: tuple[int, int], n_proposed: int) -> float:
    """Objects with no partner often get no proposal either, so the number without one bounds the false ones.

    On the smaller side the odds of a false proposal are about the ratio of the two sides' partnerless
    objects: false / fewer = c·(more + false) / (fewer + false).
    """
    fewer, more = (size - n_proposed + 1 for size in sorted(sizes))
    half = (_FALSE_PER_UNPROPOSED - 1) * fewer / 2
    return _ALLOWANCE_FOR_CHANCE * (half + float(np.sqrt(half**2 + _FALSE_PER_UNPROPOSED * fewer * more)))
