"""Users' text as it is shown on a terminal or written into a spreadsheet, where it must stay text."""

import re
from collections.abc import Callable

import regex

# Control characters, lone surrogates, and the marks that reorder the rest of a line.
_ACTIVE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_UNSTORABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\ufffe\uffff]")
# A leading apostrophe keeps a formula as text. One that is already there is doubled, so that it can be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def printable(text: str) -> str:
    """Return the text as one line, with whatever could act on a terminal spelt out."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def storable(text: str) -> str:
    """Return the text as one line that any file can hold. Unlike `printable`, it keeps the marks of direction."""
    return _UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def as_cell(text: str, escaped: Callable[[str], str] = printable) -> str:
    """Return the text as a cell of a CSV file, which no spreadsheet will run as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return "'" + escaped(text)
    return escaped(text)
