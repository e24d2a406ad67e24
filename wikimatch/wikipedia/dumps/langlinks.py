"""The rows of a `langlinks.sql` dump."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from wikimatch.errors import InputError
from wikimatch.files import open_bytes, reading

_STRING = rb"(?:[^'\\]++|\\.|'')*+"
_ANY_ROW = rb"\(\s*(\d+)\s*,\s*'(%s)'\s*,\s*'(%s)'\s*\)"
_STATEMENT = re.compile(rb"(?:INSERT|REPLACE)(?: IGNORE)? INTO [`\"']?(\w+)", re.IGNORECASE)
_ESCAPE = re.compile(rb"\\(.)|'(')", re.DOTALL)
_ESCAPED = {b"0": b"\0", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"Z": b"\x1a"}


def read_langlinks(path: Path, langs: Collection[str]) -> Iterator[tuple[int, str, str]]:
    """The page id, language and target of each link to one of `langs`."""
    wanted = b"|".join(re.escape(lang.encode()) for lang in langs)
    row = re.compile(_ANY_ROW % (wanted, _STRING), re.DOTALL)
    table, in_statement, needs_footer = None, False, False
    with reading(path), open_bytes(path) as stream:
        for raw_line in stream:
            line = raw_line.removeprefix(b"\xef\xbb\xbf").strip()
            if statement := _STATEMENT.match(line):
                table, in_statement = statement[1], True
            if in_statement and table is not None and table.endswith(b"langlinks"):
                for page_id, lang, target in row.findall(line):
                    yield int(page_id), lang.decode(), _ESCAPE.sub(_unescaped, target).decode(errors="replace")
            in_statement &= not line.endswith(b";")
            # mysqldump opens and closes this around the rows, so a file cut between two statements shows.
            if b"DISABLE KEYS" in line[:100] or b"ENABLE KEYS" in line[:100]:
                needs_footer = b"DISABLE KEYS" in line[:100]
        if in_statement or needs_footer:
            raise EOFError
    if table is None or not table.endswith(b"langlinks"):
        raise InputError(f"{path} has no rows of a langlinks table. It should be a file like enwiki-langlinks.sql.gz.")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    character = escape[1] or escape[2]
    return _ESCAPED.get(character, character)
