"""Rows of cells from delimited text, workbooks and data frames, however they were saved."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

from clevercsv import Sniffer

from wikimatch.decoding import MOST_DOCUMENT_CHARACTERS, text_lines
from wikimatch.errors import InputError

IsHeader = Callable[[Sequence[str]], bool]

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
_DELIMITERS = [",", ";", "\t", "|"]
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN_ROWS, _SNIFFED_CHARACTERS = 30, 20_000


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
    """The header's names in lower case, and the rows below it at its width. Titles may stand above it.

    It is the first row to pass the first test that any passes.
    """
    top = [_names(row.cells) for row in rows[:_HEADER_WITHIN_ROWS]]
    start = next((at for test in header_tests for at, names in enumerate(top) if test(names)), None)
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
                    "A cell that holds the delimiter needs quotation marks around it."
                )
            if _names(cells) != header:  # files joined with `cat` repeat it
                yield Row(line, (cells + [""] * len(header))[: len(header)])

    return header, body()


def _names(cells: Sequence[str]) -> list[str]:
    names = [cell[:100].strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _cell(value: object) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return (
        ""
        if value is None or (isinstance(value, float) and isnan(value))
        else f"{value:.0f}"
        if is_whole
        else str(value).strip()
    )


def _delimited_rows(path: Path, header_tests: Sequence[IsHeader]) -> list[Row]:
    lines = list(text_lines(path))
    top = [at for at, line in enumerate(lines[:1000]) if line.strip()][:_HEADER_WITHIN_ROWS]
    start = next((at for test in header_tests for at in top if test(_names(_roughly_split(lines[at])))), None)
    sample = ("".join(lines[at] for at in top) if start is None else lines[start])[:_SNIFFED_CHARACTERS]
    if start is not None and len(_roughly_split(sample)) == 1:
        delimiter = _NO_DELIMITER
    else:
        dialect = Sniffer().sniff(sample, delimiters=_DELIMITERS + [" "] * (start is None)) if top else None
        delimiter = (dialect and dialect.delimiter) or ","
    try:
        return _parsed(path, lines, start or 0, delimiter, csv.QUOTE_MINIMAL)
    except InputError:
        if delimiter != "\t":
            raise
        return _parsed(path, lines, start or 0, delimiter, csv.QUOTE_NONE)  # as most programs write TSV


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
