"""How many pairs are right on running text, where openings and word order mean something.

Each floor is two or three points, or a standard error, under the worst of three seeds.
"""

from functools import cache
from random import Random

import numpy as np
import pytest

from tests.samples import running_text
from wikimatch import Corpus, Document, Matcher, evaluate_rank

# The corpus, and how many of its pairs train. The other 300 and 120 are new.
SOURCES = {"fr": ("wiki-leads-en-fr", 200), "fa": ("handbook-en-fr-fa", 90)}


class Sample:
    def __init__(self, lang):
        name, n_training = SOURCES[lang]
        self.langs = ["en", lang]
        self.texts = running_text(name, self.langs)
        self.ids = list(range(len(self.texts[0])))
        self.new_ids = self.ids[n_training:]
        self.matcher = Matcher().fit(*(side[:n_training] for side in self.texts), langs=self.langs)

    def sides(self, left_ids, right_ids):
        """Texts by id. The right side is shuffled, so that position gives nothing away."""
        left, right = self.texts
        shuffled = Random(0).sample(right_ids, len(right_ids))
        return {each: left[each] for each in left_ids}, {each: right[each] for each in shuffled}


sample_of = cache(Sample)


def aligned(lang, model, share_paired, precision=0.95):
    """The numbers of right, reported and true pairs, when that share of each side has a partner."""
    sample = sample_of(lang)
    matcher, ids = (sample.matcher, sample.new_ids) if model == "fitted" else (Matcher(), sample.ids)
    n_true = int(len(ids) * share_paired / (2 - share_paired))
    n_left = (len(ids) + n_true) // 2
    sides = sample.sides(ids[:n_left], ids[:n_true] + ids[n_left:])
    alignment = matcher.align(*sides, langs=sample.langs, precision=precision)
    return sum(pair.left == pair.right for pair in alignment), len(alignment), n_true


@pytest.mark.parametrize(("lang", "least"), [("fr", 0.91), ("fa", 0.97)])
def test_match_puts_the_partner_first_in_both_directions(lang, least):
    sample = sample_of(lang)
    english, other = sample.sides(sample.new_ids, sample.new_ids)
    for queries, candidates in ((english, other), (other, english)):
        matches = sample.matcher.match(queries, candidates, top=1)
        assert sum(each.query == each.candidate for each in matches) / len(queries) >= least


@pytest.mark.parametrize(
    ("lang", "model", "share_paired", "least_precision", "least_recall"),
    [
        ("fr", "fitted", 1, 0.965, 0.93),
        ("fr", "fitted", 0.5, 0.95, 0.87),
        ("fr", "self-taught", 1, 0.96, 0.92),
        ("fr", "self-taught", 0.5, 0.92, 0.79),
        ("fa", "fitted", 1, 0.975, 0.975),
        ("fa", "fitted", 0.5, 0.88, 0.875),
        ("fa", "self-taught", 1, 0.975, 0.975),
        ("fa", "self-taught", 0.5, 0.91, 0.70),
    ],
)
def test_align_finds_the_right_pairs(lang, model, share_paired, least_precision, least_recall):
    right, reported, n_true = aligned(lang, model, share_paired)
    assert right / n_true >= least_recall
    assert right / reported >= least_precision


def test_a_higher_precision_costs_few_pairs():
    right, reported, n_true = aligned("fr", "fitted", 0.5, precision=0.985)
    assert right / n_true >= 0.81
    assert right / reported >= 0.97


@pytest.mark.parametrize("model", ["fitted", "self-taught"])
@pytest.mark.parametrize("lang", SOURCES)
def test_align_reports_next_to_nothing_when_nothing_is_paired(lang, model):
    _, reported, _ = aligned(lang, model, 0)
    assert reported <= 1


@pytest.mark.parametrize(("lang", "least_power"), [("fr", 0.95), ("fa", 0.975)])
def test_check_holds_its_level_and_has_power(lang, least_power):
    sample = sample_of(lang)
    english, other = ([side[each] for each in sample.new_ids] for side in sample.texts)
    true = sample.matcher.check_pairs(english, other, alpha=0.05)
    unrelated = sample.matcher.check_pairs(english, other[1:] + other[:1], alpha=0.05)
    assert len(true) == len(unrelated) == len(english)
    assert np.mean([each.rejected for each in true]) <= 0.085
    assert np.mean([each.p_unrelated <= 0.05 for each in unrelated]) <= 0.085
    assert np.mean([each.rejected for each in unrelated]) >= 0.97
    assert np.mean([each.p_unrelated <= 0.05 for each in true]) >= least_power


@pytest.mark.parametrize(("lang", "least_auto", "least_jofc"), [("fr", 0.91, 0.12), ("fa", 0.97, 0.76)])
def test_rank_puts_the_partner_first(lang, least_auto, least_jofc):
    sample = sample_of(lang)
    corpus = Corpus(
        [
            Document(str(number), side, text=text)
            for side, texts in zip(sample.langs, sample.texts, strict=True)
            for number, text in enumerate(texts)
        ]
    )
    holdout = [str(each) for each in sample.new_ids]
    report = evaluate_rank(corpus, langs=sample.langs, methods=["auto", "jofc"], m=25, holdout=holdout)
    p_at_1 = {result.method: result.p_at_1 for result in report.results}
    assert p_at_1["auto"] >= least_auto
    assert p_at_1["jofc"] >= least_jofc
