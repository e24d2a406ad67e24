"""Rows as a file, in the format that its suffix names. Users' text stays text in all of them."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import gettempdir
from typing import Any, TextIO
from zipfile import ZipFile

from wikimatch.io.cells import as_cell, printable, storable
from wikimatch.io.files import check_suffix, written_whole
from wikimatch.runtime.errors import InputError

Rows = Iterable[Sequence[Any]]


class Prose(str):
    """A cell of running text, which a file holds as it was typed. Other cells spell out marks of direction."""


# These are Excel's limits.
_MAX_SHEET_ROWS = 1_048_575
_MAX_CELL_CHARACTERS = 32_767
# In a workbook, _x0020_ stands for the character of that number.
_WITHIN_WORKBOOK_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{1,4}_)")


def check_table_paths(*paths: Path | None) -> None:
    """Raise an error if a path names no format of table, or one whose library is not installed."""
    for path in filter(None, paths):
        check_suffix(path, TABLE_SUFFIXES, "rows")
        if path.suffix.lower() == ".parquet":
            _import_pyarrow(path)


def save_table(header: Sequence[str], rows: Rows, path: Path) -> None:
    """Write a table in the format that the suffix of `path` names, whole or not at all."""
    check_table_paths(path)
    save = _WRITERS[path.suffix.lower()]
    with written_whole(path) as temporary:
        save(header, rows, temporary)


def write_csv(header: Sequence[str], rows: Rows, stream: TextIO, delimiter: str = ",") -> None:
    """Write a table to an open stream, escaping any text that a spreadsheet would run as a formula."""
    writer = csv.writer(stream, lineterminator="\n", delimiter=delimiter)
    writer.writerow(header)
    writer.writerows(_convert_text(_flat(row), lambda text: as_cell(text, _escaped)) for row in rows)


def _escaped(text: str) -> str:
    return storable(text) if isinstance(text, Prose) else printable(text)


def _flat(row: Sequence[Any]) -> list[Any]:
    """Return the row with each list of numbers as a text, with spaces between them."""
    return [" ".join(map(str, value)) if isinstance(value, list) else value for value in row]


def _convert_text(row: Sequence[Any], convert: Callable[[str], str]) -> list[Any]:
    """Return the row with `convert` applied to its strings. Other values stay as they are."""
    return [convert(value) if isinstance(value, str) else value for value in row]


def _save_csv(header: Sequence[str], rows: Rows, path: Path) -> None:
    # Without the byte-order mark, Excel garbles everything that is not ASCII.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(header, rows, stream)


def _save_tsv(header: Sequence[str], rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(header, rows, stream, delimiter="\t")


def _save_json_lines(header: Sequence[str], rows: Rows, path: Path) -> None:
    # UTF-8 cannot hold a lone surrogate. Its backslash form is also its JSON escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        for row in rows:
            record = dict(zip(header, row, strict=True))
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _save_workbook(header: Sequence[str], rows: Rows, path: Path) -> None:
    table = [_convert_text(_flat(row), _escaped) for row in (header, *rows)]
    has_long_cell = any(len(str(value)) > _MAX_CELL_CHARACTERS for row in table for value in row)
    if len(table) > _MAX_SHEET_ROWS or has_long_cell:
        raise InputError("A workbook cannot hold so many rows, or so long a cell. Write .csv instead.")
    # If openpyxl wrote to the file itself, a failure would leave it open, and print a traceback when it is collected.
    path.write_bytes(_workbook_bytes(table))


def _workbook_bytes(table: Rows) -> bytes:
    """Return the contents of an .xlsx file that has the table as its only sheet."""
    # These are slow to import, and most runs write no workbook.
    from lxml.etree import SerialisationError  # type: ignore[import-untyped]
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    contents = BytesIO()
    # openpyxl first streams the sheet to a file in the system's temporary folder.
    failure = f"the temporary folder {gettempdir()} is full or cannot be written"
    try:
        for row in table:
            sheet.append([_workbook_cell(sheet, value) for value in row])
        workbook.save(contents)
    except (OSError, SerialisationError) as error:
        # Left open, the sheet would fail again when it is collected.
        with suppress(Exception):
            sheet.close()
        raise OSError(failure) from error
    # If only the last write to that file fails, lxml raises no error, and the sheet is cut short.
    with ZipFile(contents) as archive:
        if not archive.read(sheet.path.lstrip("/")).endswith(b"</worksheet>"):
            raise OSError(failure)
    return contents.getvalue()


def _workbook_cell(sheet: Any, value: Any) -> Any:
    """Return a cell for the value. Text is marked as text, so that it is never a formula, even after an edit."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.rich_text import CellRichText

    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        # Each run of a rich text is decoded by itself, so a look-alike of an escape is cut in two.
        if len(runs := _WITHIN_WORKBOOK_ESCAPE.split(value)) > 1:
            cell.value = CellRichText(runs)
        cell.data_type = "s"
        cell.number_format = "@"
    return cell


def _save_parquet(header: Sequence[str], rows: Rows, path: Path) -> None:
    pyarrow = _import_pyarrow(path)
    table = [_convert_text(row, _escape_surrogates) for row in rows]
    columns = {name: [row[position] for row in table] for position, name in enumerate(header)}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def _escape_surrogates(text: str) -> str:
    """Return the text with lone surrogates, which UTF-8 cannot hold, spelt out with backslashes."""
    return text.encode(errors="backslashreplace").decode()


def _import_pyarrow(path: Path) -> Any:
    """Return the pyarrow module, or raise an error that says how to install it in order to write `path`."""
    from wikimatch.corpus.readers.records import pyarrow_for

    return pyarrow_for(f"Writing {path}")


_WRITERS: dict[str, Callable[[Sequence[str], Rows, Path], None]] = {
    ".csv": _save_csv,
    ".tsv": _save_tsv,
    ".jsonl": _save_json_lines,
    ".xlsx": _save_workbook,
    ".parquet": _save_parquet,
}
TABLE_SUFFIXES = list(_WRITERS)
