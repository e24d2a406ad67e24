import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import real_data
from wikimatch import Document, InputError, load_corpus
from wikimatch.corpus.documents import canonical_id
from wikimatch.corpus.readers.jsonl import write_documents

FIRST = '{"id": "7", "lang": "fr", "text": "été"}'
SECOND = '{"id": "7", "lang": "fa", "text": "تابستان"}'
CLEAN = f"{FIRST}\n{SECOND}\n"

ids = st.text(min_size=1).map(canonical_id).filter(bool)
documents = st.builds(
    Document,
    id=ids,
    lang=st.sampled_from(["en", "fa"]),
    text=st.text(),
    counts=st.none() | st.dictionaries(st.text(), st.integers(1, 99)),
    title=st.none() | st.text(),
    links=st.none() | st.tuples(ids),
)


@given(st.lists(documents, min_size=1, unique_by=lambda d: (d.id, d.lang)), st.sampled_from(["", ".gz", ".xz"]))
def test_round_trip(tmp_path_factory, written, suffix):
    path = tmp_path_factory.mktemp("corpus") / f"c.jsonl{suffix}"
    write_documents(written, path)
    assert list(load_corpus(path)) == sorted(written, key=lambda d: (d.lang, d.id))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace('"7"', "7", 1).replace('"7"', "7.0").encode(),
        CLEAN.replace('"fr"', '" FR "').replace('"7"', '"7 "', 1).encode(),
        f"\ufeff{SECOND}\n\ufeff{FIRST}".encode(),
        CLEAN.replace("}", ', "topic": 3, "title": null}').encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "c.jsonl").write_bytes(content)
    assert list(load_corpus(tmp_path / "c.jsonl")) == [
        Document("7", "fa", "تابستان"),
        Document("7", "fr", "été"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "8", "lang": "fr", "text": "cut', "broken JSON"),
        (b"[" * 100_000, "broken JSON"),
        (FIRST.encode(), "id '7' in language 'fr' repeats line 1"),
        (b"[1, 2]", "one JSON object"),
        (b'{"lang": "fr", "text": ""}', '"id" is missing'),
        (b'{"id": true, "lang": "fr", "text": ""}', '"id" must be a string or a whole number'),
        (b'{"id": "8", "lang": "fr", "body": "x"}', 'neither "text" nor "counts"'),
        (b'{"id": "8", "lang": "fr", "text": ["x"]}', '"text" must be a string'),
        (b'{"id": "8", "lang": "fr", "counts": {"x": -1}}', "count of 'x'"),
        (b'{"id": "8", "lang": "fr", "counts": {"x": NaN}}', "count of 'x'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_lines_are_named(tmp_path, line, cause):
    (tmp_path / "c.jsonl").write_bytes(FIRST.encode() + b"\n\n" + line + b"\n")
    with pytest.raises(InputError, match=rf"c\.jsonl, line 3: .*{cause}"):
        load_corpus(tmp_path / "c.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.jsonl.gz", gzip.compress(CLEAN.encode())[:-12], "is truncated"),
        ("c.jsonl.gz", CLEAN.encode(), "Not a gzipped file"),
        ("c.jsonl.xz", CLEAN.encode(), "Cannot read"),
        ("c.jsonl", b"\n", "holds no documents"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        load_corpus(tmp_path / name)
    assert name in str(error.value)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield Document("a", "en", "new")
        raise KeyboardInterrupt

    (tmp_path / "c.jsonl").write_text(json.dumps("old"))
    with pytest.raises(KeyboardInterrupt):
        write_documents(failing(), tmp_path / "c.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['"old"']


@pytest.mark.parametrize(("name", "n_langs", "n"), [("wiki-en-fr", 2, 2448), ("handbook-en-fr-fa", 3, 360)])
def test_built_in_corpora_hold_counts_and_no_text(name, n_langs, n):
    corpus = load_corpus(name)
    assert (len(corpus), len(corpus.matched_ids(corpus.langs))) == (n_langs * n, n)
    assert all(document.text is None and document.counts and document.title for document in corpus)
    assert "CC BY-SA" in corpus.credit


def test_the_built_in_corpus_is_what_its_script_counts_and_holds_nothing_held_out():
    from corpora.count_words import longest_leads

    folder, corpus = real_data("wiki-leads-en-fr"), load_corpus("wiki-en-fr")
    assert sorted(longest_leads(folder), key=lambda d: (d.lang, d.id)) == list(corpus)
    assert set(corpus.in_lang("en")).isdisjoint((folder / "holdout.txt").read_text("utf-8").splitlines())
