import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import cases, real_data
from wikimatch import tokenize, wikitext_to_text
from wikimatch.wikipedia.site import Site
from wikimatch.wikipedia.wikitext.structure import is_disambiguation, linked_titles

MARKUP = [
    "{{",
    "}}",
    "[[",
    "]]",
    "[",
    "]",
    "|",
    "''",
    "'''",
    "\n",
    "{|",
    "|}",
    "==",
    "<ref>",
    "</ref>",
    "<b>",
    "=",
    ":",
]
STRAY = re.compile(r"[{}|]|\[\[|\]\]|''|</?[a-z]+[ />]|&\w+;|\w=|==|__|://|\b(thumb|\d+px|jpe?g|png|svg)\b|^[*#]")


@pytest.mark.parametrize("case", cases("wikitext.jsonl"))
def test_cases(case):
    words = set(tokenize(wikitext_to_text(case["wikitext"], case["lang"]), case["lang"]))
    assert words >= set(tokenize(" ".join(case["has"]), case["lang"]))
    assert words.isdisjoint(tokenize(" ".join(case["lacks"]), case["lang"]))


@pytest.mark.parametrize(
    ("lang", "source", "text"),
    [
        (
            "de",
            "Ein [[Reiher]]n.[[Datei:A|mini|[[b]]]] [[Kategorie:Vogel]] [[zh-min-nan:X]] [[ FR : Héron]]",
            "Ein Reihern.",
        ),
        ("xx", "A [[Kuva:b.JPG|thumb|c]] [[:Category:Birds|birds]] [[:fr:Héron]]", "A birds Héron"),
        ("en", "A\n== Kept ==\n=== Too ===\n* b\n== Notes ==\n{{reflist}}", "A\nKept\nToo\nb"),
        ("en", "a\n{|\n|b\n{|\n|c\n|}\nd\n|}\ne\n{|\n|f\n{{end}}\n== G ==\nh", "a\ne\nG\nh"),
        ("en", "H<sub>2</sub>O, 1 < 2 <nowiki>[[x]] &amp;</nowiki> R&D &copy=1", "H2O, 1 < 2 [[x]] & R&D &copy=1"),
        ("en", "Berlin ({{IPA|x}}; {{lang-de|Berlin}}) {{convert|1|to|2|km|mi|0}}", "Berlin (Berlin) 1 to 2 km"),
        ("en", "a\nb\n{|\n|c\n{{end}}\nd<ref name=x / > e<ref>f</ref>\n\ng{{Henry VIII}}", "a b\nd e\ng"),
        ("en", "a [[File:x.jpg|on [0,1]]] [[b|[c]]] {{convert|5|ft|6|in|m}}", "a [c] 5 ft 6 in"),
        ("zh", "-{zh-hans:计算机;zh-hant:電腦}-是-{机器}-", "计算机是机器"),
        ("en", "a {{open [[b|c]] d<ref>e", "a open c d e"),
        ("en", "a{{Infobox|b=[[c|d=}} e", "a e"),
        ("en", "a&lt;ref&gt;b&lt;/ref&gt; c&amp;nbsp;d", "a c d"),
        ("en", "[https://example.org/a?b=c the [[full]] report]", "the full report"),
        ("fr", "Au {{s-|XIX|e}}, le {{1er}} a {{formatnum:9000}} l{{'}}''an''", "Au XIXe siècle, le 1er a 9000 l'an"),
        ("fr", "L'''Odyssée'' et l'''Iliade''", "L'Odyssée et l'Iliade"),
    ],
)
def test_kinds_of_markup(lang, source, text):
    assert wikitext_to_text(source, lang) == text


@given(st.lists(st.sampled_from([*MARKUP, " word "]), max_size=40))
def test_broken_markup_leaves_no_brackets_and_no_language_link(pieces):
    text = wikitext_to_text("Start. " + "".join(pieces) + "\n[[fr:Secret]]", "en")
    assert text.startswith("Start.")
    assert not re.search(r"\{\{|\}\}|\[\[|\]\]|<ref|Secret", text)


def test_pathological_pages_end():
    # The parser's C code cannot be interrupted, so a failure here must not hang the test run.
    script = """
from wikimatch import wikitext_to_text
units = ["{{a|", "[[a|", "{{a|[[b|", "<ref>", "<div ", "[http://a ", "[//a", "{|\\n", "{{{", "='", "<!-- -->", "__A"]
for unit in units:
    for closer in ["", "}}]]"]:
        assert wikitext_to_text("Start.\\n" + unit * 20_000 + closer * 20_000, "en").startswith("Start.")
wikitext_to_text("[[" + ":" * 2_000_000 + "a]]", "en")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@pytest.mark.parametrize("lang", ["en", "fr", "fa"])
def test_real_pages_keep_their_prose_and_lose_their_markup(lang):
    sources = [path.read_text(encoding="utf-8") for path in (real_data("wikitext") / lang).iterdir()]
    tokens = [token for source in sources for token in wikitext_to_text(source, lang).split()]
    assert len(tokens) > 0.4 * sum(len(source.split()) for source in sources)
    assert sum(bool(STRAY.search(token)) for token in tokens) < len(tokens) / 2000
    assert sum(map(is_disambiguation, sources)) == (lang == "en")


def test_links_are_to_articles_as_the_wiki_would_spell_them():
    source = "[[a_b#c|d]] [[Image:E.png|[[f]]]] <!-- [[G]] --> [[fr:H]] [[#I]] {{box|[[J&amp;K]]}}"
    source += "[[A b]] [[C%2B%2B]] [[wikt:x]]"
    assert linked_titles(source, Site("en")) == ["A b", "F", "J&K", "C++"]
