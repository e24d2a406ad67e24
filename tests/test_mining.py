"""Heaps with few true pairs: the second look, copies, and the export."""

import csv
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from nltk.translate.gale_church import align_texts

from benchmarks.data import TASKS
from benchmarks.heaps import even
from benchmarks.mining import Pool, counts, unedited, with_copies
from tests.samples import real_data
from wikimatch import Document, Matcher
from wikimatch.features.text import TextCondition
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.pair_features import PairComparer
from wikimatch.stats.mixture import Null, true_probabilities
from wikimatch.stats.order import shuffled
from wikimatch.stats.pairing import Pairs, at_precision
from wikimatch.words.sentences import in_sentences

EXAMPLES = Path(__file__).parents[1] / "examples"


def look_at(left, right):
    sides = [
        TextCondition.of(lang, [Document(str(at), lang, text) for at, text in enumerate(texts)])
        for lang, texts in (("en", left), ("fr", right))
    ]
    return PairComparer(*sides, Lexicon([side.bags for side in sides], {}))


def test_a_near_neighbour_shows_signs_that_a_partner_does_not():
    look = look_at(
        ["Jodhpur, a city of Rajasthan in India, dates from 1459.", "Jaipur, the capital, dates from 1727."],
        [
            "Jodhpur, ville du Rajasthan en Inde, date de 1459.",
            "Jaipur, ville du Rajasthan en Inde, près de Jodhpur, date de 1727.",
        ],
    )
    partner, neighbour = look.compare(0, 0), look.compare(0, 1)
    assert (partner.subject_missing, partner.numbers_disagree) == (0, 0)
    assert min(neighbour.subject_missing, neighbour.numbers_disagree) > 0.5
    strengths = look.strengths(np.array([0, 0]), np.array([0, 1]), np.zeros(2))
    assert strengths[0] > strengths[1] + 3


@given(st.text("ab 1é,.ی東\n", min_size=1), st.text("ab 1é,.ی東\n", min_size=1))
def test_signs_are_finite_and_the_same_from_either_side(one, other):
    signs = look_at([one, "x"], [other, "y"]).compare(0, 0)
    assert np.isfinite(signs).all()
    np.testing.assert_allclose(signs, look_at([other, "y"], [one, "x"]).compare(0, 0), atol=1e-5)


@given(arrays(float, st.integers(1, 40), elements=st.floats(-30, 300)), st.floats(0, 50))
def test_probabilities_rise_with_the_strength(strengths, most_false):
    probabilities = true_probabilities(np.sort(strengths), most_false)
    assert (np.diff(np.r_[0, probabilities, 1]) >= -1e-9).all()


def test_the_same_strength_means_less_where_true_pairs_are_rare():
    random = np.random.default_rng(0)
    rare, common = (
        true_probabilities(np.r_[2.5, random.normal(size=1000 - n), random.normal(4, 1, n)], 1000)[0] for n in (10, 700)
    )
    assert rare < 0.2 < 0.6 < common


def test_false_pairs_that_are_narrower_than_expected_do_not_pass_for_weak_true_ones():
    random = np.random.default_rng(0)
    strengths = np.r_[random.normal(0.25, 0.55, 900), random.normal(2.1, 1.3, 600)]
    probabilities = true_probabilities(strengths, 1500, is_widened=True)
    reported = at_precision(Pairs(np.arange(1500), np.arange(1500), probabilities), 0.8)
    assert np.mean(reported.left >= 900) >= 0.75


def test_many_decoys_outweigh_what_was_expected():
    null = Null(0, 1, 1).updated(*np.random.default_rng(0).normal(10, 3, (2, 3000)))
    assert null.spread == pytest.approx(3, rel=0.1)
    assert 10 < null.median < 12


def test_precision_holds_on_real_heaps_and_copies_change_little():
    real_data(TASKS[0].name)
    corpus = TASKS[0].training_part()
    ids = shuffled(corpus.matched_ids(["en", "fr"]), 0)[:3000]
    pool = Pool([[corpus.in_lang(lang)[each].text for each in ids] for lang in ("en", "fr")], [], 0, Matcher())
    heaps = even(np.arange(3000), 1500, 0.05, np.random.default_rng(0))
    (right, reported, true, _), (with_them, *_) = (
        next(counts(pool.matcher, pool, heaps, edit)) for edit in (unedited, with_copies)
    )
    assert right >= max(0.72 * reported, 0.4 * true)
    assert abs(with_them - right) <= 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One here. Two here.\r\n\r\n\r\nThree.", "One here.\nTwo here.\n\nThree.\n"),
        ("A title\nOne here. Two.\nThree.", "A title\n\nOne here.\nTwo.\n\nThree.\n"),
        (
            "This text was wrapped by an editor at some width or\nother. It goes on.\n\nThe end.\n",
            "This text was wrapped by an editor at some width or other.\nIt goes on.\n\nThe end.\n",
        ),
        ("این یک جمله است. آیا دومی است؟ بله.", "این یک جمله است.\nآیا دومی است؟\nبله.\n"),
    ],
)
def test_sentences_and_paragraphs(text, expected):
    assert in_sentences(text, "en") == expected


@given(st.text('aB .?«»"(\n\r\t\u2028\u200cی؟', max_size=60), st.sampled_from(["en", "fr", "fa", "left"]))
def test_the_export_loses_nothing_but_spacing(text, lang):
    assert "".join(in_sentences(text, lang).split()) == "".join(text.split())


@pytest.mark.parametrize("width", [35, 40, 72, 130])
def test_wrapped_text_exports_like_plain_text(width):
    paragraphs = [" ".join(path.read_text(encoding="utf-8").split()) for path in sorted(EXAMPLES.glob("english/*"))]
    paragraphs = [" ".join(paragraphs[:9]), " ".join(paragraphs[9:]), "https://example.org/" + "a" * 150]
    wrapped = [textwrap.fill(each, width, break_long_words=False) for each in paragraphs]
    assert in_sentences("\n\n".join(wrapped), "en") == in_sentences("\n".join(paragraphs), "en")


@pytest.fixture
def export(wikimatch):
    shutil.copytree(EXAMPLES, "examples")
    return ["align", "examples/english", "examples/french", "--langs", "en,fr", "--export"]


def test_a_sentence_aligner_reads_the_export(wikimatch, export):
    for folder, more in (("english", "It is long. Ships use it."), ("french", "Il est long. Des navires y passent.")):
        [path] = Path("examples", folder).glob("*danube*")
        path.write_text(path.read_text(encoding="utf-8") + f"\n{more}\n", encoding="utf-8")
    wikimatch(*export, "out")
    with Path("out/pairs.csv").open(encoding="utf-8-sig") as stream:
        [row] = [row for row in csv.DictReader(stream) if row["left"] == "danube"]
    texts = [Path("out", row[side]).read_text(encoding="utf-8") for side in ("left_file", "right_file")]
    lengths = [[list(map(len, paragraph.splitlines())) for paragraph in text.split("\n\n")] for text in texts]
    assert align_texts(*lengths) == [[(0, 0)], [(0, 0), (1, 1)]]


def test_the_export_replaces_only_an_earlier_one(wikimatch, export):
    wikimatch(*export, "out")
    assert "earlier export" in wikimatch.error(*export, "out")
    wikimatch(*export, "out", "--force", "--precision", 0.998)
    assert len(list(Path("out/en").iterdir())) == Path("out/pairs.csv").read_text(encoding="utf-8").count("\n") - 1
    Path("out/aligned").mkdir()
    Path("out/aligned/000001.txt").write_text("Mine.")
    assert "other files" in wikimatch.error(*export, "out", "--force")
    assert "mixed up" in wikimatch.error(*export, "examples/english/out")
    assert sorted(path.name for path in Path().iterdir()) == ["examples", "out"]
