"""Accepted and rejected pairs, going back into `align` and `fit`."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_matcher import ENGLISH, FRENCH
from wikimatch import InputError, Matcher
from wikimatch.corpus.decisions import Decisions, as_decisions
from wikimatch.corpus.documents import canonical_id
from wikimatch.report.review.contents import page_contents
from wikimatch.report.spreadsheets import save_table

EXAMPLES = Path(__file__).parents[1] / "examples"
LEFT, RIGHT = ENGLISH[:120], FRENCH[:100]


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


@given(
    st.lists(
        st.text("=+-@'\"07.,;\t\n\x1b\u202eé ی", min_size=1).map(canonical_id).filter(bool), min_size=1, unique=True
    )
)
def test_ids_survive_a_round_trip(tmp_path_factory, ids):
    path = tmp_path_factory.mktemp("pairs") / "pairs.csv"
    save_table(["left", "right"], zip(ids, reversed(ids), strict=True), path)
    assert set(as_decisions(path, ids, ids).accepted) == set(zip(ids, reversed(ids), strict=True))


def test_decisions_as_a_spreadsheet_saves_them(tmp_path):
    (tmp_path / "d.csv").write_text("Checked\nLeft;Right;Decision\n7;a;Yes\n8.0;b;FALSE\n9;c;\n", encoding="utf-16")
    found = as_decisions(tmp_path / "d.csv", ["007", "8", "9"], ["a", "b", "c"])
    assert found == Decisions([("007", "a")], [("8", "b")])
    (tmp_path / "d.csv").write_text("left,right,probability,OK?\n8,b,1,no\n")
    with pytest.raises(InputError, match="Call that column decision"):
        as_decisions(tmp_path / "d.csv", ["8"], ["b"])


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([("a", "007")], "no left document has the id 'a'"),
        ([("7", "a")], "turn it into a number"),
        ([("007", "a"), ("07", "a")], "only one partner"),
        ([("007", "a", True), ("007", "a", False)], "both accepted and rejected"),
        ([("007", "a", "maybe")], "not 'maybe'"),
    ],
)
def test_unclear_decisions_are_refused(pairs, cause):
    with pytest.raises(InputError, match=cause):
        as_decisions(pairs, ["007", "07"], ["a"])


def test_align_keeps_the_accepted_and_never_proposes_the_rejected():
    surest = Matcher().align(LEFT, RIGHT)[0]
    rejected = surest.left, surest.right
    # A copy of a rejected document is no way round the rejection.
    again = Matcher().align([*LEFT, LEFT[surest.left] + " more"], RIGHT, pairs=[(*rejected, False), (110, 50, True)])
    assert (again[0].left, again[0].right, again[0].probability) == (110, 50, 1)
    assert {rejected, (120, surest.right), (50, 50)}.isdisjoint(pairs_of(again))
    assert len(again) > 40


def test_accepted_pairs_teach_languages_that_share_nothing():
    cipher = str.maketrans("abcdefghijklmnopqrstuvwxyz0123456789", "".join(map(chr, range(0x1200, 0x1200 + 36 * 8, 8))))
    left, right = ENGLISH[:400], [text.encode("ascii", "ignore").decode().translate(cipher) for text in ENGLISH[:400]]
    assert len(Matcher().align(left, right)) <= 2
    taught = pairs_of(Matcher().align(left, right, pairs=[(n, n) for n in range(200)]))
    assert sum(i == j >= 200 for i, j in taught) >= 150


def test_a_saved_model_remembers_rejections_whatever_the_ids(tmp_path):
    decisions = [*((n, n) for n in range(60)), (70, 70, "rejected")]
    Matcher().fit(LEFT, RIGHT, pairs=decisions, langs="en,fr").save(tmp_path / "m")
    matcher = Matcher.load(tmp_path / "m")
    assert matcher.models_[0].pairs == 60
    assert [each.candidate for each in matcher.match({"q": RIGHT[70]}, LEFT[70:73], top=2)] in ([1, 2], [2, 1])
    found = pairs_of(matcher.align(RIGHT[60:], LEFT[60:], pairs=[(20, 20), (21, 21)], precision=0.8, learn=True))
    assert (10, 10) not in found
    assert len(found) > 20
    assert (matcher.models_[0].pairs, len(matcher.models_[0].rejections)) == (62, 1)


def test_the_commands_go_round(wikimatch):
    folders = EXAMPLES / "english", EXAMPLES / "french"
    wikimatch("align", *folders, "-o", "pairs.csv", "--save-model", "taught")
    with Path("pairs.csv").open(encoding="utf-8-sig") as stream:
        assert len(list(csv.DictReader(stream))) >= 20
    assert ",tour-eiffel," in wikimatch("match", "taught", folders[0] / "eiffel-tower.txt", folders[1], "--top", 1).out
    assert "trained on 20 pairs" in wikimatch("fit", *folders, "--pairs", EXAMPLES / "decisions.csv", "-o", "m").out
    assert "two outputs" in wikimatch.error("align", *folders, "-o", "x", "--review", "x")
    assert "also an input" in wikimatch.error("align", *folders, "--pairs", "pairs.csv", "-o", "pairs.csv", "--force")


def test_tables_with_no_ids_must_be_equally_long(tmp_path):
    for name, texts in (("a.csv", LEFT), ("b.csv", RIGHT)):
        save_table(["text"], zip(texts), tmp_path / name)
    with pytest.raises(InputError, match="equally long"):
        Matcher().fit(tmp_path / "a.csv", tmp_path / "b.csv")


def test_align_does_not_take_its_own_proposals_for_decisions(wikimatch):
    folders = EXAMPLES / "english", EXAMPLES / "french"
    wikimatch("align", *folders, "-o", "pairs.csv", "--save-model", "model")
    assert "no decision column" in wikimatch.error("align", *folders, "--pairs", "pairs.csv")
    assert wikimatch("align", *folders, "--model", "model", "--langs", "en,fr").out.count("\n") > 20
    assert "as a document next time" in wikimatch.error("align", *folders, "--review", folders[0] / "page.html")
    assert ".csv" in wikimatch.error("align", *folders, "-o", "pairs.xlsx")


def test_decisions_on_numbered_rows_notice_that_rows_have_moved(tmp_path):
    for name, texts in (("en.csv", LEFT[:40]), ("fr.csv", RIGHT[:40]), ("moved.csv", [RIGHT[50], *RIGHT[:40]])):
        save_table(["text"], zip(texts), tmp_path / name)
    pairs = page_contents(Matcher().align(tmp_path / "en.csv", tmp_path / "fr.csv"))["pairs"]
    header = ["left", "right", "probability", "left_title", "right_title", "decision"]
    save_table(header, ([*pair["cells"], "yes"] for pair in pairs), tmp_path / "d.csv")
    again = Matcher().align(tmp_path / "en.csv", tmp_path / "fr.csv", pairs=tmp_path / "d.csv")
    assert len(again.decisions.accepted) == len(pairs) > 0
    with pytest.raises(InputError, match="no longer begins"):
        Matcher().align(tmp_path / "en.csv", tmp_path / "moved.csv", pairs=tmp_path / "d.csv")


def test_a_model_with_landmarks_learns_every_accepted_pair():
    matcher = Matcher(landmarks=60).fit(ENGLISH[200:300], FRENCH[200:300])
    matcher.align(LEFT, RIGHT, pairs=[(n, n) for n in range(30)], learn=True)
    assert matcher.models_[0].pairs == 90


@pytest.mark.parametrize(("column", "word"), [("verdict", "wrong"), ("right?", "no"), ("note", "not the same")])
def test_no_other_column_can_hide_a_rejection(tmp_path, column, word):
    (tmp_path / "d.csv").write_text(f"left,right,{column}\n8,b,{word}\n")
    with pytest.raises(InputError, match="Call that column decision"):
        as_decisions(tmp_path / "d.csv", ["8"], ["b"])
