"""Evidence that needs no known pairs: names, numbers and cognates that two texts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wikimatch.features.bags import Bags, Part
from wikimatch.features.grams import Features, look_up
from wikimatch.features.text import TextCondition
from wikimatch.matching.evidence.base import COHORT_SIZE, root_strength
from wikimatch.runtime.arrays import Floats, Integers


class Recipe(NamedTuple):
    part: Part
    spelling: str
    shortest: int = 0
    longest: int = 0


RECIPES = {
    "shared letters": Recipe("counts", "in_latin", 3, 5),
    "shared consonants": Recipe("counts", "consonants", 3, 5),
    "shared words": Recipe("counts", "in_latin"),
    "shared numbers": Recipe("counts", "number"),
    "shared letters in the opening": Recipe("opening", "in_latin", 3, 5),
    "shared consonants in the subject": Recipe("subject", "consonants", 2, 4),
}
# Commoner features say next to nothing, and would be most of the work.
_COMMONEST_SHARE = 0.15


@dataclass(frozen=True)
class Rarity:
    """Inverse document frequency, in whichever language has the feature most. Unseen features are the rarest."""

    keys: Integers
    weights: Floats
    unseen: float

    @staticmethod
    def among(sides: Sequence[Features]) -> "Rarity":
        frequencies = [side.document_frequencies() for side in sides]
        keys = np.unique(
            np.concatenate([side.keys[counts > 0] for side, counts in zip(sides, frequencies, strict=True)])
        )
        unseen = float(np.log(max(map(len, sides)) + 1))
        weights = np.full(len(keys), unseen, np.float32)
        for side, counts in zip(sides, frequencies, strict=True):
            own = np.log((len(side) + 1) / (counts + 1)) * (counts <= _COMMONEST_SHARE * len(side) + 3)
            weights = np.minimum(weights, look_up(side.keys, np.where(counts, own, unseen), keys, unseen))
        return Rarity(keys, weights.astype(np.float32), unseen)

    def applied(self, features: Features) -> Features:
        return features.weighted(look_up(self.keys, self.weights, features.keys, self.unseen))


@dataclass(frozen=True)
class SurfaceEvidence:
    name: str
    rarity: Rarity
    cohorts: list[Bags]

    def represent(self, objects: TextCondition, side: int) -> Features:
        return self._vectors(objects.bags)

    def cohort(self, side: int) -> Features:
        return self._cohort_vectors[side]

    def similarities(self, first: Features, second: Features) -> Floats:
        return first.dot(second)

    def strength(self, similarities: Floats) -> Floats:
        return root_strength(similarities)

    def _vectors(self, bags: Bags) -> Features:
        return self.rarity.applied(bags.features(*RECIPES[self.name]))

    @cached_property
    def _cohort_vectors(self) -> list[Features]:
        return list(map(self._vectors, self.cohorts))


def surface_evidence(sides: Sequence[Bags]) -> list[SurfaceEvidence]:
    """The sides need not be paired. Without word order, the kinds that need it are left out."""
    cohorts = [side.take(slice(COHORT_SIZE)) for side in sides]
    recipes = {
        name: recipe for name, recipe in RECIPES.items() if all(getattr(side, recipe.part).nnz for side in sides)
    }
    rarities = {
        grams: Rarity.among([side.features("counts", *grams) for side in sides])
        for grams in {recipe[1:] for recipe in recipes.values()}
    }
    return [SurfaceEvidence(name, rarities[recipe[1:]], cohorts) for name, recipe in recipes.items()]
