import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tests.samples import noisy_views
from wikimatch import CCA, JOFC, InputError, ProcrustesMDS
from wikimatch.experiments.options import Options
from wikimatch.features.dataset import as_dataset

every_estimator = pytest.mark.parametrize("estimator", [JOFC, ProcrustesMDS, CCA])


@pytest.fixture(scope="module")
def text():
    """Real training matrices, and blocks of new documents."""
    sides = as_dataset("handbook-en-fr-fa", Options(langs="en,fa", stem=False)).conditions
    fitted = [side.take(np.arange(100)) for side in sides]
    blocks = [each.dissimilarities(side.take(np.arange(100, 160))) for each, side in zip(fitted, sides, strict=True)]
    return [each.dissimilarities(each) for each in fitted], blocks


@pytest.mark.parametrize("estimator", [JOFC, ProcrustesMDS])
@pytest.mark.parametrize(
    ("n", "n_conditions", "m", "tolerance"),
    [(30, 2, 3, 1e-6), (30, 3, 3, 1e-6), (30, 2, 6, 1e-6), (1100, 2, 4, 1e-4)],
)
def test_euclidean_distances_are_recovered_in_and_out_of_sample(estimator, n, n_conditions, m, tolerance):
    random = np.random.default_rng(0)
    training, new = random.normal(size=(n, 3)), 2 * random.normal(size=(15, 3))
    model = estimator(m).fit([(k + 1) * cdist(training, training) for k in range(n_conditions)])
    last, scale = n_conditions - 1, model.scales_[0]
    placed = model.transform(n_conditions * cdist(new, training), condition=last)
    assert model.embedding_.shape == (n_conditions, n, m)
    across = cdist(model.embedding_[0], model.embedding_[last])
    np.testing.assert_allclose(across, cdist(training, training) / scale, atol=tolerance)
    np.testing.assert_allclose(cdist(placed, model.embedding_[0]), cdist(new, training) / scale, atol=tolerance)


def test_cca_without_a_ridge_is_textbook_cca():
    random = np.random.default_rng(0)
    first = random.normal(size=(60, 4))
    second = first @ random.normal(size=(4, 5)) + random.normal(size=(60, 5))
    model = CCA(3, ridge=0, unit_length=False).fit([cdist(first, first), cdist(second, second)])
    expected = np.sort(np.cos(subspace_angles(first - first.mean(axis=0), second - second.mean(axis=0))))[::-1]
    found = [np.corrcoef(*model.embedding_[:, :, j])[0, 1] for j in range(3)]
    np.testing.assert_allclose(found, expected[:3])
    np.testing.assert_allclose(model.transform(cdist(second, second), 1), model.embedding_[1], atol=1e-8)


def test_cca_scales_to_unit_length_only_where_length_is_noise():
    random = np.random.default_rng(0)
    directions = random.normal(size=(100, 5))
    views = [directions * random.uniform(0.1, 1, size=(100, 1)) for _ in range(2)]
    assert CCA(5).fit([cdist(view, view) for view in views]).unit_length_
    assert not CCA(2).fit(noisy_views(100, dimensions=2, noise=0.05)).unit_length_


@every_estimator
@pytest.mark.parametrize("factor", [1000, 1e-200, 1e200])
def test_the_scale_of_a_condition_changes_nothing(estimator, factor):
    first, second = noisy_views(60, noise=0.1)
    plain = estimator(4).fit([first[:50, :50], second[:50, :50]])
    scaled = estimator(4).fit([first[:50, :50], factor * second[:50, :50]])
    np.testing.assert_allclose(scaled.embedding_, plain.embedding_, atol=1e-6)
    new = second[50:, :50]
    np.testing.assert_allclose(scaled.transform(factor * new, 1), plain.transform(new, 1), atol=1e-6)


@every_estimator
def test_a_document_lands_in_the_same_place_alone_or_in_a_batch(estimator, text):
    deltas, blocks = text
    model = estimator(10).fit(deltas)
    alone = np.vstack([model.transform(row[None], condition=1) for row in blocks[1]])
    np.testing.assert_allclose(alone, model.transform(blocks[1], condition=1), atol=1e-9)


@every_estimator
def test_identical_objects_give_no_nan(estimator):
    copies = np.repeat(np.arange(4), 6)
    deltas = [delta[np.ix_(copies, copies)] for delta in noisy_views(4)]
    model = estimator(5).fit(deltas)
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(model.transform(deltas[0], 0)).all()
    np.testing.assert_allclose(model.embedding_[0, 0], model.embedding_[0, 5], atol=1e-6)


@every_estimator
def test_scikit_learn_conventions(estimator):
    deltas = noisy_views(30)
    originals = [delta.copy() for delta in deltas]
    model = estimator(n_components=2, random_state=3)
    with pytest.raises(NotFittedError):
        model.transform(deltas[0], 0)
    assert model.fit(deltas) is model
    copy = clone(model)
    assert copy.get_params() == model.get_params()
    np.testing.assert_array_equal(copy.fit_transform(deltas), model.embedding_)
    np.testing.assert_array_equal(deltas, originals)


def test_the_first_elbow_finds_the_true_dimension():
    points = np.random.default_rng(0).normal(size=(80, 10)) * np.repeat([1, 0.05], [3, 7])
    assert JOFC("elbow", elbow=1).fit([cdist(points, points)] * 2).n_components_ == 3


def changed(delta, value, *cells):
    delta = delta.copy()
    for cell in cells:
        delta[cell] = value
    return delta


GOOD = noisy_views(10)[0]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (GOOD[:, :8], "not square: it has 10 rows and 8 columns"),
        (changed(GOOD, np.nan, (2, 3), (3, 2)), r"not finite: \[2, 3\] is nan"),
        (changed(GOOD, np.inf, (2, 3), (3, 2)), "not finite"),
        (changed(GOOD, 9, (2, 3)), r"not symmetric: \[2, 3\] is 9"),
        (changed(changed(GOOD, 9, (2, 3)), 1e5, (0, 1), (1, 0)), "not symmetric"),
        (np.exp(-noisy_views(90)[0]) - np.eye(90), "holds similarities"),
        (changed(np.triu(GOOD), 1, (5, 2)), "not symmetric"),
        (np.exp(-GOOD), "holds similarities"),
        (np.corrcoef(GOOD), "holds similarities"),
        (changed(GOOD, 0.5, (4, 4)), r"diagonal of 0, but \[4, 4\]"),
        (changed(GOOD, -1, (2, 3), (3, 2)), "negative"),
        (0 * GOOD, "0 everywhere"),
        (GOOD[:8, :8], "same objects"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
    ],
)
def test_bad_matrices_are_named(bad, cause):
    with pytest.raises(InputError, match=cause):
        JOFC(2).fit([GOOD, bad])


def test_odd_dissimilarities_are_not_taken_for_similarities():
    two_sides = np.arange(30) % 2
    hops = np.where(two_sides[:, None] == two_sides, 2, 1) - 2 * np.eye(30)
    noise = np.triu(np.random.default_rng(0).random((30, 30)), 1)
    assert JOFC(2).fit([hops, noise + noise.T, noisy_views(30)[0] ** 2]).embedding_.shape == (3, 30, 2)


def test_rounding_is_forgiven():
    rounded = GOOD + 1e-6 * np.random.default_rng(0).normal(size=GOOD.shape)
    np.testing.assert_allclose(JOFC(4).fit_transform([GOOD, rounded]), JOFC(4).fit_transform([GOOD, GOOD]), atol=1e-4)


def test_bad_calls_are_named():
    with pytest.raises(InputError, match="two or more"):
        JOFC(2).fit(GOOD)
    with pytest.raises(InputError, match="Too few pairs"):
        JOFC(10).fit([GOOD, GOOD])
    model = JOFC(2).fit([GOOD, GOOD])
    with pytest.raises(InputError, match="each of the 10 training objects"):
        model.transform(GOOD[:, :5], 0)
    with pytest.raises(InputError, match="from 0 to 1"):
        model.transform(GOOD, 2)
