import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from scripts.trial_alignments import measurements_of_scores
from wikimatch.alignment.features import PairFeatures
from wikimatch.alignment.prior import built_in_prior
from wikimatch.matching.training import Strengths, fit_weights, with_hard_negatives
from wikimatch.stats.neighbours import Neighbours, best_in_rows, merged
from wikimatch.stats.pairing import at_precision
from wikimatch.words.spellings import consonants

score_matrices = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(-9, 9))


@given(score_matrices, st.integers(1, 5), st.integers(1, 4))
def test_neighbours_from_blocks_are_those_of_the_whole(scores, count, size):
    found = None
    for first in range(0, scores.shape[1], size):
        block = best_in_rows(scores[:, first : first + size], count)
        found = merged(found, Neighbours(block.positions + first, block.scores), count)
    np.testing.assert_array_equal(found.scores, -np.sort(-scores)[:, :count])
    np.testing.assert_array_equal(found.scores, np.take_along_axis(scores, found.positions, axis=1))


@given(score_matrices)
def test_proposals_are_one_to_one_and_look_the_same_from_either_side(scores):
    scores = scores + np.random.default_rng(0).random(scores.shape)  # no ties
    features = []
    for side, matrix in enumerate((scores, scores.T)):
        measurements = measurements_of_scores(matrix, np.arange(9), np.arange(-9, 0))
        pairs = measurements.proposed.proposals.pairs
        assert len(set(pairs.left)) == len(set(pairs.right)) == len(pairs.left) > 0
        columns = PairFeatures(measurements).of(measurements.proposed).values()
        features.append(np.column_stack(list(columns))[np.argsort(pairs.side(side))])
    assert np.isfinite(features[0]).all()
    np.testing.assert_allclose(*features, atol=1e-9)


@pytest.mark.parametrize(("shape", "n_true"), [((400, 400), 200), ((400, 400), 20), ((60, 1200), 30)])
def test_precision_holds_however_rare_true_pairs_are(shape, n_true):
    """On scores alone, as for matrices."""
    random, right, reported = np.random.default_rng(0), 0, 0
    matched, unmatched = np.sort(random.normal(12, 4, 500)), np.sort(random.gumbel(size=50_000))
    for _ in range(40):
        scores = random.gumbel(size=shape)
        scores[range(n_true), range(n_true)] = random.normal(12, 4, n_true)
        measurements = measurements_of_scores(scores, matched, unmatched)
        probabilities = built_in_prior().classifier.judge(measurements).probabilities
        pairs = at_precision(measurements.proposed.proposals.pairs._replace(values=probabilities), 0.9)
        right += np.sum((pairs.left == pairs.right) & (pairs.left < n_true))
        reported += len(pairs.left)
    assert right >= 0.9 * reported
    assert right >= 0.2 * 40 * n_true


def test_fusion_drops_evidence_that_is_only_noise():
    random, none = np.random.default_rng(0), np.zeros(200)
    channels = [
        Strengths(scale * (random.normal(size=(200, 200)) + gain * np.eye(200)), none, none)
        for gain, scale in ((3, 1), (0, 100))
    ]
    useful, noise = fit_weights([with_hard_negatives(channels)], np.zeros(2, bool), np.zeros(2))[0]
    assert useful == pytest.approx(3, rel=0.3)
    assert 100 * noise < 0.1 * useful


def test_names_keep_their_consonants_across_scripts():
    assert consonants(["berlin", "برلین", "", "1100", "берлин", "nice"]) == ["brln", "brln", "", "1100", "brln", "ns"]
