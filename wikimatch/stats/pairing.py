"""Pairing two collections one to one, with the probability that each pair is right.

A pair is proposed when each of its objects is the other's best, and is judged by its margin over the
runners-up. Among objects with no partner that margin, in units of the gaps further down the lists, has
much the same distribution at any size and in any language. Comparing the margins seen with that
distribution gives each pair's local false discovery rate, however rare true pairs are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.isotonic import isotonic_regression

from wikimatch.arrays import Bools, Floats, Integers
from wikimatch.stats.neighbours import Neighbours

NEIGHBOURS_NEEDED = 48
CONFIDENT = 0.9
_RIVAL_WEIGHTS = np.array([0.7, 0.2, 0.1])
_ROUNDS = 4
FEWEST_FOR_RIVALS = 30

# Measured on the training parts of the benchmark corpora. The margins of false pairs were Weibull with
# shapes from about this one to 1.3, and their median was at most about the cautious one.
_SHAPE, _CAUTIOUS_MEDIAN = 1.14, 2.1
_PRIOR_DECOYS = 8
# That median over the decoys', when the pairs that gave the decoys were all false, and all true.
_DECOY_FACTORS = (1.2, 0.92)
_FALSE_PER_UNPROPOSED = 1.3
_LEAST_PROBABILITY = 0.25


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
class Yardstick:
    """What is known of unrelated objects' scores beforehand, for collections too small or too bare to show it."""

    strong_rival: float
    gap: float
    null_median: float = _CAUTIOUS_MEDIAN


def typical_gap(*sides: Neighbours) -> float:
    """The scale of the scores' upper tail. If it is exponential, k times the k-th gap has that mean for every k."""
    gaps = [(-np.diff(side.scores[:, :12]) * np.arange(1, side.scores[:, :12].shape[1]))[:, 2:] for side in sides]
    finite = [gap[np.isfinite(gap)] for gap in gaps]
    return float(np.mean(means)) if (means := [gap.mean() for gap in finite if gap.size]) else 0.0


def likely_pairs(
    rows: Neighbours, columns: Neighbours, yardstick: Yardstick, *, earlier_median: float | None = None
) -> tuple[Pairs, float]:
    """Every proposed pair, likeliest first, and the median margin of false ones.

    Objects in confident pairs stop being rivals to the others. Give `earlier_median` if these objects are
    what remains of larger collections, since they then make too few decoys of their own.
    """
    sizes = len(rows.scores), len(columns.scores)
    is_small = min(sizes) < FEWEST_FOR_RIVALS
    gap = yardstick.gap if is_small else max(typical_gap(rows, columns), yardstick.gap / 2)
    floor = yardstick.strong_rival - (0 if is_small and earlier_median is None else 3 * yardstick.gap)
    # Margins over a strong rival are much smaller than those over the rivals that chance provides.
    expected = yardstick.null_median * (0.5 if is_small else 1)
    proposed = _proposals(
        _without(rows, rows.positions < 0), _without(columns, columns.positions < 0), gap, floor, sizes
    )
    if not len(proposed.left):
        return Pairs.none(), _CAUTIOUS_MEDIAN
    strong = proposed.where(proposed.margins >= np.median(proposed.margins))
    decoys, share_true = _decoy_margins(rows, columns, strong.left, strong.right, gap, floor), 0.0
    for rounds_left in reversed(range(_ROUNDS)):
        median = earlier_median or _null_median(decoys, share_true, expected)
        probabilities = _probabilities(proposed.margins, median, _most_false(sizes, len(proposed.left)))
        if rounds_left:
            share_true = float(probabilities[np.isin(proposed.left, strong.left)].mean())
            proposed = _proposed_again(rows, columns, proposed.where(probabilities >= CONFIDENT), gap, floor)
    order = np.lexsort((proposed.left, -proposed.margins))
    return Pairs(proposed.left, proposed.right, probabilities).where(order), median


def at_precision(pairs: Pairs, precision: float) -> Pairs:
    """The most pairs whose mean probability is `precision`, leaving out any that is very likely wrong."""
    ordered = pairs.where(np.argsort(-pairs.probabilities, kind="stable"))
    means = np.cumsum(ordered.probabilities) / np.arange(1, len(ordered.left) + 1)
    return ordered.where((means >= precision) & (ordered.probabilities >= _LEAST_PROBABILITY))


def partner_count(pairs: Pairs) -> float:
    """The expected number of true pairs among the likely ones. The unlikely add mostly noise to it."""
    return float(pairs.probabilities[pairs.probabilities >= 0.5].sum())


class _Proposed(NamedTuple):
    left: Integers
    right: Integers
    margins: Floats

    def where(self, chosen: Bools) -> "_Proposed":
        return _Proposed(self.left[chosen], self.right[chosen], self.margins[chosen])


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


def _decoy_margins(
    rows: Neighbours, columns: Neighbours, left: Integers, right: Integers, gap: float, floor: float
) -> Floats:
    """What the objects of these pairs would be offered without each other. At most one offer can be true."""
    partner_of_left, partner_of_right = np.full(len(rows.scores), -1), np.full(len(columns.scores), -1)
    partner_of_left[left], partner_of_right[right] = right, left
    open_rows = _without(rows, rows.positions == partner_of_left[:, None])
    open_columns = _without(columns, columns.positions == partner_of_right[:, None])
    one, other, margins = _proposals(open_rows, open_columns, gap, floor, (len(rows.scores), len(columns.scores)))
    return margins[(partner_of_left[one] >= 0) | (partner_of_right[other] >= 0)]


def _null_median(decoys: Floats, share_true: float, expected: float) -> float:
    """The Weibull estimate, drawn towards the expected value where decoys are few."""
    corrected = np.maximum(decoys, 0) * np.interp(share_true, (0, 1), _DECOY_FACTORS)
    total = np.log(2) * np.sum(corrected**_SHAPE) + _PRIOR_DECOYS * expected**_SHAPE
    return max(float(total / (len(decoys) + _PRIOR_DECOYS)) ** (1 / _SHAPE), 1)


def _most_false(sizes: tuple[int, int], n_proposed: int) -> float:
    """Objects with no partner often get no proposal either, so the number without one bounds the false ones.

    On the smaller side the odds of a false proposal are about the ratio of the two sides' partnerless
    objects: false / fewer = c·(more + false) / (fewer + false).
    """
    fewer, more = (size - n_proposed + 1 for size in sorted(sizes))
    half = (_FALSE_PER_UNPROPOSED - 1) * fewer / 2
    return half + float(np.sqrt(half**2 + _FALSE_PER_UNPROPOSED * fewer * more))


def _probabilities(margins: Floats, null_median: float, most_false: float) -> Floats:
    order = np.argsort(-margins, kind="stable")
    # The share of false pairs with at least each margin.
    p_values = 0.5 ** ((np.maximum(margins[order], 0) / null_median) ** _SHAPE)
    n_false = min(2 * int(np.sum(p_values >= 0.5)) + 1, len(margins), most_false)
    false_rates = isotonic_regression(n_false * np.diff(p_values, prepend=0), y_min=0.001, y_max=1)
    probabilities = np.empty(len(margins))
    probabilities[order] = 1 - false_rates
    return probabilities
