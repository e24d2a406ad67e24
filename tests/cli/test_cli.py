import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import topic_records, write_jsonl
from wikimatch import Document
from wikimatch.corpus.readers.jsonl import write_documents


@pytest.fixture
def corpus(wikimatch):
    return write_jsonl("c.jsonl", topic_records(60))


def test_help_loads_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wikimatch", "--help"], capture_output=True, text=True
    )
    assert "rank" in run.stdout
    assert "typer" in run.stderr
    assert "numpy" not in run.stderr


def test_rank_as_json(wikimatch, corpus):
    output = wikimatch("rank", corpus, "--m", "2:6:2", "--method", "jofc, POM", "--json")
    results = json.loads(output.out)["results"]
    assert [(r["method"], r["m"]) for r in results] == [(name, m) for m in (2, 4, 6) for name in ("jofc", "pom")]
    for name in ("p_at_1", "p_at_10", "mrr", "median_rank", "mutual"):
        low, high = results[0]["intervals"][name]
        assert low <= results[0][name] <= high
    assert output.err


def test_test_as_json(wikimatch, corpus):
    report = json.loads(wikimatch("test", corpus, "--alpha", "0.1", "--json").out)
    assert report["results"].pop()["method"] == "auto"
    assert [(r["method"], r["m"], r["alpha"]) for r in report["results"]] == [
        (n, 15, 0.1) for n in ("jofc", "pom", "cca")
    ]
    assert (report["repeats"], report["candidates"]) == (3, 30)


def test_the_table_names_the_default_corpus_chance_and_the_elbow(wikimatch):
    assert "wiki-en-fr (built in)" in wikimatch("info").out
    write_documents([Document(**record) for record in topic_records(40)[1:]], Path("corpus.jsonl.gz"))
    table = wikimatch("rank", "--m", "elbow").out
    for part in (
        "corpus.jsonl.gz, 39 pairs",
        "1 unpaired document",
        "elbow 2",
        "chance",
        "bb document ranks 19",
    ):
        assert part in table


@pytest.mark.parametrize(("command", "name", "magic"), [("rank", "p.png", b"\x89PNG"), ("test", "p.pdf", b"%PDF")])
def test_a_plot_replaces_no_file_without_force(wikimatch, corpus, command, name, magic):
    Path(name).write_text("mine")
    assert "--force" in wikimatch.error(command, corpus, "--plot", name)
    assert Path(name).read_text() == "mine"
    wikimatch(command, corpus, "--m", "2,4", "--plot", name, "--force")
    assert Path(name).read_bytes().startswith(magic)


def test_labels_stay_text(wikimatch):
    records = [{**r, "lang": r["lang"].replace("aa", "\x1b[2j[/b]$\\x$")} for r in topic_records(20)]
    write_jsonl("c.jsonl", records)
    for output in (wikimatch("info", "c.jsonl"), wikimatch("rank", "c.jsonl", "--plot", "p.svg")):
        assert "\\x1b[2j[/b]" in output.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rank --langs aa,de", "Unknown language 'de': c.jsonl has aa, bb"),
        ("rank --langs aa,AA", "different languages"),
        ("rank --method jofk", "Unknown method 'jofk'"),
        ("rank --m 30", "m = 30 needs at least 31 to train on"),
        ("rank --m 0", "at least 1"),
        ("rank --m 5:x", "m takes a number"),
        ("rank --m 9:5", "m takes a number"),
        ("rank --candidates 60", "Too few pairs: holding out 60"),
        ("rank --train 31", "Too few pairs"),
        ("rank --repeats 0", "repeats must be"),
        ("rank --seed -1", "seed must be"),
        ("rank --holdout ids.txt", "ids.txt, line 2: there is no id 'nope'"),
        ("rank --holdout absent.txt", "Cannot read absent.txt"),
        ("rank --holdout ids.txt --candidates 5", "not both"),
        ("rank --plot p.doc", "must end in"),
        ("rank --plot nowhere/p.png", "no folder"),
        ("test --alpha 0.001", "α = 0.001 needs 999"),
        (f"rank --plot {'p' * 300}.png", "too long"),
        ("test --alpha 5", "between 0 and 1"),
        ("test --candidates 10", "needs 19 held-out pairs"),
    ],
)
def test_bad_options_get_one_message(wikimatch, corpus, arguments, cause):
    Path("ids.txt").write_text("d001\nnope\n")
    assert cause in wikimatch.error(*arguments.split(), corpus)


def test_corpora_without_pairs_get_one_message(wikimatch):
    assert "built-in corpora are" in wikimatch.error("rank", "wiki-en-de")
    assert "needs two languages" in wikimatch.error("rank", write_jsonl("a.jsonl", topic_records(9)[::2]))
    apart = [{**record, "id": record["id"] + record["lang"]} for record in topic_records(9)]
    assert "must have the same id" in wikimatch.error("rank", write_jsonl("b.jsonl", apart))
    blank = [{**record, "text": ""} for record in topic_records(9)]
    assert "18 documents have no words" in wikimatch.error("rank", write_jsonl("c.jsonl", blank))
