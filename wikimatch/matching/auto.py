"""`auto`: every kind of evidence that the conditions allow, fused."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from wikimatch.embedding.cca import CCA
from wikimatch.features.conditions import Condition, FittedCondition
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.association import AssociationEvidence
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.encoder import encoder_evidence
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.evidence.surface import surface_evidence
from wikimatch.matching.training import train
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError

_SPACE_DIMENSIONS = 25
_MOST_PAIRS_FOR_SPACE = 1500


def auto_evidence(training: Sequence[Condition], *, seed: int, encoder: str | None = None) -> list[Evidence]:
    texts = [side for side in training if isinstance(side, TextCondition)]
    if encoder is not None and len(texts) < len(training):
        raise InputError("An encoder needs every condition to be text.")
    evidence: list[Evidence] = [AssociationEvidence.fit(training, "counts", seed)]
    if len(texts) == len(training):
        if all(side.bags.opening.nnz for side in texts):
            evidence.append(AssociationEvidence.fit(training, "opening", seed))
        evidence += surface_evidence([side.bags for side in texts])
        return evidence if encoder is None else [*evidence, *encoder_evidence(encoder, texts)]
    # Measurements can have few dimensions, and there distance says more than direction.
    few = [side.take(np.arange(min(len(side), _MOST_PAIRS_FOR_SPACE))) for side in training]
    estimator = CCA(min(_SPACE_DIMENSIONS, len(few[0]) // 2), ridge=1, unit_length=False, random_state=seed)
    return [*evidence, SpaceEvidence.fit("common space", estimator, few)]


class AutoMethod:
    ranks, w = True, None

    def __init__(self, seed: int, encoder: str | None) -> None:
        self._seed, self._encoder = seed, encoder

    @property
    def dimension(self) -> int:
        """A code has an entry for each training pair."""
        return self._n_training

    def peak_bytes(self, n_conditions: int, n_training: int) -> int:
        return n_conditions * (12 * n_training**2 + 80_000 * n_training)

    def fit(self, conditions: Sequence[FittedCondition]) -> Self:
        sides = [condition.training for condition in conditions]
        trained = train(sides, partial(auto_evidence, seed=self._seed, encoder=self._encoder), self._seed)
        self._scorers, self._n_training = trained.scorers, len(sides[0]) - trained.copies_left_out
        return self

    def matchable(self, objects: Condition, side: int) -> Bools:
        """Shared names can match a document of which training knows no word."""
        return np.ones(len(objects), dtype=bool)

    def represent(self, objects: Condition, side: int) -> tuple[Condition, int]:
        return objects, side

    def distances(self, queries: tuple[Condition, int], candidates: tuple[Condition, int]) -> Floats:
        a, b = queries[1], candidates[1]
        scorer = self._scorers[min(a, b), max(a, b)]
        scores = scorer.scores(scorer.prepare(queries[0], a, b), scorer.prepare(candidates[0], b, a))
        # Positive, since a tuple's distances are squared, and rounded so that copies tie despite float32.
        return np.logaddexp(0, 100 - scores.astype(np.float64).round(5))
