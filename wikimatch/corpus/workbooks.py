"""The one sheet of an Excel workbook that holds the data."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from wikimatch.io.files import reading
from wikimatch.io.limits import MOST_FILE_BYTES, check_size
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.memory import require_memory

_DAMAGE = (BadZipFile, zlib.error, LookupError, SyntaxError, TypeError, ValueError)


def sheet_rows(path: Path) -> list[tuple[int, list[Any]]]:
    """Numbered rows of values. A formula gives the value that was saved with it."""
    with _opened(path) as workbook:
        return list(_rows(_chosen_sheet(workbook, path)))


def filled_sheets(path: Path) -> list[str]:
    with _opened(path) as workbook:
        return _filled(workbook)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with reading(path), path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # about styles
            size = sum(entry.file_size for entry in ZipFile(stream).infolist())
            check_size(path, size, path.stat().st_size, MOST_FILE_BYTES)
            require_memory(3 * size, f"Reading {path}", "Split it.")
            yield load_workbook(stream, read_only=True, data_only=True)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is not a whole .xlsx workbook, or has a password. Save it again.") from error


def _filled(workbook: Any) -> list[str]:
    return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible" and next(_rows(sheet), None)]


def _chosen_sheet(workbook: Any, path: Path) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    filled, wanted = _filled(workbook), current_options().sheet
    if wanted and (named := [name for name in sheets if name.strip().lower() == wanted.strip().lower()]):
        return sheets[named[0]]
    if len(filled) > 1:
        absent = f", and none called {wanted!r}" if wanted else ""
        how = option("reading_as(sheet=...)", "--sheet")
        raise InputError(f"{path} has the sheets {', '.join(filled)}{absent}. Say which to read with {how}.")
    return sheets[filled[0]] if filled else workbook.worksheets[0]


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        values = list(map(_value, cells))
        while values and values[-1] is None:
            values.pop()
        if values:
            yield number, values


def _value(cell: Any) -> Any:
    if cell.value is None or cell.data_type == "e":  # #N/A and its like
        return None
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):  # shown with leading zeros
        return str(cell.value).zfill(len(cell.number_format))
    return unescape(cell.value).replace("\r\n", "\n") if isinstance(cell.value, str) else cell.value
