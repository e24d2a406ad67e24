"""Whether two conditions are related at all. That needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.dependence import FEWEST_OBJECTS, distance_correlation_test

PERMUTATIONS = 999
MOST_SUBJECTS = 1000  # each permutation takes time in the square of their number


@dataclass(frozen=True)
class Relatedness:
    """`subjects` is how many were used. `smallest_p` is what so many permutations allow."""

    sides: Sequence[str]
    distance_correlation: float
    p_value: float
    smallest_p: float
    permutations: int
    subjects: int

    @classmethod
    def of(
        cls,
        conditions: Sequence[Condition],
        seed: int,
        progress: Progress = silent,
        permutations: int = PERMUTATIONS,
        most_subjects: int = MOST_SUBJECTS,
    ) -> Self:
        if (n := len(conditions[0])) < FEWEST_OBJECTS:
            raise InputError(f"Too few pairs: a permutation test needs {FEWEST_OBJECTS}, and there are {n}.")
        chosen = np.sort(np.random.default_rng(seed).permutation(n)[:most_subjects])
        require_memory(56 * len(chosen) ** 2, f"Permuting {len(chosen):,} subjects", f"Lower {option('sample')}.")
        first, second = (side.dissimilarities(side) for side in (each.take(chosen) for each in conditions))
        correlation, p_value, pairings = distance_correlation_test(first, second, permutations, seed, progress)
        return cls([each.name for each in conditions], correlation, p_value, 1 / pairings, pairings - 1, len(chosen))

    def __str__(self) -> str:
        floor = ", the smallest possible" if self.p_value <= self.smallest_p else ""
        return (
            f'Permutation test: p = {self.p_value:.3g} under "unrelated"{floor} (distance correlation '
            f"{self.distance_correlation:.3f}, {self.subjects:,} pairs, {self.permutations:,} permutations)."
        )
