"""What a reader sees of web pages, Markdown, EPUB, PDF and Word files, and crawls. Damage gives a clear error."""

import gzip
import shutil
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.readers import crawled, write_site
from tests.corpus.test_formats import texts_of, write_pdf
from tests.corpus.test_inputs import save
from tests.samples import real_data, running_text, shared_case
from wikimatch import InputError, Matcher, reading_as
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.readers.pdf import _without_headers_and_footers
from wikimatch.corpus.readers.pdf_lines import Cluster, Line, _in_reading_order, _rows
from wikimatch.corpus.readers.web_pages import page_contents

ENGLISH, FRENCH = (side[:30] for side in running_text("wiki-leads-en-fr", ["en", "fr"]))
TWO_SCRIPTS = Path(__file__).parents[1] / "cases" / "office" / "two-scripts"


def document_of(path):
    [document] = as_collection(Path(path), "").documents
    return document


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("html/utf8-one-stray-byte.html", "Le marché 8 ouvre très tôt le samedi, près de l’église"),
        ("html/utf8-cut-description.html", "Рынок номер 1 открывается"),
        ("html/charset-in-comment.html", "od świtu."),
        ("html/tis620-label.html", "“ทุกวัน”"),
        ("html/sup-del.html", "\nSow 10³ seeds in each bed. The fee is 12 euros. Ask first.\n"),
        ("html/breaks.html", "opens on 3 May for all the members of the club and closes when"),
        ("pdf/hyphen.pdf", "a long-term one, dit-il, for the Franco-German line on pages 10-12."),
        ("pdf/two-pages.pdf", "The tenant shall keep the garden tidy in summer."),
        ("pdf/headings.pdf", "Instructions for the boiler\n\nLight the burner"),
        ("pdf/columns.pdf", "weakest and the morning sun arrives first.\n\nHoney is taken twice in each year, once in"),
        ("word/dangling-link.docx", "Write to the secretary"),
        ("text/fr.md", "Lisez d'abord les horaires.\n\nQuand la mer est agitée, le ferry reste au port."),
    ],
)
def test_a_shared_case_has_this_text(name, expected):
    assert expected in document_of(shared_case(f"readers/{name}")).text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("html/streamed.html", "Pruning pears|Prune pear trees in February, before the buds swell."),
        ("html/permalink-ja.html", "フェリー Aurora|Aurora は毎朝 7 時に港を出発します。|切符の値段は 18 ユーロです。"),
        (
            "html/unseen.html",
            "Pruning|Prune in February.|Press to go on.|The river is 40 km long. It floods in May."
            "|Press the Enter key to go on.|This sentence is broken over two lines.|Press the button to go on.",
        ),
        ("word/strict.docx", "The valve opens at four bar."),
        ("word/hidden.docx", "The valve opens at four bar."),
        ("word/alt-chunk.docx", "The valve opens at four bar."),
        ("word/placeholder.docx", "Signed by"),
        ("word/page-break.docx", "The end of chapter one|Chapter two"),
        ("word/deleted-marks.docx", "The valve opens at four bar.|The pump is soundproof."),
        ("word/footnote.docx", "The valve opens at four bar.|Older models open at three bar."),
        ("word/equation.docx", "The area is a×b square metres."),
    ],
)
def test_a_shared_case_has_only_these_paragraphs(name, expected):
    assert document_of(shared_case(f"readers/{name}")).text.split("\n\n") == expected.split("|")


@pytest.mark.parametrize("name", ["persian", "arabic", "arabic-minority", "hindi", "thai", "vertical"])
def test_a_pdf_gives_whole_words_in_reading_order(name):
    path = shared_case(f"readers/pdf/{name}.pdf")
    assert document_of(path).text.split() == path.with_suffix(".expected").read_text(encoding="utf-8").split()


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("tables/date-ids.xlsx", ["2024-03-01", "2024-03-02"]),
        ("tables/date-ids.parquet", ["2024-03-01", "2024-03-02"]),
        ("tables/decimal-ids.parquet", ["1", "2"]),
        ("tables/uuid-ids.parquet", [f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2)]),
        ("tables/pandas-default.json", ["a", "b"]),
        ("text/one-a-line.tsv", ["1", "2", "3"]),
    ],
)
def test_the_ids_of_a_shared_table(name, ids):
    assert as_collection(shared_case(f"readers/{name}"), "").ids == ids


def test_numbers_and_latin_words_in_a_line_of_hebrew():
    drawn_from_the_left = [*"25%", " ", *"םע", " ", *"Linux 6", " ", *"1914-1918", " ", *"תנשב"]
    assert _in_reading_order(drawn_from_the_left, is_right_to_left=True).endswith("עם 25%")
    assert _in_reading_order([*"1914-1918 ", *"תנשב"], is_right_to_left=True) == "בשנת 1914-1918"


def test_hyphens_of_line_breaking_go_where_the_document_shows_them(tmp_path):
    lines = ["The translation of a well-known hyphenated trans-", "lation is still a well-", "known and hyphen-"]
    write_pdf(tmp_path / "a.pdf", [[*lines, "ated text, with any unre-", "peated word."]] * 1)
    assert (
        "hyphenated translation is still a well-known and hyphenated text, with any unrepeated"
        in texts_of(tmp_path / "a.pdf")[0]
    )


def test_scanned_pages_behind_a_cover_sheet_are_counted(tmp_path):
    with rc_context({"pdf.fonttype": 42}), PdfPages(tmp_path / "a.pdf") as pdf:
        cover, scan = Figure(), Figure()
        cover.text(0.1, 0.9, "A cover sheet")
        scan.figimage([[0, 1], [1, 0]])
        for figure in (cover, scan, scan):
            pdf.savefig(figure)
    with pytest.warns(UserWarning, match="no text on 2 of its 3 pages"):
        assert texts_of(tmp_path / "a.pdf") == ["A cover sheet"]


def test_pdf_files_are_read_from_several_threads():
    with ThreadPoolExecutor(8) as pool:
        texts = set(pool.map(lambda _: document_of(TWO_SCRIPTS.with_suffix(".pdf")).text, range(24)))
    assert texts == {TWO_SCRIPTS.with_suffix(".txt").read_text(encoding="utf-8").strip()}


@pytest.mark.parametrize("head", ["<meta charset=latin1>", f"<!--{' ' * 5000}--><meta charset=x-cp1252>"])
def test_a_charset_that_is_declared_late_or_under_an_alias(tmp_path, head):
    save(tmp_path / "a.html", f"<head>{head}</head><p>Un “café” à 5 €", encoding="cp1252")
    assert texts_of(tmp_path / "a.html") == ["Un “café” à 5 €"]


def test_lines_that_are_no_sentence_stay_apart():
    page = "<p>Ada Lovelace<br>12 Mill Lane<br>Oxford</p><p>It ends.<br>and goes on.</p><p>1<sup>er</sup> mai</p>"
    assert page_contents(page).text.split("\n\n") == [
        "Ada Lovelace",
        "12 Mill Lane",
        "Oxford",
        "It ends.",
        "and goes on.",
        "1er mai",
    ]


@pytest.mark.parametrize("odd_row", [0, 11])
@pytest.mark.parametrize(("usual", "odd"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_table_in_two_encodings_is_refused_with_a_line(tmp_path, usual, odd, odd_row):
    rows = [f"{n},Le marché ouvre très tôt\n".encode(odd if n == odd_row else usual) for n in range(20)]
    (tmp_path / "a.csv").write_bytes(b"id,text\n" + b"".join(rows))
    with pytest.raises(InputError, match=f"as line {odd_row + 2 if usual == 'utf-8' else '[23]'} shows"):
        texts_of(tmp_path / "a.csv")


MARKDOWN = """\
+++
title = "Ferries"
lang = "no"
+++
# Tickets {#tickets}

{{< notice warning >}}
Buy a ticket {% if web %}online{% endif %} with `{{ braces }}` first.[^1]
{{< /notice >}}

:::tip[Be early]
It ~~never~~ fills up.
:::

```python
print("No prose. Really.")
```

| Day | Price |
|---|---|
| Monday | 5 |

[^1]: Or on board.
"""
MDX = """\
---
title: 'Ferries: a guide'
---
import Tabs from '@theme/Tabs';
export const price = {
  day: 5,
};

{/* Check this. */}
<Tabs values={[{label: 'A', value: 'a'}]}>
  <TabItem value="a">

    Buy a <Link to="/t">ticket</Link> on board.

  </TabItem>
</Tabs>
"""


def test_markdown_gives_its_prose_its_title_and_its_language(tmp_path):
    document = document_of(save(tmp_path / "a.md", MARKDOWN, newline="\r\n"))
    assert (document.title, document.declared_lang) == ("Ferries", "no")
    assert document.prose.split("\n\n") == [
        *("Tickets", "Buy a ticket online with {{ braces }} first.", "Be early", "It fills up."),
        *("Day", "Price", "Monday", "5", "Or on board."),
    ]
    assert document.code == {'print("No prose. Really.")'}


def test_mdx_gives_the_prose_inside_its_components(tmp_path):
    document = document_of(save(tmp_path / "a.mdx", MDX))
    assert (document.title, document.text) == ("Ferries: a guide", "Buy a ticket on board.")


def test_a_rule_at_the_top_is_no_front_matter(tmp_path):
    assert texts_of(save(tmp_path / "a.md", "---\nThe ferry is late.\n\n---\nWe wait.")) == [
        "The ferry is late.\n\nWe wait."
    ]


def epub_bytes(chapters, more=()):
    items = "".join(
        f'<item id="c{n}" href="text/ch%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in range(len(chapters))
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in reversed(range(len(chapters))))
    files = {
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="OPS/a.opf"/></rootfiles></container>',
        "OPS/a.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<metadata><dc:title>Ferries</dc:title><dc:language>fr</dc:language></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
        **{
            f"OPS/text/ch {n}.xhtml": f"<html><head><title/></head><body>{body}"
            for n, body in enumerate(chapters)
            if body
        },
        **dict(more),
    }
    with ZipFile(contents := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return contents.getvalue()


def test_an_epub_is_one_document_in_the_order_of_its_spine(tmp_path):
    note = '<p>Un été.<a epub:type="noteref" href="#n">1</a></p><aside epub:type="footnote">Très court.</aside>'
    (tmp_path / "a.epub").write_bytes(epub_bytes(["<p>La fin.</p>", "", note]))
    with pytest.warns(UserWarning, match="without 1 missing chapter"):
        book = document_of(tmp_path / "a.epub")
    assert (book.title, book.declared_lang, book.text) == ("Ferries", "fr", "Un été.\n\nTrès court.\n\nLa fin.")


def warc_bytes(responses, *, is_gzipped=True):
    """Each response is an address, a status, its headers and its body. A body of None makes it a revisit."""
    writer = WARCWriter(contents := BytesIO(), gzip=is_gzipped)
    for address, status, headers, body in responses:
        http = StatusAndHeaders(status, list(headers.items()), "HTTP/1.1")
        if body is None:
            record = writer.create_revisit_record(address, "sha1:X", responses[0][0], "2026-01-01T00:00:00Z", http)
        else:
            record = writer.create_warc_record(address, "response", BytesIO(body), len(body), http_headers=http)
        writer.write_record(record)
    return contents.getvalue()


HTML = {"Content-Type": "text/html"}
RESPONSES = [
    (
        "http://a.test/ru",
        "200 OK",
        {"Content-Type": "text/html; charset=koi8-r"},
        "<a href=old>Да</a>".encode("koi8-r"),
    ),
    ("http://a.test/old", "301 Moved", {"Location": "/new"}, b""),
    ("http://a.test/new", "200 OK", HTML | {"Content-Encoding": "gzip"}, gzip.compress(b"<p>New</p>")),
    ("http://a.test/again", "200 OK", HTML, None),
    ("http://a.test/gone", "404 Not Found", HTML, b"<p>Not found</p>"),
    ("http://a.test/a.png", "200 OK", {"Content-Type": "image/png"}, bytes(100)),
    (
        "http://a.test/get?id=1",
        "200 OK",
        {"Content-Type": "application/pdf"},
        TWO_SCRIPTS.with_suffix(".pdf").read_bytes(),
    ),
]


def wacz_bytes(warc):
    with ZipFile(contents := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.warc.gz", warc)
    return contents.getvalue()


@pytest.mark.parametrize("form", ["a.warc", "a.warc.gz", "whole.warc.gz", "a.wacz", "folder"])
def test_a_crawl_has_charsets_redirects_revisits_and_pdf_files(wikimatch, form):
    plain, packed = warc_bytes(RESPONSES, is_gzipped=False), warc_bytes(RESPONSES)
    if form == "folder":
        Path(form).mkdir()
        Path(form, "1.warc.gz").write_bytes(warc_bytes(RESPONSES[:4]))
        Path(form, "2.warc.gz").write_bytes(warc_bytes(RESPONSES[4:]))
    else:
        contents = {"a.warc": plain, "a.warc.gz": packed, "whole.warc.gz": gzip.compress(plain)}
        Path(form).write_bytes(contents.get(form) or wacz_bytes(packed))
    pages = {key.removeprefix("http://a.test/"): page for key, page in as_collection(Path(form), "").by_id.items()}
    assert list(pages) == ["again", "get?id=1", "new", "ru"]
    assert [pages[name].text for name in ("ru", "again", "new")] == ["Да", "Да", "New"]
    assert pages["get?id=1"].text == document_of(TWO_SCRIPTS.with_suffix(".pdf")).text
    assert (pages["ru"].url, pages["ru"].links) == ("http://a.test/ru", ("http://a.test/new",))
    assert "redirects: 1, errors: 1, files that are no pages: 1" in wikimatch("info", form).err


def test_a_crawl_that_was_cut_short_says_so(tmp_path):
    (tmp_path / "a.warc.gz").write_bytes(warc_bytes(RESPONSES)[:-2000])
    with pytest.warns(UserWarning, match="cut short|damaged"):
        assert "Да" in texts_of(tmp_path / "a.warc.gz")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("example-iana.warc", "This domain is for use"),
        ("example-revisit.warc.gz", "This domain is established"),
        ("kiwix-with-redirects.warc.gz", "What Is Kiwix?"),
        ("qsl.net-encoding-alias.warc.gz", "kHz"),
        ("valid_example_1.wacz", "This domain is for use"),
        ("whirlwind.warc.gz", "Escopete"),
    ],
)
def test_the_archives_of_real_crawlers(name, text):
    assert text.lower() in " ".join(texts_of(real_data("warc-samples") / name)).lower()


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_a_crawled_site_gives_the_same_pairs_as_its_folder(tmp_path):
    write_site(tmp_path / "site", {"en": ENGLISH, "fr": FRENCH[:25]})
    matcher = Matcher(notify=lambda message: None)
    by_folder, by_crawl = (
        matcher.align(source, langs="en,fr")
        for source in (tmp_path / "site", crawled(tmp_path / "site", tmp_path / "crawl"))
    )
    names = [{(Path(pair.left).stem, Path(pair.right).stem) for pair in found} for found in (by_folder, by_crawl)]
    assert names[0] == names[1]
    assert len(names[0]) == 25


def test_each_line_of_a_file_can_be_a_document(wikimatch):
    english, french = ([" ".join(text.split()) for text in side] for side in (ENGLISH, FRENCH))
    save(Path("news.en"), "\n\n".join(english))
    save(Path("news.csv"), "\n".join(french))
    with reading_as(lines="documents"):
        found = Matcher().align(Path("news.en"), Path("news.csv"), langs="en,fr").to_frame()
    assert len(found) >= 27
    assert all(int(left) == 2 * int(right) - 1 for left, right in zip(found["left"], found["right"], strict=True))
    assert set(found["right_title"]) <= set(french)
    assert "takes sentences or documents" in wikimatch.error("info", "news.en", "--lines", "words")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.md", lambda: b">" * 50_000 + b" Deep", "nested over"),
        ("a.md", lambda: b"word " * 1_000_000, "over the limit"),
        ("a.epub", lambda: epub_bytes(["<div>" * 200_000]), "nested over"),
        ("a.epub", lambda: epub_bytes([" " * 130_000_000]), "unpacks to over"),
        (
            "a.epub",
            lambda: epub_bytes(
                ["x"], {"META-INF/encryption.xml": '<e><CipherReference URI="OPS/text/ch%200.xhtml"/></e>'}
            ),
            "DRM",
        ),
        ("a.wacz", lambda: wacz_bytes(bytes(130_000_000)), "unpacks to over"),
        ("a.warc.gz", lambda: warc_bytes([("http://a.test/", "200 OK", HTML, bytes(130_000_000))]), "unpacks to over"),
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_refused(tmp_path, name, make, cause):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(InputError, match=cause):
        texts_of(tmp_path / name)


SOUND_FILES = {
    "a.md": MARKDOWN.encode(),
    "a.mdx": MDX.encode(),
    "a.html": b"<meta charset=utf-8><template id='B:0'></template><div hidden id='S:0'>a<sup>1</sup><br>b.</div>",
    "a.epub": epub_bytes(["<p>One.</p>", "<p>Two.</p>"]),
    "a.warc": warc_bytes(RESPONSES[:6], is_gzipped=False),
    "a.warc.gz": warc_bytes(RESPONSES[:6]),
    "a.wacz": wacz_bytes(warc_bytes(RESPONSES[:6])),
    "a.pdf": TWO_SCRIPTS.with_suffix(".pdf").read_bytes(),
    "a.docx": TWO_SCRIPTS.with_suffix(".docx").read_bytes(),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SOUND_FILES)
@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4)), min_size=1, max_size=3))
def test_a_damaged_file_gives_text_or_an_error_that_names_it(tmp_path_factory, name, edits):
    data = bytearray(SOUND_FILES[name])
    for place, n_removed, inserted in edits:
        start = int(place * len(data))
        data[start : start + n_removed] = inserted
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(data)
    try:
        outcome = all(isinstance(text, str) for text in texts_of(path))
    except InputError as error:
        outcome = name in str(error)
    assert outcome


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "Replace <select> with a list.\n\nSecond.", "Replace <select> with a list.\n\nSecond."),
        ("a.md", "It was <s>ten</s> <b>twelve</b>.", "It was twelve."),
        ("a.mdx", "import A from 'a'\n\nThen you can\nimport the file again.", "Then you can import the file again."),
        ("a.mdx", "Open \\{ here.\n\nUse `a={b}`.\n\nClose \\} there.", "Open { here.\n\nUse a={b}.\n\nClose } there."),
        ("a.md", '[TOC]\n\n=== "Linux"\n\n    Press [it](a){ .md-button } :material-check:\n', "Linux\n\nPress it"),
        ("a.md", '!!! note inline end "Side"\n    A remark.\n', "Side\n\nA remark."),
        ("a.md", "import Tabs from '@theme/Tabs';\n\n:::tip My title\nSome tip.\n:::\n", "My title\n\nSome tip."),
        ("a.md", 'A {{< tooltip text="container" >}} runs here.', "A container runs here."),
        ("a.html", "<p>Start.<section id=navigation><p>Steer by the stars.</section>", "Start.\n\nSteer by the stars."),
        ("a.html", "<main><p>Start.<aside class='admonition tip'>Save first.</aside></main>", "Start.\n\nSave first."),
        ("a.html", "<p>Smith<sup><a href=#a>1</a>,<a href=#b>2</a></sup> has 2<sup>n+1</sup>.", "Smith has 2ⁿ⁺¹."),
        ("a.html", "<li><x-t>東京</x-t>は首都です。", "東京は首都です。"),
    ],
)
def test_markup_goes_and_prose_stays(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert document_of(tmp_path / name).text == expected


def test_word_keeps_an_exponent_and_drops_what_is_struck_out(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Sow 10")
    paragraph.add_run("3").font.superscript = True
    paragraph.add_run(" seeds for ")
    paragraph.add_run("10").font.strike = True
    paragraph.add_run("12 euros.")
    document.save(tmp_path / "a.docx")
    assert document_of(tmp_path / "a.docx").text == "Sow 10³ seeds for 12 euros."


def test_only_a_number_that_counts_the_pages_may_differ_in_a_running_head():
    def page(number, total):
        body = [Line(f"Line {row} of the bill", 0, 100, 500 - 12 * row, 10) for row in range(8)]
        return [Line(f"Page {number} of 3", 0, 100, 700, 10), *body, Line(f"Total due: {total}", 0, 100, 50, 10)]

    pages = [page(1, 20), page(2, 157), page(3, 294)]
    assert _without_headers_and_footers(pages) == [lines[1:] for lines in pages]


def test_two_lines_of_a_cell_beside_a_centred_one_stay_apart():
    clusters = [
        Cluster(text, left, left + 6, row, 12) for text, left, row in [("a", 0, 0), ("b", 90, 7), ("c", 90, -7)]
    ]
    assert [[cluster.text for cluster in row] for row in _rows(clusters)] == [["a", "b"], ["c"]]


def test_a_malformed_redirect_does_not_end_a_crawl(tmp_path):
    with (tmp_path / "a.warc").open("wb") as stream:
        writer = WARCWriter(stream, gzip=False)
        for name, status, header in [("a", "302 Found", "Location"), ("b", "200 OK", "Link")]:
            headers = [(header, "http://[your-site]/x"), ("Content-Type", "text/html")]
            http = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
            page = BytesIO(b"<p>The page after it.")
            writer.write_record(writer.create_warc_record(f"http://a.test/{name}", "response", page, http_headers=http))
    assert document_of(tmp_path / "a.warc").text == "The page after it."
