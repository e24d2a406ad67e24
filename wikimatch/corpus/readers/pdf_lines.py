"""The lines of a PDF file's pages, each in reading order. PLAYA gives the glyphs, their places and their characters."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

import regex
from playa.utils import decode_text

# The library reports every oddity of a file, most of which have no bearing on the text.
logging.getLogger("playa").setLevel(logging.CRITICAL)

# These distances are shares of the size of the type.
_MAX_RISE_WITHIN_LINE = 0.6
_MIN_SPACE = 0.17
_MIN_SPACE_BESIDE_DRAWN_ONES = 0.5
_MIN_GUTTER = 1.5
_MAX_OVERPRINT = 0.1
# Text beside other text is a column, and no cell of a table, if its lines have this many characters.
_MIN_CHARACTERS_OF_COLUMN = 20

# A font gives these for a glyph that is only a part of a letter, such as a dot.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\u30fc\uff01-\uff60]")
RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe30-\ufe48\ufe10-\ufe19\ufe70-\ufefc]+")
# A letter stands for each class of Unicode's bidirectional algorithm: letters of either direction, European and
# Arabic digits, and the signs that join two numbers, that join two European numbers, and that end one.
_CLASS_LETTERS = {"L": "L", "R": "R", "AL": "R", "EN": "E", "AN": "A", "CS": "C", "ES": "S", "ET": "T"}
_RUN_OF_LATIN = r"(?:E[ECSNT]*)?L(?:[^RA]*L)?"
# Among Arabic letters a hyphen or a percent sign stands apart from a number. Among Hebrew ones it is a part of it.
_LEFT_TO_RIGHT_IN_ARABIC = re.compile(rf"{_RUN_OF_LATIN}|[EA]+(?:C[EA]+)*")
_LEFT_TO_RIGHT_IN_HEBREW = re.compile(rf"{_RUN_OF_LATIN}|T*[EA]+(?:[CS][EA]+)*T*")
_HEBREW = regex.compile(r"\p{Hebrew}")


@dataclass(slots=True)
class Cluster:
    """A glyph, or several that are one syllable or ligature. Its characters are in reading order."""

    text: str
    left: float
    right: float
    row: float
    size: float


class Line(NamedTuple):
    """A line of text and its place, in points from the bottom left of the page.

    A page that reads from right to left is mirrored, and one that reads downwards is turned. So every line ends at its
    `right`, and the next has a lower `row`.
    """

    text: str
    left: float
    right: float
    row: float
    height: float


def page_lines(page: Any) -> tuple[list[Line], int]:
    """Return a page's lines in reading order, and the number of its glyphs that stand for no known character."""
    clusters = list(_clusters(page))
    n_unknown = sum(_is_unknown(cluster, following) for cluster, following in pairwise(clusters))
    clusters = _upright([cluster for cluster in clusters if cluster.text])
    is_right_to_left = _is_right_to_left("".join(cluster.text for cluster in clusters))
    rows = [[_line(piece, is_right_to_left) for piece in _pieces(row, is_right_to_left)] for row in _rows(clusters)]
    return list(_by_columns([[line for line in row if line.text] for row in rows])), n_unknown


def _is_unknown(cluster: Cluster, following: Cluster) -> bool:
    """Return whether a glyph has a place of its own and no character. One that lies under a letter is a part of it."""
    is_under_letter = following.text and following.left < cluster.right - _MAX_OVERPRINT
    return not cluster.text and cluster.right > cluster.left and not is_under_letter


def _clusters(page: Any) -> Iterator[Cluster]:
    """Yield the glyphs in the file's order. Those that a span of the file spells out together are one cluster."""
    for span, texts in groupby(page.texts, _spelt_out_span):
        glyphs = [_cluster(glyph) for text in texts for glyph in text]
        if span is None:
            yield from glyphs
        elif glyphs and (text := decode_text(span.mark.props["ActualText"]).lstrip("\ufeff")):
            left, right = min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)
            widest = max(glyphs, key=lambda glyph: glyph.right - glyph.left)
            yield Cluster(text, left, right, widest.row, widest.size)


class _Span:
    """Marked content that says what its glyphs spell. Two spans that say the same are still two."""

    def __init__(self, mark: Any) -> None:
        self.mark = mark

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Span) and other.mark is self.mark


def _spelt_out_span(text: Any) -> _Span | None:
    marks = [mark for mark in text.mcstack if isinstance(mark.props.get("ActualText"), bytes | str)]
    return _Span(marks[0]) if marks else None


def _cluster(glyph: Any) -> Cluster:
    (x, y), (width, _) = glyph.origin, glyph.displacement
    text = _CONTROL_CHARACTER.sub("", glyph.text or "")
    if not text.isascii():
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return Cluster(text, min(x, x + width), max(x, x + width), y, max(abs(glyph.size), 1))


def _upright(clusters: list[Cluster]) -> list[Cluster]:
    """Return the clusters of a page that reads downwards as if it had been turned to read from left to right."""
    steps = [(abs(b.left - a.left), a.row - b.row) for a, b in pairwise(clusters)]
    if sum(down > across for across, down in steps) <= 0.75 * len(steps):
        return clusters
    return [Cluster(old.text, -old.row, old.size - old.row, old.left, old.size) for old in clusters]


def _rows(clusters: Sequence[Cluster]) -> Iterator[list[Cluster]]:
    """Yield the runs of clusters that the file draws at about one height."""
    row: list[Cluster] = []
    letters: list[Cluster] = []
    for cluster in clusters:
        # A vowel mark may be raised far above its letter.
        if not unicodedata.category(cluster.text[0]).startswith("M"):
            # Two lines of a table's cell may both be near the height of the cell that began the row.
            if letters and not (_is_level(cluster, letters[0]) and _is_level(cluster, letters[-1])):
                yield row
                row, letters = [], []
            letters.append(cluster)
        row.append(cluster)
    if row:
        yield row


def _is_level(one: Cluster, other: Cluster) -> bool:
    return abs(one.row - other.row) <= _MAX_RISE_WITHIN_LINE * max(one.size, other.size)


def _pieces(row: list[Cluster], is_right_to_left: bool) -> list[list[Cluster]]:
    """Return the parts of a row that wide gaps divide, in reading order. Each goes from left to right, with spaces."""
    # Some programs draw all of a line that is in one font, and then go back for the rest.
    goes_back = any(later.left < earlier.left - earlier.size for earlier, later in pairwise(row))
    if goes_back or RIGHT_TO_LEFT.search("".join(cluster.text for cluster in row)):
        row = sorted(_with_marks_attached(row), key=lambda cluster: cluster.left + cluster.right)
    # Where the file draws its spaces, a small gap is only a badly fitting glyph.
    min_space = _MIN_SPACE_BESIDE_DRAWN_ONES if any(cluster.text == " " for cluster in row) else _MIN_SPACE
    pieces, edge = [[row[0]]], row[0].right
    for previous, cluster in pairwise(row):
        gap = (cluster.left - edge) / cluster.size
        is_overprinted = abs(cluster.left - previous.left) < _MAX_OVERPRINT * (cluster.right - cluster.left)
        if is_overprinted and cluster.text == previous.text:
            continue  # Some programs make bold type by drawing it twice.
        if gap > _MIN_GUTTER:
            pieces.append([])
            edge = cluster.right
        elif gap > min_space and not (_WIDE.match(previous.text) and _WIDE.match(cluster.text)):
            pieces[-1].append(Cluster(" ", edge, cluster.left, cluster.row, cluster.size))
        pieces[-1].append(cluster)
        edge = max(edge, cluster.right)
    return pieces[::-1] if is_right_to_left else pieces


def _with_marks_attached(row: Sequence[Cluster]) -> list[Cluster]:
    """Return the row with each vowel mark as a part of the letter that it stands over."""
    letters = [cluster for cluster in row if unicodedata.category(cluster.text[0]) != "Mn"] or list(row)
    for mark in [cluster for cluster in row if unicodedata.category(cluster.text[0]) == "Mn"][
        : len(row) - len(letters)
    ]:
        bases = [letter for letter in letters if letter.text[0].isalpha()] or letters
        middle = (mark.left + mark.right) / 2
        min(bases, key=lambda base: abs((base.left + base.right) / 2 - middle)).text += mark.text
    return letters


def _line(piece: Sequence[Cluster], is_page_right_to_left: bool) -> Line:
    texts = [cluster.text for cluster in piece]
    text = "".join(texts)
    if RIGHT_TO_LEFT.search(text):
        text = _in_reading_order(texts, is_page_right_to_left or _is_right_to_left(text))
    left, right = min(cluster.left for cluster in piece), max(cluster.right for cluster in piece)
    if is_page_right_to_left:
        left, right = -right, -left
    row, height = median(cluster.row for cluster in piece), median(cluster.size for cluster in piece)
    return Line(re.sub(r"[ \t\r\n]+", " ", text).strip(), left, right, row, height)


def _is_right_to_left(text: str) -> bool:
    """Return whether most words are of such a script. Words are counted, since Latin commands and names are long."""
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    return 5 * sum(bool(RIGHT_TO_LEFT.search(word)) for word in words) > 2 * len(words)


def _in_reading_order(texts: Sequence[str], is_right_to_left: bool) -> str:
    """Undo Unicode's bidirectional algorithm, given the clusters of a line from left to right.

    The line is read from the right, and then each run of Latin letters or digits is turned back.
    """
    classes = "".join(_CLASS_LETTERS.get(unicodedata.bidirectional(text[0]), "N") for text in texts)
    if not is_right_to_left:
        parts, start = [], 0
        for run in re.finditer(r"R(?:[^L]*R)?", classes):
            parts += [*texts[start : run.start()], _in_reading_order(texts[run.start() : run.end()], True)]
            start = run.end()
        return "".join([*parts, *texts[start:]])
    ordered = list(texts[::-1])
    runs = _LEFT_TO_RIGHT_IN_HEBREW if _HEBREW.search("".join(texts)) else _LEFT_TO_RIGHT_IN_ARABIC
    for run in runs.finditer(classes[::-1]):
        ordered[run.start() : run.end()] = ordered[run.start() : run.end()][::-1]
    return "".join(ordered)


def _by_columns(rows: Sequence[Sequence[Line]]) -> Iterator[Line]:
    """Yield the lines in the file's order, but one column after the other where the file draws across them."""
    start = 0
    while start < len(rows):
        columns, end = [[line] for line in rows[start]], start + 1
        while len(columns) > 1 and end < len(rows) and (numbers := _column_numbers(rows[end], columns)):
            for number, line in zip(numbers, rows[end], strict=True):
                columns[number].append(line)
            end += 1
        if len(columns) > 1 and all(map(_is_running_text, columns)):
            yield from (line for column in columns for line in column)
        else:
            yield from (line for row in rows[start:end] for line in row)
        start = end


def _column_numbers(row: Sequence[Line], columns: Sequence[Sequence[Line]]) -> list[int]:
    """Return the column of each line of a row, or nothing if a line crosses a gutter."""
    numbers = []
    for line in row:
        under = [n for n, (top, *_) in enumerate(columns) if line.left < top.right and top.left < line.right]
        if len(under) != 1:
            return []
        numbers += under
    return numbers


def _is_running_text(column: Sequence[Line]) -> bool:
    """Return whether the lines are long, and most go on from the one before. Those of a table's cells do not."""
    n_continuing = sum(not line.text[0].isupper() and not line.text[0].isdigit() for line in column[1:])
    is_wide = median(len(line.text) for line in column) >= _MIN_CHARACTERS_OF_COLUMN
    return is_wide and 2 * n_continuing >= len(column) - 1 > 0
