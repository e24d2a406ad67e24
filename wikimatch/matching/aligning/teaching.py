"""Finding the pairs of two collections, with a model or by teaching itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wikimatch.features.text import TextCondition
from wikimatch.matching.aligning.second_look import second_look
from wikimatch.matching.aligning.telling_words import sample_for_rarity
from wikimatch.matching.evidence.surface import surface_evidence
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.fusion import Fusion
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import PairModel, fit_pair
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import Direction
from wikimatch.matching.sides import Objects
from wikimatch.matching.training import FEWEST_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.progress import Progress
from wikimatch.stats.mixture import Null
from wikimatch.stats.neighbours import without_pairs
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
GROWTH_WORTH_A_LESSON = 1.2


class Aligned(NamedTuple):
    pairs: Pairs
    direction: Direction
    model: PairModel | None


@dataclass(frozen=True)
class Task:
    """`rejected` are rows of a left and a right position."""

    left: Objects
    right: Objects
    accepted: Pairs
    rejected: Integers
    settings: Settings
    progress: Progress

    def pairs_beside(
        self, known: Pairs, direction: Direction, yardstick: Yardstick, null: Null | None = None
    ) -> tuple[Pairs, Null | None]:
        """The pairs among the objects that are in no `known` one, and what false ones are like."""
        left, right = _others(self.left, known.left), _others(self.right, known.right)
        if not (len(left) and len(right)):
            return Pairs.none(), null
        rows, columns = direction.neighbours_both_ways(
            self.left.take(left), self.right.take(right), NEIGHBOURS_NEEDED, self.progress
        )
        barred = self.rejected[np.isin(self.rejected[:, 0], left) & np.isin(self.rejected[:, 1], right)]
        barred = np.c_[np.searchsorted(left, barred[:, 0]), np.searchsorted(right, barred[:, 1])]
        judge = second_look(self.left.condition, self.right.condition, direction.lexicon, direction.first_side)
        found, null = likely_pairs(
            without_pairs(rows, barred),
            without_pairs(columns, barred[:, ::-1]),
            yardstick,
            judge and judge.among(left, right),
            null if min(len(left), len(right)) < _ENOUGH_FOR_DECOYS else None,
        )
        return Pairs(left[found.left], right[found.right], found.probabilities), null

    def learned_from(self, known: Pairs) -> PairModel:
        taught = [self.left.condition.take(known.left), self.right.condition.take(known.right)]
        return fit_pair(taught, "auto", self.settings, self.progress, _LEAST_WEIGHTS)


def with_model(task: Task, model: PairModel, first_side: int) -> Aligned:
    direction = Direction(model.scorer, model.lexicon, first_side)
    found, _ = task.pairs_beside(task.accepted, direction, model.calibration.yardstick)
    return Aligned(task.accepted.joined(found), direction, model)


def self_taught(task: Task) -> Aligned:
    """Start from what the texts share, then learn from the confident pairs and align the rest again.

    A pair that is learned from keeps the probability that it had before, so none confirms itself.
    """
    direction = _untaught(task)
    pairs, null = task.pairs_beside(task.accepted, direction, _UNTAUGHT_YARDSTICK)
    best = Aligned(task.accepted.joined(pairs), direction, None)
    fewest = 2 * FEWEST_PAIRS if len(task.accepted.left) else _FEWEST_TO_LEARN_FROM
    for _ in range(_LESSONS):
        known = best.pairs.where(best.pairs.probabilities >= CONFIDENT)
        if len(known.left) < max(fewest, GROWTH_WORTH_A_LESSON * best.model.pairs if best.model else 0):
            break
        model = task.learned_from(known)
        direction = Direction(model.scorer, model.lexicon)
        found, _ = task.pairs_beside(known, direction, model.calibration.yardstick, null)
        pairs = known.joined(_no_weaker(found, best.pairs))
        if len(at_precision(pairs, CONFIDENT).left) <= len(at_precision(best.pairs, CONFIDENT).left):
            break  # a lesson from a few pairs can do harm
        best = Aligned(pairs, direction, model)
    return best


def _untaught(task: Task) -> Direction:
    sides = [each.condition.bags for each in (task.left, task.right) if isinstance(each.condition, TextCondition)]
    random = np.random.default_rng(task.settings.seed)
    evidence = surface_evidence([sample_for_rarity(each, random) for each in sides])
    weights = np.array([_UNTAUGHT_WEIGHTS[each.name] for each in evidence], np.float32)
    weights *= sum(_UNTAUGHT_WEIGHTS.values()) / max(weights.sum(), 1)
    return Direction(Scorer(evidence, Fusion(weights, 0 * weights)), Lexicon.of(sides, paired=False))


def _no_weaker(found: Pairs, earlier: Pairs) -> Pairs:
    """Two kinds of evidence that propose the same pair do not weaken each other."""
    before = {(i, j): probability for i, j, probability in zip(*earlier, strict=True)}
    probabilities = [max(probability, before.get((i, j), 0)) for i, j, probability in zip(*found, strict=True)]
    return Pairs(found.left, found.right, np.array(probabilities))


def _others(objects: Objects, taken: Integers) -> Integers:
    return np.setdiff1d(np.arange(len(objects.ids)), taken)
