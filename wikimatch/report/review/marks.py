"""Where in a text, as it was typed, its normalised evidence words stand."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from wikimatch.words.tokens import normalize, tokenize

# Invisible characters inside a word, like the Persian half-space, do not end it.
_RUN = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\p{Default_Ignorable_Code_Point}--\u200b]*", regex.V1)
_GRAPHEME = regex.compile(r"\X")


class Span(NamedTuple):
    start: int
    end: int
    word: int


def evidence_spans(text: str, words: Sequence[str]) -> list[Span]:
    """In order, and never overlapping. `word` is a position in `words`."""
    wanted = set(words)
    spans: list[Span] = []
    for run in _RUN.finditer(text) if wanted else ():
        if wanted.isdisjoint(tokens := _tokens(run[0])):
            continue
        if len(tokens) == 1:
            spans.append(Span(*run.span(), words.index(tokens[0])))
            continue
        # In unspaced scripts, the tokens overlap. The earlier and longer one keeps what they share.
        done = 0
        for start, end, word in sorted(_within(run[0], wanted.intersection(tokens)), key=lambda s: (s[0], -s[1], s[2])):
            if end > done:
                spans.append(Span(run.start() + max(start, done), run.start() + end, words.index(word)))
                done = end
    return spans


@lru_cache(maxsize=1 << 17)
def _tokens(run: str) -> tuple[str, ...]:
    return tuple(tokenize(run, ""))


def _within(run: str, words: set[str]) -> Iterator[tuple[int, int, str]]:
    """The places of `words` in a run of several tokens."""
    graphemes = [each for each in _GRAPHEME.finditer(run) if _normalized(each[0])]
    pieces = [_normalized(each[0]) for each in graphemes]
    normalized, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    for word in words:
        at = -1
        while (at := normalized.find(word, at + 1)) >= 0:
            first, last = bisect_right(ends, at), bisect_right(ends, at + len(word) - 1)
            # With its neighbours, a part of a longer word is no token.
            if word in _tokens("".join(pieces[max(first - 1, 0) : last + 2])):
                yield graphemes[first].start(), graphemes[last].end(), word


_normalized = lru_cache(maxsize=1 << 14)(normalize)
