"""Word documents and Excel workbooks. Their libraries are slow to import, so each is loaded when it is needed."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import BadZipFile

from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError

_DAMAGE = (BadZipFile, EOFError, zlib.error, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the start of an encrypted Office file, and of the formats before 2007
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SECOND_COPIES = (
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
    _WORD + "moveFrom",
    _WORD + "rt",
)


@contextmanager
def _naming_damage(source: Source) -> Iterator[None]:
    if source.data.startswith(_COMPOUND_FILE):
        raise InputError(f"{source} is encrypted, or in a format from before 2007. Save it again with no password.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{source} is damaged, or is not a {source.suffix} file.") from error


def word_text(source: Source) -> str:
    """The paragraphs of the body, with its tables and text boxes. Tracked changes count as accepted."""
    import docx

    with _naming_damage(source):
        body = docx.Document(source.zipped()).element.body
    for copy in list(body.iter(*_SECOND_COPIES)):
        copy.clear()
    runs: dict[Any, list[str]] = {}
    for run in body.iter(_WORD + "r"):
        runs.setdefault(next(run.iterancestors(_WORD + "p"), None), []).append(run.text)
    return "\n\n".join(filter(None, ("".join(each).strip() for each in runs.values())))


class Workbook:
    def __init__(self, source: Source) -> None:
        self._source = source
        with _naming_damage(source):
            self._sheets = self._opened(data_only=True)
            visible = (name for name, sheet in self._sheets.items() if sheet.sheet_state == "visible")
            self.filled = [name for name in visible if any(map(any, map(_values, self._sheets[name].iter_rows())))]
        self.names = list(self._sheets)

    def _opened(self, *, data_only: bool) -> dict[str, Any]:
        from openpyxl import load_workbook

        sheets = load_workbook(self._source.zipped(), read_only=True, data_only=data_only).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        return {sheet.title: sheet for sheet in sheets}

    def rows(self, name: str) -> list[tuple[int, list[Any]]]:
        """Numbered rows of values. A formula gives the value that was saved with it."""
        rows, unsaved = [], set[str]()
        with _naming_damage(self._source):
            for number, cells in enumerate(self._sheets[name].iter_rows(), start=1):
                if values := _values(cells):
                    rows.append((number, values))
                stored = (cell for cell in cells if cell.value is None and hasattr(cell, "row"))
                unsaved.update(cell.coordinate for cell in stored if cell.data_type == "n")
            # Such a cell has a style and nothing else, or a formula that no spreadsheet has worked out.
            for cells in self._opened(data_only=False)[name].iter_rows() if unsaved else ():
                for cell in cells:
                    if cell.data_type == "f" and cell.coordinate in unsaved:
                        raise InputError(
                            f"{self._source}, cell {cell.coordinate}: the formula has no saved value. "
                            "Open the workbook in a spreadsheet and save it."
                        )
        return rows


def _values(cells: Any) -> list[Any]:
    values = list(map(_value, cells))
    while values and values[-1] is None:
        values.pop()
    return values


def _value(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    if cell.value is None or cell.data_type == "e":  # #N/A and its like
        return None
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):  # shown with leading zeros
        return str(cell.value).zfill(len(cell.number_format))
    return unescape(cell.value).replace("\r\n", "\n") if isinstance(cell.value, str) else cell.value
