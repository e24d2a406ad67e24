"""What the estimators built on multidimensional scaling share."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wikimatch.embedding.base import Dimension, ManifoldMatcher, Seed
from wikimatch.embedding.classical import ClassicalOutOfSample, classical_mds
from wikimatch.embedding.goodness import fidelity_error
from wikimatch.embedding.mds import StressSolver
from wikimatch.embedding.out_of_sample import OutOfSample
from wikimatch.embedding.solver import Solution
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.features.checks import checked_among_new
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError

Criterion = Literal["stress", "classical"]


class ScalingMatcher(ManifoldMatcher):
    """
    Parameters
    ----------
    n_components : int, "elbow" or "auto"
        The dimension m, Zhu and Ghodsi's choice of it, or the most accurate on folds of the training set.
    elbow : int
        Which elbow "elbow" takes.
    mds : "stress" or "classical"
        Raw stress, or classical scaling with its own out-of-sample formula.
    allow_missing : bool
        Take NaN for a dissimilarity that is not known, instead of for a mistake.
    tol : float, optional
        Stop once steps lower the stress by less than this share. By default it is 1e-7 for small
        problems and loosens to 1e-3 at 3,000 points.
    max_iter : int
    random_state : int, RandomState or None
        Seeds the folds, and the truncated eigensolver that large problems start from.

    Attributes
    ----------
    stress_ : float
        The value of the raw stress that the method minimises, each pair counted once.
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: Dimension = 25,
        *,
        elbow: int = 2,
        mds: Criterion = "stress",
        allow_missing: bool = False,
        tol: float | None = None,
        max_iter: int = 300,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.elbow = elbow
        self.mds = mds
        self.allow_missing = allow_missing
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def transform_jointly(self, to_training: ArrayLike, among_new: ArrayLike, condition: int) -> Floats:
        """Place z new objects of one condition together, also fitting their own (z, z) dissimilarities."""
        block = self._scaled_block(to_training, condition)
        among = checked_among_new(among_new, len(block), allow_missing=self.allow_missing)
        if not isinstance(placer := self.placers_[condition], OutOfSample):
            raise InputError('New objects can be placed jointly only with mds="stress".')
        return placer.place_jointly(block, among / self.scales_[condition])

    def working_bytes(self, n_conditions: int, n: int) -> int:
        return 8 * n**2 * (5 if self.allow_missing or self.mds == "classical" else 3)

    def _solver(self, n_components: int, random: np.random.RandomState) -> StressSolver:
        if self.mds not in ("stress", "classical"):
            raise InputError(f'mds must be "stress" or "classical", not {self.mds!r}.')
        if self.mds == "classical" and self.allow_missing:
            raise InputError("Classical scaling cannot leave out missing dissimilarities.")
        return StressSolver(n_components, self.tol, self.max_iter, random)

    def _scale(self, delta: Floats, solver: StressSolver, weights: Floats | None = None) -> Solution:
        if self.mds == "stress":
            return solver.embed(delta, weights)
        points = classical_mds(delta, solver.n_components)
        return Solution(points, stress_and_gradient(points, np.ascontiguousarray(delta))[0], 0)

    def _against_own_cloud(self, deltas: list[Floats], clouds: Floats) -> list[OutOfSample | ClassicalOutOfSample]:
        if self.mds == "classical":
            return [ClassicalOutOfSample(delta, cloud) for delta, cloud in zip(deltas, clouds, strict=True)]
        return [
            OutOfSample.fit(delta, cloud, cloud[None], fidelity_error(cloud, delta))
            for delta, cloud in zip(deltas, clouds, strict=True)
        ]
