"""Alignments whose true pairs are known, which scripts/fit_classifier.py learns from.

None holds a document of the rows of heaps.tsv, or one that a corpus holds out. They are kept in build/outcomes, so
delete that after changing how pairs are found.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, dump, load
from scipy.spatial.distance import cdist

from benchmarks.data import DATA, ENCODER
from benchmarks.debian import libreoffice_help
from benchmarks.generated import sibling_stubs
from benchmarks.heaps import PRIORS_WITHOUT, corpus_named, rows
from wikimatch import Document, InputError, Matcher
from wikimatch.alignment.aligner import Groups
from wikimatch.alignment.classifier import ComparedScores, ComparedTexts, prior
from wikimatch.alignment.self_training import PairFinder
from wikimatch.corpus.collections import ROLES, as_collection
from wikimatch.experiments.models import Model
from wikimatch.features.text import TextCondition, word_counts
from wikimatch.matching.dictionaries import DictionaryChoice
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.inputs import read_inputs
from wikimatch.matching.model import PairModel
from wikimatch.matching.reranker import RerankerPrior
from wikimatch.preparation.prepare import Prepared, prepare
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.progress import silent
from wikimatch.stats.pairing import Pairs, Proposals

KEPT = PRIORS_WITHOUT.parent / "outcomes"
WIKI, HELP, SENTENCES = "wiki-leads-en-ko-sk-vi", "help-en-fr-ja-ru", "sentences-en-fr-ru"
SHARES_PAIRED = [0.5, 0.04, 0.9, 0, 0.5, 0.15, 1]
_SMALL_PER_SOURCE, _TINY_PER_SOURCE = 10, 24


class Source(NamedTuple):
    """The most documents a side, and how many pairs of collections of each kind to draw."""

    corpus: str
    langs: str
    most: int
    plain: int
    cropped: int = 0  # with part of each text cut away, like summaries that were written independently
    rare: int = 0  # with very few true pairs
    siblings: int = 0  # of a few documents that are much alike
    dictionary: int = 0  # with the built-in dictionary
    encoder: int = 0


SOURCES = [
    Source("wiki-leads-en-fr", "en,fr", 1500, 14, cropped=6, rare=4, dictionary=6),
    Source(WIKI, "en,ko", 1200, 8, cropped=3, rare=1, dictionary=7, encoder=2),
    Source(WIKI, "sk,vi", 1200, 8, cropped=3, rare=1),
    *(Source(WIKI, langs, 900, 5, cropped=3, rare=1) for langs in ("ko,vi", "en,sk", "ko,sk")),
    Source("news-en-si", "en,si", 900, 14, cropped=7, rare=4),
    Source(HELP, "en,fr", 400, 8, cropped=2, siblings=50, dictionary=3),
    Source(HELP, "en,ru", 300, 10, cropped=2, siblings=30),
    Source(HELP, "en,zh-CN", 550, 14, cropped=2, rare=1, siblings=25),
    Source("laws-en-fr", "en,fr", 600, 9, cropped=2, siblings=20, dictionary=2),
    Source(SENTENCES, "en,fr", 1200, 12, rare=1, siblings=5, dictionary=4),
    Source(SENTENCES, "en,ru", 1200, 12, rare=1, siblings=5, encoder=4),
    Source("passages-en-fa", "en,fa", 700, 7, cropped=11, dictionary=7, encoder=3),
    Source("handbook-en-fr-fa", "fr,fa", 140, 6),
    Source("wiki-bios-en-fr", "en,fr", 200, 4),
    Source("stubs", "en,fr", 200, 10, siblings=100),
]


class Job(NamedTuple):
    """Two collections to draw. Their documents come in groups of `alike` that resemble each other."""

    corpus: str
    langs: str
    size: int
    share: float
    seed: int
    alike: int
    is_cropped: bool
    has_model: bool
    has_unequal_sides: bool
    has_titles: bool
    has_only_counts: bool
    aid: str = ""  # "dictionary" or "encoder"


@dataclass(frozen=True)
class Outcome:
    corpus: str
    compared: ComparedScores | ComparedTexts
    is_right: Bools  # for each proposed pair
    choices: Floats  # the reranker's features of true pairs and their rivals
    weights: dict[str, float]

    @cached_property
    def features(self) -> Floats:
        return self.compared.features()


def jobs() -> Iterator[Job]:
    for number, source in enumerate(SOURCES):
        yield from _jobs_of(source, np.random.default_rng(number))


def _jobs_of(source: Source, random: np.random.Generator) -> Iterator[Job]:
    def job(size: float, share: float, alike: int | None = None, is_cropped: bool = False) -> Job:
        alike = alike or (2 * int(size) + 1 if random.random() < 0.3 else 1)
        traits = (random.random(4) < [0.22, 0.18, 0.3, 0.08]).tolist()
        return Job(*source[:2], int(size), share, int(random.integers(1 << 30)), alike, is_cropped, *traits)

    for k in range(source.plain):
        yield job(source.most * (1 if k < 2 else random.uniform(0.15, 0.7)), SHARES_PAIRED[k % 7])
    for k in range(source.cropped):
        yield job(min(source.most, 900) * random.uniform(0.4, 1), (0.65, 0.35, 0.05)[k % 3], is_cropped=True)
    for k in range(source.rare):
        yield job(source.most, 0.02 + 0.01 * k, alike=1)
    for k in range(_SMALL_PER_SOURCE):
        yield job(np.exp(random.uniform(0, np.log(70))), SHARES_PAIRED[k % 7], is_cropped=source.cropped > 10)
    for k in range(source.siblings):
        size = np.exp(random.uniform(0.5, 3.7))
        size, shares = (size, (1, 0, 0.5, 1, 0)) if k < 60 else (40 + 3 * size, (0.3, 0.5, 0.7, 0.15, 0))
        yield job(size, shares[k % 5], alike=int(random.choice([2, 3, 2 * int(size) + 1])))
    for k in range(source.dictionary):
        size = min(source.most, 900) * random.uniform(0.3, 1)
        yield job(size, SHARES_PAIRED[k], is_cropped=k % 3 == 2 and source.cropped > 0)._replace(aid="dictionary")
    for k in range(source.encoder):  # on short texts, since encoding is slow
        aided = job(300, (0.5, 0.7, 0.1, 0.9)[k], is_cropped=source.cropped > 0)
        yield aided._replace(aid="encoder", has_model=False, has_only_counts=False)
    for k in range(_TINY_PER_SOURCE):  # who aligns a handful of documents mostly expects them to pair up
        yield job(2 + k % 4, (1, 1, 0.5, 1, 0, 1)[k // 4], alike=1)._replace(has_model=False, has_unequal_sides=False)


@cache
def usable_pairs(corpus: str, langs: str) -> list[Sequence[Document]]:
    holdout = DATA / corpus / "holdout.txt"
    barred = set(holdout.read_text(encoding="utf-8").splitlines() if holdout.exists() else ())
    barred.update(each for row in rows(corpus) for side in row.ids for each in side)
    whole = corpus_named(corpus)
    if langs == "en,zh-CN":
        barred_titles = {each.title for each in whole.in_lang("en").values() if each.id in barred}
        return [pair for pair in _chinese_help() if pair[0].title not in barred_titles]
    sides = [whole.in_lang(lang) for lang in langs.split(",")]
    return [[side[each] for side in sides] for each in whole.matched_ids(langs.split(",")) if each not in barred]


def _chinese_help() -> Iterator[Sequence[Document]]:
    """The only text in a script without spaces that no row uses. Lines that were left in English are dropped."""
    sides = [as_collection(libreoffice_help(lang), lang) for lang in ("en-US", "zh-CN")]
    originals = dict(zip(sides[0].ids, sides[0].documents, strict=True))
    for name, page in zip(sides[1].ids, sides[1].documents, strict=True):
        if name in originals:
            english, lines = set((originals[name].text or "").splitlines()), (page.text or "").split("\n\n")
            kept = [line for line in lines if line not in english or len(line.split()) < 4]
            if 2 * sum(line not in english for line in lines) > len(lines):
                yield originals[name], replace(page, text="\n\n".join(kept))


def _in_groups(texts: Sequence[Document], alike: int, needed: int, random: np.random.Generator) -> Integers:
    """A random order of all the texts. The `needed` that come first are drawn as groups of `alike` near neighbours."""
    order = random.permutation(len(texts))
    if alike == 1:
        return order
    text = TextCondition.of("", [texts[at] for at in order[:3000]])
    distances = text.dissimilarities(text.take(np.arange(min(max(20 * needed // alike, 1), len(text)))))
    tightest = np.argsort(np.sort(distances)[:, min(alike, len(text)) - 1]) if alike <= 3 else [0]
    near = np.array([*dict.fromkeys(np.argsort(distances[tightest])[:, :alike].ravel().tolist())][:needed])
    return np.r_[order[random.permutation(near)], np.delete(order, near)]


def drawn(job: Job, random: np.random.Generator) -> tuple[list[list[Document]], list[list[Document]], int]:
    """Two collections, some pairs to spare, and the number of true pairs, which come first."""
    needed = round(job.size * (2 - job.share))
    if job.corpus == "stubs":  # siblings follow each other
        pairs, near = sibling_stubs(2 * job.size + 100, job.seed), needed * (job.alike > 1)
        order = np.r_[random.permutation(near), near + random.permutation(len(pairs) - near)]
    else:
        pairs = usable_pairs(job.corpus, job.langs)
        order = _in_groups([pair[0] for pair in pairs], job.alike, needed, random)
    size = min(job.size, int(len(pairs) / (2 - job.share)))
    n_true, fewer = round(size * job.share), max(size // 5, 1) if job.has_unequal_sides else size
    n_true = min(n_true, fewer)
    sides = order[:fewer], np.r_[order[:n_true], order[fewer : fewer + size - n_true]]
    spare = order[fewer + size - n_true :][: int(random.choice([60, 300, 800]))]

    def edited(document: Document, at: int) -> Document:
        text = document.text or ""
        if job.is_cropped:
            start = int(random.uniform(0, 0.3) * min(len(text), 1000))
            text = text[start : start + int(random.uniform(120, 500))].partition(" ")[2]
        made = Document(str(at), "", text, title=document.title if job.has_titles else None)
        return Document(str(at), "", counts=word_counts(made)) if job.has_only_counts else made

    collections, training = (
        [[edited(pairs[at][k], place) for place, at in enumerate(own)] for k, own in enumerate(part)]
        for part in (sides, (spare, spare))
    )
    return collections, training, n_true


def outcome(
    corpus: str, sides: Sequence[Prepared], model: PairModel | None, n_true: int, settings: Settings
) -> Outcome | None:
    """Align two collections, whose first `n_true` documents are the true pairs. Return None if nothing is proposed."""
    no_pairs = Pairs.of([])
    ids = [Groups.of(side, no_pairs.left).leaders for side in sides]
    if not all(len(leaders) for leaders in ids):
        return None
    conditions = [side.condition.take(leaders) for side, leaders in zip(sides, ids, strict=True)]
    finder = PairFinder(conditions, no_pairs, no_pairs, silent)
    found = finder.found(model.scorer, model.table) if model else finder.self_trained(settings)
    proposals = found.proposals
    if not len(proposals.chosen):
        return None
    left, right = ids[0][proposals.candidates.left], ids[1][proposals.candidates.right]
    is_true = (left == right) & (left < n_true)
    choices = []
    for side in (0, 1):
        true_first = proposals.candidates._replace(values=np.where(is_true, np.inf, proposals.candidates.values))
        best = true_first.best_of(side, 6, proposals.sizes[side])
        choices.append(found.features[best[is_true[best[:, 0]] & (best.min(axis=1) >= 0)]])
    weights = {each.name: float(w) for each, w in zip(found.scorer.evidence, found.scorer.weights, strict=True)}
    compared = finder.compared(found, model.null_scores if model else None)
    return Outcome(corpus, compared, is_true[proposals.chosen], np.vstack(choices), weights)


def aligned_texts(job: Job) -> Outcome | None:
    random = np.random.default_rng([job.seed, job.size])
    collections, training, n_true = drawn(job, random)
    langs = job.langs.split(",")
    read = [
        as_collection([replace(each, lang=lang) for each in side], lang)
        for side, lang in zip(collections, langs, strict=True)
    ]
    sides = prepare(read, titles=True, to_align=True)
    dictionary = "auto" if job.aid == "dictionary" else "none"
    if job.has_model and len(training[0]) >= 50:
        known = (dict(enumerate(side)) for side in training)
        model = Matcher(dictionary=dictionary).fit(*known, langs=job.langs).models_[0]
        return outcome(job.corpus, sides, model, n_true, Settings())
    settings = Settings(
        encoder=ENCODER if job.aid == "encoder" else None,
        dictionary=DictionaryChoice(dictionary).for_sides([side.condition for side in sides]),
    )
    return outcome(job.corpus, sides, None, n_true, settings)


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
    matrices = {role: cdist(side, side) for role, side in zip(ROLES, training, strict=True)}
    [fitted] = Matcher(method, m=25 if method == "auto" else p).fit(matrices).models_
    blocks = read_inputs([fitted], list(map(cdist, sides, training)), ROLES, ROLES, titles=False).sides
    return outcome(str(family), blocks, fitted, n_true, Settings())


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
    compared = ComparedScores(proposals, pairs.values, np.sort(true(300)), unmatched)
    return Outcome(
        "gumbel" if task[1] % 2 else "normal",
        compared,
        (pairs.left == pairs.right) & (pairs.left < n_true),
        np.empty(0),
        {},
    )


def kept_outcome(work: Callable[[Any], Outcome | None], task: Any) -> Outcome | None:
    weights = RerankerPrior.built_in().weights.tolist(), prior()["evidence"] if getattr(task, "aid", "") else None
    if not (path := KEPT / sha256(f"{task!r}{weights}".encode()).hexdigest()).exists():
        try:
            dump(work(task), path)
        except InputError as error:
            if "no better than chance" not in str(error):
                raise
            return None
    return load(path)


def outcomes(work: Callable[[Any], Outcome | None], tasks: Sequence[Any]) -> list[Outcome]:
    KEPT.mkdir(parents=True, exist_ok=True)
    return list(filter(None, Parallel(-1, verbose=5)(delayed(kept_outcome)(work, task) for task in tasks)))
