import csv
import io
import json
from pathlib import Path

import pytest

from tests.samples import write_jsonl
from tests.test_matcher import ENGLISH, FRENCH
from wikimatch import Matcher


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "en-fr.model"
    Matcher().fit(ENGLISH[:150], FRENCH[:150], langs="en,fr").save(path)
    return path


def write_folder(name, texts):
    Path(name).mkdir(parents=True)
    for number, text in enumerate(texts):
        Path(name, f"{number:03}.txt").write_text(text, encoding="utf-8")


@pytest.fixture
def _folders(wikimatch):
    write_folder("en", ENGLISH[200:240])
    write_folder("fr", FRENCH[200:230])


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_fit_learns_every_two_languages_and_info_describes_them(wikimatch):
    assert "Held-out accuracy" in wikimatch("fit", "handbook-en-fr-fa", "-o", "m").out
    results = json.loads(wikimatch("info", "m", "--json").out)["results"]
    assert [row["langs"] for row in results] == [["en", "fa"], ["en", "fr"], ["fa", "fr"]]
    assert all(row["p_at_1"] > 0.95 for row in results)
    assert "--force" in wikimatch.error("fit", "handbook-en-fr-fa", "-o", "m")
    found = rows_of(wikimatch("match", "m", *["handbook-en-fr-fa"] * 2, "--langs", "fa,fr", "--top", 1).out)
    assert [row["query"] for row in found] == [row["candidate"] for row in found]


def test_equal_file_names_that_are_not_pairs_give_no_model(wikimatch):
    write_folder("c/en", ENGLISH[:60])
    write_folder("c/fr", FRENCH[60:120])
    assert "no better than chance" in wikimatch.error("fit", "c", "-o", "m")
    assert not Path("m").exists()


@pytest.mark.usefixtures("_folders")
def test_match_writes_ids_words_and_what_it_left_out(wikimatch, model):
    Path("fr/blank.txt").write_text("")
    Path("fr/binary.txt").write_bytes(bytes(range(256)))
    output = wikimatch("match", model, "fr", "en", "--top", 2)
    rows = rows_of(output.out)
    assert list(rows[0])[:4] == ["query", "rank", "candidate", "score"]
    assert (len(rows), rows[0]["query"], rows[0]["candidate"]) == (60, "000", "000")
    assert rows[0]["shared_words"]
    assert "queries fr, candidates en" in output.err
    assert "(binary, blank)" in output.err


@pytest.mark.usefixtures("_folders")
@pytest.mark.parametrize("with_model", [True, False])
def test_align_writes_pairs_and_counts_the_rest(wikimatch, model, with_model):
    notes = wikimatch("align", "en", "fr", "-o", "pairs.csv", *["--model", model] * with_model).err
    rows = rows_of(Path("pairs.csv").read_text(encoding="utf-8-sig"))
    assert list(rows[0])[:3] == ["left", "right", "probability"]
    assert len(rows) >= 15
    assert all(row["left"] == row["right"] for row in rows)
    assert f"Unmatched: {40 - len(rows)} left and {30 - len(rows)} right" in notes
    assert "have a partner" in notes


def test_finding_nothing_is_success(wikimatch):
    write_folder("a", ["alpha beta", "gamma delta"])
    write_folder("b", ["один два", "три четыре"])
    output = wikimatch("align", "a", "b")
    assert len(output.out.splitlines()) == 1
    assert "or the evidence is too weak" in output.err


@pytest.mark.usefixtures("_folders")
def test_check_never_calls_a_pair_proven(wikimatch, model):
    verdict = wikimatch("check", model, "en/001.txt", "fr/001.txt").out
    assert "no proof" in verdict
    assert "unrelated pair in" in verdict
    assert wikimatch("check", model, "en/001.txt", "fr/002.txt").out.startswith("Not a match")
    Path("known.txt").write_text(ENGLISH[0], encoding="utf-8")
    assert "In the training set: known" in wikimatch("check", model, "known.txt", "fr/002.txt").out
    Path("blank.txt").write_text("")
    assert "blank.txt is empty" in wikimatch.error("check", model, "en/001.txt", "blank.txt")


def test_titles_and_ids_stay_text_in_a_spreadsheet(wikimatch, model):
    write_jsonl("q.jsonl", [{"id": "=1+1", "title": "@SUM(A1)\x1b[2J", "text": FRENCH[200]}])
    write_jsonl("c.jsonl", [{"id": "-7", "lang": "en", "title": "-x", "text": ENGLISH[200]}])
    [row] = rows_of(wikimatch("match", model, "q.jsonl", "c.jsonl").out)
    assert [row[key] for key in ("query", "candidate", "query_title", "candidate_title")] == [
        "'=1+1",
        "-7",
        "'@SUM(A1)\\x1b[2J",
        "'-x",
    ]
    assert "has no documents in fr" in wikimatch.error("match", model, "c.jsonl", "q.jsonl", "--langs", "fr,en")


@pytest.mark.usefixtures("_folders")
def test_files_of_other_kinds_are_refused_and_not_misread(wikimatch):
    Path("pages").mkdir()
    for name in ("letter.odt", "pages/a.odt"):
        Path(name).write_text("id,text\n1,one\n2,two\n")
    assert "documents come as" in wikimatch.error("align", "letter.odt", "fr")
    assert "holds no .txt, .md, .html, .pdf, .docx, .epub, .warc or .wacz files" in wikimatch.error(
        "align", "pages", "fr"
    )


@pytest.mark.parametrize("name", ["--dictionary", "--pairs", "--ignore"])
def test_an_option_that_would_lose_its_first_value_is_not_repeated(wikimatch, name):
    assert f"{name} can be given only once" in wikimatch.error("align", "en", "fr", name, "a", f"{name}=b")


def test_a_side_with_nothing_readable_is_named_as_the_cause(wikimatch):
    write_jsonl("en.jsonl", [{"id": number, "text": text} for number, text in enumerate(ENGLISH[:20])])
    write_jsonl("fr.jsonl", [{"id": number, "text": ""} for number in range(5)])
    notes = wikimatch("align", "en.jsonl", "fr.jsonl").err
    assert "no document of the right side took part" in notes
    assert "would help" not in notes
