"""Choosing settings on folds of the training objects."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold

from wikimatch.runtime.arrays import Floats
from wikimatch.stats.power import matched_and_unmatched, power_curve
from wikimatch.stats.ranks import true_match_ranks

_FOLDS = 5
_ENOUGH_VALIDATED = 500
FEWEST_TO_VALIDATE = 3 * _FOLDS


class Fold(NamedTuple):
    training: list[Floats]
    held_out: list[Floats]  # each of shape (z, n), to the fold's training objects


def folds(deltas: Sequence[Floats], seed: int) -> Iterator[Fold]:
    """All five on a small set, and fewer where those already hold enough objects."""
    splits = KFold(_FOLDS, shuffle=True, random_state=seed).split(deltas[0])
    for inner, held_out in islice(splits, ceil(_ENOUGH_VALIDATED * _FOLDS / len(deltas[0]))):
        yield Fold(*([delta[np.ix_(rows, inner)] for delta in deltas] for rows in (inner, held_out)))


def fold_size(n: int) -> int:
    """The fewest objects that a fold trains on."""
    return n - ceil(n / _FOLDS)


def mean_log_rank(placed: Sequence[Floats]) -> float:
    """Lower is better. Unlike P@1 it is smooth, and unlike the mean rank it is not ruled by a few misses."""
    return float(np.mean([np.log(true_match_ranks(cdist(*sides))) for sides in permutations(placed, 2)]))


def pooled_power(placed_by_fold: Sequence[Sequence[Floats]], alpha: float) -> float:
    """Over all folds together, and averaged from α/2 to 3α/2, since a single quantile is noisy."""
    distances = [matched_and_unmatched(cdist(*sides)) for placed in placed_by_fold for sides in permutations(placed, 2)]
    matched, unmatched = (np.concatenate(kind) for kind in zip(*distances, strict=True))
    alphas = np.clip(np.linspace(alpha / 2, 1.5 * alpha, 11), 1 / (len(matched) + 1), 1)
    return float(power_curve(matched, unmatched, alphas).mean())
