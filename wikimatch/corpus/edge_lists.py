"""Graphs as tables with a `source` and a `target` column."""

from collections.abc import Sequence
from pathlib import Path

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.tables import read_rows, under_header
from wikimatch.runtime.errors import InputError

Edge = tuple[str, str]
_COLUMNS = ("source", "target")


def read_edges(path: Path) -> list[Edge]:
    """A row with only a source names a vertex, and becomes an edge to itself."""
    header, rows = under_header(read_rows(path, _is_header), [_is_header], str(path), "the columns source and target")
    edges = []
    for line, cells in rows:
        source, target = (cell_id(cells[header.index(name)]) for name in _COLUMNS)
        if not source:
            raise InputError(f"{path}, line {line}: the source is empty.")
        edges.append((source, target or source))
    if edges and edges[-1][0].lower() == "total" and not target:  # a spreadsheet's sum of the weights
        edges.pop()
    if not edges:
        raise InputError(f"{path} has no edges.")
    return edges


def _is_header(names: Sequence[str]) -> bool:
    return set(names) >= set(_COLUMNS)
