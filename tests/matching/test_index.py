"""An index gives the answers that the candidates themselves would, and refuses what it cannot answer."""

import mmap
from pathlib import Path

import pytest

from tests.samples import noisy_views, running_text, write_jsonl
from wikimatch import Document, Index, InputError, Matcher

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
CANDIDATES = [Document(f"e{n}", "en", text, title=f"Title {n}") for n, text in enumerate([*ENGLISH[150:], ""])]


@pytest.fixture(scope="module")
def matcher():
    decisions = [*((n, n) for n in range(150)), (150, 150, False)]
    return Matcher().fit(ENGLISH, FRENCH, pairs=decisions, langs="en,fr")


@pytest.fixture
def saved(matcher, tmp_path):
    matcher.index(CANDIDATES).save(tmp_path / "en.index")
    return tmp_path / "en.index"


@pytest.mark.parametrize("most_in_full", [0, 15_000])
def test_a_saved_index_gives_the_same_rows_as_the_candidates(matcher, tmp_path, monkeypatch, most_in_full):
    monkeypatch.setattr("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", most_in_full)
    matcher.index(CANDIDATES, lang="English").save(tmp_path / "i")
    matcher.save(tmp_path / "m")
    direct = matcher.match(FRENCH[150:250], CANDIDATES)
    indexed = Matcher.load(tmp_path / "m").match(FRENCH[150:250], Index.load(tmp_path / "i"))
    assert indexed.rows() == direct.rows()
    assert (indexed.langs, indexed.unreadable) == (("fr", "en"), ([], ["e350"]))
    assert sum(each.candidate == f"e{each.query}" for each in indexed if each.rank == 1) >= 88
    assert "e0" not in [each.candidate for each in indexed[:5]]  # it was rejected


def test_its_arrays_stay_on_disk(saved):
    index = Index.load(saved)
    [search] = index.searches.values()
    for array in (search.parts[0], index.candidates.condition.bags.words):
        assert array.flags.aligned
        while not isinstance(array, mmap.mmap):
            array = array.base


def flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "truncated or damaged"),
        (flip_a_bit, "truncated or damaged"),
        (lambda path: path.write_bytes(b""), "not a wikimatch index"),
        (
            lambda path: path.write_bytes((Path(__file__).parents[1] / "models/format-2-text.model").read_bytes()),
            "not a",
        ),
    ],
    ids=range(4),
)
def test_a_damaged_or_foreign_index_is_named(matcher, saved, damage, cause):
    damage(saved)
    with pytest.raises(InputError, match=cause):
        matcher.match(FRENCH[200], saved)


def test_an_index_refuses_another_model_language_or_job(matcher, saved):
    with pytest.raises(InputError, match="another model"):
        Matcher(seed=1).fit(ENGLISH[:150], FRENCH[:150], langs="en,fr").match(FRENCH[200], saved)
    with pytest.raises(InputError, match="candidates in en"):
        matcher.match(ENGLISH[200], saved, langs="en,fr")
    with pytest.raises(InputError, match="not in the model's language fr"):
        matcher.match(ENGLISH[200:220], saved)
    with pytest.raises(InputError, match="only be the candidates of match"):
        matcher.align(FRENCH, saved)
    with pytest.raises(InputError, match="no text"):
        Matcher().fit(noisy_views(40)).index(noisy_views(40)[0])


def test_the_commands_index_for_every_language_of_a_model(wikimatch):
    corpus = "handbook-en-fr-fa"
    wikimatch("fit", corpus, "-o", "m")
    assert "360 candidates in en" in wikimatch("index", "m", corpus, "--langs", "en", "-o", "en.index").err
    assert "--force" in wikimatch.error("index", "m", corpus, "--langs", "en", "-o", "en.index")
    assert "360 candidates" in wikimatch("info", "en.index").out
    for lang in ("fr", "fa"):
        direct = wikimatch("match", "m", corpus, corpus, "--langs", f"{lang},en").out
        assert wikimatch("match", "m", corpus, "en.index", "--langs", lang).out == direct
    write_jsonl("q.jsonl", [{"id": "q", "text": FRENCH[0]}])
    assert "queries fr" in wikimatch("match", "m", "q.jsonl", "en.index").err
