"""Accepted and rejected pairs, going back into `align` and `fit`."""

import csv
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import running_text
from tests.test_matcher import ENGLISH, FRENCH
from wikimatch import Document, InputError, Matcher
from wikimatch.alignment.classifier import recalibrated
from wikimatch.corpus import decisions as decisions_file
from wikimatch.corpus.decisions import Decisions
from wikimatch.corpus.documents import canonical_id
from wikimatch.report.review.contents import page_contents
from wikimatch.report.spreadsheets import save_table

EXAMPLES = Path(__file__).parents[2] / "examples"
LEFT, RIGHT = ENGLISH[:120], FRENCH[:100]


def as_decisions(source, left_ids, right_ids):
    sides = ({identifier: Document(identifier, "") for identifier in ids} for ids in (left_ids, right_ids))
    return decisions_file.as_decisions(source, *sides)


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
    assert (matcher.models_[0].pairs, len(matcher.models_[0].rejections.identities)) == (62, 1)


def test_the_commands_go_round(wikimatch):
    folders = EXAMPLES / "english", EXAMPLES / "french"
    wikimatch("align", *folders, "-o", "pairs.csv", "--save-model", "taught")
    with Path("pairs.csv").open(encoding="utf-8-sig") as stream:
        assert len(list(csv.DictReader(stream))) >= 20
    assert ",tour-eiffel," in wikimatch("match", "taught", folders[0] / "eiffel-tower.txt", folders[1], "--top", 1).out
    assert "trained on 20 pairs" in wikimatch("fit", *folders, "--pairs", EXAMPLES / "decisions.csv", "-o", "m").out
    assert "two outputs" in wikimatch.error("align", *folders, "-o", "x.csv", "--unmatched", "x.csv")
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
    assert ".csv" in wikimatch.error("align", *folders, "-o", "pairs.ods")


def test_decisions_on_numbered_rows_notice_that_rows_have_moved(tmp_path):
    for name, texts in (("en.csv", LEFT[:40]), ("fr.csv", RIGHT[:40]), ("moved.csv", [RIGHT[50], *RIGHT[:40]])):
        save_table(["text"], zip(texts), tmp_path / name)
    contents = page_contents(Matcher().align(tmp_path / "en.csv", tmp_path / "fr.csv"))
    pairs = [
        [side[at]["cells"] for side, at in zip(contents["sides"], pair["ends"], strict=True)]
        for pair in contents["pairs"]
    ]
    header = ["left", "right", "left_title", "right_title", "decision"]
    save_table(header, ([left[0], right[0], left[1], right[1], "yes"] for left, right in pairs), tmp_path / "d.csv")
    save_table(["left", "right"], [[5, 5]], tmp_path / "typed.csv")
    with pytest.raises(InputError, match="could be a spreadsheet's row number"):
        Matcher().align(tmp_path / "en.csv", tmp_path / "fr.csv", pairs=tmp_path / "typed.csv")
    again = Matcher().align(tmp_path / "en.csv", tmp_path / "fr.csv", pairs=tmp_path / "d.csv")
    assert len(again.decisions.accepted) == len(pairs) > 0
    with pytest.raises(InputError, match="no longer begins"):
        Matcher().align(tmp_path / "en.csv", tmp_path / "moved.csv", pairs=tmp_path / "d.csv")


def test_one_document_in_two_pairs_names_both_lines(tmp_path):
    (tmp_path / "d.csv").write_text("left,right\na,x\nb,y\na,z\n")
    with pytest.raises(InputError, match=r"d\.csv, line 2 accepts 'a' with 'x', and .*line 4 with 'z'"):
        as_decisions(tmp_path / "d.csv", "ab", "xyz")


def test_a_rejected_document_may_leave_the_collection():
    found = as_decisions([("a", "x"), ("gone", "y", False)], "ab", "xy")
    assert (found.accepted, [each.ids for each in found.absent]) == ([("a", "x")], [("gone", "y")])
    with pytest.raises(InputError, match="sides swapped"):
        as_decisions([("x", "a", False)], "ab", "xy")


def test_undecided_pairs_return_and_new_ones_are_still_proposed():
    sides = running_text("wiki-leads-en-fr", ["en", "fr"])
    left, right = ([" ".join(text.split()[:14]) for text in side] for side in sides)
    align = partial(Matcher(dictionary="none").align, left, right)
    first = align()
    undecided = {(pair.left, pair.right) for pair in first if pair.probability < 0.95 and pair.left == pair.right}
    again = align(pairs=[(pair.left, pair.right) for pair in first if pair.probability >= 0.95])
    assert len(undecided & pairs_of(again)) >= 0.8 * len(undecided) > 10
    last = align(pairs=[(pair.left, pair.right, pair.left == pair.right) for pair in first])
    # The new pairs that are left fall short of the precision by themselves, so they are proposed as suggestions.
    assert sum(pair.left == pair.right and pair.probability > 0.5 for pair in last.suggestions) > 10
    assert last.estimated_partners >= 0.97 * first.estimated_partners


def test_verdicts_shift_the_probabilities_but_acceptances_alone_raise_none():
    chances = np.array([0.5, 0.9])
    assert (recalibrated(chances, [(0.9, False)] * 20) < chances - 0.1).all()
    assert (recalibrated(chances, [(0.3, True)] * 40 + [(0.3, False)] * 5) > chances + 0.04).all()
    assert recalibrated(chances, [(0.3, True)] * 40) == pytest.approx(chances)


def test_a_copy_that_is_paired_leaves_its_group():
    left = [*LEFT, LEFT[3] + " (Newswire)"]
    assert Matcher().align(left, RIGHT).copies[0] == {120: [3]}
    found = Matcher().align(left, RIGHT, pairs=[(3, 50)])
    assert (found.copies[0], pairs_of(found) & {(3, 50), (3, 3)}, found.candidates[0][120][0]) == ({}, {(3, 50)}, 3)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_file_that_libreoffice_has_saved_reads_back_the_same(tmp_path, suffix):
    ids = ["007", "=1+1", 'Été, "1"', "گربه", "2024/report", "12"]
    rows = [[each, each, ("accepted", "rejected")[at % 2], 0.875, each, each] for at, each in enumerate(ids)]
    save_table(["left", "right", "decision", "probability", "left_title", "right_title"], rows, tmp_path / "d.csv")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--infilter=CSV:44,34,76",
        "--convert-to",
        suffix,
        "--outdir",
        "saved",
        "d.csv",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    saved, original = (as_decisions(tmp_path / name, ids, ids) for name in (f"saved/d.{suffix}", "d.csv"))
    assert (saved, saved.probabilities) == (original, original.probabilities)


def test_a_model_with_landmarks_learns_every_accepted_pair():
    matcher = Matcher(landmarks=60).fit(ENGLISH[200:300], FRENCH[200:300])
    matcher.align(LEFT, RIGHT, pairs=[(n, n) for n in range(30)], learn=True)
    assert matcher.models_[0].pairs == 90


@pytest.mark.parametrize(("column", "word"), [("verdict", "wrong"), ("right?", "no"), ("note", "not the same")])
def test_no_other_column_can_hide_a_rejection(tmp_path, column, word):
    (tmp_path / "d.csv").write_text(f"left,right,{column}\n8,b,{word}\n")
    with pytest.raises(InputError, match="Call that column decision"):
        as_decisions(tmp_path / "d.csv", ["8"], ["b"])


def test_rejecting_a_document_in_favour_of_its_copy_does_not_ban_the_copy():
    decisions = [*((n, n) for n in range(1, 40)), (0, 0, False), (len(LEFT), 0, True)]
    fitted, taught = Matcher().fit([*LEFT, LEFT[0]], RIGHT, pairs=decisions), Matcher()
    taught.align([*LEFT, LEFT[0]], RIGHT, pairs=decisions, learn=True)
    assert [each.match(LEFT[:1], RIGHT, top=1)[0].candidate for each in (fitted, taught)] == [0, 0]
