"""Pairs that a person has accepted or rejected, as the review page writes them or a spreadsheet saves them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from wikimatch.corpus.documents import Document, canonical_id, cell_id
from wikimatch.corpus.readers.matrix_files import as_number
from wikimatch.corpus.readers.tables import read_table
from wikimatch.io.cells import as_cell, printable
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError

_ACCEPTED = {"accepted", "accept", "yes", "y", "true", "1", "ok"}
_REJECTED = {"rejected", "reject", "no", "n", "false", "0"}
_UNDECIDED = {"", "undecided"}
_KEEP_SENTENCES = "keep sentences"
_DROP_SENTENCES = "drop sentences"
_CORRECTION_COLUMNS = "left", "right", "decision", "left_sentences", "right_sentences", "left_text", "right_text"
# It begins with a word and has no space, so that a spreadsheet neither takes it for a number nor cuts it in two.
_SENTENCE_RUN = re.compile(
    r"(?P<kind>unique|repeated):(?P<start>[0-9]{1,9}):(?P<before>[0-9a-f]*):"
    r"(?P<fingerprints>[0-9a-f]+(\+[0-9a-f]+)*):(?P<after>[0-9a-f]*)"
)
_OUR_COLUMN = re.compile(
    r"(left|right)(_(title|copies|url|file))?|probability|round|accepted|why|shared_links|(shared|associated)_words"
)


class Entry(NamedTuple):
    """A row as it was written, with its place for a message."""

    place: str
    ids: tuple[Any, Any]
    decision: Any
    titles: Sequence[str] = ("", "")
    probability: str = ""
    is_typed: bool = False  # into a file, with nothing to show that `align` or the page wrote it
    round: str = ""
    cells: Mapping[str, str] = {}


class SentenceRun(NamedTuple):
    """Consecutive sentences of a document, named so that they can be found after it is edited elsewhere.

    `start` is the position that the first had. `before` and `after` are the fingerprints of the neighbours, which are
    empty at the document's ends. `is_repeated` says that the same sentences also stood elsewhere in the document.
    """

    start: int
    fingerprints: tuple[str, ...]
    before: str
    after: str
    is_repeated: bool


class Correction(NamedTuple):
    """A row of sentences that a person has fixed. It is no verdict on the pair of documents.

    An id is None if its document is no longer there, and a run is None if that side of the row is empty. `cells` has
    the row as it was read, safe for a spreadsheet.
    """

    place: str
    ids: tuple[Any, Any]
    runs: tuple[SentenceRun | None, SentenceRun | None]
    is_kept: bool
    cells: dict[str, str]


@dataclass(frozen=True)
class Decisions:
    """Pairs of a left and a right id.

    `probabilities` are those that the pairs had when they were decided, and `rounds` number the review pages on which
    that was, from 1. `absent` has the rejected rows that name a document which is no longer there. `saved_at` is the
    time of their file. `corrections` are about sentences, and only the aligning of sentences reads them.
    """

    accepted: list[tuple[Any, Any]] = field(default_factory=list)
    rejected: list[tuple[Any, Any]] = field(default_factory=list)
    probabilities: dict[tuple[Any, Any], float] = field(default_factory=dict, compare=False)
    absent: list[Entry] = field(default_factory=list, compare=False)
    saved_at: float | None = field(default=None, compare=False)
    rounds: dict[tuple[Any, Any], int] = field(default_factory=dict, compare=False)
    corrections: list[Correction] = field(default_factory=list, compare=False)

    @property
    def correction_rows(self) -> list[dict[str, str]]:
        """The corrections as they were read, each a cell for every column, for the next download."""
        return [correction.cells for correction in self.corrections]

    @property
    def last_round(self) -> int:
        """The number of the latest review page that these decisions come from, or 0 if they come from none."""
        return max(self.rounds.values(), default=0)

    def before_last_round(self) -> "Decisions":
        """Return the decisions that the latest review page was made from."""

        def is_earlier(pair: tuple[Any, Any]) -> bool:
            return self.rounds.get(pair, 0) < self.last_round

        return replace(
            self,
            accepted=list(filter(is_earlier, self.accepted)),
            rejected=list(filter(is_earlier, self.rejected)),
            probabilities={pair: chance for pair, chance in self.probabilities.items() if is_earlier(pair)},
            rounds={pair: number for pair, number in self.rounds.items() if is_earlier(pair)},
        )

    @property
    def judged(self) -> list[tuple[float, bool]]:
        """Each known probability, and whether its pair was accepted.

        A round with only one kind of verdict is left out. Whoever marks only the wrong pairs, or only the right ones,
        shows nothing about how many there are.
        """
        accepted = set(self.accepted)
        verdicts = [(self.rounds.get(pair, 0), pair in accepted, chance) for pair, chance in self.probabilities.items()]
        kinds = {(number, is_accepted) for number, is_accepted, _ in verdicts}
        return sorted(
            (chance, is_accepted) for number, is_accepted, chance in verdicts if (number, not is_accepted) in kinds
        )


def as_decisions(
    source: Any,
    left: Mapping[Any, Document],
    right: Mapping[Any, Document],
    *,
    absent_prefixes: Sequence[str | None] = (None, None),
    reviewed: bool = False,
) -> Decisions:
    """Read decisions from a table with the columns left, right and perhaps decision, or from such tuples.

    `left` and `right` have the documents by id. An unknown id in an accepted pair is an error, unless it begins with
    its side's prefix. `reviewed` refuses the bare output of `align`.
    """
    if source is None:
        return Decisions()
    finders = _IdFinder(list(left), "left", absent_prefixes[0]), _IdFinder(list(right), "right", absent_prefixes[1])
    verdicts: dict[tuple[Any, Any], bool] = {}
    first_accepted: dict[tuple[int, Any], Entry] = {}
    probabilities, rounds, absent = {}, {}, []
    corrections = []
    for entry in _entries(source, reviewed):
        word = cell_id(entry.decision).lower()
        if _is_correction(entry, word):
            corrections.append(_correction(entry, word, finders))
            continue
        if word not in _ACCEPTED | _REJECTED | _UNDECIDED:
            raise InputError(f"{entry.place}: a decision is accepted, rejected or blank, not {word!r:.40}.")
        if word in _UNDECIDED:
            continue
        if word in _REJECTED and _has_left(entry, finders):
            absent.append(entry)
            continue
        pair = finders[0].find(entry.ids[0], entry.place), finders[1].find(entry.ids[1], entry.place)
        _check_row_numbers([left.get(pair[0]), right.get(pair[1])], entry)
        is_new = pair not in verdicts
        if verdicts.setdefault(pair, word in _ACCEPTED) != (word in _ACCEPTED):
            raise InputError(
                f"{entry.place}: the pair {entry.ids[0]!r} and {entry.ids[1]!r} is both accepted and rejected."
            )
        for side in (0, 1) if word in _ACCEPTED and is_new else ():
            if (earlier := first_accepted.setdefault((side, pair[side]), entry)) is not entry:
                raise InputError(
                    f"{earlier.place} accepts {entry.ids[side]!r} with {earlier.ids[1 - side]!r}, and {entry.place} "
                    f"with {entry.ids[1 - side]!r}. A document can have only one partner."
                )
        if 0 < (chance := as_number(entry.probability) or 0) < 1:
            probabilities[pair] = chance
        # A file with no rounds, whose rows have probabilities, comes from one page.
        if cell_id(entry.round).isdecimal():
            rounds[pair] = int(cell_id(entry.round))
        elif pair in probabilities:
            rounds[pair] = 1
    accepted, rejected = (sorted((p for p in verdicts if verdicts[p] == wanted), key=str) for wanted in (True, False))
    is_file = isinstance(source, str | PathLike) and Path(source).is_file()
    saved_at = Path(source).stat().st_mtime if is_file else None
    return Decisions(accepted, rejected, probabilities, absent, saved_at, rounds, corrections)


def _is_correction(entry: Entry, word: str) -> bool:
    """Return whether a row is about sentences. One that names them must not pass for a verdict on the documents."""
    if word in (_KEEP_SENTENCES, _DROP_SENTENCES):
        return True
    names = [entry.cells.get(column, "") for column in ("left_sentences", "right_sentences")]
    if word not in _UNDECIDED and any(_SENTENCE_RUN.fullmatch(name.strip()) for name in names):
        raise InputError(
            f"{entry.place}: a decision on sentences is {_KEEP_SENTENCES!r}, {_DROP_SENTENCES!r} or blank, "
            f"not {word!r:.40}."
        )
    return False


def _correction(entry: Entry, word: str, finders: Sequence["_IdFinder"]) -> Correction:
    runs = _sentence_run(entry, "left_sentences"), _sentence_run(entry, "right_sentences")
    if not any(runs):
        raise InputError(f"{entry.place}: {word!r} needs the columns left_sentences and right_sentences filled in.")
    ids = finders[0].get(entry.ids[0]), finders[1].get(entry.ids[1])
    cells = {column: _as_read(entry.cells.get(column, "")) for column in _CORRECTION_COLUMNS}
    return Correction(entry.place, ids, runs, word == _KEEP_SENTENCES, cells)


def _sentence_run(entry: Entry, column: str) -> SentenceRun | None:
    """Return the sentences that a cell names, or None if it is empty."""
    cell = entry.cells.get(column, "").strip()
    if not cell:
        return None
    parts = _SENTENCE_RUN.fullmatch(cell)
    if parts is None:
        raise InputError(
            f"{entry.place}: {column} is {cell!r:.40}, which is not how the review page names sentences. "
            "Download the decisions again, or remove the row."
        )
    fingerprints = tuple(parts["fingerprints"].split("+"))
    return SentenceRun(int(parts["start"]), fingerprints, parts["before"], parts["after"], parts["kind"] == "repeated")


def _as_read(cell: str) -> str:
    """Return a cell that is safe to write back. It may have its apostrophe already."""
    return printable(cell) if cell.startswith("'") else as_cell(cell)


def _has_left(entry: Entry, finders: Sequence["_IdFinder"]) -> bool:
    """Whether one of the documents is no longer there, as opposed to the sides being swapped."""
    own, swapped = (
        [finder.get(each) for finder, each in zip(way, entry.ids, strict=True)] for way in (finders, finders[::-1])
    )
    return None in own and None in swapped


def _check_row_numbers(documents: Sequence[Document | None], entry: Entry) -> None:
    """Refuse a row number that may no longer mean the row that was decided on."""
    for document, title in zip(documents, entry.titles, strict=True):
        if document is None or document.row_label is None:
            continue
        if title and not _letters_of(title).startswith(_letters_of(document.row_label)):
            raise InputError(
                f"{entry.place}: row {document.id} no longer begins {title!r:.40}. The table has no id column, "
                "so put its rows back in their order, or number them as they were in a column called id."
            )
        if not title and entry.is_typed:
            raise InputError(
                f"{entry.place}: the table has no id column, so {document.id} could be a spreadsheet's row number, or "
                f"count from the row below the header, where it is {document.row_label!r:.40}. Add an id column to the "
                "table, or give each document's first words under left_title and right_title."
            )


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _entries(source: Any, reviewed: bool) -> Iterator[Entry]:
    """With no decisions, all are accepted."""
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        table = read_table(source, current_options(), _header_score, "the columns left and right", "The table of pairs")
        name, header = table.name, table.header
        if not _header_score(header):
            raise InputError(f"{name} has no header with the columns left and right.")
        if reviewed and "probability" in header and "decision" not in header:
            raise InputError(
                f"{name} holds proposed pairs with no decision column. "
                "Give the file that the review page downloads, or add that column and fill it in."
            )
        # An unnamed first column is a data frame's index.
        others = [key for at, key in enumerate(header) if not _OUR_COLUMN.fullmatch(key) and (key or at)]
        others += ["accepted"] * ("accepted" in header and "probability" not in header)
        for row in table.rows:
            cells = dict(zip(header, row.cells, strict=True))
            if "decision" not in cells and (marks := [key for key in others if cells[key]]):
                raise InputError(
                    f"{name} may have decisions under {marks[0]!r}. Call that column decision, or remove it."
                )
            titles, chance = (cells.get("left_title", ""), cells.get("right_title", "")), cells.get("probability", "")
            ids, decision = (cells["left"], cells["right"]), cells.get("decision", "accepted")
            yield Entry(
                table.place(row),
                ids,
                decision,
                titles,
                chance,
                is_typed=not chance and isinstance(source, str | PathLike),
                round=cells.get("round", ""),
                cells=cells,
            )
        return
    for number, entry in enumerate(source if isinstance(source, Iterable) else [source]):
        if not (isinstance(entry, tuple | list) and len(entry) in (2, 3)):
            raise InputError(f"pairs takes a file, or (left, right) or (left, right, decision), not {entry!r:.60}.")
        yield Entry(f"Pair {number}", (entry[0], entry[1]), entry[2] if len(entry) == 3 else "accepted")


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

    def get(self, written: object) -> Any:
        for text in (canonical_id(str(written)), cell_id(written)):
            if text in self._exact:
                return self._exact[text]
        if text.isdecimal() and len(alike := self._by_number.get(text.lstrip("0"), [])) == 1:
            return alike[0]
        return text if self._absent_prefix and text.startswith(self._absent_prefix) else None

    def find(self, written: object, place: str) -> Any:
        if (found := self.get(written)) is None:
            raise InputError(
                f"{place}: no {self._role} document has the id {cell_id(written)!r:.80}. "
                "Are the sides swapped, or did a spreadsheet turn it into a number or a date?"
            )
        return found
