"""Aligning two collections, with a model or by teaching itself."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wikimatch.arrays import Integers
from wikimatch.features.text import TextCondition
from wikimatch.matching.duplicates import leaders
from wikimatch.matching.evidence.surface import surface_evidence
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.fusion import Fusion
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import PairModel, fit_pair
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import Direction
from wikimatch.matching.sides import Objects
from wikimatch.progress import Progress
from wikimatch.stats.pairing import CONFIDENT, NEIGHBOURS_NEEDED, Pairs, Yardstick, at_precision, likely_pairs

# Near what fusion learns from known pairs, on the training parts of the benchmark corpora.
_UNTAUGHT_WEIGHTS = {
    "shared letters": 14,
    "shared consonants": 5,
    "shared words": 6,
    "shared numbers": 4,
    "shared letters in the opening": 8,
    "shared consonants in the subject": 3,
}
_UNTAUGHT_YARDSTICK = Yardstick(strong_rival=10, gap=1.7)
# Surface evidence picked the pairs that are learned from, so on them it looks as if nothing else were needed.
_LEAST_WEIGHTS = {"association": 14, "association of the opening": 6}
_FEWEST_TO_LEARN_FROM = 30
_ENOUGH_FOR_DECOYS = 300
_LESSONS = 2
_MOST_FOR_RARITY = 20_000
_MOST_WORDS_OF_STUB = 4


@dataclass(frozen=True)
class Grouped:
    """The usable objects that stand for their groups of near-duplicates."""

    objects: Objects
    copies: dict[Any, list[Any]]

    @staticmethod
    def of(objects: Objects) -> "Grouped":
        usable = objects.only_usable()
        if not (usable.ids and isinstance(usable.condition, TextCondition)):
            return Grouped(usable, {})
        found = leaders(usable.condition.bags)
        copies: dict[Any, list[Any]] = {}
        for position in np.flatnonzero(found != np.arange(len(found))):
            copies.setdefault(usable.ids[found[position]], []).append(usable.ids[position])
        return Grouped(usable.take(np.unique(found)), copies)


def without_stubs(objects: Objects) -> Objects:
    """Among real texts, "404" or "Page not found" is a placeholder, and would match its like perfectly."""
    if not (isinstance(objects.condition, TextCondition) and objects.usable.any()):
        return objects
    n_words = objects.condition.bags.counts.getnnz(axis=1)
    is_stub = (n_words <= _MOST_WORDS_OF_STUB) & (np.median(n_words[objects.usable]) >= 5 * _MOST_WORDS_OF_STUB)
    return replace(objects, usable=objects.usable & ~is_stub)


class Aligned(NamedTuple):
    pairs: Pairs
    direction: Direction
    model: PairModel | None


def aligned(
    direction: Direction,
    yardstick: Yardstick,
    left: Objects,
    right: Objects,
    progress: Progress,
    median: float | None = None,
) -> tuple[Pairs, float | None]:
    if not (left.ids and right.ids):
        return Pairs.none(), median
    neighbours = direction.neighbours_both_ways(left, right, NEIGHBOURS_NEEDED, progress)
    return likely_pairs(*neighbours, yardstick, earlier_median=median)


def self_taught(left: Objects, right: Objects, settings: Settings, progress: Progress) -> Aligned:
    """Start from what the texts share, then learn from the confident pairs and align the rest again.

    A pair that is learned from keeps the probability that it had before, so none confirms itself.
    """
    conditions = [each.condition for each in (left, right) if isinstance(each.condition, TextCondition)]
    random = np.random.default_rng(settings.seed)
    evidence = surface_evidence(
        [each.bags.take(random.permutation(len(each))[:_MOST_FOR_RARITY]).pruned() for each in conditions]
    )
    weights = np.array([_UNTAUGHT_WEIGHTS[each.name] for each in evidence], np.float32)
    weights *= sum(_UNTAUGHT_WEIGHTS.values()) / max(weights.sum(), 1)
    direction = Direction(
        Scorer(evidence, Fusion(weights, 0 * weights)), Lexicon.of([each.bags for each in conditions], paired=False)
    )
    pairs, median = aligned(direction, _UNTAUGHT_YARDSTICK, left, right, progress)
    best = Aligned(pairs, direction, None)
    for _ in range(_LESSONS):
        known = best.pairs.where(best.pairs.probabilities >= CONFIDENT)
        if len(known.left) < max(_FEWEST_TO_LEARN_FROM, 1.2 * best.model.pairs if best.model else 0):
            break
        taught = [left.condition.take(known.left), right.condition.take(known.right)]
        model = fit_pair(taught, "auto", settings, progress, _LEAST_WEIGHTS)
        direction = Direction(model.scorer, model.lexicon)
        rest = _others(left, known.left), _others(right, known.right)
        earlier_median = median if min(map(len, rest)) < _ENOUGH_FOR_DECOYS else None
        found, _ = aligned(
            direction, model.calibration.yardstick, left.take(rest[0]), right.take(rest[1]), progress, earlier_median
        )
        pairs = _combined(known, Pairs(rest[0][found.left], rest[1][found.right], found.probabilities), best.pairs)
        if len(at_precision(pairs, CONFIDENT).left) <= len(at_precision(best.pairs, CONFIDENT).left):
            break  # a lesson from a few pairs can do harm
        best = Aligned(pairs, direction, model)
    return best


def _combined(known: Pairs, found: Pairs, earlier: Pairs) -> Pairs:
    """Two kinds of evidence that propose the same pair do not weaken each other."""
    before = {(i, j): probability for i, j, probability in zip(*earlier, strict=True)}
    probabilities = [max(probability, before.get((i, j), 0)) for i, j, probability in zip(*found, strict=True)]
    return Pairs(
        np.r_[known.left, found.left], np.r_[known.right, found.right], np.r_[known.probabilities, probabilities]
    )


def _others(objects: Objects, taken: Integers) -> Integers:
    return np.setdiff1d(np.arange(len(objects.ids)), taken)
