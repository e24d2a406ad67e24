"""Three-way multidimensional scaling, the identity model."""

import numpy as np

from wikimatch.embedding.mds import split_missing
from wikimatch.embedding.omnibus import mean_matrix
from wikimatch.embedding.scaling import ScalingMatcher
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.runtime.arrays import Floats


class ThreeWayMDS(ScalingMatcher):
    """One configuration for all conditions, with the least summed stress. It is jofc as w goes to 1.

    The parameters are those of `ScalingMatcher`.
    """

    def _embed(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> Floats:
        # But for a constant, the summed stress is the stress against the mean.
        mean, counts = mean_matrix(deltas)
        points, _, self.n_iter_ = self._scale(mean, self._solver(n_components, random), counts)
        self.stress_ = sum(stress_and_gradient(points, *split_missing(delta))[0] for delta in deltas)
        clouds = np.array([points] * len(deltas))
        self.placers_ = self._against_own_cloud(deltas, clouds)
        return clouds
