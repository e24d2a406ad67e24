"""A permutation test of whether two sets of measurements of the same subjects are related at all. It fits no model."""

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
MOST_SUBJECTS = 1000  # Larger sets are sampled, since a permutation takes time quadratic in the number of subjects.
_BYTES_PER_DISSIMILARITY = 56


@dataclass(frozen=True)
class Relatedness:
    """The result of a permutation test of the distance correlation between two sides.

    `subjects` is the number of subjects that were used, and `smallest_p` is the lowest p-value that this number of
    `permutations` can give.
    """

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
        """Test two conditions whose objects are paired by position, on a random sample of up to `most_subjects`."""
        n_pairs = len(conditions[0])
        if n_pairs < FEWEST_OBJECTS:
            raise InputError(f"Too few pairs: a permutation test needs {FEWEST_OBJECTS}, and there are {n_pairs}.")
        sample = np.sort(np.random.default_rng(seed).permutation(n_pairs)[:most_subjects])
        needed_bytes = _BYTES_PER_DISSIMILARITY * len(sample) ** 2
        require_memory(needed_bytes, f"Permuting {len(sample):,} subjects", f"Lower {option('sample')}.")
        sampled_sides = (condition.take(sample) for condition in conditions)
        first, second = (side.dissimilarities(side) for side in sampled_sides)
        correlation, p_value, n_pairings = distance_correlation_test(first, second, permutations, seed, progress)
        return cls(
            sides=[condition.name for condition in conditions],
            distance_correlation=correlation,
            p_value=p_value,
            smallest_p=1 / n_pairings,
            permutations=n_pairings - 1,  # One of the pairings is the true one, which is not a permutation.
            subjects=len(sample),
        )

    def __str__(self) -> str:
        floor = ", the smallest possible" if self.p_value <= self.smallest_p else ""
        return (
            f'Permutation test: p = {self.p_value:.3g} under "unrelated"{floor} (distance correlation '
            f"{self.distance_correlation:.3f}, {self.subjects:,} pairs, {self.permutations:,} permutations)."
        )
