"""Pairs that a person has accepted or rejected, as the review page writes them or a spreadsheet saves them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from wikimatch.corpus.documents import RowNumber, canonical_id, cell_id
from wikimatch.corpus.tables import read_table
from wikimatch.io.cells import as_cell
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError

_ACCEPTED = {"accepted", "accept", "yes", "y", "true", "1", "ok"}
_REJECTED = {"rejected", "reject", "no", "n", "false", "0"}
_UNDECIDED = {"", "undecided"}
_OUR_COLUMN = re.compile(r"(left|right)(_(title|copies|url|file))?|probability|(shared|associated)_words")


@dataclass(frozen=True)
class Decisions:
    """Pairs of a left and a right id."""

    accepted: list[tuple[Any, Any]] = field(default_factory=list)
    rejected: list[tuple[Any, Any]] = field(default_factory=list)


def as_decisions(
    source: Any,
    left_ids: Sequence[Any],
    right_ids: Sequence[Any],
    *,
    absent_prefixes: Sequence[str | None] = (None, None),
    reviewed: bool = False,
) -> Decisions:
    """From a table or data frame with the columns left, right and perhaps decision, or from such tuples.

    An unknown id is an error, unless it begins with its side's prefix. `reviewed` refuses the bare output of `align`.
    """
    if source is None:
        return Decisions()
    left, right = _IdFinder(left_ids, "left", absent_prefixes[0]), _IdFinder(right_ids, "right", absent_prefixes[1])
    verdicts: dict[tuple[Any, Any], bool] = {}
    for place, first, second, written, labels in _entries(source, reviewed):
        if (word := cell_id(written).lower()) not in _ACCEPTED | _REJECTED | _UNDECIDED:
            raise InputError(f"{place}: a decision is accepted, rejected or blank, not {word!r:.40}.")
        if word not in _UNDECIDED:
            pair = left.find(first, place), right.find(second, place)
            for identifier, label in zip(pair, labels, strict=True):
                if isinstance(identifier, RowNumber) and label and not identifier.fits(label):
                    raise InputError(
                        f"{place}: row {identifier} no longer begins {label!r:.40}. The table has no id column, "
                        "so put its rows back in their order, or number them as they were in a column called id."
                    )
            if verdicts.setdefault(pair, word in _ACCEPTED) != (word in _ACCEPTED):
                raise InputError(f"{place}: the pair {first!r} and {second!r} is both accepted and rejected.")
    accepted, rejected = (sorted((p for p in verdicts if verdicts[p] == wanted), key=str) for wanted in (True, False))
    for side in zip(*accepted, strict=True):
        [(commonest, count)] = Counter(side).most_common(1)
        if count > 1:
            raise InputError(f"{commonest!r} is in {count} accepted pairs, and a document can have only one partner.")
    return Decisions(accepted, rejected)


def _entries(source: Any, reviewed: bool) -> Iterator[tuple[str, Any, Any, Any, Sequence[str]]]:
    """Each pair's place for a message, its ids, its decision and its titles. With no decisions, all are accepted."""
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        table = read_table(source, current_options(), _header_score, "the columns left and right", "The table of pairs")
        name, header, body = table[:3]
        if not _header_score(header):
            raise InputError(f"{name} has no header with the columns left and right.")
        if reviewed and "probability" in header and "decision" not in header:
            raise InputError(
                f"{name} holds proposed pairs with no decision column. "
                "Give the file that the review page downloads, or add that column and fill it in."
            )
        # An unnamed first column is a data frame's index.
        others = [key for at, key in enumerate(header) if not _OUR_COLUMN.fullmatch(key) and (key or at)]
        for row in body:
            cells = dict(zip(header, row.cells, strict=True))
            if "decision" not in cells and (marks := [key for key in others if cells[key]]):
                raise InputError(
                    f"{name} may have decisions under {marks[0]!r}. Call that column decision, or remove it."
                )
            labels = cells.get("left_title", ""), cells.get("right_title", "")
            yield table.place(row), cells["left"], cells["right"], cells.get("decision", "accepted"), labels
        return
    for number, entry in enumerate(source if isinstance(source, Iterable) else [source]):
        if not (isinstance(entry, tuple | list) and len(entry) in (2, 3)):
            raise InputError(f"pairs takes a file, or (left, right) or (left, right, decision), not {entry!r:.60}.")
        yield f"Pair {number}", entry[0], entry[1], entry[2] if len(entry) == 3 else "accepted", ("", "")


def _header_score(names: Sequence[str]) -> int:
    return 2 * len(names) * ({"left", "right"} <= set(names))


class _IdFinder:
    """Finds an id as it is, as our CSV spells it, or as a spreadsheet leaves it, with 007 turned into 7."""

    def __init__(self, ids: Sequence[Any], role: str, absent_prefix: str | None) -> None:
        self._role, self._absent_prefix = role, absent_prefix
        self._exact = {canonical_id(str(each)): each for each in ids}
        self._exact |= {canonical_id(as_cell(str(each))): each for each in ids}
        self._by_number: dict[str, list[Any]] = {}
        for each in ids:
            if (text := str(each)).isdecimal():
                self._by_number.setdefault(text.lstrip("0"), []).append(each)

    def find(self, written: object, place: str) -> Any:
        for text in (canonical_id(str(written)), cell_id(written)):
            if text in self._exact:
                return self._exact[text]
        if text.isdecimal() and len(alike := self._by_number.get(text.lstrip("0"), [])) == 1:
            return alike[0]
        if self._absent_prefix and text.startswith(self._absent_prefix):
            return text
        raise InputError(
            f"{place}: no {self._role} document has the id {text!r:.80}. "
            "Are the sides swapped, or did a spreadsheet turn it into a number or a date?"
        )
