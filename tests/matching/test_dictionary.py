"""Dictionaries as evidence: the user's, the built-in ones, and `fetch --title-pairs`, which makes one."""

import csv
import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.samples import running_text, topic_records, write_jsonl
from wikimatch import Document, InputError, Matcher, evaluate_rank, fetch_title_pairs, load_corpus, tokenize
from wikimatch.corpus.loading import built_in_folder
from wikimatch.features.text import TextCondition
from wikimatch.matching.dictionaries import DictionaryChoice, built_in_languages
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.words.bags import Vocabulary
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])


def made_up_words(letters, seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(letters, k=5)) for _ in range(1500)]


WORDS = {"aa": made_up_words("bcdfghjklmnpqrstvwxz", 0), "bb": made_up_words("бвгджзклмнпрстфхцчшщ", 1)}
SUBJECTS = np.random.default_rng(0).integers(1500, size=(120, 12))
# Two languages with nothing in common but what the dictionary says.
LEFT, RIGHT = ([" ".join(sorted(words[at] for at in own)) for own in SUBJECTS] for words in WORDS.values())


def n_right(alignment):
    return sum(pair.left == pair.right for pair in alignment)


def test_a_dictionary_pairs_what_nothing_else_can_in_either_column_order(wikimatch):
    assert len(Matcher().align(LEFT, RIGHT, langs="aa,bb")) == 0
    for lang, texts in zip(WORDS, (LEFT, RIGHT), strict=True):
        write_jsonl(f"{lang}.jsonl", [{"id": at, "lang": lang, "text": text} for at, text in enumerate(texts)])
    pd.DataFrame(WORDS).to_csv("forth.csv", index=False)
    pd.DataFrame(WORDS)[["bb", "aa"]][::-1].to_excel("back.xlsx", index=False)
    forth, back = (
        wikimatch("align", "aa.jsonl", "bb.jsonl", "--dictionary", name) for name in ("forth.csv", "back.xlsx")
    )
    assert forth.out == back.out
    assert "Used the dictionary forth.csv" in forth.err
    found = list(csv.DictReader(forth.out.splitlines()))
    assert sum(row["left"] == row["right"] for row in found) == len(found) >= 110
    assert all(row["associated_words"] for row in found)


def test_words_are_learned_from_phrases():
    phrases = np.random.default_rng(1).integers(1500, size=(4000, 3))
    table = {lang: [" ".join(words[at] for at in own) for own in phrases] for lang, words in WORDS.items()}
    assert n_right(Matcher(dictionary=table).align(LEFT, RIGHT, langs="aa,bb")) >= 110


def test_a_model_keeps_its_dictionary_and_promises_no_accuracy_from_it(tmp_path):
    Matcher(dictionary=WORDS).fit(LEFT[:80], RIGHT[:80], langs="aa,bb").save(tmp_path / "model")
    matcher = Matcher.load(tmp_path / "model")
    assert [each.candidate for each in matcher.match(LEFT[80:], RIGHT[80:], langs="aa,bb", top=1)] == list(range(40))
    assert matcher.models_[0].accuracy == Matcher().fit(LEFT[:80], RIGHT[:80], langs="aa,bb").models_[0].accuracy
    found = matcher.align(LEFT[80:], RIGHT[80:], langs="aa,bb", pairs=[(0, 0)], learn=True)
    assert (n_right(found), matcher.models_[0].dictionary) == (40, "the given dictionary")


def test_a_useless_dictionary_does_no_harm(monkeypatch):
    monkeypatch.setattr("wikimatch.matching.dictionaries.built_in_dictionary", lambda first, second: None)
    words = [sorted({word for text in side for word in text.split()})[:5000] for side in (ENGLISH, FRENCH)]
    random.Random(0).shuffle(words[1])
    sides = dict(enumerate(ENGLISH[:300])), dict(list(enumerate(FRENCH))[100:400])
    with_it, without = (
        n_right(Matcher(dictionary=each).align(*sides, langs="en,fr"))
        for each in ({"en": words[0], "fr": words[1]}, "none")
    )
    assert with_it >= without - 0.02 * 200


def test_a_large_wrong_dictionary_stays_out_of_the_reranker(monkeypatch):
    right = built_in_for("en", "fr")
    columns = np.random.default_rng(0).permutation(right.translations.indices)
    wrong = replace(right, translations=right.translations.copy())
    wrong.translations.indices = columns
    wrong.translations.has_sorted_indices = False
    n_entries = []

    def counting(table, *bags):
        n_entries.append(table.translations[0].nnz)
        return PairComparer(table, *bags)

    monkeypatch.setattr("wikimatch.matching.dictionaries.built_in_dictionary", lambda first, second: wrong)
    monkeypatch.setattr("wikimatch.alignment.self_training.PairComparer", counting)
    Matcher().align(ENGLISH[:300], FRENCH[100:400], langs="en,fr")
    assert n_entries[0] >= wrong.translations.nnz > 5 * n_entries[-1]


def test_the_built_in_dictionary_is_the_default_and_is_named(wikimatch):
    for name, texts in (("a", ENGLISH), ("b", FRENCH)):  # nothing but their words shows the languages
        write_jsonl(
            f"{name}.jsonl", [{"id": at, "text": " ".join(text.split()[3:15])} for at, text in enumerate(texts[:300])]
        )
    default, without = (
        wikimatch("align", "b.jsonl", "a.jsonl", "--json", *more) for more in ([], ["--dictionary", "none"])
    )
    assert "Used the built-in English–French dictionary" in default.err
    assert json.loads(without.out)["dictionary"] is None
    assert len(json.loads(default.out)["results"]) > len(json.loads(without.out)["results"])
    assert "wikimatch fetch --title-pairs --langs fr,en" in without.err
    assert "built-in English–French" in wikimatch("fit", "a.jsonl", "b.jsonl", "-o", "model").out


def test_evaluations_take_a_dictionary_only_when_asked_and_never_its_answers():
    documents = [Document(each["id"], each["lang"], each["text"]) for each in topic_records(100)]
    names = {lang: words[:100] for lang, words in WORDS.items()}
    named = load_corpus(
        [Document(each.id, each.lang, f"{names[each.lang][int(each.id[1:])]} {each.text}") for each in documents]
    )
    plain, with_names = (
        evaluate_rank(named, methods="auto", dictionary=each).results[0].p_at_1
        for each in (None, {lang: words[:200] for lang, words in WORDS.items()})
    )
    assert with_names <= plain + 0.04 < 0.9
    glossary = {lang: [f"{lang}{at}" for at in range(300)] for lang in WORDS}
    assert evaluate_rank(load_corpus(documents), methods="auto", dictionary=glossary).results
    with pytest.raises(InputError, match="takes a table"):
        evaluate_rank(named, methods="auto", dictionary="auto")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("de,it\nHund,cane\n", "has the columns de, it, but the documents are in en and fr"),
        ("en\ndog\ncat\n", "column for each of two languages"),
        ("en,fr\n", "column for each of two languages"),
        ("dog,chien\ncat,chat\n", "has no header with a column for each of two languages"),
    ],
)
def test_a_dictionary_that_cannot_serve_is_refused(wikimatch, table, cause):
    Path("words.csv").write_text(table, encoding="utf-8")
    corpus = ["handbook-en-fr-fa"] * 2
    assert cause in wikimatch.error("align", *corpus, "--langs", "en,fr", "--dictionary", "words.csv")


def test_title_pairs_are_the_same_by_api_and_from_dumps(wikimatch, wikis):
    wikis.write_dumps("en", Path())
    common = "fetch", "--title-pairs", "--langs", "en,fa"
    wikimatch(*common, "--api-url", wikis.api_url, "-o", "api.tsv")
    wikimatch(
        *common, "--dump", "en=enwiki-pages-articles.xml.bz2", "--langlinks", "enwiki-langlinks.sql.gz", "-o", "d.tsv"
    )
    header, *lines = Path("api.tsv").read_text(encoding="utf-8").splitlines()
    assert Path("d.tsv").read_text(encoding="utf-8").splitlines() == [header, *lines]
    assert (header, len(lines) > 30, "#" in "".join(lines)) == ("en\tfa", True, False)
    wikimatch("align", *["handbook-en-fr-fa"] * 2, "--langs", "fa,en", "--dictionary", "api.tsv")
    assert fetch_title_pairs("few.tsv", langs="en,fa", limit=5, api_url=wikis.api_url).kept == 5
    assert set(Path("few.tsv").read_text(encoding="utf-8").splitlines()) < {header, *lines}


def translates(dictionary, word, other):
    row, column = word_columns(Vocabulary([max(tokenize(text, ""), key=len) for text in (word, other)]), STEMS)
    return dictionary.translations[row, column] > 0.1


def built_in_for(first, second, given="auto", texts=("x", "y")):
    sides = [
        TextCondition.of(lang, [Document("", lang, text)]) for lang, text in zip((first, second), texts, strict=True)
    ]
    dictionary = DictionaryChoice(given).for_sides(sides)
    return dictionary and dictionary.with_inflections([side.bags.vocabulary for side in sides])


def test_over_a_hundred_languages_fit_in_20_megabytes():
    assert len(built_in_languages()) >= 100
    assert sum(path.stat().st_size for path in built_in_folder().glob("dictionaries/*")) <= 20e6


@pytest.mark.parametrize(
    ("langs", "word", "other"),
    [
        ("en,de-at", "mountain", "Berg"),
        ("fr,fa", "montagne", "کوه"),
        ("ko,vi", "호랑이", "hổ"),
        ("en,zh-hans", "computer", "电脑"),
        ("en,zh-tw", "computer", "電腦"),
        ("nb,en", "hund", "dogs"),
        ("en,ru", "cheese", "сыром"),
        ("en,ar", "book", "والكتاب"),
    ],
)
def test_any_two_built_in_languages_in_either_order(langs, word, other):
    first, second = langs.split(",")
    assert translates(built_in_for(first, second, texts=(word, other)), word, other)
    assert translates(built_in_for(second, first, texts=(other, word)), other, word)


def test_there_is_no_built_in_dictionary_within_a_language_or_for_an_unknown_one():
    assert built_in_for("pt-br", "pt-pt") is built_in_for("en", "nuj") is built_in_for("en", "de", "none") is None


def test_a_glossary_adds_to_the_built_in_dictionary():
    both = built_in_for("en", "de", {"en": ["zorblax", "quuxify"], "de": ["Wuzzel", "Plompf"]})
    assert both.name == "the given dictionary and the built-in English–German dictionary"
    assert translates(both, "zorblax", "Wuzzel")
    assert translates(both, "mountain", "Berg")


@pytest.mark.parametrize(
    ("langs", "glossary"),
    [
        ("en,id", {"ID": ["1"], "English": ["zorblax"], "Indonesian": ["wuzzel"]}),
        ("en,pt-br", {"English (US)": ["zorblax"], "Portuguese (Brazil)": ["wuzzel"], "Notes": ["a tool"]}),
        ("en,fr", {"en": ["zorblax", "zorblax"], "fr": ["wuzzel", "plompf"]}),
    ],
)
def test_a_tiny_glossary_as_people_head_it_is_used(langs, glossary):
    assert translates(built_in_for(*langs.split(","), glossary), "zorblax", "wuzzel")


def test_two_columns_that_name_one_language_are_refused():
    with pytest.raises(InputError, match="the columns id and indonesian both name"):
        built_in_for("en", "id", {"ID": ["T-1"], "English": ["zorblax"], "Indonesian": ["wuzzel"]})
