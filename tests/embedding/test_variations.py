"""Weighted jofc, and the variations that the 2013 paper proposes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist, pdist

from tests import oracle
from tests.samples import noisy_views
from wikimatch import CCA, JOFC, InputError, ProcrustesMDS, ThreeWayMDS, alpha_divergence, hellinger
from wikimatch.embedding.canonical import _canonical_directions
from wikimatch.embedding.procrustes import generalized_procrustes
from wikimatch.embedding.weighted import WeightedStress

N = 25
DELTAS = noisy_views(N, dimensions=3, noise=0.15)
FIRST, SECOND = map(oracle.scaled, DELTAS)


def dense_problem(deltas, w):
    """The omnibus and weights that weighted jofc never forms."""
    own, n = np.eye(len(deltas)), len(deltas[0])
    omnibus = sum(np.kron(np.diag(row), delta) for row, delta in zip(own, deltas, strict=True))
    return omnibus, (1 - w) * np.kron(own, 1 - np.eye(n)) + w * np.kron(1 - own, np.eye(n))


def shape_of(model):
    return pdist(np.concatenate(model.embedding_))


@given(st.integers(2, 4), st.floats(0.01, 0.999), st.integers(0, 99))
def test_the_weighted_step_equals_the_dense_one(n_conditions, w, seed):
    deltas = noisy_views(8, n_conditions=n_conditions, seed=seed)
    clouds = np.random.default_rng(seed).normal(size=(n_conditions, 8, 2))
    clouds -= clouds.mean(axis=1, keepdims=True)
    objective = WeightedStress(deltas, np.full(8, w / (1 - w)), np.zeros(8))
    stress, gradient = objective(clouds)
    omnibus, weights = dense_problem(deltas, w)
    assert (1 - w) * stress == pytest.approx(oracle.raw_stress(np.concatenate(clouds), omnibus, weights))
    expected = oracle.smacof(omnibus, np.concatenate(clouds), 1, weights)
    np.testing.assert_allclose(np.concatenate(clouds - objective.guttman(gradient)), expected, atol=1e-8)


def test_weighted_gradient_with_doubtful_pairs_against_finite_differences():
    random = np.random.default_rng(0)
    objective, clouds = WeightedStress(DELTAS, random.random(N), random.random(N)), random.normal(size=(2, N, 2))
    expected = approx_fprime(clouds.ravel(), lambda flat: objective(flat.reshape(clouds.shape))[0])
    np.testing.assert_allclose(objective(clouds)[1].ravel(), expected, atol=1e-3)


@pytest.mark.parametrize(("w", "limit"), [(1e-7, ProcrustesMDS), (1 - 1e-7, ThreeWayMDS)])
def test_the_ends_of_w_are_pom_and_three_way_scaling(w, limit):
    np.testing.assert_allclose(shape_of(JOFC(3, w=w).fit(DELTAS)), shape_of(limit(3).fit(DELTAS)), atol=1e-3)


def test_w_trades_fidelity_for_commensurability():
    models = [JOFC(3, w=w).fit(DELTAS) for w in (0.1, 0.5, 0.9, 0.99)]
    assert (np.diff([model.fidelity_error_.sum() for model in models]) > 0).all()
    assert (np.diff([model.commensurability_error_[0, 1] for model in models]) < 0).all()


def test_any_weight_matrix_reaches_the_same_minimum_as_w():
    weights = dense_problem([FIRST, SECOND], 0.8)[1]
    dense, tuned = JOFC(3, tol=1e-12).fit(DELTAS, weights=weights), JOFC(3, w=0.8, tol=1e-12).fit(DELTAS)
    assert dense.stress_ == pytest.approx(tuned.stress_, rel=1e-6)
    placed = [cdist(model.transform(DELTAS[0][:5], 0), model.embedding_[1]) for model in (dense, tuned)]
    np.testing.assert_allclose(*placed, atol=1e-3)
    assert JOFC(3, between="missing").fit(DELTAS).w_ == 0.5


@pytest.mark.parametrize(
    ("parameters", "between"),
    [
        ({"mix": 0.2}, 0.2 * FIRST + 0.8 * SECOND),
        ({"between": "rms", "mix": 0.7}, np.sqrt(0.7 * FIRST**2 + 0.3 * SECOND**2)),
    ],
)
def test_imputations_and_a_diagonal(parameters, between):
    between = between + 0.1 * np.eye(N)
    omnibus = np.block([[FIRST, between], [between, SECOND]])
    model = JOFC(3, **parameters).fit(DELTAS, pair_dissimilarities=0.1)
    points = np.concatenate(model.embedding_)
    assert model.stress_ == pytest.approx(oracle.raw_stress(points, omnibus))
    np.testing.assert_allclose(oracle.smacof(omnibus, points, 1), points, atol=1e-3)


@pytest.mark.parametrize("w", [None, 0.9])
def test_pairs_of_no_weight_may_be_wrong(w):
    points = np.random.default_rng(0).normal(size=(N, 3))
    swapped = points[[1, 0, *range(2, N)]]
    deltas, trust = [cdist(points, points), cdist(swapped, swapped)], np.arange(N) >= 2
    assert JOFC(3, w=w).fit(deltas).fidelity_error_.max() > 1e-5
    assert JOFC(3, w=w).fit(deltas, pair_weights=trust).fidelity_error_.max() < 1e-8


@pytest.mark.parametrize("model", [JOFC(3), JOFC(3, w=0.9), ProcrustesMDS(3), ThreeWayMDS(3)], ids=str)
def test_missing_dissimilarities_are_recovered(model):
    random = np.random.default_rng(0)
    whole = cdist(*[random.normal(size=(50, 3))] * 2)
    holes = [np.triu(random.random(whole.shape) < 0.25, 1) for _ in range(2)]
    gappy = [np.where(hole | hole.T, np.nan, whole) for hole in holes]
    gappy[1] = np.where(np.isnan(gappy[0]) != np.isnan(gappy[1]), gappy[0], gappy[1])  # one scale for both
    model.set_params(allow_missing=True).fit([delta[:40, :40] for delta in gappy])
    placed = np.vstack([model.embedding_[0], model.transform(gappy[1][40:, :40], 1)])
    np.testing.assert_allclose(cdist(placed, placed) * model.scales_[0], whole, atol=1e-3)


def test_classical_scaling_and_its_out_of_sample_formula():
    deltas = noisy_views(N + 1, dimensions=5)
    model = ProcrustesMDS(2, mds="classical").fit([delta[:N, :N] for delta in deltas])
    delta, points = deltas[0] / model.scales_[0], model.embedding_[0]
    np.testing.assert_allclose(pdist(points), pdist(oracle.classical_mds(delta[:N, :N], 2)), atol=1e-8)
    centring = np.eye(N + 1) - np.append(np.full(N, 1 / N), 0)
    gram = -0.5 * centring @ delta**2 @ centring.T
    best = minimize(lambda y: 2 * np.sum((gram[N, :N] - points @ y) ** 2) + (gram[N, N] - y @ y) ** 2, [0.1, 0.1])
    np.testing.assert_allclose(model.transform(deltas[0][N:, :N], 0)[0], best.x, atol=1e-5)


@pytest.mark.parametrize("model", [JOFC(3, mds="classical"), JOFC(3, w=0.7), JOFC(3, between="rms")], ids=str)
def test_variations_are_exact_on_euclidean_data(model):
    whole = cdist(*[np.random.default_rng(0).normal(size=(30, 3))] * 2)
    placed = model.fit([whole[:N, :N]] * 2).transform(whole[N:, :N], 1)
    np.testing.assert_allclose(cdist(placed, model.embedding_[0]) * model.scales_[0], whole[N:, :N], atol=1e-6)


def test_imputing_from_the_pair_halves_its_distance():
    first, second = noisy_views(70, dimensions=2, noise=0.05)
    model = JOFC(2).fit([first[:50, :50], second[:50, :50]])
    blocks = first[50:, :50], second[50:, :50]
    alone = np.linalg.norm(model.transform(blocks[0], 0) - model.transform(blocks[1], 1), axis=1)
    paired = np.linalg.norm(np.subtract(*model.transform_pairs(*blocks)), axis=1)
    assert np.median(paired / alone) == pytest.approx(0.5, abs=0.05)


def test_placing_jointly_fits_the_new_objects_to_each_other():
    deltas = noisy_views(60, dimensions=6)
    model = JOFC(2).fit([delta[:20, :20] for delta in deltas])
    block, among = deltas[0][20:, :20], deltas[0][20:, 20:]
    alone, jointly = model.transform(block, 0), model.transform_jointly(block, among, 0)
    assert oracle.raw_stress(jointly, among / model.scales_[0]) < 0.9 * oracle.raw_stress(
        alone, among / model.scales_[0]
    )
    np.testing.assert_allclose(model.transform_jointly(block[:1], [[0]], 0), alone[:1], atol=1e-4)


@pytest.mark.parametrize("model", [JOFC(2), ProcrustesMDS(2), CCA(2), ThreeWayMDS(2)], ids=str)
def test_the_three_errors_follow_their_definitions(model):
    first, second = model.fit_transform(DELTAS)
    off = ~np.eye(N, dtype=bool)
    assert model.fidelity_error_[1] == pytest.approx(np.mean((cdist(second, second) - SECOND)[off] ** 2))
    assert model.commensurability_error_[0, 1] == pytest.approx(np.mean(np.diag(cdist(first, second)) ** 2))
    assert model.separability_error_[1, 0] == pytest.approx(
        np.mean((cdist(first, second) - (FIRST + SECOND) / 2)[off] ** 2)
    )


def test_two_conditions_are_a_case_of_the_general_code():
    random = np.random.default_rng(0)
    clouds = random.normal(size=(2, 20, 3))
    left, _, right = np.linalg.svd(clouds[1].T @ clouds[0])
    np.testing.assert_allclose(generalized_procrustes(clouds), [clouds[0], clouds[1] @ left @ right], atol=1e-9)

    cross = random.normal(size=(5, 4))
    two = _canonical_directions({(0, 1): cross}, [5, 4], 2)
    with_an_unrelated_third = _canonical_directions({(0, 1): cross}, [5, 4, 3], 2)
    np.testing.assert_allclose(2 * with_an_unrelated_third[0], two[0])
    for general, special in zip(with_an_unrelated_third[1], two[1], strict=False):
        np.testing.assert_allclose(np.diag(cdist(general.T, special.T, "cosine")) % 2, 0, atol=1e-9)


def test_generalised_procrustes_undoes_rotations():
    random = np.random.default_rng(0)
    cloud = random.normal(size=(20, 3))
    turned = np.array([cloud, *(cloud @ np.linalg.qr(random.normal(size=(3, 3)))[0] for _ in range(3))])
    np.testing.assert_allclose(generalized_procrustes(turned), [cloud] * 4, atol=1e-9)


def test_the_papers_cca_has_unit_variance_and_keeps_its_rank():
    deltas = noisy_views(40, dimensions=6)
    np.testing.assert_allclose(CCA.paper(2).fit_transform(deltas).std(axis=1), 1)
    variates = CCA.paper(2, rank=2).fit_transform(deltas)[0]
    assert np.linalg.lstsq(oracle.classical_mds(deltas[0], 2), variates)[1].max() < 1e-12


def test_settings_chosen_inside_the_training_set():
    assert JOFC("auto").fit(noisy_views(80, dimensions=8, noise=0.5)).n_components_ >= 5
    # With too few dimensions, conditions embedded apart keep different ones.
    assert JOFC(2, w="auto").fit(noisy_views(80, dimensions=5, noise=0.3)).w_ > 0.6


def test_divergences_against_their_formulas():
    p, q = np.array([0.5, 0.5, 0]), np.array([0.1, 0.6, 0.3])
    distances = hellinger([2 * p, q], [q])
    np.testing.assert_allclose(distances, [[np.linalg.norm(np.sqrt(p) - np.sqrt(q)) / np.sqrt(2)], [0]])
    both_ways = (2 - p**0.2 @ q**0.8 - q**0.2 @ p**0.8) / (0.2 * 0.8)
    assert alpha_divergence([p], [q], 0.2) ** 2 == pytest.approx(both_ways / 2)


def without(weights, point):
    weights = weights.copy()
    weights[point] = weights[:, point] = 0
    return weights


ONES = np.ones((2 * N, 2 * N))


@pytest.mark.parametrize(
    ("parameters", "details", "cause"),
    [
        *(({"w": w}, {}, "strictly between 0 and 1") for w in (0, 1, -0.5, 2, np.nan, "high")),
        ({}, {"weights": -ONES}, "must not be negative"),
        ({}, {"pair_weights": -1}, "must not be negative"),
        ({}, {"weights": without(ONES, N + 3)}, "object 3 of condition 1 unconnected"),
        ({}, {"weights": np.kron(np.eye(2), np.ones((N, N)))}, "2 groups"),
        ({"w": 0.5}, {"pair_weights": 0}, "unconnected"),
        ({}, {"weights": np.triu(ONES)}, "symmetric"),
        ({}, {"weights": ONES[:N]}, "omnibus's shape"),
        ({}, {"pair_weights": [1, 2]}, "one for each of the 25"),
        ({"w": 0.5}, {"weights": ONES}, "do not apply"),
        ({"w": 0.5, "mds": "classical"}, {}, "takes no weights"),
        ({"mix": 2}, {}, "from 0 to 1"),
    ],
)
def test_bad_weights_are_named(parameters, details, cause):
    with pytest.raises(InputError, match=cause):
        JOFC(2, **parameters).fit(DELTAS, **details)


def test_an_object_with_nothing_known_is_named():
    gappy = DELTAS[0].copy()
    gappy[4] = gappy[:, 4] = np.nan
    with pytest.raises(InputError, match="leave object 4 unconnected"):
        JOFC(2, allow_missing=True).fit([gappy, DELTAS[1]])


def test_an_entry_of_no_weight_can_hold_anything():
    weights, spoilt = ONES.copy(), DELTAS[0].copy()
    weights[0, 1] = weights[1, 0] = 0
    spoilt[0, 1] = spoilt[1, 0] = 999
    models = [JOFC(3).fit([first, DELTAS[1]], weights=weights) for first in (DELTAS[0], spoilt)]
    np.testing.assert_array_equal(*(model.transform(DELTAS[0][5:], 0) for model in models))
