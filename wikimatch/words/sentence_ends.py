"""Where a sentence ends, by its punctuation alone, in any script.

The marks that end a sentence are those with Unicode's property Sentence_Terminal.
"""

import re

import numpy as np
import regex


def _all_terminators() -> str:
    """Return every character that has the property Sentence_Terminal. All are in Unicode's first two planes."""
    characters = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return "".join(regex.findall(r"\p{Sentence_Terminal}", characters))


TERMINATORS = _all_terminators()
# Chinese and Japanese put no space after these. The full-width dot is left out, since it also stands inside numbers.
UNSPACED_TERMINATORS = "。！？｡︒︕︖"

# An ellipsis, a colon or a semicolon is as natural a place to end a line as a full stop is.
_LINE_END_MARKS = frozenset(TERMINATORS + "…:;")
_CLOSING_QUOTES_AND_BRACKETS = "\"'»«›‹”“’‘)]）」』"

# `re` is fast on a class of characters from the first plane, and slow on a list of characters beyond it. So the search
# stops at any character beyond that plane, and only there checks the full list.
_FIRST_PLANE_TERMINATORS = "".join(mark for mark in TERMINATORS if mark <= "\uffff")
_SENTENCE_BREAK = re.compile(
    rf"""
    [{_FIRST_PLANE_TERMINATORS}\n\U00010000-\U0010ffff] (?<=[{TERMINATORS}\n])
    (?:
        (?<=[{UNSPACED_TERMINATORS}\n]) \s*
        | (?<!\b\w\.) \s+  # Other marks need a space after them. The dot of an initial, as in "J. Doe", ends nothing.
    )
    """,
    re.VERBOSE,
)


def ends_sentence(line: str) -> bool:
    """Return whether a line stops at the end of a sentence or a clause, perhaps inside quotation marks or brackets."""
    return line.rstrip().rstrip(_CLOSING_QUOTES_AND_BRACKETS + " ")[-1:] in _LINE_END_MARKS


def first_sentences(text: str, count: int) -> list[str]:
    """Return up to `count` sentences from the start of a text, without the marks at which they were cut.

    A line break also ends a sentence. This is fast but rough, since it knows no language's abbreviations.
    """
    return _SENTENCE_BREAK.split(text, count)[:count]
