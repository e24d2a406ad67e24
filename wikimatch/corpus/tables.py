"""Delimited text files, however they were saved."""

import csv
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
from clevercsv import Sniffer

from wikimatch.errors import InputError
from wikimatch.files import open_bytes, reading

# Left unrestricted, the detector misnames a fifth of French Windows-1252 files.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1256"]
_DELIMITERS = [",", ";", "\t", " ", "|"]
_SNIFFED_LINES, _SNIFFED_CHARACTERS = 30, 20_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def decoded(path: Path) -> str | None:
    """None if the file is not text."""
    with reading(path), open_bytes(path) as stream:
        # The default threshold takes tables of numbers, and a third of Persian prose, for noise.
        readings = charset_normalizer.from_bytes(stream.read(), cp_isolation=_ENCODINGS, threshold=10)
    text = str(min(readings, key=lambda each: "utf_8" not in each.could_be_from_charset)) if readings else None
    return None if text is None or "\0" in text else text


def read_rows(path: Path) -> list[Row]:
    """The rows that are not blank, with their cells stripped."""
    if (text := decoded(path)) is None:
        raise InputError(f"{path} is not a text file in a known encoding. Save it as CSV in UTF-8.")
    stream = StringIO(text, newline=None)
    sample = "".join(stream.readlines(_SNIFFED_CHARACTERS)[:_SNIFFED_LINES])
    dialect = Sniffer().sniff(sample, delimiters=_DELIMITERS) if sample.strip() else None
    stream.seek(0)
    reader = csv.reader(stream, delimiter=(dialect and dialect.delimiter) or ",", skipinitialspace=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Is a quotation mark left open?") from error
    if not (rows := [row for row in rows if any(row.cells)]):
        raise InputError(f"{path} is empty.")
    return rows
