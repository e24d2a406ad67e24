"""An editor's whole job, on real MediaWikis from whose known pairs the language links have been removed."""

import csv
import io
import json
from pathlib import Path

from tests.samples import real_data
from tests.wikis import missing_links as known
from tests.wikis.missing_links import id_of, title_of
from tests.wikis.proxy import running_proxy
from wikimatch import load_corpus
from wikimatch.stats.order import shuffled

FILES = ["unlinked-en.jsonl.gz", "unlinked-fa.jsonl.gz"]


def proposed_pairs(wikimatch, api_url):
    wikimatch("fetch", "--langs", "en,fa", "--all", "--api-url", api_url)
    wikimatch("fit", "corpus.jsonl.gz", "-o", "model")
    wikimatch("fetch", "--langs", "en,fa", "--all", "--api-url", api_url, "--unlinked")
    output = wikimatch("align", *FILES, "--model", "model", "--precision", 0.8, "--review", "links.html")
    return list(csv.DictReader(io.StringIO(output.out)))


def test_removed_links_come_back_as_quickstatements(wikimatch, unlinked_wikis, page):
    with running_proxy(unlinked_wikis.port) as proxy:
        rows = proposed_pairs(wikimatch, proxy.api_url)
    assert {request.parameters["action"] for request in proxy.requests} == {"query"}
    removed = {id_of(number, "en"): id_of(number, "fa") for number in known.REMOVED}
    by_titles = {(row["left_title"], row["right_title"]): row for row in rows}

    page.open("links.html")
    for _ in rows:
        row = by_titles[tuple(page.titles)]
        assert page.each("a[href]", "href") == [row["left_url"], row["right_url"]]
        page.press("a" if removed.get(row["left"]) == row["right"] else "r")
    page.download("decisions.csv")

    output = wikimatch("quickstatements", *FILES, "--pairs", "decisions.csv", "-o", "edits.txt")
    assert sorted(Path("edits.txt").read_text(encoding="utf-8").splitlines()) == sorted(
        [
            'Q1080\tSenwiki\t"Poet 80"',
            "MERGE\tQ1081\tQ181",
            *("CREATE", 'LAST\tSenwiki\t"Poet 82"', 'LAST\tSfawiki\t"شاعر ۸۲"'),
            *(f'Q{100 + number}\tSfawiki\t"{title_of(number, "fa")}"' for number in known.REMOVED[4:]),
        ]
    )
    assert f"Conflict, left out: {id_of(known.TWO_ITEMS_IN_CONFLICT, 'en')}" in output.err


def test_align_gives_titles_and_addresses_as_json(wikimatch, unlinked_wikis):
    wikimatch("fetch", "--unlinked", "--langs", "en,fa", "--all", "--api-url", unlinked_wikis.api_url)
    [first, *_] = json.loads(wikimatch("align", *FILES, "--json").out)["results"]
    for side, path in zip(("left", "right"), FILES, strict=True):
        [document] = [each for each in load_corpus(path) if each.id == first[side]]
        assert (first[f"{side}_title"], first[f"{side}_url"]) == (document.title, document.url)


def test_removed_links_between_real_articles_are_found(wikimatch, start_wikis):
    """Of the subjects, 200 stay linked, 100 lose their links, and 50 a side lose their partner."""
    corpus = load_corpus(real_data("wiki-en-fa") / "docs.jsonl.xz")
    subjects = shuffled(corpus.matched_ids(["en", "fa"]), seed=0)
    linked, removed, alone = subjects[:200], subjects[200:300], {"en": subjects[300:350], "fa": subjects[350:400]}
    pages = {
        lang: {
            f"Page {subjects.index(subject)}": corpus.in_lang(lang)[subject].text
            + f"[[{other}:Page {subjects.index(subject)}]]" * (subject in linked)
            for subject in (*linked, *removed, *alone[lang])
        }
        for lang, other in (("en", "fa"), ("fa", "en"))
    }
    with start_wikis(pages) as wikis:
        rows = proposed_pairs(wikimatch, wikis.api_url)
    rows = [row for row in rows if row["left_title"] != "Main Page"]
    n_right = sum(row["left_title"] == row["right_title"] for row in rows)
    print(f"{len(rows)} pairs proposed, of which {n_right} are among the {len(removed)} removed links")
    assert n_right >= 0.75 * len(rows)
    assert n_right >= 0.4 * len(removed)
