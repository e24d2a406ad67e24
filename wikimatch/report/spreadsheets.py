"""Rows as CSV that a spreadsheet opens as text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from wikimatch.files import written_whole
from wikimatch.report.terminal import printable

# A leading apostrophe keeps a formula as text. One that is already there is doubled, so that it can be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def save_csv(header: Sequence[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    # Without the byte-order mark, Excel garbles everything that is not ASCII.
    with written_whole(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(header, rows, stream)


def _as_text(cell: str) -> str:
    return "'" * bool(_FORMULA.match(cell) and not _NUMBER.fullmatch(cell)) + printable(cell)
