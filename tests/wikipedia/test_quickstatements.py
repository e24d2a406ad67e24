"""From accepted pairs to commands for Wikidata."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import write_jsonl
from wikimatch import Document, InputError, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.wikipedia.wikidata.batch import quickstatements

COMMAND = ["quickstatements", "en.jsonl", "fa.jsonl", "--pairs", "decisions.csv"]


def article(lang, title, item, **langlinks):
    return Document(f"{lang}:{title}", lang, "", title=title, wikidata=item, site=f"{lang}wiki", langlinks=langlinks)


def edit_of(left, right):
    [edit] = quickstatements([left], [right], [(left.id, right.id)])
    return edit


@pytest.fixture
def files(wikimatch):
    english = [article("en", "Cat", "Q146"), article("en", "Dog", "Q144", de="Hund"), article("en", "Owl", "Q7")]
    persian = [article("fa", "گربه", ""), article("fa", "سگ", "Q9", de="Wolf"), article("fa", "باز", "")]
    write_documents(english, Path("en.jsonl"))
    write_documents(persian, Path("fa.jsonl"))
    decide("en:Cat,fa:گربه,accepted", "en:Dog,fa:سگ,accepted", "en:Owl,fa:باز,rejected", "en:Owl,fa:گربه,")


def decide(*rows, header="left,right,decision"):
    Path("decisions.csv").write_text("\n".join([header, *rows]), encoding="utf-8")


@pytest.mark.parametrize(
    ("left", "right", "action", "commands"),
    [
        ("Q5", "", "sitelink", ['Q5\tSfawiki\t"ب"']),
        ("", "Q5", "sitelink", ['Q5\tSenwiki\t"A"']),
        ("Q9", "Q10", "merge", ["MERGE\tQ10\tQ9"]),
        ("Q10", "Q9", "merge", ["MERGE\tQ10\tQ9"]),
        ("", "", "create", ["CREATE", 'LAST\tSenwiki\t"A"', 'LAST\tSfawiki\t"ب"']),
        ("Q5", "Q5", "skip", []),
        ("Q5", None, "skip", []),
        (None, "", "skip", []),
    ],
)
def test_the_items_settle_the_edit(left, right, action, commands):
    edit = edit_of(article("en", "A", left), article("fa", "ب", right))
    assert (edit.action, list(edit.commands), bool(edit.reason)) == (action, commands, not commands)


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        (article("en", "A", "Q1", de="X"), article("fa", "B", "Q2", de="Y"), "one links to de:X and the other to de:Y"),
        (article("en", "A", "Q1", fa="C"), article("fa", "B", ""), "en:A already links to fa:C"),
        (article("en", "A", ""), article("fa", "B", "Q2", en="C"), "fa:B already links to en:C"),
    ],
)
def test_a_conflicting_sitelink_is_flagged_and_left_out(left, right, reason):
    edit = edit_of(left, right)
    assert (edit.action, edit.commands, edit.reason) == ("conflict", (), reason)


def test_links_that_agree_are_no_conflict():
    left, right = article("en", "A", "Q1", de="x_y", fr="Z", fa="B"), article("fa", "B", "Q2", de="X y", es="W")
    assert edit_of(left, right).action == "merge"


def test_an_item_that_has_another_of_the_articles_is_a_conflict():
    persian = [article("fa", "B", ""), article("fa", "C", "Q1")]
    [edit] = quickstatements([article("en", "A", "Q1")], persian, [("en:A", "fa:B")])
    assert (edit.action, edit.reason) == ("conflict", "Q1, the item of en:A, also has fa:C")


def test_no_item_is_made_where_a_third_language_may_have_one():
    edit = edit_of(article("en", "A", "", de="X"), article("fa", "B", ""))
    assert (edit.action, "de:X" in edit.reason) == ("skip", True)


@pytest.mark.parametrize("title", ["Rock 'n' roll & \"blues\"", '"Heroes"', "=1+1", "Q42", "A /* b */", "می\u200cرود"])
def test_titles_are_written_as_they_are(title):
    assert edit_of(article("en", "A", "Q1"), article("fa", title, "")).commands == (f'Q1\tSfawiki\t"{title}"',)


@given(st.lists(st.sampled_from([*'aب "\\|\t\n\r\u2028\ud800', "/*", "*/", "CREATE"]), min_size=1, max_size=6))
def test_a_title_is_one_value_or_is_left_out(parts):
    title = "".join(parts)
    batch = quickstatements([article("en", "A", "Q1")], [replace(article("fa", title, ""), id="b")], [("en:A", "b")])
    if batch.results[0].action == "skip":
        assert (batch.text, title.isalpha()) == ("", False)
    else:
        [line] = batch.text.encode().decode().replace("||", "\n").splitlines()
        assert re.split(r"[\t|]", line) == ["Q1", "Sfawiki", f'"{title.strip()}"']
        assert re.sub(r"\\.", "", line).count('"') % 2 == 0


@pytest.mark.usefixtures("files")
def test_the_command_exports_only_accepted_pairs(wikimatch):
    output = wikimatch(*COMMAND)
    assert output.out == 'Q146\tSfawiki\t"گربه"\n'
    assert "Conflict, left out: en:Dog and fa:سگ: one links to de:Hund and the other to de:Wolf." in output.err
    assert "2 accepted pairs: 1 new sitelink, 0 merges, 0 new items, 1 conflict" in output.err
    results = json.loads(wikimatch(*COMMAND, "-o", "edits.txt", "--json").out)["results"]
    assert [(each["left"], each["action"]) for each in results] == [("en:Cat", "sitelink"), ("en:Dog", "conflict")]
    assert Path("edits.txt").read_bytes() == output.out.encode()
    assert "already exists" in wikimatch.error(*COMMAND, "-o", "edits.txt")
    assert "Cannot write decisions.csv" in wikimatch.error(*COMMAND, "-o", "decisions.csv", "--force")
    Path("decisions.csv").rename("decisions.txt")  # a suffix that the command can write
    assert "also an input" in wikimatch.error(*COMMAND[:-1], "decisions.txt", "-o", "decisions.txt", "--force")


@pytest.mark.usefixtures("files")
def test_an_article_that_a_fresh_fetch_lacks_is_left_out(wikimatch):
    decide("en:Cat,fa:گربه,accepted", "en:Owl,fa:جغد,accepted", "en:Fox,fa:روباه,rejected")
    output = wikimatch(*COMMAND)
    assert len(output.out.splitlines()) == 1
    assert "fa:جغد is not among the unlinked articles" in output.err


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("left,right,probability", ["en:Cat,fa:گربه,0.9"], "proposed pairs with no decision column"),
        ("left,right", ["fa:گربه,en:Cat"], "Are the sides swapped"),
        ("left,right", ["en:Cat,fa:گربه", "en:Owl,fa:گربه"], "only one partner"),
    ],
)
def test_bad_decisions_are_refused(wikimatch, header, rows, cause):
    decide(*rows, header=header)
    assert cause in wikimatch.error(*COMMAND)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"site": None}, "Use the files of `fetch_unlinked`"),
        ({"langlinks": None}, "Use the files of `fetch_unlinked`"),
        ({"site": "fawiki"}, "both from fawiki"),
        ({"site": "enwiki\tP31"}, "takes one like enwiki"),
        ({"wikidata": "Q1\nCREATE"}, "like Q42"),
    ],
)
def test_bad_articles_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        edit_of(replace(article("en", "A", "Q1"), **change), article("fa", "B", ""))


def test_a_corpus_file_keeps_no_item_apart_from_an_unknown_one(tmp_path):
    extras = [{"wikidata": "", "langlinks": {}}, {"wikidata": None}, {"site": 3, "langlinks": {"de": ["X"]}}]
    records = [{"id": number, "lang": "en", "text": "", **extra} for number, extra in enumerate(extras)]
    read = [(each.wikidata, each.site, each.langlinks) for each in load_corpus(write_jsonl(tmp_path / "a", records))]
    assert read == [("", None, {}), (None, None, None), (None, None, None)]
