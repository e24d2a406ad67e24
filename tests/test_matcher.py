"""`Matcher` on the built-in corpora, which are real text."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.data import TASKS
from tests.samples import real_data, running_text, topic_records
from wikimatch import InputError, Matcher, evaluate_rank, load_corpus


def as_text(document):
    """The counts as running text, in an order that says nothing."""
    words = [word for word, count in document.counts.items() for _ in range(count)]
    random.Random(0).shuffle(words)
    return " ".join(words)


def texts_of(name, langs):
    corpus = load_corpus(name)
    ids = corpus.matched_ids(langs)
    random.Random(0).shuffle(ids)
    return [[as_text(corpus.in_lang(lang)[each]) for each in ids] for lang in langs]


ENGLISH, FRENCH = texts_of("wiki-en-fr", ["en", "fr"])
PERSIAN = texts_of("handbook-en-fr-fa", ["fa"])[0]
NEW = slice(400, 500)


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(ENGLISH[:400], FRENCH[:400], langs="en,fr")


def share_first(matches):
    return np.mean([each.query == each.candidate for each in matches if each.rank == 1])


def right_and_reported(alignment, n_true):
    return sum(pair.left == pair.right and pair.left < n_true for pair in alignment), len(alignment)


def test_matching_in_both_directions_with_guessed_sides(matcher):
    forth, back = matcher.match(FRENCH[NEW], ENGLISH[NEW]), matcher.match(ENGLISH[NEW], FRENCH[NEW], top=100)
    assert (forth.langs, back.langs, forth.guessed_langs) == (("fr", "en"), ("en", "fr"), True)
    assert min(share_first(forth), share_first(back)) > 0.9
    assert share_first(forth) == pytest.approx(matcher.models_[0].accuracy.p_at_1, abs=0.07)
    scores = {(each.candidate, each.query): each.score for each in back}
    assert [each.score for each in forth] == pytest.approx([scores[m.query, m.candidate] for m in forth], abs=1e-3)


def test_a_query_gives_the_same_answer_alone_as_in_a_batch(matcher):
    batch = matcher.match(FRENCH[NEW], ENGLISH[NEW], top=3)
    for query in (0, 57):
        alone, together = matcher.match(FRENCH[NEW][query], ENGLISH[NEW], top=3), batch[3 * query : 3 * query + 3]
        assert [(each.candidate, each.links) for each in alone] == [(each.candidate, each.links) for each in together]
        assert [each.score for each in alone] == pytest.approx([each.score for each in together], abs=1e-3)


def test_the_words_that_carried_a_match(matcher):
    [found] = matcher.match("Le roi Zorglub fit la guerre en 1234.", ["The war of king Zorglub in 1234."])
    assert {("zorglub", "zorglub", True), ("1234", "1234", True), ("guerre", "war", False)} <= set(found.links)


def test_languages_that_share_nothing_are_learned_from_sixty_pairs():
    letters = {"aa": "abcdefghij", "bb": "клмнопрсту"}
    records = [
        {**r, "text": r["text"].replace(r["lang"], "").translate(str.maketrans("0123456789", letters[r["lang"]]))}
        for r in topic_records(110)
    ]
    first, second = ([record["text"] for record in records[side::2]] for side in (0, 1))
    assert share_first(Matcher().fit(first[:60], second[:60]).match(first[60:], second[60:])) > 0.55
    assert len(Matcher().align(first, second)) <= 1


def test_false_pairs_give_no_model():
    with pytest.raises(InputError, match="no better than chance"):
        Matcher().fit(ENGLISH[:150], FRENCH[150:300])
    with pytest.raises(InputError, match="no better than chance"):  # copies must not vouch for each other
        Matcher().fit(ENGLISH[:40] * 3, FRENCH[40:80] * 3)


def test_alignment_keeps_its_precision_and_counts_the_partners():
    english, french = running_text("wiki-leads-en-fr", ["en", "fr"])
    matcher = Matcher().fit(english[360:], french[360:])
    alignment = matcher.align(english[:240], french[:120] + french[240:360], precision=0.95)
    right, reported = right_and_reported(alignment, 120)
    assert right >= max(0.92 * reported, 0.7 * 120)
    assert len({pair.left for pair in alignment}) == len({pair.right for pair in alignment}) == reported
    assert alignment.estimated_partners == pytest.approx(120, rel=0.2)
    assert [len(side) for side in alignment.unmatched] == [240 - reported] * 2


@pytest.mark.parametrize("with_model", [True, False])
def test_collections_with_no_true_pair_give_next_to_none(matcher, with_model):
    assert len((matcher if with_model else Matcher()).align(ENGLISH[400:700], FRENCH[700:1000])) <= 1


def test_with_no_model_it_teaches_itself():
    alignment = Matcher().align(*texts_of("handbook-en-fr-fa", ["en", "fa"]))
    right, reported = right_and_reported(alignment, 360)
    assert right >= max(0.95 * reported, 0.9 * 360)
    assert right >= alignment.self_taught_on > 100


@pytest.mark.parametrize("with_model", [True, False])
def test_a_few_documents_or_none(matcher, with_model):
    aligner = matcher if with_model else Matcher()
    right, reported = right_and_reported(aligner.align(ENGLISH[400:408], FRENCH[400:408], precision=0.9), 8)
    assert right == reported >= 4
    assert len(aligner.align(ENGLISH[400:403], ["", None], langs="en,fr")) == 0


def test_a_second_copy_does_not_cost_a_match(matcher):
    copies = [" ".join(text.split()[3:]) for text in ENGLISH[400:420]]
    plain, doubled = (matcher.align(ENGLISH[NEW] + extra, FRENCH[NEW]) for extra in ([], copies))
    assert doubled.results == plain.results
    assert doubled.copies == ({original: [100 + original] for original in range(20)}, {})


def test_check_keeps_both_its_levels_and_flags_training_documents(matcher):
    matched = matcher.check_pairs(ENGLISH[400:1000], FRENCH[400:1000], alpha=0.1)
    assert np.mean([each.rejected for each in matched]) == pytest.approx(0.1, abs=0.05)
    unrelated = matcher.check_pairs(ENGLISH[400:1000], FRENCH[1000:1600])
    assert np.mean([each.p_unrelated <= 0.1 for each in unrelated]) == pytest.approx(0.1, abs=0.05)
    assert matcher.check(FRENCH[3], ENGLISH[450]).in_training == (True, False)


@pytest.mark.parametrize(
    ("queries", "candidates", "langs", "cause"),
    [
        (ENGLISH[NEW], FRENCH[NEW], "fr,en", "are the sides swapped"),
        (ENGLISH[NEW], ENGLISH[NEW], None, "not in the model's language fr"),
        (PERSIAN[:20], ENGLISH[NEW], None, "not in the model's language fr"),
        (PERSIAN[:1], ENGLISH[NEW], None, "not in the model's language"),
        (FRENCH[NEW], ENGLISH[NEW], "de,en", "no language 'de'"),
        (Path("missing.jsonl"), ENGLISH[NEW], None, "Cannot read missing.jsonl"),
        (FRENCH[NEW], "missing.jsonl", None, "Cannot read missing.jsonl"),
        ([7], ENGLISH[NEW], None, "not a text"),
    ],
    ids=range(8),
)
def test_wrong_input_is_named(matcher, queries, candidates, langs, cause):
    with pytest.raises(InputError, match=cause):
        matcher.match(queries, candidates, langs=langs)


def test_empty_and_foreign_documents_are_unmatched(matcher):
    matches = matcher.match([*FRENCH[400:410], "", " … ", ENGLISH[420], max(PERSIAN, key=len)], ENGLISH[NEW])
    assert matches.unreadable == ([10, 11, 12, 13], [])
    assert {each.query for each in matches} == set(range(10))


@pytest.mark.parametrize("method", ["auto", "jofc", "pom", "cca"])
def test_a_loaded_model_gives_the_same_scores(tmp_path, method):
    fitted = Matcher(method, m=25 if method == "auto" else 10).fit({"en": ENGLISH[:120], "fr": FRENCH[:120]})
    fitted.save(tmp_path / "model")
    before, after = (each.match(FRENCH[NEW], ENGLISH[NEW]) for each in (fitted, Matcher.load(tmp_path / "model")))
    assert [replace(each, score=0) for each in after] == [replace(each, score=0) for each in before]
    assert [each.score for each in after] == pytest.approx([each.score for each in before], abs=1e-4)
    assert share_first(after) > 0.05
    assert len(fitted.match("zzqx wwqk", ENGLISH[NEW], langs="fr,en")) == (5 if method == "auto" else 0)


def test_matrices_and_graphs_are_matched_after_loading(tmp_path):
    generator = np.random.default_rng(0)
    first, second = generator.normal(size=(150, 4)) + 0.1 * generator.normal(size=(2, 150, 4))
    blocks = [cdist(side, side[:120]) for side in (first, second)]
    Matcher().fit(matrices={"a": blocks[0][:120], "b": blocks[1][:120]}).save(tmp_path / "model")
    assert share_first(Matcher.load(tmp_path / "model").match(blocks[1][120:], blocks[0][120:], langs="b,a")) > 0.9

    graphs = {name: np.argwhere(cdist(side, side) < 1.3).tolist() for name, side in (("g", first), ("h", second))}
    Matcher().fit(graphs=graphs).save(tmp_path / "model")
    assert share_first(Matcher.load(tmp_path / "model").match(range(40), range(40))) > 0.7


def test_auto_on_the_papers_graphs():
    graphs = {lang: real_data("algebraic-geometry-links") / f"{lang}.tsv" for lang in ("en", "fr")}
    assert evaluate_rank(graphs=graphs, methods="auto", train=500, candidates=100, repeats=5).results[0].mutual >= 0.55


@pytest.mark.parametrize(("task", "p_at_1"), [(TASKS[0], 0.9), (TASKS[1], 0.67)], ids=["leads", "en-fa"])
def test_auto_on_wikipedia(task, p_at_1):
    real_data(task.name)
    report = evaluate_rank(task.corpus(), methods="auto", langs=task.langs, holdout=task.holdout(), train=task.train)
    assert report.results[0].p_at_1 >= p_at_1


def test_excerpts_are_copies_and_templates_are_not():
    def villages(*names):
        return [
            f"{name} is a village in the hills of Ruritania, near its old capital, with {9 * len(name)} people"
            for name in names
        ]

    texts = [*ENGLISH[:50], " ".join(ENGLISH[7].split()[:30]), *villages("Aby", "Zorn", "Quill")]
    alignment = Matcher().align([*texts, "Page not found"], [*FRENCH[:50], "Page not found"])
    assert alignment.copies == ({7: [50]}, {})
    assert alignment.unreadable == ([54], [50])


def test_check_reads_a_path(matcher, tmp_path):
    (tmp_path / "a.txt").write_text(ENGLISH[450], encoding="utf-8")
    assert matcher.check(tmp_path / "a.txt", FRENCH[451]).score == matcher.check(ENGLISH[450], FRENCH[451]).score


@pytest.mark.parametrize("left", [[], {}, ["One text."]])
def test_fitting_on_an_empty_collection_says_so(left):
    with pytest.raises(InputError, match="holds no documents"):
        Matcher().fit(left, [])
