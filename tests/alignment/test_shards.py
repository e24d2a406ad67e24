"""Large collections: learning from a part, searching in shards, and going on after an interruption."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.matching.test_scale import cluster, tasks_run  # noqa: F401 (a fixture)
from tests.samples import noisy_views, running_text
from wikimatch import Document, Matcher, on_cluster
from wikimatch.alignment import shards
from wikimatch.stats.pairing import Pairs
from wikimatch.words.layout import all_log_odds, paired_log_odds

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
LEFT, RIGHT = ENGLISH[:350], FRENCH[:150] + FRENCH[350:450]


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


def probabilities_of(alignment):
    return {(pair.left, pair.right): pair.probability for pair in alignment}


def n_right(pairs):
    return sum(left == right < 150 for left, right in pairs)


@pytest.fixture(scope="module")
def in_memory():
    return pairs_of(Matcher().align(LEFT, RIGHT))


@pytest.fixture
def sharded(monkeypatch):
    """Any collection counts as large."""
    monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", 200)
    monkeypatch.setattr("wikimatch.alignment.candidates._MAX_WORDS_KEPT", 0)
    monkeypatch.setattr("wikimatch.alignment.self_training._PAIRS_IN_PART", 90)
    monkeypatch.setattr(shards, "DOCUMENTS_PER_SHARD", 100)
    monkeypatch.setattr(shards, "DOCUMENTS_PER_TILE", 100)


def test_shards_find_what_one_search_does(in_memory, sharded):
    found = pairs_of(Matcher().align(LEFT, RIGHT))
    assert n_right(found) >= max(0.95 * n_right(in_memory), 0.95 * len(found), 100)
    assert {(left, right) for right, left in pairs_of(Matcher().align(RIGHT, LEFT))} == found


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("n_left", [1, 3])
def test_a_few_documents_against_many_get_the_pairs_of_one_search(n_left, request):
    expected = pairs_of(Matcher().align(ENGLISH[:n_left], FRENCH[:400]))
    request.getfixturevalue("sharded")
    assert pairs_of(Matcher().align(ENGLISH[:n_left], FRENCH[:400])) == expected


def test_a_pool_finds_what_searching_in_every_round_does(in_memory, monkeypatch):
    monkeypatch.setattr("wikimatch.alignment.candidates._MAX_PAIRS_ALWAYS_SCORED", 0)
    assert len(pairs_of(Matcher().align(LEFT, RIGHT)) ^ in_memory) <= 0.05 * len(in_memory)


def test_shards_keep_decisions_paths_and_links(sharded):
    def site(lang, texts):
        return [
            Document(f"{lang}{n}", lang, text, links=[f"{lang}{n + 1}"], path=str(n)) for n, text in enumerate(texts)
        ]

    decisions = [("en300", "fr200", True), ("en3", "fr3", False)]
    found = pairs_of(Matcher().align(site("en", LEFT), site("fr", RIGHT), pairs=decisions))
    assert ("en300", "fr200") in found
    assert ("en3", "fr3") not in found
    assert sum((f"en{n}", f"fr{n}") in found for n in range(150)) >= 135


@pytest.mark.parametrize("method", ["auto", "cca"])
def test_shards_serve_a_model_of_matrices(method, request):
    views = noisy_views(400, noise=0.02)
    matcher = Matcher(method, **({"m": 4} if method == "cca" else {})).fit([view[:100, :100] for view in views])
    blocks = [view[100:, :100] for view in views]
    expected = pairs_of(matcher.align(*blocks, precision=0.8))
    request.getfixturevalue("sharded")
    assert len(pairs_of(matcher.align(*blocks, precision=0.8)) & expected) >= 0.9 * len(expected) > 100


def test_an_interrupted_run_goes_on_where_it_stopped(sharded, monkeypatch):
    folder = Path(os.environ["WIKIMATCH_CHECKPOINTS"])
    whole = probabilities_of(Matcher().align(LEFT, RIGHT))
    assert list(folder.iterdir()) == []

    def interrupt(activity, done, total):
        if activity == "Scoring" and (done, total) == (3, 3):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Matcher(progress=interrupt).align(LEFT, RIGHT)
    saved = sorted(folder.glob("*/*.npz"))
    assert len(saved) == 4 + 4 + 2

    # Other documents must not be given these results.
    messages = []
    Matcher(notify=messages.append).align(LEFT, [*RIGHT[:-1], FRENCH[460]])
    assert messages == []

    saved[-1].write_bytes(saved[-1].read_bytes()[:50])
    done = []
    for name in ("_look_up_shard", "_score_tile"):
        work = getattr(shards, name)
        monkeypatch.setattr(shards, name, lambda *arguments, work=work: done.append(work) or work(*arguments))
    assert probabilities_of(Matcher(notify=messages.append).align(LEFT, RIGHT)) == pytest.approx(whole, abs=1e-9)
    assert len(done) == 2
    assert "an interrupted run had finished" in messages[0]
    assert list(folder.iterdir()) == []


def test_the_same_shards_run_on_a_cluster_that_loses_a_worker(sharded, cluster, monkeypatch):  # noqa: F811
    address, (_, *workers), client = cluster
    monkeypatch.setattr("wikimatch.matching.word_comparison._MAX_PAIRS_IN_MEMORY", 1500)

    def kill_midway(activity, done, total):
        if activity == "Searching" and done == 1:
            workers[0].kill()

    with on_cluster(address):
        there = Matcher(progress=kill_midway).align(LEFT, RIGHT)
    assert tasks_run(client) > 4 + 3
    assert pairs_of(there) == pairs_of(Matcher().align(LEFT, RIGHT))


def alignment_score(first, second, noise, gap):
    """The whole table of Needleman and Wunsch, within a band of five."""
    if not first or not second:
        return 0
    table = {(0, 0): 0.0}
    for i in range(len(first) + 1):
        for j in range(max(i - 5, 0), min(i + 5, len(second)) + 1):
            options = [table[cell] - gap for cell in ((i - 1, j), (i, j - 1)) if cell in table]
            if i and j:
                a, b = first[i - 1], second[j - 1]
                match = -np.log(noise) - (a - b) ** 2 / (2 * noise**2) + min((a + b) ** 2 / 8, 1)
                options.append(table[i - 1, j - 1] + max(match, -gap))
            table[i, j] = max(options, default=0.0)
    return max(table.get((len(first), len(second)), -np.inf), -5 * gap)


LAYOUTS = st.lists(st.lists(st.floats(-2, 2), max_size=9), min_size=1, max_size=4)


@given(LAYOUTS, LAYOUTS)
def test_layouts_in_lanes_score_as_they_do_one_by_one(firsts, seconds):
    first, second = (
        np.array([[len(x), *x, *[0] * (9 - len(x))] for x in side], np.float32) for side in (firsts, seconds)
    )
    expected = np.array([[alignment_score(one, other, 0.3, 1.5) for other in seconds] for one in firsts])
    rows, columns = np.indices(expected.shape).reshape(2, -1)
    assert all_log_odds(first, second, 0.3, 1.5) == pytest.approx(expected, abs=1e-3)
    assert paired_log_odds(first, rows, second, columns, 0.3, 1.5) == pytest.approx(expected.ravel(), abs=1e-3)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), max_size=20), st.integers(1, 4))
def test_each_object_gets_its_best_pairs_in_order(entries, count):
    owners, values = np.array(entries, int).reshape(-1, 2).T
    best = Pairs(owners, owners, values.astype(float)).best_of(0, count, 4)
    for owner in range(4):
        places = sorted(np.flatnonzero(owners == owner), key=lambda place: -values[place])
        assert best[owner].tolist() == [*places, *[-1] * count][:count]
