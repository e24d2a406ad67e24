"""jofc: joint optimisation of fidelity and commensurability."""

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.embedding.base import Dimension, ManifoldMatcher, Seed
from wikimatch.embedding.mds import raw_stress_mds
from wikimatch.embedding.omnibus import omnibus_matrix
from wikimatch.embedding.out_of_sample import OutOfSample


class JOFC(ManifoldMatcher):
    """Embed all conditions at once, by raw-stress MDS of their omnibus matrix.

    Parameters
    ----------
    n_components : int or "elbow"
        The dimension m, or Zhu and Ghodsi's choice of it.
    elbow : int
        Which elbow "elbow" takes.
    tol : float, optional
        Stop once steps lower the stress by less than this share. By default it is 1e-7 for small
        problems and loosens to 1e-3 at 3,000 points.
    max_iter : int
    random_state : int, RandomState or None
        Seeds the truncated eigensolver that large problems start from.

    Attributes
    ----------
    stress_ : float
        The raw stress of `embedding_` against the scaled omnibus, each pair counted once.
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: Dimension = 25,
        *,
        elbow: int = 2,
        tol: float | None = None,
        max_iter: int = 300,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.elbow = elbow
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def working_bytes(self, n_conditions: int, n: int) -> int:
        return 2 * 4 * (n_conditions * n) ** 2

    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats:
        points, self.stress_, self.n_iter_ = raw_stress_mds(
            omnibus_matrix(deltas), n_components, tol=self.tol, max_iter=self.max_iter, random=random
        )
        clouds = points.reshape(len(deltas), -1, n_components)
        mean_stress = self.stress_ / (len(points) * (len(points) - 1) / 2)
        # One cloud alone is off balance, and would push all of its new points the same way.
        self._out_of_sample = [
            OutOfSample(delta, cloud, clouds, mean_stress) for delta, cloud in zip(deltas, clouds, strict=True)
        ]
        return clouds

    def _place(self, to_training: Floats, condition: int) -> Floats:
        return self._out_of_sample[condition].place(to_training)
