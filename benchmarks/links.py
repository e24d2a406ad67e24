"""`align`, `fit` and `match` with links, under random ids. Arguments name the parts: `entities` and `archwiki`.

`entities` runs DBP15K from the names and links alone. Add `none` to run it without a dictionary, and the names of tasks
to run only those.
"""

import json
import lzma
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.data import data_folder
from benchmarks.heaps import corpus_named, quiet_matcher
from benchmarks.measure import timed
from wikimatch import Document
from wikimatch.results import Alignment

# The corpus, its languages, and whether the 4,500 training pairs are given.
ENTITY_TASKS = {
    "zh-en": ("dbp15k-zh-en", ("zh", "en"), True),
    "fr-en": ("dbp15k-fr-en", ("fr", "en"), True),
    "zh-en-unseeded": ("dbp15k-zh-en", ("zh", "en"), False),
}


class Disguised(NamedTuple):
    """Two collections under random ids. `new_ids` has each side's random id for each real one."""

    sides: list[dict[str, Document]]
    new_ids: list[dict[str, str]]

    def pairs(self, real_ids: Sequence[str]) -> list[tuple[str, str]]:
        return [(self.new_ids[0][key], self.new_ids[1][key]) for key in real_ids]


def disguised(corpus: str, langs: Sequence[str]) -> Disguised:
    random, sides, new_ids = np.random.default_rng(0), [], []
    for lang in langs:
        documents = corpus_named(corpus).in_lang(lang)
        ids = {
            key: f"{lang}{number}" for key, number in zip(documents, random.permutation(len(documents)), strict=True)
        }
        side = [
            replace(document, id=ids[key], links=tuple(ids[link] for link in document.links or () if link in ids))
            for key, document in documents.items()
        ]
        sides.append({document.id: document for document in sorted(side, key=lambda document: document.id)})
        new_ids.append(ids)
    return Disguised(sides, new_ids)


def hits_at_1(alignment: Alignment, test_pairs: Sequence[tuple[str, str]]) -> float:
    """Return the share of the left test entities whose first candidate among the right ones is their partner."""
    candidates = {right for _, right in test_pairs}
    firsts = [
        next((key for key in alignment.candidates[0].get(left, ()) if key in candidates), None)
        for left, _ in test_pairs
    ]
    return float(np.mean([first == right for first, (_, right) in zip(firsts, test_pairs, strict=True)]))


def precision_and_recall(
    alignment: Alignment, true_pairs: Sequence[tuple[str, str]], judged: set[str] | None = None
) -> str:
    """Judge the reported pairs, or only those that have one of the `judged` ids."""
    reported = {(pair.left, pair.right) for pair in alignment if judged is None or judged & {pair.left, pair.right}}
    n_right = len(reported.intersection(true_pairs))
    return f"{n_right / max(len(reported), 1):.3f}, {n_right / len(true_pairs):.3f}"


def entities(name: str, dictionary: str) -> None:
    corpus, langs, is_seeded = ENTITY_TASKS[name]
    with lzma.open(data_folder(corpus) / "docs.jsonl.xz", "rt", encoding="utf-8") as lines:
        splits = {record["id"]: record.get("split") for record in map(json.loads, lines)}
    task = disguised(corpus, langs)
    known, test = (task.pairs([key for key in splits if splits[key] == split]) for split in ("train", "test"))
    matcher = quiet_matcher(dictionary=dictionary)
    seconds, alignment = timed(lambda: matcher.align(*task.sides, langs=langs, pairs=known if is_seeded else None))
    at_precision = precision_and_recall(alignment, test, {key for pair in test for key in pair})
    print(
        f"| {name} | {dictionary} | {hits_at_1(alignment, test):.3f} | {at_precision} | {seconds:.0f} s |", flush=True
    )


def archwiki(langs: Sequence[str]) -> None:
    task = disguised("archwiki", langs)
    true_pairs = task.pairs(corpus_named("archwiki").matched_ids(langs))
    random = np.random.default_rng(0)
    shuffled = []
    for side in task.sides:
        others = zip(side, random.permutation(list(side)), strict=True)
        shuffled.append({key: replace(side[key], links=side[other].links) for key, other in others})
    cells = []
    for sides, ignore in ((task.sides, ""), (task.sides, "links"), (shuffled, "")):
        matcher = quiet_matcher(dictionary="auto")
        matcher.ignore = ignore
        cells.append(precision_and_recall(matcher.align(*sides, langs=langs), true_pairs))
    print(f"| archwiki, {' and '.join(langs)} | {' | '.join(cells)} |", flush=True)


def main(arguments: set[str]) -> None:
    parts = arguments & {"entities", "archwiki"} or {"entities", "archwiki"}
    if "entities" in parts:
        print("| Task | Dictionary | Hits@1 | Precision and recall at 0.95 | Time |")
        for name in sorted(arguments & set(ENTITY_TASKS)) or ENTITY_TASKS:
            entities(name, "none" if "none" in arguments else "auto")
    if "archwiki" in parts:
        print("| Collections | With links | Without | With shuffled links |")
        for langs in (("en", "es"), ("es", "ru")):
            archwiki(langs)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
