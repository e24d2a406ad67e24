"""Rows as a file, in the format that its suffix names. Users' text stays text in all of them."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from wikimatch.io.cells import as_cell, printable
from wikimatch.io.files import check_suffix, written_whole
from wikimatch.runtime.errors import InputError

Rows = Iterable[Sequence[Any]]
_MOST_ROWS_IN_A_SHEET, _MOST_CHARACTERS_IN_A_CELL = 1_048_575, 32_767


def write_csv(header: Sequence[str], rows: Rows, stream: TextIO, delimiter: str = ",") -> None:
    writer = csv.writer(stream, lineterminator="\n", delimiter=delimiter)
    writer.writerow(header)
    writer.writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _csv(header: Sequence[str], rows: Rows, path: Path) -> None:
    # Without the byte-order mark, Excel garbles everything that is not ASCII.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(header, rows, stream)


def _tsv(header: Sequence[str], rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(header, rows, stream, "\t")


def _json_lines(header: Sequence[str], rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        stream.writelines(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


def _workbook(header: Sequence[str], rows: Rows, path: Path) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell

    table = [[printable(each) if isinstance(each, str) else each for each in row] for row in (header, *rows)]
    if len(table) > _MOST_ROWS_IN_A_SHEET or any(
        len(str(each)) > _MOST_CHARACTERS_IN_A_CELL for row in table for each in row
    ):
        raise InputError("A workbook cannot hold so many rows, or so long a cell. Write .csv instead.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in table:
        cells = [WriteOnlyCell(sheet, each) for each in row]
        for cell in (cell for cell in cells if isinstance(cell.value, str)):
            cell.data_type, cell.number_format = "s", "@"  # never a formula, even after it is edited
        sheet.append(cells)
    workbook.save(path)


def _parquet(header: Sequence[str], rows: Rows, path: Path) -> None:
    pyarrow = _pyarrow(path)
    table = [
        [each.encode(errors="backslashreplace").decode() if isinstance(each, str) else each for each in row]
        for row in rows
    ]
    pyarrow.parquet.write_table(
        pyarrow.table({name: [row[at] for row in table] for at, name in enumerate(header)}), path
    )


def _pyarrow(path: Path) -> Any:
    from wikimatch.corpus.readers.records import pyarrow_for

    return pyarrow_for(f"Writing {path}")


_WRITERS: dict[str, Callable[[Sequence[str], Rows, Path], None]] = {
    ".csv": _csv,
    ".tsv": _tsv,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
TABLE_SUFFIXES = list(_WRITERS)


def check_table_paths(*paths: Path | None) -> None:
    for path in filter(None, paths):
        check_suffix(path, TABLE_SUFFIXES, "rows")
        if path.suffix.lower() == ".parquet":
            _pyarrow(path)


def save_table(header: Sequence[str], rows: Rows, path: Path) -> None:
    check_table_paths(path)
    with written_whole(path) as partial:
        _WRITERS[path.suffix.lower()](header, rows, partial)
