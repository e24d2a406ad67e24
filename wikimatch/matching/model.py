"""Everything that is learned about one pair of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from wikimatch.alignment.classifier import Reranker, reranker_features
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.text import TextCondition, all_text, text_conditions
from wikimatch.io.archives import checksum
from wikimatch.matching.check import NullScores
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.dissimilarity.sides import GraphSide, MatrixSide
from wikimatch.matching.methods import Method
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import Side, TextSide
from wikimatch.matching.training import Fold, Trained, train, training_order
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import option
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import best_in_rows
from wikimatch.stats.ranks import true_match_ranks
from wikimatch.words.bags import Bags
from wikimatch.words.translation import WordTable

SIDES: dict[type, type[Side]] = {TextCondition: TextSide, MatrixCondition: MatrixSide, GraphCondition: GraphSide}
# Standard errors by which the mean rank must beat chance: one fit in a thousand on false pairs would.
_ABOVE_CHANCE = 3.1


@dataclass(frozen=True)
class Accuracy:
    """On `validated` held-out pairs, each among about `candidates`, averaged over both directions."""

    p_at_1: float
    p_at_10: float
    candidates: int
    validated: int
    beats_chance: bool

    @classmethod
    def of(cls, by_fold: Sequence[Integers]) -> Self:
        """From the true matches' ranks, with a row for each direction."""
        ranks = np.hstack(list(by_fold))
        sizes = np.concatenate([np.full(each.shape[1], each.shape[1]) for each in by_fold])
        gain = ((sizes + 1) / 2 - ranks.mean(axis=0)) / np.sqrt((sizes**2 - 1) / 12)
        beats_chance = bool(gain.sum() / np.sqrt(len(sizes)) > _ABOVE_CHANCE)
        return cls(
            float(np.mean(ranks == 1)), float(np.mean(ranks <= 10)), round(sizes.mean()), len(sizes), beats_chance
        )


@dataclass(frozen=True, repr=False, eq=False)
class PairModel:
    """`order` has the positions of the pairs that were trained on, which leaves out copies.

    `rejections` has a row for each pair that a person rejected: its two fingerprints, since ids may be used again.
    """

    sides: list[Side]
    order: Integers
    scorer: Scorer
    checksum: str  # of the scorer, so that an index can tell whether it belongs to this model
    accuracy: Accuracy
    null_scores: NullScores
    table: WordTable | None
    reranker: Reranker | None
    is_self_trained: bool = False
    rejections: Integers = field(default_factory=lambda: np.empty((0, 2), np.uint64))
    relatedness: Relatedness | None = None

    @property
    def names(self) -> list[str]:
        return [side.name for side in self.sides]

    @property
    def has_text(self) -> bool:
        return any(side.is_text for side in self.sides)

    @property
    def pairs(self) -> int:
        return len(self.order)

    @property
    def dictionary(self) -> str | None:
        """Which dictionary it uses, in words. Its `accuracy` is without that."""
        dictionary = self.scorer.kept_settings.get("dictionary")
        return dictionary and dictionary.name

    @property
    def copies_left_out(self) -> int:
        return len(self.sides[0].training) - len(self.order)

    @property
    def weights(self) -> dict[str, float]:
        """How much each piece of evidence counts."""
        return {
            each.name: round(float(w), 3) for each, w in zip(self.scorer.evidence, self.scorer.weights, strict=True)
        }

    def __repr__(self) -> str:
        weights = ", ".join(f"{name} {weight:.1f}" for name, weight in self.weights.items())
        return (
            f"<{' and '.join(self.names)}: {self.pairs:,} pairs, held-out P@1 {self.accuracy.p_at_1:.3f} "
            f"among {self.accuracy.candidates:,}. Weights: {weights}>"
        )

    def rejected(self, first: TextCondition, second: TextCondition, first_side: int) -> Integers:
        """Rows of a position in `first` and one in `second`."""
        if not len(self.rejections):
            return np.empty((0, 2), int)
        rejections, positions = self.rejections[:, ::-1] if first_side else self.rejections, []
        for side, wanted in zip((first, second), rejections.T, strict=True):
            found: dict[int, list[int]] = {}
            for at in np.flatnonzero(np.isin(side.bags.fingerprints, wanted)):
                found.setdefault(side.bags.fingerprints[at], []).append(int(at))
            positions.append(found)
        pairs = [(i, j) for a, b in rejections for i in positions[0].get(a, ()) for j in positions[1].get(b, ())]
        return np.array(pairs, int).reshape(-1, 2)

    def rejecting(self, rejections: Integers) -> Self:
        return replace(self, rejections=np.unique(np.vstack([self.rejections, rejections]), axis=0))


def fingerprinted(rejected: Sequence[Condition], accepted: Sequence[Condition] = ()) -> Integers:
    """Pairs as `PairModel.rejections` holds them, less exact copies of accepted ones. Only text has fingerprints."""
    if len(texts := text_conditions(rejected)) != 2:
        return np.empty((0, 2), np.uint64)
    rows = np.stack([each.bags.fingerprints for each in texts], 1)
    kept = set(zip(*(each.bags.fingerprints.tolist() for each in text_conditions(accepted)), strict=True))
    return rows[np.array([tuple(row) not in kept for row in rows.tolist()], bool)]


def fit_model(
    conditions: Sequence[Condition],
    method: Method,
    progress: Progress,
) -> PairModel:
    n, seed = len(conditions[0]), method.settings.seed
    if landmarks := method.landmarks(conditions, n):
        chosen, n = np.sort(np.random.default_rng(seed).permutation(n)[:landmarks]), landmarks
        conditions = [each.take(chosen) for each in conditions]
    require_memory(method.peak_bytes(conditions, n), f"Training on {n:,} pairs", f"Lower {option('landmarks')}.")
    order = training_order(conditions, seed)
    return model_of(
        conditions,
        order,
        train([each.take(order) for each in conditions], method.evidence, progress)[0, 1],
    )


def model_of(conditions: Sequence[Condition], order: Integers, trained: Trained) -> PairModel:
    sides, scorer = [SIDES[type(each)](each) for each in conditions], trained.scorer
    ranks, reranker = _validated(trained, sides, order)
    accuracy, table = Accuracy.of(ranks), scorer.word_table
    if trained.without_answers:
        fair = Accuracy.of(_validated(trained.without_answers, sides, order)[0])
        accuracy = replace(fair, beats_chance=accuracy.beats_chance)
    if table is None and all_text(conditions):  # the papers' methods use no table, but one explains their matches
        bags = [side.training.bags for side in sides]
        table = WordTable.untrained(bags).trained(bags)
    identity = checksum({"evidence": [each.stored() for each in scorer.evidence], "weights": scorer.weights})
    null_scores = NullScores.of(trained.folds, keep_scorers=not any(side.is_text for side in sides))
    return PairModel(sides, order, scorer, identity, accuracy, null_scores, table, reranker)


def _validated(trained: Trained, sides: Sequence[Side], order: Integers) -> tuple[list[Integers], Reranker | None]:
    """Each fold's ranks of the true matches, and the reranker if there is one."""
    ranks = [
        np.array([true_match_ranks(-each.unseen_scores), true_match_ranks(-each.unseen_scores.T)])
        for each in trained.folds
    ]
    if trained.scorer.word_table is None:
        return ranks, None
    bags = [side.training.bags.take(order) for side in sides]
    choices, reranked = [_choices(fold, bags) for fold in trained.folds], [own.copy() for own in ranks]
    for k, own in enumerate(reranked):
        scores = _adapted(choices[:k] + choices[k + 1 :]).scores(choices[k])
        own[own <= Reranker.depth] = np.sum(scores >= scores[:, :, :1], axis=2)[own <= Reranker.depth]
    # Its prior expects prose. It is kept only if it does no harm on these pairs.
    if np.log(np.hstack(reranked)).sum() > np.log(np.hstack(ranks)).sum():
        return ranks, None
    return reranked, _adapted(choices)


def _choices(fold: Fold, sides: Sequence[Bags]) -> Floats:
    """The reranker's features, of shape (2 directions, queries, the true match and its best rivals, features)."""
    scores = fold.unseen_scores
    true_first = np.where(np.eye(len(scores), dtype=bool), np.inf, scores)
    forth, back = (best_in_rows(each, Reranker.depth).positions for each in (true_first, true_first.T))
    queries = np.broadcast_to(np.arange(len(scores))[:, None], forth.shape)
    rows, columns = np.ravel([queries, back]), np.ravel([forth, queries])
    assert fold.scorer.word_table
    words = PairComparer(fold.scorer.word_table, sides[0], sides[1]).features(
        fold.held_out[rows], fold.held_out[columns]
    )
    return reranker_features(scores[rows, columns], words).reshape(2, *forth.shape, -1)


def _adapted(by_fold: Sequence[Floats]) -> Reranker:
    width = min(each.shape[2] for each in by_fold)
    return Reranker.before_adapting().adapted(np.concatenate([np.concatenate(each[:, :, :width]) for each in by_fold]))
