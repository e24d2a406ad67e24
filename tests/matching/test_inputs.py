"""What a model reads as a query, which sides it takes, and what it remembers of rejections and titles."""

import zipfile
from dataclasses import replace
from math import isnan
from pathlib import Path

import pytest

from tests.samples import noisy_views, running_text
from wikimatch import Document, Index, InputError, Matcher
from wikimatch.matching.rejections import Rejections

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
WITH_FOOTER = [
    [f"{text}\n{footer}" for text in texts[:60]] for texts, footer in ((ENGLISH, "Home"), (FRENCH, "Accueil"))
]


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(ENGLISH[100:200], FRENCH[100:200])


def pairs_of(alignment):
    return {(pair.left, pair.right) for pair in alignment}


def reloaded(matcher, folder):
    matcher.save(folder / "model")
    return Matcher.load(folder / "model")


@pytest.mark.parametrize("taught_by", ["fit", "align"])
def test_a_rejection_holds_despite_boilerplate_and_can_be_taken_back(taught_by, tmp_path):
    decisions, matcher = [*((n, n) for n in range(1, 40)), (0, 0, False)], Matcher()
    if taught_by == "fit":
        matcher.fit(*WITH_FOOTER, pairs=decisions)
    else:
        matcher.align(*WITH_FOOTER, pairs=decisions, learn=True)
    matcher = reloaded(matcher, tmp_path)
    assert (0, 0) not in pairs_of(matcher.align(*WITH_FOOTER))
    assert 0 not in [match.candidate for match in matcher.match(WITH_FOOTER[1][0], WITH_FOOTER[0])]
    if taught_by == "align":
        assert (0, 0) not in pairs_of(matcher.align(*([f"{text} 2027" for text in side] for side in WITH_FOOTER)))
    matcher.align(*WITH_FOOTER, pairs=[(0, 0)], learn=True)
    assert (0, 0) in pairs_of(reloaded(matcher, tmp_path).align(*WITH_FOOTER))


def test_a_rejection_of_an_older_file_holds_despite_boilerplate():
    matcher = Matcher().fit(*WITH_FOOTER, pairs=[*((n, n) for n in range(1, 40)), (0, 0, False)])
    [model] = matcher.models_
    matcher.models_ = [replace(model, rejections=Rejections.of_word_hashes(model.rejections.identities[:, :, 1]))]
    assert (0, 0) not in pairs_of(matcher.align(*WITH_FOOTER))


def test_a_rejection_is_of_the_words_in_their_order_however_they_are_spaced():
    matcher = Matcher().fit(ENGLISH[:40], FRENCH[:40], pairs=[*((n, n) for n in range(1, 40)), (0, 0, False)])
    first, second, *rest = ENGLISH[0].split()
    candidates = {"respaced": "\r\n".join(ENGLISH[0].split()), "reordered": " ".join([second, first, *rest])}
    assert [match.candidate for match in matcher.match(FRENCH[0], candidates)] == ["reordered"]


def test_a_model_keeps_no_title_of_a_document_that_it_was_not_trained_on(tmp_path):
    left, right = (
        [Document(str(n), "", text, title=f"page{n}") for n, text in enumerate(side[:60])] for side in (ENGLISH, FRENCH)
    )
    matcher = Matcher()
    matcher.align([*left, Document("x", "", ENGLISH[300], title="confidential")], right, learn=True)
    matcher.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert b"page1" in contents
    assert b"confidential" not in contents


def test_a_string_is_never_opened_as_a_query(matcher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("some").mkdir()
    Path("some/name").write_text(FRENCH[0], encoding="utf-8")
    index = matcher.index(ENGLISH[:20])
    for call in (lambda query: matcher.match(query, index), lambda query: matcher.check(ENGLISH[0], query)):
        for name in ("some/name", "some", "handbook-en-fr-fa"):
            with pytest.raises(InputError, match=rf"Path\('{name}'\).*\['{name}'\]"):
                call(name)
    assert matcher.match(["some/name"], index)[0].documents[0].text == "some/name"
    assert matcher.match("Node.js", index)[0].documents[0].text == "Node.js"
    with pytest.warns(UserWarning, match="pass it as a Path"):
        matcher.match("mistyped.txt", index)
    assert matcher.match(Path("some/name"), index)[0].candidate == 0
    Path("a.txt").write_text(ENGLISH[0], encoding="utf-8")
    assert matcher.check(Path("a.txt"), FRENCH[1]).score == matcher.check(ENGLISH[0], FRENCH[1]).score


def test_a_model_of_left_and_right_reads_documents_that_state_a_language(matcher, tmp_path):
    english, french = (
        [Document(str(n), lang, text) for n, text in enumerate(side[:30])]
        for lang, side in (("en", ENGLISH), ("fr", FRENCH))
    )
    matcher.index(english).save(tmp_path / "index")
    for results in (
        matcher.match(french, english, top=1),
        matcher.match(french, english, top=1, langs="fr,en"),
        matcher.match(french, english, top=1, langs="right,left"),
        matcher.match(french, Index.load(tmp_path / "index"), top=1),
    ):
        assert results.langs == ("right", "left")
        assert sum(match.query == match.candidate for match in results) >= 28
    assert len(matcher.align(english + french)) >= 25


@pytest.mark.parametrize("fault", ["units", "swapped"])
def test_blocks_that_do_not_fit_get_a_warning_and_no_p_values(fault):
    first, second = noisy_views(140)
    matcher = Matcher().fit({"a": first[:100, :100], "b": 5 * second[:100, :100]})
    blocks = first[100:, :100], 5 * second[100:, :100]
    assert not any(isnan(check.p_value) for check in matcher.check_pairs(*blocks, langs="a,b"))
    blocks = (10 * blocks[0], blocks[1]) if fault == "units" else blocks[::-1]
    with pytest.warns(UserWarning, match=fault):
        checks = matcher.check_pairs(*blocks, langs="a,b")
    assert all(isnan(check.p_value) and isnan(check.p_unrelated) and not check.rejected for check in checks)
    assert fault in checks[0].reason
