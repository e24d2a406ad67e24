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
from wikimatch.stats.pairing import CONFIDENT, NEIGHBOURS_NEEDED, Pairs, Yardstick, likely_pairs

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
    model, n_taught = None, 0
    for _ in range(_LESSONS):
        known = pairs.where(pairs.probabilities >= CONFIDENT)
        if len(known.left) < max(_FEWEST_TO_LEARN_FROM, 1.2 * n_taught):
            break
        n_taught = len(known.left)
        model = fit_pair(
            [left.condition.take(known.left), right.condition.take(known.right)],
            "auto",
            settings,
            progress,
            _LEAST_WEIGHTS,
        )
        direction = Direction(model.scorer, model.lexicon)
        rest_left, rest_right = _others(left, known.left), _others(right, known.right)
        found, _ = aligned(
            direction,
            model.calibration.yardstick,
            left.take(rest_left),
            right.take(rest_right),
            progress,
            median if min(len(rest_left), len(rest_right)) < _ENOUGH_FOR_DECOYS else None,
        )
        # Two kinds of evidence that propose the same pair do not weaken each other.
        before = dict(zip(zip(pairs.left, pairs.right, strict=True), pairs.probabilities, strict=True))
        again = [before.get(pair, 0) for pair in zip(rest_left[found.left], rest_right[found.right], strict=True)]
        pairs = Pairs(
            np.r_[known.left, rest_left[found.left]],
            np.r_[known.right, rest_right[found.right]],
            np.r_[known.probabilities, np.maximum(found.probabilities, again)],
        )
    return Aligned(pairs, direction, model)


def _others(objects: Objects, taken: Integers) -> Integers:
    return np.setdiff1d(np.arange(len(objects.ids)), taken)
