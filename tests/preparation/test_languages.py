"""Languages are decided once: by the user, by a page's address or lang attribute, and only then by its text."""

import csv
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_inputs import save
from tests.samples import real_data, running_text, shared_case, write_jsonl
from wikimatch import Document, InputError, Matcher, load_corpus
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.language_tags import base_language, closest_labels, language_tag
from wikimatch.preparation.lines import Lines
from wikimatch.preparation.prepare import prepare
from wikimatch.words.bags import Bags

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])


def case(name):
    return shared_case(f"languages/{name}")


def tags_in(tmx):
    return set(re.findall(r'xml:lang="(.*?)"', Path(tmx).read_text(encoding="utf-8")))


def texts_of(corpus, lang):
    return {key: each.text for key, each in load_corpus(real_data(corpus) / "docs.jsonl.xz").in_lang(lang).items()}


@pytest.mark.parametrize(
    ("label", "tag", "base"),
    [
        ("pt_br", "pt-BR", "pt"),
        ("PT-latn-br", "pt-Latn-BR", "pt"),
        ("es-419", "es-419", "es"),
        ("anglais", "en", "en"),
        ("nb", "nb", "no"),
        ("fra", "fr", "fr"),
        ("sr@latin", "sr-Latn", "sr"),
        ("nuj", "nuj", "nuj"),
        ("left", None, None),
        ("src", None, None),
        ("", None, None),
    ],
)
def test_tags(label, tag, base):
    assert (language_tag(label), base_language(label)) == (tag, base)


@given(st.text("abenz-_@ 419é", max_size=12))
def test_any_label_is_a_tag_or_none(label):
    tag = language_tag(label)
    assert tag is None or language_tag(tag) == tag


@pytest.mark.parametrize(
    ("wanted", "labels", "closest"),
    [
        ("en", ["en-us", "fr"], ["en-us"]),
        ("pt-br", ["pt-pt"], []),
        ("pt", ["pt", "pt-br"], ["pt"]),
        ("pt", ["pt-pt", "pt-br"], ["pt-br", "pt-pt"]),
        ("zh-hant", ["zh", "zh-cn", "zh-tw"], ["zh-tw"]),
        ("no", ["nb", "nn"], ["nb"]),
    ],
)
def test_variants_stay_apart(wanted, labels, closest):
    assert closest_labels(wanted, labels) == closest


def test_a_site_with_two_variants(wikimatch):
    found = Matcher().align(case("two-variants"), langs="en,pt-BR")
    assert sorted(pair.right for pair in found) == sorted(f"pt-br/{pair.left}" for pair in found)
    assert len(found) == 5
    assert "pt-br, pt-pt" in wikimatch.error("align", case("two-variants"), "--langs", "en,pt")
    assert json.loads(wikimatch("info", case("two-variants"), "--json").out)["languages"] == {
        "en": 5,
        "pt-BR": 5,
        "pt-PT": 5,
    }


@pytest.mark.parametrize("wanted", ["zh-tw", "zh-Hant"])
def test_traditional_chinese_is_not_simplified(wanted):
    found = Matcher().align(case("chinese-variants"), langs=["en", wanted])
    assert set(found.documents[1]) == {"zh-tw/ferry", "zh-tw/printer"}


def test_chinese_is_split_by_script():
    found = Matcher().align(case("chinese-scripts"), langs="zh-Hans,zh-Hant")
    assert {(pair.left, pair.right) for pair in found} == {("a", "d"), ("b", "e"), ("c", "f")}


@pytest.mark.parametrize("wanted", ["nb", "no"])
def test_norwegian_under_either_code(wanted):
    assert len(Matcher().align(case("norwegian"), langs=["en", wanted])) == 5


def test_any_tag_reaches_the_memory_as_given(wikimatch):
    wikimatch("align", case("long-tag"), "--langs", "en,pt-Latn-BR", "--sentences", "m.tmx")
    assert tags_in("m.tmx") == {"en", "pt-Latn-BR"}
    assert load_corpus(case("es-419.csv")).langs == ["en", "es-419"]


def test_a_region_is_split_by_the_rules_of_its_language():
    sides = case("german-region/en"), case("german-region/de")
    plain, regional = (Matcher().align(*sides, langs=["en", lang]).sentence_pairs() for lang in ("de", "de-DE"))
    assert plain == regional
    assert len(plain) == 12
    assert "Der Falken-Turm stammt aus dem 15. Jahrhundert." in [pair.right_text for pair in plain]


@pytest.mark.parametrize(("lang", "tag"), [("ar", "ar"), ("zh-hant", "zh-Hant"), ("ms", None)])
def test_no_label_is_overruled_and_a_guess_is_right(lang, tag):
    english, other = texts_of("opensource-guide", "en"), texts_of("opensource-guide", lang)
    with warnings.catch_warnings(action="error"):
        found = Matcher().align(english, other, langs=["en", lang])
    assert found.unreadable == ([], [])
    if lang == "ar":
        assert sum(pair.left == pair.right for pair in found) >= 0.95 * len(other)
    if tag:
        sides = prepare([as_collection(english, ""), as_collection(other, "")], fields=(), to_align=True)
        assert [side.condition.language.tag for side in sides] == ["en", tag]


def test_a_language_that_the_identifier_lacks_keeps_its_documents_and_loses_the_untranslated():
    english, other = texts_of("stories-african", "en"), texts_of("stories-african", "lgg")
    untranslated = dict(list(english.items())[:20])
    given = [*other.values(), *untranslated.values()]
    sides = [as_collection(dict(list(english.items())[10:]), "", "en"), as_collection(given, "", "lgg")]
    first, second = prepare(sides, fields=(), to_align=True)
    assert not first.set_aside
    assert set(second.set_aside) == set(range(len(other), len(given)))


def test_a_large_minority_in_a_third_language_is_foreign():
    english, french, german = (list(texts_of("opensource-guide", lang).values()) for lang in ("en", "fr", "de"))
    sides = [as_collection(english, "", "en"), as_collection([*french[:70], *german[:30]], "", "fr")]
    _, second = prepare(sides, fields=(), to_align=True)
    assert set(second.set_aside) == set(range(70, 100))


def test_both_sides_may_have_one_language():
    found = Matcher().align(ENGLISH[:30], [text.rpartition(" ")[0] for text in ENGLISH[:30]], langs="en,en")
    assert (len(found), found.languages, found.langs) == (30, ("en", "en"), ("left", "right"))


def test_guessed_languages_are_printed(wikimatch):
    for name, texts in (("a", ENGLISH), ("b", FRENCH)):
        write_jsonl(f"{name}.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts[:30])])
    assert "Guessed the languages: left en, right fr." in wikimatch("align", "a.jsonl", "b.jsonl").err


def test_setting_much_aside_is_loud(wikimatch):
    right = [*FRENCH[:30], *ENGLISH[30:40]]
    with pytest.warns(UserWarning, match="Left out 10 of the 40 documents of right: 10 as untranslated"):
        Matcher().align(ENGLISH[:40], right)
    for name, texts in (("en", ENGLISH[:40]), ("fr", right)):
        write_jsonl(f"{name}.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])
    lines = wikimatch("align", "en.jsonl", "fr.jsonl", "-o", "pairs.csv").err.splitlines()
    summary = [line for line in lines if line.endswith(".")]
    assert summary[0] == "Left out 10 of the 40 documents of fr.jsonl: 10 as untranslated."


def test_boilerplate_stays_in_the_memory(wikimatch):
    notices = "Switch off the power before you open the case.", "Coupez le courant avant d'ouvrir le boîtier."
    for lang, texts, notice in zip(("en", "fr"), running_text("handbook-en-fr-fa", ["en", "fr"]), notices, strict=True):
        for number, text in enumerate(texts[:40]):
            save(Path(lang, f"{number}.txt"), f"{notice}\n{text}" if number < 8 else text)
    wikimatch("align", "en", "fr", "--sentences", "m.tsv")
    with Path("m.tsv").open(encoding="utf-8") as stream:
        assert notices in [(row["left_text"], row["right_text"]) for row in csv.DictReader(stream, delimiter="\t")]


@given(st.lists(st.text("ab é1.東京\n\u2028", max_size=30), min_size=1, max_size=4))
def test_lines_merge_into_the_bags_of_the_whole_texts(texts):
    [lines] = Lines.of([[Document("", "", text) for text in texts]])
    merged, whole = lines.bags_by_document(np.ones(len(lines.line_of), bool)), Bags.of(texts)
    assert [merged.words_of(row) for row in range(len(texts))] == [whole.words_of(row) for row in range(len(texts))]
    assert (merged.counts.tolist(), merged.positions.tolist()) == (whole.counts.tolist(), whole.positions.tolist())


def test_one_input_cannot_be_both_variants():
    with pytest.raises(InputError, match="Nothing in the input tells en-us from en-gb"):
        Matcher().align([Document(str(n), "en", text) for n, text in enumerate(ENGLISH[:5])], langs="en-US,en-GB")


def test_a_third_language_does_not_pass_for_one_that_the_identifier_lacks():
    stories = {lang: list(texts_of("stories-african", lang).values())[:30] for lang in ("en", "lgg", "fr")}
    found = Matcher().align([text for texts in stories.values() for text in texts], langs="en,lgg")
    assert set(found.documents[1]) == set(range(30, 60))


def test_a_lang_attribute_narrows_the_name_of_a_folder(wikimatch):
    for folder, tag, texts in (("en", "en", ENGLISH), ("fr", "fr-FR", FRENCH)):
        for number, text in enumerate(texts[:5]):
            save(Path("mirror", "example.org", folder, f"{number}.html"), f"<html lang='{tag}'><p>{text}</p>")
    for site in ("mirror", "mirror/example.org"):
        assert "no documents in fr-ca" in wikimatch.error("align", site, "--langs", "en,fr-CA")
        assert len(Matcher().align(site, langs="en,fr")) == 5
        assert json.loads(wikimatch("info", site, "--json").out)["languages"] == {"en": 5, "fr-FR": 5}


def test_a_label_with_the_wrong_script_is_doubted():
    english, simplified = (list(texts_of("opensource-guide", lang).values())[:10] for lang in ("en", "zh-hans"))
    with pytest.warns(UserWarning, match="called zh-tw seem to be in zh-Hans"):
        Matcher().align(english, simplified, langs="en,zh-TW")


def test_fit_checks_its_labels_too():
    with pytest.raises(InputError, match="swapped"):
        Matcher().fit(ENGLISH[:30], FRENCH[:30], langs="fr,en")
    with pytest.warns(UserWarning, match="called ja seem to be in fr"):
        Matcher().fit(ENGLISH[:30], FRENCH[:30], langs="en,ja")
