import random

import numpy as np
import pytest

from benchmarks.data import TASKS
from tests.samples import noisy_views, real_data, topic_records
from wikimatch import JOFC, Corpus, Document, InputError, evaluate_power, evaluate_rank
from wikimatch.embedding.base import ManifoldMatcher
from wikimatch.experiments.options import Options
from wikimatch.features.dataset import as_dataset
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.methods import make_method


def corpus_of(records):
    return Corpus(Document(**record) for record in records)


def test_real_pairs_are_found():
    corpus = corpus_of(topic_records())
    assert all(result.p_at_1 > 0.4 for result in evaluate_rank(corpus, m=10).results)
    assert all(result.power > 0.8 for result in evaluate_power(corpus, m=10).results)


def test_matrices_by_name_and_in_any_number():
    matrices = dict(zip("XyZ", noisy_views(80, noise=0.05, n_conditions=3), strict=True))
    results = evaluate_rank(matrices, m="4", langs="X,y,Z", holdout=np.arange(20.0)).results
    assert [(r.candidate_lang, r.query_lang) for r in results] == [("X", "y"), ("X", "Z"), ("y", "Z")] * 4
    assert all(result.p_at_1 >= 0.9 for result in results)


def test_with_pairings_shuffled_ranks_fall_to_chance_and_power_to_alpha():
    records = topic_records(400)
    texts = [record["text"] for record in records[1::2]]
    random.Random(0).shuffle(texts)
    for record, text in zip(records[1::2], texts, strict=True):
        record["text"] = text
    options = {"m": 5, "repeats": 3, "candidates": 300}
    for result in evaluate_rank(corpus_of(records), **options).results:
        assert result.p_at_1 < 0.02
        assert result.median_rank == pytest.approx(150, abs=25)
    for result in evaluate_power(corpus_of(records), alpha=0.1, **options).results:
        assert result.power == pytest.approx(0.1, abs=0.04)


def test_nothing_held_out_affects_the_fit(monkeypatch):
    embeddings, fit = [], ManifoldMatcher._fit

    def recording_fit(model, deltas, **details):
        embeddings.append(fit(model, deltas, **details).embedding_)
        return model

    monkeypatch.setattr(ManifoldMatcher, "_fit", recording_fit)
    training = topic_records(90)[60:]
    for prefix, seed in (("a", 1), ("z", 2)):
        held_out = [
            {**record, "id": prefix + record["id"], "text": f"{record['text']} {prefix}new"}
            for record in topic_records(20 + seed, seed=seed)
        ]
        evaluate_rank(corpus_of(training + held_out), m=[4, "elbow"], train=50, holdout={r["id"] for r in held_out})
    assert len(embeddings) == 12
    # Fits run side by side, and end in any order.
    assert sorted(map(np.ndarray.tobytes, embeddings[:6])) == sorted(map(np.ndarray.tobytes, embeddings[6:]))


@pytest.mark.parametrize("evaluate", [evaluate_rank, evaluate_power])
def test_results_depend_on_the_seed_and_not_on_order_or_titles(evaluate):
    records = topic_records(60)
    report = evaluate(corpus_of(records), m=4, seed=5)
    assert evaluate(corpus_of({**r, "title": r["id"]} for r in records[::-1]), m=4, seed=5) == report
    assert evaluate(corpus_of(records), m=4, seed=6).results != report.results


def test_repeating_the_same_documents_does_not_narrow_the_intervals():
    matrices = noisy_views(200, noise=0.4)
    once, often = (evaluate_rank(matrices, m=4, methods="pom", holdout=range(100), repeats=r) for r in (1, 8))
    assert often.results[0].intervals["p_at_1"] == pytest.approx(once.results[0].intervals["p_at_1"])


def test_unpaired_empty_and_unmatchable_documents_are_counted():
    records = topic_records(60)
    records[0]["text"] = " … "
    records[2]["text"] = records[3]["text"] = "unheard of"
    del records[4]
    options = {"m": 4, "holdout": [f"d{number:03}" for number in range(25)], "methods": "jofc,pom,cca"}
    report = evaluate_rank(corpus_of(records), **options)
    setup = report.setup
    assert (setup.pairs, setup.candidates) == (58, 23)
    assert (setup.empty_documents, setup.unpaired_documents, setup.unmatchable_documents) == (1, 1, 2)
    assert report.held_out[0][0] == "d001"
    assert [result.ranks[0, 0] for result in report.results] == [23, 23, 23]
    tested = evaluate_power(corpus_of(records), **options).results
    records[2]["text"] = ""
    without_it = evaluate_power(corpus_of(records), **options).results
    assert [result.power for result in tested] == [result.power for result in without_it]


def test_identical_documents_tie_and_give_no_nan():
    records = topic_records(50)
    for record in records[:20]:
        record["text"] = records[record["lang"] == "bb"]["text"]
    report = evaluate_rank(corpus_of(records), m=4, holdout=[f"d{number:03}" for number in range(5)])
    assert all((result.ranks == 5).all() for result in report.results)
    all_alike = corpus_of({**record, "text": "the same"} for record in records)
    assert all(result.median_rank == 25 for result in evaluate_rank(all_alike, methods="jofc,pom,cca").results)


def test_a_job_too_big_for_memory_is_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr("wikimatch.runtime.memory.available_bytes", lambda: 10_000)
    monkeypatch.delattr(ManifoldMatcher, "_fit")
    with pytest.raises(InputError, match=r"needs about .* GB of memory.*`train`"):
        evaluate_rank(noisy_views(100))


@pytest.mark.parametrize(
    ("task", "p_at_1", "power"), [(TASKS[0], 0.16, 0.75), (TASKS[1], 0.23, 0.6), (TASKS[2], 0.55, 0.92)]
)
def test_jofc_on_wikipedia(task, p_at_1, power):
    real_data(task.name)
    corpus = task.corpus()
    options = {
        "methods": "jofc",
        "langs": task.langs,
        "holdout": task.holdout(),
        "train": task.train,
        "repeats": 1,
    }
    assert evaluate_rank(corpus, **options).results[0].p_at_1 >= p_at_1
    assert evaluate_power(corpus, **options).results[0].power >= power


def test_three_languages_give_each_pair_and_the_tuple():
    report = evaluate_power(corpus_of(topic_records(100, ["aa", "bb", "cc"])), langs="aa,bb,cc", m=10, repeats=1)
    assert [result.sides for result in report.results] == ["bb → aa", "cc → aa", "cc → bb", "tuple"] * 4
    assert all(result.power > 0.5 for result in report.results)


def test_leaving_two_out_agrees_with_large_hold_outs():
    options = {"m": 4, "methods": "jofc,jofc-paired", "alpha": 0.2}
    matrices = noisy_views(120, noise=0.6)
    pooled = evaluate_power(matrices, leave_two_out=True, train=60, **options)
    assert (pooled.setup.candidates, pooled.setup.repeats) == (2, 100)
    for first, second in zip(pooled.results, evaluate_power(matrices, **options).results, strict=True):
        assert first.power == pytest.approx(second.power, abs=0.1)
    with pytest.raises(InputError, match="can test but not rank"):
        evaluate_rank(matrices, **options)


def test_estimators_as_methods_and_their_comparison():
    methods = {"good": JOFC(6, w=0.9), "same": JOFC(6, w=0.9), "narrow": JOFC(1, between="rms")}
    report = evaluate_power(noisy_views(200, dimensions=6), methods=methods, compare="good,narrow")
    assert [(result.m, result.w) for result in report.results] == [(6, 0.9), (6, 0.9), (1, None)]
    assert report.comparisons[0].p_value < 0.01
    assert report.compare("good", "same").p_value == 1


@pytest.mark.parametrize("options", [{"w": "auto", "m": "auto"}, {"dissimilarity": "divergence:0.3", "m": 10}], ids=str)
def test_options_of_jofc_on_text(options):
    [result] = evaluate_rank(corpus_of(topic_records(70)), methods="jofc", **options).results
    assert result.p_at_1 > 0.3
    assert result.chosen == (["m", "w"] if "w" in options else [])


def test_nothing_held_out_affects_auto():
    records, scores = topic_records(70), []
    for others in (records[2:20], [{**record, "text": "aa1 bb1 new"} for record in records[2:20]]):
        dataset = as_dataset(corpus_of(records[:2] + others + records[20:]), Options())
        scorers = make_method("auto", Settings()).scorers([side.take(np.arange(10, 70)) for side in dataset.conditions])
        scores.append(scorers[0, 1].score_matrix(*(side.take([0]) for side in dataset.conditions)))
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
