"""Every input format, in French and in Persian, saved in the ways that people save them."""

import csv
import gzip
import html
import io
import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from wikimatch import InputError, load_corpus, reading_as
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.readers.web_pages import page_contents

IDS = ["007", "7", "12"]
TEXTS = {
    "en": ['The Aegean; a "sea", of islands.', "Summer is hot.\n\nWinter is not.", "A heart, at 5 a.m."],
    "fr": [
        'La mer Égée ; une "mer", pleine d’îles.',
        "L’été est chaud.\n\nL’hiver à Noël, non.",
        "Un cœur, déjà là à 5 h",
    ],
    # With the Arabic yeh, which is all that Windows-1256 has.
    "fa": [
        "درياي اژه؛ دريايي پر از جزيره است.",
        "تابستان گرم است.\n\nزمستان سرد است، و برف دارد.",
        "قلب در سينه مي‌تپد",
    ],
}
LEGACY = {"fr": "cp1252", "fa": "cp1256"}
languages = pytest.mark.parametrize("lang", LEGACY)
savings = pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\n"),
        ("legacy", "\r\n"),
        ("utf-8", "\r"),
    ],
)


def save(path, text, lang="fr", encoding="utf-8", newline="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.replace("\n", newline).encode(LEGACY[lang] if encoding == "legacy" else encoding))
    return path


def delimited(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def wide(lang):
    return [["id", "en", lang], *map(list, zip(IDS, TEXTS["en"], TEXTS[lang], strict=True))]


def long(lang):
    return [
        ["id", "lang", "text"],
        *([i, each, t] for each in ("en", lang) for i, t in zip(IDS, TEXTS[each], strict=True)),
    ]


def untidy(rows):
    header = [f" {name.upper()} " if name == "en" else name.title() for name in rows[0]]
    return [
        ["Corpus, 2nd edition; draft", "", ""],
        [],
        ["Saved", "today"],
        header,
        rows[1],
        ["", "", ""],
        [],
        *rows[2:],
        [],
    ]


def contents(documents):
    return {(each.id, each.lang): each.text for each in documents}


def expected(*langs):
    return {(i, lang): text for lang in langs for i, text in zip(IDS, TEXTS[lang], strict=True)}


@languages
@savings
@pytest.mark.parametrize("shape", [wide, long])
@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("csv", ";"), ("tsv", "\t"), ("txt", "\t")])
def test_tables(tmp_path, lang, encoding, newline, shape, suffix, delimiter):
    for rows in (shape(lang), untidy(shape(lang))):
        path = save(tmp_path / f"c.{suffix}", delimited(rows, delimiter), lang, encoding, newline)
        assert contents(load_corpus(path)) == expected("en", lang)


@languages
@savings
def test_json_lines(tmp_path, lang, encoding, newline):
    header, *rows = long(lang)
    text = "".join(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)
    assert contents(load_corpus(save(tmp_path / "c.jsonl", text, lang, encoding, newline))) == expected("en", lang)


@languages
@savings
@pytest.mark.parametrize("suffix", ["txt", "MD", "html"])
def test_folders(tmp_path, lang, encoding, newline, suffix):
    for (identifier, own), text in expected("en", lang).items():
        if suffix == "html":
            text = f"<meta charset={LEGACY[lang] if encoding == 'legacy' else 'utf-8'}><nav>Home</nav>" + "".join(
                f"<p>{html.escape(part)}</p>\n" for part in text.split("\n\n")
            )
        save(tmp_path / own.upper() / f"{identifier}.{suffix}", text, lang, encoding, newline)
    for clutter in (".DS_Store", "README.md", "EN/.DS_Store", "EN/._7.txt", "EN/Thumbs.db", "__MACOSX/EN/7.txt"):
        save(tmp_path / clutter, "\0\1")
    assert contents(load_corpus(tmp_path)) == expected("en", lang)
    assert [each.text for each in as_collection(tmp_path / lang.upper(), "").documents] == [
        TEXTS[lang][k] for k in (0, 2, 1)
    ]


@languages
@pytest.mark.parametrize("shape", [wide, long])
def test_workbooks(tmp_path, lang, shape):
    rows = [[{"7": 7, "12": 12.0}.get(cell, cell) for cell in row] for row in untidy(shape(lang))]
    assert contents(load_corpus(workbook(tmp_path / "c.xlsx", data=rows))) == expected("en", lang)
    several = workbook(tmp_path / "d.xlsx", notes=[["Read me"]], data=rows)
    with pytest.raises(InputError, match=r"notes, data.*`reading_as\(sheet="):
        load_corpus(several)
    assert contents(load_corpus(several, sheet="Data")) == expected("en", lang)


@languages
@savings
def test_a_plain_list_needs_only_a_text_column(tmp_path, lang, encoding, newline):
    # A spreadsheet whose delimiter is the semicolon leaves commas unquoted.
    path = save(tmp_path / "q.csv", delimited([["Text"], *zip(TEXTS[lang])], ";"), lang, encoding, newline)
    assert contents(as_collection(path, "").documents) == {(str(n), ""): t for n, t in enumerate(TEXTS[lang], start=1)}


@pytest.mark.parametrize(
    ("header", "langs"),
    [
        ("id,English,French,Notes,date", ["english", "french"]),
        ("doc_id,text_en,text_fr,title_en,title_fr", ["en", "fr"]),
        ("ID,English,Français,Cat,Src", ["english", "français"]),
        ("ID,EN,Persian,qty,", ["en", "persian"]),
        ("ref,en,no,note,", ["en", "no"]),
        ("No,en,pt-BR,translator,year", ["en", "pt-br"]),
        (",source,target,index,", ["source", "target"]),
    ],
)
def test_which_columns_are_languages(tmp_path, header, langs):
    corpus = load_corpus(save(tmp_path / "c.csv", f"{header}\n1,one cat,un chat,Cat,\n"))
    assert [(each.lang, each.text) for each in corpus] == list(zip(langs, ["one cat", "un chat"], strict=True))


def test_a_tsv_with_no_quoting_and_a_cell_of_two_megabytes(tmp_path):
    texts = ['"Open quote', 'a "word" here', "mot " * 500_000 + "fin"]
    path = save(tmp_path / "q.tsv", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [each.text for each in as_collection(path, "").documents] == texts


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"id,en,fr\n1,one, two,un\n", "line 2: 4 cells"),
        (b'id,en,fr\n1,"one,un\n2,two,deux\n', "line 2: a quotation mark"),
        (b"id,en,fr\n1,one,un\n1,two,deux\n", "line 3: the id '1' repeats"),
        (b"id,en,fr\n,one,un\n", "line 2: the id is empty"),
        (b"id,en,en\n1,one,two\n", "two columns called 'en'"),
        (b"lang,text\nen,one\nfr,un\n", "no id column"),
        (b"id,text\n1,one\n", "does not say which language"),
        (b"The cat sat on the mat.,Le chat est sur le tapis.\n", "no header"),
        (b"id,headline,source\n1,Floods in Passau,Reuters\n", "Which column.*id, headline, source.*text_column"),
        (b"id,abstract,journal\n1,The cat sleeps,Nature\n", "Which column.*text_column"),
        (b"en,id\nThe cat.,Kucing itu.\n", "ids or Indonesian.*id_column.*text_column"),
        (b"The cat.,Le chat.\nGood morning,Bonjour\nIt rains.,Il pleut.\n", "no header"),
        (b"cat,chat\nit,il\ndog,chien\n", "no header.*If line 2 is the header"),
        (b"cat,chat\ntext,texte\ndog,chien\n", "no header.*If line 2 is the header"),
        (b'id,text\na,"We left.\nb,A row.\nc,It is 20"\nd,Last\n', "line 2: a quotation mark makes one cell"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unclear_tables_are_refused(tmp_path, content, cause):
    (tmp_path / "c.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_corpus(tmp_path / "c.csv")


def test_a_named_encoding_settles_it_and_leaves_unicode_alone(tmp_path):
    save(tmp_path / "ru" / "1.txt", "Москва", encoding="cp1251")
    save(tmp_path / "fr" / "1.txt", "Moscou en été")
    assert [each.text for each in load_corpus(tmp_path, encoding="cp1251")] == ["Moscou en été", "Москва"]
    with pytest.raises(InputError, match="Unknown encoding"), reading_as(encoding="zip"):
        pass


def test_no_document_of_a_folder_is_passed_over(tmp_path):
    for name in ("a.txt", "2024/b.txt", "c.pdf", "a.docx", "a_files/frame.html"):
        save(tmp_path / name, "words")
    with pytest.warns(UserWarning, match=r"(a\.docx|c\.pdf) is damaged"):
        found = contents(as_collection(tmp_path, "").documents)
    assert found == {("2024/b", ""): "words", ("a", ""): "words", ("a.docx", ""): "", ("c", ""): ""}


def test_a_page_gives_its_title_and_what_a_reader_sees():
    page = "<title>A &amp; B</title><style>p{}</style><nav><aside>x</aside></nav>"
    page += "<h1>Ca<b>t</b></h1>one<br>two<script>y</script>"
    assert page_contents(page)[:2] == ("A & B", "Cat\n\none\n\ntwo")


@pytest.mark.parametrize("shape", [wide, long])
def test_frames_records_and_dicts(shape):
    header, *rows = shape("fa")
    frame = pd.DataFrame(rows, columns=header)
    for source in (frame, frame.set_index("id"), frame.to_dict("records"), frame.to_dict("list")):
        assert contents(load_corpus(source)) == expected("en", "fa")


def test_ids_in_memory_come_back_as_they_were_given():
    frame = pd.DataFrame({"id": [10, 20], "Text": ["un", None]}, index=[5, 6])
    for source, ids in ((frame, [10, 20]), (frame[["Text"]], [5, 6]), (frame["Text"], [5, 6])):
        collection = as_collection(source, "queries")
        assert (collection.ids, [each.text for each in collection.documents]) == (ids, ["un", ""])


cell_texts = st.text(st.sampled_from("ab é,;\t|\"'\\\nی=<"), min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(cell_texts, cell_texts), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_table_reads_back(tmp_path_factory, pairs, delimiter, encoding):
    rows = [["id", "en", "fa"], *([f"0{n}", *pair] for n, pair in enumerate(pairs))]
    path = save(tmp_path_factory.mktemp("table") / "c.csv", delimited(rows, delimiter), encoding=encoding)
    assert contents(load_corpus(path)) == {
        (row[0], lang): row[at] for row in rows[1:] for at, lang in ((1, "en"), (2, "fa"))
    }


@given(
    st.binary(max_size=60),
    st.sampled_from(["csv", "jsonl", "xlsx", "html", "csv.gz", "txt", "pdf", "docx", "parquet"]),
    st.sampled_from([b"", b"id,text\n"]),
)
def test_any_bytes_give_documents_or_a_message(tmp_path_factory, content, suffix, start):
    path = tmp_path_factory.mktemp("bytes") / f"c.{suffix}"
    path.write_bytes(start + content)
    try:
        outcome = all(isinstance(each.text, str) for each in as_collection(path, "").documents)
    except InputError as error:
        outcome = path.name in str(error)
    assert outcome


def refusal(path):
    """The message of a command that has 1.5 GB of address space."""
    capped = ["sh", "-c", 'ulimit -v 1500000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    done = subprocess.run(
        [*capped, sys.executable, "-m", "wikimatch", "info", path], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(tmp_path):
    (tmp_path / "swelling.jsonl.gz").write_bytes(gzip.compress(b"\n" * 10**7) * 100)
    assert "unpacks to over 200 times" in refusal(tmp_path / "swelling.jsonl.gz")
    with (tmp_path / "large.csv").open("wb") as stream:
        stream.truncate(5 * 10**9)
    assert "limit of 4,000 MB" in refusal(tmp_path / "large.csv")
    (tmp_path / "line.jsonl").write_bytes(b"a" * (10**8 + 1))
    assert "characters a line" in refusal(tmp_path / "line.jsonl")


def test_a_workbook_that_swells_is_refused(tmp_path):
    with ZipFile(tmp_path / "c.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 130_000_000)
    with pytest.raises(InputError, match="unpacks to over"):
        load_corpus(tmp_path / "c.xlsx")


@pytest.mark.parametrize(
    ("name", "form"), [("d.txt", "%s"), ("d.csv", "text\n%s"), ("d.jsonl", '{"id": 1, "text": "%s"}')]
)
def test_a_document_has_a_limit(tmp_path, name, form):
    with pytest.raises(InputError, match=f"{name}.*limit of 16,000,000 characters"):
        as_collection(save(tmp_path / name, form % ("a " * 8_000_001)), "")


def test_standard_input_is_one_document(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXTS["fa"][1].encode("utf-16"))))
    assert contents(as_collection(Path("-"), "").documents) == {("stdin", ""): TEXTS["fa"][1]}


@pytest.mark.parametrize(
    ("header", "before"),
    [
        ("filename,text", ""),
        (",text", ""),
        ("Ref,Text", ""),
        ("No,doc_id,text", "{n},"),
        ("author_id,doc_id,text", "7,"),
        ("Content,id,Text", "news,"),
    ],
)
def test_which_columns_are_the_ids_and_the_text(tmp_path, header, before):
    rows = "".join(f"{before.format(n=n)}{key},a {key}\n" for n, key in enumerate(["cat", "dog"]))
    found = as_collection(save(tmp_path / "c.csv", f"{header}\n{rows}"), "").documents
    assert contents(found) == {("cat", ""): "a cat", ("dog", ""): "a dog"}


@pytest.mark.parametrize("title", ["Corpus,Draft", "Languages:,en,fr", "Content,,"])
def test_a_title_that_could_be_a_header(tmp_path, title):
    path = save(tmp_path / "c.csv", f"{title}\nid,English,French\nx,one cat,un chat\n")
    assert contents(load_corpus(path)) == {("x", "english"): "one cat", ("x", "french"): "un chat"}
    assert contents(as_collection(path, "", "fr").documents) == {("x", "french"): "un chat"}


@pytest.mark.parametrize("suffix", ["tsv", "txt"])
def test_stray_quotation_marks_swallow_no_rows(tmp_path, suffix):
    texts = ['"Weird Al sings', "second", 'He is 6 feet 2"', "fourth"]
    path = save(tmp_path / f"q.{suffix}", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [each.text for each in as_collection(path, "").documents] == texts


@given(st.lists(st.binary(min_size=16, max_size=16), min_size=1, unique=True))
def test_ascii_is_never_unclear(tmp_path_factory, keys):
    path = save(tmp_path_factory.mktemp("ascii") / "c.csv", "id,text\n" + "".join(f"x{k.hex()},x\n" for k in keys))
    assert len(as_collection(path, "").ids) == len(keys)


def test_a_sheet_for_each_language(tmp_path):
    sheets = {lang: [["id", "text"], *zip(IDS, TEXTS[lang], strict=True)] for lang in ("en", "fa")}
    assert contents(load_corpus(workbook(tmp_path / "c.xlsx", **sheets))) == expected("en", "fa")
    with pytest.raises(InputError, match="none called 'fr'"):
        load_corpus(tmp_path / "c.xlsx", sheet="fr")
    with pytest.raises(InputError, match="differ in length"):
        load_corpus(workbook(tmp_path / "d.xlsx", en=[["text"], ["a"], ["b"]], fr=[["text"], ["a"]]))


def test_subfolders_that_are_not_languages_make_one_collection(tmp_path):
    for name in ("2023/a.txt", "2024/b.rst", "2024/c.xml", "2024/d.png"):
        save(tmp_path / name, "words")
    (tmp_path / "2023" / "loop").symlink_to(tmp_path)
    with pytest.warns(UserWarning, match=r"c\.xml was not read"):
        assert as_collection(tmp_path, "", "en").ids == ["2023/a", "2024/b", "2024/c"]


@pytest.mark.parametrize(
    "source", [pd.DataFrame({"text": [b"chat"]}), {"text": [["un", "chat"]]}, [__file__], "no/such_folder"]
)
def test_what_is_not_text_does_not_become_text(source):
    with pytest.raises(InputError, match=r"not text|name of a file|No such file"):
        as_collection(source, "queries")


def test_info_shows_what_a_collection_holds(wikimatch):
    save(Path("q.csv"), "filename,text\ncat.txt,The cat sleeps.\n")
    assert "First: cat.txt, The cat sleeps." in wikimatch("info", "q.csv").out


def test_sections_that_look_like_languages(tmp_path):
    for name in ("UK/a.txt", "world/b.txt", "world/story.1", "world/story.2"):
        save(tmp_path / name, "words")
    assert as_collection(tmp_path, "", "en").ids == ["UK/a", "world/b", "world/story.1", "world/story.2"]
    with pytest.raises(InputError, match="unclear whether only the subfolder uk"):
        as_collection(tmp_path, "", "uk")


def test_two_names_for_one_language_lose_no_row(tmp_path):
    path = save(tmp_path / "c.csv", "id,lang,text\n1,en,one\n2,English,two\n1,fr,un\n")
    assert as_collection(path, "", "en").ids == ["1", "2"]
    with pytest.raises(InputError, match="both en and english"):
        load_corpus(path)


def test_columns_that_only_look_like_ids(tmp_path):
    assert load_corpus(save(tmp_path / "c.csv", "en,no\nyes,ja\ncat,katt\n")).langs == ["en", "no"]
    assert as_collection(save(tmp_path / "d.csv", "source_id,text\nbbc,one\nbbc,two\n"), "").ids == ["1", "2"]
    with pytest.raises(InputError, match="repeats"):
        load_corpus(save(tmp_path / "e.csv", "No,en,fr\n1,one,un\n1,two,deux\n"))
