"""`align` on every row of heaps.tsv: from the text alone, under random ids, with no dictionary and one set of defaults.

Arguments name rows, and parts: `plain`; `model`, with a model of pairs that the row does not use; `unseen`, with the
row's corpus left out of the classifier's prior (which needs scripts/fit_classifier.py to have run); and `news`.
"""

import csv
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.data import DATA, data_folder, in_hash_order
from benchmarks.measure import WIKIMATCH, run_measured, timed
from wikimatch import Corpus, Document, Matcher, load_corpus
from wikimatch.alignment.classifier import prior
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.matching.reranker import RerankerPrior
from wikimatch.stats.pairing import Pairs, at_precision

PRECISIONS = 0.8, 0.95
PRIORS_WITHOUT = Path(__file__).parents[1] / "build" / "priors"
_FEWEST_SPARE, _MOST_SPARE = 100, 1000


@cache
def corpus_named(name: str) -> Corpus:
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


def falls_short(right: int, reported: int, precision: float) -> bool:
    """By more than 0.03, or two standard errors where that is more."""
    return bool(right / reported < precision - max(0.03, 2 * np.sqrt(precision * (1 - precision) / reported)))


def measured(heaps: Heaps, matcher: Matcher) -> str:
    seconds, found = timed(lambda: matcher.align(*heaps.texts(), langs=heaps.langs, precision=min(PRECISIONS)))
    pairs = Pairs(*(np.array([getattr(pair, name) for pair in found]) for name in ("left", "right", "probability")))
    cells = []
    for precision in PRECISIONS:
        kept = at_precision(pairs, precision)
        right = sum(heaps.ids[0][i] == heaps.ids[1][j] for i, j in zip(kept.left, kept.right, strict=True))
        n = max(len(kept.left), 1)
        is_short = len(kept.left) and falls_short(right, n, precision)
        cells.append(f"{right / n:.3f}{' (short)' * bool(is_short)} | {right / heaps.n_true:.3f}")
    partners = f"{'≥ ' * found.partners_at_least}{found.estimated_partners:,} of {heaps.n_true:,}"
    return f"| {heaps.name} | {' | '.join(cells)} | {partners} | {seconds:.0f} s |"


def plain(heaps: Heaps) -> None:
    print(measured(heaps, Matcher(dictionary="none")), flush=True)


def model(heaps: Heaps) -> None:
    if len(spare := heaps.spare_ids()[:_MOST_SPARE]) >= _FEWEST_SPARE:
        training = Heaps("", heaps.corpus, heaps.langs, [spare, spare]).texts()
        print(measured(heaps, Matcher(dictionary="none").fit(*training, langs=heaps.langs)), flush=True)


def unseen(heaps: Heaps) -> None:
    if (path := PRIORS_WITHOUT / f"{heaps.corpus}.json").exists():  # the others are never in the prior
        stored = json.loads(path.read_text(encoding="utf-8"))
        reranker = RerankerPrior(*(np.array(stored["reranker"][name], np.float32) for name in ("weights", "spreads")))
        with patch.dict(prior(), stored), patch.object(RerankerPrior, "built_in", lambda: reranker):
            plain(heaps)


def news() -> None:
    """The gold lists may lack true pairs, so a pair of two stories that they both leave out is not judged."""
    corpus, random = corpus_named("news-en-si"), np.random.default_rng(0)
    gold, documents = set(corpus.matched_ids(["en", "si"])), list(corpus)
    documents = [documents[at] for at in random.permutation(len(documents))]
    with TemporaryDirectory() as scratch:
        path, output = Path(scratch, "news.jsonl"), Path(scratch, "pairs.csv")
        write_documents((Document(str(at), each.lang, each.text) for at, each in enumerate(documents)), path)
        seconds, megabytes = run_measured([*WIKIMATCH, "align", path, path, "--langs", "en,si", "-o", output])
        with output.open(encoding="utf-8-sig") as stream:
            pairs = [[documents[int(row[side])].id for side in ("left", "right")] for row in csv.DictReader(stream)]
    right = [left == other for left, other in pairs if left in gold or other in gold]
    print(
        f"All of the news: precision {np.mean(right):.3f}, recall {sum(right) / len(gold):.3f}, "
        f"{len(pairs) - len(right):,} pairs not judged; {seconds:.0f} s, {megabytes:,.0f} MB"
    )


if __name__ == "__main__":
    asked = set(sys.argv[1:])
    parts = asked & {"plain", "model", "unseen", "news"} or {"plain"}
    for part in (each for each in (plain, model, unseen) if each.__name__ in parts):
        print(f"| {part.__name__} | Precision at 0.8 | Recall | Precision at 0.95 | Recall | Partners | Time |")
        for each in rows(*asked - parts):
            part(each)
    if "news" in parts:
        news()
