"""The Gaussian kernel of the dissimilarities, which `auto` uses as evidence on matrices."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.subjects import auto_accuracy, split_digits
from wikimatch import Matcher
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.matching.dissimilarity.evidence import GaussianProfiles
from wikimatch.matching.evidence.base import Settings

N_KNOWN = 100
N_NEW = 20


def curved_views():
    """Return two sides that measure the same subjects through different waves, so their relation is not linear."""
    random = np.random.default_rng(0)
    subjects = random.normal(size=(N_KNOWN + N_NEW, 2))
    return [np.sin(subjects @ random.normal(size=(2, 8)) + random.uniform(0, 6, size=8)) for _ in range(2)]


def as_condition(matrix):
    return MatrixCondition("side", [str(column) for column in range(matrix.shape[1])], matrix, np.arange(len(matrix)))


def new_similarities(views, units=(1, 1)):
    """Fit the kernel on the known subjects, and return its similarities between the new subjects of the two sides."""
    distances = [unit * cdist(view, view[:N_KNOWN]) for view, unit in zip(views, units, strict=True)]
    [evidence] = GaussianProfiles.fit([as_condition(side[:N_KNOWN]) for side in distances], Settings())
    first, second = (evidence.vectors(as_condition(distances[side][N_KNOWN:]), side) for side in (0, 1))
    return first @ second.T


def test_auto_matches_the_halves_of_digits():
    assert np.mean([auto_accuracy(*split_digits(seed)) for seed in range(3)]) >= 0.31


@pytest.mark.parametrize("units", [(1e-200, 1e200), (1e6, 1)])
def test_the_units_of_the_distances_do_not_matter(units):
    views = curved_views()
    np.testing.assert_allclose(new_similarities(views, units), new_similarities(views), atol=1e-4)


def test_subjects_are_told_apart_when_most_known_ones_are_duplicates():
    views = curved_views()
    for view in views:
        view[:75] = view[0]
    is_first = new_similarities(views).argmax(axis=1) == np.arange(N_NEW)
    assert is_first.mean() >= 0.5


def test_a_side_whose_subjects_are_all_alike_gives_no_evidence():
    first, second = curved_views()
    np.testing.assert_allclose(new_similarities([first, np.zeros_like(second)]), 0, atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_a_very_distant_subject_does_not_overflow():
    views = curved_views()
    views[0][-1] = 1e100
    assert np.isfinite(new_similarities(views)).all()


def test_a_graph_gets_no_gaussian_kernel():
    graph = GraphCondition.from_edges("links", [("a", "b"), ("b", "c")], ["a", "b", "c"], "hops")
    assert GaussianProfiles.fit([as_condition(1 - np.eye(3)), graph], Settings()) == []


def test_a_saved_model_keeps_the_kernel_and_its_scores(tmp_path):
    distances = [cdist(view, view[:N_KNOWN]) for view in curved_views()]
    blocks = [side[N_KNOWN:] for side in distances]
    matcher = Matcher().fit([side[:N_KNOWN] for side in distances])
    matcher.save(tmp_path / "model")
    loaded = Matcher.load(tmp_path / "model")
    assert "Gaussian kernel" in repr(loaded)
    assert list(loaded.match(*blocks)) == list(matcher.match(*blocks))
    assert list(loaded.check_pairs(*blocks)) == list(matcher.check_pairs(*blocks))
