"""`group`: any number of languages in one run."""

import json
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_inputs import save
from tests.preparation.test_sites import HANDBOOK, UNTRANSLATED, rows_in, write_site
from wikimatch import Document, InputError, Matcher, load_corpus
from wikimatch.alignment.grouping import Member, Place, members_at_precision
from wikimatch.preparation import prepare


def handbook(**ranges):
    """Each language's sections, under ids that end with the section's number."""
    return {lang: {f"{lang}-{at}": HANDBOOK[lang][at] for at in numbers} for lang, numbers in ranges.items()}


def numbers_of(group):
    return {int(identifier.partition("-")[2]) for identifier in group.ids.values()}


WITH_GAPS = handbook(en=range(70), fr=range(10, 90), fa=[*range(20), *range(50, 100)])


@pytest.fixture(scope="module")
def grouping():
    return Matcher().group(WITH_GAPS)


def test_groups_are_right_and_need_no_source_document(grouping):
    assert all(len(numbers_of(group)) == 1 for group in grouping)
    languages = {min(numbers_of(group)): set(group.ids) for group in grouping}
    assert sum(languages.get(at) == {"en", "fr", "fa"} for at in [*range(10, 20), *range(50, 70)]) >= 27
    assert sum(languages.get(at) == {"fr", "fa"} for at in range(70, 90)) >= 17


def test_every_document_is_in_one_group_or_accounted_for(grouping):
    grouped = [member for group in grouping for member in group.ids.items()]
    unpaired = [(row.side, row.id) for row in grouping.unpaired]
    assert sorted(grouped + unpaired) == sorted((lang, key) for lang, texts in WITH_GAPS.items() for key in texts)
    assert list(grouping.to_frame().columns) == ["en", "fr", "fa", "probability"]


def test_the_order_of_languages_and_documents_changes_nothing(grouping):
    turned = {lang: dict(reversed(texts.items())) for lang, texts in reversed(WITH_GAPS.items())}
    again = Matcher().group(turned)
    assert {frozenset(group.ids.items()) for group in again} == {frozenset(group.ids.items()) for group in grouping}


def test_two_languages_give_the_pairs_of_align():
    collections = handbook(en=range(40), fa=range(15, 50))
    pairs = Matcher().align(collections["en"], collections["fa"], langs="en,fa")
    assert len(pairs) > 20
    assert {tuple(group.ids.values()) for group in Matcher().group(collections)} == {(p.left, p.right) for p in pairs}


def test_a_list_of_lists_is_one_collection_for_each_language():
    grouping = Matcher().group([HANDBOOK["fr"][:12], HANDBOOK["en"][:12][::-1]])
    assert sorted((group.ids["fr"], group.ids["en"]) for group in grouping) == [(at, 11 - at) for at in range(12)]


def test_each_collection_is_tokenised_once(monkeypatch):
    calls, lines_of = [], prepare.Lines.of
    monkeypatch.setattr(
        prepare.Lines, "of", lambda collections: calls.append(len(collections)) or lines_of(collections)
    )
    Matcher().group(handbook(en=range(12), fr=range(12), fa=range(12)))
    assert calls == [3]


@pytest.mark.parametrize("layout", ["{lang}/p{at}.html", "p{at}.{lang}.html"])
def test_a_site_is_split_into_the_languages_that_it_has(wikimatch, layout):
    write_site(lambda lang, at: layout.format(lang=lang, at=at))
    messages = wikimatch("group", "site", "-o", "groups.csv", "--unmatched", "rest.csv").err
    groups = [[row[lang].partition(".")[0] for lang in ("en", "fr", "fa")] for row in rows_in("groups.csv")]
    whole = [[f"p{at}"] * 3 for at in range(30) if at not in (5, 6)]
    assert sorted(groups) == sorted([*whole, ["p5", "", "p5"], ["", "p6", "p6"]])
    assert "fa: 30 of 40 documents in groups, 10 left out as untranslated." in messages
    originals = [row["original"] for row in rows_in("rest.csv") if row["side"] == "fr"]
    assert sorted(original.partition(".")[0] for original in originals) == [f"p{at}" for at in UNTRANSLATED]


def test_folders_of_unnamed_languages_become_a_corpus_for_rank(wikimatch):
    for folder, lang in (("one", "fa"), ("two", "en"), ("three", "fr")):
        for at in range(60):
            save(Path(folder, f"{lang}-{at * 7 % 61}-{at}.txt"), HANDBOOK[lang][at])
    output = wikimatch("group", "one", "two", "three", "--ignore", "paths", "--json", "--save-corpus", "c.jsonl.gz")
    assert json.loads(output.out)["langs"] == ["en", "fa", "fr"]
    assert "Guessed that one is in fa" in output.err
    corpus = load_corpus("c.jsonl.gz")
    ids = corpus.matched_ids(["en", "fr", "fa"])
    assert len(ids) >= 55
    for lang in HANDBOOK:
        assert all(
            corpus.in_lang(lang)[key].text.split() == HANDBOOK[lang][int(key.split("-")[2])].split() for key in ids
        )
    wikimatch("rank", "c.jsonl.gz", "--langs", "fr,fa", "--method", "auto")


def test_the_links_of_a_saved_corpus_lead_to_its_own_ids():
    collections = {
        lang: [Document(f"{lang}-{at}", lang, texts[at], links=[f"{lang}-{at + 1}"]) for at in range(20)]
        for lang, texts in HANDBOOK.items()
    }
    french = Matcher().group(collections).to_corpus().in_lang("fr")
    assert (french["en-3"].links, french["en-19"].links) == (("en-4",), ())


@pytest.mark.parametrize(
    ("collections", "options", "cause"),
    [
        ({"en": ["A text."]}, {}, "at least two languages"),
        ({"fr": ["Un texte."], "French": ["Un autre."]}, {}, "comes twice"),
        ({"en": ["A text."], "fr": ["Un texte."]}, {"source": "de"}, "must be one of the languages en, fr"),
        ({"en": ["A text."], "fr": ["Un texte."]}, {"langs": "en,de"}, "no collection in de"),
        ({"en": ["A text."], "fr": ["Un texte."]}, {"precision": 95}, "between 0 and 1"),
        (HANDBOOK["en"][:9], {}, "Found only en"),
        ({"en": HANDBOOK["en"][:9], "fa": HANDBOOK["fr"][:9], "fr": HANDBOOK["fa"][:9]}, {}, "swapped"),
    ],
)
def test_bad_input_is_named(collections, options, cause):
    with pytest.raises(InputError, match=cause):
        Matcher().group(collections, **options)


def test_a_language_with_nothing_readable_leaves_the_others_their_groups():
    messages = []
    grouping = Matcher(notify=messages.append).group(handbook(en=range(15), fr=range(15)) | {"fa": ["", ""], "de": []})
    assert len(grouping) == 15
    assert messages == ["Left out 2 of the 2 documents of fa: 2 as empty or unreadable."]


@given(st.lists(st.lists(st.floats(0.01, 1), min_size=1, max_size=8), max_size=8), st.floats(0.3, 0.99))
def test_the_pairs_within_groups_are_expected_to_reach_the_precision(groups, precision):
    members = [
        Member(Place(0, number), Place(side, number), probability)
        for number, probabilities in enumerate(groups)
        for side, probability in enumerate(probabilities, start=1)
    ]
    chosen = members_at_precision(members, precision)
    by_group = [[1, *(m.probability for m in chosen if m.founder.position == number)] for number in range(len(groups))]
    pairs = [first * second for group in by_group for first, second in combinations(group, 2)]
    assert not pairs or fmean(pairs) >= precision - 1e-9
    assert {member for member in members if member.probability**2 > precision + 1e-9} <= set(chosen)
