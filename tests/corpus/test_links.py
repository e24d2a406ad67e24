"""Links and references, from every kind of input."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.samples import write_jsonl
from wikimatch import Document, InputError, load_corpus
from wikimatch.alignment.paths import same_paths
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.corpus.readers.web_pages import page_contents
from wikimatch.corpus.references import address_key, image_key
from wikimatch.preparation.sites import split_collection

RECORDS = [
    {"id": 1, "text": "First", "links": [2], "references": ["Q42", "doi:10.1000/x"]},
    {"id": 2, "text": "Second", "links": [], "references": None},
]


def links_of(source):
    return {document.id: (document.links, document.references) for document in as_collection(source, "left").documents}


def write_pages(folder, pages):
    for name, html in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(html, encoding="utf-8")
    return folder


def linking_to(*hrefs):
    return "<p>Some words " + " ".join(f'<a href="{href}">here</a>' for href in hrefs)


def test_a_document_takes_any_list():
    document = Document("a", "en", "", links=np.array([1, 2]), references=["Q1 ", None])
    assert (document.links, document.references) == (("1", "2"), ("Q1",))
    with pytest.raises(InputError, match="references of document 'a' must be a list"):
        Document("a", "en", "", references="Q1")


@pytest.mark.parametrize("text_column", ["text", "body"])
@pytest.mark.parametrize("form", ["records", "frame", "jsonl", "json", "parquet"])
def test_records_have_links_and_references(tmp_path, form, text_column):
    frame = pd.DataFrame(RECORDS).rename(columns={"text": text_column})
    source = tmp_path / f"documents.{form}"
    if form == "parquet":
        pytest.importorskip("pyarrow")
        frame.to_parquet(source)
    elif form in ("json", "jsonl"):
        frame.to_json(source, orient="records", lines=form == "jsonl")
    else:
        source = frame if form == "frame" else frame.to_dict("records")
    assert links_of(source) == {"1": (("2",), ("Q42", "doi:10.1000/x")), "2": ((), None)}


def test_languages_in_one_row_do_not_share_a_list():
    row = {"id": "a", "en": "Cat", "fr": "Chat", "references": ["Q146"], "links_fr": ["b"]}
    assert [(document.links, document.references) for document in load_corpus([row])] == [(None, None), (("b",), None)]


@pytest.mark.parametrize("references", ["Smith 1999", 3, {"a": 1}, [{"title": "A"}], ["A", ["B"]], True])
def test_references_of_another_kind_are_ignored(tmp_path, references):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": "A", "references": references}])
    assert links_of(path) == {"a": (None, None)}


def test_a_corpus_file_keeps_references_and_the_date_but_no_hreflang(tmp_path):
    document = Document("a", "en", "A", references=["Q1"], fetched="2020-01-01", alternates={"fr": "b.html"})
    write_documents([document], tmp_path / "a.jsonl")
    [read] = load_corpus(tmp_path / "a.jsonl")
    assert (read.references, read.fetched, read.alternates) == (("Q1",), "2020-01-01", None)


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("http://www.Example.org/en-US/help/?utm_source=x#top", "example.org/help"),
        ("https://fr.example.org/help/index.html?hl=fr", "example.org/help"),
        ("https://web.archive.org/web/2020id_/http://example.org/help", "example.org/help"),
        ("//example.org/item?b=2&a=1", "example.org/item?a=1&b=2"),
        ("https://dx.doi.org/10.1000%2FABC(1)", "doi:10.1000/abc(1)"),
        ("mailto:me@example.org", None),
        ("http://[broken", None),
    ],
)
def test_the_key_of_an_address(address, key):
    assert address_key(address) == key


def test_copies_of_an_image_share_a_key():
    copies = ["/en/img/Old_map.png", "../fr/old-map_fr.webp", "old-map-300x200.jpg", "220px-Old_map.svg.png"]
    assert set(map(image_key, copies)) == {"image:old map"}


def test_only_the_main_text_of_a_page_has_links():
    margins = '<nav><a href="menu.html">Menu</a></nav><footer><a href="//a.org">A</a><img src="logo.png"></footer>'
    main = linking_to("next.html#top", "#top", "mailto:a@b.org", "https://b.org/", "https://own.org/x", "http://[")
    images = '<img src="a/map.png?v=2"><img src="data:image/png;base64,AA"> See doi:10.1000/X.'
    contents = page_contents(f'<link rel="canonical" href="https://own.org/">{margins}{main}{images}')
    assert (contents.hrefs, contents.references) == (("next.html", "/x"), ("b.org", "doi:10.1000/x", "image:map"))
    assert page_contents('<nav><a href="menu.html">Menu</a></nav>').hrefs == ()


def test_links_between_files_become_their_ids(tmp_path):
    hrefs = ["caf%C3%A9.html", "/en/guide/", "../en/both.html", "plain", "../fr/only.html", "start.html", "absent.html"]
    names = ["café.html", "guide/index.html", "both.txt", "both.html", "plain.html", "only.html"]
    pages = {f"en/{name}": "Words" for name in names} | {"en/start.html": linking_to(*hrefs), "fr/only.html": "Mots"}
    write_pages(tmp_path, pages)
    expected = ("both.html", "café", "guide/index", "plain")
    assert load_corpus(tmp_path).in_lang("en")["start"].links == expected
    assert links_of(tmp_path / "en")["start"] == (expected, None)
    assert links_of(tmp_path / "en" / "start.html")["start"] == (None, None)


def test_a_split_site_keeps_the_links_within_each_version(tmp_path):
    pages = {f"{name}.{lang}.html": linking_to("b.en.html", "b.fr.html") for name in "ab" for lang in ("en", "fr")}
    english, french, _ = split_collection(write_pages(tmp_path, pages), ["en", "fr"], is_site=True)
    assert (english.by_id["a.en"].links, french.by_id["a.fr"].links) == (("b.en",), ("b.fr",))


def test_hreflang_proposes_pairs_before_equal_paths(tmp_path):
    def naming(**addresses):
        links = (f'<link rel="alternate" hreflang="{lang}" href="{href}">' for lang, href in addresses.items())
        return "".join(links) + "Words"

    pages = {
        "en/index.html": naming(fr="https://example.org/fr/"),
        "fr/index.html": naming(en="https://example.org/en/"),
        "en/untranslated.html": naming(fr="https://example.org/fr/"),
        "en/bread.html": naming(en="/en/bread", de="/de/coin", fr="https://example.org/fr/pain/"),
        "en/pain.html": "Words",
        "fr/pain.html": "Mots",
        "en/corner.html": "Words",
        "fr/coin.html": naming(en="../en/corner.html"),
        "en/contact.html": naming(fr="http://["),
        "fr/contact.html": "Mots",
        "en/first.html": naming(fr="/fr/tout.html"),
        "en/second.html": naming(fr="/fr/tout.html"),
        "fr/tout.html": "Mots",
    }
    write_pages(tmp_path, pages)
    left, right = (as_collection(Path(tmp_path, lang), lang).documents for lang in ("en", "fr"))
    pairs = same_paths([left, right], ["left", "right", "en", "fr"])
    proposed = {left[first].id: right[second].id for first, second in zip(pairs.left, pairs.right, strict=True)}
    assert proposed == {"index": "index", "bread": "pain", "corner": "coin", "contact": "contact"}
