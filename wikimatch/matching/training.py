"""Training a scorer: evidence on all the pairs, and its weights on folds that the evidence has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wikimatch.alignment.classifier import prior
from wikimatch.features.conditions import Condition
from wikimatch.features.text import text_conditions
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import CSLS_NEIGHBOURS, Scorer, hubness
from wikimatch.preparation.copies import representatives
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.parallel import in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.neighbours import best_in_rows
from wikimatch.stats.products import transposed

FitEvidence = Callable[[Sequence[Condition]], Sequence[Evidence]]
SidePair = tuple[int, int]

MIN_TRAINING_PAIRS = 12
_FOLDS, _LARGEST_FOLD = 4, 2000
ENOUGH_FOR_WEIGHTS, _ENOUGH_FOR_CALIBRATION = 700, 1500  # held-out pairs
_MOST_CANDIDATES = 1000
_HARD_NEGATIVES = 40
_CSLS_STIFFNESS, _SELF_TRAINING_STIFFNESS = 3, 10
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


class _Group(NamedTuple):
    held_out: Integers
    trained_on: Integers
    evidence: dict[str, Evidence]
    strengths: dict[str, dict[SidePair, Strengths]]


class Fold(NamedTuple):
    """The scores among the pairs at `held_out`, from a scorer that was trained on those at `trained_on`.

    `scores` are those of `check`, without titles or a dictionary. `unseen_scores` have all the evidence, under weights
    that the other folds gave, so that no accuracy profits from weights that were fitted on the same pairs.
    """

    scores: Floats
    unseen_scores: Floats
    scorer: Scorer
    held_out: Integers
    trained_on: Integers


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    folds: list[Fold]
    without_answers: "Trained | None" = None  # the same without the evidence that `may_know_answers`, if there is any


def training_order(sides: Sequence[Condition], seed: int) -> Integers:
    """A random order, with one pair of each group of copies. Copies would vouch for each other across folds."""
    kept = np.arange(len(sides[0]))
    for side in text_conditions(sides):
        part = side.take(kept)
        kept = kept[np.unique(representatives(part.bags, part.texts))] if len(kept) else kept
    if len(kept) < MIN_TRAINING_PAIRS:
        distinct = " that are not copies of each other" if len(kept) < len(sides[0]) else ""
        raise InputError(f"Too few pairs: training needs {MIN_TRAINING_PAIRS}, and there are {len(kept)}{distinct}.")
    return np.random.default_rng(seed).permutation(kept)


def train(
    sides: Sequence[Condition],
    fit_evidence: FitEvidence,
    progress: Progress = silent,
    held_out_among: int | None = None,
    enough: int = _ENOUGH_FOR_CALIBRATION,
) -> dict[SidePair, Trained]:
    """For each two sides, whose pairs come in `training_order`. Folds are drawn from the first `held_out_among`."""
    everything, folds = np.arange(len(sides[0])), _folds(held_out_among or len(sides[0]), enough)
    groups = []  # a large fold is scored in several groups
    for number, held_out in enumerate(folds):
        progress("Validating", number, len(folds) + 1)
        rest = np.delete(everything, held_out)
        evidence = {each.name: each for each in fit_evidence([side.take(rest) for side in sides])}
        for rows in map(held_out.take, blocks_of(len(held_out), _MOST_CANDIDATES)):
            measure = partial(_strengths, held_out=[side.take(rows) for side in sides])
            groups.append(
                _Group(
                    rows, rest, evidence, dict(zip(evidence, in_threads(measure, list(evidence.values())), strict=True))
                )
            )
    progress("Training", len(folds), len(folds) + 1)
    final = [each for each in fit_evidence(sides) if all(each.name in group.evidence for group in groups)]
    return {pair: _weighted(final, groups, pair) for pair in combinations(range(len(sides)), 2)}


def _weighted(evidence: Sequence[Evidence], groups: Sequence["_Group"], pair: SidePair) -> Trained:
    strengths = [[group.strengths[each.name][pair] for each in evidence] for group in groups]
    examples, on_titles = list(map(with_hard_negatives, strengths)), np.array([each.on_titles for each in evidence])
    fit = partial(fit_weights, on_titles=on_titles, shares=np.array([each.usual_csls_share for each in evidence]))
    (weights, csls_weights), folds = fit(examples), []
    fair = [each for each in evidence if not each.may_know_answers]
    is_checked = ~on_titles & [each in fair for each in evidence]
    for k, group in enumerate(groups):
        scorer = Scorer([group.evidence[each.name] for each in evidence], weights, csls_weights, pair)
        scores = _summed(strengths[k], (weights * is_checked, csls_weights * is_checked))
        unseen = _summed(strengths[k], fit(examples[:k] + examples[k + 1 :]))
        folds.append(Fold(scores, unseen, scorer, group.held_out, group.trained_on))
    without_answers = _weighted(fair, groups, pair) if len(fair) < len(evidence) else None
    return Trained(Scorer(evidence, weights, csls_weights, pair), folds, without_answers)


def _folds(n: int, enough: int) -> Sequence[Integers]:
    """Quarters of the pairs, but no more or larger ones than it takes to hold out enough, in two groups."""
    quarters = [each[:_LARGEST_FOLD] for each in np.array_split(np.arange(n), _FOLDS)]
    return quarters[: max(-(-enough // len(quarters[0])), 1 + (len(quarters[0]) <= _MOST_CANDIDATES))]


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


def usual_weights(evidence: Sequence[Evidence]) -> Floats:
    """What each piece of evidence is worth on average over many corpora, or 0 if that is not known."""
    return np.array([prior()["evidence"].get(each.name, 0) for each in evidence], np.float32)


def fit_weights(examples: Sequence[Floats], on_titles: Bools, shares: Floats) -> tuple[Floats, Floats]:
    """The weights of the evidence and of its CSLS penalties, which make differences of scores into log odds.

    No weight is negative, so that useless evidence is dropped and never inverted. The evidence on titles is weighted
    last and has no penalty, so that the rest is right for documents with none.
    """
    width, count = min(each.shape[1] for each in examples), len(on_titles)
    features = np.concatenate([each[:, :width] for each in examples])
    spreads = np.tile(features[:, 1:, :count].std(axis=(0, 1)) + 1e-3, 2)
    # The prior draws each weight towards 0, and its penalty's weight towards the usual share of it.
    stiffness = np.diag(np.where(shares > 0, _CSLS_STIFFNESS, 1) * ~on_titles)
    deviations = np.block([[np.eye(count), np.zeros((count, count))], [-shares * stiffness, stiffness]])
    mean, precision = np.zeros(2 * count), 2 * deviations.T @ deviations
    fit, is_text = partial(conditional_logit, features / spreads, mean, precision), ~np.tile(on_titles, 2)
    found = fit(_TIE_BREAKING * is_text, np.where(is_text, np.inf, 0))
    if on_titles.any():
        found = fit(found, np.where(np.r_[on_titles, np.zeros(count, bool)], np.inf, found))
    found = (found / spreads).astype(np.float32)
    return found[:count], found[count:]


def weights_within(choices: Floats, usual: Floats) -> Floats:
    """The same in self-training, from each piece's strength and, last, the hubness within the collections."""
    spreads = choices[:, 1:].std(axis=(0, 1)) + 1e-3
    precision = _SELF_TRAINING_STIFFNESS * np.eye(len(spreads))
    found = conditional_logit(choices / spreads, np.append(usual, 0.5) * spreads, precision, lowest=0)
    return (found / spreads)[:-1].astype(np.float32)
