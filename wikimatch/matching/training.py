"""Training a scorer: evidence on all the pairs, and its weights on folds that the evidence has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import logsumexp, softmax

from wikimatch.features.conditions import Condition
from wikimatch.features.text import text_conditions
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import CSLS_NEIGHBOURS, Scorer, hubness
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.parallel import in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.neighbours import best_in_rows
from wikimatch.stats.products import transposed
from wikimatch.stats.ranks import true_match_ranks
from wikimatch.words.duplicates import representatives

FitEvidence = Callable[[Sequence[Condition]], Sequence[Evidence]]
SidePair = tuple[int, int]

FEWEST_PAIRS = 12
_FOLDS, _LARGEST_FOLD, _ENOUGH_HELD_OUT = 4, 2000, 1500
_MOST_CANDIDATES = 1000
_HARD_NEGATIVES = 40
_CSLS_STIFFNESS = 5
_TIE_BREAKING = 0.002  # with no weight at all, every candidate would tie


class Strengths(NamedTuple):
    """One piece of evidence among held-out pairs, whose true matches lie on the diagonal."""

    values: Floats
    row_hubness: Floats
    column_hubness: Floats

    def transposed(self) -> "Strengths":
        return Strengths(self.values.T, self.column_hubness, self.row_hubness)

    def weighted(self, weight: float, csls_weight: float) -> Floats:
        return weight * self.values - csls_weight * (self.row_hubness[:, None] + self.column_hubness)


class Fold(NamedTuple):
    """Held-out pairs' scores, with the scorer that gave them and the positions of the pairs that it was trained on.

    `ranks` has a row for each direction, under weights that other folds gave.
    """

    scores: Floats
    ranks: Integers
    scorer: Scorer
    trained_on: Integers


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    folds: list[Fold]


def training_order(sides: Sequence[Condition], seed: int) -> Integers:
    """A random order, with one pair of each group of copies. Copies would vouch for each other across folds."""
    kept = np.arange(len(sides[0]))
    for side in text_conditions(sides):
        kept = kept[np.unique(representatives(side.bags.take(kept)))] if len(kept) else kept
    if len(kept) < FEWEST_PAIRS:
        distinct = " that are not copies of each other" if len(kept) < len(sides[0]) else ""
        raise InputError(f"Too few pairs: training needs {FEWEST_PAIRS}, and there are {len(kept)}{distinct}.")
    return np.random.default_rng(seed).permutation(kept)


def train(
    sides: Sequence[Condition],
    fit_evidence: FitEvidence,
    progress: Progress = silent,
    least_weights: Mapping[str, float] | None = None,
    held_out_among: int | None = None,
) -> dict[SidePair, Trained]:
    """For each two sides, whose pairs come in `training_order`. Folds are drawn from the first `held_out_among`."""
    everything, folds = np.arange(len(sides[0])), _folds(held_out_among or len(sides[0]))
    groups = []  # a large fold is scored in several groups
    for number, held_out in enumerate(folds):
        progress("Validating", number, len(folds) + 1)
        rest = np.delete(everything, held_out)
        evidence = {each.name: each for each in fit_evidence([side.take(rest) for side in sides])}
        for rows in np.array_split(held_out, -(-len(held_out) // _MOST_CANDIDATES)):
            measure = partial(_strengths, held_out=[side.take(rows) for side in sides])
            groups.append(
                (rest, evidence, dict(zip(evidence, in_threads(measure, list(evidence.values())), strict=True)))
            )
    progress("Training", len(folds), len(folds) + 1)
    final = [each for each in fit_evidence(sides) if all(each.name in evidence for _, evidence, _ in groups)]
    least = [(least_weights or {}).get(each.name, 0) for each in final]

    trained = {}
    for pair in combinations(range(len(sides)), 2):
        strengths = [[measured[each.name][pair] for each in final] for _, _, measured in groups]
        examples = list(map(with_hard_negatives, strengths))
        weights, validated = fit_weights(examples, least), []
        for k, (rest, evidence, _) in enumerate(groups):
            # The reported accuracy must not profit from weights that were fitted on the same pairs.
            unseen = _summed(strengths[k], fit_weights(examples[:k] + examples[k + 1 :], least))
            ranks = np.array([true_match_ranks(-unseen), true_match_ranks(-unseen.T)])
            scorer = Scorer([evidence[each.name] for each in final], *weights, pair)
            validated.append(Fold(_summed(strengths[k], weights), ranks, scorer, rest))
        trained[pair] = Trained(Scorer(final, *weights, pair), validated)
    return trained


def _folds(n: int) -> Sequence[Integers]:
    """Quarters of the pairs, but no more or larger ones than it takes to hold out enough."""
    quarters = [each[:_LARGEST_FOLD] for each in np.array_split(np.arange(n), _FOLDS)]
    return quarters[: -(-_ENOUGH_HELD_OUT // len(quarters[0]))]


def _strengths(evidence: Evidence, held_out: Sequence[Condition]) -> dict[SidePair, Strengths]:
    vectors = [evidence.vectors(objects, side) for side, objects in enumerate(held_out)]
    return {
        (a, b): Strengths(
            evidence.strength(evidence.similarities(vectors[a], transposed(vectors[b]))),
            hubness(evidence, vectors[a], b, CSLS_NEIGHBOURS),
            hubness(evidence, vectors[b], a, CSLS_NEIGHBOURS),
        )
        for a, b in combinations(range(len(vectors)), 2)
    }


def _summed(strengths: Sequence[Strengths], weights: tuple[Floats, Floats]) -> Floats:
    return np.asarray(sum(each.weighted(w, v) for each, w, v in zip(strengths, *weights, strict=True)))


def with_hard_negatives(strengths: Sequence[Strengths]) -> Floats:
    """Features of shape (queries of both sides, 1 + negatives, 2·evidence), with the true match first."""
    both_ways = []
    for direction in (strengths, [each.transposed() for each in strengths]):
        # A candidate that even one kind of evidence favours is a negative, or that kind's noise would go unpunished.
        standardised = np.array([each.weighted(1, 0.5) / (each.values.std() + 1e-6) for each in direction])
        standardised -= standardised.mean(axis=2, keepdims=True)
        hardness = standardised.sum(axis=0) + standardised.max(axis=0)
        np.fill_diagonal(hardness, np.inf)
        chosen = best_in_rows(hardness, 1 + _HARD_NEGATIVES).positions
        values = [np.take_along_axis(each.values, chosen, axis=1) for each in direction]
        both_ways.append(np.stack([*values, *(-each.column_hubness[chosen] for each in direction)], axis=2))
    return np.concatenate(both_ways, dtype=np.float64)


def fit_weights(examples: Sequence[Floats], least: Sequence[float]) -> tuple[Floats, Floats]:
    """The weights of the evidence and of its CSLS penalties, which make differences of scores into log odds.

    This is a conditional logit with no negative weights, so that useless evidence is dropped and never inverted.
    `least` is the lowest weight for each piece of evidence. Half of that is the lowest for its penalty.
    """
    width = min(each.shape[1] for each in examples)
    features = np.concatenate([each[:, :width] for each in examples])
    spreads = np.tile(features[:, 1:, : len(least)].std(axis=(0, 1)) + 1e-3, 2)
    differences = ((features - features[:, :1]) / spreads).reshape(-1, len(spreads))

    # The prior draws each weight towards 0, and each penalty's weight towards half of it, as in plain CSLS.
    deviations = np.kron([[1, 0], [-0.5 * _CSLS_STIFFNESS, _CSLS_STIFFNESS]], np.eye(len(least)))
    prior = deviations.T @ deviations

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (differences @ weights).reshape(-1, width)
        gradient = softmax(scores, axis=1).ravel() @ differences + 2 * prior @ weights
        return logsumexp(scores, axis=1).sum() + weights @ prior @ weights, gradient

    lowest = np.append(least, np.divide(least, 2)) * spreads + _TIE_BREAKING
    found = (minimize(loss, lowest, jac=True, method="L-BFGS-B", bounds=Bounds(lowest)).x / spreads).astype(np.float32)
    return found[: len(least)], found[len(least) :]
