"""What scores mean, as learned from pairs that the evidence had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wikimatch.matching.training import Validation
from wikimatch.runtime.arrays import Floats
from wikimatch.stats.neighbours import best_both_ways
from wikimatch.stats.pairing import (
    FEWEST_FOR_RIVALS,
    NEIGHBOURS_NEEDED,
    Yardstick,
    likely_pairs,
    median_margin,
    partner_count,
    typical_gap,
)
from wikimatch.stats.power import matched_and_unmatched

_MOST_UNMATCHED = 50_000
# False margins are this much larger where nobody has a partner than in the folds, where everybody has.
_WITHOUT_PARTNERS = 1.15
# Standard errors by which the mean rank must beat chance: one fit in a thousand on false pairs would.
_ABOVE_CHANCE = 3.1


@dataclass(frozen=True)
class Accuracy:
    """On `validated` held-out pairs, each among about `candidates`, averaged over both directions."""

    p_at_1: float
    p_at_10: float
    candidates: int
    validated: int
    beats_chance: bool

    @classmethod
    def of(cls, validation: Validation) -> Self:
        ranks, sizes = validation.ranks, validation.candidates
        gain = ((sizes + 1) / 2 - ranks.mean(axis=0)) / np.sqrt((sizes**2 - 1) / 12)
        beats_chance = bool(gain.sum() / np.sqrt(len(sizes)) > _ABOVE_CHANCE)
        return cls(
            float(np.mean(ranks == 1)), float(np.mean(ranks <= 10)), round(sizes.mean()), len(sizes), beats_chance
        )


@dataclass(frozen=True)
class Calibration:
    matched: Floats  # sorted, like the next
    unmatched: Floats
    yardstick: Yardstick
    share_found: float  # of the true pairs, by `partner_count`

    @classmethod
    def of(cls, validation: Validation) -> Self:
        matched, unmatched = matched_and_some_unmatched(validation.scores)
        neighbours = [best_both_ways(scores, NEIGHBOURS_NEEDED) for scores in validation.scores]
        gap = float(np.mean([typical_gap(*each) for each in neighbours])) or float(unmatched.std())
        yardstick = Yardstick(float(np.quantile(unmatched, 0.99)), max(gap, 1e-6))
        pairs, nulls = zip(*(likely_pairs(*each, yardstick) for each in neighbours), strict=True)
        if len(validation.scores[0]) >= FEWEST_FOR_RIVALS:
            yardstick = replace(
                yardstick, null_median=_WITHOUT_PARTNERS * float(np.mean(list(map(median_margin, nulls))))
            )
        return cls(
            np.sort(matched), np.sort(unmatched), yardstick, max(sum(map(partner_count, pairs)) / len(matched), 0.5)
        )


def matched_and_some_unmatched(scores_by_fold: Sequence[Floats]) -> tuple[Floats, Floats]:
    matched, unmatched = map(np.concatenate, zip(*map(matched_and_unmatched, scores_by_fold), strict=True))
    return matched, np.random.default_rng(0).choice(unmatched, min(len(unmatched), _MOST_UNMATCHED), replace=False)
