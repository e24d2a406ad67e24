"""The manual's examples run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.wikis import missing_links

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    lines = [line.removeprefix("./run ") for line in lines]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("wikimatch ")]


def on_local_wikis(arguments, wikis):
    """The test wikis stand in for Wikipedia. They have fewer links and shorter articles."""
    if "--dump" in arguments:
        for lang in ("en", "fa"):
            wikis.write_dumps(lang, Path())
        if arguments.count("--dump") == 2:
            return arguments
    wider = [] if {"--all", "--category", "--titles"} & set(arguments) else ["--depth", "20"]
    return [*arguments, "--api-url", wikis.api_url, "--min-words", "1", "--min-distinct", "1", *wider]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda page: page.name)
def test_examples(page, wikimatch, request):
    shutil.copytree(ROOT / "examples", "examples")
    wikis = "unlinked_wikis" if page.name == "missing-links.md" else "wikis"
    for arguments in commands(page):
        if arguments[0] == "fetch":
            arguments = on_local_wikis(arguments, request.getfixturevalue(wikis))
        if arguments[0] == "quickstatements":
            missing_links.write_decisions("decisions.csv")
        wikimatch(*arguments, status=0)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
