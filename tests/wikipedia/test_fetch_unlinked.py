"""Fetching unlinked articles from real MediaWikis, through their API and through their dumps."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.wikis.missing_links import (
    CATEGORIES,
    LINKED,
    NO_ITEM,
    SAME_TITLE,
    TWO_ITEMS,
    id_of,
    title_of,
    unlinked_ids,
    write_decisions,
)
from tests.wikis.proxy import running_proxy
from wikimatch import InputError, load_corpus
from wikimatch.wikipedia.site import Site
from wikimatch.wikipedia.unlinked.fetching import fetch_unlinked

LANGS = ("en", "fa")
BY_CATEGORY = [f"--category={lang}={name}" for lang, name in CATEGORIES.items()]
LINKS_OUT, LINKED_TO = "has a link to the other language", "an article in the other language links to it"


@pytest.fixture(scope="module")
def dumps(unlinked_wikis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    for lang in LANGS:
        unlinked_wikis.write_dumps(lang, folder)
    return folder


@pytest.fixture
def proxy(unlinked_wikis):
    with running_proxy(unlinked_wikis.port) as running:
        yield running


@pytest.fixture
def sources(proxy, dumps):
    def arguments(dumped=(), page_props=True):
        files = {"dump": "pages-articles.xml.bz2", "langlinks": "langlinks.sql.gz", "page-props": "page_props.sql.gz"}
        given = list(files)[: 3 if page_props else 2]
        from_dumps = [f"--{option}={lang}={dumps}/{lang}wiki-{files[option]}" for lang in dumped for option in given]
        return ["--langs", "en,fa", *from_dumps, *(["--api-url", proxy.api_url] if len(dumped) < 2 else [])]

    return arguments


@pytest.fixture
def fetch(wikimatch, sources):
    def fetched(*arguments, **source):
        output = wikimatch("fetch", "--unlinked", *sources(**source), *arguments, "--force", "--json")
        reports = {report["lang"]: report for report in json.loads(output.out)["results"]}
        return reports, {lang: dict(load_corpus(reports[lang]["output"]).in_lang(lang)) for lang in LANGS}

    return fetched


@pytest.mark.parametrize("dumped", [(), ("en",), ("fa",), LANGS])
def test_no_link_of_any_kind_joins_an_unlinked_article_to_the_other_wiki(fetch, dumped):
    reports, documents = fetch(*BY_CATEGORY, dumped=dumped)
    assert {lang: set(documents[lang]) for lang in LANGS} == {lang: unlinked_ids(lang) for lang in LANGS}
    # English has a link to a section, two to one target, and one to a missing page.
    assert reports["en"]["dropped"] == {
        LINKS_OUT: len(LINKED) + 4,
        LINKED_TO: 1,
        "disambiguation page": 1,
        "too few words": 1,
    }
    assert reports["fa"]["dropped"] == {LINKS_OUT: len(LINKED) + 1, LINKED_TO: 1}


def test_a_document_holds_what_an_edit_needs(fetch, unlinked_wikis):
    english, persian = fetch(*BY_CATEGORY)[1].values()
    poet = english[id_of(TWO_ITEMS, "en")]
    assert (poet.title, poet.site, poet.wikidata, poet.langlinks) == ("Poet 81", "enwiki", "Q181", {"de": "Dichterin"})
    assert poet.url == f"http://127.0.0.1:{unlinked_wikis.port}/en/index.php/Poet_81"
    poet = persian[id_of(NO_ITEM, "fa")]
    assert (poet.title, poet.site, poet.wikidata, poet.langlinks) == (title_of(NO_ITEM, "fa"), "fawiki", "", {})
    assert english[f"en:{SAME_TITLE}"].links == ("en:Poet 90",)
    assert not english.keys() & persian.keys()


def test_dumps_give_the_same_documents_as_the_api(fetch):
    from_api, from_dumps = fetch("--all")[1], fetch(dumped=LANGS)[1]
    for lang in LANGS:
        assert from_dumps[lang].keys() > unlinked_ids(lang)  # each wiki has a main page too
        assert from_dumps[lang] == {key: replace(each, licence=None) for key, each in from_api[lang].items()}


def test_without_page_props_items_are_unknown_and_nothing_is_edited(wikimatch, sources):
    assert "--page-props en=FILE" in wikimatch("fetch", "--unlinked", "--all", *sources(["en"], page_props=False)).out
    assert {each.wikidata for each in load_corpus("unlinked-en.jsonl.gz")} == {None}
    write_decisions("decisions.csv")
    output = wikimatch("quickstatements", "unlinked-en.jsonl.gz", "unlinked-fa.jsonl.gz", "--pairs", "decisions.csv")
    assert output.out == ""
    assert f"unknown whether {id_of(NO_ITEM, 'en')} has an item" in output.err


@pytest.mark.parametrize("dumped", [(), LANGS])
def test_each_side_is_chosen_in_its_own_way(fetch, dumped):
    Path("titles.txt").write_text("bard\nPoet_90\n[[Poet 91]]\nPoet 1\nTwin one\nNope\nCategory:Poets\n")
    reports, documents = fetch("--titles", "en=titles.txt", BY_CATEGORY[1], "-o", "{lang}.jsonl", dumped=dumped)
    assert (set(documents["en"]), set(documents["fa"])) == ({"en:Poet 90", "en:Poet 91"}, unlinked_ids("fa"))
    assert reports["en"]["dropped"][LINKS_OUT] == 2
    assert [report["output"] for report in reports.values()] == ["en.jsonl", "fa.jsonl"]


def test_a_limit_samples_each_side_by_the_seed(fetch):
    (reports, first), (_, second) = (fetch("--limit", 10, "--seed", seed, dumped=LANGS) for seed in (0, 1))
    assert [(report["kept"], report["cut_short"]) for report in reports.values()] == [(10, True)] * 2
    assert first["en"].keys() != second["en"].keys()


def test_a_second_fetch_comes_from_the_cache(fetch, proxy):
    whole = fetch("--all")[1]
    proxy.requests.clear()
    assert (fetch("--all")[1], proxy.requests) == (whole, [])


def test_language_links_are_followed_over_continuation(fetch, proxy):
    Path("titles.txt").write_text("Poet 81\nPoet 83\n")
    Path("persian.txt").write_text(SAME_TITLE)
    proxy.list_limit = 1
    english = fetch("--titles=en=titles.txt", "--titles=fa=persian.txt")[1]["en"]
    assert [each.langlinks for each in english.values()] == [{"de": "Dichterin"}, {"de": "Dichter (en)"}]


@pytest.mark.parametrize(("many_titles", "n_listings"), [(1000, 0), (5, 2)])
def test_a_large_wiki_is_asked_title_by_title_unless_listing_is_cheaper(
    fetch, proxy, monkeypatch, many_titles, n_listings
):
    monkeypatch.setattr("wikimatch.wikipedia.api.live_wiki.SMALL_WIKI_ARTICLES", 10)
    monkeypatch.setattr("wikimatch.wikipedia.api.live_wiki.LiveWiki.n_articles", 1000)
    monkeypatch.setattr("wikimatch.wikipedia.unlinked.fetching._MANY_TITLES", many_titles)
    documents = fetch(*BY_CATEGORY)[1]
    assert [set(documents[lang]) for lang in LANGS] == list(map(unlinked_ids, LANGS))
    about_links = [request.parameters for request in proxy.requests if "lbllang" in request.parameters]
    assert sum("lbltitle" not in parameters for parameters in about_links) == n_listings


def test_the_library_takes_dicts_by_language(unlinked_wikis, tmp_path):
    choice = {"titles": {"en": ["Poet 90", "Poet 1"]}, "category": {"fa": CATEGORIES["fa"]}}
    reports = fetch_unlinked(tmp_path / "{lang}.jsonl", api_url=unlinked_wikis.api_url, **choice)
    assert {report.lang: report.kept for report in reports} == {"en": 1, "fa": len(unlinked_ids("fa"))}
    with pytest.raises(InputError, match="takes a dict by language"):
        fetch_unlinked(category="Poets")


def test_a_wiki_is_named_as_wikidata_names_it():
    sites = [Site("zh-min-nan"), Site("be-tarask", database="be_x_oldwiki"), Site("fa", database="fa")]
    assert [site.id for site in sites] == ["zh_min_nanwiki", "be_x_oldwiki", "fawiki"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([BY_CATEGORY[0]], "Choose the articles in fa with"),
        (["--category", "Poets"], "takes LANG=NAME"),
        (["--all", "--category", "de=Dichter"], "--category names 'de'"),
        ([*BY_CATEGORY, BY_CATEGORY[0]], "once for en"),
        ([*BY_CATEGORY, "--titles", "en=titles.txt"], "in en in one way only"),
        ([BY_CATEGORY[0], "--category", "fa=هیچ"], "no articles in the category"),
        (["--all", "--langs", "en,fa,fr"], "two languages"),
        (["--all", "--depth", 1], "--depth goes with --category"),
        (["--all", "--seed-page", "Poet 1"], "not by --seed-page"),
        (["--all", "--dump", "en=en.xml"], "each dump needs its own"),
        (["--all", "--page-props", "en=props.sql"], "goes with --dump en=FILE"),
        (["--all", "-o", "both.jsonl"], "needs {lang} in it"),
        (["--all", "--min-words", 999], "no unlinked articles on the en wiki, so nothing was written. Dropped: has"),
    ],
)
def test_bad_requests_get_one_message_and_no_file(wikimatch, sources, arguments, cause):
    assert cause in wikimatch.error("fetch", "--unlinked", *sources(), *arguments)
    assert list(Path().iterdir()) == []


def test_options_of_each_side_need_unlinked(wikimatch, sources):
    assert "Only --unlinked takes one for each side" in wikimatch.error("fetch", *sources(), *BY_CATEGORY)
    assert "goes with --unlinked" in wikimatch.error("fetch", *sources(), "--page-props", "en=props.sql")


@pytest.mark.parametrize("table", ["langlinks", "page_props"])
def test_another_wikis_table_is_refused(wikimatch, sources, table):
    mixed_up = [argument.replace(f"enwiki-{table}", f"fawiki-{table}") for argument in sources(LANGS)]
    assert "is a table of fawiki, but the en dump is of enwiki" in wikimatch.error("fetch", "--unlinked", *mixed_up)


def test_both_files_are_written_or_neither(wikimatch, sources, proxy):
    Path("unlinked-fa.jsonl.gz").write_text("mine")
    assert "already exists" in wikimatch.error("fetch", "--unlinked", "--all", *sources())
    assert proxy.requests == []
    Path("linked.txt").write_text(title_of(1, "fa"), encoding="utf-8")
    message = wikimatch.error("fetch", "--unlinked", "--all", "--titles=fa=linked.txt", *sources(), "--force")
    assert "no unlinked articles on the fa wiki" in message
    assert sorted(path.name for path in Path().iterdir()) == ["linked.txt", "unlinked-fa.jsonl.gz"]
    assert Path("unlinked-fa.jsonl.gz").read_text() == "mine"
