"""Pairing two collections one to one from scored candidate pairs, and how far each pair stands out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers

_RIVALS = 5
_MATCHING_ROUNDS = 4
_LEAST_PROBABILITY, _MOST_DOUBT = 0.25, 7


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

    def best_of(self, side: int, count: int, size: int) -> Integers:
        """For each of a side's `size` objects, where its best pairs are, best first, with −1 in the empty places."""
        order = np.lexsort((-self.values, self.side(side)))
        owners = self.side(side)[order]
        places = np.arange(len(order)) - np.searchsorted(owners, owners)
        best = np.full((size, count), -1)
        best[owners[places < count], places[places < count]] = order[places < count]
        return best


def at_precision(pairs: Pairs, precision: float) -> Pairs:
    """The most pairs whose mean probability is `precision`.

    No pair may be over seven times as doubtful as that allows on average, or sure pairs would carry in poor ones.
    """
    least = max(1 - _MOST_DOUBT * (1 - precision), _LEAST_PROBABILITY)
    ordered = pairs.where(np.argsort(-pairs.values, kind="stable"))
    means = np.cumsum(ordered.values) / np.arange(1, len(ordered.left) + 1)
    return ordered.where((means >= precision) & (ordered.values >= least))


def one_to_one(candidates: Pairs, sizes: tuple[int, int]) -> Integers:
    """Where the chosen pairs are. Mutual best candidates are paired first, then those among the rest, and so on."""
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

    A pair's *margin* is its lead over its rivals. Its *decoys* are what its two objects would be offered without each
    other, which shows what false pairs look like in these very collections (Elias and Gygi 2007).
    """

    candidates: Pairs
    sizes: tuple[int, int]
    chosen: Integers
    rivals: Floats  # (2 sides, pairs, rivals)
    rival_pairs: Integers  # the same shape: where they are among the candidates, or −1
    gap: float  # the typical step between one rival and the next

    @classmethod
    def of(cls, candidates: Pairs, sizes: tuple[int, int], may_pair: Bools) -> Self:
        """The candidates that may not pair are still rivals."""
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

    @property
    def margins(self) -> Floats:
        return self.pairs.values - self.rivals[:, :, :2].mean(axis=(0, 2))

    @property
    def decoy_margins(self) -> Floats:
        return (self.rivals[:, :, 0] - self.rivals[:, :, 1:3].mean(axis=2)).ravel()

    def false_discovery_rates(self) -> Floats:
        """For each pair, the share of false ones among those with at least its margin, by the decoys. It is rough."""
        return _share_of_decoys(self.margins, self.decoy_margins)

    def surplus(self) -> float:
        """How many more pairs than decoys have a large margin, at the cut that makes this most."""
        margins = self.margins
        return float(np.max(_count_above(margins, margins) * (1 - self.false_discovery_rates()), initial=0))

    def features(self) -> Floats:
        """A row for each pair, the same from either side: how it stands among its rivals and in its collections."""
        scores, rivals, gap, candidates = self.pairs.values, self.rivals, self.gap, self.candidates
        # A rival that has a better pair of its own is less of a threat.
        leads = np.zeros_like(rivals)
        for side in (0, 1):
            taken = np.full(self.sizes[1 - side], -np.inf)
            taken[self.pairs.side(1 - side)] = scores
            at = self.rival_pairs[side]
            leads[side] = np.maximum(taken[candidates.side(1 - side)[at]] - rivals[side], 0) * (at >= 0)
        free = (rivals - np.minimum(leads, 3 * gap)).max(axis=2)
        margins = [scores - rivals[:, :, 0], scores - rivals[:, :, 1], scores - rivals[:, :, -1], scores - free]
        decoys = rivals[:, :, 0].ravel()
        low, middle, high = np.quantile(decoys, [0.15, 0.5, 0.85])
        return np.c_[
            np.arcsinh(np.sort(margins, axis=1).reshape(-1, len(scores)).T / gap),
            np.arcsinh((scores - middle) / (high - low + gap)),
            np.arcsinh((scores - np.quantile(scores, 0.9)) / (high - low + gap)),
            np.log(self.false_discovery_rates()),
            np.log(_share_of_decoys(scores, decoys)),
            _count_above(self.margins, self.margins) / min(self.sizes),
            np.tile(
                [np.log((self.surplus() + 1) / min(self.sizes)), *np.log(np.minimum(sorted(self.sizes), 3000))],
                (len(scores), 1),
            ),
        ]


def _count_above(values: Floats, cuts: Floats) -> Integers:
    return len(values) - np.searchsorted(np.sort(values), cuts)


def _share_of_decoys(values: Floats, decoys: Floats) -> Floats:
    """There are two decoys for each pair."""
    return (_count_above(decoys, values) + 1) / (2 * _count_above(values, values) + 1)
