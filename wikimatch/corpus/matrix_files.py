"""Matrices as .npy files or as tables, with or without labels."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wikimatch.arrays import Floats
from wikimatch.corpus.tables import Row, read_rows
from wikimatch.errors import InputError
from wikimatch.files import reading

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


class LabelledMatrix(NamedTuple):
    values: Any
    rows: list[str] | None = None
    columns: list[str] | None = None


def as_labelled(source: Any, n_columns: int | None = None) -> LabelledMatrix:
    """From a path, a data frame or an array. A table is square unless `n_columns` says how wide it is."""
    if isinstance(source, str | PathLike):
        return read_matrix(Path(source), n_columns)
    if not hasattr(source, "columns"):
        return LabelledMatrix(source)
    return LabelledMatrix(np.asarray(source), list(map(str, source.index)), list(map(str, source.columns)))


def read_matrix(path: Path, n_columns: int | None = None) -> LabelledMatrix:
    if path.suffix.lower() != ".npy":
        rows = _without_margins(read_rows(path))
        return _from_square_table(path, rows) if n_columns is None else _from_wide_table(path, rows, n_columns)
    with reading(path):
        try:
            return LabelledMatrix(np.load(path, mmap_mode="r", allow_pickle=False))
        except ValueError as error:
            raise InputError(f"{path} is not a whole .npy file of numbers.") from error


def _from_square_table(path: Path, rows: list[Row]) -> LabelledMatrix:
    first, width = rows[0].cells, max(len(row.cells) for row in rows)
    corner_is_label = _number(first[0]) is None or not first[0]
    # Numbers can be labels too, and then only the shape or the corner shows it.
    has_header = len(rows) == width + 1 or len(first) == width - 1 or (corner_is_label and len(rows) >= width)
    body = rows[has_header:]
    if not body:
        raise InputError(f"{path} has no rows of numbers.")
    has_row_labels = width == len(body) + 1 or all(_number(row.cells[0]) is None for row in body)
    if not has_header and has_row_labels and _number(first[0]) == 0 and _number(first[1]) != 0:
        has_row_labels = False  # a matrix with a row too few
    values, row_labels, column_labels = _cut(path, rows, has_header, has_row_labels)
    return LabelledMatrix(values, row_labels or column_labels, column_labels or row_labels)


def _from_wide_table(path: Path, rows: list[Row], n_columns: int) -> LabelledMatrix:
    first, width = rows[0].cells, len(rows[-1].cells)
    has_row_labels = width == n_columns + 1 or _number(rows[-1].cells[0]) is None
    counts_up = first[has_row_labels:] in ([str(start + at) for at in range(n_columns)] for start in (0, 1))
    has_header = counts_up or not first[0] or len(first) < width or None in map(_number, first[has_row_labels:])
    return _cut(path, rows, has_header and len(rows) > 1, has_row_labels)


def _cut(path: Path, rows: list[Row], has_header: bool, has_row_labels: bool) -> LabelledMatrix:
    body, n_columns = rows[has_header:], max(len(row.cells) for row in rows) - has_row_labels
    _check_commas(path, body, has_row_labels)
    values = np.array([_numbers(path, row, has_row_labels, n_columns) for row in body])
    row_labels = [row.cells[0] for row in body] if has_row_labels else None
    return LabelledMatrix(values, row_labels, rows[0].cells[-n_columns:] if has_header else None)


def _without_margins(rows: list[Row]) -> list[Row]:
    """Drop titles above the table, and the empty columns that spreadsheets leave to its right."""
    start = next((at for at, row in enumerate(rows) if any(row.cells[1:]) and not row.cells[0].startswith("#")), 0)
    width = max(len(row.cells) - next(at for at, cell in enumerate(row.cells[::-1]) if cell) for row in rows[start:])
    return [Row(row.line, row.cells[:width]) for row in rows[start:]]


def _number(cell: str) -> float | None:
    if cell.lower() in _MISSING:
        return np.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _check_commas(path: Path, body: list[Row], skipped: int) -> None:
    """A comma in a number is a decimal comma, unless other numbers show that it groups thousands."""
    numbers = [cell for row in body for cell in row.cells[skipped:]]
    with_comma = [cell for cell in numbers if "," in cell]
    if with_comma and (any("." in cell for cell in numbers) or _could_all_be_thousands(with_comma)):
        raise InputError(f"{path}: it is unclear what the comma in {with_comma[0]!r} means. Write numbers like 1234.5.")


def _could_all_be_thousands(cells: list[str]) -> bool:
    return all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", cell) for cell in cells)


def _numbers(path: Path, row: Row, skipped: int, n_columns: int) -> Floats:
    cells = row.cells[skipped:]
    if len(cells) != n_columns:
        raise InputError(f"{path}, line {row.line}: {len(cells)} numbers, where other rows have {n_columns}.")
    numbers = list(map(_number, cells))
    if None in numbers:
        raise InputError(f"{path}, line {row.line}: {cells[numbers.index(None)]!r:.40} is not a number.")
    return np.array(numbers)
