"""Documents in a table: one a row, or with a column or a sheet for each language."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from wikimatch.corpus.documents import Document, TableRow, as_keys, canonical_lang, cell_id, is_numbered
from wikimatch.corpus.language_tags import names_a_language
from wikimatch.corpus.readers.columns import Columns, columns_of, header_score, how_to_name
from wikimatch.corpus.readers.tables import NotText, Row, Table, chosen_sheet, read_rows, sheet_rows, under_header
from wikimatch.corpus.readers.workbooks import Workbook
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import inform, warn

_MANGLED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


def delimited_documents(source: Source) -> list[Document]:
    rows = read_rows(source, partial(header_score, options=source.options))
    if not source.encoding.lower().startswith(("utf", "ascii")):
        warn(f"{source} is not all in UTF-8, and was read as {source.encoding}.")
    return _under_header(rows, str(source), source.options)


def workbook_documents(source: Source) -> list[Document]:
    workbook, options = Workbook(source), source.options
    if options.sheet or len(workbook.filled) < 2 or not all(map(names_a_language, workbook.filled)):
        return _under_header(sheet_rows(workbook, chosen_sheet(workbook, source)), str(source), options)
    sheets = {
        name: _under_header(sheet_rows(workbook, name), f"{source}, sheet {name}", options) for name in workbook.filled
    }
    first, *others = sheets
    for other in others:
        if is_numbered(sheets[first] + sheets[other]) and len(sheets[first]) != len(sheets[other]):
            raise InputError(f"The sheets of {source} differ in length, so each needs an id column.")
        check_paired_rows(sheets[first], sheets[other], f"the sheets {first} and {other} of {source}")
    return [replace(each, lang=canonical_lang(name)) for name, own in sheets.items() for each in own]


def _under_header(rows: Sequence[Row], name: str, options: ReadingOptions) -> list[Document]:
    if not rows:
        raise InputError(f"{name} is empty.")
    wanted = f"a text column (which {how_to_name('text_column')} can name), or a column for each language"
    return table_documents(under_header(rows, partial(header_score, options=options), name, wanted), options)[0]


def table_documents(
    table: Table, options: ReadingOptions, index: Sequence[str] | None = None
) -> tuple[list[Document], Columns]:
    """Where there is no id column, the ids are the `index`, or else the rows' numbers."""
    columns = columns_of(table, options)
    documents = list(_row_documents(table, columns, index))
    skipped = f" It skipped {table.titles} line{'s' * (table.titles > 1)} above the header." * bool(table.titles)
    inform(f"{table.name}: read {columns}.{skipped}")
    return documents, columns


def _row_documents(table: Table, columns: Columns, index: Sequence[str] | None) -> Iterator[Document]:
    first_seen: dict[tuple[str, str], int] = {}
    used = {own[role] for own in columns.by_lang.values() for role in own}
    others = [(name, at) for at, name in enumerate(table.header) if name not in used and name != columns.ids]
    at_id, previous_end = None if columns.ids is None else table.header.index(columns.ids), None
    for number, row in enumerate(table.rows, start=1):
        cells = dict(zip(table.header, row.cells, strict=True))
        given = cell_id(row.cells[at_id]) if at_id is not None else index[row.line] if index else None
        follows_gap = previous_end is not None and row.line > previous_end + 1
        previous_end = row.line + sum(cell.count("\n") for cell in row.cells)
        for lang, names in columns.by_lang.items():
            values = {role: cells[column] for role, column in names.items()}
            if isinstance(values["text"], NotText):
                raise InputError(
                    f"{table.place(row)}: {names['text']!r} holds the type {values['text']}, and not text."
                )
            identifier = str(number) if given is None else given
            own_lang = lang or canonical_lang(values.get("lang", ""))
            if not values["text"] and (
                len(columns.by_lang) > 1 or not identifier or ("lang" in values and not own_lang)
            ):
                continue  # no document in this language, or a note under the table
            if not identifier or (not own_lang and "lang" in values):
                raise InputError(f"{table.place(row)}: the {'language' if identifier else 'id'} is empty.")
            if (earlier := first_seen.setdefault((identifier, own_lang), row.line)) != row.line:
                hint = (
                    " A spreadsheet has rounded it: format ids as text."
                    if _MANGLED_NUMBER.fullmatch(identifier)
                    else ""
                )
                raise InputError(
                    f"{table.place(row)}: the id {identifier!r:.80} repeats that of {table.unit} {earlier}.{hint}"
                )
            place = None
            if not columns.is_id_stated:
                place = TableRow({name: row.cells[at] for name, at in others}, follows_gap, is_numbered=given is None)
            title, url = (values.get(role) or None for role in ("title", "url"))
            links, references = (_listed(cells, name, lang, columns) for name in ("links", "references"))
            yield Document(
                identifier,
                own_lang,
                values["text"],
                title=title,
                url=url,
                links=links,
                references=references,
                row=place,
            )


def _listed(cells: Mapping[str, str], name: str, lang: str, columns: Columns) -> tuple[str, ...] | None:
    """Return the list in a row's column such as `links` or `links_en`, if it holds one.

    Where a row has several languages, a list that they all shared would only say that they are in one row.
    """
    cell = cells.get(f"{name}_{lang}")
    if cell is None and len(columns.by_lang) == 1:
        cell = cells.get(name)
    return as_keys(cell.content) if isinstance(cell, NotText) else None


def check_paired_rows(first: Iterable[Document], second: Iterable[Document], names: str) -> None:
    """Refuse to pair two tables that state no ids, if anything in them shows that their rows are out of step."""
    first_rows = {document.id: document.row for document in first if document.row}
    second_rows = {document.id: document.row for document in second if document.row}
    pairs = [(row, second_rows[identifier]) for identifier, row in first_rows.items() if identifier in second_rows]
    if not pairs:
        return
    for left_column, right_column in product(pairs[0][0].other_cells, pairs[0][1].other_cells):
        left = [row.other_cells[left_column] for row, _ in pairs]
        right = [row.other_cells[right_column] for _, row in pairs]
        shared = (set(left) & set(right)) - {""}
        are_keys = 2 * len(shared) >= len(pairs) > 1 and _are_distinct(left) and _are_distinct(right)
        is_reordered = left_column == right_column and Counter(left) == Counter(right)
        clashes = [(a, b) for a, b in zip(left, right, strict=True) if a != b and {a, b} & shared]
        if clashes and (are_keys or is_reordered):
            columns = " and ".join(map(repr, dict.fromkeys([left_column, right_column])))
            raise InputError(
                f"The rows of {names} differ in order: under {columns}, "
                f"{clashes[0][0]!r:.40} would be paired with {clashes[0][1]!r:.40}. "
                f"Name the column to join them on with {how_to_name('id_column')}."
            )
    if not any(row.is_numbered for row in pairs[0]):
        return
    gaps = {(left_row.follows_blank_row, right_row.follows_blank_row) for left_row, right_row in pairs}
    if {(True, False), (False, True)} <= gaps:
        raise InputError(
            f"{names} have blank rows in different places, so they need ids: see {how_to_name('id_column')}."
        )
    warn(f"Paired {names} by row, as there is no id column. {how_to_name('id_column')} names one.")


def _are_distinct(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) == len(filled)
