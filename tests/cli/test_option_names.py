"""A message names an option as its reader would write it: a keyword in Python, and a flag on the command line."""

from pathlib import Path

import pytest

from wikimatch import InputError, fetch_corpus, fetch_unlinked, load_corpus

DUMPS = {"en": "en.xml", "fr": "fr.xml"}


def python_error(function, *arguments, **options):
    with pytest.raises(InputError) as raised:
        function(*arguments, **options)
    assert "--" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("options", "keyword", "arguments", "flag"),
    [
        ({"all_pairs": True, "category": "A"}, "`all_pairs`", "--all --category A", "--seed-page, --all, --category"),
        ({"all_pairs": True, "depth": 1}, "`seed_page`", "--all --depth 1", "--depth goes with --seed-page"),
        ({"dumps": DUMPS}, "`dumps` and `langlinks`", "--dump en=en.xml", "--dump and --langlinks"),
        ({"min_words": -1}, "`min_words` must", "--min-words -1", "--min-words must"),
        ({"api_url": "nowhere"}, "`api_url` must", "--api-url nowhere", "--api-url must"),
        ({"timeout": 0}, "`timeout` must", "--timeout 0", "--timeout must"),
        ({"output": "taken"}, "with `force=True`.", "-o taken", "with --force."),
    ],
)
def test_fetching_pairs(wikimatch, options, keyword, arguments, flag):
    Path("taken").touch()
    assert keyword in python_error(fetch_corpus, **options)
    assert flag in wikimatch.error("fetch", *arguments.split())


@pytest.mark.parametrize(
    ("options", "keyword", "arguments", "flag"),
    [
        ({}, "`dumps['en']` or `all_articles=True`", "", "en=NAME, --titles en=FILE, --dump en=FILE or --all."),
        ({"dumps": DUMPS}, "`langlinks['en']`", "--dump en=en.xml", "--dump en=FILE and --langlinks en=FILE"),
        ({"page_props": {"de": "a"}}, "`page_props` names", "--page-props de=a", "--page-props names"),
        ({"langs": "en,fr,fa"}, "`fetch_unlinked` takes", "--langs en,fr,fa", "--unlinked takes"),
        ({"all_articles": True, "output": "a"}, "so `output` needs", "--all -o a", "so -o needs"),
    ],
)
def test_fetching_unlinked_articles(wikimatch, options, keyword, arguments, flag):
    assert keyword in python_error(fetch_unlinked, **options)
    assert flag in wikimatch.error("fetch", "--unlinked", *arguments.split())


def test_a_file_that_is_not_in_its_encoding(wikimatch):
    Path("a.csv").write_bytes("id,en,fr\n1,Summer,Été\n".encode("utf-16")[:-1])
    assert "with `reading_as(encoding=...)`." in python_error(load_corpus, "a.csv")
    assert "with --encoding." in wikimatch.error("info", "a.csv")
