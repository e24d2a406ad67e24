"""PDF, Word, HTML, JSON and Parquet; the choice of columns; matrices and edge lists; and the formats of outputs."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pyarrow.parquet
import pytest
from docx.oxml import OxmlElement, parse_xml
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from openpyxl import load_workbook
from scipy.spatial.distance import squareform

from tests.corpus.test_inputs import contents, delimited, save, workbook
from tests.samples import noisy_views, running_text, shared_case
from wikimatch import InputError, Matcher, evaluate_relatedness, load_corpus, reading_as
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.readers.edge_lists import read_edges
from wikimatch.corpus.readers.web_pages import page_contents
from wikimatch.features.options import ViewOptions
from wikimatch.features.views import matrix_view
from wikimatch.report.spreadsheets import save_table

ENGLISH, FRENCH = (side[:60] for side in running_text("wiki-leads-en-fr", ["en", "fr"]))
RIVER = "The Danube rises in the Black Forest and flows to the Black Sea."


def texts_of(source):
    return [each.text for each in as_collection(source, "the input").documents]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Łódź jest dużym miastem w środkowej Polsce. Mieszkańcy często spacerują wzdłuż ulicy."),
        ("cp1251", "Волга является самой длинной рекой Европы. Она впадает в Каспийское море."),
        ("shift_jis", "富士山は日本で最も高い山であり、静岡県と山梨県にまたがっている。"),
    ],
    ids=range(3),
)
def test_legacy_encodings(tmp_path, encoding, text):
    assert texts_of(save(tmp_path / "a.txt", text, encoding=encoding)) == [text]
    assert texts_of(save(tmp_path / "a.html", f"<meta charset={encoding}><p>{text}", encoding=encoding)) == [text]


@pytest.mark.parametrize(
    ("page", "paragraphs"),
    [
        (f"<aside><p>{RIVER}</p></aside>", []),
        (f"<div role=navigation><a>Home</a></div><div style='display:none'>x</div><p>{RIVER}<aside>Also</aside>", []),
        (f"<header><h1>Floods</h1><nav>Home</nav></header><p>{RIVER}</p><footer>Contact</footer>", ["Floods"]),
        (f"<h1>Floods</h1><div>Log in</div><main>{RIVER}</main>", ["Floods"]),
        (f'<head><title/><script src="a.js"/></head><body><p>{RIVER}</p></body>', []),
        (f"<main>Cookies</main><main>{RIVER}</main>", ["Cookies"]),
        (f"<ul><li>a<li>b</ul><p hidden>x</p><section hidden=until-found>{RIVER}</section>", ["a", "b"]),
        (f"<details><summary>a</summary>b</details><my-card>c</my-card>{RIVER}", ["a", "b", "c"]),
        (f"<p><ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby></p>{RIVER}", ["東京"]),
    ],
    ids=range(9),
)
def test_the_main_text_of_a_page(page, paragraphs):
    assert page_contents(page)[1].split("\n\n") == [*paragraphs, RIVER]


def write_pdf(path, pages):
    """Each page is a list of lines, with "" for a gap. It gets a running head and a page number."""
    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for number, lines in enumerate(pages, start=1):
            figure = Figure((8, 11))
            for at, line in enumerate(["Rivers of Europe", "", *lines] if lines else []):
                figure.text(0.1, 0.95 - 0.016 * at, line, family="monospace")
            if lines:
                figure.text(0.5, 0.03, f"Page {number}")
            pdf.savefig(figure)


def test_a_pdf_gives_its_paragraphs_without_running_heads(tmp_path):
    first = ["The Danube rises in the Black Forest and", "flows east through ten countries, on its", "way to the sea."]
    second = ["The Rhine comes down from the Swiss Alps", "and turns north at Basel, which makes it"]
    write_pdf(tmp_path / "a.pdf", [[*first, "", *second], ["the border between France and Germany to", "Karlsruhe."]])
    assert texts_of(tmp_path / "a.pdf")[0].split("\n\n") == [
        " ".join(first),
        " ".join([*second, "the border between France and Germany to Karlsruhe."]),
    ]


def test_persian_and_japanese_come_in_reading_order():
    folder = Path(__file__).parents[1] / "cases" / "office"
    [original] = texts_of(folder / "two-scripts.txt")
    for name in ("two-scripts.pdf", "two-scripts.docx"):
        assert texts_of(folder / name) == [original.strip()]


def test_a_word_file_gives_its_body_with_changes_accepted(tmp_path):
    document, word = docx.Document(), 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    document.sections[0].header.paragraphs[0].text = "Running head"
    paragraph = document.add_paragraph("The Danube is ")._p
    paragraph.append(parse_xml(f"<w:del {word}><w:r><w:delText>short</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {word}><w:r><w:t>long.</w:t></w:r></w:ins>"))
    paragraph.append(OxmlElement("w:r"))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Length", "2,850 km"), strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert texts_of(tmp_path / "a.docx") == ["The Danube is long.\n\nLength\n\n2,850 km"]


def test_files_that_cannot_be_read_are_named_and_the_others_are_read(wikimatch):
    save(Path("en/good.txt"), RIVER)
    write_pdf("en/scan.pdf", [[]])
    shutil.copy(Path(__file__).parents[1] / "cases" / "office" / "locked.pdf", "en")
    Path("en/cut.pdf").write_bytes(Path("en/scan.pdf").read_bytes()[:100])
    Path("en/secret.docx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    with ZipFile("en/swelling.docx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 130_000_000)
    output = wikimatch("info", "en")
    for name, cause in {
        "scan.pdf": "has no text. If it is scanned",
        "locked.pdf": "is encrypted",
        "cut.pdf": "is damaged",
        "secret.docx": "is encrypted",
        "swelling.docx": "unpacks to over",
    }.items():
        assert f"{name} {cause}" in output.err


def test_real_pdf_and_word_files_are_paired():
    folder = shared_case("office")
    assert {(pair.left, pair.right) for pair in Matcher().align(folder / "en", folder / "fr", precision=0.8)} == {
        ("ch01s01", "ch01s01"),
        ("part0", "part0"),
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[\n {"id": 1, "text": "a b"},\n {"id": 2, "text": "c"}\n]'),
        ("a.json", '["a b", "c"]'),
        ("a.json", '{"version": 1, "data": [{"body": "a b"}, {"body": "c"}]}'),
        ("a.jsonl", '{"text": "a b"}\n{"text": "c"}\n'),
        ("wiki_00", '{"id": "1", "text": "a b"}\n{"id": "2", "text": "c"}\n'),
        ("wiki_00", '<doc id="1" url="" title="A">\na b\n</doc>\n<doc id="2" url="" title="C">\nc\n</doc>\n'),
        ("a.txt", "id,text\n1,a b\n2,c\n"),
        ("-", "id;text\n1;a b\n2;c\n"),
        ("-", "text\na b\nc\n"),
        ("-", '{"text": "a b"}\n{"text": "c"}\n'),
    ],
    ids=range(10),
)
def test_rows_are_read_as_rows(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    path = Path(name) if name == "-" else save(tmp_path / name, content)
    assert contents(as_collection(path, "").documents) == {("1", ""): "a b", ("2", ""): "c"}


@pytest.mark.parametrize("prose", ["Body, mind and soul\nare one.", "Content\nA heading.", "[1] A note.", "{a} b"])
def test_prose_stays_one_document(tmp_path, prose):
    assert texts_of(save(tmp_path / "a.txt", prose)) == [prose]


def test_a_key_or_a_column_for_each_language(tmp_path):
    columns = {"en": ["a cat", "a dog"], "fr": ["un chat", "un chien"]}
    records = pd.DataFrame(columns).to_dict("records")
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"translation": records}).write_parquet(tmp_path / "b.parquet")
    save(tmp_path / "c.jsonl", "\n".join(map(json.dumps, records)))
    for source in (*tmp_path.iterdir(), pl.DataFrame(columns), pd.DataFrame(columns)):
        assert {lang: [each.text for each in load_corpus(source).in_lang(lang).values()] for lang in columns} == columns
    path = save(
        tmp_path / "d.jsonl", '{"id": 1, "language": "en", "text": "a"}\n{"id": 1, "language": "fr", "text": "b"}'
    )
    assert load_corpus(path).langs == ["en", "fr"]


def test_a_parquet_file_that_swells_is_refused(tmp_path):
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 2000, ["word " * 200_000])
    pyarrow.parquet.write_table(pyarrow.table({"text": repeated}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match="unpacks to over"):
        texts_of(tmp_path / "a.parquet")


def test_columns_are_named_and_reported(wikimatch):
    save(Path("a.csv"), "code,headline,source\nx,Floods in Passau,Reuters\n")
    assert "--text-column" in wikimatch.error("info", "a.csv")
    output = wikimatch("info", "a.csv", "--text-column", "Headline", "--id-column", "code")
    assert "First: x, Floods in Passau" in output.out
    assert "a.csv: read text from 'headline', ids from 'code'." in output.err
    assert "has the columns code, headline, source" in wikimatch.error("info", "a.csv", "--text-column", "body")
    save(Path("b.csv"), "en,id\nThe cat.,Kucing itu.\n")
    assert load_corpus("b.csv", text_column="en,id").langs == ["en", "id"]
    assert as_collection("b.csv", "", "id").documents[0].text == "Kucing itu."
    with reading_as(text_column="abstract"):
        assert texts_of(pd.DataFrame({"abstract": ["a"], "journal": ["b"]})) == ["a"]


@pytest.mark.parametrize("first", ["", ",", "No,"])
def test_tables_are_paired_by_row_only_if_nothing_contradicts_it(wikimatch, first):
    def write(name, column, texts, order):
        rows = [[number] * bool(first) + [f"c{at}", texts[at]] for number, at in enumerate(order)]
        save(Path(name), f"{first}{column},text\n" + delimited(rows))

    write("en.csv", "code", ENGLISH, range(60))
    write("fr.csv", "code", FRENCH, [*range(30), *range(59, 29, -1)])
    assert "'c30' would be paired with 'c59'" in (error := wikimatch.error("fit", "en.csv", "fr.csv", "-o", "m"))
    assert "--id-column" in error
    joined = wikimatch("fit", "en.csv", "fr.csv", "-o", "m", "--id-column", "code", "--json")
    assert json.loads(joined.out)["results"][0]["p_at_1"] > 0.9
    assert "--id-column" in wikimatch.error("check", "m", "en.csv", "fr.csv")
    write("fr.csv", "clé", FRENCH, range(60))
    assert ("by row" in wikimatch("fit", "en.csv", "fr.csv", "-o", "n").err) == (not first)


def test_blank_rows_in_different_places_contradict_it_too(wikimatch):
    for name, texts, gap in (("en.csv", ENGLISH, 5), ("fr.csv", FRENCH, 40)):
        save(Path(name), delimited([["text"], *([text] * (at != gap) for at, text in enumerate(texts))]))
    assert "blank rows in different places" in wikimatch.error("fit", "en.csv", "fr.csv", "-o", "m")


def test_a_formula_with_no_value_is_named(tmp_path):
    with pytest.raises(InputError, match="cell B3: the formula has no saved value"):
        texts_of(workbook(tmp_path / "a.xlsx", data=[["id", "text"], [1, "a"], [2, '=B2&"b"']]))


DISTANCES = noisy_views(6)[0].round(4)
NAMES = list("abcdef")


def lines(rows, delimiter):
    return "\n".join(delimiter.join(map(str, row)) for row in rows) + "\n"


def blanked(is_kept):
    return [
        [name, *np.where(own, row.astype(str), "")] for name, row, own in zip(NAMES, DISTANCES, is_kept, strict=True)
    ]


LOWER = [[name, *row[:at]] for at, (name, row) in enumerate(zip(NAMES, DISTANCES.tolist(), strict=True))]
MATRICES = {
    "phylip": lines([[6], *LOWER], "  "),
    "phylip square": lines([[6], *blanked(np.ones((6, 6), bool))], " "),
    "phylip upper": lines([[6], *([name, *DISTANCES[at, at + 1 :]] for at, name in enumerate(NAMES))], "\t"),
    "dist printed": lines([["", *NAMES[:-1]], *LOWER[1:]], "  "),
    "dist saved": lines([["", *NAMES[:-1]], *(row[:-1] for row in blanked(np.tri(6, k=-1, dtype=bool))[1:])], ","),
    "upper": lines([["", *NAMES], *blanked(~np.tri(6, dtype=bool))], ","),
    "lower": lines([["", *NAMES], *blanked(np.tri(6, k=-1, dtype=bool))], ","),
    "empty diagonal": lines([["", *NAMES], *blanked(~np.eye(6, dtype=bool))], ","),
    "tril": lines(np.tril(DISTANCES), ","),
    "unlabelled": lines([row[1:] for row in LOWER[1:]], " "),
    "condensed column": lines(zip(squareform(DISTANCES)), ","),
    "condensed row": lines([squareform(DISTANCES)], ","),
}


@pytest.mark.parametrize("form", MATRICES)
def test_forms_of_a_matrix(tmp_path, form):
    view = matrix_view("m", save(tmp_path / "m.txt", MATRICES[form]), ViewOptions())
    assert list(view.ids) == (NAMES if "a" in MATRICES[form] else list("012345"))
    np.testing.assert_allclose(view.condition(list(view.ids)).matrix, DISTANCES)


def test_condensed_arrays_and_the_same_matrix_or_block_twice():
    first, second = noisy_views(60)
    assert evaluate_relatedness([squareform(first), np.triu(second)]) == evaluate_relatedness([first, second])
    with pytest.raises(InputError, match="are the same"):
        Matcher().fit([first, first.copy()])
    matcher = Matcher().fit([squareform(each[:50, :50]) for each in (first, second)])
    with pytest.raises(InputError, match="are the same block"):
        matcher.check_pairs(first[50:, :50], first[50:, :50])


@pytest.mark.parametrize(
    "content",
    [
        "from,to\n1,2\n2,3\n4,NA\n",
        "source,target,weight\n1,2,1\n2,3,0.5\n1,4,0\n",
        "# A comment\n1 2\n2 3\n4 4\n",
        "1\t2\t1\n2\t3\t1\n3\t4\t0\n",
        '"","from","to"\n"1",1,2\n"2",2,3\n"3",4,NA\n',
    ],
    ids=range(5),
)
def test_forms_of_an_edge_list(tmp_path, content):
    edges = read_edges(save(tmp_path / "e.txt", content))
    assert ([(a, b) for a, b in edges if a != b], {*np.ravel(edges)}) == ([("1", "2"), ("2", "3")], set("1234"))


def test_the_suffix_chooses_the_format_and_text_stays_text(tmp_path):
    header, rows = ["left", "probability"], [["=1+1", 0.5], ["007", 1.0], ["گربه", 0.25]]
    for suffix, read in {
        "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
        "xlsx": lambda path: pd.read_excel(path, dtype={"left": str}),
        "parquet": pd.read_parquet,
        "tsv": lambda path: pd.read_csv(path, sep="\t").replace("'=1+1", "=1+1"),
    }.items():
        save_table(header, rows, tmp_path / f"p.{suffix}")
        assert read(tmp_path / f"p.{suffix}").to_dict("split", index=False) == {"columns": header, "data": rows}
    assert {cell.data_type for cell in load_workbook(tmp_path / "p.xlsx").active["A"]} == {"s"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("align en fr -o p.docx", "can be written as .csv"),
        ("align en fr --review p.csv", "can be written as .html"),
        ("align en fr --save-model en/a.txt --force", "is also an input"),
        ("align en fr -o en/list.csv --force", "is also an input"),
        ("fit en fr -o model.csv", "a model is no .csv file"),
        ("fetch -o corpus.csv", "a corpus is written as .jsonl"),
        ("rank en --plot en/ranks.pdf", "would be read as a document"),
    ],
)
def test_outputs_are_refused_before_the_work(wikimatch, arguments, cause):
    for name in ("en/a.txt", "en/list.csv"):
        save(Path(name), "kept")
    assert cause in wikimatch.error(*arguments.split())


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """numba is told to try only the folder of IPython, which has none here."""
    script = "from wikimatch.runtime.compiled import compiled\nprint(compiled()(lambda x: x + 1)(1))"
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    done = subprocess.run([sys.executable, save(tmp_path / "a.py", script)], env=environment, capture_output=True)
    assert done.stdout == b"2\n"


def test_a_page_keeps_its_charset_its_notes_and_its_sentences(tmp_path):
    page = (
        "<meta charset='ISO-8859-15'><p>Un cœur à 5 €.</p><aside class='note'>Attention !</aside><aside>Menu</aside>"
        "<p>Cliquez <button>OK</button> si <math><mi>x</mi><mo>=</mo><mn>1</mn></math></p>"
    )
    (tmp_path / "a.php").write_bytes(page.encode("iso-8859-15"))
    [document] = as_collection(tmp_path / "a.php", "").documents
    assert document.text.split("\n\n") == ["Un cœur à 5 €.", "Attention !", "Cliquez OK si x = 1"]


def test_a_stray_quote_is_caught_in_a_table_with_spaces_after_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text('id, text\n1, "Start\n2, second\n3, a disk of 5"\n4, fourth\n')
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        as_collection(tmp_path / "a.csv", "")


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("#tags\nsource,target\n#a,#b\n# done\n", [("#a", "#b")]),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", [("2", "1"), ("3", "2")]),
    ],
)
def test_comments_in_an_edge_list(tmp_path, content, edges):
    (tmp_path / "e.txt").write_text(content)
    assert read_edges(tmp_path / "e.txt") == edges


def test_a_cell_of_two_lines_is_no_stray_quote_whatever_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text('id,en,fr\n1,"Well, then\nsecond line","Eh bien, alors"\n')
    assert load_corpus(tmp_path / "a.csv").in_lang("en")["1"].text == "Well, then\nsecond line"
