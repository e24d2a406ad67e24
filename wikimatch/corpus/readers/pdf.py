"""Reading the text of a PDF file.

PDFium gives the lines of each page. Headers and footers are dropped, and the other lines are joined into paragraphs.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import regex

from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source
from wikimatch.runtime.errors import InputError
from wikimatch.words.sentence_ends import ends_sentence

# A header or a footer has at most this many lines.
MAX_HEADER_LINES = 3
# Two headers are alike if they begin with this many equal characters, not counting page numbers.
HEADER_CHARACTERS_COMPARED = 12

# A *spacing* is the vertical distance from one line to the next, as a multiple of the height of a line.
# A wider spacing than this sets a header or a footer apart from the body.
MIN_HEADER_SPACING = 1.3
# Two pieces of text with a smaller spacing are on one row, as after a footnote's mark or a change of font.
MIN_LINE_SPACING = 0.5
DEFAULT_LINE_SPACING = 1.2
# A spacing this many times the usual one divides two paragraphs.
MIN_PARAGRAPH_SPACING_RATIO = 1.25
# If the ratio of two lines' heights is outside this range, they are in different sizes of type.
MIN_HEIGHT_RATIO = 0.7
MAX_HEIGHT_RATIO = 1.4
# The margin beside a line is judged from this many lines before it and after it.
MARGIN_NEIGHBOURS = 2

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LEFT_TO_RIGHT_RUN = regex.compile(r"[\p{bc=L}\p{N}](?:[^\p{bc=R}\p{bc=AL}]*[\p{bc=L}\p{N}])?")
_TWO_UNSPACED_CHARACTERS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー、。，）（]{2}")
_PAGE_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LIST_ITEM = re.compile(r"[•◦▪‣—–*\uf0b7]\s")
# This matches a closing bracket at the start of a word, or an opening bracket at the end of one.
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=[\w.])[(\[«](?!\w)")
_MIRRORED_BRACKETS = str.maketrans("()[]«»", ")(][»«")
_ARABIC_LAM = "ل"
# PDFium marks a hyphen that breaks a word across lines: with this character in a page's text, and with this code when
# characters are read one by one.
_LINE_END_HYPHEN = "\ufffe"
_LINE_END_HYPHEN_CODE = 2


class Line(NamedTuple):
    """A line of text and its place, in points from the bottom left of the page.

    PDFium gives lines that a hyphen joins as one line, so `row` is the vertical position of the first character and
    `last_row` that of the last. A page that reads from right to left is mirrored, so every line ends at its `right`.
    """

    text: str
    left: float
    right: float
    row: float
    last_row: float
    height: float


def pdf_text(source: Source) -> str:
    """Return the text of a PDF file, with an empty line between paragraphs."""
    try:
        pages = _read_pages(source)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise InputError(f"{source} is encrypted, and needs a password.") from error
        raise InputError(f"{source} is damaged, or is not a PDF file.") from error
    text = "\n\n".join(_paragraphs(_without_headers_and_footers(pages)))
    if not text:
        raise InputError(f"{source} has no text. If it is scanned, run OCR on it first.")
    return text


def _read_pages(source: Source) -> list[list[Line]]:
    """Return the lines of each page, or raise an error as soon as the text is over the limit for a document."""
    pages = []
    n_characters = 0
    with closing(pypdfium2.PdfDocument(source.data)) as document:
        for page in document:
            with closing(page), closing(page.get_textpage()) as text_page:
                n_characters += text_page.count_chars()
                if n_characters > MAX_DOCUMENT_CHARACTERS:
                    raise InputError(
                        f"{source} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document."
                    )
                pages.append(list(_lines(text_page)))
    return pages


def _page_text(text_page: Any) -> str:
    """Return a page's text, with each character at the index by which PDFium knows its box."""
    text: str = text_page.get_text_range()
    if len(text) == text_page.count_chars():
        return text
    # PDFium's text leaves some characters out and gives others two places, so read the characters one by one.
    codes = (pypdfium2.raw.FPDFText_GetUnicode(text_page, index) for index in range(text_page.count_chars()))
    return "".join(
        _LINE_END_HYPHEN if code == _LINE_END_HYPHEN_CODE else chr(min(code, sys.maxunicode)) for code in codes
    )


def _lines(text_page: Any) -> Iterator[Line]:
    """Yield the lines of a page that are not blank, each with its place."""
    page_text = _page_text(text_page)
    is_right_to_left = len(_RIGHT_TO_LEFT.findall(page_text)) > sum(map(str.isalpha, page_text)) / 2
    for match in _LINE.finditer(page_text):
        text = match[0]
        first_box = text_page.get_charbox(match.start(), loose=True)
        last_box = text_page.get_charbox(match.end() - 1, loose=True)
        boxes = [first_box, last_box]
        if is_right_to_left and _RIGHT_TO_LEFT.search(text):
            boxes = [text_page.get_charbox(index, loose=True) for index in range(*match.span())]
            text = _in_reading_order(text, boxes)
        lefts, _, rights, _ = zip(*boxes, strict=True)
        left, right = min(lefts), max(rights)
        if is_right_to_left:
            left, right = -right, -left
        _, row, _, top = first_box
        _, last_row, _, _ = last_box
        yield Line(_cleaned(text), left, right, row, last_row, height=max(top - row, 1))


def _cleaned(text: str) -> str:
    """Return a line with single spaces, without line-end hyphens, and with each surrogate pair as one character."""
    text = text.replace(_LINE_END_HYPHEN, "")
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return " ".join(text.split())


def _in_reading_order(text: str, boxes: Sequence[Sequence[float]]) -> str:
    """Return a right-to-left line in the order in which it is read, given the box of each character.

    PDFium's own order reverses ligatures, and Latin words with dots between them. So the characters are sorted from
    right to left by their place on the page, and then each run of Latin letters or digits is turned back.
    """

    def reading_position(index: int) -> tuple[float, bool, int]:
        left, _, right, _ = boxes[index]
        # The letters of a ligature share one box. In nearly all Arabic ligatures, lam is read first.
        return -(left + right), text[index] != _ARABIC_LAM, -index

    from_the_right = "".join(text[index] for index in sorted(range(len(text)), key=reading_position))
    return _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], from_the_right)


def _without_headers_and_footers(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """Return the pages without their running headers and footers, unless that would leave no text at all."""
    edge_lines_by_page = [_edge_lines(lines) for lines in pages]
    header_rows = _header_rows(edge_lines_by_page)
    bodies = [
        [line for line in lines if not (line in edge_lines and round(line.row) in header_rows)]
        for lines, edge_lines in zip(pages, edge_lines_by_page, strict=True)
    ]
    return bodies if any(bodies) else list(pages)


def _edge_lines(lines: Sequence[Line]) -> set[Line]:
    """Return the few lines at the top and at the bottom of a page that a gap sets apart from the rest."""
    bottom_up = sorted(lines, key=lambda line: line.row)
    return {*_lines_before_gap(bottom_up), *_lines_before_gap(bottom_up[::-1])}


def _lines_before_gap(lines: Sequence[Line]) -> Sequence[Line]:
    """Return the lines up to the last wide gap among the first few, or none if there is no such gap."""
    n_before_gap = 0
    for count, (line, following) in enumerate(pairwise(lines[: MAX_HEADER_LINES + 1]), start=1):
        if abs(line.row - following.row) > MIN_HEADER_SPACING * line.height:
            n_before_gap = count
    return lines[:n_before_gap]


def _header_rows(edge_lines_by_page: Sequence[set[Line]]) -> set[int]:
    """Return the vertical positions at which most lines begin like a line of another page, page numbers aside."""
    beginnings_by_row: dict[int, Counter[str]] = defaultdict(Counter)
    for edge_lines in edge_lines_by_page:
        beginnings_on_page = {
            (round(line.row), _PAGE_NUMBER.sub("", line.text)[:HEADER_CHARACTERS_COMPARED]) for line in edge_lines
        }
        for row, beginning in beginnings_on_page:
            beginnings_by_row[row][beginning] += 1
    header_rows = set()
    for row, beginnings in beginnings_by_row.items():
        n_repeated = sum(count for count in beginnings.values() if count > 1)
        if n_repeated > beginnings.total() / 2:
            header_rows.add(row)
    return header_rows


def _paragraphs(pages: Sequence[Sequence[Line]]) -> Iterator[str]:
    """Yield the text of each paragraph. A paragraph may run on from one page to the next."""
    usual_spacing = _usual_spacing(pages)
    lines = [line for page in pages for line in page]
    parts: list[str] = []
    for index, line in enumerate(lines):
        parts.append(line.text)
        is_last = index == len(lines) - 1
        if is_last or _ends_paragraph(line, lines[index + 1], _right_margin(lines, index), usual_spacing):
            yield _with_brackets_mended("".join(parts))
            parts = []
        elif not _TWO_UNSPACED_CHARACTERS.match(line.text[-1:] + lines[index + 1].text[:1]):
            parts.append(" ")


def _spacing(line: Line, following: Line) -> float:
    """Return how far the following line is below this one, as a multiple of its height."""
    return (line.last_row - following.row) / following.height


def _usual_spacing(pages: Sequence[Sequence[Line]]) -> float:
    """Return the spacing of lines within a paragraph, which is the smallest spacing that is common in the document."""
    counts = Counter(round(_spacing(line, following), 1) for lines in pages for line, following in pairwise(lines))
    min_count = max(counts.values(), default=0) / 5
    common = [spacing for spacing, count in counts.items() if spacing > MIN_LINE_SPACING and count >= min_count]
    return min(common, default=DEFAULT_LINE_SPACING)


def _right_margin(lines: Sequence[Line], index: int) -> float:
    """Return how far right the lines around this one reach, ignoring those of a column further right."""
    neighbours = lines[max(index - MARGIN_NEIGHBOURS, 0) : index + MARGIN_NEIGHBOURS + 1]
    line = lines[index]
    return max((neighbour.right for neighbour in neighbours if neighbour.left <= line.right), default=line.right)


def _ends_paragraph(line: Line, following: Line, margin: float, usual_spacing: float) -> bool:
    """Return whether a paragraph ends here: at a short line, a wide gap, a change of type size or a list item."""
    spacing = _spacing(line, following)
    if abs(spacing) < MIN_LINE_SPACING:
        return False
    return (
        _stops_short(line, following, margin)
        or spacing > MIN_PARAGRAPH_SPACING_RATIO * usual_spacing
        or not MIN_HEIGHT_RATIO < line.height / following.height < MAX_HEIGHT_RATIO
        or bool(_LIST_ITEM.match(following.text))
    )


def _stops_short(line: Line, following: Line, margin: float) -> bool:
    """Return whether a line stops well before the margin, although the next word would have fitted on it."""
    character_width = (following.right - following.left) / max(len(following.text), 1)
    # A script without spaces can break anywhere. Two characters are added as slack, since widths vary.
    next_word = "" if _TWO_UNSPACED_CHARACTERS.match(following.text) else following.text.partition(" ")[0]
    next_word_width = (len(next_word) + 2) * character_width
    # A ragged margin leaves some room on any line, so in the middle of a sentence a fifth of the line must be empty.
    min_room = line.height if ends_sentence(line.text) else (margin - line.left) / 5
    return margin - line.right > max(next_word_width, min_room)


def _with_brackets_mended(text: str) -> str:
    """Return the text with each bracket turned to face the words that it encloses.

    In text that reads from right to left, some programs store a bracket as it is drawn, which mirrors the typed one.
    """
    if not _RIGHT_TO_LEFT.search(text):
        return text
    return _BACKWARD_BRACKET.sub(lambda bracket: bracket[0].translate(_MIRRORED_BRACKETS), text)
