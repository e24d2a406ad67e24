"""Reading Excel workbooks. Their library is slow to import, so it is loaded when needed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wikimatch.corpus.readers.packages import reporting_damage
from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError

# These are openpyxl's codes for the type of a cell. An empty cell has the type of a number.
_NUMBER_TYPE = "n"
_FORMULA_TYPE = "f"
_ERROR_TYPE = "e"
# A number format such as 0000 shows a number with leading zeros.
_ZERO_PADDED_FORMAT = re.compile("00+")


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    # The library warns about styles that it does not support, which have no bearing on the text.
    with reporting_damage(source), warnings.catch_warnings(action="ignore"):
        yield


class Workbook:
    """An Excel workbook. `names` lists all its sheets, and `filled` those that are visible and not empty."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with _reporting_damage(source):
            self._sheets = self._open_sheets(with_formulas=False)
            self.filled = [
                name for name, sheet in self._sheets.items() if sheet.sheet_state == "visible" and _has_values(sheet)
            ]
        self.names = list(self._sheets)

    def rows(self, name: str) -> list[tuple[int, list[Any]]]:
        """Return the number and the values of each row of a sheet that is not empty.

        A formula gives the value that was saved with it. A formula that was saved without a value is an error.
        """
        rows = []
        valueless_cells: set[str] = set()
        with _reporting_damage(self._source):
            for number, cells in enumerate(self._sheets[name].iter_rows(), start=1):
                if values := _row_values(cells):
                    rows.append((number, values))
                valueless_cells.update(cell.coordinate for cell in cells if _is_stored_without_value(cell))
            if valueless_cells:
                self._refuse_formulas(name, valueless_cells)
        return rows

    def _open_sheets(self, *, with_formulas: bool) -> dict[str, Any]:
        """Return the sheets by name. A cell with a formula holds either that formula or its saved value."""
        from openpyxl import load_workbook

        sheets = load_workbook(self._source.zipped(), read_only=True, data_only=not with_formulas).worksheets
        for sheet in sheets:
            # Some programs record the wrong size for a sheet, which would cut off its rows.
            sheet.reset_dimensions()
        return {sheet.title: sheet for sheet in sheets}

    def _refuse_formulas(self, name: str, valueless_cells: set[str]) -> None:
        """Raise an error if any of these cells, which have no saved value, holds a formula."""
        for cells in self._open_sheets(with_formulas=True)[name].iter_rows():
            for cell in cells:
                if cell.data_type == _FORMULA_TYPE and cell.coordinate in valueless_cells:
                    raise InputError(
                        f"{self._source}, cell {cell.coordinate}: the formula has no saved value. "
                        "Open the workbook in a spreadsheet and save it."
                    )


def _has_values(sheet: Any) -> bool:
    """Return whether any cell of a sheet holds something other than nothing or zero."""
    return any(any(_row_values(cells)) for cells in sheet.iter_rows())


def _is_stored_without_value(cell: Any) -> bool:
    """Return whether the file has this cell but no value for it, as for a bare style or an uncalculated formula."""
    # openpyxl fills the places that the file does not mention with a stand-in, which has no `row`.
    return cell.value is None and hasattr(cell, "row") and cell.data_type == _NUMBER_TYPE


def _row_values(cells: Any) -> list[Any]:
    """Return the values of a row's cells, up to the last that is not empty."""
    values = list(map(_cell_value, cells))
    while values and values[-1] is None:
        values.pop()
    return values


def _cell_value(cell: Any) -> Any:
    """Return a cell's value, or None if it is empty or shows an error such as #N/A."""
    from openpyxl.utils.escape import unescape

    if cell.value is None or cell.data_type == _ERROR_TYPE:
        return None
    if isinstance(cell.value, int) and _ZERO_PADDED_FORMAT.fullmatch(cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    if isinstance(cell.value, str):
        return unescape(cell.value).replace("\r\n", "\n")
    return cell.value
