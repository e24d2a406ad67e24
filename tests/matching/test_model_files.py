"""The model file: its damage, its independence of the code's defaults, and the formats that were released."""

import json
import lzma
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from tests.samples import running_text, topic_records
from wikimatch import InputError, Matcher
from wikimatch.embedding.out_of_sample import OutOfSample
from wikimatch.matching.evidence import association, ngrams
from wikimatch.matching.scorer import Scorer
from wikimatch.words.tfidf import Terms

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
MODELS = Path(__file__).parents[1] / "models"


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(ENGLISH[:100], FRENCH[:100], langs="en,fr")


def scores(matcher):
    return [(each.candidate, each.score) for each in matcher.match(FRENCH[100:130], ENGLISH[100:130])]


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in entries.items():
            archive.writestr(each, change(content) if each == name else content)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "truncated or damaged"),
        (lambda path: path.write_bytes(b"\x80\x04pickle"), "not a wikimatch model"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: rewritten(path, "format.json", lambda text: text.replace(b"4", b"99")), "newer wikimatch"),
        (lambda path: rewritten(path, "config.json", lambda text: text.replace(b"n-grams", b"os.system")), "damaged"),
    ],
    ids=range(5),
)
def test_a_bad_model_file_is_named(matcher, tmp_path, damage, cause):
    matcher.save(tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(InputError, match=cause):
        Matcher.load(tmp_path / "model")


@pytest.mark.parametrize("method", ["auto", "jofc"])
def test_a_saved_model_scores_the_same_after_the_defaults_change(method, tmp_path, monkeypatch):
    fitted = Matcher(method).fit(ENGLISH[:100], FRENCH[:100], langs="en,fr")
    fitted.save(tmp_path / "model")
    before = scores(fitted)
    monkeypatch.setattr(ngrams, "TERMS", {name: replace(each, hash_bits=10) for name, each in ngrams.TERMS.items()})
    monkeypatch.setattr(association, "TERMS", (Terms("as_written", 2, 3),))
    monkeypatch.setattr("wikimatch.words.tfidf.max_df", lambda n, slack: 2)
    for kind in (Terms, Scorer, OutOfSample, ngrams.NGrams, association.Association):
        init, numbers = kind.__init__, [each.name for each in fields(kind) if type(each.default) in (int, float)]
        assert numbers
        if init.__kwdefaults__:
            monkeypatch.setattr(init, "__kwdefaults__", init.__kwdefaults__ | dict.fromkeys(numbers, 2))
        else:
            monkeypatch.setattr(init, "__defaults__", (*init.__defaults__[: -len(numbers)], *[2] * len(numbers)))
    assert scores(Matcher.load(tmp_path / "model")) == before
    assert scores(Matcher(method).fit(ENGLISH[:100], FRENCH[:100], langs="en,fr")) != before


def expected(name):
    return json.loads((MODELS / name).read_text(encoding="utf-8"))


def opened(name):
    messages = []
    matcher = Matcher.load(MODELS / name, notify=messages.append)
    [advice] = messages
    assert "wikimatch upgrade" in advice
    return matcher


@pytest.mark.parametrize(
    ("name", "method", "seed", "right_before"),
    [
        ("format-1-auto.model", "auto", 0, 308),
        ("format-1-jofc.model", "jofc", 0, 215),
        ("format-1-cca.model", "cca", 0, 185),
        ("format-2-text.model", "auto", 3, 317),
    ],
)
def test_an_old_model_of_text_keeps_its_method_and_matches_as_well_as_it_did(name, method, seed, right_before):
    """`right_before` is what commit ee860cd gets. Its standard error over 600 queries is 12."""
    first, second = ([record["text"] for record in topic_records(700, seed=seed)[200 + side :: 2]] for side in (0, 1))
    matcher = opened(name)
    assert matcher.method == method
    matches = matcher.match(first, second, langs="aa,bb", top=10)
    assert sum(each.query == each.candidate for each in matches) >= right_before - 2 * 12


def test_an_old_model_of_matrices_gives_the_verdicts_that_it_did():
    was, matcher = expected("format-2.json")["matrices"], opened("format-2-matrices.model")
    checks = matcher.check_pairs(*was["inputs"], langs="scan,survey")
    assert [each.p_unrelated for each in checks] == pytest.approx([row[2] for row in was["checks"]], abs=1e-3)
    assert [each.rejected for each in checks] == [row[1] <= 0.05 for row in was["checks"]]
    assert matcher.models_[0].relatedness.p_value == 0.001


def test_a_model_of_format_3_and_an_index_of_format_1_give_the_rows_that_they_did(tmp_path):
    was, matcher = expected("format-3.json"), Matcher.load(MODELS / "format-3.model", notify=pytest.fail)
    (tmp_path / "index").write_bytes(lzma.decompress((MODELS / "format-1.index.xz").read_bytes()))
    matches = matcher.match(was["queries"], tmp_path / "index", top=2)
    assert [each.candidate for each in matches] == was["candidates"]
    assert [each.score for each in matches] == pytest.approx(was["scores"], abs=1e-2)


def test_an_upgraded_model_keeps_its_rejected_pairs_and_opens_without_a_word(wikimatch):
    wikimatch("upgrade", MODELS / "format-2-text.model", "-o", "new")
    matcher = Matcher.load("new", notify=pytest.fail)
    matches = matcher.match(*expected("format-2.json")["text"]["inputs"], langs="aa,bb")
    assert {(each.query, each.candidate) for each in matches} == set(np.ndindex(3, 3)) - {(0, 0)}
