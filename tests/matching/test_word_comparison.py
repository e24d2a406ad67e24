"""A reversed word table gives the same comparisons for documents that come the other way round."""

import numpy as np
import pytest

from tests.samples import running_text
from wikimatch.matching.word_comparison import Link, PairComparer
from wikimatch.words.bags import Bags
from wikimatch.words.translation import WordTable

N_TRAINING_PAIRS = 80
N_DOCUMENTS = 120


@pytest.fixture(scope="module")
def sides():
    return [Bags.of(texts[:N_DOCUMENTS]) for texts in running_text("wiki-leads-en-fr", ["en", "fr"])]


@pytest.fixture(scope="module", params=[1, 4], ids=["one table", "four folds"])
def table(request, sides):
    training = [bags.take(np.arange(N_TRAINING_PAIRS)) for bags in sides]
    return WordTable.untrained(sides).trained(training, n_folds=request.param)


def test_comparisons_through_a_reversed_table_mirror_those_of_the_original(table, sides):
    english, french = sides
    forward = PairComparer(table, english, french)
    backward = PairComparer(table.reversed(), french, english)
    # Compare the true pairs, of which some were not trained on, and as many false ones.
    documents = np.arange(N_DOCUMENTS)
    rows = np.concatenate([documents, documents])
    columns = np.concatenate([documents, np.roll(documents, 1)])

    np.testing.assert_allclose(backward.features(columns, rows), forward.features(rows, columns), atol=1e-5)

    links = forward.links(rows, columns)
    assert {link.shared for pair in links for link in pair} == {True, False}
    mirrored = [[Link(link.second, link.first, link.shared) for link in pair] for pair in links]
    assert backward.links(columns, rows) == mirrored

    rows_with_rivals = (rows[:, None] + [0, 5, 9]) % N_DOCUMENTS
    columns_with_rivals = (columns[:, None] + [0, 3, 7]) % N_DOCUMENTS
    np.testing.assert_allclose(
        backward.contrasts(columns_with_rivals, rows_with_rivals)[:, ::-1],
        forward.contrasts(rows_with_rivals, columns_with_rivals),
        atol=1e-5,
    )


def test_a_table_is_reversed_once_and_shares_its_matrices(table):
    assert table.reversed() is table.reversed()
    assert table.reversed().translations is table.from_side[1]
    assert table.reversed().from_side[1] is table.translations
    assert table.reversed().reversed().translations is table.translations
