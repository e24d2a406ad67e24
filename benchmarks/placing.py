"""How the rule for placing new points decides the power on the weighting paper's Gaussian model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from wikimatch import JOFC, ProcrustesMDS
from wikimatch.embedding.classical import inner_products_with_training
from wikimatch.experiments.models import Model
from wikimatch.runtime.arrays import Floats
from wikimatch.stats.power import matched_and_unmatched, power_curve

N, REPLICATES = 150, 100


def placings(placer: Any, block: Floats) -> Iterator[tuple[str, Floats]]:
    cloud = placer.own_cloud - placer.own_cloud.mean(axis=0)
    yield "wikimatch's", placer.place(block)
    yield "the exact minimum", replace(placer, penalty=0).place(block)
    yield "linear", inner_products_with_training(block, placer.mean_squares) @ np.linalg.pinv(cloud).T
    points = cloud[np.argsort(block)[:, :10]].mean(axis=1)
    for step in range(151):
        if step in (0, 3, 150):
            yield f"{step} steps from the mean of the ten nearest", points
        ratios = block / np.maximum(cdist(points, cloud), 1e-9)
        points = (ratios.sum(axis=1, keepdims=True) * points - ratios @ cloud) / N


if __name__ == "__main__":
    model, powers = (
        Model(family="gaussian", paper="weighting", p=5, q=10, r=10, a=0.01),
        defaultdict[Any, list[float]](list),
    )
    for random in map(np.random.default_rng, range(REPLICATES)):
        training, new = model.draw(N, random), model.draw(N, random)
        for name, estimator in (("jofc", JOFC(2, w=0.99)), ("pom", ProcrustesMDS(2))):
            estimator.fit([cdist(side, side) for side in training])
            sides = (placings(estimator.placers_[k], cdist(new[k], training[k]) / estimator.scales_[k]) for k in (0, 1))
            for (rule, first), (_, second) in zip(*sides, strict=True):
                powers[rule, name] += list(power_curve(*matched_and_unmatched(cdist(first, second)), np.array([0.05])))
    for (rule, name), own in sorted(powers.items()):
        print(f"{rule}, {name}: {np.mean(own):.3f} ± {np.std(own) / REPLICATES**0.5:.3f}")
