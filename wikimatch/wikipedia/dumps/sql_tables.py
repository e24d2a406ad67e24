"""The rows of a `langlinks.sql` or `page_props.sql` dump. Both begin with a page id, a key and a value."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from wikimatch.io.files import open_bytes, reading
from wikimatch.runtime.errors import InputError
from wikimatch.wikipedia.site import Site, site_id

_STRING = rb"(?:[^'\\]++|\\.|'')*+"
_ANY_ROW = rb"\(\s*(\d+)\s*,\s*'(%s)'\s*,\s*'(%s)'\s*[,)]"
_ANY_KEY = rb"[\w-]++"
_DATABASE = re.compile(rb"^-- Host: .*\bDatabase: (\S+)", re.MULTILINE)
_STATEMENT = re.compile(rb"(?:INSERT|REPLACE)(?: IGNORE)? INTO [`\"']?(\w+)", re.IGNORECASE)
_ESCAPE = re.compile(rb"\\(.)|'(')", re.DOTALL)
_ESCAPED = {b"0": b"\0", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"Z": b"\x1a"}


def check_is_of(site: Site, path: Path) -> None:
    """Page ids mean nothing on another wiki, so its table would silently give every page the wrong rows."""
    with reading(path), open_bytes(path) as stream:
        named = _DATABASE.search(stream.read(1000))
    if named and site.database and site_id(database := named[1].decode(errors="replace")) != site.id:
        raise InputError(f"{path} is a table of {database}, but the {site.lang} dump is of {site.database}.")


def table_rows(path: Path, name: str, keys: Collection[str] | None = None) -> Iterator[tuple[int, str, str]]:
    """The rows of the table `name`: all, or those with one of `keys`, which are languages or property names."""
    wanted = _ANY_KEY if keys is None else b"|".join(re.escape(key.encode()) for key in keys)
    row = re.compile(_ANY_ROW % (wanted, _STRING), re.DOTALL)
    is_wanted = in_statement = needs_footer = False
    with reading(path), open_bytes(path) as stream:
        for raw_line in stream:
            line = raw_line.removeprefix(b"\xef\xbb\xbf").strip()
            if statement := _STATEMENT.match(line):
                is_wanted, in_statement = statement[1].endswith(name.encode()), True
            if in_statement and is_wanted:
                for page_id, key, value in row.findall(line):
                    yield int(page_id), key.decode(), _ESCAPE.sub(_unescaped, value).decode(errors="replace")
            in_statement &= not line.endswith(b";")
            # mysqldump opens and closes this around the rows, so a file cut between two statements shows.
            if b"DISABLE KEYS" in line[:100] or b"ENABLE KEYS" in line[:100]:
                needs_footer = b"DISABLE KEYS" in line[:100]
        if in_statement or needs_footer:
            raise EOFError
    if not is_wanted:
        raise InputError(f"{path} has no rows of a {name} table. It should be a file like enwiki-{name}.sql.gz.")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    character = escape[1] or escape[2]
    return _ESCAPED.get(character, character)
