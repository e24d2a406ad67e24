"""The reranker, which reorders a document's best candidates by comparing them with it word by word."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wikimatch.runtime.arrays import Floats
from wikimatch.stats.choices import conditional_logit

# The reranker's features are the pair's score, its hubness, and then what the word comparison measures.
SCORE = 0
HUBNESS = 1
WORD_FEATURES = slice(2, None)
# How strongly adapted weights are drawn back to those that they started from.
_ADAPTATION_STIFFNESS = 30


@dataclass(frozen=True)
class Reranker:
    """A weighted sum of a pair's features. The difference between two candidates' sums is their log odds."""

    weights: Floats
    depth: int = 16  # how many of a query's best candidates `match` reranks

    def scores(self, features: Floats) -> Floats:
        return np.sum(features * self.weights, axis=-1)  # Unlike BLAS, this rounds alike in any batch.


@dataclass(frozen=True)
class RerankerPrior:
    """The weights that suit most corpora, and the usual spread of each feature."""

    weights: Floats
    spreads: Floats

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        return cls(np.array(stored["weights"], np.float32), np.array(stored["spreads"]))

    def reranker(self) -> Reranker:
        """Return the reranker for documents about which nothing is known yet."""
        return Reranker(self.weights)

    def adapted(self, choices: Floats) -> Reranker:
        """Return a reranker that is fitted to examples, of shape (queries, candidates, features).

        The first candidate of each query is the right one.
        """
        precision = _ADAPTATION_STIFFNESS * np.eye(len(self.spreads))
        standardised = conditional_logit(choices / self.spreads, self.weights * self.spreads, precision)
        return Reranker((standardised / self.spreads).astype(np.float32))


def reranker_features(scores: Floats, word_features: Floats, hubness: Floats | float = 0) -> Floats:
    """Return a row of features for each pair. Only `align` knows a pair's hubness within the collections."""
    return np.c_[scores, np.broadcast_to(hubness, scores.shape), word_features].astype(np.float32)
