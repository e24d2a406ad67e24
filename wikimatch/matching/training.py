"""Training a scorer from known pairs.

The evidence is fitted on all the pairs. Its weights are fitted on held-out pairs, as scored by evidence that was fitted
without them, since evidence always looks better on the pairs that it learned from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import ceil
from typing import NamedTuple

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import text_conditions
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.scorer import CSLS_NEIGHBOURS, Scorer, hubness
from wikimatch.preparation.copies import parted_by_links, representatives
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import release_freed_memory
from wikimatch.runtime.parallel import in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.neighbours import best_in_rows
from wikimatch.stats.products import transposed

FitEvidence = Callable[[Sequence[Condition]], Sequence[Evidence]]
SidePair = tuple[int, int]

MIN_TRAINING_PAIRS = 12
ENOUGH_FOR_WEIGHTS = 700  # This many held-out pairs are enough to fit the weights of the evidence.
_ENOUGH_FOR_CALIBRATION = 1500  # A saved model holds out more pairs, since its p-values rest on them too.
_N_FOLDS = 4
_MAX_FOLD_SIZE = 2000
_MAX_GROUP_SIZE = 1000  # Held-out pairs are scored all against all, so a larger fold is split into groups.
_HARD_NEGATIVES = 40  # Each true match is contrasted with this many of the most convincing wrong candidates.
_CSLS_WEIGHT_FOR_NEGATIVES = 0.5  # Wrong candidates are chosen before any weight is fitted, under this hub penalty.
_CSLS_STIFFNESS = 3  # This is how firmly the prior ties the weight of a hub penalty to the weight of its evidence.
_MIN_WEIGHT = 0.002  # If all the weights were 0, every candidate would tie.


class Strengths(NamedTuple):
    """What one piece of evidence says about a group of held-out pairs.

    `values` has its strength for every object of one side (row) with every object of the other (column), so the true
    matches lie on the diagonal. The other two fields have the hubness of those objects.
    """

    values: Floats
    row_hubness: Floats
    column_hubness: Floats

    def transposed(self) -> "Strengths":
        return Strengths(self.values.T, self.column_hubness, self.row_hubness)

    def weighted(self, weight: float, csls_weight: float) -> Floats:
        """Return what this evidence adds to each score: its weighted strength, less both objects' hub penalties."""
        return weight * self.values - csls_weight * (self.row_hubness[:, None] + self.column_hubness)


class _Group(NamedTuple):
    """Held-out pairs that are scored against each other, by evidence that was fitted on the pairs `trained_on`.

    Both dictionaries are keyed by the name of the evidence.
    """

    held_out: Integers
    trained_on: Integers
    evidence: dict[str, Evidence]
    strengths: dict[str, dict[SidePair, Strengths]]


class Fold(NamedTuple):
    """The scores among a group of held-out pairs, as square matrices with the true matches on the diagonal.

    Attributes
    ----------
    scores
        The scores that calibrate the p-values of `check`. Like it, they leave out titles, links and any dictionary.
    unseen_scores
        The scores that measure accuracy. They use all the evidence, with weights fitted on the other groups only.
    scorer
        A scorer with the final weights, whose evidence has not seen the held-out pairs.
    held_out, trained_on
        The positions of the pairs that were scored, and of those that the evidence was fitted on.
    """

    scores: Floats
    unseen_scores: Floats
    scorer: Scorer
    held_out: Integers
    trained_on: Integers


@dataclass(frozen=True)
class Trained:
    """A trained scorer, and its scores on held-out pairs.

    If some evidence may already know the held-out pairs, as a dictionary may, `without_answers` is the result of
    training without that evidence, which gives a fair accuracy.
    """

    scorer: Scorer
    folds: list[Fold]
    without_answers: "Trained | None" = None


def training_order(sides: Sequence[Condition], seed: int) -> Integers:
    """Return the positions of the pairs to train on, shuffled, with only one pair from each group of copies.

    A held-out pair with a copy among the training pairs would make the evidence look better than it is.
    """
    n_pairs = len(sides[0])
    kept = np.arange(n_pairs)
    for side in text_conditions(sides):
        if len(kept):
            remaining = side.take(kept)
            kept = kept[np.unique(parted_by_links(representatives(remaining.bags, remaining.texts), remaining.links))]
    if len(kept) < MIN_TRAINING_PAIRS:
        distinct = " that are not copies of each other" if len(kept) < n_pairs else ""
        raise InputError(f"Too few pairs: training needs {MIN_TRAINING_PAIRS}, and there are {len(kept)}{distinct}.")
    return np.random.default_rng(seed).permutation(kept)


def train(
    sides: Sequence[Condition],
    fit_evidence: FitEvidence,
    progress: Progress = silent,
    held_out_among: int | None = None,
    enough: int = _ENOUGH_FOR_CALIBRATION,
    *,
    keeps_folds: bool = True,
) -> dict[SidePair, Trained]:
    """Return a trained scorer for each two sides, whose pairs must already be shuffled by `training_order`.

    Only the first `held_out_among` pairs may be held out, or all of them by default. No further fold is validated
    once `enough` pairs have been held out. Without `keeps_folds` the results have no folds, which saves much memory.
    """
    n_pairs = len(sides[0])
    folds = _held_out_folds(held_out_among or n_pairs, enough)
    n_steps = len(folds) + 1
    groups = []
    for step, held_out in enumerate(folds):
        progress("Validating", step, n_steps)
        groups += _validate_fold(sides, fit_evidence, held_out)
        if not keeps_folds:
            groups = [group._replace(evidence={}) for group in groups]
            release_freed_memory()
    progress("Training", len(folds), n_steps)
    # Evidence that could not be fitted in every fold cannot be given a weight, so it is dropped.
    evidence = [piece for piece in fit_evidence(sides) if all(piece.name in group.strengths for group in groups)]
    return {side_pair: _fit_scorer(evidence, groups, side_pair) for side_pair in combinations(range(len(sides)), 2)}


def _held_out_folds(n_pairs: int, enough: int) -> Sequence[Integers]:
    """Return the positions of the pairs in each fold, for as few folds as it takes to hold out `enough` pairs."""
    folds = [fold[:_MAX_FOLD_SIZE] for fold in np.array_split(np.arange(n_pairs), _N_FOLDS)]
    fold_size = len(folds[0])
    # Each group of held-out pairs is judged under weights from the others, so there must be two groups at least.
    min_folds = 1 if fold_size > _MAX_GROUP_SIZE else 2
    return folds[: max(ceil(enough / fold_size), min_folds)]


def _validate_fold(sides: Sequence[Condition], fit_evidence: FitEvidence, held_out: Integers) -> list[_Group]:
    """Fit the evidence without the pairs `held_out`, and return its strengths on them, in one or more groups."""
    trained_on = np.delete(np.arange(len(sides[0])), held_out)
    evidence = {piece.name: piece for piece in fit_evidence([side.take(trained_on) for side in sides])}
    groups = []
    for block in blocks_of(len(held_out), _MAX_GROUP_SIZE):
        rows = held_out[block]
        measure = partial(_held_out_strengths, held_out=[side.take(rows) for side in sides])
        strengths = dict(zip(evidence, in_threads(measure, list(evidence.values())), strict=True))
        groups.append(_Group(rows, trained_on, evidence, strengths))
    return groups


def _held_out_strengths(evidence: Evidence, held_out: Sequence[Condition]) -> dict[SidePair, Strengths]:
    """Return the strengths of one piece of evidence among the held-out objects, for each two sides."""
    vectors = [evidence.vectors(objects, side) for side, objects in enumerate(held_out)]
    return {
        (first, second): Strengths(
            values=evidence.strength(evidence.similarities(vectors[first], transposed(vectors[second]))),
            row_hubness=hubness(evidence, vectors[first], second, CSLS_NEIGHBOURS),
            column_hubness=hubness(evidence, vectors[second], first, CSLS_NEIGHBOURS),
        )
        for first, second in combinations(range(len(vectors)), 2)
    }


def _fit_scorer(evidence: Sequence[Evidence], groups: Sequence[_Group], side_pair: SidePair) -> Trained:
    """Weight the evidence between two sides by how well it finds the held-out pairs, and score those pairs."""
    on_titles = np.array([piece.on_titles for piece in evidence])
    may_know_answers = np.array([piece.may_know_answers for piece in evidence])
    csls_shares = np.array([piece.usual_csls_share for piece in evidence])
    strengths = [[group.strengths[piece.name][side_pair] for piece in evidence] for group in groups]
    examples = [with_hard_negatives(group_strengths) for group_strengths in strengths]
    weights, csls_weights = fit_weights(examples, on_titles, csls_shares)

    is_used_by_check = ~on_titles & ~may_know_answers & ~np.array([piece.reads_links for piece in evidence])
    folds = []
    for index, group in enumerate(groups):
        if not group.evidence:
            continue
        check_scores = _total_scores(strengths[index], weights * is_used_by_check, csls_weights * is_used_by_check)
        other_examples = examples[:index] + examples[index + 1 :]
        unseen_scores = _total_scores(strengths[index], *fit_weights(other_examples, on_titles, csls_shares))
        fold_scorer = Scorer([group.evidence[piece.name] for piece in evidence], weights, csls_weights, side_pair)
        folds.append(Fold(check_scores, unseen_scores, fold_scorer, group.held_out, group.trained_on))

    without_answers = None
    if may_know_answers.any():
        fair_evidence = [piece for piece in evidence if not piece.may_know_answers]
        without_answers = _fit_scorer(fair_evidence, groups, side_pair)
    return Trained(Scorer(evidence, weights, csls_weights, side_pair), folds, without_answers)


def _total_scores(strengths: Sequence[Strengths], weights: Floats, csls_weights: Floats) -> Floats:
    """Return the matrix of scores among a group of held-out pairs, under the given weights of the evidence."""
    terms = zip(strengths, weights, csls_weights, strict=True)
    return np.asarray(sum(piece.weighted(weight, csls_weight) for piece, weight, csls_weight in terms))


def with_hard_negatives(strengths: Sequence[Strengths]) -> Floats:
    """Return examples for `fit_weights`: each held-out object's true match and its most convincing wrong candidates.

    The shape is (objects of both sides, candidates, features), with the true match as the first candidate. The features
    are the strength of each piece of evidence, and then minus the candidate's hubness under each.
    """
    backward = [piece.transposed() for piece in strengths]
    return np.concatenate([_examples_for_rows(strengths), _examples_for_rows(backward)], dtype=np.float64)


def _examples_for_rows(strengths: Sequence[Strengths]) -> Floats:
    """Return the features of each row's true match and of its most convincing wrong candidates among the columns."""
    standardised = np.array(
        [piece.weighted(1, _CSLS_WEIGHT_FOR_NEGATIVES) / (piece.values.std() + 1e-6) for piece in strengths]
    )
    standardised -= standardised.mean(axis=2, keepdims=True)
    # Adding the maximum brings in wrong candidates that only one piece of evidence favours. Without them, noisy
    # evidence would not lose weight for its mistakes.
    hardness = standardised.sum(axis=0) + standardised.max(axis=0)
    np.fill_diagonal(hardness, np.inf)  # This puts each row's true match first.
    candidates = best_in_rows(hardness, 1 + _HARD_NEGATIVES).positions
    strength_features = [np.take_along_axis(piece.values, candidates, axis=1) for piece in strengths]
    hubness_features = [-piece.column_hubness[candidates] for piece in strengths]
    return np.stack(strength_features + hubness_features, axis=2)


def fit_weights(examples: Sequence[Floats], on_titles: Bools, shares: Floats) -> tuple[Floats, Floats]:
    """Return the weights of the evidence and of its hub penalties, such that differences of scores are log odds.

    `examples` come from `with_hard_negatives`. For each piece of evidence, `on_titles` says whether it reads titles,
    and `shares` has its `usual_csls_share`. No weight is negative, so useless evidence is dropped and never inverted.
    """
    n_evidence = len(on_titles)
    n_candidates = min(group.shape[1] for group in examples)
    features = np.concatenate([group[:, :n_candidates] for group in examples])
    # A strength and its hubness are both divided by the spread of that strength over the wrong candidates.
    spreads = np.tile(features[:, 1:, :n_evidence].std(axis=(0, 1)) + 1e-3, 2)
    prior_mean = np.zeros(2 * n_evidence)
    fit = partial(conditional_logit, features / spreads, prior_mean, _prior_precision(on_titles, shares))

    # First fit with the titles' weights held at 0, so that the other weights are right for documents without titles.
    is_on_text = ~np.tile(on_titles, 2)
    weights = fit(lowest=_MIN_WEIGHT * is_on_text, highest=np.where(is_on_text, np.inf, 0))
    if on_titles.any():
        # Then let only the strengths of the titles gain weight. Titles get no hub penalty.
        is_title_strength = np.concatenate([on_titles, np.zeros(n_evidence, bool)])
        weights = fit(lowest=weights, highest=np.where(is_title_strength, np.inf, weights))
    weights = (weights / spreads).astype(np.float32)
    return weights[:n_evidence], weights[n_evidence:]


def _prior_precision(on_titles: Bools, shares: Floats) -> Floats:
    """Return the precision matrix of a normal prior on the weights of the evidence and of its hub penalties.

    The prior draws each strength's weight towards 0, and its penalty's weight towards `shares` times that weight.
    """
    n_evidence = len(on_titles)
    stiffness = np.diag(np.where(shares > 0, _CSLS_STIFFNESS, 1) * ~on_titles)
    # Multiplying the weights by this matrix gives the quantities that the prior keeps small.
    deviations = np.block(
        [
            [np.eye(n_evidence), np.zeros((n_evidence, n_evidence))],
            [-shares * stiffness, stiffness],
        ]
    )
    return 2 * deviations.T @ deviations
