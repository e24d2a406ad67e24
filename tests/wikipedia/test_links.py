"""Stubs that only their links tell apart, on real MediaWikis, from the fetch to the edits."""

import csv
import io
import time
from pathlib import Path

import numpy as np
import pytest

from tests.wikis.proxy import running_proxy
from wikimatch import load_corpus
from wikimatch.wikipedia.wikitext.references import reference_keys

FILES = ["unlinked-en.jsonl.gz", "unlinked-fa.jsonl.gz"]
QUICKSTATEMENTS = ["quickstatements", *FILES, "--pairs", "decisions.csv"]
N_STUBS = 24
N_PLACES = 30
# These places have language links but no Wikidata item.
WITHOUT_ITEM = range(20, N_PLACES)
TEXTS = {
    "en": "This is a small village in the north of the country, which has a school and a market.",
    "fa": "این روستایی کوچک در شمال کشور است که یک مدرسه و یک بازار دارد.",
}
LETTERS = {"en": "bcdfgklmnprst", "fa": "بپتجچخدرزسشغف"}


def title_of(kind, number, lang):
    """Return a title that has nothing in common with its partner's."""
    random = np.random.default_rng([kind == "stub", number, lang == "en"])
    return "".join(random.choice(list(LETTERS[lang]), size=8)).capitalize()


def places_of(stub):
    return sorted(np.random.default_rng(stub).choice(N_PLACES, size=5, replace=False).tolist())


def pages_by_lang():
    """The links are in infoboxes, so all the stubs of a language have the same text."""
    pages = {"en": {}, "fa": {}}
    for lang, other_lang in (("en", "fa"), ("fa", "en")):
        for place in range(N_PLACES):
            partner = title_of("place", place, other_lang)
            # Persian pages link to redirects, both within their wiki and to English.
            link = f"[[en:Old {partner}]]" if lang == "fa" else f"[[fa:{partner}]]"
            title = title_of("place", place, lang)
            pages[lang][title] = f"{title} {link}"
            pages[lang][f"Old {title}"] = f"#REDIRECT [[{title}]]"
        prefix = "Old " if lang == "fa" else ""
        for stub in range(N_STUBS):
            links = " ".join(f"[[{prefix}{title_of('place', place, lang)}]]" for place in places_of(stub))
            box = f"{{{{Infobox|image=Village.jpg|near={links} [[Red link]]}}}}"
            pages[lang][title_of("stub", stub, lang)] = f"{box}{TEXTS[lang]}[[Category:Villages]]"
    return pages


@pytest.fixture(scope="module")
def stub_wikis(start_wikis):
    with start_wikis(pages_by_lang()) as wikis:
        for lang in ("en", "fa"):
            places = [place for place in range(N_PLACES) if place not in WITHOUT_ITEM]
            wikis.give_items(lang, {title_of("place", place, lang): f"Q{100 + place}" for place in places})
        wikis.give_items("en", {title_of("stub", stub, "en"): f"Q{500 + stub}" for stub in range(N_STUBS)})
        yield wikis


def fetch(wikimatch, *sources):
    wikimatch("fetch", "--unlinked", "--category=en=Villages", "--category=fa=Villages", *sources, "--force")
    return [{document.title: document for document in load_corpus(path)} for path in FILES]


def accept(pairs):
    with Path("decisions.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("left", "right", "decision"), *((*pair, "accepted") for pair in pairs)])


def true_pair(stub):
    return f"en:{title_of('stub', stub, 'en')}", f"fa:{title_of('stub', stub, 'fa')}"


def sitelink(stub):
    return f'Q{500 + stub}\tSfawiki\t"{title_of("stub", stub, "fa")}"'


def test_wikitext_has_images_addresses_and_identifiers():
    source = (
        "{{Infobox|تصویر = Old_map.png\n|website=http://www.example.org/fa/}} [[Fichier:Tour Eiffel.JPG|vignette]]"
        "<gallery>\nFile:Bridge.jpg|A\nRiver.svg\n</gallery><!-- [[File:Hidden.png]] http://hidden.org -->"
        "<ref>{{cite journal|doi=10.1000/AB.1 |pmid=123|isbn=0-306-40615-2}}</ref> {{شابک|۹۷۸-۰-۳۰۶-۴۰۶۱۵-۷}}"
        "[https://example.org/a?b=1&copy=2 label] (see https://example.org/c). [[Shiraz]] [[fr:Chiraz]]"
    )
    assert reference_keys(source) == [
        "doi:10.1000/ab.1",
        *("example.org", "example.org/a?b=1&copy=2", "example.org/c"),
        *("image:bridge", "image:old map", "image:river", "image:tour eiffel"),
        *("isbn:9780306406157", "pmid:123"),
    ]


@pytest.mark.parametrize(("dumped", "with_items"), [((), ()), (("en", "fa"), ("en", "fa")), (("en",), ())])
def test_links_to_paired_articles_are_the_same_references_in_both_languages(wikimatch, stub_wikis, dumped, with_items):
    sources = [] if len(dumped) == 2 else ["--api-url", stub_wikis.api_url]
    for lang in dumped:
        stub_wikis.write_dumps(lang, Path())
        sources += [
            f"--dump={lang}={lang}wiki-pages-articles.xml.bz2",
            f"--langlinks={lang}={lang}wiki-langlinks.sql.gz",
        ]
    sources += [f"--page-props={lang}={lang}wiki-page_props.sql.gz" for lang in with_items]
    english, persian = fetch(wikimatch, "--langs=en,fa", *sources)
    for stub in range(N_STUBS):
        expected = {
            f"enwiki:{title_of('place', place, 'en')}" if place in WITHOUT_ITEM else f"Q{100 + place}"
            for place in places_of(stub)
        }
        assert set(english[title_of("stub", stub, "en")].references) == {*expected, "image:village"}
        assert set(persian[title_of("stub", stub, "fa")].references) == {*expected, "image:village"}


def test_the_targets_of_links_are_asked_about_together(wikimatch, stub_wikis):
    with running_proxy(stub_wikis.port) as proxy:
        fetch(wikimatch, "--api-url", proxy.api_url)
    # Each wiki is asked about its own targets, and about the partners of the other's that have no item.
    assert sum(request.parameters.get("prop") == "langlinks|pageprops" for request in proxy.requests) == 4
    assert len(proxy.requests) == 16


def test_stubs_with_the_same_text_are_paired_by_their_links(wikimatch, stub_wikis):
    fetch(wikimatch, "--api-url", stub_wikis.api_url)
    rows = list(csv.DictReader(io.StringIO(wikimatch("align", *FILES).out)))
    assert {(row["left"], row["right"]) for row in rows} == set(map(true_pair, range(N_STUBS)))
    assert all(row["shared_links"] for row in rows)
    accept((row["left"], row["right"]) for row in rows)
    assert set(wikimatch(*QUICKSTATEMENTS).out.splitlines()) == set(map(sitelink, range(N_STUBS)))


def test_no_edit_rests_on_old_language_links(wikimatch, start_wikis, monkeypatch):
    pages = {
        lang: {title_of("stub", stub, lang): f"{TEXTS[lang]}[[Category:Villages]]" for stub in range(4)}
        for lang in ("en", "fa")
    }
    with start_wikis(pages) as wikis, running_proxy(wikis.port) as proxy:
        wikis.give_items("en", {title_of("stub", stub, "en"): f"Q{500 + stub}" for stub in range(4)})
        with monkeypatch.context() as past:
            past.setattr("wikimatch.wikipedia.api.cache.time", lambda: time.time() - 2 * 3600)
            fetch(wikimatch, "--api-url", proxy.api_url)
        accept(map(true_pair, range(4)))
        wikis.edit("en", {title_of("stub", 0, "en"): "A village. [[fa:دیگری]][[Category:Villages]]"})
        wikis.edit("fa", {title_of("stub", 1, "fa"): f"#REDIRECT [[{title_of('stub', 0, 'fa')}]]"})
        wikis.give_items("fa", {title_of("stub", 2, "fa"): "Q900"})
        expected = ["MERGE\tQ900\tQ502", sitelink(3)]

        assert "could overwrite a newer sitelink" in wikimatch.error(*QUICKSTATEMENTS)
        checking = [*QUICKSTATEMENTS, "--api-url", proxy.api_url]
        assert sorted(wikimatch(*checking).out.splitlines()) == expected
        proxy.fault_for = lambda number: "403"
        assert "could not be checked again" in wikimatch.error(*checking)
        proxy.fault_for = lambda number: None

        proxy.requests.clear()
        fetch(wikimatch, "--api-url", proxy.api_url)
        assert "revisions" not in {request.parameters.get("prop") for request in proxy.requests}
        proxy.requests.clear()
        assert (sorted(wikimatch(*checking).out.splitlines()), proxy.requests) == (expected, [])
