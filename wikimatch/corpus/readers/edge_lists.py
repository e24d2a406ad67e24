"""Graphs as tables of edges, with or without a header."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.readers.matrix_files import as_number
from wikimatch.corpus.readers.tables import Row, Table, read_rows, under_header
from wikimatch.io.reading_options import current_options
from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError

Edge = tuple[str, str]
_ENDS = ("source", "target"), ("from", "to"), ("src", "dst")
_HEADER_WITHIN_ROWS = 30
_MISSING = "NA"  # as R writes it


def read_edges(path: Path) -> list[Edge]:
    """A row with no target, or with a weight of 0, only names its vertices. Each becomes an edge to itself."""
    table = _table(Source.read(path, current_options()))
    sources, targets = (list(map(cell_id, table.column(name))) for name in _ends(table.header))
    weights = table.column("weight") if "weight" in table.header else [""] * len(sources)
    edges = []
    for row, source, target, weight in zip(table.rows, sources, targets, weights, strict=True):
        if source in ("", _MISSING):
            hint = " If NA is the name of a vertex, rename it." * bool(source)
            raise InputError(f"{table.place(row)}: the source is {source or 'empty'}.{hint}")
        if row is table.rows[-1] and source.lower() == "total" and not target:  # a spreadsheet's sum of the weights
            break
        target = source if target in ("", _MISSING) else target
        edges += [(source, source), (target, target)] if as_number(weight) == 0 else [(source, target)]
    if not edges:
        raise InputError(f"{path} has no edges.")
    return edges


def _ends(header: Sequence[str]) -> Sequence[str]:
    return next((names for names in _ENDS if set(names) <= set(header)), ())


def _header_score(names: Sequence[str]) -> int:
    return len(names) * len(_ends(names))


def _without_comments(rows: list[Row]) -> list[Row]:
    """A vertex may be called #metoo, so such a row is a comment only at the top. So are Matrix Market's sizes."""
    n_above = len(list(takewhile(lambda row: row.cells[0].startswith(("#", "%")), rows)))
    n_above += rows[0].cells[0].startswith("%%MatrixMarket")
    return [row for row in rows[n_above:] if not re.match(r"[#%](?!\w)", row.cells[0])] or rows


def _table(source: Source) -> Table:
    rows = _without_comments(read_rows(source, _header_score))
    first, others = rows[0].cells[:2], {cell for row in rows[1:] for cell in row.cells[:2]}
    has_header = any(_ends([cell.lower() for cell in row.cells]) for row in rows[:_HEADER_WITHIN_ROWS])
    # With no known header, the first row is an edge if it is like the others.
    if has_header or len(first) < 2 or not (others & set(first) or None not in map(as_number, first)):
        return under_header(rows, _header_score, str(source), "the columns source and target")
    header = ["source", "target", "weight"]
    return Table(str(source), header, [Row(line, [*cells, "", ""][:3]) for line, cells in rows])
