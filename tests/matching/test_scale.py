"""Landmarks, blocks, shortlists, a real Dask cluster on loopback, and Ctrl-C."""

import os
import signal
import subprocess
import sys
import tracemalloc
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client
from threadpoolctl import threadpool_info, threadpool_limits

from tests.samples import noisy_views, running_text, topic_records, write_jsonl
from tests.test_matcher import ENGLISH, FRENCH
from tests.wikis.mediawiki import free_port
from wikimatch import InputError, Matcher, evaluate_rank, on_cluster, simulate
from wikimatch.preparation.copies import representatives
from wikimatch.runtime.parallel import in_parallel, one_thread
from wikimatch.words.bags import Bags

REAL_ENGLISH, REAL_FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(REAL_ENGLISH[:150], REAL_FRENCH[:150], langs="en,fr")


def test_landmarks_take_over_by_themselves_and_say_so(wikimatch, monkeypatch):
    write_jsonl("c.jsonl", topic_records(150))
    assert "Trained on 30 random landmarks" in wikimatch("rank", "c.jsonl", "--landmarks", 30, "--m", 5).out
    monkeypatch.setattr("wikimatch.matching.methods.MOST_PAIRS_WITHOUT_LANDMARKS", 100)
    monkeypatch.setattr("wikimatch.matching.methods.LANDMARKS", 60)
    assert "60 landmark pairs" in wikimatch("fit", "c.jsonl", "-o", "m", "--method", "jofc").err
    assert Matcher.load("m").models_[0].pairs <= 60
    assert Matcher().fit("c.jsonl").models_[0].pairs > 140
    report = evaluate_rank("c.jsonl", candidates=20, methods="jofc,auto", m=5)
    assert report.setup.train == 60
    assert report.results[1].m > 120


def test_with_landmarks_no_square_matrix_is_formed():
    first, second = ([f"{side}{n % 40} {side}x{n % 7} {n}" for n in range(6000)] for side in "ab")
    tracemalloc.start()
    Matcher("jofc", m=5, landmarks=300).fit(first, second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 2


def test_auto_learns_from_all_its_pairs_with_no_square_matrix():
    first, second = ([f"{side}{n % 400} {side}x{n % 397} {n}" for n in range(20_000)] for side in "ab")
    tracemalloc.start()
    model = Matcher().fit(first, second).models_[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.pairs == 20_000
    assert peak < 20_000**2 * 2  # half of one such matrix in float32


def test_counting_in_chunks_changes_nothing(monkeypatch):
    documents = FRENCH[:50]
    whole = Bags.of(documents)
    monkeypatch.setattr("wikimatch.words.batching.CHARACTERS_PER_BATCH", 3000)
    chunked = Bags.of(documents)
    assert chunked.vocabulary == whole.vocabulary
    assert all(
        np.array_equal(getattr(chunked, part), getattr(whole, part))
        for part in ("starts", "words", "counts", "positions")
    )


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


def test_blocks_and_shortlists_give_what_the_whole_matrix_does(matcher, monkeypatch):
    queries, candidates = REAL_FRENCH[150:350], REAL_ENGLISH[250:]
    matches, aligned = (
        matcher.match(queries, candidates, top=1),
        pairs_of(matcher.align(queries, candidates, precision=0.85)),
    )
    monkeypatch.setattr("wikimatch.matching.scorer.ROWS_AT_ONCE", 150)
    assert pairs_of(matcher.align(queries, candidates, precision=0.85)) == aligned

    monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", 0)
    shortlisted = matcher.match(queries, candidates, top=1)
    assert np.mean([a.candidate == b.candidate for a, b in zip(matches, shortlisted, strict=True)]) >= 0.97
    assert [each.score for each in shortlisted[100:]] == pytest.approx([each.score for each in matches[100:]], abs=0.1)
    assert len(pairs_of(matcher.align(queries, candidates, precision=0.85)) ^ aligned) <= 0.1 * len(aligned) > 5


@pytest.mark.parametrize("most_in_full", [0, 15_000])
def test_candidates_held_a_share_at_a_time_give_the_same_matches(matcher, monkeypatch, most_in_full):
    queries, candidates = REAL_FRENCH[150:350], REAL_ENGLISH[250:]
    whole, aligned = (
        matcher.match(queries, candidates, top=1),
        pairs_of(matcher.align(queries, candidates, precision=0.85)),
    )
    monkeypatch.setattr("wikimatch.matching.search._CANDIDATES_PER_SHARD", 130)
    monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", most_in_full)
    agree = [a.candidate == b.candidate for a, b in zip(matcher.match(queries, candidates, top=1), whole, strict=True)]
    assert np.mean(agree) >= (1 if most_in_full else 0.97)
    swapped = {(j, i) for i, j in pairs_of(matcher.align(candidates, queries, precision=0.85))}
    assert len(swapped ^ aligned) <= 0.1 * len(aligned) > 5


@pytest.fixture(scope="module")
def cluster():
    address = f"tcp://127.0.0.1:{free_port()}"
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", address.rpartition(":")[2], *local],
        *[["worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2,
    ]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *each], env=environment, stderr=subprocess.DEVNULL)
        for each in commands
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, processes, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_cluster_gives_the_same_evaluations_and_matches(cluster, matcher, wikimatch, monkeypatch):
    address, _, client = cluster
    monkeypatch.setattr("wikimatch.matching.scorer.ROWS_AT_ONCE", 20)
    monkeypatch.setattr("wikimatch.words.batching.CHARACTERS_PER_BATCH", 8000)

    def results():
        return evaluate_rank(noisy_views(80), m=3, repeats=2), matcher.match(FRENCH[300:360], ENGLISH[300:360], top=1)

    with on_cluster(address):
        report, matches = results()
    assert tasks_run(client) >= 8 + 3 + 6
    local_report, local_matches = results()
    assert report == local_report
    assert [each.candidate for each in matches] == [each.candidate for each in local_matches]
    assert [each.score for each in matches] == pytest.approx([each.score for each in local_matches], abs=1e-4)


def test_a_cluster_cleans_dumps_alike(cluster, wikimatch):
    from tests.wikipedia.test_dumps import ROWS, XML

    Path("d.xml").write_bytes(XML)
    Path("links.sql").write_bytes(ROWS)
    command = ["fetch", "--dump", "en=d.xml", "--dump", "fr=d.xml", "--langlinks", "links.sql"]
    before = tasks_run(cluster[2])
    wikimatch(*command, "-o", "there.jsonl", "--scheduler", cluster[0])
    wikimatch(*command, "-o", "here.jsonl")
    assert tasks_run(cluster[2]) > before
    assert Path("there.jsonl").read_bytes() == Path("here.jsonl").read_bytes()


def test_a_simulation_survives_the_death_of_a_worker(cluster):
    address, (_, *workers), _ = cluster
    options = {"replicates": 24, "n": 40, "s": 40}

    def kill_midway(activity, done, total):
        if done == 3:
            workers[0].kill()

    with on_cluster(address):
        report = simulate("gaussian", progress=kill_midway, **options)
    assert workers[0].wait(10) == -signal.SIGKILL
    assert report.to_dict() == simulate("gaussian", jobs=1, **options).to_dict()


def test_losing_the_scheduler_is_named(cluster):
    """The last test of this cluster."""
    address, (scheduler, *_), _ = cluster

    def kill_midway(activity, done, total):
        if done == 2:
            scheduler.kill()

    with pytest.raises(InputError, match="Lost the Dask scheduler"), on_cluster(address):
        simulate("gaussian", progress=kill_midway, replicates=200, n=40, s=40)


def test_an_unreachable_scheduler_is_named(wikimatch):
    assert "Cannot reach a Dask scheduler" in wikimatch.error(
        "simulate", "gaussian", "--scheduler", f"127.0.0.1:{free_port()}"
    )


def test_ctrl_c_leaves_no_output_and_no_process(tmp_path):
    command = [sys.executable, "-m", "wikimatch", "simulate", "dirichlet", "--jobs", "2", "--plot", "p.png"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert any("remaining" in line for line in process.stderr)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        messages = process.communicate(timeout=30)[1]
    assert (process.returncode, len(children) >= 2) == (130, True)
    assert "Traceback" not in messages
    assert [child for child in psutil.wait_procs(children, timeout=10)[1] if child.status() != "zombie"] == []
    assert list(tmp_path.iterdir()) == []


def test_worker_processes_leave_ctrl_c_to_the_command():
    before = signal.getsignal(signal.SIGINT)
    assert set(in_parallel(signal.getsignal, [signal.SIGINT] * 4, jobs=2)) == {signal.SIG_IGN}
    assert signal.getsignal(signal.SIGINT) is before


def test_blocks_on_one_thread_may_end_in_any_order():
    def n_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = ExitStack(), ExitStack()
        first.enter_context(one_thread())
        second.enter_context(one_thread())
        first.close()
        assert n_threads() == {1}
        second.close()
        assert n_threads() == {2}


def test_crowds_of_copies_are_one_group():
    texts = [*ENGLISH[:600], *[ENGLISH[600]] * 1100, *(ENGLISH[601] + " again" * number for number in range(120))]
    found = representatives(Bags.of(texts), texts)
    assert found.tolist() == [*range(600), *[600] * 1100, *[1819] * 120]


def test_teaching_itself_from_shortlists_and_from_few_pairs(monkeypatch):
    left, right = ENGLISH[:600], FRENCH[:300] + FRENCH[600:900]
    right_counts = []
    for most_in_full in (15_000, 0):
        monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", most_in_full)
        found = pairs_of(Matcher().align(left, right, precision=0.85))
        right_counts.append(sum(i == j < 300 for i, j in found))
        assert right_counts[-1] >= max(0.82 * len(found), 170)
    assert right_counts[1] >= 0.94 * right_counts[0]
