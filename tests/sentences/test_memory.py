import gzip

import pytest

from wikimatch import InputError
from wikimatch.sentences.memory import fingerprint, read_memory

UNIT = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="fr"><seg>Un été.</seg></tuv></tu>'


def tmx(units, prologue=""):
    return f'{prologue}<tmx version="1.4"><header srclang="en"/><body>{units}</body></tmx>'


def pairs_in(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    records = read_memory(path).history("en", "fr").by_page[""]
    return [(record.source_text, record.translation) for record in records]


PLAIN = tmx(UNIT.format("A summer."))


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("utf-16.tmx", ('<?xml version="1.0" encoding="UTF-16"?>' + PLAIN).encode("utf-16")),
        ("packed.tmx.gz", gzip.compress(PLAIN.encode(), mtime=0)),
        ("doctype.tmx", '<!DOCTYPE tmx SYSTEM "tmx14.dtd">' + PLAIN),
        ("version-1.1.tmx", PLAIN.replace('xml:lang="en"', 'lang="EN"')),
        ("namespace.tmx", PLAIN.replace("<tmx ", '<tmx xmlns="http://www.lisa.org/tmx14" ')),
        ("decomposed.tmx", PLAIN.replace("Un été", "Un\n  e\u0301te\u0301")),
        ("codes.tmx", tmx(UNIT.format('A <bpt i="1">&lt;b></bpt><hi>summer</hi><ept i="1">&lt;/b></ept>.'))),
    ],
    ids=lambda value: value if str(value).endswith((".tmx", ".gz")) else "",
)
def test_the_forms_that_other_tools_write(tmp_path, name, contents):
    assert pairs_in(tmp_path / name, contents) == [("A summer.", fingerprint("Un été."))]


@pytest.mark.parametrize("definition", ['"private"', 'SYSTEM "{}"'])
def test_entities_are_refused(tmp_path, definition):
    (tmp_path / "private.txt").write_text("private")
    prologue = f"<!DOCTYPE tmx [<!ENTITY e {definition.format((tmp_path / 'private.txt').as_uri())}>]>"
    with pytest.raises(InputError, match="the entity &e; is not allowed"):
        pairs_in(tmp_path / "memory.tmx", tmx(UNIT.format("&e;"), prologue))


@pytest.mark.parametrize(
    ("contents", "message"),
    [("", "not a translation memory"), (PLAIN[:-20], "or is damaged"), ("<html></html>", "no translation units")],
)
def test_a_file_that_is_no_memory(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        pairs_in(tmp_path / "memory.tmx", contents)
