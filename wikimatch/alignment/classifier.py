"""The pair classifier: the probability that a proposed pair is right.

Its prior is classifier.json, which scripts/fit_classifier.py fits on many corpora.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.special import expit, logit

from wikimatch.matching.reranker import WORD_FEATURES, RerankerPrior
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.p_values import lower_tail, upper_tail
from wikimatch.stats.pairing import Proposals

_FEWEST_REJECTED = 5


@cache
def prior() -> dict[str, Any]:
    return json.loads(files("wikimatch.alignment").joinpath("classifier.json").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class ComparedScores:
    """Proposed pairs, where a model's sorted held-out scores are all that there is to go by."""

    proposals: Proposals
    scores: Floats
    matched: Floats
    unmatched: Floats

    def features(self) -> Floats:
        tails = lower_tail(self.scores, self.matched), upper_tail(self.scores, self.unmatched)
        return np.c_[self.proposals.features(), np.log(tails).T]


@dataclass(frozen=True)
class ComparedTexts:
    """Proposed pairs of texts. An axis of length 3 runs over a pair and its two decoys.

    Most features say how a pair stands to the collection's own best pairs and to its decoys, so that one prior serves
    languages that share most of their words and languages that share none.
    """

    proposals: Proposals
    words: Floats  # (pairs, 3, the reranker's features)
    contrasts: Floats  # (pairs, 2 sides, `CONTRASTS`)
    strengths: Floats  # (pairs, 3, pieces of evidence)
    lengths: Floats  # (pairs, 3, 2 sides), in log characters
    has_order: bool

    def features(self) -> Floats:
        parts = self._of_words(), self._of_contrasts(), self._of_lengths(), self._of_evidence(), self._of_discriminant()
        return np.hstack([self._standing, *parts]).astype(np.float32)

    @cached_property
    def _standing(self) -> Floats:
        return self.proposals.features()

    @cached_property
    def _best(self) -> Integers:
        return np.argsort(-self.proposals.margins, kind="stable")[: max(int(self.proposals.surplus()), 5)]

    def _decoys(self, values: Floats) -> Floats:
        decoys = values[:, 1:][self.proposals.rival_pairs[:, :, 0].T >= 0]
        return decoys if len(decoys) else 0 * values[:, 0]

    def _of_words(self) -> Floats:
        words, weights = self.words[:, 0, WORD_FEATURES], RerankerPrior.built_in().weights[WORD_FEATURES]
        levels = words @ weights
        of_best = np.median(levels[self._best])
        of_decoys = np.median(self._decoys(self.words[:, :, WORD_FEATURES]) @ weights)
        leads = self._standing[:, 0]  # over the closest rival on either side
        share_leading = np.sum(leads > 0) / max(min(*self.proposals.sizes, 3000), len(words))
        overall = share_leading, np.sinh(leads).clip(-3, 3).mean(), np.median(levels - of_decoys)
        own = words, words - words[self._best].mean(axis=0), levels, levels - of_best, levels - of_decoys
        return _columns(*own, of_best, of_decoys, self.has_order, *overall)

    def _of_contrasts(self) -> Floats:
        sums = self.contrasts
        # For each kind of word, whether more of them speak for the partner or for its rivals.
        odds = np.log((sums[:, :, [1, 3, 5, 7]] + 0.3) / (sums[:, :, [2, 4, 6, 8]] + 0.3))
        each_side = np.concatenate([np.log1p(sums[:, :, 1:7]), odds], axis=2)
        both = odds.mean(axis=1)
        return _columns(each_side.min(axis=1), each_side.max(axis=1), both[:, :3] - both[self._best, :3].mean(axis=0))

    @cached_property
    def _length_errors(self) -> Floats:
        """How far each ratio of lengths is from that of the best pairs."""
        ratios = self.lengths[:, :, 0] - self.lengths[:, :, 1]
        return np.abs(ratios - np.median(ratios[self._best, 0]))

    def _of_lengths(self) -> Floats:
        errors, lengths = self._length_errors, self.lengths[:, 0]
        usual, of_decoys = np.mean(errors[self._best, 0]) + 0.02, np.mean(self._decoys(errors)) + 0.02
        scaled = np.arcsinh(errors / usual)
        sizes = lengths.mean(axis=1), (lengths - np.median(lengths, axis=0)).mean(axis=1)
        return _columns(scaled[:, 0], scaled[:, 1:].min(axis=1), *sizes, np.log(usual), np.log(of_decoys / usual))

    def _of_evidence(self) -> Floats:
        """Whether the pieces of evidence agree. Each has a say as far as it tells the best pairs from their decoys."""
        own, decoys = self.strengths[:, 0], self._decoys(self.strengths)
        high, low = own[self._best].mean(axis=0), decoys.mean(axis=0)
        spread = np.sqrt((own[self._best].var(axis=0) + decoys.var(axis=0)) / 2) + 0.01
        separations = np.maximum(high - low, 0) / spread + 0.01
        says, leads = separations**2 / np.sum(separations**2), (own - self.strengths[:, 1:].max(axis=1)) / spread
        below_best = (own - high) / spread
        return _columns(
            (leads > 0) @ says,
            *(np.arcsinh(np.clip(leads, *bounds) @ says) for bounds in ((0, None), (None, 0))),
            *(np.arcsinh(np.clip(below_best, *bounds) @ says) for bounds in ((0, None), (None, 0))),
            np.arcsinh((own - low) / spread @ says),
            np.log(separations @ says),
        )

    def _of_discriminant(self) -> Floats:
        """Fisher's discriminant of the best pairs and the decoys, as Percolator learns one (Käll et al. 2007)."""
        words = self.words[:, :, WORD_FEATURES]
        values = np.concatenate([self.strengths, words, np.sqrt(self._length_errors)[:, :, None]], 2)
        best, decoys = values[self._best, 0], self._decoys(values)
        within = np.vstack([best - best.mean(axis=0), decoys - decoys.mean(axis=0)])
        covariance = within.T @ within / len(within)
        shrinkage = 0.1 + values.shape[2] / len(best)
        covariance += np.diag(shrinkage * np.diag(covariance) + 1e-4)
        direction = np.linalg.solve(covariance, best.mean(axis=0) - decoys.mean(axis=0))
        scores, best, decoys = values @ direction, best @ direction, decoys @ direction
        spread = decoys.std() + 0.5
        return np.arcsinh(
            _columns(
                (scores[:, 0] - decoys.mean()) / spread,
                (scores[:, 0] - best.mean()) / (best.std() + 0.5),
                np.sort(scores[:, :1] - scores[:, 1:]) / spread,
                scores[:, 0] - (best.mean() + decoys.mean()) / 2,
                (best.mean() - decoys.mean()) / spread,
            )
        )


def _columns(first: Floats, *others: Any) -> Floats:
    """Side by side. A single number fills a column."""
    return np.column_stack([first, *(np.full(len(first), each) if np.isscalar(each) else each for each in others)])


def probabilities(features: Floats, ensemble: dict[str, Any]) -> Floats:
    """From the mean log odds of boosted trees and of perceptrons, which go wrong in different ways.

    `caution` lowers them by as much as it took for precision to hold on corpora that the ensemble had not seen.
    """
    by_perceptron = [
        np.maximum(features @ np.array(weights) + biases, 0) @ np.array(outputs) + bias
        for weights, biases, outputs, bias in ensemble["perceptrons"]
    ]
    by_trees = sum(_leaf_values(features, *map(np.array, tree)) for tree in ensemble["trees"])
    return np.minimum(expit((np.mean(by_perceptron, axis=0) + by_trees) / 2 - ensemble["caution"]), 0.999)


def recalibrated(chances: Floats, judged: Sequence[tuple[float, bool]]) -> Floats:
    """With the log odds shifted to fit a person's verdicts on earlier probabilities, as in Platt scaling.

    They are raised only for a person who also rejects pairs. One who merely skips the wrong ones shows nothing.
    """
    if not judged:
        return chances
    earlier, is_right = np.array(judged).T
    log_odds, shifts = logit(earlier.clip(0.001, 0.999)), np.linspace(-3, np.sum(is_right == 0) >= _FEWEST_REJECTED, 81)
    losses = np.logaddexp(0, (1 - 2 * is_right) * (log_odds + shifts[:, None])).sum(axis=1) + 2 * shifts**2
    return np.minimum(expit(logit(chances) + shifts[losses.argmin()]), 0.999)


def _leaf_values(features: Floats, columns: Any, values: Floats, left: Any, right: Any) -> Floats:
    """Go left if the feature in a node's column is at most its value. A leaf has no children, and gives its value."""
    nodes, (columns, left, right) = np.zeros(len(features), int), (each.astype(int) for each in (columns, left, right))
    while len(rows := np.flatnonzero(left[nodes])):
        at = nodes[rows]
        nodes[rows] = np.where(features[rows, columns[at]] <= values[at], left[at], right[at])
    return values[nodes]
