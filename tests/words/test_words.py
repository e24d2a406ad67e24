"""Bags of words, tf-idf and the products between rows, against plain definitions."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from sklearn.preprocessing import normalize

from wikimatch import tokenize
from wikimatch.embedding.ridge import KernelRidge
from wikimatch.stats.products import largest_in_rows, paired_products, sparse_products
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import Terms, TfIdf

texts = st.lists(st.text("abé1 ", max_size=20), min_size=1, max_size=6)
matrices = arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(0, 50))


@given(texts)
def test_a_bag_has_each_word_with_its_count_and_first_position(documents):
    bags = Bags.of(documents).take(np.arange(len(documents))[::-1]).pruned()
    for row, tokens in enumerate(tokenize(text, "") for text in reversed(documents)):
        assert list(zip(bags.words_of(row), bags.counts[bags.entries(row)], strict=True)) == [*Counter(tokens).items()]
        assert bags.positions[bags.entries(row)].tolist() == [tokens.index(word) for word in bags.words_of(row)]
        assert bags.sums(bags.counts)[row] == len(tokens)


@given(texts)
def test_hashed_tfidf_gives_the_cosines_of_the_plain_definition(documents):
    counts = [
        Counter(f" {w} "[i : i + n] for w in tokenize(text, "") for n in (3, 4) for i in range(len(w) + 3 - n))
        for text in documents
    ]
    terms = sorted(set().union(*counts))
    plain = np.array([[own[term] for term in terms] + [0] for own in counts])
    weighted = normalize(np.log1p(plain) * np.log((len(plain) + 1) / ((plain > 0).sum(axis=0) + 1)))
    bags = Bags.of(documents)
    vectors = TfIdf.fit(Terms("as_written", 3, 4), [bags], slack=6).vectors(bags)
    np.testing.assert_allclose((vectors @ vectors.T).toarray(), weighted @ weighted.T, atol=1e-5)


@given(matrices, st.integers(1, 9))
def test_pruning_keeps_the_largest_entries(matrix, count):
    matrix = matrix + np.arange(matrix.shape[1], dtype=np.float32) / 100  # no ties
    expected = np.where(np.argsort(np.argsort(-matrix)) < count, matrix, 0)
    for given_as in (np.array, sparse.csr_matrix):
        np.testing.assert_array_equal(largest_in_rows(given_as(matrix), count).toarray(), expected)


@given(matrices)
def test_paired_products_are_entries_of_the_whole_product(matrix):
    rows, others = np.random.default_rng(0).integers(len(matrix), size=(2, 20))
    for each in (matrix, sparse.csr_matrix(matrix)):
        np.testing.assert_allclose(paired_products(each, rows, each, others), (matrix @ matrix.T)[rows, others])


@given(matrices, st.none() | st.integers(1, 9))
def test_a_sparse_product_keeps_the_largest_positive_entries_of_each_row(matrix, count):
    second = (matrix.T % 7 - 2) * (matrix.T > 0)
    whole = matrix @ second
    product = sparse_products(sparse.csr_matrix(matrix), sparse.csr_matrix(second), count).toarray()
    np.testing.assert_array_equal(product, whole * (product != 0))
    for kept, row in zip(product, whole, strict=True):
        assert sorted(kept[kept != 0], reverse=True) == sorted(row[row > 0], reverse=True)[:count]


def test_the_ridge_has_the_direction_of_the_exact_solution_and_can_leave_one_out():
    points = np.random.default_rng(0).normal(size=(41, 6)).astype(np.float32)
    kernel, new, centring = points[:40] @ points[:40].T, points[40:] @ points[:40].T, np.eye(40) - 1 / 40
    ridge = KernelRidge.fit(aslinearoperator(kernel), np.diag(kernel), rank=10, ridge=2, seed=0)
    exact = np.linalg.solve(centring @ kernel @ centring + 2 * np.eye(40), centring @ (new - ridge.means).T)
    np.testing.assert_allclose(normalize(ridge.coefficients(new.copy())), normalize(exact.T), atol=1e-3)
    np.testing.assert_allclose(np.diag(ridge.coefficients(kernel.copy(), np.arange(40))), 0, atol=1e-3)
