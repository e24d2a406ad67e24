"""The text of a PDF file: its lines without running heads, joined into paragraphs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import playa
import regex
from playa.exceptions import PDFEncryptionError

from wikimatch.corpus.readers.pdf_lines import RIGHT_TO_LEFT, Line, page_lines
from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn
from wikimatch.words.sentence_ends import ends_sentence

# A header or a footer has at most this many lines.
MAX_HEADER_LINES = 3
# A heading is larger than the body by more than this factor, and a running head is not.
MAX_HEADER_HEIGHT_RATIO = 1.08

# A *spacing* is the vertical distance from one line to the next, as a multiple of the height of a line.
# A wider spacing than this sets a header or a footer apart from the body.
MIN_HEADER_SPACING = 1.5
# Two pieces of text with a smaller spacing are on one row.
MIN_LINE_SPACING = 0.5
DEFAULT_LINE_SPACING = 1.2
# A spacing this many times the usual one divides two paragraphs.
MIN_PARAGRAPH_SPACING_RATIO = 1.25
# If the ratio of two lines' heights is outside this range, they are in different sizes of type.
MIN_HEIGHT_RATIO = 0.88
MAX_HEIGHT_RATIO = 1.14
# The margin beside a line is judged from this many lines before it and after it.
MARGIN_NEIGHBOURS = 2

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}\u3000-\u303f\u30fc\uff01-\uff60]"
_TWO_UNSPACED_CHARACTERS = regex.compile(f"{_UNSPACED}{{2}}")
_NUMBER = re.compile(r"\d{1,9}")
_ROMAN_NUMBER = re.compile(r"\b[ivxlc]+\b")
_LIST_ITEM = re.compile(r"[•◦▪‣—–*\uf0b7]\s")
_MIRRORED_BRACKETS = str.maketrans("()[]«»", ")(][»«")
# This matches a closing bracket at the start of a word, or an opening bracket at the end of one.
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=[\w.%])[(\[«](?!\w)")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
# Programs use these hyphens, and not the one on a keyboard, where they break a word themselves.
_BREAKING_HYPHENS = "\u00ad\u2010"
# A line break stands for a hyphen that may have been typed.
_WORD_ACROSS_LINES = regex.compile(r"(\p{L}*)-\n(\p{L}*)")


def pdf_text(source: Source) -> str:
    """Return the text of a PDF file, with an empty line between paragraphs."""
    try:
        pages, n_scanned, n_unknown = _read_pages(source)
    except InputError:
        raise
    except PDFEncryptionError as error:
        raise InputError(f"{source} is encrypted, and needs a password.") from error
    except Exception as error:  # A damaged file can make the library raise nearly anything.
        raise InputError(f"{source} is damaged, or is not a PDF file.") from error
    if not pages:
        raise InputError(f"{source} is damaged, or is not a PDF file.")
    paragraphs = list(_paragraphs(_without_headers_and_footers(pages)))
    if not paragraphs:
        raise InputError(f"{source} has no text. If it is scanned, run OCR on it first.")
    if n_scanned:
        warn(f"{source} has no text on {n_scanned:,} of its {len(pages):,} pages. If they are scanned, run OCR on it.")
    if n_unknown:
        warn(f"{source} was read without {n_unknown:,} glyphs, since its fonts do not say which characters they are.")
    return "\n\n".join(_with_words_rejoined(paragraphs))


def _read_pages(source: Source) -> tuple[list[list[Line]], int, int]:
    """Return the lines of each page, the number of pages that have only pictures, and that of unknown glyphs."""
    pages = []
    n_characters = n_scanned = n_unknown = 0
    with playa.parse(source.data, space="page") as document:
        for page in document.pages:
            lines, n_unknown_on_page = page_lines(page)
            pages.append(lines)
            n_unknown += n_unknown_on_page
            # A scan may be stamped with a page number, or with a line that says where it came from.
            n_scanned += len(lines) <= 1 and any(
                _covers_most_of(page, image.bbox) or not lines for image in page.images
            )
            n_characters += sum(len(line.text) for line in lines)
            if n_characters > MAX_DOCUMENT_CHARACTERS:
                raise InputError(f"{source} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document.")
    return pages, n_scanned, n_unknown


def _covers_most_of(page: playa.Page, box: Sequence[float] | None) -> bool:
    left, bottom, right, top = box or (0, 0, 0, 0)
    return (right - left) * (top - bottom) > page.width * page.height / 2


def _with_words_rejoined(paragraphs: Sequence[str]) -> list[str]:
    """Remove the hyphens that only broke a word at the end of a line, and keep those that were typed.

    The document's other words show which a hyphen is. Failing that, it is of the kind that most of the others are.
    """
    words = set(_WORD.findall(_WORD_ACROSS_LINES.sub(" ", " ".join(paragraphs)).casefold()))
    broken = [halves for text in paragraphs for halves in _WORD_ACROSS_LINES.findall(text.casefold()) if all(halves)]
    n_whole, n_hyphenated = (sum(hyphen.join(halves) in words for halves in broken) for hyphen in ("", "-"))

    def rejoined(match: regex.Match[str]) -> str:
        first, second = match.groups()
        if not first or not second[:1].islower() or f"{first}-{second}".casefold() in words:
            return f"{first}-{second}"
        are_words = {first.casefold(), second} <= words
        is_broken = f"{first}{second}".casefold() in words or (n_whole > n_hyphenated and not are_words)
        return f"{first}{second}" if is_broken else f"{first}-{second}"

    return [_WORD_ACROSS_LINES.sub(rejoined, text) if "\n" in text else text for text in paragraphs]


def _without_headers_and_footers(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """Return the pages without their running headers and footers, unless that would leave no text at all."""
    heights = [line.height for lines in pages for line in lines for _ in line.text[::10]]
    max_height = MAX_HEADER_HEIGHT_RATIO * median(heights or [0])
    edge_lines_by_page = [{line for line in _edge_lines(lines) if line.height <= max_height} for lines in pages]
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
    """Return the vertical positions at which most lines repeat a line of another page, page numbers aside."""
    lines_by_row: dict[int, list[set[str]]] = defaultdict(list)
    for page, edge_lines in enumerate(edge_lines_by_page):
        for row, text in {(round(line.row), line.text) for line in edge_lines}:
            lines_by_row[row].append(_forms_on_any_page(text, page))
    header_rows = set()
    for row, lines in lines_by_row.items():
        counts = Counter(form for forms in lines for form in forms)
        n_repeated = sum(any(counts[form] > 1 for form in forms) for forms in lines)
        if n_repeated > len(lines) / 2:
            header_rows.add(row)
    return header_rows


def _forms_on_any_page(text: str, page: int) -> set[str]:
    """Return what a running head has in common with its repetitions: its words, and a number that counts the pages."""
    text = _ROMAN_NUMBER.sub("", text)
    words = _NUMBER.sub("", text).strip()
    numbers = [int(number) for number in _NUMBER.findall(text)]
    counting = {f"{words} {place} {number - page}" for place, number in enumerate(numbers)}
    return {text, *counting} if words else {""}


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
        elif line.text[-1] in _BREAKING_HYPHENS:
            parts[-1] = line.text[:-1]
        elif line.text[-1] == "-" and line.text[-2:-1].isalnum():
            parts.append("\n")
        elif not _TWO_UNSPACED_CHARACTERS.match(line.text[-1:] + lines[index + 1].text[:1]):
            parts.append(" ")


def _spacing(line: Line, following: Line) -> float:
    """Return how far the following line is below this one, as a multiple of its height."""
    return (line.row - following.row) / following.height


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
        # These are the cells of a table, or an item's bullet or number and its text.
        return any(map(str.isalpha, line.text[1:]))
    if line.text[-1] in f"-{_BREAKING_HYPHENS}" and following.text[0].isalnum() and line.text[-2:-1].isalnum():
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
    if not RIGHT_TO_LEFT.search(text):
        return text
    return _BACKWARD_BRACKET.sub(lambda bracket: bracket[0].translate(_MIRRORED_BRACKETS), text)
