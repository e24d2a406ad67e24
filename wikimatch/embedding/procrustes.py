"""p∘m: multidimensional scaling of each condition, then Procrustes rotation."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from wikimatch.arrays import Floats
from wikimatch.embedding.base import Dimension, ManifoldMatcher, Seed
from wikimatch.embedding.mds import raw_stress_mds
from wikimatch.embedding.out_of_sample import OutOfSample

_MAX_ROUNDS = 100


def generalized_procrustes(clouds: Floats) -> Floats:
    """Rotate K centred clouds of shape (n, m) to lie closest together, in the frame of the first.

    Each in turn is fitted to the sum of the others. For two clouds one such step is exact.
    """
    rotated = np.array([cloud @ orthogonal_procrustes(cloud, clouds[0])[0] for cloud in clouds])
    for _ in range(_MAX_ROUNDS):
        before = rotated.copy()
        for k, cloud in enumerate(clouds):
            rotated[k] = cloud @ orthogonal_procrustes(cloud, rotated.sum(axis=0) - rotated[k])[0]
        if np.allclose(rotated, before, rtol=0, atol=1e-9):
            break
    return rotated @ orthogonal_procrustes(rotated[0], clouds[0])[0]


class ProcrustesMDS(ManifoldMatcher):
    """Embed each condition alone by raw-stress MDS, then rotate the embeddings onto each other.

    The parameters are those of `JOFC`.

    Attributes
    ----------
    stress_ : float
        The sum of the conditions' raw stresses.
    n_iter_ : int
        The most steps that a condition took.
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
        return 2 * 4 * n**2

    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats:
        solutions = [
            raw_stress_mds(delta, n_components, tol=self.tol, max_iter=self.max_iter, random=random) for delta in deltas
        ]
        self.stress_ = sum(solution.stress for solution in solutions)
        self.n_iter_ = max(solution.n_iter for solution in solutions)
        clouds = generalized_procrustes(np.array([solution.points for solution in solutions]))
        n_pairs = len(deltas[0]) * (len(deltas[0]) - 1) / 2
        self._out_of_sample = [
            OutOfSample(delta, cloud, cloud[None], solution.stress / n_pairs)
            for delta, cloud, solution in zip(deltas, clouds, solutions, strict=True)
        ]
        return clouds

    def _place(self, to_training: Floats, condition: int) -> Floats:
        return self._out_of_sample[condition].place(to_training)
