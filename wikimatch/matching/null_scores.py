"""The scores of held-out pairs, with which a new pair's score is compared to give its p-values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import Fold
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.power import matched_and_unmatched

_MAX_UNMATCHED = 50_000


@dataclass(frozen=True)
class NullScores:
    """The sorted scores of held-out pairs that match, and of those that do not.

    A scorer that is trained on all the pairs scores a little differently from those of the folds, which skews p-values.
    So where the folds' `scorers` are small enough to keep, one of them scores a new pair. Each was trained on the pairs
    at `trained_on`. `factors` and `offsets` put their scores on one scale, where unmatched pairs have the same mean and
    spread under each.
    """

    matched: Floats
    unmatched: Floats
    scorers: Sequence[Scorer]
    trained_on: Sequence[Integers]
    factors: Floats
    offsets: Floats

    @classmethod
    def of(cls, folds: Sequence[Fold], *, keep_scorers: bool) -> Self:
        by_fold = [matched_and_unmatched(fold.scores.astype(np.float64)) for fold in folds]
        means = np.array([unmatched.mean() for _, unmatched in by_fold])
        spreads = np.array([unmatched.std() + 1e-9 for _, unmatched in by_fold])
        factors = spreads.mean() / spreads
        offsets = means.mean() - factors * means
        matched, unmatched = (
            np.concatenate([factors[fold] * by_fold[fold][kind] + offsets[fold] for fold in range(len(folds))])
            for kind in (0, 1)
        )
        unmatched = np.random.default_rng(0).choice(unmatched, min(len(unmatched), _MAX_UNMATCHED), replace=False)
        kept = folds if keep_scorers else []
        scorers, trained_on = [fold.scorer for fold in kept], [fold.trained_on for fold in kept]
        return cls(np.sort(matched), np.sort(unmatched), scorers, trained_on, factors, offsets)

    def scores(self, scorer: Scorer, training: Condition, first: Condition, second: Condition) -> Floats:
        """Return the score of object i of `first` with object i of `second`, on the scale of the held-out scores.

        `training` is the model's first side. `scorer` is used where the folds' own were not kept.
        """
        if not self.scorers:
            return scorer.scores_in_step(first, second)
        # The nearest training object picks the fold. That is as good as a random draw, and the same in any batch.
        folds = training.dissimilarities(first).argmin(axis=1) % len(self.scorers)
        scores = np.empty(len(first))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            scores[rows] = self.scorers[fold].scores_in_step(first.take(rows), second.take(rows))
        return self.factors[folds] * scores + self.offsets[folds]
