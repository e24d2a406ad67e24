"""Files as text, in whichever encoding they were saved."""

import re
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from pathlib import Path

import chardet

from wikimatch.io.files import reading
from wikimatch.io.limits import MOST_FILE_BYTES, MOST_LINE_CHARACTERS, limited_contents
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError, option

# Left unrestricted, a detector misnames many French files.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1256"]
# Any bytes are valid Windows-1256. Persian prose scored from 0.05, and texts mistaken for it at most 0.03.
_LEAST_CONFIDENCE_IN_1256 = 0.04
# In UTF-8: çèéê, a dash or quotation mark, or two Arabic letters.
_SURELY_UTF_8 = re.compile(rb"\xc3[\xa7-\xaa]|\xe2\x80[\x93-\x9d]|\xd8[\xa7-\xb9]\xd9[\x81-\x88]")
_UNDECODED = re.compile("[\udc80-\udcff]")


class NotTextError(InputError):
    pass


def text_lines(path: Path, most_bytes: int = MOST_FILE_BYTES) -> Iterator[str]:
    """With any line ending as a plain newline."""
    contents = limited_contents(path, most_bytes)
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
                how = option("reading_as(encoding=...)", "--encoding")
                raise InputError(
                    f"{path}, line {number}: this is not {encoding.upper()} text. "
                    f"Save the file as UTF-8, or name its encoding with {how}."
                )
            yield line.lstrip("\ufeff")  # files joined with `cat` keep a byte-order mark at each seam


def _encoding(contents: bytes, path: Path) -> str:
    if contents.isascii() and b"\0" not in contents and not current_options().encoding:
        return "utf-8"
    found = chardet.detect(
        contents,
        include_encodings=_ENCODINGS,
        max_bytes=max(len(contents), 1),
        no_match_encoding=None,
        compat_names=False,
    )
    detected, given = found["encoding"] or "", current_options().encoding
    if given and not detected.startswith("utf"):
        return given
    if not detected or (detected.startswith("cp") and _SURELY_UTF_8.search(contents)):
        return "utf-8"  # so that the line with the stray bytes is named, and the others are not garbled
    if detected == "cp1256" and found["confidence"] < _LEAST_CONFIDENCE_IN_1256:
        examples = (option(f"reading_as(encoding={name!r})", f"--encoding {name}") for name in ("cp1252", "cp1256"))
        raise InputError(f"The encoding of {path} is unclear. Name it, as in {' or '.join(examples)}.")
    return detected


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(text_lines(path), start=1):
        if content := line.strip():
            yield number, content
