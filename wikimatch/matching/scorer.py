"""Fused scores between the objects of two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.fusion import Fusion
from wikimatch.runtime.arrays import Bools, Floats

_HUB_NEIGHBOURS = 10


def hubness(evidence: Evidence, represented: Any, other_side: int) -> Floats:
    """How strongly each object resembles its nearest training objects of the other side, as in CSLS."""
    similarities = evidence.similarities(represented, evidence.cohort(other_side))
    count = int(np.clip(similarities.shape[1] // 8, 1, _HUB_NEIGHBOURS))
    similarities.partition(-count, axis=1)
    return evidence.strength(similarities[:, -count:].mean(axis=1))


@dataclass(frozen=True)
class Prepared:
    """Objects as each kind of evidence represents them, and what their hubness costs them."""

    represented: list[Any]
    handicaps: Floats

    def __len__(self) -> int:
        return len(self.handicaps)


@dataclass(frozen=True)
class Scorer:
    """A score depends on its two objects alone, and is the same in both directions."""

    evidence: Sequence[Evidence]
    fusion: Fusion

    @property
    def has_inner_products(self) -> bool:
        """A shortlist needs them. Distances in a common space are cheap enough without one."""
        return not any(isinstance(each, SpaceEvidence) for each in self.evidence)

    def matchable(self, objects: Condition, side: int) -> Bools:
        """A common space alone knows only the training words, whereas shared names can match any document."""
        only, *others = self.evidence
        if isinstance(only, SpaceEvidence) and not others:
            return only.conditions[side].matchable(objects)
        return np.ones(len(objects), bool)

    def prepare(self, objects: Condition, side: int, other_side: int) -> Prepared:
        represented, handicaps = [], np.zeros(len(objects), np.float32)
        for evidence, hub_weight in zip(self.evidence, self.fusion.hub_weights, strict=True):
            represented.append(evidence.represent(objects, side))
            if hub_weight:
                handicaps += hub_weight * hubness(evidence, represented[-1], other_side)
        return Prepared(represented, handicaps)

    def scores(self, first: Prepared, second: Prepared) -> Floats:
        scores = -np.add.outer(first.handicaps, second.handicaps)
        pairs = zip(self.evidence, self.fusion.weights, first.represented, second.represented, strict=True)
        for evidence, weight, one, other in pairs:
            if weight:
                strengths = evidence.strength(evidence.similarities(one, other))
                strengths *= weight
                scores += strengths
        return scores
