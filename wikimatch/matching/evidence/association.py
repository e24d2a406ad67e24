"""Evidence learned from known pairs: two objects match if they resemble the same pairs.

With S the centred similarities among the training objects and s a new object's to them, its code is
(S + λI)⁻¹·s. That is the trade of fidelity against commensurability in closed form. Only S's leading
eigenvectors are shrunk much, so the rest are treated alike and nothing costs n³.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.preprocessing import normalize

from wikimatch.embedding.eigen import approximate_top_eigenpairs
from wikimatch.features.bags import Part
from wikimatch.features.conditions import Condition
from wikimatch.matching.evidence.base import COHORT_SIZE, root_strength
from wikimatch.matching.evidence.profiles import Profiler, profiler_for
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.parallel import in_threads


class Shrinkage(NamedTuple):
    dimensions: int
    ridge: float


_MOST_DIMENSIONS = 256
# The first wins a tie. With no dimensions, the code is the centred profile itself.
SHRINKAGES = [Shrinkage(_MOST_DIMENSIONS, 3), Shrinkage(_MOST_DIMENSIONS // 2, 0.3), Shrinkage(0, 1)]


@dataclass(frozen=True)
class Coder:
    profiler: Profiler
    means: Floats
    values: Floats
    vectors: Floats
    cohort: Floats  # profiles without their own entry, in float16 to keep a model small

    @classmethod
    def fit(cls, training: Condition, part: Part, seed: int) -> Self:
        profiler = profiler_for(training, part)
        similarities = profiler(training)  # type: ignore[arg-type]
        n, means = len(training), similarities.mean(axis=0)
        others = (means * n - np.diag(similarities)) / (n - 1)
        cohort = similarities[:COHORT_SIZE] - others
        np.fill_diagonal(cohort, 0)
        similarities -= means
        similarities -= similarities.mean(axis=1, keepdims=True)
        count, random = min(_MOST_DIMENSIONS + 1, n), np.random.RandomState(seed)
        values, vectors = approximate_top_eigenpairs(similarities, count, random, depth=3)
        return cls(profiler, others, np.maximum(values, 0), vectors.astype(np.float32), cohort.astype(np.float16))

    def codes(self, centred: Floats, shrinkage: Shrinkage) -> Floats:
        codes = np.subtract(centred, centred.mean(axis=1, keepdims=True, dtype=np.float32), dtype=np.float32)
        count = min(shrinkage.dimensions, len(self.values) - 1)
        kept = (self.values[count] + shrinkage.ridge) / (self.values[:count] + shrinkage.ridge)
        vectors = self.vectors[:, :count]
        codes -= (codes @ vectors * (1 - kept).astype(np.float32)) @ vectors.T
        return normalize(codes, copy=False)


@dataclass(frozen=True)
class AssociationEvidence:
    name: str
    coders: list[Coder]
    dimensions: int
    ridge: float

    @classmethod
    def fit(cls, training: Sequence[Condition], part: Part, seed: int) -> Self:
        name = "association" if part == "counts" else f"association of the {part}"
        return cls(name, in_threads(lambda side: Coder.fit(side, part, seed), training), *SHRINKAGES[0])

    def shrunk(self, shrinkage: Shrinkage) -> Self:
        return replace(self, dimensions=shrinkage.dimensions, ridge=shrinkage.ridge)

    def centred_profiles(self, objects: Any, side: int) -> Floats:
        return self.coders[side].profiler(objects) - self.coders[side].means

    def codes(self, centred: Floats, side: int) -> Floats:
        return self.coders[side].codes(centred, Shrinkage(self.dimensions, self.ridge))

    def represent(self, objects: Any, side: int) -> Floats:
        return self.codes(self.centred_profiles(objects, side), side)

    def cohort(self, side: int) -> Floats:
        return self._cohort_codes[side]

    def similarities(self, first: Floats, second: Floats) -> Floats:
        return first @ second.T

    def strength(self, similarities: Floats) -> Floats:
        return root_strength(similarities)

    @cached_property
    def _cohort_codes(self) -> list[Floats]:
        return [self.codes(coder.cohort, side) for side, coder in enumerate(self.coders)]
