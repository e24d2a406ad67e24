"""Documents in a table: one a row, or with a column or a sheet for each language."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Document, RowNumber, canonical_lang, cell_id, is_numbered
from wikimatch.corpus.language_names import names_a_language
from wikimatch.corpus.table_headers import columns_by_lang, could_be_header, id_column, plain_header_score
from wikimatch.corpus.tables import WORKBOOK_SUFFIXES, NotText, Row, column_rows, read_rows, under_header
from wikimatch.io.reading_options import current_options, reading_as
from wikimatch.runtime.errors import InputError

# A title above the table can pass for a header of odd labels, so those are taken only where nothing else is.
_HEADER_TESTS = plain_header_score, could_be_header
_WANTED = "a text column, or a column for each language"
_MANGLED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


def read_table(path: Path) -> list[Document]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES and not current_options().sheet:
        from wikimatch.corpus.workbooks import filled_sheets  # openpyxl is slow to import

        if len(sheets := filled_sheets(path)) > 1 and all(map(names_a_language, sheets)):
            return _sheet_by_sheet(path, sheets)
    return list(_documents(read_rows(path, *_HEADER_TESTS), str(path))[0])


def read_columns(
    columns: Mapping[Any, Sequence[Any]], index: Sequence[Any], name: str
) -> tuple[Iterator[Document], str | None]:
    """With the name of the id column. Without one, the ids are the `index`."""
    return _documents(column_rows(columns), name, list(map(cell_id, index)))


def _sheet_by_sheet(path: Path, sheets: Sequence[str]) -> list[Document]:
    documents = []
    for sheet in sheets:
        with reading_as(sheet=sheet):
            documents += [replace(each, lang=canonical_lang(sheet)) for each in read_table(path)]
    if is_numbered(documents) and len(set(Counter(each.lang for each in documents).values())) > 1:
        raise InputError(f"The sheets of {path} differ in length, so each needs an id column.")
    return documents


def _documents(
    rows: Sequence[Row], name: str, index: Sequence[str] | None = None
) -> tuple[Iterator[Document], str | None]:
    header, below = under_header(rows, _HEADER_TESTS, name, _WANTED)
    body = list(below)
    identifying = id_column(header, lambda column: _identifies(column, header, body), name)
    return _row_documents(header, body, identifying, name, index), identifying


def _identifies(column: str, header: Sequence[str], body: Sequence[Row]) -> bool:
    """A row with nothing in that column and one cell in all is a note. `No` with words under it is Norwegian."""
    at, lang = header.index(column), columns_by_lang(header).get("", {}).get("lang")
    rows = [cells for _, cells in body if cells[at] or sum(map(bool, cells)) > 1]
    keys = {(cells[at], cells[header.index(lang)] if lang else "") for cells in rows if cells[at]}
    if column == "no":
        return all(re.fullmatch(r"\S*\d\S*", key) for key, _ in keys)
    return len(keys) == len(rows)


def _row_documents(
    header: Sequence[str], body: Sequence[Row], identifying: str | None, name: str, index: Sequence[str] | None
) -> Iterator[Document]:
    columns, unit = columns_by_lang(header, identifying), "line" if index is None else "row"
    first_seen: dict[tuple[str, str], int] = {}
    for number, (line, cells) in enumerate(body, start=1):
        row, place = dict(zip(header, cells, strict=True)), f"{name}, {unit} {line}"
        given = cell_id(cells[header.index(identifying)]) if identifying is not None else index[line] if index else None
        for lang, names in columns.items():
            values = {role: row[column] for role, column in names.items()}
            if isinstance(values["text"], NotText):
                raise InputError(f"{place}: {names['text']!r} holds the type {values['text']}, and not text.")
            identifier = RowNumber.of(number, values.get("title") or values["text"]) if given is None else given
            own_lang = lang or canonical_lang(values.get("lang", ""))
            if not values["text"] and (len(columns) > 1 or not identifier or ("lang" in values and not own_lang)):
                continue  # no document in this language, or a note under the table
            if not identifier or (not own_lang and "lang" in values):
                raise InputError(f"{place}: the {'language' if identifier else 'id'} is empty.")
            if (earlier := first_seen.setdefault((identifier, own_lang), line)) != line:
                hint = " A spreadsheet has rounded it: format ids as text." * bool(
                    _MANGLED_NUMBER.fullmatch(identifier)
                )
                raise InputError(f"{place}: the id {identifier!r:.80} repeats that of {unit} {earlier}.{hint}")
            yield Document(
                identifier, own_lang, values["text"], title=values.get("title") or None, url=values.get("url") or None
            )
