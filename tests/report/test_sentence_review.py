"""Checking sentences on the review page, in both browsers, and the next run with the decisions that it downloads."""

import csv
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver.common.keys import Keys

from tests.sentence_page import correct_each_kind, download_memory, select_row, units_of
from wikimatch import Matcher, write_review, write_sentences

EXAMPLES = Path(__file__).parents[2] / "examples"
NOUNS = {
    "house": "خانه",
    "river": "رودخانه",
    "book": "کتاب",
    "garden": "باغ",
    "teacher": "معلم",
    "mountain": "کوه",
    "city": "شهر",
    "horse": "اسب",
    "window": "پنجره",
    "bread": "نان",
    "king": "پادشاه",
    "ship": "کشتی",
}


def book():
    """Return 160 sentences in English and Persian. The years of every twelfth conflict, and one is not plain text."""
    generator = random.Random(0)
    english, persian = [], []
    for number in range(160):
        nouns = generator.sample(sorted(NOUNS), generator.randint(2, 8))
        year = 1700 + number
        english.append(f"In {year} we saw the {' and the '.join(nouns)}.")
        persian_year = year + 500 if number % 12 == 11 else year
        persian.append(f"در سال {persian_year} ما {' و '.join(NOUNS[noun] for noun in nouns)} را دیدیم.")
    english[0] = f'=We said "<b>a & b</b>", and {english[0]}'
    return english, persian


def aligned(english, persian, decisions=None):
    return Matcher().align({"007": "\n\n".join(english)}, {"=fa": "\n\n".join(persian)}, pairs=decisions)


@pytest.fixture(scope="module")
def alignment():
    return aligned(*book())


def opened(page, alignment, name="review.html"):
    write_review(alignment, name, sentences=True)
    page.open(name)
    return page


def shown_rows(page):
    return page.each(".sentence-row")


def test_ten_corrections_of_each_kind_reach_the_downloads_and_the_next_run(any_page, alignment):
    page = opened(any_page, alignment)
    expected = correct_each_kind(page, alignment.sentence_rows, times=10)
    before_reload = shown_rows(page)
    page.driver.refresh()
    assert shown_rows(page) == before_reload

    assert sorted(units_of(download_memory(page, "page.tmx"))) == sorted(expected)
    page.download("decisions.csv")
    next_run = aligned(*book(), "decisions.csv")
    assert next_run.decisions.accepted == next_run.decisions.rejected == []
    write_sentences(next_run, "run.tmx")
    assert ElementTree.canonicalize(from_file="run.tmx") == ElementTree.canonicalize(from_file="page.tmx")
    write_sentences(next_run, "run.csv")
    with Path("run.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert page.download("page.csv", "#download-sentences", "sentences.csv") == list(csv.DictReader(stream))

    page.run("localStorage.clear()")
    assert shown_rows(opened(page, next_run, "next.html")) == before_reload


def test_keys_jump_to_conflicts_and_undo_returns_to_the_start(any_page, alignment):
    page = opened(any_page, alignment)
    at_start = shown_rows(page)
    assert set(page.each(".sentence-row > :last-child > p:not(.note)", "dir")) == {"rtl"}
    page.press("n")
    assert page.each("#selected-sentences mark") == ["1711", "2211"]
    page.press("ms")
    assert page.each("#selected-sentences .flag") == ["✓ Kept"]
    page.press(f"l{Keys.DOWN}{Keys.DOWN}ld")
    page.driver.refresh()
    page.press("zzz")
    assert shown_rows(page) != at_start
    page.press("z")
    assert shown_rows(page) == at_start
    page.press("do")
    assert shown_rows(page) == at_start


def test_two_tabs_keep_each_others_corrections_on_a_persian_layout(page, alignment):
    first_tab = opened(page, alignment).driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.open("review.html")
    page.press_on_layout("ی", "KeyD")
    page.driver.close()
    page.driver.switch_to.window(first_tab)
    page.wait_until(lambda: page.each("[data-status=dropped]"))
    select_row(page, book()[0][5])
    page.press("d")
    assert [row["decision"] for row in page.download("decisions.csv")] == ["drop sentences"] * 2


def test_corrections_follow_an_edit_and_one_that_no_longer_fits_is_kept(page, alignment):
    english, persian = book()
    opened(page, alignment)
    for position in (20, 40):
        select_row(page, english[position])
        page.press("d")
    downloaded = page.download("decisions.csv")

    english[40] = english[40].replace("saw", "painted")
    next_run = aligned(["A preface was added.", *english], persian, "decisions.csv")
    assert [row.left_text for row in next_run.sentence_rows if row.status == "dropped"] == [english[20]]
    opened(page, next_run, "next.html")
    assert "no longer fit: 1." in page.find("#unfitting").text
    again = page.download("again.csv")
    assert len(again) == 2
    assert downloaded[1] in again

    write_review(next_run, "without-sentences.html")
    page.open("without-sentences.html")
    assert page.download("passed-on.csv") == downloaded


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_corrections_survive_libreoffice(page, alignment, tmp_path):
    opened(page, alignment).press("mnynsdz")
    page.download("decisions.csv")
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    options = ["--infilter=CSV:44,34,76", "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76"]
    subprocess.run([*office, *options, "--outdir", "saved", "decisions.csv"], check=True, capture_output=True)
    rows = aligned(*book(), "saved/decisions.csv").sentence_rows
    assert rows == aligned(*book(), "decisions.csv").sentence_rows != alignment.sentence_rows


def kinds_of(rows):
    return [row["decision"] for row in rows]


def test_a_page_without_sentences_loses_no_correction(any_page, alignment):
    page = opened(any_page, alignment)
    page.press("d")
    page.download("first.csv")
    second_run = aligned(*book(), "first.csv")
    select_row(opened(page, second_run, "second.html"), book()[0][5])
    page.press("d")
    write_review(second_run, "without-sentences.html")
    page.open("without-sentences.html")
    assert kinds_of(page.download("second.csv")) == ["drop sentences"]

    opened(page, aligned(*book(), "second.csv"), "third.html")
    assert kinds_of(page.download("third.csv")) == ["drop sentences"] * 2
    page.driver.refresh()
    assert len(page.each("[data-status=dropped]")) == 2


def test_a_correction_that_was_blanked_in_the_file_stays_away(any_page, alignment):
    page = opened(any_page, alignment)
    page.press("d")
    page.download("first.csv")
    Path("blanked.csv").write_bytes(Path("first.csv").read_bytes().replace(b"drop sentences", b""))
    opened(page, aligned(*book(), "blanked.csv"), "second.html")
    assert not page.each("[data-status=dropped]")
    select_row(page, book()[0][5])
    page.press("y")
    assert kinds_of(page.download("second.csv")) == ["keep sentences"]
    page.driver.refresh()
    assert not page.each("[data-status=dropped]")


@pytest.mark.parametrize("keys", ["s", "m", f"{Keys.UP}m", f"l{Keys.DOWN}l"], ids=["split", "merge", "above", "link"])
def test_regrouping_never_reverses_a_drop(page, alignment, keys):
    select_row(opened(page, alignment), book()[0][5])
    page.press(f"d{keys}")
    assert page.find("#status").text.startswith("A dropped row cannot")
    assert kinds_of(page.download("decisions.csv")) == ["drop sentences"]


@pytest.fixture(scope="module")
def examples():
    return Matcher().align(EXAMPLES / "english", EXAMPLES / "french")


def test_the_order_of_the_pairs_decides_only_the_order_of_the_rows(examples):
    def rows_of(pairs):
        bitext = examples.sentence_source.bitext([pair.documents for pair in pairs])
        return bitext.rows([(pair.left, pair.right) for pair in pairs], [1.0] * len(pairs))

    backwards = list(examples)[::-1]
    rows = rows_of(backwards)
    assert sorted(rows) == sorted(rows_of(list(examples)))
    assert list(dict.fromkeys(row.left for row in rows)) == [pair.left for pair in backwards]


def test_the_sentences_have_titles_languages_room_and_no_second_undo_button(any_page, examples):
    page = opened(any_page, examples)
    assert page.each("[role=columnheader] bdi") == page.titles
    assert page.each("[role=columnheader] .language") == ["English", "French"]
    assert [label for label in page.each("button") if "Undo" in label] == ["Undo U"]
    # This is the room that a browser leaves in a window of 1280 x 800.
    with page.window_of(1280, 660):
        table, footer = (page.find(selector).rect for selector in ("#sentence-table", "footer"))
        assert min(table["height"], footer["y"] - table["y"]) >= 380


def test_the_guides_example_has_a_doubt_to_go_to(page):
    opened(page, Matcher().align(EXAMPLES / "site/en/storage.html", EXAMPLES / "site/fa/storage.html"))
    page.press("n")
    assert page.find("#sentence-count").text.startswith("Row 2 of 5, 1 in doubt")


def test_a_rejected_pair_leaves_the_memory_and_each_pair_has_its_own_sentences(page, examples):
    alignment = examples
    opened(page, alignment)
    first_rows = shown_rows(page)
    page.search("Hiram")
    assert shown_rows(page) != first_rows
    page.press("r")
    [rejected] = page.download("decisions.csv")
    kept = [(row.left_text, row.right_text) for row in alignment.sentence_pairs() if row.left != rejected["left"]]
    assert len(kept) < len(alignment.sentence_pairs())
    assert units_of(download_memory(page, "page.tmx")) == kept


def test_two_documents_that_were_not_paired_can_be_linked_by_hand(page):
    english = ["The committee met on Tuesday to discuss the budget.", "Nobody objected."]
    french = [
        "Le chat dort.",
        "Il pleut depuis trois semaines sur toute la côte atlantique, sans la moindre éclaircie.",
    ]
    alignment = aligned(english, french)
    assert not len(alignment)
    opened(page, alignment)
    assert page.find("#sentence-table").is_displayed()
    # The four sentences are in one doubtful row.
    page.press(f"s{Keys.DOWN}l{Keys.UP}l")
    page.download("decisions.csv")
    assert units_of(download_memory(page, "page.tmx")) == [(english[1], french[0])]
    [row] = aligned(english, french, "decisions.csv").sentence_pairs()
    assert (row.left_text, row.right_text) == (english[1], french[0])
