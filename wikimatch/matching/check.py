"""`check`: testing given pairs under both hypotheses, that they match and that they are unrelated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.matching.results import Check
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import DocumentSet, Side
from wikimatch.matching.training import Fold
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.stats.p_values import adjusted, lower_tail, upper_tail
from wikimatch.stats.power import matched_and_unmatched

_MOST_UNMATCHED = 50_000
_FEWEST_TO_CROSS, _ENOUGH_TO_CROSS, _MOST_CROSSED = 10, 50, 500


@dataclass(frozen=True)
class NullScores:
    """The sorted scores of held-out pairs, matched and unmatched, with which a new pair's score is compared.

    A scorer trained on all the pairs scores a little differently from those of the folds, which skews p-values. So
    where they are small enough to keep, a new pair is scored by one of the folds' own `scorers`. Each was trained on
    the pairs at `trained_on`, and `factors` and `offsets` give all their unmatched pairs the same mean and spread.
    """

    matched: Floats
    unmatched: Floats
    scorers: Sequence[Scorer]
    trained_on: Sequence[Integers]
    factors: Floats
    offsets: Floats

    @classmethod
    def of(cls, folds: Sequence[Fold], *, keep_scorers: bool) -> Self:
        halves = [matched_and_unmatched(fold.scores.astype(np.float64)) for fold in folds]
        means, spreads = np.array([(unmatched.mean(), unmatched.std() + 1e-9) for _, unmatched in halves]).T
        factors = spreads.mean() / spreads
        offsets = means.mean() - factors * means
        matched, unmatched = (
            np.concatenate([factor * own + offset for own, factor, offset in zip(half, factors, offsets, strict=True)])
            for half in zip(*halves, strict=True)
        )
        unmatched = np.random.default_rng(0).choice(unmatched, min(len(unmatched), _MOST_UNMATCHED), replace=False)
        kept = folds if keep_scorers else []
        scorers, trained_on = [fold.scorer for fold in kept], [fold.trained_on for fold in kept]
        return cls(np.sort(matched), np.sort(unmatched), scorers, trained_on, factors, offsets)

    def scores(self, scorer: Scorer, training: Condition, first: Condition, second: Condition) -> Floats:
        """Of pairs whose halves are in the model's order. `training` is its first side."""
        if not self.scorers:
            return scorer.scores_in_step(first, second)
        # The nearest training object picks the fold. That is as good as a random draw, and the same in any batch.
        folds, scores = training.dissimilarities(first).argmin(axis=1) % len(self.scorers), np.empty(len(first))
        for fold in np.unique(folds):
            own = np.flatnonzero(folds == fold)
            scores[own] = self.scorers[fold].scores_in_step(first.take(own), second.take(own))
        return self.factors[folds] * scores + self.offsets[folds]


def checked(
    sides: Sequence[Side],
    pairs: Sequence[DocumentSet],
    scores: Floats,
    null: NullScores,
    reasons: tuple[str, str],
    alpha: float,
    adjustment: str,
) -> list[Check]:
    """`reasons` say why there is no p-value under "matched", and under "unrelated". They are empty where there is."""
    tails = lower_tail(scores, null.matched), upper_tail(scores, null.unmatched)
    (p_values, p_values_adjusted), (p_unrelated, p_unrelated_adjusted) = (
        np.full((2, len(scores)), np.nan) if reason else (tail, adjusted(tail, adjustment))
        for tail, reason in zip(tails, reasons, strict=True)
    )
    seen = [side.in_training(each.condition) for side, each in zip(sides, pairs, strict=True)]
    return [
        Check(
            first=pairs[0].ids[at],
            second=pairs[1].ids[at],
            score=float(scores[at]),
            p_value=float(p_values[at]),
            p_unrelated=float(p_unrelated[at]),
            p_value_adjusted=float(p_values_adjusted[at]),
            p_unrelated_adjusted=float(p_unrelated_adjusted[at]),
            smallest_p=1 / (len(null.matched) + 1),
            alpha=alpha,
            rejected=bool(p_values[at] <= alpha),
            in_training=(bool(seen[0][at]), bool(seen[1][at])),
            reason=" ".join(filter(None, reasons)),
        )
        for at in range(len(scores))
    ]


def null_for_texts(
    null: NullScores, scorer: Scorer, sides: Sequence[Side], given: Sequence[Condition], *, is_self_trained: bool
) -> tuple[NullScores, tuple[str, str]]:
    """Held-out scores hold only for documents like the training ones. Gives the null to use, and `checked`'s reasons.

    Crossing the given pairs makes unrelated ones of their own kind. Nothing can stand in for true ones.
    """
    difference = next(filter(None, (side.unlike_training(each) for side, each in zip(sides, given, strict=True))), "")
    no_matched = no_unrelated = ""
    if difference:
        no_matched = f'No p-value under "matched": {difference}. Fit a model on pairs like these.'
    elif is_self_trained:
        no_matched = (
            'No p-value under "matched": the model learned from the pairs that it found itself, which score higher '
            "than true pairs in general. Fit a model on known pairs."
        )
    if (n := len(given[0])) >= (_FEWEST_TO_CROSS if difference else _ENOUGH_TO_CROSS):
        rows = np.random.default_rng(0).permutation(n)[:_MOST_CROSSED]
        crossed = matched_and_unmatched(scorer.score_matrix(*(each.take(rows) for each in given)))[1]
        null = replace(null, unmatched=np.sort(crossed))
    elif difference:
        no_unrelated = f'One under "unrelated" takes {_FEWEST_TO_CROSS} or more such pairs, checked together.'
    return null, (no_matched, no_unrelated)


def in_step(first: DocumentSet, second: DocumentSet) -> tuple[DocumentSet, DocumentSet]:
    """The readable pairs with the same id. Two lone objects are a pair whatever they are called."""
    positions = {identifier: at for at, identifier in enumerate(second.ids)}
    if len(first.ids) == len(second.ids) == 1:
        positions = {first.ids[0]: 0}
    if strays := sorted(set(first.ids) ^ positions.keys(), key=str):
        having, lacking = (second, first) if strays[0] in positions else (first, second)
        raise InputError(
            f"Pairs to check need the same ids on both sides. {strays[0]!r} is among the {len(having.ids):,} of "
            f"{having.name}, but not among the {len(lacking.ids):,} of {lacking.name}."
        )
    second = second.take(np.array([positions[identifier] for identifier in first.ids], dtype=int))
    if not (usable := first.usable & second.usable).any():
        raise InputError(
            f"There is nothing to test: {second.name if first.usable.any() else first.name} is empty or unreadable."
        )
    return first.take(np.flatnonzero(usable)), second.take(np.flatnonzero(usable))
