"""Reading Word documents and Excel workbooks. Their libraries are slow to import, so each is loaded when needed."""

import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import BadZipFile

from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError

# The libraries have no error of their own for a damaged file, and raise any of these.
_ERRORS_OF_DAMAGED_FILE = (
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    zlib.error,
)
# Encrypted Office files begin with these bytes, and so do the formats from before 2007.
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_WORD_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_COMPATIBILITY_NAMESPACE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_PARAGRAPH_TAG = _WORD_NAMESPACE + "p"
# A run is a stretch of text in one format.
_RUN_TAG = _WORD_NAMESPACE + "r"
# These elements repeat text that the document has elsewhere.
_REPEATED_TEXT_TAGS = (
    _COMPATIBILITY_NAMESPACE + "Fallback",  # a second version of a text box, for older programs
    _WORD_NAMESPACE + "moveFrom",  # the old place of text that a tracked change has moved
    _WORD_NAMESPACE + "rt",  # the pronunciation that is printed above a word, as in Japanese
)

# These are openpyxl's codes for the type of a cell. An empty cell has the type of a number.
_NUMBER_TYPE = "n"
_FORMULA_TYPE = "f"
_ERROR_TYPE = "e"
# A number format such as 0000 shows a number with leading zeros.
_ZERO_PADDED_FORMAT = re.compile("00+")


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    """Turn a library's failure to read the file into an `InputError` that names the file and the likely cause."""
    if source.data.startswith(_COMPOUND_FILE_SIGNATURE):
        raise InputError(f"{source} is encrypted, or in a format from before 2007. Save it again with no password.")
    try:
        # The libraries warn about styles that they do not support, which have no bearing on the text.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except _ERRORS_OF_DAMAGED_FILE as error:
        raise InputError(f"{source} is damaged, or is not a {source.suffix} file.") from error


def word_text(source: Source) -> str:
    """Return the text of a Word document's body, with an empty line between paragraphs.

    Tables and text boxes are included. Tracked changes are read as if they had been accepted.
    """
    import docx

    with _reporting_damage(source):
        body = docx.Document(source.zipped()).element.body
    for element in list(body.iter(*_REPEATED_TEXT_TAGS)):
        element.clear()
    # The paragraphs of a text box are nested in another paragraph, so each run goes to the nearest one around it.
    runs_by_paragraph: dict[Any, list[str]] = defaultdict(list)
    for run in body.iter(_RUN_TAG):
        paragraph = next(run.iterancestors(_PARAGRAPH_TAG), None)
        runs_by_paragraph[paragraph].append(run.text)
    texts = ("".join(runs).strip() for runs in runs_by_paragraph.values())
    return "\n\n".join(text for text in texts if text)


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
