"""The text of a PDF file: its lines from PDFium, less the running heads, joined into paragraphs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
import regex

from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source
from wikimatch.runtime.errors import InputError

_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LEFT_TO_RIGHT_RUN = regex.compile(r"[\p{bc=L}\p{N}](?:[^\p{bc=R}\p{bc=AL}]*[\p{bc=L}\p{N}])?")
_WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー、。，）（]{2}")
_PAGE_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LIST_ITEM = re.compile(r"[•◦▪‣—–*\uf0b7]\s")
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=[\w.])[(\[«](?!\w)")
_SENTENCE_END = tuple(".!?:;؟。！？")
_MIRRORED = str.maketrans("()[]«»", ")(][»«")
_HYPHEN_AT_LINE_END = "\ufffe"  # as PDFium marks one
_EDGE_LINES, _HEAD_CHARACTERS = 3, 12


class Line(NamedTuple):
    """In points, from the page's bottom left. `last_row` is lower than `row` if a hyphen joined several lines."""

    text: str
    left: float
    right: float
    row: float
    last_row: float
    height: float


def pdf_text(source: Source) -> str:
    pages, n_characters = [], 0
    try:
        with closing(pypdfium2.PdfDocument(source.data)) as document:
            for page in document:
                with closing(page), closing(page.get_textpage()) as characters:
                    if (n_characters := n_characters + characters.count_chars()) > MAX_DOCUMENT_CHARACTERS:
                        raise InputError(
                            f"{source} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document."
                        )
                    pages.append(list(_lines(characters)))
    except pypdfium2.PdfiumError as error:
        cause = "is encrypted, and needs a password" if "password" in str(error) else "is damaged, or is not a PDF file"
        raise InputError(f"{source} {cause}.") from error
    if not (text := "\n\n".join(_paragraphs(_without_running_heads(pages)))):
        raise InputError(f"{source} has no text. If it is scanned, run OCR on it first.")
    return text


def _lines(characters: Any) -> Iterator[Line]:
    text = characters.get_text_range()
    if len(text) != characters.count_chars():  # some characters are left out of the text, or take two places
        codes = (pypdfium2.raw.FPDFText_GetUnicode(characters, at) for at in range(characters.count_chars()))
        text = "".join(_HYPHEN_AT_LINE_END if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
    is_right_to_left = 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
    for match in re.finditer(r"\S(?:[^\r\n]*\S)?", text):
        first, last = (characters.get_charbox(at, loose=True) for at in (match.start(), match.end() - 1))
        line, boxes = match[0], [first, last]
        if is_right_to_left and _RIGHT_TO_LEFT.search(line):
            boxes = [characters.get_charbox(at, loose=True) for at in range(*match.span())]
            line = _in_reading_order(line, boxes)
        line = line.replace(_HYPHEN_AT_LINE_END, "").encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        left, right = min(box[0] for box in boxes), max(box[2] for box in boxes)
        left, right = (-right, -left) if is_right_to_left else (left, right)  # so that every line ends at its `right`
        yield Line(" ".join(line.split()), left, right, first[1], last[1], max(first[3] - first[1], 1))


def _in_reading_order(line: str, boxes: Sequence[Sequence[float]]) -> str:
    """By position, from the right. PDFium's own order reverses ligatures, and Latin words with dots between them.

    The letters of a ligature share a box. In nearly all of them, lam comes first.
    """
    order = sorted(range(len(line)), key=lambda at: (-boxes[at][0] - boxes[at][2], line[at] != "ل", -at))
    return _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], "".join(line[at] for at in order))


def _without_running_heads(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """A row at the top or bottom of the pages holds heads if most of its lines begin alike, numbers aside."""
    rows: dict[int, Counter[str]] = defaultdict(Counter)
    edges = []
    for lines in pages:
        by_row = sorted(lines, key=lambda line: line.row)
        edges.append({*_set_apart(by_row), *_set_apart(by_row[::-1])})
        for row, text in {(round(line.row), _PAGE_NUMBER.sub("", line.text)[:_HEAD_CHARACTERS]) for line in edges[-1]}:
            rows[row][text] += 1
    heads = {row for row, texts in rows.items() if 2 * sum(n for n in texts.values() if n > 1) > texts.total()}
    kept = [
        [line for line in lines if line not in edge or round(line.row) not in heads]
        for lines, edge in zip(pages, edges, strict=True)
    ]
    return kept if any(kept) else list(pages)


def _set_apart(lines: Sequence[Line]) -> Sequence[Line]:
    """The first few, if a gap follows them."""
    gaps = (
        at + 1 for at, (a, b) in enumerate(pairwise(lines[: _EDGE_LINES + 1])) if abs(a.row - b.row) > 1.3 * a.height
    )
    return lines[: max(gaps, default=0)]


def _paragraphs(pages: Sequence[Sequence[Line]]) -> Iterator[str]:
    """One ends at a wider gap, at a change of size, or where the next word would have fitted on the line."""
    steps = Counter(round((a.last_row - b.row) / b.height, 1) for lines in pages for a, b in pairwise(lines))
    usual = min((step for step, n in steps.items() if step > 0.5 and 5 * n >= max(steps.values())), default=1.2)
    lines, parts = [line for page in pages for line in page], list[str]()
    for at, (line, following) in enumerate(pairwise(lines + lines[-1:])):
        parts.append(line.text)
        margin = max(each.right for each in lines[max(at - 2, 0) : at + 3] if each.left <= line.right)
        if following is line or _ends_paragraph(line, following, margin, usual):
            yield _with_brackets_facing("".join(parts))
            parts = []
        elif not _WITHOUT_SPACES.match(line.text[-1:] + following.text[:1]):
            parts.append(" ")


def _ends_paragraph(line: Line, following: Line, margin: float, usual_step: float) -> bool:
    letter = (following.right - following.left) / max(len(following.text), 1)
    word = 2 if _WITHOUT_SPACES.match(following.text) else len(following.text.partition(" ")[0]) + 2
    step, ratio = (line.last_row - following.row) / following.height, line.height / following.height
    if abs(step) < 0.5:  # the same row, after a footnote's mark or a change of font
        return False
    room = margin - line.right
    is_short = room > max(word * letter, line.height if line.text.endswith(_SENTENCE_END) else (margin - line.left) / 5)
    return is_short or step > 1.25 * usual_step or not 0.7 < ratio < 1.4 or bool(_LIST_ITEM.match(following.text))


def _with_brackets_facing(text: str) -> str:
    """In text from right to left, some programs store a bracket as it is drawn, and others as it is typed."""
    return (
        _BACKWARD_BRACKET.sub(lambda each: each[0].translate(_MIRRORED), text) if _RIGHT_TO_LEFT.search(text) else text
    )
