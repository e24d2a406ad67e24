"""`align` across scripts and among siblings, its word table, layout and titles, and what it says it does not know."""

import json
import random
import shutil
from math import isnan
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.generated import sibling_stubs
from benchmarks.heaps import rows
from tests.samples import real_data, running_text, shared_case, write_jsonl
from wikimatch import Document, InputError, Matcher, evaluate_rank, load_corpus
from wikimatch.matching.word_comparison import MEASURES, PairComparer
from wikimatch.preparation.copies import representatives
from wikimatch.words.bags import Bags
from wikimatch.words.layout import LINES, SENTENCES, STEPS_PER_LOG, layouts
from wikimatch.words.translation import WordTable

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
HANDBOOK, PERSIAN = running_text("handbook-en-fr-fa", ["en", "fa"])
STUBS = Path(__file__).parents[1] / "cases" / "sibling-stubs"


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


def n_right(alignment):
    return sum(pair.left == pair.right for pair in alignment)


def comparer(left, right):
    sides = [Bags.of(left), Bags.of(right)]
    return PairComparer(WordTable.untrained(sides), *sides)


def test_a_near_neighbour_lacks_what_a_partner_has():
    compared = comparer(
        ["Jodhpur, a city of Rajasthan in India, dates from 1459.", "Paris", "Rome"],
        [
            "Jodhpur, ville du Rajasthan en Inde, date de 1459.",
            "Jaipur, ville en Inde, près de Jodhpur, date de 1727.",
            "x",
        ],
    )
    partner, neighbour = (
        dict(zip(MEASURES, row[len(MEASURES) :], strict=True))
        for row in compared.features(np.array([0, 0]), np.arange(2))
    )
    assert (partner["first word missing"], partner["numbers missing"]) == (0, 0)
    assert neighbour["first word missing"] > 0.8
    assert neighbour["numbers missing"] > 0.3


@given(st.text("ab 1é,.ی東\n"), st.text("ab 1é,.ی東\n"))
def test_pair_features_are_finite_and_the_same_from_either_side(one, other):
    forth, back = (
        comparer([a, "x"], [b, "x"]).features(*np.zeros((2, 1), int)) for a, b in ((one, other), (other, one))
    )
    assert np.isfinite(forth).all()
    np.testing.assert_allclose(forth, back, atol=1e-5)


def test_the_table_learns_translations_and_a_script_and_explains_the_match():
    matcher = Matcher().fit(HANDBOOK, PERSIAN, langs="en,fa")
    [found] = matcher.match("نصب سرور توسط ریچارد", ["Richard will install a server"], langs="fa,en")
    links = {link for each in matcher.match(PERSIAN, HANDBOOK, top=1) for link in each.links}
    assert ("کتاب", "book", False) in links
    assert ("ریچارد", "richard", True) in found.links


def test_a_layout_has_the_lengths_of_lines_and_sentences():
    [layout] = np.rint(np.expm1(layouts(["Title\n\nJ. Doe came. He left!\n日本語です。はい。"]) / STEPS_PER_LOG))
    assert layout[LINES][:4].tolist() == [5, 21, 9, 0]
    assert layout[SENTENCES][:6].tolist() == [5, 11, 7, 5, 2, 0]


def test_layout_starts_self_training_where_no_spelling_is_shared():
    cipher = dict(zip(map(ord, "abcdefghijklmnopqrstuvwxyz0123456789"), range(0x1200, 0x1400, 8), strict=False))
    secret = ["".join(each if each.isascii() else " " for each in text.lower()).translate(cipher) for text in HANDBOOK]
    found = Matcher().align(dict(enumerate(HANDBOOK[:160])), dict(list(enumerate(secret))[60:]))
    assert n_right(found) >= max(0.92 * len(found), 90)


def test_the_same_pairs_whatever_the_order_the_ids_or_the_sides():
    left, right = dict(enumerate(HANDBOOK[:150])), dict(list(enumerate(PERSIAN))[60:])
    plain = {
        (*pair.documents[0].text.split()[:9], pair.documents[1].text, pair.probability)
        for pair in Matcher().align(left, right)
    }
    shuffled = [random.Random(0).sample(list(side.values()), len(side)) for side in (right, left)]
    swapped = {
        (*pair.documents[1].text.split()[:9], pair.documents[0].text, pair.probability)
        for pair in Matcher().align(*shuffled)
    }
    assert plain == swapped
    assert len(plain) > 70


def test_titles_are_evidence_unless_ignored_and_never_in_rank_or_check():
    """The texts are not partners, so only the titles can pair them."""
    names = [each.text.split(" is a")[0] for each, _ in sibling_stubs(150, 1)]
    left, right = (
        [Document(str(at), lang, text, title=name) for at, (text, name) in enumerate(zip(texts, names, strict=True))]
        for lang, texts in (("en", ENGLISH[:150]), ("fr", FRENCH[150:300]))
    )
    matcher = Matcher().fit(left[:100], right[:100])
    assert np.mean([each.query == each.candidate for each in matcher.match(right[100:], left[100:], top=1)]) > 0.9
    untitled = [[each.text for each in side[100:]] for side in (left, right)]
    assert [c.score for c in matcher.check_pairs(*untitled)] == [
        c.score for c in matcher.check_pairs(left[100:], right[100:])
    ]
    assert evaluate_rank(load_corpus(left + right), methods="auto").results[0].p_at_1 < 0.1
    with pytest.raises(InputError, match="no better than chance"):
        Matcher(ignore="titles").fit(left, right)
    with pytest.raises(InputError, match="`ignore` takes titles"):
        Matcher(ignore="ids").align(left, right)


def test_titles_help_align(wikimatch):
    names = [each.text.split(" is a")[0] for each, _ in sibling_stubs(100, 1)]
    for lang, texts in (("en", ENGLISH), ("fr", FRENCH)):
        records = [
            {"id": at, "title": name, "text": " ".join(texts[at].split()[-40:])} for at, name in enumerate(names)
        ]
        write_jsonl(f"{lang}.jsonl", records)
    with_them, without = (
        sum(
            row["left"] == row["right"]
            for row in json.loads(wikimatch("align", "en.jsonl", "fr.jsonl", "--json", *more).out)["results"]
        )
        for more in ([], ["--ignore", "titles"])
    )
    assert with_them >= without + 15


def test_siblings_with_no_true_pair_give_no_pair_and_no_copies():
    found = Matcher().align(STUBS / "species-en.jsonl", STUBS / "species-fr.jsonl")
    assert (len(found), found.copies) == (0, ({}, {}))


def test_true_pairs_among_siblings_are_found():
    english = [
        json.loads(line)["text"] for line in (STUBS / "species-en.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    french = [
        json.loads(line)["text"] for line in (STUBS / "species-fr.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    for at, words in enumerate(text.replace(".", "").split() for text in english[:25]):
        french.insert(
            at,
            f"{words[0]} {words[1]} est une espèce de coléoptères de la famille des {words[10]}. "
            f"Elle a été décrite par {words[15]} en {words[17]}. Cette espèce se rencontre au {words[-1]}.",
        )
    found = Matcher().align(english, french)
    assert n_right(found) >= max(0.92 * len(found), 20)


def test_sibling_pages_are_no_copies_and_get_their_own_partners(tmp_path):
    folder, names = shared_case("sibling-pages"), {}
    for lang in ("en", "fr"):
        (tmp_path / lang).mkdir()
        for at, path in enumerate(random.Random(lang).sample(sorted((folder / lang).iterdir()), 14)):
            names[f"{lang}{at}"] = path.name
            shutil.copy(path, tmp_path / lang / f"{lang}{at}.html")
    found = Matcher().align(tmp_path / "en", tmp_path / "fr")
    assert found.copies == ({}, {})
    assert [names[pair.left] == names[pair.right] for pair in [*found, *found.suggestions]] == [True] * 14
    assert len(found) >= 13


def test_a_long_document_does_not_swallow_short_ones():
    folder = shared_case("long-document-swallows")
    assert Matcher().align(folder / "en.jsonl", folder / "fr.jsonl").copies == ({}, {})


@pytest.mark.parametrize(
    ("edit", "is_copy"),
    [
        (lambda text: text + " (Newswire)", True),
        (lambda text: text.replace("surface", "surfce").replace("precisely ", ""), True),
        (lambda text: text.replace("constantly", "always"), True),
        (lambda text: text.split(". ")[1], True),
        (lambda text: text.replace("North", "South"), False),
        (lambda text: text.replace("North Pole", "North Magnetic Pole"), False),
        (lambda text: text.replace("Pole", "Poles"), False),
        (lambda text: text.replace("Peary", "NASA"), False),
        (lambda text: text.replace("1909", "1911"), False),
        (lambda text: text.replace("Peary", "Amundsen"), False),
        (lambda text: " ".join(sorted(text.split()[10:40])), False),
    ],
    ids=range(11),
)
def test_what_is_a_copy(edit, is_copy):
    text = (
        "The North Pole is the point where the axis of rotation of the Earth meets its surface. It lies precisely amid "
        "waters that are almost permanently covered with constantly shifting ice, far from any coast or town. Many "
        "travellers had tried and failed before Peary claimed to have reached it with sledges and dogs in 1909."
    )
    assert len(set(representatives(Bags.of(texts := [*ENGLISH[:30], text, edit(text)]), texts))) == 32 - is_copy


def test_every_document_is_accounted_for(wikimatch):
    write_jsonl("en.jsonl", [{"id": at, "text": text} for at, text in enumerate([*ENGLISH[:60], ENGLISH[0], ""])])
    write_jsonl("fr.jsonl", [{"id": at, "text": text} for at, text in enumerate(FRENCH[:40])])
    output = wikimatch("align", "en.jsonl", "fr.jsonl")
    n = output.out.count("\n") - 1
    assert f"Unmatched: {60 - n} left and {40 - n} right. Copies: 1 left and 0 right. Unreadable: 1 left" in output.err


def test_the_partners_are_a_lower_bound_only_where_the_evidence_is_weak():
    strong = Matcher().align(HANDBOOK[:150], PERSIAN[60:])
    assert not strong.partners_at_least
    assert strong.estimated_partners == pytest.approx(90, abs=8)
    weak = Matcher().align(*([" ".join(text.split()[-10:]) for text in side] for side in (ENGLISH, FRENCH)))
    assert weak.partners_at_least


def test_check_on_another_domain_calibrates_on_it_or_gives_the_reason(wikimatch):
    matcher = Matcher().fit("handbook-en-fr-fa", langs="en,fr")
    unrelated = matcher.check_pairs(ENGLISH[:200], FRENCH[200:400])
    assert np.mean([each.p_unrelated <= 0.05 for each in unrelated]) == pytest.approx(0.05, abs=0.035)
    true = matcher.check_pairs(ENGLISH[:200], FRENCH[:200])
    assert all(isnan(each.p_value) and not each.rejected and "training documents" in each.reason for each in true)
    assert np.mean([each.p_unrelated <= 0.05 for each in true]) > 0.85
    matcher.save("m")
    for lang, texts in (("en", ENGLISH), ("fr", FRENCH)):
        write_jsonl(f"{lang}.jsonl", [{"id": at, "text": text} for at, text in enumerate(texts[:6])])
    output = wikimatch("check", "m", "en.jsonl", "fr.jsonl", "--json")
    assert {(row["p_value"], row["p_unrelated"]) for row in json.loads(output.out)["results"]} == {(None, None)}
    assert "Fit a model on pairs like these" in output.err


def test_a_self_trained_model_gives_no_p_value_under_matched():
    matcher = Matcher()
    matcher.align(ENGLISH[:150], FRENCH[:150], langs="en,fr", learn=True)
    check = matcher.check(ENGLISH[200], FRENCH[200])
    assert isnan(check.p_value)
    assert "found itself" in check.reason


@pytest.mark.parametrize(("name", "recall"), [("guides-fa", 0.9), ("sentences-ru", 0.5)])
def test_real_collections_across_scripts(name, recall):
    real_data("news-en-si")
    [heaps] = rows(name)
    found = Matcher().align(*heaps.texts())
    right = sum(heaps.ids[0][pair.left] == heaps.ids[1][pair.right] for pair in found)
    assert right >= max(0.92 * len(found), recall * heaps.n_true)
