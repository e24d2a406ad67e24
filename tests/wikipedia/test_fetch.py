"""Choosing and pairing articles on real MediaWikis, through their API and through their dumps."""

import bz2
import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.wikis.pages import DROPPED, KEPT, LANGS, NEAR, SEED, TOPICS, title_of
from wikimatch import load_corpus


@pytest.fixture(scope="session")
def dumps(wikis, tmp_path_factory):
    """One of each form: multistream, bzip2 and plain."""
    folder = tmp_path_factory.mktemp("dumps")
    en, fr, fa = map(wikis.dump, LANGS)
    (folder / "en.xml.bz2").write_bytes(
        b"".join(bz2.compress(en[at : at + 50_000]) for at in range(0, len(en), 50_000))
    )
    (folder / "fr.xml.bz2").write_bytes(bz2.compress(fr))
    (folder / "fa.xml").write_bytes(fa)
    (folder / "langlinks.sql.gz").write_bytes(gzip.compress(wikis.table_sql("en", "langlinks")))
    return folder


@pytest.fixture
def fetch_from(wikimatch, proxy, dumps):
    def fetch(source, *arguments, langs="en,fr"):
        if source == "api":
            where = ["--api-url", proxy.api_url]
        else:
            where = [f"--dump={lang}={next(dumps.glob(f'{lang}.xml*'))}" for lang in langs.split(",")]
            where += ["--langlinks", dumps / "langlinks.sql.gz"]
        output = wikimatch("fetch", "--langs", langs, *where, *arguments, "--force", "--json")
        return json.loads(output.out)["results"][0], load_corpus("corpus.jsonl.gz")

    return fetch


@pytest.fixture(params=["api", "dumps"])
def fetch(request, fetch_from):
    return lambda *arguments, **options: fetch_from(request.param, *arguments, **options)


def ids(corpus):
    return set(corpus.matched_ids(corpus.langs))


def test_only_one_to_one_pairs_of_articles_are_kept(fetch):
    report, corpus = fetch("--all")
    assert ids(corpus) == KEPT
    assert (report["kept"], report["dropped"], report["cut_short"]) == (len(KEPT), DROPPED, False)
    assert corpus.in_lang("fr")["Moved"].title == "Déplacé"


def test_a_document_records_its_source_and_links(fetch_from, wikis):
    corpus = fetch_from("api", "--all")[1]
    english, french = corpus.in_lang("en")[SEED], corpus.in_lang("fr")[SEED]
    assert (french.title, french.text, french.links) == ("Géométrie algébrique", "Courbes et surfaces.", ("Moved",))
    assert french.url == f"http://127.0.0.1:{wikis.port}/fr/index.php/G%C3%A9om%C3%A9trie_alg%C3%A9brique"
    assert (french.licence, french.revision > 1) == ("CC0", True)
    assert english.links == ("Moved", *NEAR)


@pytest.mark.parametrize("langs", ["en,fr", "en,fa", "en,fr,fa"])
def test_dumps_give_the_same_documents_as_the_api(fetch_from, langs):
    from_api, from_dumps = (fetch_from(source, "--all", langs=langs)[1] for source in ("api", "dumps"))
    assert ids(from_api) >= {SEED, *TOPICS}
    # Only Wikimedia's dumps have a known licence.
    assert list(from_dumps) == [replace(document, licence=None) for document in from_api]


def test_batches_continuation_and_long_titles(fetch_from, proxy):
    whole = fetch_from("api", "--all", langs="en,fr,fa")[1]
    assert whole.in_lang("fa")[TOPICS[3]].title == title_of(3, "fa")
    proxy.list_limit = 7
    assert list(fetch_from("api", "--all", "--refresh", langs="en,fr,fa")[1]) == list(whole)
    asked = [request.parameters for request in proxy.requests]
    assert max(len(parameters.get("titles", "").split("|")) for parameters in asked) == 50
    assert {key for parameters in asked for key in parameters} >= {"rvcontinue", "llcontinue", "lblcontinue"}
    assert {(parameters["maxlag"], parameters["formatversion"]) for parameters in asked} == {("5", "2")}
    assert {request.method for request in proxy.requests} == {"GET", "POST"}


def test_the_bare_command_then_rank(wikimatch, wikis):
    output = wikimatch("fetch", "--api-url", wikis.api_url).out
    assert "Kept 13 pairs in en and fr" in output
    assert "1  no language link" in output
    wikimatch("fetch", "--api-url", wikis.api_url, "--all", "--force")
    report = json.loads(wikimatch("rank", "--m", "8", "--json").out)
    assert report["corpus"] == "corpus.jsonl.gz"
    assert report["results"][0]["p_at_1"] > 0.3


def test_a_neighbourhood_goes_nearest_first_and_through_unpaired_pages(fetch):
    near = {SEED, "Moved", *NEAR}
    assert ids(fetch("--depth", 1)[1]) == near
    report, corpus = fetch("--depth", 2, "--limit", 13)
    assert (ids(corpus), report["cut_short"]) == ({*near, *TOPICS[5:10], TOPICS[40]}, False)
    report, corpus = fetch("--depth", 2, "--limit", 8)
    assert (ids(corpus), report["cut_short"]) == ({*near, TOPICS[6]}, True)  # the one with two links to it


def test_a_limited_sample_is_fair_and_follows_its_seed(fetch):
    first, again, second = (ids(fetch("--all", "--limit", 30, "--seed", seed)[1]) for seed in (0, 0, 1))
    assert len(first) == 30
    assert first == again != second
    assert 8 <= len(first & set(TOPICS[35:])) <= 22


def test_word_limits_hold_on_every_side(fetch):
    assert ids(fetch("--all", "--min-words", 4)[1]) == set(TOPICS)
    corpus = fetch("--all", "--min-distinct", 45)[1]
    assert 0 < len(ids(corpus)) < len(TOPICS)
    assert all(len(set(document.text.split())) >= 45 for document in corpus)


def test_a_category(fetch):
    assert ids(fetch("--category", "geometry")[1]) == {SEED}
    assert ids(fetch("--category", "Category:Geometry", "--depth", 1)[1]) == {SEED, "Moved"}


def test_titles_as_people_list_them(fetch):
    lines = ["topic_01 ", "", "[[Topic 02]]", "https://en.wikipedia.org/wiki/Old_name#Top", "Moved", "Twin one"]
    lines += ["http://[x/index.php?title=Topic_02&oldid=1"]
    Path("titles.txt").write_text("\r\n".join([*lines, "Nope", "a|b", "<>", "Loop", "Category:Curves"]), "utf-16")
    report, corpus = fetch("--titles", "titles.txt")
    assert ids(corpus) == {"Topic 01", "Topic 02", "Moved"}
    assert report["dropped"] == {"no such page": 4, "several articles link to one target": 1, "not an article": 1}


def test_a_large_wiki_is_sampled_and_checked_without_listing_all_its_links(fetch_from, proxy, monkeypatch):
    monkeypatch.setattr("wikimatch.wikipedia.api.live_wiki.LiveWiki.n_articles", 10**6)
    proxy.list_limit = 20
    report, corpus = fetch_from("api", "--all", "--limit", 1000)
    assert (ids(corpus), report["dropped"]) == (KEPT, DROPPED)
    listings = [request.parameters for request in proxy.requests if "lbllang" in request.parameters]
    assert 0 < len(listings) < 12
    assert all("lbltitle" in parameters for parameters in listings)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seed-page", "Nowhere"], "no page 'Nowhere' on the en wiki"),
        (["--category", "Nothing"], "no articles in the category"),
        (["--all", "--min-words", 999], "Found no pairs, so nothing was written. Dropped: too few words"),
        (["--langs", "de,en"], "HTTP 404"),
        (["--seed-page", "\udcff"], "not text"),
        (["--langs", "en"], "two or more"),
        (["--langs", "en,f/r"], "language codes"),
        (["--all", "--category", "A"], "one way only"),
        (["--limit", -1], "--limit must be"),
        (["--titles", "absent.txt"], "Cannot read absent.txt"),
        (["--dump", "en=a.xml"], "--dump and --langlinks go together"),
        (["--dump", "a.xml"], "NAME=FILE"),
        (["--api-url", "127.0.0.1/api.php"], "--api-url must be"),
    ],
)
def test_bad_requests_get_one_message_and_no_file(wikimatch, wikis, arguments, cause):
    assert cause in wikimatch.error("fetch", "--api-url", wikis.api_url, *arguments)
    assert list(Path().iterdir()) == []
