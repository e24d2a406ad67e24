"""Rows as CSV that a spreadsheet opens as text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from wikimatch.io.cells import as_cell
from wikimatch.io.files import written_whole


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def save_csv(header: Sequence[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    # Without the byte-order mark, Excel garbles everything that is not ASCII.
    with written_whole(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(header, rows, stream)
