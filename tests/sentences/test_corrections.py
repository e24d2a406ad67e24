"""Corrections of sentences, from the decisions file to the rows."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikimatch.corpus.decisions import as_decisions
from wikimatch.corpus.documents import Document
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.beads import Beads
from wikimatch.sentences.corrections import corrected, fingerprint
from wikimatch.sentences.rows import Bitext, SentencePair
from wikimatch.sentences.scoring import Sentences

EXAMPLES = Path(__file__).parents[2] / "examples"
LENGTH = 12
LEFT = [f"Left {number}." for number in range(LENGTH)]
RIGHT = [f"Right {number}." for number in range(LENGTH)]


def name_of(sentences, first, end, kind="unique"):
    padded = ["", *map(fingerprint, sentences), ""]
    return f"{kind}:{first}:{padded[first]}:{'+'.join(padded[first + 1 : end + 1])}:{padded[end + 1]}"


def decisions_of(*rows):
    columns = ["left", "right", "decision", "left_sentences", "right_sentences"]
    table = pd.DataFrame([["a", "b", *row] for row in rows], columns=columns)
    return as_decisions(table, {"a": Document("a", "text")}, {"b": Document("b", "text")})


def applied(left, right, decisions, cuts=()):
    """Apply the decisions to rows that an aligner has cut at the same positions on both sides."""
    rows = []
    for first, end in pairwise([0, *sorted(cuts), None]):
        texts = " ".join(left[first:end]), " ".join(right[first:end])
        positions = tuple(range(len(left))[first:end]), tuple(range(len(right))[first:end])
        rows.append(SentencePair("a", "b", *texts, 0.9, *positions, "paired"))
    sides = [Sentences.of(["\n".join(side)], "en", is_split=True) for side in (left, right)]
    return corrected(rows, decisions, [("a", "b")], Bitext(sides, ["en", "en"], Beads.joined([]), np.empty(0)))


runs = st.integers(0, LENGTH - 3).flatmap(lambda first: st.tuples(st.just(first), st.integers(first + 1, first + 3)))


@given(
    st.lists(st.tuples(st.booleans(), runs, runs), min_size=1, max_size=5),
    st.sets(st.integers(1, LENGTH - 1)),
    st.integers(0, LENGTH),
)
def test_corrections_hold_however_the_aligner_cuts_and_after_an_insertion(corrections, cuts, inserted_at):
    words = {True: "keep sentences", False: "drop sentences"}
    decisions = decisions_of(*((words[keep], name_of(LEFT, *a), name_of(RIGHT, *b)) for keep, a, b in corrections))
    edited = [*LEFT[:inserted_at], "Inserted.", *LEFT[inserted_at:]]
    result = applied(edited, RIGHT, decisions, cuts)

    assert sorted(position for row in result.rows for position in row.left_sentences) == list(range(LENGTH + 1))
    assert sorted(position for row in result.rows for position in row.right_sentences) == list(range(LENGTH))
    expected, taken = set(), set()
    for keep, left_run, right_run in reversed(corrections):
        left, right = LEFT[slice(*left_run)], RIGHT[slice(*right_run)]
        if not left_run[0] < inserted_at < left_run[1] and taken.isdisjoint(left + right):
            taken.update(left + right)
            expected.add((" ".join(left), " ".join(right), "paired" if keep else "dropped"))
    by_person = [row for row in result.rows if row.score == 1 or row.status == "dropped"]
    assert {(row.left_text, row.right_text, row.status) for row in by_person} == expected
    assert len(result.unfitting) == len(corrections) - len(expected)
    # What remains of a row that has lost sentences never passes for the aligner's translation.
    assert all(row.score in (0.9, 1) for row in result.rows if row.status == "paired")


def test_a_repeated_sentence_is_known_by_its_neighbours():
    left = ["One.", "Yes.", "Two.", "Three.", "Yes.", "Four."]
    decisions = decisions_of(("drop sentences", name_of(left, 4, 5, "repeated"), name_of(RIGHT, 0, 1)))
    # The other "Yes." now stands at the position that was corrected.
    rows = applied(["A.", "B.", "C.", *left], RIGHT, decisions).rows
    assert [row.left_sentences for row in rows if row.status == "dropped"] == [(7,)]
    assert applied(["One.", "Yes.", "Two.", "Three.", "Four."], RIGHT, decisions).unfitting == decisions.corrections


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("keep sentences", "3", ""), "left_sentences is '3'"),
        (("drop sentences", "", ""), "needs the columns left_sentences and right_sentences"),
        (("rejected", name_of(LEFT, 0, 1), ""), "a decision on sentences is"),
    ],
)
def test_a_damaged_correction_is_an_error_that_names_the_cause(row, cause):
    with pytest.raises(InputError, match=cause):
        decisions_of(row)


def test_other_readers_pass_over_corrections_and_align_counts_those_that_do_not_fit(wikimatch):
    plain = pd.read_csv(EXAMPLES / "decisions.csv", dtype=str)
    correction = {"left": "gone", "right": "x", "decision": "drop sentences", "left_sentences": name_of(LEFT, 0, 1)}
    pd.concat([plain, pd.DataFrame([correction])]).to_csv("corrected.csv", index=False)
    sides = EXAMPLES / "english", EXAMPLES / "french"
    expected = wikimatch("align", *sides, "--pairs", EXAMPLES / "decisions.csv").out
    assert wikimatch("align", *sides, "--pairs", "corrected.csv").out == expected
    wikimatch("fit", *sides, "--pairs", "corrected.csv", "-o", "reviewed.model")
    output = wikimatch("align", *sides, "--pairs", "corrected.csv", "--sentences", "memory.tmx")
    assert "no longer fit: 1," in " ".join((output.out + output.err).split())
