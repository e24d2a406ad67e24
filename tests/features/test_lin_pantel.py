from math import log

import numpy as np
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from wikimatch import Document, LinPantel
from wikimatch.features.text import TextCondition

COUNTS = sparse.csr_matrix([[2, 1, 0, 0], [0, 5, 1, 0]])


def test_worked_example():
    # N = 9, the documents' lengths are 3 and 6, and the words' totals are 2, 6 and 1.
    expected = [
        [log(3) * 2 / 3 * 2 / 3, log(1 / 2) * 1 / 2 * 3 / 4, 0, 0],
        [0, log(5 / 4) * 5 / 6 * 6 / 7, log(3 / 2) * 1 / 2 * 1 / 2, 0],
    ]
    weights = LinPantel().fit_transform(COUNTS)
    assert sparse.issparse(weights)
    np.testing.assert_allclose(weights.toarray(), expected)


def test_totals_are_frozen_and_unseen_words_ignored():
    weights = LinPantel().fit(COUNTS).transform([[1, 0, 0, 7], [0, 0, 0, 3]]).toarray()
    np.testing.assert_allclose(weights, [[log(9 / 2) * 1 / 2 * 1 / 2, 0, 0, 0], [0, 0, 0, 0]])


@parametrize_with_checks([LinPantel()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_cosine_dissimilarity_and_unmatchable_documents():
    text = TextCondition.of("xx", [Document("", "xx", text) for text in ("a a b", "b b b b b c", "a b a", "z")])
    fitted, new = text.take(np.array([0, 1])), text.take(np.array([2, 3]))
    first, second = LinPantel().fit_transform(COUNTS).toarray()
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    np.testing.assert_allclose(fitted.dissimilarities(new), [[0, 1 - cosine], [1, 1]], atol=1e-12)
    assert fitted.matchable(new).tolist() == [True, False]
