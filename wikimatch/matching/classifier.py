"""The pair classifier: a linear reranker of candidates, and from there to the probability that a pair is right.

Its prior is classifier.json, which scripts/fit_classifier.py fits on many corpora.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from scipy.special import expit

from wikimatch.runtime.arrays import Floats
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.p_values import lower_tail, upper_tail
from wikimatch.stats.pairing import Proposals

_ADAPTATION_STIFFNESS = 30


@cache
def prior() -> dict[str, Any]:
    return json.loads(files("wikimatch.matching").joinpath("classifier.json").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Reranker:
    """Weights for a pair's score, its hubness within the collections, and its word features. The sum is log odds."""

    weights: Floats
    depth: int = 16  # how many of a query's best candidates `match` reranks

    @classmethod
    def before_adapting(cls) -> Self:
        return cls(np.array(prior()["reranker"], np.float32))

    def adapted(self, choices: Floats) -> Self:
        """To features of shape (documents, candidates, features), in which the first candidate is the right one."""
        spreads = np.array(prior()["reranker_spreads"])
        precision = _ADAPTATION_STIFFNESS * np.eye(len(spreads))
        return type(self)(
            (conditional_logit(choices / spreads, self.weights * spreads, precision) / spreads).astype(np.float32)
        )

    def scores(self, features: Floats) -> Floats:
        return np.sum(features * self.weights, axis=-1)  # unlike BLAS, this rounds alike in any batch


def reranker_features(scores: Floats, word_features: Floats, hubness: Floats | float = 0) -> Floats:
    return np.c_[scores, np.broadcast_to(hubness, scores.shape), word_features].astype(np.float32)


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
    proposals: Proposals
    words: Floats
    contrasts: Floats
    strengths: Floats
    names: list[str]
    weights: Floats
    lengths: Floats
    has_order: bool

    def features(self) -> Floats:
        proposals, words = self.proposals, self.words[:, 0, 2:]
        best = np.argsort(-proposals.margins, kind="stable")[: max(int(proposals.surplus()), 5)]
        decoys = self.words[:, 1:, 2:][proposals.rival_pairs[:, :, 0].T >= 0]
        decoys = decoys if len(decoys) else 0 * words
        weights = Reranker.before_adapting().weights[2:]
        levels, (of_best, of_decoys) = words @ weights, (np.median(each @ weights) for each in (words[best], decoys))
        standing, n = proposals.features(), len(words)
        leads = standing[:, 0]  # over the closest rival on either side
        overall = np.sum(leads > 0) / max(min(*proposals.sizes, 3000), n), np.sinh(leads).clip(-3, 3).mean()
        return np.c_[
            standing,
            words,
            words - words[best].mean(axis=0),
            levels,
            np.tile([of_best, of_decoys, self.has_order], (n, 1)),
            levels - of_best,
            levels - of_decoys,
            np.tile([*overall, np.median(levels - of_decoys)], (n, 1)),
        ]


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


def _leaf_values(features: Floats, columns: Any, values: Floats, left: Any, right: Any) -> Floats:
    """Go left if the feature in a node's column is at most its value. A leaf has no children, and gives its value."""
    nodes, (columns, left, right) = np.zeros(len(features), int), (each.astype(int) for each in (columns, left, right))
    while len(rows := np.flatnonzero(left[nodes])):
        at = nodes[rows]
        nodes[rows] = np.where(features[rows, columns[at]] <= values[at], left[at], right[at])
    return values[nodes]
