"""What a round of review does to the pairs that nobody has touched."""

from pathlib import Path

import pytest

from tests.alignment.test_decisions import EXAMPLES, LEFT, RIGHT, pairs_of
from tests.samples import running_text
from wikimatch import Matcher
from wikimatch.report.matches import alignment_notes
from wikimatch.report.spreadsheets import save_table

# Openings this short leave many pairs in doubt.
OPENINGS = [[" ".join(text.split()[:12]) for text in side] for side in running_text("wiki-leads-en-fr", ["en", "fr"])]
SIDES = OPENINGS[0][:300], OPENINGS[1][:220] + OPENINGS[1][300:380]


def aligned(rows=None, tmp_path=None):
    if rows:
        save_table(["left", "right", "decision", "probability", "round"], rows, tmp_path / "decisions.csv")
    return Matcher(dictionary="none").align(*SIDES, pairs=rows and tmp_path / "decisions.csv")


def verdicts(pairs, number):
    return [[pair.left, pair.right, str(pair.left == pair.right < 220), pair.probability, number] for pair in pairs]


@pytest.fixture(scope="module")
def first():
    return aligned()


@pytest.mark.parametrize("place", [0, -1])
def test_a_rejection_changes_no_other_pair(first, tmp_path, place):
    rejected = first[place]
    again = aligned([[rejected.left, rejected.right, "rejected", rejected.probability, 1]], tmp_path)
    probabilities = {(pair.left, pair.right): pair.probability for pair in again}
    assert all(probabilities[pair.left, pair.right] == pair.probability for pair in first if pair is not rejected)
    assert pairs_of(first.suggestions) <= pairs_of([*again, *again.suggestions])
    assert [(pair.left, pair.right, pair.links) for pair in again.rejected] == [
        (rejected.left, rejected.right, rejected.links)
    ]


def test_in_every_round_a_shown_pair_returns_or_says_why_it_moved(first, tmp_path):
    shown, rows, n_moved = first, [], 0
    for number in (1, 2, 3):
        undecided = [pair for pair in shown if not pair.accepted]
        decided = [*undecided[:20], *shown.suggestions[:15]]
        rows += verdicts(decided, number)
        again = aligned(rows, tmp_path)
        assert pairs_of(undecided) - pairs_of(decided) - pairs_of(again) == pairs_of(again.moved)
        lost = pairs_of(shown.suggestions) - pairs_of([*decided, *again, *again.suggestions])
        assert len(lost) == again.n_suggestions_displaced
        assert all(pair.moved in " ".join(alignment_notes(again, 0.95)) for pair in again.moved[:10])
        shown, n_moved = again, n_moved + len(again.moved)
    assert n_moved > 0


def test_accepted_pairs_let_no_doubtful_new_pair_in(first):
    again = Matcher(dictionary="none").align(*SIDES, pairs=sorted(pairs_of(first)))
    new = [pair.probability for pair in again if not pair.accepted]
    assert sum(new) >= 0.95 * len(new)
    assert max(pair.probability for pair in again.suggestions) > 0.75


@pytest.mark.parametrize("partner", [len(RIGHT), 110])
def test_pairing_a_duplicate_leaves_the_originals_their_pair(partner):
    left, right = [*LEFT, LEFT[3]], [*RIGHT, RIGHT[3], *["Un tout autre texte, qui ne parle de rien de précis."] * 10]
    before = Matcher().align(left, right)
    [(left_original, [left_copy])] = before.copies[0].items()
    right_original = next(pair.right for pair in before if pair.left == left_original)
    accepted = left_copy, ({3, len(RIGHT)} - {right_original}).pop() if partner == len(RIGHT) else partner
    assert {accepted, (left_original, right_original)} <= pairs_of(Matcher().align(left, right, pairs=[accepted]))


def test_the_command_says_that_the_page_holds_the_texts(wikimatch):
    messages = wikimatch("align", EXAMPLES / "english", EXAMPLES / "french", "--review", "page.html").err
    assert "holds the documents' text" in messages
    assert Path("page.html").exists()
