"""The status page, in Chromium and in Firefox."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from wikimatch import InputError
from wikimatch.report.status.page import write_status_page
from wikimatch.report.web.differences import changed_words, unshared_numbers
from wikimatch.status import STATES, PageStatus, Passage, Status

BEANS = [
    Passage("translated", "Beans like sun.", "Les haricots aiment le soleil."),
    Passage("conflict", "Sow 3 seeds, 5 cm deep.", "Semez 3 graines à 2 cm."),
    Passage("source changed", "Water every morning.", "Arrosez chaque soir.", "Water every evening."),
    Passage("no translation", "Pick them young.", ""),
    Passage("source gone", "", "Utilisez des pesticides."),
    Passage("unchecked", "Enjoy.", "Bon appétit."),
]
LINUX = [
    Passage("conflict", "Linux 2 came in 1996.", "Linux ۲ در سال ۱۹۹۱ آمد."),
    Passage("translated", "ls -l", "ls -l"),
    Passage("translated", "Read the books.", "کتاب\u200cها را بخوانید."),
]
GARDEN = [
    PageStatus("compost", "Compost", "fa", None, "missing", 0, []),
    PageStatus("compost", "Compost", "fr", "fr/terreau", "untranslated", 0, [Passage("no translation", "Rot.", "")]),
    PageStatus("beans", "Beans", "fr", "fr/haricots", "partly translated", 0.8, BEANS),
    PageStatus("linux", "Linux", "fa", "fa/linux", "out of date", 1, LINUX),
    PageStatus(None, "GNU چیست", "fa", "fa/gnu", "out of date", 0, [Passage("source gone", "", "گنو آزاد است.")]),
    PageStatus("beans", "Beans", "fa", "fa/beans", "current", 1, [Passage("translated", "Beans like sun.", "لوبیا")]),
    PageStatus("linux", "Linux", "fr", "fr/linux", "current", 1, [Passage("translated", "ls -l", "ls -l")]),
]

# It returns the contrast ratio of each visible text with what is behind it, as WCAG 2 defines it.
CONTRASTS = """
const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
function luminance(colour) {
  const [red, green, blue] = channels(colour).map((value) => linear(value / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
function background(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return channels(colour)[3] === 0 ? background(element.parentElement) : colour;
}
const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
const elements = [...document.body.querySelectorAll("*")].filter((each) => hasText(each) && each.checkVisibility());
return elements.map((element) => {
  const both = [getComputedStyle(element).color, background(element)].map(luminance);
  return [(Math.max(...both) + 0.05) / (Math.min(...both) + 0.05), element.textContent];
});
"""


def written(pages=GARDEN, langs=("fr", "fa"), path="status.html"):
    tags = {lang: lang if len(lang) == 2 else None for lang in ("en", *langs)}
    write_status_page(Status(list(pages), "en", list(langs), tags, has_since=True), path)
    return path


def names(page):
    return page.each("#rows .name")


def wait_for_texts(page):
    page.wait_until(lambda: page.each("#comparison", "open") == [True])


def open_cell(page, row, column):
    """Rows and languages are counted from 1."""
    page.find(f"#rows tr:nth-child({row}) td:nth-of-type({column}) button").click()
    wait_for_texts(page)


def focused_text(page):
    return page.run("return document.activeElement.textContent")


def search(page, query):
    page.type("#search", query)
    page.wait_until(lambda: page.each("#summary") != ["Searching…"])
    return names(page)


def resize(page, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def test_the_grid_names_each_state_and_puts_the_worst_page_first(any_page):
    any_page.open(written(reversed(GARDEN)))
    assert any_page.each("#columns th") == ["Page", "French", "Persian"]
    assert names(any_page) == ["Compost", "Beans", "Linux", "GNU چیست"]
    assert any_page.each("#rows .name", "dir") == ["ltr", "ltr", "ltr", "rtl"]
    assert [text.split() for text in any_page.each("#rows td", "innerText")] == [
        ["○Untranslated", "0%"],
        ["✕Missing"],
        ["◐Partly", "translated", "▲Out", "of", "date", "80%"],
        ["✓Current", "100%"],
        ["✓Current", "100%"],
        ["▲Out", "of", "date", "100%"],
        [],
        ["▲Out", "of", "date"],
    ]
    assert any_page.each("#rows .note") == ["Its source page is gone"]


def test_state_language_and_search_narrow_the_grid_together(any_page):
    any_page.open(written())
    assert any_page.each("#states b") == ["7", "1", "1", "1", "3", "2"]
    Select(any_page.find("#language")).select_by_visible_text("Persian")
    assert any_page.each("#columns th") == ["Page", "Persian"]
    assert names(any_page) == ["Compost", "Linux", "GNU چیست", "Beans"]
    assert search(any_page, "HARICOTS") == search(any_page, "pick young") == ["Beans"]
    any_page.find("[value='out of date']").click()
    assert any_page.each("#summary") == ["No page matches."]
    assert search(any_page, "چيست") == ["GNU چیست"]
    assert search(any_page, "") == ["Linux", "GNU چیست"]


def test_a_cell_opens_both_texts_with_each_difference_marked(any_page):
    any_page.open(written())
    open_cell(any_page, 2, 1)
    assert any_page.each(".sentence-row > :last-child") == [passage.text or "Nothing in French" for passage in BEANS]
    flags = ["Numbers or dates differ", "Source changed", "No translation", "Source gone", "Not checked"]
    assert any_page.each(".flag") == flags
    assert any_page.each(".sentences mark") == ["5", "2"]
    assert (any_page.each(".sentences del"), any_page.each(".sentences ins")) == (["evening"], ["morning"])
    any_page.find("#only-differences").click()
    assert [height > 0 for height in any_page.each(".sentence-row", "offsetHeight")] == [False, *[True] * 4, False]
    any_page.find("#close").click()
    open_cell(any_page, 2, 2)
    assert any_page.find(".sentence-row").is_displayed()
    any_page.find("#close").click()
    open_cell(any_page, 1, 2)
    assert any_page.find("#texts").text == "No page in Persian was found for compost."


def test_the_keyboard_alone_reaches_a_cell_and_its_differences(any_page):
    any_page.open(written())
    any_page.press("/" + Keys.ENTER + Keys.RIGHT + Keys.RIGHT + Keys.DOWN + Keys.LEFT + Keys.ENTER)
    wait_for_texts(any_page)
    any_page.press("jjj")
    assert "Pick them young." in focused_text(any_page)
    any_page.press("kkk")
    assert "pesticides" in focused_text(any_page)
    any_page.press(Keys.ESCAPE)
    assert focused_text(any_page) == "French◐Partly translated▲Out of date80%"
    any_page.press(Keys.DOWN + Keys.DOWN)
    assert focused_text(any_page) == "Persian▲Out of date"
    assert any_page.each("#rows button", "tabIndex").count(0) == 1


def test_persian_runs_from_the_right_and_its_digits_are_compared(any_page):
    any_page.open(written())
    open_cell(any_page, 3, 2)
    assert any_page.each(".sentences p[lang=fa]", "dir") == ["rtl", "ltr", "rtl"]
    assert any_page.each(".sentences p[lang=en]", "dir") == ["ltr"] * 3
    assert any_page.each(".sentences mark") == ["1996", "۱۹۹۱"]


def test_markup_stays_text(any_page):
    markup = '</script><!--<script>document.title="run"</script><img src=x.png>&amp; $script ${style}'
    passages = [Passage("source changed", f"{markup} new", f"{markup}\ud800\u202e", f"{markup} old")]
    any_page.open(written([PageStatus(f"{markup}\0", markup, markup, 7, "out of date", 1, passages)], [markup]))
    open_cell(any_page, 1, 1)
    assert any_page.each("#columns th:last-child, #rows .name, #title") == [markup] * 3
    assert any_page.each(".sentences p") == [f"{markup} oldnew", f"{markup}\ufffd"]
    assert (any_page.driver.title, any_page.each("img")) == ("Translation status", [])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(page, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    page.open(written())
    open_cell(page, 2, 1)
    contrasts = page.run(CONTRASTS)
    assert {"Compost", "evening", "morning", "Source gone"} <= {text for _, text in contrasts}
    assert [text for ratio, text in contrasts if ratio < 4.5] == []


@pytest.mark.parametrize(("width", "height"), [(360, 640), (960, 540)])
def test_a_small_window_has_room_for_the_grid_and_the_texts(page, width, height):
    long_passages = [*BEANS[:1] * 200, Passage("no translation", "x" * 300, "")]
    langs = ["fr", "fa", "de", "es", "it", "ja", "zh", "ru", "ar", "pt"]
    pages = [PageStatus("i" * 200, "T" * 200, lang, lang, "partly translated", 0.9, long_passages) for lang in langs]
    resize(page, width, height)
    page.open(written([*GARDEN, *pages], langs))
    assert page.each("html", "scrollWidth")[0] <= width
    assert page.find("#rows button").rect["y"] < height / 2
    open_cell(page, 2, 10)
    assert page.each("#texts", "scrollWidth") == page.each("#texts", "clientWidth")
    assert page.find("#texts").rect["height"] > 0.7 * height
    assert page.find("#comparison").rect["width"] <= page.each("html", "clientWidth")[0]
    page.press("j")
    flag_top = "return document.querySelector('.flag').getBoundingClientRect().top"
    page.wait_until(lambda: page.find("#bar").rect["height"] < page.run(flag_top) < height - 20)


def test_a_large_site_is_shown_a_batch_at_a_time_and_searched_whole(page):
    langs = [f"l{number}" for number in range(10)]
    pages = [
        PageStatus(number, f"Page {number}", lang, number, STATES[number // 500], 1, BEANS[:1])
        for number in range(2500)
        for lang in langs
    ]
    page.open(written(pages, langs))
    assert len(names(page)) == 100
    page.find("#more").click()
    assert names(page) == [f"Page {number}" for number in range(200)]
    page.run("document.querySelector('#rows tr:last-child button').focus()")
    page.press(Keys.DOWN)
    assert len(names(page)) == 300
    assert search(page, "2499") == ["Page 2499"]
    assert not page.find("#more").is_displayed()


def test_the_command_writes_a_page_that_shows_what_changed_in_the_source(page, wikimatch):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "site", "site")
    wikimatch("status", "site", "--source", "en", "-o", "before.csv", "--sentences", "before.tmx")
    beans = Path("site/en/beans.html")
    edited = beans.read_text(encoding="utf-8").replace("48 hours", "72 hours").replace("warm soil", "loose soil")
    beans.write_text(edited, encoding="utf-8")
    wikimatch("status", "site", "--source", "en", "--since", "before.tmx", "-o", "status.html")
    page.open("status.html")
    Select(page.find("#language")).select_by_visible_text("French")
    page.find("[value='out of date']").click()
    open_cell(page, names(page).index("Beans") + 1, 1)
    assert page.each(".sentences del") == ["warm", "48"]
    assert page.each(".sentences ins") == ["loose", "72"]
    assert "pendant 48 heures" in page.each("[data-tone] p[lang=fr]")[1]


def test_a_site_with_no_pages_says_so(page):
    page.open(written([]))
    assert page.find("main").text == "There are no pages."


def test_a_page_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        written(path=tmp_path / "absent" / "status.html")


SENTENCES = st.lists(st.sampled_from(["sow", "the", " ", " ", ".", "東京", "می\u200cرود", "😀", "e\u0301", "\n"])).map(
    "".join
)


@given(SENTENCES, SENTENCES)
def test_a_word_diff_holds_both_texts(old, new):
    pieces = changed_words(old, new)
    assert "".join(text for text, mark in pieces if mark != "added") == old
    assert "".join(text for text, mark in pieces if mark != "removed") == new


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("Sow in early May.", "Sow in late June.", [("early May", "removed"), ("late June", "added")]),
        ("Sow in May.", "Sow beans in May.", [("beans", "added")]),
        ("私は東京に行く", "私は大阪に行く", [("東京", "removed"), ("大阪", "added")]),
        ("او می\u200cرود", "او می\u200cآید", [("می\u200cرود", "removed"), ("می\u200cآید", "added")]),
    ],
)
def test_a_word_diff_marks_whole_words_and_phrases(old, new, marked):
    assert [(text.strip(), mark) for text, mark in changed_words(old, new) if mark] == marked


def test_a_number_that_is_only_written_differently_is_not_marked():
    text = "12,000 seeds, 2.5 kg, 7 rows and 1.5 m"
    pieces = unshared_numbers(text, "12\u202f000 graines, 2,5 kg, ۷ rangs et 15 m")
    assert [piece.text for piece in pieces if piece.mark] == ["1.5"]
    assert "".join(piece.text for piece in pieces) == text
