import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist

from tests import oracle
from tests.samples import noisy_views
from wikimatch import JOFC
from wikimatch.embedding.dimension import zhu_ghodsi
from wikimatch.embedding.eigen import approximate_top_eigenpairs
from wikimatch.embedding.stress import Anchors, stress_and_gradient
from wikimatch.experiments.options import Options
from wikimatch.features.dataset import as_dataset


@given(st.integers(2, 12), st.integers(1, 4), st.integers(0, 99))
def test_gradient_against_finite_differences(n, m, seed):
    delta = noisy_views(n, seed=seed)[0]
    points = np.random.default_rng(seed + 100).normal(size=(n, m))
    expected = approx_fprime(points.ravel(), lambda flat: oracle.raw_stress(flat.reshape(n, m), delta))
    np.testing.assert_allclose(stress_and_gradient(points, delta)[1].ravel(), expected, atol=1e-4)


def test_gradient_of_a_new_point_against_finite_differences():
    random = np.random.default_rng(0)
    anchors, point, targets = random.normal(size=(20, 3)), random.normal(size=3), random.random((1, 20))
    expected = approx_fprime(point, lambda y: ((cdist([y], anchors) - targets) ** 2).sum())
    np.testing.assert_allclose(Anchors(anchors).gradient(point[None], targets)[0], expected, atol=1e-4)


@pytest.mark.parametrize("n", [255, 256, 257, 600])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-4)])
def test_tiles_add_up_to_the_dense_result(n, dtype, tolerance):
    delta, points = noisy_views(n)[0], np.random.default_rng(1).normal(size=(n, 5))
    points -= points.mean(axis=0)
    stress, gradient = stress_and_gradient(points, delta.astype(dtype))
    assert stress == pytest.approx(oracle.raw_stress(points, delta), rel=tolerance)
    np.testing.assert_allclose(points - gradient / (2 * n), oracle.smacof(delta, points, 1), atol=tolerance)


def test_solver_reaches_the_oracles_minimum():
    deltas = noisy_views(40, dimensions=3, noise=0.1)
    omnibus = oracle.omnibus(*map(oracle.scaled, deltas))
    expected = oracle.smacof(omnibus, oracle.classical_mds(omnibus, 3), 2000)
    model = JOFC(3).fit(deltas)
    assert model.stress_ == pytest.approx(oracle.raw_stress(expected, omnibus), rel=1e-5)
    np.testing.assert_allclose(pdist(model.embedding_.reshape(80, 3)), pdist(expected), atol=2e-3)


def test_solver_is_as_good_as_the_oracle_on_text_in_float32():
    fitted = [side.take(np.arange(550)) for side in as_dataset("wiki-en-fr", Options(stem=False)).conditions]
    deltas = [side.dissimilarities(side) for side in fitted]
    omnibus = oracle.omnibus(*map(oracle.scaled, deltas))
    expected = oracle.smacof(omnibus, oracle.classical_mds(omnibus, 10), 150)
    model = JOFC(10).fit(deltas)
    assert model.stress_ == pytest.approx(oracle.raw_stress(model.embedding_.reshape(-1, 10), omnibus), rel=1e-4)
    assert model.stress_ < 1.005 * oracle.raw_stress(expected, omnibus)


def test_stress_never_rises():
    deltas = noisy_views(30, dimensions=8)
    stresses = [JOFC(2, max_iter=steps).fit(deltas).stress_ for steps in range(1, 15)]
    assert (np.diff(stresses) < 0).all()


def test_truncated_eigensolver_passes_over_large_negative_eigenvalues():
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(400, 6)))[0]
    matrix = basis * [5, 3, 1, -50, -40, -30] @ basis.T
    values, vectors = approximate_top_eigenpairs(matrix, 3, np.random.RandomState(0), depth=5)
    np.testing.assert_allclose(values, [5, 3, 1])
    np.testing.assert_allclose(np.abs(vectors.T @ basis[:, :3]), np.eye(3), atol=1e-8)


def test_elbows_lie_at_the_steps_of_a_scree():
    assert zhu_ghodsi(np.array([20, 19.5, 19, 6, 5.9, 5.8, 5.7, 1, 0.9, 0.8]), 2) == [3, 7]
    assert zhu_ghodsi(np.array([1.0]), 2) == [1]
