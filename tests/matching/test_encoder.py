"""The optional encoder. `.ci/run` installs the extra and downloads the model beforehand."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from benchmarks.data import ENCODER
from tests.samples import running_text
from wikimatch import InputError, Matcher
from wikimatch.words.encoder import load_encoder

WORDS = {
    "dog": "سگ", "cat": "گربه", "horse": "اسب", "fish": "ماهی", "bird": "پرنده", "cow": "گاو", "snake": "مار",
    "elephant": "فیل", "water": "آب", "fire": "آتش", "moon": "ماه", "book": "کتاب", "door": "در", "tree": "درخت",
    "bread": "نان", "rain": "باران", "doctor": "پزشک", "school": "مدرسه", "mountain": "کوه", "music": "موسیقی",
    "war": "جنگ", "money": "پول", "winter": "زمستان", "king": "پادشاه",
}  # fmt: skip


@pytest.fixture(scope="module")
def encoder():
    os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        return load_encoder(ENCODER)
    except InputError as error:
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.mark.usefixtures("encoder")
def test_it_matches_words_that_training_never_saw(tmp_path):
    english, persian = list(WORDS), list(WORDS.values())
    Matcher(encoder=ENCODER).fit(english[:18], persian[:18], langs="en,fa").save(tmp_path / "model")
    matches = Matcher.load(tmp_path / "model").match(persian[18:], english[18:], langs="fa,en", top=1)
    assert [each.candidate for each in matches] == list(range(6))


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize("most_in_full", [0, 15_000])
def test_a_model_of_format_2_keeps_its_encoder_and_an_index_its_vectors(tmp_path, monkeypatch, most_in_full):
    monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", most_in_full)
    with pytest.warns(UserWarning, match="older format 2"):
        Matcher.load(Path(__file__).parents[1] / "models" / "format-2-encoder.model").save(tmp_path / "model")
    matcher = Matcher.load(tmp_path / "model")
    assert matcher.encoder == ENCODER
    matcher.index(list(WORDS)[18:], "en").save(tmp_path / "index")
    matches = matcher.match(list(WORDS.values())[18:], tmp_path / "index", top=1)
    assert [each.candidate for each in matches] == list(range(6))


def test_the_vectors_are_those_of_sentence_transformers_with_its_pooling_layers_and_prompt(encoder, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling

    texts, plain = ["The cat sleeps.", "گربه خوابیده است."], SentenceTransformer(ENCODER)
    np.testing.assert_allclose(encoder(texts)[:, 0], plain.encode(texts, normalize_embeddings=True), atol=1e-5)
    other = SentenceTransformer(modules=[plain[0], Pooling(384, "cls"), Dense(384, 16)], prompts={"query": "query: "})
    other.save(str(tmp_path), create_model_card=False)
    expected = other.encode(texts, prompt_name="query", normalize_embeddings=True)
    np.testing.assert_allclose(load_encoder(str(tmp_path))(texts)[:, 0], expected, atol=1e-5)


@pytest.mark.usefixtures("encoder")
def test_a_model_with_code_of_its_own_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert", "auto_map": {"AutoModel": "own.Model"}}))
    with pytest.raises(InputError, match="needs code of its own"):
        load_encoder(str(tmp_path))


def test_align_takes_an_encoder_encodes_each_text_once_and_saves_the_revision(encoder, monkeypatch, tmp_path):
    sides = [
        [" ".join(text.split()[:8]) for text in side[:60]] for side in running_text("handbook-en-fr-fa", ["en", "fa"])
    ]
    encoded, encode = [], encoder._model.encode
    monkeypatch.setattr(encoder._model, "encode", lambda texts, **more: encoded.extend(texts) or encode(texts, **more))
    matcher = Matcher(encoder=ENCODER, dictionary="none")
    with_it, without = (each.align(*sides, learn=each is matcher) for each in (matcher, Matcher(dictionary="none")))
    assert sum(pair.left == pair.right for pair in with_it) >= max(0.9 * len(with_it), len(without) + 10)
    assert len(encoded) == len(set(encoded)) > 100
    matcher.save(tmp_path / "model")
    assert Matcher.load(tmp_path / "model").models_[0].scorer.evidence[-1].revision == encoder.revision is not None


def test_it_reads_to_the_end_of_a_long_document(encoder):
    filler = "The committee met and the minutes were approved. " * 400
    first, second = encoder([filler + ending * 30 for ending in ("Volcanoes erupt. ", "Violins play. ")])
    np.testing.assert_allclose(first[0], second[0], atol=1e-5)
    assert first[1] @ second[1] < 0.999


def test_a_missing_extra_or_model_is_named(wikimatch, tmp_path):
    cause = "Cannot load the encoder" if find_spec("sentence_transformers") else "needs the extra"
    with pytest.raises(InputError, match=cause):
        load_encoder(str(tmp_path))
    assert "only word counts" in wikimatch.error("fit", "handbook-en-fr-fa", "-o", "m", "--encoder", ENCODER)
