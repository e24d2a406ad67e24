"""Fits the reranker's weights, on the training parts alone, and prints them beside those in use."""

import re
from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.data import TASKS, Task
from benchmarks.heaps import even
from wikimatch import Matcher
from wikimatch.features.text import TextCondition
from wikimatch.matching.inputs import read_inputs
from wikimatch.matching.pair_features import MARGIN_WEIGHT, WEIGHTS, PairComparer, PairFeatures
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.neighbours import best_both_ways
from wikimatch.stats.order import shuffled
from wikimatch.stats.pairing import NEIGHBOURS_NEEDED, Reranker, likely_pairs

_SENTENCE_END = re.compile(r"(?<=[a-zé)]{2}\.)\s+")


def training_texts(task: Task) -> list[tuple[str, ...]]:
    corpus, langs = task.training_part(), task.langs.split(",")
    ids = shuffled(corpus.matched_ids(langs), 0)
    return [tuple(corpus.in_lang(lang)[each].text or "" for lang in langs) for each in ids]


def without_first_sentences(pairs: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Not every kind of text opens by naming its subject."""
    cut = [tuple("".join(_SENTENCE_END.split(text, 1)[1:]) for text in pair) for pair in pairs]
    return [pair for pair in cut if min(map(len, pair)) > 80]


def proposals(pairs: list[tuple[str, ...]], langs: str, n_training: int) -> Iterator[tuple[Floats, Bools]]:
    """The features of the pairs proposed in several heaps, and which are true."""
    training, pool = (list(map(list, zip(*part, strict=True))) for part in (pairs[:n_training], pairs[n_training:]))
    direction, first, second, _ = read_inputs(Matcher().fit(*training, langs=langs).models_, pool, "ab", langs)
    scores, random = direction.scorer.score_matrix(first.condition, second.condition), np.random.default_rng(0)
    assert isinstance(first.condition, TextCondition)
    assert isinstance(second.condition, TextCondition)
    assert direction.lexicon
    look = PairComparer(first.condition, second.condition, direction.lexicon)
    margins: dict[tuple[int, int], float] = {}

    def noting(left: Integers, right: Integers, new: Floats) -> Floats:
        margins.update(zip(zip(left, right, strict=True), new, strict=True))
        return look.strengths(left, right, new)

    for share in (0.02, 0.5) * 3:
        heaps = even(np.arange(len(scores)), 2500, share, random)
        neighbours = best_both_ways(scores[np.ix_(heaps.left, heaps.right)], NEIGHBOURS_NEEDED)
        found, _ = likely_pairs(*neighbours, direction.model.null_prior, Reranker(noting, look.null).among(*heaps[:2]))
        left, right = heaps.left[found.left], heaps.right[found.right]
        yield look.features(left, right, np.array([margins[at] for at in zip(left, right, strict=True)])), left == right


if __name__ == "__main__":
    leads, persian, biographies, handbook = map(training_texts, TASKS)
    sources = [  # with each one's weight
        (3, proposals(leads, "en,fr", 1448)),
        (1, proposals(without_first_sentences(leads)[:3100], "en,fr", 600)),
        (1, proposals(persian, "en,fa", 120)),
        (1, proposals(biographies, "en,fr", 100)),
        (1, proposals(handbook, "en,fa", 60)),
    ]
    parts = [(x, y, np.full(len(y), 500 * weight / len(y))) for weight, source in sources for x, y in source]
    fitted = LogisticRegression(C=10, max_iter=1000).fit(*map(np.concatenate, zip(*parts, strict=True))).coef_[0]
    for name, weight, in_use in zip([*PairFeatures._fields, "margin"], fitted, [*WEIGHTS, MARGIN_WEIGHT], strict=True):
        print(f"{name:18}{weight:6.2f}, and {in_use:5.2f} in use")
