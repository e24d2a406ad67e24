"""The editions with several codes, on real MediaWikis with Wikimedia's code map, and the requests to a huge wiki."""

import json
from pathlib import Path

import pytest

from benchmarks.simulated_wikis import counting_requests
from tests.wikis.mediawiki import CODE_MAP, stored_code
from wikimatch import fetch_corpus, fetch_title_pairs, fetch_unlinked, load_corpus, wikitext_to_text
from wikimatch.wikipedia.site import Site

HOSTS = [{"be-x-old": "be-tarask"}.get(code, code) for code in CODE_MAP]


@pytest.fixture(scope="module")
def editions(start_wikis, tmp_path_factory):
    pages = {host: {"Kat": "Ein kat. [[en:Cat]]", "Alone": "Ord."} for host in HOSTS}
    pages["en"] = {"Cat": "A cat. " + "".join(f"[[{stored_code(host)}:kat]]" for host in HOSTS)}
    with start_wikis(pages) as wikis:
        wikis.dumps = tmp_path_factory.mktemp("dumps")
        for lang in pages:
            wikis.write_dumps(lang, wikis.dumps)
        yield wikis


@pytest.mark.parametrize("host", HOSTS)
def test_each_edition_pairs_in_both_orders_under_any_code_by_api_and_from_dumps(wikimatch, editions, host):
    for code in {host, stored_code(host), CODE_MAP[stored_code(host)]}:
        for order in (slice(None), slice(None, None, -1)):
            langs, hosts = ["en", code][order], ["en", host][order]
            dumps = [f"--dump={each}={editions.dumps}/{each}wiki-pages-articles.xml.bz2" for each in hosts]
            dumps += ["--langlinks", editions.dumps / f"{hosts[0]}wiki-langlinks.sql.gz"]
            for source in (["--api-url", editions.api_url], dumps):
                wikimatch("fetch", "--all", "--langs", ",".join(langs), *source, "--force")
                assert {each.lang: each.text for each in load_corpus("corpus.jsonl.gz")} == {
                    "en": "A cat.",
                    code: "Ein kat.",
                }


def test_a_link_shown_under_another_code_still_counts_as_one(wikimatch, editions):
    output = wikimatch("fetch", "--unlinked", "--all", "--langs", "en,no", "--api-url", editions.api_url, "--json")
    assert [each["dropped"] for each in json.loads(output.out)["results"]] == [
        {"has a link to the other language": 1}
    ] * 2
    wikimatch("fetch", "--title-pairs", "--langs", "en,nb", "--api-url", editions.api_url)
    assert Path("titles.tsv").read_text(encoding="utf-8") == "en\tnb\nCat\tKat\n"


def test_newer_editions_and_capitals():
    assert wikitext_to_text("Words. [[tok:soweli]] [[igl:A]] [[knc:B]]", "en") == "Words."
    assert [Site(lang).page_title("istanbul") for lang in ("tr", "az", "en")] == ["İstanbul", "İstanbul", "Istanbul"]


@pytest.mark.parametrize("n_articles", [5000, 1_000_000])
def test_requests_depend_on_the_pairs_wanted_and_not_on_the_wikis(tmp_path, n_articles):
    messages = []
    with counting_requests(n_articles) as (options, requests):
        report = fetch_corpus(tmp_path / "c.jsonl", all_pairs=True, limit=2000, notify=messages.append, **options)
    assert (report.kept, len(requests) <= 300) == (2000, True)
    assert "requests, or 1" in messages[0]


def test_short_pages_are_dropped_before_their_text_or_their_partners_are_asked_for(tmp_path):
    with counting_requests(1_000_000) as (options, requests):
        report = fetch_corpus(tmp_path / "c.jsonl", all_pairs=True, min_words=500, limit=245, **options)
    assert report.dropped["too few words"] > 10 * report.kept
    assert len(requests) <= 100


def test_a_small_unlinked_fetch_lists_nothing_and_titles_come_500_a_request(tmp_path):
    with counting_requests(1_000_000) as (options, requests):
        fetch_unlinked(tmp_path / "{lang}.jsonl", all_articles=True, limit=10, **options)
        assert len(requests) < 300
        assert not any(each.get("list") and "lbltitle" not in each for each in requests)
        requests.clear()
        assert fetch_title_pairs(tmp_path / "t.tsv", limit=4000, **options).kept == 4000
    assert len(requests) <= 15
