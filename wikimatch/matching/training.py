"""Training a scorer: evidence on all the pairs, and its weights on pairs that the evidence has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.duplicates import leaders
from wikimatch.matching.evidence.association import SHRINKAGES, AssociationEvidence
from wikimatch.matching.evidence.base import Evidence
from wikimatch.matching.fusion import Channel, contests, fit_fusion
from wikimatch.matching.scorer import Scorer, hubness
from wikimatch.matching.sides import has_text
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.parallel import in_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.ranks import true_match_ranks

FitEvidence = Callable[[Sequence[Condition]], list[Evidence]]

FEWEST_PAIRS = 12
_FOLDS = 4
_LARGEST_FOLD = 1000
_ENOUGH_VALIDATED = 2000


class Validation(NamedTuple):
    """Scores among each fold's held-out pairs, which are at `positions`. `ranks` has a row a direction.

    `scorers` are those that gave the scores. For text there are none: each would be nearly as large as the model.
    """

    positions: list[Integers]
    scores: list[Floats]
    ranks: Integers
    candidates: Integers
    scorers: list[Scorer]


@dataclass(frozen=True)
class Trained:
    """By pair of sides, the lower number first."""

    scorers: dict[tuple[int, int], Scorer]
    validations: dict[tuple[int, int], Validation]
    copies_left_out: int


def train(
    sides: Sequence[Condition],
    fit_evidence: FitEvidence,
    seed: int,
    progress: Progress = silent,
    least_weights: Mapping[str, float] | None = None,
) -> Trained:
    order = np.random.default_rng(seed).permutation(_distinct_pairs(sides))
    if len(order) < FEWEST_PAIRS:
        distinct = " that are not copies of each other" if len(order) < len(sides[0]) else ""
        raise InputError(f"Too few pairs: training needs {FEWEST_PAIRS}, and there are {len(order)}{distinct}.")
    folds = _folds(order)
    measured, fold_evidence = [], []
    for number, held_out in enumerate(folds):
        progress("Validating", number, len(folds) + 1)
        inner = order[~np.isin(order, held_out)]
        evidence = fit_evidence([side.take(inner) for side in sides])
        variants = in_threads(partial(_variants, held_out=[side.take(held_out) for side in sides]), evidence)
        measured.append({each.name: own for each, own in zip(evidence, variants, strict=True)})
        if not has_text(sides):
            fold_evidence.append({each.name: each for each in evidence})
    progress("Training", len(folds), len(folds) + 1)
    evidence = [
        each for each in fit_evidence([side.take(order) for side in sides]) if all(each.name in m for m in measured)
    ]

    chosen = {each.name: _best_variant([fold[each.name] for fold in measured]) for each in evidence}
    evidence = [_variant(each, chosen[each.name]) for each in evidence]
    least = [(least_weights or {}).get(name, 0) for name in chosen]
    scorers, validations = {}, {}
    for pair in combinations(range(len(sides)), 2):
        channels = [[fold[name][variant][pair] for name, variant in chosen.items()] for fold in measured]
        by_fold = list(map(contests, channels))
        scorers[pair] = Scorer(evidence, fusion := fit_fusion(by_fold, least))
        ranks = _cross_fitted_ranks(channels, by_fold, least)
        candidates = np.concatenate([np.full(len(fold), len(fold)) for fold in folds])
        fold_scorers = [
            Scorer([_variant(fold[name], variant) for name, variant in chosen.items()], fusion)
            for fold in fold_evidence
        ]
        validations[pair] = Validation(folds, list(map(fusion.scores, channels)), ranks, candidates, fold_scorers)
    return Trained(scorers, validations, len(sides[0]) - len(order))


def _distinct_pairs(sides: Sequence[Condition]) -> Integers:
    """One of each group of copies, which would otherwise vouch for each other across folds."""
    kept = np.arange(len(sides[0]))
    for side in sides:
        if isinstance(side, TextCondition) and len(kept):
            kept = kept[np.unique(leaders(side.bags.take(kept)))]
    return kept


def _folds(order: Integers) -> list[Integers]:
    if len(order) <= _ENOUGH_VALIDATED:
        return np.array_split(order, _FOLDS)
    size = min(len(order) // _FOLDS, _LARGEST_FOLD)
    return np.split(order[: size * -(-_ENOUGH_VALIDATED // size)], -(-_ENOUGH_VALIDATED // size))


def _variant(evidence: Evidence, number: int) -> Evidence:
    return evidence.shrunk(SHRINKAGES[number]) if isinstance(evidence, AssociationEvidence) else evidence


def _variants(evidence: Evidence, held_out: Sequence[Condition]) -> list[dict[tuple[int, int], Channel]]:
    """The evidence under each of its settings, for every pair of sides."""
    if not isinstance(evidence, AssociationEvidence):
        return [_channels(evidence, [evidence.represent(objects, side) for side, objects in enumerate(held_out)])]
    profiles = [evidence.centred_profiles(objects, side) for side, objects in enumerate(held_out)]
    return [
        _channels(variant, [variant.codes(centred, side) for side, centred in enumerate(profiles)])
        for variant in map(evidence.shrunk, SHRINKAGES)
    ]


def _channels(evidence: Evidence, represented: Sequence[Any]) -> dict[tuple[int, int], Channel]:
    return {
        (a, b): Channel(
            evidence.strength(evidence.similarities(represented[a], represented[b])),
            hubness(evidence, represented[a], b),
            hubness(evidence, represented[b], a),
        )
        for a, b in combinations(range(len(represented)), 2)
    }


def _best_variant(by_fold: Sequence[Sequence[dict[tuple[int, int], Channel]]]) -> int:
    def log_ranks(variant: dict[tuple[int, int], Channel]) -> float:
        return float(sum(np.log(_ranks_both_ways(channel.corrected())).sum() for channel in variant.values()))

    return int(np.argmin(np.sum([list(map(log_ranks, variants)) for variants in by_fold], axis=0)))


def _ranks_both_ways(scores: Floats) -> Integers:
    return np.array([true_match_ranks(-scores), true_match_ranks(-scores.T)])


def _cross_fitted_ranks(
    channels: Sequence[Sequence[Channel]], by_fold: Sequence[Floats], least: Sequence[float]
) -> Integers:
    """Each fold under weights learned from the others, so that the reported accuracy is not flattered."""
    others = (fit_fusion([*by_fold[:k], *by_fold[k + 1 :]], least) for k in range(len(by_fold)))
    return np.hstack([_ranks_both_ways(fusion.scores(fold)) for fusion, fold in zip(others, channels, strict=True)])
