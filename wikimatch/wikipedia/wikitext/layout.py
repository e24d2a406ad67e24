"""The markup that goes by lines: tables, lists and headings."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

# The first character of a table or heading inside a template, which was hidden from the parser.
_ESCAPED_LINE_MARK = re.compile(r"&#61;(?<=\n&#61;)|&#123;(?=\|)")
_HEADING = re.compile(r"(=++)(.*)=")
_LIST_MARKS = re.compile(r"^(?:[*#:;\s]++|-{4,})")
# What removed templates leave behind, as in "Berlin ( ; ) is".
_EMPTY_BRACKETS = re.compile(r"\([ ,;:،؛]*+\)")
_PUNCTUATION_AFTER_BRACKET = re.compile(r"\([ ,;:،؛]++")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.)،](?!\w))")
_LEFTOVER_BRACKETS = re.compile(r"[\[\]{}]{2,}")
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_WORD_CHARACTER = re.compile(r"\w")


def paragraphs(text: str) -> Iterator[str]:
    """Each paragraph, list item and heading as one line. A heading over nothing is left out."""
    headings: list[tuple[int, str]] = []
    lines = _outside_tables(map(str.strip, _ESCAPED_LINE_MARK.sub(_unescaped, text).split("\n")))
    for line in _running_lines_joined(lines):
        if heading := _HEADING.fullmatch(line):
            level = len(heading[1])
            headings = [*(above for above in headings if above[0] < level), (level, _tidy(heading[2].rstrip("=")))]
        elif _WORD_CHARACTER.search(paragraph := _tidy(_LIST_MARKS.sub("", line))):
            yield from (title for _, title in headings if title)
            headings = []
            yield paragraph


def _running_lines_joined(lines: Iterable[str]) -> Iterator[str]:
    for is_running_text, group in groupby(lines, key=lambda line: bool(line) and line[0] not in "=*#:;-"):
        run = list(group)
        yield from [" ".join(run)] if is_running_text else run


def _outside_tables(lines: Iterable[str]) -> Iterator[str]:
    depth = 0
    for line in lines:
        if line.lstrip(": ").startswith("{|"):
            depth += 1
            yield ""
        elif line.startswith("|}"):
            depth = max(depth - 1, 0)
        elif line.startswith("==") and line.endswith("=="):  # a table that a template closes must end somewhere
            depth = 0
            yield line
        elif not depth and not line.startswith(("|", "!")):  # rows of a table that a template opened
            yield line


def _tidy(line: str) -> str:
    line = _ENTITY.sub(_unescaped, _LEFTOVER_BRACKETS.sub(" ", line))
    line = _PUNCTUATION_AFTER_BRACKET.sub("(", _EMPTY_BRACKETS.sub("", " ".join(line.split())))
    return _SPACE_BEFORE_PUNCTUATION.sub("", " ".join(line.split()))


def _unescaped(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])
