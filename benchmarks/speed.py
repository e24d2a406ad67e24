"""`JOFC.fit` beside scikit-learn's SMACOF on a real omnibus, then whole commands, and a first run.

The commands run beside the release that WIKIMATCH_RELEASE points to, if it is set.
"""

import os
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from benchmarks.align_speed import aligned, leads, release_command
from benchmarks.measure import WIKIMATCH, run_measured, timed
from wikimatch import JOFC
from wikimatch.embedding.classical import inner_products
from wikimatch.embedding.eigen import top_eigenpairs
from wikimatch.embedding.omnibus import omnibus_matrix, root_mean_square
from wikimatch.experiments.options import Options
from wikimatch.features.dataset import as_dataset

M, N_TRAINING = 25, 1448


def solver_against_smacof() -> None:
    dataset = as_dataset("wiki-en-fr", Options())
    training = np.sort(np.random.default_rng(0).permutation(len(dataset.ids))[:N_TRAINING])
    fitted = [condition.take(training) for condition in dataset.conditions]
    deltas = [condition.dissimilarities(condition) for condition in fitted]
    omnibus = omnibus_matrix([delta / root_mean_square(delta) for delta in deltas]).astype(np.float64)
    targets = squareform(omnibus, checks=False)

    model = JOFC(M).fit(deltas)  # loads the compiled kernel
    ours = median(timed(lambda: JOFC(M).fit(deltas))[0] for _ in range(5))
    values, vectors = top_eigenpairs(inner_products(omnibus), M)
    start = vectors * np.sqrt(values)
    theirs, (points, _) = timed(lambda: smacof(omnibus, n_components=M, init=start, n_init=1, normalized_stress=False))

    our_stress, their_stress = (np.square(pdist(x.reshape(-1, M)) - targets).sum() for x in (model.embedding_, points))
    print(f"Omnibus of {len(omnibus):,} points, m = {M}")
    print(f"  scikit-learn's smacof, its classical start not timed: {theirs:.2f} s, stress {their_stress:,.0f}")
    print(f"  the whole JOFC.fit, median of 5: {ours:.2f} s, stress {our_stress:,.0f}")
    print(f"  {theirs / ours:.0f} times as fast, at {our_stress / their_stress - 1:+.2%} stress")


def versions() -> dict[str, list[str]]:
    """Return the command that starts each version to measure."""
    if "WIKIMATCH_RELEASE" in os.environ:
        return {"the release": release_command(), "this checkout": WIKIMATCH}
    return {"this checkout": WIKIMATCH}


def commands() -> None:
    for command in ("rank", "test"):
        for version, launcher in versions().items():
            seconds, megabytes = sorted(run_measured([*launcher, command, "--m", "25"]) for _ in range(3))[1]
            print(f"{command} --m 25, {version}, median of 3: {seconds:.1f} s, {megabytes:,.0f} MB")


def first_run() -> None:
    """Time a small `align` with no compiled code, and then again with what that run has kept."""
    paths = leads(30)
    for version, launcher in versions().items():
        with TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
            first, second = (aligned(launcher, paths)[0] for _ in range(2))
        print(f"align on 30 documents a side, {version}: {first:.1f} s at first, then {second:.1f} s")


if __name__ == "__main__":
    solver_against_smacof()
    commands()
    first_run()
