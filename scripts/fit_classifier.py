"""Fits wikimatch/matching/classifier.json, the prior of `align`. Run it as `python -m scripts.fit_classifier`.

It aligns many pairs of collections whose true pairs are known. None holds a document of the rows of heaps.tsv, or one
that a corpus holds out. The weights of the evidence and of the reranker come first, and then the networks that give
probabilities. build/priors gets the same with each corpus left out, for `benchmarks.heaps unseen`.

Name `weights`, `networks` or `unseen` to run only that step.
Alignments are kept in build/, so delete it after changing the code.
"""

import json
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, dump, load
from joblib.externals.loky import get_reusable_executor
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks.data import DATA
from benchmarks.generated import sibling_stubs
from benchmarks.heaps import PRECISIONS, PRIORS_WITHOUT, corpus_named, falls_short, rows
from wikimatch import Document, InputError, Matcher
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.decisions import Decisions
from wikimatch.experiments.models import Model
from wikimatch.features.text import TextCondition, word_counts
from wikimatch.matching.alignment import Aligner
from wikimatch.matching.classifier import prior, probabilities
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.inputs import Direction, read_inputs
from wikimatch.matching.self_training import features_without_words
from wikimatch.matching.sides import DocumentSet
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.progress import silent, unheard
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.pairing import Pairs, Proposals, at_precision

PRIOR = Path(__file__).parents[1] / "wikimatch" / "matching" / "classifier.json"
KEPT = PRIORS_WITHOUT.parent / "outcomes"
GENERATED = {"stubs"}
WIKI, HELP, SENTENCES = "wiki-leads-en-ko-sk-vi", "help-en-fr-ja-ru", "sentences-en-fr-ru"
# A corpus, its languages, the most documents a side, and how many pairs of collections to draw.
SOURCES = [
    ("wiki-leads-en-fr", "en,fr", 1500, 14),
    *((WIKI, langs, 1200, 8) for langs in ("en,ko", "sk,vi")),
    *((WIKI, langs, 900, 5) for langs in ("ko,vi", "en,sk", "ko,sk")),
    ("news-en-si", "en,si", 700, 12),
    (HELP, "en,fr", 400, 6),
    (HELP, "en,ru", 300, 8),
    ("laws-en-fr", "en,fr", 600, 9),
    *((SENTENCES, langs, 1200, 7) for langs in ("en,fr", "en,ru")),
    ("passages-en-fa", "en,fa", 700, 14),
    ("handbook-en-fr-fa", "fr,fa", 140, 6),
    ("wiki-bios-en-fr", "en,fr", 200, 4),
    ("stubs", "en,fr", 200, 10),
]
# How many more are drawn with part of each text cut away, with very few true pairs, half paired, and of a few siblings.
_CROPPED = {"wiki-leads-en-fr": 6, WIKI: 3, "news-en-si": 7, "passages-en-fa": 4, HELP: 2, "laws-en-fr": 2}
_RARE = {"wiki-leads-en-fr": 4, WIKI: 1, "news-en-si": 4, SENTENCES: 1}
_HALF_PAIRED = {HELP: 4, SENTENCES: 6}
_SIBLINGS = {HELP: 45, "laws-en-fr": 15, SENTENCES: 5, "stubs": 100}
_TRAITS = {"one subject": (3, 2), "a model": (4, 1), "unequal sides": (5, 4), "titles": (7, 2), "only counts": (8, 6)}
_CROPPED_SEEDS = range(200, 400)
SHARES_PAIRED = [0.5, 0.04, 0.9, 0, 0.5, 0.15, 1]
_SMALL_PER_SOURCE, _MATRICES, _HIDDEN_UNITS, _FOLDS = 10, 120, 24, 4
_MOST_FALLING_SHORT = 0.04  # of the alignments of unseen corpora


class Job(NamedTuple):
    """Two collections to draw. The seed also picks their traits, in cycles that combine them in many ways."""

    corpus: str
    langs: str
    size: int
    share: float
    seed: int

    def has(self, trait: str) -> bool:
        period, phase = _TRAITS[trait]
        return self.seed % period == phase


class Outcome(NamedTuple):
    corpus: str
    features: Floats  # the classifier's, of each proposed pair
    is_right: Bools
    choices: Floats  # the reranker's features of true pairs and their rivals
    weights: dict[str, float]


@cache
def usable_pairs(corpus: str, langs: str) -> list[Sequence[Document]]:
    holdout = DATA / corpus / "holdout.txt"
    barred = set(holdout.read_text(encoding="utf-8").splitlines() if holdout.exists() else ())
    barred.update(each for row in rows(corpus) for side in row.ids for each in side)
    whole = corpus_named(corpus)
    sides = [whole.in_lang(lang) for lang in langs.split(",")]
    return [[side[each] for side in sides] for each in whole.matched_ids(langs.split(",")) if each not in barred]


def jobs(small: bool) -> Iterator[Job]:
    random, more_random = np.random.default_rng(0), np.random.default_rng(1)
    for corpus, langs, most, count in SOURCES:
        for k in range(count):
            size = int(most * (1 if k < 2 else random.uniform(0.15, 0.7)))
            yield Job(corpus, langs, size, SHARES_PAIRED[k % len(SHARES_PAIRED)], k)
        for k in range(_CROPPED.get(corpus, 0) * small):
            yield Job(
                corpus,
                langs,
                int(min(most, 900) * more_random.uniform(0.4, 1)),
                (0.65, 0.35, 0.05)[k % 3],
                200 + 4 * k + k % 2 * 3,
            )
        for k in range(_RARE.get(corpus, 0) * small):
            yield Job(corpus, langs, most, 0.02 + 0.01 * k, 400 + 12 * k + k % 2 * 3)
        for k in range(_SMALL_PER_SOURCE * small):
            size = int(np.exp(random.uniform(0, np.log(70))))
            yield Job(corpus, langs, size, SHARES_PAIRED[k % len(SHARES_PAIRED)], 100 + k)
        for k in range(_SIBLINGS.get(corpus, 0) * small):  # these seeds all mean one subject
            size = int(np.exp(np.random.default_rng(k).uniform(0.5, 3.7)))
            size, shares = (size, (1, 0, 0.5, 1, 0)) if k < 60 else (40 + 3 * size, (0.3, 0.5, 0.7, 0.15, 0))
            yield Job(corpus, langs, size, shares[k % 5], 1001 + 3 * k)
        for k in range(_HALF_PAIRED.get(corpus, 0) * small):
            yield Job(corpus, langs, int(most * (0.4 + 0.1 * (k % 5))), 0.5, 2040 + 60 * k + 3 * (k % 2))


def drawn(job: Job, random: np.random.Generator) -> tuple[list[list[Document]], list[list[Document]], int]:
    """Two collections, some pairs to spare, and the number of true pairs, which come first."""
    pairs = (
        sibling_stubs(2 * job.size + 100, job.seed) if job.corpus == "stubs" else usable_pairs(job.corpus, job.langs)
    )
    order = random.permutation(len(pairs))
    if job.corpus == "stubs" and job.seed > 1000:  # siblings follow each other
        order = np.r_[random.permutation(2 * job.size), 2 * job.size : len(pairs)]
    if job.has("one subject") and job.corpus != "stubs":
        text = TextCondition.of("", [pairs[at][0] for at in order[:3000]])
        near = np.argsort(text.dissimilarities(text.take(np.arange(1)))[0])[: 2 * job.size + 1]
        order = np.r_[order[random.permutation(near)], np.delete(order, near)]
    size = min(job.size, int(len(pairs) / (2 - job.share)))
    n_true, fewer = round(size * job.share), max(size // 5, 1) if job.has("unequal sides") else size
    n_true = min(n_true, fewer)
    sides = order[:fewer], np.r_[order[:n_true], order[fewer : fewer + size - n_true]]
    spare = order[fewer + size - n_true :][: int(random.choice([60, 300, 800]))]
    collections, training = (
        [[pairs[at][k] for at in own] for k, own in enumerate(part)] for part in (sides, (spare, spare))
    )

    def edited(document: Document) -> Document:
        text = document.text or ""
        if job.seed in _CROPPED_SEEDS:  # like summaries that were written independently
            start = int(random.uniform(0, 0.3) * min(len(text), 1000))
            text = text[start : start + int(random.uniform(120, 500))].partition(" ")[2]
        elif job.corpus == "passages-en-fa" and job.seed % 4 != 3:  # whole, these are too easy
            start = int(random.uniform(0, 0.45) * len(text))
            text = text[start : start + int(random.uniform(0.35, 0.7) * len(text))].partition(" ")[2]
        made = Document("", "", text, title=document.title if job.has("titles") else None)
        return Document("", "", counts=word_counts(made)) if job.has("only counts") else made

    edited_sides = [
        [replace(edited(each), id=str(at)) for at, each in enumerate(side)] for side in collections + training
    ]
    return edited_sides[:2], edited_sides[2:], n_true


def outcome(corpus: str, aligner: Aligner, n_true: int) -> Outcome | None:
    aligner.find("auto", Settings(), unheard)
    if (found := aligner.found) is None or not len(found.proposals.chosen):
        return None
    proposals, ids = found.proposals, [np.array(side.ids) for side in aligner.inside]
    left, right = ids[0][proposals.candidates.left], ids[1][proposals.candidates.right]
    is_true = (left == right) & (left < n_true)
    choices = []
    for side in (0, 1):
        true_first = proposals.candidates._replace(values=np.where(is_true, np.inf, proposals.candidates.values))
        best = true_first.best_of(side, 6, proposals.sizes[side])
        choices.append(found.features[best[is_true[best[:, 0]] & (best.min(axis=1) >= 0)]])
    weights = {each.name: float(w) for each, w in zip(found.scorer.evidence, found.scorer.weights, strict=True)}
    features = aligner.finder.classifier_features(found, aligner.null_scores)
    return Outcome(corpus, features, is_true[proposals.chosen], np.vstack(choices), weights)


def aligned_texts(job: Job) -> Outcome | None:
    random = np.random.default_rng([job.seed, job.size])
    collections, training, n_true = drawn(job, random)
    read = [DocumentSet.of_texts(as_collection(dict(enumerate(side)), "side"), "") for side in collections]
    direction = None
    if job.has("a model") and len(training[0]) >= 50:
        [model] = Matcher().fit(*(dict(enumerate(side)) for side in training)).models_
        direction = Direction(model, 0)
    return outcome(job.corpus, Aligner((read[0], read[1]), direction, Decisions(), silent), n_true)


def aligned_matrices(seed: int) -> Outcome | None:
    random = np.random.default_rng(seed)
    family, p = random.choice(["dirichlet", "gaussian"]), int(random.choice([3, 6, 12, 25]))
    r = float(np.exp(random.uniform(0, 4))) * (100 if family == "dirichlet" else 3)
    size, share = int(np.exp(random.uniform(1, 6.2))), SHARES_PAIRED[seed % len(SHARES_PAIRED)]
    model = Model(family=family, paper="matching", p=p, q=3, r=r, a=0.1)
    training, new, n_true = (
        model.draw(int(random.choice([80, 250])), random),
        model.draw(2 * size, random),
        round(size * share),
    )
    sides = new[0][:size], np.r_[new[1][:n_true], new[1][size : 2 * size - n_true]]
    method = str(random.choice(["auto", "auto", "jofc", "cca"]))
    matcher = Matcher(method, m=25 if method == "auto" else p).fit([cdist(side, side) for side in training])
    direction, first, second, _ = read_inputs(
        matcher.models_, list(map(cdist, sides, training)), "ab", matcher.models_[0].names
    )
    return outcome(str(family), Aligner((first, second), direction, Decisions(), silent), n_true)


def aligned_scores(task: tuple[str, int]) -> Outcome | None:
    """Independent scores, as from measurements of many dimensions, where no object has close neighbours."""
    random = np.random.default_rng(task[1])
    noise: Any = partial(random.gumbel if task[1] % 2 else random.normal, 0, random.uniform(0.7, 2))
    size, share = int(np.exp(random.uniform(2, 6.8))), SHARES_PAIRED[task[1] % len(SHARES_PAIRED)]
    if task[0] == "rare":
        size, share = 150 + size // 2, random.uniform(0.01, 0.12)
    shape = size // random.choice([1, 1, 6]) + 1, size + 1
    unmatched, n_true = np.sort(noise(50_000)), round(shape[0] * share)
    true = partial(random.normal, unmatched[-50] * random.uniform(0.8, 2.5), unmatched[-50] * random.uniform(0.2, 0.7))
    scores = noise(shape)
    scores[range(n_true), range(n_true)] = true(n_true)
    floors = np.sort(scores, axis=1)[:, -6:][:, :1], np.sort(scores, axis=0)[-6:][:1]  # each keeps six, as in align
    left, right = np.nonzero(scores >= np.minimum(*floors))
    proposals = Proposals.of(Pairs(left, right, scores[left, right]), shape, np.full(len(left), True))
    pairs = proposals.pairs
    features = features_without_words(proposals, pairs.values, np.sort(true(300)), unmatched)
    return Outcome(
        "gumbel" if task[1] % 2 else "normal",
        features,
        (pairs.left == pairs.right) & (pairs.left < n_true),
        np.empty(0),
        {},
    )


def kept_outcome(work: Callable[[Any], Outcome | None], task: Any) -> Outcome | None:
    if not (path := KEPT / sha256(f"{task!r}{prior()['reranker']}".encode()).hexdigest()).exists():
        try:
            dump(work(task), path)
        except InputError as error:
            if "no better than chance" not in str(error):
                raise
            return None
    return load(path)


def outcomes(work: Callable[[Any], Outcome | None], tasks: Sequence[Any]) -> list[Outcome]:
    return list(filter(None, Parallel(-1, verbose=5)(delayed(kept_outcome)(work, task) for task in tasks)))


def fitted_weights(found: Sequence[Outcome]) -> dict[str, Any]:
    """Each alignment counts about the same."""
    random, found = np.random.default_rng(0), [each for each in found if len(each.choices) >= 60]
    choices = np.vstack([random.permutation(each.choices)[:300] for each in found])
    spreads = choices[:, 1:].std(axis=(0, 1))
    reranker = conditional_logit(choices / spreads, np.zeros(len(spreads)), 20 * np.eye(len(spreads))) / spreads
    names = dict.fromkeys(name for each in found for name in each.weights)
    evidence = {name: np.median([each.weights[name] for each in found if name in each.weights]) for name in names}
    return {"evidence": prior()["evidence"] | evidence, "reranker": reranker, "reranker_spreads": spreads}


def examples(found: Sequence[Outcome]) -> tuple[Floats, Bools, Floats]:
    """Features, labels and weights. A large alignment counts for the root of its size."""
    weights = np.concatenate([np.full(len(each.is_right), (len(each.is_right) + 20) ** -0.5) for each in found])
    features, labels = np.vstack([each.features for each in found]), np.concatenate([each.is_right for each in found])
    return features, labels, weights / weights.mean()


def trees(found: Sequence[Outcome]) -> list[Any]:
    fit: Any = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=130,
        max_leaf_nodes=12,
        min_samples_leaf=40,
        l2_regularization=5,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    ).fit(*examples(found))
    exported = [[[0], [fit._baseline_prediction.item()], [0], [0]]]
    for [tree] in fit._predictors:
        nodes = tree.nodes
        exported.append(
            [
                nodes["feature_idx"],
                np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
                nodes["left"],
                nodes["right"],
            ]
        )
    return exported


def perceptron(found: Sequence[Outcome], seed: int) -> list[Any]:
    x, y, weights = examples(found)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    fit = MLPClassifier(
        (_HIDDEN_UNITS,), alpha=0.1, batch_size=500, max_iter=25, learning_rate_init=0.003, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # it is stopped early on purpose
        fit.fit((x - mean) / spread, y, sample_weight=weights)
    hidden = fit.coefs_[0] / spread[:, None]
    return [hidden, fit.intercepts_[0] - mean @ hidden, fit.coefs_[1].ravel(), fit.intercepts_[1][0]]


def folds_of(found: Sequence[Outcome], seed: int) -> Integers:
    """Whole corpora. The generated stubs stand for a kind of text that is always in the prior, so they are spread."""
    corpora = np.random.default_rng(seed).permutation(sorted({each.corpus for each in found} - GENERATED)).tolist()
    return (
        np.array([at if each.corpus in GENERATED else corpora.index(each.corpus) for at, each in enumerate(found)])
        % _FOLDS
    )


def without_each_fold(found: Sequence[Outcome], seed: int) -> list[list[Outcome]]:
    folds = folds_of(found, seed)
    return [[found[at] for at in np.flatnonzero(folds != fold).tolist()] for fold in range(_FOLDS)]


def fitted(found: Sequence[Outcome]) -> dict[str, Any]:
    """Each perceptron is fitted without some of the corpora."""
    perceptrons = Parallel(-1)(delayed(perceptron)(part, k) for k, part in enumerate(without_each_fold(found, 1)))
    return {"caution": 0, "perceptrons": perceptrons, "trees": trees(found)}


def caution(found: Sequence[Outcome]) -> float:
    """The least at which precision seldom falls short, on corpora that the ensemble was fitted without."""
    unseen = list(map(fitted, without_each_fold(found, 0)))
    log_odds = [
        logit(probabilities(each.features, unseen[k])) for each, k in zip(found, folds_of(found, 0), strict=True)
    ]
    for amount in np.arange(0, 2, 0.05):
        verdicts = []
        for each, own in zip(found, log_odds, strict=True):
            chances = expit(own - amount)
            for precision in PRECISIONS:
                is_right = each.is_right[
                    at_precision(Pairs(at := np.arange(len(chances)), at, chances), precision).left
                ]
                if len(is_right) >= 30:
                    verdicts.append(falls_short(int(is_right.sum()), len(is_right), precision))
        if np.mean(verdicts) <= _MOST_FALLING_SHORT:
            break
    return float(amount)


def ensemble(found: Sequence[Outcome]) -> dict[str, Any]:
    return fitted(found) | {"caution": caution(found)}


def write(contents: dict[str, Any], path: Path) -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return list(map(plain, value)) if isinstance(value, list | np.ndarray) else json.loads(f"{value:.5g}")

    lines = (f"{json.dumps(key)}: {json.dumps(plain(value), separators=(',', ':'))}" for key, value in contents.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main(steps: Sequence[str]) -> None:
    for folder in (PRIORS_WITHOUT, KEPT):
        folder.mkdir(parents=True, exist_ok=True)
    if "weights" in steps:
        half_paired = [job._replace(size=min(job.size, 600)) for job in jobs(small=False) if job.seed in (0, 2)]
        write(prior() | fitted_weights(outcomes(aligned_texts, half_paired)), PRIOR)
        prior.cache_clear()
        get_reusable_executor().shutdown()  # its processes hold the old prior
    if "networks" in steps:
        texts, matrices = (
            outcomes(aligned_texts, list(jobs(small=True))),
            outcomes(aligned_matrices, range(_MATRICES)),
        )
        matrices += outcomes(aligned_scores, [(kind, seed) for kind in ("scores", "rare") for seed in range(_MATRICES)])
        write(prior() | {"with_words": ensemble(texts), "without_words": ensemble(matrices)}, PRIOR)
    if "unseen" in steps:
        texts = outcomes(aligned_texts, list(jobs(small=True)))
        for corpus in sorted({row.corpus for row in rows()} & {each.corpus for each in texts}):
            rest = [each for each in texts if each.corpus != corpus]
            with_words = fitted(rest) | {"caution": prior()["with_words"]["caution"]}
            write(fitted_weights(rest) | {"with_words": with_words}, PRIORS_WITHOUT / f"{corpus}.json")


if __name__ == "__main__":
    from scripts import fit_classifier  # other processes can find its functions only under this name

    fit_classifier.main(sys.argv[1:] or ["weights", "networks", "unseen"])
