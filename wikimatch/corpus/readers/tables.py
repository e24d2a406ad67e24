"""Rows of cells from delimited text, workbooks, records and data frames, and the header above them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from math import isnan
from os import PathLike
from typing import Any, NamedTuple

from wikimatch.corpus.documents import plain_text
from wikimatch.corpus.readers.records import Records, json_records, parquet_records
from wikimatch.corpus.readers.workbooks import Workbook
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source
from wikimatch.runtime.errors import InputError, option

HeaderScore = Callable[[Sequence[str]], int]  # 0 for a row that is no header, and otherwise the higher, the likelier

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
RECORD_READERS = dict.fromkeys((".jsonl", ".ndjson", ".json"), json_records) | {".parquet": parquet_records}
_DELIMITERS = [",", ";", "\t", "|"]
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN_ROWS, _SNIFFED_CHARACTERS = 30, 20_000


class NotText(str):
    """Stands for a cell that holds a list, bytes or the like, and names its type."""

    content: object = None


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """The header's names are in lower case, and every row has its width. A row's `line` is a number of this `unit`."""

    name: str
    header: list[str]
    rows: list[Row]
    unit: str = "line"
    titles: int = 0  # how many rows above the header were skipped

    def column(self, name: str) -> list[str]:
        at = self.header.index(name)
        return [row.cells[at] for row in self.rows]

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.line}"


def read_table(given: Any, options: ReadingOptions, score: HeaderScore, wanted: str, name: str) -> Table:
    """From a path, a data frame or a dict of columns. `wanted` describes the header, and `name` one in memory."""
    if not isinstance(given, str | PathLike):
        return table_of_columns(given if isinstance(given, Mapping) else frame_columns(given), name)
    source = Source.read(given, options)
    if source.suffix in RECORD_READERS:
        return table_of_records(RECORD_READERS[source.suffix](source), str(source))
    return under_header(read_rows(source, score), score, str(source), wanted)


def read_rows(source: Source, score: HeaderScore | None = None) -> list[Row]:
    """The rows that are not blank, with their cells stripped."""
    if source.suffix in WORKBOOK_SUFFIXES:
        workbook = Workbook(source)
        rows = sheet_rows(workbook, chosen_sheet(workbook, source))
    else:
        rows = [row for row in _delimited_rows(source, score) if any(row.cells)]
    if not rows:
        raise InputError(f"{source} is empty.")
    return rows


def sheet_rows(workbook: Workbook, name: str) -> list[Row]:
    rows = (Row(line, list(map(_cell, cells))) for line, cells in workbook.rows(name))
    return [row for row in rows if any(row.cells)]


def chosen_sheet(workbook: Workbook, source: Source) -> str:
    wanted = source.options.sheet
    if wanted and (named := [name for name in workbook.names if name.strip().lower() == wanted.strip().lower()]):
        return named[0]
    if len(workbook.filled) > 1:
        absent, how = f", and none called {wanted!r}" if wanted else "", option("reading_as(sheet=...)", "--sheet")
        raise InputError(f"{source} has the sheets {', '.join(workbook.filled)}{absent}. Say which to read with {how}.")
    return (workbook.filled or workbook.names)[0]


def frame_columns(frame: Any) -> dict[Any, list[Any]]:
    """Of a pandas or a Polars frame."""
    if hasattr(type(frame), "lazy"):
        return frame.lazy().collect().to_dict(as_series=False)
    if not frame.columns.is_unique:
        raise InputError("The data frame has two columns with the same name.")
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def table_of_columns(columns: Mapping[Any, Sequence[Any]], name: str) -> Table:
    """A row's `line` is its position."""
    if len({len(column) for column in columns.values()}) > 1:
        raise InputError("Lists of matching texts must be equally long.")
    rows = [Row(at, list(map(_cell, cells))) for at, cells in enumerate(zip(*columns.values(), strict=True))]
    return Table(name, _checked_header([str(each).strip().lower() for each in columns], name), rows, "row")


def table_of_records(records: Records, name: str) -> Table:
    """A record's `translation`, as in Hugging Face's data sets, gives a column for each language."""
    flat = [
        (line, record | inner if isinstance(inner := record.get("translation"), dict) else record)
        for line, record in records
    ]
    keys = list(dict.fromkeys(key for _, record in flat for key in record))
    if len(keys) * len(flat) > 50 * sum(len(record) for _, record in flat):
        raise InputError(f"{name} is no table: its records have {len(keys):,} different keys, and few in common.")
    rows = [Row(line, [_cell(record.get(key)) for key in keys]) for line, record in flat]
    return Table(name, _checked_header([key.strip().lower() for key in keys], name), rows, "record")


def under_header(rows: Sequence[Row], score: HeaderScore, name: str, wanted: str) -> Table:
    """The header is the likeliest of the first rows. Only titles may stand above it."""
    start = _header_position((_names(row.cells) for row in rows[:_HEADER_WITHIN_ROWS]), score)
    if start is None:
        raise InputError(f"{name} has no header with {wanted}. Its first row is {', '.join(rows[0].cells)!r:.80}.")
    header, above = _checked_header(_names(rows[start].cells), name), rows[:start]
    # A header of languages alone, or of one word, could be a row of a word list. Rows as wide as it are then data.
    is_apart = not above or rows[start].line > above[-1].line + 1 or score(header) > sum(map(bool, header))
    for line, cells in () if is_apart else above:
        if sum(map(bool, cells)) >= sum(map(bool, header)) and not cells[0].endswith(":") and cells[0][:1] != "#":
            raise InputError(
                f"{name} has no header with {wanted} at its top. If line {rows[start].line} is the header, "
                f"remove line {line} or leave an empty line between them."
            )
    body = []
    for line, cells in rows[start + 1 :]:
        if any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                "Name every column, and in a text file put quotation marks around a cell that holds the delimiter."
            )
        if len(header) == 1 or _names(cells) != header:  # files joined with `cat` repeat it
            body.append(Row(line, (cells + [""] * len(header))[: len(header)]))
    return Table(name, header, body, titles=start)


def _checked_header(header: list[str], name: str) -> list[str]:
    if len(set(header) - {""}) < sum(map(bool, header)):
        repeated = next(each for at, each in enumerate(header) if each and each in header[:at])
        raise InputError(f"{name} has two columns called {repeated!r}.")
    return header


def _header_position(rows: Iterable[Sequence[str]], score: HeaderScore | None) -> int | None:
    scores = list(map(score, rows)) if score else []
    return scores.index(max(scores)) if any(scores) else None


def _names(cells: Sequence[str]) -> list[str]:
    names = [cell[:100].strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _cell(value: object) -> str:
    if isinstance(value, Sized) and not isinstance(value, str):
        cell = NotText(type(value).__name__)
        cell.content = value
        return cell
    if value is None or (isinstance(value, float) and isnan(value)):
        return ""
    return plain_text(value).strip()


def header_names(line: str) -> list[str]:
    """A line's cells, whatever its delimiter."""
    return _names([cell.strip().strip('"') for cell in re.split(r"[,;\t|]", line[:_SNIFFED_CHARACTERS])])


def _delimited_rows(source: Source, score: HeaderScore | None) -> list[Row]:
    """Prose is full of commas and semicolons, so where there is a header, it alone shows the delimiter."""
    from clevercsv import Sniffer  # slow to import

    lines = list(source.lines())
    top = [line for line in lines[:1000] if line.strip() and (score or line[0] not in "#%")][:_HEADER_WITHIN_ROWS]
    start = _header_position(map(header_names, top), score)
    sample = ("".join(top) if start is None else top[start])[:_SNIFFED_CHARACTERS]
    if start is not None and not any(each in sample for each in _DELIMITERS):
        delimiter = _NO_DELIMITER
    else:
        dialect = Sniffer().sniff(sample, delimiters=_DELIMITERS + [" "] * (start is None)) if top else None
        delimiter = (dialect and dialect.delimiter) or ","
    first = 0 if start is None else lines.index(top[start])
    titles = [
        Row(at + 1, next(csv.reader([line[:1000]], delimiter=delimiter), [])) for at, line in enumerate(lines[:first])
    ]
    try:
        return titles + list(_parsed(source, lines, first, delimiter, csv.QUOTE_MINIMAL))
    except InputError:
        # Spreadsheets quote the cells of tab-separated files, and most other programs do not.
        has_tabs = delimiter == "\t" and all("\t" in line for line in lines[first:] if line.strip())
        is_one_column = delimiter == _NO_DELIMITER and source.suffix != ".csv"
        if not (has_tabs or is_one_column):
            raise
        return titles + list(_parsed(source, lines, first, delimiter, csv.QUOTE_NONE))


def _parsed(source: Source, lines: Sequence[str], start: int, delimiter: str, quoting: Any) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    reader = csv.reader(lines[start:], delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    first, gap = start, " " * (f"{delimiter} " in "".join(lines[start : start + 1]))
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > first + 1 and _are_rows(lines[first:last], delimiter, gap, len(cells)):
                raise InputError(
                    f"{source}, line {first + 1}: a quotation mark makes one cell of everything up to line {last}, "
                    "though those lines look like rows. Close it or remove it. If the cell is meant so, use .xlsx."
                )
            yield Row(first + 1, [cell.strip() for cell in cells])
            first = last
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters"
        else:
            cause = 'a quotation mark is left open, or one inside a cell is not doubled ("")'
        raise InputError(f"{source}, line {first + 1}: {cause}.") from error


def _are_rows(lines: Sequence[str], delimiter: str, gap: str, n_cells: int) -> bool:
    """Whether each line has delimiters of its own, spaced by the header's `gap`. A comma may also group thousands."""
    filled = [line for line in lines if line.strip()]
    if delimiter == "\t":  # prose has no tabs, so the rows need not be equally long
        return all("\t" in line for line in filled) and "".join(filled).count("\t") >= n_cells + len(filled) - 2
    tight = re.compile(re.escape(delimiter + gap) + r"(?!\d{3}\b)\"?\w")
    is_prose = not gap and any(f"{delimiter} " in line for line in filled)
    return not is_prose and all(tight.search(line) and line.count(delimiter) == n_cells - 1 for line in filled)
