"""p∘m: multidimensional scaling of each condition, then Procrustes rotation."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from wikimatch.embedding.scaling import ScalingMatcher
from wikimatch.runtime.arrays import Floats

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


class ProcrustesMDS(ScalingMatcher):
    """Embed each condition alone, then rotate the embeddings onto each other.

    The parameters are those of `ScalingMatcher`. `stress_` is the sum over the conditions.
    """

    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats:
        solver = self._solver(n_components, random)
        solutions = [self._scale(delta, solver) for delta in deltas]
        self.stress_ = sum(solution.stress for solution in solutions)
        self.n_iter_ = max(solution.n_iter for solution in solutions)
        clouds = generalized_procrustes(np.array([solution.points for solution in solutions]))
        self.placers_ = self._against_own_cloud(deltas, clouds)
        return clouds
