"""The probabilities of `align`: their reasons, paths, halves and placeholders, and the script that fits the prior."""

import json
import random
import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from benchmarks.heaps import STUBS, corpus_named, falls_short
from scripts import classifier_parts, fit_classifier, trial_alignments
from scripts.trial_alignments import Trial
from scripts.trial_texts import Pool, content_keys, telling_keys
from tests.corpus.test_inputs import save
from tests.samples import running_text, shared_case
from wikimatch import Document, Matcher
from wikimatch.alignment.classifier import Classifier
from wikimatch.alignment.prior import Prior, built_in_prior
from wikimatch.matching.reranker import Reranker

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


def probabilities_of(alignment):
    return {(pair.left, pair.right): pair.probability for pair in [*alignment, *alignment.suggestions]}


def with_paths(texts, names):
    return [
        Document(str(number), "", text, path=str(name))
        for number, (text, name) in enumerate(zip(texts, names, strict=True))
    ]


def test_the_reasons_add_up_to_the_log_odds():
    found = Matcher().align(ENGLISH[:100], FRENCH[50:150])
    doubtful = [pair for pair in [*found, *found.suggestions] if pair.probability < 0.999]
    assert len(doubtful) > 10
    for pair in doubtful:
        assert sum(pair.reasons.values()) == pytest.approx(logit(pair.probability), abs=1e-3)
    assert "lead over rivals +" in found.to_frame()["why"][0]


def test_precision_holds_on_real_text_when_pairs_are_rare():
    n_right = n_reported = 0
    for seed in range(4):
        order = random.Random(seed).sample(range(500), 500)
        left, right = order[:257], order[:15] + order[257:499]
        found = Matcher(dictionary="none").align(
            {n: ENGLISH[n] for n in left}, {n: FRENCH[n] for n in right}, precision=0.8
        )
        n_right += sum(pair.left == pair.right for pair in found)
        n_reported += len(found)
    assert n_right >= 0.4 * 60
    assert not falls_short(n_right, n_reported, 0.8)


def test_templated_siblings_get_their_own_partners():
    stubs = [corpus_named(STUBS).in_lang(lang) for lang in ("en", "fr")]
    left = {key: stub.text for key, stub in stubs[0].items() if key[-1] in "02"}
    right = {key: stub.text for key, stub in stubs[1].items() if key[-1] in ("03" if int(key[:-2]) < 60 else "13")}
    found = Matcher(dictionary="none").align(left, right)
    n_right = sum(pair.left == pair.right for pair in found)
    assert n_right >= 0.8 * 60
    assert not falls_short(n_right, len(found), 0.95)


@pytest.mark.parametrize("share_true", [0, 0.6, 0.8, 0.9])
def test_precision_holds_when_some_files_of_the_same_name_are_strangers(share_true):
    n_true = round(150 * share_true)
    right = FRENCH[:n_true] + FRENCH[200 : 350 - n_true]
    found = Matcher().align(with_paths(ENGLISH[:150], range(150)), with_paths(right, range(150)))
    n_right = sum(pair.left == pair.right and int(pair.left) < n_true for pair in found)
    assert n_right >= 0.9 * n_true
    assert len(found) - n_right <= max(0.05 * len(found), 1)


def test_the_case_of_strangers_with_the_same_names():
    folder = shared_case("pairing/same-names")
    assert pairs_of(Matcher().align(folder / "en", folder / "fr")) == {(str(n), str(n)) for n in range(1, 17)}


def test_long_documents_that_share_only_a_half_are_doubted():
    folder = shared_case("pairing/same-first-half")
    found = Matcher().align(folder / "en", folder / "fr")
    assert len(found) == 0
    assert max((pair.probability for pair in found.suggestions), default=0) < 0.5


def test_a_path_does_not_make_up_for_a_half_that_disagrees():
    folder = shared_case("pairing/same-first-half")
    texts = [[path.read_text(encoding="utf-8") for path in sorted((folder / lang).iterdir())] for lang in ("en", "fr")]
    by_text = Matcher().align(*texts).candidates[0]
    left = [texts[0][position] for position in by_text] + ENGLISH[:60]
    right = [texts[1][best[0]] for best in by_text.values()] + FRENCH[:60]
    found = Matcher().align(with_paths(left, range(len(left))), with_paths(right, range(len(left))))
    assert len(by_text) >= 10
    likely = [int(pair.left) for pair in [*found, *found.suggestions] if pair.probability > 0.5]
    assert min(likely) == len(by_text)
    for pair in [*found, *found.suggestions]:
        assert min(sum(pair.reasons.values()), logit(0.999)) == pytest.approx(logit(pair.probability), abs=1e-3)


@pytest.mark.parametrize("heading", ["", "Article {}\n", "Une histoire générale et illustrée du sujet numéro {} ici\n"])
def test_a_placeholder_that_many_pages_repeat_is_untranslated(tmp_path, heading):
    notice = "Cette page n'est pas encore disponible en français."
    for number in range(30):
        save(tmp_path / "en" / f"{number}.txt", ENGLISH[number])
        save(tmp_path / "fr" / f"{number}.txt", FRENCH[number] if number < 22 else heading.format(number) + notice)
    with pytest.warns(UserWarning, match="8 as untranslated"):
        found = Matcher().align(tmp_path / "en", tmp_path / "fr")
    assert pairs_of(found) == {(str(number), str(number)) for number in range(22)}


def test_a_side_of_nothing_but_placeholders_is_untranslated():
    placeholders = [f"{text[:40]}\nCette page n'est pas encore disponible en français." for text in FRENCH[:30]]
    placeholders = [re.sub(r"[.:;]\s*\n", "\n", text) for text in placeholders]
    with pytest.warns(UserWarning, match="30 as untranslated"):
        assert len(Matcher().align(ENGLISH[:30], placeholders)) == 0


def test_short_true_pairs_are_seldom_doubted_for_their_halves():
    found = Matcher().align(ENGLISH[:200], FRENCH[:200])
    assert np.mean([pair.reasons.get("only half agrees", 0) < -1 and pair.probability < 0.95 for pair in found]) < 0.05


@pytest.mark.parametrize("size", [2, 3])
def test_a_handful_of_strangers_is_seldom_paired(size):
    n_reported = [
        len(Matcher().align(ENGLISH[start : start + size], FRENCH[start + 100 : start + 100 + size], langs="en,fr"))
        for start in range(0, 60, 4)
    ]
    assert max(n_reported) <= 1
    assert sum(n_reported) <= 1


@pytest.mark.parametrize(("n_left", "n_right"), [(1, 1), (1, 30), (1, 150), (3, 30)])
def test_a_model_pairs_a_lone_document_with_its_partner_and_no_stranger(matcher, n_left, n_right):
    def n_reported(offset):
        starts = range(200, 260, 4)
        sides = [(ENGLISH[start : start + n_left], FRENCH[start + offset :][:n_right]) for start in starts]
        return sum(len(matcher.align(*pair, langs="en,fr")) for pair in sides)

    assert n_reported(offset=50) <= 1
    assert n_reported(offset=0) >= 0.5 * 15 * n_left


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(ENGLISH[:200], FRENCH[:200], langs="en,fr")


def test_a_saved_model_keeps_its_probabilities_when_the_prior_is_fitted_again(matcher, tmp_path):
    prior = built_in_prior()
    stored = deepcopy(prior.classifier.stored)
    stored["with words"]["caution"]["always"] += 2
    refitted = replace(
        prior, classifier=Classifier(stored), reranker=replace(prior.reranker, weights=0 * prior.reranker.weights)
    )
    matcher.save(tmp_path / "model")
    loaded, sides = Matcher.load(tmp_path / "model"), (ENGLISH[200:300], FRENCH[250:350])
    loaded.prior = refitted
    assert probabilities_of(loaded.align(*sides)) == pytest.approx(probabilities_of(matcher.align(*sides)))


def test_align_ranks_with_the_model_s_own_reranker(matcher):
    [model] = matcher.models_
    perverse = Matcher()
    perverse.models_ = [replace(model, reranker=Reranker(-model.reranker.weights))]
    sides = ENGLISH[200:260], FRENCH[200:260]
    n_right = [
        sum(best[0] == key for key, best in each.align(*sides).candidates[0].items()) for each in (matcher, perverse)
    ]
    assert n_right[0] > 50 > 5 > n_right[1]


def test_align_with_one_of_the_papers_methods_ranks_by_that_method_alone():
    """Only a name, which the model has never met, tells these two candidates apart."""
    matcher = Matcher("cca").fit(ENGLISH[:200], FRENCH[:200], langs="en,fr")
    sides = [[f"Zorblax{number}q {text}" for number in range(30)] for text in (ENGLISH[0], FRENCH[0])]
    assert len(matcher.align(*sides)) == 0


def test_a_benchmark_document_is_recognised_under_another_id_title_or_length():
    keys = telling_keys([Document("a", "en", ENGLISH[0], title="The First")])
    for other in (Document("b", "en", f"{ENGLISH[0]} {ENGLISH[1]}"), Document("c", "fr", FRENCH[0], title="the first")):
        assert content_keys(other) & keys
    assert not content_keys(Document("a", "en", ENGLISH[1], title="The Second")) & keys


def test_the_script_rebuilds_the_same_prior_from_nothing(monkeypatch):
    pool = Pool(*({str(n): Document("", "", text) for n, text in enumerate(side)} for side in (ENGLISH, FRENCH)))
    monkeypatch.setattr(trial_alignments, "pool_of", lambda *arguments: pool)
    monkeypatch.setattr(fit_classifier, "_MIN_SIZE_FOR_WEIGHTS", 40)
    monkeypatch.setattr(fit_classifier, "Pool", InOneProcess)
    for name in ("_FOR_PAIRS", "_FOR_STANDINGS", "_FOR_PATHS"):
        monkeypatch.setattr(classifier_parts, name, classifier_parts.Training(steps_per_stage=30))
    monkeypatch.setattr("wikimatch.matcher.built_in_prior", pytest.fail)
    trials = [Trial(f"wiki-{seed % 2}", ("en", "fr"), "documents", (40, 40), 0.5, seed) for seed in range(2)]
    trials.append(Trial("wiki-0", ("en", "fr"), "compilations", (12, 12), 0.5, seed=0))
    first, second = (fit_classifier.fitted_priors(trials, 6, seed=0).as_json() for _ in range(2))
    assert first == second
    assert json.loads(first)["data"]["trials"]["wiki-0"] == 2
    matcher = Matcher()
    matcher.prior = Prior.restore(json.loads(first))
    found = probabilities_of(matcher.align(ENGLISH[:60], FRENCH[:30] + FRENCH[100:130]))
    assert np.sum([chance for (left, right), chance in found.items() if left == right]) > 0.8 * sum(found.values()) > 10


@pytest.mark.parametrize("changed", ["wikimatch/alignment/shards.py", "scripts/trial_alignments.py"])
def test_the_digest_changes_with_the_code_of_the_trials_but_not_of_the_fit(changed, tmp_path):
    for name in ("wikimatch/alignment/shards.py", "scripts/trial_alignments.py", "scripts/classifier_parts.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("size = 1")
    before = fit_classifier.digest_of_trial_code(tmp_path)
    (tmp_path / "scripts/classifier_parts.py").write_text("size = 2")
    assert fit_classifier.digest_of_trial_code(tmp_path) == before
    (tmp_path / changed).write_text("size = 2")
    assert fit_classifier.digest_of_trial_code(tmp_path) != before


class InOneProcess:
    """Stands in for a pool of processes, which would not see what the test has replaced."""

    def __init__(self, initializer):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def map(self, work, tasks, chunksize):
        return list(map(work, tasks))
