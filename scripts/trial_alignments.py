"""Alignments whose true pairs are known, which scripts/fit_classifier.py learns from.

They are meant to be like the jobs that users have: large and tiny, lopsided, with rare pairs or none, of single
sentences and of templated siblings, full of clutter, and with paths that are right, partly right or wrong.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.data import ENCODER
from benchmarks.heaps import STUBS
from scripts.trial_links import GRAPH, graph_pool, neighbourhood_first, with_links, with_names_disguised
from scripts.trial_texts import Pool, clutter_from, gibberish, pool_of, usable_documents
from wikimatch import Document, InputError, Matcher
from wikimatch.alignment.aligner import Groups, Job, Search, search
from wikimatch.alignment.measurements import Comparison, Measurements
from wikimatch.alignment.paths import PathMeasurements, measure_paths
from wikimatch.alignment.prior import Prior
from wikimatch.corpus.collections import ROLES, Collection
from wikimatch.corpus.decisions import Decisions
from wikimatch.experiments.models import Model
from wikimatch.features.text import TextCondition, word_counts
from wikimatch.matching.dictionaries import DictionaryChoice
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.inputs import read_inputs
from wikimatch.matching.model import PairModel
from wikimatch.preparation.prepare import ALL_FIELDS, Prepared, prepare
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.messages import sending_messages_to
from wikimatch.runtime.progress import silent
from wikimatch.stats.pairing import Pairs, Proposals

GIBBERISH = "gibberish"
SHARES_PAIRED = [0.5, 0.04, 0.9, 0, 0.5, 0.15, 1]
_CANDIDATES_OF_EXAMPLE = 6
# In these corpora two documents that have no known partner may still be a pair. So only one side gets such documents.
_WITH_UNKNOWN_PAIRS = {"news-en-si", "archwiki", "wiki-leads-en-ko-sk-vi"}
_MIN_PAIRS_OF_MODEL = 50
_MAX_SIZE_OF_SMALL = 70
_MAX_CLUTTER = 6000
_ALPHABETS = "abdefgiklmnoprstuvz", "αβγδεζηθικλμνξοπρστυφχω"


class Source(NamedTuple):
    """A corpus, the most documents that a side may have, and how many trials of each kind to draw from it.

    `langs` lists the languages to pair, or is empty for any two that have enough pairs.
    """

    corpus: str
    most: int
    ordinary: int
    lopsided: int = 0
    rare: int = 0
    small: int = 0
    siblings: int = 0
    tiny: int = 0
    large: int = 0  # of thousands a side. Every other one is searched by shortlists.
    lookups: int = 0  # of one document among many, with a model
    langs: Sequence[str] = ()
    unit: str = "documents"
    share_cropped: float = 0  # with part of each text cut away, like summaries that were written independently


SOURCES = [
    Source("wiki-leads-en-fr", 1200, 12, lopsided=12, rare=3, small=12, tiny=16, share_cropped=0.25),
    Source("wiki-leads-en-ko-sk-vi", 1100, 26, lopsided=22, rare=5, small=20, tiny=20, large=2, share_cropped=0.25),
    Source("wiki-bios-en-fr", 110, 4, lopsided=2, small=3),
    Source("news-en-si", 800, 12, lopsided=8, rare=5, small=10, tiny=12, share_cropped=0.3),
    Source("laws-en-fr", 400, 6, lopsided=3, small=5, siblings=10, tiny=6),
    Source("passages-en-fa", 700, 14, lopsided=6, rare=2, small=8, tiny=10, share_cropped=0.7),
    Source("handbook-en-fr-fa", 120, 6, lopsided=2, small=5, tiny=6),
    Source("archwiki", 200, 7, lopsided=4, small=4, langs=["en,es", "en,ru", "en,zh-hans", "en,pt", "en,it", "es,ru"]),
    Source("gnome-help", 340, 22, lopsided=10, small=10, siblings=24, tiny=16),
    Source("opensource-guide", 140, 18, lopsided=8, small=10, siblings=6, tiny=16),
    Source("cncf-glossary", 80, 10, lopsided=3, small=6, tiny=8),
    Source("jsinfo-en-fr-fa", 350, 7, lopsided=3, small=4, siblings=8, tiny=6),
    Source("tldr-pages", 900, 20, lopsided=12, rare=2, small=8, siblings=24, tiny=10, large=1),
    Source("stories-african", 360, 30, lopsided=20, small=10, tiny=12),
    Source("belopsem-oci-es-train", 900, 4, lopsided=2, rare=2, large=1),
    Source("gnome-help", 1000, 12, lopsided=4, rare=4, small=4, siblings=4, tiny=6, unit="lines"),
    Source("opensource-guide", 900, 14, lopsided=4, rare=5, small=4, tiny=6, unit="lines"),
    Source("stories-african", 900, 12, lopsided=4, rare=4, small=4, unit="lines"),
    Source("passages-en-fa", 1500, 3, rare=3, large=1, unit="lines"),
    Source("passages-en-fa", 30, 6, unit="compilations"),
    Source("wiki-leads-en-fr", 30, 4, unit="compilations"),
    Source("tldr-pages", 30, 8, unit="compilations", langs=["en,es", "en,ko", "en,nl", "en,zh"]),
    Source(STUBS, 400, 24, lopsided=6, siblings=50, tiny=10, langs=["en,fr"]),
    Source(STUBS, 30, 8, unit="compilations", langs=["en,fr"]),
]

LINKED_SOURCES = [
    Source(GRAPH, 1500, 21, lopsided=3, small=7, langs=["en,fr"]),
    Source("wiki-leads-en-ko-sk-vi", 500, 12, lopsided=3, small=5, share_cropped=0.4),
    Source("archwiki", 200, 5, langs=["en,pt", "en,it", "en,zh-hans"]),
    Source(STUBS, 300, 5, small=5, langs=["en,fr"]),
]


CLUTTERED_SOURCES = [
    Source("wiki-leads-en-fr", 600, 14, small=7, share_cropped=0.25),
    Source("wiki-leads-en-ko-sk-vi", 500, 14, small=7, share_cropped=0.25),
    Source("news-en-si", 400, 7, small=7, share_cropped=0.3),
    Source("passages-en-fa", 400, 7, small=7, share_cropped=0.7),
    Source("tldr-pages", 400, 7, small=7),
    Source("belopsem-oci-es-train", 400, 3, small=4),
    Source("opensource-guide", 500, 7, small=7, unit="lines"),
    Source("stories-african", 500, 4, small=7, unit="lines"),
]

# These have as few pairs as the cluttered ones, among real documents, so that rarity alone does not excuse a near miss.
RARE_SOURCES = [
    Source("wiki-leads-en-fr", 1500, 0, rare=5, share_cropped=0.25),
    Source("wiki-leads-en-ko-sk-vi", 2000, 0, rare=8, share_cropped=0.25),
    Source("wiki-leads-en-ko-sk-vi", 6000, 0, rare=4, langs=["ko,vi", "sk,vi"]),
    Source("news-en-si", 1500, 0, rare=10, share_cropped=0.3),
    Source("passages-en-fa", 1000, 0, rare=4, share_cropped=0.7),
    Source("tldr-pages", 1500, 0, rare=4),
]

# A lookup gives a single example, so it takes many to weigh as much as one large trial.
LOOKUP_SOURCES = [
    Source("wiki-leads-en-fr", 300, 0, lookups=40, share_cropped=0.25),
    Source("wiki-leads-en-ko-sk-vi", 300, 0, lookups=40, share_cropped=0.25),
    Source("news-en-si", 300, 0, lookups=20, share_cropped=0.3),
    Source("passages-en-fa", 300, 0, lookups=20, share_cropped=0.7),
    Source("tldr-pages", 200, 0, lookups=20),
]


class Trial(NamedTuple):
    """Two collections to draw. `share` is the share of the smaller one that has a partner."""

    corpus: str
    langs: tuple[str, str]
    unit: str
    sizes: tuple[int, int]
    share: float
    seed: int
    alike: int = 1  # The documents come in groups of this many that resemble each other.
    is_cropped: bool = False
    has_titles: bool = False
    has_only_counts: bool = False
    is_shortlisted: bool = False
    method: str = ""  # that of a model which is fitted on other pairs, or "" for self-training
    aid: str = ""  # "dictionary", "encoder" or "links"
    n_clutter: tuple[int, int] = (0, 0)  # Each side gets this many more documents, which are about nothing.


class PathOutcome(NamedTuple):
    measurements: PathMeasurements
    is_right: Bools


@dataclass(frozen=True)
class Outcome:
    """What one alignment measured, and the truth about it."""

    corpus: str
    trial: Any
    measurements: Measurements
    is_right: Bools  # for each proposed pair
    n_true: int
    paths: Sequence[PathOutcome] = ()
    # A row for each document of a true pair: where that pair and its best rivals are among the candidates.
    examples: Integers | None = None
    evidence_names: Sequence[str] = ()

    @property
    def has_clutter(self) -> bool:
        return self.corpus == GIBBERISH or (isinstance(self.trial, Trial) and any(self.trial.n_clutter))

    @property
    def has_shared_halves(self) -> bool:
        """Whether its false pairs are long documents of which one half is the same."""
        return isinstance(self.trial, Trial) and self.trial.unit == "compilations" and self.trial.share < 1


def text_trials(seed: int) -> list[Trial]:
    return [
        trial
        for number, source in enumerate(SOURCES)
        for trial in _trials_of(source, np.random.default_rng([seed, number]))
    ]


def _trials_of(source: Source, random: np.random.Generator) -> Iterator[Trial]:
    language_pairs = _language_pairs(source)

    def size_up_to(low: float, high: float) -> int:
        return int(np.exp(random.uniform(np.log(low), np.log(high))))

    def trial(sizes: tuple[int, int], share: float, alike: int | None = None, *, may_vary: bool = True) -> Trial:
        langs = language_pairs[random.integers(len(language_pairs))]
        is_one_topic, is_cropped, has_titles, has_only_counts = random.random(4) < [
            0.2,
            source.share_cropped,
            0.3,
            0.05,
        ]
        method = str(random.choice(["", "auto", "cca", "jofc"], p=[0.82, 0.14, 0.02, 0.02]))
        has_dictionary = random.random() < 0.45
        return Trial(
            source.corpus,
            langs,
            source.unit,
            sizes,
            share,
            seed=int(random.integers(1 << 30)),
            alike=alike or (sum(sizes) if is_one_topic else 1),
            is_cropped=bool(is_cropped),
            has_titles=bool(has_titles),
            has_only_counts=bool(has_only_counts and may_vary and source.unit == "documents"),
            method=method if may_vary else "",
            aid="dictionary" if has_dictionary and method in ("", "auto") else "",
        )

    for number in range(source.ordinary):
        size = size_up_to(max(source.most / 4, 8), source.most)
        yield trial((size, size), SHARES_PAIRED[number % 7])
    for number in range(source.lopsided):
        sizes = size_up_to(2, min(source.most / 4, 120)), int(source.most * random.uniform(0.5, 1.6))
        yield trial(sizes, (1, 0.6, 1, 0, 0.9, 0.25)[number % 6])
    for _ in range(source.rare):
        yield trial((source.most, source.most), random.uniform(0.015, 0.08), alike=1)
    for number in range(source.small):
        size = size_up_to(6, _MAX_SIZE_OF_SMALL)
        yield trial((size, size), SHARES_PAIRED[number % 7])
    for number in range(source.siblings):
        size = size_up_to(2, 60)
        yield trial((size, size), (1, 0, 0.5, 1, 0)[number % 5], alike=int(random.choice([2, 3, 2 * size])))
    for number in range(3 * source.tiny):
        size = 1 + number % 5
        yield trial((size, size), (1, 0, 0.5, 1, 0, 1)[number % 6], alike=1, may_vary=False)
    for number in range(source.tiny):
        # A few documents are looked up, in a collection of any size, and most often with a model.
        n_few = (1, 1, 2, 3, 1)[number % 5]
        sizes = n_few, size_up_to(n_few, min(source.most, 300))
        lookup = trial(sizes, number % 2, alike=1, may_vary=False)
        yield lookup._replace(method="auto" if number % 3 else "")
    for number in range(source.large):
        large = trial((3000, 4000), random.uniform(0.05, 0.4), alike=1, may_vary=False)
        yield large._replace(is_shortlisted=number % 2 == 0)
    for number in range(source.lookups):
        yield trial((1, size_up_to(10, source.most)), number % 2, alike=1, may_vary=False)._replace(method="auto")


def _language_pairs(source: Source) -> list[tuple[str, str]]:
    """Return the pairs of languages to draw from. Those with English count three times, as most jobs have it."""
    if source.langs:
        return [(pair.split(",")[0], pair.split(",")[1]) for pair in source.langs]
    ids = {lang: set(documents) for lang, documents in usable_documents(source.corpus).items()}
    counts = {(a, b): len(ids[a] & ids[b]) for a in ids for b in ids if a[:2] < b[:2]}
    enough = min(max(counts.values()) / 3, 40)
    pairs = [pair for pair, count in counts.items() if count >= enough]
    with_english = [pair for pair in pairs if "en" in pair]
    return pairs + with_english * (2 * len(pairs) // max(len(with_english), 1))


def link_trials(seed: int) -> list[Trial]:
    """Return trials whose documents have links: entities that are only a name, articles, and pages of a wiki."""
    random = np.random.default_rng([seed, len(SOURCES)])
    trials = [trial for source in LINKED_SOURCES for trial in _trials_of(source, random)]
    return [trial._replace(aid="links", method="", has_only_counts=False) for trial in trials]


def cluttered_trials(seed: int) -> list[Trial]:
    """Return trials in which most documents are clutter. They have rare pairs, as others do, but few near misses.

    In some, the clutter is all that there is, and self-training can learn only coincidences.
    """
    random = np.random.default_rng([seed, len(SOURCES) + 1])
    trials = []
    for trial in (trial for source in CLUTTERED_SOURCES for trial in _trials_of(source, random)):
        n_clutter = np.minimum(trial.sizes[0] * np.exp(random.uniform(1, 3.5, size=2)), _MAX_CLUTTER).astype(int)
        trials.append(trial._replace(n_clutter=tuple(n_clutter.tolist()), has_only_counts=False))
        if trial.sizes[0] < _MAX_SIZE_OF_SMALL:
            n_alone = int(np.exp(random.uniform(2.5, 6.5)))
            trials.append(trials[-1]._replace(sizes=(0, 0), share=0, alike=1, n_clutter=(n_alone, n_alone), method=""))
    return trials


def rare_trials(seed: int) -> list[Trial]:
    """Return trials with few true pairs: among thousands of real documents, or at most one."""
    random = np.random.default_rng([seed, len(SOURCES) + 2])
    return [trial for source in [*RARE_SOURCES, *LOOKUP_SOURCES] for trial in _trials_of(source, random)]


def with_encoder(trials: Sequence[Trial]) -> list[Trial]:
    """Return a few of the trials again with an encoder. They are of short texts, since encoding is slow."""
    suitable = [
        trial
        for trial in trials
        if trial.share == 0.5 and trial.sizes[0] >= 200 and trial.corpus != "stories-african"
        if not any(trial.n_clutter)
        if trial.unit == "lines" or (trial.is_cropped and trial.corpus != "news-en-si")
    ]
    plain = {"aid": "encoder", "method": "", "has_only_counts": False, "sizes": (200, 200)}
    return [trial._replace(**plain) for trial in suitable[::2]]  # type: ignore[arg-type]


def run_trial(trial: Trial, prior: Prior) -> Outcome | None:
    """Align one trial's texts. Return None if that proposes nothing, or its model is no better than chance."""
    random = np.random.default_rng(trial.seed)
    collections, training = _drawn(trial, random)
    with ExitStack() as context:
        context.enter_context(sending_messages_to(lambda message: None))
        if trial.is_shortlisted:
            context.enter_context(patch("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", 1000))
        dictionary = "auto" if trial.aid == "dictionary" else "none"
        if trial.method and len(training[0]) >= _MIN_PAIRS_OF_MODEL:
            matcher = Matcher(trial.method, dictionary=dictionary)
            return _with_model(trial, matcher, prior, training, collections, trial.langs)
        sides = prepare(collections, fields=ALL_FIELDS, to_align=True)
        settings = Settings(
            encoder=ENCODER if trial.aid == "encoder" else None,
            dictionary=DictionaryChoice(dictionary).for_sides([side.condition for side in sides]),
        )
        return outcome_of(trial.corpus, trial, sides, None, settings, prior)


def run_gibberish(seed: int, prior: Prior) -> Outcome | None:
    """Align random words of two alphabets. Self-training then has nothing to start from, and can only fool itself."""
    size = int(np.exp(np.random.default_rng([seed, 0]).uniform(np.log(25), np.log(500))))
    collections = []
    for role, letters in zip(ROLES, _ALPHABETS, strict=True):
        texts = gibberish(size, letters, seed)
        documents = [Document(f"{role} {number}", "", text) for number, text in enumerate(texts)]
        collections.append(Collection(role, [document.id for document in documents], documents, None))
    with sending_messages_to(lambda message: None):
        sides = prepare(collections, fields=ALL_FIELDS, to_align=True)
        return outcome_of(GIBBERISH, seed, sides, None, Settings(), prior)


def run_matrices(seed: int, prior: Prior) -> Outcome | None:
    """Align new subjects of one of the papers' simulated models."""
    random = np.random.default_rng(seed)
    family, p = str(random.choice(["dirichlet", "gaussian"])), int(random.choice([3, 6, 12, 25]))
    r = float(np.exp(random.uniform(0, 4))) * (100 if family == "dirichlet" else 3)
    size, share = int(np.exp(random.uniform(1, 6.2))), SHARES_PAIRED[seed % len(SHARES_PAIRED)]
    simulated = Model(family=family, paper="matching", p=p, q=3, r=r, a=0.1)  # type: ignore[arg-type]
    training, new = simulated.draw(int(random.choice([80, 250])), random), simulated.draw(2 * size, random)
    n_true = round(size * share)
    ids = np.arange(size), np.r_[:n_true, size : 2 * size - n_true]
    method = str(random.choice(["auto", "auto", "jofc", "cca"]))
    matcher = Matcher(method, m=25 if method == "auto" else p)
    matrices = {role: cdist(side, side) for role, side in zip(ROLES, training, strict=True)}
    blocks = [cdist(new[side][ids[side]], training[side]) for side in (0, 1)]
    with sending_messages_to(lambda message: None):
        if (model := _fitted(matcher, prior, matrices)) is None:
            return None
        sides = read_inputs([model], blocks, ROLES, ROLES, fields=()).sides
    labelled = [replace(sides[side], ids=ids[side].tolist()) for side in (0, 1)]
    return outcome_of(family, seed, labelled, model, Settings(), prior)


def run_scores(seed: int, prior: Prior) -> Outcome | None:
    """Align independent random scores, as from measurements of many dimensions, where nothing has close neighbours."""
    random = np.random.default_rng(seed)
    family = "gumbel" if seed % 2 else "normal"
    noise = partial(getattr(random, family), 0, random.uniform(0.7, 2))
    size, share = int(np.exp(random.uniform(2, 6.8))), SHARES_PAIRED[seed % len(SHARES_PAIRED)]
    if seed % 3 == 0:
        size, share = 150 + size // 2, random.uniform(0.01, 0.12)
    ratio = int(random.choice([1, 1, 1, 5, 20]))
    shape = (size + 1,) * 2 if ratio == 1 else (3 * size // ratio + 1, 3 * size)
    unmatched, n_true = np.sort(noise(50_000)), round(shape[0] * share)
    high = unmatched[-50]
    true_scores = partial(random.normal, high * random.uniform(0.8, 2.5), high * random.uniform(0.2, 0.7))
    scores = noise(shape)
    scores[range(n_true), range(n_true)] = true_scores(n_true)
    measurements = measurements_of_scores(scores, np.sort(true_scores(300)), unmatched)
    pairs = measurements.proposed.proposals.pairs
    return Outcome(family, seed, measurements, (pairs.left == pairs.right) & (pairs.left < n_true), n_true)


def measurements_of_scores(scores: Floats, matched: Floats, unmatched: Floats) -> Measurements:
    """Return what `align` would measure from a matrix of scores, where each object keeps its six best candidates."""
    floors = np.minimum(np.sort(scores, axis=1)[:, -6:][:, :1], np.sort(scores, axis=0)[-6:][:1])
    left, right = np.nonzero(scores >= floors)
    candidates = Pairs(left, right, scores[left, right])
    proposals = Proposals.of(candidates, (scores.shape[0], scores.shape[1]), np.ones(len(left), bool))
    proposed, decoys = Comparison(proposals, np.arange(len(left))), Comparison(*proposals.with_partners_hidden())
    return Measurements(proposed, decoys, candidates.values[:, None], held_out=(matched, unmatched))


def outcome_of(
    corpus: str, trial: Any, sides: Sequence[Prepared], model: PairModel | None, settings: Settings, prior: Prior
) -> Outcome | None:
    """Align two prepared collections, in which equal ids mark the true pairs."""
    job = Job.of(sides, Decisions(), settings, uses_paths=False)
    groups = Groups.of(sides[0], job.accepted.left), Groups.of(sides[1], job.accepted.right)
    if not all(len(side.leaders) for side in groups):
        return None
    result = search(job, groups, model, prior, silent)
    positions = {identifier: position for position, identifier in enumerate(sides[1].ids)}
    truth = Pairs.of([(left, positions[key]) for left, key in enumerate(sides[0].ids) if key in positions])
    truth = Pairs(groups[0].group_of[truth.left], groups[1].group_of[truth.right], truth.values)
    truth = truth.where((truth.left >= 0) & (truth.right >= 0))
    proposals = result.found.proposals
    outcome = Outcome(corpus, trial, result.measure(model), np.isin(proposals.pairs.keys, truth.keys), len(truth.left))
    if result.found.table is None:
        return outcome
    random = np.random.default_rng(len(truth.left))
    all_paths = (_made_up_paths(result, truth, random) for _ in range(2))
    paths = [
        PathOutcome(measure_paths(result.found.scorer, result.candidates, pairs), np.isin(pairs.keys, truth.keys))
        for pairs in all_paths
        if len(pairs.left)
    ]
    names = [piece.name for piece in result.found.scorer.evidence]
    examples = _true_pairs_with_rivals(proposals, truth)
    return replace(outcome, paths=paths, examples=examples, evidence_names=names)


def _with_model(
    trial: Trial, matcher: Matcher, prior: Prior, training: Any, collections: Sequence[Collection], langs: Sequence[str]
) -> Outcome | None:
    if (model := _fitted(matcher, prior, *training, langs=langs)) is None:
        return None
    sides = prepare(collections, fields=ALL_FIELDS, to_align=True)
    return outcome_of(trial.corpus, trial, sides, model, Settings(), prior)


def _fitted(matcher: Matcher, prior: Prior, *known: Any, **options: Any) -> PairModel | None:
    matcher.prior = prior
    try:
        return matcher.fit(*known, **options).models_[0]
    except InputError as error:
        if "no better than chance" not in str(error):
            raise
        return None


def _drawn(trial: Trial, random: np.random.Generator) -> tuple[list[Collection], list[list[Document]]]:
    """Return the trial's two collections, and some other pairs to fit a model on."""
    pool = graph_pool() if trial.corpus == GRAPH else pool_of(trial.corpus, trial.langs, trial.unit, trial.seed)
    # The smaller collection is drawn from the language that has fewer documents.
    small = int(len(pool.right) < len(pool.left))
    wanted = trial.sizes[::-1] if small else trial.sizes
    order = _in_groups(pool, trial, random)
    paired = [key for key in order if key in pool.left and key in pool.right]
    n_available = len(paired) if trial.corpus in _WITH_UNKNOWN_PAIRS else len(pool[small])
    room = min(trial.sizes[0], n_available, int(len(order) / (2 - trial.share)))
    true_ids = paired[: round(room * trial.share)]
    if len(true_ids) < round(room * trial.share):
        room = round(len(true_ids) / trial.share)
    sizes = [room if trial.sizes[0] == trial.sizes[1] or side == small else wanted[side] for side in (0, 1)]
    ids, spare, taken = [list(true_ids), list(true_ids)], [], set(true_ids)
    for key in (key for key in order if key not in taken):
        takers = [side for side in (0, 1) if key in pool[side] and len(ids[side]) < sizes[side]]
        if trial.corpus in _WITH_UNKNOWN_PAIRS and key not in pool[1 - small]:
            continue
        if takers:
            ids[min(takers, key=lambda side: len(ids[side]) / sizes[side])].append(key)
        elif key in pool.left and key in pool.right:
            spare.append(key)
    spare = spare[: int(random.choice([60, 200, 500] if trial.sizes[0] > 3 else [60, 150]))]
    if trial.unit == "compilations":
        pool = _with_shared_halves(pool, ids[0][len(true_ids) :], ids[1][len(true_ids) :], random)
    sides = [[_edited(pool[side][key], key, trial, random) for key in ids[side]] for side in (0, 1)]
    if trial.corpus == GRAPH:
        sides[1] = with_names_disguised(sides[1], random)
    if trial.aid == "links":
        sides = with_links(sides, pool, random)
    if any(trial.n_clutter):
        unused = sorted(set(order).difference(*ids, spare))
        for side in (0, 1):
            # Clutter is made from subjects that the other side lacks, and that its clutter lacks too.
            keys = [*ids[side][len(true_ids) :], *(key for key in unused[side::2] if key in pool[side])]
            texts = [pool[side][key].text or "" for key in keys]
            for number, text in enumerate(clutter_from(texts, trial.n_clutter[side] if texts else 0, random)):
                ids[side].append(f"clutter {side} {number}")
                sides[side].append(Document(ids[side][-1], "", text))
    collections = [Collection(lang, ids[side], sides[side], lang) for side, lang in enumerate(trial.langs)]
    return collections, [[_edited(pool[side][key], key, trial, random) for key in spare] for side in (0, 1)]


def _in_groups(pool: Pool, trial: Trial, random: np.random.Generator) -> list[str]:
    """Return all the ids in a random order. Those that the trial will use come first, in groups of near neighbours."""
    needed = round(sum(trial.sizes) - trial.sizes[0] * trial.share)
    if trial.corpus == GRAPH:
        return neighbourhood_first(pool, needed, random)
    if trial.corpus == STUBS:  # Siblings are generated one after another.
        keys = sorted(pool.left)
        return [*random.permutation(keys[:needed]).tolist(), *keys[needed:]]
    keys = random.permutation(sorted(pool.left.keys() | pool.right.keys())).tolist()
    if trial.alike == 1:
        return keys
    paired = [key for key in keys if key in pool.left and key in pool.right][:3000]
    texts = TextCondition.of("", [pool.left[key] for key in paired])
    n_centres = min(max(20 * needed // trial.alike, 1), len(texts))
    distances = texts.dissimilarities(texts.take(np.arange(n_centres)))
    tightest_first = np.argsort(np.sort(distances)[:, min(trial.alike, len(texts)) - 1]) if trial.alike <= 3 else [0]
    neighbours = np.argsort(distances[tightest_first])[:, : trial.alike].ravel().tolist()
    near = [paired[position] for position in list(dict.fromkeys(neighbours))[:needed]]
    return list(dict.fromkeys([*random.permutation(near).tolist(), *keys]))


def _with_shared_halves(pool: Pool, left_ids: list[str], right_ids: list[str], random: np.random.Generator) -> Pool:
    """Return the pool with right documents that are false partners: one half of each translates a left one's."""
    right = dict(pool.right)
    for left_id, right_id in zip(left_ids, right_ids, strict=False):
        borrowed, own = ((pool.right[key].text or "").splitlines() for key in (left_id, right_id))
        first, second = (borrowed, own) if random.random() < 0.8 else (own, borrowed)
        right[right_id] = Document("", "", "\n".join(first[: len(first) // 2] + second[len(second) // 2 :]))
    return Pool(pool.left, right)


def _edited(document: Document, key: str, trial: Trial, random: np.random.Generator) -> Document:
    text = document.text or ""
    if trial.is_cropped:
        start = int(random.uniform(0, 0.3) * min(len(text), 1000))
        text = text[start : start + int(random.uniform(120, 500))].partition(" ")[2]
    edited = Document(key, "", text, title=document.title if trial.has_titles else None)
    return Document(key, "", counts=word_counts(edited)) if trial.has_only_counts else edited


def _made_up_paths(result: Search, truth: Pairs, random: np.random.Generator) -> Pairs:
    """Return pairs that could have the same path. Some share of them is true, and the rest are strangers."""
    share_true = float(random.choice([1, 1, 1, 0.97, 0.9, 0.8, 0.6, 0.3, 0]))
    sizes = result.found.proposals.sizes
    n_true = round(min(len(truth.left), share_true * min(sizes)) * random.choice([1, 1, 0.6]))
    paths = truth.where(random.permutation(len(truth.left))[:n_true])
    n_false = round(n_true * (1 - share_true) / share_true) if share_true else min(sizes)
    lefts, rights = (random.permutation(np.setdiff1d(np.arange(sizes[side]), paths.side(side))) for side in (0, 1))
    strangers = list(zip(lefts.tolist(), rights.tolist(), strict=False))
    if random.random() < 0.15:  # Files that are numbered alike can be on like subjects.
        near = result.found.proposals.with_partners_hidden()[0].pairs
        near = near.where(np.isin(near.left, lefts) & np.isin(near.right, rights))
        strangers = list(zip(near.left.tolist(), near.right.tolist(), strict=True))
    paths = paths.joined(Pairs.of(strangers[:n_false]))
    return paths.where(np.unique(paths.keys, return_index=True)[1])


def _true_pairs_with_rivals(proposals: Proposals, truth: Pairs) -> Integers:
    """Return a row for each document of a true pair: where that pair and its best rivals are among the candidates."""
    is_true = np.isin(proposals.candidates.keys, truth.keys)
    true_first = proposals.candidates._replace(values=np.where(is_true, np.inf, proposals.candidates.values))
    best = np.vstack([true_first.best_of(side, _CANDIDATES_OF_EXAMPLE, proposals.sizes[side]) for side in (0, 1)])
    return best[(best.min(axis=1) >= 0) & is_true[best[:, 0]]]
