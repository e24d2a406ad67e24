"""Adali and Priebe's stress: fidelity and commensurability, with separability left out.

Divided by 1 − w, it is the conditions' own stresses plus w′ = w/(1 − w) times the matched pairs'.
Nothing of size Kn × Kn is formed, and the Guttman step needs no pseudo-inverse.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from wikimatch.embedding.mds import StressSolver, split_missing, working_precision
from wikimatch.embedding.omnibus import mean_matrix
from wikimatch.embedding.procrustes import generalized_procrustes
from wikimatch.embedding.solver import Solution
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.runtime.arrays import Floats

# Above this w′/n the clouds are tied so closely that a start from separate embeddings never wins.
_CLOSELY_TIED = 1.0


class WeightedStress:
    """Of clouds of shape (K, n, m). `ties` holds each object's w′, and `gaps` its matched dissimilarity."""

    def __init__(self, deltas: Sequence[Floats], ties: Floats, gaps: Floats) -> None:
        self._conditions = [split_missing(delta, working_precision(len(delta))) for delta in deltas]
        self._ties, self._gaps = ties, gaps

    def __call__(self, clouds: Floats) -> tuple[float, Floats]:
        own = [stress_and_gradient(cloud, *each) for cloud, each in zip(clouds, self._conditions, strict=True)]
        stress, gradient = sum(part for part, _ in own), np.array([part for _, part in own])
        for a, b in combinations(range(len(clouds)), 2):
            differences = clouds[a] - clouds[b]
            distances = np.linalg.norm(differences, axis=1)
            stress += self._ties @ np.square(distances - self._gaps)
            pull = (2 * self._ties * (1 - self._gaps / np.maximum(distances, 1e-12)))[:, None] * differences
            gradient[a] += pull
            gradient[b] -= pull
        return stress, gradient

    def guttman(self, gradient: Floats) -> Floats:
        """An object's points move together as in plain MDS, and apart against their ties as well."""
        n_conditions, n, _ = gradient.shape
        together = gradient.mean(axis=0)
        return (together / n + (gradient - together) / (n + n_conditions * self._ties[:, None])) / 2


def weighted_embedding(deltas: Sequence[Floats], ties: Floats, gaps: Floats, solver: StressSolver) -> Solution:
    """The lower of the minima reached from one joint configuration and from p∘m."""
    objective = WeightedStress(deltas, ties, gaps)
    starts = [np.array([solver.embed(*mean_matrix(deltas)).points] * len(deltas))]
    if np.median(ties) < _CLOSELY_TIED * len(ties) or gaps.any():
        starts.append(generalized_procrustes(np.array([solver.embed(delta).points for delta in deltas])))
    solutions = [solver.minimize(objective, start, objective.guttman) for start in starts]
    return min(solutions, key=lambda solution: solution.stress)
