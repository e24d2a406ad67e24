"""New evidence and new methods need no change to the package, and a matcher is at home in a notebook."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.base import clone

from tests.samples import running_text
from wikimatch import Index, InputError, Matcher, evaluate_rank, load_corpus
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.methods import METHODS, Method

ENGLISH, FRENCH = running_text("wiki-leads-en-fr", ["en", "fr"])
# Only their lengths tie these together.
LEFT, RIGHT = (
    [f"{letter}{chr(first + n % 25)}{chr(first + n // 25)} " * (n + 1) for n in range(90)]
    for letter, first in (("q", 97), ("ж", 1072))
)
KNOWN, NEW = [n for n in range(90) if n % 3], range(0, 90, 3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Length(Evidence):
    @classmethod
    def fit(cls, training, settings):
        return [cls(name="length", training=training)]

    def vectors(self, objects, side):
        bumps = np.exp(-np.square(objects.bags.sums(objects.bags.counts)[:, None] - np.arange(100, dtype="f")))
        return bumps / np.linalg.norm(bumps, axis=1, keepdims=True)


class ByLength(Method):
    def evidence(self, training):
        return Length.fit(training, self.settings)


@pytest.mark.parametrize("method", ["auto", "by-length"])
def test_toy_evidence_and_a_toy_method(method, monkeypatch, tmp_path):
    monkeypatch.setitem(TEXT_EVIDENCE, "length", Length)
    monkeypatch.setitem(METHODS, "by-length", ByLength)
    Matcher(method).fit(*([side[n] for n in KNOWN] for side in (LEFT, RIGHT)), langs="aa,bb").save(tmp_path / "m")
    matcher = Matcher.load(tmp_path / "m")
    assert matcher.models_[0].weights["length"] > 1
    matcher.index([RIGHT[n] for n in NEW], "bb").save(tmp_path / "i")
    matches = matcher.match([LEFT[n] for n in NEW], Index.load(tmp_path / "i"), top=1)
    assert [each.candidate for each in matches] == list(range(30))
    assert evaluate_rank(load_corpus({"aa": LEFT, "bb": RIGHT}), methods=method).results[0].p_at_10 == 1


@pytest.fixture(scope="module")
def matcher():
    return Matcher(seed=3).fit(ENGLISH[:100], FRENCH[:100], langs="en,fr")


def test_a_matcher_clones_and_shows_what_it_learned(matcher):
    assert clone(matcher).get_params() == matcher.get_params()
    assert (repr(clone(matcher)), clone(matcher).models_) == ("Matcher(seed=3)", [])
    assert clone(matcher).set_params(method="cca", m=5).get_params()["m"] == 5
    assert all(part in repr(matcher) for part in ("en and fr", "100 pairs", "P@1", "association"))


def test_results_are_short_to_print_and_become_frames(matcher):
    left, right = ENGLISH[100:300], FRENCH[100:300]
    for results, column in (
        (matcher.match(right, left), "score"),
        (matcher.align(left, right), "probability"),
        (matcher.check_pairs(left, right), "p_value"),
    ):
        assert len(repr(results)) < 2000
        assert results.to_frame()[column].tolist() == [getattr(each, column) for each in results]
    assert list(matcher.match([""], left, langs="fr,en").to_frame())[:2] == ["query", "rank"]


def test_errors_name_keywords_in_python():
    with pytest.raises(InputError, match="`pairs` names documents of two collections"):
        Matcher().fit("handbook-en-fr-fa", pairs=[(1, 1)])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--no-stem"], "--no-stem does nothing to auto"),
        (["--dissimilarity", "hellinger"], "--dissimilarity does nothing to auto"),
        (["--m", 5], "--m does nothing here"),
        (["--elbow", 1], "--elbow does nothing"),
        (["--alpha", 0.1], "--alpha does nothing"),
        (["--graph-dissimilarity", "hops"], "there is no graph"),
    ],
)
def test_an_option_that_cannot_act_is_reported(wikimatch, arguments, said):
    assert said in wikimatch("rank", "handbook-en-fr-fa", "--method", "auto", "--train", 20, *arguments).err


def test_in_python_it_is_a_warning():
    with pytest.warns(UserWarning, match="`m` does nothing"):
        Matcher(m=5).fit(ENGLISH[:30], FRENCH[:30])
