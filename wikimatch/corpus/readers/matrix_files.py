"""Matrices as .npy files or as tables, with or without labels."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.readers.matrix_labels import only_counts, restored
from wikimatch.corpus.readers.tables import Row, frame_columns, read_rows
from wikimatch.io.files import reading
from wikimatch.io.reading_options import ReadingOptions, current_options
from wikimatch.io.sources import Source
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_NAMES_OF_LABELS = {"", "subject", "participant", "patient", "sample", "name", "label", "no", "no."}
_NAME_OF_IDS = re.compile(r"(?i:(.*[\W_]|subject|participant|patient|sample)?id)|.*[a-z]I[Dd]")
_SUFFIXES = {".csv", ".tsv", ".xlsx", ".npy"}
_OTHER_FORMATS = {".parquet", ".rds", ".rda", ".rdata", ".mat", ".npz", ".xls", ".ods"}


class LabelledMatrix(NamedTuple):
    values: Any
    rows: list[str] | None = None
    columns: list[str] | None = None


def as_labelled(source: Any, name: str, training_labels: Sequence[str] | None = None) -> LabelledMatrix:
    """From a path, a data frame or an array. Of a workbook's sheets, the one called `name` is the default.

    It is square, or else a block of new objects against the `training_labels`. A block's one row may come flat.
    """
    if isinstance(source, str | PathLike):
        source = read_matrix(Path(source), current_options(sheet=current_options().sheet or name), training_labels)
    elif hasattr(source, "columns") and not hasattr(source, "index"):  # Polars, where a column holds the rows' labels
        columns = frame_columns(source)
        labels = next((columns.pop(name) for name in list(columns)[:1] if isinstance(columns[name][0], str)), None)
        is_square = training_labels is None and not only_counts([name.removeprefix("column_") for name in columns])
        values, names = np.array(list(columns.values()), float).T, [name.removeprefix("column_") for name in columns]
        source = LabelledMatrix(values, labels or (names if is_square else None), names)
    elif hasattr(source, "columns"):
        source = LabelledMatrix(np.asarray(source), list(map(str, source.index)), list(map(str, source.columns)))
    elif hasattr(source, "to_frame") and training_labels is not None:
        source = LabelledMatrix(np.asarray(source)[None], [str(source.name or 0)], list(map(str, source.index)))
    else:
        source = LabelledMatrix(source)
    values, rows, columns = source
    if training_labels is not None:
        is_flat = len(getattr(values, "shape", ())) == 1 or (isinstance(values, list) and all(map(np.isscalar, values)))
        return LabelledMatrix(np.atleast_2d(values) if is_flat else values, rows, columns)
    if not (rows and columns):
        return LabelledMatrix(values, rows, columns)
    rows = list(map(cell_id, rows))
    return _with_missing_corner(values, rows, restored(columns, rows))


def as_measurements(source: Any, name: str) -> LabelledMatrix:
    """Return a table with a row for each subject, from a path, a data frame or an array.

    The first column holds the subjects' labels if it is named like ids, or holds anything but numbers.
    """
    if hasattr(source, "columns"):
        columns = {str(key): values for key, values in frame_columns(source).items()}
        first = next(iter(columns), "")
        labels = list(map(str, getattr(source, "index", ()))) or None
        has_text = any(isinstance(value, str) for value in columns.get(first, ()))
        if has_text or (columns and _is_column_of_ids(first, list(map(str, columns[first])))):
            labels = list(map(cell_id, columns.pop(first)))
        _check_no_ids_among(list(columns), f"The table {name}")
        return LabelledMatrix(np.array(list(columns.values()), object).T, labels, list(columns))
    if not isinstance(source, str | PathLike):
        return LabelledMatrix(source)
    path, options = Path(source), current_options(sheet=current_options().sheet or name)
    if path.suffix.lower() in {".npy", *_OTHER_FORMATS}:
        return read_matrix(path, options)
    rows = _without_row_numbers(_without_margins(read_rows(Source.read(path, options))))
    top, last = rows[0].cells, rows[-1].cells
    is_named_id = _is_column_of_ids(top[0], [row.cells[0] for row in rows[1:]])
    has_header = is_named_id or None in map(as_number, top[1:] or top)
    if has_header and len(rows) == 1:
        raise InputError(f"{path} has no rows of numbers.")
    has_text = any(as_number(row.cells[0]) is None for row in rows[has_header:])
    _check_no_ids_among(top[1:], str(path))
    return _cut(path, rows, has_header, has_row_labels=is_named_id or has_text or len(top) < len(last))


def _is_column_of_ids(name: str, cells: Sequence[str]) -> bool:
    """A name such as "sample" or "NO" may also be that of a measurement, which has fractions."""
    has_fractions = any((as_number(cell) or 0) % 1 > 0 for cell in cells)
    return bool(_NAME_OF_IDS.fullmatch(name)) or (name.lower() in _NAMES_OF_LABELS and not has_fractions)


def _check_no_ids_among(columns: Sequence[str], described: str) -> None:
    if names := list(filter(_NAME_OF_IDS.fullmatch, columns)):
        raise InputError(f"{described}: the column {names[0]!r} is no measurement. Make it the first, or drop it.")


def _with_missing_corner(values: Any, rows: list[str], columns: list[str]) -> LabelledMatrix:
    """A triangle with no diagonal, as R prints a `dist`, lacks the first object's row and the last one's column."""
    if len(rows) > 1 and rows[:-1] == columns[1:] and rows[-1] != columns[0]:
        labels, margins = [columns[0], *rows], ((1, 0), (0, 1))
    elif len(rows) > 1 and rows[1:] == columns[:-1] and rows[0] != columns[-1]:
        labels, margins = [rows[0], *columns], ((0, 1), (1, 0))
    else:
        return LabelledMatrix(values, rows, columns)
    return LabelledMatrix(np.pad(values.astype(float), margins, constant_values=np.nan), labels, labels)


def read_matrix(path: Path, options: ReadingOptions, training_labels: Sequence[str] | None = None) -> LabelledMatrix:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"Cannot read {path}: matrices come as .csv, .xlsx or .npy. In R: write.csv(as.matrix(d), file)"
        )
    if path.suffix.lower() != ".npy":
        rows = _without_count(read_rows(Source.read(path, options)))
        if training_labels is not None:
            return _from_wide_table(path, _without_row_numbers(_without_margins(rows)), training_labels)
        return (
            _from_condensed(path, rows)
            or _from_triangle(path, rows)
            or _from_square_table(path, _without_row_numbers(_without_margins(rows)))
        )
    with reading(path):
        try:
            return LabelledMatrix(np.load(path, mmap_mode="r", allow_pickle=False))
        except ValueError as error:
            raise InputError(f"{path} is not a whole .npy file of numbers.") from error


def is_square_matrix(path: Path) -> bool:
    if path.suffix.lower() not in _SUFFIXES:
        return False
    try:
        shape = read_matrix(path, current_options()).values.shape
    except InputError:
        return False
    return len(shape) == 2 and shape[0] == shape[1] > 1


def _from_square_table(path: Path, rows: list[Row]) -> LabelledMatrix:
    first, width = rows[0].cells, max(len(row.cells) for row in rows)
    corner_is_label = as_number(first[0]) is None or not first[0]
    # Numbers can be labels too, and then only the shape or the corner shows it.
    has_header = len(rows) == width + 1 or len(first) == width - 1 or (corner_is_label and len(rows) >= width)
    has_header |= set(map(as_number, first[1:])) == {None}
    body = rows[has_header:]
    if not body:
        raise InputError(f"{path} has no rows of numbers.")
    has_row_labels = width == len(body) + 1 or all(as_number(row.cells[0]) is None for row in body)
    if not has_header and has_row_labels and as_number(first[0]) == 0 and as_number(first[1]) != 0:
        has_row_labels = False  # a matrix with a row too few
    values, row_labels, column_labels = _cut(path, rows, has_header, has_row_labels)
    return LabelledMatrix(values, row_labels or column_labels, column_labels or row_labels)


def _from_wide_table(path: Path, rows: list[Row], labels: Sequence[str]) -> LabelledMatrix:
    first, last, known = rows[0].cells, rows[-1].cells, set(labels)
    names = restored(first, labels)
    # Numbers can be labels too, and a row of dissimilarities is seldom so many different known ones.
    is_labels = len(set(names)) == len(names) < 2 * len(known.intersection(names))
    has_corner = (
        not first[0] or len(first) < len(last) or (is_labels and names[0] not in known and not only_counts(first))
    )
    has_row_labels = has_corner or len(last) == len(labels) + 1 or as_number(last[0]) is None
    heads = first[has_row_labels:]
    has_header = has_corner or is_labels or only_counts(heads) or None in map(as_number, heads)
    if has_header and len(rows) == 1:
        raise InputError(f"{path} has no rows of numbers.")
    return _cut(path, rows, has_header, has_row_labels)


def _without_count(rows: list[Row]) -> list[Row]:
    """PHYLIP's first line is the number of objects."""
    is_count = _trimmed(rows[0].cells) == [str(len(rows) - 1)] and len(rows) > 2 and len(_trimmed(rows[2].cells)) > 1
    return rows[1:] if is_count and as_number(rows[1].cells[0]) is None else rows


def _from_condensed(path: Path, rows: list[Row]) -> LabelledMatrix | None:
    """SciPy's condensed form, as one column or one row of numbers."""
    if len(rows) > 1 and any(len(_trimmed(row.cells)) > 1 for row in rows):
        return None
    cells = [cell for row in rows for cell in _trimmed(row.cells)]
    numbers = list(map(as_number, cells[as_number(cells[0]) is None :]))  # the column may have a name
    return LabelledMatrix(np.array(numbers)) if len(numbers) > 2 and None not in numbers else None


def _from_triangle(path: Path, rows: list[Row]) -> LabelledMatrix | None:
    """Rows that each hold one number more than the last, or one less, with or without the diagonal."""
    rows = [Row(line, _trimmed(cells)) for line, cells in rows]
    steps = np.diff([len(row.cells) for row in rows]).tolist()
    if len(rows) < 3 or steps[-1] not in (1, -1):
        return None
    start = max((at + 1 for at, step in enumerate(steps) if step != steps[-1]), default=0)
    above, body, is_lower = rows[:start], rows[start:], steps[-1] == 1
    if not is_lower and not body[0].cells[0]:
        return None
    header = next((row.cells for row in above[::-1] if not _is_title(row.cells)), None)
    shortest = body[0 if is_lower else -1].cells
    has_labels = len(shortest) == 2 or as_number(shortest[0]) is None
    if len(body) < 3 or len(shortest) > 2 or sum(not _is_title(row.cells) for row in above) > 1:
        return None
    _check_commas(path, body, has_labels)
    triangle = [_numbers(path, row, has_labels, len(row.cells) - has_labels) for row in body]
    labels, names = [row.cells[0] for row in body] if has_labels else None, header and list(filter(None, header))
    # A diagonal is constant. Where it is not 0, the check of the matrix says what is wrong.
    has_diagonal = len(shortest) > has_labels and len({own[-1 if is_lower else 0] for own in triangle}) == 1
    n = len(body) + (len(shortest) > has_labels and not has_diagonal)
    if labels and n > len(labels):  # only the header names the object that has no row
        if not names or len(names) < len(labels):
            raise InputError(f"{path} is a triangle with no diagonal, and nothing names the object that has no row.")
        [extra] = [name for name in restored(names, labels)[-len(labels) - 1 :] if name not in labels][-1:] or [""]
        labels = [extra, *labels] if is_lower else [*labels, extra]
    values, cells = np.full((n, n), np.nan), np.concatenate(triangle)
    values[(np.tril_indices if is_lower else np.triu_indices)(n, 0 if has_diagonal else -steps[-1])] = cells
    labels = labels or (names[-n:] if names and len(names) >= n else None)
    return LabelledMatrix(values, labels, labels)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(at + 1 for at, cell in enumerate(cells) if cell)]


def _cut(path: Path, rows: list[Row], has_header: bool, has_row_labels: bool) -> LabelledMatrix:
    body, n_columns = rows[has_header:], max(len(row.cells) for row in rows) - has_row_labels
    _check_commas(path, body, has_row_labels)
    values = np.array([_numbers(path, row, has_row_labels, n_columns) for row in body])
    row_labels = [row.cells[0] for row in body] if has_row_labels else None
    return LabelledMatrix(values, row_labels, rows[0].cells[-n_columns:] if has_header else None)


def _without_margins(rows: list[Row]) -> list[Row]:
    """Drop titles above the table, a total below it, and the empty columns that spreadsheets leave to its right."""
    last = rows[-1].cells[0]
    if last.lower() == "total" and len(rows) > 2 and not any(last in row.cells for row in rows[:-1]):
        rows = rows[:-1]
    start = next((at for at, row in enumerate(rows) if not _is_title(row.cells)), 0)
    width = max(len(row.cells) - next(at for at, cell in enumerate(row.cells[::-1]) if cell) for row in rows[start:])
    return [Row(row.line, row.cells[:width]) for row in rows[start:]]


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """R and pandas write them in front of a data frame's own column of ids."""
    header, *body = (row.cells for row in rows)
    if header[0] or not body or min(map(len, (header, *body))) < 3:
        return rows
    has_ids = _NAME_OF_IDS.fullmatch(header[1]) or all(as_number(cells[1]) is None for cells in body)
    return [Row(line, cells[1:]) for line, cells in rows] if has_ids else rows


def _is_title(cells: list[str]) -> bool:
    """A lone 0 is the tip of a triangle."""
    return cells[0].startswith("#") or not (any(cells[1:]) or as_number(cells[0]) == 0)


def as_number(cell: str) -> float | None:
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
    numbers = list(map(as_number, cells))
    if None in numbers:
        raise InputError(
            f"{path}, line {row.line}: {cells[numbers.index(None)]!r:.40} is not a number. "
            "Only the first row and the first column may hold labels."
        )
    return np.array(numbers)
