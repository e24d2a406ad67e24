"""A person's corrections, applied to the rows that the aligner made.

A correction fixes one row: these sentences belong together, and are kept or dropped. The aligner's rows give way to it.
The review page applies the same rules in `sentence_corrections.js`, and a browser test holds the two to one result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from wikimatch.corpus.decisions import Correction, Decisions, SentenceRun
from wikimatch.sentences.beads import LEFT, RIGHT
from wikimatch.sentences.rows import ALONE, DOUBTFUL, DROPPED, PAIRED, REPEATED, Bitext, SentencePair
from wikimatch.sentences.scoring import Sentences

_FINGERPRINT_DIGITS = 8

Positions = tuple[int, ...]


@dataclass
class PairSentences:
    """The sentences of two paired documents, the aligner's rows, and the rows that a person has fixed.

    `spaced` has each side's sentences, each with the space that parts it from the next.
    """

    ids: tuple[Any, Any]
    spaced: Sequence[Sequence[str]]
    aligned: list[SentencePair]
    fixed: list[SentencePair] = field(default_factory=list)

    @cached_property
    def fingerprints(self) -> list[list[str]]:
        """A short hash of each sentence of each side."""
        return [[fingerprint(sentence) for sentence in side] for side in self.spaced]

    def row_of(self, correction: Correction) -> SentencePair | None:
        """Return the row that a correction asks for, or None if its sentences are no longer there."""
        left = _positions_of(correction.runs[LEFT], self.fingerprints[LEFT])
        right = _positions_of(correction.runs[RIGHT], self.fingerprints[RIGHT])
        if left is None or right is None:
            return None
        if not (left and right):
            return self._row(left, right, ALONE)
        if correction.is_kept:
            return self._row(left, right, PAIRED, score=1.0)
        return self._row(left, right, DROPPED)

    def corrected_rows(self) -> list[SentencePair]:
        """Return the fixed rows and what they leave of the aligner's, with every sentence in exactly one row."""
        if not self.fixed:
            return self.aligned
        taken_left = {position for row in self.fixed for position in row.left_sentences}
        taken_right = {position for row in self.fixed for position in row.right_sentences}
        rows = list(self.fixed)
        for row in self.aligned:
            left = tuple(position for position in row.left_sentences if position not in taken_left)
            right = tuple(position for position in row.right_sentences if position not in taken_right)
            if (left, right) == (row.left_sentences, row.right_sentences):
                rows.append(row)
            else:
                rows += self._remains(left, right)
        return _in_reading_order(rows)

    def _remains(self, left: Positions, right: Positions) -> list[SentencePair]:
        """Return rows for what is left of a row that has lost sentences. Nobody has judged it, so it is in doubt."""
        if _is_run(left) and _is_run(right):
            return [self._row(left, right, DOUBTFUL)]
        return [
            *(self._row((position,), (), ALONE) for position in left),
            *(self._row((), (position,), ALONE) for position in right),
        ]

    def _row(self, left: Positions, right: Positions, status: str, score: float = 0.0) -> SentencePair:
        left_text = "".join(self.spaced[LEFT][position] for position in left).strip()
        right_text = "".join(self.spaced[RIGHT][position] for position in right).strip()
        return SentencePair(*self.ids, left_text, right_text, score, left, right, status)


class CorrectedSentences(NamedTuple):
    """The final rows, the pairs of documents that they come from, and the corrections that no longer fit."""

    rows: list[SentencePair]
    pairs: list[PairSentences]
    unfitting: list[Correction]


def corrected(
    rows: Sequence[SentencePair], decisions: Decisions, ids: Sequence[tuple[Any, Any]], bitext: Bitext
) -> CorrectedSentences:
    """Return the aligner's rows with the corrections of `decisions` applied.

    `ids` name the pairs as they were given to `bitext`. Of two corrections of a sentence, the later holds.
    """
    pairs = {
        pair: PairSentences(pair, [_sentences_of(side, number) for side in bitext.sides], [])
        for pair, number in zip(ids, bitext.document_numbers, strict=True)
    }
    for aligned in rows:
        pairs[aligned.left, aligned.right].aligned.append(aligned)

    unfitting: list[Correction] = []
    claimed: set[tuple[Any, int, int]] = set()
    for correction in reversed(decisions.corrections):
        pair = pairs.get(correction.ids)
        row = pair.row_of(correction) if pair else None
        if pair and row and claimed.isdisjoint(_claims(row)):
            claimed.update(_claims(row))
            pair.fixed.append(row)
        else:
            unfitting.insert(0, correction)

    final_rows = [row for pair in pairs.values() for row in pair.corrected_rows()]
    return CorrectedSentences(list(_with_repeats_marked(final_rows)), list(pairs.values()), unfitting)


def correction_notes(sentences: CorrectedSentences) -> list[str]:
    """Return a sentence on how many corrections hold and how many no longer fit, if there are any."""
    n_applied = sum(len(pair.fixed) for pair in sentences.pairs)
    notes = [f"Corrections of sentences applied: {n_applied:,}."] if n_applied else []
    if sentences.unfitting:
        notes.append(
            f"Corrections of sentences that no longer fit: {len(sentences.unfitting):,}, the first at "
            f"{sentences.unfitting[0].place}. Their sentences have changed or were corrected again, or their documents "
            "are not paired. The review page keeps them in its download."
        )
    return notes


def fingerprint(sentence: str) -> str:
    """Return a short hash of a sentence, which the spaces around it do not change."""
    return sha256(sentence.strip().encode()).hexdigest()[:_FINGERPRINT_DIGITS]


def _sentences_of(side: Sentences, document: int) -> list[str]:
    return side.spaced[side.document_starts[document] : side.document_starts[document + 1]]


def _claims(row: SentencePair) -> list[tuple[Any, int, int]]:
    """Return the document, the side and the position of each sentence of a row."""
    return [
        *((row.left, LEFT, position) for position in row.left_sentences),
        *((row.right, RIGHT, position) for position in row.right_sentences),
    ]


def _positions_of(run: SentenceRun | None, fingerprints: list[str]) -> Positions | None:
    """Return where a run of sentences now stands, or None if it is gone or cannot be told from its repetitions."""
    if run is None:
        return ()
    length = len(run.fingerprints)
    padded = ["", *fingerprints, ""]
    n_same_neighbours = {
        start: (padded[start] == run.before) + (padded[start + length + 1] == run.after)
        for start, first in enumerate(fingerprints)
        if first == run.fingerprints[0] and tuple(fingerprints[start : start + length]) == run.fingerprints
    }
    if not n_same_neighbours:
        return None
    most = max(n_same_neighbours.values())
    # A "Yes." among other neighbours is another "Yes.", even if it is the only one left.
    if run.is_repeated and most == 0:
        return None
    starts = [start for start, count in n_same_neighbours.items() if count == most]
    if run.start in starts:
        return tuple(range(run.start, run.start + length))
    if len(starts) == 1:
        return tuple(range(starts[0], starts[0] + length))
    return None


def _is_run(positions: Positions) -> bool:
    return bool(positions) and positions[-1] - positions[0] == len(positions) - 1


def _in_reading_order(rows: Sequence[SentencePair]) -> list[SentencePair]:
    """Return the rows in the order of the left side. A right sentence that is alone follows the one before it."""
    right_only = {row.right_sentences[0]: row for row in rows if not row.left_sentences}
    ordered = []

    def add_right_only_from(position: int) -> None:
        while position in right_only:
            ordered.append(right_only[position])
            position = right_only[position].right_sentences[-1] + 1

    add_right_only_from(0)
    for row in sorted((row for row in rows if row.left_sentences), key=lambda row: row.left_sentences):
        ordered.append(row)
        if row.right_sentences:
            add_right_only_from(row.right_sentences[-1] + 1)
    return ordered


def _with_repeats_marked(rows: Sequence[SentencePair]) -> Iterator[SentencePair]:
    """Yield the rows, with only the first of equal translations `paired`. A correction can change which is first."""
    seen = set()
    for row in rows:
        if row.status in (PAIRED, REPEATED):
            texts = row.left_text, row.right_text
            yield row._replace(status=REPEATED if texts in seen else PAIRED)
            seen.add(texts)
        else:
            yield row
