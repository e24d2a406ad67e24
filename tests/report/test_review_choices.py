"""Reviewing never undoes a person's work, and lets them read before they choose, in Chromium and in Firefox."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from tests.alignment.test_decisions import EXAMPLES, pairs_of
from tests.cli.test_matching_commands import rows_of
from tests.report.test_review_page import numbered_pairs, pair_of, verdicts, written
from tests.report.test_review_rounds import ADPOSITION, NOM, NOUN, PRONOM, PRONOUN, VERB, VERBE, grammar, show
from tests.samples import running_text
from wikimatch import Document, Matcher, write_review
from wikimatch.alignment.unpaired import Unpaired
from wikimatch.corpus.decisions import Decisions, as_decisions
from wikimatch.matching.word_comparison import Link


def test_pairing_two_duplicates_leaves_the_originals_their_pair(any_page, wikimatch):
    for folder, name in (("english", "titanic"), ("french", "naufrage-du-titanic")):
        shutil.copytree(EXAMPLES / folder, folder)
        shutil.copy(f"{folder}/{name}.txt", f"{folder}/{name}-2.txt")
    first = rows_of(wikimatch("align", "english", "french", "--review", "pairs.html").out)
    [originals] = [(row["left"], row["right"]) for row in first if "titanic" in row["left"]]
    any_page.open("pairs.html")
    show(any_page, "copies")
    any_page.press("1a")
    [duplicates] = verdicts(any_page.download("d.csv"))
    assert set(duplicates).isdisjoint(originals)
    again = rows_of(wikimatch("align", "english", "french", "--pairs", "d.csv").out)
    assert {originals, duplicates} <= {(row["left"], row["right"]) for row in again}


@pytest.fixture(scope="module")
def handbook(tmp_path_factory):
    """A first alignment of English and Persian, its page, and a way to align again that both browsers share."""
    english, persian = running_text("handbook-en-fr-fa", ["en", "fa"])
    sides = [
        [" ".join(text.split()[:20]) for text in side] for side in (english[:250], persian[:200] + persian[250:300])
    ]
    alignments = {}

    def align_again(path):
        written_bytes = Path(path).read_bytes()
        if written_bytes not in alignments:
            alignments[written_bytes] = Matcher(dictionary="none").align(*sides, pairs=path)
        return alignments[written_bytes]

    first = Matcher(dictionary="none").align(*sides)
    write_review(first, page := tmp_path_factory.mktemp("handbook") / "pairs.html")
    return first, page, align_again


def test_after_one_rejection_the_other_pairs_return(any_page, handbook):
    first, page, align_again = handbook
    assert len(first) > 50
    assert first.suggestions
    any_page.open(page)
    any_page.press("r")
    any_page.download("d.csv")
    again = align_again("d.csv")
    assert pairs_of(first) - pairs_of(again) == set(again.decisions.rejected)
    assert pairs_of(first.suggestions) <= pairs_of([*again, *again.suggestions])
    write_review(again, "again.html")
    any_page.open("again.html")
    assert any_page.counts == [len(again), 0, 1]
    show(any_page, "rejected")
    assert any_page.each("#evidence mark")


def test_a_bulk_step_never_reverses_a_correction(any_page):
    any_page.open(grammar())
    any_page.press("rk1akc")
    assert (any_page.titles, any_page.each("#decision")) == (["Pronoun", "Adposition"], ["Displaced"])
    assert "Pronom" in any_page.find("#reason").text
    any_page.find("#accept-rest").click()
    assert verdicts(any_page.download("d.csv")) == {("Pronoun", "Pronom"): "accepted", ("Verb", "Verbe"): "accepted"}


def test_a_choice_by_hand_that_returns_wins_against_a_later_bulk_step(page):
    page.open(grammar())
    page.press("2akka")
    page.find("#accept-rest").click()
    assert page.states == ["accepted", "accepted", "displaced"]
    page.press("kc")
    assert page.states == ["displaced", "displaced", "accepted"]


def test_corrections_of_sentences_survive_a_page_without_sentences(page, monkeypatch):
    correction = {"left": "e0", "right": "f0", "further": "'=a, b"}
    monkeypatch.setattr(Decisions, "correction_rows", [correction])
    page.open(written(numbered_pairs(1)))
    [row] = page.download("d.csv")
    assert {name: cell for name, cell in row.items() if cell} == correction


def test_a_pair_returns_when_its_documents_are_free_again(any_page):
    any_page.open(grammar())
    any_page.press("2a")
    assert any_page.states == ["displaced", "displaced", "accepted"]
    any_page.press("kka")
    assert any_page.states == ["accepted", "undecided", "displaced"]
    assert verdicts(any_page.download("d.csv")) == {("Pronoun", "Adposition"): "accepted"}


def test_work_on_another_page_changes_neither_clear_nor_undo(any_page):
    any_page.open(grammar())
    any_page.press("2a")
    any_page.open(written(numbered_pairs(2), "other.html"))
    any_page.press("r")
    any_page.open("pairs.html")
    any_page.press("jjc")
    assert any_page.states == ["undecided", "undecided"]
    any_page.press("u")
    assert any_page.states == ["displaced", "displaced", "accepted"]
    any_page.press("u")
    assert any_page.states == ["undecided", "undecided"]
    any_page.open("other.html")
    assert any_page.states == ["rejected", "undecided"]
    any_page.press("u")
    assert any_page.states == ["undecided", "undecided"]


VISIBLE_HEIGHTS = """
const floor = Math.min(innerHeight, document.querySelector("footer").getBoundingClientRect().top);
return [...document.querySelectorAll(arguments[0])].map((each) => {
  const { top, bottom } = each.getBoundingClientRect();
  return Math.min(bottom, floor) - Math.max(top, 0);
});
"""


@pytest.mark.parametrize("size", [(1093, 500), (960, 540)])
def test_a_low_window_shows_the_texts_and_scrolls_to_the_candidates(any_page, size):
    left, right = (replace(each, text="Some words. " * 300) for each in (PRONOUN, PRONOM))
    links = [Link(f"word{n}", f"mot{n}", n % 2 == 0) for n in range(16)]
    others = [ADPOSITION, VERBE, NOM]
    candidates = {"Pronoun": [each.id for each in others]}, {}
    with any_page.window_of(*size):
        any_page.open(written([pair_of(left, right, links=links)], others=([], others), candidates=candidates))
        assert min(any_page.run(VISIBLE_HEIGHTS, ".text")) >= 5 * 25
        any_page.find("#choose-3").click()
        assert any_page.titles == ["Pronoun", "Nom"]
        assert min(any_page.run(VISIBLE_HEIGHTS, ".text")) >= 5 * 25


def test_a_candidate_is_read_before_it_is_accepted(any_page):
    any_page.open(grammar())
    any_page.press("2")
    assert any_page.each("#documents .text") == [PRONOUN.text, VERBE.text]
    assert "displaces" in any_page.find("#reason").text
    assert not any_page.find("#download").is_enabled()
    any_page.press(Keys.ESCAPE)
    assert (any_page.titles, any_page.counts) == (["Pronoun", "Adposition"], [2, 0, 0])


def test_enter_opens_the_result_of_a_search(any_page):
    any_page.open(grammar())
    any_page.find(".partners input").send_keys("absent", Keys.ENTER, "a")
    assert any_page.counts == [2, 0, 0]
    any_page.find(".partners input").clear()
    any_page.find(".partners input").send_keys("nom", Keys.ENTER)
    any_page.wait_until(lambda: any_page.titles == ["Pronoun", "Nom"])
    any_page.press("a")
    assert verdicts(any_page.download("d.csv")) == {("Pronoun", "Nom"): "accepted"}


def test_undo_and_clear_keep_the_place(page):
    page.open(written(numbered_pairs(6), candidates=({"e3": ["f0"]}, {})))
    page.press("jjj1au")
    assert page.titles == ["e3", "f3"]
    page.find("#accept-rest").click()
    page.press("u")
    assert page.titles == ["e3", "f3"]
    page.find("#accept-rest").click()
    show(page, "accepted")
    page.press("c")
    assert page.titles == ["e4", "f4"]


def test_clearing_the_last_decision_can_be_saved(page):
    page.open(written(numbered_pairs(1), accepted=[("e0", "f0")]))
    page.press("c")
    page.driver.refresh()
    assert page.download("d.csv") == []
    assert as_decisions("d.csv", {}, {}, reviewed=True) == Decisions()


def test_a_half_space_in_a_search_finds_every_spelling(page):
    texts = {"half": "می\u200cرود", "joined": "میرود", "spaced": "می رود", "unrelated": "رود"}
    page.open(written([pair_of(Document(name, "en", "x"), Document(name, "fa", text)) for name, text in texts.items()]))
    assert page.search("می\u200cرود") == page.search("می رود") == ["half", "joined", "spaced"]


def test_the_page_says_how_many_pairs_moved_and_why(page):
    doubtful = replace(pair_of(NOUN, NOM, 0.6), moved="It is less likely.")
    taken = replace(pair_of(VERB, PRONOM, 0), moved="It has a rival.")
    page.open(grammar(suggestions=[doubtful], moved=[doubtful, taken]))
    assert page.find("#moved-notice").text.startswith("2 pairs")
    show(page, "moved")
    assert (page.titles, page.find("#reason").text) == (["Noun", "Nom"], "Moved. It is less likely.")
    page.press("j")
    assert (page.titles, page.find("#reason").text) == (["Verb", "Pronom"], "Moved. It has a rival.")


def test_a_suggestion_that_moved_is_not_said_to_have_left_the_pairs(page):
    page.open(grammar(suggestions=[replace(pair_of(NOUN, NOM, 0.6), moved="It is less likely.")]))
    assert not page.find("#moved-notice").is_displayed()
    assert not page.each("#only-moved")


def test_a_copy_is_first_offered_the_free_copy_of_its_originals_partner(page):
    copies = [
        Unpaired("left", "Noun", "copy", "Pronoun", "", "", ""),
        Unpaired("right", "Nom", "copy", "Adposition", "", "", ""),
    ]
    page.open(grammar(unpaired=copies))
    show(page, "copies")
    assert page.each(".choices bdi") == ["Nom", "Adposition", "Verbe"]
    page.press("1a")
    assert verdicts(page.download("d.csv")) == {("Noun", "Nom"): "accepted"}
    show(page, "pairs")
    assert page.counts == [2, 1, 0]


@pytest.mark.parametrize(
    ("languages", "names"),
    [(("en", "fr"), ["English", "French"]), (("en", None), ["English", "Right"]), (("en", "en"), ["Left", "Right"])],
)
def test_unnamed_sides_go_by_their_languages_if_those_differ(page, languages, names):
    page.open(grammar(langs=("left", "right"), languages=languages))
    assert page.each("#documents .language") == names


def test_what_the_second_release_kept_counts_without_its_automatic_rejections(any_page):
    any_page.open(grammar())
    contents = json.loads(any_page.each("#contents")[0])
    keys = {each["id"]: each["key"] for side in contents["sides"] for each in side}
    rejection = [[f"{keys['Verb']}.{keys['Verbe']}", "u", "r"]]
    correction = [
        [f"{keys['Pronoun']}.{keys['Pronom']}", "u", "a"],
        [f"{keys['Pronoun']}.{keys['Adposition']}", "u", "r"],
    ]
    stored = {f"wm2:{key}": f"{letter} {contents['round']} 1700000000000" for key, _, letter in rejection + correction}
    stored["wm2-history"] = json.dumps({"round": contents["round"], "steps": [rejection, correction]})
    any_page.run("Object.assign(localStorage, arguments[0])", stored)
    any_page.driver.refresh()
    assert any_page.states == ["displaced", "rejected", "accepted"]
    any_page.press("u")
    assert any_page.states == ["undecided", "rejected"]


# This returns each visible text whose contrast with its background is below 4.5, by the formula of WCAG 2.
FAINT_TEXTS = """
const numbersOf = (colour) => colour.match(/[\\d.]+/g).map(Number);
const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
function luminance(colour) {
  const [red, green, blue] = numbersOf(colour).map((value) => linear(value / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
function backgroundOf(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return numbersOf(colour)[3] === 0 ? backgroundOf(element.parentElement) : colour;
}
function isFaint(element) {
  const { color, opacity } = getComputedStyle(element);
  const [darker, lighter] = [luminance(color), luminance(backgroundOf(element))].sort((one, other) => one - other);
  return opacity < 1 || (lighter + 0.05) / (darker + 0.05) < 4.5;
}
const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
const texts = [...document.body.querySelectorAll("*")].filter((each) => each.checkVisibility() && hasText(each));
return texts.filter(isFaint).map((each) => each.outerHTML);
"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(page, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    links = [Link("about", "sur", False), Link("pronoun", "adposition", True)]
    pairs = [pair_of(PRONOUN, ADPOSITION, 0.8, links), pair_of(VERB, VERBE)]
    page.open(written(pairs, candidates=({"Pronoun": ["Verbe"]}, {})))
    for keys in ("k", "1", "a", "k", "rk"):
        page.press(keys)
        assert page.run(FAINT_TEXTS) == []
