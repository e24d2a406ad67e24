"""Pairing two collections one to one from scored candidate pairs, and how far each pair stands out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled

_RIVALS = 5
_MATCHING_ROUNDS = 4
_MIN_PROBABILITY = 0.5
_MAX_DOUBT = 5


class Pairs(NamedTuple):
    """A left and a right position for each pair, and its score or probability."""

    left: Integers
    right: Integers
    values: Floats

    @classmethod
    def of(cls, positions: Sequence[tuple[int, int]]) -> "Pairs":
        """Return pairs that are certain, from a left and a right position for each."""
        left, right = np.array(positions, int).reshape(-1, 2).T
        return cls(left, right, np.ones(len(left)))

    def where(self, chosen: Bools | Integers) -> "Pairs":
        return Pairs(self.left[chosen], self.right[chosen], self.values[chosen])

    def joined(self, other: "Pairs") -> "Pairs":
        return Pairs(*(np.r_[own, theirs] for own, theirs in zip(self, other, strict=True)))

    def side(self, side: int) -> Integers:
        return self.right if side else self.left

    def swapped(self) -> "Pairs":
        return Pairs(self.right, self.left, self.values)

    @property
    def keys(self) -> Integers:
        return self.left.astype(np.int64) << 32 | self.right

    def values_in(self, others: "Pairs") -> Floats:
        """Return the value that each of these pairs has among the others, or 0 if it is not among them."""
        return np.append(others.values, 0.0)[self.places_in(others)]

    def places_in(self, others: "Pairs") -> Integers:
        """Return where each of these pairs is among the others, or −1 if it is not among them."""
        order = np.argsort(others.keys, kind="stable")
        sorted_keys, keys = others.keys[order], self.keys
        places = np.searchsorted(sorted_keys, keys)
        return np.where(np.append(sorted_keys, -1)[places] == keys, np.append(order, -1)[places], -1)

    def best_sharing_an_object(self, others: "Pairs") -> Floats:
        """Return, for each of these pairs, the highest value of the others that has one of its two objects, or 0."""
        best = np.zeros(len(self.left))
        for side in (0, 1):
            by_object = np.zeros(max(self.side(side).max(initial=0), others.side(side).max(initial=0)) + 1)
            np.maximum.at(by_object, others.side(side), others.values)
            best = np.maximum(best, by_object[self.side(side)])
        return best

    def best_of(self, side: int, count: int, size: int) -> Integers:
        """For each of a side's `size` objects, where its best pairs are, best first, with −1 in the empty places."""
        return _best_places(self.side(side).astype(np.int64), self.values.astype(np.float64), count, size)


@compiled(nogil=True)
def _best_places(owners: Integers, values: Floats, count: int, size: int) -> Integers:
    """Return the places of each owner's highest values, by insertion into its row. Of equal ones, the earlier leads."""
    best = np.full((size, count), -1)
    for place in range(len(owners)):
        row = best[owners[place]]
        rank = count
        while rank > 0 and (row[rank - 1] < 0 or values[row[rank - 1]] < values[place]):
            rank -= 1
            if rank + 1 < count:
                row[rank + 1] = row[rank]
        if rank < count:
            row[rank] = place
    return best


def least_probability(precision: float) -> float:
    """Return the lowest probability of a pair that may be reported at this precision.

    No pair may be over five times as doubtful as that allows on average, or sure pairs would carry in poor ones.
    Nor may it be likelier wrong than right, unless the precision itself is that low.
    """
    return max(1 - _MAX_DOUBT * (1 - precision), min(precision, _MIN_PROBABILITY))


def at_precision(pairs: Pairs, precision: float) -> Pairs:
    """Return the most pairs whose mean probability is `precision`."""
    ordered = pairs.where(np.argsort(-pairs.values, kind="stable"))
    means = np.cumsum(ordered.values) / np.arange(1, len(ordered.left) + 1)
    return ordered.where((means >= precision) & (ordered.values >= least_probability(precision)))


def one_to_one(candidates: Pairs, sizes: tuple[int, int]) -> Integers:
    """Return the places of one-to-one pairs. Mutual best candidates come first, and then those among the rest."""
    remaining, chosen = np.arange(len(candidates.left)), [np.empty(0, int)]
    for _ in range(_MATCHING_ROUNDS):
        rest = candidates.where(remaining)
        mutual = np.intersect1d(rest.best_of(0, 1, sizes[0]), rest.best_of(1, 1, sizes[1]))
        mutual = mutual[mutual >= 0]
        chosen.append(remaining[mutual])
        remaining = remaining[~(np.isin(rest.left, rest.left[mutual]) | np.isin(rest.right, rest.right[mutual]))]
    return np.concatenate(chosen)


@dataclass(frozen=True)
class Proposals:
    """One-to-one pairs among the `candidates`, with the scores of each one's best rivals on both sides.

    A pair's *margin* is its lead over its rivals. The lead of an object's best rival over its next ones shows what
    margins false pairs have in these very collections.
    """

    candidates: Pairs
    sizes: tuple[int, int]
    chosen: Integers
    rivals: Floats  # (2 sides, pairs, rivals)
    rival_pairs: Integers  # the same shape: where they are among the candidates, or −1
    gap: float  # the typical step between one rival and the next

    @classmethod
    def of(cls, candidates: Pairs, sizes: tuple[int, int], may_pair: Bools) -> Self:
        """Pair up the candidates that `may_pair`. The others still count as rivals."""
        chosen = np.flatnonzero(may_pair)[one_to_one(candidates.where(may_pair), sizes)]
        others = np.delete(np.arange(len(candidates.left)), chosen)
        best = [
            candidates.where(others).best_of(side, _RIVALS, sizes[side])[candidates.side(side)[chosen]]
            for side in (0, 1)
        ]
        rival_pairs = np.append(others, -1)[np.array(best)]
        rivals = np.append(candidates.values, np.nan)[rival_pairs]
        # If the upper tail of the scores is exponential, k times the k-th step has the same mean for every k.
        steps = -np.diff(rivals) * np.arange(1, _RIVALS)
        gap = float((np.nansum(steps) + 10) / (np.isfinite(steps).sum() + 10))  # scores are about log odds
        for k in range(_RIVALS):  # where the rivals run out, they go on falling by typical steps
            before = rivals[:, :, k - 1] - gap / k if k else candidates.values[chosen] - gap
            rivals[:, :, k] = np.where(np.isnan(rivals[:, :, k]), before, rivals[:, :, k])
        return cls(candidates, sizes, chosen, rivals, rival_pairs, gap)

    @property
    def pairs(self) -> Pairs:
        return self.candidates.where(self.chosen)

    def with_partners_hidden(self) -> tuple[Self, Integers]:
        """Return the proposals that the other candidates give, and where those candidates are among all of them."""
        rest = np.delete(np.arange(len(self.candidates.left)), self.chosen)
        return self.of(self.candidates.where(rest), self.sizes, np.ones(len(rest), bool)), rest

    @property
    def margins(self) -> Floats:
        return self.pairs.values - self.rivals[:, :, :2].mean(axis=(0, 2))

    @property
    def decoy_margins(self) -> Floats:
        return (self.rivals[:, :, 0] - self.rivals[:, :, 1:3].mean(axis=2)).ravel()

    def false_share(self, margins: Floats) -> Floats:
        """Return a rough share of false pairs among those with at least each of these margins.

        It counts the best rivals that have such a margin, of which there are two for each pair.
        """
        return (_count_above(self.decoy_margins, margins) + 1) / (2 * _count_above(self.margins, margins) + 1)

    def false_discovery_rates(self) -> Floats:
        return self.false_share(self.margins)

    def surplus(self) -> float:
        """How many more pairs than decoys have a large margin, at the cut that makes this most."""
        margins = self.margins
        return float(np.max(_count_above(margins, margins) * (1 - self.false_discovery_rates()), initial=0))

    def best_free_rivals(self, max_discount: float) -> Floats:
        """Return the score of each pair's best rival, with a row for each side.

        A competing candidate that scores higher with a partner of its own is discounted by that much, up to a limit.
        """
        discounts = np.zeros_like(self.rivals)
        for side in (0, 1):
            own_scores = np.full(self.sizes[1 - side], -np.inf)
            own_scores[self.pairs.side(1 - side)] = self.pairs.values
            competitors = self.candidates.side(1 - side)[self.rival_pairs[side]]
            leads = np.clip(own_scores[competitors] - self.rivals[side], 0, max_discount)
            discounts[side] = np.where(self.rival_pairs[side] >= 0, leads, 0)
        return (self.rivals - discounts).max(axis=2)


def _count_above(values: Floats, cuts: Floats) -> Integers:
    return len(values) - np.searchsorted(np.sort(values), cuts)
