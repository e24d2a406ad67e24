"""Commands replace nothing without --force, and lose nothing when they are interrupted."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

from benchmarks.simulated_wikis import counting_requests
from tests.samples import topic_records, write_jsonl
from wikimatch import Document, InputError, Matcher, fetch_corpus
from wikimatch.cli import output
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.wikipedia.title_pairs import fetch_title_pairs
from wikimatch.wikipedia.unlinked.fetching import fetch_unlinked

EXAMPLES = Path(__file__).parents[2] / "examples"
ALIGN = "align english french --langs en,fr --dictionary none --pairs decisions.csv"
MATRICES = "--matrix scan=subjects/scan.csv --matrix survey=subjects/survey.csv"
NEW_SUBJECTS = "subjects.model subjects/new-scan.csv subjects/new-survey.csv"


@pytest.fixture(scope="module")
def input_folder(tmp_path_factory):
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("inputs"), dirs_exist_ok=True)
    Matcher().fit(write_jsonl(folder / "corpus.jsonl", topic_records())).save(folder / "text.model")
    write_jsonl(folder / "aa.jsonl", topic_records(langs=["aa"]))
    matrices = {name: folder / "subjects" / f"{name}.csv" for name in ("scan", "survey")}
    Matcher().fit(matrices=matrices).save(folder / "subjects.model")
    for lang in ("en", "fa"):
        article = Document(f"{lang}:A", lang, "", title="A", wikidata="", site=f"{lang}wiki", langlinks={})
        write_documents([article], folder / f"{lang}.jsonl")
    (folder / "links.csv").write_text("left,right,decision\nen:A,fa:A,accepted\n")
    return folder


@pytest.fixture
def inputs(wikimatch, input_folder):
    shutil.copytree(input_folder, Path.cwd(), dirs_exist_ok=True)


def create_during_the_run(monkeypatch, path):
    """Write a file of the user's once a command has checked its outputs and starts to work."""
    shown_progress = output._shown_progress

    def create_and_show_progress():
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
        return shown_progress()

    monkeypatch.setattr(output, "_shown_progress", create_and_show_progress)


def contents_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    "command",
    [
        f"{ALIGN} -o out.csv",
        f"{ALIGN} --unmatched out.xlsx",
        f"{ALIGN} --review out.html",
        f"{ALIGN} --sentences out.tmx",
        f"{ALIGN} --save-model out.model",
        f"{ALIGN} --export out",
        f"fit {MATRICES} -o out.model",
        f"fit {MATRICES} -o other.model --coordinates out.csv",
        f"check {NEW_SUBJECTS} -o out.csv",
        f"check {NEW_SUBJECTS} --plot out.svg",
        f"match {NEW_SUBJECTS} -o out.csv",
        "index text.model aa.jsonl -o out.index",
        "upgrade subjects.model -o out.model",
        "quickstatements en.jsonl fa.jsonl --pairs links.csv -o out.txt",
        "rank corpus.jsonl --method pom --m 4 --plot out.svg",
        "test corpus.jsonl --method pom --m 4 --plot out.svg",
        "simulate gaussian --method pom --replicates 2 --jobs 1 --plot out.svg",
    ],
)
def test_an_output_that_appears_during_the_run_is_kept_and_so_is_the_result(wikimatch, monkeypatch, command):
    path = Path(command.split()[-1])
    create_during_the_run(monkeypatch, path)
    messages = wikimatch(*command.split(), status=2).err
    result = Path.cwd() / f"out-new1{path.suffix}"
    assert path.read_text() == "mine"
    assert f"The result is in {result} instead." in messages.splitlines()[-1]
    assert contents_of(result) if result.is_dir() else result.read_bytes()


@pytest.mark.usefixtures("inputs")
def test_the_other_outputs_are_still_written(wikimatch, monkeypatch):
    create_during_the_run(monkeypatch, Path("out.csv"))
    messages = wikimatch(*ALIGN.split(), "-o", "out.csv", "--review", "page.html", status=2).err
    assert f"rows to {Path.cwd() / 'out-new1.csv'}." in messages
    assert Path("page.html").exists()


@pytest.mark.usefixtures("inputs")
def test_protection_ends_with_the_command(wikimatch, monkeypatch):
    command = ["upgrade", "subjects.model", "-o", "out"]
    create_during_the_run(monkeypatch, Path("out"))
    wikimatch.error(*command)
    wikimatch(*command, "--force")
    Matcher.load("out").save("out")
    assert sorted(path.name for path in Path().glob("out*")) == ["out", "out-new1"]


@pytest.mark.usefixtures("inputs")
def test_protection_needs_no_hard_links(wikimatch, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    Path("out-new1").write_text("also mine")
    create_during_the_run(monkeypatch, Path("out"))
    assert "out-new2" in wikimatch.error("upgrade", "subjects.model", "-o", "out")
    assert (Path("out").read_text(), Path("out-new1").read_text()) == ("mine", "also mine")
    assert Matcher.load("out-new2").models_


@pytest.mark.parametrize(
    ("fetch", "name", "options", "expected"),
    [
        (fetch_corpus, "en.jsonl.gz", {"all_pairs": True}, ["en-new1.jsonl.gz", "en.jsonl.gz"]),
        (fetch_title_pairs, "en.tsv", {}, ["en-new1.tsv", "en.tsv"]),
        (fetch_unlinked, "{lang}.jsonl", {"all_articles": True}, ["en-new1.jsonl", "en.jsonl", "fa.jsonl"]),
    ],
)
def test_a_fetch_in_python_keeps_an_output_that_appears(tmp_path, fetch, name, options, expected):
    mine = tmp_path / name.format(lang="en")
    options = {**options, "limit": 5, "notify": print}
    with counting_requests(5000) as (wiki_options, _), pytest.raises(InputError, match="en-new1"):
        fetch(tmp_path / name, progress=lambda *_: mine.write_text("mine"), **wiki_options, **options)
    assert mine.read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == expected


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(("flags", "cause"), [([], "out-new1"), (["--force"], "holds other files")])
def test_an_export_keeps_a_file_that_appears_in_its_folder(wikimatch, monkeypatch, flags, cause):
    create_during_the_run(monkeypatch, Path("out/notes.txt"))
    assert cause in wikimatch(*ALIGN.split(), "--export", "out", *flags, status=2).err
    assert contents_of("out") == {Path("out/notes.txt"): b"mine"}


@pytest.mark.usefixtures("inputs")
@pytest.mark.skipif(sys.platform == "win32", reason="needs the modes and links of POSIX")
def test_an_export_keeps_the_mode_of_its_folder_and_a_link_to_it(wikimatch):
    Path("private").mkdir(0o700)
    Path("out").symlink_to("private")
    for flags in ([], ["--force"]):
        wikimatch(*ALIGN.split(), "--export", "out", *flags)
        assert Path("out").is_symlink()
        assert Path("private/pairs.csv").exists()
        assert Path("private").stat().st_mode & 0o777 == 0o700


@pytest.mark.usefixtures("inputs")
def test_ctrl_c_while_an_export_is_replaced_keeps_the_old_one(wikimatch, monkeypatch):
    wikimatch(*ALIGN.split(), "--export", "out")
    Path("out/en/000001.txt").write_text("old")
    before = contents_of(".")
    rename = Path.rename

    def rename_and_interrupt(source, target):
        rename(source, target)
        if source.name == "out":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", rename_and_interrupt)
    wikimatch(*ALIGN.split(), "--export", "out", "--force", status=130)
    assert contents_of(".") == before
