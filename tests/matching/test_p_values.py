"""P-values, their adjustment, and the permutation test."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from benchmarks.subjects import MODELS, p_values
from tests.samples import noisy_views
from wikimatch import evaluate_relatedness
from wikimatch.stats.p_values import ADJUSTMENTS, adjusted, fewest_to_reject, lower_tail, upper_tail


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=20), st.integers(-6, 6))
def test_a_p_value_counts_the_pair_itself_and_its_ties(held_out, score):
    known, new = np.sort(held_out).astype(float), np.array([score * (1 - 1e-9 * (np.median(np.abs(held_out)) > 0))])
    everyone = np.append(known, score)
    assert lower_tail(new, known) == pytest.approx(np.mean(everyone <= score))
    assert upper_tail(new, known) == pytest.approx(np.mean(everyone >= score))


@pytest.mark.parametrize(
    ("adjustment", "expected"),  # from R's p.adjust
    [
        ("bh", [0.05, 0.02, 0.05, 0.6, 0.025]),
        ("by", [0.11416667, 0.04566667, 0.11416667, 1, 0.05708333]),
        ("holm", [0.09, 0.02, 0.09, 0.6, 0.04]),
    ],
)
def test_adjustments(adjustment, expected):
    assert adjusted(np.array([0.04, 0.004, 0.03, 0.6, 0.01]), adjustment) == pytest.approx(expected)


@given(st.integers(12, 400), st.integers(1, 50), st.sampled_from(list(ADJUSTMENTS)))
def test_how_many_tests_must_reach_the_floor(n_pairs, n_tests, adjustment):
    floor = 1 / (n_pairs + 1)
    enough = [
        count
        for count in range(1, n_tests + 1)
        if adjusted(np.array([floor] * count + [1] * (n_tests - count)), adjustment).min() <= 0.05
    ]
    assert fewest_to_reject(floor, n_tests, adjustment, 0.05) == min(enough, default=None)


@pytest.mark.parametrize(
    ("method", "model"), [("auto", "wide"), ("cca", "wide"), ("jofc", "dirichlet"), ("pom", "dirichlet")]
)
def test_both_p_values_are_uniform_under_their_own_null(method, model):
    """With 100 subjects of 110 dimensions, a scorer trained on them all would fail this."""
    fits = np.array(
        [p_values(replace(MODELS[model], r=MODELS[model].r * 2), method, seed, 100, 150) for seed in range(20)]
    )
    for null in (0, 1):
        own, other = fits[:, null, null].ravel(), fits[:, 1 - null, null]
        assert kstest(own, "uniform").statistic < 0.06
        assert np.mean(own <= 0.1) == pytest.approx(0.1, abs=0.03)
        assert np.mean(other <= 0.1) > 0.8


def test_the_permutation_test_is_uniform_without_a_relation():
    def p_value(seed):
        first, second = (noisy_views(20, seed=own)[0] for own in (seed, 1000 + seed))
        return evaluate_relatedness(first, second, permutations=99, seed=seed)[0].p_value

    assert kstest(list(map(p_value, range(300))), "uniform").pvalue > 0.01


def test_the_permutation_test_finds_a_relation_that_is_not_monotone_in_any_units():
    x = np.random.default_rng(0).uniform(-1, 1, size=(80, 1))
    [plain], [scaled] = (evaluate_relatedness([cdist(x, x), unit * cdist(x**2, x**2)]) for unit in (1, 1e200))
    assert plain.p_value == plain.smallest_p == 0.001
    assert scaled.distance_correlation == pytest.approx(plain.distance_correlation)
    assert evaluate_relatedness([cdist(x, x), 2 * cdist(x, x)], sample=30)[0].distance_correlation == pytest.approx(1)
    assert evaluate_relatedness([cdist(x, x), 1 - np.eye(80)])[0].p_value == 1


def test_with_few_subjects_the_permutation_test_is_exact():
    first, second = noisy_views(5, noise=1)
    tests = [evaluate_relatedness(first, second[np.ix_(order, order)])[0] for order in permutations(range(5))]
    assert sorted(each.p_value for each in tests) == pytest.approx(np.arange(1, 121) / 120)
    assert tests[0].smallest_p == 1 / 120
