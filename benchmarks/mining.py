"""Does `--precision` hold where true pairs are rare? Name parts to run only those: leads persian.

True pairs are held-out ones. Documents with no partner also come from the training part, but never from a
model's own training pairs.
"""

import json
import lzma
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmarks.data import TASKS, Task, data_folder
from benchmarks.heaps import Heaps, by_topic, drawn, even
from wikimatch import Matcher
from wikimatch.stats.order import shuffled
from wikimatch.stats.pairing import Pairs, at_precision

LEADS, PERSIAN = TASKS[0], Task(TASKS[1].name, TASKS[1].langs, train=200)
PRECISIONS = 0.8, 0.95
Draw = Callable[["Pool", np.random.Generator], list[Heaps]]
Edit = Callable[[list[str], np.random.Generator], list[tuple[int, str]]]


@dataclass(frozen=True)
class Pool:
    """The held-out pairs come first."""

    texts: list[list[str]]
    topics: list[str | None]
    n_held_out: int
    matcher: Matcher

    @classmethod
    def of(cls, task: Task, seed: int) -> Self:
        corpus, langs, held_out = task.corpus(), task.langs.split(","), task.holdout()
        rest = shuffled(set(corpus.matched_ids(langs)) - set(held_out), seed)
        ids = held_out + rest[task.train :]
        training, texts = (
            [[corpus.in_lang(lang)[each].text or "" for each in part] for lang in langs]
            for part in (rest[: task.train], ids)
        )
        with lzma.open(data_folder(task.name) / "docs.jsonl.xz") as lines:
            topics = {row["id"]: row["topic"] for row in map(json.loads, lines) if row.get("topic")}
        matcher = Matcher(seed=seed).fit(*training, langs=task.langs)
        return cls(texts, list(map(topics.get, ids)), len(held_out), matcher)

    @property
    def everything(self) -> np.ndarray:
        return np.arange(len(self.topics))


def paired(share: float, most: int, repeats: int = 1) -> Draw:
    return lambda pool, random: [even(pool.everything, most, share, random, pool.n_held_out) for _ in range(repeats)]


def twentyfold(fewer: int, n_true: int, repeats: int = 1) -> Draw:
    return lambda pool, random: [
        drawn(pool.everything, (fewer, 20 * fewer), n_true, random, pool.n_held_out) for _ in range(repeats)
    ]


def one_topic(share: float) -> Draw:
    return lambda pool, random: [
        even(each, 2500, share, random, pool.n_held_out) for each in by_topic(pool.topics, 150)
    ]


def unedited(texts: list[str], random: np.random.Generator) -> list[tuple[int, str]]:
    return list(enumerate(texts))


def with_copies(texts: list[str], random: np.random.Generator) -> list[tuple[int, str]]:
    """A fifth come again, with one word in twenty dropped, one in fifty mistyped, and a credit added."""

    def edited(text: str) -> str:
        kept = [word for word in text.split() if random.random() > 0.05]
        return " ".join([*(word[:-1] if random.random() < 0.02 else word for word in kept), "(Newswire)"])

    return [*enumerate(texts), *((at, edited(texts[at])) for at in random.permutation(len(texts))[: len(texts) // 5])]


def counts(matcher: Matcher, pool: Pool, heaps: Heaps, edit: Edit) -> Iterator[tuple[int, int, int, int]]:
    """Right, reported, true and estimated pairs, at each precision."""
    random, origins, sides = np.random.default_rng(0), [], []
    for texts, positions in zip(pool.texts, heaps[:2], strict=True):
        documents = edit([texts[at] for at in positions], random)
        documents = [documents[at] for at in random.permutation(len(documents))]
        origins.append(np.array([origin for origin, _ in documents]))
        sides.append([text for _, text in documents])
    found = matcher.align(*sides, precision=min(PRECISIONS))
    left, right = origins[0][[pair.left for pair in found]], origins[1][[pair.right for pair in found]]
    for precision in PRECISIONS:
        kept = at_precision(Pairs(left, right, np.array([pair.probability for pair in found])), precision)
        n_right = len(set(kept.left[(kept.left == kept.right) & (kept.left < heaps.n_true)]))
        yield n_right, len(kept.left), heaps.n_true, found.estimated_partners


def report(name: str, pools: Sequence[Pool], draw: Draw, edit: Edit = unedited) -> None:
    drawings = [(pool, heaps) for seed, pool in enumerate(pools) for heaps in draw(pool, np.random.default_rng(seed))]
    for has_model in (True, False):
        totals = np.sum(
            [list(counts(pool.matcher if has_model else Matcher(), pool, heaps, edit)) for pool, heaps in drawings], 0
        )
        cells = [
            f"{right / reported:.2f} of {reported:,} | {right / max(true, 1):.3f}" if reported else "none | 0"
            for right, reported, true, _ in totals
        ]
        partners = f"{totals[0, 3]:,} of {totals[0, 2]:,}"
        print(f"| {name} | {'yes' if has_model else 'no'} | {' | '.join(cells)} | {partners} |", flush=True)


def leads() -> None:
    pools = [Pool.of(LEADS, seed) for seed in range(5)]
    report("2,500 a side, 2% paired", pools, paired(0.02, 2500))
    report("The same, with copies of a fifth", pools, paired(0.02, 2500), with_copies)
    report("250 against 5,000, 50 pairs", pools, twentyfold(250, 50))
    report("Each topic alone, 2% paired", pools, one_topic(0.02))
    report("Each topic alone, 20% paired", pools[:3], one_topic(0.2))
    report("1,000 a side, half paired", pools[:3], paired(0.5, 1000))
    report("The same, with copies of a fifth", pools[:3], paired(0.5, 1000), with_copies)
    report("1,000 a side, all paired", pools[:1], paired(1, 1000))
    report("1,000 a side, none paired", pools, paired(0, 1000))


def persian() -> None:
    pools = [Pool.of(PERSIAN, seed) for seed in range(5)]
    report("Persian, 174 a side, 2% paired", pools, paired(0.02, 174, repeats=10))
    report("Persian, 16 against 320, 8 pairs", pools, twentyfold(16, 8, repeats=6))
    report("Persian, 230 a side, half paired", pools, paired(0.5, 230))


if __name__ == "__main__":
    print("| Heaps | Model | Right, at 0.8 | Found | Right, at 0.95 | Found | Partners estimated |")
    for part in (leads, persian):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
