"""`check`: testing given pairs under both hypotheses, that they match and that they are unrelated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from wikimatch.features.graph import GraphCondition
from wikimatch.features.text import TextCondition
from wikimatch.matching.inputs import Inputs
from wikimatch.matching.model import PairModel
from wikimatch.matching.results import Check, Checks
from wikimatch.preparation.copies import has_copy_in
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError
from wikimatch.stats.p_values import adjusted, lower_tail, upper_tail
from wikimatch.stats.power import matched_and_unmatched

# Given pairs are crossed to make unrelated ones if there are this many, or a few where nothing else will serve.
_ENOUGH_TO_CROSS = 50
_MIN_TO_CROSS = 10
_MAX_CROSSED = 500
# Two samples plainly differ if the Kolmogorov–Smirnov statistic is this large, and its p-value this small.
_PLAIN_DIFFERENCE = 0.3
_SIGNIFICANCE = 1e-3


class _Reference(NamedTuple):
    """The sorted scores that a pair's is compared with. Where they would mislead, a `reason` says why."""

    scores: Floats
    reason: str = ""


def check_pairs(inputs: Inputs, alpha: float, adjustment: str) -> Checks:
    """Test each two objects of the inputs that have the same id."""
    model, pairs = inputs.model, in_step(*inputs.sides)
    conditions = [side.condition for side in inputs.in_model_order(pairs)]
    scores = model.null_scores.scores(model.scorer.without_answers(), model.sides[0], *conditions)
    matched, unmatched = _references(model, conditions, inputs.doubt)
    p_values, p_values_adjusted = _p_values(lower_tail(scores, matched.scores), matched, adjustment)
    p_unrelated, p_unrelated_adjusted = _p_values(upper_tail(scores, unmatched.scores), unmatched, adjustment)
    in_training = inputs.in_model_order(list(map(_is_in_training, conditions, model.sides)))
    smallest_p = 1 / (len(matched.scores) + 1)
    rows = [
        Check(
            first=pairs[0].ids[row],
            second=pairs[1].ids[row],
            score=float(scores[row]),
            p_value=float(p_values[row]),
            p_unrelated=float(p_unrelated[row]),
            p_value_adjusted=float(p_values_adjusted[row]),
            p_unrelated_adjusted=float(p_unrelated_adjusted[row]),
            smallest_p=smallest_p,
            alpha=alpha,
            rejected=bool(p_values[row] <= alpha),
            in_training=(bool(in_training[0][row]), bool(in_training[1][row])),
            reason=" ".join(dict.fromkeys(filter(None, (matched.reason, unmatched.reason)))),
        )
        for row in range(len(scores))
    ]
    return Checks(
        results=rows,
        langs=inputs.names,
        guessed_langs=inputs.is_guessed,
        unreadable=(inputs.sides[0].set_aside_ids, inputs.sides[1].set_aside_ids),
        has_text=model.has_text,
        alpha=alpha,
        adjustment=adjustment,
        calibration_pairs=len(matched.scores),
        smallest_p=smallest_p,
        smallest_p_unrelated=1 / (len(unmatched.scores) + 1),
    )


def in_step(first: Prepared, second: Prepared) -> tuple[Prepared, Prepared]:
    """Return the usable objects that have the same id, in one order. Two lone objects are a pair whatever their ids."""
    positions = {identifier: position for position, identifier in enumerate(second.ids)}
    if len(first) == len(second) == 1:
        positions = {first.ids[0]: 0}
    if strays := sorted(set(first.ids) ^ positions.keys(), key=str):
        having, lacking = (second, first) if strays[0] in positions else (first, second)
        raise InputError(
            f"Pairs to check need the same ids on both sides. {strays[0]!r} is among the {len(having):,} of "
            f"{having.name}, but not among the {len(lacking):,} of {lacking.name}."
        )
    partners = np.array([positions[identifier] for identifier in first.ids], dtype=int)
    usable = np.flatnonzero(first.is_usable & second.is_usable[partners])
    if not len(usable):
        culprit = second if first.is_usable.any() else first
        raise InputError(f"There is nothing to test: {culprit.name} is empty or unreadable.")
    return first.take(usable), second.take(partners[usable])


def _p_values(tails: Floats, reference: _Reference, adjustment: str) -> tuple[Floats, Floats]:
    """Return the p-values before and after adjustment, or NaN if their reference cannot be trusted."""
    if reference.reason:
        return np.full(len(tails), np.nan), np.full(len(tails), np.nan)
    return tails, adjusted(tails, adjustment)


def _references(model: PairModel, given: Sequence[Any], doubt: str) -> tuple[_Reference, _Reference]:
    """Return the scores of true pairs and of unrelated ones that the given pairs can fairly be compared with.

    Held-out scores hold only for objects like the training ones. Crossing the given documents makes unrelated pairs of
    their own kind, but nothing can stand in for true ones.
    """
    matched, unmatched = _Reference(model.null_scores.matched), _Reference(model.null_scores.unmatched)
    if doubt:
        reason = f"No p-values. {doubt}"
        return matched._replace(reason=reason), unmatched._replace(reason=reason)
    if not model.has_text:
        return matched, unmatched

    differences = [_how_unlike(new, training) for new, training in zip(given, model.sides, strict=True)]
    difference = differences[0] or differences[1]
    if difference:
        matched = matched._replace(reason=f'No p-value under "matched": {difference}. Fit a model on pairs like these.')
    elif model.is_self_trained:
        matched = matched._replace(
            reason='No p-value under "matched": the model learned from the pairs that it found itself, which score '
            "higher than true pairs in general. Fit a model on known pairs."
        )
    n_pairs = len(given[0])
    if n_pairs >= (_MIN_TO_CROSS if difference else _ENOUGH_TO_CROSS):
        rows = np.random.default_rng(0).permutation(n_pairs)[:_MAX_CROSSED]
        all_scores = model.scorer.without_answers().score_matrix(given[0].take(rows), given[1].take(rows))
        unmatched = _Reference(np.sort(matched_and_unmatched(all_scores)[1]))
    elif difference:
        reason = f'One under "unrelated" takes {_MIN_TO_CROSS} or more such pairs, checked together.'
        unmatched = unmatched._replace(reason=reason)
    return matched, unmatched


def _how_unlike(objects: Any, training: Any) -> str:
    """Return how new documents plainly differ from the training ones, in length or in vocabulary, or else ""."""
    if not isinstance(training, TextCondition):
        return ""
    new, known = objects.bags, training.bags
    frequencies = known.document_frequencies()
    is_known = np.isin(new.vocabulary.hashes, known.vocabulary.hashes[frequencies > 0])
    new_shares = new.sums(1.0 * is_known[new.words]) / new.lengths
    # To a training document, a word is known if another training document has it.
    known_shares = known.sums(1.0 * (frequencies > 1)[known.words]) / known.lengths
    for difference, samples, alternative in (
        ("have many words that the training documents lack", (new_shares, known_shares), "greater"),
        ("are shorter than the training documents", (new.lengths, known.lengths), "greater"),
        ("are longer than the training documents", (new.lengths, known.lengths), "less"),
    ):
        test = scipy.stats.ks_2samp(*samples, alternative, method="asymp")
        if test.statistic > _PLAIN_DIFFERENCE and test.pvalue < _SIGNIFICANCE:
            return f"the documents in {training.name} {difference}"
    return ""


def _is_in_training(objects: Any, training: Any) -> Bools:
    """Return which of the objects the model was trained on, as themselves or as copies."""
    if isinstance(training, TextCondition):
        return has_copy_in(objects.bags, training.bags)
    if isinstance(training, GraphCondition):
        return np.isin(objects.vertices, training.vertices)
    # The whole row must be a training subject's, since on a coarse scale a dissimilarity of 0 is common.
    rows = training.dissimilarities(objects)
    nearest_rows = training.dissimilarities(training.take(rows.argmin(axis=1)))
    typical = rows.mean(axis=1)
    return (rows.min(axis=1) <= 1e-6 * typical) & (np.abs(rows - nearest_rows).mean(axis=1) <= 0.01 * typical)
