"""`status` and the memory of several languages, on the example site."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from lxml import etree
from translate.storage.tmx import tmxfile

from wikimatch import InputError, Matcher
from wikimatch.report.translation_memory import write_sentences
from wikimatch.status import read_memory, status_of

pytestmark = pytest.mark.filterwarnings("ignore:Left out")

EXAMPLE = Path(__file__).parents[1] / "examples" / "site"
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
FREE = "Membership is free."
FREE_FOR_CHILDREN = "Membership is free for children."


@pytest.fixture(scope="module")
def grouping():
    return Matcher().group(EXAMPLE)


@pytest.fixture(scope="module")
def january(grouping, tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "january.tmx"
    write_sentences(grouping, path)
    return path


@pytest.fixture
def site(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / "site"))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def flags(status, lang):
    return {
        (passage.kind, passage.source_text or passage.text, passage.old_source_text)
        for page in status
        if page.lang == lang
        for passage in page.flagged
    }


def units_of(path):
    units = etree.parse(path).iter("tu")
    return [{variant.get(XML_LANG): variant.findtext("seg") for variant in unit.iter("tuv")} for unit in units]


def test_each_page_gets_its_state_and_the_worst_come_first(grouping):
    status = status_of(grouping)
    assert [(page.page, page.lang, page.state) for page in status[:5]] == [
        ("exchange", "fa", "missing"),
        ("exchange", "fr", "missing"),
        ("compost", "fr", "untranslated"),
        ("tomatoes", "fa", "partly translated"),
        ("storage", "fa", "out of date"),
    ]
    assert [(page.state, page.share) for page in status[5:]] == [("current", 1)] * 7
    assert status[2].share == 0
    assert 0.7 < status[3].share < 0.85
    assert flags(status, "fa") == {
        ("no translation", "Take the seeds from a very ripe fruit.", ""),
        ("conflict", "Dry the seeds for 14 days in the shade.", ""),
    }
    assert list(status.to_frame()["kind"].dropna()) == ["no translation", "conflict"]


def test_a_memory_of_the_same_site_changes_nothing(grouping, january):
    assert status_of(grouping, read_memory(january)).rows() == status_of(grouping).rows()


def test_the_memory_has_every_source_sentence_and_only_true_translations(grouping, january):
    units = units_of(january)
    sentences = [sentence for page in sorted(grouping.documents["en"]) for sentence in grouping.source_sentences(page)]
    assert [unit["en"] for unit in units] == sentences
    assert {"en": FREE, "fr": "L’adhésion est gratuite.", "fa": "عضویت رایگان است."} in units
    languages = {unit["en"]: set(unit) for unit in units}
    assert languages["Dry the seeds for 14 days in the shade."] == {"en", "fr"}
    assert languages["Turn the heap once a month."] == {"en", "fa"}
    assert [unit.source for unit in tmxfile.parsefile(str(january)).units] == sentences


def test_sentences_that_one_language_merges_get_a_unit_together(site, tmp_path):
    edit(site / "fr/storage.html", "à l’ombre. Mettez-les", "à l’ombre, puis mettez-les")
    edit(site / "fa/storage.html", "۱۰", "۱۴")
    write_sentences(Matcher().group(site), tmp_path / "memory.tmx")
    units = {unit["en"]: unit for unit in units_of(tmp_path / "memory.tmx")}
    first, second = "Dry the seeds for 14 days in the shade.", "Put them in a paper envelope."
    assert set(units[first]) == set(units[second]) == {"en", "fa"}
    together = units[f"{first} {second}"]
    assert (
        together["fr"] == "Faites sécher les graines 14 jours à l’ombre, puis mettez-les dans une enveloppe en papier."
    )
    assert together["fa"] == f"{units[first]['fa']} {units[second]['fa']}"


def change_the_source(site):
    edit(site / "en/index.html", FREE, FREE_FOR_CHILDREN)
    edit(site / "en/beans.html", " Freeze the seeds for 48 hours to kill the insects.", "")
    edit(site / "en/tomatoes.html", "60 cm apart.", "60 cm apart. Tie every plant to a strong stake as it grows.")
    edit(site / "en/storage.html", "4 years", "5 years")
    most_seeds = "Most seeds keep for {} years if the humidity stays below 40%."
    return {
        ("source changed", FREE_FOR_CHILDREN, FREE),
        (
            "source gone",
            "Congelez les graines pendant 48 heures pour tuer les insectes.",
            "Freeze the seeds for 48 hours to kill the insects.",
        ),
        ("no translation", "Tie every plant to a strong stake as it grows.", ""),
        ("source changed", most_seeds.format(5), most_seeds.format(4)),
    }


def test_changes_stay_flagged_from_month_to_month_until_they_are_translated(site, january, tmp_path):
    expected = change_the_source(site)
    february = Matcher().status(site, source="en", since=january)
    assert flags(february, "fr") == expected
    write_sentences(february, tmp_path / "february.tmx")
    assert {"en": FREE_FOR_CHILDREN} in units_of(tmp_path / "february.tmx")

    edit(site / "fa/index.html", "عضویت رایگان است.", "عضویت برای کودکان رایگان است.")
    march = Matcher().status(site, source="en", since=tmp_path / "february.tmx")
    assert flags(march, "fr") == expected
    assert {page.lang: page.state for page in march if page.page == "index"} == {"fr": "out of date", "fa": "current"}


def test_a_renamed_page_keeps_its_history(site, january):
    edit(site / "en/index.html", FREE, FREE_FOR_CHILDREN)
    for lang in ("en", "fr", "fa"):
        (site / lang / "index.html").rename(site / lang / "about.html")
    status = Matcher().status(site, source="en", since=january)
    assert flags(status, "fr") == {("source changed", FREE_FOR_CHILDREN, FREE)}


@pytest.mark.parametrize("langs", ["en,fr", "fr,en"])
def test_a_memory_from_align_serves_for_its_language(site, tmp_path, langs):
    write_sentences(Matcher().align(site, langs=langs), tmp_path / "pairs.tmx")
    expected = change_the_source(site)
    with pytest.warns(UserWarning, match="shows no changes for fa"):
        status = Matcher().status(site, source="en", since=tmp_path / "pairs.tmx")
    assert flags(status, "fr") == expected


def test_a_memory_that_another_tool_saved_without_properties_serves(site, january, tmp_path):
    resaved = tmxfile()
    for unit in units_of(january):
        if "fr" in unit:
            resaved.addtranslation(unit["en"], "EN-US", unit["fr"], "FR-FR")
    resaved.savefile(str(tmp_path / "resaved.tmx"))
    expected = change_the_source(site)
    status = Matcher().status(site, source="en", langs="en,fr", since=tmp_path / "resaved.tmx")
    assert flags(status, "fr") == expected


def test_a_memory_of_other_languages_or_pages_is_pointed_out(grouping, tmp_path):
    def memory_in(source_lang, lang):
        memory = tmxfile()
        memory.addtranslation("One.", source_lang, "Two.", lang)
        memory.savefile(str(tmp_path / "other.tmx"))
        return read_memory(tmp_path / "other.tmx")

    with pytest.raises(InputError, match="has text in de, fr, and none in the source language, en"):
        status_of(grouping, memory_in("de", "fr"))
    with pytest.raises(InputError, match="and none in fa, fr"):
        status_of(grouping, memory_in("en", "de"))
    with pytest.warns(UserWarning, match="other.tmx has") as warnings:
        status_of(grouping, memory_in("en", "fr"))
    assert "has only 0 of the" in str(warnings[-1].message)


def test_copies_unreadable_pages_and_translations_with_no_source_are_accounted_for(site):
    shutil.copy(site / "en/exchange.html", site / "en/print.html")
    (site / "fa/empty.html").write_text('<html lang="fa"></html>')
    (site / "en/beans.html").unlink()
    status = Matcher().status(site, source="en")
    assert {(row.side, row.id, row.reason) for row in status.left_out} == {
        ("en", "print", "copy"),
        ("fa", "empty", "unreadable"),
    }
    orphans = [page for page in status if page.page is None]
    assert {(page.lang, page.translation, page.state) for page in orphans} == {
        ("fa", "beans", "out of date"),
        ("fr", "beans", "out of date"),
    }
    assert {passage.kind for page in orphans for passage in page.passages} == {"source gone"}


def test_a_page_whose_translation_was_only_begun_is_partly_translated(site):
    english = (site / "en/beans.html").read_text(encoding="utf-8")
    (site / "fr/beans.html").write_text(english.replace('lang="en"', 'lang="fr"'), encoding="utf-8")
    edit(site / "fr/beans.html", "Beans need warm soil, so wait until it reaches", "Attendez que le sol atteigne")
    edit(site / "fr/beans.html", "Sow 5 seeds in each hole.", "Semez 5 graines dans chaque trou.")
    [page] = [page for page in Matcher().status(site, source="en") if (page.page, page.lang) == ("beans", "fr")]
    assert page.state == "partly translated"
    assert 0.3 < page.share < 0.6
    assert "Leave the last pods to dry on the plant." in [passage.source_text for passage in page.flagged]


def test_two_single_documents_are_compared_by_their_sentences():
    status = Matcher().status([EXAMPLE / "en/storage.html", EXAMPLE / "fa/storage.html"], source="en", langs="en,fa")
    assert [page.state for page in status] == ["out of date"]
    assert flags(status, "fa") == {("conflict", "Dry the seeds for 14 days in the shade.", "")}


def test_the_table_and_the_json_have_the_same_rows_and_text_stays_text(wikimatch, site):
    edit(site / "en/tomatoes.html", "Take the seeds", "- Take the seeds")
    output = wikimatch("status", site, "--source", "en", "-o", "status.csv", "--json")
    with Path("status.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    results = json.loads(output.out)["results"]
    assert [(row["page"], row["lang"], row["state"], row["kind"] or None) for row in rows] == [
        (row["page"], row["lang"], row["state"], row["kind"]) for row in results
    ]
    assert sum(not row["kind"] for row in rows) == 12
    assert "'- Take the seeds from a very ripe fruit." in [row["source_text"] for row in rows]
    assert "fr: 6 pages, 1 missing, 1 untranslated, 4 current." in output.err


@pytest.mark.parametrize("name", ["status.html", "status.xlsx", "status.parquet"])
def test_a_failing_run_still_writes_its_report(wikimatch, name):
    output = wikimatch("status", EXAMPLE, "--source", "en", "--fail-on", "any", "-o", name, status=1)
    assert "because of 5 pages" in output.err
    assert Path(name).stat().st_size


def test_only_the_named_states_fail(wikimatch, site):
    arguments = "status", site, "--source", "en", "--langs", "en,fr", "--fail-on", "out-of-date"
    wikimatch(*arguments, status=0)
    # The page is then partly translated, and out of date as well.
    edit(site / "en/beans.html", "48 hours to kill the insects.", "72 hours to kill the insects.")
    edit(site / "en/beans.html", "</html>", "<p>Never water them in the evening, because slugs love it.</p></html>")
    assert "beans,partly translated" in wikimatch(*arguments, status=1).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--fail-on stale", "--fail-on takes missing, untranslated, partly-translated, out-of-date or any"),
        ("-o status.pdf", "can be written as .html"),
        ("--sentences memory.tsv", "can be written as .tmx"),
        ("--since old.tmx", "old.tmx is not a translation memory"),
        ("--since absent.tmx", "absent.tmx"),
        ("--since old.tmx --sentences old.tmx --force", "old.tmx"),
    ],
)
def test_bad_options_fail_before_the_site_is_read(wikimatch, arguments, message):
    Path("old.tmx").write_text("en,fr\n")
    assert message in wikimatch.error("status", "no-such-site", "--source", "en", *arguments.split())


def states(status, page):
    return {row.lang: row.state for row in status if row.page == page}


def test_a_flag_outlives_a_month_in_which_its_page_is_missing(site, january, tmp_path):
    edit(site / "en" / "index.html", FREE, FREE_FOR_CHILDREN)
    (site / "fr" / "index.html").rename(tmp_path / "index.html")
    february = Matcher().status(site, source="en", since=january)
    assert states(february, "index")["fr"] == "missing"
    write_sentences(february, tmp_path / "february.tmx")
    (tmp_path / "index.html").rename(site / "fr" / "index.html")
    march = Matcher().status(site, source="en", since=tmp_path / "february.tmx")
    assert FREE in {old_source_text for _, _, old_source_text in flags(march, "fr")}


def test_a_language_that_has_vanished_is_missing(site, january):
    shutil.rmtree(site / "fr")
    status = Matcher().status(site, source="en", since=january)
    assert [page.state for page in status if page.lang == "fr"] == ["missing"] * 6


def test_a_language_that_is_not_asked_for_is_not_missing(january):
    with pytest.warns(UserWarning, match="also has fr"):
        assert Matcher().status(EXAMPLE, source="en", langs="fa", since=january).langs == ["fa"]


def test_a_source_page_that_is_written_anew_keeps_its_translations(site):
    text = "Our volunteers meet at the old mill every Sunday. Bring gloves and a hat. Children are always welcome."
    (site / "en" / "storage.html").write_text(f"<html><body><p>{text}</p></body></html>", encoding="utf-8")
    status = Matcher().status(site, source="en")
    assert [(page.translation, page.state) for page in status if page.page == "storage"] == [
        ("storage", "partly translated")
    ] * 2
    assert all(page.page is not None for page in status)


def test_the_translations_of_an_unreadable_source_are_not_judged(site):
    (site / "en" / "storage.html").write_text("")
    status = Matcher().status(site, source="en")
    assert "storage" not in {page.translation for page in status}
    assert {row.side for row in status.left_out if row.id == "storage"} == {"en", "fr", "fa"}
