"""`align` from the text alone, under random ids, with no dictionary and one set of defaults.

Arguments name tasks, and parts. `plain` runs the rows of heaps.tsv, and `model` runs them with a model of pairs that
the row does not use. `further` runs the further tasks. The other parts need scripts/fit_classifier.py to have run.
`unseen` runs the rows and the further tasks with the task's corpus left out of the prior, `news` runs all of the news
in that way, and `reliability` draws docs/reliability.png.
"""

import csv
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.data import DATA, data_folder, in_hash_order
from benchmarks.generated import species_of_genera
from benchmarks.measure import timed
from wikimatch import Corpus, Matcher, load_corpus, save_plot
from wikimatch.alignment.prior import Prior, built_in_prior
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.stats.pairing import Pairs, at_precision

PRECISIONS = 0.8, 0.95
PRIORS_WITHOUT = Path(__file__).parents[1] / "build" / "priors"
UNSEEN_PROBABILITIES = PRIORS_WITHOUT / "unseen.npz"
STUBS = "generated stubs"
# These corpora are used whole, with the gaps that they really have.
WHOLE = {
    "stories-african": ["en,lg", "en,nuj", "en,sw", "en,zu"],
    "opensource-guide": ["en,ar", "en,fa", "ms,id"],
    "jsinfo-en-fr-fa": ["fr,fa"],
    "tldr-pages": ["en,fr", "en,fa", "es,zh"],
    "archwiki": ["en,es", "en,zh-hans", "es,ru"],
    "belopsem-oci-es-train": ["oci,es"],
    "belopsem-chv-ru-train": ["chv,ru"],
}
_MIN_SPARE = 100
_MAX_SPARE = 1000
_MIN_IN_BIN = 40


@cache
def corpus_named(name: str) -> Corpus:
    if name == STUBS:
        return Corpus(species_of_genera(100, seed=0))
    return load_corpus(data_folder(name) / "docs.jsonl.xz")


@dataclass(frozen=True)
class Heaps:
    """The ids on each side. The same id on both is a true pair."""

    name: str
    corpus: str
    langs: Sequence[str]
    ids: Sequence[Sequence[str]]

    @property
    def n_true(self) -> int:
        return len(set(self.ids[0]) & set(self.ids[1]))

    def texts(self) -> list[list[str]]:
        sides = [corpus_named(self.corpus).in_lang(lang) for lang in self.langs]
        return [[side[each].text or "" for each in ids] for side, ids in zip(sides, self.ids, strict=True)]

    def spare_ids(self) -> list[str]:
        return in_hash_order(set(corpus_named(self.corpus).matched_ids(self.langs)).difference(*self.ids))


def rows(*names: str) -> list[Heaps]:
    """Those with one of these names or corpora, or else all."""
    data_folder("news-en-si")
    found = []
    for row in csv.DictReader((DATA / "heaps.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        if not names or {row["name"], row["corpus"]} & set(names):
            langs, random = (row["left"], row["right"]), np.random.default_rng(0)
            ids = in_hash_order(corpus_named(row["corpus"]).matched_ids(langs))
            paired, left, right = np.cumsum([int(row[name]) for name in ("paired", "left_only", "right_only")])
            sides = ids[:left], ids[:paired] + ids[left:right]
            found.append(Heaps(row["name"], row["corpus"], langs, [random.permutation(own).tolist() for own in sides]))
    return found


def further_tasks() -> Iterator[list[Heaps]]:
    """Yield the tasks beyond heaps.tsv. Each is a list of alignments whose results are pooled."""
    random = np.random.default_rng(0)
    for corpus, language_pairs in WHOLE.items():
        for langs in (pair.split(",") for pair in language_pairs):
            ids = [random.permutation(list(corpus_named(corpus).in_lang(lang))).tolist() for lang in langs]
            yield [Heaps(f"{corpus.split('-')[0]}-{'-'.join(langs)}", corpus, langs, ids)]

    [rare] = rows("leads-fr-rare")
    leads = in_hash_order({*rare.ids[0], *rare.ids[1]})
    yield [
        Heaps("ten-leads", rare.corpus, rare.langs, [leads[start : start + 10], leads[:3000]])
        for start in range(0, 50, 10)
    ]

    # Each side has one species of each genus that is unpaired, and one of 60 genera that is paired.
    left = [f"{genus} 0" for genus in range(100)] + [f"{genus} 2" for genus in range(100)]
    right = [f"{genus} {0 if genus < 60 else 1}" for genus in range(100)] + [f"{genus} 3" for genus in range(100)]
    yield [Heaps("species", STUBS, ["en", "fr"], [left, right])]


def falls_short(right: int, reported: int, precision: float) -> bool:
    """Return whether the precision is missed by more than 0.03, or by two standard errors where that is more."""
    return bool(right / reported < precision - max(0.03, 2 * np.sqrt(precision * (1 - precision) / reported)))


class Result(NamedTuple):
    """The probability of each proposed pair of an alignment, and whether it is right."""

    probabilities: Floats
    is_right: Bools

    def reported(self, precision: float) -> Bools:
        """Return whether each pair that would be reported at this precision is right."""
        places = np.arange(len(self.is_right))
        return self.is_right[at_precision(Pairs(places, places, self.probabilities), precision).left]

    def right_at_best_cut(self) -> int:
        """Return the most right pairs that any cut gives at a precision of 0.95, chosen knowing the answers."""
        n_right = np.cumsum(self.is_right[np.argsort(-self.probabilities, kind="stable")])
        return int(n_right[n_right >= 0.95 * np.arange(1, len(n_right) + 1)].max(initial=0))


def aligned(heaps: Heaps, matcher: Matcher) -> Result:
    found = matcher.align(*heaps.texts(), langs=heaps.langs, precision=min(PRECISIONS))
    pairs = [*found, *found.suggestions]
    ids = [(heaps.ids[0][pair.left], heaps.ids[1][pair.right]) for pair in pairs]
    result = Result(np.array([pair.probability for pair in pairs]), np.array([a == b for a, b in ids], bool))
    if heaps.name != "all-news":
        return result
    # The gold lists may lack true pairs, so a pair of two stories that they both leave out is not judged.
    gold = set(heaps.ids[0]) & set(heaps.ids[1])
    is_judged = np.array([a in gold or b in gold for a, b in ids])
    n_reported = len(result.reported(0.95))
    right = result.is_right[:n_reported][is_judged[:n_reported]]
    print(f"Of the judged pairs: precision {right.mean():.3f}, with {n_reported - len(right):,} not judged")
    return result


def measured(task: Sequence[Heaps], matcher: Matcher) -> str:
    seconds, results = timed(lambda: [aligned(heaps, matcher) for heaps in task])
    n_true = sum(heaps.n_true for heaps in task)
    cells = []
    for precision in PRECISIONS:
        is_right = np.concatenate([result.reported(precision) for result in results])
        n_right, n_reported = int(is_right.sum()), len(is_right)
        remark = " (short)" if n_reported and falls_short(n_right, n_reported, precision) else ""
        cells.append(f"{n_right / max(n_reported, 1):.3f}{remark}, {n_right / n_true:.3f}")
    best = sum(result.right_at_best_cut() for result in results) / n_true
    return f"| {task[0].name} | {' | '.join(cells)} | {best:.3f} | {seconds:.0f} s |"


def quiet_matcher(without_corpus: str = "", dictionary: Any = "none") -> Matcher:
    """Return a matcher whose prior lacks this corpus. Some corpora are in no prior."""
    matcher = Matcher(dictionary=dictionary, notify=lambda message: None)
    path = PRIORS_WITHOUT / f"{without_corpus}.json"
    matcher.prior = Prior.load(path) if path.exists() else built_in_prior()
    return matcher


def draw_reliability(path: Path) -> None:
    """Draw how often the trials' pairs are right, by the probability from a prior that lacks their corpus."""
    trials = np.load(UNSEEN_PROBABILITIES)
    probabilities, is_right, corpora = trials["probabilities"], trials["is_right"], trials["corpora"]
    bins = np.digitize(probabilities, [0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])

    def curve(is_chosen: Bools) -> Floats:
        groups = [is_chosen & (bins == number) for number in np.unique(bins)]
        return np.array([(probabilities[g].mean(), is_right[g].mean()) for g in groups if g.sum() >= _MIN_IN_BIN]).T

    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.add_subplot(xlabel="Probability given", ylabel="Share of the pairs that are right", aspect="equal")
    axes.plot([0, 1], [0, 1], "--", color="0.4", linewidth=1)
    for number, corpus in enumerate(np.unique(corpora)):
        axes.plot(*curve(corpora == corpus), color="0.75", linewidth=1, label=None if number else "Each corpus")
    axes.plot(*curve(bins >= 0), "o-", color="#0072B2", label=f"All {len(bins):,} pairs")
    axes.legend()
    save_plot(figure, path)


def main(arguments: set[str]) -> None:
    parts = arguments & {"plain", "model", "further", "unseen", "news", "reliability"} or {"plain"}
    names = arguments - parts
    if parts & {"unseen", "news", "reliability"} and not any(PRIORS_WITHOUT.glob("*.json")):
        sys.exit("Run `python -m scripts.fit_classifier` first, for the priors that each lack a corpus.")
    print("| Task | Precision and recall at 0.8 | At 0.95 | Recall at the best cut | Time |")
    for heaps in rows(*names) if "plain" in parts else ():
        print(measured([heaps], quiet_matcher()), flush=True)
    for heaps in rows(*names) if "model" in parts else ():
        if len(spare := heaps.spare_ids()[:_MAX_SPARE]) >= _MIN_SPARE:
            training = Heaps("", heaps.corpus, heaps.langs, [spare, spare]).texts()
            print(measured([heaps], quiet_matcher().fit(*training, langs=heaps.langs)), flush=True)
    for task in further_tasks() if "further" in parts else ():
        if not names or {task[0].name, task[0].corpus} & names:
            print(measured(task, quiet_matcher()), flush=True)
    for task in [*([heaps] for heaps in rows()), *further_tasks()] if "unseen" in parts else ():
        if not names or {task[0].name, task[0].corpus} & names:
            print(measured(task, quiet_matcher(task[0].corpus)), flush=True)
    if "reliability" in parts:
        draw_reliability(Path(__file__).parents[1] / "docs" / "reliability.png")
    if "news" in parts:
        ids = [list(corpus_named("news-en-si").in_lang(lang)) for lang in ("en", "si")]
        shuffled = [np.random.default_rng(side).permutation(ids[side]).tolist() for side in (0, 1)]
        print(measured([Heaps("all-news", "news-en-si", ["en", "si"], shuffled)], quiet_matcher("news-en-si")))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
