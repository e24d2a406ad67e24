"""Everything that is learned about one pair of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import all_text, text_conditions
from wikimatch.io.archives import checksum
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.methods import Method
from wikimatch.matching.null_scores import NullScores
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.reranker import Reranker, RerankerPrior, reranker_features
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import Fold, Trained, train, training_order
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.preparation.languages import CommonWords
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import option
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import best_in_rows
from wikimatch.stats.ranks import true_match_ranks
from wikimatch.words.bags import Bags
from wikimatch.words.translation import WordTable

# The mean rank must beat chance by this many standard errors. One fit in a thousand on false pairs would.
_ABOVE_CHANCE = 3.1


@dataclass(frozen=True)
class Accuracy:
    """How well `validated` held-out pairs were matched, each among about `candidates`, in both directions."""

    p_at_1: float
    p_at_10: float
    candidates: int
    validated: int
    beats_chance: bool

    @classmethod
    def of(cls, ranks_by_fold: Sequence[Integers]) -> Self:
        """Sum up the ranks of the true matches. Each fold's have a row for each direction."""
        ranks = np.hstack(list(ranks_by_fold))
        n_candidates = np.concatenate([np.full(fold.shape[1], fold.shape[1]) for fold in ranks_by_fold])
        # By chance, a rank is uniform from 1 to the number of candidates.
        z_scores = ((n_candidates + 1) / 2 - ranks.mean(axis=0)) / np.sqrt((n_candidates**2 - 1) / 12)
        return cls(
            p_at_1=float(np.mean(ranks == 1)),
            p_at_10=float(np.mean(ranks <= 10)),
            candidates=round(n_candidates.mean()),
            validated=len(n_candidates),
            beats_chance=bool(z_scores.sum() / np.sqrt(len(z_scores)) > _ABOVE_CHANCE),
        )


@dataclass(frozen=True, repr=False, eq=False)
class PairModel:
    """A model of two sides. `sides` are the two conditions with the known pairs, which match by position.

    `order` has the positions of the pairs that were trained on, which leaves out copies.
    """

    sides: list[Any]
    order: Integers
    scorer: Scorer
    checksum: str  # of the scorer, so that an index can tell whether it belongs to this model
    accuracy: Accuracy
    null_scores: NullScores
    table: WordTable | None
    reranker: Reranker | None
    is_self_trained: bool = False
    rejections: Rejections = field(default_factory=Rejections)
    relatedness: Relatedness | None = None
    # The classifier of `align` as it was when the model was fitted, so that its probabilities keep their meaning.
    classifier: dict[str, Any] | None = None

    @property
    def names(self) -> list[str]:
        return [side.name for side in self.sides]

    @property
    def has_text(self) -> bool:
        return bool(text_conditions(self.sides))

    @property
    def pairs(self) -> int:
        return len(self.order)

    @property
    def dictionary(self) -> str | None:
        """Which dictionary it uses, in words. Its `accuracy` is measured without that dictionary."""
        dictionary = self.scorer.kept_settings.get("dictionary")
        return dictionary and dictionary.name

    @property
    def copies_left_out(self) -> int:
        return len(self.sides[0]) - len(self.order)

    @property
    def weights(self) -> dict[str, float]:
        """How much each piece of evidence counts."""
        weighted = zip(self.scorer.evidence, self.scorer.weights, strict=True)
        return {evidence.name: round(float(weight), 3) for evidence, weight in weighted}

    @cached_property
    def common_words(self) -> dict[str, CommonWords]:
        """The commonest words of each side that is text, by the side's name. They show an input's language."""
        return {side.name: CommonWords.of(side.bags) for side in text_conditions(self.sides)}

    @cached_property
    def reversed(self) -> "PairModel":
        """The same model with its sides the other way round, for queries of the second side. It is never saved."""
        return replace(
            self,
            sides=self.sides[::-1],
            scorer=self.scorer.reversed(),
            table=self.table and self.table.reversed(),
            rejections=self.rejections.swapped(),
        )

    def __repr__(self) -> str:
        weights = ", ".join(f"{name} {weight:.1f}" for name, weight in self.weights.items())
        return (
            f"<{' and '.join(self.names)}: {self.pairs:,} pairs, held-out P@1 {self.accuracy.p_at_1:.3f} "
            f"among {self.accuracy.candidates:,}. Weights: {weights}>"
        )


def fit_model(sides: Sequence[Condition], method: Method, reranker: RerankerPrior, progress: Progress) -> PairModel:
    """Train a model on two conditions whose objects match by position."""
    n_pairs, seed = len(sides[0]), method.settings.seed
    if n_landmarks := method.landmarks(sides, n_pairs):
        landmarks = np.sort(np.random.default_rng(seed).permutation(n_pairs)[:n_landmarks])
        sides, n_pairs = [side.take(landmarks) for side in sides], n_landmarks
    advice = f"Lower {option('landmarks')}."
    require_memory(method.peak_bytes(sides, n_pairs), f"Training on {n_pairs:,} pairs", advice)
    order = training_order(sides, seed)
    trained = train([side.take(order) for side in sides], method.evidence, progress)
    return model_of(sides, order, trained[0, 1], reranker)


def model_of(sides: Sequence[Any], order: Integers, trained: Trained, prior: RerankerPrior) -> PairModel:
    """Return the model of a trained scorer, with the accuracy, reranker and null scores that its folds give."""
    scorer = trained.scorer
    ranks, reranker = _held_out_ranks(trained, sides, order, prior)
    accuracy = Accuracy.of(ranks)
    if trained.without_answers:
        fair_ranks, _ = _held_out_ranks(trained.without_answers, sides, order, prior)
        accuracy = replace(Accuracy.of(fair_ranks), beats_chance=accuracy.beats_chance)
    table = scorer.word_table
    if table is None and all_text(sides):
        # The papers' methods use no word table, but one is needed to show the words behind a match.
        bags = [side.bags for side in sides]
        table = WordTable.untrained(bags).trained(bags)
    identity = checksum({"evidence": [evidence.stored() for evidence in scorer.evidence], "weights": scorer.weights})
    null_scores = NullScores.of(trained.folds, keep_scorers=not text_conditions(sides))
    return PairModel(list(sides), order, scorer, identity, accuracy, null_scores, table, reranker)


def _held_out_ranks(
    trained: Trained, sides: Sequence[Any], order: Integers, prior: RerankerPrior
) -> tuple[list[Integers], Reranker | None]:
    """Return each fold's ranks of the true matches, and a reranker if one improves on them."""
    ranks = [
        np.array([true_match_ranks(-fold.unseen_scores), true_match_ranks(-fold.unseen_scores.T)])
        for fold in trained.folds
    ]
    if trained.scorer.word_table is None:
        return ranks, None
    bags = [side.bags.take(order) for side in sides]
    choices = [_reranker_examples(fold, bags) for fold in trained.folds]
    reranked = []
    for number, fold_ranks in enumerate(ranks):
        scores = _fitted_reranker(prior, choices[:number] + choices[number + 1 :]).scores(choices[number])
        new_ranks = np.sum(scores >= scores[:, :, :1], axis=2)
        reranked.append(np.where(fold_ranks <= Reranker.depth, new_ranks, fold_ranks))
    # The reranker's prior expects prose, so it is kept only if it does no harm on these pairs.
    if np.log(np.hstack(reranked)).sum() > np.log(np.hstack(ranks)).sum():
        return ranks, None
    return reranked, _fitted_reranker(prior, choices)


def _reranker_examples(fold: Fold, sides: Sequence[Bags]) -> Floats:
    """Return the reranker's features of each held-out query with its true match, and then with its best rivals.

    The shape is (2 directions, queries, candidates, features).
    """
    scores = fold.unseen_scores
    true_first = np.where(np.eye(len(scores), dtype=bool), np.inf, scores)
    best_columns = best_in_rows(true_first, Reranker.depth).positions
    best_rows = best_in_rows(true_first.T, Reranker.depth).positions
    queries = np.broadcast_to(np.arange(len(scores))[:, None], best_columns.shape)
    rows, columns = np.ravel([queries, best_rows]), np.ravel([best_columns, queries])
    assert fold.scorer.word_table
    comparer = PairComparer(fold.scorer.word_table, sides[0], sides[1])
    word_features = comparer.features(fold.held_out[rows], fold.held_out[columns])
    return reranker_features(scores[rows, columns], word_features).reshape(2, *best_columns.shape, -1)


def _fitted_reranker(prior: RerankerPrior, examples_by_fold: Sequence[Floats]) -> Reranker:
    n_candidates = min(examples.shape[2] for examples in examples_by_fold)
    both_directions = [np.concatenate(examples[:, :, :n_candidates]) for examples in examples_by_fold]
    return prior.adapted(np.concatenate(both_directions))
