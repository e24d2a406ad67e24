import bz2
import gzip
from contextlib import closing
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import real_data
from wikimatch import InputError, load_corpus
from wikimatch.wikipedia.dumps.pages import XmlDump
from wikimatch.wikipedia.dumps.sql_tables import table_rows

ROWS = b"INSERT INTO `langlinks` VALUES (1,'fr','P1'),(2,'fr','P2');\n"
HEADER, FOOTER = (
    b"/*!40000 ALTER TABLE `langlinks` DISABLE KEYS */;\n",
    b"/*!40000 ALTER TABLE `langlinks` ENABLE KEYS */;\n",
)


def page(number):
    text = escape(f"Text of <b>page</b> {number}.")
    revision = f"<revision><text>{text}</text></revision>"
    return f"<page><title>P{number}</title><ns>0</ns><id>{number}</id>{revision}</page>\n".encode()


START, END = b"<mediawiki>\n", b"</mediawiki>\n"
XML = START + page(1) + page(2) + END


@pytest.mark.parametrize(
    ("name", "lang", "n_pages"),
    [
        ("enwiki-sample", "en", 27),
        ("frwiki-pages-articles-head", "fr", 22),
        ("fawiki-export-one-page", "fa", 1),
        ("fawiki-pages-no-siteinfo", "fa", 6),
    ],
)
def test_real_excerpts_are_read(name, lang, n_pages):
    with closing(XmlDump(real_data("dumps") / f"{name}.xml.bz2", lang)) as dump:
        pages = list(dump.scan())
        assert len(pages) == n_pages
        assert all(dump.page_at(offset, length) == page for offset, length, page in reversed(pages))
        assert dump.site.address("A b") == f"https://{lang}.wikipedia.org/wiki/A_b"


def test_real_language_links_are_read():
    rows = list(table_rows(real_data("dumps") / "enwiki-langlinks-rows.sql", "langlinks"))
    assert len(rows) == 26
    assert (23728564, "es", "Algernon Percy (diplomático)") in rows


def test_real_excerpts_make_a_corpus(wikimatch):
    folder = real_data("dumps")
    Path("links.sql").write_text("INSERT INTO `langlinks` VALUES (33653136,'fa','آیزاک نیوتن');", encoding="utf-8")
    english, persian = folder / "enwiki-sample.xml.bz2", folder / "fawiki-export-one-page.xml.bz2"
    wikimatch("fetch", f"--dump=en={english}", f"--dump=fa={persian}", "--langlinks", "links.sql")
    document = load_corpus("corpus.jsonl.gz").in_lang("fa")["? (film)"]
    assert (document.revision, document.licence) == (28542813, "CC BY-SA 4.0")
    swapped = [f"--dump=en={persian}", f"--dump=fa={english}", "--langlinks", "links.sql", "--force"]
    assert "is a dump of the fa Wikipedia" in wikimatch.error("fetch", *swapped)


@given(st.lists(st.text("a'\\\"(),;é fr1"), min_size=1), st.sampled_from([",", ",\n", ",\r\n"]))
def test_sql_escapes_and_layouts(tmp_path_factory, titles, separator):
    escaped = (title.replace("\\", "\\\\").replace("'", "\\'").replace('"', '\\"') for title in titles)
    rows = separator.join(
        f"({number},'de','{title}'),({number},'fr','{title}')" for number, title in enumerate(escaped)
    )
    path = tmp_path_factory.mktemp("sql") / "langlinks.sql"
    path.write_bytes(f"INSERT INTO `langlinks` VALUES{separator[1:]}{rows};\n".encode())
    expected = [(number, lang, title) for number, title in enumerate(titles) for lang in ("de", "fr")]
    assert list(table_rows(path, "langlinks")) == expected
    assert list(table_rows(path, "langlinks", ["fr"])) == expected[1::2]


def test_page_properties_are_read_past_binary_values_and_sort_keys(tmp_path):
    (tmp_path / "props.sql").write_bytes(
        b"INSERT INTO `page_props` VALUES (1,'templatedata','\x1f\x8b\\0(9,\\'wikibase_item\\',\\'Q9\\',',NULL),"
        b"(1,'wikibase_item','Q1',NULL),(2,'disambiguation','',0),(3,'wikibase_item','Q3');\n"
    )
    rows = table_rows(tmp_path / "props.sql", "page_props", ["wikibase_item", "disambiguation"])
    assert list(rows) == [(1, "wikibase_item", "Q1"), (2, "disambiguation", ""), (3, "wikibase_item", "Q3")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("fr.xml", XML[:-40], "truncated"),
        ("fr.xml", START + page(1), "truncated"),
        ("fr.xml", START + page(1)[:-20] + page(2) + END, "damaged"),
        ("fr.xml", START + page(1) + page(2)[20:] + page(3) + END, "damaged"),
        ("fr.xml.bz2", bz2.compress(XML)[:-20], "truncated"),
        ("fr.xml.bz2", bz2.compress(START) + bz2.compress(page(1)), "truncated"),
        ("fr.xml.bz2", b"<html>Not found</html>", "damaged"),
        ("fr.xml", b"", "not a MediaWiki XML dump"),
        ("links.sql", ROWS[:-9], "truncated"),
        ("links.sql", HEADER + ROWS, "truncated"),
        ("links.sql.gz", gzip.compress(HEADER + ROWS + FOOTER)[:-9], "truncated"),
        ("links.sql", ROWS.replace(b"langlinks", b"iwlinks"), "no rows of a langlinks table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_dump_is_named_and_gives_no_corpus(wikimatch, name, content, cause):
    for good, whole in {"en.xml": XML, "fr.xml": XML, "links.sql": HEADER + ROWS + FOOTER, name: content}.items():
        Path(good).write_bytes(whole)
    french, links = (name, "links.sql") if name.startswith("fr") else ("fr.xml", name)
    message = wikimatch.error("fetch", "--dump", "en=en.xml", "--dump", f"fr={french}", "--langlinks", links)
    assert name in message
    assert cause in message
    assert not Path("corpus.jsonl.gz").exists()


@pytest.fixture
def parts(wikimatch):
    """Two wikis of twelve pages, each in three parts."""
    Path("dumps").mkdir()
    for name in ("enwiki-2026-12-01-p{}p{}.xml.bz2", "frwiki-pages-articles.xml-p{}p{}.bz2"):
        for first in (1, 5, 9):
            pages = b"".join(map(page, range(first, first + 4)))
            Path("dumps", name.format(first, first + 3)).write_bytes(bz2.compress(START + pages + END))
    rows = ",".join(f"({number},'fr','P{number}')" for number in range(1, 13))
    Path("dumps/enwiki-langlinks.sql").write_text(f"INSERT INTO `langlinks` VALUES {rows};\n")
    return lambda *dumps: ["fetch", *(f"--dump={each}" for each in dumps), "--langlinks", "dumps/enwiki-langlinks.sql"]


def test_parts_come_as_a_folder_a_pattern_or_one_by_one(wikimatch, parts):
    one_by_one = [f"en={path}" for path in sorted(Path("dumps").glob("enwiki-2*"), reverse=True)]
    for dumps in (["en=dumps", "fr=dumps"], [*one_by_one, "fr=dumps/frwiki-*"]):
        wikimatch(*parts(*dumps), "--force")
        corpus = load_corpus("corpus.jsonl.gz")
        assert [each.text for each in corpus] == [f"Text of page {each.id[1:]}." for each in corpus]
        assert len(corpus) == 24


@pytest.mark.parametrize(
    ("dumps", "cause"),
    [
        (["en=dumps/enwiki-*p1p4*", "fr=dumps"], "8 of 12 language links have no page"),
        (["en=dumps/enwiki-*p[19]p*", "fr=dumps"], "4 of 12 language links have no page"),
        (["en=dumps", "fr=dumps/frwiki-*p[15]p*"], "4 of 12 language links have no page"),
        (["en=dumps", "fr=dumps/frwiki-*p[19]p*"], "is missing, between"),
        (["en=dumps", "en=dumps/enwiki-*p1p4*", "fr=dumps"], "is repeated"),
        (["en=dumps", "en=copy.xml", "fr=dumps"], "is repeated"),
        (["en=dumps/none*", "fr=dumps"], "no XML dump"),
        (["en=dumps", "en=enwiki-19990101-pages-articles9.xml", "fr=dumps"], "different dates"),
    ],
)
def test_a_missing_or_repeated_part_is_an_error(wikimatch, parts, dumps, cause):
    Path("copy.xml").write_bytes(XML)
    assert cause in wikimatch.error(*parts(*dumps))


def test_a_missing_dump_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.xml\.bz2: No such file"):
        XmlDump(tmp_path / "absent.xml.bz2", "en")


def test_not_even_force_replaces_an_input(wikimatch):
    Path("links").write_bytes(ROWS)
    dumps = ["--dump", "en=en.xml", "--dump", "fr=fr.xml", "--langlinks", "links"]
    assert "also an input" in wikimatch.error("fetch", *dumps, "-o", "./links", "--force")


def test_the_dump_of_a_sister_project_is_no_part(wikimatch, parts):
    for project in ("wiktionary", "wikivoyage"):
        Path(f"dumps/en{project}-2026-12-01-p1p2.xml").write_bytes(XML)
    wikimatch(*parts("en=dumps", "fr=dumps"))
    assert len(load_corpus("corpus.jsonl.gz")) == 24


def test_links_on_pages_newer_than_the_dump_are_counted_and_left_out(wikimatch, parts):
    with Path("dumps/enwiki-langlinks.sql").open("a") as table:
        table.write("INSERT INTO `langlinks` VALUES (13,'fr','P13');\n")
    assert "Left out 1 of 13 language links" in wikimatch(*parts("en=dumps", "fr=dumps")).err
    assert len(load_corpus("corpus.jsonl.gz")) == 24
