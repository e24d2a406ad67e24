import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from scipy.stats import beta, norm, rankdata

from wikimatch.stats.intervals import bootstrap_weights, interval, mean_interval, prior_weights
from wikimatch.stats.power import matched_and_unmatched, power_curve, resampled_power, tuple_distances
from wikimatch.stats.ranks import rank_metrics, true_match_ranks
from wikimatch.stats.splits import draw_split

tied_distances = st.integers(2, 25).flatmap(lambda z: arrays(float, (z, z), elements=st.integers(0, 9)))


@given(tied_distances)
def test_a_tie_counts_against_the_true_match(distances):
    assert true_match_ranks(distances).tolist() == np.diag(rankdata(distances, "max", axis=1)).tolist()


def test_rank_metrics_worked_example():
    metrics = rank_metrics(np.array([1, 1, 4, 20]), np.array([1, 2, 1, 1]), np.arange(4), np.ones((1, 4)))
    expected = {"p_at_1": 0.5, "p_at_10": 0.75, "mrr": 0.575, "mutual": 0.25, "median_rank": 2.5}
    assert {name: values[0] for name, values in metrics.items()} == pytest.approx(expected)


def test_power_worked_example():
    # With 19 matched distances, α = 0.05 takes the largest as critical value, and α = 0.5 the tenth.
    curve = power_curve(np.arange(1.0, 20), np.array([5, 10, 19, 25.0]), np.array([0.01, 0.05, 0.5]))
    assert curve.tolist() == [0, 0.25, 0.5]


@given(tied_distances, st.floats(0.01, 0.99))
def test_unit_weights_give_the_plain_power(distances, alpha):
    expected = power_curve(*matched_and_unmatched(distances), np.array([alpha]))
    assert resampled_power(distances, alpha, np.ones((1, len(distances))), np.zeros((1, 2))) == pytest.approx(expected)


def test_the_test_keeps_its_level_on_few_pairs():
    random = np.random.default_rng(0)
    sizes = [power_curve(random.random(19), random.random(50), np.array([0.05])) for _ in range(3000)]
    assert np.mean(sizes) == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize("z", [19, 40, 150])
def test_power_intervals_cover(z):
    random, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(100):
        distances = random.normal(3, size=(z, z))
        np.fill_diagonal(distances, random.normal(size=z))
        low, high = interval(resampled_power(distances, 0.05, bootstrap_weights(z, random), prior_weights(random)))
        covered += low <= norm.sf(norm.ppf(0.95) - 3) <= high
        widths.append(high - low)
    assert covered >= 90
    assert z < 150 or np.mean(widths) < 0.2


@pytest.mark.parametrize("noise", ["standard_normal", "standard_exponential"])
def test_a_high_power_from_few_pairs_has_a_useful_interval_that_covers(noise):
    random, z, shift = np.random.default_rng(0), 61, {"standard_normal": 5, "standard_exponential": 6}[noise]
    truth = norm.sf((norm.ppf(0.95) if noise == "standard_normal" else np.log(20)) - shift)
    found = []
    for _ in range(100):
        distances = random.normal(shift, size=(z, z))
        np.fill_diagonal(distances, getattr(random, noise)(z))
        found.append(interval(resampled_power(distances, 0.05, bootstrap_weights(z, random), prior_weights(random))))
    low, high = np.transpose(found)
    assert np.mean((low <= truth) & (truth <= np.ceil(1000 * high) / 1000)) >= 0.9  # as it is printed
    assert np.median(low) > (0.9 if noise == "standard_normal" else 0.6)


def test_equal_replicates_still_give_an_interval():
    assert mean_interval(np.ones(4), 0, 100) == pytest.approx((0.9905, 1), abs=0.001)
    assert np.diff(mean_interval(np.zeros(4), -1, 100)) > 0.005


@pytest.mark.parametrize("hits", [0, 12, 40])
def test_the_interval_of_a_share_is_jeffreys(hits):
    random = np.random.default_rng(0)
    ranks = np.array([1] * hits + [2] * (40 - hits) + [1, 40])
    weights = np.hstack([bootstrap_weights(40, random), prior_weights(random)])
    expected = beta(hits + 0.5, 40 - hits + 0.5).interval(0.95)
    assert interval(rank_metrics(ranks, ranks, np.arange(42), weights)["p_at_1"]) == pytest.approx(expected, abs=0.015)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 20), st.integers(0, 99))
def test_splits_do_not_overlap(n_training, n_held_out, spare, seed):
    split = draw_split(n_training + n_held_out + spare, n_held_out, n_training, np.random.default_rng(seed))
    assert (len(split.training), len(split.held_out)) == (n_training, n_held_out)
    assert len({*split.training, *split.held_out}) == n_training + n_held_out


def test_tuple_distances_against_their_definition():
    points = np.random.default_rng(0).normal(size=(3, 5, 2))
    found = tuple_distances({(a, b): cdist(points[a], points[b]) for a, b in ((1, 0), (2, 0), (2, 1))}, 3)
    for i, j in np.ndindex(5, 5):
        members = [points[k, j if k == (i + j) % 3 else i] for k in range(3)]
        assert found[i, j] == pytest.approx(np.sqrt(np.mean(pdist(members) ** 2)))
