"""Everything that is learned about one pair of conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.auto import auto_evidence
from wikimatch.matching.calibration import Accuracy, Calibration
from wikimatch.matching.embedded import EmbeddingMethod
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.landmarks import draw_landmarks, landmark_count
from wikimatch.matching.methods import Settings, make_method
from wikimatch.matching.references import Reference
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.relatedness import Relatedness
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import compact
from wikimatch.matching.sides import Side, has_text
from wikimatch.matching.training import train
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.progress import Progress

SAVABLE_METHODS = ("auto", "jofc", "pom", "cca")


@dataclass(frozen=True)
class PairModel:
    sides: list[Side]
    scorer: Scorer
    calibration: Calibration
    accuracy: Accuracy
    lexicon: Lexicon | None
    pairs: int
    copies_left_out: int
    rejections: Rejections | None = None
    fold_reference: Reference | None = None
    relatedness: Relatedness | None = None

    @property
    def names(self) -> list[str]:
        return [side.name for side in self.sides]

    @property
    def has_text(self) -> bool:
        return has_text(side.training for side in self.sides)

    @property
    def reference(self) -> Reference:
        """Where the folds' own scorers were not kept, the one trained on all the pairs stands in for them."""
        held_out = self.calibration.matched, self.calibration.unmatched
        return self.fold_reference or Reference([self.scorer], np.ones(1), np.zeros(1), *held_out)

    def rejected(self, first: Condition, second: Condition, first_side: int) -> Integers:
        """Rows of a position in `first` and one in `second`."""
        if self.rejections is None:
            return np.empty((0, 2), int)
        return self.rejections.among(second, first)[:, ::-1] if first_side else self.rejections.among(first, second)

    def rejecting(self, *more: Rejections | None) -> "PairModel":
        known = [each.fingerprints for each in (self.rejections, *more) if each is not None]
        return replace(self, rejections=Rejections(np.unique(np.vstack(known), axis=0))) if known else self


def fit_pair(
    conditions: Sequence[Condition],
    method: str,
    settings: Settings,
    progress: Progress,
    least_weights: Mapping[str, float] | None = None,
) -> PairModel:
    if (landmarks := landmark_count(len(conditions[0]), settings.landmarks)) is not None:
        chosen = draw_landmarks(np.arange(len(conditions[0])), landmarks, np.random.default_rng(settings.seed))
        conditions = [each.take(chosen) for each in conditions]
    conditions, n = list(map(compact, conditions)), len(conditions[0])
    require_memory(make_method(method, settings).peak_bytes(2, n), f"Training on {n:,} pairs", "Lower --landmarks.")
    fit_evidence = partial(auto_evidence, seed=settings.seed, encoder=settings.encoder)
    trained = train(
        conditions,
        fit_evidence if method == "auto" else partial(_space, method, settings),
        settings.seed,
        progress,
        least_weights,
    )
    validation = trained.validations[0, 1]
    bags = [each.bags for each in conditions if isinstance(each, TextCondition)]
    return PairModel(
        sides=list(map(Side.of, conditions)),
        scorer=trained.scorers[0, 1],
        calibration=Calibration.of(validation),
        accuracy=Accuracy.of(validation),
        lexicon=Lexicon.of(bags) if len(bags) == 2 else None,
        pairs=n - trained.copies_left_out,
        copies_left_out=trained.copies_left_out,
        fold_reference=Reference.of(validation) if validation.scorers else None,
    )


def _space(method: str, settings: Settings, training: Sequence[Condition]) -> list[Evidence]:
    m = min(settings.m, len(training[0]) - 1) if isinstance(settings.m, int) else settings.m
    embedding = make_method(method, replace(settings, m=m))
    if not isinstance(embedding, EmbeddingMethod):
        raise InputError(f"{method} has no common space.")
    return [SpaceEvidence.fit(method, embedding.estimator, training)]
