"""Text for a terminal, in which users' names and labels stay text."""

from collections.abc import Sequence

import regex
from rich.cells import cell_len

# Control characters, lone surrogates, and the marks that reorder a line.
_ACTIVE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]")


def printable(text: str) -> str:
    """One line, with whatever could act on a terminal spelt out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """Aligned lines. They are never cut to fit the window, which would lose digits."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        for line in lines
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
