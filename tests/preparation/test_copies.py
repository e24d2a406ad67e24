"""Which documents are copies, and which only look like copies."""

import json
import lzma
import random
from collections import Counter

import pytest

from tests.samples import real_data, running_text
from wikimatch.preparation.copies import has_copy_in, representatives
from wikimatch.words.bags import Bags
from wikimatch.words.tokens import tokenize

[UNRELATED] = running_text("wiki-leads-en-fr", ["en"])
NOTES = (
    "The maintainers are glad to announce a new release of the library, which mends several faults in the parser and "
    "makes the installer much faster on slow disks. Everyone who runs a public server should upgrade soon, since one "
    "of the faults lets a visitor read files outside the shared folder. We thank all the people who sent reports, "
    "tested the previews and translated the manual."
)
MORE = " ".join(UNRELATED[40:43])
LONG = " ".join(UNRELATED[100:220])
PERSIAN = (
    "این روستا در میان کوه‌های بلند جای دارد و مردم آن بیشتر به کشاورزی و دامداری می‌پردازند. زمستان‌های آن سرد و "
    "تابستان‌های آن خنک است و هر سال گردشگران بسیاری برای دیدن باغ‌ها و چشمه‌های آن می‌آیند. نزدیک‌ترین شهر به آن "
    "{} است که با یک جاده باریک به روستا می‌رسد."
)
JAPANESE = (
    "この村は高い山々の間にあり、住民の多くは農業と牧畜を営んでいる。冬は寒く夏は涼しい。"
    "最も近い町は{}で、細い道が通じている。"
)
GEORGIAN = (
    "ეს სოფელი მაღალ მთებს შორის მდებარეობს და მისი მოსახლეობა ძირითადად მიწათმოქმედებას და მესაქონლეობას მისდევს. "
    "ზამთარი აქ ცივია და ზაფხული გრილი. ყოველ წელს ბევრი სტუმარი ჩამოდის ბაღების სანახავად. უახლოესი ქალაქია {} და "
    "იქამდე ვიწრო გზა მიდის. სოფელში არის ერთი სკოლა, პატარა მაღაზია და ძველი ეკლესია."
)


def groups(texts, titles=None):
    """Return the representative of each text, when they are put before thirty unrelated texts."""
    all_texts = [*texts, *UNRELATED[:30]]
    all_titles = titles and [*titles, *[None] * 30]
    return representatives(Bags.of(all_texts), all_texts, all_titles)[: len(texts)].tolist()


SIBLINGS = {
    "version in the heading": (f"Release 2.4.8\n{NOTES}", f"Release 2.6.5\n{NOTES}"),
    "version of a much longer text": (f"Release 2.4.8\n{NOTES}", f"Release 2.6.5\n{NOTES} {MORE}"),
    "notes that include the older notes": (f"Release 2.4.8\n{NOTES}", f"Release 2.6.5\n{MORE}\nRelease 2.4.8\n{NOTES}"),
    "year in a much longer text": (f"{NOTES} It is from 2019.", f"{NOTES} It is from 2020. {MORE}"),
    "name in a much longer text": (f"{NOTES} Ask Ada for help.", f"{NOTES} Ask Grace for help. {MORE}"),
    "number inserted": (NOTES, NOTES.replace("the previews", "the 2020 previews")),
    "name inserted": (NOTES, NOTES.replace("the manual", "the Welsh manual")),
    "name before the first word": (f"Sudan. {NOTES}", f"South Sudan. {NOTES}"),
    "end of a hyphenated name": (f"Bois. {NOTES}", f"Saint-Denis-du-Bois. {NOTES}"),
    "word of a short text": (NOTES[:200], NOTES[:200].replace("faster", "slower")),
    "number after the last word": (f"{NOTES} Version 2.6", f"{NOTES} Version 2.6.5"),
    "digits in another order": (f"{NOTES} From 2.5.6 to 2.5.6 now.", f"{NOTES} From 2.5.6 to 2.6.5 now."),
    "year far into a long text": (f"{LONG} It is from 2019. {NOTES}", f"{LONG} It is from 2020. {NOTES}"),
    "word in the opening": (NOTES, NOTES.replace("glad", "sorry")),
    "word replaced throughout": (f"{NOTES} Add a row, then a row.", f"{NOTES} Add a column, then a column."),
    "Persian name": (PERSIAN.format("تبریز"), PERSIAN.format("شیراز")),
    "Japanese name": (JAPANESE.format("松本"), JAPANESE.format("高山")),
    "Georgian name": (GEORGIAN.format("გორი"), GEORGIAN.format("ონი")),
}
COPIES = {
    "other punctuation": (NOTES, NOTES.upper().replace(",", " ;")),
    "typing error": (NOTES, NOTES.replace("visitor", "vistor")),
    "common word dropped": (NOTES, NOTES.replace("all the people", "all people")),
    "credit added": (f"{NOTES} (Newswire)", NOTES),
    "heading dropped": (f"News from our project\n{NOTES}", NOTES),
    "edited excerpt": (f"{MORE} {NOTES} {UNRELATED[50]}", NOTES.replace("upgrade soon", "upgrade")),
    "edit far into a long text": (f"{LONG} {NOTES}", f"{LONG} {NOTES.replace('several ', '')}"),
    "Persian excerpt": (PERSIAN.format("تبریز"), PERSIAN.partition(" نزدیک")[0]),
    "Japanese excerpt": (JAPANESE.format("松本"), JAPANESE.partition("最も")[0]),
}


@pytest.mark.parametrize("texts", SIBLINGS.values(), ids=SIBLINGS)
def test_texts_that_differ_in_what_tells_them_apart_are_no_copies(texts):
    assert groups(texts) == groups(texts[::-1]) == [0, 1]


@pytest.mark.parametrize("texts", COPIES.values(), ids=COPIES)
def test_reprints_and_excerpts_are_copies(texts):
    first, second = groups(texts)
    assert first == second


@pytest.mark.parametrize("ending", ["", " (Newswire)"])
@pytest.mark.parametrize(
    ("titles", "is_copy"),
    [
        (("Release 2.6.5", "Release 2.4.8"), False),
        (("Release 2.6.5", "Release 2.5.6"), False),
        (("Entries are open for the 2020 award", "Last call: award of 2019"), False),
        (("Prix de physique", "Prix de chimie"), False),
        (("Ada Byron", "Grace Hopper"), False),
        (("جایزه ۱۳۹۸", "جایزه ۱۳۹۹"), False),
        (("Release 2.6.5", "RELEASE 2.6.5!"), True),
        (("Release 2.6.5", None), True),
        (("Library mends its parser", "Servers should upgrade soon"), True),
    ],
)
def test_titles_tell_documents_apart_but_a_new_headline_does_not(titles, is_copy, ending):
    first, second = groups([NOTES + ending, NOTES], titles)
    assert (first == second) == is_copy


def test_an_untitled_copy_does_not_join_documents_whose_titles_differ():
    _, older, newer = groups([f"{NOTES} (Newswire)", NOTES, NOTES], [None, "Release 2.4.8", "Release 2.6.5"])
    assert older != newer


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("2.6", "2.6.5", [0, 1]), ("2.2.5", "2.5.5", [0, 1]), ("Sudan", "South Sudan", [0, 1]), ("2.6", "2.6", [0, 0])],
)
def test_word_counts_are_copies_only_if_they_are_equal(first, second, expected):
    counts = [Counter(tokenize(text, "")) for text in (f"{first} {NOTES}", f"{second} {NOTES}", *UNRELATED[:30])]
    assert representatives(Bags.of(counts))[:2].tolist() == expected


def test_groups_do_not_depend_on_the_order_of_the_documents():
    texts = [NOTES.replace(word, "other") for word in ("public", "shared", "slow", "several")] + UNRELATED[:30]

    def representative_texts(seed):
        shuffled = random.Random(seed).sample(texts, len(texts))
        rows = representatives(Bags.of(shuffled), shuffled)
        return {text: shuffled[row] for text, row in zip(shuffled, rows, strict=True)}

    assert representative_texts(0) == representative_texts(1) == representative_texts(2)
    assert len(set(representative_texts(0).values())) < len(texts)


def test_no_document_of_a_collection_of_laws_is_a_copy_of_one_with_another_title():
    with lzma.open(real_data("laws-en-fr") / "docs.jsonl.xz", "rt", encoding="utf-8") as lines:
        laws = [law for law in map(json.loads, lines) if law["lang"] == "en" and "Order" in law["title"]]
    texts, titles = [law["text"] for law in laws], [law["title"] for law in laws]
    assert [titles[row] for row in representatives(Bags.of(texts), texts, titles)] == titles


def test_a_new_document_has_a_copy_among_known_ones():
    new = Bags.of([f"{NOTES} (Newswire)", UNRELATED[60]])
    assert has_copy_in(new, Bags.of([NOTES, *UNRELATED[:30]])).tolist() == [True, False]
