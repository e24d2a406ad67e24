"""From a multilingual site to a translation memory: languages, paths, boilerplate, the unpaired, and sentences."""

import csv
import html
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from translate.storage.tmx import tmxfile

from tests.corpus.test_inputs import save
from tests.samples import running_text, sentence_pairs, shared_case, topic_records, write_jsonl
from wikimatch import Document, InputError, Matcher
from wikimatch.alignment.paths import same_paths
from wikimatch.corpus.collections import as_collection
from wikimatch.preparation.prepare import prepare
from wikimatch.preparation.sites import versions

HANDBOOK = dict(zip(("en", "fr", "fa"), running_text("handbook-en-fr-fa", ["en", "fr", "fa"]), strict=True))
LEADS = running_text("wiki-leads-en-fr", ["en", "fr"])
NEXT = {"en": "Next page", "fr": "Page suivante", "fa": "صفحه بعد"}
UNTRANSLATED = range(30, 40)


def write_site(name_of):
    """Pages 0 to 39 in each language. French lacks 5 and English 6, and the last ten are not translated."""
    for lang, texts in HANDBOOK.items():
        for at in (at for at in range(40) if (lang, at) not in {("fr", 5), ("en", 6)}):
            text = HANDBOOK["en"][at] if at in UNTRANSLATED else texts[at]
            body = "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
            save(Path("site", name_of(lang, at)), f"<body>{body}<div><a href='x'>{NEXT[lang]}</a></div></body>")


def rows_in(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t" if path.endswith(".tsv") else ","))


@pytest.mark.parametrize("layout", ["{lang}/p{at}.html", "p{at}.{lang}.html", "p{at}.html?lang={lang}", "{key}.html"])
def test_one_command_from_a_site_to_a_translation_memory(wikimatch, layout):
    names = {
        (lang, at): layout.format(lang=lang, at=at, key=random.Random(f"{lang}{at}").getrandbits(40))
        for lang in HANDBOOK
        for at in range(40)
    }
    write_site(lambda *page: names[page])
    wikimatch(
        "align",
        "site",
        "--langs",
        "en,fr",
        "-o",
        "p.csv",
        "--unmatched",
        "todo.csv",
        "--sentences",
        "m.tsv",
        "--export",
        "out",
    )

    def id_of(*page):
        return names[page].removeprefix(f"{page[0]}/").removesuffix(".html")

    expected = {(id_of("en", at), id_of("fr", at)) for at in range(30) if at not in (5, 6)}
    assert {(row["left"], row["right"]) for row in rows_in("p.csv")} == expected
    reasons = {(row["side"], row["id"]): row["reason"] for row in rows_in("todo.csv")}
    assert {reasons["right", id_of("fr", at)] for at in UNTRANSLATED} == {"untranslated"}
    assert reasons["right", id_of("fr", 6)] == reasons["left", id_of("en", 5)] == "no partner found"
    assert len(reasons) == len(UNTRANSLATED) + 2
    untranslated = {row["id"]: (row["original"], row["other"]) for row in rows_in("todo.csv") if row["original"]}
    assert untranslated == {id_of("fr", at): (id_of("en", at), "") for at in UNTRANSLATED}
    sentences = rows_in("m.tsv")
    assert len(sentences) > 200
    assert all(row["left_text"] != row["right_text"] for row in sentences)
    # Boilerplate is no evidence, but it is exported, and once in the memory.
    assert Path("out/fr/000001.txt").read_text(encoding="utf-8").splitlines()[-1] == "Page suivante"
    assert [(row["left_text"], row["right_text"]) for row in sentences].count(("Next page", "Page suivante")) == 1


def test_untranslated_documents_are_never_paired_with_a_model_either():
    left, right = HANDBOOK["en"][:40], [*HANDBOOK["fr"][:15], *HANDBOOK["en"][15:39], HANDBOOK["fa"][39]]
    for matcher in (Matcher(), Matcher().fit("handbook-en-fr-fa", langs="en,fr")):
        found = matcher.align(left, right)
        assert {(pair.left, pair.right) for pair in found} == {(at, at) for at in range(15)}
        assert [each.reason for each in found.unpaired if each.side == "right"] == ["untranslated"] * 24 + [
            "another language"
        ]


@pytest.mark.parametrize("lang", ["fr", "fa"])
def test_a_translated_opening_or_a_table_does_not_hide_that_a_page_is_untranslated(lang):
    english = [" ".join(text.split()) for text in HANDBOOK["en"][20:22]]
    table = "\n".join(f"{n}.{n**9}\nsum.of.item{n}" for n in range(400))
    opening = HANDBOOK[lang][20][: len(english[0]) // 2]
    left = [*HANDBOOK["en"][:20], f"{english[1]}\n{table}"]
    found = Matcher().align(left, [*HANDBOOK[lang][:20], f"{opening}\n{english[0]}", f"{opening[:30]}\n{left[20]}"])
    assert [(each.id, each.reason) for each in found.unpaired if each.side == "right"] == [
        (20, "untranslated"),
        (21, "untranslated"),
    ]


def test_the_shared_cases():
    mixed = shared_case("mixed-site")
    found = Matcher().align(mixed, mixed, langs="en,fr")
    assert {(pair.left, pair.right) for pair in found} == {("apa.en", "apa.fr"), ("pr01.en", "pr01.fr")}
    for sides in (sorted(shared_case(name).iterdir()) for name in ("untranslated-pages", "untranslated-html")):
        found = Matcher().align(*sides)
        assert sum(each.reason == "untranslated" for each in found.unpaired) >= 2
        assert all(pair.left == pair.right and pair.documents[0].text != pair.documents[1].text for pair in found)


@pytest.mark.parametrize(
    ("left", "right", "langs"),
    [
        (LEADS[0][:40], [text.rpartition(" ")[0] for text in LEADS[0][:40]], None),
        (LEADS[0][:40], LEADS[0][:40], "en-US,en-GB"),
        (LEADS[0][:40], LEADS[1][:40], "source,target"),
        (*([each["text"] for each in topic_records(40) if each["lang"] == lang] for lang in ("aa", "bb")), "en,tok"),
        (*[[f"x^{n} + {n}y = {n * n}" for n in range(40)]] * 2, "en,ja"),
        (["Paris", "Insert", "OK"], ["Paris", "Insérer", "OK"], "en,fr"),
    ],
    ids=["one language", "two regions", "labels", "unknown languages", "formulas", "short texts"],
)
def test_no_document_is_dropped_on_a_doubtful_guess(left, right, langs):
    assert Matcher().align(left, right, langs=langs).unreadable == ([], [])


def test_addresses_are_compared_without_what_marks_the_language():
    left = ["https://example.org/en/a?id=1&lang=en", "https://example.org/en-us/b.html", "https://example.org/c"]
    right = ["https://example.org/b.fr.html", "https://fr.example.org/a?id=1&lang=fr", "https://example.org/d"]
    found = same_paths([[Document("x", "", url=url) for url in side] for side in (left, right)], ["en-us", "fr"])
    assert (found.left.tolist(), found.right.tolist()) == ([0, 1], [1, 0])
    assert not len(same_paths([[Document("same", "")]] * 2, ["en", "fr"]).left)
    assert versions([Document(name, "", "x", path=name) for name in ("mise-en-page_fr", "a/en/b")], ["en", "fr"]) == [
        "fr",
        "en",
    ]


def test_paths_help_where_they_are_right_and_mislead_nothing_where_they_are_not(tmp_path):
    def found(right_of, **options):
        for at in range(150):
            for lang, text in (("en", LEADS[0][at]), ("fr", LEADS[1][right_of(at)])):
                save(tmp_path / lang / f"{at:03}.txt", " ".join(text.split()[-30:]))
        pairs = Matcher(dictionary="none", **options).align(tmp_path / "en", tmp_path / "fr")
        return {(int(pair.left), right_of(int(pair.right))) for pair in pairs}

    assert len(found(int)) > 1.5 * len(found(int, ignore="paths"))
    for right_of in (lambda at: at + 150, lambda at: (at + 1) % 150):
        assert found(right_of) == found(right_of, ignore="paths")


def test_ids_in_a_table_are_never_evidence(tmp_path):
    for lang, texts in zip(("en", "fr"), LEADS, strict=True):
        write_jsonl(
            tmp_path / f"{lang}.jsonl",
            [{"id": f"a/{at}.html", "text": text[-60:]} for at, text in enumerate(texts[:99])],
        )
    default, ignored = (
        Matcher(ignore=each).align(tmp_path / "en.jsonl", tmp_path / "fr.jsonl") for each in ((), "paths")
    )
    assert default.results == ignored.results


def test_the_tmx_reads_back_with_markup_and_control_characters(wikimatch):
    for lang, line in (
        ("en", 'Type <b>&amp; "42"</b> ]]> \x07now.'),
        ("fr-CA", 'Tapez <b>&amp; "42"</b> ]]> \x1bvite.'),
    ):
        texts = [f"{line}\n{text}" if at == 0 else text for at, text in enumerate(HANDBOOK[lang[:2]][:20])]
        write_jsonl(f"{lang}.jsonl", [{"id": f"<{at}\x01>", "text": text} for at, text in enumerate(texts)])
    for name in ("m.tmx", "m.tsv"):
        wikimatch("align", "en.jsonl", "fr-CA.jsonl", "--sentences", name)
    units = [(unit.source, unit.target) for unit in tmxfile.parsefile("m.tmx").units]
    assert units == [
        (row["left_text"].removeprefix("'"), row["right_text"].removeprefix("'")) for row in rows_in("m.tsv")
    ]
    assert ('Type <b>&amp; "42"</b> ]]> now.', 'Tapez <b>&amp; "42"</b> ]]> vite.') in units
    assert '<tuv xml:lang="fr-CA">' in Path("m.tmx").read_text(encoding="utf-8")


def test_merges_and_gaps():
    english = "Ada came to Paris in 1901. She met Borel there in 1902. They wrote 12 papers on Zeno."
    english += " The river flooded the whole town that winter, and nobody could work."
    english += " Ada left for Oslo in 1910."
    french = "Ada vint à Paris en 1901. Elle y rencontra Borel en 1902, et ils firent 12 articles sur Zeno."
    french += " Ada partit pour Oslo en 1910."
    left, right = [english, *HANDBOOK["en"][:30]], [french, *HANDBOOK["fr"][:30]]
    found = Matcher().align(left, right, langs="en,fr", pairs=[(0, 0)]).sentence_pairs()
    assert [each.left_text for each in found if each.left == 0][:2] == [
        "Ada came to Paris in 1901.",
        "She met Borel there in 1902. They wrote 12 papers on Zeno.",
    ]


def test_sections_in_another_order_are_aligned_too():
    long = [at for at, text in enumerate(HANDBOOK["en"]) if len(text) > 1500][-6:]

    def found(order):
        left, right = (["\n\n".join(HANDBOOK[lang][at] for at in own), *HANDBOOK[lang][:40]] for lang, own in order)
        pairs = Matcher().align(left, right, langs="en,fr", pairs=[(0, 0)]).sentence_pairs()
        return {(each.left_text, each.right_text) for each in pairs if each.left == 0}

    in_order, moved = (found([("en", long), ("fr", own)]) for own in (long, long[::-1]))
    assert len(in_order & moved) >= 0.9 * len(in_order | moved) > 40


def test_documents_that_are_no_translations_give_few_rows():
    def n_rows(shift):
        pairs = [(at, (at + shift) % 60) for at in range(60)]
        return len(Matcher().align(HANDBOOK["en"][:60], HANDBOOK["fa"][:60], pairs=pairs).sentence_pairs())

    assert n_rows(1) <= 0.02 * n_rows(0)


@settings(max_examples=25)
@given(*[st.lists(st.text("ab1 .\n?é東。\x00", max_size=40), min_size=2, max_size=2)] * 2)
def test_sentence_pairs_come_from_their_documents_in_order(left, right):
    found = sentence_pairs([(0, 0), (1, 1)], [left, right], ["en", "ja"])
    for at, texts in enumerate(zip(left, right, strict=True)):
        for side, text in enumerate(texts):
            rest = "".join(text.replace("\0", "").split())
            for each in (each for each in found if each.left == at):
                _, part, rest = rest.partition("".join(each[2 + side].split()))
                assert part
                assert 0 < each.score <= 1


def test_a_listing_of_code_does_not_make_a_page_untranslated(wikimatch):
    listing = "<pre>" + "Print the total of the first and the second amount to the screen\n" * 40 + "{}</pre>"
    for lang in ("en", "fr"):
        for at, text in enumerate(HANDBOOK[lang][:12]):
            save(Path("site", lang, f"{at}.html"), f"<p>{html.escape(text[:400])}</p>{listing.format(at)}")
    assert len(Matcher().align("site", langs="en,fr")) == 12


def test_a_story_that_is_reprinted_often_is_no_boilerplate():
    reprints = [f"{LEADS[0][0]}\nReprinted by paper {name}." for name in "ABCDEFGHI"]
    texts = [*reprints, *(f"{text}\nAll rights reserved." for text in LEADS[0][1:30])]
    kept, _ = prepare([as_collection(texts, ""), as_collection(LEADS[1][:30], "")], fields=(), to_align=True)
    assert list(kept.condition.texts) == [*reprints, *(text.strip() for text in LEADS[0][1:30])]


@pytest.mark.parametrize(("third", "attribute"), [("de/p{}/index.html", ""), ("x{}.html", "de")])
def test_a_site_with_english_at_its_root_and_a_third_version_left_in_english(wikimatch, third, attribute):
    for at in range(8):
        for name, lang, stated in (
            ("p{}/index.html", "en", "en"),
            ("fr/p{}/index.html", "fr", "fr"),
            (third, "en", attribute),
        ):
            save(Path("site", name.format(at)), f"<html lang='{stated}'><p>{html.escape(HANDBOOK[lang][at])}</p>")
    found = Matcher().align("site", langs="en,fr")
    assert {(pair.left, pair.right) for pair in found} == {(f"p{at}/index", f"fr/p{at}/index") for at in range(8)}
    assert [(each.side, each.detail) for each in found.unpaired] == [("", "de")] * 8


def test_no_page_of_a_site_goes_unaccounted_for(wikimatch):
    names = ["notes", "blog/a", "en/b", "en/b_files/c"]
    for name, text in zip([*names, "fr/b"], [*HANDBOOK["en"][:4], HANDBOOK["fr"][2]], strict=True):
        save(Path("site", f"{name}.html"), f"<p>{html.escape(text)}</p>")
    for asset in ("font.eot", "font.woff2", "main.js.map"):
        save(Path("site", "en", asset), "no page")
    assert set(Matcher().align("site", langs="en,fr").documents[0]) == set(names)


def test_languages_that_contradict_the_documents():
    with pytest.raises(InputError, match="swapped: the first is in en"):
        Matcher().align(LEADS[0][:20], LEADS[1][:20], langs="fr,en")
    with pytest.warns(match="called de seem to be in fr"):
        Matcher().align(LEADS[0][:20], LEADS[1][:20], langs="en,de")
