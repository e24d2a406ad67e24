"""An input file's bytes, read within the limits, and the text that they hold."""

import codecs
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO, TextIOWrapper
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Self
from zipfile import ZipFile

import chardet

from wikimatch.io.files import COMPRESSIONS, format_suffix, open_bytes, reading
from wikimatch.io.reading_options import ReadingOptions, current_options
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.memory import require_memory

STANDARD_INPUT = Path("-")
MAX_DOCUMENT_CHARACTERS = 16_000_000
MAX_LINE_CHARACTERS = 100_000_000  # JSON may spend six on each of a document's
MAX_FILE_BYTES = 4_000_000_000
# Text shrinks about fivefold. A file that swells far more is refused long before the limit above.
_MOST_SWELLING, _ALWAYS_ALLOWED_BYTES = 200, 128_000_000
_CHUNK = 1 << 22
_LINE_BEYOND_ASCII = re.compile(rb"^[\x00-\x09\x0b-\x7f]*[\x80-\xff].*", re.MULTILINE)
# Western letters and punctuation, or a run of any others.
_LIKELY_IN_UTF_8 = re.compile(r"[a-z][\xc0-\xff\u2010-\u2026]|[^\x00-\x7f]{6}")


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes
    options: ReadingOptions
    # These two are for a page of a crawl, whose `path` only names its format.
    address: str = ""
    content_type: str | None = None

    @classmethod
    def read(cls, path: str | PathLike[str], options: ReadingOptions, most_bytes: int = MAX_FILE_BYTES) -> Self:
        """A file is measured before it is held, so that refusing it takes no memory."""
        path = Path(path)
        if path != STANDARD_INPUT and path.is_file():
            is_packed = path.suffix.lower() in COMPRESSIONS
            size = sum(map(len, _chunks(path, most_bytes))) if is_packed else path.stat().st_size
            _check_size(path, size, size, most_bytes)
            if size > _CHUNK:
                require_memory(3 * size, f"Reading {path}", "Split it.")
        contents = BytesIO()
        contents.writelines(_chunks(path, most_bytes))
        return cls(path, contents.getvalue(), options)

    def __str__(self) -> str:
        return self.address or ("standard input" if self.path == STANDARD_INPUT else str(self.path))

    @property
    def suffix(self) -> str:
        return format_suffix(self.path)

    @cached_property
    def encoding(self) -> str:
        era, everything = chardet.EncodingEra.MODERN_WEB, len(self.data) + 1
        found = chardet.detect(self.data, encoding_era=era, max_bytes=everything)["encoding"] or "utf-8"
        if found.lower().startswith("utf"):
            return found
        # One stray row makes chardet take a whole file for legacy text. Read as UTF-8, it is refused with that line.
        has_utf_8 = any(_is_utf_8(line) for line in _LINE_BEYOND_ASCII.findall(self.data))
        return self.options.encoding or ("utf-8" if has_utf_8 else found)

    def lines(self) -> Iterator[str]:
        """With any line ending as a plain newline."""
        try:
            yield from self._checked_lines(TextIOWrapper(BytesIO(self.data), self.encoding))
        except UnicodeError as error:
            how = option("reading_as(encoding=...)", "--encoding")
            number = self.data.decode(self.encoding, "replace").partition("\ufffd")[0].count("\n") + 1
            raise InputError(
                f"{self} is not a text file in {self.encoding}, as line {number} shows. "
                f"Save it as UTF-8, or name its encoding with {how}."
            ) from error

    def _checked_lines(self, stream: TextIOWrapper) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), ""), start=1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(f"{self}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters a line.")
            if "\0" in line:
                raise InputError(f"{self} is not a text file, or is damaged: line {number} holds zero bytes.")
            yield line.lstrip("\ufeff")  # files joined with `cat` keep a byte-order mark at each seam

    def text(self) -> str:
        return "".join(self.lines())

    def check_unpacked(self, size: int) -> None:
        """For a format that is itself compressed, before `size` bytes are taken from it."""
        _check_size(self.path, size, len(self.data), MAX_FILE_BYTES)
        if size > _CHUNK:
            require_memory(3 * size, f"Reading {self}", "Split it.")

    def zipped(self) -> BytesIO:
        """The bytes of an Office file, once its parts have been measured."""
        self.check_unpacked(sum(entry.file_size for entry in ZipFile(BytesIO(self.data)).infolist()))
        return BytesIO(self.data)


class _StreamedSource(Source):
    """A file in UTF-8 whose lines come straight from the disk. Its `data` is empty."""

    def lines(self) -> Iterator[str]:
        with reading(self.path), TextIOWrapper(open_bytes(self.path), "utf-8") as stream:
            yield from self._checked_lines(stream)

    def text(self) -> str:
        return Source.read(self.path, self.options).text()


def source_of_lines(path: Path, options: ReadingOptions) -> Source:
    """Return a source for a reader that goes line by line. A file in UTF-8 is never held whole, so has no limit."""
    if path != STANDARD_INPUT and path.is_file() and _is_all_utf_8(path):
        return _StreamedSource(path, b"", options)
    return Source.read(path, options)


def _is_all_utf_8(path: Path) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    for chunk in chain(_chunks(path, sys.maxsize), [b""]):
        # UTF-16 and ISO 2022 can be valid as UTF-8, but their zero bytes and escapes give them away.
        if b"\0" in chunk or b"\x1b" in chunk:
            return False
        try:
            decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError:
            return False
    return True


def _is_utf_8(line: bytes) -> bool:
    """Return whether a line is UTF-8 beyond chance. A few bytes of Chinese or Cyrillic can be valid by accident."""
    text = line.decode(errors="replace")
    return "\ufffd" not in text and bool(_LIKELY_IN_UTF_8.search(text))


def numbered_lines(source: Source | Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    source = source if isinstance(source, Source) else Source.read(source, current_options())
    for number, line in enumerate(source.lines(), start=1):
        if content := line.strip():
            yield number, content


def _check_size(path: Path, size: int, stored: int, most: int) -> None:
    """`size` is what the file holds, and `stored` what it takes on disk."""
    if size > most:
        raise InputError(f"{path} is over the limit of {most / 1e6:,.0f} MB. Split it.")
    check_swelling(path, size, stored)


def check_swelling(path: Path, size: int, stored: int) -> None:
    if size > max(_ALWAYS_ALLOWED_BYTES, _MOST_SWELLING * stored):
        raise InputError(f"{path} unpacks to over {_MOST_SWELLING} times its size, which is the limit.")


def _chunks(path: Path, most: int) -> Iterator[bytes]:
    with reading(path), sys.stdin.buffer if path == STANDARD_INPUT else open_bytes(path) as stream:
        size, stored = 0, path.stat().st_size if path.suffix.lower() in COMPRESSIONS else most
        while chunk := stream.read(_CHUNK):
            _check_size(path, size := size + len(chunk), stored, most)
            yield chunk
