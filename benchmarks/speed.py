"""`JOFC.fit` beside scikit-learn's SMACOF on a real omnibus, then whole commands."""

from statistics import median

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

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


def commands() -> None:
    for command in ("rank", "test"):
        seconds, megabytes = sorted(run_measured([*WIKIMATCH, command, "--m", "25"]) for _ in range(3))[1]
        print(f"wikimatch {command} --m 25, median of 3: {seconds:.1f} s, {megabytes:,.0f} MB")


if __name__ == "__main__":
    solver_against_smacof()
    commands()
