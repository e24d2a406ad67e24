"""Everything that is learned about one pair of conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.utils import gen_batches

from wikimatch.arrays import Floats
from wikimatch.errors import InputError
from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.auto import auto_evidence
from wikimatch.matching.calibration import Accuracy, Calibration
from wikimatch.matching.embedded import EmbeddingMethod
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.explanation import Lexicon, Link
from wikimatch.matching.methods import Settings, make_method
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import Objects, Side
from wikimatch.matching.training import train
from wikimatch.memory import require_memory
from wikimatch.progress import Progress

SAVABLE_METHODS = ("auto", "jofc", "pom", "cca")
_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class PairModel:
    sides: list[Side]
    scorer: Scorer
    calibration: Calibration
    accuracy: Accuracy
    lexicon: Lexicon | None
    pairs: int
    copies_left_out: int

    @property
    def names(self) -> list[str]:
        return [side.name for side in self.sides]


def fit_pair(
    conditions: Sequence[Condition],
    method: str,
    settings: Settings,
    progress: Progress,
    least_weights: Mapping[str, float] | None = None,
) -> PairModel:
    n = len(conditions[0])
    require_memory(make_method(method, settings).peak_bytes(2, n), f"Training on {n:,} pairs", "Use fewer.")
    conditions = [
        replace(each, bags=each.bags.pruned()) if isinstance(each, TextCondition) else each for each in conditions
    ]
    fit_evidence = partial(auto_evidence, seed=settings.seed, encoder=settings.encoder)
    trained = train(
        conditions,
        fit_evidence if method == "auto" else partial(_space, method, settings),
        settings.seed,
        progress,
        least_weights,
    )
    validation = trained.validations[0, 1]
    bags = [each.bags for each in conditions if isinstance(each, TextCondition)]
    return PairModel(
        sides=list(map(Side.of, conditions)),
        scorer=trained.scorers[0, 1],
        calibration=Calibration.of(validation),
        accuracy=Accuracy.of(validation),
        lexicon=Lexicon.of(bags) if len(bags) == 2 else None,
        pairs=n - trained.copies_left_out,
        copies_left_out=trained.copies_left_out,
    )


def _space(method: str, settings: Settings, training: Sequence[Condition]) -> list[Evidence]:
    m = min(settings.m, len(training[0]) - 1) if isinstance(settings.m, int) else settings.m
    embedding = make_method(method, replace(settings, m=m))
    if not isinstance(embedding, EmbeddingMethod):
        raise InputError(f"{method} has no common space.")
    return [SpaceEvidence.fit(method, embedding.estimator, training)]


@dataclass(frozen=True)
class Direction:
    """A scorer, and which of its two sides comes first."""

    scorer: Scorer
    lexicon: Lexicon | None
    first_side: int = 0

    def score_blocks(self, first: Objects, second: Objects, progress: Progress) -> Iterator[Floats]:
        """Consecutive rows of the matrix of scores."""
        a, b = self.first_side, 1 - self.first_side
        progress("Reading the evidence", 0, None)
        columns = self.scorer.prepare(second.condition, b, a)
        for rows in gen_batches(len(first.ids), _ROWS_AT_ONCE):
            progress("Scoring", rows.start, len(first.ids))
            yield self.scorer.scores(self.scorer.prepare(first.condition.take(np.r_[rows]), a, b), columns)

    def paired_scores(self, first: Objects, second: Objects) -> Floats:
        blocks = [np.r_[rows] for rows in gen_batches(len(first.ids), _ROWS_AT_ONCE)] if first.ids else []
        diagonals = (
            np.diag(next(self.score_blocks(first.take(at), second.take(at), lambda *_: None))) for at in blocks
        )
        return np.concatenate([[], *diagonals])

    def links(self, first: Objects, i: int, second: Objects, j: int) -> list[Link]:
        one, other = first.condition, second.condition
        if self.lexicon is None or not (isinstance(one, TextCondition) and isinstance(other, TextCondition)):
            return []
        if self.first_side == 0:
            return self.lexicon.links(one.bags.words_of(i), other.bags.words_of(j))
        return [Link(b, a, shared) for a, b, shared in self.lexicon.links(other.bags.words_of(j), one.bags.words_of(i))]
