"""The review page, in a real browser."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver import ActionChains, Keys

from tests.cli.test_matching_commands import rows_of, write_folder
from tests.test_matcher import ENGLISH, FRENCH
from wikimatch import Document, InputError, tokenize, write_review
from wikimatch.alignment.unpaired import Unpaired
from wikimatch.corpus.decisions import Decisions, Entry, as_decisions
from wikimatch.io.cells import as_cell
from wikimatch.matching.word_comparison import Link
from wikimatch.report.review.excerpts import excerpt, longest_excerpt, marks_in
from wikimatch.report.review.marks import evidence_spans
from wikimatch.results import Alignment, Pair


def pair_of(left, right, probability=0.9, links=()):
    return Pair(left=left.id, right=right.id, probability=probability, documents=(left, right), links=list(links))


def numbered_pairs(count, subject="cats"):
    """Pair 0 is the least certain, and comes last."""
    return [
        pair_of(Document(f"e{n}", "en", f"{subject} {n}"), Document(f"f{n}", "fr", f"chats {n}"), 0.5 + n / count / 2)
        for n in reversed(range(count))
    ]


def written(pairs, path="pairs.html", langs=("en", "fr"), others=(), accepted=(), rejected=(), **more):
    """The first pair lies at the top left of the map, and the last at the bottom right. `others` are in no pair."""
    points = np.linspace(-1, 1, 4 * len(pairs)).reshape(-1, 2, 2)
    pairs = [replace(pair, accepted=(pair.left, pair.right) in accepted) for pair in pairs]
    documents = [
        {each.id: each for each in (*(pair.documents[k] for pair in pairs), *own)}
        for k, own in enumerate(others or ([], []))
    ]
    unpaired = [
        Unpaired(side, each.id, "no partner found", None, "", "", "")
        for side, own in zip(("left", "right"), others, strict=False)
        for each in own
    ]
    decisions = Decisions(
        list(accepted),
        list(rejected),
        absent=more.pop("absent", []),
        saved_at=more.pop("saved_at", None),
        rounds=more.pop("rounds", {}),
    )
    alignment = Alignment(
        results=pairs,
        langs=langs,
        guessed_langs=False,
        unreadable=([], []),
        unmatched=([], []),
        copies=({}, {}),
        estimated_partners=len(pairs),
        self_taught_on=None,
        decisions=decisions,
        documents=documents,
        rejected=[pair_of(documents[0][left], documents[1][right], 0) for left, right in rejected],
        **{"unpaired": unpaired} | more,
        map=SimpleNamespace(coordinates=lambda: points),
        sentence_source=None,
    )
    write_review(alignment, path)
    return path


def verdicts(rows):
    return {(row["left"], row["right"]): row["decision"] for row in rows}


def test_review_reload_download_and_refit(page, wikimatch):
    write_folder("en", ENGLISH[200:250])
    write_folder("fr", FRENCH[200:250])
    proposed = rows_of(wikimatch("align", "en", "fr", "--review", "first.html").out)
    page.open("first.html")
    assert page.each("#documents mark")
    refused = tuple(page.titles)
    page.press("r" + "a" * 20)
    page.driver.refresh()
    assert page.counts == [len(proposed) - 21, 20, 1]
    assert page.each("#position") == [f"Pair 22 of {len(proposed)}"]
    first = verdicts(page.download("first.csv"))
    assert (len(first), first[refused]) == (21, "rejected")
    assert Path("first.csv").read_bytes().startswith(b"\xef\xbb\xbfleft,right,decision,probability,left_title,right_")

    again = rows_of(wikimatch("align", "en", "fr", "--pairs", "first.csv", "--review", "second.html").out)
    probabilities = {(row["left"], row["right"]): float(row["probability"]) for row in again}
    assert refused not in probabilities
    assert all(probabilities[pair] == 1 for pair in first.keys() - {refused})
    page.open("second.html")
    assert page.counts == [len(again) - 20, 20, 1]
    newly_accepted = tuple(page.titles)
    page.press("a")
    assert verdicts(page.download("second.csv")) == first | {newly_accepted: "accepted"}
    fitted = json.loads(wikimatch("fit", "en", "fr", "--pairs", "second.csv", "-o", "model", "--json").out)
    assert fitted["results"][0]["pairs"] == 21


def test_keys_buttons_filters_and_undo(page):
    page.open(written(numbered_pairs(5)))
    assert page.listed == ["e0", "e1", "e2", "e3", "e4"]
    page.press("ajr" + Keys.LEFT)
    assert (page.titles, page.each("#decision")) == (["e2", "f2"], ["Rejected"])
    page.press("c")
    assert page.counts == [4, 1, 0]
    page.press("jju")
    assert (page.titles[0], page.counts) == ("e2", [3, 1, 1])
    page.find("[value=undecided]").click()
    page.find("#reject").click()
    assert (page.titles[0], page.listed) == ("e3", ["e3", "e4"])
    page.find("#accept-rest").click()
    assert (page.counts, page.find("#nothing").text) == ([0, 3, 2], "There are no undecided pairs.")
    page.press("au")
    assert (page.counts, page.listed) == ([2, 1, 2], ["e3", "e4"])


def test_keys_work_on_other_layouts_and_never_by_accident(page):
    page.open(written(numbered_pairs(5)))
    page.press_on_layout("ش", "KeyA")
    page.press_on_layout("ق", "KeyR")
    page.press_on_layout("a", "KeyQ")
    assert page.counts == [2, 2, 1]
    page.press_on_layout("q", "KeyA")
    page.press_on_layout("a", "KeyA", autoRepeat=True)
    for alt_control_or_meta in (1, 2, 4):
        page.press_on_layout("a", "KeyA", modifiers=alt_control_or_meta)
    page.press("/car" + Keys.ESCAPE)
    page.wait_until(lambda: len(page.listed) == 5)
    assert page.counts == [2, 2, 1]


def test_decisions_belong_to_the_pairs_and_not_to_the_file(page):
    pairs = numbered_pairs(3)
    page.open(written(pairs))
    page.press("r")
    page.open(written(numbered_pairs(3, subject="dogs")))
    assert page.counts == [3, 0, 0]
    page.open(written([pair_of(*pair.documents, 1.4 - pair.probability) for pair in pairs[:2]], "again.html"))
    assert page.counts == [2, 0, 0]
    page.open(written([pair_of(*pair.documents, 1.4 - pair.probability) for pair in pairs[::-2]], "fewer.html"))
    assert verdicts(page.download("d.csv")) == {("e0", "f0"): "rejected"}


def test_earlier_decisions_are_carried_along_and_can_be_changed(page):
    page.open(
        written(numbered_pairs(3), accepted=[("e0", "f0"), ("e1", "f1")], absent=[Entry("", ("=x", 7), "rejected")])
    )
    assert page.listed == ["e2", "e0", "e1"]
    page.press("jrc")
    page.driver.refresh()
    assert verdicts(page.download("d.csv")) == {("e0", "f0"): "rejected", ("'=x", "7"): "rejected"}


def test_two_tabs_keep_each_others_work(page):
    page.open(written(numbered_pairs(4)))
    one = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.open("pairs.html")
    page.press("jjr")
    page.driver.close()
    page.driver.switch_to.window(one)
    page.press("a")
    page.wait_until(lambda: page.counts == [2, 1, 1])
    assert verdicts(page.download("d.csv")) == {("e0", "f0"): "accepted", ("e2", "f2"): "rejected"}


@pytest.mark.parametrize("broken", ["getItem", "setItem"])
def test_without_storage_it_says_so_and_still_downloads(page, broken):
    page.open(written(numbered_pairs(2)))
    assert not page.find("#unsaved").is_displayed()
    source = f"Storage.prototype.{broken} = () => {{ throw new DOMException('refused') }}"
    page.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": source})
    page.driver.refresh()
    page.press("a")
    assert page.find("#unsaved").is_displayed()
    assert verdicts(page.download("d.csv")) == {("e0", "f0"): "accepted"}


def test_markup_stays_text_and_ids_survive_the_round_trip(page):
    markup = '</script><!--<script>document.title="run"</script><img src=x.png>&amp; $script ${style}'
    left = Document(f'=1,"{markup}\u202e\ud800', "en", f"{markup}\u2028\ud800\0\u202e😀 end", title=f"@{markup}")
    right = Document("007\n;", "fr", "fin", title="\u202eun\udfff", url="javascript:document.title='run'")
    page.open(written([pair_of(left, right, links=[Link("end", "fin", False)])], langs=(markup, "\ud800")))
    assert page.titles == [f"@{markup}", "un\ufffd"]
    assert page.each(".text p") == [markup, "\ufffd\ufffd😀 end", "fin"]
    assert page.each(".text mark") == ["end", "fin"]
    assert (page.driver.title, page.each("img, a[href]")) == ("Review pairs", [])
    page.press("a")
    [row] = page.download("d.csv")
    assert (row["left"], row["left_title"]) == (as_cell(left.id), f"'@{markup}")
    assert as_decisions("d.csv", {left.id: left}, {right.id: right}).accepted == [(left.id, right.id)]


def test_persian_runs_from_the_right_and_its_evidence_is_marked(page):
    english = Document("a", "en", "Linux books (کتاب) of 1991.", url="https://example.invalid/caf%C3%A9")
    persian = Document("b", "fa", "Linux در سال ۱۹۹۱ آمد.\r\n\r\nكتاب\u200cها را بخوانید.\n\nls -l", title="GNU چیست")
    links = [Link("1991", "1991", True), Link("books", "کتابها", False)]
    page.open(written([pair_of(english, persian, links=links)], langs=("en", "fa")))
    assert page.each("#documents h2", "dir") == ["ltr", "rtl"]
    assert page.each(".text p", "dir") == ["ltr", "rtl", "rtl", "ltr"]
    assert page.each(".text .shared") == ["1991", "۱۹۹۱"]
    assert page.each(".text .associated") == ["books", "كتاب\u200cها"]
    assert (page.each("a[href]"), page.each("a[href]", "href")) == (["https://example.invalid/café"], [english.url])
    assert "noreferrer" in page.each("a[href]", "rel")[0]


def test_search_forgives_spelling(page):
    texts = {"one": "L’Été du cœur", "two": "كتاب\u200cهاي ۱۲", "three": "nothing"}
    documents = [(Document(name, "en", "x"), Document(name, "fr", text, title="Titre")) for name, text in texts.items()]
    page.open(written([pair_of(*each) for each in documents]))
    assert page.search("COEUR l'ete") == ["one"]
    assert page.search("کتابهای 12") == ["two"]
    assert page.search("absent") == []
    assert page.search("titre thr") == ["three"]
    page.find("#accept-rest").click()
    assert verdicts(page.download("d.csv")) == {("three", "three"): "accepted"}


def test_counts_and_long_texts_say_what_is_shown_and_fit_a_phone(page):
    counts = Document("a", "en", counts={"rare": 1, "the": 9, "東京": 1})
    long = Document("b" * 300, "fr", "x" * 300 + " mot" * 500_000)
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.open(written([pair_of(counts, long, links=[Link("東京", "tokyo", False)])]))
    assert (page.each(".words"), page.each(".words mark")) == (["the rare 東京"], ["東京"])
    assert [note[:8] for note in page.each("#documents .note")] == ["This doc", "Cut here"]
    assert Path("pairs.html").stat().st_size < 100_000
    assert page.each("html", "scrollWidth")[0] <= 360
    page.press(Keys.PAGE_DOWN)
    assert page.each(".text", "scrollTop")[1] > 0


def test_ten_thousand_pairs_need_few_elements_and_the_map_finds_one(page):
    page.open(written(numbered_pairs(10_000)))
    page.run("document.getElementById('list').scrollTop = 1e9")
    page.wait_until(lambda: "e9999" in page.listed)
    assert len(page.each("*", "tagName")) < 300
    size = page.find("#map").size
    corner = 5 - size["width"] // 2, 5 - size["height"] // 2
    ActionChains(page.driver, duration=0).move_to_element_with_offset(page.find("#map"), *corner).click().perform()
    assert page.titles[0].startswith("e999")
    page.find("#accept-rest").click()
    page.driver.refresh()
    assert len(page.download("d.csv")) == 10_000


def test_no_pairs_give_a_page_that_says_so(page, wikimatch):
    write_folder("a", ["alpha beta", "gamma delta"])
    write_folder("b", ["один два", "три четыре"])
    wikimatch("align", "a", "b", "--review", "pairs.html")
    page.open("pairs.html")
    page.press("arujk")
    assert "no pairs to review" in page.find("#nothing").text
    assert not page.find("#download").is_enabled()


def test_a_page_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        written([], tmp_path / "absent" / "pairs.html")


def test_many_long_documents_share_the_room():
    short, long = Document("a", "en", "x" * 1000), Document("b", "en", "x" * 100_000)
    assert longest_excerpt([short, long]) == 20_000
    assert longest_excerpt([short, long] * 10_000) == 1400


SPACED = ["Été", "e\u0301te\u0301", "CŒUR", "Straße", "İz", "ﬁn", "co\u00adop", "𝐀b", "۱۲", "12", "كِتاب", "می\u200cرود"]
GAPS = [" ", "\n", "’", "-", "😀", "™", "\u200b", "، "]


@given(st.lists(st.tuples(st.sampled_from(SPACED), st.sampled_from(GAPS))), st.sets(st.sampled_from(SPACED)))
def test_exactly_the_evidence_words_are_marked_as_typed(parts, chosen):
    evidence = sorted({token for word in chosen for token in tokenize(word, "")})
    shown = excerpt(Document("a", "en", "".join(word + gap for word, gap in parts)), 20_000)
    marks = marks_in(shown.text, evidence)
    units = shown.text.encode("utf-16-le")
    marked = [(units[2 * a : 2 * b].decode("utf-16-le"), evidence[n]) for a, b, n in np.reshape(marks, (-1, 3))]
    assert marked == [(word, token) for word, _ in parts for token in tokenize(word, "") if token in evidence]


@given(st.lists(st.sampled_from([*SPACED, *GAPS, *"東京都𠮷のカーกินʼ½", "ｶﾞ", "น้ำ"])).map("".join), st.data())
def test_any_token_is_found_in_mixed_scripts_and_marks_never_overlap(text, data):
    tokens = sorted(set(tokenize(text, "")))
    for token in tokens:
        spans = evidence_spans(text, [token])
        assert spans
        assert token in "".join(tokenize(text[spans[0].start : spans[0].end], ""))
    spans = evidence_spans(text, data.draw(st.permutations(tokens)))
    edges = [edge for span in spans for edge in span[:2]]
    assert edges == sorted(edges)


def test_unspaced_text_is_marked_character_by_character():
    text = "私は東京都でiPhoneとPhoneを"
    spans = evidence_spans(text, ["東京", "京都", "phone"])
    assert [text[start:end] for start, end, _ in spans] == ["東京", "都", "Phone"]
    assert spans[-1].start == text.rindex("Phone")
