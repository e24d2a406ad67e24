"""Rows of cells from delimited text, workbooks and data frames, however they were saved."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

from wikimatch.io.decoding import text_lines
from wikimatch.io.limits import MOST_DOCUMENT_CHARACTERS
from wikimatch.runtime.errors import InputError

IsHeader = Callable[[Sequence[str]], int]  # the higher, the likelier

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
_DELIMITERS = [",", ";", "\t", "|"]
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN_ROWS, _SNIFFED_CHARACTERS = 30, 20_000


class NotText(str):
    """Stands for a cell that holds a list, bytes or the like, and names its type."""


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, *header_tests: IsHeader) -> list[Row]:
    """The rows that are not blank, with their cells stripped.

    Prose is full of commas and semicolons, so where there is a header, it alone shows the delimiter.
    """
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        from wikimatch.corpus.workbooks import sheet_rows  # openpyxl is slow to import

        rows = [Row(line, list(map(_cell, cells))) for line, cells in sheet_rows(path)]
    else:
        rows = _delimited_rows(path, header_tests)
    if not (rows := [row for row in rows if any(row.cells)]):
        raise InputError(f"{path} is empty.")
    return rows


def frame_columns(frame: Any) -> dict[Any, list[Any]]:
    if not frame.columns.is_unique:
        raise InputError("The data frame has two columns with the same name.")
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def column_rows(columns: Mapping[Any, Sequence[Any]]) -> list[Row]:
    """The header, then rows whose `line` is their position."""
    if len({len(column) for column in columns.values()}) > 1:
        raise InputError("Lists of matching texts must be equally long.")
    body = (
        Row(position, list(map(_cell, cells))) for position, cells in enumerate(zip(*columns.values(), strict=True))
    )
    return [Row(0, list(map(_cell, columns))), *body]


def under_header(
    rows: Sequence[Row], header_tests: Sequence[IsHeader], name: str, wanted: str
) -> tuple[list[str], Iterator[Row]]:
    """The header's names in lower case, and the rows below it at its width. Titles may stand above it."""
    top = [_names(row.cells) for row in rows[:_HEADER_WITHIN_ROWS]]
    start = _header_position(dict(enumerate(top)), header_tests)
    if start is None:
        raise InputError(f"{name} has no header with {wanted}.")
    header = top[start]
    if repeated := [each for at, each in enumerate(header) if each and each in header[:at]]:
        raise InputError(f"{name} has two columns called {repeated[0]!r}.")

    def body() -> Iterator[Row]:
        for line, cells in rows[start + 1 :]:
            if any(cells[len(header) :]):
                raise InputError(
                    f"{name}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                    "Name every column, and in a text file put quotation marks around a cell that holds the delimiter."
                )
            if _names(cells) != header:  # files joined with `cat` repeat it
                yield Row(line, (cells + [""] * len(header))[: len(header)])

    return header, body()


def _header_position(rows: Mapping[int, Sequence[str]], tests: Sequence[IsHeader]) -> int | None:
    """The first of the rows that do best in the first test that any passes."""
    for test in tests:
        if any((scores := {at: test(names) for at, names in rows.items()}).values()):
            return max(scores, key=scores.__getitem__)
    return None


def _names(cells: Sequence[str]) -> list[str]:
    names = [cell[:100].strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _cell(value: object) -> str:
    if isinstance(value, Sized) and not isinstance(value, str):
        return NotText(type(value).__name__)
    is_whole = isinstance(value, float) and value.is_integer()
    return (
        ""
        if value is None or (isinstance(value, float) and isnan(value))
        else f"{value:.0f}"
        if is_whole
        else str(value).strip()
    )


def _delimited_rows(path: Path, header_tests: Sequence[IsHeader]) -> list[Row]:
    from clevercsv import Sniffer  # slow to import

    lines = list(text_lines(path))
    top = [at for at, line in enumerate(lines[:1000]) if line.strip()][:_HEADER_WITHIN_ROWS]
    start = _header_position({at: _names(_roughly_split(lines[at])) for at in top}, header_tests)
    sample = ("".join(lines[at] for at in top) if start is None else lines[start])[:_SNIFFED_CHARACTERS]
    if start is not None and len(_roughly_split(sample)) == 1:
        delimiter = _NO_DELIMITER
    else:
        dialect = Sniffer().sniff(sample, delimiters=_DELIMITERS + [" "] * (start is None)) if top else None
        delimiter = (dialect and dialect.delimiter) or ","
    if delimiter == "\t":
        return _tab_separated(path, lines, start or 0)
    return _parsed(path, lines, start or 0, delimiter, csv.QUOTE_MINIMAL)


def _tab_separated(path: Path, lines: Sequence[str], start: int) -> list[Row]:
    """Spreadsheets quote their cells, and most other programs do not: a stray mark must swallow no rows."""
    try:
        quoted = _parsed(path, lines, start, "\t", csv.QUOTE_MINIMAL)
    except InputError:
        return _parsed(path, lines, start, "\t", csv.QUOTE_NONE)
    if len(quoted) < len(lines) - start and len({line.count("\t") for line in lines[start:] if line.strip()}) == 1:
        return _parsed(path, lines, start, "\t", csv.QUOTE_NONE)
    return quoted


def _roughly_split(line: str) -> list[str]:
    return [cell.strip().strip('"') for cell in re.split(r"[,;\t|]", line[:_SNIFFED_CHARACTERS])]


def _parsed(path: Path, lines: Sequence[str], start: int, delimiter: str, quoting: Any) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_DOCUMENT_CHARACTERS))
    reader = csv.reader(lines[start:], delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    rows, first_line = [], start + 1
    try:
        for cells in reader:
            rows.append(Row(first_line, [cell.strip() for cell in cells]))
            first_line = start + reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell is over the limit of {MOST_DOCUMENT_CHARACTERS:,} characters"
        else:
            cause = 'a quotation mark is left open, or one inside a cell is not doubled ("")'
        raise InputError(f"{path}, line {first_line}: {cause}.") from error
    return rows
