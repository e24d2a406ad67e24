"""As much of each document as the page has room for, with the places of its evidence words."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import regex

from wikimatch.corpus.documents import Document
from wikimatch.features.text import word_counts
from wikimatch.report.review.marks import evidence_spans
from wikimatch.report.web.assembly import displayable

_MOST_CHARACTERS_IN_ALL = 24_000_000
_SHORTEST_LIMIT, _LONGEST_LIMIT = 300, 20_000
_CHARACTERS_A_WORD = 9

_LAST_WORD = regex.compile(r"(?r)\s\S{0,40}\Z")


class Excerpt(NamedTuple):
    kind: Literal["text", "words"]
    text: str
    cut: bool


def longest_excerpt(documents: Sequence[Document]) -> int:
    """The limit in characters that keeps the whole page small enough for a browser."""
    lengths = np.array([len(each.text or "") or _CHARACTERS_A_WORD * len(each.counts or ()) for each in documents])
    limits = range(_SHORTEST_LIMIT, _LONGEST_LIMIT + 1, 100)
    fitting = bisect_right(limits, _MOST_CHARACTERS_IN_ALL, key=lambda limit: np.minimum(lengths, limit).sum())
    return limits[max(fitting - 1, 0)]


def excerpt(document: Document, limit: int) -> Excerpt:
    """Word counts are shown as their words, from the commonest down."""
    whole = (document.text or "").strip()
    if not whole and document.counts:
        words = " ".join(word for word, _ in word_counts(document).most_common())
        return Excerpt("words", _shortened(words, limit), len(words) > limit)
    return Excerpt("text", displayable(_shortened(whole, limit)), len(whole) > limit)


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    last_word = _LAST_WORD.search(text[: limit + 1])
    return text[: last_word.start() if last_word else limit]


def marks_in(text: str, evidence: Sequence[str]) -> list[int]:
    """A start, an end and a position in `evidence` for each mark, counted as JavaScript counts."""
    marks: list[int] = []
    done = units = 0
    for start, end, word in evidence_spans(text, evidence):
        for position in (start, end):
            units += len(text[done:position].encode("utf-16-le")) // 2
            done = position
            marks.append(units)
        marks.append(word)
    return marks
