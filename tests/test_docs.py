"""The manual's examples run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.wikis import missing_links

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "corpora" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub makes from a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, target):
    path, _, anchor = target.partition("#")
    linked = page.parent / path if path else page
    return linked.exists() and (not anchor or anchor in anchors(linked))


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
    wider = [] if {"--all", "--title-pairs", "--category", "--titles"} & set(arguments) else ["--depth", "20"]
    return [*arguments, "--api-url", wikis.api_url, "--min-words", "1", "--min-distinct", "1", *wider]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=page_name)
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


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [target for target in targets if not leads_somewhere(page, target)] == []
