"""The held-out scores that `check` compares a new pair with, and the scorers that gave them.

A scorer trained on all the pairs scores differently from those of the folds, which skews p-values. So a new pair is
scored as a held-out one was: by a single fold's scorer. The mean over the folds would be too seldom extreme.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wikimatch.matching.calibration import matched_and_some_unmatched
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import Direction
from wikimatch.matching.sides import Objects, Side
from wikimatch.matching.training import Validation
from wikimatch.runtime.arrays import Floats
from wikimatch.stats.power import matched_and_unmatched


@dataclass(frozen=True)
class Reference:
    """`factors` and `offsets` give every scorer's unrelated pairs the same mean and spread."""

    scorers: Sequence[Scorer]
    factors: Floats
    offsets: Floats
    matched: Floats  # sorted, like the next
    unmatched: Floats

    @classmethod
    def of(cls, validation: Validation) -> Self:
        unmatched = [matched_and_unmatched(scores)[1].astype(np.float64) for scores in validation.scores]
        means, spreads = np.array([(each.mean(), each.std() + 1e-9) for each in unmatched]).T
        factors = spreads.mean() / spreads
        offsets = means.mean() - factors * means
        levelled = [f * scores + o for scores, f, o in zip(validation.scores, factors, offsets, strict=True)]
        matched, unrelated = matched_and_some_unmatched(levelled)
        return cls(validation.scorers, factors, offsets, np.sort(matched), np.sort(unrelated))

    def scores(self, first: Objects, second: Objects, first_side: Side) -> Floats:
        """Of pairs whose halves are in the model's order."""
        folds = np.zeros(len(first.ids), int)
        if len(self.scorers) > 1:
            # As good as a random draw, since the folds were drawn at random, but the same in any batch.
            folds = first_side.training.fit().dissimilarities(first.condition).argmin(axis=1) % len(self.scorers)
        scores = np.empty(len(folds))
        for fold in np.unique(folds):
            own = np.flatnonzero(folds == fold)
            scores[own] = Direction(self.scorers[fold], None).paired_scores(first.take(own), second.take(own))
        return self.factors[folds] * scores + self.offsets[folds]
