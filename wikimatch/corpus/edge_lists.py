"""Graphs as tables with a `source` and a `target` column."""

from pathlib import Path

from wikimatch.corpus.documents import cell_id
from wikimatch.corpus.tables import read_rows
from wikimatch.errors import InputError

Edge = tuple[str, str]
_COLUMNS = ("source", "target")


def read_edges(path: Path) -> list[Edge]:
    """A row with only a source names a vertex, and becomes an edge to itself."""
    rows = iter(read_rows(path))
    for row in rows:  # any title comes before the header
        if set(header := [cell.lower() for cell in row.cells]) >= set(_COLUMNS):
            break
    else:
        raise InputError(f"{path} has no header with the columns source and target.")
    edges = []
    for line, cells in rows:
        if [cell.lower() for cell in cells] == header:  # files joined with `cat`
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}.")
        source, target = (cell_id("".join(cells[at : at + 1])) for at in map(header.index, _COLUMNS))
        if not source:
            raise InputError(f"{path}, line {line}: the source is empty.")
        edges.append((source, target or source))
    if not edges:
        raise InputError(f"{path} has no edges.")
    return edges
