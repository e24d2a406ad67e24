"""Correcting pairs on the review page, and going round with `align`, in Chromium and in Firefox."""

import os
import time
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from selenium.webdriver import ActionChains, Keys

from tests.cli.test_matching_commands import rows_of, write_folder
from tests.report.test_review_page import numbered_pairs, pair_of, verdicts, written
from tests.test_matcher import ENGLISH, FRENCH
from wikimatch import Document
from wikimatch.alignment.unpaired import Unpaired

PRONOUN, VERB, NOUN = (Document(name, "en", f"About the {name}.", title=name) for name in ("Pronoun", "Verb", "Noun"))
ADPOSITION, VERBE, PRONOM, NOM = (
    Document(name, "fr", f"Sur le {name}.", title=name, url=f"https://example.invalid/{name}")
    for name in ("Adposition", "Verbe", "Pronom", "Nom")
)


def grammar(**more):
    return written(
        [pair_of(PRONOUN, ADPOSITION, 0.8), pair_of(VERB, VERBE, 0.99)],
        others=([NOUN], [PRONOM, NOM]),
        candidates=({"Pronoun": ["Adposition", "Pronom", "Verbe"], "Noun": ["Nom"]}, {"Nom": ["Noun"]}),
        **more,
    )


def show(page, part):
    page.find(f"button[value={part}]").click()


def test_a_candidate_puts_a_pair_right_and_the_final_list_has_it(any_page):
    any_page.open(grammar())
    assert any_page.each(".choices bdi") == ["Pronom", "Verbe"]
    any_page.press("1a")
    assert "Adposition\u2069” is now unmatched" in any_page.each("#status")[0]
    any_page.driver.refresh()
    assert verdicts(any_page.download("d.csv")) == {("Pronoun", "Pronom"): "accepted"}
    [row] = any_page.download("final.csv", "#finish", "accepted-pairs.csv")
    assert list(row.values()) == ["Pronoun", "Pronom", "Pronoun", "Pronom", "", PRONOM.url]
    any_page.press("u")
    assert (any_page.counts, any_page.titles) == ([2, 0, 0], ["Pronoun", "Adposition"])


def test_taking_a_document_frees_the_other_half_of_its_pair(any_page):
    any_page.open(grammar())
    any_page.find("#choose-2").click()
    any_page.find("#accept").click()
    assert "Verb\u2069” are now unmatched" in any_page.each("#status")[0]
    show(any_page, "unmatched")
    assert set(any_page.listed) == {"Verb", "Adposition", "Noun", "Nom", "Pronom"}


def test_search_covers_every_document_and_marks_the_word(any_page):
    any_page.open(grammar())
    assert any_page.search("pronom") == ["Pronom"]
    assert any_page.each("mark.found") == ["Pronom", "Pronom"]
    any_page.type(".partners input", "noun")
    any_page.wait_until(lambda: any_page.each(".choices bdi") == ["Noun", "Pronoun"])
    any_page.press("2a")
    assert verdicts(any_page.download("d.csv"))["Pronoun", "Pronom"] == "accepted"


def test_a_hamza_is_found_on_any_carrier(any_page):
    texts = {"a": "این مسأله", "b": "آن مسئله", "c": "مسافر"}
    any_page.open(
        written([pair_of(Document(name, "en", "x"), Document(name, "fa", text)) for name, text in texts.items()])
    )
    assert any_page.search("مسأله") == any_page.search("مسئله") == ["a", "b"]
    assert any_page.each("mark.found") == ["مسأله"]


def test_suggestions_unmatched_documents_and_copies(any_page):
    copy = Unpaired("right", "Pronom", "copy", "Adposition", "", "", "")
    rest = [
        Unpaired(side, name, "no partner found", None, "", "", "")
        for side, name in (("left", "Noun"), ("right", "Nom"))
    ]
    any_page.open(grammar(suggestions=[pair_of(NOUN, NOM, 0.6)], unpaired=[*rest, copy]))
    assert any_page.each("#parts b") == ["2", "1", "2", "1"]
    show(any_page, "unmatched")
    assert (any_page.titles, any_page.each(".choices bdi")) == (["Noun"], ["Nom"])
    show(any_page, "suggestions")
    any_page.press("a")
    show(any_page, "copies")
    assert any_page.titles == ["Pronom", "Adposition"]
    any_page.type(".partners input", "Pronoun")
    any_page.wait_until(lambda: any_page.each(".choices bdi") == ["Pronoun"])
    any_page.press("1a")
    assert any_page.each("#parts b") == ["4", "1", "1", "0"]


def test_a_large_collection_keeps_the_most_promising_and_says_so(any_page, monkeypatch):
    monkeypatch.setattr("wikimatch.report.review.contents.MOST_UNPAIRED", 2)
    any_page.open(grammar())
    show(any_page, "unmatched")
    assert any_page.listed == ["Noun", "Nom"]
    assert "leaves out the 1 least promising" in any_page.find("#left-out").text


def test_a_newer_file_overrules_an_older_click_and_no_other(any_page):
    pairs, earlier = numbered_pairs(3), {"accepted": [("e0", "f0")], "saved_at": time.time() - 60}
    any_page.open(written(pairs, **earlier))
    any_page.press("rjr")
    any_page.open(written(pairs, **earlier))
    assert any_page.counts == [1, 0, 2]
    any_page.open(written(pairs, accepted=[("e0", "f0")], saved_at=time.time()))
    assert verdicts(any_page.download("d.csv")) == {("e0", "f0"): "accepted", ("e1", "f1"): "rejected"}
    any_page.press("a")
    any_page.download("d.csv")
    any_page.open(written(pairs, accepted=[("e0", "f0")], saved_at=time.time()))  # its row was deleted
    assert ("e2", "f2") not in verdicts(any_page.download("d.csv"))


def test_quick_clicks_all_count_and_a_held_key_decides_one_pair(any_page):
    any_page.open(written(numbered_pairs(9)))
    ActionChains(any_page.driver, duration=0).double_click(any_page.find("#accept")).perform()
    assert any_page.counts == [7, 2, 0]
    any_page.run("addEventListener('keydown', (event) => (window.repeats = event.repeat))")
    ActionChains(any_page.driver).key_down(Keys.ENTER).perform()
    held = "new KeyboardEvent('keydown', {key: 'Enter', repeat: true, bubbles: true, cancelable: true})"
    assert not any_page.run(f"return document.activeElement.dispatchEvent({held})")
    ActionChains(any_page.driver).key_up(Keys.ENTER).perform()
    assert any_page.counts == [6, 3, 0]


def test_a_bulk_accept_is_undone_after_a_reload(any_page):
    any_page.open(written(numbered_pairs(50)))
    any_page.press("r")
    any_page.find("#accept-rest").click()
    any_page.driver.refresh()
    any_page.press("u")
    assert any_page.counts == [49, 0, 1]


def test_what_the_first_release_kept_in_the_browser_counts(any_page):
    any_page.open(written(numbered_pairs(2)))
    key = sha256(b"'e1'6:cats 1'f1'7:chats 1").hexdigest()[:14]
    any_page.run(f"localStorage.setItem('wm:{key}', 'r')")
    any_page.driver.refresh()
    assert verdicts(any_page.download("d.csv")) == {("e1", "f1"): "rejected"}


def test_the_second_round_shows_the_rejected_pairs_and_can_undo_them(any_page, wikimatch):
    write_folder("en", ENGLISH[200:240])
    write_folder("fr", FRENCH[200:240])
    wikimatch("align", "en", "fr", "--review", "pairs.html")
    any_page.open("pairs.html")
    refused = any_page.listed[:2]
    any_page.press("rra")
    any_page.download("d.csv")
    gone = sorted(Path("fr").iterdir())[-1]
    with Path("d.csv").open("a", encoding="utf-8") as stream:
        stream.write(f"{refused[0]},{gone.stem}x,rejected,,,\n")
    os.utime("d.csv")
    again = rows_of(wikimatch("align", "en", "fr", "--pairs", "d.csv", "--review", "pairs.html", "--force").out)
    assert [row["accepted"] for row in again[:2]] == ["True", "False"]
    any_page.open("pairs.html")
    show(any_page, "rejected")
    assert sorted(any_page.listed) == sorted(refused)
    assert len(any_page.each("#documents .text p")) >= 2
    any_page.press("a")
    assert sorted(verdicts(any_page.download("e.csv")).values()) == ["accepted", "accepted", "rejected", "rejected"]


def test_on_a_phone_both_texts_have_room_above_the_buttons(page):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.open(written([pair_of(*(replace(each, text="Some words. " * 200) for each in (PRONOUN, PRONOM)))]))
    boxes = page.run(
        "return [...document.querySelectorAll('.text, footer')].map(e => e.getBoundingClientRect().toJSON())"
    )
    assert min(boxes[0]["height"], boxes[1]["height"]) >= 7 * 22
    assert boxes[0]["top"] >= 0
    assert boxes[1]["bottom"] <= boxes[2]["top"]


def test_clearing_a_correction_brings_back_the_pairs_that_it_displaced(any_page):
    any_page.open(grammar())
    any_page.find("#choose-2").click()
    any_page.press("a")
    assert any_page.counts == [0, 1, 0]
    any_page.press("c")
    assert any_page.counts == [2, 0, 0]


def test_a_click_after_the_download_outlives_a_copy_of_the_file(any_page):
    any_page.open(written(pairs := numbered_pairs(2)))
    any_page.press("a")
    any_page.download("d.csv")
    any_page.press("kr")
    any_page.open(written(pairs, accepted=[("e0", "f0")], saved_at=time.time()))
    assert verdicts(any_page.download("d.csv")) == {("e0", "f0"): "rejected"}
