"""Texts cut into marked pieces, which the two-column view of sentences shows."""

from itertools import groupby
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

# In scripts without spaces, each character is compared alone. The Persian half-space stays inside its word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD_OR_CHARACTER = regex.compile(rf"[[\w\u200c]--[{_UNSPACED}]]+|\X", regex.V1)
_NUMBER = regex.compile(r"(\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,٫٬'’]\d+)*)")
_GROUP_MARK = regex.compile(r"\D(?=\d{3}(?!\d))")


class Piece(NamedTuple):
    """A part of a text, whose mark is "added", "removed", "conflict" or empty."""

    text: str
    mark: str = ""


def changed_words(old: str, new: str) -> list[Piece]:
    """Return the new text with its added words marked, and the removed words where they stood."""
    old_words = _WORD_OR_CHARACTER.findall(old)
    new_words = _WORD_OR_CHARACTER.findall(new)
    opcodes = Indel.opcodes(old_words, new_words)
    steps = []
    for index, step in enumerate(opcodes):
        before = "".join(old_words[step.src_start : step.src_end])
        after = "".join(new_words[step.dest_start : step.dest_end])
        # A lone space between two changed words joins them into one changed phrase.
        is_inner = 0 < index < len(opcodes) - 1
        is_kept = step.tag == "equal" and not (before.isspace() and is_inner)
        steps.append((is_kept, before, after))

    pieces = []
    for is_kept, run in groupby(steps, key=lambda step: step[0]):
        _, befores, afters = zip(*run, strict=True)
        if is_kept:
            pieces.append(Piece("".join(afters)))
        else:
            pieces.append(Piece("".join(befores), "removed"))
            pieces.append(Piece("".join(afters), "added"))
    return [piece for piece in pieces if piece.text]


def unshared_numbers(text: str, counterpart: str) -> list[Piece]:
    """Return the text with those of its numbers marked that the counterpart does not have in any script."""
    their_numbers = {_plain_number(number) for number in _NUMBER.findall(counterpart)}
    pieces = []
    for part in _NUMBER.split(text):
        is_unshared = _NUMBER.fullmatch(part) and _plain_number(part) not in their_numbers
        pieces.append(Piece(part, "conflict" if is_unshared else ""))
    return [piece for piece in pieces if piece.text]


def _plain_number(written: str) -> str:
    """Return a number in ASCII digits, with no marks between thousands and a full stop for any other mark."""
    ungrouped = _GROUP_MARK.sub("", written)
    return "".join(str(int(character)) if character.isdecimal() else "." for character in ungrouped)
