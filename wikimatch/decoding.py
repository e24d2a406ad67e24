"""Files as text: their encoding, and the limits on their size."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

import chardet

from wikimatch.errors import InputError
from wikimatch.files import COMPRESSIONS, open_bytes, reading
from wikimatch.memory import require_memory

MOST_DOCUMENT_CHARACTERS = 16_000_000
MOST_LINE_CHARACTERS = 100_000_000  # JSON may spend six on each of a document's
MOST_FILE_BYTES = 4_000_000_000
# Text shrinks about fivefold. A file that swells far more is refused long before the limit above.
_MOST_SWELLING, _ALWAYS_ALLOWED_BYTES = 200, 128_000_000
_CHUNK = 1 << 22
STANDARD_INPUT = Path("-")

# Left unrestricted, a detector misnames many French files.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1256"]
# Any bytes are valid Windows-1256. Persian prose scored from 0.05, and texts mistaken for it at most 0.03.
_LEAST_CONFIDENCE_IN_1256 = 0.04
# In UTF-8: çèéê, a dash or quotation mark, or two Arabic letters.
_SURELY_UTF_8 = re.compile(rb"\xc3[\xa7-\xaa]|\xe2\x80[\x93-\x9d]|\xd8[\xa7-\xb9]\xd9[\x81-\x88]")
_UNDECODED = re.compile("[\udc80-\udcff]")


class NotTextError(InputError):
    pass


class ReadingOptions(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None


reading_options: ContextVar[ReadingOptions] = ContextVar("reading_options")


@contextmanager
def reading_as(*, encoding: str | None = None, sheet: str | None = None) -> Iterator[None]:
    """Within this block, files that are not Unicode are in `encoding`, and workbooks are read from `sheet`."""
    try:
        b" ".decode(encoding or "ascii", "ignore")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Examples are utf-8, cp1252 and cp1256.") from None
    outer = reading_options.get(ReadingOptions())
    token = reading_options.set(ReadingOptions(encoding or outer.encoding, sheet or outer.sheet))
    try:
        yield
    finally:
        reading_options.reset(token)


def check_size(path: Path, size: int, stored: int, most: int = MOST_FILE_BYTES) -> None:
    """`size` is what the file holds, and `stored` what it takes on disk."""
    if size > most:
        raise InputError(f"{path} is over the limit of {most / 1e6:,.0f} MB. Split it.")
    if size > max(_ALWAYS_ALLOWED_BYTES, _MOST_SWELLING * stored):
        raise InputError(f"{path} unpacks to over {_MOST_SWELLING} times its size, which is the limit.")


def _chunks(path: Path, most: int) -> Iterator[bytes]:
    with reading(path), sys.stdin.buffer if path == STANDARD_INPUT else open_bytes(path) as stream:
        size, stored = 0, path.stat().st_size if path.suffix.lower() in COMPRESSIONS else most
        while chunk := stream.read(_CHUNK):
            check_size(path, size := size + len(chunk), stored, most)
            yield chunk


def _contents(path: Path, most: int) -> bytes:
    """A file is measured before it is held, so that refusing it takes no memory."""
    if path != STANDARD_INPUT and path.is_file():
        size = sum(map(len, _chunks(path, most))) if path.suffix.lower() in COMPRESSIONS else path.stat().st_size
        check_size(path, size, size, most)
        if size > _CHUNK:
            require_memory(3 * size, f"Reading {path}", "Split it.")
    contents = BytesIO()
    contents.writelines(_chunks(path, most))
    return contents.getvalue()


def text_lines(path: Path, most_bytes: int = MOST_FILE_BYTES) -> Iterator[str]:
    """With any line ending as a plain newline."""
    contents = _contents(path, most_bytes)
    encoding = _encoding(contents, path)
    stream = TextIOWrapper(BytesIO(contents), encoding, errors="surrogateescape")
    with reading(path):
        for number, line in enumerate(iter(lambda: stream.readline(MOST_LINE_CHARACTERS + 1), ""), start=1):
            if len(line) > MOST_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: over the limit of {MOST_LINE_CHARACTERS:,} characters a line."
                )
            if "\0" in line:
                raise NotTextError(f"{path} is not a text file, or is damaged: line {number} holds zero bytes.")
            if not line.isascii() and _UNDECODED.search(line):
                raise NotTextError(
                    f"{path}, line {number}: this is not {encoding.upper()} text. "
                    "Save the file as UTF-8, or name its encoding with --encoding."
                )
            yield line.lstrip("\ufeff")  # files joined with `cat` keep a byte-order mark at each seam


def _encoding(contents: bytes, path: Path) -> str:
    found = chardet.detect(
        contents,
        include_encodings=_ENCODINGS,
        max_bytes=max(len(contents), 1),
        no_match_encoding=None,
        compat_names=False,
    )
    detected, given = found["encoding"] or "", reading_options.get(ReadingOptions()).encoding
    if given and not detected.startswith("utf"):
        return given
    if not detected or (detected.startswith("cp") and _SURELY_UTF_8.search(contents)):
        return "utf-8"  # so that the line with the stray bytes is named, and the others are not garbled
    if detected == "cp1256" and found["confidence"] < _LEAST_CONFIDENCE_IN_1256:
        raise InputError(f"The encoding of {path} is unclear. Name it, as in --encoding cp1252 or --encoding cp1256.")
    return detected


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(text_lines(path), start=1):
        if content := line.strip():
            yield number, content
